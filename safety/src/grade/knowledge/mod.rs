//! Importing what a utility knows of its work: the grading table, control measures and links between devices.

mod distances;
mod duties;
mod fragments;
mod further_rules;
pub(super) mod level_clauses;
mod links;
mod procedure_document;
mod procedures;
mod regulations;
mod rule_columns;
mod rule_list;
mod rule_rows;
mod rule_trial;
mod rules;
#[cfg(test)]
mod tests;
mod voltage_cell;

use async_graphql::{Enum, SimpleObject};
use itertools::Itertools;
use oxrdf::vocab::rdf;
use oxrdf::{Literal, NamedNode, NamedNodeRef, Triple};
use serde::{Deserialize, Serialize};
use tailboard_ingest::{Field, Mapping, Source, Table, read_tables};
use tailboard_ontology::ns::tb;
use tailboard_reader::personal::mask;
use tailboard_text::{Silent, message};

pub use self::distances::import_distances;
pub use self::duties::import_duties;
pub(crate) use self::fragments::join_rule_fragments;
pub use self::links::import_links;
pub use self::procedures::import_procedures;
pub use self::regulations::import_regulations;
pub use self::rule_list::{RuleEntry, rules, rules_sheet};
pub use self::rule_trial::{MisgradedRow, NewWord};
pub use self::rules::import_rules;
pub(crate) use self::voltage_cell::voltages_of_cell;
use crate::batch::Batch;
use crate::grade::GradeMove;
use crate::import::Rejection;
use crate::import::gate::Gate;
use crate::imports::ImportEntry;
use crate::{Error, Reading, Result};

const STATION_HEADERS: &str = "变电站|厂站|变电站名称|厂站名称|站名|substation";

/// How to import rules, procedures or links.
#[derive(Clone, Debug, Default)]
pub struct KnowledgeOptions {
    pub mapping: Mapping,
    /// The levels of a grading table, most severe first.
    pub scale: Option<Vec<String>>,
    /// Take the place of the earlier imports of this kind, as when a table is revised. No row may then be rejected.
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
    /// Rows of a grading table that revise a rule in force.
    pub changed: usize,
    pub unchanged: usize,
    /// How each row that was loaded was read.
    pub read: Vec<RowReading>,
    pub rejected: Vec<Rejection>,
    /// The earlier imports that this one took the place of.
    pub replaced: Vec<u64>,
    /// The rules of those imports that this table no longer has.
    pub removed: Vec<String>,
    /// The notes under a grading table.
    pub notes: Vec<String>,
    /// The rows of a grading table whose own wording gets another level.
    pub misgraded: Vec<MisgradedRow>,
    /// Its words that the vocabulary lacks, those of the most rows first.
    pub new_words: Vec<NewWord>,
    /// In a preview, the stored jobs whose level by rule it would move, those that become milder first.
    pub jobs: Vec<GradeMove>,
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
    pub change: RowChange,
    /// What a changed row said before.
    pub was: Option<String>,
}

/// How a row stands to what the workspace holds.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RowChange {
    New,
    /// It has the work or the code of a rule in force, and says something else.
    Changed,
    Unchanged,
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
        let gate = Gate::new(&found, &[], &[])?;
        self.warnings.extend(found.warnings.iter().map(|warning| gate.mask(warning)));
        for table in &mut found.tables {
            table.file = file_name(source);
            table.rows.iter_mut().flat_map(|row| &mut row.cells).for_each(|cell| *cell = gate.mask(cell));
            table.notes.iter_mut().for_each(|(_, note)| *note = gate.mask(note));
            for section in table.rows.iter_mut().filter_map(|row| row.section.as_mut()) {
                *section = gate.mask(section).into();
            }
            table.bad_rows.iter().for_each(|bad| self.reject(&Place::of(table, bad.number), "", &bad.reason));
        }
        Ok(found.tables)
    }

    fn reject(&mut self, place: &Place, text: &str, reason: &str) {
        let cells = vec![text.to_owned()];
        self.rejected.push(Rejection { row: place.row, reason: reason.to_owned(), file: place.file.clone(), cells });
    }

    fn accept(&mut self, place: &Place, text: &str, read_as: Vec<String>, is_new: bool) {
        let change = if is_new { RowChange::New } else { RowChange::Unchanged };
        let Place { file, row } = place.clone();
        self.count(RowReading { file, row, text: text.to_owned(), read_as, change, was: None });
    }

    fn count(&mut self, row: RowReading) {
        match row.change {
            RowChange::New => self.added += 1,
            RowChange::Changed => self.changed += 1,
            RowChange::Unchanged => self.unchanged += 1,
        }
        self.read.push(row);
    }

    /// Why it may not replace earlier imports: what a rejected row said there would be lost with them.
    fn refusal_to_replace(&self) -> String {
        let line = |Rejection { file, row, reason, .. }: &Rejection| {
            format!("{}: {reason}", Place { file: file.clone(), row: *row }.worded())
        };
        message!(
            "{}\n有被拒的行时不能替换，否则这些行原有的内容会丢失。请改正后重试。",
            "{}\nNothing can be replaced while a row is rejected, since what it said before would be lost. Correct it and try again.",
            self.rejected.iter().map(line).join("\n")
        )
    }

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
        batch.replace = options.replace;
        let imports = reading.imports()?;
        let earlier = batch.replaced(&imports);
        if !earlier.is_empty() && !self.rejected.is_empty() {
            return Err(Error::Invalid(self.refusal_to_replace()));
        }
        if options.dry_run {
            self.warnings.extend(earlier.iter().map(|ImportEntry { id, source, .. }| {
                message!("将取代导入 {id}（{source}）", "this would take the place of import {id} ({source})")
            }));
            return Ok(self);
        }
        batch.source = sources.iter().map(file_name).join(", ");
        let id = batch.store(&reading.workspace, &reading.actor, false, &Silent)?.id;
        self.id = Some(id);
        self.replaced = earlier.iter().map(|entry| entry.id).filter(|&earlier| earlier != id).collect();
        self.warnings.extend(super::refit_after_import(reading, &Silent));
        Ok(self)
    }
}

/// A file's name without its folder, which is of no use to those who read a citation and none of their business.
fn file_name(source: &Source) -> String {
    mask(source.file_name()).into_owned()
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
