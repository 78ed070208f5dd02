//! Terms and the cause taxonomy as spreadsheets.
//!
//! An import edits the Turtle files and applies them, so the files stay the one source.

mod columns;
mod draft;

use async_graphql::{Enum, SimpleObject};
use itertools::Itertools;
use oxrdf::{NamedNode, NamedNodeRef};
use serde::{Deserialize, Serialize};
use tailboard_ingest::export::Sheet;
use tailboard_ingest::{Mapping, Source, read_tables};
use tailboard_ontology::OntologyFiles;
use tailboard_ontology::ns::tb;
use tailboard_text::message;

use self::draft::{Draft, instances};
use super::apply::rewrite_and_store;
use super::{ChangeKind, OntologyDiff, applied, checked, folder};
use crate::import::Rejection;
use crate::{Actor, Error, Reading, Result, Role, Workspace};

/// What a sheet lists.
#[derive(Clone, Copy, Debug, Enum, Eq, PartialEq)]
pub enum ConceptKind {
    /// Terms of the vocabulary, with their synonyms.
    Terms,
    /// The tree of accident causes.
    Taxonomy,
}

impl ConceptKind {
    fn name(self) -> &'static str {
        match self {
            Self::Terms => "terms",
            Self::Taxonomy => "taxonomy",
        }
    }

    fn class(self) -> NamedNodeRef<'static> {
        match self {
            Self::Terms => tb::TERM_CLASS,
            Self::Taxonomy => tb::CAUSE_CLASS,
        }
    }
}

/// How to import terms or a taxonomy.
#[derive(Clone, Debug, Default)]
pub struct ConceptOptions {
    pub mapping: Mapping,
    /// Retire whatever the sheets do not list.
    pub replace: bool,
    /// Report what would happen, and change nothing.
    pub dry_run: bool,
}

/// What an import of terms or of a taxonomy did, or in a dry run would do.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ConceptImport {
    /// What `undo` takes; null when nothing was stored.
    pub id: Option<u64>,
    pub added: usize,
    /// Rows that changed nothing.
    pub unchanged: usize,
    /// Terms or causes that were changed, merged or retired.
    pub updated: usize,
    pub rejected: Vec<Rejection>,
    pub warnings: Vec<String>,
    pub diff: OntologyDiff,
}

/// Adds and updates terms or causes from spreadsheets or Turtle, in the files and in the store, as one commit.
pub fn import_concepts(
    workspace: &Workspace,
    actor: &Actor,
    kind: ConceptKind,
    sources: &[Source],
    options: &ConceptOptions,
) -> Result<ConceptImport> {
    actor.require(Role::Editor)?;
    tailboard_workspace::starter::follow_starter(workspace)?;
    let reading = workspace.read(actor)?;
    let texts = folder::read(workspace)?;
    let parse =
        |texts: &folder::Texts| OntologyFiles::parse(texts).map_err(|errors| Error::Invalid(errors.iter().join("\n")));
    let files = parse(&texts)?;
    let graph = applied(&reading);
    if files.graph() != graph {
        let message = message!(
            "服务器上的本体文件有尚未应用的修改。请先用 `tailboard ontology diff` 查看，再应用或还原",
            "the ontology's files have edits that are not applied; see them with `ontology diff`, and apply or revert them first"
        );
        return Err(Error::Conflict(message));
    }
    let (mut tables, mut warnings) = (Vec::new(), Vec::new());
    let mut turtle = folder::Texts::new();
    for source in sources {
        if source.extension() == "ttl" {
            turtle.insert(source.name().into(), source.text()?);
            continue;
        }
        let found = read_tables(source, &columns::fields(kind), &options.mapping)?;
        tables.extend(found.tables);
        warnings.extend(found.warnings);
    }
    for table in &tables {
        let unread = table
            .columns
            .iter()
            .enumerate()
            .filter(|(column, name)| !name.starts_with('#') && !table.fields.values().contains(column));
        warnings.extend(unread.map(|(_, name)| {
            message!(
                "{}：“{name}”列未读取，可在“指定列”中指定",
                "{}: the column “{name}” is not read; see --map",
                table.place()
            )
        }));
    }

    let stated = parse(&turtle)?.graph();
    if stated.iter().any(|triple| triple.subject.is_blank_node() || triple.object.is_blank_node()) {
        return Err(Error::Invalid(message!(
            "含空白节点的 Turtle 不能合并，请放入服务器的 ontology 文件夹后应用",
            "Turtle with blank nodes is not merged; copy it into the ontology folder and apply it"
        )));
    }

    let (draft, rejected) = Draft::new(&graph, kind, &stated, &tables, options.replace);
    if options.replace && !rejected.is_empty() {
        let rows = rejected
            .iter()
            .take(20)
            .map(|row| message!("{} 第 {} 行：{}", "{}, row {}: {}", row.file, row.row, row.reason))
            .join("\n");
        return Err(Error::Invalid(message!(
            "“替换”会停用被拒各行所列的条目，所以没有任何改动\n{rows}",
            "--replace would retire what the rejected rows list, so nothing was changed\n{rows}"
        )));
    }
    let resources = draft.changed_since(&graph);
    let unchanged = draft.listed().filter(|node| !resources.contains(node)).count();
    let changed = files.rewritten(&draft.graph, &resources, |_| format!("{}/{}.ttl", folder::FOLDER, kind.name()));
    let wanted = checked(&reading, &texts.clone().into_iter().chain(changed.clone()).collect())?.graph();
    let mut diff = OntologyDiff::new(&reading, &wanted)?;
    if !options.dry_run && !diff.changes.is_empty() {
        let source = sources.iter().map(Source::name).join(", ");
        diff.id = Some(rewrite_and_store(&reading, &texts, changed, &wanted, kind.name(), &source)?);
    }
    let added = diff.changes.iter().filter(|change| change.change == ChangeKind::Added).count();
    Ok(ConceptImport { id: diff.id, added, unchanged, updated: diff.changes.len() - added, rejected, warnings, diff })
}

/// The terms or the taxonomy in force as a sheet, which [`import_concepts`] reads back without change.
pub fn concept_sheet(reading: &Reading, kind: ConceptKind) -> Sheet {
    let (graph, columns) = (applied(reading), columns::of(kind));
    let header = columns.iter().map(|column| column.header(reading.language));
    let mut sheet = Sheet::new(kind.name(), header.chain(["id"]));
    for node in instances(&graph, kind.class()).iter().map(NamedNode::as_ref) {
        let cells = columns.iter().map(|column| column.cell(&graph, node, reading.language));
        sheet.push(cells.chain([tailboard_ontology::abbreviated(node)]));
    }
    sheet
}
