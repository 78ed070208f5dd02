//! Text to tokens with code-point spans, and long token sequences to overlapping windows.

use std::ops::Range;

use tailboard_text::{Span, fold_char};

use super::checkpoint::{Checkpoint, TOKENIZER};
use crate::{Error, Result};

/// A text's tokens, without the framing tokens.
#[derive(Clone, Debug, Default)]
pub struct Tokens {
    /// Vocabulary ids.
    pub ids: Vec<u32>,
    /// Where each token lies in the text, without surrounding spaces. Byte-level tokens of one character share its span.
    pub spans: Vec<Span>,
}

/// A stretch of a token sequence that fits the encoder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    /// The tokens that the encoder sees.
    pub tokens: Range<usize>,
    /// The tokens that are more central here than in a neighbour. These ranges partition the sequence.
    pub owned: Range<usize>,
}

/// Covers `length` tokens with the fewest windows of at most `size` that overlap by at least `overlap`. The windows are
/// of about equal length, and an empty sequence has one empty window.
pub fn windows(length: usize, size: usize, overlap: usize) -> Vec<Window> {
    if length <= size {
        return vec![Window { tokens: 0..length, owned: 0..length }];
    }
    let overlap = overlap.min(size / 2);
    let count = (length - overlap).div_ceil(size - overlap);
    let start = |index: usize| index * (length - overlap) / count;
    let border = |index: usize| match index {
        0 => 0,
        _ if index == count => length,
        _ => start(index) + overlap / 2,
    };
    (0..count).map(|i| Window { tokens: start(i)..start(i + 1) + overlap, owned: border(i)..border(i + 1) }).collect()
}

/// Covers tokens with windows of whole sentences, which need no overlap. A sentence too long for one has [`windows`].
pub fn sentence_windows(ids: &[u32], full_stop: Option<u32>, size: usize, overlap: usize) -> Vec<Window> {
    let (mut found, mut run) = (Vec::new(), 0..0);
    for sentence in ids.split_inclusive(|&id| Some(id) == full_stop) {
        if !run.is_empty() && run.len() + sentence.len() > size {
            found.extend(windows_over(run.clone(), size, overlap));
            run.start = run.end;
        }
        run.end += sentence.len();
    }
    found.extend(windows_over(run, size, overlap));
    found
}

/// [`windows`] over a stretch of a sequence.
pub(crate) fn windows_over(stretch: Range<usize>, size: usize, overlap: usize) -> impl Iterator<Item = Window> {
    let shift = move |range: Range<usize>| range.start + stretch.start..range.end + stretch.start;
    let found = windows(stretch.end - stretch.start, size, overlap).into_iter();
    found.map(move |window| Window { tokens: shift(window.tokens), owned: shift(window.owned) })
}

pub(super) struct Tokenizer {
    inner: tokenizers::Tokenizer,
    /// `bert-base-chinese` does not lower its input, yet has no capitals: `220kV` would be unknown.
    lower_case: bool,
    pub first: u32,
    pub last: u32,
    pub mask: Option<u32>,
    /// The Chinese one, which unlike a dot always ends a sentence.
    pub full_stop: Option<u32>,
}

impl Tokenizer {
    pub fn read(checkpoint: &Checkpoint) -> Result<Self> {
        let bad = |error: tokenizers::Error| checkpoint.bad(format!("{TOKENIZER}: {error}"));
        let mut inner = tokenizers::Tokenizer::from_file(checkpoint.folder.join(TOKENIZER)).map_err(bad)?;
        inner.with_padding(None).with_truncation(None).map_err(bad)?;
        // A "[SEP]" in a user's text is text.
        inner.set_encode_special_tokens(true);
        let special = |names: [&str; 2]| names.iter().find_map(|name| inner.token_to_id(name));
        let (Some(first), Some(last)) = (special(["[CLS]", "<s>"]), special(["[SEP]", "</s>"])) else {
            return Err(bad("it has no tokens to open and close a sequence".into()));
        };
        let (mask, lower_case) = (special(["[MASK]", "<mask>"]), inner.token_to_id("A").is_none());
        Ok(Self { full_stop: inner.token_to_id("。"), inner, lower_case, first, last, mask })
    }

    pub fn tokenize(&self, text: &str) -> Result<Tokens> {
        let characters: Vec<char> = text.chars().map(|c| self.fold(c)).collect();
        let encoding = self
            .inner
            .encode_char_offsets(String::from_iter(&characters), false)
            .map_err(|error| Error::Input(format!("the text cannot be split into tokens: {error}")))?;
        let trim = |&(start, end): &(usize, usize)| {
            let start = (start..end).find(|&at| !characters[at].is_whitespace()).unwrap_or(end);
            let end = (start..end).rfind(|&at| !characters[at].is_whitespace()).map_or(start, |last| last + 1);
            Span::new(start, end)
        };
        Ok(Tokens { ids: encoding.get_ids().to_vec(), spans: encoding.get_offsets().iter().map(trim).collect() })
    }

    /// Maps one character to one that vocabularies know better, so that offsets hold.
    fn fold(&self, c: char) -> char {
        match c {
            // Chinese checkpoints saw these far more often than their ASCII forms.
            '，' | '：' | '；' | '！' | '？' | '（' | '）' => c,
            _ if c.is_uppercase() && !self.lower_case => fold_char(c).to_uppercase().next().unwrap_or(c),
            _ => fold_char(c),
        }
    }
}
