//! Spreadsheets that open in Excel with Chinese intact, and in which text never becomes a formula.

use std::io::Write;
use std::path::Path;

use rust_xlsxwriter::{Format, FormatAlign, Workbook, XlsxError};

use crate::source::extension;
use crate::{Error, Problem, limits};

/// What makes a spreadsheet program take a cell for a formula.
pub(crate) const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// The content of a cell.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// Text, whatever it looks like. Empty text leaves the cell empty.
    Text(String),
    /// A number. One that is not finite leaves the cell empty.
    Number(f64),
}

macro_rules! values_from {
    ($($source:ty: $value:ident => $made:expr),*) => {$(
        impl From<$source> for Value {
            fn from($value: $source) -> Self {
                $made
            }
        }
    )*};
}
values_from!(
    String: text => Self::Text(text), &String: text => Self::Text(text.clone()), &str: text => Self::Text(text.into()),
    f64: number => Self::Number(number), u32: number => Self::Number(number.into()),
    u64: number => Self::Number(number as f64), usize: number => Self::Number(number as f64)
);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Text(String::new()), Into::into)
    }
}

/// A table to write: one header row and the rows under it.
#[derive(Debug, Clone, PartialEq)]
pub struct Sheet {
    /// The tab's name. It is changed where Excel would refuse it.
    pub name: String,
    /// The header row.
    pub columns: Vec<String>,
    /// The rows.
    pub rows: Vec<Vec<Value>>,
}

impl Sheet {
    /// A sheet with a header and no rows yet.
    pub fn new(name: impl Into<String>, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { name: name.into(), columns: columns.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row.
    pub fn push(&mut self, row: impl IntoIterator<Item = impl Into<Value>>) {
        self.rows.push(row.into_iter().map(Into::into).collect());
    }
}

/// The sheets as an XLSX workbook. Text past Excel's limit for a cell is cut and ends in `…`.
pub fn to_xlsx(sheets: &[Sheet]) -> Result<Vec<u8>, Error> {
    workbook(sheets).map_err(|error| Problem::Unreadable(format!("it cannot be written: {error}")).of("workbook"))
}

fn workbook(sheets: &[Sheet]) -> Result<Vec<u8>, XlsxError> {
    let header = Format::new().set_bold().set_background_color(0xE7ECF2);
    let plain = Format::new().set_text_wrap().set_align(FormatAlign::Top);
    // Without the prefix, editing the cell in Excel would turn it into a formula.
    let quoted = plain.clone().set_quote_prefix();
    let mut workbook = Workbook::new();
    let mut names = Vec::new();
    for sheet in sheets {
        let page = workbook.add_worksheet().set_name(tab_name(&sheet.name, &mut names))?;
        for (column, name) in (0..).zip(&sheet.columns) {
            page.write_string_with_format(0, column, fitted(name), &header)?;
            page.set_column_width(column, column_width(sheet, column.into()))?;
        }
        for (row, values) in (1..).zip(&sheet.rows) {
            for (column, value) in (0..).zip(values) {
                match value {
                    Value::Text(text) if !text.is_empty() => {
                        let format = if text.starts_with(FORMULA_STARTS) { &quoted } else { &plain };
                        page.write_string_with_format(row, column, fitted(text), format)?;
                    }
                    Value::Number(number) if number.is_finite() => {
                        page.write_number_with_format(row, column, *number, &plain)?;
                    }
                    _ => {}
                }
            }
        }
        page.set_freeze_panes(1, 0)?;
    }
    workbook.save_to_buffer()
}

fn fitted(text: &str) -> String {
    if text.chars().nth(limits::CELL_CHARS).is_none() {
        return text.into();
    }
    text.chars().take(limits::CELL_CHARS - 1).chain(['…']).collect()
}

fn column_width(sheet: &Sheet, column: usize) -> f64 {
    let texts = sheet.rows.iter().take(200).filter_map(|row| match row.get(column) {
        Some(Value::Text(text)) => Some(text),
        _ => None,
    });
    let width = |text: &String| text.chars().map(|c| if c.is_ascii() { 1.0 } else { 2.0 }).sum::<f64>();
    texts.chain([&sheet.columns[column]]).map(width).fold(8.0, f64::max).min(60.0) + 2.0
}

/// A name that Excel accepts and that no earlier tab has.
fn tab_name(wanted: &str, taken: &mut Vec<String>) -> String {
    let mut name: String = wanted.replace(['[', ']', ':', '*', '?', '/', '\\', '\''], " ").chars().take(26).collect();
    if name.trim().is_empty() || taken.contains(&name.to_lowercase()) {
        name = format!("{name} ({})", taken.len() + 1);
    }
    taken.push(name.to_lowercase());
    name
}

/// Text for a cell of a CSV file. What would be a formula gets a leading apostrophe, which
/// [`read_tables`](crate::read_tables) takes off again.
pub fn csv_text(text: &str) -> String {
    if text.starts_with(FORMULA_STARTS) { format!("'{text}") } else { text.to_owned() }
}

/// The sheet as UTF-8 CSV with a byte-order mark, and its texts as [`csv_text`] gives them.
pub fn to_csv(sheet: &Sheet) -> Vec<u8> {
    let field = |value: &Value| match value {
        Value::Text(text) => csv_text(text),
        Value::Number(number) if number.is_finite() => number.to_string(),
        Value::Number(_) => String::new(),
    };
    let mut writer =
        csv::WriterBuilder::new().flexible(true).terminator(csv::Terminator::CRLF).from_writer(Vec::from("\u{FEFF}"));
    let header = sheet.columns.iter().map(Value::from).collect();
    for row in std::iter::once(&header).chain(&sheet.rows) {
        writer.write_record(row.iter().map(field)).expect("writing to memory cannot fail");
    }
    writer.into_inner().expect("writing to memory cannot fail")
}

/// Writes an `.xlsx` file, or a `.csv` file of one sheet. An existing file is replaced whole or not at all.
pub fn save(path: &Path, sheets: &[Sheet]) -> Result<(), Error> {
    let bytes = match (extension(path).as_str(), sheets) {
        ("csv", [sheet]) => to_csv(sheet),
        ("xlsx", _) => to_xlsx(sheets)?,
        _ => {
            let advice = "give it a name that ends in .xlsx, or in .csv if there is one sheet";
            return Err(Problem::Unreadable(advice.into()).of(path.display()));
        }
    };
    let write = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Made like any other file, so that it does not keep a temporary file's private permissions.
        let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(&bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error| Problem::Io(error).of(path.display()))
}
