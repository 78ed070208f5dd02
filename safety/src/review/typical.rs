//! People's corrections of the typical violations that a description was matched to.

use async_graphql::InputObject;
use tailboard_ontology::TypicalViolation;
use tailboard_text::{Span, fold, message};

use super::require_span;
use crate::profile::{BehaviourMatch, behaviours_of};
use crate::records::{Decision, History, RecordKind, Subject, Verdict};
use crate::{Actor, Error, Reading, Result, Workspace};

/// A person's word on one typical violation of a record. Accepting one that was not matched adds it.
#[derive(Clone, Debug, InputObject)]
pub struct TypicalDecision {
    /// By IRI, code or name.
    pub typical: String,
    pub verdict: Verdict,
    /// Where its words start, in Unicode code points. Without it, the words that were matched are meant.
    pub start: Option<usize>,
    /// Exclusive.
    pub end: Option<usize>,
}

/// Records decisions on one violation, all or none, and gives its behaviours as they then stand.
///
/// Descriptions that are read afterwards are matched with these words among the wordings.
pub fn decide_typical(
    workspace: &Workspace,
    actor: &Actor,
    record: &str,
    decisions: &[TypicalDecision],
) -> Result<Vec<BehaviourMatch>> {
    workspace.commit(actor, "review typical violations", |edit| {
        let reading = edit.before;
        edit.update_record(record, |history| {
            let row = history.row().filter(|row| row.kind == RecordKind::Violation && row.violated != Some(false));
            let missing = || Error::NotFound(message!("没有违章记录 {record}", "there is no violation {record}"));
            let text = row.ok_or_else(missing)?.text.clone();
            for decision in decisions {
                let typical = named(reading, &decision.typical)?.iri.clone();
                let span = match (decision.start, decision.end) {
                    (None, None) => words_meant(history, &typical),
                    (start, end) => Some(require_span(&text, start.unwrap_or(0), end.unwrap_or(Span::of(&text).end))?),
                };
                history.decisions.push(Decision::now(
                    actor,
                    &text,
                    Subject::Typical { typical, span },
                    decision.verdict,
                ));
            }
            Ok(())
        })
    })?;
    behaviours_of(&workspace.read(actor)?, record)
}

/// The words that this typical violation was matched to, or else those of the record's one finding that has no match now.
fn words_meant(history: &History, typical: &str) -> Option<Span> {
    let (proposed, standing) = (history.findings.get(&history.row()?.source_digest())?, history.reviewed());
    if let Some(found) = standing.typical.iter().chain(&proposed.typical).find(|found| found.typical == typical) {
        return found.span;
    }
    let is_free = |span: &Span| !standing.typical.iter().any(|found| found.span == Some(*span));
    let rejected = proposed.typical.iter().filter_map(|found| found.span).filter(is_free);
    let free: Vec<_> = standing.behaviours.iter().map(|found| found.span).chain(rejected).collect();
    free.first().copied().filter(|_| free.len() == 1)
}

fn named<'a>(reading: &'a Reading, name: &str) -> Result<&'a TypicalViolation> {
    let is_it = |typical: &&TypicalViolation| {
        typical.iri == name || fold(&typical.code) == fold(name) || typical.label.both().contains(&name)
    };
    let found = reading.ontology.typical_violations.iter().find(is_it);
    found.ok_or_else(|| Error::NotFound(message!("没有典型违章“{name}”", "there is no typical violation {name}")))
}
