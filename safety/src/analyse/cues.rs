//! Causes from the taxonomy's cue phrases alone, which needs no encoder.

use std::sync::Arc;

use tailboard_inference::causes::MAX_EVIDENCE;
use tailboard_text::report::{Sentence, denies};
use tailboard_text::{Dictionary, Folded, Span};

use crate::extract::{CauseFinding, EvidenceFinding};
use crate::records::Review;
use crate::{Error, Reading, Result};

/// The producer of causes that a report states in the words of a cue.
pub const CUES: &str = "cues";

/// Every cue and leaf name, with the IRI of its cause.
pub(super) struct Cues(Dictionary<String>);

impl Cues {
    pub fn of(reading: &Reading) -> Result<Arc<Self>> {
        reading.cached_for_ontology("", || {
            let taxonomy = &reading.ontology.taxonomy;
            let cues =
                taxonomy.causes().iter().flat_map(|cause| cause.cues.iter().map(move |cue| (cue.as_str(), cause)));
            let names = taxonomy.leaves().flat_map(|leaf| leaf.label.both().map(|name| (name, leaf)));
            // One English word is too often something else: metal fatigue.
            let names = names.filter(|(name, _)| !name.is_ascii() || name.contains(' '));
            let entries = cues.chain(names).map(|(phrase, cause)| (phrase, cause.iri.clone()));
            Ok(Self(Dictionary::new(entries).map_err(|error| Error::Invalid(error.to_string()))?))
        })
    }

    /// The causes in the order in which the report first states them.
    pub fn causes(&self, text: &str, outline: &[Sentence]) -> Vec<CauseFinding> {
        let folded = Folded::new(text);
        let statements: Vec<Span> = outline.iter().flat_map(|sentence| &sentence.statements).copied().collect();
        let mut causes: Vec<CauseFinding> = Vec::new();
        for hit in self.0.find_overlapping(&folded) {
            let at = statements.partition_point(|statement| statement.end < hit.span.end);
            let Some(&span) = statements.get(at).filter(|statement| statement.contains(hit.span)) else { continue };
            if denies(folded.slice(Span::new(span.start, hit.span.start))) {
                continue;
            }
            let evidence = EvidenceFinding { span, relevance: 1.0 };
            match causes.iter_mut().find(|found| found.cause == *hit.value) {
                Some(found) if found.evidence.len() == MAX_EVIDENCE || found.evidence.contains(&evidence) => {}
                Some(found) => found.evidence.push(evidence),
                None => causes.push(CauseFinding {
                    cause: hit.value.clone(),
                    evidence: vec![evidence],
                    producer: CUES.into(),
                    score: 1.0,
                    review: Review::Unreviewed,
                }),
            }
        }
        causes
    }
}
