//! What can be chosen about an extractor.

use serde::{Deserialize, Serialize};
use tailboard_text::Annotated;

use crate::encoder::TunedLayers;
use crate::training::{BatchSize, Preset, Schedule};
use crate::{Encoder, Error, Result};

/// What the quick preset spends on tuning encoder layers, in floating-point operations: minutes on two cores.
const TUNING_BUDGET: f64 = 1.5e13;

/// An input of the BiLSTM beside the encoder's states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The encoder's states are narrowed and pass through residual self-attention.
    Attention,
    /// A vector for each token, which in Chinese is a character.
    Characters,
    /// A vector for each token with the next.
    Bigrams,
    /// The words of jieba's lexicon around each token, and jieba's cut.
    GeneralLexicon,
    /// The mined and the given terms around each token.
    DomainLexicon,
    /// How each stretch of text was labelled elsewhere in the training rows.
    Mentions,
}

/// How spans are read from the BiLSTM's states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decoder {
    /// A CRF over BMES tags, decoded by Viterbi. Spans cannot nest.
    Crf,
    /// Efficient Global Pointer.
    Pointer,
    /// The mean of the CRF's marginals and the pointer's probabilities.
    Both,
}

/// An extractor's shape and training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The encoder's top layers that are tuned.
    pub trainable: usize,
    /// The rank of the adapters that tune them; 0 tunes their whole weights.
    #[serde(default)]
    pub rank: usize,
    /// With none, this is BERT-BiLSTM-CRF.
    pub sources: Vec<Source>,
    pub decoder: Decoder,
    /// Networks on the one encoder whose probabilities are averaged.
    pub members: usize,
    /// The width of the self-attention.
    pub attention: usize,
    /// The width of each embedding.
    pub embedding: usize,
    /// The BiLSTM's units each way.
    pub hidden: usize,
    pub dropout: f32,
    /// The percentage of the dev rows' unseen entities that should be found, at a cost of up to one point of F1.
    pub unseen_recall: f64,
    /// Whether a relation's score includes the probabilities of its two entities.
    #[serde(default)]
    pub joint_scores: bool,
    /// Whether the dev rows are learnt too, once they have been scored and have set the thresholds.
    #[serde(default)]
    pub refit: bool,
    pub schedule: Schedule,
}

impl Settings {
    /// The heads of the self-attention.
    pub(super) const HEADS: usize = 8;

    /// A preset's settings for these training rows. The quick one sizes batches, epochs and tuning by their tokens.
    pub fn new(preset: Preset, rows: &[Annotated], encoder: &Encoder) -> Result<Self> {
        use Source::*;
        let (width, nested) = (encoder.width(), nests(rows));
        let paper = Self {
            trainable: encoder.depth(),
            rank: 0,
            sources: vec![Attention, Characters, Bigrams, GeneralLexicon, DomainLexicon],
            decoder: if nested { Decoder::Pointer } else { Decoder::Crf },
            members: 1,
            attention: width.min(256).next_multiple_of(Self::HEADS),
            embedding: width.min(50),
            hidden: width.min(128),
            dropout: 0.1,
            unseen_recall: 0.0,
            joint_scores: false,
            refit: false,
            schedule: Schedule {
                epochs: 128,
                batch: BatchSize::Rows(32),
                rate: 1e-4,
                weight_decay: 0.0,
                ..Schedule::default()
            },
        };
        if preset == Preset::Paper {
            return Ok(paper);
        }
        let tokens = rows.iter().map(|row| Ok(encoder.tokenize(&row.text)?.ids.len())).sum::<Result<usize>>()?.max(1);
        let epochs = (4_000_000 / tokens).isqrt().clamp(5, 14);
        // A layer has 12 × width² weights, and a training step costs 6 operations for each.
        let layer_cost = (tokens * epochs) as f64 * 72.0 * (width * width) as f64;
        Ok(Self {
            trainable: ((TUNING_BUDGET / layer_cost) as usize).min(encoder.depth()),
            sources: [&paper.sources[..], &[Mentions]].concat(),
            decoder: if nested { Decoder::Pointer } else { Decoder::Both },
            embedding: (width / 4).clamp(1, 32),
            hidden: (width / 2).clamp(1, 128),
            members: 2,
            dropout: 0.3,
            unseen_recall: 45.0,
            joint_scores: true,
            refit: true,
            schedule: Schedule {
                epochs,
                patience: epochs.div_ceil(2),
                batch: BatchSize::Tokens((tokens / 40).clamp(64, 512)),
                rate: 2e-3,
                group_rates: vec![(TunedLayers::PREFIX.into(), 1e-4), ("table.".into(), 1e-2)],
                warm_up: 0.05,
                clip: 5.0,
                averaged_epochs: 1.0,
                ..Schedule::default()
            },
            ..paper
        })
    }

    /// The settings of a model that is trained on first use: quick, and on frozen layers only, so that it shares
    /// their pass with the sentence vectors.
    pub fn starter(rows: &[Annotated], encoder: &Encoder) -> Result<Self> {
        let mut settings = Self { trainable: 0, members: 1, ..Self::new(Preset::Quick, rows, encoder)? };
        // A very narrow encoder has little to teach.
        settings.schedule.epochs = (encoder.width() / 8).clamp(1, 10);
        Ok(settings)
    }

    pub(super) fn has(&self, source: Source) -> bool {
        self.sources.contains(&source)
    }

    pub(super) fn check(&self) -> Result<()> {
        let sizes = [self.members, self.attention, self.embedding, self.hidden];
        if sizes.iter().any(|size| !(1..=4096).contains(size))
            || !self.attention.is_multiple_of(Self::HEADS)
            || self.rank > 4096
            || !(0.0..1.0).contains(&self.dropout)
        {
            let rule =
                "members and widths must be 1 to 4096, attention a multiple of 8, and dropout at least 0 and below 1";
            return Err(Error::Input(rule.into()));
        }
        Ok(())
    }
}

/// Whether more than one entity in a hundred overlaps another. Fewer are likely slips of the labelling.
fn nests(rows: &[Annotated]) -> bool {
    let (mut overlapping, mut all) = (0, 0);
    for entities in rows.iter().map(|row| &row.annotation.entities) {
        all += entities.len();
        overlapping += entities.iter().filter(|a| entities.iter().any(|b| b != *a && a.span.overlaps(b.span))).count();
    }
    overlapping * 100 > all
}
