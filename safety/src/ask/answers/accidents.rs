//! Questions about accidents and their causes.

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::say;

use super::{Answer, DATE, MAX_ROWS, QUOTE, RECORD};
use crate::Result;
use crate::analyse::{self, AccidentFilter, AnalysedCause, Analysis};
use crate::records::{RecordKind, Review};

/// The roots of HFACS that lie at the work site. The others are of supervision and the organisation.
const DIRECT_ROOTS: [&str; 2] = ["A", "C"];
const MANAGERIAL_ROOTS: [&str; 2] = ["S", "O"];

const ACCIDENT: (&str, &str, &str) = ("accident", "事故", "accident");
const CAUSE: (&str, &str, &str) = ("cause", "致因", "cause");
const REVIEW: (&str, &str, &str) = ("review", "审核", "review");
const RECORDS: (&str, &str, &str) = ("records", "记录", "records");

impl Answer<'_> {
    /// The accidents that the parameters select, latest first, once their number and period are told.
    fn accidents(&mut self, cause: Option<String>) -> Result<Vec<TermId>> {
        let day = self.get("date");
        let (from, to) = (day.clone().or(self.get("from")), day.clone().or(self.get("to")));
        let filter = AccidentFilter {
            terms: self.list("terms"),
            cause,
            kilovolts: self.kilovolts(),
            bureau: self.get("unit"),
            from,
            to,
        };
        let (reading, mut found) = (self.reading, analyse::select(self.reading, &filter)?);
        if reading.records(RecordKind::Accident).is_empty() {
            self.reply.declined =
                Some(say!(self.reading.language, "工作区里还没有事故的记录。", "The workspace has no accidents yet."));
        }
        if let Some(station) = self.get("station").map(|name| crate::records::station_name(&name)) {
            let parts = [tb::STATION, tb::TITLE, tb::TEXT];
            found.retain(|&at| {
                parts.iter().any(|&part| reading.value(at, part).is_some_and(|text| text.contains(&station)))
            });
        }
        let (first, last) = found.iter().filter_map(|&at| reading.value(at, tb::DATE)).minmax().into_option().unzip();
        let (count, period) = (found.len(), day.unwrap_or_else(|| self.period(first, last)));
        self.tell(say!(
            self.reading.language,
            "{period}：符合条件的事故 {count} 起。",
            "{period}: {count} accidents match."
        ));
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

    fn cause_rows(&mut self, accidents: &[TermId]) -> Result<()> {
        let mut rows = Vec::new();
        for (name, analysis) in self.analyses(accidents)? {
            let root =
                |cause: &AnalysedCause| cause.cause.path.first().map(|root| root.code.clone()).unwrap_or_default();
            for cause in analysis.causes.iter().sorted_by_key(|cause| !DIRECT_ROOTS.contains(&root(cause).as_str())) {
                let layer = match root(cause).as_str() {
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

pub(super) fn list(answer: &mut Answer<'_>) -> Result<()> {
    let accidents = answer.accidents(None)?;
    answer.cause_rows(&accidents)
}

pub(super) fn causes(answer: &mut Answer<'_>) -> Result<()> {
    let accidents = answer.accidents(None)?;
    if accidents.len() > 1 {
        answer.tell(say!(
            answer.reading.language,
            "不止一起，逐起列出，最近的在前；写上日期可以只看一起。",
            "There are several, so each is listed, the latest first. Give its date to see one alone."
        ));
    }
    answer.cause_rows(&accidents)
}

pub(super) fn evidence(answer: &mut Answer<'_>) -> Result<()> {
    let (wanted, mut rows) = (answer.need("cause")?, Vec::new());
    let accidents = answer.accidents(Some(wanted.clone()))?;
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
    if rows.is_empty() {
        answer.tell(say!(answer.reading.language, "没有句子支持这一致因。", "No sentence supports this cause."));
    }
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

pub(super) fn commonest(answer: &mut Answer<'_>) -> Result<()> {
    let counts = analyse::unquoted(answer.reading, &answer.accidents(None)?);
    let coded = counts.coded;
    answer.tell(say!(
        answer.reading.language,
        "其中 {coded} 起有致因。每起事故在每个致因及其上级下只计一次；上级列在最后。",
        "{coded} have causes. An accident counts once for each cause and each ancestor; ancestors come last."
    ));
    let listed = counts.causes.iter().take(15).chain(&counts.ancestors);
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

pub(super) fn together(answer: &mut Answer<'_>) -> Result<()> {
    let (cause, accidents) = (answer.need("cause")?, answer.accidents(None)?);
    let pairs = analyse::together(answer.reading, &accidents, Some(&cause))?;
    if let Some((name, count, coded)) = pairs.first().map(|pair| (&pair.first.label, pair.with_first, pair.coded)) {
        answer.tell(say!(
            answer.reading.language,
            "有致因的 {coded} 起中，{count} 起有“{name}”。",
            "Of the {coded} with causes, {count} have “{name}”."
        ));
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
