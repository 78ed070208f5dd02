//! The pre-job briefing: a job's grade and hazards, with what has gone wrong on such work and why.

mod clauses;
mod controls;
mod distances;
mod duties;
mod evidence;
mod hazards;
mod issued;
mod join;
mod keys;
mod ranking;
mod sheet;
#[cfg(test)]
mod tests;
mod ticket;
mod watch;
mod word;
mod wording;

use async_graphql::SimpleObject;
pub(crate) use clauses::clause_behind;
pub use controls::{Control, ControlBasis};
pub use distances::SafetyDistance;
pub use duties::Duty;
pub(crate) use evidence::Evidence;
pub(crate) use hazards::{JobHazard, control_wording, hazards_of};
pub(crate) use issued::issue_at;
pub use issued::{IssuedBriefing, Voiding, issue, issued, issued_briefings};
pub use sheet::level_in_words;
pub(crate) use ticket::ticket_parts;
pub use watch::Watch;
pub use word::to_docx;

pub use join::{Join, JoinKey};
use keys::Work;
use serde::{Deserialize, Serialize};

use tailboard_reader::Task;
use tailboard_reader::personal::mask;
use tailboard_text::{Folded, Progress};

use crate::analyse::CauseCount;
use crate::grade::{self, ControlMeasure, DeviceLink, Grade, JobRequest, Precedent};
use crate::profile::Behaviour;
use crate::records::Quote;
use crate::regulations::CitedClause;
use crate::{Reading, Result};

/// Everything to tell a crew before one job. An empty list means that there are no records, never that there is no risk.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Briefing {
    /// The job's text, with personal details masked.
    pub text: String,
    /// The level, and what was understood of each task.
    pub grade: Grade,
    /// The job's gravest hazards, up to five, each with one thing to do.
    pub watch: Vec<Watch>,
    /// How far to keep from live plant, where some is near.
    #[serde(default)]
    pub distances: Vec<SafetyDistance>,
    /// For secondary work at a named station, what the device acts on and so could trip.
    #[serde(default)]
    pub linked: Vec<DeviceLink>,
    /// What the utility's table asks for at this level.
    #[serde(default)]
    pub duties: Vec<Duty>,
    /// The few clauses of the imported regulations that bear on the job.
    #[serde(default)]
    pub clauses: Vec<CitedClause>,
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
    /// The measures that `watch` has not said.
    pub controls: Vec<Control>,
    /// Example rules or synthetic records shaped this briefing.
    pub sample: bool,
    /// The commit of the store that it was made from.
    pub commit: u64,
}

impl Briefing {
    /// The briefing at a level that people gave the job, with that level's duties.
    pub(crate) fn regraded(self, reading: &Reading, grade: Grade) -> Result<Self> {
        Ok(Self { duties: duties::duties(reading, &grade)?, grade, ..self })
    }
}

/// One job as a briefing and a check both see it.
pub(crate) struct Assessed<'a> {
    /// With personal details masked.
    pub text: String,
    pub grade: Grade,
    /// The gravest first.
    pub hazards: Vec<JobHazard<'a>>,
    pub evidence: Evidence<'a>,
    /// The utility's own measures for the work.
    pub procedures: Vec<ControlMeasure>,
    tasks: Vec<Task<'a>>,
    works: Vec<Work<'a>>,
}

impl Assessed<'_> {
    /// The words that name the work, without the rest of a pasted ticket.
    pub fn work(&self) -> String {
        self.tasks.iter().map(|task| task.span.slice(&self.text)).collect::<Vec<_>>().join("；")
    }
}

pub(crate) fn assess<'a>(reading: &'a Reading, request: &JobRequest, progress: &dyn Progress) -> Result<Assessed<'a>> {
    let request = JobRequest { text: mask(&request.text).into_owned(), ..request.clone() };
    let tasks = grade::tasks_of(reading, &request)?;
    let text = request.text;
    let graded = &tasks[..tasks.len().min(grade::MAX_TASKS)];
    let works = keys::with_hazardous_acts(reading, graded.iter().map(|task| work(reading, &text, task)).collect());
    let hazards = hazards_of(reading, &text, graded)?;
    // The records are joined while the grader loads. Not on rayon's threads, which must not wait for a cache.
    let (grade, evidence) = std::thread::scope(|scope| {
        let evidence = scope.spawn(|| Evidence::gather(reading, &text, &works));
        let grade = grade::grade_tasks(reading, &text, tasks.clone(), progress);
        (grade, evidence.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let procedures = grade::measures_for(reading, &text, &tasks)?;
    Ok(Assessed { text, grade: grade?, hazards, evidence, procedures, tasks, works })
}

/// The briefing for one job.
pub fn brief(reading: &Reading, request: &JobRequest, progress: &dyn Progress) -> Result<Briefing> {
    let job = assess(reading, request, progress)?;
    let work = job.work();
    let Assessed { text, grade, hazards, evidence, procedures, tasks, works } = job;
    let hazards = watch::ranked(reading, hazards, &evidence);
    let watched = &hazards[..hazards.len().min(watch::THINGS_TO_WATCH)];
    let concerning = ranking::concerning(reading, &works);
    let mut briefing = Briefing {
        watch: watched.iter().map(|found| watch::watch(reading, found, &evidence)).collect::<Result<_>>()?,
        distances: distances::distances(reading, &hazards),
        linked: grade::tripped_by(reading, &text, &tasks)?,
        duties: duties::duties(reading, &grade)?,
        clauses: clauses::bearing_on(reading, &work, watched)?,
        precedents: grade.precedents.clone(),
        violations: ranking::violations(reading, &evidence, &concerning)?,
        causes: ranking::causes(reading, &evidence.accidents, &concerning),
        accidents: ranking::accidents(reading, &evidence.accidents),
        controls: Vec::new(),
        sample: grade.sample || evidence.inspected.join.sample || evidence.accidents.join.sample,
        commit: reading.commit_id(),
        violation_join: evidence.inspected.join,
        cause_join: evidence.accidents.join,
        grade,
        text,
    };
    briefing.controls = controls::controls(reading, &briefing, procedures, &hazards, &concerning);
    briefing.sample |=
        briefing.controls.iter().any(|control| control.sample) || briefing.linked.iter().any(|link| link.sample);
    Ok(briefing)
}

/// A task as the grader reads it, corrections included, with the tools, gear and places that rules do not look at.
fn work<'a>(reading: &'a Reading, text: &str, task: &Task<'a>) -> Work<'a> {
    let read = [&task.equipment, &task.acts, &task.incidental, &task.modes, &task.places].into_iter().flatten();
    let named = reading.ontology.vocabulary.find(&Folded::new(task.span.slice(text)));
    let others = named.into_iter().map(|(_, term)| term).filter(|term| keys::SURROUNDINGS.contains(&term.kind));
    Work { terms: read.map(|word| word.term).chain(others).collect(), voltage: grade::voltage(task) }
}
