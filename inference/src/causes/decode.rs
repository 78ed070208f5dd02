//! From scores to labels and evidence, and the search for that rule on dev rows.

use serde::{Deserialize, Serialize};
use tailboard_text::{Entity, Span};

use super::report::Report;
use super::tree::Tree;
use super::{LabelPath, MAX_EVIDENCE, Settings};

/// The threshold where neither the settings nor any dev row gives one.
const THRESHOLD: f32 = 0.3;
/// Further evidence needs this share of the best one's relevance.
const RELEVANCE_FLOOR: f32 = 0.6;
/// The steps to either side over which a threshold's F1 is averaged: a lone peak is chance.
const SMOOTHING: usize = 4;

/// The causes of one report.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Prediction {
    /// Paths from the root, best first. One stops short of a leaf when no leaf below it is likely.
    pub labels: Vec<LabelPath>,
    /// The score of each, from 0 to 1.
    pub scores: Vec<f32>,
    /// Best first for each label.
    pub evidence: Vec<Evidence>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entities: Vec<Entity>,
    /// The ancestors that only their descendants brought in.
    #[serde(skip)]
    pub completed: Vec<LabelPath>,
}

/// A statement of the report that supports a label.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evidence {
    pub label: LabelPath,
    #[serde(flatten)]
    pub span: Span,
    pub relevance: f32,
}

/// One model's scores for one report.
#[derive(Clone, Debug, Default)]
pub(super) struct Reading {
    /// `[passages, labels]`.
    pub passages: Vec<f32>,
    /// `[pieces, labels]`.
    pub pieces: Vec<f32>,
}

/// The kernel model's reading and, if there is one, the network's.
#[derive(Clone, Debug, Default)]
pub(super) struct Readings {
    pub kernel: Reading,
    pub network: Option<Reading>,
}

impl Readings {
    fn mixed(&self, share: f32, part: fn(&Reading) -> &[f32]) -> Vec<f32> {
        let (kernel, network) = (part(&self.kernel), part(self.network.as_ref().unwrap_or(&self.kernel)));
        kernel.iter().zip(network).map(|(kernel, network)| kernel + share * (network - kernel)).collect()
    }

    /// Each label's best score over the passages, so that length neither dilutes a cause nor adds up to one.
    pub fn scores(&self, share: f32, labels: usize) -> Vec<f32> {
        let mut best = vec![0.0_f32; labels];
        for row in self.mixed(share, |reading| &reading.passages).chunks(labels) {
            best.iter_mut().zip(row).for_each(|(best, score)| *best = best.max(*score));
        }
        best
    }
}

/// How scores become labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// The network's share of a score; the rest is the kernel model's.
    pub share: f32,
    /// The score from which the commonest label is given.
    pub threshold: f32,
    /// Rarer labels need less: the threshold times their relative frequency to this power.
    pub leniency: f32,
    /// Whether the best label is given whatever its score, as every training row had one.
    pub always: bool,
}

/// A dev row: the models' readings, and which nodes it has.
pub(super) type Judged<'a> = (&'a Readings, &'a [bool]);

impl Decision {
    /// The rule that does best on `dev`, within what the settings fix, and its mean of micro and macro F1.
    pub(super) fn search(
        dev: &[Judged<'_>],
        tree: &Tree,
        settings: &Settings,
        share: Option<f32>,
        always: bool,
    ) -> (Self, f64) {
        let share = share.unwrap_or_else(|| best_share(dev, tree));
        let mut best = (Self { share, threshold: settings.threshold.unwrap_or(THRESHOLD), leniency: 0.0, always }, 0.0);
        let scores: Vec<_> = dev.iter().map(|(readings, _)| readings.scores(share, tree.len())).collect();
        let quality = |decision: Self| {
            let thresholds = decision.thresholds(tree);
            let mut counts = vec![(0, 0, 0); tree.len()];
            for (scores, (_, gold)) in scores.iter().zip(dev) {
                let given = completed(&decision.chosen(scores, &thresholds, tree), tree);
                for ((counts, given), &gold) in counts.iter_mut().zip(given).zip(*gold) {
                    *counts = (
                        counts.0 + usize::from(given && gold),
                        counts.1 + usize::from(given),
                        counts.2 + usize::from(gold),
                    );
                }
            }
            let f1 = |(right, given, gold): (usize, usize, usize)| 200.0 * right as f64 / (given + gold).max(1) as f64;
            let present: Vec<f64> = counts.iter().filter(|counts| counts.2 > 0).map(|&counts| f1(counts)).collect();
            let total = counts.iter().fold((0, 0, 0), |a, b| (a.0 + b.0, a.1 + b.1, a.2 + b.2));
            (f1(total) + present.iter().sum::<f64>() / present.len().max(1) as f64) / 2.0
        };
        if settings.threshold.is_some() || dev.is_empty() {
            return (best.0, quality(best.0));
        }
        for leniency in [0.0, 0.1, 0.2] {
            let tried: Vec<_> =
                (5..=95).map(|step| Self { threshold: step as f32 / 100.0, leniency, ..best.0 }).collect();
            let qualities: Vec<f64> = tried.iter().map(|&decision| quality(decision)).collect();
            for (at, &decision) in tried.iter().enumerate() {
                let around = &qualities[at.saturating_sub(SMOOTHING)..qualities.len().min(at + SMOOTHING + 1)];
                let smoothed = around.iter().sum::<f64>() / around.len() as f64;
                if smoothed > best.1 {
                    best = (decision, smoothed);
                }
            }
        }
        best
    }

    fn thresholds(&self, tree: &Tree) -> Vec<f32> {
        let most = tree.nodes.iter().map(|node| node.examples).max().unwrap_or(0);
        let relative = |examples: usize| (1 + examples) as f32 / (1 + most) as f32;
        tree.nodes.iter().map(|node| self.threshold * relative(node.examples).powf(self.leniency)).collect()
    }

    /// The nodes that their own scores give.
    fn chosen(&self, scores: &[f32], thresholds: &[f32], tree: &Tree) -> Vec<bool> {
        let mut chosen: Vec<bool> =
            scores.iter().zip(thresholds).map(|(score, least)| score >= least && *score > 0.0).collect();
        let outcomes = || (0..tree.len()).filter(|&node| tree.nodes[node].is_outcome && scores[node] > 0.0);
        if self.always && !outcomes().any(|node| chosen[node]) {
            outcomes()
                .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
                .into_iter()
                .for_each(|best| chosen[best] = true);
        }
        chosen
    }

    pub(super) fn predict(&self, report: &Report, readings: &Readings, tree: &Tree) -> Prediction {
        let (scores, thresholds) = (readings.scores(self.share, tree.len()), self.thresholds(tree));
        let chosen = self.chosen(&scores, &thresholds, tree);
        let given = completed(&chosen, tree);
        let mut deepest = given.clone();
        (0..tree.len())
            .filter(|&node| given[node])
            .filter_map(|node| tree.nodes[node].parent)
            .for_each(|at| deepest[at] = false);
        let mut labels: Vec<usize> = (0..tree.len()).filter(|&node| deepest[node]).collect();
        labels.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));

        let pieces: Vec<_> = (0..report.passages.len()).flat_map(|passage| report.pieces(passage)).collect();
        let relevance = readings.mixed(self.share, |reading| &reading.pieces);
        let evidence = |&label: &usize| {
            let mut ranked: Vec<(usize, f32)> =
                (0..report.statements.len()).map(|statement| (statement, 0.0)).collect();
            for (piece, row) in pieces.iter().zip(relevance.chunks(tree.len())) {
                ranked[piece.statement].1 = ranked[piece.statement].1.max(row[label]);
            }
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            let best = ranked[0].1;
            let floor = (best * RELEVANCE_FLOOR).max(thresholds[label].min(best));
            let kept = ranked.into_iter().take(MAX_EVIDENCE).take_while(move |found| found.1 >= floor);
            kept.map(move |(at, relevance)| Evidence {
                label: tree.nodes[label].path.clone(),
                span: report.statements[at].span,
                relevance,
            })
        };
        let path = |node: usize| tree.nodes[node].path.clone();
        Prediction {
            evidence: labels.iter().flat_map(evidence).collect(),
            scores: labels.iter().map(|&label| scores[label]).collect(),
            labels: labels.into_iter().map(path).collect(),
            entities: Vec::new(),
            completed: (0..tree.len()).filter(|&node| given[node] && !chosen[node]).map(path).collect(),
        }
    }
}

fn completed(chosen: &[bool], tree: &Tree) -> Vec<bool> {
    let mut given = chosen.to_vec();
    for (node, found) in tree.nodes.iter().enumerate().rev() {
        found.parent.into_iter().for_each(|parent| given[parent] |= given[node]);
    }
    given
}

/// The share whose scores point most nearly at the labels. That is steadier than F1 on a few rows.
fn best_share(dev: &[Judged<'_>], tree: &Tree) -> f32 {
    let fit = |share: f32| {
        let (mut agreement, mut size) = (0.0, f64::MIN_POSITIVE);
        for (readings, gold) in dev {
            for (score, &gold) in readings.scores(share, tree.len()).into_iter().zip(*gold) {
                agreement += f64::from(score * f32::from(gold));
                size += f64::from(score * score);
            }
        }
        (share, agreement / size.sqrt())
    };
    // Of equals the last wins, which is an even share.
    let shares = [0, 10, 1, 9, 2, 8, 3, 7, 4, 6, 5].map(|tenths| fit(tenths as f32 / 10.0));
    shares.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.5, |best| best.0)
}
