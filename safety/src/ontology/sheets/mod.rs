//! Terms and the cause taxonomy as spreadsheets.
//!
//! An import edits the Turtle files and applies them, so the files stay the one source.

mod columns;
mod draft;

use async_graphql::Enum;
use itertools::Itertools;
use oxrdf::{Graph, NamedNode, NamedNodeRef};
use tailboard_import::{ChangeKind, Document, Failure, Import, Importer, Masked, TableFile, Wording};
use tailboard_ingest::export::Sheet;
use tailboard_ingest::{Field, Source, Table};
use tailboard_ontology::OntologyFiles;
use tailboard_ontology::ns::tb;
use tailboard_text::message;

use self::draft::{Draft, instances};
use super::apply::rewrite_and_store;
use super::changes::diff_to;
use super::{Texts, applied, checked, folder};
use crate::{Error, Reading, Result};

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

/// The importer that adds and updates terms or causes from spreadsheets or Turtle, in the files and in the store.
/// To replace is to retire whatever the sheets do not list.
pub(crate) struct Concepts {
    kind: ConceptKind,
    /// The ontology's files as they stand, which is as they were last applied.
    texts: Texts,
    files: OntologyFiles,
    tables: Vec<Masked<Table>>,
    turtle: Texts,
    /// The files that the import changes, and the triples of all files after that.
    outcome: (Texts, Graph),
}

impl Concepts {
    pub fn new(reading: &Reading, kind: ConceptKind) -> Result<Self> {
        let texts = folder::read(&reading.workspace)?;
        let files = parse(&texts)?;
        if files.graph() != applied(reading) {
            return Err(Error::Conflict(message!(
                "服务器上的本体文件有尚未应用的修改。请先用 `tailboard ontology diff` 查看，再应用或还原",
                "the ontology's files have edits that are not applied; see them with `ontology diff`, and apply or revert them first"
            )));
        }
        Ok(Self { kind, texts, files, tables: Vec::new(), turtle: Texts::new(), outcome: Default::default() })
    }

    /// What the Turtle files of the import state.
    fn stated(&self) -> Result<Graph> {
        let stated = parse(&self.turtle)?.graph();
        if stated.iter().any(|triple| triple.subject.is_blank_node() || triple.object.is_blank_node()) {
            return Err(Error::Invalid(message!(
                "含空白节点的 Turtle 不能合并，请放入服务器的 ontology 文件夹后应用",
                "Turtle with blank nodes is not merged; copy it into the ontology folder and apply it"
            )));
        }
        Ok(stated)
    }
}

impl Importer for Concepts {
    fn what(&self) -> &'static str {
        self.kind.name()
    }

    fn fields(&self, _: &Reading) -> Vec<Field> {
        columns::fields(self.kind)
    }

    fn wording(&self) -> Wording {
        Wording::Terms
    }

    fn is_document(&self, _: &Import<'_>, source: &Source) -> bool {
        source.extension() == "ttl"
    }

    fn read_document(&mut self, _: &mut Import<'_>, document: Document<'_>) -> Result<(), Failure> {
        let text = document.turtle()?;
        // Two files of one name, from different folders, are both read.
        self.turtle.entry(document.name().into_inner()).or_default().extend([text.as_str(), "\n"]);
        Ok(())
    }

    fn read_tables(&mut self, import: &mut Import<'_>, file: TableFile) -> Result<(), Failure> {
        for table in import.masked(file)? {
            import.report.warnings.extend(unread_columns(&table));
            self.tables.push(table);
        }
        Ok(())
    }

    fn validate(&mut self, import: &mut Import<'_>) -> Result<()> {
        let (reading, graph, replace) = (import.reading, applied(import.reading), import.options.replace);
        let (draft, rejected) = Draft::new(&graph, self.kind, &self.stated()?, &self.tables, replace);
        import.report.rejected.extend(rejected);
        if replace {
            import.require_every_row()?;
        }
        // Earlier imports are part of the files by now, so none is set aside.
        import.batch.replace = false;
        let resources = draft.changed_since(&graph);
        let changed =
            self.files.rewritten(&draft.graph, &resources, |_| format!("{}/{}.ttl", folder::FOLDER, self.what()));
        let wanted = checked(reading, &self.texts.clone().into_iter().chain(changed.clone()).collect())?.graph();
        let report = &mut import.report;
        report.diff = diff_to(reading, &wanted)?;
        report.added = report.diff.changes.iter().filter(|change| change.change == ChangeKind::Added).count();
        report.updated = report.diff.changes.len() - report.added;
        report.unchanged = draft.listed().filter(|node| !resources.contains(node)).count();
        self.outcome = (changed, wanted);
        Ok(())
    }

    fn store(&mut self, import: &mut Import<'_>) -> Result<u64> {
        let (changed, wanted) = std::mem::take(&mut self.outcome);
        let id = rewrite_and_store(import.reading, &self.texts, changed, &wanted, self.what(), &import.batch.source)?;
        import.report.diff.id = Some(id);
        Ok(id)
    }
}

fn parse(texts: &Texts) -> Result<OntologyFiles> {
    OntologyFiles::parse(texts).map_err(|errors| Error::Invalid(errors.iter().join("\n")))
}

/// A warning for each named column that holds no field.
fn unread_columns(table: &Table) -> Vec<String> {
    let is_unread =
        |(column, name): &(usize, &String)| !name.starts_with('#') && !table.fields.values().contains(column);
    let (unread, place) = (table.columns.iter().enumerate().filter(is_unread), table.place());
    let warning = |(_, name)| {
        message!("{place}：“{name}”列未读取，可在“指定列”中指定", "{place}: the column “{name}” is not read; see --map")
    };
    unread.map(warning).collect()
}

/// The terms or the taxonomy in force as a sheet, which an import reads back without change.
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
