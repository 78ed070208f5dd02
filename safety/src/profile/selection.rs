//! The records that a filter selects, and counting them by field.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use oxrdf::{LiteralRef, NamedNodeRef};
use rustc_hash::FxHashMap;
use tailboard_kg::{Column, Rows, TermId};
use tailboard_ontology::Kind;
use tailboard_ontology::ns::tb;
use tailboard_text::{Folded, Voltage, say};

use super::field::{Field, SEVERITY};
use super::ledger::{Ledger, difference, intersection, sorted};
use super::statistics::ratio;
use super::{BehaviourCount, BehaviourShare, ProfileFilter, ProfileScope, Violators};
use crate::extract::work_terms;
use crate::records::RecordKind;
use crate::{Reading, Result, Role};

/// A value of each field counted by; none where the records have none.
pub(super) type Values<const N: usize> = [Option<String>; N];

/// Lists of records are sorted.
pub(super) struct Selection<'a> {
    pub reading: &'a Reading,
    pub ledger: Arc<Ledger>,
    /// Resolved.
    pub filter: ProfileFilter,
    /// The filter's conditions on the work inspected, but for period, terms and voltage.
    pub conditions: Vec<(Field, Option<String>)>,
    /// The rows on such work, clean or not.
    pub records: Vec<TermId>,
    /// Those with a violation of the kind asked for.
    pub violations: Vec<TermId>,
    /// The rows that stand for one inspection each, and the violations among them.
    pub inspections: Vec<TermId>,
    pub inspected_violations: Vec<TermId>,
}

impl<'a> Selection<'a> {
    pub fn new(reading: &'a Reading, filter: &ProfileFilter) -> Result<Self> {
        Self::among(reading, filter, &Ledger::of(reading)?.records)
    }

    /// As `new`, from a list that is known to hold every record that the filter selects.
    pub fn among(reading: &'a Reading, filter: &ProfileFilter, candidates: &[TermId]) -> Result<Self> {
        let ledger = Ledger::of(reading)?;
        let filter = ledger.resolve(reading, filter)?;
        let own = [(Field::Bureau, &filter.bureau), (Field::Unit, &filter.unit), (Field::Behaviour, &filter.behaviour)];
        let mut conditions =
            own.into_iter().filter(|(_, name)| name.is_some()).map(|(field, name)| (field, name.clone())).collect_vec();
        for condition in &filter.attributes {
            conditions.push((ledger.field(reading, &condition.name)?, condition.value.clone()));
        }
        let findings = conditions.extract_if(.., |(field, _)| field.is_finding(&reading.ontology)).collect_vec();
        let mut this = Self {
            reading,
            ledger,
            filter,
            conditions,
            records: Vec::new(),
            violations: Vec::new(),
            inspections: Vec::new(),
            inspected_violations: Vec::new(),
        };
        this.records = this.choose_records(candidates.to_vec());
        this.violations = this.choose_violations(&findings);
        let needed = this.conditions.iter().map(|(field, _)| field.property());
        let needed = needed
            .chain(this.filter.terms.first().map(|_| tb::WORK.into()))
            .chain(this.filter.kilovolts.map(|_| tb::KILOVOLTS.into()));
        let mut needed = needed.chain(this.filter.from.iter().chain(&this.filter.to).map(|_| tb::DATE.into()));
        if needed.all(|property| this.ledger.on_clean.contains(&property)) {
            this.inspections = intersection(&this.records, &this.ledger.inspections);
            this.inspected_violations = intersection(&this.violations, &this.inspections);
        }
        if this.filter.rated {
            this.violations = this.rated_violations();
        }
        Ok(this)
    }

    fn choose_records(&self, mut records: Vec<TermId>) -> Vec<TermId> {
        for (field, value) in &self.conditions {
            records = self.having(&records, field, value.as_deref());
        }
        if self.filter.from.is_some() || self.filter.to.is_some() {
            records = self.keep(&records, tb::DATE, |date| self.is_in_period(date));
        }
        if let Some(voltage) = self.filter.kilovolts.map(Voltage::from_kilovolts) {
            records = self.keep(&records, tb::KILOVOLTS, |stored| {
                stored.parse().is_ok_and(|kilovolts| Voltage::from_kilovolts(kilovolts) == voltage)
            });
        }
        self.filter.terms.iter().fold(records, |records, term| self.on_work(&records, term))
    }

    /// A record that states its work is chosen by that alone. Only violations have a description, so choosing by
    /// descriptions too would raise every rate.
    fn on_work(&self, records: &[TermId], term: &str) -> Vec<TermId> {
        let (reading, vocabulary) = (self.reading, &self.reading.ontology.vocabulary);
        let about = intersection(records, &sorted(reading.about(RecordKind::Violation, term)));
        let covered = vocabulary.covered_by(term);
        let by_description = self.keep(&about, tb::WORK, |work| {
            !work_terms(&reading.reader.terms(&Folded::new(work)))
                .any(|found| covered.iter().any(|term| term.iri == found.iri))
        });
        let mut found = difference(&about, &by_description);
        if vocabulary.get(term).is_some_and(|term| term.kind == Kind::Mode) {
            let is_mode = |stored: &str| vocabulary.named(stored).is_some_and(|mode| vocabulary.is_a(&mode.iri, term));
            found.extend(self.keep(records, Field::Attribute("working_mode".into()).property().as_ref(), is_mode));
        }
        sorted(found)
    }

    fn choose_violations(&self, findings: &[(Field, Option<String>)]) -> Vec<TermId> {
        let (reading, ontology) = (self.reading, &self.reading.ontology);
        let mut found = intersection(&self.records, &self.ledger.violations);
        for (field, value) in findings {
            found = self.having(&found, field, value.as_deref());
        }
        if self.filter.serious {
            let is_serious = |stored: &str| {
                ontology.code_list(SEVERITY).and_then(|list| list.read_cell(stored)).is_some_and(|code| code.serious)
            };
            found = self.keep(&found, Field::Attribute(SEVERITY.into()).property().as_ref(), is_serious);
        }
        for term in &self.filter.mentions {
            let named = intersection(&found, &sorted(reading.mentioning(RecordKind::Violation, term)));
            // A record with only a code names nothing, but its typical violation may be about that one thing.
            let coded = self.keep(&found, tb::TYPICAL, |iri| {
                ontology.typical_violation(iri).is_some_and(
                    |typical| matches!(&typical.objects[..], [only] if ontology.vocabulary.is_a(only, term)),
                )
            });
            found = sorted(named.into_iter().chain(coded));
        }
        found
    }

    pub fn is_in_period(&self, date: &str) -> bool {
        self.filter.from.as_deref().is_none_or(|from| from <= date)
            && self.filter.to.as_deref().is_none_or(|to| date <= to)
    }

    /// Whether a stored text meets a condition. A bureau or a unit takes in those below it.
    pub fn meets(&self, field: &Field, stored: &str, wanted: &str) -> bool {
        match field {
            Field::Bureau | Field::Unit => self.ledger.units.is_within(self.ledger.units.name(stored), wanted),
            _ => self.value(field, stored) == wanted,
        }
    }

    pub fn value<'s>(&'s self, field: &Field, stored: &'s str) -> &'s str {
        self.ledger.value(self.reading, field, stored, self.filter.bureau.as_deref())
    }

    fn having(&self, records: &[TermId], field: &Field, wanted: Option<&str>) -> Vec<TermId> {
        if let (Field::Behaviour, Some(id)) = (field, wanted) {
            let typical = self.reading.subjects(tb::TYPICAL, NamedNodeRef::new_unchecked(id));
            return intersection(
                records,
                &sorted(typical.into_iter().chain(self.reading.subjects(tb::FINDING, LiteralRef::from(id)))),
            );
        }
        let kept = self.keep(records, field.property().as_ref(), |stored| {
            wanted.is_none_or(|wanted| self.meets(field, stored, wanted))
        });
        if wanted.is_some() { kept } else { difference(records, &kept) }
    }

    /// The records with a value of `property` that passes.
    pub fn keep(&self, records: &[TermId], property: NamedNodeRef<'_>, passes: impl Fn(&str) -> bool) -> Vec<TermId> {
        let mut rows = self.rows(records);
        let column = rows.join(Column::SUBJECT, property);
        rows.filter(column, |value| passes(self.reading.text(value)));
        rows.values(Column::SUBJECT).flatten().dedup().collect()
    }

    pub fn rows(&self, records: &[TermId]) -> Rows<'a> {
        Rows::of(&self.reading.view, records.iter().copied())
    }

    /// How many of some records have each combination of values.
    pub fn count<const N: usize>(&self, records: &[TermId], fields: [&Field; N]) -> BTreeMap<Values<N>, usize> {
        let mut rows = self.rows(records);
        let columns = fields.map(|field| rows.join_optional(Column::SUBJECT, field.property().as_ref()));
        let mut known: FxHashMap<(usize, TermId), &str> = FxHashMap::default();
        let mut counts: FxHashMap<[Option<&str>; N], usize> = FxHashMap::default();
        for group in rows.count_by(&columns) {
            let value = |at: usize| {
                group.key[at]
                    .map(|id| *known.entry((at, id)).or_insert_with(|| self.value(fields[at], self.reading.text(id))))
            };
            *counts.entry(std::array::from_fn(value)).or_default() += group.count as usize;
        }
        counts.into_iter().map(|(values, count)| (values.map(|value| value.map(str::to_owned)), count)).collect()
    }

    /// This filter, narrowed to one value of a field.
    pub fn narrowed(&self, field: &Field, value: Option<&str>) -> ProfileFilter {
        match (field, value) {
            (Field::Bureau, Some(bureau)) if Some(bureau) != self.ledger.units.top(self.filter.bureau.as_deref()) => {
                ProfileFilter { bureau: Some(bureau.to_owned()), ..self.filter.clone() }
            }
            (Field::Bureau, _) => self.filter.with(Field::County.name(), value),
            _ => self.filter.with(&field.filter_name(), value),
        }
    }

    /// A reader gets the violators of the whole ledger only. Two answers about nearly the same people, such as those
    /// for two periods a day apart, would differ by one person and so give away that person's age and qualification.
    pub fn violators_to_show(&self) -> Option<Violators> {
        let may_see = self.reading.actor.role > Role::Reader || self.filter == ProfileFilter::default();
        may_see.then(|| self.violators())?
    }

    /// The first and last date of the records, and how many have none.
    pub fn dates(&self) -> (Option<(&'a str, &'a str)>, usize) {
        let mut rows = self.rows(&self.records);
        let column = rows.join(Column::SUBJECT, tb::DATE);
        let dates =
            rows.count_by(&[column]).into_iter().filter_map(|group| group.key[0]).map(|date| self.reading.text(date));
        (dates.minmax().into_option(), self.records.len() - rows.len())
    }

    pub fn scope(&self) -> ProfileScope {
        let reading = self.reading;
        let (dates, undated) = self.dates();
        let tally = self.tally([]).remove(&[]).unwrap_or_default();
        let rate = self.rate(&tally);
        let mut notes = self.rate_notes(&tally);
        if self.records.is_empty() {
            notes = vec![say!(
                reading.language,
                "没有记录。没有记录不等于没有风险。",
                "No records. That does not mean no risk."
            )];
        }
        let has_period = self.filter.from.is_some() || self.filter.to.is_some();
        let left_out = if has_period { self.ledger.undated } else { 0 };
        if left_out > 0 {
            notes.push(say!(
                reading.language,
                "台账中有 {left_out} 条记录没有日期，不属于任何时段。",
                "{left_out} records of the ledger have no date, and are in no period."
            ));
        }
        if self.filter.serious {
            let list = reading.ontology.code_list(SEVERITY);
            let all = intersection(&self.records, &self.ledger.violations);
            let is_known = |stored: &str| list.is_some_and(|list| list.read_cell(stored).is_some());
            let unknown =
                all.len() - self.keep(&all, Field::Attribute(SEVERITY.into()).property().as_ref(), is_known).len();
            if unknown > 0 {
                notes.push(say!(
                    reading.language,
                    "另有 {unknown} 条违章的级别未填或不在代码表中，可能也属严重违章。",
                    "{unknown} more violations have no severity that the code list knows, and may be serious too."
                ));
            }
        }
        ProfileScope {
            conditions: self.ledger.describe(reading, &self.filter),
            from: self.filter.from.clone().or(dates.map(|(first, _)| first.to_owned())),
            to: self.filter.to.clone().or(dates.map(|(_, last)| last.to_owned())),
            filter: self.filter.clone(),
            records: self.records.len(),
            violations: self.violations.len(),
            undated,
            rate,
            sample: !self.keep(&self.records, tb::SAMPLE, |_| true).is_empty(),
            notes,
        }
    }

    /// The first `limit` of this selection's counted behaviours, with shares and examples.
    pub fn behaviours(&self, counted: &[BehaviourCount<'_>], limit: usize) -> Result<Vec<BehaviourShare>> {
        let share = |counted: &BehaviourCount<'_>| {
            Ok(BehaviourShare {
                behaviour: counted.describe(self.reading)?,
                share: ratio(counted.records.len(), self.violations.len()),
                filter: self.with_behaviour(counted.id),
            })
        };
        counted.iter().take(limit).map(share).collect()
    }

    pub fn with_behaviour(&self, id: &str) -> ProfileFilter {
        match &self.filter.behaviour {
            Some(own) if own != id => self.filter.with(Field::Behaviour.name(), Some(id)),
            _ => ProfileFilter { behaviour: Some(id.to_owned()), ..self.filter.clone() },
        }
    }
}
