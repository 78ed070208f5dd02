//! Cells that stand for another value or for none: ditto marks, and a spreadsheet's errors.

use tailboard_text::message;

use super::{BadRow, Field, Row, Table, listed_rows};

/// What a workbook's reader puts for a formula that was never calculated.
pub(super) const UNCALCULATED: &str = "#UNCALCULATED!";
const ERRORS: [&str; 10] =
    ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", UNCALCULATED];
const DITTOS: [&str; 5] = ["同上", "同前", "〃", "ditto", "Ditto"];

fn is_error(cell: &str) -> bool {
    cell.starts_with('#') && ERRORS.contains(&cell)
}

/// Gives each 同上 the value of the cell above it.
pub(super) fn resolve_dittos(table: &mut Table) {
    for at in 0..table.rows.len() {
        let (earlier, rest) = table.rows.split_at_mut(at);
        let dittos = rest[0].cells.iter_mut().enumerate().filter(|(_, cell)| DITTOS.contains(&cell.as_str()));
        for (column, cell) in dittos {
            *cell = earlier.last().map(|above| above.cells[column].clone()).unwrap_or_default();
        }
    }
}

/// Empties the cells that hold an error, and sets aside the rows that need one of those. Returns a note on the rest.
pub(super) fn drop_errors(table: &mut Table, fields: &[Field]) -> Option<String> {
    let mut emptied = Vec::new();
    for mut row in std::mem::take(&mut table.rows) {
        if let Some(column) = needed_error(table, &row, fields) {
            let name = &table.columns[column];
            let reason = message!(
                "“{name}”是错误值或尚未计算的公式。请用 Excel 或 WPS 打开，改正后保存",
                "“{name}” holds an error, or a formula that was never calculated; open the file in Excel or WPS, \
                 correct it and save it"
            );
            table.bad_rows.push(BadRow { number: row.number, cells: row.cells, reason });
            continue;
        }
        // In a column that is only kept, #N/A is how a look-up says "none", and is part of what identifies the row.
        let is_lost = |column: usize, cell: &str| {
            is_error(cell) && (cell != "#N/A" || table.fields.values().any(|&held| held == column))
        };
        for (_, cell) in row.cells.iter_mut().enumerate().filter(|(column, cell)| is_lost(*column, cell)) {
            cell.clear();
            emptied.push(row.number);
        }
        table.rows.push(row);
    }
    table.bad_rows.sort_by_key(|row| row.number);
    emptied.dedup();
    let what = message!("错误值或尚未计算的公式，按空白读取", "an error or an uncalculated formula is read as empty");
    listed_rows(&what, &emptied)
}

/// The column of an error in a required field, or in the first with a value of the fields of which one is needed.
fn needed_error(table: &Table, row: &Row, fields: &[Field]) -> Option<usize> {
    let column = |field: &Field| table.fields.get(field.name()).copied();
    let required = fields.iter().filter(|field| field.is_required()).filter_map(column);
    let mut alternatives = fields.iter().filter(|field| field.is_one_of()).filter_map(column);
    let first_alternative = alternatives.find(|&column| !row.cells[column].is_empty());
    required.chain(first_alternative).find(|&column| is_error(&row.cells[column]))
}
