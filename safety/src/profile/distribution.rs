//! Violations and rates by the values of a field.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::field::{CODE, Field};
use super::rates::Tally;
use super::selection::{Selection, Values};
use super::statistics::ratio;
use super::{Distribution, LISTED_VALUES, Share, TOP};

impl Selection<'_> {
    pub fn distribution(&self, field: &Field, limit: usize) -> Distribution {
        self.distribution_of(field, &self.tally([field]), limit)
    }

    /// Severities, problem types, violation types and the commonest codes.
    pub fn findings(&self) -> Vec<Distribution> {
        let fields = self.ledger.attributes.iter().filter(|field| field.is_finding(&self.reading.ontology));
        let distribution = |field: &Field| {
            let mut tallies = self.tally([field]);
            if field.name() != CODE {
                return self.distribution_of(field, &tallies, LISTED_VALUES);
            }
            let uncoded = tallies.remove(&[None]).unwrap_or_default().violations;
            let codes = self.distribution_of(field, &tallies, TOP);
            Distribution { others: codes.others + uncoded, ..codes }
        };
        fields.map(distribution).collect()
    }

    pub fn share(&self, field: &Field, value: Option<&str>, tally: &Tally) -> Share {
        Share {
            value: value.map(str::to_owned),
            label: field.value_label(self.reading, value),
            count: tally.violations,
            share: ratio(tally.violations, self.violations.len()),
            rate: self.rate(tally),
            rank: None,
            filter: self.narrowed(field, value),
        }
    }

    /// Places are listed by rank, and by name when there is none, so that a share never passes for a ranking.
    pub fn distribution_of(&self, field: &Field, tallies: &BTreeMap<Values<1>, Tally>, limit: usize) -> Distribution {
        let rankable =
            |(value, tally): (&Values<1>, &Tally)| self.rate(tally).filter(|rate| !rate.small && value[0].is_some());
        let rates =
            tallies.iter().filter_map(rankable).map(|rate| rate.value).sorted_by(|a, b| b.total_cmp(a)).collect_vec();
        let rank = |entry| {
            Some(1 + rates.partition_point(|&other| Some(other) > rankable(entry).map(|rate| rate.value)))
                .filter(|_| rates.len() > 1 && rankable(entry).is_some())
        };
        let is_place = matches!(field, Field::Bureau | Field::County | Field::Unit);
        let ranked = tallies.iter().map(|entry| (rank(entry), entry));
        let mut ranked = ranked.sorted_by_key(|(rank, (_, tally))| {
            (rank.filter(|_| is_place).unwrap_or(usize::MAX), Reverse(tally.violations))
        });
        let shares = ranked
            .by_ref()
            .take(limit)
            .map(|(rank, ([value], tally))| Share { rank, ..self.share(field, value.as_deref(), tally) });
        let mut shares = shares.collect_vec();
        let codes = self
            .reading
            .ontology
            .code_list(field.name())
            .filter(|list| list.codes.iter().any(|code| code.rank.is_some()));
        shares.sort_by_cached_key(|share| {
            let severity = codes
                .map(|list| share.value.as_ref().and_then(|value| list.read_cell(value)?.rank).unwrap_or(u32::MAX));
            let by_name = (is_place || *field == Field::Month)
                .then(|| (share.rank.filter(|_| is_place).unwrap_or(usize::MAX), share.value.clone()));
            (share.value.is_none(), severity, by_name)
        });
        let others = ranked.map(|(_, (_, tally))| tally.violations).sum();
        Distribution { name: field.filter_name(), label: field.label(self.reading), shares, others }
    }
}
