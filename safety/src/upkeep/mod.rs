//! Looking after the store: its log, backups, and erasure.

mod erase;
mod redact;
mod remask;
#[cfg(test)]
mod tests;

use async_graphql::SimpleObject;
use serde::Serialize;

pub use self::erase::{Erased, Erasure, erase};
pub(crate) use self::remask::mask_again;
use crate::calendar::instant;
use crate::{Reading, Result, Role};
pub use tailboard_workspace::backup::{Backup, backup, restore};

/// One commit.
#[derive(Clone, Debug, PartialEq, Serialize, SimpleObject)]
pub struct LogEntry {
    pub id: u64,
    /// As an RFC 3339 instant.
    pub at: String,
    pub author: String,
    pub summary: String,
    /// Triples added to any graph, history included.
    pub added: u64,
    /// Triples removed from any graph.
    pub removed: u64,
}

/// Up to `limit` commits, newest first, from just before the id `before` or else from the last.
pub fn log(reading: &Reading, before: Option<u64>, limit: usize) -> Result<Vec<LogEntry>> {
    // The log names accounts and tokens.
    reading.actor.require(Role::Editor)?;
    let entries = reading.snapshot.log(before, limit)?.into_iter().map(|commit| LogEntry {
        id: commit.id,
        at: instant(commit.time),
        author: commit.author,
        summary: commit.summary,
        added: commit.added,
        removed: commit.removed,
    });
    Ok(entries.collect())
}
