//! A second opinion on the stretches that the tagger is unsure of.
//!
//! The opinion comes from an encoder, which is a hundred times slower than the tagger. So it sees only the words round
//! a doubt, and a text without one costs nothing.

use std::ops::Range;

use super::folded;
use super::lexicon::LEXICON;
use super::tagger::{self, Piece, Scored, Tagged, Thresholds, probabilities};

/// For each character of an excerpt, the log odds that it is the first, an inner and the last character of a name.
pub type NameOdds = Vec<[f32; 3]>;

/// A candidate of such a probability is in doubt. One of 1 in 10,000 is seldom a name, but often lies beside one that
/// the tagger has missed altogether.
const IN_DOUBT: Range<f64> = 1e-4..0.98;
/// The characters on either side of a doubt that are read with it.
const CONTEXT: usize = 10;
/// Nearer than this to where an excerpt was cut, the second opinion has too little context.
const MARGIN: usize = 2;
/// The tagger's log odds count for no less than this, so that it cannot rule out a name that it has no means to know.
const LEAST_LOG_ODDS: f64 = -6.0;
const LONGEST_NAME: usize = 8;
/// With two opinions, one low threshold serves every length.
const HIDDEN_FROM: f64 = 0.1;

/// A text that the tagger has weighed, and whose doubts are yet to be settled.
pub(super) struct Draft<'a> {
    pub text: &'a str,
    pub chars: Vec<char>,
    pieces: Vec<(Piece, Vec<Excerpt>)>,
}

/// A part of a piece, and the second opinion on it once that is given.
struct Excerpt {
    range: Range<usize>,
    odds: NameOdds,
}

impl<'a> Draft<'a> {
    pub fn new(text: &'a str) -> Self {
        let chars = folded(text);
        let with_excerpts = |piece| {
            let excerpts = doubtful_parts(&piece).into_iter().map(|range| Excerpt { range, odds: Vec::new() });
            (piece, excerpts.collect())
        };
        Self { text, pieces: tagger::weigh(&chars).into_iter().map(with_excerpts).collect(), chars }
    }

    /// The excerpts as they were written, since an encoder knows Chinese marks better than folded ones.
    pub fn excerpts(&self) -> Vec<String> {
        let written: Vec<char> = self.text.chars().collect();
        let mut all = Vec::new();
        for (piece, excerpts) in &self.pieces {
            let piece = &written[piece.range.clone()];
            all.extend(excerpts.iter().map(|excerpt| String::from_iter(&piece[excerpt.range.clone()])));
        }
        all
    }

    /// Takes one opinion for each of [`Self::excerpts`]. An excerpt that gets none is left to the tagger.
    pub fn take_opinions(&mut self, opinions: &mut impl Iterator<Item = NameOdds>) {
        for (_, excerpts) in &mut self.pieces {
            *excerpts =
                excerpts.drain(..).zip(&mut *opinions).map(|(excerpt, odds)| Excerpt { odds, ..excerpt }).collect();
        }
    }

    pub fn names(&self) -> Vec<Tagged> {
        self.pieces.iter().flat_map(|(piece, excerpts)| settle(piece, &self.chars, excerpts)).collect()
    }
}

/// The parts of a piece that need a second opinion, in order and apart.
fn doubtful_parts(piece: &Piece) -> Vec<Range<usize>> {
    let weighed = || piece.candidates.iter().map(|candidate| &candidate.range).zip(&piece.probabilities);
    let is_settled = |range: &Range<usize>| {
        weighed().any(|(name, &chance)| chance >= IN_DOUBT.end && name.start < range.end && range.start < name.end)
    };
    let mut parts: Vec<Range<usize>> = Vec::new();
    for (doubt, _) in weighed().filter(|(range, chance)| IN_DOUBT.contains(chance) && !is_settled(range)) {
        let around = doubt.start.saturating_sub(CONTEXT)..piece.range.len().min(doubt.end + CONTEXT);
        match parts.last_mut() {
            Some(last) if around.start <= last.end => last.end = last.end.max(around.end),
            _ => parts.push(around),
        }
    }
    parts
}

/// The names in a piece of a folded text. Within an excerpt, a stretch has the mean of the two opinions' log odds.
fn settle(piece: &Piece, text: &[char], excerpts: &[Excerpt]) -> Vec<Tagged> {
    if excerpts.is_empty() {
        return piece.names(text);
    }
    let chars = &text[piece.range.clone()];
    let mut candidates = piece.candidates.clone();
    for Excerpt { range: excerpt, odds } in excerpts {
        for range in stretches(excerpt, chars) {
            let second = name_log_odds(&odds[range.start - excerpt.start..range.end - excerpt.start]);
            match piece.candidates.binary_search_by_key(&(range.start, range.end), Scored::edges) {
                Ok(at) => candidates[at].log_odds = candidates[at].log_odds.max(LEAST_LOG_ODDS).midpoint(second),
                Err(_) if second > 2.0 * LEAST_LOG_ODDS => {
                    candidates.push(Scored { range, log_odds: LEAST_LOG_ODDS.midpoint(second) });
                }
                Err(_) => {}
            }
        }
    }
    candidates.sort_by_key(Scored::edges);
    let settled = Piece { range: piece.range.clone(), probabilities: probabilities(&candidates), candidates };
    settled.names_from(text, Thresholds { pair: HIDDEN_FROM, three: HIDDEN_FROM, longer: HIDDEN_FROM })
}

/// Every stretch of an excerpt that could be a name.
fn stretches(excerpt: &Range<usize>, chars: &[char]) -> Vec<Range<usize>> {
    let first = if excerpt.start == 0 { 0 } else { excerpt.start + MARGIN };
    let last = if excerpt.end == chars.len() { excerpt.end } else { excerpt.end - MARGIN };
    let mut stretches = Vec::new();
    for start in first..last {
        let longest = chars[start..last].iter().take(LONGEST_NAME).take_while(|&&c| LEXICON.may_name(c)).count();
        stretches.extend((2..=longest).map(|length| start..start + length));
    }
    stretches
}

/// The log odds that two or more characters are one whole name.
fn name_log_odds(odds: &[[f32; 3]]) -> f64 {
    let inner: f32 = odds[1..odds.len() - 1].iter().map(|odds| odds[1]).sum();
    f64::from(odds[0][0] + inner + odds[odds.len() - 1][2])
}
