//! What an ODS file says of its rows and cells that calamine does not report.

use std::io::BufReader;
use std::rc::Rc;

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};

use super::grid::CellBudget;
use super::workbook::Marks;
use crate::Problem;
use crate::source::Archive;

/// A place in the sheet that is being read.
#[derive(Default)]
struct Cursor {
    row: u32,
    next_row: u32,
    next_column: u32,
    /// The number whose text comes next, and its last repeat in the row.
    number: Option<(u32, u32)>,
    budget: CellBudget,
}

/// The marks of each sheet, in their order.
pub(super) fn marks(archive: &mut Archive) -> Result<Vec<Marks>, Problem> {
    let part = archive.by_name("content.xml").map_err(Problem::damaged)?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(part));
    let (mut sheets, mut buffer, mut cursor) = (Vec::<Marks>::new(), Vec::new(), Cursor::default());
    loop {
        buffer.clear();
        match (reader.read_event_into(&mut buffer).map_err(Problem::damaged)?, sheets.last_mut()) {
            (Event::Eof, _) => return Ok(sheets),
            (Event::Start(element) | Event::Empty(element), sheet) => match (element.name().0, sheet) {
                ("table:table", _) => {
                    sheets.push(Marks::default());
                    cursor.next_row = 0;
                }
                ("table:table-row", Some(sheet)) => cursor.enter_row(&element, sheet)?,
                ("table:table-cell" | "table:covered-table-cell", Some(sheet)) => cursor.enter_cell(&element, sheet)?,
                _ => {}
            },
            (Event::Text(shown), Some(sheet)) if !shown.trim().is_empty() => cursor.see_text(&shown, sheet),
            _ => {}
        }
    }
}

impl Cursor {
    fn enter_row(&mut self, element: &BytesStart, sheet: &mut Marks) -> Result<(), Problem> {
        (self.row, self.next_column) = (self.next_row, 0);
        self.next_row = self.row.saturating_add(count(element, "table:number-rows-repeated"));
        if value(element, "table:visibility").is_some_and(|visibility| visibility != "visible") {
            self.budget.spend((self.next_row - self.row) as usize)?;
            sheet.hidden_rows.extend((self.row..self.next_row).map(|row| row as usize + 1));
        }
        Ok(())
    }

    fn enter_cell(&mut self, element: &BytesStart, sheet: &mut Marks) -> Result<(), Problem> {
        let (first, repeats) = ((self.row, self.next_column), count(element, "table:number-columns-repeated"));
        let last_row = first.0.saturating_add(count(element, "table:number-rows-spanned") - 1);
        let last = (last_row, first.1.saturating_add(count(element, "table:number-columns-spanned") - 1));
        sheet.merges.extend((last != first).then(|| Dimensions::new(first, last)));
        self.next_column = first.1.saturating_add(repeats);
        let kind = value(element, "office:value-type");
        self.number = (kind.as_deref() == Some("float")).then_some((first.1, self.next_column - 1));
        if kind.is_some() {
            // calamine expands repeated cells, so they are counted before it runs.
            self.budget.spend((repeats as usize).saturating_mul((self.next_row - self.row) as usize))?;
        }
        Ok(())
    }

    /// The file has each number as it is shown, and the format that does the same follows from that: 00047 has 00000.
    fn see_text(&mut self, shown: &str, sheet: &mut Marks) {
        let Some((first, last)) = self.number.take().filter(|_| shown.starts_with('0') || shown.ends_with('0')) else {
            return;
        };
        let format: Rc<str> = match shown.split_once('.') {
            Some((_, decimals)) => format!("0.{}", "0".repeat(decimals.len())).into(),
            None => shown.replace(|c: char| c.is_ascii_digit(), "0").into(),
        };
        let cells = (self.row..self.next_row).flat_map(|row| (first..=last).map(move |column| (row, column)));
        sheet.formats.extend(cells.map(|cell| (cell, format.clone())));
    }
}

fn value(element: &BytesStart, name: &str) -> Option<String> {
    Some(element.try_get_attribute(name).ok()??.value.into_owned())
}

fn count(element: &BytesStart, name: &str) -> u32 {
    value(element, name).and_then(|count| count.parse().ok()).unwrap_or(1).max(1)
}
