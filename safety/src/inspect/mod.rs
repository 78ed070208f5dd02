//! Which of a day's planned jobs to visit first: by their level, and by the chance of finding a violation.
//!
//! `past` reads the ledger and `planned` a plan's row into the same features. `chances` learns from the one to judge
//! the other, and `advice` gives the reasons and what to look for.

mod advice;
mod chances;
mod logistic;
mod past;
mod planned;
#[cfg(test)]
mod tests;

use async_graphql::{Enum, InputObject, SimpleObject};
use itertools::Itertools;
use serde::Serialize;
use tailboard_text::{Progress, message};

use self::advice::Adviser;
use self::chances::Chances;
use self::past::Past;
use self::planned::PlannedJob;
use crate::calendar::{Day, Days};
use crate::plans::{self, Plan, PlanFilter, PlanRow};
use crate::profile::Ledger;
use crate::{Error, Reading, Result};

/// A job is as urgent as one of the next milder level whose chance of a violation is this many times greater.
const PER_LEVEL: f64 = 2.0;

/// Which planned jobs to rank.
#[derive(Clone, Debug, Default, InputObject)]
pub struct VisitFilter {
    /// As YYYY-MM-DD. By default, the first day from today on that has a planned job.
    pub day: Option<String>,
    /// The last day, to rank several days' jobs together.
    pub until: Option<String>,
    /// Words of the bureau's name.
    pub bureau: Option<String>,
}

/// Planned jobs in the order in which to visit them.
#[derive(Clone, Debug, Serialize, SimpleObject)]
pub struct VisitPlan {
    /// As YYYY-MM-DD, as is `until`.
    pub day: Day,
    pub until: Day,
    pub ranked_by: RankedBy,
    /// A job without a date is listed on every day.
    pub visits: Vec<Visit>,
    /// How the order came about, and the period of the counts.
    pub notes: Vec<String>,
    /// The workspace's levels, most severe first.
    pub scale: Vec<String>,
    /// Example rules or synthetic records shaped it.
    pub sample: bool,
}

/// What orders the jobs, beside their level.
#[derive(Clone, Copy, Debug, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RankedBy {
    Chances,
    /// The ledger has too few clean inspections to learn from.
    Counts,
}

/// One planned job to visit.
#[derive(Clone, Debug, Serialize, SimpleObject)]
pub struct Visit {
    /// The job's id. Null for a row that cannot be read.
    pub job: Option<String>,
    /// The name of its plan's file, and its row there.
    pub plan: String,
    pub row: usize,
    pub text: String,
    /// Its station, voltage, bureau and unit.
    pub place: String,
    pub date: Option<Day>,
    /// The level in force. Null if it cannot be graded.
    pub level: Option<String>,
    pub at_least: Option<String>,
    pub provisional: bool,
    /// That an inspection finds a violation, from 0 to 1. Null when ranked by counts.
    pub chance: Option<f64>,
    pub reasons: Vec<String>,
    /// Up to three.
    pub look_for: Vec<LookFor>,
}

/// A hazard or a violation to look for on site.
#[derive(Clone, Debug, Serialize, SimpleObject)]
pub struct LookFor {
    pub title: String,
    /// Why it is here.
    pub basis: String,
    /// What the crew should be doing about it.
    pub control: Option<String>,
}

/// Ranks the jobs of the stored plans for a visit.
pub fn inspect(reading: &Reading, filter: &VisitFilter, progress: &dyn Progress) -> Result<VisitPlan> {
    let (plan, day, until) = jobs(reading, filter, progress)?;
    let (ledger, past) = (Ledger::of(reading)?, Past::of(reading)?);
    let mut visits = Vec::new();
    for row in plan.rows.iter().filter(|row| !row.text.is_empty()) {
        let table = &plan.tables[row.table];
        let features = PlannedJob { reading, ledger: &ledger, row, headers: &table.columns }.features(&past);
        let chances = Chances::for_job(reading, &past, &features)?;
        let known = features.iter().filter_map(|feature| past.position(feature)).collect_vec();
        let adviser = Adviser { reading, past: &past, row, features: &features };
        let visit = Visit {
            job: row.job.clone(),
            plan: table.file.clone(),
            row: row.row,
            text: row.text.clone(),
            place: row.place(),
            date: row.date,
            level: row.level.clone(),
            at_least: row.at_least.clone(),
            provisional: row.provisional,
            chance: chances.as_ref().map(|chances| chances.of(&known)),
            reasons: adviser.reasons(chances.as_deref()),
            look_for: adviser.look_for()?,
        };
        let urgency = visit.chance.unwrap_or(1.0) / PER_LEVEL.powi(rank(&plan.scale, row) as i32);
        visits.push((urgency, adviser.counts(), visit));
    }
    visits.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    let ranked_by = if past.can_teach(reading) { RankedBy::Chances } else { RankedBy::Counts };
    Ok(VisitPlan {
        notes: notes(reading, &past, ranked_by, visits.is_empty()),
        visits: visits.into_iter().map(|(.., visit)| visit).collect(),
        sample: plan.sample || past.sample,
        scale: plan.scale,
        ranked_by,
        day,
        until,
    })
}

/// The jobs to rank, with their first and last day.
fn jobs(reading: &Reading, filter: &VisitFilter, progress: &dyn Progress) -> Result<(Plan, Day, Day)> {
    let Days { from: day, to: until } = Days::read(filter.day.as_deref(), filter.until.as_deref())?;
    let from = day.unwrap_or(Day(reading.workspace.today()));
    if let Some(until) = until.filter(|&until| until < from) {
        return Err(Error::Invalid(message!(
            "截止日期 {until} 早于起始日期 {from}",
            "the period ends on {until}, before it begins on {from}"
        )));
    }
    let (bureau, to) = (filter.bureau.clone(), until.or(day).map(|day| day.to_string()));
    let wanted = PlanFilter { from: Some(from.to_string()), to, bureau, ..PlanFilter::default() };
    let plan = plans::planned_in(reading, &wanted, progress)?.filtered(reading, &wanted)?;
    let day = day.or_else(|| plan.rows.iter().filter_map(|row| row.date).min()).unwrap_or(from);
    let until = until.unwrap_or(day);
    Ok((plan.filtered(reading, &PlanFilter { to: Some(until.to_string()), ..wanted })?, day, until))
}

/// The place on the scale of the more severe of a job's assessed and declared levels. Doubt falls on the safe side: an
/// ungraded job that declares no level is taken for the most severe.
fn rank(scale: &[String], row: &PlanRow) -> usize {
    let [assessed, declared] =
        [&row.at_least, &row.declared].map(|level| scale.iter().position(|name| Some(name) == level.as_ref()));
    assessed.into_iter().chain(declared).min().filter(|_| row.level.is_some() || declared.is_some()).unwrap_or(0)
}

fn notes(reading: &Reading, past: &Past, ranked_by: RankedBy, is_empty: bool) -> Vec<String> {
    let (language, inspections) = (reading.language, past.inspections.len());
    let say = |chinese: &str, english: &str| language.pick(chinese, english).to_owned();
    if is_empty {
        return vec![say("已保存的计划在这段时间没有作业。", "The stored plans have no job in this period.")];
    }
    let order = match ranked_by {
        RankedBy::Chances => say(
            &format!(
                "按风险等级和查出违章的可能性排序：等级每重一级，相当于可能性加倍。可能性由最近 {inspections} 次检查学得。"
            ),
            &format!(
                "Ranked by level and by the chance of finding a violation: one level counts as twice the chance. \
                 The chances are learnt from the latest {inspections} inspections."
            ),
        ),
        RankedBy::Counts => say(
            "台账没有足够的无违章检查记录，算不出可能性。先按风险等级，再按违章条数排序：检查得多，查出的也多。",
            "The ledger has too few clean inspections to give chances. Jobs are ranked by level and then by counts of \
             violations, and more inspections find more.",
        ),
    };
    let period = past.period.map(|(from, to)| {
        say(&format!("次数统计自 {from} 至 {to} 的记录。"), &format!("Counts are of the records from {from} to {to}."))
    });
    [order].into_iter().chain(period).collect()
}
