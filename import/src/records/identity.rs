//! What makes two rows the same record: their cells, however they are spelt, ordered or mapped.

use tailboard_ingest::{Table, header_key};
use tailboard_text::date::{DateOrder, DateReader};
use tailboard_text::{Voltage, fold, is_han, numeral};

/// Whether a header is that of a running number, which starts again in every file.
pub(super) fn is_running_header(header: &str) -> bool {
    [
        "序号",
        "序",
        "行号",
        "顺序号",
        "no",
        "sn",
        "sno",
        "seq",
        "index",
        "row",
        "rownumber",
        "serial",
        "serialno",
        "unnamed0",
    ]
    .contains(&header_key(header).as_str())
        || header == "#"
}

/// A column that only numbers the rows: 序号, or the nameless index that data tools put first.
pub(super) fn is_running_number(table: &Table, column: usize) -> bool {
    let name = &table.columns[column];
    let is_whole = |cell: &String| cell.chars().all(char::is_numeric);
    is_running_header(name) || name.starts_with('#') && table.rows.iter().all(|row| is_whole(&row.cells[column]))
}

/// Reduces the rows of one table to the text that their identities are hashed from.
pub(super) struct Canon {
    /// The position, header key and date reader of each column that counts, in the order of the keys.
    columns: Vec<(usize, String, DateReader)>,
}

impl Canon {
    pub fn new(table: &Table, order: Option<DateOrder>) -> Self {
        let columns = (0..table.columns.len()).filter(|&column| !is_running_number(table, column)).map(|column| {
            let dates = table.column_dates(column, None).or_else(|_| table.column_dates(column, order));
            (column, header_key(&table.columns[column]), dates.unwrap_or_default())
        });
        let mut columns: Vec<_> = columns.collect();
        columns.sort_by(|a, b| a.1.cmp(&b.1));
        Self { columns }
    }

    pub fn of(&self, cells: &[String]) -> String {
        let mut text = String::new();
        for (column, key, dates) in self.columns.iter().filter(|(column, ..)| !cells[*column].is_empty()) {
            text.extend([key, "\u{1F}", &value(&cells[*column], dates), "\u{1E}"]);
        }
        text
    }
}

/// One spelling for a date, a level or a voltage; any other cell is only folded.
fn value(cell: &str, dates: &DateReader) -> String {
    let folded = fold(cell);
    if folded.len() > 32 {
        return folded;
    }
    let is_only_date = folded.chars().all(|c| !is_han(c) || "年月日号".contains(c))
        && folded.matches(char::is_alphabetic).count() <= 3;
    if let Some(date) = is_only_date.then(|| dates.read(cell).ok()).flatten() {
        // The time tells apart two inspections of one day; midnight is what spreadsheets add by themselves.
        let time = folded.split_once(':').map(|(before, after)| {
            let hour = before.rsplit(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
            format!("{hour:0>2}{}", after.chars().take(2).collect::<String>())
        });
        if time.is_some()
            || folded.matches(char::is_numeric).count() <= 8 && !folded.parse::<f64>().is_ok_and(|n| n.fract() != 0.0)
        {
            return format!("{date}{}", time.filter(|time| time != "0000").unwrap_or_default());
        }
    }
    let is_voltage = folded.starts_with(|c: char| c.is_ascii_digit())
        && folded.trim_end_matches(['k', 'v', '千', '伏', ' ']).parse::<f64>().is_ok();
    let voltage =
        || is_voltage.then(|| Voltage::from_cell(cell)).flatten().map(|voltage| voltage.kilovolts().to_string());
    numeral(folded.trim_end_matches('级')).map(|number| number.to_string()).or_else(voltage).unwrap_or(folded)
}
