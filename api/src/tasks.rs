//! Long work in the background, with progress and cancellation.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use async_graphql::Enum;
use jiff::Timestamp;
use serde::Serialize;
use tailboard_safety::accounts::secret;
use tailboard_safety::{Actor, Error, Role};
use tailboard_text::{Progress, messages};

use crate::ApiError;
use crate::app::lock;

const MAX_RUNNING: usize = 4;
/// So that one account cannot take every place.
const MAX_RUNNING_EACH: usize = 2;
const MAX_KEPT: usize = 64;

/// How far a task has come.
#[derive(Clone, Copy, Debug, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Running,
    Done,
    Failed,
    /// Stopped on request, with nothing changed.
    Cancelled,
}

/// One piece of background work.
pub struct Task {
    pub id: String,
    pub what: String,
    pub owner: String,
    pub started: Timestamp,
    stage: Mutex<(String, u64)>,
    done: AtomicU64,
    cancelled: AtomicBool,
    outcome: OnceLock<Result<Box<dyn Any + Send + Sync>, ApiError>>,
}

impl Task {
    pub fn state(&self) -> TaskState {
        match self.outcome.get() {
            None => TaskState::Running,
            Some(Ok(_)) => TaskState::Done,
            Some(Err(error)) if error.code == Error::Cancelled.code() => TaskState::Cancelled,
            Some(Err(_)) => TaskState::Failed,
        }
    }

    /// The present stage, its steps done, and its steps in all (zero if unknown).
    pub fn progress(&self) -> (String, u64, u64) {
        let (stage, total) = lock(&self.stage).clone();
        (stage, self.done.load(Ordering::Relaxed), total)
    }

    /// What the work returned, once it is done and if that is a `T`.
    pub fn result<T: Any>(&self) -> Option<&T> {
        self.outcome.get()?.as_ref().ok()?.downcast_ref()
    }

    pub fn error(&self) -> Option<&ApiError> {
        self.outcome.get()?.as_ref().err()
    }

    /// Asks the work to stop at its next safe point.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

impl Progress for Task {
    fn stage(&self, name: &str, total: u64) {
        self.done.store(0, Ordering::Relaxed);
        *lock(&self.stage) = (name.to_owned(), total);
    }

    fn advance(&self, steps: u64) {
        self.done.fetch_add(steps, Ordering::Relaxed);
    }

    fn cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

/// The running tasks and the last few that ended, oldest first.
#[derive(Default)]
pub(crate) struct Tasks(Mutex<Vec<Arc<Task>>>);

impl Tasks {
    pub fn start<T: Any + Send + Sync>(
        &self,
        what: &str,
        owner: &Actor,
        work: impl FnOnce(&dyn Progress) -> Result<T, Error> + Send + 'static,
    ) -> Result<Arc<Task>, ApiError> {
        let mut tasks = lock(&self.0);
        let running = || tasks.iter().filter(|task| task.state() == TaskState::Running);
        if running().count() >= MAX_RUNNING
            || running().filter(|task| task.owner == owner.name).count() >= MAX_RUNNING_EACH
        {
            return Err(ApiError::busy("background tasks"));
        }
        let language = messages::language();
        let speak = move || messages::set_language(language);
        // A pool of its own: on the shared one, a briefing's parallel steps would queue behind a whole import's.
        let pool =
            rayon::ThreadPoolBuilder::new().start_handler(move |_| speak()).build().map_err(ApiError::internal)?;
        let task = Arc::new(Task {
            id: secret()[..16].to_owned(),
            what: what.to_owned(),
            owner: owner.name.clone(),
            started: Timestamp::now(),
            stage: Mutex::default(),
            done: AtomicU64::new(0),
            cancelled: AtomicBool::new(false),
            outcome: OnceLock::new(),
        });
        let own = Arc::clone(&task);
        let run = move || {
            speak();
            let outcome = match catch_unwind(AssertUnwindSafe(|| pool.install(|| work(&*own)))) {
                Ok(result) => result.map(|value| Box::new(value) as _).map_err(ApiError::from),
                Err(_) => Err(ApiError::internal("a background task panicked")),
            };
            own.outcome.get_or_init(|| outcome);
            tracing::info!(task = own.id, what = own.what, actor = own.owner, state = ?own.state(), "task ended");
        };
        thread::Builder::new().name("task".into()).spawn(run).map_err(ApiError::internal)?;
        if tasks.len() >= MAX_KEPT
            && let Some(oldest) = tasks.iter().position(|task| task.state() != TaskState::Running)
        {
            tasks.remove(oldest);
        }
        tasks.push(Arc::clone(&task));
        Ok(task)
    }

    pub fn visible_to(&self, actor: &Actor) -> Vec<Arc<Task>> {
        lock(&self.0)
            .iter()
            .rev()
            .filter(|task| actor.role == Role::Admin || task.owner == actor.name)
            .cloned()
            .collect()
    }

    pub fn running(&self) -> usize {
        lock(&self.0).iter().filter(|task| task.state() == TaskState::Running).count()
    }

    /// Cancels every task and waits for each to reach a safe point.
    pub fn stop(&self) {
        lock(&self.0).iter().for_each(|task| task.cancel());
        self.wait();
    }

    pub fn wait(&self) {
        let tasks = lock(&self.0).clone();
        for task in &tasks {
            task.outcome.wait();
        }
    }
}

#[cfg(test)]
mod tests {
    use tailboard_safety::testing::{admin, reader};

    use super::*;

    fn until_cancelled(progress: &dyn Progress) -> Result<(), Error> {
        progress.stage("reading", 10);
        progress.advance(3);
        while !progress.cancelled() {
            thread::sleep(std::time::Duration::from_millis(1));
        }
        Err(Error::Cancelled)
    }

    #[test]
    fn tasks_are_bounded_private_and_stopped_at_shutdown() {
        let tasks = Tasks::default();
        let quick = tasks.start("sum", &reader(), |_| Ok(2 + 2)).unwrap();
        quick.outcome.wait();
        assert_eq!((quick.state(), quick.result::<i32>()), (TaskState::Done, Some(&4)));

        let slow = [(); MAX_RUNNING_EACH].map(|()| tasks.start("import", &admin(), until_cancelled).unwrap());
        assert_eq!(tasks.start("import", &admin(), until_cancelled).err().unwrap().code, "BUSY");
        assert_eq!([tasks.visible_to(&reader()).len(), tasks.visible_to(&admin()).len()], [1, 3]);

        tasks.stop();
        assert_eq!((slow[0].state(), slow[0].progress()), (TaskState::Cancelled, ("reading".into(), 3, 10)));
    }
}
