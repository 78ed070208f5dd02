//! Training a workspace's own extractor, which replaces the current one only if it scores at least as well.

use std::fs;
use std::path::Path;

use serde::Serialize;
use tailboard_inference::entities::{Evaluation, Extractor, Material, Settings, Term, hold_out};
use tailboard_inference::training::Preset;
use tailboard_ontology::ns::tb;
use tailboard_text::{Annotated, Language, Progress};

use super::models::listed_terms;
use crate::records::{History, RecordKind, Subject, digest};
use crate::{Error, Reading, Result, Role, depth_of};

/// The most stored texts that terms are mined from.
const CORPUS_TEXTS: usize = 10_000;

/// What to train an extractor on, beside the starter examples, the reviewed records and the vocabulary.
#[derive(Clone, Debug, Default)]
pub struct Retraining {
    pub kind: RecordKind,
    pub rows: Vec<Annotated>,
    /// The rows to compare the models on; by default a tenth of the user's.
    pub dev: Option<Vec<Annotated>>,
    pub terms: Vec<Term>,
    pub corpus: Vec<String>,
    pub preset: Preset,
    /// The encoder's layers, in place of the preset's.
    pub depth: Option<usize>,
    /// Replace the current model whatever the scores.
    pub force: bool,
}

/// How a new extractor compares with the current one.
#[derive(Clone, Debug, Serialize)]
pub struct Retrained {
    pub version: String,
    pub dev: Option<Evaluation>,
    /// The scores of the model that was current, on the same rows.
    pub current: Option<Evaluation>,
    pub installed: bool,
}

/// Trains an extractor for one kind of record. `adjust` may change the preset's settings.
pub fn retrain(
    reading: &Reading,
    request: Retraining,
    adjust: impl FnOnce(Settings) -> Result<Settings>,
    progress: &dyn Progress,
) -> Result<Retrained> {
    reading.actor.require(Role::Editor)?;
    let Retraining { kind, mut rows, dev, mut terms, mut corpus, preset, depth, force } = request;
    check_types(reading, kind, rows.iter().chain(dev.iter().flatten()))?;
    rows.extend(reviewed_records(reading, kind)?);
    if rows.is_empty() {
        return Err(Error::Invalid(
            "there is nothing new to learn: give labelled rows, or review some entities".into(),
        ));
    }
    let language = Language::of(rows.iter().map(|row| row.text.as_str()));
    let (mut rows, dev) = match dev {
        Some(dev) => (rows, dev),
        None => hold_out(rows),
    };
    if dev.is_empty() && !force {
        return Err(Error::Invalid(
            "there are too few rows to compare two models on; give --dev FILE, or --force".into(),
        ));
    }
    let workspace = &reading.workspace;
    // A forced model must be able to replace one that no longer loads.
    let current = match crate::extract::extractor(reading, kind, language, progress) {
        Err(_) if force => None,
        current => current?.filter(|_| !dev.is_empty()).map(|model| model.evaluate(&dev, progress)).transpose()?,
    };

    rows.extend(crate::extract::starter_examples(workspace, kind, language)?);
    terms.extend(listed_terms(&reading.ontology, language));
    let stored = reading.records(kind).into_iter().filter_map(|record| reading.value(record, tb::TEXT));
    corpus.extend(stored.take(CORPUS_TEXTS).map(str::to_owned));
    let encoder = reading.record_encoder(language, progress)?;
    // The quick preset shares the pass that gives the records their vectors.
    let usual = if preset == Preset::Quick { encoder.depth() } else { depth_of(preset) };
    let encoder = encoder.with_depth(depth.unwrap_or(usual));
    // The next model is compared with this one on the same dev rows.
    let settings = adjust(Settings { refit: false, ..Settings::new(preset, &rows, &encoder)? })?;
    let folder = workspace.extractor_folder(kind, language);
    let candidate = folder.with_extension("candidate");
    let material = Material { rows: &rows, dev: &dev, terms: &terms, corpus: &corpus };
    let model = Extractor::train(material, &encoder, &settings, &candidate, progress)?;

    let overall = |scores: Option<&Evaluation>| scores.map(|scores| scores.model.overall());
    let installed = force || overall(model.dev_scores()) >= overall(current.as_ref());
    if installed {
        install(&candidate, &folder)?;
    }
    Ok(Retrained { version: model.version().to_owned(), dev: model.dev_scores().cloned(), current, installed })
}

/// Puts a new model in place, and keeps the one that was there beside it.
pub(crate) fn install(candidate: &Path, folder: &Path) -> Result<()> {
    let previous = folder.with_extension("previous");
    if folder.exists() {
        if previous.exists() {
            fs::remove_dir_all(&previous).map_err(Error::io(&previous))?;
        }
        fs::rename(folder, &previous).map_err(Error::io(folder))?;
    }
    fs::rename(candidate, folder).map_err(Error::io(folder))
}

fn check_types<'a>(reading: &Reading, kind: RecordKind, rows: impl Iterator<Item = &'a Annotated>) -> Result<()> {
    let types = reading.ontology.entity_types.iter().filter(|known| known.record_class == kind.class().as_str());
    let names: Vec<&str> = types.map(|known| known.name.as_str()).collect();
    match rows.flat_map(|row| &row.annotation.entities).find(|entity| !names.contains(&entity.kind.as_str())) {
        Some(entity) => Err(Error::Invalid(format!(
            "{} is not an entity type of {}s, which have {}; choose another --kind, or add the type to the ontology",
            entity.kind,
            kind.name(),
            names.join(", ")
        ))),
        None => Ok(()),
    }
}

/// The records in which a person decided on an entity, labelled as they stand after those decisions.
fn reviewed_records(reading: &Reading, kind: RecordKind) -> Result<Vec<Annotated>> {
    let mut rows = Vec::new();
    for record in reading.records(kind) {
        let history = History::load(reading, reading.text(record))?;
        let Some(text) = history.row().map(|row| row.text.clone()) else { continue };
        if !history
            .decisions
            .iter()
            .any(|made| matches!(made.subject, Subject::Mention { .. }) && made.text == digest(&text))
        {
            continue;
        }
        rows.push(Annotated { text, annotation: history.reviewed().annotation() });
    }
    Ok(rows)
}
