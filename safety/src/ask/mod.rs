//! Plain questions: a text in Chinese or English is matched to a saved question, or declined.
//!
//! No model is involved. `tokens` finds what each word could mean, `fit` tries each saved question on that, and
//! `answers` runs the one question that accounts for every word.

mod answers;
mod cause;
mod fit;
mod job;
mod periods;
mod tokens;
mod words;

use std::cmp::Reverse;

use async_graphql::SimpleObject;
use itertools::Itertools;
use jiff::civil::Date;
use serde::Serialize;
use serde_json::{Map, Value};
use tailboard_text::{Language, Progress, message};

use self::fit::{Asked, Fit};
use self::tokens::Tokeniser;
use crate::query::{ParameterType, Question, Questions};
use crate::records::Attribute;
use crate::{Error, Reading, Result, extract};

const MAX_CHARS: usize = 400;
const NEAREST: usize = 3;

/// A question in words, or a saved one by name.
#[derive(Clone, Debug, Default)]
pub struct Asking {
    pub text: String,
    /// The saved question to answer, in place of reading `text`.
    pub question: Option<String>,
    /// Values for what the text leaves open, such as the `job` that "this ticket" means.
    pub parameters: Map<String, Value>,
    /// The day that "next week" counts from. By default, today on this machine.
    pub today: Option<Date>,
}

impl Asking {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// The answer to a question, or the reason for giving none.
#[derive(Clone, Debug, Default, Serialize, SimpleObject)]
#[graphql(name = "QuestionReply")]
pub struct Reply {
    /// The saved question that was used. Null if the text was declined.
    pub question: Option<String>,
    pub title: Option<String>,
    /// How the text was read: each parameter's label and value.
    pub reading: Vec<Attribute>,
    /// The same by name, as the saved question takes them.
    pub parameters: Value,
    /// The parameters that it needs and the text does not give. If there are any, nothing was run.
    pub missing: Vec<String>,
    /// The SPARQL, or the call of a use case, that ran.
    pub query: Option<String>,
    /// The answer in words, with its period, its filters and what to keep in mind.
    pub summary: Vec<String>,
    /// Each column's key in the rows, and its heading.
    pub columns: Vec<Attribute>,
    /// JSON objects. `record` and `records` hold the IRIs of the records behind a row.
    pub rows: Vec<Value>,
    /// Why there is no answer.
    pub declined: Option<String>,
    /// For a declined text, the saved questions most like it.
    pub nearest: Vec<SavedQuestion>,
}

/// A question that can be asked.
#[derive(Clone, Debug, Serialize, SimpleObject)]
pub struct SavedQuestion {
    pub name: String,
    pub title: String,
    /// One way to ask it.
    pub example: String,
    /// Each parameter's name and label.
    pub parameters: Vec<Attribute>,
}

impl SavedQuestion {
    fn of(question: &Question, language: Language) -> Self {
        let (zh, en) = (&question.phrasings.zh, &question.phrasings.en);
        let example = if language == Language::Chinese { zh.first().or(en.first()) } else { en.first().or(zh.first()) };
        let parameter = |name: &String| Attribute { name: name.clone(), value: label(question, name, language) };
        Self {
            name: question.name.clone(),
            title: question.title.get(language).to_owned(),
            example: example.cloned().unwrap_or_default(),
            parameters: question.parameters.keys().map(parameter).collect(),
        }
    }
}

/// The workspace's saved questions, by name.
pub fn saved_questions(reading: &Reading) -> Result<Vec<SavedQuestion>> {
    Ok(Questions::load(&reading.workspace)?
        .iter()
        .map(|question| SavedQuestion::of(question, reading.language))
        .collect())
}

/// Answers a question. One that cannot be matched, or that holds a condition which cannot be applied, is declined.
pub fn ask(reading: &Reading, asking: &Asking, progress: &dyn Progress) -> Result<Reply> {
    let questions = Questions::load(&reading.workspace)?;
    let today =
        asking.today.unwrap_or_else(|| jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()).date());
    let (question, values) = match &asking.question {
        Some(name) => (questions.get(name)?, asking.parameters.clone()),
        None => match read(reading, &questions, &asking.text, today)? {
            Ok(Fit { question, values, .. }) => {
                let context = asking.parameters.iter().filter(|(name, _)| question.parameters.contains_key(*name));
                (question, context.map(|(name, value)| (name.clone(), value.clone())).chain(values).collect())
            }
            Err(declined) => return Ok(*declined),
        },
    };
    let values: Map<_, _> = values.into_iter().filter(|(_, value)| !value.is_null() && value != "").collect();
    let needed = question.parameters.iter().filter(|(_, parameter)| !parameter.optional && parameter.default.is_none());
    let mut reply = Reply {
        question: Some(question.name.clone()),
        title: Some(question.title.get(reading.language).to_owned()),
        reading: values.iter().map(|(name, value)| shown(reading, question, name, value)).collect(),
        missing: needed.map(|(name, _)| name.clone()).filter(|name| !values.contains_key(name)).collect(),
        parameters: values.clone().into(),
        ..Reply::default()
    };
    if reply.missing.is_empty() {
        answers::answer(reading, question, &values, progress, &mut reply)?;
    } else {
        let labels = reply.missing.iter().map(|name| label(question, name, reading.language)).join(", ");
        reply.declined =
            Some(format!("{}{labels}", reading.language.pick("请补充后再问：", "Please ask again and name the ")));
    }
    Ok(reply)
}

/// The one question that fits best, or the reply that declines.
fn read<'q>(
    reading: &Reading,
    questions: &'q Questions,
    text: &str,
    today: Date,
) -> Result<Result<Fit<'q>, Box<Reply>>> {
    extract::require_text("question", text)?;
    if text.chars().count() > MAX_CHARS {
        return Err(Error::Invalid(message!(
            "问题最多 {MAX_CHARS} 字",
            "a question has at most {MAX_CHARS} characters"
        )));
    }
    let tokeniser = Tokeniser::new(reading, today)?;
    let asked = Asked::new(reading, &tokeniser, text, today);
    let mut fits: Vec<Fit<'q>> = questions.iter().map(|question| asked.fit(question)).try_collect()?;
    fits.sort_by_key(|fit| (fit.rank(), Reverse(fit.overlap)));
    let say = |chinese, english| reading.language.pick(chinese, english).to_owned();
    let reason = match &fits[..] {
        [best, next, ..] if next.is_whole() && next.rank() == best.rank() => say(
            "这句话有不止一种理解，请换个说法或选一个问题。",
            "This can be read in more than one way. Reword it, or pick a question.",
        ),
        [best, ..] if best.is_whole() => return Ok(Ok(fits.swap_remove(0))),
        [best, ..] if best.strength.is_some() => {
            let words = best.unaccounted.iter().map(|span| format!("“{}”", span.slice(text))).join(" ");
            say("不作回答，因为无法理解或无法应用：", "Not answered, as this is not understood or cannot be applied: ")
                + &words
        }
        _ => say("没有与之对应的已存问题。", "No saved question matches this."),
    };
    let nearest = fits.iter().take(NEAREST).map(|fit| SavedQuestion::of(fit.question, reading.language)).collect();
    Ok(Err(Box::new(Reply { declined: Some(reason), nearest, parameters: Map::new().into(), ..Reply::default() })))
}

fn label(question: &Question, name: &str, language: Language) -> String {
    let label = question.parameters.get(name).map(|parameter| parameter.label.get(language));
    label.filter(|label| !label.is_empty()).unwrap_or(name).to_owned()
}

/// A parameter's value in the words of the ontology.
fn shown(reading: &Reading, question: &Question, name: &str, value: &Value) -> Attribute {
    let (ontology, kind) = (&reading.ontology, question.parameters.get(name).map(|parameter| parameter.kind));
    let one = |value: &Value| {
        let Some(text) = value.as_str() else {
            return value.as_f64().map_or_else(|| value.to_string(), |number| number.to_string());
        };
        let named = match kind {
            Some(ParameterType::Term) => ontology.vocabulary.get(text).map(|term| &term.label),
            Some(ParameterType::Cause) => ontology.taxonomy.get(text).map(|cause| &cause.label),
            _ => None,
        };
        named.map_or(text, |label| label.get(reading.language)).to_owned()
    };
    let value = value.as_array().map_or_else(|| one(value), |values| values.iter().map(one).join(" + "));
    Attribute { name: label(question, name, reading.language), value }
}

#[cfg(test)]
mod tests;
