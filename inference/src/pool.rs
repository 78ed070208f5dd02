//! Running work of many short parallel steps, such as a lone sentence's pass through the encoder.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rayon::Yield;

/// How long a second thread stays awake with nothing to do. The bound also keeps two runs from waiting on each other.
const PATIENCE: Duration = Duration::from_micros(400);

/// Runs `work` on one of rayon's threads, and keeps a second one awake beside it.
///
/// A step takes about as long as waking a thread does, and rayon's threads would sleep between any two.
pub(crate) fn in_pool<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    if rayon::current_thread_index().is_some() {
        return work();
    }
    let is_done = AtomicBool::new(false);
    let work_and_say_so = || {
        let result = work();
        is_done.store(true, Ordering::Relaxed);
        result
    };
    rayon::join(work_and_say_so, || help_until(&is_done)).0
}

fn help_until(is_done: &AtomicBool) {
    let mut last_step = Instant::now();
    while !is_done.load(Ordering::Relaxed) && last_step.elapsed() < PATIENCE {
        match rayon::yield_now() {
            Some(Yield::Executed) => last_step = Instant::now(),
            _ => std::hint::spin_loop(),
        }
    }
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;

    #[test]
    fn runs_from_many_threads_at_once_all_end_with_their_own_results() {
        let sum_to = |end: u64| in_pool(|| (0..20).map(|_| in_pool(|| (0..end).into_par_iter().sum::<u64>())).max());
        std::thread::scope(|threads| {
            for end in 100..116 {
                threads.spawn(move || assert_eq!(sum_to(end), Some(end * (end - 1) / 2)));
            }
        });
    }
}
