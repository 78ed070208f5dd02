//! People's decisions on what the models proposed.

use async_graphql::{Context, InputObject, Object, Result};
use tailboard_safety::analyse::{self, Analysis, CauseDecision};
use tailboard_safety::extract::Extraction;
use tailboard_safety::profile::BehaviourMatch;
use tailboard_safety::records::Verdict;
use tailboard_safety::review::{
    self, Adopted, MentionDecision, NewTypical, ReviewKind, ReviewQueue, TypicalDecision, UncoveredBehaviour,
};
use tailboard_safety::{Actor, Role, Workspace};
use tailboard_text::{Progress, Span};

use super::call::Resolving;
use super::tasks::TaskNode;

/// Words of a text, in Unicode code points, end exclusive.
#[derive(InputObject)]
struct SpanInput {
    start: usize,
    end: usize,
}

/// A person's word on one cause of an accident. Accepting a cause that was not proposed adds it.
#[derive(InputObject)]
struct CauseDecisionInput {
    /// By IRI, code or name.
    cause: String,
    verdict: Verdict,
    /// The words that support an accepted cause. Without any, the proposed evidence stands.
    #[graphql(default)]
    evidence: Vec<SpanInput>,
}

#[derive(Default)]
pub(super) struct ReviewQueries;

#[Object]
impl ReviewQueries {
    /// Entities, merges and causes that await review, least certain first. Decided items leave it.
    async fn review_queue(
        &self,
        ctx: &Context<'_>,
        kind: Option<ReviewKind>,
        #[graphql(default = 20)] first: usize,
        after: Option<String>,
        #[graphql(default, desc = "Items to pass over. Unlike `after`, it shifts when the list changes.")] skip: usize,
    ) -> Result<ReviewQueue> {
        Ok(review::queue(ctx.reading_first(first)?, kind, &ctx.paging(first, after, skip, "items"))?)
    }

    /// Recurring behaviours that no typical violation covers, commonest first.
    async fn uncovered_behaviours(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 20)] first: usize,
    ) -> Result<Vec<UncoveredBehaviour>> {
        Ok(review::uncovered(ctx.reading_first(first)?, first)?)
    }
}

#[derive(Default)]
pub(super) struct ReviewMutations;

#[Object]
impl ReviewMutations {
    /// Decides one item of the review queue, and gives its id back. For editors.
    async fn review(
        &self,
        ctx: &Context<'_>,
        id: String,
        verdict: Verdict,
        #[graphql(desc = "Accepts an entity as this type in place of the proposed one.")] as_type: Option<String>,
    ) -> Result<String> {
        ctx.change(|workspace, actor| review::decide(workspace, actor, &id, verdict, as_type.as_deref()))?;
        Ok(id)
    }

    /// Starts looking for words to merge into terms, which then await review. For editors.
    async fn find_merges(&self, ctx: &Context<'_>) -> Result<TaskNode> {
        ctx.caller().actor.require(Role::Editor)?;
        let find = |workspace: &Workspace, actor: &Actor, progress: &dyn Progress| {
            review::find_merges(&workspace.read(actor)?, progress)
        };
        Ok(TaskNode(ctx.caller().start("merges", find)?))
    }

    /// Accepts, rejects or adds entities of one record. For editors.
    async fn review_entities(
        &self,
        ctx: &Context<'_>,
        record: String,
        decisions: Vec<MentionDecision>,
    ) -> Result<Extraction> {
        ctx.change(|workspace, actor| review::decide_mentions(workspace, actor, &record, &decisions))
    }

    /// Accepts, rejects or adds typical violations of one record. Later matching learns from it. For editors.
    async fn review_violations(
        &self,
        ctx: &Context<'_>,
        record: String,
        decisions: Vec<TypicalDecision>,
    ) -> Result<Vec<BehaviourMatch>> {
        ctx.change(|workspace, actor| review::decide_typical(workspace, actor, &record, &decisions))
    }

    /// Makes an uncovered behaviour a typical violation. `undo` takes it back. For editors.
    async fn adopt_behaviour(&self, ctx: &Context<'_>, typical: NewTypical) -> Result<Adopted> {
        ctx.change(|workspace, actor| review::adopt(workspace, actor, &typical))
    }

    /// Accepts, rejects or adds causes of one accident. For editors.
    async fn review_causes(
        &self,
        ctx: &Context<'_>,
        record: String,
        decisions: Vec<CauseDecisionInput>,
    ) -> Result<Analysis> {
        let decision = |CauseDecisionInput { cause, verdict, evidence }| {
            let evidence = evidence.into_iter().map(|SpanInput { start, end }| Span { start, end }).collect();
            CauseDecision { cause, verdict, evidence }
        };
        let decisions: Vec<_> = decisions.into_iter().map(decision).collect();
        ctx.change(|workspace, actor| analyse::decide(workspace, actor, &record, &decisions))
    }
}
