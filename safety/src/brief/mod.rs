//! The pre-job briefing: a job's grade and precedents, with what has gone wrong on such work and why.

mod controls;
mod issued;
mod join;
mod keys;
mod ranking;
#[cfg(test)]
mod tests;
mod wording;

use async_graphql::SimpleObject;
pub use controls::{Control, ControlBasis, Watch};
pub(crate) use issued::issue_at;
pub use issued::{IssuedBriefing, issue, issued, issued_briefings};

pub use join::{Join, JoinKey};
use keys::Work;
use serde::{Deserialize, Serialize};

use tailboard_ontology::ns::tb;
use tailboard_text::mask::mask;
use tailboard_text::{Folded, Progress, Voltage};

use crate::analyse::CauseCount;
use crate::extract;
use crate::grade::{self, Grade, JobRequest, Precedent};
use crate::profile::Behaviour;
use crate::records::{Quote, RecordKind};
use crate::{Reading, Result};

/// A join widens until it has this many records with a violation, and this many accidents.
const ENOUGH_VIOLATIONS: usize = 12;
const ENOUGH_ACCIDENTS: usize = 3;

/// Everything to tell a crew before one job. An empty list means that there are no records, never that there is no risk.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Briefing {
    /// The job's text, with personal details masked.
    pub text: String,
    /// The level, and what was understood of each task.
    pub grade: Grade,
    /// Up to three things to say first.
    pub watch: Vec<Watch>,
    pub precedents: Vec<Precedent>,
    /// The commonest violations on such work, with closer work counting for more.
    pub violations: Vec<Behaviour>,
    /// The inspections that `violations` are counted among.
    pub violation_join: Join,
    /// The commonest causes of accidents on such work, with closer work counting for more.
    pub causes: Vec<CauseCount>,
    /// The accidents that `causes` are counted among.
    pub cause_join: Join,
    /// The closest of those accidents, each by the sentence that names the work.
    pub accidents: Vec<Quote>,
    pub controls: Vec<Control>,
    /// Example rules or synthetic records shaped this briefing.
    pub sample: bool,
    /// The commit of the store that it was made from.
    pub commit: u64,
}

/// The briefing for one job.
pub fn brief(reading: &Reading, request: &JobRequest, progress: &dyn Progress) -> Result<Briefing> {
    let request = JobRequest { text: mask(&request.text).into_owned(), ..request.clone() };
    let grade = grade::grade(reading, &request, progress)?;
    let tasks = keys::with_hazardous_acts(reading, tasks(reading, &grade));
    let job = (request.text.as_str(), &tasks[..]);
    let violated = |record| reading.value(record, tb::VIOLATED) == Some("true");
    let inspections = join::join(reading, RecordKind::Violation, job, ENOUGH_VIOLATIONS, violated);
    let accidents = join::join(reading, RecordKind::Accident, job, ENOUGH_ACCIDENTS, |_| true);
    let concerning = ranking::concerning(reading, &tasks);

    let mut briefing = Briefing {
        text: request.text.clone(),
        watch: Vec::new(),
        precedents: grade.precedents.clone(),
        violations: ranking::violations(reading, &inspections, &concerning)?,
        causes: ranking::causes(reading, &accidents, &concerning),
        accidents: ranking::accidents(reading, &accidents),
        controls: Vec::new(),
        sample: grade.sample || inspections.join.sample || accidents.join.sample,
        commit: reading.commit_id(),
        grade,
        violation_join: inspections.join,
        cause_join: accidents.join,
    };
    briefing.controls =
        controls::controls(reading, &briefing, grade::control_measures(reading, &request)?, &concerning);
    briefing.sample |= briefing.controls.iter().any(|control| control.sample);
    briefing.watch = controls::watch(reading, &briefing);
    Ok(briefing)
}

/// Each task as the grader read it, corrections included, with the tools, gear and places that rules do not look at.
fn tasks<'a>(reading: &'a Reading, grade: &Grade) -> Vec<Work<'a>> {
    let work = |text: &str, understood: &[grade::Understood], kilovolts: Option<f64>| {
        let read = understood.iter().filter(|fact| !fact.context);
        let read = read.filter_map(|fact| reading.ontology.vocabulary.get(fact.term.as_ref()?));
        let named = extract::terms(&reading.ontology, &Folded::new(text));
        let others = named.iter().map(|found| found.term).filter(|term| keys::SURROUNDINGS.contains(&term.kind));
        Work { terms: read.chain(others).collect(), voltage: kilovolts.map(Voltage::from_kilovolts) }
    };
    if grade.tasks.is_empty() {
        return vec![work(&grade.text, &[], None)];
    }
    grade.tasks.iter().map(|task| work(&task.text, &task.understood, task.kilovolts)).collect()
}
