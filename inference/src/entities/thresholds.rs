//! The least probabilities at which entities and relations are reported, and their choice on dev rows.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::Tally;

/// The thresholds that are tried are the multiples of this.
pub(super) const STEP: f32 = 0.025;

/// The F1 that may be given up to find entities that training never saw.
const SACRIFICE: f64 = 1.0;

/// The least probability of what is reported.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thresholds {
    /// Of an entity whose text was one in training too.
    pub entities: f32,
    /// Of any other entity.
    pub unseen: f32,
    pub relations: f32,
}

impl Default for Thresholds {
    /// F1 peaks where the threshold is half of it.
    fn default() -> Self {
        Self { entities: 0.4, unseen: 0.4, relations: 0.4 }
    }
}

/// Predictions on dev rows, down to the lowest threshold.
#[derive(Default)]
pub(super) struct Candidates {
    /// Each one's probability, and whether it is right.
    pub scored: Vec<(f32, bool)>,
    pub labelled: usize,
}

impl Candidates {
    fn at(&self, threshold: f32) -> Tally {
        let kept = || self.scored.iter().filter(|(score, _)| *score >= threshold);
        Tally::new(self.labelled, kept().count(), kept().filter(|(_, right)| *right).count())
    }

    /// The threshold of the best F1.
    pub fn best(&self) -> f32 {
        peak(|threshold| self.at(threshold).f1)
    }
}

/// The thresholds of seen and of unseen entities.
///
/// Where most entities recur, the best F1 comes from a model that repeats its training terms and finds little else.
/// The unseen ones' threshold then falls until their recall reaches `floor`, or the F1 has fallen by [`SACRIFICE`].
pub(super) fn for_entities(seen: &Candidates, unseen: &Candidates, floor: f64) -> (f32, f32) {
    let f1 = |for_seen: f32, for_unseen: f32| {
        let (a, b) = (seen.at(for_seen), unseen.at(for_unseen));
        Tally::new(a.labelled + b.labelled, a.predicted + b.predicted, a.right + b.right).f1
    };
    let both = peak(|threshold| f1(threshold, threshold));
    let for_seen = peak(|threshold| f1(threshold, both));
    let mut lowered = both;
    while unseen.labelled > 0
        && unseen.at(lowered).recall < floor
        && lowered > 2.5 * STEP
        && f1(for_seen, lowered - STEP) >= f1(for_seen, both) - SACRIFICE
    {
        lowered -= STEP;
    }
    (for_seen, lowered)
}

/// Where `figure` peaks between 0.2 and 0.6, smoothed over its neighbours, since a few hundred rows are noisy.
fn peak(figure: impl Fn(f32) -> f64) -> f32 {
    let smoothed = |step: u8| (step - 3..=step + 3).map(|near| figure(f32::from(near) * STEP)).sum::<f64>();
    // Of equals, the one nearest the default.
    let best = (8..=24_u8).max_by_key(|&step| ((smoothed(step) * 100.0) as u64, Reverse(step.abs_diff(16))));
    f32::from(best.unwrap_or(16)) * STEP
}
