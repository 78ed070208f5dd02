//! Grading each row of a work plan, and writing the plan back with what needs attention first.

use std::cmp::Reverse;

use async_graphql::{Enum, InputObject, SimpleObject};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_ingest::export::{Sheet, Value};
use tailboard_ingest::{Mapping, Source};
use tailboard_ontology::Kind;
use tailboard_reader::Word;
use tailboard_text::{Language, Progress, Span, fold};

use super::corrections::fill_row_voltage;
use super::history::History;
use super::plan_file::{PlanFile, PlanTable, PlannedJob};
use super::{Fact, Grade, JobRequest, Judge, voltages_of_cell};
use crate::{Error, Reading, Result};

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
    pub bureau: Option<String>,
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
    /// Words of the bureau's name.
    pub bureau: Option<String>,
    /// The first day, as YYYY-MM-DD.
    pub from: Option<String>,
    /// The last day.
    pub to: Option<String>,
}

/// Grades every row of a work plan. Its voltage and mode columns speak for tasks whose text does not.
pub fn grade_plan(reading: &Reading, source: &Source, mapping: &Mapping, progress: &dyn Progress) -> Result<Plan> {
    assess(reading, PlanFile::read(reading, source, mapping)?, progress)
}

/// The plan that the workspace keeps, graded by today's rules and precedents.
pub fn planned(reading: &Reading, progress: &dyn Progress) -> Result<Plan> {
    assess(reading, PlanFile::kept(reading)?, progress)
}

fn assess(reading: &Reading, PlanFile { tables, jobs, warnings }: PlanFile, progress: &dyn Progress) -> Result<Plan> {
    let history = History::of(reading, progress)?;
    let judge = Judge::new(reading, &history)?;
    progress.stage("grading", jobs.len() as u64);
    let row = |job| {
        progress.advance(1);
        if progress.cancelled() { Err(Error::Cancelled) } else { judge.plan_row(job) }
    };
    let mut rows = jobs.into_par_iter().map(row).collect::<Result<Vec<_>>>()?;
    let scale = judge.scale.iter().flat_map(|scale| &scale.levels).map(|level| level.name.clone()).collect_vec();
    rows.sort_by_key(|row| {
        let rank = scale.iter().position(|level| Some(level) == row.at_least.as_ref());
        (row.status.min(PlanStatus::Undeclared), Reverse(row.gap), rank.unwrap_or(usize::MAX), row.table, row.row)
    });
    let sample = rows.iter().flat_map(|row| &row.grade).any(|grade| grade.sample);
    Ok(Plan { rows, ungradable: 0, too_mild: 0, scale, tables, warnings, sample }.counted())
}

impl Judge<'_> {
    fn grade_planned(&self, job: &PlannedJob) -> Result<Grade> {
        if let Some(problem) = &job.problem {
            return Err(Error::Invalid(problem.clone()));
        }
        let stated = voltages_of_cell(self.reading, &job.voltage)?.unwrap_or_default();
        let mode = self.reading.ontology.vocabulary.named(&job.mode).filter(|term| term.kind == Kind::Mode);
        let mut tasks = self.read(&job.text)?;
        fill_row_voltage(&mut tasks, &stated);
        // The column may give only the first task's mode, and a wrong 停电 would lower the others.
        if let [task] = &mut tasks[..]
            && task.modes.is_empty()
            && task.names_work()
        {
            task.modes.extend(mode.map(|term| Word { span: Span::default(), term }));
        }
        self.grade(&job.text, tasks)
    }

    fn plan_row(&self, job: PlannedJob) -> Result<PlanRow> {
        let (grade, reason) = match self.grade_planned(&job) {
            Err(Error::Invalid(reason)) => (None, reason),
            graded => graded.map(|grade| (Some(grade.clone()), grade.reason))?,
        };
        let (level, at_least) =
            grade.as_ref().map(|grade| (grade.level.clone(), grade.at_least.clone())).unwrap_or_default();
        let [declared, assessed] = [Some(&job.level), at_least.as_ref()].map(|name| self.scale?.read_cell(name?));
        let gap = declared.zip(assessed).map_or(0, |(declared, assessed)| declared.rank.saturating_sub(assessed.rank));
        let status = match () {
            () if level.is_none() => PlanStatus::Ungradable,
            () if declared.is_none() => PlanStatus::Undeclared,
            () if gap > 0 => PlanStatus::TooMild,
            () => PlanStatus::Sufficient,
        };
        let PlannedJob { table, row, text, date, bureau, cells, level: written, .. } = job;
        let declared = Some(declared.map_or(written, |level| level.name.clone())).filter(|level| !level.is_empty());
        Ok(PlanRow { table, row, text, date, bureau, declared, level, at_least, status, gap, reason, grade, cells })
    }
}

impl PlanRow {
    /// The row as one job to brief or overrule, with what its voltage and mode columns added as corrections.
    pub fn request(&self) -> JobRequest {
        let tasks = self.grade.iter().flat_map(|grade| &grade.tasks);
        let added = |fact| {
            tasks
                .clone()
                .find_map(|task| Some((task, task.understood.iter().find(|it| it.fact == fact && it.text.is_none())?)))
        };
        JobRequest {
            voltage: added(Fact::Voltage).and_then(|(task, _)| Some(format!("{}kV", task.kilovolts?))),
            mode: added(Fact::Mode).map(|(_, mode)| mode.label.clone()),
            ..JobRequest::new(&self.text)
        }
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
            let in_bureau = row
                .bureau
                .as_ref()
                .zip(filter.bureau.as_ref())
                .is_none_or(|(own, wanted)| fold(own).contains(&fold(wanted)));
            in_period && in_bureau && (row.level.is_none() || is_severe && (!filter.too_mild || row.gap > 0))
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
