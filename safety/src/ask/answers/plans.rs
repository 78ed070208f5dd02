//! Questions about the work plan, and about grades as a whole.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde_json::json;
use tailboard_text::messages::in_language;
use tailboard_text::{message, say};

use super::{Answer, DATE, LEVEL, REASON, RECORD, percent};
use crate::ask::cases::Given;
use crate::ask::inquiry::{Filter, Inquiry, Table, Test, role};
use crate::grade::{self, LevelScore, MethodScore};
use crate::plans::{self, OverrulingFilter, PlanFilter, PlanRow, PlanStatus};
use crate::{Error, Result};

const JOB: (&str, &str, &str) = ("job", "作业", "job");
const STATION: (&str, &str, &str) = ("station", "变电站/线路", "station");

/// The jobs that fail a filter. One whose cell is empty might pass, and so is left for a person to judge.
fn ruled_out<'f>(table: &Table, filters: impl Iterator<Item = &'f Filter>) -> Result<FxHashSet<String>> {
    let mut jobs = FxHashSet::default();
    for filter in filters {
        jobs.extend(table.passing_records(&[Filter::new(&filter.column, Test::Filled), filter.clone().opposite()])?.1);
    }
    Ok(jobs)
}

/// `filter` has the condition on levels, which the inquiry's own filter on them stands for if `at_least` is given.
fn plan(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry, filter: PlanFilter) -> Result<()> {
    let from = inquiry.first_day().map(|day| day.to_string());
    let whole = plans::planned_in(answer.reading, &PlanFilter { from, ..PlanFilter::default() }, answer.progress)?;
    answer.reply.query = Some(format!("plan({})", json!({ "at_least": filter.at_least, "too_mild": filter.too_mild })));
    // The rows are the records, and a plain list would leave out those that were only declared so.
    answer.reply.records = None;
    let dates = whole.rows.iter().filter_map(|row| row.date).map(|day| day.to_string()).minmax().into_option();
    let (first, last) = dates.unwrap_or_else(|| ("…".into(), "…".into()));
    let (all, period) = (whole.rows.len(), answer.period(inquiry.period(), Some(&first), Some(&last)));
    answer.tell(say!(
        answer.reading.language,
        "现存作业计划共 {all} 项（{first} ~ {last}）。",
        "The stored work plan has {all} jobs ({first} ~ {last})."
    ));
    let others = inquiry.filters.iter().filter(|it| it.column != role::LEVEL || filter.at_least.is_none());
    let (mut plan, ruled_out) = (whole.filtered(answer.reading, &filter)?, ruled_out(table, others)?);
    plan.rows.retain(|row| !ruled_out.contains(&row.iri()));
    let is_unchecked = |row: &PlanRow| row.level.is_none() || filter.too_mild && row.status == PlanStatus::Unreadable;
    let (ungraded, mut graded): (Vec<_>, Vec<_>) = plan.rows.iter().partition(|row| is_unchecked(row));
    let rank = |row: &PlanRow| plan.scale.iter().position(|level| Some(level) == row.level.as_ref());
    graded.sort_by_key(|row| (std::cmp::Reverse(if filter.too_mild { row.gap } else { 0 }), rank(row)));
    let (found, unknown) = (graded.len(), ungraded.len());
    answer.tell(match &filter.at_least {
        Some(level) => {
            let levels = plan.scale.iter().take_while_inclusive(|known| *known != level).join(", ");
            say!(
                answer.reading.language,
                "{period}：评定或申报为 {levels} 的有 {found} 项。",
                "{period}: {found} are assessed or declared at {levels}."
            )
        }
        None => say!(
            answer.reading.language,
            "{period}：申报等级低于评定等级的有 {found} 项，差距大的在前。",
            "{period}: {found} were declared milder than assessed, the largest gap first."
        ),
    });
    answer.reply.answer = answer.reply.summary.last().cloned();
    if unknown > 0 {
        answer.tell(say!(
            answer.reading.language,
            "另有 {unknown} 项无法定级或申报等级无法识别，列在最后，须由人判断。",
            "Another {unknown} cannot be graded or declare a level that cannot be read. They come last, for a person to judge."
        ));
    }
    answer.mark_sample(plan.sample);
    let language = answer.reading.language;
    let row = |it: &PlanRow| {
        let (status, file) = (it.status.label(language), &plan.tables[it.table].file);
        json!([it.level, it.text, it.declared, status, it.date, it.station, it.bureau, it.reason, file, it.row])
    };
    // The level comes first, where a phone shows it without scrolling.
    let columns = [
        LEVEL,
        JOB,
        ("declared", "申报", "declared"),
        ("status", "状态", "status"),
        DATE,
        STATION,
        ("bureau", "供电局", "bureau"),
        REASON,
        ("plan", "计划", "plan"),
        ("row", "计划行号", "row of the plan"),
    ];
    answer.table(&columns, graded.into_iter().chain(ungraded).map(row));
    Ok(())
}

pub(super) fn at_level(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    let level = inquiry.filter_on(role::LEVEL).and_then(|filter| table.mildest_level(filter));
    let level = level.ok_or_else(|| Error::Invalid(message!("请指明一个等级", "name a level")))?;
    plan(answer, table, inquiry, PlanFilter { at_least: Some(level.name.clone()), ..PlanFilter::default() })
}

pub(super) fn too_mild(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    plan(answer, table, inquiry, PlanFilter { too_mild: true, ..PlanFilter::default() })
}

pub(super) fn overrulings(answer: &mut Answer<'_>) -> Result<()> {
    let filter = OverrulingFilter {
        text: answer.get("job"),
        from: answer.get("from"),
        to: answer.get("to"),
        ..Default::default()
    };
    let (found, period) = (
        plans::overrulings(answer.reading, &filter, None, usize::MAX)?,
        answer.period((answer.day("from")?, answer.day("to")?), None, None),
    );
    let count = found.len();
    answer.tell(say!(
        answer.reading.language,
        "{period}：人工改级 {count} 次。",
        "{period}: {count} grades were overruled."
    ));
    answer.mark_sample(found.iter().any(|it| it.grade.sample));
    let language = answer.reading.language;
    let rows = found.iter().map(|it| {
        json!([
            it.at,
            it.grade.text,
            it.job.station,
            it.grade.level,
            it.level,
            it.author,
            it.reason,
            it.state.label(language),
            it.reviewer,
            it.briefing
        ])
    });
    let columns = [
        ("at", "时间", "time"),
        JOB,
        STATION,
        ("assessed", "系统等级", "assessed"),
        ("level", "改为", "changed to"),
        ("author", "账号", "account"),
        REASON,
        ("state", "状态", "state"),
        ("reviewer", "复核人", "second account"),
        ("briefing", "交底编号", "issued briefing"),
    ];
    answer.table(&columns, rows);
    Ok(())
}

pub(super) fn under_grading(answer: &mut Answer<'_>) -> Result<()> {
    let (from, to) = (answer.get("from"), answer.get("to"));
    // Its refusal of a period without jobs becomes the reply, so it is worded for the asker.
    let replay = in_language(answer.reading.language, || {
        grade::replay(answer.reading, from.as_deref(), to.as_deref(), answer.progress)
    })?;
    if let Some(MethodScore { jobs, too_mild, abstained, too_mild_low, too_mild_high, .. }) = replay.methods.first() {
        let [first, last] = [replay.from, replay.to].map(|day| day.map(|day| day.to_string()));
        let period = answer.period((answer.day("from")?, answer.day("to")?), first.as_deref(), last.as_deref());
        let interval = format!("{}–{}", percent(*too_mild_low), percent(*too_mild_high));
        answer.tell(say!(
            answer.reading.language,
            "{period}：只凭更早的作业给 {jobs} 项作业定级，比人定得低的 {too_mild} 项（95% 区间 {interval}），未定级 {abstained} 项。",
            "{period}: of {jobs} jobs graded from earlier ones alone, {too_mild} came out milder than people gave (95% interval {interval}), and {abstained} were not graded."
        ));
    }
    for LevelScore { level, jobs, too_mild, abstained, .. } in replay.levels.iter().filter(|level| level.jobs > 0) {
        answer.tell(say!(
            answer.reading.language,
            "{level}：{jobs} 项，偏低 {too_mild}，未定级 {abstained}。",
            "{level}: {jobs} jobs, {too_mild} too mild, {abstained} not graded."
        ));
    }
    answer.mark_sample(replay.sample);
    let rows = replay
        .misses
        .iter()
        .map(|it| json!([it.quote.date, it.quote.text, it.level, it.graded, it.reason, it.quote.record]));
    answer
        .table(&[DATE, JOB, ("level", "人定", "by people"), ("graded", "系统", "by the system"), REASON, RECORD], rows);
    Ok(())
}
