//! The training loop that every model shares.

mod batches;
mod history;
pub(crate) mod optimiser;

use candle_core::Tensor;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use tailboard_text::Progress;

pub use self::batches::{BatchSize, fill};
pub use self::history::{Epoch, History};
use self::optimiser::AdamW;
use crate::nn::{Params, Pass, Trainable, Values, modify};
use crate::{Error, Result};

/// How often in an epoch the weights enter their running average.
const AVERAGED_PER_EPOCH: usize = 8;

/// A set of default settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    /// Sized for two cores.
    #[default]
    Quick,
    /// The paper's own recipe.
    Paper,
}

/// How a model is optimised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// The most passes over the training rows.
    pub epochs: usize,
    /// Training stops after this many epochs without a better dev score.
    pub patience: usize,
    /// The size of a batch.
    pub batch: BatchSize,
    /// The peak learning rate. It rises over the warm-up, then falls linearly to zero.
    pub rate: f32,
    /// Other peak rates, for the parameters whose names begin so. The first match counts.
    pub group_rates: Vec<(String, f32)>,
    /// The share of the steps that warm up.
    pub warm_up: f32,
    /// Decoupled weight decay, on matrices only.
    pub weight_decay: f32,
    /// The largest norm of a step's gradient.
    pub clip: f32,
    /// The weights that are scored and kept are a running average over about this many epochs; 0 turns that off.
    pub averaged_epochs: f32,
    /// Decides the order of the rows, and dropout.
    pub seed: u64,
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            epochs: 10,
            patience: 5,
            batch: BatchSize::Rows(16),
            rate: 1e-3,
            group_rates: Vec::new(),
            warm_up: 0.1,
            weight_decay: 0.01,
            clip: 1.0,
            averaged_epochs: 0.0,
            seed: 13,
        }
    }
}

impl Schedule {
    /// The schedule of a refit: two gentle passes over the rows of [`refit_rows`].
    pub fn for_refit(&self) -> Self {
        const SHARE: f32 = 0.3;
        let group_rates = self.group_rates.iter().map(|(prefix, rate)| (prefix.clone(), rate * SHARE)).collect();
        Self { epochs: 2, rate: self.rate * SHARE, group_rates, ..self.clone() }
    }

    fn rate_of(&self, parameter: &str) -> f32 {
        self.group_rates.iter().find(|(prefix, _)| parameter.starts_with(prefix)).map_or(self.rate, |group| group.1)
    }

    /// The share of the peak rate when this share of the run is done.
    fn share(&self, done: f32) -> f32 {
        if done < self.warm_up { done / self.warm_up } else { (1.0 - done) / (1.0 - self.warm_up) }
    }
}

/// The dev rows that a trained model finally learns, among about as many training rows so that it does not drift to them.
pub fn refit_rows<T>(training: Vec<T>, dev: Vec<T>) -> Vec<T> {
    let step = (training.len() / dev.len().max(1)).max(1);
    training.into_iter().step_by(step).chain(dev).collect()
}

/// A model and its data, as the loop sees them.
pub trait Learner {
    /// The scalar loss of these training rows.
    fn loss(&mut self, rows: &[usize], pass: &mut Pass) -> Result<Tensor>;

    /// The score of the present weights on the dev rows, higher being better; `None` without dev rows.
    fn score(&mut self) -> Result<Option<f64>>;

    /// Called when the weights just scored are the best so far. A learner that saves here survives being killed.
    fn keep(&mut self, _history: &History) -> Result<()> {
        Ok(())
    }
}

/// Trains `params` on rows of these `lengths` in tokens, and leaves the best epoch's weights in them; without dev
/// rows, the last one's. A run that is cancelled after its first epoch ends likewise, marked as interrupted.
pub fn fit(
    title: &str,
    params: &Params,
    learner: &mut dyn Learner,
    lengths: &[usize],
    schedule: &Schedule,
    progress: &dyn Progress,
) -> Result<History> {
    if lengths.is_empty() || schedule.epochs == 0 {
        return Err(Error::Input("training needs at least one row and one epoch".into()));
    }
    let mut rng = ChaCha8Rng::seed_from_u64(schedule.seed);
    let plan: Vec<_> = (0..schedule.epochs).map(|_| batches::batches(lengths, schedule.batch, &mut rng)).collect();
    let steps: usize = plan.iter().map(Vec::len).sum();
    progress.stage(title, steps as u64);

    let parameters = params.trainable();
    let mut optimiser = AdamW::new(params, schedule);
    let mut pass = Pass::training(!schedule.seed);
    let mut average = (schedule.averaged_epochs > 0.0).then(|| Snapshot::of(&parameters)).transpose()?;
    let (mut history, mut best) = (History::default(), None);
    let (mut step, mut samples) = (0, 0);
    'run: for (epoch, batches) in plan.iter().enumerate() {
        let mut total = 0.0;
        let interval = batches.len().div_ceil(AVERAGED_PER_EPOCH);
        for (index, rows) in batches.iter().enumerate() {
            if progress.cancelled() {
                history.interrupted = true;
                break 'run;
            }
            let loss = learner.loss(rows, &mut pass)?;
            total += loss.to_scalar::<f32>()?;
            if !total.is_finite() || !optimiser.step(&loss, schedule.share((step as f32 + 0.5) / steps as f32))? {
                return Err(Error::Diverged { epoch: epoch + 1 });
            }
            step += 1;
            if let Some(average) = average.as_mut().filter(|_| (batches.len() - 1 - index).is_multiple_of(interval)) {
                samples += 1;
                let window = schedule.averaged_epochs * batches.len().div_ceil(interval) as f32;
                // Early on the window is short, so that the first weights soon stop counting.
                average.move_towards(&parameters, window.min(samples as f32 / 4.0).max(1.0).recip())?;
            }
            progress.advance(1);
        }

        average.iter_mut().try_for_each(|average| average.swap(&parameters))?;
        let score = learner.score()?;
        // Of equal scores the later wins, having trained longer.
        let improved = score.is_none() || score >= history.best_score();
        let loss = total / batches.len() as f32;
        history.epochs.push(Epoch { loss, score });
        if let Some(score) = score {
            progress.note(&format!("epoch {}: loss {loss:.4}, dev {score:.3}", epoch + 1));
        }
        if improved {
            history.best = epoch;
            best = Some(Snapshot::of(&parameters)?);
            learner.keep(&history)?;
        }
        average.iter_mut().try_for_each(|average| average.swap(&parameters))?;
        if epoch - history.best >= schedule.patience.max(1) {
            break;
        }
    }
    best.ok_or(Error::Cancelled)?.swap(&parameters)?;
    Ok(history)
}

/// A copy of every parameter's values.
struct Snapshot(Vec<Vec<f32>>);

impl Snapshot {
    fn of(parameters: &[Trainable]) -> Result<Self> {
        Ok(Self(parameters.iter().map(|p| Ok(Values::of(&p.tensor)?.to_vec())).collect::<Result<_>>()?))
    }

    fn move_towards(&mut self, parameters: &[Trainable], share: f32) -> Result<()> {
        for (copy, parameter) in self.0.iter_mut().zip(parameters) {
            let values = Values::of(&parameter.tensor)?;
            copy.iter_mut().zip(values.iter()).for_each(|(mean, value)| *mean += share * (value - *mean));
        }
        Ok(())
    }

    fn swap(&mut self, parameters: &[Trainable]) -> Result<()> {
        self.0.iter_mut().zip(parameters).try_for_each(|(copy, p)| modify(&p.tensor, |now| now.swap_with_slice(copy)))
    }
}
