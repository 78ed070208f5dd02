//! Proposed merges in the queue. Finding them trains an aligner, so that happens on request and the result is kept.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use tailboard_ontology::ns::tb;
use tailboard_text::{Folded, Progress};

use super::{Key, Place, Placed, ReviewItem, ReviewKind, Wanted, context};
use crate::fuse::{MergeProposal, kept_apart, propose_merges};
use crate::query::matching;
use crate::{Reading, Result};

/// What the last search found.
fn found(reading: &Reading) -> Result<Arc<ArcSwapOption<Vec<MergeProposal>>>> {
    reading.workspace.cache().get("", 0, || Ok(ArcSwapOption::empty()))
}

/// Looks for spellings to merge, puts them in the queue, and says how many there are.
pub fn find_merges(reading: &Reading, progress: &dyn Progress) -> Result<usize> {
    let mut proposals = propose_merges(reading, progress)?;
    proposals.sort_by_cached_key(place);
    let count = proposals.len();
    found(reading)?.store(Some(Arc::new(proposals)));
    Ok(count)
}

/// How many merges are undecided, if they have been looked for, and the `wanted` least certain.
pub(super) fn waiting(reading: &Reading, wanted: &Wanted<'_>) -> Result<(Option<usize>, Placed<'static>)> {
    let Some(proposals) = found(reading)?.load_full() else { return Ok((None, Vec::new())) };
    let apart = kept_apart(reading);
    let undecided = proposals.iter().filter(|MergeProposal { variant, into, .. }| {
        reading.ontology.vocabulary.named(variant).is_none() && !apart.contains(&(variant.clone(), into.clone()))
    });
    let later = undecided.clone().filter(|proposal| wanted.admits(&place(proposal)));
    let placed =
        |proposal: &MergeProposal| item(reading, proposal).map(|item| item.map(|item| (place(proposal), item)));
    let items = later.filter_map(|proposal| placed(proposal).transpose()).take(wanted.count);
    Ok((Some(undecided.count()), items.collect::<Result<_>>()?))
}

fn place(proposal: &MergeProposal) -> Place<'static> {
    Place::new(proposal.score, ReviewKind::Merge, format!("{} {}", proposal.variant, proposal.into))
}

/// None once no record has the spelling, as after an undo or an erasure.
fn item(reading: &Reading, proposal: &MergeProposal) -> Result<Option<ReviewItem>> {
    let MergeProposal { variant, into, variant_mentions, into_mentions, score } = proposal;
    let example = matching(reading, variant)?.into_iter().find_map(|record| {
        let text = Folded::new(reading.value(record, tb::TEXT)?);
        text.as_str().find(variant).map(|at| (record, text.span(at..at + variant.len())))
    });
    Ok(example.map(|(record, span)| ReviewItem {
        id: Key::Merge { variant: variant.clone(), into: into.clone() }.encode(),
        kind: ReviewKind::Merge,
        score: *score,
        subject: format!("{variant} → {into}"),
        detail: format!("{variant} × {variant_mentions} · {into} × {into_mentions}"),
        quote: Some(reading.quote(record, Some(span))),
        context: Some(context(reading, record, span)),
        other_types: Vec::new(),
    }))
}
