//! Words: jieba's general lexicon, terms mined from a user's own text, and vectors for both.

mod homophones;
mod skip_gram;

use std::cmp::Reverse;
use std::sync::LazyLock;

use jieba_rs::Jieba;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tailboard_text::fold_char;

pub use self::homophones::{Homophones, sound};
pub use self::skip_gram::skip_gram;
use crate::kernels::{add_scaled, column_sums, dot, matrix, normalise, product};

/// How many terms the violations paper offers for review.
pub const MINED_TERMS: usize = 1500;

/// A compound must occur this often, and make up this share of its rarer part's occurrences.
const COMPOUND: (usize, f32) = (3, 0.3);

/// The general lexicon, loaded on first use.
pub(crate) static JIEBA: LazyLock<Jieba> = LazyLock::new(Jieba::new);

/// A term of a corpus.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MinedTerm {
    /// With case and width folded.
    pub term: String,
    /// Its occurrences.
    pub count: usize,
}

/// The `limit` commonest terms that occur twice or more: content words of two or more characters as jieba cuts them,
/// and pairs of them that keep together, since jieba splits most terms of the trade (母差|保护).
pub fn mine<'a>(texts: impl IntoIterator<Item = &'a str>, limit: usize) -> Vec<MinedTerm> {
    let folded: Vec<String> = texts.into_iter().map(|text| text.chars().map(fold_char).collect()).collect();
    let mut words: FxHashMap<&str, usize> = FxHashMap::default();
    let mut pairs: FxHashMap<[&str; 2], usize> = FxHashMap::default();
    for text in &folded {
        let mut previous = None;
        for word in JIEBA.cut(text, true).into_iter().map(|token| token.word) {
            let content = is_content(word).then_some(word);
            content.into_iter().for_each(|word| *words.entry(word).or_default() += 1);
            previous.zip(content).into_iter().for_each(|pair| *pairs.entry(pair.into()).or_default() += 1);
            previous = content;
        }
    }
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for ([first, second], count) in pairs {
        if count >= COMPOUND.0 && count as f32 >= COMPOUND.1 * words[first].min(words[second]) as f32 {
            *counts.entry([first, second].concat()).or_default() += count;
        }
    }
    for (word, count) in words.into_iter().filter(|(word, _)| word.chars().nth(1).is_some()) {
        *counts.entry(word.to_owned()).or_default() += count;
    }
    let mut terms: Vec<_> =
        counts.into_iter().filter(|&(_, count)| count > 1).map(|(term, count)| MinedTerm { term, count }).collect();
    terms.sort_by_cached_key(|mined| (Reverse(mined.count), mined.term.clone()));
    terms.truncate(limit);
    terms
}

/// Whether a word is neither a number, a mark, nor by jieba's tags a function word.
fn is_content(word: &str) -> bool {
    const FUNCTION_TAGS: [char; 9] = ['c', 'd', 'e', 'f', 'm', 'p', 'r', 'u', 'y'];
    let function_word =
        || matches!(&JIEBA.tag(word, false)[..], [only] if only.tag != "eng" && only.tag.starts_with(FUNCTION_TAGS));
    word.starts_with(char::is_alphabetic) && !function_word()
}

/// Rows of `width` values on their first `components` principal axes, by subspace iteration, scaled to a mean square of 1.
pub fn principal_components(rows: &[f32], width: usize, components: usize) -> Vec<f32> {
    if rows.is_empty() {
        return Vec::new();
    }
    let (mut centred, sums) = (rows.to_vec(), column_sums(rows, width));
    centred.chunks_mut(width).for_each(|row| add_scaled(row, &sums, -(width as f32) / rows.len() as f32));
    let (data, mut rng) = (matrix(&centred, width), ChaCha8Rng::seed_from_u64(0));
    let mut axes: Vec<f32> = (0..components * width).map(|_| rng.random_range(-1.0..1.0)).collect();
    for _ in 0..6 {
        let projected = product(matrix(&axes, width), data.transposed());
        axes = product(matrix(&projected, rows.len() / width), data);
        for index in 0..components {
            let (earlier, rest) = axes.split_at_mut(index * width);
            let axis = &mut rest[..width];
            for other in earlier.chunks(width) {
                let shared = dot(axis, other);
                add_scaled(axis, other, -shared);
            }
            normalise(axis);
        }
    }
    standardised(product(data, matrix(&axes, width).transposed()))
}

fn standardised(mut values: Vec<f32>) -> Vec<f32> {
    let scale = (values.len() as f32).sqrt();
    normalise(&mut values);
    values.iter_mut().for_each(|value| *value *= scale);
    values
}
