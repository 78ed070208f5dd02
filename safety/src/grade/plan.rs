//! Grading each row of a work plan, and writing the plan back with what needs attention first.

use std::cmp::Reverse;

use async_graphql::{Enum, InputObject, SimpleObject};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_ingest::export::{Sheet, Value};
use tailboard_ingest::{Field, Mapping, Source, Table, read_tables};
use tailboard_ontology::{Kind, Word};
use tailboard_text::mask::{Masker, mask_all};
use tailboard_text::{Language, Progress, Span, VoltageMention};

use super::history::History;
use super::{Grade, Judge, voltages_of_cell};
use crate::import::{fields, is_personal_column};
use crate::records::RecordKind;
use crate::{Error, Reading, Result};

/// The most rows that one plan may hold.
pub const MAX_PLAN_ROWS: usize = 5_000;

/// A graded work plan.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "GradedPlan")]
pub struct Plan {
    /// Ungradable rows, then those declared too mild by the largest gap, then the rest from the most severe.
    pub rows: Vec<PlanRow>,
    pub ungradable: usize,
    pub too_mild: usize,
    /// The workspace's levels, most severe first.
    pub scale: Vec<String>,
    /// The sheets that the rows came from.
    pub tables: Vec<PlanTable>,
    pub warnings: Vec<String>,
    /// Example rules or synthetic records shaped some row's grade.
    pub sample: bool,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct PlanTable {
    pub sheet: Option<String>,
    pub columns: Vec<String>,
}

/// One planned job.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct PlanRow {
    /// Its sheet's position in `tables`.
    pub table: usize,
    /// The number that a spreadsheet program shows beside it.
    pub row: usize,
    pub text: String,
    /// As YYYY-MM-DD.
    pub date: Option<String>,
    /// The level that the plan gives it.
    pub declared: Option<String>,
    pub level: Option<String>,
    pub at_least: Option<String>,
    pub status: PlanStatus,
    /// By how many levels the declared one is milder than `at_least`.
    pub gap: usize,
    pub reason: String,
    /// Null for a row that has no text or cannot be read.
    pub grade: Option<Grade>,
    /// The row's cells, with personal details masked.
    pub cells: Vec<String>,
}

/// What a row needs, the most urgent first.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanStatus {
    Ungradable,
    TooMild,
    /// The plan gives no level, or one that is not on the scale.
    Undeclared,
    /// The declared level is at least as severe as the assessed one.
    Sufficient,
}

impl PlanStatus {
    pub fn label(self, language: Language) -> &'static str {
        match self {
            Self::Ungradable => language.pick("无法定级", "cannot be graded"),
            Self::TooMild => language.pick("申报偏低", "declared too mild"),
            Self::Undeclared => language.pick("未申报", "not declared"),
            Self::Sufficient => language.pick("申报不低", "sufficient"),
        }
    }
}

/// Which rows of a plan to keep. A row without a level or a date is never dropped for want of it.
#[derive(Clone, Debug, Default, InputObject)]
pub struct PlanFilter {
    /// Rows assessed or declared at this level or a more severe one.
    pub at_least: Option<String>,
    /// Rows declared too mild.
    #[graphql(default)]
    pub too_mild: bool,
    /// The first day, as YYYY-MM-DD.
    pub from: Option<String>,
    /// The last day.
    pub to: Option<String>,
}

/// Grades every row of a work plan. Its voltage and mode columns speak for tasks whose text does not.
pub fn grade_plan(reading: &Reading, source: &Source, mapping: &Mapping, progress: &dyn Progress) -> Result<Plan> {
    let mut fields = fields::of(RecordKind::Job, &reading.ontology);
    fields.push(Field::new("mode", "停带电方式|带电方式|作业方式|工作方式|working mode"));
    let found = read_tables(source, &fields, mapping)?;
    let count: usize = found.tables.iter().map(|table| table.rows.len()).sum();
    if count > MAX_PLAN_ROWS {
        return Err(Error::Invalid(format!("{} has {count} rows; a plan may have {MAX_PLAN_ROWS}", source.name())));
    }
    let history = History::of(reading, progress)?;
    let judge = Judge::new(reading, &history)?;
    let (mut rows, mut warnings) = (Vec::new(), found.warnings);
    progress.stage("grading", count as u64);
    for (at, table) in found.tables.iter().enumerate() {
        let dates = table.dates("date", None).inspect_err(|error| warnings.push(error.to_string())).ok();
        let personal = table.columns.iter().map(|column| is_personal_column(column)).collect_vec();
        let names =
            table.rows.iter().flat_map(|row| row.cells.iter().zip(&personal)).filter(|(_, personal)| **personal);
        let masker = Masker::knowing(names.map(|(cell, _)| cell.as_str()));
        let grade_row = |row: &tailboard_ingest::Row| {
            if progress.cancelled() {
                return Err(Error::Cancelled);
            }
            let mask = |(cell, personal): (&String, &bool)| {
                if *personal { mask_all(cell) } else { masker.mask(cell).into_owned() }
            };
            let row =
                tailboard_ingest::Row { cells: row.cells.iter().zip(&personal).map(mask).collect(), ..row.clone() };
            let date = dates.as_ref().and_then(|dates| dates.read(table.get(&row, "date")).ok());
            progress.advance(1);
            Ok(PlanRow { table: at, date: date.map(|date| date.to_string()), ..judge.plan_row(table, row)? })
        };
        rows.extend(table.rows.par_iter().map(grade_row).collect::<Result<Vec<_>>>()?);
        for bad in &table.bad_rows {
            // Its cells may lie under the wrong headers, so none can be shown unmasked.
            let cells = bad
                .cells
                .iter()
                .take(table.columns.len())
                .map(|cell| if personal.contains(&true) { mask_all(cell) } else { masker.mask(cell).into_owned() });
            rows.push(PlanRow { table: at, ..PlanRow::ungradable(bad.number, cells.collect(), bad.reason.clone()) });
        }
    }
    let scale = judge.scale.iter().flat_map(|scale| &scale.levels).map(|level| level.name.clone()).collect_vec();
    rows.sort_by_key(|row| {
        let rank = scale.iter().position(|level| Some(level) == row.at_least.as_ref());
        (row.status.min(PlanStatus::Undeclared), Reverse(row.gap), rank.unwrap_or(usize::MAX), row.table, row.row)
    });
    let tables =
        found.tables.into_iter().map(|table| PlanTable { sheet: table.sheet, columns: table.columns }).collect();
    let sample = rows.iter().flat_map(|row| &row.grade).any(|grade| grade.sample);
    Ok(Plan { rows, ungradable: 0, too_mild: 0, scale, tables, warnings, sample }.counted())
}

impl PlanRow {
    fn ungradable(row: usize, cells: Vec<String>, reason: String) -> Self {
        Self {
            table: 0,
            row,
            text: String::new(),
            date: None,
            declared: None,
            level: None,
            at_least: None,
            status: PlanStatus::Ungradable,
            gap: 0,
            reason,
            grade: None,
            cells,
        }
    }
}

impl Judge<'_> {
    fn plan_row(&self, table: &Table, row: tailboard_ingest::Row) -> Result<PlanRow> {
        let (text, cell) = (table.get(&row, "text").to_owned(), table.get(&row, "level"));
        let declared = self.scale.and_then(|scale| scale.read_cell(cell));
        let written = declared.map_or(cell, |level| &level.name).to_owned();
        let stated = voltages_of_cell(table.get(&row, "voltage")).unwrap_or_default();
        let mode =
            self.reading.ontology.vocabulary.named(table.get(&row, "mode")).filter(|term| term.kind == Kind::Mode);
        let graded = self.read(&text).and_then(|mut tasks| {
            for task in &mut tasks {
                if task.voltages.is_empty() {
                    task.voltages.extend(stated.iter().map(|&range| VoltageMention { span: Span::default(), range }));
                }
                if task.modes.is_empty() && task.names_work() {
                    task.modes.extend(mode.map(|term| Word { span: Span::default(), term }));
                }
            }
            self.grade(&text, tasks)
        });
        let blank = PlanRow {
            text,
            declared: Some(written).filter(|level| !level.is_empty()),
            ..PlanRow::ungradable(row.number, row.cells, String::new())
        };
        let grade = match graded {
            Err(Error::Invalid(reason)) => return Ok(PlanRow { reason, ..blank }),
            other => other?,
        };
        let assessed = grade.scale.iter().position(|level| Some(level) == grade.at_least.as_ref());
        let gap = declared.zip(assessed).map_or(0, |(declared, assessed)| declared.rank.saturating_sub(assessed));
        let status = match () {
            () if grade.level.is_none() => PlanStatus::Ungradable,
            () if declared.is_none() => PlanStatus::Undeclared,
            () if gap > 0 => PlanStatus::TooMild,
            () => PlanStatus::Sufficient,
        };
        let (level, at_least, reason) = (grade.level.clone(), grade.at_least.clone(), grade.reason.clone());
        Ok(PlanRow { level, at_least, status, gap, reason, grade: Some(grade), ..blank })
    }
}

impl Plan {
    fn counted(mut self) -> Self {
        let count = |status| self.rows.iter().filter(|row| row.status == status).count();
        (self.ungradable, self.too_mild) = (count(PlanStatus::Ungradable), count(PlanStatus::TooMild));
        self
    }

    /// The plan with only the rows that `filter` keeps.
    pub fn filtered(mut self, reading: &Reading, filter: &PlanFilter) -> Result<Self> {
        let severe = filter.at_least.as_deref().map(|name| super::level_named(reading, name)).transpose()?;
        let severe = severe.map(|level| &self.scale[..=level.rank]);
        let (from, to) = (super::day(&filter.from)?, super::day(&filter.to)?);
        self.rows.retain(|row| {
            let is_severe = severe.is_none_or(|severe| {
                [&row.level, &row.declared].into_iter().flatten().any(|level| severe.contains(level))
            });
            let in_period = row.date.as_ref().is_none_or(|date| {
                from.as_ref().is_none_or(|from| from <= date) && to.as_ref().is_none_or(|to| date <= to)
            });
            in_period && (row.level.is_none() || is_severe && (!filter.too_mild || row.gap > 0))
        });
        Ok(self.counted())
    }

    /// One sheet for each of the plan's, with the assessment ahead of its own columns.
    pub fn sheets(&self, language: Language) -> Vec<Sheet> {
        let say = |zh, en| language.pick(zh, en);
        let added = [
            say("核查结果", "check"),
            say("评定结果", "assessed"),
            say("不低于", "at least"),
            say("偏低级数", "levels too mild"),
            say("评定依据", "reason"),
            say("原行号", "original row"),
        ];
        let sheet = |(at, table): (usize, &PlanTable)| {
            let name = table.sheet.as_deref().unwrap_or(say("作业计划", "plan"));
            let mut sheet = Sheet::new(name, added.into_iter().chain(table.columns.iter().map(String::as_str)));
            for row in self.rows.iter().filter(|row| row.table == at) {
                let assessment: [Value; 6] = [
                    row.status.label(language).into(),
                    row.level.as_ref().into(),
                    row.at_least.as_ref().into(),
                    Some(row.gap).filter(|&gap| gap > 0).into(),
                    (&row.reason).into(),
                    row.row.into(),
                ];
                sheet.push(assessment.into_iter().chain(row.cells.iter().map(Value::from)));
            }
            sheet
        };
        self.tables.iter().enumerate().map(sheet).collect()
    }
}
