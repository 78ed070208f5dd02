//! Figures over the violation ledger. Each carries the filter that opens its records.

use async_graphql::{Context, Object, Result};
use tailboard_safety::bulletin::{Bulletin, bulletin};
use tailboard_safety::inspect::{VisitFilter, VisitPlan, inspect};
use tailboard_safety::profile::{
    self, BehaviourRanking, Breakdown, Comparison, Profile, ProfileFilter, ProfileRecords, UnitName,
};
use tailboard_text::Silent;

use super::call::Resolving;

/// What a pass over the whole ledger takes from a request's budget, as if it gave this many nodes.
const LEDGER_PASS: usize = 200;

#[derive(Default)]
pub(super) struct ProfileQueries;

#[Object]
impl ProfileQueries {
    /// The violation profile of the company, a bureau, a period or a kind of work.
    async fn profile(&self, ctx: &Context<'_>, #[graphql(default)] filter: ProfileFilter) -> Result<Profile> {
        Ok(profile::profile(ctx.reading_for(LEDGER_PASS)?, &filter)?)
    }

    /// Counts and rates by one field, such as `bureau`, `unit`, `month` or a factor.
    async fn breakdown(
        &self,
        ctx: &Context<'_>,
        by: String,
        #[graphql(default)] filter: ProfileFilter,
        #[graphql(default = 100)] first: usize,
    ) -> Result<Breakdown> {
        Ok(profile::breakdown(ctx.reading_first(first)?, &filter, &by, first)?)
    }

    /// Whole behaviours, commonest first, with quoted records.
    async fn commonest_violations(
        &self,
        ctx: &Context<'_>,
        #[graphql(default)] filter: ProfileFilter,
        #[graphql(default = 10)] first: usize,
    ) -> Result<BehaviourRanking> {
        Ok(profile::commonest_behaviours(ctx.reading_first(first)?, &filter, first)?)
    }

    /// The records behind a figure, given its `filter`, latest first.
    async fn profile_records(
        &self,
        ctx: &Context<'_>,
        #[graphql(default)] filter: ProfileFilter,
        #[graphql(default, desc = "Clean inspections too.")] inspections: bool,
        #[graphql(default = 20)] first: usize,
        after: Option<String>,
        #[graphql(default, desc = "Items to pass over. Unlike `after`, it shifts when the list changes.")] skip: usize,
    ) -> Result<ProfileRecords> {
        Ok(profile::records_page(
            ctx.reading_first(first)?,
            &filter,
            inspections,
            &ctx.paging(first, after, skip, "records"),
        )?)
    }

    /// Two rates and their difference with its interval, overall and within each kind of work.
    async fn compare_rates(
        &self,
        ctx: &Context<'_>,
        first: ProfileFilter,
        second: ProfileFilter,
        #[graphql(desc = "The field to compare within, in place of the work category.")] within: Option<String>,
    ) -> Result<Comparison> {
        Ok(profile::compare(ctx.reading_for(LEDGER_PASS)?, &first, &second, within.as_deref())?)
    }

    /// The rate from a day on, beside the rate before it.
    async fn compare_periods(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "As YYYY-MM-DD.")] date: String,
        #[graphql(default)] filter: ProfileFilter,
        within: Option<String>,
    ) -> Result<Comparison> {
        Ok(profile::compare_periods(ctx.reading_for(LEDGER_PASS)?, &filter, &date, within.as_deref())?)
    }

    /// The month's bulletin. `/bulletin/word` gives the same as a Word file.
    async fn bulletin(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "As YYYY-MM. By default, the ledger's last.")] month: Option<String>,
        bureau: Option<String>,
    ) -> Result<Bulletin> {
        Ok(bulletin(ctx.reading_for(5 * LEDGER_PASS)?, month.as_deref(), bureau.as_deref())?)
    }

    /// A day's planned jobs in the order in which to visit them, each with its reasons and what to look for.
    async fn inspect(&self, ctx: &Context<'_>, #[graphql(default)] filter: VisitFilter) -> Result<VisitPlan> {
        Ok(inspect(ctx.reading_for(5 * LEDGER_PASS)?, &filter, &Silent)?)
    }

    /// Every spelling of every bureau and contractor.
    async fn units(&self, ctx: &Context<'_>) -> Result<Vec<UnitName>> {
        Ok(profile::unit_names(ctx.reading_for(LEDGER_PASS)?)?)
    }
}
