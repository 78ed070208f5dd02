//! Work plans, overruling, and what grading knows beyond one job's level.

use async_graphql::{Context, Object, Result};
use tailboard_safety::Role;
use tailboard_safety::grade::{
    self, InvolvedEquipment, JobRequest, OverruleRequest, Overruling, OverrulingFilter, Plan, PlanFilter, Precedent,
    RuleEntry, SimilarTerm,
};
use tailboard_safety::records::Verdict;
use tailboard_text::Silent;

use super::call::Resolving;
use super::imports::{FileInput, MappingInput};
use super::tasks::TaskNode;

#[derive(Default)]
pub(super) struct GradingQueries;

#[Object]
impl GradingQueries {
    /// The work plan that the workspace keeps, graded now. Ungradable rows and rows declared too mild come first.
    async fn plan(&self, ctx: &Context<'_>, #[graphql(default)] filter: PlanFilter) -> Result<Plan> {
        let reading = ctx.reading_for(1000)?;
        Ok(grade::planned(reading, &Silent)?.filtered(reading, &filter)?)
    }

    /// Graded jobs like this one, with what matches and what differs.
    async fn similar_jobs(
        &self,
        ctx: &Context<'_>,
        job: JobRequest,
        #[graphql(default = 10)] first: usize,
    ) -> Result<Vec<Precedent>> {
        Ok(grade::similar_jobs(ctx.reading_first(first)?, &job, first, &Silent)?)
    }

    /// Terms that are used in work as this one is.
    async fn similar_terms(
        &self,
        ctx: &Context<'_>,
        term: String,
        #[graphql(default = 10)] first: usize,
    ) -> Result<Vec<SimilarTerm>> {
        Ok(grade::similar_terms(ctx.reading_first(first)?, &term, first, &Silent)?)
    }

    /// The recorded links of a device. They are not the live topology of the grid.
    async fn involved_equipment(
        &self,
        ctx: &Context<'_>,
        device: String,
        station: Option<String>,
    ) -> Result<InvolvedEquipment> {
        Ok(grade::involved_equipment(ctx.reading_for(100)?, &device, station.as_deref())?)
    }

    /// The grading rules in force.
    async fn rules(&self, ctx: &Context<'_>) -> Result<Vec<RuleEntry>> {
        Ok(grade::rules(ctx.reading_for(ctx.reading()?.ontology.rules.len())?)?)
    }

    /// Levels that people set in place of the system's, latest first. Pass the last one's id as `before` for more.
    async fn overrulings(
        &self,
        ctx: &Context<'_>,
        #[graphql(default)] filter: OverrulingFilter,
        #[graphql(default = 20)] first: usize,
        before: Option<u64>,
    ) -> Result<Vec<Overruling>> {
        let all = grade::overrulings(ctx.reading_first(first)?, &filter)?.into_iter();
        Ok(all.filter(|held| before.is_none_or(|before| held.id < before)).take(first).collect())
    }
}

#[derive(Default)]
pub(super) struct GradingMutations;

#[Object]
impl GradingMutations {
    /// Sets a job's level with a reason. A level below the rule floor waits for a second account. For editors.
    async fn overrule(&self, ctx: &Context<'_>, input: OverruleRequest) -> Result<Overruling> {
        ctx.change(|workspace, actor| grade::overrule(workspace, actor, &input, &Silent))
    }

    /// Confirms or refuses another account's overruling below the floor. For editors.
    async fn review_overruling(&self, ctx: &Context<'_>, id: u64, verdict: Verdict) -> Result<Overruling> {
        ctx.change(|workspace, actor| grade::review_overruling(workspace, actor, id, verdict))
    }

    /// Starts grading each row of a work plan; the task's `plan` has the outcome. Only editors may `keep` it.
    async fn grade_plan(
        &self,
        ctx: &Context<'_>,
        file: FileInput,
        #[graphql(default)] mapping: MappingInput,
        #[graphql(default, desc = "Make it the workspace's plan, in place of the last.")] keep: bool,
    ) -> Result<TaskNode> {
        ctx.caller().actor.require(if keep { Role::Editor } else { Role::Reader })?;
        let (source, mapping, caller) = (file.source()?, mapping.mapping()?, ctx.caller().clone());
        let task = ctx.caller().start("plan", move |workspace, actor, progress| {
            let plan = grade::grade_plan(&caller.reading()?, &source, &mapping, progress)?;
            if keep {
                grade::keep_plan(workspace, actor, &source, &mapping)?;
            }
            Ok(plan)
        });
        Ok(TaskNode(task?))
    }

    /// Starts grading the workspace's own jobs from their predecessors alone; the task's `replay` has the outcome.
    async fn replay_grades(&self, ctx: &Context<'_>, from: Option<String>, to: Option<String>) -> Result<TaskNode> {
        let caller = ctx.caller().clone();
        let task = ctx.caller().start("replay", move |_, _, progress| {
            grade::replay(&caller.reading()?, from.as_deref(), to.as_deref(), progress)
        });
        Ok(TaskNode(task?))
    }
}
