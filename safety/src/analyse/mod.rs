//! The causes of accidents: reading them from a report, reviewing them, and counting them over many accidents.

mod analysis;
mod cues;
mod facts;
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
use rayon::prelude::*;
pub use review::{CauseDecision, awaiting_review, decide};
pub use selection::{AccidentFilter, select};
pub use statistics::{CauseCount, CauseCounts, CauseGroup, CausePair, Grouping, commonest, commonest_by, together};
use tailboard_text::Progress;

use crate::extract::Findings;
use crate::records::Row;
use crate::{Reading, Result};

/// The most sentences given as the evidence of one cause.
const MAX_EVIDENCE: usize = 5;

/// Adds each accident's facts and causes to what has been found in it.
pub(crate) fn read_reports(
    reading: &Reading,
    rows: &[&Row],
    found: &mut [Findings],
    _models: bool,
    _progress: &dyn Progress,
) -> Result<()> {
    let cues = cues::Cues::of(reading)?;
    rows.par_iter().zip(found).for_each(|(row, findings)| {
        let outline = tailboard_text::report::outline(&row.text);
        facts::read(&reading.ontology, row, &outline, findings);
        findings.causes = cues.causes(&row.text, &outline);
    });
    Ok(())
}
