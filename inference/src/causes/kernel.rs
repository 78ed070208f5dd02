//! Kernel ridge regression from passages to labels, over TF-IDF n-grams and frozen vectors.
//!
//! It is solved in closed form, and so is its prediction for each training passage had that been left out. Those
//! predictions choose its penalty and tell which sentence of a report states which label.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::views::View;
use super::{Passages, Settings};
use crate::Result;
use crate::kernels::{add_scaled, affine, block, column_sums, matrix, normalise, product};
use crate::nn::{Init, Params, Values};

/// How fast the similarity of two vectors falls with their angle.
const SHARPNESS: f32 = 2.0;
/// The most passages that are solved together, which takes cubic time. More are dealt into shards and averaged.
const SHARD: usize = 5000;
const PENALTIES: [f32; 3] = [1.0, 0.5, 2.0];
/// The rounds in which labels are attributed afresh.
const ROUNDS: usize = 6;

/// The sizes of the stored tensors.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct KernelSize {
    passages: usize,
    grams: usize,
}

pub(super) struct Kernel {
    views: Vec<View>,
    /// For each n-gram, the passages that have it, with its weight there.
    postings: FxHashMap<u32, Vec<(usize, f32)>>,
    /// N-grams of fewer passages are dropped: in long passages they would drown the rest.
    fewest: usize,
    mean: Vec<f32>,
    /// `[passages, width]`, centred.
    vectors: Vec<f32>,
    vector_weight: f32,
    /// `[passages, labels]`.
    weights: Vec<f32>,
    prior: Vec<f32>,
}

impl Kernel {
    fn index(views: Vec<View>, settings: &Settings) -> Self {
        let mut mean = vec![0.0; views[0].vector.len()];
        let mut postings: FxHashMap<u32, Vec<(usize, f32)>> = FxHashMap::default();
        for (at, view) in views.iter().enumerate() {
            add_scaled(&mut mean, &view.vector, (views.len() as f32).recip());
            view.grams.iter().for_each(|(gram, _)| postings.entry(*gram).or_default().push((at, 0.0)));
        }
        let fewest = if settings.passages == Passages::Windows { 2 } else { 1 };
        let (vectors, weights, prior) = Default::default();
        let mut kernel =
            Self { views, postings, fewest, mean, vectors, vector_weight: settings.vector_weight, weights, prior };
        kernel.vectors = kernel.centred(kernel.views.iter());
        let mut weighted: FxHashMap<u32, Vec<(usize, f32)>> = FxHashMap::default();
        for (at, view) in kernel.views.iter().enumerate() {
            kernel.tf_idf(view).for_each(|(gram, weight)| weighted.entry(gram).or_default().push((at, weight)));
        }
        Self { postings: weighted, ..kernel }
    }

    /// Learns `[passages, labels]` targets, and gives those that it ended with. `attribute` makes them from each
    /// passage's scores; its first call has none.
    pub fn fit(
        views: Vec<View>,
        labels: usize,
        settings: &Settings,
        attribute: impl Fn(Option<&[f32]>) -> Vec<f32>,
    ) -> (Self, Vec<f32>) {
        let mut kernel = Self::index(views, settings);
        let penalties = settings.ridge.map_or(PENALTIES.to_vec(), |ridge| vec![ridge]);
        let mut targets = attribute(None);
        let mut least = f32::INFINITY;
        for (tried, penalty) in penalties.into_iter().enumerate() {
            let inverses = kernel.inverses(penalty);
            let mut solution = solve(&inverses, &targets, labels);
            for _ in 0..if tried == 0 { ROUNDS } else { 0 } {
                let next = attribute(Some(&solution.left_out));
                if next == targets {
                    break;
                }
                targets = next;
                solution = solve(&inverses, &targets, labels);
            }
            let error =
                solution.left_out.iter().zip(&targets).map(|(x, y)| f64::from(x - y).powi(2)).sum::<f64>() as f32;
            if error < least || tried == 0 {
                (least, kernel.weights, kernel.prior) = (error, solution.weights, solution.prior);
            }
        }
        (kernel, targets)
    }

    /// `[views, labels]` scores between 0 and 1.
    pub fn scores(&self, views: &[&View]) -> Vec<f32> {
        let score = |views: &[&View]| {
            let similar = self.similarities(views);
            affine(matrix(&similar, self.views.len()), matrix(&self.weights, self.prior.len()), Some(&self.prior))
        };
        views.par_chunks(128).flat_map_iter(score).map(|score| score.clamp(0.0, 1.0)).collect()
    }

    /// For each shard, the inverse of its passages' similarities plus the penalty.
    fn inverses(&self, penalty: f32) -> Vec<Vec<f32>> {
        let (count, shards) = (self.views.len(), self.views.len().div_ceil(SHARD));
        let inverse = |shard: usize| {
            let members: Vec<&View> = self.views.iter().skip(shard).step_by(shards).collect();
            let among = |views: &[&View]| {
                let rows = self.similarities(views);
                rows.chunks(count).flat_map(|row| row.iter().skip(shard).step_by(shards)).copied().collect::<Vec<_>>()
            };
            let mut similar: Vec<f32> = members.par_chunks(128).map(among).collect::<Vec<_>>().concat();
            similar.iter_mut().step_by(members.len() + 1).for_each(|own| *own += penalty / shards as f32);
            invert(&similar, members.len())
        };
        (0..shards).map(inverse).collect()
    }

    /// `[views, passages]`.
    fn similarities(&self, views: &[&View]) -> Vec<f32> {
        let (width, vectors) = (self.mean.len(), self.centred(views.iter().copied()));
        let mut rows = product(matrix(&vectors, width), matrix(&self.vectors, width).transposed());
        for (view, row) in views.iter().zip(rows.chunks_mut(self.views.len())) {
            row.iter_mut().for_each(|cosine| *cosine = self.vector_weight * (SHARPNESS * (*cosine - 1.0)).exp());
            for (gram, weight) in self.tf_idf(view) {
                self.postings.get(&gram).into_iter().flatten().for_each(|&(at, theirs)| row[at] += weight * theirs);
            }
        }
        rows
    }

    fn centred<'a>(&self, views: impl Iterator<Item = &'a View>) -> Vec<f32> {
        let mut vectors: Vec<f32> = views.flat_map(|view| &view.vector).copied().collect();
        for vector in vectors.chunks_mut(self.mean.len()) {
            add_scaled(vector, &self.mean, -1.0);
            normalise(vector);
        }
        vectors
    }

    fn tf_idf(&self, view: &View) -> impl Iterator<Item = (u32, f32)> + use<> {
        let weigh = |&(gram, count): &(u32, f32)| {
            let passages = self.postings.get(&gram).map_or(1, Vec::len);
            let rarity = ((1 + self.views.len()) as f32 / (1 + passages) as f32).ln() + 1.0;
            (passages >= self.fewest).then_some((gram, count * rarity))
        };
        let (grams, mut weights): (Vec<_>, Vec<_>) = view.grams.iter().filter_map(weigh).unzip();
        normalise(&mut weights);
        grams.into_iter().zip(weights)
    }

    /// Adds the model to `params`.
    pub fn store(&self, params: &Params) -> Result<KernelSize> {
        let entries =
            self.views.iter().enumerate().flat_map(|(at, view)| view.grams.iter().map(move |gram| (at, gram)));
        let grams: Vec<f32> = entries.flat_map(|(at, &(gram, count))| [at as f32, gram as f32, count]).collect();
        let size = KernelSize { passages: self.views.len(), grams: grams.len() / 3 };
        let vectors = self.views.iter().flat_map(|view| &view.vector).copied().collect();
        let values = [grams, vectors, self.weights.clone(), self.prior.clone()];
        for ((name, shape), values) in size.tensors(self.mean.len(), self.prior.len()).into_iter().zip(values) {
            params.get(name, &shape, Init::Values(values))?;
        }
        Ok(size)
    }

    pub fn load(params: &Params, size: KernelSize, width: usize, labels: usize, settings: &Settings) -> Result<Self> {
        let read = |(name, shape): (&str, [usize; 2])| -> Result<_> {
            Ok(Values::of(&params.get(name, &shape, Init::Constant(0.0))?)?.to_vec())
        };
        let [grams, vectors, weights, prior] = size.tensors(width, labels).map(read);
        let mut views: Vec<_> =
            vectors?.chunks(width).map(|vector| View { grams: Vec::new(), vector: vector.to_vec() }).collect();
        for entry in grams?.chunks(3) {
            views.get_mut(entry[0] as usize).into_iter().for_each(|view| view.grams.push((entry[1] as u32, entry[2])));
        }
        Ok(Self { weights: weights?, prior: prior?, ..Self::index(views, settings) })
    }
}

impl KernelSize {
    fn tensors(self, width: usize, labels: usize) -> [(&'static str, [usize; 2]); 4] {
        [
            ("kernel.grams", [self.grams, 3]),
            ("kernel.vectors", [self.passages, width]),
            ("kernel.weights", [self.passages, labels]),
            ("kernel.prior", [1, labels]),
        ]
    }
}

struct Solution {
    weights: Vec<f32>,
    prior: Vec<f32>,
    /// Each passage's scores from all the others of its shard.
    left_out: Vec<f32>,
}

fn solve(inverses: &[Vec<f32>], targets: &[f32], labels: usize) -> Solution {
    let (count, shards) = (targets.len() / labels, inverses.len());
    let prior: Vec<f32> = column_sums(targets, labels).iter().map(|sum| sum / count as f32).collect();
    let (mut weights, mut left_out) = (vec![0.0; targets.len()], targets.to_vec());
    for (shard, inverse) in inverses.iter().enumerate() {
        let rows = targets.chunks(labels).skip(shard).step_by(shards);
        let centred: Vec<f32> =
            rows.flat_map(|row| row.iter().zip(&prior).map(|(target, prior)| target - prior)).collect();
        let size = centred.len() / labels;
        for (member, row) in product(matrix(inverse, size), matrix(&centred, labels)).chunks(labels).enumerate() {
            let at = (shard + member * shards) * labels;
            add_scaled(&mut weights[at..at + labels], row, (shards as f32).recip());
            add_scaled(&mut left_out[at..at + labels], row, -inverse[member * (size + 1)].recip());
        }
    }
    Solution { weights, prior, left_out }
}

/// The inverse of a symmetric positive definite matrix, by halves through its Schur complement.
#[doc(hidden)]
pub fn invert(values: &[f32], size: usize) -> Vec<f32> {
    if size == 1 {
        return vec![values[0].recip()];
    }
    let (half, rest) = (size / 2, size - size / 2);
    let corner = |from: usize, to: usize| -> Vec<f32> {
        (from..to).flat_map(|row| &values[row * size + from..row * size + to]).copied().collect()
    };
    let side = block(values, size, 0..half, half..size);
    let mut first = invert(&corner(0, half), half);
    let solved = product(matrix(&first, half), side);
    let mut complement = corner(half, size);
    add_scaled(&mut complement, &product(side.transposed(), matrix(&solved, rest)), -1.0);
    let second = invert(&complement, rest);
    let cross = product(matrix(&solved, rest), matrix(&second, rest));
    add_scaled(&mut first, &product(matrix(&cross, rest), matrix(&solved, rest).transposed()), 1.0);
    let mut inverse = Vec::with_capacity(size * size);
    for (left, right) in first.chunks(half).zip(cross.chunks(rest)) {
        inverse.extend(left.iter().copied().chain(right.iter().map(|value| -value)));
    }
    for (column, right) in second.chunks(rest).enumerate() {
        inverse.extend(cross.iter().skip(column).step_by(rest).map(|value| -value).chain(right.iter().copied()));
    }
    inverse
}
