//! The reply to an inquiry: its sentence, its table and chart, how it was read, and the ways to change it.

use itertools::Itertools;
use serde_json::{Map, Value, json};
use tailboard_text::{Progress, say};

use super::MAX_ROWS;
use crate::ask::inquiry::{ColumnKind, Figures, Filter, Inquiry, Line, Measure, Subject, Table, Test, role};
use crate::ask::{Bar, Condition, Reply, Revision, percent};
use crate::records::Attribute;
use crate::{Reading, Result};

/// What `Reply::question` is for a question that no file holds.
const NAME: &str = "composed";
const MOST_BARS: usize = 24;
/// A filter with at most this many values is also answered for each of them.
const MOST_ITEMISED: usize = 4;
/// A filter offers the other values of its column if they are at most this many.
const MOST_CHOICES: usize = 16;

pub(in crate::ask) fn reply(table: &Table, inquiry: &Inquiry, progress: &dyn Progress) -> Result<Reply> {
    let mut reply = with_counts(table, inquiry, progress)?;
    Ok(reply.declined.take().map_or(reply, Reply::declining))
}

/// The same, but a rate that is declined for want of inspections keeps its table, which still has the counts.
pub(super) fn with_counts(table: &Table, inquiry: &Inquiry, progress: &dyn Progress) -> Result<Reply> {
    if let Some(reason) = lack_of_records(table, inquiry) {
        return Ok(Reply::declining(reason));
    }
    let mut reply = Reply {
        question: Some(NAME.into()),
        title: Some(table.measure_in_words(&inquiry.measure)),
        reading: reading(table, inquiry),
        parameters: Map::new().into(),
        inquiry: Some(json!(inquiry)),
        records: (inquiry.measure != Measure::List).then(|| json!(inquiry.records())),
        conditions: conditions(table, inquiry),
        ..Reply::default()
    };
    if let Some(analysis) = inquiry.measure.analysis() {
        super::analyse(table, inquiry, analysis, progress, &mut reply)?;
        return Ok(reply);
    }
    let figures = table.figures(&itemised(inquiry))?;
    reply.answer = Some(table.sentence(inquiry, &figures));
    (reply.summary, reply.query) = (notes(table, inquiry, &figures)?, Some(figures.query.clone()));
    let has_rate = figures.total.rate.is_some() || figures.lines.iter().any(|line| line.figure.rate.is_some());
    reply.declined = (inquiry.measure == Measure::Rate && !has_rate).then(|| figures.notes.join(" "));
    match inquiry.measure {
        Measure::List => list(table, inquiry, figures.total.records, &mut reply)?,
        _ => tabulate(table, inquiry, &figures, &mut reply),
    }
    Ok(reply)
}

/// A count of 严重违章 also says how many were of each class, so that it shows what the word took in.
fn itemised(inquiry: &Inquiry) -> Inquiry {
    let mut itemised = inquiry.clone();
    let is_plain = inquiry.measure == Measure::Count && inquiry.group_by.is_none() && inquiry.part.is_empty();
    if !is_plain || inquiry.filters.iter().any(|filter| filter.any_of.len() > 1) {
        return itemised;
    }
    for filter in itemised.filters.iter_mut().filter(|filter| !filter.negated && filter.column != role::UNIT) {
        if let [Test::Values(names)] = &filter.any_of[..]
            && (2..=MOST_ITEMISED).contains(&names.len())
        {
            filter.any_of = names.iter().map(|name| Test::value(name)).collect();
            break;
        }
    }
    itemised
}

/// Why a zero would mislead: nothing of the kind was imported, or nothing of that time.
fn lack_of_records(table: &Table, inquiry: &Inquiry) -> Option<String> {
    let subject = table.subject_in_words();
    if table.records() == 0 {
        return Some(say!(
            table.reading.language,
            "工作区里还没有{subject}的记录。",
            "The workspace has no {subject} yet."
        ));
    }
    // Of two periods that are compared, one outside the records is as misleading as one alone.
    let periods = inquiry.filters.iter().chain(&inquiry.part).filter(|it| it.column == role::DATE && !it.negated);
    periods.flat_map(|filter| &filter.any_of).find_map(|test| match *test {
        Test::Period { from, to } => table.uncovered(from, Some(to)),
        _ => None,
    })
}

fn notes(table: &Table, inquiry: &Inquiry, figures: &Figures) -> Result<Vec<String>> {
    let (subject, mut notes) = (table.subject_in_words(), figures.notes.clone());
    if let Some((first, last)) = table.dates() {
        notes.push(say!(
            table.reading.language,
            "现有{subject}记录从 {first} 到 {last}。",
            "The stored {subject} run from {first} to {last}."
        ));
    }
    // A record with an empty cell passes no condition on it, though it might have.
    for filter in inquiry.filters.iter().chain(&inquiry.part).filter(|filter| !filter.negated) {
        let column = table.column(&filter.column)?;
        if filter.is_about()
            || column.filled >= table.records()
            || column.role == role::RECTIFIED_ON
            || inquiry.measure == Measure::Rate
        {
            continue;
        }
        let others = inquiry.filters.iter().filter(|other| other.column != filter.column).cloned();
        let filters = others.chain([Filter::new(&filter.column, Test::Filled).opposite()]).collect();
        let blank = table.figures(&Inquiry { subject: inquiry.subject, filters, ..Inquiry::default() })?.total.records;
        let (label, records) = (table.label(&filter.column), table.records_in_words(blank));
        notes.extend((blank > 0).then(|| match (inquiry.subject, column.role.as_str()) {
            (Subject::PlannedJobs, role::LEVEL) => say!(
                table.reading.language,
                "另有 {records}无法定级，未计入，须由人判断。",
                "Another {records} cannot be graded and are not counted. A person must judge them."
            ),
            _ => say!(
                table.reading.language,
                "另有 {records}没有{label}，未计入。",
                "Another {records} have no {label}, and are not counted."
            ),
        }));
    }
    let is_points = |name: &str| table.with_role(role::POINTS).is_some_and(|points| points.name == name);
    let limit = inquiry.group_by.as_deref().and_then(|column| table.points_limit(column));
    if let Some(limit) = limit.filter(|_| matches!(&inquiry.measure, Measure::Sum(name) if is_points(name))) {
        notes.push(say!(
            table.reading.language,
            "记分限值是每个日历年 {limit} 分。",
            "The limit is {limit} points in a calendar year."
        ));
    }
    if figures.total.records == 0 && inquiry.measure != Measure::Rate {
        notes.push(say!(
            table.reading.language,
            "没有记录。没有记录不等于没有风险。",
            "No records. That is not the same as no risk."
        ));
    }
    if figures.sample {
        notes.push(say!(
            table.reading.language,
            "含示例数据或示例规则，不是真实记录。",
            "This rests on sample data or example rules, not on real records."
        ));
    }
    Ok(notes.into_iter().unique().collect())
}

fn reading(table: &Table, inquiry: &Inquiry) -> Vec<Attribute> {
    let part = |name: String, value: String| Attribute { name, value };
    let mut parts = vec![part(say!(table.reading.language, "对象", "records"), table.subject_in_words())];
    parts.extend(
        inquiry
            .filters
            .iter()
            .map(|it| part(say!(table.reading.language, "条件", "condition"), table.filter_in_words(it))),
    );
    parts.extend(
        inquiry
            .part
            .iter()
            .map(|it| part(say!(table.reading.language, "所占部分", "the part"), table.filter_in_words(it))),
    );
    parts.extend(
        inquiry.group_by.iter().map(|name| part(say!(table.reading.language, "分组", "grouped by"), table.label(name))),
    );
    parts.extend(
        inquiry
            .threshold
            .map(|bounds| part(say!(table.reading.language, "门槛", "threshold"), table.bounds_in_words(bounds))),
    );
    parts
}

/// Each filter, with the inquiry that drops it and those that put another value in its place.
fn conditions(table: &Table, inquiry: &Inquiry) -> Vec<Condition> {
    let condition = |(at, filter): (usize, &Filter)| {
        let replaced = |with: Option<Filter>| {
            let mut changed = inquiry.clone();
            changed.filters.splice(at..=at, with);
            json!(changed)
        };
        let revision = |other: Filter| Revision { label: table.tests_in_words(&other), inquiry: replaced(Some(other)) };
        let others = other_values(table, filter).into_iter().filter(|other| other != filter).map(revision).collect();
        Condition { label: table.filter_in_words(filter), without: replaced(None), others }
    };
    inquiry.filters.iter().enumerate().map(condition).collect()
}

fn other_values(table: &Table, filter: &Filter) -> Vec<Filter> {
    let chosen = if filter.column == role::DATE { "month" } else { &filter.column };
    let Ok(column) = table.column(chosen) else { return Vec::new() };
    let names = match column.kind {
        ColumnKind::Calendar(_) => column.values.iter().rev().take(12).map(|value| value.name.clone()).collect(),
        ColumnKind::Category | ColumnKind::Units if column.values.len() <= MOST_CHOICES => column.names(|_| true),
        _ => Vec::new(),
    };
    let test = |name: &String| match format!("{name}-01").parse::<jiff::civil::Date>() {
        Ok(first) if filter.column == role::DATE => Test::Period { from: Some(first), to: first.last_of_month() },
        _ => Test::value(name),
    };
    names.iter().map(|name| Filter { any_of: vec![test(name)], ..filter.clone() }).collect()
}

fn tabulate(table: &Table, inquiry: &Inquiry, figures: &Figures, reply: &mut Reply) {
    let total = Line {
        name: say!(table.reading.language, "全部", "all"),
        figure: figures.total.clone(),
        filters: Vec::new(),
        is_blank: false,
    };
    let lines = if figures.lines.is_empty() && inquiry.threshold.is_none() {
        std::slice::from_ref(&total)
    } else {
        &figures.lines
    };
    let (is_share, is_rate) = (!inquiry.part.is_empty(), inquiry.measure == Measure::Rate);
    let adds_up = matches!(inquiry.measure, Measure::Count | Measure::Sum(_)) && lines.len() > 1;
    let group = inquiry
        .group_by
        .as_deref()
        .map_or_else(|| say!(table.reading.language, "范围", "of"), |name| table.label(name));
    // A rate's rows are keyed as a profile's are.
    let [group_key, value_key] = match (is_rate, inquiry.group_by.as_deref()) {
        (true, Some(role::BUREAU)) => [role::BUREAU, "rate"],
        (true, _) => ["group", "rate"],
        _ => ["group", "value"],
    };
    let is_ranking = is_rate && inquiry.ranking.is_some();
    let columns = [
        is_ranking.then(|| ("rank", say!(table.reading.language, "名次", "rank"))),
        Some((group_key, group)),
        Some((value_key, table.measure_in_words(&inquiry.measure))),
        (inquiry.measure != Measure::Count).then(|| ("count", table.measure_in_words(&Measure::Count))),
        is_rate.then(|| ("inspections", say!(table.reading.language, "检查次数", "inspections"))),
        is_share.then(|| ("whole", say!(table.reading.language, "总数", "out of"))),
        (is_share || adds_up || is_ranking).then(|| ("share", say!(table.reading.language, "占比", "share"))),
    ];
    reply.columns = columns.into_iter().flatten().map(|(name, value)| Attribute { name: name.into(), value }).collect();
    let records = lines.iter().map(|line| line.figure.records).sum::<usize>() as f64;
    for line @ Line { name, figure, .. } in lines.iter().take(MAX_ROWS) {
        let (part, whole) = match inquiry.measure {
            _ if is_share => (figure.value, figure.whole),
            Measure::Rate => (Some(figure.records as f64), Some(records)),
            _ => (figure.value, figures.total.value),
        };
        let share = part.zip(whole).filter(|(_, whole)| *whole != 0.0).map(|(part, whole)| percent(part / whole));
        let rate = figure.rate.map(|_| json!(table.figure_in_words(&inquiry.measure, figure)));
        let value = rate.unwrap_or_else(|| number(figure.value));
        let rank = lines.iter().position(|first| first.figure.score() == figure.score()).filter(|_| line.is_ranked());
        let row = json!({
            "rank": rank.map(|place| place + 1), group_key: name, value_key: value, "count": figure.records,
            "inspections": figure.rate.map(|rate| rate.inspections), "whole": number(figure.whole), "share": share,
        });
        reply.rows.push(reply.columns.iter().map(|column| (&column.name, row[&column.name].clone())).collect());
    }
    if lines.len() > MAX_ROWS {
        reply.summary.push(cut_short(&table.reading, lines.len(), MAX_ROWS));
    }
    let bar = |line: &Line| {
        let mut records = inquiry.records();
        records.filters.extend(line.filters.iter().cloned());
        let value = line.figure.score()?;
        let shown = if is_share || is_rate { percent(value) } else { number(Some(value)).to_string() };
        Some(Bar { label: line.name.clone(), value, shown, records: json!(records) })
    };
    reply.chart = figures.lines.iter().take(MOST_BARS).filter_map(bar).collect();
}

/// Whole numbers stay whole in JSON, and others have two decimals.
fn number(value: Option<f64>) -> Value {
    value.map_or(Value::Null, |value| {
        if value.fract() == 0.0 { json!(value as i64) } else { json!((value * 100.0).round() / 100.0) }
    })
}

pub(super) fn cut_short(reading: &Reading, total: usize, shown: usize) -> String {
    say!(reading.language, "共 {total} 行，只列出前 {shown} 行。", "The first {shown} of {total} rows are shown.")
}

/// The records themselves, with the usual columns and those that the filters test.
fn list(table: &Table, inquiry: &Inquiry, total: usize, reply: &mut Reply) -> Result<()> {
    let filters = inquiry.records().filters;
    let usual = [role::DATE, role::BUREAU, role::UNIT, role::SEVERITY, role::LEVEL].map(|role| table.with_role(role));
    let tested = filters.iter().map(|filter| table.column(&filter.column).ok());
    let columns = usual.into_iter().chain(tested).flatten().filter(|column| {
        column.role != role::TEXT && !matches!(column.kind, ColumnKind::Links | ColumnKind::Calendar(_))
    });
    let columns = columns.chain(table.with_role(role::TEXT)).unique_by(|column| &column.name).collect_vec();
    let ranking = inquiry.ranking.unwrap_or_default();
    let limit = ranking.places.unwrap_or(MAX_ROWS).min(MAX_ROWS);
    let is_plan = inquiry.subject == Subject::PlannedJobs;
    let (query, rows) = table.list(&filters, &columns, ranking.lowest_first || is_plan, limit)?;
    // A kept column may itself be called "record" or "quote".
    let key = |name: &str| match name {
        role::TEXT => "quote".to_owned(),
        "record" | "quote" => format!("cell:{name}"),
        _ => name.to_owned(),
    };
    let headings = columns.iter().map(|column| Attribute { name: key(&column.name), value: table.label(&column.name) });
    let record = (!is_plan)
        .then(|| Attribute { name: "record".into(), value: say!(table.reading.language, "记录", "record") });
    reply.columns = headings.chain(record).collect();
    for mut cells in rows {
        cells.rotate_left(1);
        reply.rows.push(reply.columns.iter().map(|column| &column.name).zip(cells).collect());
    }
    let first = reply.rows.first().filter(|_| inquiry.ranking.is_some() || total == 1);
    if let Some((first, sentence)) = first.zip(reply.answer.as_mut()) {
        let cells = reply.columns.iter().filter(|it| it.name != "record").filter_map(|it| first[&it.name].as_str());
        let cells = cells.map(|cell| cell.split_whitespace().join(" ").chars().take(60).collect::<String>()).join(" ");
        sentence.pop();
        *sentence += &match ranking.lowest_first {
            _ if inquiry.ranking.is_none() => say!(table.reading.language, "：{cells}。", ": {cells}."),
            true => say!(table.reading.language, "；最早的是 {cells}。", "; the earliest is {cells}."),
            false => say!(table.reading.language, "；最近的是 {cells}。", "; the latest is {cells}."),
        };
    }
    reply.summary.extend((total > limit).then(|| cut_short(&table.reading, total, limit)));
    reply.query = Some(query);
    Ok(())
}
