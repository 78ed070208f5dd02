//! What the resolvers of one request share: its caller, its snapshot and its budget.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use async_graphql::{Context, Result, SelectionField};
use tailboard_safety::paging::Paging;
use tailboard_safety::{Actor, Error, Reading, Workspace};
use tailboard_text::{Progress, message};

use super::limits::too_costly;
use crate::{ApiError, Caller};

/// About how many values one answer may hold.
const MAX_VALUES: usize = 250_000;
/// The longest page.
const MAX_FIRST: usize = 1000;

pub(super) struct Call {
    caller: Caller,
    reading: Reading,
    started: Instant,
    values: AtomicUsize,
}

impl Call {
    pub fn new(caller: Caller) -> Result<Self, ApiError> {
        Ok(Self { reading: caller.reading()?, caller, started: Instant::now(), values: AtomicUsize::new(0) })
    }

    fn check_time(&self) -> Result<(), Error> {
        let limit = self.reading.workspace.settings().queries.limits().time;
        if self.started.elapsed() > limit {
            return Err(Error::Stopped(message!(
                "请求超过 {limit:?} 的时间上限，已停止",
                "the request was stopped at the time limit of {limit:?}"
            )));
        }
        Ok(())
    }
}

/// Long work is cancelled once the request's time is spent.
impl Progress for Call {
    fn stage(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) {}

    fn cancelled(&self) -> bool {
        self.check_time().is_err()
    }
}

fn fields_below(field: SelectionField<'_>) -> usize {
    field.selection_set().map(|inner| 1 + fields_below(inner)).sum()
}

/// The resolvers' way to their request.
pub(super) trait Resolving {
    fn caller(&self) -> &Caller;

    /// The snapshot, for a field that gives `nodes` nodes. It is refused once the request's time or budget is spent.
    fn reading_for(&self, nodes: usize) -> Result<&Reading>;

    fn reading(&self) -> Result<&Reading> {
        self.reading_for(1)
    }

    /// The snapshot, for a list whose length the client chose.
    fn reading_first(&self, first: usize) -> Result<&Reading> {
        if first > MAX_FIRST {
            return Err(
                too_costly(format!("a list has at most {MAX_FIRST} items; ask for the rest by its cursor")).into()
            );
        }
        self.reading_for(first)
    }

    /// Runs a use case that may take long, and stops it at the request's time limit.
    fn within_time<T>(&self, work: impl FnOnce(&Reading, &dyn Progress) -> Result<T, Error>) -> Result<T>;

    /// The page that was asked for, or an empty one if neither `list` nor its end is selected: a total reads no item.
    fn paging(&self, first: usize, after: Option<String>, skip: usize, list: &str) -> Paging;

    /// Runs a use case that writes, and that checks the actor's role.
    fn change<T>(&self, write: impl FnOnce(&Workspace, &Actor) -> Result<T, Error>) -> Result<T> {
        Ok(write(self.caller().workspace(), &self.caller().actor)?)
    }
}

impl Resolving for Context<'_> {
    fn caller(&self) -> &Caller {
        &self.data_unchecked::<Call>().caller
    }

    fn reading_for(&self, nodes: usize) -> Result<&Reading> {
        let call = self.data_unchecked::<Call>();
        let values = nodes * (1 + fields_below(self.field()));
        if call.values.fetch_add(values, Ordering::Relaxed) + values > MAX_VALUES {
            return Err(too_costly(format!("the answer would pass {MAX_VALUES} values; ask for less")).into());
        }
        call.check_time()?;
        Ok(&call.reading)
    }

    fn within_time<T>(&self, work: impl FnOnce(&Reading, &dyn Progress) -> Result<T, Error>) -> Result<T> {
        let call = self.data_unchecked::<Call>();
        let outcome = work(self.reading()?, call);
        if matches!(outcome, Err(Error::Cancelled)) {
            call.check_time()?;
        }
        Ok(outcome?)
    }

    fn paging(&self, first: usize, after: Option<String>, skip: usize, list: &str) -> Paging {
        let is_listed = [list, "pageInfo"].iter().any(|name| self.look_ahead().field(name).exists());
        if is_listed { Paging { after, skip, first } } else { Paging::new(0, after) }
    }
}
