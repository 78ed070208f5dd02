//! The texts of a column, to be searched for the words of a question.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use tailboard_text::fold;

use crate::query::occurs;

/// The longest run of characters that is noted.
const LONGEST_RUN: usize = 4;
/// The bits that note runs, for each byte of text and at most.
const BITS_PER_BYTE: usize = 8;
const MOST_BITS: usize = 1 << 26;

/// Most stretches of a question are in no text. A Bloom filter of the texts' short runs tells so without a scan.
#[derive(Debug)]
pub(crate) struct Lines {
    /// Each text on a line of its own, folded.
    folded: String,
    runs: Vec<u64>,
}

impl Lines {
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let folded = texts.map(fold).join("\n");
        let mut runs = vec![0; (folded.len() * BITS_PER_BYTE).min(MOST_BITS) / 64 + 1];
        let mut chars = Vec::new();
        for line in folded.lines() {
            chars.clear();
            chars.extend(line.chars());
            for run in (2..=LONGEST_RUN).flat_map(|length| chars.windows(length)) {
                let (word, bit) = place(run, runs.len());
                runs[word] |= bit;
            }
        }
        Self { folded, runs }
    }

    pub fn contains(&self, words: &str) -> bool {
        self.may_contain(words) && self.folded.contains(words)
    }

    /// As [`occurs`] has it: other than inside a number or a Latin word, and other than after `shield`.
    pub fn has_word(&self, word: &str, shield: Option<char>) -> bool {
        self.may_contain(word) && occurs(&self.folded, word, shield)
    }

    /// The texts that contain some words.
    pub fn containing<'s>(&'s self, words: &'s str) -> impl Iterator<Item = &'s str> {
        let lines = self.may_contain(words).then(|| self.folded.lines());
        lines.into_iter().flatten().filter(move |line| line.contains(words))
    }

    fn may_contain(&self, words: &str) -> bool {
        let chars = words.chars().collect_vec();
        let mut places = chars.windows(chars.len().clamp(2, LONGEST_RUN)).map(|run| place(run, self.runs.len()));
        places.all(|(word, bit)| self.runs[word] & bit != 0)
    }
}

/// The word and the bit that note a run.
fn place(run: &[char], words: usize) -> (usize, u64) {
    let hash = FxBuildHasher.hash_one(run) as usize;
    (hash / 64 % words, 1 << (hash % 64))
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn it_finds_what_a_plain_search_finds() {
        let random = &mut ChaCha8Rng::seed_from_u64(19);
        let mut text = |most| -> String {
            (0..random.random_range(1..most)).map(|_| ['未', '戴', '帽', 'k', '1'].choose(random).unwrap()).collect()
        };
        let texts = (0..40).map(|_| text(12)).collect_vec();
        let lines = Lines::new(texts.iter().map(String::as_str));
        for words in (0..500).map(|_| text(7)) {
            let holding = texts.iter().filter(|text| text.contains(&words)).count();
            assert_eq!((lines.contains(&words), lines.containing(&words).count()), (holding > 0, holding), "{words}");
        }
    }
}
