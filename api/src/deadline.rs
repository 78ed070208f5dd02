//! When a request's work is given up: at the workspace's time limit, or once its client has gone.

use std::time::{Duration, Instant};

use tailboard_kg::Interrupt;
use tailboard_safety::{Error, Result};
use tailboard_text::{Progress, message};

use crate::Caller;

/// Lives in the future that answers a client. That future is dropped when the client goes, which raises the interrupt.
#[derive(Default)]
pub(crate) struct Waiting(pub Interrupt);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.raise();
    }
}

/// The time that one request has left. Long use cases take it as their [`Progress`].
pub(crate) struct Deadline {
    started: Instant,
    limit: Duration,
    gone: Interrupt,
}

impl Deadline {
    /// Counts from now.
    pub fn new(caller: &Caller) -> Self {
        let limit = caller.workspace().settings().queries.limits().time;
        Self { started: Instant::now(), limit, gone: caller.gone.clone() }
    }

    pub fn check(&self) -> Result<()> {
        let limit = self.limit;
        if self.started.elapsed() <= limit {
            return Ok(());
        }
        Err(Error::Stopped(message!(
            "请求超过 {limit:?} 的时间上限，已停止",
            "the request was stopped at the time limit of {limit:?}"
        )))
    }

    /// Runs a use case that may take long, and names the limit if that is what cancelled it.
    pub fn run<T>(&self, work: impl FnOnce(&dyn Progress) -> Result<T>) -> Result<T> {
        let outcome = work(self);
        if matches!(outcome, Err(Error::Cancelled)) {
            self.check()?;
        }
        outcome
    }
}

impl Progress for Deadline {
    fn stage(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) {}

    fn cancelled(&self) -> bool {
        self.gone.is_raised() || self.started.elapsed() > self.limit
    }
}
