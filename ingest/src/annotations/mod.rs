//! Labelled texts as annotation tools write them: JSON lines, Label Studio JSON and CoNLL columns.

mod conll;
mod label_studio;

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tailboard_text::{Annotated, Annotation, Span, fold};

pub use self::label_studio::label_studio_task;
use crate::{Error, Problem, Source};

/// A text to run a model on.
#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Task {
    /// As the file gives it, or else the task's number.
    #[serde(default)]
    pub id: Value,
    pub text: String,
}

/// A task that is not learnt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skipped {
    /// Its id, or where it stands in the file.
    pub task: String,
    pub reason: String,
}

/// The labelled texts of one file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    pub rows: Vec<Annotated>,
    /// A task with one bad span is left out whole: without the span, it would teach that there is no entity there.
    pub skipped: Vec<Skipped>,
}

/// One task of any format.
struct Entry {
    task: Task,
    /// Names the task in a message.
    place: String,
    labels: Result<Annotation, String>,
}

/// Reads entities and relations. The format is told from the content.
pub fn read_annotations(source: &Source) -> Result<Annotations, Error> {
    let mut annotations = Annotations::default();
    for Entry { task: Task { text, .. }, place, labels } in entries(source)? {
        let row = labels.map(|annotation| Annotated { text, annotation });
        match row.and_then(|row| row.check().map(|()| trimmed(row))) {
            Ok(row) => annotations.rows.push(row),
            Err(reason) => annotations.skipped.push(Skipped { task: place, reason }),
        }
    }
    unify_types(&mut annotations.rows);
    match (&annotations.rows[..], &annotations.skipped[..]) {
        ([], [Skipped { task, reason }, ..]) => {
            Err(unreadable(source, format!("no task can be used; {task}: {reason}")))
        }
        _ => Ok(annotations),
    }
}

/// Reads the texts of a file in any of the formats, whatever their labels.
pub fn read_tasks(source: &Source) -> Result<Vec<Task>, Error> {
    Ok(entries(source)?.into_iter().map(|entry| entry.task).collect())
}

/// Reads a JSON object from each line, or from each item of one array.
pub fn read_json_rows<T: DeserializeOwned>(source: &Source) -> Result<Vec<T>, Error> {
    let row = |(place, value): (String, Value)| {
        T::deserialize(value).map_err(|e| unreadable(source, format!("{place}: {e}")))
    };
    json_values(source, &source.text()?)?.into_iter().map(row).collect()
}

fn entries(source: &Source) -> Result<Vec<Entry>, Error> {
    let text = source.text()?;
    // A CoNLL file may begin with a bracket too, but then a tag follows it.
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    let mut entries = if first_line.starts_with(['{', '[']) && !conll::is_row(first_line) {
        let entry = |(place, value): (String, Value)| {
            json_entry(&place, value).map_err(|e| unreadable(source, format!("{place}: {e}")))
        };
        json_values(source, &text)?.into_iter().map(entry).collect::<Result<Vec<_>, _>>()?
    } else {
        conll::entries(&text).map_err(|reason| unreadable(source, reason))?
    };
    for (number, entry) in (1..).zip(&mut entries).filter(|(_, entry)| entry.task.id.is_null()) {
        entry.task.id = Value::from(number);
    }
    if entries.is_empty() { Err(Problem::Empty.of(source.name())) } else { Ok(entries) }
}

/// Each value with its place in the file.
fn json_values(source: &Source, text: &str) -> Result<Vec<(String, Value)>, Error> {
    let invalid = |error: serde_json::Error| unreadable(source, format!("it is not valid JSON: {error}"));
    let (mut stream, mut values) = (serde_json::Deserializer::from_str(text).into_iter(), Vec::new());
    let (mut line, mut read) = (1, 0);
    while let Some(value) = stream.next() {
        let value = value.map_err(invalid)?;
        line += text[read..stream.byte_offset()].matches('\n').count();
        read = stream.byte_offset();
        match value {
            Value::Array(items) => {
                values.extend((1..).zip(items).map(|(number, item)| (format!("item {number}"), item)))
            }
            value => values.push((format!("line {line}"), value)),
        }
    }
    if values.is_empty() { Err(Problem::Empty.of(source.name())) } else { Ok(values) }
}

fn json_entry(place: &str, mut value: Value) -> Result<Entry, String> {
    whole_numbers(&mut value);
    let text = label_studio::text(&value).or_else(|| value["text"].as_str()).ok_or("it has no \"text\"")?;
    let labels = match label_studio::labels(&value, text) {
        Some(labels) => labels,
        None => own_labels(&value, text),
    };
    let place = match &value["id"] {
        Value::Null => place.to_owned(),
        id => format!("task {} ({place})", id.as_str().map_or_else(|| id.to_string(), str::to_owned)),
    };
    Ok(Entry { task: Task { id: value["id"].clone(), text: text.to_owned() }, place, labels })
}

/// Offsets and indexes that passed through a spreadsheet or a data frame come back as `4.0` or `"4"`.
fn whole_numbers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(whole_numbers),
        Value::Object(fields) => {
            for (name, field) in fields {
                let number = field.as_f64().or_else(|| field.as_str()?.trim().parse().ok());
                match number.filter(|number| *number >= 0.0 && number.fract() == 0.0) {
                    Some(number) if ["start", "end", "head", "tail"].contains(&name.as_str()) => {
                        *field = (number as u64).into()
                    }
                    _ => whole_numbers(field),
                }
            }
        }
        _ => {}
    }
}

/// Gives types that differ only in case, width, spaces or a full stop the commonest of their spellings.
fn unify_types(rows: &mut [Annotated]) {
    let plain = |name: &str| fold(name).trim_end_matches(['.', '。']).to_owned();
    let (mut entities, mut relations) = (Vec::new(), Vec::new());
    for Annotated { annotation, .. } in rows {
        entities.extend(annotation.entities.iter_mut().map(|entity| &mut entity.kind));
        relations.extend(annotation.relations.iter_mut().map(|relation| &mut relation.kind));
    }
    for names in [entities, relations] {
        let mut counts: BTreeMap<String, BTreeMap<String, usize>> = BTreeMap::new();
        for name in &names {
            *counts.entry(plain(name)).or_default().entry(name.trim().to_owned()).or_default() += 1;
        }
        for name in names {
            if let Some((commonest, _)) = counts[&plain(name)].iter().max_by_key(|&(_, count)| count) {
                name.clone_from(commonest);
            }
        }
    }
}

/// Our own fields. An entity may also quote its `text`, which must then match.
fn own_labels(value: &Value, text: &str) -> Result<Annotation, String> {
    let annotation = Annotation::deserialize(value).map_err(|error| error.to_string())?;
    for (entity, given) in annotation.entities.iter().zip(value["entities"].as_array().into_iter().flatten()) {
        check_quote(text, entity.span, given["text"].as_str())?;
    }
    Ok(annotation)
}

fn check_quote(text: &str, span: Span, quote: Option<&str>) -> Result<(), String> {
    let (Span { start, end }, found) = (span, span.slice(text));
    // Label Studio writes a line break inside a span as the two characters \n.
    match quote.filter(|quote| *quote != found && quote.replace("\\n", "\n") != found.replace("\r\n", "\n")) {
        Some(quote) => {
            Err(format!("the span {start}..{end} is labelled as “{quote}”, but the text there is “{found}”"))
        }
        None => Ok(()),
    }
}

/// A selection made by double click often takes a space along.
fn trimmed(mut row: Annotated) -> Annotated {
    for span in row.annotation.entities.iter_mut().map(|entity| &mut entity.span) {
        let quote = span.slice(&row.text);
        span.start += quote.chars().take_while(|c| c.is_whitespace()).count();
        span.end -= quote.chars().rev().take_while(|c| c.is_whitespace()).count();
    }
    row
}

fn unreadable(source: &Source, reason: String) -> Error {
    Problem::Unreadable(reason).of(source.name())
}
