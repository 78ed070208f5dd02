//! Each answer as a few sentences and a table. The figures are the inquiry's or the use case's own.

mod accidents;
pub(super) mod composed;
mod grades;
mod plans;
mod searches;
mod violations;

use itertools::Itertools;
use jiff::civil::Date;
use serde_json::{Map, Value, json};
use spargebra::term::GroundTerm;
use tailboard_kg::lexical_form;
use tailboard_text::{Progress, message, say};

use super::cases::{CASES, Case, Given};
use super::inquiry::{Analysis, Inquiry, Table};
use super::{Reply, percent};
use crate::query::{self, Argument, Arguments, Body, Question};
use crate::records::Attribute;
use crate::{Error, Reading, Result};

/// The most rows of a list. The summary says when there are more.
const MAX_ROWS: usize = 200;

type UseCase = fn(&mut Answer<'_>) -> Result<()>;

/// What a question's `use_case` may name, beside the [`CASES`] of an inquiry.
const USE_CASES: [(&str, UseCase); 13] = [
    ("brief", grades::brief),
    ("grade", grades::level),
    ("explain_grade", grades::explanation),
    ("grade_by_mode", grades::by_mode),
    ("grade_tasks", grades::tasks),
    ("grade_gaps", grades::gaps),
    ("precedents", grades::precedents),
    ("involved_equipment", grades::involved_equipment),
    ("overrulings", plans::overrulings),
    ("under_grading", plans::under_grading),
    ("regulations", searches::regulations),
    ("hazards", searches::hazards),
    ("cases", searches::cases),
];

/// An answer being written.
struct Answer<'a> {
    reading: &'a Reading,
    arguments: Arguments,
    progress: &'a dyn Progress,
    reply: &'a mut Reply,
}

pub(super) fn answer(
    reading: &Reading,
    question: &Question,
    values: &Map<String, Value>,
    today: Date,
    progress: &dyn Progress,
    reply: &mut Reply,
) -> Result<()> {
    let mut answer = Answer { reading, arguments: question.arguments(reading, values)?, progress, reply };
    match (Case::answering(question), question.body()) {
        (Some(case), _) => answer.inquire(case, today)?,
        (_, Body::Query(..)) => answer.query(question, values)?,
        (_, Body::UseCase(name)) => answer.call(question, name)?,
    }
    answer.finish();
    if answer.reply.declined.is_none() {
        answer.tell(question.note.get(reading.language));
    }
    Ok(())
}

/// Adds an analysis's sentences and table to the reply to its inquiry.
fn analyse(
    table: &Table,
    inquiry: &Inquiry,
    analysis: Analysis,
    progress: &dyn Progress,
    reply: &mut Reply,
) -> Result<()> {
    if analysis.subject() != inquiry.subject || !inquiry.part.is_empty() || inquiry.threshold.is_some() {
        return Err(Error::Invalid(message!(
            "这项分析不适用于这类记录，也不能带所占部分或门槛",
            "this analysis is of another subject, or cannot take a part or a threshold"
        )));
    }
    let write = match analysis {
        Analysis::CommonestViolations => violations::commonest,
        Analysis::OutsideCrews => violations::outside_crews,
        Analysis::CampaignEffect => violations::campaign,
        Analysis::ViolationFactors => violations::factors,
        Analysis::BureauAgainstCompany => violations::against_company,
        Analysis::HabitualViolators => violations::habitual,
        Analysis::AccidentsOnWork => accidents::list,
        Analysis::AccidentCauses => accidents::causes,
        Analysis::CauseEvidence => accidents::evidence,
        Analysis::CommonestCauses => accidents::commonest,
        Analysis::CausesTogether => accidents::together,
        Analysis::SeverePlannedJobs => plans::at_level,
        Analysis::DeclaredTooMild => plans::too_mild,
    };
    let mut answer = Answer { reading: &table.reading, arguments: Arguments::new(), progress, reply };
    write(&mut answer, table, inquiry)?;
    answer.finish();
    Ok(())
}

impl Given for Answer<'_> {
    fn list(&self, name: &str) -> Vec<String> {
        let values = match self.arguments.get(name) {
            Some(Argument::Value(value)) => std::slice::from_ref(value),
            Some(Argument::List(values)) => values,
            _ => &[],
        };
        let text = |value: &GroundTerm| lexical_form(oxrdf::Term::from(value.clone()).as_ref()).to_owned();
        values.iter().map(text).collect()
    }
}

impl Answer<'_> {
    fn inquire(&mut self, case: Case, today: Date) -> Result<()> {
        let table = Table::of(self.reading, case.subject(), self.day("from")?.unwrap_or(today), self.progress)?;
        let mut found = composed::with_counts(&table, &case.inquiry(&table, self, today)?, self.progress)?;
        // A script that runs `bureau-rates` gets the counts whether or not there are rates.
        if !found.rows.is_empty() {
            found.answer = found.declined.take().or(found.answer);
        }
        let Reply { question, title, parameters, .. } = std::mem::take(self.reply);
        *self.reply = Reply { question, title, parameters, ..found };
        Ok(())
    }

    fn call(&mut self, question: &Question, name: &str) -> Result<()> {
        let Some((_, use_case)) = USE_CASES.iter().find(|(known, _)| *known == name) else {
            let known =
                USE_CASES.iter().map(|(known, _)| known).chain(CASES.iter().map(|(.., known)| known)).join(", ");
            return Err(Error::Invalid(format!("queries/{}.toml: a use_case is one of {known}", question.name)));
        };
        let given = self.arguments.keys().map(|name| (name, self.list(name))).filter(|(_, all)| !all.is_empty());
        let shown =
            |value: &String| if value.starts_with("https:") { query::abbreviate(value) } else { format!("{value:?}") };
        let given = given.map(|(name, all)| format!("{name}: {}", all.iter().map(shown).join(" "))).join(", ");
        self.reply.query = Some(format!("{name}({given})"));
        use_case(self)
    }

    /// Leaves a declined reply only its reason. Any other is cut to size, and gets its sentence.
    fn finish(&mut self) {
        if let Some(reason) = self.reply.declined.take() {
            *self.reply = Reply::declining(reason);
        }
        let total = self.reply.rows.len();
        if total > MAX_ROWS {
            self.reply.rows.truncate(MAX_ROWS);
            self.tell(composed::cut_short(self.reading, total, MAX_ROWS));
        }
        self.reply.answer = self.reply.answer.take().or_else(|| self.reply.summary.first().cloned());
    }

    fn query(&mut self, question: &Question, values: &Map<String, Value>) -> Result<()> {
        let query = question.prepare(self.reading, values)?;
        self.reply.query = Some(query.to_string());
        let found = query::evaluate(self.reading, query)?;
        if found.is_truncated() {
            self.tell(say!(
                self.reading.language,
                "结果超过上限，已截断。",
                "The result passed its limit and was cut."
            ));
        }
        let (names, rows): (Vec<&str>, Vec<Value>) = match &found {
            query::Answer::Boolean(value) => (vec!["answer"], vec![json!([value])]),
            query::Answer::Solutions(solutions) => {
                let rows = solutions.rows().map(|row| row.map(|term| json!(term.map(lexical_form))).collect());
                (solutions.variables().iter().map(|variable| variable.as_str()).collect(), rows.collect())
            }
            query::Answer::Graph { triples, .. } => {
                let row = |it: &oxrdf::Triple| {
                    json!([
                        lexical_form(it.subject.as_ref().into()),
                        it.predicate.as_str(),
                        lexical_form(it.object.as_ref())
                    ])
                };
                (vec!["subject", "predicate", "object"], triples.iter().map(row).collect())
            }
        };
        let heading = |name| question.columns.get(name).map_or(name, |heading| heading.get(self.reading.language));
        let (columns, count) =
            (names.iter().map(|&name| (name, heading(name), heading(name))).collect_vec(), rows.len());
        if count > 0 && !matches!(found, query::Answer::Boolean(_)) {
            let title = question.title.get(self.reading.language);
            self.reply.answer = Some(say!(self.reading.language, "{title}：共 {count} 行。", "{title}: {count} rows."));
        }
        self.table(&columns, rows);
        Ok(())
    }

    fn need(&self, name: &str) -> Result<String> {
        self.get(name).ok_or_else(|| Error::Invalid(format!("this question needs the parameter {name}")))
    }

    /// The name of the parameter `level`.
    fn level(&self) -> Option<String> {
        Some(self.reading.ontology.level(&self.get("level")?)?.1.name.clone())
    }

    fn pick(&self, chinese: &str, english: &str) -> String {
        self.reading.language.pick(chinese, english).to_owned()
    }

    /// Sets the one sentence that answers, after the conditions that it holds under.
    fn conclude(&mut self, table: &Table, inquiry: &Inquiry, sentence: &str) {
        self.reply.answer = Some(table.with_conditions(inquiry, sentence));
    }

    fn tell(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if !sentence.is_empty() && !self.reply.summary.contains(&sentence) {
            self.reply.summary.push(sentence);
        }
    }

    /// The places after the first, to follow it in a sentence.
    fn counted<'n>(&self, places: impl Iterator<Item = (&'n str, usize)>) -> String {
        let language = self.reading.language;
        let places = places
            .map(|(name, count)| say!(language, "{name}（{count}）", "{name} ({count})"))
            .join(language.pick("、", ", "));
        if places.is_empty() { places } else { say!(language, "；其次是{places}", "; then come {places}") }
    }

    fn mark_sample(&mut self, sample: bool) {
        if sample {
            self.tell(say!(
                self.reading.language,
                "含示例数据或示例规则，不是真实记录。",
                "This rests on sample data or example rules, not on real records."
            ));
        }
    }

    /// The period that was `asked` for, with an end left open taken from the records.
    fn period(&self, asked: (Option<Date>, Option<Date>), first: Option<&str>, last: Option<&str>) -> String {
        let [from, to] = [asked.0, asked.1].map(|day| day.map(|day| day.to_string()));
        match (from.as_deref().or(first), to.as_deref().or(last)) {
            (None, None) => say!(self.reading.language, "不限日期", "any date"),
            (Some(from), Some(to)) if from == to => from.to_owned(),
            (from, to) => [from, to].map(|end| end.unwrap_or("…")).join(" ~ "),
        }
    }

    /// Sets the rows, each an array with a value for every column: its key, and its Chinese and English heading.
    fn table(&mut self, columns: &[(&str, &str, &str)], rows: impl IntoIterator<Item = Value>) {
        let heading = |&(key, chinese, english): &(&str, &str, &str)| Attribute {
            name: key.into(),
            value: self.pick(chinese, english),
        };
        self.reply.columns = columns.iter().map(heading).collect();
        let keyed = |mut row: Value| (0..columns.len()).map(|at| (columns[at].0, row[at].take())).collect();
        self.reply.rows = rows.into_iter().map(keyed).collect();
        if self.reply.rows.is_empty() {
            self.tell(say!(
                self.reading.language,
                "没有记录。没有记录不等于没有风险。",
                "No records. That is not the same as no risk."
            ));
        }
    }
}

const DATE: (&str, &str, &str) = ("date", "日期", "date");
const LEVEL: (&str, &str, &str) = ("level", "等级", "level");
const QUOTE: (&str, &str, &str) = ("quote", "原文", "exact words");
const REASON: (&str, &str, &str) = ("reason", "理由", "reason");
const RECORD: (&str, &str, &str) = ("record", "记录", "record");
