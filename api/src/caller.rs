//! What a handler works with.

use std::any::Any;
use std::future::{Ready, ready};
use std::sync::Arc;

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpMessage, HttpRequest};
use tailboard_kg::Interrupt;
use tailboard_safety::{Actor, Reading, Result, Workspace};
use tailboard_text::{Language, Progress, message};

use crate::app::State;
use crate::lane::Lane;
use crate::tasks::Task;
use crate::{ApiError, ServerOptions};

/// Who made a request, and the ways to run a use case for them off the worker threads.
///
/// A handler takes it as an argument: `async fn page(caller: Caller) -> Result<HttpResponse, ApiError>`.
#[derive(Clone)]
pub struct Caller {
    pub actor: Actor,
    /// From `?language=zh|en`, or else the cookie `language`, or else the workspace.
    pub language: Language,
    /// What a page sends back with every POST, as the form's first field, `csrf`, or as the header `X-CSRF-Token`.
    /// Empty for a caller with a token, who needs none.
    pub csrf: String,
    pub(crate) state: Arc<State>,
    /// Raised once the client no longer waits for the answer.
    pub(crate) gone: Interrupt,
}

impl Caller {
    /// The only caller of a process that listens on no port. It has the server's queues and limits.
    pub(crate) fn without_server(workspace: Workspace, actor: Actor) -> Self {
        let (language, state) = (workspace.language(), Arc::new(State::new(workspace, ServerOptions::default())));
        Self { actor, language, csrf: String::new(), state, gone: Interrupt::default() }
    }

    /// Runs a query on the latest commit, as the caller may see it.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Reading) -> Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        self.read_in(&self.state.queries, work).await
    }

    /// Like [`Self::read`], for work that runs a model. It fails with a 503 at once when the model queue is full.
    pub async fn model<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Reading) -> Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        self.read_in(&self.state.models, work).await
    }

    /// Runs a short change, which may have to wait for the write lock. The use case checks the actor's role.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Workspace, &Actor) -> Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        let (workspace, actor) = (self.workspace().clone(), self.actor.clone());
        self.state.writes.run(move || Ok(work(&workspace, &actor)?)).await
    }

    /// Starts long work in the background. `what` names it in lists, and [`Task::result`] gives its value back.
    pub fn start<T: Any + Send + Sync>(
        &self,
        what: &str,
        work: impl FnOnce(&Workspace, &Actor, &dyn Progress) -> Result<T> + Send + 'static,
    ) -> Result<Arc<Task>, ApiError> {
        let (workspace, actor) = (self.workspace().clone(), self.actor.clone());
        self.state.tasks.start(what, &self.actor, move |progress| work(&workspace, &actor, progress))
    }

    /// The caller's recent tasks, or everyone's for an admin, newest first.
    pub fn tasks(&self) -> Vec<Arc<Task>> {
        self.state.tasks.visible_to(&self.actor)
    }

    /// One of [`Self::tasks`].
    pub fn task(&self, id: &str) -> Result<Arc<Task>, ApiError> {
        let task = self.tasks().into_iter().find(|task| task.id == id);
        task.ok_or_else(|| {
            ApiError::not_found(message!(
                "没有这项任务；服务器重启后不再保留此前的任务",
                "there is no such task; tasks are forgotten at a restart"
            ))
        })
    }

    /// For settings and folders. Anything that touches the store goes through the calls above.
    pub fn workspace(&self) -> &Workspace {
        &self.state.workspace
    }

    /// Blocks, so it is for a lane's or a task's thread.
    pub(crate) fn reading(&self) -> Result<Reading> {
        Ok(self.workspace().read(&self.actor)?.in_language(self.language))
    }

    /// Runs work that changes nothing. Its queries stop when the client goes.
    pub(crate) async fn while_waiting<T: Send + 'static>(
        &self,
        lane: &Lane,
        work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let gone = self.gone.clone();
        lane.run(move || gone.watch(work)).await
    }

    pub(crate) async fn read_in<T: Send + 'static>(
        &self,
        lane: &Lane,
        work: impl FnOnce(&Reading) -> Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        let caller = self.clone();
        self.while_waiting(lane, move || Ok(work(&caller.reading()?)?)).await
    }
}

impl FromRequest for Caller {
    type Error = ApiError;
    type Future = Ready<Result<Self, ApiError>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(request.extensions().get::<Self>().cloned().ok_or_else(crate::guard::unauthenticated))
    }
}
