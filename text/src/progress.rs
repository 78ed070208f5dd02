/// Where long work reports to: a terminal's bar, or a server's background task.
pub trait Progress: Sync {
    /// A stage of `total` steps begins, which ends the one before. Zero means that the total is unknown.
    fn stage(&self, name: &str, total: u64);

    /// `steps` more steps of the current stage are done.
    fn advance(&self, steps: u64);

    /// A line worth keeping, such as an epoch's score.
    fn note(&self, _line: &str) {}

    /// Whether the work should stop at its next safe point.
    fn cancelled(&self) -> bool {
        false
    }
}

/// Reports nothing and never cancels.
pub struct Silent;

impl Progress for Silent {
    fn stage(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) {}
}

/// Shows no stage of its own, and stops when the work around it is cancelled: one long report can take minutes.
pub struct Quiet<'a>(pub &'a dyn Progress);

impl Progress for Quiet<'_> {
    fn stage(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) {}

    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}
