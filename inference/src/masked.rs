//! Masked-language modelling: as a loss beside another, and to adapt an encoder to a user's own text.

use std::path::Path;

use candle_core::Tensor;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use tailboard_text::{Progress, Silent};

use crate::encoder::{States, TunedLayers, windows};
use crate::kernels::extents;
use crate::nn::{self, Bags, Init, Params, Pass, Values};
use crate::training::{BatchSize, Learner, Preset, Schedule, fill, fit};
use crate::{Encoder, Error, Result};

/// The share of the tokens that are predicted.
const HIDDEN: f32 = 0.15;
/// One sequence in this many is held out.
const HELD_OUT: usize = 20;
const MOST_HELD_OUT: usize = 100;

/// Sequences with some tokens hidden, after the frozen layers.
pub(crate) struct Masked {
    pub states: Vec<States>,
    /// Where each hidden token lies when the sequences, unframed, are laid end to end; and what it was.
    places: Vec<usize>,
    answers: Vec<usize>,
}

impl Masked {
    /// As BERT did: of the chosen tokens 80% are masked, 10% replaced and 10% left as they are.
    pub fn new<'a>(
        sequences: impl Iterator<Item = &'a [u32]>,
        encoder: &Encoder,
        layers: usize,
        rng: &mut impl Rng,
    ) -> Result<Self> {
        let mask = encoder.mask_token().ok_or_else(|| Error::Input(format!("{} has no mask token", encoder.name())))?;
        let (mut framed, mut places, mut answers, mut first) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for ids in sequences {
            let mut shown = ids.to_vec();
            for (at, token) in shown.iter_mut().enumerate() {
                // A batch needs something to predict.
                if rng.random::<f32>() < HIDDEN || places.is_empty() && at + 1 == ids.len() {
                    places.push(first + at);
                    answers.push(*token as usize);
                    *token = match rng.random_range(0..10) {
                        0 => ids[rng.random_range(0..ids.len())],
                        1 => *token,
                        _ => mask,
                    };
                }
            }
            first += ids.len();
            framed.push(encoder.frame(&shown));
        }
        Ok(Self { states: encoder.states(&framed, layers, &Silent)?, places, answers })
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }
}

/// Predicts hidden tokens through the encoder's own word embeddings, which stay as they are.
pub(crate) struct MaskedHead {
    dense: [Tensor; 2],
    norm: [Tensor; 2],
    bias: Tensor,
    words: Tensor,
}

impl MaskedHead {
    /// Starts from the checkpoint's head, if it has one.
    pub fn new(encoder: &Encoder, params: &Params) -> Result<Self> {
        let words = encoder.pretrained("embeddings.word_embeddings.weight")?;
        let words = words.ok_or_else(|| Error::Input(format!("{} has no word embeddings", encoder.name())))?;
        let (size, width) = words.dims2()?;
        let get = |name: &str, shape: &[usize], fresh: Init| {
            let held = encoder.pretrained(&format!("cls.predictions.{name}"))?.filter(|held| held.dims() == shape);
            let held = held.map(|held| Values::of(&held).map(|values| values.to_vec())).transpose()?;
            params.get(&format!("masked.{name}"), shape, held.map_or(fresh, Init::Values))
        };
        let vector = |name, value| get(name, &[width], Init::Constant(value));
        let dense = get("transform.dense.weight", &[width, width], Init::Uniform((width as f32).sqrt().recip()))?;
        Ok(Self {
            dense: [dense, vector("transform.dense.bias", 0.0)?],
            norm: [vector("transform.LayerNorm.weight", 1.0)?, vector("transform.LayerNorm.bias", 0.0)?],
            bias: get("bias", &[size], Init::Constant(0.0))?,
            words,
        })
    }

    /// The cross-entropy of the hidden tokens, summed. `tokens` are the sequences' final states without their framing.
    pub fn loss(&self, tokens: &Tensor, masked: &Masked) -> Result<Tensor> {
        let hidden = nn::pool(tokens, Bags::single(masked.places.iter().copied()))?;
        let hidden = nn::gelu(&nn::linear(&hidden, &self.dense[0], Some(&self.dense[1]))?)?;
        let hidden = nn::layer_norm(&hidden, &self.norm[0], &self.norm[1], 1e-12)?;
        nn::cross_entropy(&nn::linear(&hidden, &self.words, Some(&self.bias))?, &masked.answers)
    }
}

/// How an encoder is adapted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The top layers, of those in use, that are trained.
    pub trainable: usize,
    /// The most tokens of a sequence.
    pub window: usize,
    /// The most tokens that are read, taken evenly from all the text.
    pub tokens: usize,
    pub schedule: Schedule,
}

impl Settings {
    pub fn new(preset: Preset, encoder: &Encoder) -> Self {
        let schedule = |epochs, batch, rate| Schedule {
            epochs,
            batch,
            rate: 10.0 * rate,
            group_rates: vec![(TunedLayers::PREFIX.into(), rate)],
            ..Schedule::default()
        };
        match preset {
            Preset::Quick => Self {
                trainable: 2,
                window: 126,
                tokens: 500_000,
                schedule: schedule(1, BatchSize::Tokens(1024), 5e-5),
            },
            Preset::Paper => Self {
                trainable: encoder.depth(),
                window: 510,
                tokens: usize::MAX,
                schedule: schedule(3, BatchSize::Rows(16), 3e-5),
            },
        }
    }
}

/// What adapting an encoder did.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Adapted {
    pub tokens: usize,
    /// The mean cross-entropy of hidden tokens in held-out text. Part of its fall is the head's doing.
    pub loss_before: f64,
    pub loss_after: f64,
}

struct Pupil<'a> {
    encoder: &'a Encoder,
    layers: TunedLayers,
    head: MaskedHead,
    sequences: Vec<&'a [u32]>,
    held_out: Vec<Masked>,
}

impl Pupil<'_> {
    fn summed_loss(&self, masked: &Masked, pass: &mut Pass) -> Result<Tensor> {
        let (rows, lengths) = States::stack(&masked.states)?;
        let unframed = extents(&lengths).into_iter().flat_map(|rows| rows.start + 1..rows.end - 1);
        self.head.loss(&nn::pool(&self.layers.forward(&rows, &lengths, pass)?, Bags::single(unframed))?, masked)
    }

    fn held_out_loss(&self) -> Result<f64> {
        let loss = |masked| Ok(f64::from(self.summed_loss(masked, &mut Pass::inference())?.to_scalar::<f32>()?));
        Ok(self.held_out.iter().map(loss).sum::<Result<f64>>()?
            / self.held_out.iter().map(Masked::count).sum::<usize>() as f64)
    }
}

impl Learner for Pupil<'_> {
    fn loss(&mut self, rows: &[usize], pass: &mut Pass) -> Result<Tensor> {
        let rng = pass.rng().expect("the loop trains");
        let masked = Masked::new(rows.iter().map(|&row| self.sequences[row]), self.encoder, self.layers.frozen(), rng)?;
        Ok((self.summed_loss(&masked, pass)? / masked.count() as f64)?)
    }

    fn score(&mut self) -> Result<Option<f64>> {
        Ok(Some(-self.held_out_loss()?))
    }
}

/// Continues an encoder's masked-language training on `texts`, and writes the whole checkpoint to `out`.
pub fn adapt(
    texts: &[&str],
    encoder: &Encoder,
    settings: &Settings,
    out: &Path,
    progress: &dyn Progress,
) -> Result<Adapted> {
    if settings.trainable == 0 || settings.window < 8 || settings.tokens == 0 {
        return Err(Error::Input("trainable and tokens must be at least 1, and window at least 8".into()));
    }
    let tokens = texts.iter().map(|text| Ok(encoder.tokenize(text)?.ids)).collect::<Result<Vec<_>>>()?;
    let size = settings.window.min(encoder.max_tokens() - 2);
    let all = tokens.iter().flat_map(|ids| windows(ids.len(), size, 0).into_iter().map(|window| &ids[window.tokens]));
    let step = tokens.iter().map(Vec::len).sum::<usize>().div_ceil(settings.tokens).max(1);
    let (mut sequences, mut held_out) = (Vec::new(), Vec::new());
    for (at, ids) in all.filter(|ids| !ids.is_empty()).step_by(step).enumerate() {
        if at % HELD_OUT == HELD_OUT - 1 && held_out.len() < MOST_HELD_OUT { &mut held_out } else { &mut sequences }
            .push(ids);
    }
    if held_out.is_empty() {
        return Err(Error::Input(format!(
            "there is too little text: it takes {HELD_OUT} sequences of up to {size} tokens"
        )));
    }
    let params = Params::new(settings.schedule.seed);
    let layers = TunedLayers::new(encoder, settings.trainable, 0, &params)?;
    let mut rng = ChaCha8Rng::seed_from_u64(settings.schedule.seed);
    let hide = |batch: Vec<&[u32]>| Masked::new(batch.into_iter(), encoder, layers.frozen(), &mut rng);
    let held_out = fill(held_out, 512, <[u32]>::len).into_iter().map(hide).collect::<Result<_>>()?;
    let lengths: Vec<usize> = sequences.iter().map(|ids| ids.len()).collect();
    let mut pupil = Pupil { encoder, layers, head: MaskedHead::new(encoder, &params)?, sequences, held_out };
    let loss_before = pupil.held_out_loss()?;
    let history = fit("Adapting", &params, &mut pupil, &lengths, &settings.schedule, progress)?;
    pupil.layers.export(out)?;
    Ok(Adapted { tokens: lengths.iter().sum(), loss_before, loss_after: -history.best_score().unwrap_or(-loss_before) })
}
