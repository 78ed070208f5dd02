//! What a query may cost, and the meter that stops it.
//!
//! spareval reads its cancellation token only when it touches the dataset, and nothing bounds its memory. But all
//! its work copies our terms and all its tables hold them, so the terms themselves report to a meter, which stops
//! the query by unwinding to [`metered`].

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::QueryError;

/// Bounds on one query or update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// It is stopped after this long.
    pub time: Duration,
    /// It is stopped when its working data is estimated to pass this many bytes.
    pub memory: usize,
    /// Its result is cut after this many rows or triples.
    pub rows: usize,
    /// Its result is cut where its terms pass this many bytes.
    pub result_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(30), memory: 1 << 30, rows: 1_000_000, result_bytes: 256 << 20 }
    }
}

enum Stop {
    Time,
    Memory,
    Interrupted,
}

struct Meter {
    deadline: Cell<Option<Instant>>,
    steps: Cell<u32>,
    /// Bytes still allowed.
    room: Cell<i64>,
    /// The bytes that one live term stands for, with its share of a row and of the table that holds the row.
    term_bytes: Cell<i64>,
}

thread_local! {
    static METER: Meter = const {
        Meter { deadline: Cell::new(None), steps: Cell::new(0), room: Cell::new(i64::MAX), term_bytes: Cell::new(0) }
    };
    static INTERRUPT: RefCell<Option<Interrupt>> = const { RefCell::new(None) };
}

/// Stops queries from another thread, once nobody waits for their answers. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Stops the queries that it watches, now and later.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`Self::raise`] was called.
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Runs `work`, and watches every query that it evaluates on this thread.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Interrupt>);
        impl Drop for Restore {
            fn drop(&mut self) {
                INTERRUPT.set(self.0.take());
            }
        }
        let _restore = Restore(INTERRUPT.replace(Some(self.clone())));
        work()
    }
}

const STEPS_PER_CLOCK_READING: u32 = 128;

/// Unwinds without calling the panic hook, so nothing is printed.
#[cold]
fn stop(reason: Stop) -> ! {
    panic::resume_unwind(Box::new(reason))
}

pub(super) fn out_of_memory() -> ! {
    stop(Stop::Memory)
}

pub(super) fn check_time() {
    if METER.with(|meter| meter.deadline.get()).is_some_and(|deadline| Instant::now() > deadline) {
        stop(Stop::Time);
    }
    if INTERRUPT.with_borrow(|interrupt| interrupt.as_ref().is_some_and(Interrupt::is_raised)) {
        stop(Stop::Interrupted);
    }
}

/// Counts a step of work that keeps `bytes` for the rest of the query.
#[inline]
pub(super) fn charge(bytes: usize) {
    METER.with(|meter| {
        meter.room.set(meter.room.get().saturating_sub_unsigned(bytes as u64));
        meter.steps.set(meter.steps.get().wrapping_add(1));
        if meter.room.get() < 0 {
            stop(Stop::Memory);
        }
        if meter.steps.get().is_multiple_of(STEPS_PER_CLOCK_READING) {
            check_time();
        }
    });
}

/// The bytes that the query may still take.
pub(super) fn room() -> usize {
    usize::try_from(METER.with(|meter| meter.room.get())).unwrap_or(usize::MAX)
}

/// A term id in spareval's hands, charged to the meter while it lives.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Held(u32);

impl Held {
    #[inline]
    pub fn new(id: u32) -> Self {
        charge(METER.with(|meter| meter.term_bytes.get()) as usize);
        Self(id)
    }

    #[inline]
    pub fn id(&self) -> u32 {
        self.0
    }
}

impl Clone for Held {
    #[inline]
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        METER.with(|meter| meter.room.set(meter.room.get().saturating_add(meter.term_bytes.get())));
    }
}

/// Runs `work` on a stack deep enough for a tree of `nodes` nodes, which every stage walks by recursion.
pub(super) fn with_stack_for<T>(nodes: usize, work: impl FnOnce() -> T) -> T {
    // Unoptimised, one of spareval's frames takes 52 KiB.
    let bytes = (256 << 10) + nodes * if cfg!(debug_assertions) { 160 << 10 } else { 32 << 10 };
    stacker::maybe_grow(bytes, bytes, work)
}

/// Runs `work` for a query of `nodes` nodes, until `limits` from `start` are passed. A panic in it becomes an error.
pub(super) fn metered<T>(
    limits: &Limits,
    start: Instant,
    nodes: usize,
    work: impl FnOnce() -> Result<T, QueryError>,
) -> Result<T, QueryError> {
    METER.with(|meter| {
        meter.deadline.set(start.checked_add(limits.time));
        meter.room.set(i64::try_from(limits.memory).unwrap_or(i64::MAX));
        // A row has a slot for every variable, bound or not, and a larger query has more of them.
        meter.term_bytes.set(48 + nodes as i64);
    });
    let outcome = with_stack_for(nodes, || panic::catch_unwind(AssertUnwindSafe(work)));
    outcome.unwrap_or_else(|payload| {
        Err(match payload.downcast_ref() {
            Some(Stop::Time) => QueryError::Timeout(limits.time),
            Some(Stop::Memory) => QueryError::Memory(limits.memory),
            Some(Stop::Interrupted) => QueryError::Failed("the query was interrupted".into()),
            None => QueryError::Failed("the query engine failed on this query".into()),
        })
    })
}
