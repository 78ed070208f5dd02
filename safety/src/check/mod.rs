//! Comparing a ticket's written safety measures with the controls that its hazards need.

mod procedures;
#[cfg(test)]
mod tests;
mod written;

use async_graphql::SimpleObject;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_ontology::{Hazard, HazardControl};
use tailboard_text::{Language, Progress, Span};

use self::written::{Finding, Written};
use crate::brief::{self, Assessed, JobHazard};
use crate::grade::{ControlMeasure, Grade, JobRequest};
use crate::records::Quote;
use crate::regulations::CitedClause;
use crate::{Reading, Result};

/// What a ticket's measures lack. It is never a statement that the ticket is safe.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct TicketCheck {
    /// The ticket, with personal details masked.
    pub text: String,
    pub grade: Grade,
    /// What was checked and what was not, in a few sentences.
    pub summary: String,
    /// The hazards whose controls were looked for, the gravest first.
    pub hazards: Vec<String>,
    /// The controls that the ticket says it leaves out, then the essential ones that it does not state.
    pub missing: Vec<MissingMeasure>,
    /// The utility's own measures for the work, then the other controls, that it does not state.
    pub advice: Vec<MissingMeasure>,
    /// The controls that it states.
    pub stated: Vec<StatedMeasure>,
    /// Some of the hazards are examples, not the utility's own regulation.
    pub example: bool,
}

/// A control that a ticket does not state.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct MissingMeasure {
    pub measure: String,
    /// The hazard that it is against, and the work that brings it.
    pub why: String,
    /// The clause behind it, or failing that the utility's procedure or the hazard's code.
    pub source: String,
    /// The ticket's own words, if they leave it out: 应装接地线：无.
    pub written: Option<String>,
    /// For a missing measure, the clause of the imported regulations that asks for it.
    pub clause: Option<CitedClause>,
    /// For a missing measure, an accident or a violation on such work in which its hazard came about.
    pub record: Option<Quote>,
}

/// A control that a ticket states.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct StatedMeasure {
    pub measure: String,
    /// The ticket's own words that were taken for it.
    pub written: String,
}

/// Grades a ticket's work and looks for each control of its hazards among the ticket's measures.
pub fn check(reading: &Reading, request: &JobRequest, progress: &dyn Progress) -> Result<TicketCheck> {
    let job = brief::assess(reading, request, progress)?;
    let needed = job.hazards.iter().flat_map(|found| found.controls.iter().map(move |&control| (found, control)));
    let (hazards, controls): (Vec<_>, Vec<_>) = needed.unzip();
    let written = Written::read(reading, &job.text)?;
    let findings = written.find(&controls)?;
    let own = procedures::compare(reading, &written, job.procedures.clone(), &controls, &findings)?;

    let quote = |words: Span| words.slice(&job.text).trim().to_owned();
    let (mut missing, mut advice, mut stated) = (Vec::new(), Vec::new(), Vec::new());
    for own in &own {
        match own.stated {
            Some(words) => stated.push(StatedMeasure { measure: own.measure.text.clone(), written: quote(words) }),
            None => advice.push(MissingMeasure::of_procedure(reading.language, &own.measure)),
        }
    }
    for (at, ((found, control), finding)) in hazards.into_iter().zip(controls).zip(findings).enumerate() {
        let gap = |written| MissingMeasure::new(reading.language, found, control, written);
        let procedure = own.iter().find(|own| own.asks_for.contains(&at)).map(|own| &own.measure);
        let sourced = |written| gap(written).with_sources(reading, &job, found.hazard, control, procedure);
        match finding {
            Finding::Stated(words) => {
                let measure = control.label.get(reading.language).to_owned();
                stated.push(StatedMeasure { measure, written: quote(words) });
            }
            Finding::LeftOut(words) => missing.push(sourced(Some(quote(words)))?),
            Finding::Absent if control.essential => missing.push(sourced(None)?),
            Finding::Absent => advice.push(gap(None)),
        }
    }
    missing.sort_by_key(|gap| gap.written.is_none());
    let mut checked = TicketCheck {
        hazards: job.hazards.iter().map(|found| found.hazard.label.get(reading.language).to_owned()).collect_vec(),
        example: job.hazards.iter().any(|found| found.hazard.example) || job.procedures.iter().any(|it| it.sample),
        summary: String::new(),
        text: job.text,
        grade: job.grade,
        missing,
        advice,
        stated,
    };
    checked.summary = checked.summarise(reading.language);
    Ok(checked)
}

impl MissingMeasure {
    fn new(language: Language, found: &JobHazard<'_>, control: &HazardControl, written: Option<String>) -> Self {
        let Hazard { label, outcome, code, example, .. } = found.hazard;
        let (hazard, outcome) = (label.get(language), outcome.label.get(language));
        let work = found.work.map_or("", |work| work.label.get(language));
        let why = [
            format!("{hazard}，{outcome}。本作业涉及{work}。"),
            format!("{hazard}: {outcome}. The job involves {work}."),
        ];
        let kind = if *example {
            language.pick("示例危险点", "example hazard")
        } else {
            language.pick("危险点", "hazard")
        };
        Self {
            measure: control.label.get(language).to_owned(),
            why: language.pick(&why[0], &why[1]).to_owned(),
            source: format!("{kind} {code}"),
            written,
            clause: None,
            record: None,
        }
    }

    fn of_procedure(language: Language, measure: &ControlMeasure) -> Self {
        let work = &measure.work;
        let why = [format!("本单位对“{work}”规定的措施。"), format!("Your own procedure for “{work}” asks for it.")];
        Self {
            measure: measure.text.clone(),
            why: language.pick(&why[0], &why[1]).to_owned(),
            source: measure.source.clone(),
            written: None,
            clause: None,
            record: None,
        }
    }

    fn with_sources(
        self,
        reading: &Reading,
        job: &Assessed<'_>,
        hazard: &Hazard,
        control: &HazardControl,
        procedure: Option<&ControlMeasure>,
    ) -> Result<Self> {
        let clause = brief::clause_behind(reading, hazard, control, &job.work())?;
        let record = job.evidence.record(hazard)?;
        let own = clause.as_ref().map(|clause| &clause.citation).or(procedure.map(|measure| &measure.source));
        Ok(Self { source: own.cloned().unwrap_or(self.source), clause, record, ..self })
    }
}

impl TicketCheck {
    fn summarise(&self, language: Language) -> String {
        let (hazards, missing, advice) = (self.hazards.len(), self.missing.len(), self.advice.len());
        let (stated, say) = (self.stated.len(), |zh, en| language.pick(zh, en));
        let controls = missing + advice + stated;
        if controls == 0 {
            return say(
                "没有识别出这项作业的危险点，因此没有核对任何措施。请写明工作任务，或由人工审核。",
                "No hazard of this work was recognised, so no measure was checked. State the task, or check the ticket by hand.",
            )
            .to_owned();
        }
        let counts = [
            format!(
                "按 {hazards} 个危险点核对了 {controls} 条措施：缺少 {missing} 条，建议补充 {advice} 条，已写明 {stated} 条。"
            ),
            format!(
                "{controls} controls of {hazards} hazards were looked for: {missing} missing, {advice} advised, {stated} stated. "
            ),
        ];
        let limits = say(
            "只核对了措施有没有写，没有核对设备编号、接地位置、距离数值和现场情况，不能据此认为工作票合格。",
            "Only whether each is written was checked, not device numbers, earthing points, distances or the site. This does not pass the ticket.",
        );
        format!("{}{limits}", language.pick(&counts[0], &counts[1]))
    }
}
