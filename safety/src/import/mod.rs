//! Importing any kind of file, by the one pipeline of `tailboard-import`. The command line, GraphQL and the console all
//! come here, so they offer the same. The importers that no other use case needs are here too.

mod distances;
mod duties;
mod links;
mod procedure_document;
mod procedures;
#[cfg(test)]
mod record_tests;
mod regulations;
#[cfg(test)]
mod resuming_tests;
#[cfg(test)]
mod tests;

use async_graphql::Enum;
use serde::{Deserialize, Serialize};
use tailboard_import::Importer;
use tailboard_import::records::Records;
pub use tailboard_import::{
    ChangeKind, Files, ImportOptions, ImportReport, MisgradedRow, Recipe, Rejection, ResourceChange, RowChange,
    RowReading,
};
use tailboard_ingest::Source;
use tailboard_text::{Progress, Silent, message};
use tailboard_workspace::starter::follow_starter;

use crate::ontology::{ConceptKind, Concepts};
use crate::records::RecordKind;
use crate::{Actor, Error, Reading, Result, Role, Workspace, analyse, catalogue, grade, profile};

/// What a file holds.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(untagged)]
pub enum ImportKind {
    Records(RecordKind),
    Knowledge(KnowledgeKind),
}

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
    /// The utility's own list of violations, with codes, classes and points.
    Catalogue,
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

/// Imports files of one kind as one commit, which `undo` takes back.
pub fn import_files(
    workspace: &Workspace,
    actor: &Actor,
    kind: ImportKind,
    files: Files<'_>,
    options: &ImportOptions,
    progress: &dyn Progress,
) -> Result<ImportReport> {
    actor.require(Role::Editor)?;
    if matches!(kind, ImportKind::Knowledge(KnowledgeKind::Taxonomy | KnowledgeKind::Terms)) {
        // These rewrite the ontology's files, which may still be those of an earlier release.
        follow_starter(workspace)?;
    }
    let reading = workspace.read(actor)?;
    let mut importer = match kind {
        ImportKind::Records(kind) => Box::new(Records::new(kind, analyse::text_reader(options.models))),
        ImportKind::Knowledge(kind) => importer_of(kind, &reading, options)?,
    };
    let mut report = tailboard_import::run(&reading, &mut *importer, files, options, progress)?;
    if report.id.is_some() && !(report.scale.is_empty() && report.read.is_empty()) {
        report.warnings.extend(grade::refit_after_import(&reading, progress));
    }
    Ok(report)
}

/// [`import_files`] for tables of records, and accident reports, that are in memory.
pub fn import_records(
    workspace: &Workspace,
    actor: &Actor,
    kind: RecordKind,
    sources: &[Source],
    options: &ImportOptions,
    progress: &dyn Progress,
) -> Result<ImportReport> {
    import_files(workspace, actor, ImportKind::Records(kind), Files::Given(sources), options, progress)
}

/// [`import_files`] for knowledge that is in memory.
pub fn import_knowledge(
    workspace: &Workspace,
    actor: &Actor,
    kind: KnowledgeKind,
    sources: &[Source],
    options: &ImportOptions,
) -> Result<ImportReport> {
    import_files(workspace, actor, ImportKind::Knowledge(kind), Files::Given(sources), options, &Silent)
}

fn importer_of(kind: KnowledgeKind, reading: &Reading, options: &ImportOptions) -> Result<Box<dyn Importer>> {
    let scale = options.recipe.scale.as_deref();
    if scale.is_some() && kind != KnowledgeKind::Rules {
        return Err(Error::Invalid(message!("等级顺序只用于作业和定级规则", "only jobs and rules have a scale")));
    }
    Ok(match kind {
        KnowledgeKind::Rules => Box::new(grade::GradingTables::on(reading.scale_for_import(scale)?)),
        KnowledgeKind::Procedures => Box::new(procedures::Procedures),
        KnowledgeKind::Links => Box::new(links::Links),
        KnowledgeKind::Regulations => Box::new(regulations::Regulations::new(&reading.ontology)?),
        KnowledgeKind::Distances => Box::new(distances::Distances),
        KnowledgeKind::Duties => Box::new(duties::Duties),
        KnowledgeKind::Catalogue => Box::<catalogue::Catalogue>::default(),
        KnowledgeKind::Taxonomy => Box::new(Concepts::new(reading, ConceptKind::Taxonomy)?),
        KnowledgeKind::Terms => Box::new(Concepts::new(reading, ConceptKind::Terms)?),
        KnowledgeKind::Totals => profile::import::totals(reading)?,
        KnowledgeKind::Roster => profile::import::roster(reading)?,
        KnowledgeKind::Units => profile::import::units(reading)?,
    })
}
