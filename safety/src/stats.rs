//! How much a workspace holds.

use async_graphql::SimpleObject;
use serde::Serialize;

use crate::Reading;
use crate::records::RecordKind;

/// Counts of records and of triples.
#[derive(Clone, Debug, PartialEq, Serialize, SimpleObject)]
pub struct Stats {
    /// Rows of violation ledgers, clean inspections included.
    pub violations: usize,
    pub jobs: usize,
    pub accidents: usize,
    /// The triples that a query with no `GRAPH` clause sees.
    pub triples: usize,
    /// The commit that was counted.
    pub commit: u64,
}

pub fn stats(reading: &Reading) -> Stats {
    let [violations, jobs, accidents] = RecordKind::ALL.map(|kind| reading.records(kind).len());
    Stats { violations, jobs, accidents, triples: reading.view.len(), commit: reading.commit_id() }
}
