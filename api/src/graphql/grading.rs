//! Work plans, overruling, and what grading knows beyond one job's level.

use async_graphql::{Context, Object, Result};
use tailboard_safety::Role;
use tailboard_safety::grade::{self, InvolvedEquipment, JobRequest, Precedent, RuleEntry, SimilarTerm};
use tailboard_safety::plans::{self, Job, OverruleRequest, Overruling, OverrulingFilter, Plan, PlanEntry, PlanFilter};
use tailboard_safety::records::Verdict;
use tailboard_text::Silent;

use super::call::Resolving;
use super::imports::{FileInput, MappingInput};
use super::tasks::TaskNode;

#[derive(Default)]
pub(super) struct GradingQueries;

#[Object]
impl GradingQueries {
    /// A stored work plan, or else the latest, at the levels in force. Ungradable rows and rows declared too mild come first.
    async fn plan(&self, ctx: &Context<'_>, id: Option<u64>, #[graphql(default)] filter: PlanFilter) -> Result<Plan> {
        let reading = ctx.reading_for(1000)?;
        Ok(plans::planned(reading, id, &Silent)?.filtered(reading, &filter)?)
    }

    /// The stored work plans, the latest first.
    async fn plans(&self, ctx: &Context<'_>) -> Result<Vec<PlanEntry>> {
        Ok(plans::stored_plans(ctx.reading_for(100)?)?)
    }

    /// A stored job, with its level in force and its history. A plan's row and an overruling give its id.
    async fn planned_job(&self, ctx: &Context<'_>, id: String) -> Result<Job> {
        Ok(plans::job(ctx.reading()?, &id)?)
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
        Ok(plans::overrulings(ctx.reading_first(first)?, &filter, before, first)?)
    }
}

#[derive(Default)]
pub(super) struct GradingMutations;

#[Object]
impl GradingMutations {
    /// Gives one job a level, a row of the grading table or a correction. A lowering waits for a second account. For editors.
    async fn overrule(&self, ctx: &Context<'_>, input: OverruleRequest) -> Result<Overruling> {
        ctx.change(|workspace, actor| plans::overrule(workspace, actor, &input))
    }

    /// Confirms or refuses another account's overruling that awaits one. For editors.
    async fn review_overruling(&self, ctx: &Context<'_>, id: u64, verdict: Verdict) -> Result<Overruling> {
        ctx.change(|workspace, actor| plans::review_overruling(workspace, actor, id, verdict))
    }

    /// Takes an overruling back. Only its author may take back one that made a job more severe. For editors.
    async fn withdraw_overruling(&self, ctx: &Context<'_>, id: u64) -> Result<Overruling> {
        ctx.change(|workspace, actor| plans::withdraw_overruling(workspace, actor, id))
    }

    /// Stores a finished job as a graded one, at its level in force, and gives the import's id for `undo`. For editors.
    async fn make_precedent(&self, ctx: &Context<'_>, job_id: String) -> Result<u64> {
        ctx.change(|workspace, actor| plans::make_precedent(workspace, actor, &job_id, &Silent))
    }

    /// Takes a plan off the list. Its jobs' overrulings and briefings stay on record. For editors.
    async fn remove_plan(&self, ctx: &Context<'_>, id: u64) -> Result<PlanEntry> {
        ctx.change(|workspace, actor| plans::remove_plan(workspace, actor, id))
    }

    /// Starts grading each row of a work plan; the task's `plan` has the outcome. Only editors may `keep` it.
    async fn grade_plan(
        &self,
        ctx: &Context<'_>,
        file: FileInput,
        #[graphql(default)] mapping: MappingInput,
        #[graphql(default, desc = "Store it. It revises a plan of the same file name with which it shares a job.")]
        keep: bool,
        #[graphql(desc = "Store it as a revision of this plan.")] revises: Option<u64>,
    ) -> Result<TaskNode> {
        let keep = keep || revises.is_some();
        ctx.caller().actor.require(if keep { Role::Editor } else { Role::Reader })?;
        let (source, mapping, caller) = (file.source()?, mapping.mapping()?, ctx.caller().clone());
        let task = ctx.caller().start("plan", move |workspace, actor, progress| {
            if !keep {
                return plans::grade_plan(&caller.reading()?, &source, &mapping, progress);
            }
            let stored = plans::keep_plan(workspace, actor, &source, &mapping, revises)?;
            plans::planned(&caller.reading()?, Some(stored.id), progress)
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
