//! What the kernel model sees of a stretch of a report: its n-grams and its mean frozen state.

use std::collections::BTreeMap;
use std::ops::Range;

use tailboard_text::{fold, is_han};

use super::report::Report;
use super::{Passages, Settings};
use crate::encoder::States;
use crate::kernels::normalise;

/// The letters of a Latin word that stand for its stem.
const STEM: usize = 5;
/// N-grams are hashed to this many bits, which an `f32` holds exactly.
const GRAM_BITS: u32 = 24;

#[derive(Clone)]
pub(super) struct View {
    /// Each n-gram with one plus the logarithm of its count.
    pub grams: Vec<(u64, f32)>,
    pub vector: Vec<f32>,
}

/// The views of one passage.
pub(super) struct Views {
    pub whole: View,
    /// Each sentence of a window, for choosing evidence.
    pub parts: Vec<View>,
}

impl Views {
    pub fn new(report: &Report, passage: usize, states: &States, settings: &Settings) -> Self {
        let tokens = report.passages[passage].tokens.clone();
        let view = |part: Range<usize>| {
            // The whole includes the framing tokens, as the encoder's sentence vectors do.
            let rows = if part == tokens {
                0..states.rows()
            } else {
                part.start - tokens.start + 1..part.end - tokens.start + 1
            };
            let mut vector: Vec<f32> = states.values(rows.start..rows.start + 1).collect();
            for row in rows.skip(1) {
                vector.iter_mut().zip(states.values(row..row + 1)).for_each(|(sum, value)| *sum += value);
            }
            normalise(&mut vector);
            View {
                grams: grams(report.pieces_of(part).map(|piece| report.words(report.span_of(piece.tokens)))),
                vector,
            }
        };
        let pieces = report.pieces(passage).filter(|_| settings.passages == Passages::Windows);
        let parts = pieces.map(|piece| view(piece.tokens)).collect();
        Self { whole: view(tokens.clone()), parts }
    }
}

/// Single words and pairs, where a word is a Chinese character or the stem of a run of other letters.
fn grams(sentences: impl Iterator<Item = String>) -> Vec<(u64, f32)> {
    let mut counts: BTreeMap<u64, f32> = BTreeMap::new();
    for sentence in sentences {
        let chars: Vec<char> = fold(&sentence).chars().collect();
        let spelt = |c: &char| c.is_alphanumeric() && !is_han(*c);
        let mut previous = None;
        for word in chars.chunk_by(|a, b| spelt(a) && spelt(b)).filter(|word| word != &[' ']) {
            let stem = word[0].is_alphanumeric().then(|| &word[..word.len().min(STEM)]);
            let whole = (word.len() > STEM).then(|| hash(&[word]));
            let pair = previous.zip(stem).map(|(previous, stem)| hash(&[previous, stem]));
            for gram in [stem.map(|stem| hash(&[stem])), whole, pair].into_iter().flatten() {
                *counts.entry(gram).or_default() += 1.0;
            }
            previous = stem;
        }
    }
    counts.into_iter().map(|(gram, count)| (gram, 1.0 + count.ln())).collect()
}

/// The same on every machine, since models store it.
fn hash(words: &[&[char]]) -> u64 {
    let values = words.iter().flat_map(|word| word.iter().map(|&c| u64::from(c)).chain([0]));
    let mixed = values.fold(1_u64, |sum, value| (sum.rotate_left(23) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    mixed >> (64 - GRAM_BITS)
}
