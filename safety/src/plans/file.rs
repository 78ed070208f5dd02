//! A work plan as its file gives it, masked.

use async_graphql::SimpleObject;
use itertools::Itertools;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use tailboard_import::records::fields;
use tailboard_import::{Failure, Files, Headers, Import, ImportOptions, Importer, Recipe, TableFile, Wording};
use tailboard_ingest::{Field, Mapping, Source, Table};
use tailboard_text::date::{DateOrder, DateReader, is_month_only};
use tailboard_text::{Silent, message};

use super::JobFacts;
use super::job::StoredJob;
use crate::calendar::Day;
use crate::grade::JobRequest;
use crate::records::RecordKind;
use crate::{Error, Reading, Result};

/// The most rows that one plan may hold.
pub const MAX_PLAN_ROWS: usize = 5_000;
/// How many row numbers a warning lists.
const LISTED_ROWS: usize = 20;

/// One sheet of a plan.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct PlanTable {
    /// The name of the file that it came from.
    #[serde(default)]
    pub file: String,
    pub sheet: Option<String>,
    pub columns: Vec<String>,
}

#[derive(Default)]
pub(super) struct PlanFile {
    pub name: String,
    pub tables: Vec<PlanTable>,
    /// Each line with its job, which has no id until the plan is stored.
    pub lines: Vec<(Line, StoredJob)>,
    pub warnings: Vec<String>,
}

/// What a row says beside its job.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct Line {
    pub table: usize,
    pub row: usize,
    /// The level, as its cell spells it.
    pub declared: String,
    pub cells: Vec<String>,
    /// Why the row could not be lined up with the header.
    pub problem: Option<String>,
}

/// The job of a plan's row.
pub(super) fn planned_job(facts: JobFacts, mode: Option<String>, trade: Option<String>) -> StoredJob {
    let request =
        JobRequest { listed_voltage: facts.voltage.clone(), listed_mode: mode, trade, ..JobRequest::new(&facts.text) };
    StoredJob { facts, request, ..StoredJob::default() }
}

pub(super) fn filled(cell: &str) -> Option<String> {
    Some(cell.trim().to_owned()).filter(|cell| !cell.is_empty())
}

impl Importer for PlanFile {
    fn what(&self) -> &'static str {
        "plan"
    }

    fn fields(&self, reading: &Reading) -> Vec<Field> {
        let headers = Headers::of(&reading.ontology, "plan");
        let of_plan = |field: Field| if field.name() == "unit" { headers.field("unit") } else { field };
        fields::of(RecordKind::Job, &reading.ontology)
            .into_iter()
            .map(of_plan)
            .chain(headers.fields(["mode", "trade"]))
            .collect()
    }

    fn wording(&self) -> Wording {
        Wording::Labels
    }

    fn read_tables(&mut self, import: &mut Import<'_>, file: TableFile) -> Result<(), Failure> {
        let count = file.rows();
        if count > MAX_PLAN_ROWS {
            let too_long = message!(
                "这份计划有 {count} 行，最多只能有 {MAX_PLAN_ROWS} 行",
                "the file has {count} rows; a plan may have {MAX_PLAN_ROWS}"
            );
            return Err(Error::Invalid(too_long).into());
        }
        let (tables, today) = (import.masked(file)?, import.reading.workspace.today());
        (self.name, self.warnings) = (tables[0].file.clone(), import.report.warnings.clone());
        tables.into_iter().for_each(|table| self.add(table.into_inner(), import.options.recipe.mapping.dates, today));
        Ok(())
    }
}

impl PlanFile {
    /// A plan takes an import's steps up to masking. Grading it is its preview, and keeping it its commit.
    pub fn read(reading: &Reading, source: &Source, mapping: &Mapping) -> Result<Self> {
        let recipe = Recipe { mapping: mapping.clone(), ..Recipe::default() };
        let (mut plan, options) = (Self::default(), ImportOptions { recipe, ..ImportOptions::default() });
        Import::read(reading, &mut plan, Files::Given(std::slice::from_ref(source)), &options, &Silent)?;
        Ok(plan)
    }

    fn add(&mut self, table: Table, order: Option<DateOrder>, today: Date) {
        let dates = table.dates("date", order).inspect_err(|error| self.warnings.push(error.to_string()));
        let dates = dates.unwrap_or_default();
        let mut undated = Vec::new();
        for row in &table.rows {
            let [text, level, voltage, mode, trade, written_date, bureau, unit, station] =
                ["text", "level", "voltage", "mode", "trade", "date", "bureau", "unit", "station"]
                    .map(|field| filled(table.get(row, field)));
            let date = written_date.as_ref().and_then(|cell| day_of(dates, cell, today)).map(Day);
            undated.extend((written_date.is_some() && date.is_none()).then_some(row.number));
            let facts =
                JobFacts { id: String::new(), text: text.unwrap_or_default(), station, bureau, unit, voltage, date };
            let (table, declared) = (self.tables.len(), level.unwrap_or_default());
            let line = Line { table, row: row.number, declared, cells: row.cells.clone(), problem: None };
            self.lines.push((line, planned_job(facts, mode, trade)));
        }
        for bad in &table.bad_rows {
            let cells = bad.cells.iter().take(table.columns.len()).cloned().collect();
            let (table, problem) = (self.tables.len(), Some(bad.reason.clone()));
            self.lines.push((Line { table, row: bad.number, cells, problem, ..Line::default() }, StoredJob::default()));
        }
        if !undated.is_empty() {
            let (place, count, rows) = (table.place(), undated.len(), undated.iter().take(LISTED_ROWS).join(", "));
            self.warnings.push(message!(
                "{place}：有 {count} 行的日期无法识别，查任何时段都会列出它们（第 {rows} 行）",
                "{place}: the dates of {count} rows cannot be read, so they are listed in every period (rows {rows})"
            ));
        }
        self.tables.push(PlanTable { file: self.name.clone(), sheet: table.sheet, columns: table.columns });
    }
}

/// A cell's day. One that is written without its year, as 1月10日 or 1-10, is the nearest such day.
fn day_of(dates: DateReader, cell: &str, today: Date) -> Option<Date> {
    let years = today.year() - 1..=today.year() + 1;
    let with_year = years.flat_map(|year| [format!("{year}年{cell}"), format!("{year}-{cell}")]);
    let days = with_year.filter(|cell| !is_month_only(cell)).filter_map(|cell| dates.read(&cell).ok());
    // Three numbers hold a year already, and are unreadable only because the column does not settle their order.
    let first = cell.split([' ', '至', '到', '~', '～', '日', '号']).next().unwrap_or(cell);
    let has_no_year = first.split(|c: char| !c.is_numeric()).filter(|number| !number.is_empty()).count() != 3;
    dates.read(cell).ok().or_else(|| days.filter(|_| has_no_year).min_by_key(|day| day.duration_since(today).abs()))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_day_without_its_year_is_the_nearest_such_day() {
        let read = |cell, today| day_of(DateReader::default(), cell, today);
        for cell in ["1月10日", "01月10号", "1-10", "1.10", "1月10日-1月12日", "1月10日 8:00", "1/10至1/12"]
        {
            assert_eq!(read(cell, date(2026, 12, 28)), Some(date(2027, 1, 10)), "{cell}");
        }
        assert_eq!(read("12月30日", date(2027, 1, 2)), Some(date(2026, 12, 30)));
        assert_eq!(read("2020年1月10日", date(2027, 1, 2)), Some(date(2020, 1, 10)));
        for cell in ["待定", "1月", "13月1日", "01/02/03"] {
            assert_eq!(read(cell, date(2027, 1, 2)), None, "{cell}");
        }
    }
}
