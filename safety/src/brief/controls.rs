//! What to do about it: control measures, and the three things to watch.

use async_graphql::{Enum, SimpleObject};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_ontology::TypicalViolation;

use super::Briefing;
use crate::Reading;
use crate::grade::ControlMeasure;
use crate::records::Quote;

const THINGS_TO_WATCH: usize = 3;
/// The ontology fills a list of measures up to this length.
const FILLED_TO: usize = 5;

/// A control measure for the job.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Control {
    pub text: String,
    pub basis: ControlBasis,
    /// The work that the procedure is for, or the violation that the measure prevents.
    pub subject: String,
    /// The procedure's file and row, or the typical violation's code.
    pub source: String,
    /// Synthetic data of the demo.
    pub sample: bool,
}

/// Why a control measure is in a briefing.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ControlBasis {
    /// Quoted from the utility's own procedures.
    Procedure,
    /// It prevents a violation that was recorded on such work.
    Recorded,
    /// It prevents a violation that the ontology ties to such work.
    Ontology,
}

/// One of the things to say first.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Watch {
    /// A violation or an accident cause.
    pub title: String,
    /// How often it was recorded, out of how many.
    pub basis: String,
    pub control: Option<String>,
    pub quote: Option<Quote>,
}

/// The utility's own measures first, then those against recorded violations, then the ontology's for this work.
pub(super) fn controls(
    reading: &Reading,
    briefing: &Briefing,
    procedures: Vec<ControlMeasure>,
    concerning: &[&TypicalViolation],
) -> Vec<Control> {
    let own = procedures.into_iter().map(|measure| Control {
        text: measure.text,
        basis: ControlBasis::Procedure,
        subject: measure.work,
        source: measure.source,
        sample: measure.sample,
    });
    let against = |typical: &TypicalViolation, basis| Control {
        text: typical.control.get(reading.language).to_owned(),
        basis,
        subject: typical.label.get(reading.language).to_owned(),
        source: typical.code.clone(),
        sample: basis == ControlBasis::Recorded && briefing.violation_join.sample,
    };
    let recorded = briefing.violations.iter().filter_map(|found| reading.ontology.typical_violation(&found.id));
    let mut controls = own.chain(recorded.map(|typical| against(typical, ControlBasis::Recorded))).collect_vec();
    let wanted = controls.len().max(FILLED_TO);
    controls.extend(concerning.iter().map(|typical| against(typical, ControlBasis::Ontology)));
    controls
        .into_iter()
        .filter(|control| !control.text.is_empty())
        .unique_by(|control| control.text.clone())
        .take(wanted)
        .collect()
}

/// The first violations and accident causes in turn, and failing those the ontology's warnings.
pub(super) fn watch(reading: &Reading, briefing: &Briefing) -> Vec<Watch> {
    let say = |zh: String, en: String| reading.language.pick(&zh, &en).to_owned();
    let (inspections, accidents) = (briefing.violation_join.records, briefing.cause_join.records);
    let violations = briefing.violations.iter().map(|found| Watch {
        title: found.label.clone(),
        basis: say(
            format!("同类作业的 {inspections} 条检查记录中有 {} 条", found.count),
            format!("in {} of {inspections} inspections of such work", found.count),
        ),
        control: found.typical.as_ref().map(|typical| typical.control.clone()),
        quote: found.examples.first().cloned(),
    });
    let causes = briefing.causes.iter().map(|found| Watch {
        title: found.cause.label.clone(),
        basis: say(
            format!("同类作业的 {accidents} 起事故中有 {} 起", found.accidents),
            format!("in {} of {accidents} accidents on such work", found.accidents),
        ) + if found.reviewed == 0 { reading.language.pick("，未审核", ", unreviewed") } else { "" },
        control: None,
        quote: found.evidence.first().cloned(),
    });
    let known =
        briefing.controls.iter().filter(|control| control.basis == ControlBasis::Ontology).map(|control| Watch {
            title: control.subject.clone(),
            basis: reading
                .language
                .pick("本体中此类作业的典型违章", "a typical violation of such work in the ontology")
                .to_owned(),
            control: Some(control.text.clone()),
            quote: None,
        });
    violations.interleave(causes).chain(known).unique_by(|watch| watch.title.clone()).take(THINGS_TO_WATCH).collect()
}
