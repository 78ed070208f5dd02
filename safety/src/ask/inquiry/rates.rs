//! An inquiry for a rate. The profile knows what to divide by, so it answers.

use tailboard_ontology::{Kind, Term};
use tailboard_text::message;

use super::column::{ColumnKind, role};
use super::figures::Side;
use super::{Figure, Figures, Filter, Inquiry, Subject, Table, Test};
use crate::profile::{self, OUTSIDE, OWN, ProfileFilter, Rate};
use crate::{Error, Result};

/// Work, equipment and places select inspections. Gear, documents and single steps select what was found.
pub(crate) fn names_work(term: &Term) -> bool {
    !matches!(term.kind, Kind::Gear | Kind::Document | Kind::Action)
}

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
        for side in &sides {
            let scope =
                profile::scope(&self.reading, &self.profile_filter(single.iter().copied().chain(&side.filters))?)?;
            figures.lines.push(self.line(None, None, under, side, figure(scope.violations, scope.rate)));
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

    fn profile_filter<'f>(&self, filters: impl Iterator<Item = &'f Filter>) -> Result<ProfileFilter> {
        let (mut found, outside) = (ProfileFilter::default(), self.outside()?);
        let own = outside.clone().map(|outside| self.complement(outside));
        for filter in filters {
            let column = self.column(&filter.column)?;
            match (column.name.as_str(), &filter.any_of[..]) {
                _ if Some(filter) == outside.as_ref() => found = found.with(role::OPERATING_UNIT, Some(OUTSIDE)),
                _ if Some(filter) == own.as_ref() => found = found.with(role::OPERATING_UNIT, Some(OWN)),
                _ if filter.negated => return Err(self.no_rate_by(filter)),
                _ if Some(filter) == self.serious().as_ref() => found.serious = true,
                (role::DATE, [Test::Period { from, to }]) if found.to.is_none() => {
                    (found.from, found.to) = (from.map(|day| day.to_string()), Some(to.to_string()));
                }
                (role::TEXT, [Test::Words(words)]) => found.mentions.extend(words.first().cloned()),
                (role::WORK, [Test::Words(words)]) => found.terms.extend(words.first().cloned()),
                (name, [Test::Values(names)]) if names.len() == 1 && column.kind != ColumnKind::Links => {
                    found = found.with(name, Some(&names[0]));
                }
                _ => return Err(self.no_rate_by(filter)),
            }
        }
        Ok(found)
    }

    fn no_rate_by(&self, filter: &Filter) -> Error {
        let condition = self.filter_in_words(filter);
        Error::Invalid(message!(
            "“{condition}”的检查次数未知，算不出违章率",
            "the inspections for “{condition}” are not known, so there is no rate"
        ))
    }
}

fn figure(records: usize, rate: Option<Rate>) -> Figure {
    Figure { value: rate.map(|rate| rate.value), records, whole: None, rate }
}
