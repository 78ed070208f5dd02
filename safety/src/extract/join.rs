//! One list of mentions from the dictionary's terms and a model's entities.
//!
//! The model draws the edges, since it knows compounds and unlisted words. It may join or split terms, but never cut
//! one short or swallow a cue: 不停电 stays whole, and 未 stays outside 戴.

use tailboard_ontology::{Kind, Ontology, Term};
use tailboard_reader::{Reader, Target, TermMention};
use tailboard_text::{Annotation, Entity, Folded, Span};

use crate::records::{Findings, Mention, Relation, Review, Row};

/// Puts the entities that model `version` read in `row` among the dictionary's `findings`.
pub(crate) fn join(reader: &Reader, row: &Row, read: &Annotation, version: &str, findings: &mut Findings) {
    let text = Folded::new(&row.text);
    let (ontology, in_text) = (reader.ontology(), reader.terms(&text));
    let entities = sound_entities(&read.entities, &in_text);
    let is_free = |span: Span| !entities.iter().any(|entity| entity.span.overlaps(span));
    let class = row.kind.class().as_str();

    let listed: Vec<_> = findings.mentions.iter().filter_map(|mention| mention.term.clone()).collect();
    findings.mentions.retain(|mention| is_free(mention.span));
    findings.mentions.extend(entities.iter().map(|entity| Mention {
        span: entity.span,
        entity_type: entity.kind.clone(),
        term: term_of(ontology, entity.span, &text, &in_text).map(|term| term.iri.clone()),
        negation: None,
        device: None,
        producer: version.to_owned(),
        score: entity.score.unwrap_or(1.0),
        review: Review::Unreviewed,
    }));
    findings.mentions.sort_by_key(|mention| (mention.span.start, std::cmp::Reverse(mention.span.end)));
    // A mention's node is named after its span.
    findings.mentions.dedup_by_key(|mention| mention.span);
    for term in listed {
        if !findings.named.contains(&term) && !findings.mentions.iter().any(|m| m.term.as_ref() == Some(&term)) {
            findings.named.push(term);
        }
    }

    // Cues are read again, as one may govern a word that only the model knows.
    let target = |mention: &Mention| {
        let typed_as_verb = || {
            ontology.entity_types.iter().any(|t| t.is_verb && t.name == mention.entity_type && t.record_class == class)
        };
        let term = in_text.iter().find(|found| found.span == mention.span);
        Target { span: mention.span, is_verb: term.is_some_and(|found| found.term.is_verb) || typed_as_verb() }
    };
    let untyped = in_text.iter().filter(|found| is_free(found.span));
    let mut targets: Vec<_> = findings.mentions.iter().map(target).collect();
    targets.extend(untyped.map(TermMention::target));
    targets.sort_by_key(|target| (target.span.start, std::cmp::Reverse(target.span.end)));
    targets.dedup_by(|inner, outer| outer.span.contains(inner.span));
    let negated = reader.scope.negations(&text, &targets);
    for mention in &mut findings.mentions {
        mention.negation = targets.iter().position(|target| target.span == mention.span).and_then(|at| negated[at]);
    }

    let kept = |entity: usize| {
        Some(read.entities[entity].span).filter(|&span| findings.mentions.iter().any(|m| m.span == span))
    };
    let relation = |found: &tailboard_text::Relation| {
        Some(Relation {
            head: kept(found.head)?,
            tail: kept(found.tail)?,
            name: found.kind.clone(),
            score: found.score?,
        })
    };
    findings.relations = read.relations.iter().filter_map(relation).collect();
}

/// The entities that hide no cue, and that between them cover each term that they touch.
fn sound_entities<'a>(entities: &'a [Entity], terms: &[TermMention<'_>]) -> Vec<&'a Entity> {
    let cues: Vec<_> = terms.iter().filter_map(|found| Some(found.negation?.cue)).collect();
    let mut sound: Vec<_> =
        entities.iter().filter(|entity| !cues.iter().any(|cue| entity.span.overlaps(*cue))).collect();
    // Dropping an entity for one term may leave another uncovered.
    loop {
        let is_covered = |found: &&TermMention<'_>| {
            let Span { start, end } = found.span;
            let touching: Vec<_> =
                sound.iter().map(|entity| entity.span).filter(|span| span.overlaps(found.span)).collect();
            let whole = touching.iter().any(|span| span.contains(found.span));
            let in_parts = || (start..end).all(|at| touching.iter().any(|span| span.contains(Span::new(at, at + 1))));
            touching.is_empty() || whole || (found.term.kind != Kind::Mode && in_parts())
        };
        let cut: Vec<_> = terms.iter().filter(|found| !is_covered(found)).map(|found| found.span).collect();
        if cut.is_empty() {
            return sound;
        }
        sound.retain(|entity| !cut.iter().any(|term| term.overlaps(entity.span)));
    }
}

/// The term that a span spells, or else the one that it ends in: a 主变端子箱 is a 端子箱.
fn term_of<'a>(ontology: &'a Ontology, span: Span, text: &Folded, terms: &[TermMention<'a>]) -> Option<&'a Term> {
    let head = || terms.iter().find(|found| found.span.end == span.end && span.contains(found.span));
    ontology.vocabulary.named(text.slice(span)).or_else(|| head().map(|found| found.term))
}

/// Gives each mention the device that it names, if it is numbered.
pub(crate) fn link_devices(ontology: &Ontology, row: &Row, findings: &mut Findings) {
    for (span, device) in crate::devices::devices(ontology, &Folded::new(&row.text)) {
        // 2号主变保护屏 belongs to the transformer that the number names.
        let names_it = |mention: &&mut Mention| mention.span.start == span.start;
        for mention in findings.mentions.iter_mut().filter(names_it) {
            mention.device = Some(device.clone());
        }
    }
}
