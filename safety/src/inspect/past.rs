//! The ledger's latest records, each as the features of the work that was inspected.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use jiff::civil::Date;
use rustc_hash::FxHashMap;
use tailboard_kg::{Column, Rows, TermId};
use tailboard_ontology::ns::tb;
use tailboard_text::Folded;

use crate::extract::work_terms;
use crate::profile::{Field, Ledger};
use crate::{Reading, Result};

/// Old records weigh next to nothing, so no more than these are read.
const MOST_RECORDS: usize = 60_000;
/// The days up to the ledger's last that an answer's counts are of.
pub(super) const COUNTED_DAYS: i32 = 365;

/// One thing that is true of some work: its value of a factor, or with [`Field::Term`] a term that it is about.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(super) struct Feature {
    pub field: Field,
    /// None for an empty cell.
    pub value: Option<String>,
}

/// What was found on some work in the [counted days](COUNTED_DAYS).
#[derive(Default)]
pub(super) struct Tally {
    pub violations: usize,
    /// The rows of logs, which list clean inspections too, and the violations among those.
    pub inspections: usize,
    pub inspected_violations: usize,
    typical: FxHashMap<TermId, usize>,
}

/// One row of a log of inspections.
pub(super) struct Inspection {
    /// Positions among [`Past::features`].
    pub features: Vec<usize>,
    pub days_old: i32,
    pub violated: bool,
}

#[derive(Default)]
pub(super) struct Past {
    /// The bureau, the crew's unit and the factors of the work, as far as the ledger has them.
    pub factors: Vec<Field>,
    pub features: Vec<(Feature, Tally)>,
    positions: FxHashMap<Feature, usize>,
    pub inspections: Vec<Inspection>,
    pub overall: Tally,
    /// The first and the last of the counted days that have a record.
    pub period: Option<(Date, Date)>,
    pub sample: bool,
}

impl Past {
    pub fn of(reading: &Reading) -> Result<Arc<Self>> {
        reading.index(|reading| Ok(Self::read(reading, &*Ledger::of(reading)?)))
    }

    /// Whether there are enough inspections to learn chances from, some clean and some not.
    pub fn can_teach(&self, reading: &Reading) -> bool {
        self.inspections.len() >= reading.workspace.settings().profiles.small_sample
            && !self.inspections.iter().map(|inspection| inspection.violated).all_equal()
    }

    pub fn position(&self, feature: &Feature) -> Option<usize> {
        self.positions.get(feature).copied()
    }

    pub fn tally(&self, feature: &Feature) -> Option<&Tally> {
        Some(&self.features[self.position(feature)?].1)
    }

    fn read(reading: &Reading, ledger: &Ledger) -> Self {
        let attributes = ledger.attributes.iter().filter(|field| !field.is_finding(&reading.ontology)).cloned();
        let places = [(Field::Bureau, &ledger.units.bureaus), (Field::Unit, &ledger.units.crews)];
        let places = places.into_iter().filter(|(_, names)| !names.is_empty()).map(|(field, _)| field);
        let factors = places.chain(attributes).map(|field| (field.property(), field)).collect_vec();
        let mut past = Self { factors: factors.iter().map(|(_, field)| field.clone()).collect(), ..Self::default() };
        let (records, mut of_work) = (latest(reading, &ledger.records), FxHashMap::default());
        let last_day = records.first().and_then(|&(day, _)| day);
        for (day, record) in records {
            let mut features = Vec::new();
            for (property, field) in &factors {
                let stored = reading.value(record, property.as_ref());
                let value = stored.map(|stored| ledger.value(reading, field, stored, None).to_owned());
                features.push(past.add(Feature { field: field.clone(), value }));
            }
            // Only violations have a description, so the kind of work is read from the work's own column alone.
            let work = reading.value(record, tb::WORK).unwrap_or_default();
            let kinds = of_work
                .entry(work)
                .or_insert_with(|| kinds_of_work(reading, work).into_iter().map(|kind| past.add(kind)).collect_vec());
            features.extend(kinds.iter());
            // An undated record counts as a year old, unless none has a date.
            let days_old = last_day.map_or(0, |last| day.map_or(COUNTED_DAYS, |day| (last - day).get_days()));
            let violated = ledger.violations.binary_search(&record).is_ok();
            let is_logged = ledger.inspections.binary_search(&record).is_ok();
            if days_old < COUNTED_DAYS {
                let typical = reading.objects(record, tb::TYPICAL);
                features.iter().for_each(|&at| past.features[at].1.count(violated, is_logged, &typical));
                past.overall.count(violated, is_logged, &typical);
                past.period = day.zip(last_day);
            }
            past.sample |= reading.value(record, tb::SAMPLE).is_some();
            past.inspections.extend(is_logged.then_some(Inspection { features, days_old, violated }));
        }
        past
    }

    fn add(&mut self, feature: Feature) -> usize {
        *self.positions.entry(feature).or_insert_with_key(|feature| {
            self.features.push((feature.clone(), Tally::default()));
            self.features.len() - 1
        })
    }
}

impl Tally {
    fn count(&mut self, violated: bool, is_logged: bool, typical: &[TermId]) {
        self.violations += usize::from(violated);
        self.inspections += usize::from(is_logged);
        self.inspected_violations += usize::from(is_logged && violated);
        typical.iter().for_each(|&typical| *self.typical.entry(typical).or_default() += 1);
    }

    /// The IRIs of the typical violations with their counts, the commonest first.
    pub fn commonest<'r>(&self, reading: &'r Reading) -> Vec<(&'r str, usize)> {
        let counts = self.typical.iter().map(|(&typical, &count)| (reading.text(typical), count));
        counts.sorted_by_key(|&(iri, count)| (Reverse(count), iri)).collect()
    }
}

/// The plant, tools, places, acts and modes that the words for a job name.
pub(super) fn kinds_of_work(reading: &Reading, text: &str) -> Vec<Feature> {
    let mentions = reading.reader.terms(&Folded::new(text));
    let iris = work_terms(&mentions).filter(|term| !term.general).map(|term| term.iri.clone()).unique();
    iris.map(|iri| Feature { field: Field::Term, value: Some(iri) }).collect()
}

/// With their days, the latest first and the undated last.
fn latest(reading: &Reading, records: &[TermId]) -> Vec<(Option<Date>, TermId)> {
    let mut rows = Rows::of(&reading.view, records.iter().copied());
    let column = rows.join_optional(Column::SUBJECT, tb::DATE);
    let days = rows.values(column).map(|day| reading.text(day?).parse().ok());
    days.zip(rows.values(Column::SUBJECT).flatten()).k_largest(MOST_RECORDS).collect()
}
