//! What the resolvers of one request share: its caller, its snapshot and its budget.

use std::sync::atomic::{AtomicUsize, Ordering};

use async_graphql::{Context, Result, SelectionField};
use tailboard_safety::paging::Paging;
use tailboard_safety::{Actor, Error, Reading, Workspace};
use tailboard_text::Progress;

use super::limits::too_costly;
use crate::deadline::Deadline;
use crate::{ApiError, Caller};

/// About how many values one answer may hold.
const MAX_VALUES: usize = 250_000;
/// The longest page.
const MAX_FIRST: usize = 1000;

pub(super) struct Call {
    caller: Caller,
    reading: Reading,
    deadline: Deadline,
    values: AtomicUsize,
}

impl Call {
    pub fn new(caller: Caller) -> Result<Self, ApiError> {
        Ok(Self { deadline: Deadline::new(&caller), reading: caller.reading()?, caller, values: AtomicUsize::new(0) })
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
        call.deadline.check()?;
        Ok(&call.reading)
    }

    fn within_time<T>(&self, work: impl FnOnce(&Reading, &dyn Progress) -> Result<T, Error>) -> Result<T> {
        let reading = self.reading()?;
        Ok(self.data_unchecked::<Call>().deadline.run(|progress| work(reading, progress))?)
    }

    fn paging(&self, first: usize, after: Option<String>, skip: usize, list: &str) -> Paging {
        let is_listed = [list, "pageInfo"].iter().any(|name| self.look_ahead().field(name).exists());
        if is_listed { Paging { after, skip, first } } else { Paging::new(0, after) }
    }
}
