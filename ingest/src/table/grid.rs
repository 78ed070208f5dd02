//! A sheet's cells as text, before anything is known of its layout.

use calamine::Dimensions;
use tailboard_text::message;

use super::BadRow;
use crate::source::unix_line_ends;
use crate::{Problem, limits};

/// A row with at least one value.
#[derive(Debug, Default, Clone)]
pub(super) struct Line {
    pub number: usize,
    pub cells: Vec<String>,
}

impl Line {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub(super) enum Form {
    #[default]
    Workbook,
    /// A row with more cells than the header has had a separator taken out of its text.
    Delimited,
    /// The first line holds the keys.
    Keyed,
}

#[derive(Debug, Default)]
pub(super) struct Grid {
    pub name: String,
    pub form: Form,
    pub hidden: bool,
    pub counts_from_1904: bool,
    /// The numbers of the rows that a filter or a person has hidden, in order.
    pub hidden_rows: Vec<usize>,
    /// The encoding of a text file that is not UTF-8, which had to be guessed.
    pub guessed_encoding: Option<&'static str>,
    /// In order of their numbers.
    pub lines: Vec<Line>,
    pub bad_rows: Vec<BadRow>,
    /// Merged areas, counted from 0.
    pub merges: Vec<Dimensions>,
}

impl Grid {
    pub fn push(&mut self, line: Line) {
        if line.values().next().is_some() {
            self.lines.push(line);
        }
    }
}

/// Counts cells against the limit.
#[derive(Default)]
pub(super) struct CellBudget(usize);

impl CellBudget {
    pub fn spend(&mut self, cells: usize) -> Result<(), Problem> {
        self.0 = self.0.saturating_add(cells);
        if self.0 > limits::CELLS {
            return Err(Problem::TooLarge(message!("{}00 万个单元格", "{} million cells", limits::CELLS / 1_000_000)));
        }
        Ok(())
    }
}

/// A cell without the spaces and invisible marks around it.
pub(super) fn clean(cell: &str) -> String {
    unix_line_ends(cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}')).into())
}
