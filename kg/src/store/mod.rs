//! The durable store: commits, snapshots, and turns taken with other processes.

mod beside;
mod checkpoint;
mod copy;
mod file;
mod format;
mod snapshot;
mod successor;
mod verified;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arc_swap::ArcSwap;
use redb::WriteTransaction;

use self::file::{File, Reading, lock};
pub use self::format::{Commit, FORMAT};
pub use self::snapshot::{Entry, Snapshot};
use crate::reads::Recorder;
use crate::{Changes, Error};

/// An RDF dataset with side tables and a log, in one file that several threads and processes may use at once.
pub struct Store {
    path: PathBuf,
    file: ArcSwap<File>,
    reopening: Mutex<()>,
    checkpoint_failed: AtomicBool,
}

impl Store {
    /// Makes an empty store. The path must be free.
    pub fn create(path: &Path) -> Result<Self, Error> {
        file::create(path, |_| Ok(()))?;
        Self::open(path)
    }

    /// Opens a store, verifies its checksums and replays the commits that its checkpoint lacks.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let file = File::open(path)?;
        let path = file.checkpoints.store.clone();
        let store = Self {
            path,
            file: ArcSwap::from_pointee(file),
            reopening: Mutex::new(()),
            checkpoint_failed: false.into(),
        };
        store.snapshot()?;
        Ok(store)
    }

    /// Whether there is a store at a path, even if it is just changing places with its rewritten successor.
    pub fn exists(path: &Path) -> bool {
        // The second look is for a successor that arrived after the first.
        path.exists() || successor::is_awaited(path) || path.exists()
    }

    /// Saves the dictionary and the sorted indexes beside the store, so that opening replays only later commits, and
    /// reads from that file from now on. Readers and writers carry on meanwhile. A failure leaves the store as it was.
    pub fn checkpoint(&self) -> Result<(), Error> {
        let snapshot = self.snapshot()?;
        snapshot.file.checkpoints.write(&snapshot.state)?;
        self.move_to_latest_checkpoint()
    }

    /// Calls [`Self::checkpoint`] if so much has been committed since the last that a new one repays its writing.
    ///
    /// After one failure it does nothing, so that every commit does not fill a nearly full disk again.
    pub fn checkpoint_if_due(&self) -> Result<(), Error> {
        let is_due = || Ok::<_, Error>(checkpoint::is_due(&self.snapshot()?.state));
        if !self.checkpoint_failed.load(Relaxed) && is_due()? {
            // Another process may have written one.
            self.move_to_latest_checkpoint()?;
            if is_due()? {
                self.checkpoint().inspect_err(|_| self.checkpoint_failed.store(true, Relaxed))?;
            }
        }
        Ok(())
    }

    fn move_to_latest_checkpoint(&self) -> Result<(), Error> {
        let Snapshot { transaction, state, file, .. } = self.snapshot()?;
        if let Some(later) = file.checkpoints.latest(state.checkpoint, state.commit)? {
            file.publish(&format::replay(&transaction, &later, state.commit)?.shared());
        }
        Ok(())
    }

    /// The store as of the last commit of any process. It never waits for a writer.
    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        let mut followed = None;
        loop {
            let file = self.file.load_full();
            match file.read()? {
                Reading::Current(transaction, state) => {
                    return Ok(Snapshot {
                        transaction: Arc::new(transaction),
                        state,
                        file,
                        recorder: Recorder::default(),
                    });
                }
                Reading::Superseded(successor) if followed == Some(successor) => {
                    return Err(Error::Damaged("the file that replaced it is missing".into()));
                }
                Reading::Superseded(successor) => {
                    followed = Some(successor);
                    let _reopening = lock(&self.reopening);
                    if Arc::ptr_eq(&file, &self.file.load()) {
                        successor::install(&self.path, successor)?;
                        self.file.store(Arc::new(File::open(&self.path)?));
                    }
                }
            }
        }
    }

    /// Runs `change` under the write lock, on the latest snapshot, and commits what it asks for.
    ///
    /// The commit is on disk when this returns. After an error, or if nothing would differ, there is no commit.
    /// `change` must not commit.
    pub fn commit<T, E: From<Error>>(
        &self,
        author: &str,
        summary: &str,
        change: impl FnOnce(&Snapshot, &mut Changes) -> Result<T, E>,
    ) -> Result<T, E> {
        self.with_write_lock(|transaction, snapshot| {
            let folder = self.path.parent().expect("the canonical path of a file");
            let mut changes = Changes::new(Arc::clone(&snapshot.state), snapshot.commit_id() + 1).spooling_in(folder);
            let result = change(snapshot, &mut changes)?;
            write_commit(transaction, snapshot, changes, author, summary)?;
            Ok(result)
        })
    }

    fn with_write_lock<T, E: From<Error>>(
        &self,
        write: impl FnOnce(WriteTransaction, &Snapshot) -> Result<T, E>,
    ) -> Result<T, E> {
        loop {
            let file = self.file.load_full();
            let mut writer = lock(&file.writer);
            let transaction = file::begin_write(&mut writer, &self.path);
            let snapshot = self.snapshot()?;
            // Otherwise the file was replaced while we waited, and the lock is the old one's.
            if Arc::ptr_eq(&file, &snapshot.file) {
                return write(transaction?, &snapshot);
            }
        }
    }
}

fn write_commit(
    transaction: WriteTransaction,
    snapshot: &Snapshot,
    changes: Changes,
    author: &str,
    summary: &str,
) -> Result<(), Error> {
    let id = changes.commit_id();
    let (delta, side) = changes.finish();
    if delta.added.is_empty() && delta.removed.is_empty() && side.tables.is_empty() {
        return Ok(());
    }
    let state = verified::keeping_note(&snapshot.file.checkpoints.store, || {
        format::write_delta(&transaction, id, &delta)?;
        format::write_side(&transaction, &side)?;
        format::write_side_keys(&transaction, id, &delta, &side)?;
        format::write_log(&transaction, [&Commit::now(id, author, summary, &delta)])?;
        drop(side);
        // Built first, so that readers find it ready the moment the commit shows.
        let state = snapshot.state.with(id, delta).shared();
        transaction.commit()?;
        Ok::<_, Error>(state)
    })?;
    snapshot.file.publish(&state);
    Ok(())
}

impl fmt::Debug for Store {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Store").field("path", &self.path).finish_non_exhaustive()
    }
}
