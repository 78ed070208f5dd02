//! Tables: a file becomes grids of text, each grid gets its header found, and columns are matched to fields.

mod delimited;
mod fields;
mod grid;
mod json;
mod layout;
mod ods;
mod values;
mod workbook;
mod xls;
mod xlsx;

use std::collections::BTreeMap;
use std::sync::Arc;

use tailboard_text::date::{DateOrder, DateReader};
use tailboard_text::message;

pub use self::fields::{Field, Mapping, header_key};
use self::fields::{KnownHeaders, match_fields};
use self::grid::Grid;
use crate::source::{OLE_MAGIC, ZIP_MAGIC};
use crate::{Error, Problem, Source};

/// A row under the header.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// The number that a spreadsheet program shows beside it.
    pub number: usize,
    /// One trimmed cell for each column. Merged cells and 同上 repeat their value; a workbook's dates are in ISO form.
    pub cells: Vec<String>,
    /// The last heading above it that was merged across the whole table, such as 一、变电专业.
    pub section: Option<Arc<str>>,
}

/// A row that cannot be lined up with the header.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BadRow {
    /// The number that a spreadsheet program shows beside it.
    pub number: usize,
    /// Its cells as far as they were read.
    pub cells: Vec<String>,
    /// What is wrong. It never quotes the row.
    pub reason: String,
}

/// The rows of one sheet, without its titles, totals and empty rows.
#[derive(Debug, Clone, Default)]
pub struct Table {
    /// The file's name.
    pub file: String,
    /// The sheet's name, in a workbook of several sheets.
    pub sheet: Option<String>,
    /// Distinct column names. A repeated name is qualified as `group/name`; a column without one is `#position`.
    pub columns: Vec<String>,
    /// The column of each field that has one.
    pub fields: BTreeMap<String, usize>,
    /// The rows.
    pub rows: Vec<Row>,
    /// Rows that could not be read, which the caller reports.
    pub bad_rows: Vec<BadRow>,
    /// The notes under the last row, each with its row's number.
    pub notes: Vec<(usize, String)>,
    groups: Vec<String>,
    counts_from_1904: bool,
}

impl Table {
    /// The file and sheet, for messages.
    pub fn place(&self) -> String {
        self.sheet.as_ref().map_or_else(|| self.file.clone(), |sheet| format!("{}, sheet “{sheet}”", self.file))
    }

    /// A row's cell for a field; empty if no column holds the field.
    pub fn get<'a>(&self, row: &'a Row, field: &str) -> &'a str {
        self.fields.get(field).map_or("", |&column| &row.cells[column])
    }

    /// Finds a column that a user names: by name whatever its case and spacing, as `group/name`, or as `#position`.
    pub fn column(&self, name: &str) -> Result<usize, Error> {
        self.find_column(name).map_err(|problem| problem.of(self.place()))
    }

    /// The reader for a field's dates, whose day and month order the whole column settles unless it is given.
    pub fn dates(&self, field: &str, order: Option<DateOrder>) -> Result<DateReader, Error> {
        self.fields.get(field).map_or(Ok(DateReader::default()), |&column| self.column_dates(column, order))
    }

    /// As [`Self::dates`], for any column.
    pub fn column_dates(&self, column: usize, order: Option<DateOrder>) -> Result<DateReader, Error> {
        let reader = DateReader::for_column(self.rows.iter().map(|row| row.cells[column].as_str()), order);
        let ambiguous =
            |cause| Problem::AmbiguousDates { column: self.columns[column].clone(), cause }.of(self.place());
        Ok(reader.map_err(ambiguous)?.with_1904_serials(self.counts_from_1904))
    }
}

/// The tables of a file.
#[derive(Debug, Clone)]
pub struct Tables {
    /// One for each sheet that holds the required fields; never none.
    pub tables: Vec<Table>,
    /// The visible sheets that lack the required fields. They may still name people.
    pub left_out: Vec<Table>,
    /// What the user should be told: sheets and rows left out, and choices between columns.
    pub warnings: Vec<String>,
}

/// Reads CSV or TSV in any usual encoding and separator, XLSX, XLS, ODS or JSON lines, and finds the `fields` in it.
///
/// A workbook is known by its content, since many systems name their text exports `.xls`.
pub fn read_tables(source: &Source, fields: &[Field], mapping: &Mapping) -> Result<Tables, Error> {
    let in_file = |problem: Problem| problem.of(source.name());
    mapping.check(fields).map_err(in_file)?;
    let known = KnownHeaders::new(fields, mapping);
    let mut grids = grids(source, &known).map_err(in_file)?;
    grids.retain(|grid| !grid.lines.is_empty());
    let several = grids.len() > 1;
    if let Some(sheet) = &mapping.sheet {
        let sheets = grids.iter().map(|grid| grid.name.as_str()).collect::<Vec<_>>().join(", ");
        grids.retain(|grid| grid.name.trim() == sheet.trim());
        if grids.is_empty() {
            return Err(in_file(Problem::NoSuchSheet { sheet: sheet.clone(), sheets }));
        }
    }

    let mut found = Tables { tables: Vec::new(), left_out: Vec::new(), warnings: Vec::new() };
    let mut largest_failure: Option<(usize, Error)> = None;
    for grid in grids {
        let mut table =
            Table { file: source.name().into(), sheet: several.then(|| grid.name.clone()), ..Table::default() };
        let place = table.place();
        if grid.hidden && several && mapping.sheet.is_none() {
            found.warnings.push(message!(
                "{place}：这是隐藏的工作表，未读取。在“只读此工作表”中填它的名称即可读取",
                "{place}: left out because it is hidden; --sheet reads it"
            ));
            continue;
        }
        let mut notes = layout::fill(&mut table, grid, &known).map_err(in_file)?;
        match match_fields(&mut table, fields, mapping) {
            Ok(choices) => {
                notes.extend(choices);
                values::resolve_dittos(&mut table);
                notes.extend(values::drop_errors(&mut table, fields));
                found.warnings.extend(notes.iter().map(|note| format!("{place}: {note}")));
                found.tables.push(table);
            }
            Err(problem) if table.could_hold(fields, mapping) => return Err(problem.of(place)),
            Err(problem) => {
                found.warnings.push(message!(
                    "{place}：其中 {} 行未读取：{problem}",
                    "{place}: its {} rows are left out: {problem}",
                    table.rows.len()
                ));
                if largest_failure.as_ref().is_none_or(|(rows, _)| table.rows.len() > *rows) {
                    largest_failure = Some((table.rows.len(), problem.of(place)));
                }
                found.left_out.push(table);
            }
        }
    }
    if found.tables.is_empty() {
        return Err(largest_failure.map_or_else(|| in_file(Problem::Empty), |(_, error)| error));
    }
    Ok(found)
}

/// A note on some rows, with the first few of their numbers; none if there are no such rows.
fn listed_rows(what: &str, numbers: &[usize]) -> Option<String> {
    let listed = numbers.iter().take(10).map(usize::to_string).collect::<Vec<_>>().join(", ");
    let more = if numbers.len() > 10 { ", …" } else { "" };
    (!numbers.is_empty()).then(|| message!("{what}：第 {listed}{more} 行", "{what}: row {listed}{more}"))
}

fn grids(source: &Source, known: &KnownHeaders) -> Result<Vec<Grid>, Problem> {
    if crate::is_document(source.name()) && source.extension() != "txt" {
        return Err(Problem::Unreadable(message!(
            "这是文档，而这里需要表格：XLSX、XLS、ODS 或 CSV",
            "it is a document, and a table is needed: XLSX, XLS, ODS or CSV"
        )));
    }
    if source.bytes().starts_with(ZIP_MAGIC) || source.bytes().starts_with(OLE_MAGIC) {
        return workbook::read(source);
    }
    let (text, encoding) = source.decode_with_encoding()?;
    let start = text.trim_start();
    let grid = if start.starts_with('{') || matches!(source.extension().as_str(), "json" | "jsonl" | "ndjson") {
        json::read(&text)?
    } else if start.starts_with('<') && start.trim_end().ends_with('>') {
        let advice = message!(
            "这是网页或 XML，不是表格。请用 Excel 或 WPS 打开后另存为 XLSX",
            "it is a web page or XML, not a spreadsheet; open it in Excel or WPS and save it as XLSX"
        );
        return Err(Problem::Unreadable(advice));
    } else {
        delimited::read(&text, known)?
    };
    Ok(vec![Grid { guessed_encoding: encoding, ..grid }])
}
