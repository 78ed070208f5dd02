//! Proposed entities in the queue, and people's decisions on them.

use async_graphql::InputObject;
use itertools::Itertools;
use oxrdf::Literal;
use oxrdf::vocab::xsd;
use rustc_hash::FxHashSet;
use tailboard_kg::TermId;
use tailboard_ontology::EntityType;
use tailboard_ontology::ns::tb;
use tailboard_text::{Span, message};

use super::{Key, Place, Placed, ReviewItem, ReviewKind, Wanted, context, require_span};
use crate::extract::Extraction;
use crate::records::{Attribute, Decision, RecordKind, Subject, Verdict, digest};
use crate::{Actor, Error, Reading, Result, Workspace};

/// A person's word on some words of a record. Accepting what was not proposed adds it.
#[derive(Clone, Debug, InputObject)]
pub struct MentionDecision {
    /// In Unicode code points of the record's text.
    pub start: usize,
    /// Exclusive.
    pub end: usize,
    /// One of the entity types of that kind of record.
    pub entity_type: String,
    /// The vocabulary term that the words name, by IRI or any spelling.
    pub term: Option<String>,
    pub verdict: Verdict,
}

/// Records decisions on one record's entities, all or none, and gives its entities as they then stand.
pub fn decide_mentions(
    workspace: &Workspace,
    actor: &Actor,
    record: &str,
    decisions: &[MentionDecision],
) -> Result<Extraction> {
    workspace.commit(actor, "review entities", |edit| {
        let reading = edit.before;
        edit.update_record(record, |history| {
            let row = history
                .row()
                .ok_or_else(|| Error::NotFound(message!("没有记录 {record}", "there is no record {record}")))?
                .clone();
            for decision in decisions {
                let subject = subject(reading, row.kind, &row.text, decision)?;
                let span = Span::new(decision.start, decision.end);
                // An entity that was accepted as another type is still the one being rejected.
                let standing = history.reviewed().mentions.into_iter().find(|mention| mention.span == span);
                let subject = match standing.filter(|_| decision.verdict == Verdict::Rejected) {
                    Some(standing) if !standing.review.is_unreviewed() => {
                        Subject::Mention { span, entity_type: standing.entity_type, term: None }
                    }
                    _ => subject,
                };
                history.decisions.push(Decision::now(actor, &row.text, subject, decision.verdict));
            }
            Ok(Extraction::new(reading, &row.text, &history.reviewed()))
        })
    })
}

fn subject(reading: &Reading, kind: RecordKind, text: &str, decision: &MentionDecision) -> Result<Subject> {
    let MentionDecision { start, end, ref entity_type, ref term, verdict } = *decision;
    let span = require_span(text, start, end)?;
    if verdict == Verdict::Accepted && !types(reading, kind).any(|known| known.name == *entity_type) {
        let known = types(reading, kind).map(|known| &known.name).join(", ");
        return Err(Error::Invalid(message!(
            "这条记录没有 {entity_type} 这种实体类型，可用的有：{known}",
            "{entity_type} is not an entity type of this record; use one of {known}"
        )));
    }
    let vocabulary = &reading.ontology.vocabulary;
    let named = |name: &str| match vocabulary.get(name).or_else(|| vocabulary.named(name)) {
        Some(term) => Ok(term.iri.clone()),
        None => Err(Error::NotFound(message!("术语表中没有“{name}”", "the vocabulary has no term {name}"))),
    };
    Ok(Subject::Mention { span, entity_type: entity_type.clone(), term: term.as_deref().map(named).transpose()? })
}

fn types(reading: &Reading, kind: RecordKind) -> impl Iterator<Item = &EntityType> {
    reading.ontology.entity_types.iter().filter(move |known| known.record_class == kind.class().as_str())
}

/// The unreviewed mentions that a model was not sure of, under each score, lowest first.
struct Doubtful(Vec<(f32, Vec<TermId>)>);

/// How many mentions are doubtful, and the `wanted` least certain.
pub(super) fn waiting<'a>(reading: &'a Reading, wanted: &Wanted<'_>) -> Result<(usize, Placed<'a>)> {
    let doubtful = reading.index(|reading| Ok(doubtful(reading)))?;
    // Only the scores that the page reaches are put in order.
    let groups =
        doubtful.0.iter().skip_while(|(score, _)| wanted.after.is_some_and(|after| Place::rank(*score) < after.rank));
    let placed = groups.flat_map(|(score, mentions)| {
        let places = mentions.iter().map(|&at| (Place::new(*score, ReviewKind::Entity, reading.text(at)), at));
        let first = places.filter(|(place, _)| wanted.admits(place)).k_smallest(wanted.count.min(mentions.len()));
        first.map(move |(place, mention)| (place, mention, *score))
    });
    let items =
        placed.filter_map(|(place, mention, score)| Some((place, item(reading, mention, score)?))).take(wanted.count);
    Ok((doubtful.0.iter().map(|(_, mentions)| mentions.len()).sum(), items.collect()))
}

/// Every review builds this anew, so it reads only the parts that have a score below 1, and not their IRIs.
fn doubtful(reading: &Reading) -> Doubtful {
    let decided = reading.pairs(tb::REVIEW).into_iter().map(|(part, _)| part);
    let evidence = reading.pairs(tb::EVIDENCE).into_iter().map(|(_, part)| part);
    let others: FxHashSet<TermId> = decided.chain(evidence).collect();
    // Scores are stored to two places.
    let groups = (0..100_u8).map(|hundredths| f32::from(hundredths) / 100.0).filter_map(|score| {
        let stored = Literal::new_typed_literal(score.to_string(), xsd::DECIMAL);
        let (property, value) = (Some(reading.view.id(tb::SCORE)?), Some(reading.view.id(&stored)?));
        // Users' own graphs may give anything a score.
        let named = reading.view.quads(None, property, value, None).map(|[part, ..]| part);
        let foreign: FxHashSet<TermId> = named.filter(|&part| RecordKind::of(reading.text(part)).is_none()).collect();
        let parts = reading.view.triples(None, property, value).map(|[part, ..]| part);
        Some((score, parts.filter(|part| !others.contains(part) && !foreign.contains(part)).collect()))
    });
    Doubtful(groups.collect())
}

fn item(reading: &Reading, mention: TermId, score: f32) -> Option<ReviewItem> {
    let record = *reading.subjects(tb::MENTION, reading.view.term(mention)).first()?;
    let (iri, text) = (reading.text(record), reading.value(record, tb::TEXT)?);
    let span =
        Span::new(reading.value(mention, tb::START)?.parse().ok()?, reading.value(mention, tb::END)?.parse().ok()?);
    let entity_type = reading.value(mention, tb::ENTITY_TYPE)?;
    let labelled = |known: &EntityType| Attribute {
        name: known.name.clone(),
        value: known.label.get(reading.language).to_owned(),
    };
    let (own, other_types): (Vec<_>, _) =
        types(reading, RecordKind::of(iri)?).map(labelled).partition(|known| known.name == entity_type);
    Some(ReviewItem {
        id: Key::Entity { record: iri.to_owned(), text: digest(text), span, entity_type: entity_type.to_owned() }
            .encode(),
        kind: ReviewKind::Entity,
        score,
        subject: span.slice(text).to_owned(),
        detail: own.first().map_or(entity_type, |known| &known.value).to_owned(),
        quote: Some(reading.quote(record, Some(span))),
        context: Some(context(reading, record, span)),
        other_types,
    })
}
