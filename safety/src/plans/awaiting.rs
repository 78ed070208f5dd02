//! The overrulings that await a second account, however long ago they were made.
//!
//! New rules send an overruling back without writing anything, so the only way to find one is to assess its job. Every
//! decided job is therefore assessed once for each state of the rules and records, and after that only when it changes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;

use super::assess::Assessor;
use super::job::{self, StoredJob};
use super::{Overruling, OverrulingState};
use crate::commit::Edit;
use crate::{Reading, Result};

/// Each change of a job that has overrulings. The key is the big-endian commit, then the job's id.
const CHANGES: &str = "decided job changes";
const COMMIT_BYTES: usize = size_of::<u64>();
/// How many changes are read at a time.
const BATCH: usize = 256;

/// What is known under one state of the rules and records.
#[derive(Clone, Default)]
struct Known {
    /// The last commit whose changes were looked at.
    commit: u64,
    /// The job of each overruling that awaited a second account then, by the overruling's id.
    awaiting: BTreeMap<u64, String>,
}

/// Notes that this commit changes a job that has overrulings.
pub(super) fn note_change(edit: &mut Edit<'_>, job: &str) {
    let commit = edit.before.commit_id() + 1;
    edit.put(CHANGES, &[&commit.to_be_bytes(), job.as_bytes()].concat(), &[]);
}

/// Up to `limit` of them from below the id `before`, the latest first, in their stored states.
pub(super) fn latest(assessor: &Assessor<'_>, before: u64, limit: usize) -> Result<Vec<Overruling>> {
    let reading = assessor.reading;
    let shared = reading.cached("", || Ok(Mutex::<Known>::default()))?;
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    // A reading that is older than what is known starts afresh.
    let mut known = Some(lock().clone()).filter(|known| known.commit <= reading.commit_id()).unwrap_or_default();
    known.catch_up(assessor)?;
    let ids = known.awaiting.range(..before).map(|(&id, _)| id).sorted_by_key(|&id| Reverse(id)).take(limit);
    let mut held = lock();
    if held.commit < known.commit {
        *held = known;
    }
    drop(held);
    ids.map(|id| Overruling::load(reading, id)).collect()
}

impl Known {
    fn catch_up(&mut self, assessor: &Assessor<'_>) -> Result<()> {
        let changed = changed_since(assessor.reading, self.commit)?;
        self.awaiting.retain(|_, job| changed.binary_search(job).is_err());
        let stored: Vec<_> = changed.iter().map(|id| StoredJob::load(assessor.reading, id)).try_collect()?;
        let waits = |held: &Overruling| held.state == OverrulingState::AwaitingConfirmation;
        let overrulings = job::present_overrulings(assessor, &stored)?;
        self.awaiting.extend(overrulings.into_iter().filter(waits).map(|held| (held.id, held.job.id)));
        self.commit = assessor.reading.commit_id();
        Ok(())
    }
}

/// The sorted ids of the decided jobs that changed after a commit.
fn changed_since(reading: &Reading, commit: u64) -> Result<Vec<String>> {
    let (first, mut before) = ((commit + 1).to_be_bytes(), u64::MAX.to_be_bytes().to_vec());
    let mut changed = Vec::new();
    loop {
        let batch = reading.snapshot.last(CHANGES, &before, BATCH)?;
        let later = batch.into_iter().map(|(key, _)| key).take_while(|key| key[..] >= first[..]).collect_vec();
        changed.extend(later.iter().map(|key| String::from_utf8_lossy(&key[COMMIT_BYTES..]).into_owned()));
        match later.into_iter().nth(BATCH - 1) {
            Some(last) => before = last,
            None => return Ok(changed.into_iter().sorted().dedup().collect()),
        }
    }
}
