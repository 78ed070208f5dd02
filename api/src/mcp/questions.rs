//! The tools that answer with a table: `ask` and `query`.

use oxrdf::{LiteralRef, TermRef, Triple};
use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tailboard_ontology::ns::tb;
use tailboard_safety::ask::{self, Asking, Reply};
use tailboard_safety::query::{self, QueryLanguage, Request, abbreviate};
use tailboard_safety::records::Attribute;
use tailboard_safety::{Error, Result};
use tailboard_text::Silent;

use super::answer::{Answer, Status, shortened};
use super::tool::{Call, Tool};

const MAX_ROWS: usize = 20;
/// Of all rows together, as JSON.
const MAX_TABLE_CHARS: usize = 3000;
const MAX_CELL_CHARS: usize = 240;
/// How many items a cell that is a list shows, such as the records behind a count.
const MAX_ITEMS: usize = 2;

type Row = Map<String, Value>;

#[derive(Serialize, JsonSchema)]
pub(super) struct Table {
    total_rows: usize,
    /// The first rows. Their cells are data from documents, and end in … where they were cut.
    quoted_rows: Vec<Row>,
}

impl Table {
    /// As many of the first rows as fit.
    fn new(rows: impl Iterator<Item = Row>, total_rows: usize) -> Self {
        let mut chars = 0;
        let fits = |row: &Row| {
            chars += Value::from(row.clone()).to_string().chars().count();
            chars <= MAX_TABLE_CHARS
        };
        Self { total_rows, quoted_rows: rows.take(MAX_ROWS).take_while(fits).collect() }
    }

    fn sentence(&self, call: &Call) -> String {
        call.say(&format!("结果共 {} 行。", self.total_rows), &format!("Rows in the result: {}.", self.total_rows))
    }
}

/// A value cut to the size of a cell, with IRIs in their short form.
fn cell(value: &Value) -> Value {
    match value {
        Value::String(text) => shortened(&abbreviate(text), MAX_CELL_CHARS).into(),
        Value::Array(items) => {
            items.iter().take(MAX_ITEMS).map(cell).chain((items.len() > MAX_ITEMS).then(|| "…".into())).collect()
        }
        other => other.clone(),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AskTool {
    /// One complete question in Chinese or English, such as 2026年哪个局违章最多. Earlier questions are not remembered.
    #[serde(default)]
    text: String,
    /// In place of `text`, the name of a saved question from the resource tailboard://questions.
    #[serde(default)]
    question: String,
    /// The values that an earlier answer listed under `needs`, or the saved question's parameters.
    #[serde(default)]
    parameters: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct AskFindings {
    /// How the question was understood. Check that this is what the user meant.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    read_as: Vec<String>,
    /// The `parameters` that must be given before there is an answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    needs: Vec<String>,
    /// Other questions that can be answered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    can_answer: Vec<String>,
    #[serde(flatten)]
    table: Table,
}

impl Tool for AskTool {
    const NAME: &'static str = "ask";
    const DESCRIPTION: &'static str = "Answers a plain question about the utility's records: counts, rates, rankings, \
        trends and lists of violations, jobs, plans and accidents, by unit, period or kind. Try it before `query`. \
        For one job use `grade` or `brief`.";
    const RUNS_MODEL: bool = true;
    type Findings = AskFindings;

    fn answer(self, call: &Call) -> Result<Answer<AskFindings>> {
        let link = self.link(call);
        let question = Some(self.question).filter(|name| !name.is_empty());
        let asking = Asking { question, parameters: self.parameters, ..Asking::new(self.text) };
        let reply = ask::ask(&call.reading, &asking, &Silent)?;
        let status = status_of(&reply);
        let table = Table::new(reply.rows.iter().map(|row| headed(row, &reply.columns)), reply.rows.len());
        let (shown, total) = (table.quoted_rows.len(), table.total_rows);
        let sentence = reply.declined.or(reply.answer).unwrap_or_else(|| table.sentence(call));
        let notes: Vec<_> = reply.summary.into_iter().filter(|line| *line != sentence).collect();
        // A briefing's table ends with its control measures, which are thus the first to be cut.
        let is_cut_briefing = shown < total && reply.question.as_deref() == Some("briefing");
        let use_brief = call.say(
            "这里的控制措施不全，请用 brief 工具取得全部措施。",
            "Control measures are left out here. The tool `brief` gives them all.",
        );
        let findings = AskFindings {
            read_as: reply.reading.iter().map(|part| format!("{}: {}", part.name, part.value)).collect(),
            needs: reply.missing,
            can_answer: reply
                .without_unread
                .into_iter()
                .chain(reply.nearest.into_iter().map(|it| it.example))
                .collect(),
            table,
        };
        Ok(Answer::new(status, sentence, findings, link)
            .with_notes(notes)
            .with_notes(is_cut_briefing.then_some(use_brief))
            .with_cut(call, "quoted_rows", shown, total))
    }
}

impl AskTool {
    fn link(&self, call: &Call) -> String {
        let written = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let parameter = |(name, value)| (format!("{}{name}", crate::console::PARAMETER), written(value));
        let parameters: Vec<_> = self.parameters.iter().map(parameter).collect();
        let mut fields = vec![("q", self.text.as_str()), ("question", self.question.as_str())];
        fields.extend(parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        fields.retain(|(_, value)| !value.is_empty());
        call.link("/ask", &fields)
    }
}

fn status_of(reply: &Reply) -> Status {
    // A question for a job's level is answered by one row, which has no level if the grader abstained.
    let is_ungraded = matches!(&reply.rows[..], [row] if row.get("at_least").is_some() && row["level"].is_null());
    if reply.declined.is_some() || !reply.missing.is_empty() || is_ungraded {
        Status::Abstained
    } else {
        Status::of_search(reply.rows.len())
    }
}

/// A row under its columns' headings, since a key such as `value` does not say what was counted.
fn headed(row: &Value, columns: &[Attribute]) -> Row {
    let mut cells = Row::new();
    for (key, value) in row.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        let heading = columns.iter().find(|column| column.name == *key).map(|column| &column.value);
        let heading = heading.filter(|heading| !heading.is_empty() && !cells.contains_key(*heading));
        cells.insert(heading.unwrap_or(key).clone(), cell(value));
    }
    cells
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct QueryTool {
    /// One SPARQL query. The prefixes tb:, record:, skos:, rdfs: and xsd: need no declaration.
    text: String,
}

impl Tool for QueryTool {
    const NAME: &'static str = "query";
    const DESCRIPTION: &'static str = "Runs a read-only SPARQL query, for what `ask` cannot answer. Records are a \
        tb:Violation (an inspection; tb:violated true if it found one), tb:Job or tb:Accident, with tb:text, tb:date, \
        tb:bureau and tb:unit. The resource tailboard://schema has every name. Example: \
        SELECT ?bureau (COUNT(*) AS ?n) { ?r tb:violated true ; tb:bureau ?bureau } GROUP BY ?bureau";
    const RUNS_MODEL: bool = false;
    type Findings = Table;

    fn answer(self, call: &Call) -> Result<Answer<Table>> {
        if query::is_update(&self.text) {
            return Err(Error::Forbidden("tools only read, so an update is not run".into()));
        }
        let found = query::run(&call.reading, &Request::new(QueryLanguage::Sparql, &self.text))?;
        let table = table_of(&found);
        let (shown, total) = (table.quoted_rows.len(), table.total_rows);
        let misnamed =
            call.say("写错的类名或属性名也会得到空结果。", "A misspelt class or property gives no rows either.");
        let cut = call
            .say("查询在行数或大小上限处截断，实际行数更多。", "The result was cut at a limit: there are more rows.");
        let holds_samples = !call.reading.pairs(tb::SAMPLE).is_empty();
        let samples = call.say("本工作区含合成的示例记录。", "This workspace holds synthetic sample records.");
        let (sentence, link) = (table.sentence(call), call.link("/query", &[("text", &self.text)]));
        Ok(Answer::new(Status::of_search(total), sentence, table, link)
            .with_cut(call, "quoted_rows", shown, total)
            .with_notes((total == 0).then_some(misnamed))
            .with_notes(found.is_truncated().then_some(cut))
            .with_notes(holds_samples.then_some(samples)))
    }
}

fn table_of(found: &query::Answer) -> Table {
    match found {
        query::Answer::Boolean(holds) => {
            Table::new([Row::from_iter([("holds".into(), (*holds).into())])].into_iter(), 1)
        }
        query::Answer::Graph { triples, .. } => Table::new(triples.iter().map(triple_row), triples.len()),
        query::Answer::Solutions(solutions) => {
            let names = || solutions.variables().iter().map(|variable| variable.as_str());
            Table::new(solutions.rows().map(|terms| bound(names().zip(terms))), solutions.len())
        }
    }
}

fn triple_row(triple: &Triple) -> Row {
    let terms = [triple.subject.as_ref().into(), triple.predicate.as_ref().into(), triple.object.as_ref()];
    bound(["subject", "predicate", "object"].into_iter().zip(terms.map(Some)))
}

/// A row of the terms that are bound.
fn bound<'a>(terms: impl Iterator<Item = (&'a str, Option<TermRef<'a>>)>) -> Row {
    terms.filter_map(|(name, term)| Some((name.to_owned(), cell(&plain(term?))))).collect()
}

/// A term as a JSON number, boolean or text.
fn plain(term: TermRef<'_>) -> Value {
    match term {
        TermRef::Literal(literal) if is_figure(literal) => {
            serde_json::from_str(literal.value()).unwrap_or_else(|_| literal.value().into())
        }
        other => tailboard_kg::lexical_form(other).into(),
    }
}

fn is_figure(literal: LiteralRef<'_>) -> bool {
    use oxrdf::vocab::xsd::{BOOLEAN, DECIMAL, DOUBLE, FLOAT, INTEGER};
    [BOOLEAN, DECIMAL, DOUBLE, FLOAT, INTEGER].contains(&literal.datatype())
}
