//! What each kind of model is given to read of a report.

use std::sync::Arc;

use tailboard_inference::causes::{Outline, Sentence};
use tailboard_ontology::{Ontology, starter_graph};
use tailboard_reader::Reader;
use tailboard_reader::report::Failings;

use super::weighing::worth_encoding;
use crate::{Reading, Result};

/// Every sentence that may say what happened, for a model that was trained on whole reports.
pub(super) fn by_sentence(reader: Arc<Reader>) -> Outline {
    Arc::new(move |text| {
        let sentences = reader.outline(text).into_iter().filter(|sentence| sentence.section.tells_facts());
        sentences.map(|sentence| Sentence { span: sentence.span, statements: sentence.statements }).collect()
    })
}

/// The same in the shipped ontology's words, for a model outside a workspace.
pub fn starter_outline() -> Result<Outline> {
    Ok(by_sentence(Arc::new(Reader::new(Arc::new(Ontology::from_graph(&starter_graph())?))?)))
}

/// The clauses that may state a cause, for the cold-start model, which has learnt one failing at a time.
pub(super) fn by_passage(reading: &Reading) -> Result<Outline> {
    let (reader, failings) = (Arc::clone(&reading.reader), failings(reading)?);
    Ok(Arc::new(move |text| {
        let passages = failings.passages(text, &reader.outline(text));
        worth_encoding(&passages)
            .map(|passage| Sentence { span: passage.span, statements: vec![passage.span] })
            .collect()
    }))
}

pub(super) fn failings(reading: &Reading) -> Result<Arc<Failings>> {
    reading.cached_for_ontology("", || Ok(Failings::new(&reading.ontology)?))
}
