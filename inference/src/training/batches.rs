//! Which rows train together.

use rand::Rng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

/// Batches whose rows are sorted by length together. More gives batches of more even lengths and less chance.
const BUCKET: usize = 8;

/// How large a batch is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BatchSize {
    /// This many rows.
    Rows(usize),
    /// As many rows as it takes to reach this many tokens.
    Tokens(usize),
}

/// One epoch's batches: every row once, beside rows of like length.
pub(super) fn batches(lengths: &[usize], size: BatchSize, rng: &mut impl Rng) -> Vec<Vec<usize>> {
    let (BatchSize::Rows(budget) | BatchSize::Tokens(budget)) = size;
    let cost = |row: usize| if matches!(size, BatchSize::Rows(_)) { 1 } else { lengths[row] };
    let mut rows: Vec<usize> = (0..lengths.len()).collect();
    rows.shuffle(rng);
    let mut buckets = fill(rows, budget * BUCKET, cost);
    buckets.iter_mut().for_each(|bucket| bucket.sort_by_key(|&row| lengths[row]));
    let mut batches = fill(buckets.concat(), budget, cost);
    batches.shuffle(rng);
    batches
}

/// Cuts rows, in order, into groups that each just reach the budget.
pub fn fill<T: Copy>(rows: impl IntoIterator<Item = T>, budget: usize, cost: impl Fn(T) -> usize) -> Vec<Vec<T>> {
    let (mut groups, mut spent): (Vec<Vec<T>>, _) = (Vec::new(), 0);
    for row in rows {
        match groups.last_mut() {
            Some(group) if spent < budget => group.push(row),
            _ => {
                groups.push(vec![row]);
                spent = 0;
            }
        }
        spent += cost(row);
    }
    groups
}
