//! What an import tells its user. Everything here is masked.

mod effects;
mod rows;

use std::fmt;

use async_graphql::SimpleObject;
use serde::{Deserialize, Serialize};
use tailboard_ingest::Table;
use tailboard_ingest::export::{Sheet, Value};
use tailboard_workspace::records::Attribute;

pub use self::effects::{ChangeKind, GradeMove, MisgradedRow, NewWord, OntologyDiff, ResourceChange};
pub use self::rows::{Place, RowChange, RowReading};
use crate::Masked;

/// What an import did, or in a dry run would do. A list that its kind has no use for is empty.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ImportReport {
    /// What `undo` takes; null when nothing was stored.
    pub id: Option<u64>,
    pub dry_run: bool,
    /// Rows that brought something new.
    pub added: usize,
    /// Rows that the workspace already held.
    pub unchanged: usize,
    /// Records, rules or terms that a row replaced or revised.
    pub updated: usize,
    /// Rows that were not loaded.
    pub rejected: Vec<Rejection>,
    /// Files that were not loaded.
    pub skipped: Vec<SkippedFile>,
    /// What was left out, chosen or kept with a gap.
    pub warnings: Vec<String>,
    /// One for each updated record.
    pub overwritten: Vec<Overwrite>,
    /// How each table's columns were read.
    pub tables: Vec<TableMapping>,
    /// The levels that jobs or rules were read on, most severe first.
    pub scale: Vec<String>,
    /// In a dry run, the first records as they would be stored.
    pub first_records: Vec<PreviewRecord>,
    /// How each row or clause of knowledge was read.
    pub read: Vec<RowReading>,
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
    /// What terms or causes change. In the preview of a grading table, the stored jobs whose level it would move.
    pub diff: OntologyDiff,
}

/// A row that was not loaded.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Rejection {
    /// The number that a spreadsheet program shows beside it.
    pub row: usize,
    pub reason: String,
    /// The file, with its sheet where it has several.
    pub file: String,
    /// The row's cells, with personal details masked.
    pub cells: Vec<String>,
}

impl Rejection {
    pub fn new(table: &Masked<Table>, row: usize, cells: &[String], reason: String) -> Self {
        Self { row, reason, file: table.place(), cells: cells.into() }
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", Place { file: self.file.clone(), row: self.row }.worded(), self.reason)
    }
}

/// A file that was not loaded.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct SkippedFile {
    pub file: String,
    /// What is wrong, and what to do.
    pub reason: String,
}

impl fmt::Display for SkippedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.reason)
    }
}

/// A record that a row replaced.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Overwrite {
    /// The record's IRI.
    pub record: String,
    pub file: Option<String>,
    pub row: Option<usize>,
    /// Each as `field: old → new`.
    pub changes: Vec<String>,
}

/// How one table was read.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct TableMapping {
    /// The file, with its sheet where it has several.
    pub place: String,
    /// Its rows, loaded or rejected.
    pub rows: usize,
    pub columns: Vec<ColumnUse>,
}

/// What one column was read as.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ColumnUse {
    pub column: String,
    /// A field's name, `no field`, `factor`, `kept`, `personal`, `personal, by its cells` or `running number`.
    pub read_as: String,
}

/// A record as it would be stored.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct PreviewRecord {
    /// Its row in its table; null for a document.
    pub row: Option<usize>,
    pub values: Vec<Attribute>,
}

impl ImportReport {
    /// The rows that were read and not rejected.
    pub fn loaded(&self) -> usize {
        self.added + self.updated + self.unchanged
    }

    /// The rejected rows with their reasons, in one sheet for each table that had any.
    pub fn rejected_sheets(&self) -> Vec<Sheet> {
        let sheets = self.tables.iter().filter_map(|table| {
            let columns = table.columns.iter().map(|column| column.column.as_str());
            let mut sheet = Sheet::new("rejected", ["file", "row", "reason"].into_iter().chain(columns));
            for rejection in self.rejected.iter().filter(|rejection| rejection.file == table.place) {
                let about = [Value::from(&rejection.file), rejection.row.into(), Value::from(&rejection.reason)];
                sheet.push(about.into_iter().chain(rejection.cells.iter().map(Value::from)));
            }
            (!sheet.rows.is_empty()).then_some(sheet)
        });
        let sheets: Vec<_> = sheets.collect();
        if sheets.is_empty() { vec![Sheet::new("rejected", ["file", "row", "reason"])] } else { sheets }
    }
}
