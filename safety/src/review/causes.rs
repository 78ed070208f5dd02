//! Proposed causes in the queue.

use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::Span;

use super::{Key, Place, Placed, ReviewItem, ReviewKind, Wanted, context};
use crate::analyse::{CausePath, awaiting_review};
use crate::records::{History, digest};
use crate::{Reading, Result};

struct Proposal {
    place: Place<'static>,
    accident: TermId,
    cause: String,
    score: f32,
    evidence: Option<Span>,
}

/// How many causes are unreviewed, and the `wanted` least certain.
pub(super) fn waiting(reading: &Reading, wanted: &Wanted<'_>) -> Result<(usize, Placed<'static>)> {
    let proposals = reading.index(proposals)?;
    let item = |proposal: &Proposal| {
        let Proposal { accident, score, evidence, .. } = *proposal;
        let cause = CausePath::of(reading, &proposal.cause)?;
        let (record, text) = (reading.text(accident).to_owned(), digest(reading.value(accident, tb::TEXT)?));
        Some(ReviewItem {
            kind: ReviewKind::Cause,
            score,
            subject: format!("{} {}", cause.code, cause.label),
            detail: cause.names(),
            quote: evidence.map(|span| reading.quote(accident, Some(span))),
            context: evidence.map(|span| context(reading, accident, span)),
            other_types: Vec::new(),
            id: Key::Cause { record, text, cause: cause.id }.encode(),
        })
    };
    let later = proposals.iter().filter(|proposal| wanted.admits(&proposal.place));
    let items = later.filter_map(|proposal| Some((proposal.place.clone(), item(proposal)?))).take(wanted.count);
    Ok((proposals.len(), items.collect()))
}

fn proposals(reading: &Reading) -> Result<Vec<Proposal>> {
    let mut proposals = Vec::new();
    for accident in awaiting_review(reading) {
        let mut causes = History::load(reading, reading.text(accident))?.reviewed().causes;
        causes.retain(|found| found.review.is_unreviewed() && reading.ontology.taxonomy.get(&found.cause).is_some());
        proposals.extend(causes.into_iter().map(|found| {
            let evidence = found.evidence.first().map(|evidence| evidence.span);
            let place =
                Place::new(found.score, ReviewKind::Cause, format!("{} {}", reading.text(accident), found.cause));
            Proposal { place, accident, cause: found.cause, score: found.score, evidence }
        }));
    }
    proposals.sort_by(|a, b| a.place.cmp(&b.place));
    Ok(proposals)
}
