//! A plain question, how it was read, and its answer.

use actix_web::web;
use askama::Template;
use serde_json::{Map, Value};
use tailboard_safety::ask::{self, Asking, Bar, SavedQuestion};
use tailboard_text::Silent;

use super::charts::percent;
use super::table::Table;
use super::ui::{Reply, Ui, field, filled, link, or_problem, page};
use crate::{ApiError, Caller};

/// What the field of a saved question's parameter starts with.
pub(crate) const PARAMETER: &str = "p.";

#[derive(Template)]
#[template(path = "console/ask.html")]
struct AskPage {
    ui: Ui,
    text: String,
    saved: Vec<SavedQuestion>,
    answer: Option<(ask::Reply, Table)>,
    /// The saved question in use, whose parameters can be changed.
    question: Option<String>,
    parameters: Map<String, Value>,
    problem: Option<String>,
}

impl AskPage {
    fn address(&self, question: &SavedQuestion) -> String {
        match filled(&question.example) {
            Some(example) => link("/ask", [("q", example)]),
            None => link("/ask", [("question", &question.name)]),
        }
    }

    fn inquiring(&self, inquiry: &Value) -> String {
        link("/ask", [("inquiry", inquiry.to_string())])
    }

    fn asking(&self, text: &str) -> String {
        link("/ask", [("q", text)])
    }

    /// How long a bar is beside the longest.
    fn width(&self, bar: &Bar, chart: &[Bar]) -> String {
        let longest = chart.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
        percent(bar.value.max(0.0) / longest)
    }

    /// What the next question may follow up.
    fn inquiry(&self) -> Option<String> {
        Some(self.answer.as_ref()?.0.inquiry.as_ref()?.to_string())
    }

    /// Each parameter's field, label and value, and whether it is needed and missing.
    fn fields(&self) -> Vec<(String, &str, String, bool)> {
        let question = self.saved.iter().find(|saved| Some(&saved.name) == self.question.as_ref());
        let plain =
            |value: &Value| value.as_str().map_or_else(|| value.to_string(), tailboard_safety::query::abbreviate);
        let written = |value: &Value| {
            value.as_array().map_or_else(|| plain(value), |list| list.iter().map(plain).collect::<Vec<_>>().join(","))
        };
        let fields = question.into_iter().flat_map(|question| &question.parameters).map(|parameter| {
            let missing = self.answer.as_ref().is_some_and(|(reply, _)| reply.missing.contains(&parameter.name));
            let value = self.parameters.get(&parameter.name).map(written).unwrap_or_default();
            (format!("{PARAMETER}{}", parameter.name), parameter.value.as_str(), value, missing)
        });
        fields.collect()
    }

    fn is_open(&self) -> bool {
        self.problem.is_some() || self.fields().iter().any(|field| field.3)
    }
}

pub(super) async fn show(caller: Caller, web::Query(fields): web::Query<Vec<(String, String)>>) -> Reply {
    let (ui, text) = (Ui::new(&caller, "/ask"), field(&fields, "q").unwrap_or_default().to_owned());
    let given = fields
        .iter()
        .filter_map(|(name, value)| Some((name.strip_prefix(PARAMETER)?.to_owned(), filled(value)?.into())));
    let asking = Asking {
        question: field(&fields, "question").map(str::to_owned),
        parameters: given.collect(),
        ..Asking::new(&text)
    };
    let inquiry = field(&fields, "inquiry").map(serde_json::from_str).transpose();
    let inquiry = inquiry.map_err(|error| ApiError::invalid(format!("the inquiry cannot be read: {error}")))?;
    let asking = asking.with_inquiry(inquiry)?;
    let Asking { mut question, mut parameters, .. } = asking.clone();
    let (reply, problem) = match question.is_none() && text.is_empty() && asking.inquiry.is_none() {
        true => (None, None),
        false => or_problem(caller.model(move |reading| ask::ask(reading, &asking, &Silent)).await)?,
    };
    if let Some(reply) = &reply {
        (question, parameters) = (reply.question.clone(), reply.parameters.as_object().cloned().unwrap_or_default());
    }
    let answer = reply
        .map(|reply| (Table::of_columns(&ui, &reply.columns, &reply.rows), reply))
        .map(|(table, reply)| (reply, table));
    page(&AskPage { saved: caller.read(ask::saved_questions).await?, ui, text, answer, question, parameters, problem })
}
