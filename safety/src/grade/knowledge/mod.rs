//! Importing what a utility knows of its work: the grading table, control measures and links between devices.

mod links;
mod procedures;
mod rule_rows;
mod rules;

use async_graphql::SimpleObject;
use itertools::Itertools;
use oxrdf::vocab::rdf;
use oxrdf::{Literal, NamedNode, NamedNodeRef, Triple};
use serde::{Deserialize, Serialize};
use tailboard_ingest::{Field, Mapping, Source, Table, read_tables};
use tailboard_ontology::ns::tb;
use tailboard_text::mask::mask;
use tailboard_text::{Silent, message};

pub use self::links::import_links;
pub use self::procedures::import_procedures;
pub use self::rules::{RuleEntry, import_rules, rules, rules_sheet};
use crate::batch::{Batch, ImportEntry};
use crate::import::Rejection;
use crate::{Reading, Result};

const STATION_HEADERS: &str = "变电站|厂站|变电站名称|厂站名称|站名|substation";

/// How to import rules, procedures or links.
#[derive(Clone, Debug, Default)]
pub struct KnowledgeOptions {
    pub mapping: Mapping,
    /// The levels of a grading table, most severe first.
    pub scale: Option<Vec<String>>,
    /// Take back the earlier imports of this kind, as when a table is revised.
    pub replace: bool,
    /// Report what would happen, and store nothing.
    pub dry_run: bool,
    /// Mark what is imported as synthetic.
    pub sample: bool,
}

/// What an import of rules, procedures or links did.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct KnowledgeImport {
    /// What `undo` takes; null if nothing was stored.
    pub id: Option<u64>,
    /// Rows that brought something new.
    pub added: usize,
    pub unchanged: usize,
    /// How each row that was loaded was read.
    pub read: Vec<RowReading>,
    pub rejected: Vec<Rejection>,
    /// The earlier imports that this one took back.
    pub replaced: Vec<u64>,
    /// The levels of a grading table, most severe first.
    pub scale: Vec<String>,
    pub warnings: Vec<String>,
    pub dry_run: bool,
}

/// One row of a file, and what was made of it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct RowReading {
    /// The file, with its sheet where it has several.
    pub file: String,
    pub row: usize,
    pub text: String,
    /// One line for each rule, kind of work or link.
    pub read_as: Vec<String>,
}

/// Where a row lies.
#[derive(Clone, Debug, PartialEq)]
struct Place {
    file: String,
    row: usize,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, row {}", self.file, self.row)
    }
}

impl Place {
    /// For a message. What is stored as an origin is the same in every language.
    fn worded(&self) -> String {
        let Self { file, row } = self;
        message!("{file} 第 {row} 行", "{self}")
    }

    fn of(table: &Table, row: usize) -> Self {
        Self { file: mask(&table.place()).into_owned(), row }
    }
}

impl KnowledgeImport {
    /// The tables of one file with their cells masked. Rows that could not be lined up are rejected here.
    fn tables(&mut self, source: &Source, fields: &[Field], mapping: &Mapping) -> Result<Vec<Table>> {
        let mut found = read_tables(source, fields, mapping)?;
        self.warnings.append(&mut found.warnings);
        for table in &mut found.tables {
            table.file = file_name(source);
            table.rows.iter_mut().flat_map(|row| &mut row.cells).for_each(|cell| *cell = mask(cell).into_owned());
            table.bad_rows.iter().for_each(|bad| self.reject(&Place::of(table, bad.number), "", &bad.reason));
        }
        Ok(found.tables)
    }

    fn reject(&mut self, place: &Place, text: &str, reason: &str) {
        let cells = vec![text.to_owned()];
        self.rejected.push(Rejection { row: place.row, reason: reason.to_owned(), file: place.file.clone(), cells });
    }

    fn accept(&mut self, place: &Place, text: &str, read_as: Vec<String>, is_new: bool) {
        *(if is_new { &mut self.added } else { &mut self.unchanged }) += 1;
        self.read.push(RowReading { file: place.file.clone(), row: place.row, text: text.to_owned(), read_as });
    }

    /// The new import is stored before the old are taken back, so that a failure between the two loses nothing.
    fn store(
        mut self,
        reading: &Reading,
        mut batch: Batch,
        sources: &[Source],
        options: &KnowledgeOptions,
    ) -> Result<Self> {
        self.rejected.sort_by(|a, b| (&a.file, a.row).cmp(&(&b.file, b.row)));
        self.dry_run = options.dry_run;
        if self.read.is_empty() {
            return Ok(self);
        }
        let mut earlier = reading.imports()?;
        earlier.retain(|entry| options.replace && entry.what == batch.what && !entry.undone);
        if options.dry_run {
            self.warnings.extend(earlier.iter().map(|ImportEntry { id, source, .. }| {
                message!("将取代导入 {id}（{source}）", "this would take the place of import {id} ({source})")
            }));
            return Ok(self);
        }
        batch.source = sources.iter().map(file_name).join(", ");
        let id = batch.store(&reading.workspace, &reading.actor, false, &Silent)?.id;
        self.id = Some(id);
        for entry in earlier.iter().filter(|entry| entry.id != id) {
            self.replaced.push(crate::undo::undo(&reading.workspace, &reading.actor, entry.id)?.id);
        }
        self.warnings.extend(super::refit_after_import(reading, &Silent));
        Ok(self)
    }
}

/// A file's name without its folder, which is of no use to those who read a citation and none of their business.
fn file_name(source: &Source) -> String {
    mask(source.name().rsplit(['/', '\\']).next().unwrap_or_default()).into_owned()
}

/// The triples of one node: its class, and those of its texts that are not empty.
fn describe(
    node: &NamedNode,
    class: NamedNodeRef<'_>,
    texts: &[(NamedNodeRef<'_>, &str)],
    sample: bool,
) -> Vec<Triple> {
    let texts = texts.iter().filter(|(_, text)| !text.is_empty());
    let mut triples =
        texts.map(|&(property, text)| Triple::new(node.clone(), property, Literal::from(text))).collect_vec();
    triples.push(Triple::new(node.clone(), rdf::TYPE, class));
    triples.extend(sample.then(|| Triple::new(node.clone(), tb::SAMPLE, Literal::from(true))));
    triples
}

/// Where a node of this class came from, if the workspace holds it already.
fn known_origin<'a>(reading: &'a Reading, node: &NamedNode) -> Option<&'a str> {
    reading.value(reading.node(node.as_str())?, tb::ORIGIN)
}
