//! XLSX, XLS and ODS, through calamine.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufReader, Cursor};

use calamine::{Data, Dimensions, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsx};
use quick_xml::events::{BytesStart, Event};

use super::grid::{CellBudget, Grid, Line, clean};
use super::values::UNCALCULATED;
use super::xlsx;
use crate::source::{Archive, OLE_MAGIC};
use crate::{Problem, Source};

pub(super) fn read(source: &Source) -> Result<Vec<Grid>, Problem> {
    let bytes = Cursor::new(source.bytes());
    let (mut merges_by_sheet, mut marks_by_sheet) = (Vec::new(), HashMap::new());
    let mut book = if source.bytes().starts_with(OLE_MAGIC) {
        Sheets::Xls(Xls::new(bytes).map_err(Problem::damaged)?)
    } else {
        let mut archive = source.archive()?;
        if archive.index_for_name("content.xml").is_some() {
            merges_by_sheet = ods_merges(&mut archive)?;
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
        let marks = marks_by_sheet.remove(&sheet.name).unwrap_or_default();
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
                let text = if marks.uncalculated.contains(&ordinal) {
                    UNCALCULATED.into()
                } else {
                    shown(cell.get_value().clone().into(), format.map_or("", |format| &format.format_code))
                };
                put(cell.get_position(), text)?;
            }
        } else {
            let range = book.worksheet_range(&sheet.name).map_err(Problem::damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            range
                .used_cells()
                .try_for_each(|(row, column, value)| put((top + row as u32, left + column as u32), text_of(value)))?;
        }
        let (merges, counts_from_1904) = match &mut book {
            Sheets::Xlsx(book) => {
                (book.merge_cells_by_sheet_name(&sheet.name).map_err(Problem::damaged)?, book.has_1904_epoch())
            }
            Sheets::Xls(book) => {
                (book.merge_cells_by_sheet_name(&sheet.name).map_err(Problem::damaged)?, book.has_1904_epoch())
            }
            _ => (merges_by_sheet.get(index).cloned().unwrap_or_default(), false),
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

/// The merged areas of each sheet of an ODS file, which calamine does not report.
fn ods_merges(archive: &mut Archive) -> Result<Vec<Vec<Dimensions>>, Problem> {
    let count = |element: &BytesStart, name: &str| {
        let attribute = element.try_get_attribute(name).ok().flatten();
        attribute.and_then(|attribute| attribute.value.parse::<u32>().ok()).unwrap_or(1).max(1)
    };
    let part = archive.by_name("content.xml").map_err(Problem::damaged)?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(part));
    let (mut sheets, mut buffer) = (Vec::<Vec<Dimensions>>::new(), Vec::new());
    let (mut row, mut next_row, mut column) = (0u32, 0u32, 0u32);
    let mut budget = CellBudget::default();
    loop {
        buffer.clear();
        let element = match reader.read_event_into(&mut buffer).map_err(Problem::damaged)? {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return Ok(sheets),
            _ => continue,
        };
        match element.name().0 {
            "table:table" => {
                sheets.push(Vec::new());
                next_row = 0;
            }
            "table:table-row" => {
                (row, column) = (next_row, 0);
                next_row = row.saturating_add(count(&element, "table:number-rows-repeated"));
            }
            "table:table-cell" | "table:covered-table-cell" => {
                let last_row = row.saturating_add(count(&element, "table:number-rows-spanned") - 1);
                let last_column = column.saturating_add(count(&element, "table:number-columns-spanned") - 1);
                if let Some(merges) = sheets.last_mut().filter(|_| (last_row, last_column) != (row, column)) {
                    merges.push(Dimensions::new((row, column), (last_row, last_column)));
                }
                let repeats = count(&element, "table:number-columns-repeated");
                column = column.saturating_add(repeats);
                // calamine expands repeated cells, so they are counted before it runs.
                if element.try_get_attribute("office:value-type").is_ok_and(|kind| kind.is_some()) {
                    budget.spend((repeats as usize).saturating_mul((next_row - row) as usize))?;
                }
            }
            _ => {}
        }
    }
}
