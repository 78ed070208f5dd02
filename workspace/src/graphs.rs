//! The named graphs of a workspace and who sees each. Records' current triples are the store's default graph.

use oxrdf::{GraphNameRef, NamedNode};
use tailboard_kg::Access;
use tailboard_ontology::ns::graph;

use crate::Role;

fn named(path: impl std::fmt::Display) -> NamedNode {
    NamedNode::new_unchecked(format!("{}{path}", graph::BASE))
}

/// The triples of the workspace's ontology files, as last applied.
pub fn ontology() -> NamedNode {
    named("ontology")
}

/// Rules, terms or a scale that one import added to the ontology.
pub fn knowledge(import: u64) -> NamedNode {
    named(format_args!("ontology/{import}"))
}

/// What one import added beside records and knowledge, such as inspection totals or links between devices.
pub fn facts(import: u64) -> NamedNode {
    named(format_args!("facts/{import}"))
}

/// Where the [knowledge] and the [facts] of an import wait while a later import replaces it.
pub fn replaced(import: u64) -> [NamedNode; 2] {
    ["ontology", "facts"].map(|part| named(format_args!("history/replaced/{part}/{import}")))
}

/// The personal details of one import.
pub fn restricted(import: u64) -> NamedNode {
    named(format_args!("restricted/{import}"))
}

/// The pseudonyms of each record's violators. They are restricted, since one follows a person from record to record.
pub fn workers() -> NamedNode {
    named("restricted/workers")
}

/// The row versions that one import supplied.
pub fn rows(import: u64) -> NamedNode {
    named(format_args!("history/rows/{import}"))
}

/// What one application of the ontology's files added to them, and what it removed.
pub fn ontology_changes(import: u64) -> [NamedNode; 2] {
    ["added", "removed"].map(|side| named(format_args!("history/ontology/{import}/{side}")))
}

/// One entry for each import.
pub fn imports() -> NamedNode {
    named("history/imports")
}

/// What the dictionary and the models read from each record.
pub fn proposals() -> NamedNode {
    named("history/proposals")
}

/// What people decided about records.
pub fn decisions() -> NamedNode {
    named("history/decisions")
}

/// The wordings that people approved for a row of the grading table.
pub fn wordings() -> NamedNode {
    named("history/wordings")
}

/// The planned jobs, which are never stored as triples: a query that names them has them derived.
pub fn plans() -> NamedNode {
    named("plans")
}

/// The profile graphs, which are never stored: a query that names them has them derived.
pub fn profiles() -> NamedNode {
    named("profiles")
}

/// The import that a graph with this IRI belongs to.
pub fn import_of(graph: &str) -> Option<u64> {
    graph.strip_prefix(graph::BASE)?.rsplit('/').next()?.parse().ok()
}

fn path(name: GraphNameRef<'_>) -> Option<&str> {
    match name {
        GraphNameRef::NamedNode(node) => node.as_str().strip_prefix(graph::BASE),
        _ => None,
    }
}

/// Whether the typed ontology is read from this graph.
pub fn is_ontology(name: GraphNameRef<'_>) -> bool {
    path(name).is_some_and(|path| path.starts_with("ontology"))
}

pub fn is_restricted(name: GraphNameRef<'_>) -> bool {
    path(name).is_some_and(|path| path.starts_with("restricted"))
}

/// Whether users may write this graph directly, by SPARQL Update or an RDF import.
pub fn is_users_own(name: GraphNameRef<'_>) -> bool {
    matches!(name, GraphNameRef::NamedNode(_)) && path(name).is_none()
}

/// History is reached only by name, and personal details only by name and by an admin.
pub fn access(name: GraphNameRef<'_>, role: Role) -> Access {
    match path(name) {
        _ if is_restricted(name) && role < Role::Admin => Access::Hidden,
        Some(path) if is_restricted(name) || path.starts_with("history") => Access::Named,
        _ => Access::Merged,
    }
}
