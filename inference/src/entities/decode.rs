//! From the readings of a text's windows to its entities and relations.

use std::collections::BTreeMap;

use tailboard_text::{Annotation, Entity, Relation};

use super::document::{Document, Link, within};
use super::network::{Input, Network, Reading};
use super::{Description, Thresholds};
use crate::Result;
use crate::nn::TokenSpan;

/// A text with the readings of its windows.
pub(super) struct ReadText<'a> {
    pub document: &'a Document,
    pub inputs: &'a [Input],
    pub readings: Vec<Reading>,
}

impl ReadText<'_> {
    /// The likeliest spans that can stand together, by start and then longest first.
    fn entities(&self, model: &Description, thresholds: Thresholds) -> Vec<(TokenSpan, f32)> {
        let Description { schema, mentions, .. } = model;
        let likely = |&(span, probability): &(TokenSpan, f32)| {
            let seen = mentions.was_entity(self.document.key(span.start..span.end));
            probability >= if seen { thresholds.entities } else { thresholds.unseen }
        };
        let mut candidates: BTreeMap<TokenSpan, f32> = BTreeMap::new();
        for (Input { window, .. }, reading) in self.inputs.iter().zip(&self.readings) {
            for (span, share) in &reading.spans {
                let (start, end) = (window.tokens.start + span.start, window.tokens.start + span.end);
                // The window that owns a span's middle holds all of it, so each span is judged once, and whole.
                if window.owned.contains(&((start + end - 1) / 2)) && self.is_clean(start, end) {
                    *candidates.entry(TokenSpan { start, end, ..*span }).or_default() += share;
                }
            }
        }
        let mut candidates: Vec<_> = candidates.into_iter().filter(likely).collect();
        candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut taken: Vec<Vec<TokenSpan>> = vec![Vec::new(); self.document.len()];
        candidates.retain(|(span, _)| {
            let taken = &mut taken[span.start..span.end];
            let free = taken.iter().flatten().all(|other| schema.allows(span, other));
            if free {
                taken.iter_mut().for_each(|spans| spans.push(*span));
            }
            free
        });
        candidates.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end), span.kind));
        candidates
    }

    /// The entities, and the relations between them that reach the threshold.
    pub fn annotation(&self, network: &Network, model: &Description, thresholds: Thresholds) -> Result<Annotation> {
        let (schema, entities) = (&model.schema, self.entities(model, thresholds));
        let spans: Vec<_> = entities.iter().map(|&(span, _)| span).collect();
        // A pair in the overlap of two windows takes their mean.
        let mut links: BTreeMap<Link, (f32, f32)> = BTreeMap::new();
        for (input, reading) in self.inputs.iter().zip(&self.readings).filter(|_| thresholds.relations <= 1.0) {
            let (indexes, spans) = within(&spans, &input.window.tokens);
            for (head, states) in network.members.iter().flat_map(|member| &member.relations).zip(&reading.states) {
                for (link, probability) in head.links(states, &spans, &input.breaks)? {
                    let link = Link { head: indexes[link.head], tail: indexes[link.tail], ..link };
                    let (sum, count) = links.entry(link).or_default();
                    (*sum, *count) = (*sum + probability, *count + 1.0);
                }
            }
        }
        let relation = |(Link { head, tail, kind }, (sum, count)): (Link, (f32, f32))| {
            let ends = if model.settings.joint_scores { entities[head].1 * entities[tail].1 } else { 1.0 };
            let score = ends * sum / count;
            let kind = (score >= thresholds.relations).then(|| schema.relation_kinds[kind].clone())?;
            Some(Relation { head, tail, kind, score: Some(rounded(score)) })
        };
        let entity = |(span, probability): (TokenSpan, f32)| Entity {
            span: self.document.span_of(span.start..span.end),
            kind: schema.kinds[span.kind].clone(),
            score: Some(rounded(probability)),
        };
        Ok(Annotation {
            relations: links.into_iter().filter_map(relation).collect(),
            entities: entities.into_iter().map(entity).collect(),
        })
    }

    /// Whether these tokens begin and end with text, and at the edges of characters, as byte-level tokens may not.
    fn is_clean(&self, start: usize, end: usize) -> bool {
        let spans = &self.document.spans;
        let splits = |at: usize| at > 0 && at < spans.len() && spans[at].start < spans[at - 1].end;
        !(spans[start].is_empty() || spans[end - 1].is_empty() || splits(start) || splits(end))
    }
}

fn rounded(probability: f32) -> f32 {
    (probability.min(1.0) * 1000.0).round() / 1000.0
}
