//! One call that imports any table other than records, so that the command line, GraphQL and the console offer the same.

use async_graphql::Enum;
use serde::{Deserialize, Serialize};
use tailboard_ingest::Source;
use tailboard_text::message;

use crate::grade::{
    KnowledgeImport, KnowledgeOptions, import_distances, import_duties, import_links, import_procedures,
    import_regulations, import_rules,
};
use crate::import::ImportReport;
use crate::ontology::{ConceptImport, ConceptKind, ConceptOptions, import_concepts};
use crate::profile::import::{Reference, import_reference};
use crate::{Actor, Error, Result, Workspace};

/// What a table of knowledge lists.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum KnowledgeKind {
    /// A grading table: the work, its voltage and its level in each row.
    Rules,
    /// Control measures, each with the work that it is for. Documents are read too.
    Procedures,
    /// Links between the devices of a station.
    Links,
    /// Codes and circulars, which are cut into numbered clauses.
    Regulations,
    /// Safety distances: the situation, the voltage and the metres in each row.
    Distances,
    /// What each risk level obliges people to do.
    Duties,
    /// The tree of accident causes. SKOS in Turtle is read too.
    Taxonomy,
    /// Terms of the trade and their synonyms. SKOS in Turtle is read too.
    Terms,
    /// Numbers of inspections by unit and month.
    Totals,
    /// Staff identifiers with birth year and qualification.
    Roster,
    /// Bureaus and contractors with their aliases and the unit above each.
    Units,
}

/// What an import of knowledge did, or in a dry run would do.
#[derive(Clone, Debug)]
pub enum Imported {
    /// Of rules, procedures, links, regulations, distances or duties.
    Rows(KnowledgeImport),
    /// Of the taxonomy or terms.
    Concepts(ConceptImport),
    /// Of totals, a roster or units.
    Reference(ImportReport),
}

/// Imports tables of one kind as one commit, which `undo` takes back. An option that the kind lacks is refused.
pub fn import_knowledge(
    workspace: &Workspace,
    actor: &Actor,
    kind: KnowledgeKind,
    sources: &[Source],
    options: &KnowledgeOptions,
) -> Result<Imported> {
    // With none, replacing would retire every term.
    if sources.is_empty() {
        return Err(Error::Invalid(message!("请选择文件", "there are no files to import")));
    }
    let &KnowledgeOptions { ref mapping, ref scale, replace, dry_run, .. } = options;
    if scale.is_some() && kind != KnowledgeKind::Rules {
        return Err(Error::Invalid(message!("等级顺序只用于作业和定级规则", "only jobs and rules have a scale")));
    }
    let concepts = |kind| {
        let options = ConceptOptions { mapping: mapping.clone(), replace, dry_run };
        import_concepts(workspace, actor, kind, sources, &options).map(Imported::Concepts)
    };
    let reference = |what| match replace {
        true => Err(Error::Invalid(message!(
            "这类表不能整体替换；新的行会自动取代对应的旧行",
            "this kind of table is not replaced whole; each row replaces the one that it repeats"
        ))),
        false => import_reference(workspace, actor, what, sources, mapping, dry_run).map(Imported::Reference),
    };
    match kind {
        KnowledgeKind::Rules => import_rules(workspace, actor, sources, options).map(Imported::Rows),
        KnowledgeKind::Procedures => import_procedures(workspace, actor, sources, options).map(Imported::Rows),
        KnowledgeKind::Links => import_links(workspace, actor, sources, options).map(Imported::Rows),
        KnowledgeKind::Regulations => import_regulations(workspace, actor, sources, options).map(Imported::Rows),
        KnowledgeKind::Distances => import_distances(workspace, actor, sources, options).map(Imported::Rows),
        KnowledgeKind::Duties => import_duties(workspace, actor, sources, options).map(Imported::Rows),
        KnowledgeKind::Taxonomy => concepts(ConceptKind::Taxonomy),
        KnowledgeKind::Terms => concepts(ConceptKind::Terms),
        KnowledgeKind::Totals => reference(Reference::Totals),
        KnowledgeKind::Roster => reference(Reference::Roster),
        KnowledgeKind::Units => reference(Reference::Units),
    }
}
