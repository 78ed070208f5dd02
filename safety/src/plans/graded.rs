//! Grading each row of a work plan, and writing the plan back with what needs attention first.

use std::cmp::Reverse;

use async_graphql::{Enum, InputObject, SimpleObject};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tailboard_ingest::export::{Sheet, Value};
use tailboard_ingest::{Mapping, Source};
use tailboard_ontology::{Level, Scale};
use tailboard_text::{Language, Progress, Silent, fold, message};

use super::assess::Assessor;
use super::file::{Line, PlanFile, filled};
use super::identity::identify;
use super::job::StoredJob;
use super::stored::{Loaded, namesake};
use super::{JobFacts, Overruling, PlanChanges, PlanEntry, PlanTable, rank, stored_plans};
use crate::calendar::{Day, Days};
use crate::grade::{Grade, JobRequest, level_named};
use crate::{Error, Reading, Result};

/// So many jobs are graded in well under a second.
const GRADED_AT_ONCE: usize = 40;

/// A graded work plan.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "GradedPlan")]
pub struct Plan {
    /// Null for a file that was graded and not stored.
    pub stored: Option<PlanEntry>,
    /// How it differs from its revision before. Null if it has had none.
    pub changes: Option<PlanChanges>,
    /// Ungradable rows, then those declared too mild by the largest gap, then the rest from the most severe.
    pub rows: Vec<PlanRow>,
    pub ungradable: usize,
    pub too_mild: usize,
    /// How many rows declare a level that is not on the scale.
    pub unreadable: usize,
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
    /// The job's id. Null unless the row is a stored job with a text to grade.
    pub job: Option<String>,
    /// Its sheet's position in `tables`.
    pub table: usize,
    /// The number that a spreadsheet program shows beside it.
    pub row: usize,
    pub text: String,
    /// As YYYY-MM-DD.
    pub date: Option<Day>,
    pub station: Option<String>,
    pub bureau: Option<String>,
    pub unit: Option<String>,
    pub voltage: Option<String>,
    /// The level that the plan gives it.
    pub declared: Option<String>,
    /// The level in force.
    pub level: Option<String>,
    pub at_least: Option<String>,
    pub provisional: bool,
    pub status: PlanStatus,
    /// By how many levels the declared one is milder than `at_least`.
    pub gap: usize,
    pub reason: String,
    /// The assessment. Null for a row that has no text or cannot be read.
    pub grade: Option<Grade>,
    /// The latest first.
    pub overrulings: Vec<Overruling>,
    /// The row's cells, with personal details masked.
    pub cells: Vec<String>,
    /// The row as a job to brief, before any correction.
    #[serde(skip)]
    #[graphql(skip)]
    pub request: JobRequest,
}

/// What a row needs, the most urgent first.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanStatus {
    Ungradable,
    TooMild,
    /// The plan gives a level that is not on the scale, so it could not be checked.
    Unreadable,
    /// The plan gives no level.
    Undeclared,
    /// The declared level is at least as severe as the one in force.
    Sufficient,
}

impl PlanStatus {
    pub fn label(self, language: Language) -> &'static str {
        match self {
            Self::Ungradable => language.pick("无法定级", "cannot be graded"),
            Self::TooMild => language.pick("申报偏低", "declared too mild"),
            Self::Unreadable => language.pick("申报等级无法识别", "declared level unreadable"),
            Self::Undeclared => language.pick("未申报", "not declared"),
            Self::Sufficient => language.pick("申报不低", "sufficient"),
        }
    }
}

/// Which rows of a plan to keep. A row without a level or a date is never dropped for want of it.
#[derive(Clone, Debug, Default, InputObject)]
pub struct PlanFilter {
    /// Rows in force or declared at this level or a more severe one.
    pub at_least: Option<String>,
    /// Rows declared too mild, or at a level that cannot be read.
    #[graphql(default)]
    pub too_mild: bool,
    /// Words of the bureau's name.
    pub bureau: Option<String>,
    /// The first day, as YYYY-MM-DD.
    pub from: Option<String>,
    /// The last day.
    pub to: Option<String>,
}

/// Grades every row of a work plan's file, and stores nothing. A row that is a stored job has its level in force.
pub fn grade_plan(reading: &Reading, source: &Source, mapping: &Mapping, progress: &dyn Progress) -> Result<Plan> {
    let mut file = PlanFile::read(reading, source, mapping)?;
    // No plan has the id 0, so without a namesake only the jobs that are the same in every plan are found.
    let plan = namesake(reading, &file)?.map_or(0, |stored| stored.entry.id);
    identify(reading, plan, file.lines.iter_mut().map(|(_, job)| &mut job.facts))?;
    for (_, job) in &mut file.lines {
        match StoredJob::find(reading, &job.facts.id)? {
            Some(stored) => job.history = stored.history,
            None => job.facts.id.clear(),
        }
    }
    assess(reading, file, progress)
}

/// The stored plan with this id, or else the latest, with each job at its level in force.
pub fn planned(reading: &Reading, id: Option<u64>, progress: &dyn Progress) -> Result<Plan> {
    let id = id.map_or_else(|| latest_first(reading).map(|entries| entries[0].id), Ok)?;
    let Loaded { entry, file, changes } = Loaded::new(reading, id)?;
    Ok(Plan { stored: Some(entry), changes, ..assess(reading, file, progress)? })
}

/// [`planned`], if no more than a few of its jobs have to be graded anew.
pub fn planned_if_graded(reading: &Reading, id: u64) -> Result<Option<Plan>> {
    let Loaded { entry, file, changes } = Loaded::new(reading, id)?;
    if Assessor::new(reading)?.ungraded(file.lines.iter().map(|(_, job)| &job.request)).len() > GRADED_AT_ONCE {
        return Ok(None);
    }
    Ok(Some(Plan { stored: Some(entry), changes, ..assess(reading, file, &Silent)? }))
}

/// The latest plan and every other that has days in a period, as one plan with each job once. With no period, it is
/// from today on.
pub fn planned_in(reading: &Reading, filter: &PlanFilter, progress: &dyn Progress) -> Result<Plan> {
    let mut period = Days::read(filter.from.as_deref(), filter.to.as_deref())?;
    if period.is_open() {
        period.from = Some(Day(reading.workspace.today()));
    }
    let (mut all, mut seen) = (PlanFile::default(), FxHashSet::default());
    for (at, entry) in latest_first(reading)?.iter().enumerate() {
        if at == 0 || entry.from.is_some() && entry.days().meets(period) {
            let PlanFile { tables, lines, .. } = Loaded::new(reading, entry.id)?.file;
            let unseen = lines.into_iter().filter(|(_, job)| seen.insert(job.facts.id.clone()));
            let tables_before = all.tables.len();
            all.lines.extend(unseen.map(|(line, job)| (Line { table: tables_before + line.table, ..line }, job)));
            all.tables.extend(tables);
        }
    }
    assess(reading, all, progress)
}

/// The stored plans, of which there must be one.
fn latest_first(reading: &Reading) -> Result<Vec<PlanEntry>> {
    Some(stored_plans(reading)?).filter(|entries| !entries.is_empty()).ok_or_else(|| {
        Error::NotFound(message!(
            "还没有保存过工作计划，请先在“工作计划”页上传一份",
            "no work plan is stored; store one with `grade --plan FILE --store`"
        ))
    })
}

fn assess(
    reading: &Reading,
    PlanFile { tables, lines, warnings, .. }: PlanFile,
    progress: &dyn Progress,
) -> Result<Plan> {
    let (assessor, levels) = (Assessor::new(reading)?, reading.scale()?);
    assessor.prepare(&lines.iter().map(|(_, job)| &job.request).collect_vec(), progress)?;
    let mut rows: Vec<_> =
        lines.into_iter().map(|(line, job)| PlanRow::new(&assessor, levels, line, job)).try_collect()?;
    let scale = levels.iter().flat_map(|scale| &scale.levels).map(|level| level.name.clone()).collect_vec();
    rows.sort_by_key(|row| {
        (
            row.status.min(PlanStatus::Undeclared),
            Reverse(row.gap),
            rank(&scale, row.at_least.as_ref()),
            row.table,
            row.row,
        )
    });
    let sample = rows.iter().flat_map(|row| &row.grade).any(|grade| grade.sample);
    Ok(Plan { rows, scale, tables, warnings, sample, ..Plan::default() }.counted())
}

/// The level that a cell declares. A remark may follow it in brackets, as in Ⅳ级（低）, unless that names another level.
fn declared_level<'a>(scale: &'a Scale, cell: &str) -> Option<&'a Level> {
    let parts = cell.split(['(', ')', '（', '）', '[', ']', '【', '】', '\n']);
    let named = parts.filter_map(|part| scale.read_cell(part)).unique_by(|level| level.rank);
    scale.read_cell(cell).or_else(|| named.exactly_one().ok())
}

impl PlanRow {
    fn new(assessor: &Assessor<'_>, scale: Option<&Scale>, line: Line, stored: StoredJob) -> Result<Self> {
        let Line { table, row, declared: written, cells, problem } = line;
        let (job, refusal) = match problem.map_or_else(|| stored.now(assessor), |problem| Err(Error::Invalid(problem)))
        {
            Err(Error::Invalid(reason)) => (None, reason),
            job => (Some(job?), String::new()),
        };
        let (level, at_least, provisional, reason, grade, overrulings) = match job {
            Some(job) => (job.level, job.at_least, job.provisional, job.reason, Some(job.grade), job.overrulings),
            None => (None, None, false, refusal, None, Vec::new()),
        };
        let declared = scale.and_then(|scale| declared_level(scale, &written));
        let in_force = scale.zip(at_least.as_ref()).and_then(|(scale, name)| scale.read_cell(name));
        let gap = declared.zip(in_force).map_or(0, |(declared, in_force)| declared.rank.saturating_sub(in_force.rank));
        let status = match declared {
            _ if level.is_none() => PlanStatus::Ungradable,
            None if written.chars().any(char::is_alphanumeric) => PlanStatus::Unreadable,
            None => PlanStatus::Undeclared,
            Some(_) if gap > 0 => PlanStatus::TooMild,
            Some(_) => PlanStatus::Sufficient,
        };
        let declared = filled(declared.map_or(&written, |level| &level.name));
        let JobFacts { id, text, station, bureau, unit, voltage, date } = stored.facts;
        let job = filled(&id).filter(|_| grade.is_some());
        Ok(Self {
            job,
            table,
            row,
            text,
            date,
            station,
            bureau,
            unit,
            voltage,
            declared,
            level,
            at_least,
            provisional,
            status,
            gap,
            reason,
            grade,
            overrulings,
            cells,
            request: stored.request,
        })
    }

    /// Where the job is and whose, on one line.
    pub fn place(&self) -> String {
        [&self.station, &self.voltage, &self.bureau, &self.unit].into_iter().flatten().join(" · ")
    }

    /// The overrulings that are in force or await a second account.
    pub fn open_overrulings(&self) -> Vec<&Overruling> {
        self.overrulings.iter().filter(|held| held.state.is_open()).collect()
    }
}

impl Plan {
    fn counted(mut self) -> Self {
        let count = |status| self.rows.iter().filter(|row| row.status == status).count();
        (self.ungradable, self.too_mild) = (count(PlanStatus::Ungradable), count(PlanStatus::TooMild));
        self.unreadable = count(PlanStatus::Unreadable);
        self
    }

    /// The plan with only the rows that `filter` keeps.
    pub fn filtered(mut self, reading: &Reading, filter: &PlanFilter) -> Result<Self> {
        let severe = filter.at_least.as_deref().map(|name| level_named(reading, name)).transpose()?;
        let period = Days::read(filter.from.as_deref(), filter.to.as_deref())?;
        self.rows.retain(|row| {
            let is_severe = severe.is_none_or(|severe| {
                [&row.level, &row.declared]
                    .into_iter()
                    .flatten()
                    .any(|level| rank(&self.scale, Some(level)) <= severe.rank)
            });
            let in_period = row.date.is_none_or(|day| period.contains(day));
            let in_bureau = row
                .bureau
                .as_ref()
                .zip(filter.bureau.as_ref())
                .is_none_or(|(own, wanted)| fold(own).contains(&fold(wanted)));
            let may_be_too_mild = row.status < PlanStatus::Undeclared;
            in_period && in_bureau && (row.level.is_none() || is_severe && (!filter.too_mild || may_be_too_mild))
        });
        Ok(self.counted())
    }

    /// One sheet for each of the plan's, with the assessment ahead of its own columns.
    pub fn sheets(&self, language: Language) -> Vec<Sheet> {
        let say = |zh, en| language.pick(zh, en);
        let added = [
            say("核查结果", "check"),
            say("评定结果", "assessed"),
            say("是否暂定", "provisional"),
            say("不低于", "at least"),
            say("偏低级数", "levels too mild"),
            say("评定依据", "reason"),
            say("改级记录", "overrulings"),
            say("原行号", "original row"),
        ];
        let sheet = |(at, table): (usize, &PlanTable)| {
            let name = table.sheet.as_deref().unwrap_or(say("作业计划", "plan"));
            let mut sheet = Sheet::new(name, added.into_iter().chain(table.columns.iter().map(String::as_str)));
            for row in self.rows.iter().filter(|row| row.table == at) {
                let assessment: [Value; 8] = [
                    row.status.label(language).into(),
                    row.level.as_ref().into(),
                    row.provisional.then(|| say("暂定", "provisional")).into(),
                    row.at_least.as_ref().into(),
                    Some(row.gap).filter(|&gap| gap > 0).into(),
                    (&row.reason).into(),
                    filled(&row.overrulings.iter().map(|held| held.line(language)).join("\n")).into(),
                    row.row.into(),
                ];
                sheet.push(assessment.into_iter().chain(row.cells.iter().map(Value::from)));
            }
            sheet
        };
        self.tables.iter().enumerate().map(sheet).collect()
    }
}
