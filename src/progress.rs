use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use tailboard_text::Progress;

/// Progress on standard error: a bar on a terminal, and otherwise a line now and then. Quick work shows nothing.
pub struct Terminal {
    bar: ProgressBar,
    started: Instant,
    /// Seconds after the start at which the last line was written.
    logged: AtomicU64,
}

impl Terminal {
    const SECONDS_BETWEEN_LINES: u64 = 10;

    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left").expect("a fixed template");
        Self { bar: ProgressBar::no_length().with_style(style), started: Instant::now(), logged: AtomicU64::new(0) }
    }
}

impl Progress for Terminal {
    fn stage(&self, name: &str, total: u64) {
        self.bar.reset();
        self.bar.set_length(total);
        self.bar.set_message(name.to_owned());
    }

    fn advance(&self, steps: u64) {
        self.bar.inc(steps);
        let now = self.started.elapsed().as_secs();
        let due = |last| (now >= last + Self::SECONDS_BETWEEN_LINES).then_some(now);
        if self.logged.fetch_update(Ordering::Relaxed, Ordering::Relaxed, due).is_ok() && self.bar.is_hidden() {
            let (done, total) = (self.bar.position(), self.bar.length().unwrap_or_default());
            eprintln!("{}: {done} of {total}, {} left", self.bar.message(), HumanDuration(self.bar.eta()));
        }
        if Some(self.bar.position()) == self.bar.length() {
            self.bar.finish_and_clear();
        }
    }

    fn note(&self, line: &str) {
        self.bar.suspend(|| eprintln!("{line}"));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
