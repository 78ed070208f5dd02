//! One open store file, shared with other processes.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arc_swap::ArcSwap;
use redb::{
    Builder, ConcurrencyMode, Database, DatabaseError, ReadOnlyDatabase, ReadTransaction, ReadableDatabase,
    WriteTransaction,
};

use super::checkpoint::Checkpoints;
use super::format::{self, Head};
use super::successor;
use super::verified::{Fingerprint, keeping_note};
use crate::Error;
use crate::state::State;

/// The quads live in our own arrays, so redb's cache serves only the side tables.
const CACHE_BYTES: usize = 16 << 20;

fn builder() -> Builder {
    let mut builder = Builder::new();
    builder.set_concurrency_mode(ConcurrencyMode::MultiWriter).set_cache_size(CACHE_BYTES);
    builder
}

/// A panic in a caller's commit leaves nothing half done behind these locks.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct File {
    /// Readers have a handle of their own, because opening one for writing waits for the current writer.
    reader: Arc<ReadOnlyDatabase>,
    pub checkpoints: Checkpoints,
    /// Opened by the first commit.
    pub writer: Mutex<Option<Database>>,
    state: ArcSwap<State>,
    replaying: Mutex<()>,
}

/// What a reader finds in a file.
pub(super) enum Reading {
    Current(ReadTransaction, Arc<State>),
    Superseded(u64),
}

impl File {
    /// Opens a file and verifies all its checksums, unless that was just done.
    pub fn open(path: &Path) -> Result<Self, Error> {
        successor::finish(path)?;
        if !path.try_exists()? {
            return Err(Error::Missing(path.into()));
        }
        // A rewrite must replace the file itself, not a link to it.
        let path = &path.canonicalize()?;
        let fingerprint = Fingerprint::of(path)?;
        let verifies = fingerprint.lately_verified().is_none();
        let mut builder = builder();
        builder.set_check_integrity_on_open(verifies);
        let (reader, writer) = match builder.open_read_only(path) {
            // A process died with the file open. Opening it for writing recovers it.
            Err(DatabaseError::RepairAborted) => {
                let writer = keeping_note(path, || builder.open(path))?;
                (builder.open_read_only(path)?, Some(writer))
            }
            reader => (reader?, None),
        };
        let reader = Arc::new(reader);
        let checkpoints = Checkpoints { store: path.clone(), database: Arc::clone(&reader) };
        // A store too small for a checkpoint is verified in no time. Without the note, the next opening verifies again.
        if verifies && !checkpoints.commits().is_empty() {
            drop(fingerprint.note_verified());
        }
        let (state, replaying) = (ArcSwap::default(), Mutex::new(()));
        Ok(Self { reader, checkpoints, writer: Mutex::new(writer), state, replaying })
    }

    /// Begins a read, with the graph in memory brought to the same commit.
    pub fn read(&self) -> Result<Reading, Error> {
        let mut replaying = None;
        loop {
            // Loaded first, so that it is never ahead of the transaction.
            let state = self.state.load_full();
            let transaction = self.reader.begin_read()?;
            match format::read_head(&transaction)? {
                Head::Superseded(successor) => return Ok(Reading::Superseded(successor)),
                Head::At(head) if head == state.commit => return Ok(Reading::Current(transaction, state)),
                Head::At(_) if replaying.is_none() => replaying = Some(lock(&self.replaying)),
                Head::At(head) => {
                    let later = self.checkpoints.latest(state.checkpoint, head)?;
                    let state = format::replay(&transaction, later.as_ref().unwrap_or(&state), head)?.shared();
                    self.publish(&state);
                    return Ok(Reading::Current(transaction, state));
                }
            }
        }
    }

    pub fn publish(&self, new: &Arc<State>) {
        let rank = |state: &State| (state.commit, state.checkpoint);
        self.state.rcu(|old| Arc::clone(if rank(new) > rank(old) { new } else { old }));
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // Closing writes to the file too.
        if let Some(writer) = lock(&self.writer).take() {
            drop(keeping_note(&self.checkpoints.store, || writer.close()));
        }
    }
}

/// Takes the write lock that all processes share.
pub(super) fn begin_write(writer: &mut Option<Database>, path: &Path) -> Result<WriteTransaction, Error> {
    // redb refuses a handle that once failed to write, so a disk that was full needs a new one.
    if let Some(transaction) = writer.as_ref().and_then(|database| database.begin_write().ok()) {
        return Ok(transaction);
    }
    *writer = None;
    Ok(writer.insert(keeping_note(path, || builder().open(path))?).begin_write()?)
}

/// Writes a new store file, over any that is there. After a failure there is no file.
pub(super) fn write_new(path: &Path, fill: impl FnOnce(&WriteTransaction) -> Result<(), Error>) -> Result<(), Error> {
    let write = || {
        fs::File::create(path)?;
        let database = builder().create(path)?;
        let transaction = database.begin_write()?;
        format::initialise(&transaction)?;
        fill(&transaction)?;
        transaction.commit()?;
        database.close()?;
        sync_folder(path)
    };
    write().inspect_err(|_| drop(fs::remove_file(path)))
}

/// Writes a store file at a path that must be free. The file appears whole or not at all.
pub(super) fn create(path: &Path, fill: impl FnOnce(&WriteTransaction) -> Result<(), Error>) -> Result<(), Error> {
    if path.try_exists()? || successor::is_awaited(path) {
        return Err(Error::Exists(path.into()));
    }
    let draft = path.with_added_extension(format!("draft-{}", std::process::id()));
    write_new(&draft, fill)?;
    fs::rename(draft, path)?;
    sync_folder(path)
}

/// Makes a new name durable, where the system lets a folder be opened at all.
pub(super) fn sync_folder(file: &Path) -> Result<(), Error> {
    if let Some(Ok(folder)) = std::path::absolute(file)?.parent().map(fs::File::open) {
        folder.sync_all()?;
    }
    Ok(())
}
