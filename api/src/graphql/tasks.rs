//! Background tasks.

use std::sync::Arc;

use async_graphql::{Context, Object, Result, SimpleObject};
use tailboard_safety::calendar::instant;
use tailboard_safety::grade::Replay;
use tailboard_safety::import::ImportReport;
use tailboard_safety::plans::Plan;

use super::call::Resolving;
use crate::tasks::{Task, TaskState};

pub(super) struct TaskNode(pub Arc<Task>);

/// How far a task's present stage has come.
#[derive(SimpleObject)]
struct TaskProgress {
    stage: String,
    done: u64,
    /// Zero if it is not known.
    total: u64,
}

/// Why a task failed.
#[derive(SimpleObject)]
struct TaskError {
    /// One of the codes that errors carry.
    code: String,
    message: String,
}

/// Long work in the background. Ask for it again until its state is not `RUNNING`.
#[Object(name = "Task")]
impl TaskNode {
    async fn id(&self) -> &str {
        &self.0.id
    }

    async fn what(&self) -> &str {
        &self.0.what
    }

    async fn owner(&self) -> &str {
        &self.0.owner
    }

    /// As an RFC 3339 instant.
    async fn started(&self) -> String {
        instant(self.0.started)
    }

    async fn state(&self) -> TaskState {
        self.0.state()
    }

    async fn progress(&self) -> TaskProgress {
        let (stage, done, total) = self.0.progress();
        TaskProgress { stage, done, total }
    }

    async fn error(&self) -> Option<TaskError> {
        self.0.error().map(|error| TaskError { code: error.code.to_owned(), message: error.message.clone() })
    }

    /// The outcome of `importRecords` or `importKnowledge`.
    async fn import_report(&self) -> Option<&ImportReport> {
        self.0.result()
    }

    /// Another name for `importReport`.
    async fn knowledge_report(&self) -> Option<&ImportReport> {
        self.0.result()
    }

    /// Another name for `importReport`.
    async fn concept_report(&self) -> Option<&ImportReport> {
        self.0.result()
    }

    /// The outcome of `gradePlan`.
    async fn plan(&self) -> Option<&Plan> {
        self.0.result()
    }

    /// The outcome of `replayGrades`.
    async fn replay(&self) -> Option<&Replay> {
        self.0.result()
    }

    /// The outcome of `findMerges`: how many await review.
    async fn merges_found(&self) -> Option<usize> {
        self.0.result().copied()
    }
}

#[derive(Default)]
pub(super) struct TaskQueries;

#[Object]
impl TaskQueries {
    /// Your recent tasks, or everyone's for an admin, latest first. A restart forgets them.
    async fn tasks(&self, ctx: &Context<'_>) -> Vec<TaskNode> {
        ctx.caller().tasks().into_iter().map(TaskNode).collect()
    }

    /// One of `tasks`.
    async fn task(&self, ctx: &Context<'_>, id: String) -> Result<TaskNode> {
        Ok(TaskNode(ctx.caller().task(&id)?))
    }
}

#[derive(Default)]
pub(super) struct TaskMutations;

#[Object]
impl TaskMutations {
    /// Asks one of your tasks to stop. One that has already committed stays done.
    async fn cancel_task(&self, ctx: &Context<'_>, id: String) -> Result<TaskNode> {
        let task = ctx.caller().task(&id)?;
        task.cancel();
        Ok(TaskNode(task))
    }
}
