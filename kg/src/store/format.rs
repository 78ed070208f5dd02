//! The stored format: a redb file whose tables hold each commit's new terms and changed quads.
//!
//! Opening replays those that no checkpoint covers, which is a few sequential reads and one merge of sorted runs.

use jiff::Timestamp;
use redb::{ReadTransaction, ReadableTable, TableDefinition, TableError, WriteTransaction};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::changes::SideChanges;
use crate::dictionary::{NO_TERM, Segment};
use crate::index::Quad;
use crate::state::{Delta, State};

/// The version of the format that this release writes.
pub const FORMAT: u64 = 1;

const META: TableDefinition<&str, u64> = TableDefinition::new("meta");
const FORMAT_KEY: &str = "format";
const HEAD_KEY: &str = "head";
const SUCCESSOR_KEY: &str = "successor";

const LOG: TableDefinition<u64, &[u8]> = TableDefinition::new("log");

/// Keyed by commit, section and the number of the chunk.
const DELTAS: TableDefinition<(u64, u8, u32), &[u8]> = TableDefinition::new("deltas");
const TERM_TEXT: u8 = 0;
const TERM_LENGTHS: u8 = 1;
const ADDED: u8 = 2;
const REMOVED: u8 = 3;
/// Whole quads, and just under a power of two, to which redb rounds a page.
const CHUNK_BYTES: usize = (1 << 18) - 64;

/// The side tables' keys that each recent small commit wrote. Only caches ask, and they take a gap to mean "anything",
/// so a file needs no such table and a writer may leave it alone.
const SIDE_KEYS: TableDefinition<u64, &[u8]> = TableDefinition::new("side-keys");
const RECENT_COMMITS: u64 = 1024;
/// The most keys, and the most quads, of a small commit.
const SMALL_COMMIT: (usize, usize) = (1 << 10, 1 << 16);

pub(super) const SIDE_PREFIX: &str = "side/";

pub(super) fn side_table(stored_name: &str) -> TableDefinition<'_, &'static [u8], &'static [u8]> {
    TableDefinition::new(stored_name)
}

/// An entry of the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    /// Rises with each commit, from 1.
    pub id: u64,
    /// When it was made.
    pub time: Timestamp,
    /// Who made it.
    pub author: String,
    /// What it did, in the caller's words.
    pub summary: String,
    /// The number of quads that it added.
    pub added: u64,
    /// The number of quads that it removed.
    pub removed: u64,
}

impl Commit {
    pub(super) fn now(id: u64, author: &str, summary: &str, delta: &Delta) -> Self {
        let (added, removed) = (delta.added.len() as u64, delta.removed.len() as u64);
        Self { id, time: Timestamp::now(), author: author.into(), summary: summary.into(), added, removed }
    }
}

/// Where a file stands.
pub(super) enum Head {
    /// Its last commit.
    At(u64),
    /// It was replaced by the file that begins with this commit.
    Superseded(u64),
}

pub(super) fn initialise(transaction: &WriteTransaction) -> Result<(), Error> {
    let mut meta = transaction.open_table(META)?;
    meta.insert(FORMAT_KEY, FORMAT)?;
    meta.insert(HEAD_KEY, 0)?;
    transaction.open_table(LOG)?;
    transaction.open_table(DELTAS)?;
    Ok(())
}

pub(super) fn read_head(transaction: &ReadTransaction) -> Result<Head, Error> {
    let meta = transaction.open_table(META)?;
    let get = |key| Ok::<_, Error>(meta.get(key)?.map(|value| value.value()));
    match (get(FORMAT_KEY)?, get(HEAD_KEY)?, get(SUCCESSOR_KEY)?) {
        (Some(found), ..) if found > FORMAT => Err(Error::NewerFormat { found, supported: FORMAT }),
        (Some(FORMAT), _, Some(successor)) => Ok(Head::Superseded(successor)),
        (Some(FORMAT), Some(commit), None) => Ok(Head::At(commit)),
        _ => Err(Error::Damaged("it has no format version".into())),
    }
}

/// Tells one file's commits up to some point from those of any other file, or of a copy that has since gone its own way.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(super) struct HistoryMark {
    /// A backup or a rewritten file keeps the log, but numbers the terms anew in a delta of its own.
    first_delta: Option<u64>,
    commit: u64,
    time: Timestamp,
    quads: [u64; 2],
}

/// None if the file has no such commit, or has been replaced.
pub(super) fn read_history_mark(transaction: &ReadTransaction, commit: u64) -> Result<Option<HistoryMark>, Error> {
    let Head::At(_) = read_head(transaction)? else { return Ok(None) };
    let first_delta = transaction.open_table(DELTAS)?.first()?.map(|(key, _)| key.value().0);
    let first_delta = first_delta.filter(|&first| first <= commit);
    let entry = read_log(transaction, commit.saturating_add(1), 1)?.pop().filter(|entry| entry.id == commit);
    Ok(entry.map(|entry| HistoryMark { first_delta, commit, time: entry.time, quads: [entry.added, entry.removed] }))
}

pub(super) fn mark_superseded(transaction: &WriteTransaction, successor: u64) -> Result<(), Error> {
    transaction.open_table(META)?.insert(SUCCESSOR_KEY, successor)?;
    Ok(())
}

pub(super) fn write_log<'a>(
    transaction: &WriteTransaction,
    commits: impl IntoIterator<Item = &'a Commit>,
) -> Result<(), Error> {
    let mut log = transaction.open_table(LOG)?;
    for commit in commits {
        log.insert(commit.id, &postcard::to_stdvec(commit).map_err(std::io::Error::other)?[..])?;
    }
    Ok(())
}

/// The last `limit` commits before the id `before`, newest first.
pub(super) fn read_log(transaction: &ReadTransaction, before: u64, limit: usize) -> Result<Vec<Commit>, Error> {
    let log = transaction.open_table(LOG)?;
    let entries = log.range(..before)?.rev().take(limit);
    entries
        .map(|entry| postcard::from_bytes(entry?.1.value()).map_err(|error| Error::Damaged(error.to_string())))
        .collect()
}

pub(super) fn write_side(transaction: &WriteTransaction, side: &SideChanges) -> Result<(), Error> {
    for (name, entries) in &side.tables {
        let mut table = transaction.open_table(side_table(&format!("{SIDE_PREFIX}{name}")))?;
        for (key, value) in entries {
            match value {
                Some(value) => table.insert(&key[..], &side.values.get(*value)?[..])?,
                None => table.remove(&key[..])?,
            };
        }
    }
    Ok(())
}

pub(super) fn write_side_keys(
    transaction: &WriteTransaction,
    commit: u64,
    delta: &Delta,
    side: &SideChanges,
) -> Result<(), Error> {
    let mut table = transaction.open_table(SIDE_KEYS)?;
    let keys: Vec<_> =
        side.tables.iter().flat_map(|(name, entries)| entries.keys().map(move |key| (name, key))).collect();
    if keys.len() <= SMALL_COMMIT.0 && delta.added.len() + delta.removed.len() <= SMALL_COMMIT.1 {
        table.insert(commit, &postcard::to_stdvec(&keys).map_err(std::io::Error::other)?[..])?;
    }
    table.remove(commit.saturating_sub(RECENT_COMMITS))?;
    Ok(())
}

/// The tables and keys that the commits after `after` wrote, up to `last`; none unless that is known of each commit.
#[expect(clippy::type_complexity)]
pub(super) fn read_side_keys(
    transaction: &ReadTransaction,
    after: u64,
    last: u64,
) -> Result<Option<Vec<(String, Vec<u8>)>>, Error> {
    let table = match transaction.open_table(SIDE_KEYS) {
        Err(TableError::TableDoesNotExist(_)) => return Ok(None),
        table => table?,
    };
    let mut keys = Vec::new();
    for commit in after + 1..=last {
        let Some(stored) = table.get(commit)? else { return Ok(None) };
        keys.extend(postcard::from_bytes::<Vec<_>>(stored.value()).map_err(|error| Error::Damaged(error.to_string()))?);
    }
    Ok(Some(keys))
}

/// Stores a commit's delta and makes that commit the head.
pub(super) fn write_delta(transaction: &WriteTransaction, commit: u64, delta: &Delta) -> Result<(), Error> {
    let mut table = transaction.open_table(DELTAS)?;
    let (mut text, mut lengths, mut chunks) = (Vec::new(), Vec::new(), 0);
    delta.terms.visit_encoded(|term| {
        lengths.push(term.len() as u32);
        text.extend_from_slice(term.as_bytes());
        let whole = text.len() - text.len() % CHUNK_BYTES;
        for chunk in text[..whole].chunks(CHUNK_BYTES) {
            table.insert((commit, TERM_TEXT, chunks), chunk)?;
            chunks += 1;
        }
        text.drain(..whole);
        Ok(())
    })?;
    if !text.is_empty() {
        table.insert((commit, TERM_TEXT, chunks), &text[..])?;
    }
    let (added, removed) = (delta.added.as_flattened(), delta.removed.as_flattened());
    for (section, words) in [(TERM_LENGTHS, &lengths[..]), (ADDED, added), (REMOVED, removed)] {
        for (number, chunk) in (0..).zip(words.chunks(CHUNK_BYTES / 4)) {
            let bytes: Vec<[u8; 4]> = chunk.iter().map(|word| word.to_le_bytes()).collect();
            table.insert((commit, section, number), bytes.as_flattened())?;
        }
    }
    transaction.open_table(META)?.insert(HEAD_KEY, commit)?;
    Ok(())
}

/// The sections of consecutive commits' deltas, each end to end.
#[derive(Default)]
pub(super) struct StoredDeltas {
    text: Vec<u8>,
    pub lengths: Vec<u32>,
    pub added: Vec<Quad>,
    pub removed: Vec<Quad>,
}

/// Those of the commits after `after`, up to `last`.
pub(super) fn read_deltas(transaction: &ReadTransaction, after: u64, last: u64) -> Result<StoredDeltas, Error> {
    fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
    }
    fn quads(bytes: &[u8]) -> impl Iterator<Item = Quad> {
        bytes.as_chunks::<4>().0.as_chunks::<4>().0.iter().map(|quad| quad.map(u32::from_le_bytes))
    }
    let mut stored = StoredDeltas::default();
    let table = transaction.open_table(DELTAS)?;
    for entry in table.range((after + 1, 0, 0)..(last + 1, 0, 0))? {
        let (key, chunk) = entry?;
        match key.value().1 {
            TERM_TEXT => stored.text.extend_from_slice(chunk.value()),
            TERM_LENGTHS => stored.lengths.extend(words(chunk.value())),
            ADDED => stored.added.extend(quads(chunk.value())),
            _ => stored.removed.extend(quads(chunk.value())),
        }
    }
    Ok(stored)
}

/// The state at the commit `last`, from an earlier one.
pub(super) fn replay(transaction: &ReadTransaction, state: &State, last: u64) -> Result<State, Error> {
    let StoredDeltas { text, lengths, mut added, mut removed } = read_deltas(transaction, state.commit, last)?;
    let since_checkpoint = state.since_checkpoint + added.len() + removed.len();
    let terms = Segment::from_stored(state.dictionary.next_id(), text, &lengths)?;
    if added.iter().any(|quad| quad[..3].contains(&NO_TERM) || quad.iter().any(|&id| id >= terms.next_id())) {
        return Err(Error::Damaged("a quad refers to a term that is missing".into()));
    }
    cancel_pairs(&mut added, &mut removed);
    Ok(State { since_checkpoint, ..state.with(last, Delta { terms, added, removed }) })
}

/// Additions and removals of one quad alternate, so what is left after pairing them off is their joint effect.
fn cancel_pairs(added: &mut Vec<Quad>, removed: &mut Vec<Quad>) {
    // The stable sort finds the commits' sorted runs and only merges them.
    added.sort();
    removed.sort();
    let mut removals = std::mem::take(removed).into_iter().peekable();
    added.retain(|quad| {
        while let Some(unpaired) = removals.next_if(|removal| removal < quad) {
            removed.push(unpaired);
        }
        removals.next_if_eq(quad).is_none()
    });
    removed.extend(removals);
    added.shrink_to_fit();
}
