//! The causes of accidents.

use async_graphql::{Context, Object, Result};
use tailboard_safety::analyse::{self, AccidentFilter, Analysis, CauseCounts, CauseGroup, CausePair, Grouping, select};

use super::call::Resolving;

#[derive(Default)]
pub(super) struct AccidentQueries;

#[Object]
impl AccidentQueries {
    /// The causes in a report's text, each with its sentences. Nothing is stored.
    async fn analyze(
        &self,
        ctx: &Context<'_>,
        text: String,
        #[graphql(default = true)] models: bool,
    ) -> Result<Analysis> {
        ctx.within_time(|reading, clock| analyse::analyse(reading, &text, models, clock))
    }

    /// The causes of the stored accidents, commonest first.
    async fn cause_counts(&self, ctx: &Context<'_>, #[graphql(default)] filter: AccidentFilter) -> Result<CauseCounts> {
        let reading = ctx.reading_for(100)?;
        Ok(analyse::commonest(reading, &select(reading, &filter)?))
    }

    /// The same within each kind of work, equipment, accident type or period.
    async fn cause_counts_by(
        &self,
        ctx: &Context<'_>,
        grouping: Grouping,
        #[graphql(default)] filter: AccidentFilter,
    ) -> Result<Vec<CauseGroup>> {
        let reading = ctx.reading_for(1000)?;
        Ok(analyse::commonest_by(reading, &select(reading, &filter)?, grouping))
    }

    /// Causes that appear in the same reports, beside what chance would give. It shows no causation.
    async fn causes_together(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "One cause of every pair, by IRI, code or name.")] cause: Option<String>,
        #[graphql(default)] filter: AccidentFilter,
        #[graphql(default = 20)] first: usize,
    ) -> Result<Vec<CausePair>> {
        let reading = ctx.reading_first(first)?;
        let mut pairs = analyse::together(reading, &select(reading, &filter)?, cause.as_deref())?;
        pairs.truncate(first);
        Ok(pairs)
    }
}
