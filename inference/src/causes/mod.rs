//! The classifier of accident causes: label paths, each with the sentences behind it.
//!
//! What a report asserts is cut into passages, and two models score every passage: a `kernel` model over n-grams and
//! frozen vectors, and the prompted [network] of the EG-HPT paper. A label's score is the best of its passages' mixed
//! scores, so its evidence is what decided it.

mod attribution;
mod decode;
mod deletion;
mod examples;
#[doc(hidden)]
pub mod graph;
mod kernel;
#[doc(hidden)]
pub mod losses;
mod network;
mod objective;
mod report;
mod scores;
mod settings;
mod train;
mod tree;
mod views;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_text::{Dictionary, Entity, Folded, Progress, Quiet, Span};

pub use self::decode::{Decision, Evidence, Prediction};
use self::decode::{Reading, Readings};
pub use self::deletion::Faithfulness;
pub use self::examples::{Example, Label, LabelName, LabelPath, Marked};
use self::kernel::{Kernel, KernelSize};
use self::network::Network;
use self::report::Report;
pub use self::report::{Outline, Sentence};
pub use self::scores::{Evaluation, LevelScores, Scores};
pub use self::settings::{Losses, Passages, Settings};
pub use self::train::Material;
use self::tree::Tree;
use self::views::{View, Views};
use crate::nn::TokenSpan;
use crate::training::fill;
use crate::{Encoder, Error, ModelFolder, Result};

/// The kind in the manifest of a classifier's folder.
pub const KIND: &str = "causes";
/// Changes whenever the same material would train another model, so that cached ones are made afresh.
pub const REVISION: &str = "1";
/// The most evidence of one label.
pub const MAX_EVIDENCE: usize = 5;
/// The bytes of text whose states are in memory at once, unless one report is longer.
const GROUP_BYTES: usize = 48_000;

/// Everything of a model but its weights.
#[derive(Serialize, Deserialize)]
struct Description {
    settings: Settings,
    tree: Tree,
    /// The entity types, sorted, and phrases that always have one.
    kinds: Vec<String>,
    lexicon: Vec<(String, usize)>,
    kernel: KernelSize,
    /// For the whole model, then for the kernel model and the network by themselves.
    decisions: [Decision; 3],
    dev: Option<Evaluation>,
}

/// Turns texts into what the models take.
struct Reader {
    encoder: Encoder,
    settings: Settings,
    lexicon: Dictionary<usize>,
    outline: Outline,
}

impl Reader {
    fn new(encoder: &Encoder, outline: &Outline, settings: &Settings, lexicon: &[(String, usize)]) -> Result<Self> {
        let lexicon = Dictionary::new(lexicon.iter().cloned()).map_err(|error| Error::Input(error.to_string()))?;
        Ok(Self { encoder: encoder.clone(), settings: settings.clone(), lexicon, outline: outline.clone() })
    }

    fn report(&self, text: &str, statements: &[Span]) -> Result<Report> {
        let mut report = Report::new(text, statements, &self.settings, &self.encoder)?;
        let folded = Folded::new(text);
        let listed = self.lexicon.find_overlapping(&folded).into_iter().map(|hit| (hit.span, *hit.value));
        report.set_entities(listed);
        Ok(report)
    }

    fn whole_report(&self, text: &str) -> Result<Report> {
        self.report(text, &report::readable((self.outline)(text), self.settings.screen))
    }

    /// Runs the frozen layers: the network's states go into the reports, and each passage's views come back.
    fn encode(&self, reports: &mut [Report], progress: &dyn Progress) -> Result<Vec<Vec<Views>>> {
        let Self { encoder, settings, .. } = self;
        let states = report::states(reports, encoder, settings.vector_layers, progress)?;
        let views = |(report, states): (&Report, &Vec<_>)| {
            states
                .par_iter()
                .enumerate()
                .map(|(passage, states)| Views::new(report, passage, states, settings))
                .collect()
        };
        let views = reports.par_iter().zip(&states).map(views).collect();
        if settings.network {
            let frozen = encoder.depth().saturating_sub(settings.trainable);
            let states = if frozen == settings.vector_layers {
                states
            } else {
                report::states(reports, encoder, frozen, progress)?
            };
            reports.iter_mut().zip(states).for_each(|(report, states)| report.states = states);
        }
        Ok(views)
    }
}

/// The kernel model's reading of each report.
fn kernel_readings(kernel: &Kernel, views: &[Vec<Views>], labels: usize) -> Vec<Reading> {
    let all = views.iter().flatten().flat_map(|views| [&views.whole].into_iter().chain(&views.parts));
    let scores = kernel.scores(&all.collect::<Vec<&View>>());
    let mut rows = scores.chunks(labels);
    let read = |views: &Vec<Views>| {
        let mut reading = Reading::default();
        for views in views {
            let whole = rows.next().expect("a row for each view");
            reading.passages.extend(whole);
            match views.parts.len() {
                0 => reading.pieces.extend(whole),
                parts => reading.pieces.extend(rows.by_ref().take(parts).flatten()),
            }
        }
        reading
    };
    views.iter().map(read).collect()
}

/// A trained model of causes.
pub struct Classifier {
    description: Description,
    reader: Reader,
    kernel: Kernel,
    network: Option<Network>,
    version: String,
}

impl Classifier {
    /// Loads a model on the encoder that it was trained on.
    pub fn open(folder: &ModelFolder, encoder: &Encoder, outline: &Outline) -> Result<Self> {
        let (description, encoder): (Description, _) = (folder.description(KIND)?, folder.adopt(encoder)?);
        let (Description { settings, tree, kinds, lexicon, kernel, .. }, params) = (&description, folder.params()?);
        Ok(Self {
            reader: Reader::new(&encoder, outline, settings, lexicon)?,
            kernel: Kernel::load(&params, *kernel, encoder.width(), tree.len(), settings)?,
            network: settings
                .network
                .then(|| Network::new(settings, tree, kinds.len(), &encoder, &params))
                .transpose()?,
            version: folder.manifest.version.clone(),
            description,
        })
    }

    /// The fingerprint to store with each cause.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn settings(&self) -> &Settings {
        &self.description.settings
    }

    /// The rule that the dev rows chose.
    pub fn decision(&self) -> Decision {
        self.description.decisions[0]
    }

    /// Its scores on the dev rows, from before it could learn any of them.
    pub fn dev_scores(&self) -> Option<&Evaluation> {
        self.description.dev.as_ref()
    }

    /// The training rows with this label or one below it; `None` if the model does not know the label.
    pub fn examples(&self, label: &[String]) -> Option<usize> {
        let tree = &self.description.tree;
        tree.find(label).map(|node| tree.nodes[node].examples)
    }

    /// The leaves that it knows from their wordings alone.
    pub fn leaves_without_examples(&self) -> Vec<&LabelPath> {
        let tree = &self.description.tree;
        let leaves = (0..tree.len()).filter(|&node| tree.is_leaf(node)).map(|node| &tree.nodes[node]);
        leaves.filter(|leaf| leaf.examples == 0).map(|leaf| &leaf.path).collect()
    }

    /// The causes of each text, of any length. A text's answer does not depend on the others.
    pub fn predict(&self, texts: &[&str], progress: &dyn Progress) -> Result<Vec<Prediction>> {
        let Description { tree, kinds, .. } = &self.description;
        self.each(texts, progress, |report, readings, entities| {
            let entity = |found: &TokenSpan| Entity {
                span: report.span_of(found.start..found.end),
                kind: kinds[found.kind].clone(),
                score: None,
            };
            Prediction {
                entities: entities.iter().map(entity).collect(),
                ..self.decision().predict(report, readings, tree)
            }
        })
    }

    /// Scores the model and each of its parts on labelled rows.
    pub fn evaluate(&self, rows: &[Example], progress: &dyn Progress) -> Result<Evaluation> {
        Example::check_all(rows, "the")?;
        let Description { tree, decisions, .. } = &self.description;
        let texts: Vec<&str> = rows.iter().map(|row| row.text.as_str()).collect();
        let predictions = self
            .each(&texts, progress, |report, readings, _| decisions.map(|rule| rule.predict(report, readings, tree)))?;
        Ok(evaluation(rows, &predictions, tree, self.network.is_some()))
    }

    fn each<T>(
        &self,
        texts: &[&str],
        progress: &dyn Progress,
        answer: impl Fn(&Report, &Readings, &[TokenSpan]) -> T,
    ) -> Result<Vec<T>> {
        progress.stage("Reading causes", texts.len() as u64);
        let mut answers = Vec::with_capacity(texts.len());
        for group in fill(texts.iter().copied(), GROUP_BYTES, str::len) {
            if progress.cancelled() {
                return Err(Error::Cancelled);
            }
            let mut reports =
                group.par_iter().map(|text| self.reader.whole_report(text)).collect::<Result<Vec<_>>>()?;
            let read = self.read(&mut reports, progress)?;
            answers.extend(
                reports.iter().zip(&read).map(|(report, (readings, entities))| answer(report, readings, entities)),
            );
            progress.advance(group.len() as u64);
        }
        Ok(answers)
    }

    fn read(&self, reports: &mut [Report], progress: &dyn Progress) -> Result<Vec<(Readings, Vec<TokenSpan>)>> {
        let views = self.reader.encode(reports, &Quiet(progress))?;
        let kernel = kernel_readings(&self.kernel, &views, self.description.tree.len());
        joined(kernel, self.network.as_ref(), reports)
    }
}

/// Adds the network's readings, and the entities that it finds, to the kernel model's.
fn joined(
    kernel: Vec<Reading>,
    network: Option<&Network>,
    reports: &[Report],
) -> Result<Vec<(Readings, Vec<TokenSpan>)>> {
    let read = network.map(|network| network.read(&reports.iter().collect::<Vec<_>>())).transpose()?;
    let mut read = read.into_iter().flatten();
    let join = |kernel| {
        let (network, entities) = read.next().unzip();
        (Readings { kernel, network }, entities.unwrap_or_default())
    };
    Ok(kernel.into_iter().map(join).collect())
}

fn evaluation(rows: &[Example], predictions: &[[Prediction; 3]], tree: &Tree, has_network: bool) -> Evaluation {
    let frequency = |label: &[String]| tree.find(label).map_or(0, |node| tree.nodes[node].examples);
    let scores = |part: usize| {
        Scores::new(rows, &predictions.iter().map(|row| row[part].clone()).collect::<Vec<_>>(), frequency)
    };
    Evaluation { model: scores(0), kernel: scores(1), network: has_network.then(|| scores(2)) }
}
