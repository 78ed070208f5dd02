//! Which column of a grading table holds the work's wording, which hold headings, and which hold notes.
//!
//! Companies lay their tables out differently, so a header is only the first evidence. The second is the cells: the
//! wording tells the rows apart, and headings repeat.

use itertools::Itertools;
use regex::Regex;
use tailboard_ingest::{Field, Mapping, Table, header_key};
use tailboard_ontology::{Ontology, Phrasebook};

use crate::Result;

/// The fields that can word the work, from the coarsest to the finest.
const WORDINGS: [&str; 5] = ["kind", "item", "step", "text", "label"];
/// The fields that name the work in a table that has no wording.
const PARTS: [&str; 2] = ["equipment", "act"];
const SINGLE: [&str; 7] = ["level", "voltage", "mode", "position", "code", "example", "origin"];
/// The fields of which a table may have several columns, beside the one that `--map` gives.
const SEVERAL: [&str; 5] = ["heading", "note", "qualifier", "wording", "except"];

pub(super) fn fields(ontology: &Ontology) -> Vec<Field> {
    let headers = tailboard_import::Headers::of(ontology, "table");
    // The first of them is the one that a table without any is told to name.
    let work = ["text"].into_iter().chain(WORDINGS).chain(PARTS).unique().map(|name| headers.field(name).one_of());
    let single = SINGLE.map(|name| if name == "level" { headers.level(name).required() } else { headers.field(name) });
    work.chain(single).chain(SEVERAL.map(Field::mapped_only)).collect()
}

/// The columns of one sheet by what they hold, each list from left to right.
#[derive(Debug, Default)]
pub(super) struct Columns {
    /// One column, or else the equipment's and the act's.
    pub wording: Vec<usize>,
    pub headings: Vec<usize>,
    pub notes: Vec<usize>,
    pub exceptions: Vec<usize>,
    /// Kept for the download, and never read.
    pub others: Vec<usize>,
}

/// The headers of the columns that no field has taken.
struct Headers {
    heading: Regex,
    note: Regex,
    exception: Regex,
    other: Regex,
    unkept: Regex,
}

impl Headers {
    fn new(phrasebook: &Phrasebook) -> Result<Self> {
        let whole = |role| phrasebook.regex(&format!("^<<table-{role}-column>>$"));
        Ok(Self {
            heading: whole("heading")?,
            note: whole("note")?,
            exception: whole("exception")?,
            other: whole("other")?,
            unkept: whole("unkept")?,
        })
    }

    fn knows(&self, header: &str) -> bool {
        [&self.heading, &self.note, &self.exception, &self.other, &self.unkept].iter().any(|kind| kind.is_match(header))
    }
}

impl Columns {
    pub fn new(phrasebook: &Phrasebook, table: &Table, mapping: &Mapping) -> Result<Self> {
        let headers = Headers::new(phrasebook)?;
        let wording = match wording_column(table, mapping, &headers) {
            Some(column) => vec![column],
            None => PARTS.iter().filter_map(|field| table.fields.get(*field).copied()).collect(),
        };
        let first = wording.iter().copied().min().unwrap_or_default();
        let mut columns = Self::default();
        for column in (0..table.columns.len()).filter(|column| !wording.contains(column)) {
            let header = header_key(&table.columns[column]);
            let list = match field_of(table, column) {
                Some(field) if SINGLE.contains(&field) => continue,
                Some("note" | "qualifier" | "wording") => &mut columns.notes,
                Some("except") => &mut columns.exceptions,
                Some(_) => &mut columns.headings,
                None if headers.unkept.is_match(&header) => continue,
                None if headers.exception.is_match(&header) => &mut columns.exceptions,
                None if headers.other.is_match(&header) => &mut columns.others,
                None if headers.note.is_match(&header) => &mut columns.notes,
                None if headers.heading.is_match(&header) => &mut columns.headings,
                None if column < first && repeats(table, column) => &mut columns.headings,
                None => &mut columns.others,
            };
            list.push(column);
        }
        Ok(Self { wording, ..columns })
    }
}

fn field_of(table: &Table, column: usize) -> Option<&str> {
    table.fields.iter().find(|(_, taken)| **taken == column).map(|(field, _)| field.as_str())
}

/// The column that words the work most finely. A header that only groups the rows gives way to one that parts them.
fn wording_column(table: &Table, mapping: &Mapping, headers: &Headers) -> Option<usize> {
    let column_of = |field: &str| table.fields.get(field).copied();
    let mapped = WORDINGS.into_iter().rev().filter(|field| mapping.columns.contains_key(*field)).find_map(column_of);
    if let Some(column) = mapped.or_else(|| column_of("label")) {
        return Some(column);
    }
    let named = WORDINGS.into_iter().filter_map(column_of).collect_vec();
    let most = named.iter().map(|&column| distinct(table, column)).max()?;
    let finest = named.into_iter().filter(|&column| 2 * distinct(table, column) >= most).max()?;
    let is_finer = |&column: &usize| {
        field_of(table, column).is_none()
            && !headers.knows(&header_key(&table.columns[column]))
            && 2 * distinct(table, column) >= 3 * most
    };
    let may_be_a_heading = matches!(field_of(table, finest), Some("kind" | "item"));
    (finest + 1..column_of("level")?).filter(|_| may_be_a_heading).find(is_finer).or(Some(finest))
}

/// How many different texts a column holds. Numbers and marks are no texts.
fn distinct(table: &Table, column: usize) -> usize {
    table.rows.iter().map(|row| &row.cells[column]).filter(|cell| cell.contains(char::is_alphabetic)).unique().count()
}

/// Whether a column's texts stand for several rows each, be they repeated or left blank under the first.
fn repeats(table: &Table, column: usize) -> bool {
    (1..=table.rows.len() * 2 / 3).contains(&distinct(table, column))
}
