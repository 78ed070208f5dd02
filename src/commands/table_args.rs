//! The options of every command that reads a table.

use anyhow::Result;
use tailboard_ingest::Mapping;
use tailboard_text::date::DateOrder;

#[derive(clap::Args)]
pub struct TableArgs {
    /// Read a field (text, level, date, ...) from a column, given by name or as #position
    #[arg(long, value_name = "FIELD=COLUMN")]
    map: Vec<String>,
    /// Read only this sheet
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// How to read a date such as 05/06/2023: day-first, month-first or year-first
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
}

impl TableArgs {
    pub fn mapping(self) -> Result<Mapping> {
        Ok(Mapping { sheet: self.sheet, dates: self.dates, ..Mapping::parse(&self.map)? })
    }
}
