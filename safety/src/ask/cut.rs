//! Cutting a question into the words that explain it best.

use std::collections::BTreeMap;

use itertools::Itertools;
use tailboard_text::{Folded, Span, is_han};

/// What each character that no word covers costs: more than any cut that knows it.
const UNKNOWN_COST: i64 = 100_000;

/// The words that a text may hold, by their start and end.
pub(super) type Candidates<T> = BTreeMap<(usize, usize), T>;

/// The cut of `chars[from..]` that leaves the least unknown, and of those the cheapest. An unknown stretch has no word.
pub(super) fn cheapest<T>(
    chars: &[char],
    from: usize,
    mut candidates: Candidates<T>,
    cost: impl Fn(&T) -> i64,
) -> Vec<(Span, Option<T>)> {
    // From each position to the end: the least cost, and where the first word of that cut ends.
    let mut best = vec![(0_i64, chars.len()); chars.len() + 1];
    for start in (from..chars.len()).rev() {
        let latin = chars[start..].iter().take_while(|c| c.is_ascii_alphabetic()).count();
        let unknown = (start + latin.max(1), if chars[start].is_whitespace() { 0 } else { UNKNOWN_COST });
        let known = candidates.range((start, 0)..(start + 1, 0)).map(|(&(_, end), word)| {
            // Of two cuts into as many words, that with the longest is the likelier.
            let length = (end - start).min(12) as i64;
            (end, cost(word) - length * length)
        });
        best[start] = known.chain([unknown]).map(|(end, cost)| (cost + best[end].0, end)).min().unwrap_or_default();
    }
    let (mut words, mut start) = (Vec::<(Span, Option<T>)>::new(), from);
    while start < chars.len() {
        let end = best[start].1;
        match (candidates.remove(&(start, end)), words.last_mut()) {
            (Some(word), _) => words.push((Span::new(start, end), Some(word))),
            (None, _) if chars[start].is_whitespace() => {}
            (None, Some((last, None))) if last.end == start => last.end = end,
            (None, _) => words.push((Span::new(start, end), None)),
        }
        start = end;
    }
    words
}

fn is_plural_s(chars: &[char], at: usize) -> bool {
    let is_letter = |at: usize| chars.get(at).is_some_and(char::is_ascii_alphabetic);
    chars.get(at) == Some(&'s') && at > 1 && is_letter(at - 1) && is_letter(at - 2) && !is_letter(at + 1)
}

/// The text, then with spaces for hyphens, then without plurals too. Every character keeps its place.
pub(super) fn english_spellings(chars: &[char]) -> [String; 3] {
    let blanked =
        |blank: &dyn Fn(usize) -> bool| (0..chars.len()).map(|at| if blank(at) { ' ' } else { chars[at] }).collect();
    let is_hyphen = |at: usize| chars[at] == '-' && chars.get(at + 1).is_some_and(char::is_ascii_alphabetic);
    [blanked(&|_| false), blanked(&is_hyphen), blanked(&|at| is_hyphen(at) || is_plural_s(chars, at))]
}

/// What `find` finds in any of the [`english_spellings`]. A plural's s belongs to its word.
pub(super) fn in_any_spelling<T>(chars: &[char], find: impl Fn(&Folded) -> Vec<(Span, T)>) -> Vec<(Span, T)> {
    let found = english_spellings(chars).into_iter().dedup().flat_map(|spelling| find(&Folded::new(&spelling)));
    let whole = |span: Span| Span::new(span.start, span.end + usize::from(is_plural_s(chars, span.end)));
    found.map(|(span, word)| (whole(span), word)).collect()
}

/// Where 不 or 没 asks and does not deny: the 变不 of 变不变, and a clause's last 没有.
pub(super) fn asking_particles(chars: &[char]) -> Vec<Span> {
    let mut spans = Vec::new();
    for at in (1..chars.len()).filter(|&at| "不没".contains(chars[at])) {
        if is_han(chars[at - 1]) && chars.get(at + 1) == Some(&chars[at - 1]) {
            spans.push(Span::new(at - 1, at + 1));
        }
        let end = at + 1 + usize::from(chars.get(at + 1) == Some(&'有'));
        if chars.get(end).is_none_or(|&next| !next.is_alphanumeric() || "啊呀呢".contains(next)) {
            spans.push(Span::new(at, end));
        }
    }
    spans
}
