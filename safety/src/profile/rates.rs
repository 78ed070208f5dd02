//! What a rate divides by: imported totals where they cover a record's bureau and month, and else the inspections
//! that the ledger lists.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_kg::{Column, TermId};
use tailboard_ontology::ns::tb;
use tailboard_text::say;

use super::Rate;
use super::field::Field;
use super::ledger::{difference, intersection, sorted};
use super::resolve::days;
use super::selection::{Selection, Values};
use super::statistics::{ratio, wilson};
use super::totals::Total;

/// The counts of one group.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub violations: usize,
    /// Those of them whose inspections are known.
    pub rated: usize,
    pub inspections: usize,
    /// Whether any of the inspections come from imported totals.
    pub by_totals: bool,
}

impl Selection<'_> {
    /// Violations and inspections for each combination of values.
    pub fn tally<const N: usize>(&self, fields: [&Field; N]) -> BTreeMap<Values<N>, Tally> {
        let mut tallies: BTreeMap<Values<N>, Tally> = BTreeMap::new();
        let violations = self.count(&self.violations, fields);
        let mut add = |counts: &BTreeMap<Values<N>, usize>, part: fn(&mut Tally) -> &mut usize| {
            counts.iter().for_each(|(values, count)| *part(tallies.entry(values.clone()).or_default()) += count);
        };
        add(&violations, |tally| &mut tally.violations);
        if fields.iter().any(|field| field.is_finding(&self.reading.ontology)) {
            return tallies;
        }
        let rows_serve = fields.iter().all(|field| self.ledger.on_clean.contains(&field.property()));
        let (inspections, inspected) =
            if rows_serve { (&self.inspections[..], &self.inspected_violations[..]) } else { (&[][..], &[][..]) };
        let totals = self.usable_totals(fields);
        if totals.is_empty() {
            add(&self.count(inspections, fields), |tally| &mut tally.inspections);
            // In a log of inspections these are the violations already counted.
            let recounted = (inspected.len() < self.violations.len()).then(|| self.count(inspected, fields));
            add(recounted.as_ref().unwrap_or(&violations), |tally| &mut tally.rated);
            return tallies;
        }
        let covered = self.covered(totals.iter().map(|(total, _)| *total));
        let rated = sorted(intersection(&self.violations, &covered).into_iter().chain(inspected.iter().copied()));
        add(&self.count(&rated, fields), |tally| &mut tally.rated);
        add(&self.count(&difference(inspections, &covered), fields), |tally| &mut tally.inspections);
        for (total, values) in totals {
            let tally = tallies.entry(values).or_default();
            tally.inspections += total.inspections;
            tally.by_totals = true;
        }
        tallies
    }

    /// The violations that the rate of the whole selection counts.
    pub fn rated_violations(&self) -> Vec<TermId> {
        let covered = self.covered(self.usable_totals([]).iter().map(|(total, _)| *total));
        sorted(intersection(&self.violations, &covered).into_iter().chain(self.inspected_violations.iter().copied()))
    }

    /// The totals that lie wholly within the selection and wholly within one group, each with that group.
    fn usable_totals<const N: usize>(&self, fields: [&Field; N]) -> Vec<(&Total, Values<N>)> {
        if !self.filter.terms.is_empty() || self.filter.kilovolts.is_some() {
            return Vec::new();
        }
        let by_unit = fields.into_iter().chain(self.conditions.iter().map(|(field, _)| field)).contains(&Field::Unit);
        let is_whole_month = |month: &str| {
            days(month).is_ok_and(|(first, last)| [first, last].iter().all(|day| self.is_in_period(&day.to_string())))
        };
        let whole_months: FxHashSet<&str> = self
            .ledger
            .totals
            .iter()
            .map(|total| total.month.as_str())
            .unique()
            .filter(|month| self.ledger.spans(month) && is_whole_month(month))
            .collect();
        let usable = self.ledger.totals.iter().filter_map(|total| {
            // Contractors' totals count the same inspections as bureaus' do.
            (whole_months.contains(total.month.as_str()) && (by_unit || !total.is_contractor)).then_some(())?;
            let stored = |field: &Field| {
                let counties = total.includes.iter().filter(move |_| matches!(field, Field::Bureau | Field::County));
                Some(counties.map(String::as_str).chain([total.stored(field)?]).collect_vec())
            };
            for (field, wanted) in &self.conditions {
                stored(field)?
                    .iter()
                    .all(|stored| wanted.as_ref().is_some_and(|wanted| self.meets(field, stored, wanted)))
                    .then_some(())?;
            }
            let values = fields.map(|field| {
                stored(field)?
                    .into_iter()
                    .map(|stored| self.value(field, stored))
                    .all_equal_value()
                    .ok()
                    .map(str::to_owned)
            });
            values.iter().all(Option::is_some).then_some((total, values))
        });
        let mut usable = usable.collect_vec();
        if usable.iter().any(|(total, _)| total.is_contractor) {
            usable.retain(|(total, _)| total.is_contractor);
        }
        usable
    }

    /// The records whose place and month some totals, all of one kind, count the inspections of.
    fn covered<'t>(&self, totals: impl Iterator<Item = &'t Total> + Clone) -> Vec<TermId> {
        let cells = totals.clone().flat_map(|total| {
            total.includes.iter().chain([&total.holder]).map(|place| (place.as_str(), total.month.as_str()))
        });
        let cells: FxHashSet<_> = cells.collect();
        let by_contractor = totals.clone().any(|total| total.is_contractor);
        let mut rows = self.rows(&self.records);
        let [places, dates] = [if by_contractor { tb::UNIT } else { tb::BUREAU }, tb::DATE]
            .map(|property| rows.join(Column::SUBJECT, property));
        let mut names: FxHashMap<TermId, &str> = FxHashMap::default();
        let mut is_covered = |place: TermId, date: TermId| {
            let name = *names.entry(place).or_insert_with(|| self.ledger.units.name(self.reading.text(place)));
            cells.contains(&(name, self.value(&Field::Month, self.reading.text(date))))
        };
        let [records, places, dates] = [Column::SUBJECT, places, dates].map(|column| rows.values(column).flatten());
        itertools::izip!(records, places, dates)
            .filter(|&(_, place, date)| is_covered(place, date))
            .map(|(record, ..)| record)
            .collect()
    }

    /// None without inspections, and where a ledger lists more violations than there were inspections.
    pub fn rate(&self, tally: &Tally) -> Option<Rate> {
        let (count, inspections) = (tally.rated, tally.inspections);
        (inspections > 0 && count <= inspections).then(|| {
            let (low, high) = wilson(count, inspections);
            let small = inspections < self.reading.workspace.settings().profiles.small_sample;
            Rate { count, inspections, value: ratio(count, inspections), low, high, small }
        })
    }

    /// What to know about the rate of the whole selection.
    pub fn rate_notes(&self, tally: &Tally) -> Vec<String> {
        let (reading, Tally { rated, inspections, .. }) = (self.reading, *tally);
        let unrated = tally.violations - rated;
        let mut notes = Vec::new();
        match self.rate(tally) {
            None if rated > inspections => notes.push(say!(reading.language,
                "违章记录（{rated} 条）多于检查次数（{inspections} 次），无法计算违章率；请核对导入的检查总数。",
                "There are more violations ({rated}) than inspections ({inspections}), so there is no rate. Check the imported totals.")),
            None if self.ledger.has_inspections() => notes.push(say!(reading.language,
                "这一范围的检查次数未知，只给占比，不给违章率，也不排名。",
                "The inspections in this scope are not known, so there are shares but no rates and no ranking.")),
            None => notes.push(say!(reading.language,
                "台账只有违章、没有检查总数，只给占比，不给违章率，也不排名。可用 tailboard import totals 导入检查总数。",
                "The ledger lists only violations, so there are shares but no rates and no ranking. `tailboard import totals` adds the inspections.")),
            Some(rate) => {
                if tally.by_totals {
                    notes.push(say!(reading.language,
                        "违章率的分母取自导入的检查总数，每条违章记录按一次有违章的检查计。",
                        "Rates divide by the imported totals, and take each violation record as one inspection with a violation."));
                }
                if unrated > 0 {
                    notes.push(say!(reading.language,
                        "{unrated} 条违章所在单位或月份的检查次数未知，未计入违章率。",
                        "{unrated} violations are of units or months whose inspections are not known, and are in no rate."));
                }
                if rate.small {
                    notes.push(say!(reading.language, "只有 {inspections} 次检查，样本太小。", "Only {inspections} inspections: a small sample."));
                }
            }
        }
        notes
    }
}
