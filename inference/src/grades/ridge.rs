//! The chance that a job is at least as severe as each level, from a weighted sum over all precedents.
//!
//! Kernel ridge regression gives each precedent its weight. Unlike a vote of neighbours it can weigh one against
//! another, which is what near-twins of different levels need. Its leave-one-out scores have a closed form, so the
//! regularisation and the calibration are chosen on every row without any row seeing its own level.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::features::Sparse;
use crate::Result;
use crate::kernels::{self, sigmoid};
use crate::ridge::{Solution, System};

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
    pub fn fit(
        count: usize,
        evidence: impl Fn(usize) -> Evidence + Sync,
        ranks: &[usize],
        levels: usize,
    ) -> Result<Self> {
        if levels < 2 {
            return Ok(Self::default());
        }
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
                let [weights, held_out] = solve(&gram, penalty, &targets, &shares)?;
                let calibrations = OWN_SHARES.map(|own_share| Calibration::fit(own_share, &held_out, &targets));
                let (error, calibration) =
                    calibrations.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("three shares");
                Ok((error, penalty, weights, calibration))
            };
            let penalties = chosen.map_or(PENALTIES.to_vec(), |penalty| vec![penalty]);
            let attempts = penalties.par_iter().map(attempt).collect::<Result<Vec<_>>>()?;
            let best = attempts.into_iter().min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)));
            let (_, penalty, weights, calibration) = best.expect("at least one penalty");
            if chosen.replace(penalty).is_none() {
                ridge.calibration = calibration;
            }
            ridge.add(&jobs, &weights, 1.0 / parts as f32);
        }
        Ok(ridge)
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

/// `[jobs, jobs]`, whose lower triangle has the dot product of every pair, plus 1 for the intercept.
fn gram(jobs: &[Evidence]) -> Vec<f32> {
    let mut gram = vec![0.0; jobs.len().pow(2)];
    gram.par_chunks_mut(jobs.len()).enumerate().for_each(|(at, row)| {
        kernels::vectorised(
            #[inline(always)]
            || {
                let own = jobs[at].sparse.probe();
                for (product, other) in row.iter_mut().zip(&jobs[..=at]) {
                    *product = 1.0 + own.dot(&other.sparse) + kernels::dot(&jobs[at].dense, &other.dense);
                }
            },
        );
    });
    gram
}

/// For each threshold, each job's weight and the score that it would get if it were left out.
fn solve(gram: &[f32], penalty: f32, targets: &[Vec<f32>], shares: &[f32]) -> Result<[Vec<Vec<f32>>; 2]> {
    let by_job = (0..targets[0].len()).flat_map(|job| targets.iter().map(move |targets| targets[job])).collect();
    let Solution { weights, left_out } = System::new(gram.to_vec(), penalty)?.solve(by_job, shares);
    let of_threshold = |values: &[f32], k: usize| values.iter().skip(k).step_by(shares.len()).copied().collect();
    Ok([weights, left_out].map(|values| (0..shares.len()).map(|k| of_threshold(&values, k)).collect()))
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
