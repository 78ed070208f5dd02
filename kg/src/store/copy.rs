//! Copies of the live data alone: backup, restore and erasure.

use std::path::Path;

use redb::{ReadableTable, WriteTransaction};

use super::format::{self, Commit, SIDE_PREFIX};
use super::{Snapshot, Store, file};
use crate::changes::SideChanges;
use crate::dictionary::{NO_TERM, Segment};
use crate::index::Order;
use crate::state::{Delta, State};
use crate::{Changes, Error};

/// A state as a single delta, without the terms that no quad uses any longer.
fn live_data(state: &State) -> Delta {
    let mut added = state.index.scan(Order::Spog, &[None; 4]).to_vec();
    let mut used = vec![false; state.dictionary.next_id() as usize];
    for &id in added.as_flattened() {
        used[id as usize] = true;
    }
    // New ids keep the order of the old, so the quads stay sorted.
    let mut terms = Segment::starting_at(NO_TERM + 1);
    let mut renumbered = vec![NO_TERM; used.len()];
    for id in (1..used.len()).filter(|&id| used[id]) {
        renumbered[id] = terms.intern(state.dictionary.term(id as u32));
    }
    for id in added.as_flattened_mut() {
        *id = renumbered[*id as usize];
    }
    Delta { terms, added, removed: Vec::new() }
}

/// The contents of a new file: the quads of `state`, and the side tables of `source` with `side` applied.
struct Copy<'a> {
    source: &'a Snapshot,
    state: &'a State,
    side: &'a SideChanges,
    /// Newest first. The first is the new file's head.
    log: Vec<Commit>,
}

impl<'a> Copy<'a> {
    fn of(source: &'a Snapshot) -> Result<Self, Error> {
        static UNCHANGED: SideChanges = SideChanges::new();
        Ok(Self { source, state: &source.state, side: &UNCHANGED, log: source.log(None, usize::MAX)? })
    }

    fn head(&self) -> u64 {
        self.log.first().map_or(0, |commit| commit.id)
    }

    /// Ends the log with the entry of a restore, numbered after every commit of the store that it replaces.
    fn restored(mut self, after: u64, author: &str, summary: &str) -> Self {
        let id = after.max(self.head()) + 1;
        self.log.insert(0, Commit::now(id, author, summary, &live_data(&State::default())));
        self
    }

    fn write(&self, transaction: &WriteTransaction) -> Result<(), Error> {
        format::write_delta(transaction, self.head(), &live_data(self.state))?;
        format::write_log(transaction, self.log.iter().rev())?;
        for name in self.source.tables()? {
            let Some(source) = self.source.side_table(&name)? else { continue };
            let mut target = transaction.open_table(format::side_table(&format!("{SIDE_PREFIX}{name}")))?;
            let changed = self.side.get(&name);
            for entry in source.iter()? {
                let (key, value) = entry?;
                // A replaced value must never touch the new file, where its bytes could linger.
                if !changed.is_some_and(|changed| changed.contains_key(key.value())) {
                    target.insert(key.value(), value.value())?;
                }
            }
        }
        format::write_side(transaction, self.side)
    }
}

impl Snapshot {
    /// Writes the snapshot to a new file, which is itself a store. Readers and writers carry on meanwhile.
    pub fn backup(&self, path: &Path) -> Result<(), Error> {
        let copy = Copy::of(self)?;
        file::create(path, |transaction| copy.write(transaction))
    }
}

impl Store {
    /// Commits like [`Self::commit`], but into a new file, so that no byte of anything ever removed is left.
    ///
    /// `change` may also edit the log's entries. Other processes follow to the new file. Term ids change.
    pub fn rewrite<T, E: From<Error>>(
        &self,
        author: &str,
        summary: &str,
        change: impl FnOnce(&Snapshot, &mut Changes, &mut [Commit]) -> Result<T, E>,
    ) -> Result<T, E> {
        self.with_write_lock(|transaction, snapshot| {
            let mut log = snapshot.log(None, usize::MAX)?;
            let mut changes = Changes::new(snapshot.state.clone());
            let result = change(snapshot, &mut changes, &mut log)?;
            let id = changes.commit_id();
            let (delta, side) = changes.finish();
            log.insert(0, Commit::now(id, author, summary, &delta));
            let state = snapshot.state.with(id, delta);
            self.replace(transaction, &Copy { source: snapshot, state: &state, side: &side, log })?;
            Ok(result)
        })
    }

    /// Makes the store at `path` a copy of a backup, whether that store is in use, damaged or missing.
    ///
    /// The backup is verified first. A damaged store is kept beside the new one, with the extension `damaged`.
    pub fn restore(path: &Path, backup: &Path, author: &str, summary: &str) -> Result<Self, Error> {
        let source = Self::open(backup)?.snapshot()?;
        let copy = Copy::of(&source)?;
        match Self::open(path) {
            Ok(store) => {
                store.with_write_lock(|transaction, current| {
                    store.replace(transaction, &copy.restored(current.commit_id(), author, summary))
                })?;
                return Ok(store);
            }
            Err(Error::Damaged(_)) => std::fs::rename(path, path.with_added_extension("damaged"))?,
            Err(Error::Missing(_)) => {}
            Err(error) => return Err(error),
        }
        let copy = copy.restored(0, author, summary);
        file::create(path, |transaction| copy.write(transaction))?;
        Self::open(path)
    }

    /// The commit that marks the old file is the moment of change: from then on, every reader installs the new one.
    fn replace(&self, transaction: WriteTransaction, copy: &Copy<'_>) -> Result<(), Error> {
        file::write_new(&file::successor_path(&self.path, copy.head()), |new| copy.write(new))?;
        format::mark_superseded(&transaction, copy.head())?;
        transaction.commit()?;
        self.snapshot().map(drop)
    }
}
