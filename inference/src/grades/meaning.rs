//! The encoder's sentence vectors, centred and then tuned contrastively on the graded jobs.
//!
//! What is tuned is a low-rank layer above the frozen encoder, so the vectors in the store stay valid after a refit.

use candle_core::{Device, Tensor};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_text::Progress;

use super::precedents::{Embedding, expected_cost};
use super::{JUDGING_ROWS, Job, Material, Settings, spread, unit_rows};
use crate::nn::{self, Init, Params, Pass};
use crate::training::{BatchSize, Learner, Schedule, fit};
use crate::{Result, kernels};

const RANK: usize = 16;
const TEMPERATURE: f64 = 0.1;
/// The jobs that it is tuned on, at most.
const TUNING_ROWS: usize = 2_000;
/// A job's partner and rival are looked for among this many of its nearest.
const NEAREST: usize = 10;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct Meaning {
    centre: Vec<f32>,
    /// `[RANK, width]` each; empty if tuning did not help.
    down: Vec<f32>,
    up: Vec<f32>,
}

impl Meaning {
    /// All of an encoder's vectors point much the same way, and what sets texts apart is the rest.
    pub fn centred(jobs: &[Job]) -> Self {
        let width = jobs.iter().map(|job| job.meaning.len()).max().unwrap_or(0);
        // The two extra keep a lone job from being its own centre.
        let share = 1.0 / (jobs.iter().filter(|job| !job.meaning.is_empty()).count() + 2) as f32;
        let mut centre = vec![0.0; width];
        jobs.iter().for_each(|job| kernels::add_scaled(&mut centre, &job.meaning, share));
        Self { centre, ..Self::default() }
    }

    pub fn width(&self) -> usize {
        self.centre.len()
    }

    /// Centred and of length 1; empty for a vector that is not this encoder's.
    pub fn plain(&self, vector: &[f32]) -> Vec<f32> {
        let mut plain = if vector.len() == self.width() { vector.to_vec() } else { Vec::new() };
        kernels::add_scaled(&mut plain, &self.centre, -1.0);
        kernels::normalise(&mut plain);
        plain
    }

    pub fn tuned(&self, vector: &[f32]) -> Vec<f32> {
        let plain = self.plain(vector);
        let mut tuned = plain.clone();
        for (down, up) in self.down.chunks(self.width().max(1)).zip(self.up.chunks(self.width().max(1))) {
            kernels::add_scaled(&mut tuned, up, kernels::dot(down, &plain));
        }
        kernels::normalise(&mut tuned);
        tuned
    }

    /// Draws each job towards its nearest of the same level and away from its nearest of another. The result is kept,
    /// and true returned, only if it grades the dev rows better.
    pub fn tune(
        &mut self,
        material: Material<'_>,
        first_dev: usize,
        embeddings: &[Embedding],
        settings: &Settings,
        progress: &dyn Progress,
    ) -> Result<bool> {
        let encoded =
            |rows: Vec<usize>| rows.into_iter().filter(|&at| !embeddings[at].meaning.is_empty()).collect::<Vec<_>>();
        let (train, dev) =
            (encoded(spread(0..first_dev, TUNING_ROWS)), encoded(spread(first_dev..embeddings.len(), JUDGING_ROWS)));
        let triple = |&job: &usize| {
            let mut near =
                embeddings[job].compare(embeddings, train.iter().copied().filter(|&other| other != job), 0.5);
            near.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
            let is_alike = |other: &usize| material.ranks[*other] == material.ranks[job];
            let mut near = near.iter().map(|other| other.job);
            Some([job, near.clone().take(NEAREST).find(is_alike)?, near.find(|other| !is_alike(other))?])
        };
        let triples: Vec<[usize; 3]> = train.par_iter().filter_map(triple).collect();
        if settings.epochs == 0 || dev.len() < NEAREST || triples.is_empty() {
            return Ok(false);
        }
        let (params, width) = (Params::new(settings.seed), self.width());
        let mut learner = Contrast {
            down: params.get("down", &[RANK, width], Init::Uniform((3.0 / width as f32).sqrt()))?,
            up: params.get("up", &[RANK, width], Init::Constant(0.0))?,
            ranks: material.ranks,
            embeddings,
            triples,
            train,
            dev,
        };
        let (untuned, lengths) = (learner.score()?, vec![1; learner.triples.len()]);
        let schedule = Schedule {
            epochs: settings.epochs,
            batch: BatchSize::Rows(16),
            rate: 2e-3,
            seed: settings.seed,
            ..Schedule::default()
        };
        let helps = fit("Tuning meaning vectors", &params, &mut learner, &lengths, &schedule, &Unnoted(progress))?
            .best_score()
            > untuned;
        if helps {
            (self.down, self.up) = (learner.down.flatten_all()?.to_vec1()?, learner.up.flatten_all()?.to_vec1()?);
        }
        Ok(helps)
    }
}

/// Tuning is one step of an import, where its epochs' scores would be noise.
struct Unnoted<'a>(&'a dyn Progress);

impl Progress for Unnoted<'_> {
    fn stage(&self, name: &str, total: u64) {
        self.0.stage(name, total);
    }

    fn advance(&self, steps: u64) {
        self.0.advance(steps);
    }

    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}

struct Contrast<'a> {
    down: Tensor,
    up: Tensor,
    ranks: &'a [usize],
    embeddings: &'a [Embedding],
    /// A job, its partner and its rival.
    triples: Vec<[usize; 3]>,
    train: Vec<usize>,
    dev: Vec<usize>,
}

impl Contrast<'_> {
    fn forward(&self, jobs: &[usize]) -> Result<Tensor> {
        let values: Vec<f32> = jobs.iter().flat_map(|&job| &self.embeddings[job].meaning).copied().collect();
        let plain = Tensor::from_vec(values, (jobs.len(), self.down.dim(1)?), &Device::Cpu)?;
        unit_rows(&(nn::linear(&plain, &self.down, None)?.matmul(&self.up)? + plain)?)
    }
}

impl Learner for Contrast<'_> {
    /// InfoNCE over the batch's partners and rivals.
    fn loss(&mut self, rows: &[usize], _: &mut Pass) -> Result<Tensor> {
        let column = |at: usize| rows.iter().map(|&row| self.triples[row][at]).collect::<Vec<_>>();
        let (jobs, others) = (self.forward(&column(0))?, self.forward(&[column(1), column(2)].concat())?);
        let logits = (nn::linear(&jobs, &others, None)? / TEMPERATURE)?;
        Ok((nn::cross_entropy(&logits, &(0..rows.len()).collect::<Vec<_>>())? / rows.len() as f64)?)
    }

    fn score(&mut self) -> Result<Option<f64>> {
        let similarities: Vec<Vec<f32>> =
            nn::linear(&self.forward(&self.dev)?, &self.forward(&self.train)?, None)?.to_vec2()?;
        let cost = |(&job, row): (&usize, Vec<f32>)| {
            expected_cost(row.into_iter().zip(self.train.iter().map(|&other| self.ranks[other])), self.ranks[job])
        };
        Ok(Some(-f64::from(self.dev.iter().zip(similarities).map(cost).sum::<f32>())))
    }
}
