//! The ledger beside the accident reports, joined through each typical violation's causes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use tailboard_kg::{Column, TermId};
use tailboard_ontology::TypicalViolation;
use tailboard_ontology::ns::tb;

use super::ledger::{intersection, sorted};
use super::selection::Selection;
use super::{BEHAVIOURS, BehaviourCount, DangerousViolation, Gaps, UnrecordedCause};
use crate::cause_name::CauseName;
use crate::records::RecordKind;

/// A frequent violation is in at least this many records, and in one of this many.
const FEWEST: usize = 3;
const RAREST: usize = 100;

impl Selection<'_> {
    pub fn gaps(&self, counted: &[BehaviourCount<'_>]) -> Gaps {
        let (reading, taxonomy) = (self.reading, &self.reading.ontology.taxonomy);
        let on_work = |accidents: Vec<TermId>, term: &String| {
            intersection(&accidents, &sorted(reading.about(RecordKind::Accident, term)))
        };
        let mut rows = self.rows(&self.filter.terms.iter().fold(reading.records(RecordKind::Accident), on_work));
        let column = rows.join(Column::SUBJECT, tb::CAUSE);
        let mut by_cause: BTreeMap<&str, Vec<TermId>> = BTreeMap::new();
        for (cause, accident) in rows.values(column).flatten().zip(rows.values(Column::SUBJECT).flatten()) {
            taxonomy
                .get(reading.text(cause))
                .into_iter()
                .for_each(|cause| by_cause.entry(&cause.iri).or_default().push(accident));
        }
        let causes_of =
            |typical: &TypicalViolation| typical.causes.iter().filter_map(|iri| taxonomy.get(iri)).collect_vec();
        let iris = |accidents: Vec<TermId>| {
            sorted(accidents).into_iter().map(|accident| reading.text(accident).to_owned()).collect_vec()
        };
        let recorded = counted.iter().filter_map(|counted| Some((counted.typical?, counted.records.len())));

        let frequent =
            recorded.clone().filter(|&(_, count)| count >= FEWEST && count * RAREST >= self.violations.len());
        let dangerous = frequent.filter_map(|(typical, violations)| {
            let causes =
                causes_of(typical).into_iter().filter(|cause| by_cause.contains_key(cause.iri.as_str())).collect_vec();
            (!causes.is_empty()).then(|| DangerousViolation {
                code: typical.code.clone(),
                label: typical.label.get(reading.language).to_owned(),
                violations,
                filter: self.with_behaviour(&typical.iri),
                accidents: iris(causes.iter().flat_map(|cause| &by_cause[cause.iri.as_str()]).copied().collect()),
                causes: causes.into_iter().map(|cause| CauseName::new(reading, cause)).collect(),
            })
        });
        let dangerous = dangerous
            .sorted_by_key(|found| Reverse(found.violations * found.accidents.len()))
            .take(BEHAVIOURS)
            .collect();

        // A cause is recorded if a violation leads to it or to any cause below it.
        let paths = |typical| {
            causes_of(typical).into_iter().flat_map(|cause| taxonomy.path(&cause.iri)).map(|cause| cause.iri.as_str())
        };
        let seen = recorded.flat_map(|(typical, _)| paths(typical)).sorted().dedup().collect_vec();
        let unseen = by_cause.iter().filter(|(cause, _)| seen.binary_search(cause).is_err());
        let unrecorded = unseen.sorted_by_key(|(_, accidents)| Reverse(accidents.len())).take(BEHAVIOURS).filter_map(
            |(iri, accidents)| {
                let showing = reading.ontology.typical_violations.iter().filter(|typical| paths(typical).contains(iri));
                Some(UnrecordedCause {
                    cause: CauseName::new(reading, taxonomy.get(iri)?),
                    accidents: iris(accidents.clone()),
                    look_for: showing.map(|typical| typical.label.get(reading.language).to_owned()).collect(),
                })
            },
        );
        Gaps { accidents: rows.values(Column::SUBJECT).dedup().count(), dangerous, unrecorded: unrecorded.collect() }
    }
}
