//! Logistic regression on yes-or-no features with a ridge penalty, fitted by Newton's method.
//!
//! Each step is solved by conjugate gradients, so the Hessian is never formed (Lin, Weng and Keerthi, 2008).

use itertools::izip;

/// Fitting ends when no weight's gradient is above this, which is in units of one example.
const TOLERANCE: f64 = 1e-3;
const MOST_STEPS: usize = 50;
const MOST_INNER_STEPS: usize = 60;
/// A step's equations count as solved when this share of their squared residual is left.
const INNER_TOLERANCE: f64 = 0.01;
const MOST_HALVINGS: usize = 20;

/// All the cases that have the same features.
pub(super) struct Example {
    /// The positions of the features that they have.
    pub features: Vec<usize>,
    /// Their summed weight, and that of the positive ones among them.
    pub weight: f64,
    pub positive: f64,
}

pub(super) fn chance(weights: &[f64], features: &[usize]) -> f64 {
    1.0 / (1.0 + (-sum_of(weights, features)).exp())
}

/// The weights that minimise the log loss plus, for each weight, half its square times its penalty.
pub(super) fn fit(examples: &[Example], penalties: &[f64]) -> Vec<f64> {
    let mut weights = vec![0.0; penalties.len()];
    for _ in 0..MOST_STEPS {
        let (mut gradient, mut curvatures) = (products(penalties, &weights), Vec::with_capacity(examples.len()));
        for example in examples {
            let chance = chance(&weights, &example.features);
            add_to(&mut gradient, &example.features, example.weight * chance - example.positive);
            curvatures.push(example.weight * chance * (1.0 - chance));
        }
        if gradient.iter().all(|slope| slope.abs() < TOLERANCE) {
            break;
        }
        let step = Hessian { examples, curvatures, penalties }.solve(gradient);
        let before = loss(examples, penalties, &weights);
        let moved = |halvings| izip!(&weights, &step).map(|(at, by)| at - by / f64::from(1 << halvings)).collect();
        let mut tried = (0..MOST_HALVINGS).map(moved);
        let Some(better) = tried.find(|moved: &Vec<f64>| loss(examples, penalties, moved) < before) else { break };
        weights = better;
    }
    weights
}

fn loss(examples: &[Example], penalties: &[f64], weights: &[f64]) -> f64 {
    let of_example = |example: &Example| {
        let log_odds = sum_of(weights, &example.features);
        example.weight * (log_odds.max(0.0) + (-log_odds.abs()).exp().ln_1p()) - example.positive * log_odds
    };
    examples.iter().map(of_example).sum::<f64>() + dot(&products(penalties, weights), weights) / 2.0
}

/// The loss's second derivatives at one point.
struct Hessian<'a> {
    examples: &'a [Example],
    curvatures: Vec<f64>,
    penalties: &'a [f64],
}

impl Hessian<'_> {
    fn times(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = products(self.penalties, vector);
        for (example, curvature) in self.examples.iter().zip(&self.curvatures) {
            add_to(&mut product, &example.features, curvature * sum_of(vector, &example.features));
        }
        product
    }

    /// The vector that this matrix takes to `wanted`. Scaling by the diagonal evens out common and rare features.
    fn solve(&self, wanted: Vec<f64>) -> Vec<f64> {
        let mut diagonal = self.penalties.to_vec();
        for (example, &curvature) in self.examples.iter().zip(&self.curvatures) {
            add_to(&mut diagonal, &example.features, curvature);
        }
        let scale: Vec<f64> = diagonal.into_iter().map(f64::recip).collect();
        let (mut solution, mut residual) = (vec![0.0; wanted.len()], wanted);
        let mut direction = products(&scale, &residual);
        let mut left = dot(&residual, &direction);
        let enough = INNER_TOLERANCE * left;
        for _ in 0..MOST_INNER_STEPS {
            let image = self.times(&direction);
            let length = left / dot(&direction, &image);
            solution.iter_mut().zip(&direction).for_each(|(at, towards)| *at += length * towards);
            residual.iter_mut().zip(&image).for_each(|(rest, met)| *rest -= length * met);
            let scaled = products(&scale, &residual);
            let now_left = dot(&residual, &scaled);
            if now_left <= enough {
                break;
            }
            direction.iter_mut().zip(scaled).for_each(|(old, new)| *old = new + now_left / left * *old);
            left = now_left;
        }
        solution
    }
}

fn sum_of(values: &[f64], positions: &[usize]) -> f64 {
    positions.iter().map(|&at| values[at]).sum()
}

fn add_to(values: &mut [f64], positions: &[usize], amount: f64) {
    positions.iter().for_each(|&at| values[at] += amount);
}

fn products(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn the_fit_is_where_plain_gradient_descent_ends() {
        let random = &mut ChaCha8Rng::seed_from_u64(19);
        let mut example = |_| {
            let features = (0..6).filter(|&at| at == 0 || random.random_bool(0.4)).collect();
            Example { features, weight: 2.0, positive: f64::from(random.random_range(0..3)) }
        };
        let (examples, penalties) = ((0..30).map(&mut example).collect::<Vec<_>>(), [0.1, 1.0, 1.0, 1.0, 5.0, 5.0]);
        let mut plain = [0.0; 6];
        for _ in 0..3000 {
            for at in 0..plain.len() {
                let having = examples.iter().filter(|example| example.features.contains(&at));
                let error: f64 = having.map(|it| it.weight * chance(&plain, &it.features) - it.positive).sum();
                plain[at] -= 0.03 * (error + penalties[at] * plain[at]);
            }
        }
        let fitted = fit(&examples, &penalties);
        assert!(fitted.iter().zip(plain).all(|(a, b)| (a - b).abs() < 1e-3), "{fitted:?} against {plain:?}");
    }
}
