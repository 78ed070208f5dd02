//! The chance that a job is at least as severe as each level, from a weighted sum over all precedents.
//!
//! Kernel ridge regression gives each precedent its weight. Unlike a vote of neighbours it can weigh one against
//! another, which is what near-twins of different levels need. Its leave-one-out scores have a closed form, so the
//! regularisation and the calibration are chosen on every row without any row seeing its own level.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::features::Sparse;
use crate::kernels::{self, sigmoid};

/// One system of equations has at most this many jobs. More are dealt into several, whose solutions are averaged.
const PART: usize = 1_500;
/// Beyond this many parts the oldest jobs are left out.
const PARTS: usize = 12;
const PENALTIES: [f32; 4] = [0.1, 0.3, 1.0, 3.0];
/// How far a threshold's score is its own, the rest being the mean of all thresholds'.
const OWN_SHARES: [f32; 3] = [0.0, 0.5, 1.0];

pub(super) struct Evidence {
    pub sparse: Sparse,
    pub dense: Vec<f32>,
}

/// Every list has one entry for each threshold: "at least as severe as rank k", for all ranks but the mildest.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct Ridge {
    sparse: BTreeMap<u64, Vec<f32>>,
    dense: Vec<Vec<f32>>,
    bias: Vec<f32>,
    calibration: Calibration,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
struct Calibration {
    own_share: f32,
    /// The slope and intercept of a logistic curve.
    curves: Vec<(f32, f32)>,
}

impl Ridge {
    pub fn fit(count: usize, evidence: impl Fn(usize) -> Evidence + Sync, ranks: &[usize], levels: usize) -> Self {
        let used = count.saturating_sub(PART * PARTS)..count;
        let parts = used.len().div_ceil(PART);
        let shares: Vec<f32> = (1..levels)
            .map(|k| ranks[used.clone()].iter().filter(|&&rank| rank < k).count() as f32 / used.len() as f32)
            .collect();
        let (mut ridge, mut chosen) = (Self { bias: vec![0.0; levels - 1], ..Self::default() }, None);
        for part in 0..parts {
            let rows: Vec<usize> = used.clone().skip(part).step_by(parts).collect();
            let jobs: Vec<Evidence> = rows.par_iter().map(|&row| evidence(row)).collect();
            let targets: Vec<Vec<f32>> =
                (1..levels).map(|k| rows.iter().map(|&row| f32::from(u8::from(ranks[row] < k))).collect()).collect();
            let gram = gram(&jobs);
            let attempt = |&penalty: &f32| {
                let (weights, held_out) = solve(&gram, penalty, &targets, &shares);
                let calibrations = OWN_SHARES.map(|own_share| Calibration::fit(own_share, &held_out, &targets));
                let (error, calibration) =
                    calibrations.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("three shares");
                (error, penalty, weights, calibration)
            };
            let penalties = chosen.map_or(PENALTIES.to_vec(), |penalty| vec![penalty]);
            let best = penalties.par_iter().map(attempt).min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)));
            let (_, penalty, weights, calibration) = best.expect("at least one penalty");
            if chosen.replace(penalty).is_none() {
                ridge.calibration = calibration;
            }
            ridge.add(&jobs, &weights, 1.0 / parts as f32);
        }
        ridge
    }

    /// Folds the precedents' weights into weights of their features, which gives the same sums.
    fn add(&mut self, jobs: &[Evidence], weights: &[Vec<f32>], share: f32) {
        self.dense.resize(weights.len(), vec![0.0; jobs[0].dense.len()]);
        for (k, of_threshold) in weights.iter().enumerate() {
            for (job, weight) in jobs.iter().zip(of_threshold.iter().map(|weight| weight * share)) {
                self.bias[k] += weight;
                kernels::add_scaled(&mut self.dense[k], &job.dense, weight);
                for &(key, value) in &job.sparse.0 {
                    self.sparse.entry(key).or_insert_with(|| vec![0.0; weights.len()])[k] += weight * value;
                }
            }
        }
    }

    pub fn chances(&self, job: &Evidence) -> Vec<f32> {
        let mut scores: Vec<f32> =
            self.dense.iter().zip(&self.bias).map(|(weights, bias)| kernels::dot(weights, &job.dense) + bias).collect();
        for (weights, value) in job.sparse.0.iter().filter_map(|(key, value)| Some((self.sparse.get(key)?, value))) {
            kernels::add_scaled(&mut scores, weights, *value);
        }
        let (own_share, mean) = (self.calibration.own_share, scores.iter().sum::<f32>() / scores.len() as f32);
        let chance = |(score, (slope, intercept)): (&f32, &(f32, f32))| {
            sigmoid(slope * (own_share * score + (1.0 - own_share) * mean) + intercept)
        };
        scores.iter().zip(&self.calibration.curves).map(chance).collect()
    }
}

/// The dot product of every pair, plus 1 for the intercept, as the rows of a lower triangle.
fn gram(jobs: &[Evidence]) -> Vec<Vec<f32>> {
    let row = |at: usize| {
        kernels::vectorised(
            #[inline(always)]
            || {
                let (own, mut row) = (jobs[at].sparse.probe(), Vec::with_capacity(at + 1));
                for other in &jobs[..=at] {
                    row.push(1.0 + own.dot(&other.sparse) + kernels::dot(&jobs[at].dense, &other.dense));
                }
                row
            },
        )
    };
    (0..jobs.len()).into_par_iter().map(row).collect()
}

/// For each threshold, each job's weight and the score that it would get if it were left out.
fn solve(gram: &[Vec<f32>], penalty: f32, targets: &[Vec<f32>], shares: &[f32]) -> (Vec<Vec<f32>>, Vec<Vec<f32>>) {
    let inverse = kernels::vectorised(
        #[inline(always)]
        || inverse_factor(gram, penalty),
    );
    let mut diagonal = vec![0.0; gram.len()];
    inverse.iter().for_each(|row| diagonal.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * value));
    let threshold = |(targets, share): (&Vec<f32>, &f32)| {
        let centred: Vec<f32> = targets.iter().map(|target| target - share).collect();
        let mut weights = vec![0.0; gram.len()];
        inverse.iter().for_each(|row| kernels::add_scaled(&mut weights, row, kernels::dot(row, &centred[..row.len()])));
        let held_out = (0..gram.len()).map(|at| centred[at] - weights[at] / diagonal[at]).collect();
        (weights, held_out)
    };
    targets.iter().zip(shares).map(threshold).unzip()
}

/// The inverse of the Cholesky factor of `gram + penalty · I`, a lower triangle like it.
#[inline(always)]
fn inverse_factor(gram: &[Vec<f32>], penalty: f32) -> Vec<Vec<f32>> {
    let (mut factor, mut inverse): (Vec<Vec<f32>>, Vec<Vec<f32>>) = (Vec::new(), Vec::new());
    for (at, products) in gram.iter().enumerate() {
        let (mut row, mut inverted) = (Vec::with_capacity(at + 1), vec![0.0; at + 1]);
        for (earlier, product) in factor.iter().zip(products) {
            row.push((product - kernels::dot(&row, &earlier[..row.len()])) / earlier[row.len()]);
        }
        // In exact arithmetic the pivot's square is never below the penalty.
        let pivot = (products[at] + penalty - kernels::dot(&row, &row)).max(penalty).sqrt();
        for (earlier, value) in inverse.iter().zip(&row) {
            kernels::add_scaled(&mut inverted, earlier, -value / pivot);
        }
        inverted[at] = pivot.recip();
        row.push(pivot);
        factor.push(row);
        inverse.push(inverted);
    }
    inverse
}

impl Calibration {
    /// The curves that fit held-out scores best, with their squared error.
    fn fit(own_share: f32, held_out: &[Vec<f32>], targets: &[Vec<f32>]) -> (f32, Self) {
        let mean = |at: usize| held_out.iter().map(|scores| scores[at]).sum::<f32>() / held_out.len() as f32;
        let (mut error, mut curves) = (0.0, Vec::new());
        for (scores, targets) in held_out.iter().zip(targets) {
            let points: Vec<_> = (0..scores.len())
                .map(|at| (own_share * scores[at] + (1.0 - own_share) * mean(at), targets[at]))
                .collect();
            let (slope, intercept) = logistic(&points);
            error += points.iter().map(|(x, y)| (sigmoid(slope * x + intercept) - y).powi(2)).sum::<f32>();
            curves.push((slope, intercept));
        }
        (error, Self { own_share, curves })
    }
}

/// Logistic regression on one score, by Newton's method.
fn logistic(points: &[(f32, f32)]) -> (f32, f32) {
    /// A score is already a change of probability, which near one half is a quarter of the logit's. A weak prior at
    /// that slope decides where there are too few jobs to.
    const SLOPE: f32 = 4.0;
    const PRIOR: f32 = 0.05;
    if points.iter().all(|point| point.1 == points[0].1) {
        return (0.0, if points[0].1 > 0.5 { 20.0 } else { -20.0 });
    }
    let (mut slope, mut intercept) = (SLOPE, 0.0);
    for _ in 0..40 {
        let (mut gradient, mut hessian) = ([PRIOR * (slope - SLOPE), 0.0], [PRIOR, 0.0, 1e-3]);
        for &(x, y) in points {
            let chance = sigmoid(slope * x + intercept);
            let (miss, spread) = (chance - y, chance * (1.0 - chance));
            gradient = [gradient[0] + miss * x, gradient[1] + miss];
            hessian = [hessian[0] + spread * x * x, hessian[1] + spread * x, hessian[2] + spread];
        }
        let determinant = hessian[0] * hessian[2] - hessian[1] * hessian[1];
        // Left-out scores of very few jobs run against their levels, and the slope must not learn that.
        slope =
            (slope - ((hessian[2] * gradient[0] - hessian[1] * gradient[1]) / determinant).clamp(-2.0, 2.0)).max(1.0);
        let alone = gradient[1] / hessian[2];
        let joint = (hessian[0] * gradient[1] - hessian[1] * gradient[0]) / determinant;
        intercept -= if slope > 1.0 { joint } else { alone }.clamp(-1.0, 1.0);
    }
    (slope, intercept)
}
