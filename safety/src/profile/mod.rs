//! Violation profiles: counts, rates, factors, behaviours, trends and gaps, each derived from the stored records.
//!
//! Nothing here is stored, so nothing can be stale: a call selects records with a [`ProfileFilter`] and counts them
//! with the store's counting operator. The latest whole profiles stay in memory until a commit changes what they read.

mod answer;
mod behaviours;
mod compare;
mod contribution;
mod crews;
mod distribution;
mod field;
mod filter;
mod gaps;
mod graph;
pub(crate) mod import;
mod ledger;
mod rates;
mod resolve;
mod selection;
mod sheets;
pub mod statistics;
mod terms;
#[cfg(test)]
mod tests;
mod totals;
mod trend;
mod units;
mod violators;

use std::hash::{BuildHasher, Hash, Hasher};

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use tailboard_text::Silent;

pub use self::answer::*;
pub use self::behaviours::{
    Behaviour, BehaviourCount, BehaviourMatch, Typical, behaviours, behaviours_of, count_behaviours, match_behaviours,
};
pub use self::compare::{compare, compare_groups, compare_periods};
pub(crate) use self::crews::{Crews, OPERATING_UNIT, OUTSIDE, OUTSOURCED, OWN};
pub(crate) use self::field::Field;
pub use self::filter::{AttributeFilter, ProfileFilter};
pub use self::graph::with_profile_graph;
pub(crate) use self::graph::{is_named_in, is_named_in_cypher};
pub(crate) use self::ledger::{Ledger, field_order};
pub(crate) use self::resolve::days;
use self::selection::Selection;
pub(crate) use self::units::Units;
use crate::paging::Paging;
use crate::{Reading, Result, Role, records};

const BEHAVIOURS: usize = 10;
/// How many codes, key terms and company-wide behaviours a profile lists.
const TOP: usize = 5;
/// The values that a distribution lists before it sums up the rest.
const LISTED_VALUES: usize = 50;
/// How many filtered profiles are kept for each language and kind of reader, beside the company's.
const KEPT_PROFILES: u64 = 17;

/// A filter as the argument of an index. Its voltage is a float, so it is hashed as written out.
struct Hashed<'a>(&'a ProfileFilter);

impl Hash for Hashed<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        format!("{:?}", self.0).hash(state);
    }
}

/// The whole profile of the records that `filter` selects.
pub fn profile(reading: &Reading, filter: &ProfileFilter) -> Result<Profile> {
    let place = (*filter != ProfileFilter::default()).then(|| FxBuildHasher.hash_one(Hashed(filter)) % KEPT_PROFILES);
    // A reader is not shown the violators of a part, and so must never get an editor's profile.
    let key = format!("{} {} {place:?}", reading.language.tag(), reading.actor.role > Role::Reader);
    let kept =
        reading.index_with(&key, &Hashed(filter), &Silent, |reading, filter, _| count_profile(reading, filter.0));
    Ok(Profile::clone(&*kept?))
}

fn count_profile(reading: &Reading, filter: &ProfileFilter) -> Result<Profile> {
    let selection = Selection::new(reading, filter)?;
    let is_part = selection.filter.bureau.is_some() || selection.filter.unit.is_some();
    let everyone = ProfileFilter { bureau: None, unit: None, ..selection.filter.clone() };
    let company = is_part.then(|| Selection::new(reading, &everyone)).transpose()?;
    let key_terms = terms::Documents::new(company.as_ref().unwrap_or(&selection)).key_terms(&selection);
    let contrast = |company: Selection<'_>| -> Result<_> {
        let behaviours = company.behaviours(&count_behaviours(reading, &company.violations), TOP)?;
        let distinctive_terms = selection.distinctive_terms(&company);
        Ok(CompanyContrast { violations: company.violations.len(), behaviours, distinctive_terms })
    };
    let counted = count_behaviours(reading, &selection.violations);
    let (factors, contributions) = selection.factors();
    Ok(Profile {
        scope: selection.scope(),
        bureaus: selection.distribution(&Field::Bureau, LISTED_VALUES),
        factors,
        findings: selection.findings(),
        contributions,
        behaviours: selection.behaviours(&counted, BEHAVIOURS)?,
        key_terms,
        company: company.map(contrast).transpose()?,
        violators: selection.violators_to_show(),
        trend: selection.trend(),
        gaps: selection.gaps(&counted),
    })
}

/// The count and the rate of what `filter` selects.
pub fn scope(reading: &Reading, filter: &ProfileFilter) -> Result<ProfileScope> {
    Ok(Selection::new(reading, filter)?.scope())
}

/// The violations that `filter` selects.
pub(crate) fn violations(reading: &Reading, filter: &ProfileFilter) -> Result<Vec<tailboard_kg::TermId>> {
    Ok(Selection::new(reading, filter)?.violations)
}

/// The violations that `filter` selects, month by month.
pub fn trend(reading: &Reading, filter: &ProfileFilter) -> Result<Trend> {
    Ok(Selection::new(reading, filter)?.trend())
}

/// The violations and rates for each value of one field: `bureau`, `county`, `unit`, `month` or any attribute.
pub fn breakdown(reading: &Reading, filter: &ProfileFilter, by: &str, limit: usize) -> Result<Breakdown> {
    let selection = Selection::new(reading, filter)?;
    let field = selection.ledger.field(reading, by)?;
    Ok(Breakdown { scope: selection.scope(), distribution: selection.distribution(&field, limit) })
}

/// The `limit` commonest behaviours among the violations that `filter` selects.
pub fn commonest_behaviours(reading: &Reading, filter: &ProfileFilter, limit: usize) -> Result<BehaviourRanking> {
    let selection = Selection::new(reading, filter)?;
    let behaviours = selection.behaviours(&count_behaviours(reading, &selection.violations), limit)?;
    Ok(BehaviourRanking { scope: selection.scope(), behaviours })
}

/// The violations behind a figure; with `inspections`, every record that its rate was counted among.
pub fn records(
    reading: &Reading,
    filter: &ProfileFilter,
    inspections: bool,
    skip: usize,
    limit: usize,
) -> Result<ProfileRecords> {
    records_page(reading, filter, inspections, &Paging { after: None, skip, first: limit })
}

/// As [`records`], from a cursor on.
pub fn records_page(
    reading: &Reading,
    filter: &ProfileFilter,
    inspections: bool,
    paging: &Paging,
) -> Result<ProfileRecords> {
    let selection = Selection::new(reading, filter)?;
    let all = if inspections { &selection.records } else { &selection.violations };
    let (page, page_info) = records::page(reading, all, paging)?;
    let records = page.into_iter().map(|record| reading.record(reading.text(record))).try_collect()?;
    Ok(ProfileRecords { scope: selection.scope(), total: all.len(), records, page_info })
}

/// The names by which a filter can choose a bureau or a unit, each with the name that it stands for.
pub fn unit_names(reading: &Reading) -> Result<Vec<UnitName>> {
    Ok(Ledger::of(reading)?.units.names())
}

pub(crate) fn has_inspections(reading: &Reading) -> Result<bool> {
    Ok(Ledger::of(reading)?.has_inspections())
}

pub(crate) fn units(reading: &Reading) -> Result<std::sync::Arc<Units>> {
    Ok(Ledger::of(reading)?.units.clone())
}

/// A name or alias of a bureau or a unit.
#[derive(Clone, Debug, PartialEq, serde::Serialize, async_graphql::SimpleObject)]
pub struct UnitName {
    pub spelling: String,
    pub name: String,
    /// Whether it is a filter's `bureau`. If not, it is a `unit`.
    pub is_bureau: bool,
}
