//! How well a workspace reads labelled rows.

use serde::Serialize;
use tailboard_inference::entities::Scores;
use tailboard_text::{Annotated, Annotation, Progress};

use super::findings;
use crate::records::{RecordKind, Row};
use crate::{Reading, Result};

/// The scores of what an import would store.
#[derive(Clone, Debug, Serialize)]
pub struct ExtractionScores {
    /// The extractor together with the dictionary.
    pub models: Scores,
    /// The dictionary alone, as with `--no-models`.
    pub dictionary: Scores,
}

/// Reads `labelled` as records of this kind, with and without the models.
pub fn evaluate(
    reading: &Reading,
    kind: RecordKind,
    labelled: &[Annotated],
    progress: &dyn Progress,
) -> Result<ExtractionScores> {
    let rows: Vec<_> = labelled.iter().map(|row| Row { kind, text: row.text.clone(), ..Row::default() }).collect();
    let rows: Vec<_> = rows.iter().collect();
    let score = |found: &[super::Findings]| {
        let predicted: Vec<Annotation> = found.iter().map(super::Findings::annotation).collect();
        Scores::new(labelled.iter().map(|row| &row.annotation).zip(&predicted))
    };
    let mut found = findings(reading, &rows, false, progress)?;
    let dictionary = score(&found);
    super::models::read(reading, &rows, &mut found, progress)?;
    Ok(ExtractionScores { models: score(&found), dictionary })
}
