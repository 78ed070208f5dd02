//! Work plans, the jobs in them, and what people decide about each job.
//!
//! A job has an identity, on which its overrulings and issued briefings hang. `standing` gives its one level in force,
//! and every answer about a stored job comes from there.

mod assess;
mod awaiting;
mod decide;
mod file;
mod graded;
mod graph;
mod identity;
mod issuing;
mod job;
mod overruling;
mod precedent;
mod standing;
mod stored;
#[cfg(test)]
mod tests;
mod upgrade;
mod wordings;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::decide::overrule_at;
pub use self::decide::{OverruleRequest, overrule, review_overruling, withdraw_overruling};
pub use self::file::{MAX_PLAN_ROWS, PlanTable};
pub use self::graded::*;
pub(crate) use self::graph::{with_graph, with_graph_if_named};
pub use self::issuing::{brief_job, issue_for_job, job_of_briefing, void_briefing};
pub use self::job::{Job, JobFacts, Step, StepKind, job};
pub use self::overruling::{Overruling, OverrulingFilter, OverrulingKind, OverrulingState, overrulings};
pub use self::precedent::make_precedent;
pub use self::stored::{ChangedJob, PlanChanges, PlanEntry, keep_plan, remove_plan, stored_plans};
pub(crate) use self::upgrade::upgrade;
use crate::commit::Edit;
use crate::{Error, Reading, Result};

/// A JSON document of a side table.
fn load<T: DeserializeOwned>(reading: &Reading, table: &str, key: &[u8]) -> Result<Option<T>> {
    reading.snapshot.get(table, key)?.map(|json| decode(table, &json)).transpose()
}

fn decode<T: DeserializeOwned>(table: &str, json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|error| Error::Damaged(format!("one of its {table} cannot be read ({error})")))
}

fn save(edit: &mut Edit<'_>, table: &str, key: &[u8], document: &impl Serialize) {
    edit.put(table, key, &serde_json::to_vec(document).expect("plain data with string keys"));
}

/// A level's place on a scale, where 0 is the most severe. No level at all is milder than any.
fn rank(scale: &[String], level: Option<&String>) -> usize {
    scale.iter().position(|name| Some(name) == level).unwrap_or(usize::MAX)
}
