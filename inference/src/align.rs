//! Tells whether two spellings name one thing: logistic regression over spelling, sound, vector and type features.

use std::hash::{BuildHasher, Hash};

use candle_core::{Device, Tensor};
use pinyin::{ToPinyin, ToPinyinMulti};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use tailboard_text::{Silent, fold};

use crate::kernels::{dot, sigmoid};
use crate::nn::{Linear, Params, Pass, binary_cross_entropy};
use crate::training::{BatchSize, Learner, Schedule, fit};
use crate::{Error, Result};

const FEATURES: usize = 17;
/// The targets that are scored in full for one spelling.
const SHORTLIST: usize = 24;

/// One spelling.
#[derive(Clone, Debug)]
pub struct Form {
    text: String,
    characters: Vec<char>,
    /// Every reading of each character, blurred.
    sounds: Vec<Vec<String>>,
    /// The commonest readings, exact but for their tones.
    pinyin: String,
    /// Hashed characters, character pairs and sounds, to shortlist with.
    sketch: [u128; 4],
    vector: Vec<f32>,
    class: String,
    count: usize,
}

impl Form {
    /// `vector` has length 1, `class` is the entity type if there is one, and `count` is how often the spelling occurs.
    pub fn new(text: &str, vector: Vec<f32>, class: &str, count: usize) -> Self {
        let text = fold(text);
        let characters: Vec<char> = text.chars().collect();
        let readings =
            |c: &char| c.to_pinyin_multi().into_iter().flatten().map(|pinyin| blurred(pinyin.plain())).collect();
        let pinyin = text.as_str().to_pinyin().flatten().map(|pinyin| pinyin.plain()).collect();
        let sounds: Vec<Vec<_>> = characters.iter().map(readings).collect();
        fn bit(part: impl Hash) -> usize {
            FxBuildHasher.hash_one(part) as usize % 512
        }
        let pairs = characters.windows(2).map(bit).chain(characters.first().map(|first| bit((first, 0))));
        let mut sketch = [0; 4];
        for bit in characters.iter().map(bit).chain(pairs).chain(sounds.iter().filter_map(|all| all.first()).map(bit)) {
            sketch[bit / 128] |= 1 << (bit % 128);
        }
        Self { text, characters, sounds, pinyin, sketch, vector, class: class.to_owned(), count }
    }

    fn resemblance(&self, other: &Self) -> f32 {
        let count = |join: fn(u128, u128) -> u128| {
            self.sketch.iter().zip(other.sketch).map(|(&a, b)| join(a, b).count_ones()).sum::<u32>()
        };
        // What only the other has counts less, since this one may be its abbreviation.
        count(|a, b| a & b) as f32 / (count(|a, _| a).max(1) as f32 + 0.3 * count(|a, b| b & !a) as f32)
    }

    fn features(&self, target: &Self) -> [f32; FEATURES] {
        let (a, b) = (&self.characters, &target.characters);
        let (shorter, longer) = if a.len() <= b.len() { (a, b) } else { (b, a) };
        let share = |count: usize| count as f32 / longer.len().max(1) as f32;
        let sounds_alike =
            |at: usize| a[at] == b[at] || self.sounds[at].iter().any(|sound| target.sounds[at].contains(sound));
        let alike = if a.len() == b.len() { (0..a.len()).filter(|&at| sounds_alike(at)).count() } else { 0 };
        let edits = strsim::osa_distance(&self.text, &target.text);
        let abbreviates = |short: &[char], long: &[char]| {
            let mut rest = long.iter();
            short.iter().filter(|c| c.is_alphanumeric()).all(|c| rest.any(|other| other == c))
        };
        [
            1.0 - share(edits),
            f32::from(edits == 1),
            strsim::jaro_winkler(&self.text, &target.text) as f32,
            self.resemblance(target),
            share(shorter.len()),
            (shorter.len().min(8) as f32) / 8.0,
            f32::from(a.first() == b.first()),
            f32::from(a.last() == b.last()),
            f32::from(abbreviates(a, b)),
            f32::from(longer.starts_with(shorter)),
            // A longer name with the same head is usually a narrower thing.
            f32::from(longer.ends_with(shorter)),
            share(alike),
            f32::from(alike == longer.len()),
            if self.pinyin.is_empty() {
                0.0
            } else {
                strsim::normalized_levenshtein(&self.pinyin, &target.pinyin) as f32
            },
            dot(&self.vector, &target.vector),
            f32::from(self.class == target.class),
            (target.count as f32).ln_1p(),
        ]
    }

    /// The allowed targets that are most like this spelling, itself apart.
    fn shortlist(&self, targets: &[Form], allowed: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut ranked: Vec<_> =
            targets.iter().map(|target| self.resemblance(target)).zip(0..).filter(|&(like, _)| like > 0.0).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked
            .into_iter()
            .map(|(_, at)| at)
            .filter(|&at| targets[at].text != self.text && allowed(at))
            .take(SHORTLIST)
            .collect()
    }
}

/// A syllable without the differences that many accents lack and input methods forgive: 师 (shi) then sounds as 司 (si).
fn blurred(syllable: &str) -> String {
    [("zh", "z"), ("ch", "c"), ("sh", "s"), ("ng", "n"), ("l", "n")]
        .iter()
        .fold(syllable.into(), |s: String, (from, to)| s.replace(from, to))
}

/// A spelling to learn from.
pub struct Example {
    pub form: Form,
    /// The targets that name the same thing; none for a spelling that stands alone.
    pub same: Vec<usize>,
}

/// The trained regression.
pub struct Aligner {
    weights: Vec<f32>,
    bias: f32,
}

impl Aligner {
    /// The least score that is worth a person's look.
    pub const THRESHOLD: f32 = 0.3;

    /// Learns from each example against its shortlist, so that the negatives are the look-alikes that it will meet.
    /// `allowed` says whether an example may be merged into a target at all.
    pub fn learn(
        examples: &[Example],
        targets: &[Form],
        allowed: impl Fn(usize, usize) -> bool + Sync,
    ) -> Result<Self> {
        let pairs = |(index, Example { form, same }): (usize, &Example)| {
            let shortlist = form.shortlist(targets, |target| allowed(index, target));
            shortlist
                .into_iter()
                .map(|at| (form.features(&targets[at]), f32::from(same.contains(&at))))
                .collect::<Vec<_>>()
        };
        let (mut features, labels): (Vec<_>, Vec<_>) = examples.par_iter().enumerate().flat_map_iter(pairs).unzip();
        if !labels.contains(&1.0) {
            return Err(Error::Input("the aligner needs examples of spellings that name the same thing".into()));
        }
        // Standardised, since the cosines of a frozen encoder all lie close to 1.
        let mean_of =
            |value: &dyn Fn(&[f32; FEATURES]) -> f32| features.iter().map(value).sum::<f32>() / features.len() as f32;
        let means: [f32; FEATURES] = std::array::from_fn(|at| mean_of(&|row| row[at]));
        let spreads: [f32; FEATURES] =
            std::array::from_fn(|at| mean_of(&|row| (row[at] - means[at]).powi(2)).sqrt().max(0.01));
        features.iter_mut().for_each(|row| *row = std::array::from_fn(|at| (row[at] - means[at]) / spreads[at]));

        let params = Params::new(0);
        let mut regression = Regression { linear: Linear::new(&params, "aligner", FEATURES, 1)?, features, labels };
        let rows = vec![1; regression.labels.len()];
        let schedule = Schedule { batch: BatchSize::Rows(rows.len().div_ceil(64)), rate: 0.1, ..Schedule::default() };
        fit("Training the aligner", &params, &mut regression, &rows, &schedule, &Silent)?;
        let weights = regression.linear.weight.flatten_all()?.to_vec1::<f32>()?;
        let weights: Vec<f32> = weights.iter().zip(spreads).map(|(weight, spread)| weight / spread).collect();
        Ok(Self { bias: regression.linear.bias.to_vec1::<f32>()?[0] - dot(&weights, &means), weights })
    }

    /// The allowed target that `form` is most likely another spelling of, with that probability.
    pub fn best(&self, form: &Form, targets: &[Form], allowed: impl Fn(usize) -> bool) -> Option<(usize, f32)> {
        let score = |at: usize| (at, sigmoid(self.bias + dot(&self.weights, &form.features(&targets[at]))));
        form.shortlist(targets, allowed).into_iter().map(score).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

struct Regression {
    linear: Linear,
    features: Vec<[f32; FEATURES]>,
    labels: Vec<f32>,
}

impl Learner for Regression {
    fn loss(&mut self, rows: &[usize], _: &mut Pass) -> Result<Tensor> {
        let features = rows.iter().flat_map(|&row| self.features[row]).collect();
        let logits = self.linear.forward(&Tensor::from_vec(features, (rows.len(), FEATURES), &Device::Cpu)?)?;
        let labels: Vec<_> = rows.iter().map(|&row| self.labels[row]).collect();
        Ok((binary_cross_entropy(&logits, &labels)? / rows.len() as f64)?)
    }

    fn score(&mut self) -> Result<Option<f64>> {
        Ok(None)
    }
}
