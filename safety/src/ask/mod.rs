//! Plain questions, in Chinese or English. No model is involved, and a word that is not accounted for ends the answer.
//!
//! A question about records is read by `compose` into an [`Inquiry`]. Most saved questions are `cases` of one, and so
//! take any filter and any follow-up. A question about one job or about the grader, and any that a workspace adds, is
//! matched to a saved question instead: `tokens` finds what each word could mean, and `fit` tries each question on
//! that. `answers` writes the reply to either.

mod answers;
mod cases;
mod cause;
mod compose;
mod cut;
mod fit;
pub mod inquiry;
mod job;
mod names;
mod periods;
#[cfg(test)]
mod sample;
mod tokens;
mod wordings;
mod words;

use async_graphql::SimpleObject;
use itertools::Itertools;
use jiff::civil::Date;
use serde::Serialize;
use serde_json::{Map, Value};
use tailboard_text::{Language, Progress, Span, fold, message};

use self::cases::Case;
use self::compose::{Composed, Composition, Unread};
use self::fit::{Asked, Fit};
use self::inquiry::{Filter, Inquiry, Table};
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
    /// An earlier reply's inquiry. Without a text it is answered as it is, and a text such as 那11月呢 builds on it.
    pub inquiry: Option<Inquiry>,
    /// The day that "next week" counts from. By default, today on this machine.
    pub today: Option<Date>,
}

impl Asking {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// With the inquiry that a reply gave as JSON, if there is one.
    pub fn with_inquiry(self, json: Option<Value>) -> Result<Self> {
        let inquiry = json.map(serde_json::from_value).transpose().map_err(|error| {
            Error::Invalid(message!("查询条件无法读取：{error}", "the inquiry cannot be read: {error}"))
        })?;
        Ok(Self { inquiry, ..self })
    }
}

/// The answer to a question, or the reason for giving none.
#[derive(Clone, Debug, Default, Serialize, SimpleObject)]
#[graphql(name = "QuestionReply")]
pub struct Reply {
    /// The saved question that gives this answer, or else `composed`. Null if the text was declined.
    pub question: Option<String>,
    pub title: Option<String>,
    /// The answer in one sentence.
    pub answer: Option<String>,
    /// The typed query that a question about records was read as. Send it back to ask a follow-up, or changed to ask that.
    pub inquiry: Option<Value>,
    /// The inquiry that lists the records behind the answer.
    pub records: Option<Value>,
    /// The inquiry's filters, and the ways to change each.
    pub conditions: Vec<Condition>,
    /// The first groups' figures.
    pub chart: Vec<Bar>,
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
    /// The words of a declined text that were not understood, or that no record holds.
    pub unread: Vec<String>,
    /// The text without those words, if it can then be answered.
    pub without_unread: Option<String>,
}

impl Reply {
    fn declining(reason: String) -> Self {
        Self { declined: Some(reason), parameters: Map::new().into(), ..Self::default() }
    }
}

/// One filter of an inquiry.
#[derive(Clone, Debug, Serialize, SimpleObject)]
#[graphql(name = "InquiryCondition")]
pub struct Condition {
    pub label: String,
    /// The inquiry without it.
    pub without: Value,
    /// The inquiry with another value in its place.
    pub others: Vec<Revision>,
}

/// An inquiry that differs from the one answered in one value.
#[derive(Clone, Debug, Serialize, SimpleObject)]
#[graphql(name = "InquiryRevision")]
pub struct Revision {
    pub label: String,
    pub inquiry: Value,
}

/// One group of an answer.
#[derive(Clone, Debug, Serialize, SimpleObject)]
#[graphql(name = "AnswerBar")]
pub struct Bar {
    pub label: String,
    pub value: f64,
    /// The value as it is written.
    pub shown: String,
    /// The inquiry that lists its records.
    pub records: Value,
}

impl Bar {
    /// Of the records that pass an inquiry's filters and one more.
    fn counting(label: &str, count: usize, inquiry: &Inquiry, filter: Filter) -> Self {
        let mut records = inquiry.records();
        records.filters.push(filter);
        Self {
            label: label.to_owned(),
            value: count as f64,
            shown: count.to_string(),
            records: serde_json::json!(records),
        }
    }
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

/// Answers a question. One that cannot be read, or that holds a condition which cannot be applied, is declined.
pub fn ask(reading: &Reading, asking: &Asking, progress: &dyn Progress) -> Result<Reply> {
    let (questions, today) =
        (Questions::load(&reading.workspace)?, asking.today.unwrap_or_else(|| reading.workspace.today()));
    if let Some(name) = &asking.question {
        return answer_saved(reading, questions.get(name)?, asking.parameters.clone(), today, progress);
    }
    if let Some(inquiry) = asking.inquiry.as_ref().filter(|_| asking.text.is_empty()) {
        let table = Table::of(reading, inquiry.subject, inquiry.first_day().unwrap_or(today), progress)?;
        return answer_inquiry(&table, inquiry, &questions, progress);
    }
    // Once the words are read, what the records cannot give is declined, and is no error of the asker's.
    match read(reading, &questions, asking, today, progress)? {
        Read::Composed(composed) => match answer_inquiry(&composed.table, &composed.inquiry, &questions, progress) {
            Err(Error::Invalid(reason) | Error::NotFound(reason)) => Ok(Reply::declining(reason)),
            reply => reply,
        },
        Read::Saved(Fit { question, values, .. }) => {
            let context = asking.parameters.iter().filter(|(name, _)| question.parameters.contains_key(*name));
            let values = context.map(|(name, value)| (name.clone(), value.clone())).chain(values).collect();
            match answer_saved(reading, question, values, today, progress) {
                Err(Error::NotFound(reason)) => Ok(Reply::declining(reason)),
                reply => reply,
            }
        }
        Read::Searched(reply) | Read::Declined(reply) => Ok(*reply),
    }
}

/// An inquiry that a saved question would make is answered under that question's name.
fn answer_inquiry(table: &Table, inquiry: &Inquiry, questions: &Questions, progress: &dyn Progress) -> Result<Reply> {
    let (mut reply, language) = (answers::composed::reply(table, inquiry, progress)?, table.reading.language);
    let case = Case::of(table, inquiry).filter(|_| reply.declined.is_none());
    let Some((case, question)) = case.and_then(|case| Some((case, case.question(questions)?))) else {
        return Ok(reply);
    };
    reply.title = Some(question.title.get(language).to_owned());
    reply.summary.extend(Some(question.note.get(language).to_owned()).filter(|note| !note.is_empty()));
    if let Some(parameters) = case.parameters(table, inquiry, question) {
        (reply.question, reply.parameters) = (Some(question.name.clone()), parameters.into());
    }
    Ok(reply)
}

fn answer_saved(
    reading: &Reading,
    question: &Question,
    values: Map<String, Value>,
    today: Date,
    progress: &dyn Progress,
) -> Result<Reply> {
    let values: Map<_, _> = values.into_iter().filter(|(_, value)| !value.is_null() && value != "").collect();
    let mut reply = Reply {
        question: Some(question.name.clone()),
        title: Some(question.title.get(reading.language).to_owned()),
        reading: values.iter().map(|(name, value)| shown(reading, question, name, value)).collect(),
        missing: question.missing(&values),
        parameters: values.clone().into(),
        ..Reply::default()
    };
    if reply.missing.is_empty() {
        answers::answer(reading, question, &values, today, progress, &mut reply)?;
    } else {
        let labels = reply.missing.iter().map(|name| label(question, name, reading.language)).join(", ");
        reply.declined =
            Some(format!("{}{labels}", reading.language.pick("请补充后再问：", "Please ask again and name the ")));
    }
    Ok(reply)
}

/// What a text was read as.
enum Read<'q> {
    Composed(Box<Composed>),
    Saved(Fit<'q>),
    /// It went to a search, which found something.
    Searched(Box<Reply>),
    Declined(Box<Reply>),
}

fn read<'q>(
    reading: &Reading,
    questions: &'q Questions,
    asking: &Asking,
    today: Date,
    progress: &dyn Progress,
) -> Result<Read<'q>> {
    let text = asking.text.as_str();
    extract::require_text("question", text)?;
    if text.chars().count() > MAX_CHARS {
        return Err(Error::Invalid(message!(
            "问题最多 {MAX_CHARS} 字",
            "a question has at most {MAX_CHARS} characters"
        )));
    }
    let compose = |text: &str| compose::compose(reading, text, asking.inquiry.as_ref(), today, progress);
    let Composition { read: composed, values } = compose(text)?;
    let composed = match composed {
        Ok(composed) if !composed.gives_way => return Ok(Read::Composed(Box::new(composed))),
        other => other,
    };
    let tokeniser = Tokeniser::new(reading, today)?;
    let asked = Asked::new(reading, &tokeniser, text, today).naming(values);
    let matched = questions.iter().filter(|question| question.wording.search_cue.is_none());
    // A case of an inquiry is for `compose` to read, unless the workspace's owner has given it patterns.
    let (cases, patterned): (Vec<_>, Vec<_>) =
        matched.partition(|question| Case::answering(question).is_some() && question.wording.patterns.is_empty());
    let mut fits: Vec<Fit<'q>> = patterned.into_iter().map(|question| asked.fit(question)).try_collect()?;
    fits.sort_by_key(Fit::order);
    let is_ambiguous = matches!(&fits[..], [best, next, ..] if next.is_whole() && next.rank() == best.rank());
    // What the records lack is nothing to a question about one job.
    let is_of_job = fits.first().is_some_and(|fit| fit.values.contains_key("job"));
    let is_final = !is_of_job && composed.as_ref().is_err_and(|unread| unread.is_final);
    if fits.first().is_some_and(Fit::is_whole) && !is_ambiguous && !is_final {
        return Ok(Read::Saved(fits.swap_remove(0)));
    }
    let unread = match composed {
        Ok(composed) => return Ok(Read::Composed(Box::new(composed))),
        Err(unread) => unread.or_nearer(fits.first()),
    };
    // With no word at fault, a remedy says all there is to say.
    let reason = (unread.length() > 0 || unread.remedy.is_none())
        .then(|| reason_to_decline(reading.language, text, &unread, is_ambiguous));
    let mut reply = Reply::declining(reason.iter().chain(&unread.remedy).join(" "));
    if let Some(question) = search_for(reading, questions, text)? {
        let found = answer_saved(reading, question, Map::from_iter([("text".into(), text.into())]), today, progress)?;
        if !found.rows.is_empty() {
            return Ok(Read::Searched(Box::new(found)));
        }
        reply.declined = reply.declined.zip(found.answer).map(|(reason, lack)| format!("{reason} {lack}"));
    }
    let spans = unread.missing.iter().chain(&unread.unknown).copied().sorted_by_key(|span| span.start).collect_vec();
    let is_kept = |at: usize| !spans.iter().any(|span| span.contains(Span::new(at, at + 1)));
    let rest: String = text.chars().enumerate().filter(|&(at, _)| is_kept(at)).map(|(_, c)| c).collect();
    reply.without_unread = (!spans.is_empty() && compose(&rest)?.read.is_ok()).then_some(rest);
    reply.unread = spans.iter().map(|span| span.slice(text).to_owned()).collect();
    for question in cases {
        fits.push(asked.fit(question)?);
    }
    fits.sort_by_key(Fit::order);
    reply.nearest = fits.iter().take(NEAREST).map(|fit| SavedQuestion::of(fit.question, reading.language)).collect();
    Ok(Read::Declined(Box::new(reply)))
}

/// The search whose cue comes last in a text, as 案例 does in 违反规程的事故案例. A question for a figure goes to none.
fn search_for<'q>(reading: &Reading, questions: &'q Questions, text: &str) -> Result<Option<&'q Question>> {
    let (phrasebook, text, mut cued) = (&reading.ontology.phrasebook, fold(text), Vec::new());
    if phrasebook.regex("<<ask-not-a-search>>")?.is_match(&text) {
        return Ok(None);
    }
    for question in questions.iter() {
        let Some(role) = &question.wording.search_cue else { continue };
        cued.extend(phrasebook.regex(&format!("<<{role}>>"))?.find_iter(&text).map(|cue| (cue.end(), question)));
    }
    Ok(cued.into_iter().max_by_key(|(end, _)| *end).map(|(_, question)| question))
}

impl Unread {
    /// What the nearest saved question could not account for, if that is less, or if no figure was asked for.
    fn or_nearer(self, fit: Option<&Fit<'_>>) -> Self {
        let length = |spans: &[Span]| spans.iter().map(|span| span.len()).sum::<usize>();
        let own = self.length();
        match fit.filter(|fit| fit.strength.is_some() && !fit.unaccounted.is_empty() && !self.is_final) {
            Some(fit) if !self.asks_for_figure || own == 0 || length(&fit.unaccounted) < own => {
                Self { unknown: fit.unaccounted.clone(), ..Self::default() }
            }
            _ if self.asks_for_figure => self,
            _ => Self::default(),
        }
    }
}

fn reason_to_decline(language: Language, text: &str, unread: &Unread, is_ambiguous: bool) -> String {
    let quoted = |spans: &[Span]| spans.iter().map(|span| format!("“{}”", span.slice(text))).join(" ");
    let (missing, unknown) = (quoted(&unread.missing), quoted(&unread.unknown));
    let lacking = language.pick("不作回答，因为记录中没有这一项：", "Not answered, as no record holds this: ");
    let unclear = language
        .pick("不作回答，因为无法理解或无法应用：", "Not answered, as this is not understood or cannot be applied: ");
    match (missing.is_empty(), unknown.is_empty()) {
        _ if is_ambiguous && !unread.is_final => language
            .pick(
                "这句话有不止一种理解，请换个说法或选一个问题。",
                "This can be read in more than one way. Reword it, or pick a question.",
            )
            .to_owned(),
        (false, true) => format!("{lacking}{missing}"),
        (_, false) => format!("{unclear}{}", format!("{missing} {unknown}").trim_start()),
        (true, true) => language
            .pick("看不出要问什么，请换个说法。", "It is not clear what this asks for. Please reword it.")
            .to_owned(),
    }
}

/// To a tenth of a percent.
pub(crate) fn percent(part: f64) -> String {
    format!("{:.1}%", 100.0 * part)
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
