//! Proposed causes in the queue.

use itertools::Itertools;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::Span;

use super::{Key, Place, Placed, ReviewItem, ReviewKind, Wanted, context};
use crate::analyse::CausePath;
use crate::records::{History, RecordKind, digest};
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
    let parts = reading.index_in_parts(RecordKind::Accident, ("", &()), proposals)?;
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
    let proposals = parts.iter().map(|part| part.iter()).kmerge_by(|a, b| a.place < b.place);
    let later = proposals.filter(|proposal| wanted.admits(&proposal.place));
    let items = later.filter_map(|proposal| Some((proposal.place.clone(), item(proposal)?))).take(wanted.count);
    Ok((parts.iter().map(|part| part.len()).sum(), items.collect()))
}

/// The unreviewed causes of some accidents, in the order of the queue.
fn proposals(reading: &Reading, (): &(), accidents: &[TermId]) -> Result<Vec<Proposal>> {
    let mut proposals = Vec::new();
    for &accident in accidents {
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
