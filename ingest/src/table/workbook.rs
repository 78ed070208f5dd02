//! XLSX, XLS and ODS, through calamine.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Cursor;
use std::rc::Rc;

use calamine::{Data, Dimensions, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsx};

use super::grid::{CellBudget, Grid, Line, clean};
use super::values::UNCALCULATED;
use super::{ods, xls, xlsx};
use crate::source::OLE_MAGIC;
use crate::{Problem, Source};

/// What calamine does not report of one sheet. Cells are given by row and column, counted from 0.
#[derive(Default)]
pub(super) struct Marks {
    /// As a spreadsheet program numbers them.
    pub hidden_rows: Vec<usize>,
    /// In XLSX, the formulas without a calculated value, each as its place among the cell elements, counted from 1.
    pub uncalculated_ordinals: HashSet<usize>,
    /// In XLS and ODS, the formats of numbers.
    pub formats: HashMap<(u32, u32), Rc<str>>,
    /// In ODS.
    pub merges: Vec<Dimensions>,
}

pub(super) fn read(source: &Source) -> Result<Vec<Grid>, Problem> {
    let bytes = Cursor::new(source.bytes());
    let (mut marks_in_order, mut marks_by_sheet) = (Vec::new(), HashMap::new());
    let mut book = if source.bytes().starts_with(OLE_MAGIC) {
        let book = Xls::new(bytes).map_err(Problem::damaged)?;
        marks_in_order = xls::marks(source.bytes())?;
        Sheets::Xls(book)
    } else {
        let mut archive = source.archive()?;
        if archive.index_for_name("content.xml").is_some() {
            marks_in_order = ods::marks(&mut archive)?;
            Sheets::Ods(Ods::new(bytes).map_err(Problem::damaged)?)
        } else {
            marks_by_sheet = xlsx::marks(&mut archive)?;
            Sheets::Xlsx(Xlsx::new(bytes).map_err(Problem::damaged)?)
        }
    };

    let mut budget = CellBudget::default();
    let mut grids = Vec::new();
    for (index, sheet) in book.sheets_metadata().to_vec().into_iter().enumerate() {
        if sheet.typ != SheetType::WorkSheet {
            continue;
        }
        let marks = marks_by_sheet
            .remove(&sheet.name)
            .or(marks_in_order.get_mut(index).map(std::mem::take))
            .unwrap_or_default();
        let mut rows = BTreeMap::<u32, Vec<String>>::new();
        let mut put = |(row, column): (u32, u32), text: String| {
            let column = column as usize;
            if !text.is_empty() {
                let cells = rows.entry(row).or_default();
                // One long shared string may be used in any number of cells, so text counts against the limit too.
                budget.spend((column + 1).saturating_sub(cells.len()) + text.len() / 64)?;
                cells.resize(cells.len().max(column + 1), String::new());
                cells[column] = text;
            }
            Ok::<_, Problem>(())
        };
        if let Sheets::Xlsx(book) = &mut book {
            // Streamed, because a range is dense and one stray cell in a far corner would make it huge.
            let mut cells = book.worksheet_cells_reader(&sheet.name).map_err(Problem::damaged)?;
            let mut ordinal = 0;
            while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(Problem::damaged)? {
                ordinal += 1;
                let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
                let text = if marks.uncalculated_ordinals.contains(&ordinal) {
                    UNCALCULATED.into()
                } else {
                    shown(cell.get_value().clone().into(), format.map_or("", |format| &format.format_code))
                };
                put(cell.get_position(), text)?;
            }
        } else {
            let range = book.worksheet_range(&sheet.name).map_err(Problem::damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                let cell = (top + row as u32, left + column as u32);
                put(cell, shown(value.clone(), marks.formats.get(&cell).map_or("", |format| format)))?;
            }
        }
        let (merges, counts_from_1904) = match &mut book {
            Sheets::Xlsx(book) => {
                (book.merge_cells_by_sheet_name(&sheet.name).map_err(Problem::damaged)?, book.has_1904_epoch())
            }
            Sheets::Xls(book) => {
                (book.merge_cells_by_sheet_name(&sheet.name).map_err(Problem::damaged)?, book.has_1904_epoch())
            }
            _ => (marks.merges, false),
        };
        let lines = rows.into_iter().map(|(row, cells)| Line { number: row as usize + 1, cells }).collect();
        let hidden = sheet.visible != SheetVisible::Visible;
        let hidden_rows = marks.hidden_rows;
        grids.push(Grid { name: sheet.name, hidden, hidden_rows, counts_from_1904, lines, merges, ..Grid::default() });
    }
    Ok(grids)
}

/// A cell as its number format shows it, where that changes what it means: 00123, or the month 2024.10.
fn shown(value: Data, format: &str) -> String {
    // The first section is for positive numbers, and what follows `_` only pads it.
    let format = format.split([';', '_']).next().unwrap_or_default();
    let is_padded = format.len() > 1 && format.bytes().all(|byte| byte == b'0');
    match value {
        // Excel's Chinese name for its General format, whose G calamine takes for that of an era.
        Data::DateTime(moment) if format.starts_with("G/") => text_of(&Data::Float(moment.as_f64())),
        Data::Int(number) if is_padded => shown(Data::Float(number as f64), format),
        Data::Float(number) if is_padded && number >= 0.0 => format!("{number:0digits$.0}", digits = format.len()),
        Data::Float(number) if format == "0.00" && (1950.0..2100.0).contains(&number) => format!("{number:.2}"),
        other => text_of(&other),
    }
}

fn text_of(value: &Data) -> String {
    let stamp = match value {
        Data::String(text) => return clean(text),
        // Spreadsheets show 15 digits; the rest is rounding noise.
        Data::Float(number) if number.fract() != 0.0 => {
            return format!("{number:.14e}").parse().unwrap_or(*number).to_string();
        }
        Data::DateTime(moment) if moment.is_datetime() && (0.0..2_958_466.0).contains(&moment.as_f64()) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let date = if moment.as_f64() < 1.0 { String::new() } else { format!("{year:04}-{month:02}-{day:02} ") };
            format!("{date}{hour:02}:{minute:02}:{second:02}")
        }
        Data::DateTimeIso(stamp) => stamp.replace('T', " "),
        other => return other.to_string(),
    };
    stamp.trim_end_matches(" 00:00:00").into()
}
