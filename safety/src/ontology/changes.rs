//! What a new state of the files changes: resources, the grades of stored jobs, and models.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use oxrdf::{Graph, NamedOrBlankNodeRef, TermRef, TripleRef};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tailboard_import::{ChangeKind, OntologyDiff, ResourceChange};
use tailboard_ontology::ns::{owl, skos, tb};
use tailboard_ontology::{Ontology, abbreviated};
use tailboard_reader::Reader;

use tailboard_text::{Dictionary, Folded, fold};

use super::{applied, imported};
use crate::grade::grade_moves;
use crate::{Reading, Result};

/// What making `files` the ontology would change.
pub(super) fn diff_to(reading: &Reading, files: &Graph) -> Result<OntologyDiff> {
    let changes = resource_changes(&applied(reading), files, reading.language.pick("zh", "en"));
    if changes.is_empty() {
        return Ok(OntologyDiff::default());
    }
    let mut whole = imported(reading);
    whole.extend(files);
    // Only for calls that cache nothing: caches are keyed by the stored ontology's version.
    let ontology = Arc::new(Ontology::from_graph(&whole)?);
    let after = Reading { reader: Arc::new(Reader::new(Arc::clone(&ontology))?), ontology, ..reading.clone() };
    let respelt = respelt(&reading.ontology, &after.ontology);
    Ok(OntologyDiff {
        id: None,
        changes,
        jobs: grade_moves(reading, &after)?,
        stale_models: stale_models(reading, &after.ontology, !respelt.is_empty()),
        records_to_reread: records_holding(reading, &respelt)?,
    })
}

fn resource_changes(before: &Graph, after: &Graph, language: &str) -> Vec<ResourceChange> {
    let mut by_subject = BTreeMap::<String, [Vec<TripleRef<'_>>; 2]>::new();
    for (side, (graph, other)) in [(after, before), (before, after)].into_iter().enumerate() {
        for triple in graph.iter().filter(|&triple| !other.contains(triple)) {
            by_subject.entry(abbreviated(triple.subject)).or_default()[side].push(triple);
        }
    }
    let label = |graph: &Graph, subject: NamedOrBlankNodeRef<'_>| {
        let labels = graph.objects_for_subject_predicate(subject, skos::PREF_LABEL).filter_map(|label| match label {
            TermRef::Literal(label) => Some((label.language() != Some(language), label.value().to_owned())),
            _ => None,
        });
        labels.min().map(|(_, label)| label)
    };
    let lines = |triples: &[TripleRef<'_>]| {
        triples
            .iter()
            .map(|triple| format!("{} {}", abbreviated(triple.predicate), abbreviated(triple.object)))
            .sorted()
            .collect()
    };
    let changes = by_subject.into_iter().map(|(resource, [added, removed])| {
        let subject = added.first().or(removed.first()).expect("a subject has a changed triple").subject;
        let gains = |property| added.iter().any(|triple| triple.predicate == property);
        let change = match () {
            () if before.triples_for_subject(subject).next().is_none() => ChangeKind::Added,
            () if after.triples_for_subject(subject).next().is_none() => ChangeKind::Removed,
            () if gains(tb::REPLACED_BY) => ChangeKind::Merged,
            () if gains(owl::DEPRECATED) => ChangeKind::Retired,
            () => ChangeKind::Changed,
        };
        let label = label(after, subject).or_else(|| label(before, subject));
        ResourceChange { resource, label, change, added: lines(&added), removed: lines(&removed) }
    });
    changes.collect()
}

/// The folded spellings that do not name the same term in both. A merge alone changes none: it resolves when queried.
fn respelt(before: &Ontology, after: &Ontology) -> Vec<String> {
    let spellings = |ontology: &Ontology| -> FxHashSet<(String, String)> {
        let terms = ontology.vocabulary.terms().iter().filter(|term| !term.retired || term.replaced_by.is_some());
        terms.flat_map(|term| term.spellings().map(|spelling| (fold(spelling), term.iri.clone()))).collect()
    };
    spellings(before).symmetric_difference(&spellings(after)).map(|(spelling, _)| spelling.clone()).collect()
}

fn records_holding(reading: &Reading, spellings: &[String]) -> Result<usize> {
    if spellings.is_empty() {
        return Ok(0);
    }
    let dictionary =
        Dictionary::new(spellings.iter().map(|spelling| (spelling, ()))).map_err(tailboard_ontology::Error::from)?;
    let texts = reading.pairs(tb::TEXT);
    Ok(texts.par_iter().filter(|(_, text)| !dictionary.find(&Folded::new(reading.text(*text))).is_empty()).count())
}

fn stale_models(reading: &Reading, after: &Ontology, vocabulary_changes: bool) -> Vec<String> {
    let before = &*reading.ontology;
    let types = |ontology: &Ontology| {
        ontology.entity_types.iter().map(|found| (found.name.clone(), found.record_class.clone())).collect_vec()
    };
    let causes = |ontology: &Ontology| {
        let causes = ontology.taxonomy.causes().iter().cloned();
        causes.map(|cause| (cause.iri, cause.parent, cause.label, cause.definition, cause.cues)).collect_vec()
    };
    let causes_change = causes(before) != causes(after);
    let is_stale = |name: &String| match name.split('-').next() {
        Some("entities") => vocabulary_changes || types(before) != types(after),
        Some("causes") => causes_change,
        _ => vocabulary_changes,
    };
    let folders = std::fs::read_dir(reading.workspace.folder().join("models")).into_iter().flatten().flatten();
    let own = folders.map(|folder| folder.file_name().to_string_lossy().into_owned()).filter(is_stale).sorted();
    own.map(|name| format!("models/{name}")).chain(causes_change.then(|| "the starter cause model".into())).collect()
}
