//! The whole store as of one commit.

use std::fmt;
use std::sync::Arc;

use oxrdf::GraphNameRef;
use redb::{ReadOnlyTable, ReadTransaction, ReadableTable, TableError, TableHandle};

use super::file::File;
use super::format::{self, Commit, SIDE_PREFIX};
use crate::Error;
use crate::reads::{Changed, Reads, Recorder, term_hash};
use crate::state::State;
use crate::view::{Access, View};

/// A key and its value in a side table.
pub type Entry = (Vec<u8>, Vec<u8>);

pub(super) type SideTable = ReadOnlyTable<&'static [u8], &'static [u8]>;

/// The quads, side tables and log as of one commit. Later commits never change it, and clones are cheap.
///
/// The file cannot reuse space while a snapshot is alive. To keep only the quads for long, keep a [`View`].
#[derive(Clone)]
pub struct Snapshot {
    pub(super) transaction: Arc<ReadTransaction>,
    pub(super) state: Arc<State>,
    /// Keeps the transaction usable after the store is dropped or its file replaced.
    pub(super) file: Arc<File>,
    pub(super) recorder: Recorder,
}

impl Snapshot {
    /// The id of the last commit, or 0 for a new store. It never falls, even across a restore.
    pub fn commit_id(&self) -> u64 {
        self.recorder.note(Reads::everything);
        self.state.commit
    }

    /// The graphs that `access` allows. It is asked once for each graph, the store's default graph included.
    pub fn view(&self, access: impl Fn(GraphNameRef<'_>) -> Access) -> View {
        let mut view = View::new(Arc::clone(&self.state), access);
        view.recorder = self.recorder.clone();
        view
    }

    /// Runs `work` on a copy of this snapshot, and gives what it read through that copy and its views, on any thread.
    pub fn recording<T>(&self, work: impl FnOnce(Self) -> T) -> (T, Reads) {
        let recorder = Recorder::start();
        let result = work(Self { recorder: recorder.clone(), ..self.clone() });
        (result, recorder.finish(self.state.commit))
    }

    /// Makes recorded reads count as made through this snapshot, if it is itself being recorded.
    pub fn adopt(&self, reads: &Reads) {
        self.recorder.note(|own| own.extend(reads));
    }

    /// A copy of this snapshot whose reads are not recorded.
    pub fn unrecorded(&self) -> Self {
        Self { recorder: Recorder::default(), ..self.clone() }
    }

    /// Whether reads that were recorded on a snapshot of this store would certainly find the same in this one.
    ///
    /// It takes time in proportion to the commits since `reads` were last confirmed.
    pub fn confirms(&self, reads: &mut Reads) -> Result<bool, Error> {
        let ((first, last), commit) = (reads.unchanged, self.state.commit);
        if commit > last && self.changed_since(last)?.is_some_and(|changed| !reads.meet(&changed)) {
            reads.unchanged.1 = commit;
        }
        Ok((first..=reads.unchanged.1).contains(&commit))
    }

    /// None after a rewrite, a large commit or very many small ones.
    fn changed_since(&self, commit: u64) -> Result<Option<Changed>, Error> {
        let Some(side_keys) = format::read_side_keys(&self.transaction, commit, self.state.commit)? else {
            return Ok(None);
        };
        let stored = format::read_deltas(&self.transaction, commit, self.state.commit)?;
        let (dictionary, quads) = (&self.state.dictionary, [stored.added, stored.removed].concat());
        let new_ids = dictionary.next_id() - stored.lengths.len() as u32..dictionary.next_id();
        Ok(Some(Changed { quads, terms: new_ids.map(|id| term_hash(dictionary.term(id))).collect(), side_keys }))
    }

    /// A value of a side table.
    pub fn get(&self, table: &str, key: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        self.recorder.note(|reads| reads.side_keys(table, key));
        let Some(table) = self.side_table(table)? else { return Ok(None) };
        Ok(table.get(key)?.map(|value| value.value().to_vec()))
    }

    /// The entries of a side table whose keys begin with `prefix`, in the order of their keys.
    pub fn scan(&self, table: &str, prefix: &[u8]) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        self.visit(table, prefix, |key, value| entries.push((key.to_vec(), value.to_vec())))?;
        Ok(entries)
    }

    /// Like [`Self::scan`], but lends each key and value, for tables too large to copy.
    pub fn visit(&self, table: &str, prefix: &[u8], mut visit: impl FnMut(&[u8], &[u8])) -> Result<(), Error> {
        self.recorder.note(|reads| reads.side_keys(table, prefix));
        let Some(table) = self.side_table(table)? else { return Ok(()) };
        for entry in table.range(prefix..)? {
            let (key, value) = entry?;
            if !key.value().starts_with(prefix) {
                break;
            }
            visit(key.value(), value.value());
        }
        Ok(())
    }

    /// Up to `limit` entries of a side table whose keys sort below `before`, the highest first. It reads no others.
    pub fn last(&self, table: &str, before: &[u8], limit: usize) -> Result<Vec<Entry>, Error> {
        self.recorder.note(|reads| reads.side_keys(table, &[]));
        let Some(table) = self.side_table(table)? else { return Ok(Vec::new()) };
        let mut entries = Vec::new();
        for entry in table.range(..before)?.rev().take(limit) {
            let (key, value) = entry?;
            entries.push((key.value().to_vec(), value.value().to_vec()));
        }
        Ok(entries)
    }

    /// The names of the side tables.
    pub fn tables(&self) -> Result<Vec<String>, Error> {
        self.recorder.note(Reads::everything);
        let tables = self.transaction.list_tables()?;
        Ok(tables.filter_map(|table| table.name().strip_prefix(SIDE_PREFIX).map(String::from)).collect())
    }

    /// Up to `limit` commits, newest first, from just before the id `before` or else from the last.
    pub fn log(&self, before: Option<u64>, limit: usize) -> Result<Vec<Commit>, Error> {
        self.recorder.note(Reads::everything);
        format::read_log(&self.transaction, before.unwrap_or(u64::MAX), limit)
    }

    pub(super) fn side_table(&self, name: &str) -> Result<Option<SideTable>, Error> {
        match self.transaction.open_table(format::side_table(&format!("{SIDE_PREFIX}{name}"))) {
            Err(TableError::TableDoesNotExist(_)) => Ok(None),
            table => Ok(Some(table?)),
        }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Snapshot").field("commit_id", &self.state.commit).finish_non_exhaustive()
    }
}
