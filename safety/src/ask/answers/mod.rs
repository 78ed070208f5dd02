//! Each saved question's answer as a few sentences and a table. The figures are the use cases' own.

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
use tailboard_text::{Progress, say};

use super::inquiry::Subject::{self, Accidents, PlannedJobs, Violations};
use super::inquiry::Table;
use super::{Reply, percent};
use crate::query::{self, Argument, Arguments, Body, Question};
use crate::records::Attribute;
use crate::{Error, Reading, Result, calendar};

/// The most rows of a list. The summary says when there are more.
const MAX_ROWS: usize = 200;

type UseCase = fn(&mut Answer<'_>) -> Result<()>;

/// What a question's `use_case` may name, with the records that its period chooses among.
const USE_CASES: [(&str, UseCase, Option<Subject>); 28] = [
    ("brief", grades::brief, None),
    ("grade", grades::level, None),
    ("explain_grade", grades::explanation, None),
    ("grade_by_mode", grades::by_mode, None),
    ("grade_tasks", grades::tasks, None),
    ("grade_gaps", grades::gaps, None),
    ("precedents", grades::precedents, None),
    ("involved_equipment", grades::involved_equipment, None),
    ("planned_at_level", plans::at_level, Some(PlannedJobs)),
    ("declared_too_mild", plans::too_mild, Some(PlannedJobs)),
    ("overrulings", plans::overrulings, None),
    ("under_grading", plans::under_grading, None),
    ("commonest_violations", violations::commonest, Some(Violations)),
    ("serious_violations", violations::serious, Some(Violations)),
    ("bureau_rates", violations::bureau_rates, Some(Violations)),
    ("outside_crews", violations::outside_crews, Some(Violations)),
    ("violation_factors", violations::factors, Some(Violations)),
    ("bureau_against_company", violations::against_company, Some(Violations)),
    ("campaign_effect", violations::campaign, Some(Violations)),
    ("habitual_violators", violations::habitual, Some(Violations)),
    ("accidents", accidents::list, Some(Accidents)),
    ("causes_of_accident", accidents::causes, Some(Accidents)),
    ("evidence", accidents::evidence, Some(Accidents)),
    ("commonest_causes", accidents::commonest, Some(Accidents)),
    ("causes_together", accidents::together, Some(Accidents)),
    ("regulations", searches::regulations, None),
    ("hazards", searches::hazards, None),
    ("cases", searches::cases, None),
];

/// An answer being written.
struct Answer<'a> {
    reading: &'a Reading,
    arguments: Arguments,
    today: Date,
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
    let mut answer = Answer { reading, arguments: question.arguments(reading, values)?, today, progress, reply };
    match question.body() {
        Body::Query(..) => answer.query(question, values)?,
        Body::UseCase(name) => {
            let Some((_, use_case, subject)) = USE_CASES.iter().find(|(known, ..)| *known == name) else {
                let known = USE_CASES.iter().map(|(known, ..)| known).join(", ");
                return Err(Error::Invalid(format!("queries/{}.toml: a use_case is one of {known}", question.name)));
            };
            let given =
                answer.arguments.keys().map(|name| (name, answer.list(name))).filter(|(_, all)| !all.is_empty());
            let shown = |value: &String| {
                if value.starts_with("https:") { query::abbreviate(value) } else { format!("{value:?}") }
            };
            let given = given.map(|(name, all)| format!("{name}: {}", all.iter().map(shown).join(" "))).join(", ");
            answer.reply.query = Some(format!("{name}({given})"));
            answer.reply.declined = subject.map(|subject| answer.uncovered(subject)).transpose()?.flatten();
            if answer.reply.declined.is_none() {
                use_case(&mut answer)?;
            }
        }
    }
    if let Some(reason) = answer.reply.declined.take() {
        *answer.reply = Reply::declining(reason);
        return Ok(());
    }
    let total = answer.reply.rows.len();
    if total > MAX_ROWS {
        answer.reply.rows.truncate(MAX_ROWS);
        answer.tell(say!(
            answer.reading.language,
            "共 {total} 行，只列出前 {MAX_ROWS} 行。",
            "The first {MAX_ROWS} of {total} rows are shown."
        ));
    }
    answer.reply.answer = answer.reply.answer.take().or_else(|| answer.reply.summary.first().cloned());
    answer.tell(question.note.get(reading.language));
    Ok(())
}

impl Answer<'_> {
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

    /// A parameter's values: texts, numbers and dates as written, and anything of the ontology by its IRI.
    fn list(&self, name: &str) -> Vec<String> {
        let values = match self.arguments.get(name) {
            Some(Argument::Value(value)) => std::slice::from_ref(value),
            Some(Argument::List(values)) => values,
            _ => &[],
        };
        let text = |value: &GroundTerm| lexical_form(oxrdf::Term::from(value.clone()).as_ref()).to_owned();
        values.iter().map(text).collect()
    }

    fn get(&self, name: &str) -> Option<String> {
        self.list(name).pop()
    }

    fn need(&self, name: &str) -> Result<String> {
        self.get(name).ok_or_else(|| Error::Invalid(format!("this question needs the parameter {name}")))
    }

    fn day(&self, name: &str) -> Result<Option<Date>> {
        self.get(name).map(|day| calendar::day(&day)).transpose()
    }

    /// The reason to decline, if the period asked for lies outside the records.
    fn uncovered(&self, subject: Subject) -> Result<Option<String>> {
        let day = self.day("date")?;
        let (from, to) = (self.day("from")?.or(day), self.day("to")?.or(day));
        if from.or(to).is_none() {
            return Ok(None);
        }
        Ok(Table::of(self.reading, subject, from.unwrap_or(self.today), self.progress)?.uncovered(from, to))
    }

    fn kilovolts(&self) -> Option<f64> {
        self.get("kilovolts")?.parse().ok()
    }

    /// The name of the parameter `level`.
    fn level(&self) -> Option<String> {
        Some(self.reading.ontology.level(&self.get("level")?)?.1.name.clone())
    }

    fn pick(&self, chinese: &str, english: &str) -> String {
        self.reading.language.pick(chinese, english).to_owned()
    }

    fn tell(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if !sentence.is_empty() && !self.reply.summary.contains(&sentence) {
            self.reply.summary.push(sentence);
        }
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

    /// The period that was asked for, with an end left open taken from the records.
    fn period(&self, first: Option<&str>, last: Option<&str>) -> String {
        let (from, to) = (self.get("from"), self.get("to"));
        match (from.as_deref().or(first), to.as_deref().or(last)) {
            (None, None) => say!(self.reading.language, "不限日期", "any date"),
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
