//! A text as tokens, and its labels in terms of them.

use std::ops::Range;

use tailboard_text::{Annotation, Span, fold_char};

use crate::nn::TokenSpan;
use crate::{Encoder, Result};

/// A hash that is the same on every machine, since models store it.
pub(super) type Key = u64;

/// The key of a sequence of numbers.
pub(super) fn key(parts: impl IntoIterator<Item = u64>) -> Key {
    parts.into_iter().fold(0, extend)
}

/// The key of a sequence with one more part. This is SplitMix64's finaliser.
pub(super) fn extend(key: Key, part: u64) -> Key {
    let mixed = (key.rotate_left(17) ^ part).wrapping_add(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ (mixed >> 31)
}

/// How strongly a token parts what comes before it from what follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Break {
    None,
    Clause,
    Sentence,
}

/// A relation between two of a list of entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link {
    pub head: usize,
    pub tail: usize,
    pub kind: usize,
}

/// Entities, by start and then longest first, and the relations between them.
#[derive(Clone, Debug, Default)]
pub(super) struct Gold {
    pub spans: Vec<TokenSpan>,
    pub links: Vec<Link>,
}

impl Gold {
    /// What lies wholly within these tokens, counted from their start.
    pub fn within(&self, tokens: &Range<usize>) -> Self {
        let (kept, spans) = within(&self.spans, tokens);
        let place = |entity: usize| kept.binary_search(&entity).ok();
        let links = self.links.iter().filter_map(|l| Some(Link { head: place(l.head)?, tail: place(l.tail)?, ..*l }));
        Self { links: links.collect(), spans }
    }
}

/// The indexes of the spans that lie wholly within these tokens, and those spans counted from their start.
pub(super) fn within(spans: &[TokenSpan], tokens: &Range<usize>) -> (Vec<usize>, Vec<TokenSpan>) {
    let inside = spans.iter().enumerate().filter(|(_, span)| tokens.start <= span.start && span.end <= tokens.end);
    inside.map(|(i, s)| (i, TokenSpan { start: s.start - tokens.start, end: s.end - tokens.start, ..*s })).unzip()
}

pub(super) struct Document {
    /// The text, folded one character for one.
    pub characters: Vec<char>,
    pub ids: Vec<u32>,
    pub spans: Vec<Span>,
    /// Of each token's folded text, so that tokens unknown to the encoder still differ.
    pub keys: Vec<Key>,
    pub breaks: Vec<Break>,
}

impl Document {
    pub fn new(text: &str, encoder: &Encoder) -> Result<Self> {
        let (characters, tokens): (Vec<char>, _) = (text.chars().map(fold_char).collect(), encoder.tokenize(text)?);
        let surfaces = || tokens.spans.iter().map(|span| &characters[span.start..span.end]);
        let keys = surfaces().map(|surface| key(surface.iter().map(|&c| u64::from(c)))).collect();
        let strength = |surface: &[char]| match surface {
            ['。' | ';' | '!' | '?'] => Break::Sentence,
            [',' | ':' | '、'] => Break::Clause,
            _ => Break::None,
        };
        let breaks = surfaces().map(strength).collect();
        Ok(Self { characters, ids: tokens.ids, spans: tokens.spans, keys, breaks })
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// The key of these tokens.
    pub fn key(&self, tokens: Range<usize>) -> Key {
        key(self.keys[tokens].iter().copied())
    }

    /// The tokens that `span` touches, if any.
    pub fn tokens_of(&self, span: Span) -> Option<Range<usize>> {
        let start = self.spans.partition_point(|token| token.end <= span.start);
        let end = self.spans.partition_point(|token| token.start < span.end);
        (start < end).then_some(start..end)
    }

    /// Where these tokens lie in the text.
    pub fn span_of(&self, tokens: Range<usize>) -> Span {
        let mut visible = self.spans[tokens].iter().filter(|span| !span.is_empty());
        visible.next().map_or(Span::default(), |first| Span::new(first.start, visible.next_back().unwrap_or(first).end))
    }

    /// The labels, widened to whole tokens. Both lists of type names are sorted.
    pub fn gold(&self, annotation: &Annotation, kinds: &[String], relation_kinds: &[String]) -> Gold {
        let convert = |entity: &tailboard_text::Entity| {
            let Range { start, end } = self.tokens_of(entity.span)?;
            Some(TokenSpan { start, end, kind: kinds.binary_search(&entity.kind).ok()? })
        };
        let converted: Vec<_> = annotation.entities.iter().map(convert).collect();
        let mut spans: Vec<_> = converted.iter().flatten().copied().collect();
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end), span.kind));
        spans.dedup();
        let place = |entity: usize| spans.iter().position(|&span| Some(span) == converted[entity]);
        let link = |relation: &tailboard_text::Relation| {
            let kind = relation_kinds.binary_search(&relation.kind).ok()?;
            Some(Link { head: place(relation.head)?, tail: place(relation.tail)?, kind })
        };
        Gold { links: annotation.relations.iter().filter_map(link).collect(), spans }
    }
}
