//! The causes of accidents: reading them from a report, reviewing them, and counting them over many accidents.

mod analysis;
mod facts;
mod learning;
mod models;
mod outlines;
mod review;
mod selection;
mod statistics;
#[cfg(test)]
mod tests;
mod weighing;

pub use analysis::{
    AnalysedCause, Analysis, CauseEvidence, CausePath, Directness, MAX_REPORT_CHARS, analyse, analyse_document,
    analysis_of,
};
use itertools::Itertools;
pub use learning::{
    CauseEvaluation, CauseRetraining, CausesRetrained, evaluate, hold_out, leaves_without_examples, retrain,
    starter_terms, training_rows,
};
pub use outlines::starter_outline;
use rayon::prelude::*;
pub use review::{CauseDecision, awaiting_review, awaits_review, decide};
pub(crate) use review::{named, require_leaf};
pub use selection::{AccidentFilter, select};
pub use statistics::{
    CauseCount, CauseCounts, CauseGroup, CausePair, Grouping, commonest, commonest_by, together, unquoted,
};
use tailboard_import::batch::TextReader;
use tailboard_reader::Reader;
use tailboard_reader::report::{FactFinder, Failings, Sentence};
use tailboard_text::{Language, Progress};
pub use weighing::CUES;

pub(crate) use self::models::cold_start_model;
use self::models::{Classifiers, Modelled};
pub use crate::cause_name::CauseName;
use crate::extract::{CauseFinding, Findings};
use crate::records::Row;
use crate::{Error, Reading, Result};

/// What an import reads its records with.
pub fn text_reader(models: bool) -> TextReader {
    TextReader { findings: read_rows, models }
}

/// All that is read from each row, which are all of one kind: of an accident also its facts and causes.
pub(crate) fn read_rows(
    reading: &Reading,
    rows: &[&Row],
    models: bool,
    progress: &dyn Progress,
) -> Result<Vec<Findings>> {
    let mut found = crate::extract::findings(reading, rows, models, progress)?;
    if rows.first().is_some_and(|row| row.kind == crate::records::RecordKind::Accident) {
        read_reports(reading, rows, &mut found, models, progress)?;
    }
    if progress.cancelled() { Err(crate::Error::Cancelled) } else { Ok(found) }
}

/// Adds each accident's facts and causes to what has been found in it.
fn read_reports(
    reading: &Reading,
    rows: &[&Row],
    found: &mut [Findings],
    models: bool,
    progress: &dyn Progress,
) -> Result<()> {
    let mut modelled = vec![Modelled::default(); rows.len()];
    let readable = (0..rows.len()).filter(|&at| models && rows[at].text.chars().any(char::is_alphabetic));
    for (language, members) in readable.into_group_map_by(|&at| Language::of([rows[at].text.as_str()])) {
        let texts: Vec<&str> = members.iter().map(|&at| rows[at].text.as_str()).collect();
        let causes =
            Classifiers::of(reading, language, progress)?.causes(&reading.ontology.taxonomy, &texts, progress)?;
        members.into_iter().zip(causes).for_each(|(at, causes)| modelled[at] = causes);
    }
    let (reader, failings) = (&*reading.reader, outlines::failings(reading)?);
    let finder = reading.cached_for_ontology("", || Ok(FactFinder::new(&reading.ontology)?))?;
    rows.par_iter().zip(found).zip(modelled).try_for_each(|((row, findings), modelled)| {
        if progress.cancelled() {
            return Err(Error::Cancelled);
        }
        let outline = reader.outline(&row.text);
        facts::read(reader, &finder, row, &outline, findings);
        findings.causes = causes_of(reader, &failings, &row.text, &outline, modelled);
        Ok(())
    })
}

/// A report's causes, from the taxonomy's wordings and from what the models made of it.
fn causes_of(
    reader: &Reader,
    failings: &Failings,
    text: &str,
    outline: &[Sentence],
    modelled: Modelled,
) -> Vec<CauseFinding> {
    let passages = failings.passages(text, outline);
    let worded: Vec<_> = passages.iter().map(|passage| failings.causes(&reader.scope, passage)).collect();
    weighing::weigh(&passages, &worded, modelled)
}
