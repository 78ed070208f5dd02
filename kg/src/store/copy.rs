//! Copies of the live data alone: backup, restore and erasure.

use std::convert::Infallible;
use std::path::Path;

use redb::{ReadableTable, WriteTransaction};

use super::format::{self, Commit, SIDE_PREFIX};
use super::{Snapshot, Store, checkpoint, file, successor};
use crate::changes::SideChanges;
use crate::dictionary::{NO_TERM, Segment};
use crate::index::Order;
use crate::state::{Delta, State};
use crate::{Changes, Error};

/// A state as a single delta, without the terms that no quad uses any longer.
fn live_data(state: &State) -> Delta {
    let mut added = Vec::with_capacity(state.graphs.values().sum());
    let Ok(()) = state.index.stream(Order::Spog, |quads| {
        added.extend_from_slice(quads);
        Ok::<_, Infallible>(())
    });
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

/// The contents of a new file: a snapshot and one more commit.
struct Copy<'a> {
    source: &'a Snapshot,
    state: State,
    side: SideChanges,
    /// Newest first.
    log: Vec<Commit>,
}

impl<'a> Copy<'a> {
    fn new<T, E: From<Error>>(
        source: &'a Snapshot,
        id: u64,
        [author, summary]: [&str; 2],
        change: impl FnOnce(&Snapshot, &mut Changes, &mut [Commit]) -> Result<T, E>,
    ) -> Result<(Self, T), E> {
        let mut log = source.log(None, usize::MAX)?;
        let mut changes = Changes::new(source.state.clone(), id);
        let result = change(source, &mut changes, &mut log)?;
        let (delta, side) = changes.finish();
        log.insert(0, Commit::now(id, author, summary, &delta));
        Ok((Self { source, state: source.state.with(id, delta), side, log }, result))
    }

    fn write(&self, transaction: &WriteTransaction) -> Result<(), Error> {
        format::write_delta(transaction, self.state.commit, &live_data(&self.state))?;
        format::write_log(transaction, self.log.iter().rev())?;
        for name in self.source.tables()? {
            let Some(source) = self.source.side_table(&name)? else { continue };
            let mut target = transaction.open_table(format::side_table(&format!("{SIDE_PREFIX}{name}")))?;
            let changed = self.side.tables.get(&name);
            for entry in source.iter()? {
                let (key, value) = entry?;
                // A replaced value must never touch the new file, where its bytes could linger.
                if !changed.is_some_and(|changed| changed.contains_key(key.value())) {
                    target.insert(key.value(), value.value())?;
                }
            }
        }
        format::write_side(transaction, &self.side)
    }
}

impl Snapshot {
    /// Writes the snapshot to a new file, which is itself a store. Readers and writers carry on meanwhile.
    ///
    /// The copy ends with a commit of its own, to which `change` may add.
    pub fn backup<E: From<Error>>(
        &self,
        path: &Path,
        author: &str,
        change: impl FnOnce(&mut Changes) -> Result<(), E>,
    ) -> Result<(), E> {
        let (copy, ()) = Copy::new(self, self.commit_id() + 1, [author, "back up"], |_, changes, _| change(changes))?;
        Ok(file::create(path, |transaction| copy.write(transaction))?)
    }

    /// Makes the store at `path` a copy of this snapshot, whether that store is in use, damaged or missing.
    ///
    /// The copy ends with a commit of its own, numbered after all those of the store that it replaces, to which
    /// `change` may add. A damaged store is kept beside the new one, with the extension `damaged`.
    pub fn restore_to<E: From<Error>>(
        &self,
        path: &Path,
        author: &str,
        change: impl FnOnce(&mut Changes) -> Result<(), E>,
    ) -> Result<(), E> {
        let copy = |after: u64| {
            let id = after.max(self.commit_id()) + 1;
            Copy::new(self, id, [author, "restore"], |_, changes, _| change(changes)).map(|(copy, ())| copy)
        };
        match Store::open(path) {
            Ok(store) => {
                store.with_write_lock(|transaction, old| Ok(store.replace(transaction, &copy(old.commit_id())?)?))
            }
            Err(lost @ (Error::Damaged(_) | Error::Missing(_))) => {
                let copy = copy(0)?;
                checkpoint::remove_all(path).map_err(Error::from)?;
                if matches!(lost, Error::Damaged(_)) {
                    std::fs::rename(path, path.with_added_extension("damaged")).map_err(Error::from)?;
                }
                Ok(file::create(path, |transaction| copy.write(transaction))?)
            }
            Err(error) => Err(error.into()),
        }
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
            let (copy, result) = Copy::new(snapshot, snapshot.commit_id() + 1, [author, summary], change)?;
            self.replace(transaction, &copy)?;
            Ok(result)
        })
    }

    /// The commit that marks the old file is the moment of change: from then on, every reader installs the new one.
    fn replace(&self, transaction: WriteTransaction, copy: &Copy<'_>) -> Result<(), Error> {
        successor::supersede(&self.path, transaction, copy.state.commit, |new| copy.write(new))?;
        self.snapshot().map(drop)
    }
}
