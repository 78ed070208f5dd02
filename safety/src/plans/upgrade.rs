//! Giving identities to what release 0.1 stored: its one plan, and overrulings that knew their job only by its text.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use tailboard_kg::Commit;

use super::file::{Line, PlanFile, filled, planned_job};
use super::job::StoredJob;
use super::{JobFacts, Overruling, OverrulingState, PlanTable, Step, StepKind, decode, issuing, load, stored};
use crate::commit::Edit;
use crate::{Actor, Result, Workspace, brief, calendar};

const OLD_OVERRULINGS: &str = "overrulings";
const OLD_PLAN: (&str, &[u8]) = ("plan", b"1");

#[derive(Deserialize)]
struct OldPlan {
    tables: Vec<PlanTable>,
    jobs: Vec<OldRow>,
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct OldRow {
    table: usize,
    row: usize,
    text: String,
    level: String,
    voltage: String,
    mode: String,
    date: Option<crate::calendar::Day>,
    bureau: Option<String>,
    cells: Vec<String>,
    problem: Option<String>,
}

/// Moves the old plan and overrulings to today's tables in one commit. With none to move it writes nothing.
pub(crate) fn upgrade(workspace: &Workspace, actor: &Actor) -> Result<()> {
    let snapshot = workspace.store().snapshot()?;
    if snapshot.get(OLD_PLAN.0, OLD_PLAN.1)?.is_none() && snapshot.last(OLD_OVERRULINGS, &[u8::MAX], 1)?.is_empty() {
        return Ok(());
    }
    drop(snapshot);
    workspace.commit(actor, "give planned jobs their identities", |edit| {
        move_overrulings(edit)?;
        move_plan(edit)
    })
}

/// One that was made on an issued briefing stays with it. One that was made on a text becomes a job of its own, since
/// nothing tells which of a plan's rows was meant.
fn move_overrulings(edit: &mut Edit<'_>) -> Result<()> {
    let mut of_briefings = FxHashMap::default();
    for (key, json) in edit.before.snapshot.scan(OLD_OVERRULINGS, &[])? {
        let mut held: Overruling = decode(OLD_OVERRULINGS, &json)?;
        let mut job = match held.briefing {
            Some(id) => match of_briefings.remove(&id) {
                Some(job) => job,
                None => issuing::job_issued_as(edit.before, &brief::issued(edit.before, id)?)?,
            },
            None => StoredJob::of_grade(format!("overruling-{}", held.id), held.grade.clone()),
        };
        (held.job, held.approved_against) = (job.facts.clone(), held.grade.at_least.clone());
        if held.state == OverrulingState::Refused && held.reviewer.as_ref() == Some(&held.author) {
            (held.state, held.withdrawn_by) = (OverrulingState::Withdrawn, held.reviewer.clone());
        }
        job.history.extend(steps(&held));
        job.save(edit);
        held.save(edit);
        edit.delete(OLD_OVERRULINGS, &key);
        of_briefings.extend(held.briefing.map(|id| (id, job)));
    }
    Ok(())
}

fn steps(held: &Overruling) -> Vec<Step> {
    let step = |kind, author: &String, at: &String| Step {
        kind,
        author: author.clone(),
        at: at.clone(),
        subject: held.id,
        note: held.level.clone(),
    };
    let verdict = match held.state {
        OverrulingState::Refused => StepKind::Refused,
        OverrulingState::Withdrawn => StepKind::Withdrawn,
        _ => StepKind::Confirmed,
    };
    let review =
        held.reviewer.as_ref().zip(held.reviewed_at.as_ref()).map(|(reviewer, at)| step(verdict, reviewer, at));
    [step(StepKind::Overruled, &held.author, &held.at)].into_iter().chain(review).collect()
}

fn move_plan(edit: &mut Edit<'_>) -> Result<()> {
    let Some(OldPlan { mut tables, jobs, warnings }) = load(edit.before, OLD_PLAN.0, OLD_PLAN.1)? else {
        return Ok(());
    };
    // Its file's name was not kept, but the log says who stored it and when.
    let name = edit.before.language.pick("工作计划", "work plan").to_owned();
    let log = edit.before.snapshot.log(None, usize::MAX)?;
    let (author, at) = match log.into_iter().find(|commit| commit.summary == "store a work plan") {
        Some(Commit { author, time, .. }) => (author, calendar::instant(time)),
        None => (edit.before.actor.name.clone(), calendar::now()),
    };
    tables.iter_mut().for_each(|table| table.file.clone_from(&name));
    let line = |OldRow { table, row, text, level, voltage, mode, date, bureau, cells, problem }| {
        let facts = JobFacts { text, bureau, voltage: filled(&voltage), date, ..JobFacts::default() };
        (Line { table, row, declared: level, cells, problem }, planned_job(facts, filled(&mode), None))
    };
    let file = PlanFile { name, tables, lines: jobs.into_iter().map(line).collect(), warnings };
    edit.delete(OLD_PLAN.0, OLD_PLAN.1);
    if file.lines.is_empty() { Ok(()) } else { stored::store(edit, file, None, &author, at).map(drop) }
}
