//! The knowledge engineer's tools: check the workspace's Turtle files, see what they would change, and apply them.
//!
//! The files are the source. The store holds them as last applied, beside the rules and scales that imports added.

mod apply;
mod changes;
mod sheets;
#[cfg(test)]
mod tests;

use async_graphql::SimpleObject;
use itertools::Itertools;
use oxrdf::{Graph, NamedOrBlankNodeRef};
use serde::{Deserialize, Serialize};
use tailboard_ontology::{Diagnostic, OntologyFiles, abbreviated, write_turtle};
use tailboard_text::message;

pub use self::apply::apply;
pub(crate) use self::apply::{restore_files, revert};
use self::changes::diff_to;
pub(crate) use self::sheets::Concepts;
pub use self::sheets::{ConceptKind, concept_sheet};
use crate::reading::ontology_graph;
use crate::records::RecordKind;
use crate::{Error, Reading, Result, graphs};
pub use tailboard_import::{ChangeKind, GradeMove, OntologyDiff, ResourceChange};
use tailboard_workspace::ontology_folder::{self as folder, Texts};

/// The outcome of checking the workspace's ontology files.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct OntologyCheck {
    /// No problem is an error, so the files can be applied.
    pub ok: bool,
    pub problems: Vec<OntologyProblem>,
}

/// One fault of the ontology, or one warning.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct OntologyProblem {
    /// Within the workspace; null for what an import or the stored records bring.
    pub file: Option<String>,
    pub line: Option<usize>,
    pub is_error: bool,
    pub cause: String,
    pub remedy: String,
}

impl std::fmt::Display for OntologyProblem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { file, line, is_error, cause, remedy } = self.clone();
        Diagnostic { file, line, is_error, cause, remedy }.fmt(f)
    }
}

/// Checks the files as they are on disk, against each other, the imported rules and the stored records.
pub fn check(reading: &Reading) -> Result<OntologyCheck> {
    let problems = examine(reading, &folder::read(&reading.workspace)?).1;
    let problems = problems.into_iter().map(|Diagnostic { file, line, is_error, cause, remedy }| OntologyProblem {
        file,
        line,
        is_error,
        cause,
        remedy,
    });
    let problems = problems.collect_vec();
    Ok(OntologyCheck { ok: problems.iter().all(|problem| !problem.is_error), problems })
}

/// What applying the files would change. It fails if they have errors.
pub fn diff(reading: &Reading) -> Result<OntologyDiff> {
    diff_to(reading, &checked(reading, &folder::read(&reading.workspace)?)?.graph())
}

/// The ontology in force, with what imports added, as Turtle that is the same text for the same triples.
pub fn export_turtle(reading: &Reading) -> String {
    write_turtle(&ontology_graph(&reading.snapshot))
}

/// The files as last applied.
fn applied(reading: &Reading) -> Graph {
    reading.graph(graphs::ontology().as_ref()).collect()
}

/// What imports added to the ontology outside its files.
fn imported(reading: &Reading) -> Graph {
    let names = reading.view.graphs().map(|graph| oxrdf::NamedNodeRef::new_unchecked(reading.text(graph)));
    let names = names.filter(|&name| graphs::is_ontology(name.into()) && name != graphs::ontology());
    names.flat_map(|name| reading.graph(name)).collect()
}

fn examine(reading: &Reading, texts: &Texts) -> (Option<OntologyFiles>, Vec<Diagnostic>) {
    match OntologyFiles::parse(texts) {
        Ok(files) => {
            let mut problems = tailboard_ontology::check(&files, &imported(reading));
            problems.extend(still_in_use(reading, &files.graph()));
            (Some(files), problems)
        }
        Err(errors) => (None, errors),
    }
}

/// The files, if they have no error.
fn checked(reading: &Reading, texts: &Texts) -> Result<OntologyFiles> {
    let (files, problems) = examine(reading, texts);
    let errors = problems.iter().filter(|problem| problem.is_error).collect_vec();
    files.filter(|_| errors.is_empty()).ok_or_else(|| {
        Error::Invalid(message!(
            "本体有 {} 处错误，没有任何改动\n{}",
            "the ontology has {} error(s), and nothing was changed\n{}",
            errors.len(),
            errors.iter().take(20).join("\n")
        ))
    })
}

/// An error for each resource that the files no longer hold and that records link to.
fn still_in_use(reading: &Reading, files: &Graph) -> Vec<Diagnostic> {
    let ontology = graphs::ontology();
    let dropped = reading.graph(ontology.as_ref()).map(|triple| triple.subject).unique();
    let dropped = dropped.filter(|&subject| files.triples_for_subject(subject).next().is_none());
    let in_use = dropped.filter_map(|subject| {
        let NamedOrBlankNodeRef::NamedNode(node) = subject else { return None };
        let links = reading.view.triples(None, None, Some(reading.node(node.as_str())?));
        let records = links.map(|[record, ..]| reading.text(record)).filter(|iri| RecordKind::of(iri).is_some());
        // A mention's IRI is its record's, a dot and its span.
        let count = records.filter_map(|iri| iri.rsplit('/').next()?.split('.').next()).unique().count();
        let cause = format!("{} has been removed, and {count} stored record(s) refer to it", abbreviated(node));
        let remedy = "put it back; to retire it add `owl:deprecated true`, and to merge it add tb:replacedBy";
        (count > 0).then(|| Diagnostic::error(cause, remedy))
    });
    in_use.sorted().collect()
}
