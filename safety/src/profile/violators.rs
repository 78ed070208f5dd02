//! Habitual and occasional violators by age band and qualification. Only aggregates leave this module.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::Date;
use oxrdf::{NamedNode, NamedNodeRef};
use rustc_hash::FxHashSet;
use tailboard_kg::TermId;
use tailboard_ontology::ns::{mint, record, tb};
use tailboard_text::say;

use super::selection::Selection;
use super::statistics::ratio;
use super::{PeopleCount, ViolatorGroup, Violators};
use crate::{Reading, graphs};

pub(super) const QUALIFIED: &str = "三种人";
pub(super) const UNQUALIFIED: &str = "非三种人";
const UNKNOWN: &str = "unknown";
/// Each band includes its lower edge.
const AGE_BANDS: [(i16, &str); 4] = [(0, "<30"), (30, "30-39"), (40, "40-49"), (50, "50+")];

/// What the roster says of one person.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Staff {
    pub birth_year: Option<i16>,
    pub qualification: Option<String>,
}

pub(super) fn staff_node(pseudonym: &str) -> NamedNode {
    mint(record::BASE, &format!("staff-{pseudonym}"))
}

/// Each violation with the pseudonym of each of its violators. `reading` must reach the restricted graphs.
pub(super) fn workers(reading: &Reading) -> impl Iterator<Item = (TermId, &str)> {
    let quads = reading.view.id(&graphs::workers()).map(|graph| reading.view.quads(None, None, None, Some(graph)));
    quads.into_iter().flatten().map(|[record, _, worker, _]| (record, reading.text(worker)))
}

impl Staff {
    /// The latest roster's row for a pseudonym. `reading` must reach the restricted graphs.
    pub fn of(reading: &Reading, pseudonym: &str) -> Option<Self> {
        let quads = reading.view.quads(Some(reading.view.id(&staff_node(pseudonym))?), None, None, None).collect_vec();
        let graphs = quads
            .iter()
            .map(|[.., graph]| *graph)
            .filter(|&graph| graphs::is_restricted(NamedNodeRef::new_unchecked(reading.text(graph)).into()));
        let latest = graphs.max_by_key(|&graph| graphs::import_of(reading.text(graph)))?;
        let value = |property: NamedNodeRef<'_>| {
            let found =
                quads.iter().find(|[_, held, _, graph]| *graph == latest && reading.text(*held) == property.as_str());
            found.map(|[_, _, value, _]| reading.text(*value))
        };
        Some(Self {
            birth_year: value(tb::BIRTH_YEAR).and_then(|year| year.parse().ok()),
            qualification: value(tb::QUALIFICATION).map(str::to_owned),
        })
    }
}

impl Selection<'_> {
    /// Over the last months of the period, which ends with the ledger at the latest.
    pub fn violators(&self) -> Option<Violators> {
        let (reading, settings) = (self.reading, &self.reading.workspace.settings().profiles);
        let (threshold, months, smallest_cell) =
            (settings.habitual_violations.get(), settings.habitual_months.get(), settings.smallest_cell);
        let end: Date = self.filter.to.iter().chain(&self.ledger.last_date).min()?.parse().ok()?;
        let start = end.checked_sub(i32::from(months).months()).ok()?.tomorrow().ok()?.to_string();
        let (from, to) = (start.max(self.filter.from.clone().unwrap_or_default()), end.to_string());
        let in_window = self.keep(&self.violations, tb::DATE, |date| from.as_str() <= date && date <= to.as_str());
        let (roster, in_window) = (reading.unrestricted(), FxHashSet::from_iter(in_window.iter().copied()));
        let named = workers(&roster).filter(|(record, _)| in_window.contains(record)).collect_vec();
        if named.is_empty() {
            return None;
        }
        let unattributed = in_window.len() - named.iter().map(|(record, _)| record).unique().count();
        let violations = named.into_iter().map(|(_, worker)| worker).counts();
        let (habitual, occasional): (Vec<_>, Vec<_>) =
            violations.into_iter().partition(|(_, count)| *count >= threshold);
        let staff = [habitual, occasional].map(|people| {
            people.iter().map(|(worker, _)| Staff::of(&roster, worker).unwrap_or_default()).collect_vec()
        });
        let [habitual, occasional] = staff.map(|staff| group(reading, &staff, end.year(), smallest_cell));
        let note = say!(
            reading.language,
            "习惯性违章人员指 {from} 至 {to} 间违章 {threshold} 次及以上的人，按工号识别；不是指“习惯性违章”这一类行为。少于 {smallest_cell} 人的格子，以及能推算出它们的格子，不显示。",
            "Habitual means a person, known by staff identifier, with {threshold} or more violations from {from} to {to}; it does not mean the routine kind of violation. Cells of fewer than {smallest_cell} people are hidden, with any that would give them away."
        );
        Some(Violators { threshold, from, to, smallest_cell, unattributed, habitual, occasional, note })
    }
}

fn group(reading: &Reading, staff: &[Staff], year: i16, smallest: usize) -> ViolatorGroup {
    let band = |staff: &Staff| {
        Some(AGE_BANDS.iter().rfind(|(lowest, _)| Some(*lowest) <= staff.birth_year.map(|born| year - born))?.1)
    };
    let cells = |usual: &[&str], values: Vec<Option<&str>>| {
        let mut counts: BTreeMap<&str, usize> = usual.iter().chain([&UNKNOWN]).map(|&value| (value, 0)).collect();
        values.into_iter().for_each(|value| *counts.entry(value.unwrap_or(UNKNOWN)).or_default() += 1);
        // Listing a rare qualification would show that somebody has it.
        let rare: usize = counts
            .extract_if(.., |value, count| *count < smallest && *value != UNKNOWN && !usual.contains(value))
            .map(|(_, count)| count)
            .sum();
        *counts.entry(UNKNOWN).or_default() += rare;
        let place =
            |value: &str| (value == UNKNOWN, usual.iter().position(|usual| *usual == value).unwrap_or(usize::MAX));
        let (values, counts): (Vec<_>, Vec<_>) = counts.into_iter().sorted_by_key(|(value, _)| place(value)).unzip();
        let cell = |(value, people): (&str, Option<usize>)| PeopleCount {
            value: value.to_owned(),
            label: label(reading, value),
            people,
            share: people.map(|people| ratio(people, staff.len())),
        };
        values.into_iter().zip(hide_small(&counts, smallest)).map(cell).collect()
    };
    ViolatorGroup {
        people: Some(staff.len()).filter(|&people| people == 0 || people >= smallest),
        by_age: cells(&AGE_BANDS.map(|(_, band)| band), staff.iter().map(band).collect()),
        by_qualification: cells(
            &[QUALIFIED, UNQUALIFIED],
            staff.iter().map(|staff| staff.qualification.as_deref()).collect(),
        ),
    }
}

/// Hides the small counts, zeros included. One hidden count would follow from the total, so the next smallest goes too.
fn hide_small(counts: &[usize], smallest: usize) -> Vec<Option<usize>> {
    let mut shown = counts.iter().map(|&count| (count >= smallest).then_some(count)).collect_vec();
    match counts.iter().filter(|&&count| count < smallest).collect_vec()[..] {
        ref hidden if hidden.iter().all(|&&count| count == 0) => return counts.iter().copied().map(Some).collect(),
        [_] => shown.iter_mut().filter(|count| count.is_some()).min().into_iter().for_each(|next| *next = None),
        _ => {}
    }
    shown
}

pub(super) fn label(reading: &Reading, value: &str) -> String {
    match value {
        UNKNOWN => say!(reading.language, "未知", "unknown"),
        QUALIFIED => say!(reading.language, "三种人", "holds a work-ticket role"),
        UNQUALIFIED => say!(reading.language, "非三种人", "no work-ticket role"),
        "<30" => say!(reading.language, "30岁以下", "under 30"),
        "50+" => say!(reading.language, "50岁及以上", "50 and over"),
        _ if AGE_BANDS.iter().any(|(_, band)| *band == value) => say!(reading.language, "{value}岁", "{value}"),
        _ => value.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::hide_small;

    #[test]
    fn no_small_count_follows_from_the_total() {
        assert_eq!(hide_small(&[9, 2, 30, 7], 5), [Some(9), None, Some(30), None]);
        assert_eq!(hide_small(&[9, 2, 0, 7], 5), [Some(9), None, None, Some(7)]);
        assert_eq!(hide_small(&[9, 0, 5], 5), [Some(9), Some(0), Some(5)]);
    }
}
