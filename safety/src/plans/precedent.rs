//! Making a finished job a precedent, at its level in force.

use tailboard_text::{Progress, Voltage, message};

use super::assess::Assessor;
use super::job::StoredJob;
use super::{Job, JobFacts, OverrulingState, Step, StepKind};
use crate::batch::Batch;
use crate::calendar::Day;
use crate::grade::level_named;
use crate::records::{Identities, RecordKind, Row};
use crate::{Actor, Error, Reading, Result, Role, Workspace};

/// Stores a job as a graded one, by an import that `undo` takes back. Returns the import's id.
pub fn make_precedent(workspace: &Workspace, actor: &Actor, id: &str, progress: &dyn Progress) -> Result<u64> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    let job = StoredJob::load(&reading, id)?.now(&Assessor::new(&reading)?)?;
    let level = level_named(&reading, final_level(&job, Day(workspace.today()))?)?;
    let JobFacts { id, text, station, bureau, unit, voltage, date } = job.facts.clone();
    let row = Row {
        kind: RecordKind::Job,
        text,
        station,
        bureau,
        unit,
        voltage: voltage.as_deref().and_then(Voltage::from_cell),
        date: date.map(|day| day.0),
        level: Some(level.iri.clone()),
        ..Row::default()
    };
    let batch = Batch {
        what: "jobs".into(),
        source: format!("{} {}", job.facts.text, job.facts.place()).trim_end().to_owned(),
        rows: [(Identities::new(&reading)?.by_id(RecordKind::Job, &format!("planned {id}")), row)]
            .into_iter()
            .collect(),
        scale: reading.scale()?.cloned(),
        ..Batch::default()
    };
    let stored = batch.store_records(
        workspace,
        actor,
        crate::analyse::text_reader(other_jobs_had_models(&reading)?),
        progress,
    )?;
    if !stored.repeated {
        workspace.commit(actor, "make a job a precedent", |edit| {
            let step = Step::now(StepKind::MadePrecedent, actor, stored.id, &level.name);
            StoredJob::load(edit.before, &id)?.record(edit, step)
        })?;
    }
    Ok(stored.id)
}

/// The job's level, if the job's day has come and nothing about the level is still open.
fn final_level(job: &Job, today: Day) -> Result<&str> {
    let refusal = match &job.level {
        _ if job.facts.date > Some(today) => {
            message!(
                "作业日期还没到，完工后才能存为先例",
                "the job's day has not come; only a finished job can be a precedent"
            )
        }
        _ if job.overrulings.iter().any(|held| held.state == OverrulingState::AwaitingConfirmation) => {
            message!("这项作业还有改级待确认", "an overruling of this job awaits a second account")
        }
        Some(level) if !job.provisional => return Ok(level),
        _ => message!("这项作业的等级还没有确定，请先定级", "the job's level is not settled; give it one first"),
    };
    Err(Error::Conflict(refusal))
}

/// Precedents are compared with each other, so a new one is read as the others were.
fn other_jobs_had_models(reading: &Reading) -> Result<bool> {
    let first = reading.records(RecordKind::Job).first().copied();
    let text = first.and_then(|record| reading.value(record, tailboard_ontology::ns::tb::TEXT));
    text.map_or(Ok(false), |text| reading.has_vector(text))
}
