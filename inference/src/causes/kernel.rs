//! Kernel ridge regression from passages to labels, over TF-IDF n-grams and frozen vectors.
//!
//! It is solved in closed form, and so is its prediction for each training passage had that been left out. Those
//! predictions choose its penalty and tell which sentence of a report states which label.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::views::View;
use super::{Passages, Settings};
use crate::Result;
use crate::kernels::{add_scaled, affine, column_sums, matrix, normalise, product};
use crate::nn::{Init, Params, Values};
use crate::ridge::System;
use crate::tfidf::{Frequencies, Postings};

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
    frequencies: Frequencies,
    postings: Postings,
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
        views.iter().for_each(|view| add_scaled(&mut mean, &view.vector, (views.len() as f32).recip()));
        let counted = Frequencies::count(views.iter().map(|view| view.grams.iter().map(|(gram, _)| *gram)));
        // A training passage counts among the holders of its own n-grams, so a new passage does too.
        let frequencies = Frequencies { unseen: 1, ..counted };
        let fewest = if settings.passages == Passages::Windows { 2 } else { 1 };
        let (postings, vectors, weights, prior) = Default::default();
        let vector_weight = settings.vector_weight;
        let mut kernel = Self { views, frequencies, postings, fewest, mean, vectors, vector_weight, weights, prior };
        kernel.vectors = kernel.centred(kernel.views.iter());
        kernel.postings = Postings::new(kernel.views.iter().map(|view| kernel.tf_idf(view)));
        kernel
    }

    /// Learns `[passages, labels]` targets, and gives those that it ended with. `attribute` makes them from each
    /// passage's scores; its first call has none.
    pub fn fit(
        views: Vec<View>,
        labels: usize,
        settings: &Settings,
        attribute: impl Fn(Option<&[f32]>) -> Vec<f32>,
    ) -> Result<(Self, Vec<f32>)> {
        let mut kernel = Self::index(views, settings);
        let penalties = settings.ridge.map_or(PENALTIES.to_vec(), |ridge| vec![ridge]);
        let mut targets = attribute(None);
        let mut least = f32::INFINITY;
        for (tried, penalty) in penalties.into_iter().enumerate() {
            let shards = kernel.systems(penalty)?;
            let mut solution = solve(&shards, &targets, labels);
            for _ in 0..if tried == 0 { ROUNDS } else { 0 } {
                let next = attribute(Some(&solution.left_out));
                if next == targets {
                    break;
                }
                targets = next;
                solution = solve(&shards, &targets, labels);
            }
            let error =
                solution.left_out.iter().zip(&targets).map(|(x, y)| f64::from(x - y).powi(2)).sum::<f64>() as f32;
            if error < least || tried == 0 {
                (least, kernel.weights, kernel.prior) = (error, solution.weights, solution.prior);
            }
        }
        Ok((kernel, targets))
    }

    /// `[views, labels]` scores between 0 and 1.
    pub fn scores(&self, views: &[&View]) -> Vec<f32> {
        let score = |views: &[&View]| {
            let similar = self.similarities(views);
            affine(matrix(&similar, self.views.len()), matrix(&self.weights, self.prior.len()), Some(&self.prior))
        };
        views.par_chunks(128).flat_map_iter(score).map(|score| score.clamp(0.0, 1.0)).collect()
    }

    /// The equations of each shard's passages.
    fn systems(&self, penalty: f32) -> Result<Vec<System>> {
        let (count, shards) = (self.views.len(), self.views.len().div_ceil(SHARD));
        let system = |shard: usize| {
            let members: Vec<&View> = self.views.iter().skip(shard).step_by(shards).collect();
            let among = |views: &[&View]| {
                let rows = self.similarities(views);
                rows.chunks(count).flat_map(|row| row.iter().skip(shard).step_by(shards)).copied().collect::<Vec<_>>()
            };
            System::new(members.par_chunks(128).map(among).collect::<Vec<_>>().concat(), penalty / shards as f32)
        };
        (0..shards).map(system).collect()
    }

    /// `[views, passages]`.
    fn similarities(&self, views: &[&View]) -> Vec<f32> {
        let (width, vectors) = (self.mean.len(), self.centred(views.iter().copied()));
        let mut rows = product(matrix(&vectors, width), matrix(&self.vectors, width).transposed());
        for (view, row) in views.iter().zip(rows.chunks_mut(self.views.len())) {
            row.iter_mut().for_each(|cosine| *cosine = self.vector_weight * (SHARPNESS * (*cosine - 1.0)).exp());
            self.postings.shared(&self.tf_idf(view)).for_each(|(at, own, theirs)| row[at] += own * theirs);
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

    fn tf_idf(&self, view: &View) -> Vec<(u64, f32)> {
        let is_kept = |&(gram, _): &(u64, f32)| self.frequencies.holders(gram) >= self.fewest;
        self.frequencies.unit_vector(view.grams.iter().copied().filter(is_kept))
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
            views.get_mut(entry[0] as usize).into_iter().for_each(|view| view.grams.push((entry[1] as u64, entry[2])));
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

fn solve(shards: &[System], targets: &[f32], labels: usize) -> Solution {
    let count = targets.len() / labels;
    let prior: Vec<f32> = column_sums(targets, labels).iter().map(|sum| sum / count as f32).collect();
    let (mut weights, mut left_out) = (vec![0.0; targets.len()], prior.repeat(count));
    for (shard, system) in shards.iter().enumerate() {
        let own_targets = targets.chunks(labels).skip(shard).step_by(shards.len()).flatten().copied().collect();
        let solved = system.solve(own_targets, &prior);
        for (member, (own, scores)) in solved.weights.chunks(labels).zip(solved.left_out.chunks(labels)).enumerate() {
            let at = (shard + member * shards.len()) * labels;
            add_scaled(&mut weights[at..at + labels], own, (shards.len() as f32).recip());
            add_scaled(&mut left_out[at..at + labels], scores, 1.0);
        }
    }
    Solution { weights, prior, left_out }
}
