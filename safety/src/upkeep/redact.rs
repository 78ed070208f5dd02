//! Finding and masking what is erased, a star for each code point so that every span stays true.

use std::collections::BTreeMap;
use std::mem::take;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tailboard_reader::personal::{MASK, mask_all};

use crate::records::{History, Row, digest};
use crate::{Error, Result};

/// Shorter pieces of an erased record's text are common words.
const SHORTEST_QUOTE: usize = 4;

/// What must disappear from every text.
#[derive(Default)]
pub(super) struct Redactor {
    /// Masked wherever they occur.
    pub phrases: Vec<String>,
    /// Longer names of other people, inside which a phrase is left alone.
    pub spared: Vec<String>,
    /// A record's IRI and texts. Pieces of those are masked inside any JSON object that names the record.
    pub quoted: Option<(String, Vec<String>)>,
}

impl Redactor {
    /// Whether the phrase at this place stands by itself: W12 is not in W123, nor 张三 in 张三丰.
    fn is_whole(&self, text: &str, at: usize, phrase: &str) -> bool {
        let joins = |a: Option<char>, b: Option<char>| {
            a.zip(b).is_some_and(|(a, b)| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric())
        };
        let inside = |name: &String| {
            name.match_indices(phrase).any(|(offset, _)| {
                at.checked_sub(offset).and_then(|start| text.get(start..)).is_some_and(|rest| rest.starts_with(name))
            })
        };
        !joins(text[..at].chars().next_back(), phrase.chars().next())
            && !joins(phrase.chars().next_back(), text[at + phrase.len()..].chars().next())
            && !self.spared.iter().any(inside)
    }

    /// The text with the phrases masked, if it holds any.
    pub fn plain(&self, text: &str) -> Option<String> {
        let mut masked = None;
        for phrase in &self.phrases {
            let current: &str = masked.as_deref().unwrap_or(text);
            let places: Vec<_> = current
                .match_indices(phrase)
                .map(|(at, _)| at)
                .filter(|&at| self.is_whole(current, at, phrase))
                .collect();
            for at in places.into_iter().rev() {
                masked.get_or_insert_with(|| text.to_owned()).replace_range(at..at + phrase.len(), &mask_all(phrase));
            }
        }
        masked
    }

    /// Like [`Self::plain`], but a JSON object or array stays valid and keeps the keys that a program reads.
    pub fn text(&self, text: &str) -> Option<String> {
        let json = text.starts_with(['{', '[']).then(|| serde_json::from_str::<Value>(text).ok()).flatten();
        let Some(mut json) = json else { return self.plain(text) };
        self.json(&mut json, false).then(|| json.to_string())
    }

    /// Masks every text inside a value.
    pub fn value<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<T> {
        let damaged = |error: serde_json::Error| Error::Invalid(format!("masking this would spoil a record ({error})"));
        let mut json = serde_json::to_value(value).map_err(damaged)?;
        self.json(&mut json, false);
        serde_json::from_value(json).map_err(damaged)
    }

    /// Masks all that readers see of a record. Returns each text that changed, before and after.
    pub fn history(&self, history: &mut History) -> Result<Vec<(String, String)>> {
        let mut changed = Vec::new();
        let mut findings = BTreeMap::new();
        for row in history.rows.values_mut() {
            let masked =
                Row { personal: take(&mut row.personal), workers: take(&mut row.workers), ..self.value(&*row)? };
            // Findings and decisions are keyed by the text, and their spans still hold.
            if let Some(found) = history.findings.get(&row.source_digest()) {
                findings.insert(masked.source_digest(), self.value(found)?);
            }
            if masked.text != row.text {
                let decisions = history.decisions.iter_mut().filter(|decision| decision.text == digest(&row.text));
                decisions.for_each(|decision| decision.text = digest(&masked.text));
                changed.push((row.text.clone(), masked.text.clone()));
            }
            *row = masked;
        }
        history.findings = findings;
        history.decisions = self.value(&history.decisions)?;
        Ok(changed)
    }

    /// Masks the keys that are a table's headers. A key of plain letters may be a field's name, and stays.
    fn headers(&self, fields: &mut serde_json::Map<String, Value>) -> bool {
        let headers = fields.keys().filter(|key| !key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'));
        let renamed: Vec<_> = headers.filter_map(|key| Some((key.clone(), self.plain(key)?))).collect();
        let changed = !renamed.is_empty();
        for (old, mut new) in renamed {
            while fields.contains_key(&new) {
                new.push(MASK);
            }
            fields.remove(&old).map(|value| fields.insert(new, value));
        }
        changed
    }

    fn json(&self, value: &mut Value, mut quoting: bool) -> bool {
        match value {
            Value::String(text) => {
                let is_quote = |(_, texts): &(String, Vec<String>)| {
                    text.chars().count() >= SHORTEST_QUOTE && texts.iter().any(|whole| whole.contains(text.as_str()))
                };
                let masked = if quoting && self.quoted.as_ref().is_some_and(is_quote) {
                    Some(mask_all(text))
                } else {
                    self.plain(text)
                };
                masked.map(|masked| *text = masked).is_some()
            }
            Value::Array(items) => items.iter_mut().fold(false, |changed, item| self.json(item, quoting) | changed),
            Value::Object(fields) => {
                quoting |= self.quoted.as_ref().is_some_and(|(record, _)| fields.values().any(|field| field == record));
                let renamed = self.headers(fields);
                fields.values_mut().fold(renamed, |changed, field| self.json(field, quoting) | changed)
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_name_is_masked() {
        let redactor =
            Redactor { phrases: vec!["张三".into(), "W12".into()], spared: vec!["张三丰".into()], quoted: None };
        assert_eq!(redactor.plain("张三丰监护，张三(W12)与W123登杆").unwrap(), "张三丰监护，**(***)与W123登杆");
        assert_eq!(redactor.plain("张三丰"), None);
        assert_eq!(redactor.text(r#"{"W12":["第一行\nW12"]}"#).unwrap(), r#"{"W12":["第一行\n***"]}"#);
    }
}
