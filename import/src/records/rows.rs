//! The rows of one table as masked records.

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::Date;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tailboard_ingest::{Row as SourceRow, Table};
use tailboard_ontology::Scale;
use tailboard_reader::Reader;
use tailboard_reader::personal::{Masker, mask_all};
use tailboard_text::date::{DateError, DateReader, is_month_only};
use tailboard_text::{Voltage, is_han, message};

use super::fields::FOLLOW_UP;
use super::identity::{Canon, is_running_header, is_running_number};
use crate::gate::{Gate, Personal, fields_in, is_read, unit_name};
use crate::{ColumnUse, Failure, ImportOptions, Rejection, TableMapping, is_placeholder, yes_or_no};
use tailboard_workspace::records::{Identities, RecordKind, Row};
use tailboard_workspace::{Error, Reading};

/// How many row numbers a warning lists.
const LISTED_ROWS: usize = 20;
/// Columns that continue an accident's report, each under its header.
const REPORT_PARTS: [&str; 3] = ["causes", "direct_causes", "indirect_causes"];

/// What a record's IRI is made from.
enum Identity {
    Id(String),
    Cells(String),
}

/// What there is to report of a table's rows.
pub(super) struct Notes {
    pub rejected: Vec<Rejection>,
    pub warnings: Vec<String>,
}

/// What becomes of a column, beside any field that it holds.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Field,
    Factor,
    Kept,
    Personal(Personal),
    RunningNumber,
}

/// Something about a row that is kept all the same.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Remark {
    NoText,
    NoVerdict,
    NoLevel,
    Undated(DateError),
    Future,
    MonthOnly,
    Voltage,
    UnknownCode(String),
}

pub(super) struct TableReader<'a> {
    table: &'a Table,
    kind: RecordKind,
    reader: &'a Reader,
    scale: Option<&'a Scale>,
    sample: bool,
    uses: Vec<Use>,
    dates: DateReader,
    /// A date after this is a mistake.
    latest_date: Date,
    masker: &'a Masker,
    /// The table's file and sheet, and its headers, masked.
    place: String,
    headers: Vec<String>,
    /// The masked form of each bureau's and unit's name.
    units: FxHashMap<&'a str, String>,
    canon: Canon,
}

impl<'a> TableReader<'a> {
    /// `position` is the table's among those of the gate's file.
    pub fn new(
        table: &'a Table,
        (gate, position): (&'a Gate, usize),
        identities: &Identities,
        kind: RecordKind,
        reading: &'a Reading,
        scale: Option<&'a Scale>,
        options: &ImportOptions,
    ) -> Result<Self, Failure> {
        let (recipe, reader) = (&options.recipe, &*reading.reader);
        let factors: Vec<_> = recipe.factors.iter().map(|name| table.column(name)).try_collect()?;
        let (place, headers) = (gate.mask(&table.place()), gate.headers(table));
        let mut uses = Vec::new();
        for (column, name) in headers.iter().enumerate() {
            let is_read = is_read(&fields_in(table, column));
            uses.push(match gate.personal(position, column) {
                Some(_) if is_read || factors.contains(&column) => {
                    let message = message!(
                        "“{name}”含有个人信息，不能用作统计因素或其他字段",
                        "“{name}” holds personal details, so it can be neither a factor nor another field"
                    );
                    return Err(Error::Invalid(format!("{place}: {message}")).into());
                }
                Some(why) => Use::Personal(why),
                None if is_read => Use::Field,
                None if factors.contains(&column) => Use::Factor,
                None if is_running_number(table, column) => Use::RunningNumber,
                None => Use::Kept,
            });
        }
        // A day's grace allows for a time zone that was never set, and jobs are recorded when they are planned.
        let grace = if kind == RecordKind::Job { 366 } else { 1 };
        let latest_date =
            if options.sample { Date::MAX } else { reading.workspace.today().saturating_add(grace.days()) };
        let (dates, canon) = (table.dates("date", recipe.mapping.dates)?, Canon::new(table, recipe.mapping.dates));
        let (masker, sample) = (&gate.masker, options.sample);
        let units = table.rows.iter().flat_map(|row| ["bureau", "unit"].map(|field| table.get(row, field))).unique();
        let units = units.map(|name| (name, unit_name(masker, identities, name))).collect();
        Ok(Self { table, kind, reader, scale, sample, uses, dates, latest_date, masker, place, headers, units, canon })
    }

    pub fn mapping(&self) -> TableMapping {
        let columns = self.headers.iter().zip(&self.uses).enumerate().map(|(column, (name, held))| {
            let fields = fields_in(self.table, column).into_iter();
            let besides = match held {
                Use::Field => None,
                Use::Factor => Some("factor"),
                Use::Kept => Some("kept"),
                Use::Personal(Personal::ByHeader) => Some("personal"),
                Use::Personal(Personal::ByCells) => Some("personal, by its cells"),
                Use::RunningNumber => Some("running number"),
            };
            ColumnUse { column: name.clone(), read_as: fields.chain(besides).join(", ") }
        });
        TableMapping {
            place: self.place.clone(),
            rows: self.table.rows.len() + self.table.bad_rows.len(),
            columns: columns.collect(),
        }
    }

    /// Gives `keep` each row's number, its record's IRI and the row, and rejects those for which it gives a reason.
    pub fn read_all(
        &self,
        identities: &mut Identities,
        mut keep: impl FnMut(usize, String, Row) -> Result<(), String>,
    ) -> Notes {
        let rejected = self.table.bad_rows.iter().map(|row| self.reject(row.number, &row.cells, &row.reason)).collect();
        let mut found = Notes { rejected, warnings: Vec::new() };
        let mut remarked = BTreeMap::<Remark, Vec<usize>>::new();
        for chunk in self.table.rows.chunks(8192) {
            let read = chunk.par_iter().map(|source| {
                let mut remarks = Vec::new();
                let row = self.read(source, identities, &mut remarks)?;
                Ok((self.identity(source, &row)?, row, remarks))
            });
            for (source, read) in chunk.iter().zip(read.collect::<Vec<Result<_, String>>>()) {
                let kept = read.and_then(|(identity, row, remarks)| {
                    remarks.into_iter().for_each(|remark| remarked.entry(remark).or_default().push(source.number));
                    let record = match identity {
                        Identity::Id(id) => identities.by_id(self.kind, &id),
                        Identity::Cells(cells) => identities.by_cells(self.kind, [cells.as_str()]),
                    };
                    keep(source.number, record, row)
                });
                found.rejected.extend(kept.err().map(|reason| self.reject(source.number, &source.cells, &reason)));
            }
        }
        let mut warnings: Vec<_> = remarked.into_iter().map(|(remark, rows)| self.warning(&remark, &rows)).collect();
        let expected: &[&str] = match self.kind {
            RecordKind::Violation => &["date"],
            RecordKind::Job => &["level", "date"],
            RecordKind::Accident => &[],
        };
        for field in expected.iter().filter(|field| !self.table.fields.contains_key(**field)) {
            warnings.push(message!(
                "没有哪一列被读作 {field}。如果有这一列，请在“指定列”中填 {field}=列名",
                "no column is read as {field}; if there is one, name it with --map {field}=COLUMN"
            ));
        }
        if self.numbers_rows() {
            warnings.push(message!(
                "编号只是序号，仅在同一供电局、同一月份之内区分记录",
                "its id is a running number, so it identifies a record only within one bureau and month"
            ));
        }
        found.warnings = warnings.iter().map(|warning| format!("{}: {warning}", self.place)).collect();
        found
    }

    fn reject(&self, row: usize, cells: &[String], reason: &str) -> Rejection {
        let masked = cells.iter().enumerate().map(|(column, cell)| match self.uses.get(column) {
            Some(Use::Personal(_)) => mask_all(cell),
            _ => self.masker.mask(cell).into(),
        });
        Rejection {
            row,
            reason: self.masker.mask_known(reason).into(),
            file: self.place.clone(),
            cells: masked.collect(),
        }
    }

    fn warning(&self, remark: &Remark, rows: &[usize]) -> String {
        let what = match remark {
            Remark::NoText if self.kind == RecordKind::Violation => {
                message!("没有正文，已保留并计为违章", "there is no text; kept and counted as violations")
            }
            Remark::NoText => message!("没有正文，已保留", "there is no text; kept"),
            Remark::NoVerdict => message!(
                "没有写明是否违章，按描述判断",
                "it is not said whether there was a violation; the description decides"
            ),
            Remark::NoLevel => message!("没有等级，按未定级保留", "there is no level; kept ungraded"),
            Remark::Undated(error) => message!("{error}，按无日期保留", "{error}; kept undated"),
            Remark::Future => message!("日期在将来，按无日期保留", "the date is in the future; kept undated"),
            Remark::MonthOnly => {
                message!("日期只到月份，按当月 1 日计", "the date has no day; dated the first of its month")
            }
            Remark::Voltage => {
                message!("电压不是单一的电压等级，原样保留", "the voltage is not one voltage; kept as written")
            }
            Remark::UnknownCode(field) => {
                let label = self.reader.ontology().code_list(field).map_or(field, |list| &list.label.zh);
                message!(
                    "的{label}不在代码表中，原样保留",
                    "the {field} is not in the ontology's code list; kept as written"
                )
            }
        };
        let more = if rows.len() > LISTED_ROWS { ", …" } else { "" };
        message!(
            "有 {} 行{what}（第 {}{more} 行）",
            "in {} row(s) {what} (row {}{more})",
            rows.len(),
            rows.iter().take(LISTED_ROWS).join(", ")
        )
    }

    fn numbers_rows(&self) -> bool {
        self.table.fields.get("id").is_some_and(|&column| is_running_header(&self.table.columns[column]))
    }

    fn identity(&self, source: &SourceRow, row: &Row) -> Result<Identity, String> {
        match self.table.get(source, "id") {
            _ if !self.table.fields.contains_key("id") => Ok(Identity::Cells(self.canon.of(&source.cells))),
            "" => Err(message!("编号为空", "its id is empty")),
            id if self.numbers_rows() => {
                let month = row.date.map(|date| date.first_of_month().to_string()).unwrap_or_default();
                Ok(Identity::Id(format!("{}/{month}/{id}", row.bureau.as_deref().unwrap_or_default())))
            }
            id => Ok(Identity::Id(id.into())),
        }
    }

    /// A row's record, or the reason to reject it.
    fn read(&self, source: &SourceRow, identities: &Identities, remarks: &mut Vec<Remark>) -> Result<Row, String> {
        let mut row = Row { kind: self.kind, sample: self.sample, ..Row::default() };
        let text = self.text(source);
        row.text = hide(&mut row, "text", &text, self.masker.mask(&text));
        for (field, &column) in &self.table.fields {
            self.read_field(&mut row, field, column, &source.cells[column], identities, remarks)?;
        }
        for ((name, cell), held) in
            self.headers.iter().zip(&source.cells).zip(&self.uses).filter(|((_, cell), _)| !cell.is_empty())
        {
            let masked = match held {
                Use::Field | Use::RunningNumber => continue,
                Use::Factor if is_placeholder(cell) => continue,
                Use::Factor => self.masker.mask_known(cell),
                Use::Kept => self.masker.mask(cell),
                Use::Personal(_) => mask_all(cell).into(),
            };
            let value = hide(&mut row, name, cell, masked);
            if *held == Use::Factor { &mut row.attributes } else { &mut row.cells }.insert(name.clone(), value);
        }

        if self.kind == RecordKind::Violation && row.violated.is_none() {
            let has_verdicts = self.table.fields.contains_key("violated");
            remarks.extend(has_verdicts.then_some(Remark::NoVerdict));
            let is_described = !is_placeholder(&text) && !self.reader.scope.is_all_clear(&row.text)
                || row.attributes.contains_key("code");
            row.violated = Some(is_described || row.text.is_empty() && !has_verdicts);
        }
        if row.text.is_empty() && self.kind == RecordKind::Job {
            return Err(message!("没有作业内容", "the job has no text"));
        }
        let lacks_text = row.text.is_empty() && row.violated != Some(false) && self.table.fields.contains_key("text");
        remarks.extend(lacks_text.then_some(Remark::NoText));
        Ok(row)
    }

    fn text<'r>(&self, source: &'r SourceRow) -> Cow<'r, str> {
        let mut text = Cow::from(self.table.get(source, "text"));
        for &column in REPORT_PARTS.iter().filter_map(|part| self.table.fields.get(*part)) {
            if !source.cells[column].is_empty() {
                text.to_mut().extend(["\n", &self.table.columns[column], "\n", &source.cells[column]]);
            }
        }
        text
    }

    fn read_field(
        &self,
        row: &mut Row,
        field: &str,
        column: usize,
        cell: &str,
        identities: &Identities,
        remarks: &mut Vec<Remark>,
    ) -> Result<(), String> {
        let prose = |row: &mut Row| Some(hide(row, field, cell, self.masker.mask(cell)));
        let label = |row: &mut Row| hide(row, field, cell, self.masker.mask_known(cell));
        let keep_as_written = |row: &mut Row| {
            let value = label(row);
            row.cells.insert(self.headers[column].clone(), value);
        };
        let shown = || self.masker.mask(cell).chars().take(40).collect::<String>();
        let is_level = field == "level" && self.kind == RecordKind::Job;
        match field {
            "date" if cell.is_empty() => remarks.push(Remark::Undated(DateError::Empty)),
            _ if is_level && is_placeholder(cell) => remarks.push(Remark::NoLevel),
            _ if is_placeholder(cell) || ["id", "text"].contains(&field) || REPORT_PARTS.contains(&field) => {}
            "title" => row.title = prose(row),
            "work" => row.work = prose(row),
            "bureau" => row.bureau = Some(hide(row, field, cell, self.units[cell].as_str().into())),
            "unit" => row.unit = Some(hide(row, field, cell, self.units[cell].as_str().into())),
            "station" => row.station = Some(label(row)),
            "worker" => {
                row.workers = staff_numbers(cell).map(|worker| identities.pseudonym(worker)).sorted().dedup().collect()
            }
            "violated" => {
                let all_clear = || self.reader.scope.is_all_clear(cell).then_some(false);
                row.violated = Some(yes_or_no(cell).or_else(all_clear).ok_or_else(|| {
                    message!(
                        "从“{}”看不出是否违章",
                        "“{}” says neither that there was a violation nor that there was none",
                        shown()
                    )
                })?)
            }
            "date" => match self.dates.read(cell) {
                Ok(date) if date > self.latest_date => {
                    remarks.push(Remark::Future);
                    keep_as_written(row);
                }
                Ok(date) => {
                    row.date = Some(date);
                    remarks.extend(is_month_only(cell).then_some(Remark::MonthOnly));
                }
                Err(error) => {
                    remarks.push(Remark::Undated(error));
                    keep_as_written(row);
                }
            },
            _ if FOLLOW_UP.contains(&field) => {
                let day = self.dates.read(cell).ok().filter(|_| matches!(field, "deadline" | "rectified_on"));
                let value = day.map(|day| day.to_string()).or_else(|| prose(row));
                row.cells.extend(value.map(|value| (field.into(), value)));
            }
            _ if is_level => {
                let levels = self.scale.iter().flat_map(|scale| &scale.levels).map(|level| &level.name);
                let level = self.scale.and_then(|scale| scale.read_cell(cell));
                let unknown = || {
                    message!(
                        "等级“{}”不在 {} 之中，请核对“等级，从最重到最轻”",
                        "the level “{}” is not on the scale {}; see --scale",
                        shown(),
                        levels.format(", ")
                    )
                };
                row.level = Some(level.ok_or_else(unknown)?.iri.clone());
            }
            "voltage" => {
                row.voltage = Voltage::from_cell(cell);
                let written = row.voltage.map_or_else(|| label(row), |voltage| voltage.to_string());
                let known = self.code_label(field, &written);
                remarks.extend((row.voltage.is_none() && known.is_none()).then_some(Remark::Voltage));
                if self.kind == RecordKind::Violation {
                    row.attributes.insert(field.into(), known.unwrap_or(written));
                } else if row.voltage.is_none() {
                    keep_as_written(row);
                }
            }
            _ => {
                let known = self.code_label(field, cell);
                let has_codes = self.reader.ontology().code_list(field).is_some_and(|list| !list.codes.is_empty());
                remarks.extend((known.is_none() && has_codes).then(|| Remark::UnknownCode(field.into())));
                if known.as_ref().is_some_and(|label| label != cell) {
                    row.spellings.insert(field.into(), cell.into());
                }
                let value = known.unwrap_or_else(|| label(row));
                row.attributes.insert(field.into(), value);
            }
        }
        Ok(())
    }

    fn code_label(&self, field: &str, cell: &str) -> Option<String> {
        Some(self.reader.ontology().code_list(field)?.read_cell(cell)?.label.zh.clone())
    }
}

/// The staff numbers in a cell, without words such as 无 that would pass for one habitual violator.
fn staff_numbers(cell: &str) -> impl Iterator<Item = &str> {
    let parts = cell.split(['、', ',', '，', ';', '；', '/', '\n', ' ']);
    parts.filter(|part| !is_placeholder(part) && (part.contains(char::is_numeric) || !part.contains(is_han)))
}

/// The masked value. If it differs, the original goes to the row's restricted part.
fn hide(row: &mut Row, name: &str, original: &str, masked: Cow<'_, str>) -> String {
    if masked != original {
        row.personal.insert(name.into(), original.into());
    }
    masked.into_owned()
}
