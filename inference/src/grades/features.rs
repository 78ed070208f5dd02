//! A text as weighted n-grams, with what barely moves a sentence vector made explicit: voltage, negation, degree words
//! and the direction of a quantity.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_text::{Dictionary, Folded, is_han, quantities, voltages};

use super::Job;
use crate::tfidf::Frequencies;

/// A Latin word counts by its first letters, so that "burn" and "burned" nearly meet.
const STEM: usize = 5;
/// The weight of a degree word or a bound, beside n-grams of length 1.
const SIGN: f32 = 0.3;
const LENGTH: f32 = 0.17;

/// The FNV-1a hash of some words. It is part of the stored format.
pub fn key(words: &[&str]) -> u64 {
    let bytes = words.iter().flat_map(|word| word.bytes().chain([0]));
    let hash =
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3));
    // Its low bits alone are weak, and they choose a bucket.
    hash ^ (hash >> 32)
}

/// Values by key, in the order of the keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Sparse(pub Vec<(u64, f32)>);

impl Sparse {
    pub fn summed(mut entries: Vec<(u64, f32)>) -> Self {
        entries.sort_unstable_by_key(|entry| entry.0);
        Self(
            entries
                .chunk_by(|a, b| a.0 == b.0)
                .map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum()))
                .collect(),
        )
    }

    /// Leaves the entries unordered until they are [summed](Self::summed).
    pub fn extend(&mut self, entries: impl IntoIterator<Item = (u64, f32)>) {
        self.0.extend(entries);
    }

    /// Readies the vector for many dot products.
    pub fn probe(&self) -> SparseProbe<'_> {
        let mut present = [false; PROBE_SLOTS];
        self.0.iter().for_each(|(key, _)| present[slot(*key)] = true);
        SparseProbe { entries: &self.0, present }
    }
}

const PROBE_SLOTS: usize = 4096;

fn slot(key: u64) -> usize {
    key as usize % PROBE_SLOTS
}

/// Two texts share few n-grams, so a table of slots rules out nearly all of the other's at one look each.
pub(super) struct SparseProbe<'a> {
    entries: &'a [(u64, f32)],
    present: [bool; PROBE_SLOTS],
}

impl SparseProbe<'_> {
    #[inline(always)]
    pub fn dot(&self, other: &Sparse) -> f32 {
        let product = |&(key, value): &(u64, f32)| {
            Some(value * self.entries[self.entries.binary_search_by_key(&key, |entry| entry.0).ok()?].1)
        };
        other
            .0
            .iter()
            .filter(|(key, _)| self.present[slot(*key)])
            .filter_map(product)
            .fold(0.0, |sum, product| sum + product)
    }
}

/// One spelling for all of a text's spellings: folded, with each voltage as 220kv.
pub fn canonical(text: &str) -> String {
    let folded = Folded::new(text);
    let (mut spelt, mut done) = (String::new(), 0);
    for (span, voltage) in voltages(&folded).iter().filter_map(|found| Some((found.span, found.range.exact()?))) {
        spelt.push_str(folded.slice(tailboard_text::Span::new(done, span.start)));
        spelt.push_str(&format!(" {}kv ", voltage.kilovolts()));
        done = span.end;
    }
    spelt.push_str(folded.slice(tailboard_text::Span::new(done, usize::MAX)));
    tailboard_text::fold(&spelt)
}

/// Chinese characters, Latin stems, numbers with their units and signs of comparison.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let run = |holds: fn(char) -> bool| rest.find(|c| !holds(c)).unwrap_or(rest.len());
        let (end, kept) = match first {
            '0'..='9' => {
                let digits = run(|c| c.is_ascii_digit() || c == '.');
                let end = digits + if rest[digits..].starts_with("kv") { 2 } else { 0 };
                (end, rest[..end].trim_end_matches('.').len())
            }
            'a'..='z' => (run(|c| c.is_ascii_lowercase()), STEM),
            _ if is_han(first) || first.is_alphabetic() || "<>≤≥%~".contains(first) => (first.len_utf8(), 4),
            _ => (first.len_utf8(), 0),
        };
        tokens.extend(Some(&rest[..kept.min(end)]).filter(|token| !token.is_empty()));
        rest = &rest[end..];
    }
    tokens
}

/// The distinct single tokens and the distinct pairs. A negated token is another token: 不停电 has no plain 停.
fn grams(text: &str) -> [Vec<u64>; 2] {
    let text = canonical(text);
    let tokens = tokens(&text);
    let is_negated = |at: usize| at > 0 && matches!(tokens[at - 1], "不" | "未" | "无" | "没" | "非" | "not" | "no");
    let singles = (0..tokens.len()).map(|at| key(&[if is_negated(at) { "not" } else { "" }, "", tokens[at]]));
    let pairs =
        (1..tokens.len()).map(|at| key(&[if is_negated(at - 1) { "not" } else { "" }, tokens[at - 1], tokens[at]]));
    [singles.collect::<Vec<_>>(), pairs.collect()].map(|mut keys| {
        keys.sort_unstable();
        keys.dedup();
        keys
    })
}

static DEGREES: LazyLock<Dictionary<&str>> = LazyLock::new(|| {
    let lists = [
        ("strong", "严重|剧烈|重度|大面积|大量|完全|特别|极其|severe|severely|serious|seriously|heavy|deep"),
        ("moderate", "较|较严重|较为严重|比较严重|明显|中度|中等|moderate|considerable"),
        (
            "slight",
            "轻微|轻度|略|稍|少量|一般|局部|个别|不严重|不明显|无明显|slight|slightly|minor|small|superficial|mild",
        ),
    ];
    let words = lists.into_iter().flat_map(|(degree, words)| words.split('|').map(move |word| (word, degree)));
    Dictionary::new(words).expect("a short fixed list")
});

/// How rare each n-gram is among the graded jobs, and how long these are.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(from = "StoredWording", into = "StoredWording")]
pub(super) struct Wording {
    grams: Frequencies,
    /// The mean and the spread of the logarithm of a text's length.
    length: (f32, f32),
}

/// A [`Wording`] as a model's folder has it, in an order that never changes.
#[derive(Deserialize, Serialize)]
struct StoredWording {
    jobs: usize,
    counts: BTreeMap<u64, u32>,
    length: (f32, f32),
}

impl From<StoredWording> for Wording {
    fn from(StoredWording { jobs, counts, length }: StoredWording) -> Self {
        Self { grams: Frequencies { texts: jobs, holders: counts.into_iter().collect(), unseen: 0 }, length }
    }
}

impl From<Wording> for StoredWording {
    fn from(Wording { grams, length }: Wording) -> Self {
        Self { jobs: grams.texts, counts: grams.holders.into_iter().collect(), length }
    }
}

fn log_length(text: &str) -> f32 {
    (canonical(text).chars().count() as f32).ln_1p()
}

impl Wording {
    pub fn fit(jobs: &[Job]) -> Self {
        let grams = Frequencies::count(jobs.par_iter().map(|job| grams(&job.text).concat()).collect::<Vec<_>>());
        let lengths: Vec<f32> = jobs.par_iter().map(|job| log_length(&job.text)).collect();
        let mean = lengths.iter().sum::<f32>() / lengths.len() as f32;
        let variance = lengths.iter().map(|length| (length - mean).powi(2)).sum::<f32>() / lengths.len() as f32;
        Self { grams, length: (mean, variance.sqrt().max(0.25)) }
    }

    /// A vector of length 1, half single tokens and half pairs. Unseen n-grams weigh most, so a strange text is near none.
    pub fn vector(&self, text: &str) -> Sparse {
        let grams = grams(text);
        let halves = grams.iter().filter(|keys| !keys.is_empty()).count() as f32;
        let weighed = grams.iter().flat_map(|keys| self.grams.unit_vector(keys.iter().map(|&key| (key, 1.0))));
        Sparse::summed(weighed.map(|(key, weight)| (key, weight / halves.sqrt())).collect())
    }

    /// The share of a text's tokens, by rarity, that some graded job has.
    pub fn known_share(&self, text: &str) -> f32 {
        let [singles, _] = grams(text);
        let known = singles.iter().filter(|&&key| self.grams.holders(key) > 0);
        known.map(|&key| self.grams.rarity(key)).sum::<f32>()
            / singles.iter().map(|&key| self.grams.rarity(key)).sum::<f32>().max(1.0)
    }

    /// Degree words, whether quantities are bounded above or below, and the text's length.
    pub fn signs(&self, text: &str) -> Vec<(u64, f32)> {
        let folded = Folded::new(text);
        let mut signs: Vec<&str> = DEGREES.find(&folded).iter().map(|hit| *hit.value).collect();
        let measures = quantities(&folded);
        let above = measures.iter().any(|measure| measure.max.is_infinite());
        let below = measures.iter().any(|measure| measure.min.is_infinite());
        let between =
            measures.iter().any(|measure| measure.min < measure.max && (measure.max - measure.min).is_finite());
        signs.extend(match (above, below) {
            _ if between || above && below => Some("between"),
            (true, _) => Some("above"),
            (_, true) => Some("below"),
            _ => None,
        });
        signs.sort_unstable();
        signs.dedup();
        let length = ((log_length(text) - self.length.0) / self.length.1).clamp(-2.5, 2.5);
        signs.iter().map(|sign| (key(&["sign", sign]), SIGN)).chain([(key(&["length"]), LENGTH * length)]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_gives_the_plain_dot_product_though_keys_share_slots() {
        let vector = |step: u64| Sparse::summed((0..300).map(|at| (at * step * 512, (at % 7) as f32 - 3.0)).collect());
        let (a, b) = (vector(2), vector(3));
        let plain: f32 = a.0.iter().flat_map(|x| b.0.iter().filter(|y| x.0 == y.0).map(|y| x.1 * y.1)).sum();
        assert!(plain != 0.0 && a.probe().dot(&b) == plain);
    }
}
