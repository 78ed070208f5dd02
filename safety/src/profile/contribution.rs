//! The factors of the work, and how much each tells about violations.

use std::collections::BTreeMap;

use itertools::Itertools;
use tailboard_text::say;

use super::field::{Field, SEVERITY};
use super::rates::Tally;
use super::selection::{Selection, Values};
use super::statistics::{Information, ratio};
use super::{Contribution, ContributionTarget, Contributions, Distribution, LISTED_VALUES};

/// A row for each value of a factor, and a column for each value of the target.
type Table = Vec<Vec<usize>>;

impl Selection<'_> {
    /// Each factor's distribution, and their contributions.
    pub fn factors(&self) -> (Vec<Distribution>, Contributions) {
        let factors = self.ledger.attributes.iter().filter(|field| !field.is_finding(&self.reading.ontology));
        let tallied = factors.map(|field| (field, self.tally([field]))).collect_vec();
        let distributions = tallied.iter().map(|(field, tallies)| self.distribution_of(field, tallies, LISTED_VALUES));
        (distributions.collect(), self.contributions(&tallied))
    }

    fn contributions(&self, tallied: &[(&Field, BTreeMap<Values<1>, Tally>)]) -> Contributions {
        let reading = self.reading;
        let by_outcome = tallied.iter().map(|(field, tallies)| {
            let rates = tallies.iter().filter(|([value], _)| value.is_some()).filter_map(|(_, tally)| self.rate(tally));
            (*field, rates.map(|rate| vec![rate.count, rate.inspections - rate.count]).collect())
        });
        let by_outcome: Vec<(&Field, Table)> = by_outcome.collect();
        if varies(&by_outcome) {
            let sample = tallied.iter().map(|(_, tallies)| tallies.values().map(|tally| tally.inspections).sum()).max();
            let note = say!(
                reading.language,
                "目标：检查是否发现违章。这是关联，不是因果。",
                "Target: whether an inspection found a violation. This is association, not cause."
            );
            return self.ranked(ContributionTarget::Violated, note, sample.unwrap_or_default(), &by_outcome);
        }
        let severity = Field::Attribute(SEVERITY.into());
        let severities =
            self.count(&self.violations, [&severity]).into_iter().filter(|([value], _)| value.is_some()).collect_vec();
        let by_severity = tallied.iter().map(|(field, _)| {
            let counts = self.count(&self.violations, [field, &severity]);
            let values = counts.keys().filter_map(|[value, _]| value.as_ref()).dedup();
            let cell = |value: &String, severity: &Option<String>| {
                counts.get(&[Some(value.clone()), severity.clone()]).copied().unwrap_or(0)
            };
            (
                *field,
                values.map(|value| severities.iter().map(|([severity], _)| cell(value, severity)).collect()).collect(),
            )
        });
        let by_severity: Vec<(&Field, Table)> = by_severity.collect();
        if varies(&by_severity) {
            let note = say!(
                reading.language,
                "没有可对照的无违章检查，无法分析违章是否发生；目标改为违章级别。这是关联，不是因果。",
                "There are no clean inspections to compare with, so occurrence cannot be analysed. Target: severity. This is association, not cause."
            );
            return self.ranked(
                ContributionTarget::Severity,
                note,
                severities.iter().map(|(_, count)| count).sum(),
                &by_severity,
            );
        }
        let note = if tallied.is_empty() {
            say!(
                reading.language,
                "记录中没有作业因素；导入时可用 --factor 指定列。",
                "The records have no factors. `--factor COLUMN` names one at import."
            )
        } else {
            say!(
                reading.language,
                "无法分析：既没有有违章和无违章的检查可对照，也没有不同的违章级别。",
                "Nothing to analyse: there are neither inspections with and without a violation, nor different severities."
            )
        };
        Contributions { target: None, note, records: 0, factors: Vec::new() }
    }

    fn ranked(
        &self,
        target: ContributionTarget,
        note: String,
        records: usize,
        tables: &[(&Field, Table)],
    ) -> Contributions {
        let contribution = |(field, table): &(&Field, Table)| {
            let found = Information::of(table);
            Contribution {
                name: field.filter_name(),
                label: field.label(self.reading),
                records: found.records,
                values: table.iter().filter(|row| row.iter().any(|&count| count > 0)).count(),
                information: found.observed,
                normalised: 0.0,
                by_chance: found.by_chance,
                // A column that is filled in on a few rows would otherwise lead by its noise.
                corrected: (found.observed - found.by_chance).max(0.0) * ratio(found.records, records),
                corrected_share: 0.0,
                clear: found.p_value() < 0.05,
            }
        };
        let mut factors =
            tables.iter().map(contribution).sorted_by(|a, b| b.corrected.total_cmp(&a.corrected)).collect_vec();
        let (information, corrected) =
            factors.iter().fold((0.0, 0.0), |(a, b), factor| (a + factor.information, b + factor.corrected));
        let part = |value: f64, sum: f64| if sum > 0.0 { value / sum } else { 0.0 };
        for factor in &mut factors {
            (factor.normalised, factor.corrected_share) =
                (part(factor.information, information), part(factor.corrected, corrected));
        }
        Contributions { target: Some(target), note, records, factors }
    }
}

/// Whether the target takes two values among the records of any factor.
fn varies(tables: &[(&Field, Table)]) -> bool {
    tables.iter().any(|(_, table)| !table.iter().flat_map(|row| row.iter().positions(|&count| count > 0)).all_equal())
}
