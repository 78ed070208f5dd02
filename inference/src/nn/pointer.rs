//! Efficient Global Pointer (Su et al., 2022): a score for every span and type, so that entities may nest.

use std::ops::Range;

use candle_core::Tensor;

use super::{Linear, Params, Values, binary_cross_entropy, fused};
use crate::Result;
use crate::kernels::{add_scaled, dot, extents, sigmoid, vectorised};

/// The size of a query and of a key.
const HEAD: usize = 64;
/// Added to every score: nearly all spans are not entities, and training need not find that out.
const PRIOR: f32 = -6.0;
/// Spans that score less, a probability of 1%, are not listed.
const NEGLIGIBLE: f32 = -4.6;

/// An entity in tokens of its sequence, end exclusive, with the index of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TokenSpan {
    pub start: usize,
    pub end: usize,
    pub kind: usize,
}

impl TokenSpan {
    /// Whether `token` begins the span (0), is in its middle (1), ends it (2) or is all of it (3).
    pub fn place_of(&self, token: usize) -> usize {
        match (token == self.start, token + 1 == self.end) {
            (true, false) => 0,
            (false, false) => 1,
            (false, true) => 2,
            (true, true) => 3,
        }
    }
}

/// The spans of at most `longest` tokens in a sequence, in the order of their scores.
pub fn band(length: usize, longest: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length).flat_map(move |start| (start + 1..=length.min(start + longest)).map(move |end| start..end))
}

/// The span scorer, with its parameters.
pub struct GlobalPointer {
    projection: Linear,
    kinds: usize,
    longest: usize,
}

impl GlobalPointer {
    /// The layer `name`, for entities of this many types and of at most `longest` tokens.
    pub fn new(params: &Params, name: &str, inputs: usize, kinds: usize, longest: usize) -> Result<Self> {
        Ok(Self { projection: Linear::new(params, name, inputs, 2 * (HEAD + kinds))?, kinds, longest })
    }

    /// `[spans, types]` logits for the [`band`] of each of the sequences that lie end to end in `states`.
    pub fn forward(&self, states: &Tensor, lengths: &[usize]) -> Result<Tensor> {
        span_scores(&self.projection.forward(states)?, lengths, self.kinds, self.longest)
    }

    /// The binary cross-entropy of the logits against each sequence's spans, summed. Spans that are too long do not count.
    pub fn loss(&self, logits: &Tensor, lengths: &[usize], gold: &[&[TokenSpan]]) -> Result<Tensor> {
        let (mut targets, mut first) = (vec![0.0; logits.elem_count()], 0);
        for (&length, spans) in lengths.iter().zip(gold) {
            let before = |start: usize| (0..start).map(|token| self.longest.min(length - token)).sum::<usize>();
            for span in spans.iter().filter(|span| span.end - span.start <= self.longest) {
                targets[(first + before(span.start) + span.end - span.start - 1) * self.kinds + span.kind] = 1.0;
            }
            first += before(length);
        }
        binary_cross_entropy(logits, &targets)
    }

    /// Each sequence's spans with their probabilities, but for the negligible ones.
    pub fn spans(&self, logits: &Tensor, lengths: &[usize]) -> Result<Vec<Vec<(TokenSpan, f32)>>> {
        let logits = Values::of(logits)?;
        let mut rows = logits.chunks(self.kinds);
        let likely = |&length: &usize| {
            let mut found = Vec::new();
            for (Range { start, end }, row) in band(length, self.longest).zip(&mut rows) {
                let kinds = row.iter().enumerate().filter(|&(_, &logit)| logit > NEGLIGIBLE);
                found.extend(kinds.map(|(kind, &logit)| (TokenSpan { start, end, kind }, sigmoid(logit))));
            }
            found
        };
        Ok(lengths.iter().map(likely).collect())
    }
}

/// The scores alone. A row of `projected` holds a token's query, its key, and each type's score as a first token and
/// then as a last one. A span scores its first token's query times its last one's key, plus those two type scores.
pub fn span_scores(projected: &Tensor, lengths: &[usize], kinds: usize, longest: usize) -> Result<Tensor> {
    let (width, lengths) = (projected.dim(1)?, lengths.to_vec());
    let head = width / 2 - kinds;
    let (scale, mut rotated) = ((head as f32).sqrt().recip(), Values::of(projected)?.to_vec());
    rotate(&mut rotated, width, head, &lengths, 1.0);
    // Where each span's first and last token begin in `rotated`.
    let mut spans = Vec::new();
    for rows in extents(&lengths) {
        let at = |token: usize| (rows.start + token) * width;
        spans.extend(band(rows.len(), longest).map(|span| (at(span.start), at(span.end - 1))));
    }
    let (opening, closing) = (2 * head, 2 * head + kinds);
    let mut scores = Vec::with_capacity(spans.len() * kinds);
    vectorised(
        #[inline(always)]
        || {
            for &(first, last) in &spans {
                let shared = PRIOR + scale * dot(&rotated[first..][..head], &rotated[last + head..][..head]);
                let ends = rotated[first + opening..][..kinds].iter().zip(&rotated[last + closing..]);
                scores.extend(ends.map(|(opens, closes)| shared + opens + closes));
            }
        },
    );
    fused([projected], scores, (spans.len(), kinds), move |pass| {
        let mut slopes = vec![0.0; rotated.len()];
        vectorised(
            #[inline(always)]
            || {
                for (&(first, last), gradient) in spans.iter().zip(pass.gradient.chunks(kinds)) {
                    let shared = scale * gradient.iter().sum::<f32>();
                    add_scaled(&mut slopes[first..][..head], &rotated[last + head..], shared);
                    add_scaled(&mut slopes[last + head..][..head], &rotated[first..], shared);
                    add_scaled(&mut slopes[first + opening..], gradient, 1.0);
                    add_scaled(&mut slopes[last + closing..], gradient, 1.0);
                }
            },
        );
        rotate(&mut slopes, width, head, &lengths, -1.0);
        [slopes]
    })
}

/// Rotary positions on each row's query and key, or with a `sign` of -1 their inverse.
fn rotate(rows: &mut [f32], width: usize, head: usize, lengths: &[usize], sign: f32) {
    let speeds: Vec<f32> = (0..head / 2).map(|pair| sign * 10_000_f32.powf(-2.0 * pair as f32 / head as f32)).collect();
    let positions = lengths.iter().flat_map(|&length| 0..length);
    for (row, position) in rows.chunks_mut(width).zip(positions) {
        for (pair, speed) in speeds.iter().enumerate() {
            let (sin, cos) = (position as f32 * speed).sin_cos();
            for at in [2 * pair, head + 2 * pair] {
                (row[at], row[at + 1]) = (row[at] * cos - row[at + 1] * sin, row[at] * sin + row[at + 1] * cos);
            }
        }
    }
}
