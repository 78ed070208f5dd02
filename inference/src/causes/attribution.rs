//! Sharing a report's labels among its passages, so that every model learns passage by passage.

use super::Example;
use super::report::Report;
use super::tree::Tree;

/// Added to every score, so that a label that nothing points to is shared evenly.
const FLOOR: f32 = 0.02;
const BALANCING_ROUNDS: usize = 20;

/// The labels of one report.
pub(super) struct Gold {
    pub passages: usize,
    /// Each deepest label, and the passages that are marked as stating it.
    pub labels: Vec<(usize, Vec<usize>)>,
}

impl Gold {
    /// Labels that the tree lacks are left out.
    pub fn new(row: &Example, report: &Report, tree: &Tree) -> Self {
        let label = |path: &Vec<String>| {
            let is_marked = |&passage: &usize| {
                let span = report.span_of(report.passages[passage].owned.clone());
                row.marks(path).any(|mark| mark.overlaps(span))
            };
            Some((tree.find(path)?, (0..report.passages.len()).filter(is_marked).collect()))
        };
        Self { passages: report.passages.len(), labels: row.deepest().into_iter().filter_map(label).collect() }
    }

    /// `[passages, nodes]` targets between 0 and 1, given scores of that shape or, at first, none.
    ///
    /// A label goes wholly to its marked passages, or else to its best one and in part to others. Where labels are
    /// `exclusive` they compete, so a rare one is left with the sentence that the common ones do not explain.
    pub fn targets(&self, scores: Option<&[f32]>, tree: &Tree, exclusive: bool) -> Vec<f32> {
        let nodes = tree.len();
        let affinities = |(label, marked): &(usize, Vec<usize>)| -> Vec<f32> {
            let affinity = |passage: usize| match scores {
                _ if !marked.is_empty() => f32::from(marked.contains(&passage)),
                Some(scores) => (scores[passage * nodes + label].max(0.0) + FLOOR).powi(2),
                None => 1.0,
            };
            (0..self.passages).map(affinity).collect()
        };
        let mut shares: Vec<Vec<f32>> = self.labels.iter().map(affinities).collect();
        let cap_passages = |shares: &mut [Vec<f32>]| {
            for passage in 0..self.passages {
                let total = shares.iter().map(|label| label[passage]).sum::<f32>().max(1.0);
                shares.iter_mut().for_each(|label| label[passage] /= total);
            }
        };
        let scale_labels = |shares: &mut [Vec<f32>], combine: fn(f32, f32) -> f32| {
            for label in shares {
                let total = label.iter().copied().fold(f32::MIN_POSITIVE, combine);
                label.iter_mut().for_each(|share| *share /= total);
            }
        };
        for _ in 0..if exclusive { BALANCING_ROUNDS } else { 0 } {
            scale_labels(&mut shares, |sum, share| sum + share);
            cap_passages(&mut shares);
        }
        scale_labels(&mut shares, f32::max);
        if exclusive {
            cap_passages(&mut shares);
        }
        let mut targets = vec![0.0_f32; self.passages * nodes];
        for ((label, _), shares) in self.labels.iter().zip(&shares) {
            for (row, &share) in targets.chunks_mut(nodes).zip(shares) {
                tree.upwards(*label).for_each(|node| row[node] = (row[node] + share).min(1.0));
            }
        }
        targets
    }
}
