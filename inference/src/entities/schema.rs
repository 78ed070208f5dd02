//! The shape of the labels: their types, which nest in which, and which relations join which.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tailboard_text::Annotated;

use super::document::{Document, Gold};
use crate::encoder::OVERLAP;
use crate::nn::TokenSpan;

/// Entities and relations may be this many tokens long, even if none in the training rows is.
const ROOM: usize = 16;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Schema {
    /// The entity types, sorted.
    pub kinds: Vec<String>,
    /// The relation types, sorted.
    pub relation_kinds: Vec<String>,
    /// The most tokens of an entity. At most the windows' overlap, so that some window holds each one whole.
    pub longest: usize,
    /// The most tokens between two related entities.
    pub reach: usize,
    /// Outer and inner types.
    nestings: BTreeSet<(usize, usize)>,
    /// Head, tail and relation types.
    pub links: BTreeSet<(usize, usize, usize)>,
}

impl Schema {
    /// The types alone; [`Self::note`] adds the rest.
    pub fn new(rows: &[&Annotated]) -> Self {
        let sorted = |names: BTreeSet<&String>| names.into_iter().cloned().collect();
        let annotations = || rows.iter().map(|row| &row.annotation);
        Self {
            kinds: sorted(annotations().flat_map(|a| &a.entities).map(|entity| &entity.kind).collect()),
            relation_kinds: sorted(annotations().flat_map(|a| &a.relations).map(|relation| &relation.kind).collect()),
            longest: ROOM,
            reach: 4 * ROOM,
            ..Self::default()
        }
    }

    /// The labels of these rows, in the tokens of their documents.
    pub fn gold<'a>(&self, rows: impl IntoIterator<Item = &'a Annotated>, documents: &[Document]) -> Vec<Gold> {
        let rows = rows.into_iter().zip(documents);
        rows.map(|(row, document)| document.gold(&row.annotation, &self.kinds, &self.relation_kinds)).collect()
    }

    pub fn note(&mut self, Gold { spans, links }: &Gold) {
        for (index, outer) in spans.iter().enumerate() {
            self.longest = self.longest.max(outer.end - outer.start).min(OVERLAP);
            let later = spans[index + 1..].iter().take_while(|other| other.start < outer.end);
            self.nestings.extend(later.filter(|inner| contains(outer, inner)).map(|inner| (outer.kind, inner.kind)));
        }
        for link in links {
            let (head, tail) = (spans[link.head], spans[link.tail]);
            self.links.insert((head.kind, tail.kind, link.kind));
            self.reach = self.reach.max(between(&head, &tail).len());
        }
    }

    /// Whether two entities can both stand: apart, or nested as such types did in training.
    pub fn allows(&self, a: &TokenSpan, b: &TokenSpan) -> bool {
        let nests = |outer: &TokenSpan, inner: &TokenSpan| {
            contains(outer, inner) && self.nestings.contains(&(outer.kind, inner.kind))
        };
        a.end <= b.start || b.end <= a.start || nests(a, b) || nests(b, a)
    }

    /// Whether any relation could lead from `head` to `tail`.
    pub fn may_relate(&self, head: &TokenSpan, tail: &TokenSpan) -> bool {
        let kinds = (head.kind, tail.kind, 0)..=(head.kind, tail.kind, usize::MAX);
        head != tail && between(head, tail).len() <= self.reach && self.links.range(kinds).next().is_some()
    }
}

pub(super) fn contains(outer: &TokenSpan, inner: &TokenSpan) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// The tokens between two entities.
pub(super) fn between(a: &TokenSpan, b: &TokenSpan) -> std::ops::Range<usize> {
    let (start, end) = (a.end.min(b.end), a.start.max(b.start));
    start.min(end)..end
}
