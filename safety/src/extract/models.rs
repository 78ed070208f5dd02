//! The extractors of a workspace: its own where it has trained one, and otherwise the starter models.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tailboard_inference::entities::{Extractor, Material, REVISION, Settings, Term};
use tailboard_inference::{Encoder, ModelFolder};
use tailboard_ingest::Source;
use tailboard_ingest::annotations::read_annotations;
use tailboard_ontology::{Ontology, starter_files, starter_graph};
use tailboard_text::{Annotated, Language, Progress};

use super::Findings;
use crate::records::{RecordKind, Row};
use crate::{Error, Reading, Result, Workspace};

/// Adds what the extractors read to the dictionary's `findings` of `rows`, which are all of one kind.
pub(super) fn read(reading: &Reading, rows: &[&Row], findings: &mut [Findings], progress: &dyn Progress) -> Result<()> {
    let texts = rows.iter().map(|row| row.text.as_str()).filter(|text| text.chars().any(char::is_alphabetic)).unique();
    let mut by_language = texts.into_group_map_by(|&text| Language::of([text]));
    for language in [Language::Chinese, Language::English] {
        let Some(texts) = by_language.remove(&language) else { continue };
        let Some(extractor) = extractor(reading, rows[0].kind, language, progress)? else { continue };
        let read: FxHashMap<_, _> = texts.iter().copied().zip(extractor.extract(&texts, progress)?).collect();
        rows.par_iter().zip(&mut *findings).for_each(|(row, findings)| {
            if let Some(read) = read.get(row.text.as_str()) {
                super::join::join(&reading.reader, row, read, extractor.version(), findings);
            }
        });
    }
    Ok(())
}

/// The starter examples for these records, which exist in Chinese only.
fn starter_file(workspace: &Workspace, kind: RecordKind, language: Language) -> Option<&'static str> {
    workspace
        .options()
        .assets
        .get(&format!("data/starter/{}s.jsonl", kind.name()))
        .filter(|_| language == Language::Chinese)
}

pub(crate) fn starter_examples(workspace: &Workspace, kind: RecordKind, language: Language) -> Result<Vec<Annotated>> {
    let Some(file) = starter_file(workspace, kind, language) else { return Ok(Vec::new()) };
    Ok(read_annotations(&Source::new("starter examples", file.into())?)?.rows)
}

/// The starter model, trained once for each user and encoder. It learns from the shipped vocabulary, not the
/// workspace's, so that no edit of a term sets off training.
pub(crate) fn starter_extractor(
    workspace: &Workspace,
    kind: RecordKind,
    language: Language,
    encoder: &Encoder,
    progress: &dyn Progress,
) -> Result<Option<ModelFolder>> {
    let Some(file) = starter_file(workspace, kind, language) else { return Ok(None) };
    let vocabulary = starter_files().find(|(name, _)| *name == "vocabulary.ttl").map_or("", |(_, text)| text);
    let depth = encoder.depth().to_string();
    let inputs = [REVISION, encoder.identity(), &depth, file, vocabulary].map(str::as_bytes);
    let train = |folder: &Path| -> Result<()> {
        progress.note(&format!("Training the starter extractor for {}s; later workspaces reuse it", kind.name()));
        let rows = starter_examples(workspace, kind, language)?;
        let terms = listed_terms(&Ontology::from_graph(&starter_graph())?, language);
        let material = Material { rows: &rows, terms: &terms, ..Material::default() };
        Ok(Extractor::train(material, encoder, &Settings::starter(&rows, encoder)?, folder, progress).map(drop)?)
    };
    let in_cache = |folder: &Path| match train(folder) {
        Err(Error::Model(error)) => Err(error),
        trained => trained.map_err(|error| tailboard_inference::Error::Input(error.to_string())),
    };
    Ok(Some(ModelFolder::cached(&format!("entities-{}", kind.name()), &inputs, in_cache)?))
}

/// The extractor that reads these records, if there is one for their language.
pub fn extractor(
    reading: &Reading,
    kind: RecordKind,
    language: Language,
    progress: &dyn Progress,
) -> Result<Option<Arc<Extractor>>> {
    let workspace = &reading.workspace;
    let own = workspace.extractor_folder(kind, language);
    // Another process may replace the model while a server runs.
    let replaced = own.metadata().and_then(|folder| folder.modified()).ok();
    if replaced.is_none() && starter_file(workspace, kind, language).is_none() {
        return Ok(None);
    }
    let load = || {
        let encoder = reading.record_encoder(language, progress)?;
        let starter =
            if replaced.is_none() { starter_extractor(workspace, kind, language, &encoder, progress)? } else { None };
        let mut extractor = Extractor::open(&starter.map_or_else(|| ModelFolder::open(&own), Ok)?, &encoder)?;
        extractor.list_terms(&listed_terms(&reading.ontology, language))?;
        Ok(extractor)
    };
    reading.cached_model(&format!("{} {}", kind.name(), language.tag()), replaced, load).map(Some)
}

/// The vocabulary's spellings that texts in `language` can hold, each with its term's kind as its class.
pub(super) fn listed_terms(ontology: &Ontology, language: Language) -> Vec<Term> {
    let mut terms = Vec::new();
    for term in ontology.vocabulary.terms() {
        let usable = |text: &&str| text.is_ascii() || language == Language::Chinese;
        terms.extend(
            term.spellings().filter(usable).map(|text| Term { text: text.to_owned(), class: term.kind_iri.clone() }),
        );
    }
    terms
}
