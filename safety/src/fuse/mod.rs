//! Fusion: which unlisted spellings are the same thing.
//!
//! The vocabulary's synonyms join by themselves. Every other merge is proposed, decided by a person, and can be undone.

mod guard;
mod merge;
mod proposals;
#[cfg(test)]
mod tests;

use async_graphql::SimpleObject;
pub use merge::{MergeDecision, keep_apart, merge};
pub(crate) use merge::{after_undo, kept_apart};
pub use proposals::{MergeProposal, propose_merges};
use serde::{Deserialize, Serialize};
use tailboard_inference::lexicon::{self, MinedTerm};
use tailboard_ontology::ns::tb;

use crate::Reading;

/// A common term of the records, for a knowledge engineer to review.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct TermCandidate {
    pub text: String,
    pub count: usize,
    /// The name of the vocabulary term that it already spells.
    pub term: Option<String>,
}

/// The `limit` commonest terms of the records' texts.
pub fn mine_terms(reading: &Reading, limit: usize) -> Vec<TermCandidate> {
    let texts = reading.pairs(tb::TEXT).into_iter().map(|(_, text)| reading.text(text));
    let candidate = |MinedTerm { term: text, count }| {
        let term = reading.ontology.vocabulary.named(&text).map(|term| term.label.get(reading.language).to_owned());
        TermCandidate { text, count, term }
    };
    lexicon::mine(texts, limit).into_iter().map(candidate).collect()
}
