//! People's corrections of matches, as wordings to learn from.
//!
//! They are read from the decisions and the records' masked texts, so an undone import takes its lessons with it.

use std::collections::BTreeMap;

use itertools::Itertools;
use oxrdf::{NamedOrBlankNodeRef, TermRef};

use crate::records::{Decision, History, RecordKind, Subject, Verdict, digest, from_json};
use crate::{Reading, Result, graphs};

/// That some words are, or are not, a case of a typical violation.
#[derive(Hash)]
pub(super) struct Lesson {
    pub words: String,
    pub typical: String,
    pub verdict: Verdict,
}

/// The lessons in force. Of two on the same words and typical violation, the later stands.
pub(super) fn lessons(reading: &Reading) -> Result<Vec<Lesson>> {
    let mut decided = Vec::new();
    for record in corrected_records(reading)? {
        let history = History::load(reading, record)?;
        let Some(row) = history.row() else { continue };
        for decision in history.decisions.iter().filter(|decision| decision.text == digest(&row.text)) {
            if let Subject::Typical { typical, span } = &decision.subject {
                let words = span.map_or(row.text.as_str(), |span| span.slice(&row.text));
                decided.push((decision.at, (words.to_owned(), typical.clone()), decision.verdict));
            }
        }
    }
    decided.sort_by_key(|(at, ..)| *at);
    let latest: BTreeMap<_, _> = decided.into_iter().map(|(_, subject, verdict)| (subject, verdict)).collect();
    Ok(latest.into_iter().map(|((words, typical), verdict)| Lesson { words, typical, verdict }).collect())
}

fn corrected_records(reading: &Reading) -> Result<Vec<&str>> {
    let (graph, mut records) = (graphs::decisions(), Vec::new());
    for triple in reading.graph(graph.as_ref()) {
        if let (NamedOrBlankNodeRef::NamedNode(record), TermRef::Literal(json)) = (triple.subject, triple.object)
            && RecordKind::of(record.as_str()) == Some(RecordKind::Violation)
            && matches!(from_json::<Decision>(json.value())?.subject, Subject::Typical { .. })
        {
            records.push(record.as_str());
        }
    }
    Ok(records.into_iter().unique().collect())
}
