//! The causes of accidents: reading them from a report, reviewing them, and counting them over many accidents.

mod analysis;
mod cues;
mod facts;
mod learning;
mod models;
mod review;
mod selection;
mod statistics;
#[cfg(test)]
mod tests;

pub use analysis::{
    AnalysedCause, Analysis, CauseEvidence, CauseName, CausePath, MAX_REPORT_CHARS, analyse, analyse_document,
    analysis_of,
};
pub use cues::CUES;
use itertools::Itertools;
pub use learning::{
    CauseEvaluation, CauseRetraining, CausesRetrained, evaluate, hold_out, leaves_without_examples, retrain,
    starter_terms, training_rows,
};
use rayon::prelude::*;
pub use review::{CauseDecision, awaiting_review, decide};
pub use selection::{AccidentFilter, select};
pub use statistics::{
    CauseCount, CauseCounts, CauseGroup, CausePair, Grouping, commonest, commonest_by, together, unquoted,
};
use tailboard_inference::causes::MAX_EVIDENCE;
use tailboard_text::{Language, Progress};

use self::models::Classifiers;
pub(crate) use self::models::cold_start_model;
use crate::extract::{CauseFinding, Findings};
use crate::records::Row;
use crate::{Reading, Result};

/// Adds each accident's facts and causes to what has been found in it.
pub(crate) fn read_reports(
    reading: &Reading,
    rows: &[&Row],
    found: &mut [Findings],
    models: bool,
    progress: &dyn Progress,
) -> Result<()> {
    let readable = (0..rows.len()).filter(|&at| models && rows[at].text.chars().any(char::is_alphabetic));
    for (language, members) in readable.into_group_map_by(|&at| Language::of([rows[at].text.as_str()])) {
        let texts: Vec<&str> = members.iter().map(|&at| rows[at].text.as_str()).collect();
        let causes =
            Classifiers::of(reading, language, progress)?.causes(&reading.ontology.taxonomy, &texts, progress)?;
        members.into_iter().zip(causes).for_each(|(at, causes)| found[at].causes = causes);
    }
    let cues = cues::Cues::of(reading)?;
    rows.par_iter().zip(found).for_each(|(row, findings)| {
        let outline = tailboard_text::report::outline(&row.text);
        facts::read(&reading.reader, row, &outline, findings);
        findings.causes = with_cues(std::mem::take(&mut findings.causes), cues.causes(&row.text, &outline));
    });
    Ok(())
}

/// A cause that a cue states is given whatever the model says, with the cue's sentences first.
fn with_cues(modelled: Vec<CauseFinding>, mut causes: Vec<CauseFinding>) -> Vec<CauseFinding> {
    for found in modelled {
        match causes.iter_mut().find(|stated| stated.cause == found.cause) {
            Some(stated) => {
                let all = stated.evidence.iter().chain(&found.evidence).unique_by(|evidence| evidence.span);
                stated.evidence = all.take(MAX_EVIDENCE).copied().collect();
            }
            None => causes.push(found),
        }
    }
    causes
}
