//! How well predictions match labels, in percent. Every node of a path counts.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::tree::with_ancestors;
use super::{Example, Prediction};
use crate::entities::Tally;

/// The figures of one set of predictions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    pub micro: Tally,
    /// The mean F1 of the nodes that the rows have.
    pub macro_f1: f64,
    /// Before ancestors are added, with a node right only if all its ancestors were predicted too.
    pub constrained_f1: f64,
    /// The nodes that have none below them.
    pub leaves: Tally,
    /// From the roots down.
    pub levels: Vec<LevelScores>,
    /// The mean F1 of the commonest 30% of the leaves in training, the next 40% and the rarest 30%.
    pub head_middle_tail: [f64; 3],
    /// Of the right labels with marked evidence, those whose first evidence is mostly a marked sentence.
    pub evidence_at_1: Option<f64>,
    /// Cohen's kappa between the two sides, over every report and leaf, from -1 to 1.
    pub kappa: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LevelScores {
    pub micro: Tally,
    pub macro_f1: f64,
}

/// A classifier beside each of its parts, each with its own threshold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    pub model: Scores,
    /// The baseline: n-grams and frozen vectors.
    pub kernel: Scores,
    pub network: Option<Scores>,
}

impl Scores {
    /// Compares each labelled row with its prediction. `frequency` gives a label's training rows.
    pub fn new(rows: &[Example], predictions: &[Prediction], frequency: impl Fn(&[String]) -> usize) -> Self {
        // For each node: labelled, predicted, right.
        let mut counts: BTreeMap<&[String], [usize; 3]> = BTreeMap::new();
        let (mut constrained, mut hits, mut reports) = ([0; 2], Vec::new(), 0);
        for (row, prediction) in rows.iter().zip(predictions).filter(|(row, _)| row.labels.is_some()) {
            let (gold, given) = (with_ancestors(row.deepest()), with_ancestors(&prediction.labels));
            for &node in gold.union(&given) {
                let (is_gold, is_given) = (gold.contains(node), given.contains(node));
                let counts = counts.entry(node).or_default();
                counts
                    .iter_mut()
                    .zip([is_gold, is_given, is_gold && is_given])
                    .for_each(|(count, is)| *count += usize::from(is));
                let is_whole = !prediction.completed.iter().any(|added| node.starts_with(added));
                constrained[0] += usize::from(is_given && !prediction.completed.iter().any(|added| added == node));
                constrained[1] += usize::from(is_gold && is_given && is_whole);
            }
            for label in prediction.labels.iter().filter(|label| row.marks(label).next().is_some()) {
                let first = prediction.evidence.iter().find(|evidence| evidence.label == *label);
                let covers = |mark| {
                    first.is_some_and(|first| {
                        tailboard_text::Span::contains(mark, first.span) && 2 * first.span.len() >= mark.len()
                    })
                };
                hits.push(100.0 * f64::from(row.marks(label).any(covers)));
            }
            reports += 1;
        }
        let parents: BTreeSet<_> = counts.keys().map(|node| &node[..node.len() - 1]).collect();
        let tally = |nodes: &[&[String]]| {
            let sum = |side: usize| nodes.iter().map(|node| counts[node][side]).sum();
            Tally::new(sum(0), sum(1), sum(2))
        };
        let mean_f1 = |nodes: &[&[String]]| {
            let present = nodes.iter().map(|node| counts[node]).filter(|counts| counts[0] > 0);
            mean(&present.map(|[gold, given, right]| 200.0 * right as f64 / (gold + given) as f64).collect::<Vec<_>>())
        };
        let all: Vec<_> = counts.keys().copied().collect();
        let level = |length: usize| {
            let nodes: Vec<_> = all.iter().copied().filter(|node| node.len() == length).collect();
            (!nodes.is_empty()).then(|| LevelScores { micro: tally(&nodes), macro_f1: mean_f1(&nodes) })
        };
        let mut leaves: Vec<_> = all.iter().copied().filter(|node| !parents.contains(node)).collect();
        let (micro, of_leaves, decisions) = (tally(&all), tally(&leaves), reports * leaves.len());
        leaves.retain(|leaf| counts[leaf][0] > 0);
        leaves.sort_by_key(|leaf| std::cmp::Reverse(frequency(leaf)));
        let bucket = |(from, to): (usize, usize)| {
            mean_f1(&leaves[(leaves.len() * from).div_ceil(10)..(leaves.len() * to).div_ceil(10)])
        };
        Self {
            macro_f1: mean_f1(&all),
            constrained_f1: Tally::new(micro.labelled, constrained[0], constrained[1]).f1,
            levels: (1..).map_while(level).collect(),
            head_middle_tail: [(0, 3), (3, 7), (7, 10)].map(bucket),
            evidence_at_1: (!hits.is_empty()).then(|| mean(&hits)),
            kappa: kappa(&of_leaves, decisions),
            leaves: of_leaves,
            micro,
        }
    }

    /// The mean of micro and macro F1: what training maximises.
    pub fn overall(&self) -> f64 {
        (self.micro.f1 + self.macro_f1) / 2.0
    }
}

fn mean(values: &[f64]) -> f64 {
    (100.0 * values.iter().sum::<f64>() / values.len().max(1) as f64).round() / 100.0
}

fn kappa(tally: &Tally, decisions: usize) -> f64 {
    let [first, second, both] =
        [tally.labelled, tally.predicted, tally.right].map(|n| n as f64 / decisions.max(1) as f64);
    let (disagreed, by_chance) = (first + second - 2.0 * both, first + second - 2.0 * first * second);
    if by_chance > 0.0 { (1000.0 * (1.0 - disagreed / by_chance)).round() / 1000.0 } else { 1.0 }
}
