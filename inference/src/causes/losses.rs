//! The losses over label scores, each summed, and the pooling of sentences' scores.

use std::ops::Range;

use candle_core::Tensor;

use super::MAX_EVIDENCE;
use crate::Result;
use crate::nn::{Values, fused, scalar_loss};

fn exp(logit: f32) -> f64 {
    f64::from(logit.clamp(-80.0, 80.0)).exp()
}

/// Zero-bounded multi-label cross-entropy of each row, within each level. Targets may lie between 0 and 1.
pub fn zmlce(logits: &Tensor, targets: &[f32], levels: &[usize]) -> Result<Tensor> {
    let depth = levels.iter().max().map_or(0, |deepest| deepest + 1);
    let (mut loss, mut slopes) = (0.0, Vec::with_capacity(targets.len()));
    for (row, targets) in Values::of(logits)?.chunks(levels.len()).zip(targets.chunks(levels.len())) {
        let terms = |at: usize| [f64::from(1.0 - targets[at]) * exp(row[at]), f64::from(targets[at]) * exp(-row[at])];
        let mut sums = vec![[1.0; 2]; depth];
        for (at, &level) in levels.iter().enumerate() {
            sums[level].iter_mut().zip(terms(at)).for_each(|(sum, term)| *sum += term);
        }
        loss += sums.iter().flatten().map(|sum| sum.ln()).sum::<f64>();
        slopes.extend(levels.iter().enumerate().map(|(at, &level)| {
            let ([absent, present], sum) = (terms(at), sums[level]);
            (absent / sum[0] - present / sum[1]) as f32
        }));
    }
    scalar_loss(logits, loss as f32, slopes)
}

/// One row's softmax over the columns that are `outcomes` and over having no label, whose logit is 0.
pub fn choices(logits: &[f32], outcomes: &[bool]) -> Vec<f32> {
    let weights = || logits.iter().zip(outcomes).map(|(&logit, &counts)| if counts { exp(logit) } else { 0.0 });
    let total = 1.0 + weights().sum::<f64>();
    weights().map(|weight| (weight / total) as f32).collect()
}

/// The cross-entropy of each row's [`choices`]. What its targets leave of 1 is the target of having no label.
pub fn choice(logits: &Tensor, targets: &[f32], outcomes: &[bool]) -> Result<Tensor> {
    let (mut loss, mut slopes) = (0.0, Vec::with_capacity(targets.len()));
    for (row, targets) in Values::of(logits)?.chunks(outcomes.len()).zip(targets.chunks(outcomes.len())) {
        let counted = || (0..row.len()).filter(|&at| outcomes[at]);
        loss += counted().map(|at| exp(row[at])).sum::<f64>().ln_1p() as f32;
        loss -= counted().map(|at| targets[at] * row[at]).sum::<f32>();
        let found = choices(row, outcomes);
        slopes.extend((0..row.len()).map(|at| if outcomes[at] { found[at] - targets[at] } else { 0.0 }));
    }
    scalar_loss(logits, loss, slopes)
}

/// One label of one report, with the graph's nodes that are for it and against it.
pub struct Contrast {
    pub label: usize,
    /// Weights that sum to 1.
    pub evidence: Vec<(usize, f32)>,
    pub negatives: Vec<usize>,
}

/// Weighted InfoNCE over `[nodes, labels]` similarities that are already divided by the temperature.
pub fn alignment(similarities: &Tensor, contrasts: &[Contrast]) -> Result<Tensor> {
    let (labels, values) = (similarities.dim(1)?, Values::of(similarities)?);
    let (mut loss, mut slopes) = (0.0, vec![0.0; values.len()]);
    for Contrast { label, evidence, negatives } in contrasts {
        let at = |node: usize| node * labels + label;
        let against: f64 = negatives.iter().map(|&node| exp(values[at(node)])).sum();
        let mut push = 0.0;
        for &(node, weight) in evidence {
            let own = exp(values[at(node)]);
            loss += weight * (against / own).ln_1p() as f32;
            slopes[at(node)] -= weight * (against / (own + against)) as f32;
            push += f64::from(weight) / (own + against);
        }
        negatives.iter().for_each(|&node| slopes[at(node)] += (push * exp(values[at(node)])) as f32);
    }
    scalar_loss(similarities, loss, slopes)
}

/// The heaviest few of some weighted nodes, with their weights scaled to sum to 1.
pub fn heaviest(mut nodes: Vec<(usize, f64)>) -> (Vec<(usize, f32)>, f64) {
    nodes.sort_by(|a, b| b.1.total_cmp(&a.1));
    nodes.truncate(MAX_EVIDENCE);
    let total: f64 = nodes.iter().map(|node| node.1).sum();
    (nodes.into_iter().map(|(node, weight)| (node, (weight / total) as f32)).collect(), total)
}

/// Label-aware attention: for each group of rows and each column, the log-mean-exp of its best few scores. The
/// gradient is then their renormalised softmax weights.
pub fn attend(scores: &Tensor, groups: &[Range<usize>]) -> Result<Tensor> {
    let (labels, values) = (scores.dim(1)?, Values::of(scores)?);
    let (mut output, mut weights) = (Vec::with_capacity(groups.len() * labels), Vec::new());
    for rows in groups {
        for label in 0..labels {
            let cells = rows.clone().map(|row| row * labels + label);
            let (best, total) = heaviest(cells.map(|at| (at, exp(values[at]))).collect());
            weights.extend(best.iter().map(|&(at, weight)| (at, output.len(), weight)));
            output.push((total / best.len() as f64).ln() as f32);
        }
    }
    fused([scores], output, (groups.len(), labels), move |pass| {
        let mut slopes = vec![0.0; pass.inputs[0].len()];
        weights.iter().for_each(|&(from, to, weight)| slopes[from] += weight * pass.gradient[to]);
        [slopes]
    })
}
