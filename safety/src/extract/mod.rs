//! Reading records' texts: entities and relations, the work they are about and typical violations.

mod entities;
mod evaluate;
pub(crate) mod join;
mod models;
mod retrain;
mod terms;
mod typical;

pub use entities::{Entity, EntityRelation, Extraction, extract, extraction_of};
pub use evaluate::{ExtractionScores, evaluate};
use itertools::Itertools;
pub use models::extractor;
pub(crate) use models::{starter_examples, starter_extractor};
use rayon::prelude::*;
pub(crate) use retrain::install;
pub use retrain::{Retrained, Retraining, retrain};
use tailboard_reader::Reader;
use tailboard_text::{Folded, Progress, message};
pub use terms::{DICTIONARY, work_terms, work_voltage};

pub(crate) use self::typical::TypicalMatcher;
pub use crate::records::{
    BehaviourFinding, CauseFinding, EvidenceFinding, Findings, Mention, Relation, TypicalFinding,
};
use crate::records::{RecordKind, Row};
use crate::{Error, Reading, Result};

/// The longest text that one request may ask about, in characters.
pub const MAX_QUESTION_CHARS: usize = 20_000;

/// Refuses a text with nothing to read, or too much. `what` names it in the message.
pub fn require_text(what: &str, text: &str) -> Result<()> {
    if !text.chars().any(char::is_alphanumeric) {
        return Err(Error::Invalid(message!("没有填写文字内容", "the {what} is empty")));
    }
    match text.chars().count() {
        ..=MAX_QUESTION_CHARS => Ok(()),
        length => Err(Error::Invalid(message!(
            "填写的内容有 {length} 字，上限是 {MAX_QUESTION_CHARS} 字",
            "the {what} has {length} characters; the limit is {MAX_QUESTION_CHARS}"
        ))),
    }
}

/// The entities, work and typical violations of each row, which are all of one kind. Without `models`, nothing here needs an encoder.
pub(crate) fn findings(
    reading: &Reading,
    rows: &[&Row],
    models: bool,
    progress: &dyn Progress,
) -> Result<Vec<Findings>> {
    let ontology = &*reading.ontology;
    let has_violations = rows.first().is_some_and(|row| row.kind == RecordKind::Violation);
    let typical = has_violations.then(|| TypicalMatcher::of(reading)).transpose()?;
    let mut found: Vec<_> =
        rows.par_iter().map(|row| by_dictionary(&reading.reader, typical.as_deref(), row)).collect();
    if models {
        models::read(reading, rows, &mut found, progress)?;
    }
    rows.par_iter().zip(&mut found).for_each(|(row, found)| join::link_devices(ontology, row, found));
    if progress.cancelled() { Err(Error::Cancelled) } else { Ok(found) }
}

fn by_dictionary(reader: &Reader, typical: Option<&TypicalMatcher>, row: &Row) -> Findings {
    let text = Folded::new(&row.text);
    let in_text = reader.terms(&text);
    let heading = Folded::new(row.heading().unwrap_or_default());
    let in_heading = reader.terms(&heading);
    let mut findings = Findings {
        mentions: terms::mentions(reader.ontology(), row.kind, &in_text),
        about: work_terms(&in_heading).chain(work_terms(&in_text)).map(|term| &term.iri).unique().cloned().collect(),
        voltage: work_voltage(&heading).or_else(|| work_voltage(&text)),
        ..Findings::default()
    };
    if let Some(typical) = typical {
        typical.read(row, &mut findings);
    }
    findings
}
