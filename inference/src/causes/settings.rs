//! What can be chosen about a classifier of causes.

use serde::{Deserialize, Serialize};

use super::{Example, Outline};
use crate::encoder::TunedLayers;
use crate::training::{BatchSize, Preset, Schedule};
use crate::{Encoder, Error, Result};

/// The operations that the quick preset spends on tuning: a few minutes of two cores.
const TUNING_BUDGET: f64 = 2.5e13;

/// What is encoded and scored as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Passages {
    /// Each sentence.
    Sentences,
    /// Overlapping windows over the whole report.
    Windows,
}

/// The weight of each loss; 0 switches one off.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    /// Zero-bounded multi-label cross-entropy, level by level.
    pub zmlce: f32,
    /// Cross-entropy of the probabilities that the model gives, which the paper does not have.
    pub likelihood: f32,
    /// Masked-language modelling.
    pub mlm: f32,
    /// Global Pointer's. Without it the graph has no entities.
    pub ner: f32,
    /// Weighted InfoNCE between a label and its evidence.
    pub alignment: f32,
    /// The triplet of a label, its evidence and its parent.
    pub separation: f32,
}

/// A classifier's shape and training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub passages: Passages,
    /// The most tokens of a passage.
    pub window: usize,
    /// Whether a passage has at most one cause, so that labels compete for it.
    pub exclusive: bool,
    /// Whether advice and what was ruled out are skipped clause by clause. Sections of recommendations always are.
    pub screen: bool,

    /// The encoder layers behind the kernel model's vectors.
    pub vector_layers: usize,
    /// The weight of those vectors beside the n-grams.
    pub vector_weight: f32,
    /// The kernel model's penalty; by default whichever predicts the rows best, each left out in turn.
    pub ridge: Option<f32>,
    /// Whether the kernel model learns the dev rows too, once they have been scored and have set the thresholds.
    pub refit: bool,

    /// Whether there is a network beside the kernel model.
    pub network: bool,
    /// The encoder's top layers that are tuned.
    pub trainable: usize,
    /// The rank of the adapters that tune them; 0 tunes their whole weights.
    #[serde(default)]
    pub rank: usize,
    /// A soft prompt and a slot for each level, from the label tree. Without them the classifier is flat.
    pub prompts: bool,
    /// Label-aware attention over the sentences, which the graph and the last three losses need.
    pub evidence: bool,
    /// Layers of attention over the sentence-entity graph.
    pub graph_layers: usize,
    /// Whether a label's score includes its ancestors'.
    pub inherit: bool,
    /// Of label-aware attention and InfoNCE.
    pub temperature: f32,
    /// Of the triplet.
    pub margin: f32,
    pub dropout: f32,
    pub losses: Losses,
    pub schedule: Schedule,

    /// The network's share of the score; by default the dev rows choose it.
    pub share: Option<f32>,
    /// The score from which a label is given; by default the dev rows choose it.
    pub threshold: Option<f32>,
}

impl Settings {
    /// A preset's settings for these training rows. The quick one follows the shape of their labels and their size.
    pub fn new(preset: Preset, rows: &[Example], encoder: &Encoder, outline: &Outline) -> Result<Self> {
        let shape = Shape::of(rows, outline);
        let paper = Self { screen: shape.screen, ..Self::paper(encoder) };
        if preset == Preset::Paper {
            return Ok(paper);
        }
        let levels = rows.iter().flat_map(Example::deepest).map(Vec::len).max().unwrap_or(0);
        let passages = if shape.by_sentence { shape.sentences } else { rows.len() };
        let tokens = rows.iter().map(|row| Ok(encoder.tokenize(&row.text)?.ids.len())).sum::<Result<usize>>()?;
        let tokens = (tokens + passages * (2 + 2 * levels)).max(1);
        // A layer has 12 × width² weights, and a training step costs 6 operations for each.
        let passes = (TUNING_BUDGET / (tokens as f64 * 72.0 * encoder.width().pow(2) as f64)) as usize;
        // Two layers through adapters cost less than one whole, and do better.
        let trainable = 2;
        let (passes, rank, encoder_rate) = if passes >= 8 { (passes, 0, 2e-4) } else { (2 * passes, 32, 1e-3) };
        // Dev scores level off by the fourth epoch, unless the rows are few.
        let epochs = (passes / trainable).clamp(3, if tokens < 30_000 { 8 } else { 4 });
        let is_narrow = encoder.width() < 512;
        Ok(Self {
            passages: if shape.by_sentence { Passages::Sentences } else { Passages::Windows },
            window: 254,
            exclusive: shape.exclusive,
            // A second frozen pass is worth its time only in a narrow encoder.
            vector_layers: if is_narrow { encoder.depth() } else { encoder.depth().saturating_sub(trainable) },
            refit: true,
            trainable,
            rank,
            inherit: true,
            losses: Losses { likelihood: 1.0, zmlce: 0.25, mlm: 0.0, alignment: 0.25, ..paper.losses },
            schedule: Schedule {
                epochs,
                batch: BatchSize::Tokens((tokens / 120).clamp(64, 2048)),
                rate: 1e-3,
                group_rates: vec![(TunedLayers::PREFIX.into(), encoder_rate), ("labels.".into(), 1e-2)],
                averaged_epochs: 1.0,
                ..Schedule::default()
            },
            share: None,
            ..paper
        })
    }

    /// For learning from a taxonomy's wordings and a few sentences for each leaf, in seconds.
    pub fn cold_start(encoder: &Encoder) -> Self {
        Self {
            passages: Passages::Sentences,
            window: 254,
            ridge: Some(0.5),
            vector_weight: 2.0,
            network: false,
            threshold: Some(0.22),
            ..Self::paper(encoder)
        }
    }

    fn paper(encoder: &Encoder) -> Self {
        Self {
            passages: Passages::Windows,
            window: 502,
            exclusive: false,
            screen: true,
            vector_layers: encoder.depth(),
            vector_weight: 1.0,
            ridge: None,
            refit: false,
            network: true,
            trainable: encoder.depth(),
            rank: 0,
            prompts: true,
            evidence: true,
            graph_layers: 2,
            inherit: false,
            temperature: 0.07,
            margin: 0.2,
            dropout: 0.1,
            losses: Losses { zmlce: 1.0, likelihood: 0.0, mlm: 1.0, ner: 1.0, alignment: 1.0, separation: 0.25 },
            schedule: Schedule {
                epochs: 30,
                rate: 1e-4,
                group_rates: vec![(TunedLayers::PREFIX.into(), 3e-5)],
                ..Schedule::default()
            },
            share: Some(1.0),
            threshold: None,
        }
    }

    pub(super) fn has_entities(&self) -> bool {
        self.network && self.evidence && self.losses.ner > 0.0
    }

    pub(super) fn check(&self) -> Result<()> {
        let Losses { zmlce, likelihood, mlm, ner, alignment, separation } = self.losses;
        let rules = [
            (self.window >= 8, "window must be at least 8"),
            (self.graph_layers <= 8, "graph_layers must be at most 8"),
            (
                self.temperature > 0.0 && self.ridge.is_none_or(|ridge| ridge > 0.0),
                "temperature and ridge must be above 0",
            ),
            ((0.0..1.0).contains(&self.dropout), "dropout must be at least 0 and below 1"),
            (
                self.share.iter().chain(&self.threshold).all(|x| (0.0..=1.0).contains(x)),
                "share and threshold must be 0 to 1",
            ),
            (
                [zmlce, likelihood, mlm, ner, alignment, separation, self.vector_weight].iter().all(|w| *w >= 0.0),
                "no weight may be negative",
            ),
            (
                zmlce + likelihood > 0.0 || self.evidence && alignment > 0.0,
                "zmlce, likelihood or alignment must teach the labels",
            ),
        ];
        rules.iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, rule)| Err(Error::Input((*rule).into())))
    }
}

/// How rows' labels relate to their sentences.
struct Shape {
    sentences: usize,
    by_sentence: bool,
    exclusive: bool,
    screen: bool,
}

impl Shape {
    fn of(rows: &[Example], outline: &Outline) -> Self {
        let rows: Vec<_> = rows.iter().filter(|row| !row.deepest().is_empty()).collect();
        let (mut sentences, mut labels, mut marked) = (0, 0, 0);
        let (mut crowded, mut several, mut starved) = (0, 0, 0);
        for row in &rows {
            let (outline, deepest) = (outline(&row.text), row.deepest());
            let all = outline.len();
            let stated = outline.iter().filter(|sentence| !sentence.statements.is_empty()).count();
            let marks_on = |span| deepest.iter().filter(|path| row.marks(path).any(|mark| mark.overlaps(span))).count();
            sentences += all;
            labels += deepest.len();
            marked += usize::from(!row.evidence.is_empty());
            several += usize::from(deepest.len() > 1);
            crowded += usize::from(deepest.len() > all || outline.iter().any(|sentence| marks_on(sentence.span) > 1));
            starved += usize::from(stated < deepest.len().min(all));
        }
        let is_rare = |count: usize| count * 50 <= rows.len();
        // With many sentences to a label and none marked, there is too little to tell which one states it.
        let by_sentence = sentences <= 3 * labels || marked * 2 > rows.len();
        Self {
            sentences,
            by_sentence,
            exclusive: is_rare(if by_sentence { crowded } else { several }),
            // Inspection notes are often worded as advice, and still labelled.
            screen: is_rare(starved),
        }
    }
}
