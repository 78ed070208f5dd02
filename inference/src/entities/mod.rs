//! The trained extractor of entities and relations.
//!
//! A text becomes a [`Document`] of tokens, cut into overlapping windows. Each window's frozen states and
//! [features](features::Features) go through the [`Network`], and [decoding](decode) joins the windows again.

mod decode;
mod document;
mod features;
mod mentions;
mod network;
mod relations;
mod schema;
mod scores;
mod settings;
mod thresholds;
mod train;
mod vocabulary;

use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_text::{Annotated, Annotation, Entity, Progress, Quiet};

use self::decode::ReadText;
use self::document::Document;
use self::features::Reader;
use self::mentions::{Mentions, Seen, Stretch, leftmost_longest, stretches};
use self::network::{Input, Network};
use self::schema::Schema;
pub use self::scores::{Evaluation, Scores, Tally};
pub use self::settings::{Decoder, Settings, Source};
pub use self::thresholds::Thresholds;
pub use self::train::{Material, Term, hold_out};
use self::vocabulary::{Vectors, Vocabulary};
use crate::encoder::Window;
use crate::pool::in_pool;
use crate::training::fill;
use crate::{Encoder, Error, ModelFolder, Result};

/// The kind in the manifest of an extractor's folder.
pub const KIND: &str = "entities";

/// Changes whenever the same material would train another model, so that cached models are trained again.
pub const REVISION: &str = "4";

/// The tokens that go through the network together.
const BATCH_TOKENS: usize = 512;
/// The bytes of text whose features and states are in memory at once.
const GROUP_BYTES: usize = 24_000;

/// Everything of a model but its weights.
#[derive(Serialize, Deserialize)]
struct Description {
    settings: Settings,
    schema: Schema,
    thresholds: Thresholds,
    dev: Option<Evaluation>,
    vocabulary: Vocabulary,
    mentions: Mentions,
}

/// What the training rows know of the stretches of one text.
type Knowledge<'a> = Box<dyn Fn(&Stretch) -> Seen + 'a>;

/// A trained model of entities, and of relations if its rows had any.
pub struct Extractor {
    description: Description,
    network: Network,
    encoder: Encoder,
    version: String,
}

impl Extractor {
    /// Loads the model in a folder, with its encoder.
    pub fn load(path: &Path, progress: &dyn Progress) -> Result<Self> {
        let folder = ModelFolder::open(path)?;
        Self::open(&folder, &folder.encoder(progress)?)
    }

    /// Loads a model on the encoder that it was trained on.
    pub fn open(folder: &ModelFolder, encoder: &Encoder) -> Result<Self> {
        let (description, encoder): (Description, _) = (folder.description(KIND)?, folder.adopt(encoder)?);
        let network = Network::new(&description, &Vectors::default(), &encoder, &folder.params()?)?;
        Ok(Self { description, network, encoder, version: folder.manifest.version.clone() })
    }

    /// The fingerprint to store with each span.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The entity types, sorted.
    pub fn kinds(&self) -> &[String] {
        &self.description.schema.kinds
    }

    /// The settings that it was trained with.
    pub fn settings(&self) -> &Settings {
        &self.description.settings
    }

    /// The thresholds that the dev rows chose.
    pub fn thresholds(&self) -> Thresholds {
        self.description.thresholds
    }

    /// Its scores on the dev rows, if it had any.
    pub fn dev_scores(&self) -> Option<&Evaluation> {
        self.description.dev.as_ref()
    }

    /// Replaces the listed terms that it was trained with. A new term of a known class counts at once, without training.
    pub fn list_terms(&mut self, terms: &[Term]) -> Result<()> {
        if self.description.settings.has(Source::DomainLexicon) {
            self.description.vocabulary.list(terms, &self.encoder)?;
        }
        Ok(())
    }

    /// The entities and relations of each text, of any length. A text's answer does not depend on the others.
    pub fn extract(&self, texts: &[&str], progress: &dyn Progress) -> Result<Vec<Annotation>> {
        progress.stage("Extracting", texts.len() as u64);
        let mut annotations = Vec::with_capacity(texts.len());
        for group in fill(texts.iter().copied(), GROUP_BYTES, str::len) {
            annotations.extend(in_pool(|| self.annotate(&group, progress))?);
            progress.advance(group.len() as u64);
        }
        Ok(annotations)
    }

    fn annotate(&self, texts: &[&str], progress: &dyn Progress) -> Result<Vec<Annotation>> {
        let documents = self.documents(texts)?;
        let documents: Vec<_> = documents.iter().collect();
        let inputs = self.new_inputs(&documents, &Quiet(progress))?;
        let read = self.read(&documents, &inputs, progress)?;
        read.par_iter()
            .map(|text| text.annotation(&self.network, &self.description, self.description.thresholds))
            .collect()
    }

    /// Scores the model on labelled rows, beside a dictionary of its training rows' entities.
    pub fn evaluate(&self, rows: &[Annotated], progress: &dyn Progress) -> Result<Evaluation> {
        let texts: Vec<_> = rows.iter().map(|row| row.text.as_str()).collect();
        Ok(self.evaluation(rows, &self.documents(&texts)?.iter().collect::<Vec<_>>(), &self.extract(&texts, progress)?))
    }

    fn documents(&self, texts: &[&str]) -> Result<Vec<Document>> {
        texts.par_iter().map(|text| Document::new(text, &self.encoder)).collect()
    }

    /// The windows of texts that were not among the training rows.
    fn new_inputs(&self, documents: &[&Document], progress: &dyn Progress) -> Result<Vec<Vec<Input>>> {
        // A relation may join two sentences, but an entity lies in one.
        let cover = |document: &Document| match self.description.schema.links.is_empty() {
            true => self.encoder.sentence_windows(&document.ids),
            false => self.encoder.windows(document.len()),
        };
        self.inputs(documents, &cover, &|_| Box::new(|stretch| self.description.mentions.seen(stretch)), progress)
    }

    /// Each document's windows. One without tokens has none.
    fn inputs<'a>(
        &self,
        documents: &[&Document],
        cover: &(dyn Fn(&Document) -> Vec<Window> + Sync),
        knowledge: &(dyn Fn(usize) -> Knowledge<'a> + Sync),
        progress: &dyn Progress,
    ) -> Result<Vec<Vec<Input>>> {
        let Description { settings, vocabulary, schema, .. } = &self.description;
        let reader = Reader { settings, vocabulary, longest: schema.longest };
        let windows = |document: &Document| cover(document).into_iter().filter(|w| !w.tokens.is_empty());
        let frame = |document: &&Document| {
            windows(document).map(|w| self.encoder.frame(&document.ids[w.tokens])).collect::<Vec<_>>()
        };
        let read = |(index, document): (usize, &&Document)| {
            let seen = knowledge(index);
            windows(document).map(|window| reader.read(document, window.tokens, &seen)).collect::<Vec<_>>()
        };
        let framed: Vec<_> = documents.iter().flat_map(frame).collect();
        let (states, features) = rayon::join(
            || self.encoder.states(&framed, self.network.tuned.frozen(), progress),
            || documents.par_iter().enumerate().map(read).collect::<Vec<_>>(),
        );
        let mut states = states?.into_iter();
        let assemble = |(document, features): (&&Document, Vec<_>)| {
            let parts = windows(document).zip(features).zip(&mut states);
            parts
                .map(|((window, features), states)| Input {
                    breaks: document.breaks[window.tokens.clone()].to_vec(),
                    window,
                    states,
                    features,
                })
                .collect()
        };
        Ok(documents.iter().zip(features).map(assemble).collect())
    }

    fn read<'a>(
        &self,
        documents: &[&'a Document],
        inputs: &'a [Vec<Input>],
        progress: &dyn Progress,
    ) -> Result<Vec<ReadText<'a>>> {
        let batches = fill(inputs.iter().flatten(), BATCH_TOKENS, |input| input.window.tokens.len());
        let read =
            |batch: &Vec<&Input>| if progress.cancelled() { Err(Error::Cancelled) } else { self.network.read(batch) };
        let mut readings = batches.par_iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let text = |(document, inputs): (&&'a Document, &'a Vec<Input>)| ReadText {
            document,
            inputs,
            readings: readings.by_ref().take(inputs.len()).collect(),
        };
        Ok(documents.iter().zip(inputs).map(text).collect())
    }

    fn evaluation(&self, rows: &[Annotated], documents: &[&Document], predicted: &[Annotation]) -> Evaluation {
        let labelled = || rows.iter().map(|row| &row.annotation);
        let unseen = |(annotation, document): (&Annotation, &&Document)| Annotation {
            entities: annotation.entities.iter().filter(|e| !self.has_seen(document, e)).cloned().collect(),
            relations: Vec::new(),
        };
        let unseen_labels: Vec<_> = labelled().zip(documents).map(unseen).collect();
        let unseen_predictions: Vec<_> = predicted.iter().zip(documents).map(unseen).collect();
        let looked_up: Vec<_> = documents.iter().map(|document| self.look_up(document)).collect();
        Evaluation {
            model: Scores::new(labelled().zip(predicted)),
            unseen: Scores::new(unseen_labels.iter().zip(&unseen_predictions)).entities,
            dictionary: Scores::new(labelled().zip(&looked_up)).entities,
        }
    }

    /// Whether the entity's text was an entity in the training rows.
    fn has_seen(&self, document: &Document, entity: &Entity) -> bool {
        document.tokens_of(entity.span).is_some_and(|at| self.description.mentions.was_entity(document.key(at)))
    }

    /// The baseline: the leftmost-longest of the stretches that were mostly entities in training.
    fn look_up(&self, document: &Document) -> Annotation {
        let Description { mentions, schema, .. } = &self.description;
        let known =
            stretches(document, 0..document.len(), schema.longest).filter(|stretch| mentions.was_entity(stretch.key));
        let known: Vec<_> = known
            .map(|stretch| (mentions.seen(&stretch), stretch.tokens))
            .filter(|(seen, _)| seen.is_reliable())
            .collect();
        let entity = |tokens: std::ops::Range<usize>| {
            let kind = mentions
                .seen(&Stretch { key: document.key(tokens.clone()), tokens: tokens.clone(), short: false })
                .kind?;
            Some(Entity { span: document.span_of(tokens), kind: schema.kinds[kind].clone(), score: None })
        };
        let chosen = leftmost_longest(known.iter().map(|(_, tokens)| tokens));
        Annotation { entities: chosen.into_iter().filter_map(entity).collect(), relations: Vec::new() }
    }
}
