//! Accepting, rejecting and adding the causes of a stored accident.

use tailboard_kg::TermId;
use tailboard_ontology::Cause;
use tailboard_ontology::ns::tb;
use tailboard_text::{Span, message};

use super::analysis::accident;
use super::{Analysis, analysis_of};
use crate::records::{Decision, RecordKind, Subject, Verdict};
use crate::{Actor, Error, Reading, Result, Workspace};

/// A person's word on one cause of an accident. Accepting a cause that was not proposed adds it.
#[derive(Clone, Debug)]
pub struct CauseDecision {
    /// The cause's IRI, code or name.
    pub cause: String,
    pub verdict: Verdict,
    /// The words that support an accepted cause, best first; if empty, the proposed evidence stands.
    pub evidence: Vec<Span>,
}

/// Records decisions on one accident, all or none, and gives the accident as it then stands.
pub fn decide(workspace: &Workspace, actor: &Actor, record: &str, decisions: &[CauseDecision]) -> Result<Analysis> {
    workspace.commit(actor, "review causes", |edit| {
        let reading = edit.before;
        edit.update_record(record, |history| {
            let text = accident(history, record)?.text.clone();
            for CauseDecision { cause, verdict, evidence } in decisions {
                let cause = &named(reading, cause)?.iri;
                if let Some(span) = evidence.iter().find(|span| span.is_empty() || !Span::of(&text).contains(**span)) {
                    return Err(Error::Invalid(format!("{}..{} is not a span of the report", span.start, span.end)));
                }
                // A proposal may carry the IRI of a cause that was since merged into this one.
                let is_same = |iri: &str| reading.ontology.taxonomy.get(iri).is_some_and(|now| now.iri == *cause);
                let proposed: Vec<_> =
                    history.reviewed().causes.into_iter().filter(|found| is_same(&found.cause)).collect();
                // The decision keeps the evidence that was seen, as a later model may no longer propose it.
                let seen = proposed.iter().flat_map(|found| &found.evidence).map(|found| found.span).collect();
                let evidence = if evidence.is_empty() { seen } else { evidence.clone() };
                let merged =
                    proposed.into_iter().map(|found| (found.cause, Verdict::Rejected)).filter(|old| old.0 != *cause);
                for (cause, verdict) in merged.chain([(cause.clone(), *verdict)]) {
                    let subject = Subject::Cause { cause, evidence: evidence.clone() };
                    history.decisions.push(Decision::now(actor, &text, subject, verdict));
                }
            }
            Ok(())
        })
    })?;
    analysis_of(&workspace.read(actor)?, record)
}

/// The accidents that have an unreviewed cause or no cause at all, latest first.
pub fn awaiting_review(reading: &Reading) -> Vec<TermId> {
    let mut accidents = reading.records(RecordKind::Accident);
    accidents.retain(|&accident| {
        let causes = reading.objects(accident, tb::CAUSE).len();
        causes == 0 || reading.objects(accident, tb::ACCEPTED_CAUSE).len() < causes
    });
    super::selection::latest_first(reading, &mut accidents);
    accidents
}

/// The cause with this IRI, code or name.
pub(super) fn named<'a>(reading: &'a Reading, name: &str) -> Result<&'a Cause> {
    let taxonomy = &reading.ontology.taxonomy;
    let by_label = || taxonomy.causes().iter().find(|cause| cause.label.both().contains(&name));
    let found = taxonomy.get(name).or_else(|| taxonomy.with_code(name)).or_else(by_label);
    found.ok_or_else(|| Error::NotFound(message!("致因体系中没有“{name}”", "the taxonomy has no cause {name}")))
}
