//! What every profile needs to know of the ledger as a whole, worked out again only when that changes.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};
use oxrdf::{Literal, NamedNode, NamedNodeRef};
use tailboard_kg::{Column, Rows, TermId};
use tailboard_ontology::ns::{cell, field, mint, tb, unmint};
use tailboard_text::fold;

use super::field::Field;
use super::totals::{Total, totals};
use super::units::{Units, listed};
use super::{Crews, OUTSOURCED};
use crate::records::RecordKind;
use crate::{Reading, Result, graphs};

/// A ledger of violations has the odd row that says 无. One with fewer clean rows than one in this many is still such a
/// ledger, and no log of inspections.
const RAREST_CLEAN: usize = 50;
/// An import with fewer rows than this may be part of a log though it has no clean row.
const TELLING_IMPORT: usize = 30;

/// Lists of records are sorted.
pub(crate) struct Ledger {
    pub records: Vec<TermId>,
    pub violations: Vec<TermId>,
    /// The records of logs that list every inspection, clean or not.
    pub inspections: Vec<TermId>,
    /// The seven factors, then other coded fields and `--factor` columns; only those that a record has.
    pub attributes: Vec<Field>,
    /// The properties that clean inspections have too. Grouping by any other would give rates of 100%.
    pub on_clean: Vec<NamedNode>,
    pub units: Arc<Units>,
    pub crews: Arc<Crews>,
    pub(super) totals: Vec<Total>,
    /// The months that have any record, as YYYY-MM.
    pub months: BTreeSet<String>,
    pub last_date: Option<String>,
    pub undated: usize,
}

impl Ledger {
    pub fn of(reading: &Reading) -> Result<Arc<Self>> {
        reading.index(Self::new)
    }

    /// Whether a log or any totals give a rate something to divide by.
    pub fn has_inspections(&self) -> bool {
        !self.inspections.is_empty() || !self.totals.is_empty()
    }

    /// Whether a month lies between the ledger's first and last. Outside them, no violation means none imported.
    pub fn spans(&self, month: &str) -> bool {
        self.months
            .first()
            .zip(self.months.last())
            .is_some_and(|(first, last)| (first.as_str()..=last).contains(&month))
    }

    fn new(reading: &Reading) -> Result<Self> {
        let records = reading.records(RecordKind::Violation);
        let violations = intersection(&records, &reading.subjects(tb::VIOLATED, &Literal::from(true)));
        let inspections = inspections(reading, &records, &violations)?;
        let clean = difference(&inspections, &violations);
        let is_on = |records: &[TermId], property: &NamedNode| {
            let having =
                reading.view.id(property).into_iter().flat_map(|id| reading.view.triples(None, Some(id), None));
            !records.is_empty()
                && having.map(|[subject, ..]| subject).any(|subject| records.binary_search(&subject).is_ok())
        };
        let fields = reading.summary(coded_fields)?;
        let attributes = fields.0.iter().filter(|field| is_on(&records, &field.property())).cloned();
        let attributes = attributes.unique_by(|field| field.name().to_owned());
        let mut attributes =
            attributes.sorted_by_key(|field| (field_order(field.name()), field.name().to_owned())).collect_vec();
        let own = [tb::BUREAU, tb::UNIT, tb::DATE, tb::WORK, tb::KILOVOLTS].map(NamedNode::from);
        let on_clean =
            attributes.iter().map(Field::property).chain(own).filter(|property| is_on(&clean, property)).collect();

        let [bureaus, crew_units, dates] =
            [tb::BUREAU, tb::UNIT, tb::DATE].map(|property| commonest_first(reading, &records, property));
        let mut units = Units::new(&listed(reading), &bureaus, &crew_units);
        let totals = totals(reading, &mut units);
        let (units, crews) = (Arc::new(units), Crews::of(reading)?);
        let has_outside_unit = crew_units.iter().any(|unit| crews.is_outside_unit(&units, unit));
        attributes.retain(|field| has_outside_unit || *field != Field::Operator(tb::UNIT.into()));
        let months = dates.iter().filter_map(|date| date.get(..7)).map(str::to_owned).collect();
        let last_date = dates.iter().max().map(|&date| date.to_owned());
        let mut dated = Rows::of(&reading.view, records.iter().copied());
        dated.join(Column::SUBJECT, tb::DATE);
        let undated = records.len().saturating_sub(dated.len());
        Ok(Self {
            records,
            violations,
            inspections,
            attributes,
            on_clean,
            units,
            crews,
            totals,
            months,
            last_date,
            undated,
        })
    }
}

/// The coded fields that anything has, then the ways to infer outside crews.
#[derive(PartialEq)]
struct CodedFields(Vec<Field>);

fn coded_fields(reading: &Reading) -> Result<CodedFields> {
    let names = reading.view.properties().filter_map(|property| unmint(field::BASE, reading.text(property)));
    let inferred = operator_sources(reading)?.into_iter().map(Field::Operator);
    Ok(CodedFields(names.map(Field::Attribute).chain(inferred).collect()))
}

/// The properties from which outside crews can be inferred, the surest first.
fn operator_sources(reading: &Reading) -> Result<Vec<NamedNode>> {
    let phrasebook = &reading.ontology.phrasebook;
    let cue = phrasebook.cues("ask-column").find(|cue| cue.means.as_deref() == Some(OUTSOURCED));
    let header = phrasebook.regex(&format!("^{}$", cue.cloned().unwrap_or_default().alternatives()))?;
    let kept = reading.view.properties().filter_map(|property| unmint(cell::BASE, reading.text(property)));
    let telling = kept.filter(|name| header.is_match(&fold(name))).sorted().map(|name| mint(cell::BASE, &name));
    Ok(telling.chain([tb::UNIT.into()]).collect())
}

/// The order in which analysts expect the usual fields; others follow.
pub(crate) fn field_order(name: &str) -> usize {
    const USUAL: &str = "operating_unit task_source work_category specialty voltage risk_level working_mode severity problem_type violation_type";
    USUAL.split(' ').position(|usual| usual == name).unwrap_or(usize::MAX)
}

fn commonest_first<'a>(reading: &'a Reading, records: &[TermId], property: NamedNodeRef<'_>) -> Vec<&'a str> {
    let mut rows = Rows::of(&reading.view, records.iter().copied());
    let column = rows.join(Column::SUBJECT, property);
    let groups = rows
        .count_by(&[column])
        .into_iter()
        .filter_map(|group| Some((Reverse(group.count), reading.text(group.key[0]?))));
    groups.sorted().map(|(_, text)| text).collect()
}

/// Every record but those that only ledgers of violations supplied.
fn inspections(reading: &Reading, records: &[TermId], violations: &[TermId]) -> Result<Vec<TermId>> {
    let is_log = |rows: &[TermId]| difference(rows, violations).len() * RAREST_CLEAN >= rows.len();
    if records.len() == violations.len() {
        return Ok(Vec::new());
    }
    let clean = Outline::of(reading, &difference(records, violations));
    let (mut in_logs, mut in_ledgers) = (Vec::new(), Vec::new());
    for entry in reading.imports()?.into_iter().filter(|entry| !entry.undone) {
        let Some(graph) = reading.view.id(graphs::rows(entry.id).as_ref()) else { continue };
        let supplied =
            reading.view.quads(None, None, None, Some(graph)).map(|[record, ..]| record).dedup().collect_vec();
        let supplied = intersection(&supplied, records);
        let is_small = entry.records < TELLING_IMPORT;
        let of_a_log = is_log(&supplied) || is_small && Outline::of(reading, &supplied).continues(&clean);
        if of_a_log { &mut in_logs } else { &mut in_ledgers }.extend(supplied);
    }
    let only_in_ledgers = difference(&sorted(in_ledgers), &sorted(in_logs));
    let rest = difference(records, &only_in_ledgers);
    Ok(if is_log(&rest) { rest } else { Vec::new() })
}

/// The months of some records, and which of a log's usual columns they fill.
struct Outline<'a> {
    months: BTreeSet<&'a str>,
    columns: BTreeSet<&'static str>,
}

impl<'a> Outline<'a> {
    fn of(reading: &'a Reading, records: &[TermId]) -> Self {
        let is_filled = |property: &NamedNodeRef<'_>| !commonest_first(reading, records, *property).is_empty();
        let columns = [tb::DATE, tb::BUREAU, tb::UNIT, tb::WORK].into_iter().filter(is_filled);
        Self {
            months: commonest_first(reading, records, tb::DATE).into_iter().filter_map(|day| day.get(..7)).collect(),
            columns: columns.map(NamedNodeRef::as_str).collect(),
        }
    }

    /// Whether a few rows with no clean one could be one more day of a log. Counted in a month of their own, they
    /// would give it a rate of 100%.
    fn continues(&self, log: &Self) -> bool {
        self.months.is_subset(&log.months) && self.columns == log.columns
    }
}

pub(super) fn sorted(records: impl IntoIterator<Item = TermId>) -> Vec<TermId> {
    records.into_iter().sorted_unstable().dedup().collect()
}

pub(super) fn intersection(a: &[TermId], b: &[TermId]) -> Vec<TermId> {
    let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
    if few.len() * 16 < many.len() {
        return few.iter().copied().filter(|record| many.binary_search(record).is_ok()).collect();
    }
    a.iter().merge_join_by(b, Ord::cmp).filter_map(EitherOrBoth::both).map(|(record, _)| *record).collect()
}

pub(super) fn difference(a: &[TermId], b: &[TermId]) -> Vec<TermId> {
    a.iter().merge_join_by(b, Ord::cmp).filter_map(EitherOrBoth::just_left).copied().collect()
}
