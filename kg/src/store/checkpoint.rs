//! A checkpoint: the dictionary and the sorted indexes as of one commit, in a file beside the store.
//!
//! It is only a cache, which spares replaying the commits up to its own. So it is written without a lock on the store
//! and never synced, and one that fails any check is removed.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use redb::{ReadOnlyDatabase, ReadableDatabase};
use serde::{Deserialize, Serialize};

use super::{beside, format};
use crate::Error;
use crate::dictionary::{self, Dictionary, TermsPlace};
use crate::index::{Index, OrderPlace};
use crate::pages::{PageFile, PageWriter};
use crate::state::State;

const KIND: &str = "checkpoint";
/// Changes whenever the same state would be written as other bytes.
const LAYOUT: u64 = 1;

/// Replaying this many quads takes less time than reading the ontology does.
const WORTH_SAVING: usize = 1 << 18;
/// Writing a checkpoint takes time in proportion to the whole store, so it waits until one part in this many is new.
const NEW_SHARE: usize = 128;

/// What a checkpoint was made from, and how.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
struct Origin {
    layout: u64,
    /// Differs between builds that hash terms differently.
    hash_sample: u64,
    history: format::HistoryMark,
}

impl Origin {
    /// That of a checkpoint at this commit; none if the file has no such commit, or has been replaced.
    fn read(database: &ReadOnlyDatabase, commit: u64) -> Result<Option<Self>, Error> {
        let history = format::read_history_mark(&database.begin_read()?, commit)?;
        Ok(history.map(|history| Self { layout: LAYOUT, hash_sample: dictionary::hash_sample(), history }))
    }

    fn seed(&self) -> u32 {
        crc32fast::hash(&postcard::to_stdvec(self).expect("plain data"))
    }
}

#[derive(Deserialize, Serialize)]
struct Contents {
    origin: Origin,
    graphs: BTreeMap<u32, usize>,
    terms: TermsPlace,
    orders: [OrderPlace; 5],
}

/// Equal states give equal bytes, however their quads are divided among checkpoint, base and overlay.
fn encode(state: &State, origin: &Origin, out: &mut dyn Write) -> Result<(), Error> {
    let mut writer = PageWriter::new(out, origin.seed());
    let (terms, orders) = (state.dictionary.write(&mut writer)?, state.index.write(&mut writer)?);
    Ok(writer.finish(&Contents { origin: origin.clone(), graphs: state.graphs.clone(), terms, orders })?)
}

/// Whether so much would be replayed on opening that a new checkpoint repays its writing.
pub(super) fn is_due(state: &State) -> bool {
    state.since_checkpoint > WORTH_SAVING.max(state.graphs.values().sum::<usize>() / NEW_SHARE)
}

pub(super) fn remove_all(store: &Path) -> io::Result<()> {
    beside::remove_all(store, KIND)
}

/// The checkpoints of one open store file.
pub(super) struct Checkpoints {
    pub store: PathBuf,
    pub database: Arc<ReadOnlyDatabase>,
}

impl Checkpoints {
    fn path(&self, commit: u64) -> PathBuf {
        beside::path(&self.store, KIND, commit)
    }

    /// A folder that cannot be listed has none.
    pub fn commits(&self) -> Vec<u64> {
        beside::list(&self.store, KIND).unwrap_or_default()
    }

    /// The writer holds a lock on the file, which the system frees if the writer dies.
    fn is_being_written(&self, commit: u64) -> bool {
        fs::File::open(self.path(commit))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
    }

    /// The state in the latest sound checkpoint that is later than the commit `after` and no later than `head`.
    pub fn latest(&self, after: u64, head: u64) -> Result<Option<State>, Error> {
        for commit in self.commits() {
            if commit == after || self.is_being_written(commit) {
                continue;
            }
            match self.open(commit)? {
                Some(state) if after < commit && commit <= head => return Ok(Some(state)),
                Some(_) => {}
                None => drop(fs::remove_file(self.path(commit))),
            }
        }
        Ok(None)
    }

    fn open(&self, commit: u64) -> Result<Option<State>, Error> {
        let path = self.path(commit);
        let (Some(origin), Ok(file)) = (Origin::read(&self.database, commit)?, fs::File::open(&path)) else {
            return Ok(None);
        };
        let (Ok(own), Ok(store)) = (file.metadata(), fs::metadata(&self.store)) else { return Ok(None) };
        if beside::is_more_open(&own, &store) {
            return Ok(None);
        }
        let (database, wanted) = (Arc::clone(&self.database), origin.clone());
        let remake = move || {
            drop(fs::remove_file(&path));
            let (state, mut bytes) = (format::replay(&database.begin_read()?, &State::default(), commit)?, Vec::new());
            encode(&state, &wanted, &mut bytes)?;
            Ok(bytes)
        };
        let opened = PageFile::open::<Contents>(file, origin.seed(), Box::new(remake));
        Ok(opened.filter(|(_, contents)| contents.origin == origin).map(|(file, contents)| State {
            commit,
            dictionary: Dictionary::stored(&file, contents.terms),
            index: Index::stored(&file, contents.orders),
            graphs: contents.graphs,
            checkpoint: commit,
            since_checkpoint: 0,
        }))
    }

    /// Writes a state and removes the earlier checkpoints, unless someone else is writing one.
    pub fn write(&self, state: &State) -> Result<(), Error> {
        let (earlier, path) = (self.commits(), self.path(state.commit));
        if earlier.iter().any(|&commit| commit >= state.commit || self.is_being_written(commit)) {
            return Ok(());
        }
        let file = match beside::create(&path, &self.store) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(()),
            file => file?,
        };
        let is_whole = self.fill(&file, state);
        drop(file);
        if matches!(is_whole, Ok(true)) {
            // One that stays, as where another process has it open on Windows, goes with the next.
            earlier.into_iter().for_each(|commit| drop(fs::remove_file(self.path(commit))));
        } else {
            beside::remove(&path)?;
        }
        is_whole.map(drop)
    }

    /// An erasure marks the store as replaced and then removes every checkpoint. This file exists before the mark is
    /// looked for, so either the erasure removes it or nothing is written to it.
    fn fill(&self, file: &fs::File, state: &State) -> Result<bool, Error> {
        file.lock()?;
        let Some(origin) = Origin::read(&self.database, state.commit)? else { return Ok(false) };
        encode(state, &origin, &mut BufWriter::with_capacity(1 << 20, file))?;
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use oxrdf::{GraphNameRef, Literal, NamedNode, QuadRef};

    use super::*;
    use crate::{Access, Store};

    #[test]
    fn a_point_lookup_loads_a_few_pages_and_replays_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.redb");
        let node = |number: u32| NamedNode::new_unchecked(format!("urn:{number}"));
        let store = Store::create(&path).unwrap();
        let filled = store.commit("test", "fill", |_, changes| {
            for number in 0..8000 {
                let (subject, property, value) = (node(number / 8), node(number % 8), Literal::from(number));
                changes.insert(QuadRef::new(&subject, &property, &value, GraphNameRef::DefaultGraph));
            }
            Ok::<_, Error>(())
        });
        filled.unwrap();
        store.checkpoint().unwrap();

        let view = Store::open(&path).unwrap().snapshot().unwrap().view(Access::plain);
        assert_eq!(view.triples(view.id(&node(500)), None, None).count(), 8);
        assert_eq!(view.state.since_checkpoint, 0);
        assert!((2..=4).contains(&view.state.index.loaded_pages()));
    }

    #[test]
    fn a_checkpoint_is_due_when_enough_is_new_for_the_size_of_the_store() {
        let due =
            |quads, new| is_due(&State { graphs: [(0, quads)].into(), since_checkpoint: new, ..State::default() });
        assert!(!due(200_000, 200_000) && due(300_000, 300_000));
        assert!(!due(100_000_000, 300_000) && due(100_000_000, 1_000_000));
    }
}
