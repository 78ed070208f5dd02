//! The plans that a workspace keeps, and their revisions.

use async_graphql::SimpleObject;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use tailboard_ingest::{Mapping, Source};
use tailboard_text::message;

use super::file::{Line, PlanFile};
use super::identity::{identify, plain};
use super::job::StoredJob;
use super::{JobFacts, PlanTable, Step, StepKind, decode, load, save};
use crate::calendar::{Day, Days};
use crate::commit::Edit;
use crate::{Actor, Error, Reading, Result, Role, Workspace, calendar};

/// The side tables of plans, as JSON by big-endian id: what a list shows of each, and its rows.
const ENTRIES: &str = "plans";
const BODIES: &str = "plan rows";

/// A stored plan, as of its latest revision.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "StoredPlan")]
pub struct PlanEntry {
    /// The commit that first stored it. Revisions keep it.
    pub id: u64,
    /// The name of its file.
    pub name: String,
    pub author: String,
    /// As an RFC 3339 instant.
    pub at: String,
    /// Counted from 1.
    pub revision: usize,
    pub rows: usize,
    /// The earliest day of its jobs, as YYYY-MM-DD.
    pub from: Option<Day>,
    /// The latest.
    pub to: Option<Day>,
}

/// How a revision differs from the one before.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct PlanChanges {
    pub added: Vec<JobFacts>,
    pub changed: Vec<ChangedJob>,
    pub dropped: Vec<JobFacts>,
}

/// A row that a revision reworded or moved, or of which it changed another cell.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ChangedJob {
    pub before: JobFacts,
    pub after: JobFacts,
    /// It is still the same job, so its decisions hold.
    pub same_job: bool,
    /// Each declared level, working mode or trade that changed, as `old → new`.
    pub cells: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct Body {
    tables: Vec<PlanTable>,
    /// Each line with its job's id.
    lines: Vec<(Line, String)>,
    warnings: Vec<String>,
    changes: Option<PlanChanges>,
}

/// A stored plan with its jobs.
pub(super) struct Loaded {
    pub entry: PlanEntry,
    pub file: PlanFile,
    pub changes: Option<PlanChanges>,
}

impl Loaded {
    pub fn new(reading: &Reading, id: u64) -> Result<Self> {
        let missing = || Error::NotFound(message!("没有编号为 {id} 的计划", "there is no stored plan {id}"));
        let entry: PlanEntry = load(reading, ENTRIES, &id.to_be_bytes())?.ok_or_else(missing)?;
        let Body { tables, lines, warnings, changes } =
            load(reading, BODIES, &id.to_be_bytes())?.ok_or_else(missing)?;
        let with_job = |(line, job): (Line, String)| Ok((line, StoredJob::load(reading, &job)?));
        let lines = lines.into_iter().map(with_job).collect::<Result<_>>()?;
        Ok(Self { file: PlanFile { name: entry.name.clone(), tables, lines, warnings }, entry, changes })
    }
}

/// The stored plans, the one that was last stored or revised first.
pub fn stored_plans(reading: &Reading) -> Result<Vec<PlanEntry>> {
    let stored = reading.snapshot.scan(ENTRIES, &[])?;
    let mut entries: Vec<PlanEntry> = stored.iter().map(|(_, json)| decode(ENTRIES, json)).try_collect()?;
    entries.sort_by(|a, b| (&b.at, b.id).cmp(&(&a.at, a.id)));
    Ok(entries)
}

/// Stores a work plan. It revises the plan `revises` or else one of the same file name with which it shares a job;
/// failing both, it is a new plan.
pub fn keep_plan(
    workspace: &Workspace,
    actor: &Actor,
    source: &Source,
    mapping: &Mapping,
    revises: Option<u64>,
) -> Result<PlanEntry> {
    actor.require(Role::Editor)?;
    let file = PlanFile::read(&workspace.read(actor)?, source, mapping)?;
    if file.lines.iter().all(|(_, job)| job.facts.text.is_empty()) {
        let name = &file.name;
        return Err(Error::Invalid(message!(
            "{name} 里没有任何作业，未保存",
            "{name} holds no job, so it was not stored"
        )));
    }
    workspace.commit(actor, "store a work plan", |edit| {
        let earlier = match revises {
            Some(id) => Some(Loaded::new(edit.before, id)?),
            None => namesake(edit.before, &file)?,
        };
        store(edit, file, earlier, &actor.name, calendar::now())
    })
}

/// The stored plan of the same file name that shares a job with this file. Next week's 周计划.xlsx shares none.
pub(super) fn namesake(reading: &Reading, file: &PlanFile) -> Result<Option<Loaded>> {
    let likeness = |job: &StoredJob| (plain(&job.facts.text), job.facts.bureau.clone(), job.facts.date);
    let jobs: FxHashSet<_> = file.lines.iter().map(|(_, job)| likeness(job)).collect();
    let days = Days::spanning(file.lines.iter().filter_map(|(_, job)| job.facts.date));
    for entry in stored_plans(reading)?.iter().filter(|entry| entry.name == file.name && entry.days().meets(days)) {
        let earlier = Loaded::new(reading, entry.id)?;
        if earlier.file.lines.iter().any(|(_, job)| !job.facts.text.is_empty() && jobs.contains(&likeness(job))) {
            return Ok(Some(earlier));
        }
    }
    Ok(None)
}

impl PlanEntry {
    /// The period of its jobs, which is open for a plan without dates.
    pub(super) fn days(&self) -> Days {
        Days { from: self.from, to: self.to }
    }
}

pub(super) fn store(
    edit: &mut Edit<'_>,
    mut file: PlanFile,
    earlier: Option<Loaded>,
    author: &str,
    at: String,
) -> Result<PlanEntry> {
    let (id, revision) =
        earlier.as_ref().map_or((edit.before.commit_id() + 1, 1), |it| (it.entry.id, it.entry.revision + 1));
    identify(edit.before, id, file.lines.iter_mut().map(|(_, job)| &mut job.facts))?;
    let step = |kind| Step { kind, author: author.to_owned(), at: at.clone(), subject: id, note: file.name.clone() };
    let earlier_lines = earlier.as_ref().map_or(&[][..], |earlier| &earlier.file.lines[..]);
    let [listed_before, listed_now] = [earlier_lines, &file.lines[..]]
        .map(|lines| lines.iter().map(|(_, job)| &job.facts.id).collect::<FxHashSet<_>>());
    for (_, job) in &file.lines {
        let mut history = StoredJob::find(edit.before, &job.facts.id)?.map(|held| held.history).unwrap_or_default();
        history.extend((!listed_before.contains(&job.facts.id)).then(|| step(StepKind::Planned)));
        StoredJob { history, ..job.clone() }.save(edit);
    }
    for (_, job) in earlier_lines.iter().filter(|(_, job)| !listed_now.contains(&job.facts.id)) {
        job.clone().record(edit, step(StepKind::Dropped))?;
    }

    let changes = earlier.is_some().then(|| changes(earlier_lines, &file.lines));
    let PlanFile { name, tables, lines, warnings } = file;
    let Days { from, to } = Days::spanning(lines.iter().filter_map(|(_, job)| job.facts.date));
    let entry = PlanEntry { id, name, author: author.to_owned(), at, revision, rows: lines.len(), from, to };
    let lines = lines.into_iter().map(|(line, job)| (line, job.facts.id)).collect();
    save(edit, BODIES, &id.to_be_bytes(), &Body { tables, lines, warnings, changes });
    save(edit, ENTRIES, &id.to_be_bytes(), &entry);
    Ok(entry)
}

fn changes(before: &[(Line, StoredJob)], after: &[(Line, StoredJob)]) -> PlanChanges {
    let mut unmatched: FxHashMap<_, _> = before.iter().map(|row| (&row.1.facts.id, row)).collect();
    let (mut changed, mut added) = (Vec::new(), Vec::new());
    for row in after {
        match unmatched.remove(&row.1.facts.id) {
            Some(old) => changed.extend(
                Some(change(old, row)).filter(|it| !it.cells.is_empty() || it.before.place() != it.after.place()),
            ),
            None => added.push(row),
        }
    }
    let mut dropped = before.iter().filter(|(_, job)| unmatched.contains_key(&job.facts.id)).collect_vec();
    // A job that moved keeps its text and station, and one that was reworded keeps its station and day.
    let likenesses: [fn(&JobFacts) -> Option<String>; 2] = [
        |job| Some(format!("{}\n{:?}", plain(&job.text), job.station)),
        |job| Some(format!("{}\n{}", job.station.as_ref()?, job.date.as_ref()?)),
    ];
    for likeness in likenesses {
        let mut alike = dropped.iter().rev().filter_map(|old| Some((likeness(&old.1.facts)?, *old))).into_group_map();
        added.retain(|row| {
            let old = likeness(&row.1.facts).and_then(|key| alike.get_mut(&key)?.pop());
            changed.extend(old.map(|old| change(old, row)));
            old.is_none()
        });
        let paired: FxHashSet<_> = changed.iter().map(|it| it.before.id.clone()).collect();
        dropped.retain(|(_, job)| !paired.contains(&job.facts.id));
    }
    let facts = |rows: Vec<&(Line, StoredJob)>| rows.into_iter().map(|(_, job)| job.facts.clone()).collect();
    PlanChanges { added: facts(added), changed, dropped: facts(dropped) }
}

fn change(before: &(Line, StoredJob), after: &(Line, StoredJob)) -> ChangedJob {
    let [old, new] = [before, after].map(|(line, job)| {
        [
            Some(line.declared.as_str()).filter(|cell| !cell.is_empty()),
            job.request.listed_mode.as_deref(),
            job.request.trade.as_deref(),
        ]
    });
    let differing = old.into_iter().zip(new).filter(|(old, new)| old != new);
    let cells = differing.map(|(old, new)| format!("{} → {}", old.unwrap_or("–"), new.unwrap_or("–"))).collect();
    let (before, after) = (before.1.facts.clone(), after.1.facts.clone());
    ChangedJob { same_job: before.id == after.id, before, after, cells }
}

/// Takes a plan off the list. Its jobs stay on record, with their overrulings and briefings.
pub fn remove_plan(workspace: &Workspace, actor: &Actor, id: u64) -> Result<PlanEntry> {
    workspace.commit(actor, &format!("remove plan {id}"), |edit| {
        let Loaded { entry, file, .. } = Loaded::new(edit.before, id)?;
        for (_, job) in file.lines {
            job.record(edit, Step::now(StepKind::Dropped, actor, id, &entry.name))?;
        }
        edit.delete(ENTRIES, &id.to_be_bytes());
        edit.delete(BODIES, &id.to_be_bytes());
        Ok(entry)
    })
}
