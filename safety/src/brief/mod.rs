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
pub use issued::{IssuedBriefing, Voiding, issue, issued, issued_briefings};

pub use join::{Join, JoinKey};
use keys::Work;
use serde::{Deserialize, Serialize};

use tailboard_ontology::ns::tb;
use tailboard_reader::Task;
use tailboard_text::mask::mask;
use tailboard_text::{Folded, Progress};

use crate::analyse::CauseCount;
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
    let tasks = grade::tasks_of(reading, &request)?;
    let works = tasks.iter().take(grade::MAX_TASKS).map(|task| work(reading, &request.text, task));
    let works = keys::with_hazardous_acts(reading, works.collect());
    let (job, concerning) = ((request.text.as_str(), &works[..]), ranking::concerning(reading, &works));
    let measures = grade::measures_for(reading, &tasks)?;
    let records = || {
        let violated = |record| reading.value(record, tb::VIOLATED) == Some("true");
        let inspections = join::join(reading, RecordKind::Violation, job, ENOUGH_VIOLATIONS, violated);
        let accidents = join::join(reading, RecordKind::Accident, job, ENOUGH_ACCIDENTS, |_| true);
        (ranking::violations(reading, &inspections, &concerning), inspections, accidents)
    };
    // The records are joined while the grader loads. Not on rayon's threads, which must not wait for a cache.
    let (grade, (violations, inspections, accidents)) = std::thread::scope(|scope| {
        let records = scope.spawn(records);
        let grade = grade::grade_tasks(reading, &request.text, tasks, progress);
        (grade, records.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let grade = grade?;

    let mut briefing = Briefing {
        text: request.text.clone(),
        watch: Vec::new(),
        precedents: grade.precedents.clone(),
        violations: violations?,
        causes: ranking::causes(reading, &accidents, &concerning),
        accidents: ranking::accidents(reading, &accidents),
        controls: Vec::new(),
        sample: grade.sample || inspections.join.sample || accidents.join.sample,
        commit: reading.commit_id(),
        grade,
        violation_join: inspections.join,
        cause_join: accidents.join,
    };
    briefing.controls = controls::controls(reading, &briefing, measures, &concerning);
    briefing.sample |= briefing.controls.iter().any(|control| control.sample);
    briefing.watch = controls::watch(reading, &briefing);
    Ok(briefing)
}

/// A task as the grader reads it, corrections included, with the tools, gear and places that rules do not look at.
fn work<'a>(reading: &'a Reading, text: &str, task: &Task<'a>) -> Work<'a> {
    let read = [&task.equipment, &task.acts, &task.incidental, &task.modes, &task.places].into_iter().flatten();
    let named = reading.ontology.vocabulary.find(&Folded::new(task.span.slice(text)));
    let others = named.into_iter().map(|(_, term)| term).filter(|term| keys::SURROUNDINGS.contains(&term.kind));
    Work { terms: read.map(|word| word.term).chain(others).collect(), voltage: grade::voltage(task) }
}
