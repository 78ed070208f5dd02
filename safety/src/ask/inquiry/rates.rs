//! An inquiry for a rate. The profile knows what to divide by, so it answers.

use tailboard_text::{Voltage, message, say};

use super::column::role;
use super::figures::Side;
use super::{Figure, Figures, Filter, Inquiry, Subject, Table, Test};
use crate::profile::{self, Ledger, OUTSIDE, OWN, ProfileFilter, Rate};
use crate::{Error, Result};

impl Table {
    pub(super) fn rates(&self, inquiry: &Inquiry) -> Result<Figures> {
        if self.subject != Subject::Violations || !inquiry.part.is_empty() {
            return Err(Error::Invalid(message!("只有违章才有违章率", "only violations have a rate")));
        }
        let (sides, under) = (inquiry.sides(), inquiry.only_bureau());
        let (single, alternatives): (Vec<_>, Vec<_>) =
            inquiry.filters.iter().partition(|filter| sides.is_empty() || filter.negated || filter.any_of.len() < 2);
        let filter = self.profile_filter(single.iter().copied())?;
        let scope = profile::scope(&self.reading, &filter)?;
        let query = format!("profile({})", serde_json::json!(scope.filter));
        let mut figures = Figures { query, sample: scope.sample, notes: scope.notes, ..Figures::default() };
        if alternatives.is_empty() {
            figures.total = figure(scope.violations, scope.rate);
        }
        let of_side = |side: &Side| self.profile_filter(single.iter().copied().chain(&side.filters));
        for side in &sides {
            let scope = profile::scope(&self.reading, &of_side(side)?)?;
            figures.lines.push(self.line(None, None, under, side, figure(scope.violations, scope.rate)));
        }
        // Two sides that share records, as a city and its county do, have no test of their gap.
        if let [first, second] = &sides[..]
            && let Ok(comparison) = profile::compare(&self.reading, &of_side(first)?, &of_side(second)?, None)
        {
            figures.notes.insert(0, comparison.summary);
        }
        if let Some(name) = inquiry.group_by.as_deref().filter(|_| sides.is_empty()) {
            let grouped = Some(self.column(name)?);
            for share in profile::breakdown(&self.reading, &filter, name, usize::MAX)?.distribution.shares {
                let figure = figure(share.count, share.rate);
                figures.lines.push(self.line(grouped, share.value.as_deref(), under, &Side::default(), figure));
            }
        }
        Ok(figures)
    }

    /// Whether the filters can all be applied to what is measured.
    pub fn can_analyse(&self, inquiry: &Inquiry) -> bool {
        let by_profile = self.subject == Subject::Violations && inquiry.measure.analysis().is_some();
        !by_profile || self.profile_filter(inquiry.filters.iter()).is_ok()
    }

    /// The same conditions as a profile takes them, which is only where it knows the inspections that pass them.
    pub fn profile_filter<'f>(&self, filters: impl Iterator<Item = &'f Filter>) -> Result<ProfileFilter> {
        let (mut found, outside) = (ProfileFilter::default(), self.outside()?);
        let own = outside.clone().map(|outside| self.complement(outside));
        let ledger = Ledger::of(&self.reading)?;
        for filter in filters {
            let value = filter.only_value();
            match (filter.column.as_str(), &filter.any_of[..]) {
                _ if Some(filter) == outside.as_ref() => found = found.with(role::OPERATING_UNIT, Some(OUTSIDE)),
                _ if Some(filter) == own.as_ref() => found = found.with(role::OPERATING_UNIT, Some(OWN)),
                _ if filter.negated => return Err(self.no_rate_by(filter)),
                _ if Some(filter) == self.serious().as_ref() => found.serious = true,
                (role::DATE, [Test::Period { from, to }]) if found.to.is_none() => {
                    (found.from, found.to) = (from.map(|day| day.to_string()), Some(to.to_string()));
                }
                (_, [Test::About(name)]) => found.terms.push(name.clone()),
                (role::VOLTAGE, _) if found.kilovolts.is_none() && filter.voltage().is_some() => {
                    found.kilovolts = filter.voltage().map(Voltage::kilovolts);
                }
                (role::BUREAU, _) if value.is_some() && found.bureau.is_none() => found.bureau = value.map(Into::into),
                (role::UNIT, _) if value.is_some() && found.unit.is_none() => found.unit = value.map(Into::into),
                (name, _) if value.is_some() && ledger.field(&self.reading, name).is_ok() => {
                    found = found.with(name, value);
                }
                _ => return Err(self.no_rate_by(filter)),
            }
        }
        Ok(found)
    }

    fn no_rate_by(&self, filter: &Filter) -> Error {
        let condition = self.filter_in_words(filter);
        Error::Invalid(say!(
            self.reading.language,
            "“{condition}”的检查次数未知，算不出违章率，也不能按它作分析",
            "the inspections for “{condition}” are not known, so there is no rate and no analysis by it"
        ))
    }
}

fn figure(records: usize, rate: Option<Rate>) -> Figure {
    Figure { value: rate.map(|rate| rate.value), records, whole: None, rate }
}
