//! The trained tagger of people: a semi-Markov conditional random field (Sarawagi and Cohen, 2004) over candidates.
//!
//! Candidates that overlap compete, so 王建 and 王建国 share one probability. No encoder is needed.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tailboard_text::is_han;

use super::candidates::{Candidate, Feature, Sentence};

/// The probabilities from which a name is hidden, by its length.
#[derive(Clone, Copy)]
pub(super) struct Thresholds {
    pub pair: f64,
    pub three: f64,
    pub longer: f64,
}

/// They are low because a name left costs more than a word lost. Most words of the trade have two characters, and what
/// is longer than three is as often a place that is spelt by sound.
const HIDDEN_FROM: Thresholds = Thresholds { pair: 0.18, three: 0.075, longer: 0.43 };
/// The same for what is listed beside a name, as in 甲、乙.
const LISTED_HIDDEN_FROM: f64 = 0.01;
/// A longer piece of text is cut, which keeps the work on a text linear in its length.
const LONGEST_PIECE: usize = 160;

pub(super) type Weights<'a> = FxHashMap<Feature<'a>, f32>;

static WEIGHTS: LazyLock<Weights<'static>> = LazyLock::new(|| {
    let lines = include_str!("../../data/people-weights.tsv").lines().skip(1);
    let rows = lines.filter_map(|line| line.split('\t').collect_array());
    rows.map(|[a, b, c, weight]| ([a, b, c], weight.parse().expect("a weight is a number"))).collect()
});

/// A name that the tagger found.
#[derive(Clone, Debug)]
pub(super) struct Tagged {
    pub range: Range<usize>,
    /// That it is a name with exactly these edges.
    pub probability: f64,
}

impl Tagged {
    /// Whether it is sure enough to be hidden in other sentences too.
    pub fn is_sure(&self) -> bool {
        self.probability >= if self.range.len() > 2 { 0.6 } else { 0.8 }
    }
}

/// A stretch that could be a name.
#[derive(Clone)]
pub(super) struct Scored {
    pub range: Range<usize>,
    pub log_odds: f64,
}

impl Scored {
    pub fn new<'a>(candidate: &Candidate<'a>, weights: &Weights<'a>) -> Self {
        let terms = candidate.features.iter().map(|(feature, value)| weights.get(feature).unwrap_or(&0.0) * value);
        Self { range: candidate.range.clone(), log_odds: f64::from(terms.sum::<f32>()) }
    }

    pub fn edges(&self) -> (usize, usize) {
        (self.range.start, self.range.end)
    }
}

/// A short piece of a text, as the tagger has weighed it.
pub(super) struct Piece {
    pub range: Range<usize>,
    /// In order of their edges, which count from the piece's start.
    pub candidates: Vec<Scored>,
    pub probabilities: Vec<f64>,
}

impl Piece {
    fn new(text: &[char], range: Range<usize>) -> Self {
        let chars = &text[range.clone()];
        let joined = String::from_iter(chars);
        let readings = Sentence::new(&joined, chars).candidates();
        let mut candidates = readings.iter().map(|reading| Scored::new(reading, &WEIGHTS)).collect_vec();
        candidates.sort_by_key(Scored::edges);
        // One stretch may be read both as a surname with a given name and by sound.
        candidates.dedup_by(|second, first| {
            let is_same = first.range == second.range;
            if is_same {
                first.log_odds = log_sum(first.log_odds, second.log_odds);
            }
            is_same
        });
        Self { range, probabilities: probabilities(&candidates), candidates }
    }

    /// Its names, placed in the whole text.
    pub fn names(&self, text: &[char]) -> Vec<Tagged> {
        self.names_from(text, HIDDEN_FROM)
    }

    pub fn names_from(&self, text: &[char], thresholds: Thresholds) -> Vec<Tagged> {
        let mut names = choose(self, &text[self.range.clone()], thresholds);
        for Tagged { range, .. } in &mut names {
            *range = self.range.start + range.start..self.range.start + range.end;
        }
        names
    }
}

/// A folded text, piece by piece.
pub(super) fn weigh(chars: &[char]) -> Vec<Piece> {
    if !chars.iter().any(|&c| is_han(c)) {
        return Vec::new();
    }
    pieces(chars).map(|range| Piece::new(chars, range)).collect()
}

/// The names in a folded text, in order.
pub(super) fn tag(chars: &[char]) -> Vec<Tagged> {
    weigh(chars).iter().flat_map(|piece| piece.names(chars)).collect()
}

/// Cuts a text into short pieces, after a mark where it can.
fn pieces(chars: &[char]) -> impl Iterator<Item = Range<usize>> {
    let piece_from = move |start: usize| {
        let rest = &chars[start..];
        let last_of = |marks: &str| rest[..LONGEST_PIECE].iter().rposition(|c| marks.contains(*c)).map(|at| at + 1);
        let length = match rest.len() {
            length @ 0..=LONGEST_PIECE => length,
            _ => last_of("。;!?\n").or_else(|| last_of(",、 ")).unwrap_or(LONGEST_PIECE),
        };
        (length > 0).then_some(start..start + length)
    };
    std::iter::successors(piece_from(0), move |piece| piece_from(piece.end))
}

/// Each candidate's probability, summed over all ways to choose candidates that do not overlap (forward-backward).
/// The candidates are in order of their starts.
pub(super) fn probabilities(candidates: &[Scored]) -> Vec<f64> {
    let scored = candidates.iter().map(|candidate| (&candidate.range, candidate.log_odds)).collect_vec();
    let length = scored.iter().map(|(range, _)| range.end).max().unwrap_or(0);
    let (mut before, mut after) = (vec![f64::NEG_INFINITY; length + 1], vec![0.0; length + 1]);
    before[0] = 0.0;
    let mut ahead = scored.iter().peekable();
    for at in 0..length {
        before[at + 1] = log_sum(before[at + 1], before[at]);
        while let Some((range, score)) = ahead.next_if(|(range, _)| range.start == at) {
            before[range.end] = log_sum(before[range.end], before[at] + score);
        }
    }
    let mut behind = scored.iter().rev().peekable();
    for at in (0..length).rev() {
        after[at] = after[at + 1];
        while let Some((range, score)) = behind.next_if(|(range, _)| range.start == at) {
            after[at] = log_sum(after[at], after[range.end] + score);
        }
    }
    scored.iter().map(|(range, score)| (before[range.start] + score + after[range.end] - after[0]).exp()).collect()
}

/// ln(e^a + e^b), where at least one is finite.
fn log_sum(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

/// The likeliest stretches all of whose characters are likely enough to be in a name.
fn choose(piece: &Piece, chars: &[char], thresholds: Thresholds) -> Vec<Tagged> {
    let mut in_name = vec![0.0; chars.len()];
    let mut stretches: Vec<Tagged> = Vec::new();
    for (Scored { range, .. }, &probability) in piece.candidates.iter().zip(&piece.probabilities) {
        in_name[range.clone()].iter_mut().for_each(|sum| *sum += probability);
        stretches.push(Tagged { range: range.clone(), probability });
    }
    let sure = stretches.iter().filter(|name| name.is_sure()).map(|name| name.range.clone()).collect_vec();
    let is_listed = |range: &Range<usize>| {
        let adjoins =
            |first: &Range<usize>, second: &Range<usize>| first.end + 1 == second.start && chars[first.end] == '、';
        sure.iter().any(|name| adjoins(name, range) || adjoins(range, name))
    };
    stretches.retain(|Tagged { range, probability }| {
        let least = match range.len() {
            _ if *probability <= LISTED_HIDDEN_FROM => return false,
            _ if is_listed(range) => LISTED_HIDDEN_FROM,
            2 => thresholds.pair,
            3 => thresholds.three,
            _ => thresholds.longer,
        };
        in_name[range.clone()].iter().all(|&sum| sum >= least)
    });
    // In doubt about a name's length, the longer reading leaves less of it to be read.
    let rank = |name: &Tagged| name.probability * if name.range.len() > 2 { 2.0 } else { 1.0 };
    stretches.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    let mut chosen: Vec<Tagged> = Vec::new();
    for name in stretches {
        if chosen.iter().all(|other| other.range.end <= name.range.start || name.range.end <= other.range.start) {
            chosen.push(name);
        }
    }
    chosen.sort_by_key(|name| name.range.start);
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forward_backward_equals_a_sum_over_every_choice() {
        let scored = [(0..2, 1.5), (0..3, 0.5), (1..3, -1.0), (3..5, 2.0), (4..7, 0.0), (8..10, -2.0)];
        let fast = probabilities(&scored.clone().map(|(range, log_odds)| Scored { range, log_odds }));
        let choices = (0..scored.len()).powerset();
        let choices =
            choices.filter(|chosen| chosen.windows(2).all(|pair| scored[pair[0]].0.end <= scored[pair[1]].0.start));
        let odds =
            choices.map(|chosen| (chosen.iter().map(|&at| scored[at].1).sum::<f64>().exp(), chosen)).collect_vec();
        let total: f64 = odds.iter().map(|(odds, _)| odds).sum();
        for (at, probability) in fast.into_iter().enumerate() {
            let with_it: f64 = odds.iter().filter(|(_, chosen)| chosen.contains(&at)).map(|(odds, _)| odds).sum();
            assert!((probability - with_it / total).abs() < 1e-9);
        }
    }
}
