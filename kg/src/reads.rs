//! What some work read of a snapshot, so that its result can be kept until a commit changes any of that.
//!
//! The record errs to one side only: it may cover more than was read, never less.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use oxrdf::TermRef;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::index::Quad;

/// A set of term ids, as one bit for each in words of 64.
#[derive(Clone, Debug, Default)]
struct Ids(FxHashMap<u32, u64>);

impl Ids {
    fn insert(&mut self, id: u32) {
        *self.0.entry(id / 64).or_default() |= 1 << (id % 64);
    }

    fn contains(&self, id: u32) -> bool {
        self.0.get(&(id / 64)).is_some_and(|word| word >> (id % 64) & 1 == 1)
    }

    fn extend(&mut self, other: &Self) {
        other.0.iter().for_each(|(&at, more)| *self.0.entry(at).or_default() |= more);
    }
}

/// The quads, terms and side tables' keys that were asked for, whether or not they were there.
#[derive(Clone, Debug, Default)]
pub struct Reads {
    /// Lookups by subject are too many to list, so each of these subjects counts as read for each of `properties`.
    subjects: Ids,
    properties: FxHashSet<u32>,
    /// Subjects that were read with any property.
    whole_subjects: Ids,
    /// The property, object and graph of each lookup without a subject.
    patterns: FxHashSet<[Option<u32>; 3]>,
    /// The hashes of the terms that had no id, and so matched nothing.
    absent_terms: FxHashSet<u64>,
    /// The hashes of a side table's name with a key, or with the prefix of the keys of a scan.
    side_prefixes: FxHashSet<u64>,
    /// Something that any commit changes, such as the log.
    everything: bool,
    /// The first and last commits at which all of that is known to be the same.
    pub(crate) unchanged: (u64, u64),
}

/// What the commits between two snapshots changed.
#[derive(Debug, Default)]
pub(crate) struct Changed {
    /// Added or removed.
    pub quads: Vec<Quad>,
    /// The hashes of the new terms.
    pub terms: Vec<u64>,
    /// Each table's name with a key.
    pub side_keys: Vec<(String, Vec<u8>)>,
}

pub(crate) fn term_hash(term: TermRef<'_>) -> u64 {
    FxBuildHasher.hash_one(term)
}

impl Reads {
    pub(crate) fn quads(&mut self, [subject, property, object, graph]: [Option<u32>; 4]) {
        match (subject, property) {
            (Some(subject), Some(property)) => {
                self.subjects.insert(subject);
                self.properties.insert(property);
            }
            (Some(subject), None) => self.whole_subjects.insert(subject),
            (None, _) => drop(self.patterns.insert([property, object, graph])),
        }
    }

    pub(crate) fn absent_term(&mut self, term: TermRef<'_>) {
        self.absent_terms.insert(term_hash(term));
    }

    pub(crate) fn side_keys(&mut self, table: &str, prefix: &[u8]) {
        self.side_prefixes.insert(FxBuildHasher.hash_one((table, prefix)));
    }

    pub(crate) fn all_quads(&mut self) {
        self.quads([None; 4]);
    }

    pub(crate) fn everything(&mut self) {
        self.everything = true;
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.subjects.extend(&other.subjects);
        self.properties.extend(&other.properties);
        self.whole_subjects.extend(&other.whole_subjects);
        self.patterns.extend(&other.patterns);
        self.absent_terms.extend(&other.absent_terms);
        self.side_prefixes.extend(&other.side_prefixes);
        self.everything |= other.everything;
    }

    pub(crate) fn meet(&self, changed: &Changed) -> bool {
        self.everything
            || changed.terms.iter().any(|hash| self.absent_terms.contains(hash))
            || changed.side_keys.iter().any(|(table, key)| self.cover_key(table, key))
            || changed.quads.iter().any(|quad| self.cover_quad(quad))
    }

    fn cover_key(&self, table: &str, key: &[u8]) -> bool {
        (0..=key.len()).any(|length| self.side_prefixes.contains(&FxBuildHasher.hash_one((table, &key[..length]))))
    }

    fn cover_quad(&self, &[subject, property, object, graph]: &Quad) -> bool {
        let mut patterns = itertools::iproduct!([None, Some(property)], [None, Some(object)], [None, Some(graph)]);
        self.whole_subjects.contains(subject)
            || self.subjects.contains(subject) && self.properties.contains(&property)
            || patterns.any(|pattern| self.patterns.contains(&<[_; 3]>::from(pattern)))
    }
}

/// Where a snapshot and all its views note what they are asked, on whichever thread. By default, nowhere.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recorder(Option<Arc<Mutex<Reads>>>);

impl Recorder {
    pub fn start() -> Self {
        Self(Some(Arc::default()))
    }

    #[inline]
    pub fn note(&self, note: impl FnOnce(&mut Reads)) {
        if let Some(reads) = &self.0 {
            note(&mut lock(reads));
        }
    }

    /// A view that outlives the recording could read anything later, and so counts as having read everything.
    pub fn finish(self, commit: u64) -> Reads {
        let reads = self.0.and_then(Arc::into_inner).map(|reads| std::mem::take(&mut *lock(&reads)));
        Reads { unchanged: (commit, commit), ..reads.unwrap_or_else(|| Reads { everything: true, ..Reads::default() }) }
    }
}

fn lock(reads: &Mutex<Reads>) -> MutexGuard<'_, Reads> {
    reads.lock().unwrap_or_else(PoisonError::into_inner)
}
