//! Grades and briefings.

use async_graphql::{Context, Object, Result};
use tailboard_safety::Role;
use tailboard_safety::brief::{self, Briefing, IssuedBriefing};
use tailboard_safety::check::{self, TicketCheck};
use tailboard_safety::grade::{self, Grade, JobRequest};
use tailboard_safety::plans;
use tailboard_safety::regulations::{self, CitedClause};
use tailboard_text::Silent;

use super::call::Resolving;

#[derive(Default)]
pub(super) struct BriefingQueries;

#[Object]
impl BriefingQueries {
    /// The pre-job briefing: the grade, precedents, typical violations, accident causes and control measures.
    async fn brief(&self, ctx: &Context<'_>, job: JobRequest) -> Result<Briefing> {
        Ok(brief::brief(ctx.reading()?, &job, &Silent)?)
    }

    /// The briefing of a stored job, at its level in force.
    async fn brief_job(&self, ctx: &Context<'_>, job_id: String) -> Result<Briefing> {
        Ok(plans::brief_job(ctx.reading()?, &job_id, &Silent)?.1)
    }

    /// The safety measures that a ticket lacks for the hazards of its work. `job.text` is the whole ticket.
    async fn check(&self, ctx: &Context<'_>, job: JobRequest) -> Result<TicketCheck> {
        Ok(check::check(ctx.reading()?, &job, &Silent)?)
    }

    /// The clauses of the imported regulations that best match a question, some words or a number. At most 50.
    async fn clauses(
        &self,
        ctx: &Context<'_>,
        text: String,
        #[graphql(default = 5)] first: usize,
    ) -> Result<Vec<CitedClause>> {
        Ok(regulations::search(ctx.reading_first(first)?, &text, first)?)
    }

    /// The risk level alone. A job that cannot be graded is no error: `level` is null and `abstention` says why.
    async fn grade(&self, ctx: &Context<'_>, job: JobRequest) -> Result<Grade> {
        Ok(grade::grade(ctx.reading()?, &job, &Silent)?)
    }

    /// A briefing exactly as it was issued.
    async fn issued_briefing(&self, ctx: &Context<'_>, id: u64) -> Result<IssuedBriefing> {
        Ok(brief::issued(ctx.reading()?, id)?)
    }

    /// Issued briefings, latest first. Pass the last one's id as `before` for more.
    async fn issued_briefings(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 20)] first: usize,
        before: Option<u64>,
    ) -> Result<Vec<IssuedBriefing>> {
        Ok(brief::issued_briefings(ctx.reading_first(first)?, before, first)?)
    }
}

#[derive(Default)]
pub(super) struct BriefingMutations;

#[Object]
impl BriefingMutations {
    /// Makes a job's briefing and keeps it as it is. For editors.
    async fn issue_briefing(&self, ctx: &Context<'_>, job: JobRequest) -> Result<IssuedBriefing> {
        ctx.caller().actor.require(Role::Editor)?;
        let briefing = brief::brief(ctx.reading()?, &job, &Silent)?;
        ctx.change(|workspace, actor| brief::issue(workspace, actor, briefing))
    }

    /// Issues the briefing of a stored job, at its level in force. For editors.
    async fn issue_job_briefing(&self, ctx: &Context<'_>, job_id: String) -> Result<IssuedBriefing> {
        ctx.caller().actor.require(Role::Editor)?;
        let (job, briefing) = plans::brief_job(ctx.reading()?, &job_id, &Silent)?;
        ctx.change(|workspace, actor| plans::issue_for_job(workspace, actor, &job, briefing))
    }

    /// Marks an issued briefing as void. It stays on record. For editors.
    async fn void_briefing(&self, ctx: &Context<'_>, id: u64, reason: String) -> Result<IssuedBriefing> {
        ctx.change(|workspace, actor| plans::void_briefing(workspace, actor, id, &reason))
    }
}
