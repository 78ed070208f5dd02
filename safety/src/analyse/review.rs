//! Accepting, rejecting and adding the causes of a stored accident.

use itertools::Itertools;
use tailboard_kg::TermId;
use tailboard_ontology::Cause;
use tailboard_ontology::ns::tb;
use tailboard_text::{Span, message};

use super::analysis::accident;
use super::{Analysis, analysis_of};
use crate::extract::Findings;
use crate::records::{Decision, History, RecordKind, Subject, Verdict};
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
                let Findings { causes: mut proposed, rejected_causes, .. } = history.reviewed();
                proposed.retain(|found| is_same(&found.cause));
                let rejected = rejected_causes.iter().rfind(|found| is_same(&found.cause));
                let is_new = proposed.is_empty() && rejected.is_none();
                if *verdict == Verdict::Accepted && is_new {
                    require_leaf(reading, cause)?;
                }
                // The decision keeps the evidence that was seen, as a later model may no longer propose it.
                let shown = proposed.iter().chain(rejected.filter(|_| proposed.is_empty()));
                let seen = shown.flat_map(|found| &found.evidence).map(|found| found.span).collect();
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

/// Refuses a branch of the taxonomy, which groups causes and is none itself.
pub(crate) fn require_leaf(reading: &Reading, iri: &str) -> Result<()> {
    let below = reading.ontology.taxonomy.children(Some(iri)).map(|cause| &cause.code).join(", ");
    if below.is_empty() {
        return Ok(());
    }
    Err(Error::Invalid(message!(
        "这是一类致因，请选择其下的具体致因：{below}",
        "that is a branch of the taxonomy; choose a cause below it: {below}"
    )))
}

/// The accidents that have an unreviewed cause, or no cause that anyone proposed or decided on, latest first.
pub fn awaiting_review(reading: &Reading) -> Vec<TermId> {
    let mut accidents = reading.records(RecordKind::Accident);
    accidents.retain(|&accident| awaits_review(reading, accident));
    super::selection::latest_first(reading, &mut accidents);
    accidents
}

/// Whether [`awaiting_review`] lists an accident.
pub fn awaits_review(reading: &Reading, accident: TermId) -> bool {
    let causes = reading.objects(accident, tb::CAUSE).len();
    let has_rejected = || {
        History::load(reading, reading.text(accident))
            .is_ok_and(|history| !history.reviewed().rejected_causes.is_empty())
    };
    causes == 0 && !has_rejected() || reading.objects(accident, tb::ACCEPTED_CAUSE).len() < causes
}

/// The cause with this IRI, code or name.
pub(crate) fn named<'a>(reading: &'a Reading, name: &str) -> Result<&'a Cause> {
    let taxonomy = &reading.ontology.taxonomy;
    let by_label = || taxonomy.causes().iter().find(|cause| cause.label.both().contains(&name));
    let found = taxonomy.get(name).or_else(|| taxonomy.with_code(name)).or_else(by_label);
    found.ok_or_else(|| Error::NotFound(message!("致因体系中没有“{name}”", "the taxonomy has no cause {name}")))
}
