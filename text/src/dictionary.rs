use std::cmp::Reverse;
use std::collections::HashSet;

use aho_corasick::AhoCorasick;

use crate::{Folded, Span, fold};

/// The phrases are too many or too long to index.
#[derive(Debug, thiserror::Error)]
#[error("cannot index the dictionary: {0}")]
pub struct DictionaryError(#[from] aho_corasick::BuildError);

/// Phrases to find in texts, whatever their case, width or spacing, each with a value.
#[derive(Clone, Debug)]
pub struct Dictionary<T> {
    automaton: AhoCorasick,
    values: Vec<T>,
}

/// One phrase found.
#[derive(Debug, PartialEq)]
pub struct Match<'a, T> {
    pub span: Span,
    pub value: &'a T,
}

impl<T> Dictionary<T> {
    /// Of phrases that fold alike, the first is kept.
    pub fn new<S: AsRef<str>>(entries: impl IntoIterator<Item = (S, T)>) -> Result<Self, DictionaryError> {
        let mut seen = HashSet::new();
        let (phrases, values): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .map(|(phrase, value)| (fold(phrase.as_ref()), value))
            .filter(|(phrase, _)| !phrase.is_empty() && seen.insert(phrase.clone()))
            .unzip();
        Ok(Self { automaton: AhoCorasick::new(phrases)?, values })
    }

    /// Every occurrence, nested ones included, by start and then longest first. Latin phrases match whole words only.
    pub fn find_overlapping(&self, text: &Folded) -> Vec<Match<'_, T>> {
        let bytes = text.as_str().as_bytes();
        let mut found: Vec<_> = self
            .automaton
            .find_overlapping_iter(text.as_str())
            .filter(|hit| is_word_edge(bytes, hit.start()) && is_word_edge(bytes, hit.end()))
            .map(|hit| Match { span: text.span(hit.range()), value: &self.values[hit.pattern()] })
            .collect();
        found.sort_by_key(|hit| (hit.span.start, Reverse(hit.span.end)));
        found
    }

    /// The leftmost-longest occurrences, which never overlap.
    pub fn find(&self, text: &Folded) -> Vec<Match<'_, T>> {
        let mut found = self.find_overlapping(text);
        let mut end = 0;
        found.retain(|hit| {
            let free = hit.span.start >= end;
            if free {
                end = hit.span.end;
            }
            free
        });
        found
    }

    /// The value of the phrase that is the whole of `text`.
    pub fn get(&self, text: &str) -> Option<&T> {
        let text = fold(text);
        let whole = self.automaton.find_overlapping_iter(&text).find(|hit| hit.len() == text.len())?;
        Some(&self.values[whole.pattern()])
    }
}

/// Letters part from digits (2号CT1), and a voltage from what follows it (220kVCT), but neither from their own kind.
fn is_word_edge(text: &[u8], at: usize) -> bool {
    let (before, after) = text.split_at(at);
    match (before, after.first()) {
        ([.., digit, b'k', b'v'], _) if digit.is_ascii_digit() => true,
        ([.., a], Some(b)) => {
            !(a.is_ascii_alphabetic() && b.is_ascii_alphabetic() || a.is_ascii_digit() && b.is_ascii_digit())
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'a>(phrases: &[&str], text: &'a str) -> Vec<&'a str> {
        let dictionary = Dictionary::new(phrases.iter().map(|phrase| (phrase, ()))).unwrap();
        dictionary.find(&Folded::new(text)).iter().map(|hit| hit.span.slice(text)).collect()
    }

    #[test]
    fn the_longest_phrase_wins() {
        assert_eq!(found(&["接地", "接地刀闸", "刀闸"], "合接地 刀闸后接地"), ["接地 刀闸", "接地"]);
    }

    #[test]
    fn latin_phrases_match_whole_words() {
        assert_eq!(
            found(&["CT", "safety", "safety belt"], "act on ｃｔ1, safety belts, 220kVCT"),
            ["ｃｔ", "safety", "CT"]
        );
    }

    #[test]
    fn looks_up_whole_phrases() {
        let dictionary = Dictionary::new([("CT", 1), ("ct", 2), ("CT回路", 3)]).unwrap();
        assert_eq!(["ｃｔ", "CT 回路", "CT回"].map(|text| dictionary.get(text)), [Some(&1), Some(&3), None]);
    }
}
