//! What was made of each row of a table of knowledge.

use async_graphql::{Enum, SimpleObject};
use serde::{Deserialize, Serialize};
use tailboard_ingest::Table;
use tailboard_text::message;

use super::ImportReport;
use crate::Masked;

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
pub struct Place {
    pub file: String,
    pub row: usize,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, row {}", self.file, self.row)
    }
}

impl Place {
    /// For a message. What is stored as an origin is the same in every language.
    pub fn worded(&self) -> String {
        let Self { file, row } = self;
        message!("{file} 第 {row} 行", "{self}")
    }

    pub fn of(table: &Masked<Table>, row: usize) -> Self {
        Self { file: table.place(), row }
    }
}

impl ImportReport {
    /// Notes a row that was loaded.
    pub fn accept(&mut self, place: &Place, text: &str, read_as: Vec<String>, is_new: bool) {
        let change = if is_new { RowChange::New } else { RowChange::Unchanged };
        let Place { file, row } = place.clone();
        self.count(RowReading { file, row, text: text.to_owned(), read_as, change, was: None });
    }

    pub fn count(&mut self, row: RowReading) {
        match row.change {
            RowChange::New => self.added += 1,
            RowChange::Changed => self.updated += 1,
            RowChange::Unchanged => self.unchanged += 1,
        }
        self.read.push(row);
    }
}
