//! The analyses of accidents and their causes.

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::{message, say};

use super::{Answer, DATE, MAX_ROWS, QUOTE, RECORD};
use crate::analyse::{self, AnalysedCause, Analysis, CauseCount};
use crate::ask::Bar;
use crate::ask::inquiry::{Inquiry, Table, role};
use crate::records::Review;
use crate::{Error, Result};

/// The roots of HFACS that lie at the work site. The others are of supervision and the organisation.
const DIRECT_ROOTS: [&str; 2] = ["A", "C"];
const MANAGERIAL_ROOTS: [&str; 2] = ["S", "O"];

/// How many of the commonest causes the sentence names, and the table lists.
const NAMED: usize = 3;
const LISTED: usize = 15;

const ACCIDENT: (&str, &str, &str) = ("accident", "事故", "accident");
const CAUSE: (&str, &str, &str) = ("cause", "致因", "cause");
const REVIEW: (&str, &str, &str) = ("review", "审核", "review");
const RECORDS: (&str, &str, &str) = ("records", "记录", "records");

impl Answer<'_> {
    /// The accidents that pass an inquiry's filters, latest first, once their number and period are told.
    fn accidents(&mut self, table: &Table, inquiry: &Inquiry) -> Result<Vec<TermId>> {
        let (reading, (query, records)) = (self.reading, table.passing_records(&inquiry.filters)?);
        let found = records.iter().filter_map(|iri| reading.node(iri)).collect_vec();
        self.reply.query = Some(query);
        let (first, last) = found.iter().filter_map(|&at| reading.value(at, tb::DATE)).minmax().into_option().unzip();
        let (count, period) = (found.len(), self.period(inquiry.period(), first, last));
        self.tell(say!(
            self.reading.language,
            "{period}：符合条件的事故 {count} 起。",
            "{period}: {count} accidents match."
        ));
        self.conclude(table, inquiry, &say!(reading.language, "共有事故 {count} 起。", "{count} accidents."));
        self.mark_sample(found.iter().any(|&at| reading.value(at, tb::SAMPLE).is_some()));
        Ok(found)
    }

    /// Each accident's name and analysis, for no more than an answer can show.
    fn analyses(&mut self, accidents: &[TermId]) -> Result<Vec<(String, Analysis)>> {
        if accidents.len() > MAX_ROWS {
            self.tell(say!(
                self.reading.language,
                "只读取最近的 {MAX_ROWS} 起。",
                "Only the latest {MAX_ROWS} are read."
            ));
        }
        let reading = self.reading;
        let read = |&at: &TermId| {
            let analysis = analyse::analysis_of(reading, reading.text(at))?;
            Ok((
                reading.value(at, tb::TITLE).map_or_else(|| analysis.text.chars().take(30).collect(), str::to_owned),
                analysis,
            ))
        };
        accidents.par_iter().take(MAX_ROWS).map(read).collect()
    }

    fn review(&self, cause: &AnalysedCause) -> String {
        if cause.review == Review::Accepted {
            self.pick("已确认", "accepted")
        } else {
            self.pick("未审核", "unreviewed")
        }
    }

    /// The number of accidents, and the causes of the latest.
    fn latest_in_words(&self, count: usize, name: &str, analysis: &Analysis) -> String {
        let language = self.reading.language;
        let [direct, managerial] = [DIRECT_ROOTS, MANAGERIAL_ROOTS].map(|roots| {
            let causes = analysis.causes.iter().filter(|cause| roots.contains(&root(cause)));
            let names = causes.map(|cause| &cause.cause.label).join(language.pick("、", ", "));
            if names.is_empty() { self.pick("未找到", "none found") } else { names }
        });
        let which = analysis.date.iter().map(ToString::to_string).chain([format!("“{name}”")]).join(" ");
        let lead = match count {
            1 => String::new(),
            _ => say!(language, "共有事故 {count} 起，最近的是 ", "{count} accidents, of which the latest is "),
        };
        say!(
            language,
            "{lead}{which}；直接致因：{direct}；管理致因：{managerial}。",
            "{lead}{which}; direct causes: {direct}; managerial causes: {managerial}."
        )
    }

    fn cause_rows(&mut self, table: &Table, inquiry: &Inquiry, accidents: &[TermId]) -> Result<()> {
        let (analyses, mut rows) = (self.analyses(accidents)?, Vec::new());
        if let Some((name, latest)) = analyses.first() {
            self.conclude(table, inquiry, &self.latest_in_words(accidents.len(), name, latest));
        }
        for (name, analysis) in analyses {
            for cause in analysis.causes.iter().sorted_by_key(|cause| !DIRECT_ROOTS.contains(&root(cause))) {
                let layer = match root(cause) {
                    code if DIRECT_ROOTS.contains(&code) => Some(self.pick("直接", "direct")),
                    code if MANAGERIAL_ROOTS.contains(&code) => Some(self.pick("管理", "managerial")),
                    _ => None,
                };
                let quote = cause.evidence.first().map(|evidence| &evidence.text);
                rows.push(json!([
                    analysis.date,
                    name,
                    layer,
                    cause.cause.names(),
                    quote,
                    self.review(cause),
                    analysis.record
                ]));
            }
            if analysis.causes.is_empty() {
                rows.push(json!([analysis.date, name, null, null, null, null, analysis.record]));
            }
        }
        self.table(&[DATE, ACCIDENT, ("layer", "层面", "layer"), CAUSE, QUOTE, REVIEW, RECORD], rows);
        Ok(())
    }
}

/// The code of a cause's root in HFACS.
fn root(cause: &AnalysedCause) -> &str {
    cause.cause.path.first().map_or("", |root| &root.code)
}

/// The IRI of the one cause that a filter names.
fn cause_asked_about(table: &Table, inquiry: &Inquiry) -> Result<String> {
    let cause = inquiry.filter_on(role::CAUSE).and_then(|filter| table.cause_of(filter));
    cause.map(|cause| cause.iri.clone()).ok_or_else(|| Error::Invalid(message!("请指明一个致因", "name one cause")))
}

pub(super) fn list(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    let accidents = answer.accidents(table, inquiry)?;
    answer.cause_rows(table, inquiry, &accidents)
}

pub(super) fn causes(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    let accidents = answer.accidents(table, inquiry)?;
    if accidents.len() > 1 {
        answer.tell(say!(
            answer.reading.language,
            "不止一起，逐起列出，最近的在前；写上日期可以只看一起。",
            "There are several, so each is listed, the latest first. Give its date to see one alone."
        ));
    }
    answer.cause_rows(table, inquiry, &accidents)
}

pub(super) fn evidence(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    let (wanted, mut rows) = (cause_asked_about(table, inquiry)?, Vec::new());
    let accidents = answer.accidents(table, inquiry)?;
    for (name, analysis) in answer.analyses(&accidents)? {
        let chars = analysis.text.chars().collect_vec();
        for cause in analysis.causes.iter().filter(|cause| cause.cause.path.iter().any(|node| node.id == wanted)) {
            for evidence in &cause.evidence {
                let before = chars[..evidence.start].rsplit(|c| *c == '\n').next().unwrap_or_default();
                let after = chars[evidence.end..].split(|c| *c == '\n').next().unwrap_or_default();
                let paragraph =
                    format!("{}【{}】{}", String::from_iter(before), evidence.text, String::from_iter(after));
                rows.push(json!([
                    analysis.date,
                    name,
                    evidence.text,
                    paragraph,
                    evidence.start,
                    evidence.end,
                    answer.review(cause),
                    analysis.record
                ]));
            }
        }
    }
    let (language, count) = (answer.reading.language, rows.len());
    let sentence = match rows.first().and_then(|row| row[2].as_str()) {
        Some(quote) => {
            say!(language, "有 {count} 句支持，如“{quote}”", "{count} sentences support it, such as “{quote}”")
        }
        None => say!(language, "没有句子支持这一致因。", "No sentence supports this cause."),
    };
    answer.conclude(table, inquiry, &sentence);
    let columns = [
        DATE,
        ACCIDENT,
        QUOTE,
        ("paragraph", "所在段落", "its paragraph"),
        ("start", "起点", "start"),
        ("end", "终点", "end"),
        REVIEW,
        RECORD,
    ];
    answer.table(&columns, rows);
    Ok(())
}

pub(super) fn commonest(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    let counts = analyse::unquoted(&table.reading, &answer.accidents(table, inquiry)?);
    let coded = counts.coded;
    answer.tell(say!(
        answer.reading.language,
        "其中 {coded} 起有致因。每起事故在每个致因及其上级下只计一次；上级列在最后。",
        "{coded} have causes. An accident counts once for each cause and each ancestor; ancestors come last."
    ));
    if let Some(first) = counts.causes.first() {
        let (name, count, total) = (&first.cause.label, first.accidents, counts.accidents);
        let next = counts.causes.iter().take(inquiry.ranking.and_then(|it| it.places).unwrap_or(NAMED)).skip(1);
        let next = answer.counted(next.map(|it| (it.cause.label.as_str(), it.accidents)));
        let sentence = say!(
            answer.reading.language,
            "最多的致因是{name}，{total} 起事故中有 {count} 起{next}。",
            "The commonest cause is {name}, in {count} of {total} accidents{next}."
        );
        answer.conclude(table, inquiry, &sentence);
    }
    let bar =
        |it: &CauseCount| Some(Bar::counting(&it.cause.label, it.accidents, inquiry, table.with_cause(&it.cause.id)?));
    answer.reply.chart = counts.causes.iter().take(LISTED).filter_map(bar).collect();
    let listed = counts.causes.iter().take(LISTED).chain(&counts.ancestors);
    let rows = listed
        .map(|it| json!([it.cause.names(), it.accidents, counts.accidents, it.reviewed, it.unreviewed, it.records]));
    let columns = [
        CAUSE,
        ("accidents", "事故数", "accidents"),
        ("of", "总数", "out of"),
        ("reviewed", "已确认", "reviewed"),
        ("unreviewed", "未审核", "unreviewed"),
        RECORDS,
    ];
    answer.table(&columns, rows);
    Ok(())
}

pub(super) fn together(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    // How often two causes meet by chance depends on the accidents that lack them too.
    let (cause, mut all) = (cause_asked_about(table, inquiry)?, inquiry.clone());
    all.filters.retain(|filter| filter.column != role::CAUSE);
    let accidents = answer.accidents(table, &all)?;
    let pairs = analyse::together(answer.reading, &accidents, Some(&cause))?;
    answer.conclude(table, inquiry, &answer.pick("没有与它一起出现的致因。", "No other cause comes with it."));
    if let Some((name, count, coded)) = pairs.first().map(|pair| (&pair.first.label, pair.with_first, pair.coded)) {
        answer.tell(say!(
            answer.reading.language,
            "有致因的 {coded} 起中，{count} 起有“{name}”。",
            "Of the {coded} with causes, {count} have “{name}”."
        ));
    }
    if let Some(first) = pairs.first() {
        let (name, count, total) = (&first.second.label, first.together, first.with_first);
        let next = answer.counted(pairs.iter().take(NAMED).skip(1).map(|it| (it.second.label.as_str(), it.together)));
        let sentence = say!(
            answer.reading.language,
            "最常一起出现的是{name}，{total} 起事故中有 {count} 起{next}。",
            "It most often comes with {name}, in {count} of {total} accidents{next}."
        );
        answer.conclude(table, inquiry, &sentence);
    }
    let rows = pairs
        .iter()
        .take(20)
        .map(|it| json!([it.second.names(), it.together, format!("{:.1}", it.expected), it.with_second, it.records]));
    let columns = [
        CAUSE,
        ("together", "一起出现", "together"),
        ("expected", "按偶然应有", "expected by chance"),
        ("alone", "该致因总数", "that cause in all"),
        RECORDS,
    ];
    answer.table(&columns, rows);
    Ok(())
}
