//! What an XLS file says of its rows and cells that calamine does not report. The records are those of [MS-XLS] 2.4.

use std::collections::HashMap;
use std::io::Cursor;
use std::rc::Rc;

use office_oxide::cfb::CfbReader;

use super::workbook::Marks;
use crate::Problem;

const FORMULA: u16 = 0x0006;
const SHEET: u16 = 0x0085;
const NUMBERS: u16 = 0x00BD;
const STYLE: u16 = 0x00E0;
const NUMBER: u16 = 0x0203;
const ROW: u16 = 0x0208;
const SHORT_NUMBER: u16 = 0x027E;
const FORMAT: u16 = 0x041E;

/// The one built-in format that changes what a number means, with its id.
const TWO_DECIMALS: (u16, &str) = (2, "0.00");
/// Of a row's flags.
const HIDDEN: u16 = 0x20;

/// The marks of each sheet, in their order. A file older than Excel 97 has another stream, and gets none.
pub(super) fn marks(file: &[u8]) -> Result<Vec<Marks>, Problem> {
    let mut container = CfbReader::new(Cursor::new(file)).map_err(Problem::damaged)?;
    let stream = container.open_stream("Workbook").unwrap_or_default();
    let mut formats = HashMap::from([(TWO_DECIMALS.0, Rc::from(TWO_DECIMALS.1))]);
    let (mut format_of_style, mut starts, mut sheets) = (Vec::new(), Vec::new(), Vec::<Marks>::new());
    let (mut at, mut current) = (0, None);
    while let Some(body) = word(&stream, at + 2).and_then(|length| stream.get(at + 4..at + 4 + usize::from(length))) {
        current = starts.iter().position(|&start| start == at).or(current);
        let field = |offset| word(body, offset).unwrap_or_default();
        match (word(&stream, at).unwrap_or_default(), current.map(|sheet| &mut sheets[sheet])) {
            (FORMAT, _) => drop(formats.insert(field(0), text(body.get(4..).unwrap_or_default()).into())),
            (STYLE, _) => format_of_style.push(field(2)),
            (SHEET, _) => {
                starts.push(usize::from(field(0)) | usize::from(field(2)) << 16);
                sheets.push(Marks::default());
            }
            (ROW, Some(sheet)) if field(12) & HIDDEN != 0 => sheet.hidden_rows.push(usize::from(field(0)) + 1),
            (kind @ (NUMBER | SHORT_NUMBER | FORMULA | NUMBERS), Some(sheet)) => {
                // After its row and first column, each number has two bytes of style and, in a run, four of value.
                let count = if kind == NUMBERS { body.len().saturating_sub(6) / 6 } else { 1 };
                for (column, nth) in (u32::from(field(2))..).zip(0..count) {
                    let format = format_of_style.get(usize::from(field(4 + 6 * nth))).and_then(|id| formats.get(id));
                    sheet.formats.extend(format.map(|format| ((u32::from(field(0)), column), Rc::clone(format))));
                }
            }
            _ => {}
        }
        at += 4 + body.len();
    }
    Ok(sheets)
}

fn word(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes([*bytes.get(at)?, *bytes.get(at + 1)?]))
}

/// A byte that says whether each character takes two, and then the characters.
fn text(bytes: &[u8]) -> String {
    match bytes {
        [flags, wide @ ..] if flags & 1 == 1 => encoding_rs::UTF_16LE.decode(wide).0.into_owned(),
        _ => bytes.iter().skip(1).copied().map(char::from).collect(),
    }
}
