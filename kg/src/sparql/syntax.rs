//! Where a syntax error is, and what to say of it.

use std::time::{Duration, Instant};

use spargebra::SparqlSyntaxError;

use super::QueryError;

/// Longer than any keyword.
const GAP: &str = "                    ";
/// How many places before the parser's own are tried, and for how long: each try parses the text again.
const MAX_TRIES: usize = 24;
const MAX_SEARCH: Duration = Duration::from_secs(2);

/// The byte at which the parser gave up, and its list of what could have come next.
fn reported(text: &str, error: &SparqlSyntaxError) -> Option<(usize, String)> {
    let message = error.to_string();
    let (place, expected) = message.strip_prefix("error at ")?.split_once(": expected ")?;
    let (line, column) = place.split_once(':')?;
    let (line, column) = (line.parse::<usize>().ok()?.checked_sub(1)?, column.parse::<usize>().ok()?.checked_sub(1)?);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    Some((start + text[start..].chars().take(column).map(char::len_utf8).sum::<usize>(), expected.to_owned()))
}

/// The start of the first token that cannot be read.
///
/// The parser reports the end of the longest keyword that it tried, which may be several tokens further on. So the
/// text is cut at each earlier token in turn, until the parser reads through a gap that is put after the cut.
fn offending_token(text: &str, given_up: usize, parse: impl Fn(&str) -> Option<SparqlSyntaxError>) -> usize {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_between_tokens =
        |&at: &usize| text.is_char_boundary(at) && !(text[..at].ends_with(is_word) && text[at..].starts_with(is_word));
    let reads_up_to = |&at: &usize| {
        let cut = format!("{}{GAP}\0", &text[..at]);
        parse(&cut).and_then(|error| reported(&cut, &error)).is_some_and(|(reached, _)| reached >= at + GAP.len())
    };
    let start = Instant::now();
    let places = (0..=given_up).rev().filter(is_between_tokens).take(MAX_TRIES);
    places.take_while(|_| start.elapsed() < MAX_SEARCH).find(reads_up_to).unwrap_or(given_up)
}

/// Parses a text. An error has the line and the column, both from 1 and in code points.
pub(super) fn parse<T>(text: &str, parse: impl Fn(&str) -> Result<T, SparqlSyntaxError>) -> Result<T, QueryError> {
    parse(text).map_err(|error| {
        let Some((given_up, expected)) = reported(text, &error) else {
            return QueryError::Syntax(format!("syntax error: {error}"));
        };
        let (before, after) = text.split_at(offending_token(text, given_up, |cut| parse(cut).err()));
        let (line, column) =
            (before.matches('\n').count() + 1, before.chars().rev().take_while(|&c| c != '\n').count() + 1);
        let words: String = after.lines().next().unwrap_or_default().chars().take(20).collect();
        let place = if after.trim().is_empty() { "the end".to_owned() } else { format!("`{}`", words.trim()) };
        // The parser lists every token that could have come next. Only its whole sentences help.
        let is_sentence = |item: &&str| item.starts_with(char::is_uppercase) && item.split(' ').count() > 2;
        let reason = expected.trim_start_matches("one of ").split(", ").find(is_sentence);
        let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        QueryError::Syntax(format!("line {line}, column {column}: syntax error at {place}{reason}"))
    })
}
