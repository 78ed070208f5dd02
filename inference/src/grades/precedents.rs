//! Hybrid similarity (Eq. 14), and the graded jobs that are nearest by it.

use rayon::prelude::*;

use super::features::Sparse;
use super::scores::cost;
use super::{Grader, Index, JUDGING_ROWS, spread};
use crate::kernels;

/// Precedents propose the most severe level at or above which this share of their weight lies.
const PROPOSING_SHARE: f32 = 0.15;
/// A precedent's weight falls by a factor of e with each such step of similarity below the closest one's.
const SIMILARITY_STEP: f32 = 0.08;
/// Up to this many jobs, every one is compared.
pub(super) const EXACT_UP_TO: usize = 5_000;
/// How many jobs the clustered search hands on to the exact comparison.
const CANDIDATES: usize = 200;
/// The widths that the text and the structure are folded to for that search.
const FOLDED: [usize; 2] = [256, 128];

/// A job's three vectors, each of length 1 or empty.
#[derive(Clone, Debug, Default)]
pub struct Embedding {
    pub(super) wording: Sparse,
    pub(super) meaning: Vec<f32>,
    pub(super) structure: Vec<f32>,
}

/// A graded job that is near another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// Its position among the precedents.
    pub job: usize,
    pub similarity: f32,
    pub text: f32,
    /// None if either job links to no node, so that the text alone counts.
    pub structure: Option<f32>,
}

impl Embedding {
    /// The cosines of the two sentence vectors and of the two structure vectors, where both jobs have one.
    #[inline(always)]
    pub fn dense_cosines(&self, other: &Self) -> [Option<f32>; 2] {
        [cosine(&self.meaning, &other.meaning), cosine(&self.structure, &other.structure)]
    }

    /// This job beside each of these others. The text part of a similarity is half n-grams and half meaning.
    pub(super) fn compare(&self, among: &[Self], jobs: impl Iterator<Item = usize>, alpha: f32) -> Vec<Neighbour> {
        let (own_wording, mut found) = (self.wording.probe(), Vec::new());
        kernels::vectorised(
            #[inline(always)]
            || {
                for job in jobs {
                    let other = &among[job];
                    let wording = own_wording.dot(&other.wording);
                    let [meaning, structure] = self.dense_cosines(other);
                    let text = meaning.map_or(wording, |meaning| (wording + meaning) / 2.0);
                    found.push(Neighbour { job, similarity: 0.0, text, structure }.weighed(alpha));
                }
            },
        );
        found
    }

    /// One short vector of length 1 whose dot products come near the hybrid similarity: the unit halves scaled by √α
    /// and √(1 − α), each folded by a signed hash.
    pub fn search_vector(&self, alpha: f32) -> Vec<f32> {
        let mut vector = vec![0.0; FOLDED[0] + FOLDED[1]];
        let (text, structure) = vector.split_at_mut(FOLDED[0]);
        let sign = |bit: u64| if bit & 1 == 0 { 1.0 } else { -1.0 };
        for &(key, value) in &self.wording.0 {
            text[(key % FOLDED[0] as u64) as usize] += sign(key >> 40) * value;
        }
        self.meaning.chunks(FOLDED[0]).for_each(|part| kernels::add_scaled(text, part, 1.0));
        self.structure.chunks(FOLDED[1]).for_each(|part| kernels::add_scaled(structure, part, 1.0));
        for (half, share) in [(text, alpha), (structure, 1.0 - alpha)] {
            kernels::normalise(half);
            half.iter_mut().for_each(|value| *value *= share.sqrt());
        }
        kernels::normalise(&mut vector);
        vector
    }

    fn nearest(&self, among: &[Self], jobs: impl Iterator<Item = usize>, alpha: f32, count: usize) -> Vec<Neighbour> {
        closest(self.compare(among, jobs, alpha), count)
    }
}

#[inline(always)]
fn cosine(a: &[f32], b: &[f32]) -> Option<f32> {
    if a.is_empty() || b.is_empty() { None } else { Some(kernels::dot(a, b)) }
}

impl Neighbour {
    /// With the hybrid similarity at this α: 1 is the text alone, 0 the structure alone.
    pub(super) fn weighed(self, alpha: f32) -> Self {
        let similarity = self.structure.map_or(self.text, |structure| alpha * self.text + (1.0 - alpha) * structure);
        Self { similarity, ..self }
    }
}

/// The `count` most similar, the most similar first. Of equally similar jobs the later comes first.
pub(super) fn closest(mut found: Vec<Neighbour>, count: usize) -> Vec<Neighbour> {
    let order = |a: &Neighbour, b: &Neighbour| b.similarity.total_cmp(&a.similarity).then(b.job.cmp(&a.job));
    if found.len() > count {
        found.select_nth_unstable_by(count, order);
        found.truncate(count);
    }
    found.sort_unstable_by(order);
    found
}

/// Graded jobs, ready to be searched.
pub struct Precedents {
    embeddings: Vec<Embedding>,
    alpha: f32,
    index: Option<Index>,
}

impl Precedents {
    /// The jobs need not be those that `grader` was fitted on.
    pub fn new(grader: &Grader, embeddings: Vec<Embedding>) -> Self {
        let index = (embeddings.len() > EXACT_UP_TO).then(|| {
            let vectors: Vec<f32> =
                embeddings.par_iter().flat_map_iter(|job| job.search_vector(grader.alpha)).collect();
            Index::new(&grader.clusters, &vectors)
        });
        Self { embeddings, alpha: grader.alpha, index }
    }

    pub fn embeddings(&self) -> &[Embedding] {
        &self.embeddings
    }

    /// The `count` most similar jobs, the most similar first.
    pub fn nearest(&self, job: &Embedding, count: usize) -> Vec<Neighbour> {
        let Some(index) = &self.index else { return self.nearest_exactly(job, count) };
        let candidates = index.search(&job.search_vector(self.alpha), CANDIDATES.max(count));
        job.nearest(&self.embeddings, candidates.into_iter().map(|(at, _)| at), self.alpha, count)
    }

    /// The same by comparing every job.
    pub fn nearest_exactly(&self, job: &Embedding, count: usize) -> Vec<Neighbour> {
        job.nearest(&self.embeddings, 0..self.embeddings.len(), self.alpha, count)
    }

    /// A job beside each of the latest precedents: as many as are ever compared one by one.
    pub(super) fn latest(&self, job: &Embedding) -> Vec<Neighbour> {
        let count = self.embeddings.len();
        job.compare(&self.embeddings, count.saturating_sub(EXACT_UP_TO)..count, self.alpha)
    }
}

fn weight(similarity: f32, closest: f32) -> f32 {
    ((similarity - closest) / SIMILARITY_STEP).exp()
}

/// The rank that precedents propose, from each one's similarity and rank. Unlike the paper's mean (Eq. 19), it does
/// not average one severe precedent away among mild ones.
pub fn proposal(votes: &[(f32, usize)]) -> Option<usize> {
    let closest = votes.iter().map(|vote| vote.0).reduce(f32::max)?;
    let weight_down_to =
        |rank: usize| votes.iter().filter(|vote| vote.1 <= rank).map(|vote| weight(vote.0, closest)).sum::<f32>();
    let needed = PROPOSING_SHARE * weight_down_to(usize::MAX);
    votes.iter().map(|vote| vote.1).filter(|&rank| weight_down_to(rank) >= needed).min()
}

/// What following one precedent, drawn by weight, would cost. It is smoother than a decision's cost, so few rows can judge it.
pub(super) fn expected_cost(votes: impl Iterator<Item = (f32, usize)> + Clone, truth: usize) -> f32 {
    let closest = votes.clone().map(|vote| vote.0).fold(f32::MIN, f32::max);
    let sums = votes.map(|(similarity, rank)| (weight(similarity, closest), cost(truth, Some(rank)) as f32));
    let (total, weighted) =
        sums.fold((0.0, 0.0), |(total, weighted), (weight, cost)| (total + weight, weighted + weight * cost));
    weighted / f32::max(total, f32::MIN_POSITIVE)
}

/// The α under which the earlier jobs grade the dev rows best; none if these are too few to tell.
pub(super) fn choose_alpha(embeddings: &[Embedding], ranks: &[usize], first_dev: usize) -> Option<f32> {
    let dev = spread(first_dev..embeddings.len(), JUDGING_ROWS);
    let cost = |alpha: f32| {
        let of_row = |&job: &usize| {
            let near = embeddings[job].nearest(embeddings, first_dev.saturating_sub(EXACT_UP_TO)..first_dev, alpha, 20);
            expected_cost(near.iter().map(|other| (other.similarity, ranks[other.job])), ranks[job])
        };
        (dev.par_iter().map(of_row).collect::<Vec<_>>().iter().sum::<f32>(), alpha)
    };
    (dev.len() >= 20)
        .then(|| [0.7, 0.5, 0.9, 0.3].map(cost).into_iter().min_by(|a, b| a.0.total_cmp(&b.0)))?
        .map(|(_, alpha)| alpha)
}

/// Six tenths of the similarity that nineteen jobs in twenty have to their nearest other job.
pub(super) fn least_similarity(embeddings: &[Embedding], alpha: f32) -> f32 {
    let others = spread(0..embeddings.len(), EXACT_UP_TO);
    let nearest = |&job: &usize| {
        Some(
            embeddings[job]
                .nearest(embeddings, others.iter().copied().filter(|&other| other != job), alpha, 1)
                .first()?
                .similarity,
        )
    };
    let mut nearest: Vec<f32> = spread(0..embeddings.len(), JUDGING_ROWS).par_iter().filter_map(nearest).collect();
    nearest.sort_by(f32::total_cmp);
    nearest.get(nearest.len() / 20).map_or(0.3, |low| (0.6 * low).clamp(0.08, 0.45))
}
