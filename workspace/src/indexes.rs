//! Indexes that outlive commits: each is kept until a commit changes something that it read.
//!
//! An index is built by a plain function, which cannot capture anything, from a reading of its own that records every
//! lookup on every thread. So nobody lists what an index depends on, and nothing that it depends on can be left out.

use std::any::{Any, TypeId};
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use tailboard_kg::{Reads, TermId};
use tailboard_ontology::Ontology;
use tailboard_text::Progress;

use crate::records::RecordKind;
use crate::{Reading, Result, Role, graphs};

/// A new or changed record costs the building of one part, which takes about as long as one search through all parts.
const RECORDS_IN_A_PART: usize = 1024;
/// A report is some thirty times as long as another record.
const REPORTS_IN_A_PART: usize = 32;

/// Whether something that an index took from its reading, other than by a lookup, is still so.
type Condition = Arc<dyn Fn(&Reading) -> Result<bool> + Send + Sync>;

/// The conditions of an index, each once.
pub type Conditions = FxHashMap<TypeId, Condition>;

struct Built {
    value: Arc<dyn Any + Send + Sync>,
    /// A hash of the argument.
    stamp: u64,
    reads: Reads,
    conditions: Conditions,
    /// The version of the graph that it was built from.
    version: u64,
}

type Slot = Arc<Mutex<Option<Built>>>;

/// The indexes that were built under one ontology.
pub struct Indexes {
    ontology: Arc<Ontology>,
    slots: Mutex<FxHashMap<(TypeId, String), Slot>>,
}

impl Indexes {
    pub(crate) fn new(ontology: &Arc<Ontology>) -> Self {
        Self { ontology: Arc::clone(ontology), slots: Mutex::default() }
    }
}

/// A build that panics leaves its slot as it was.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Reading {
    /// The one index of type `T`, built again only after a commit has changed something that `build` read.
    ///
    /// All actors share it, so `build` has a reader's rights. What it gives must be finished: for something that is
    /// filled in later, or that holds a view, use [`Self::cached`].
    pub fn index<T: Any + Send + Sync>(&self, build: fn(&Self) -> Result<T>) -> Result<Arc<T>> {
        self.kept_index("", (), build)
    }

    /// Like [`Self::index`], with one index for each of a fixed few keys. Another `argument` replaces what was kept.
    pub fn index_with<A: Hash + ?Sized, T: Any + Send + Sync>(
        &self,
        key: &str,
        argument: &A,
        progress: &dyn Progress,
        build: fn(&Self, &A, &dyn Progress) -> Result<T>,
    ) -> Result<Arc<T>> {
        self.kept_index(key, argument, |reading| build(reading, argument, progress))
    }

    /// An index of the records of a kind, in parts, so that a commit builds again only the parts whose records it changed.
    pub fn index_in_parts<A: Hash, T: Any + Send + Sync>(
        &self,
        kind: RecordKind,
        (key, argument): (&str, &A),
        build: fn(&Self, &A, &[TermId]) -> Result<T>,
    ) -> Result<Vec<Arc<T>>> {
        // Records come in the order of their ids, so new ones fall in the last part.
        let records = self.records(kind);
        let part = |(number, records): (usize, &[TermId])| {
            let key = format!("{key} {kind:?} {number}");
            self.kept_index(&key, (argument, records), |reading| build(reading, argument, records))
        };
        let size = if kind == RecordKind::Accident { REPORTS_IN_A_PART } else { RECORDS_IN_A_PART };
        records.chunks(size).enumerate().map(part).collect()
    }

    /// Like [`Self::index`], for a small result of a wide reading, such as the scale from the list of all imports.
    /// An index that uses it is built again only if the result itself changes.
    pub fn summary<T: Any + Send + Sync + PartialEq>(&self, build: fn(&Self) -> Result<T>) -> Result<Arc<T>> {
        if self.conditions.is_none() {
            return self.index(build);
        }
        let value = self.unrecorded().index(build)?;
        let seen = Arc::clone(&value);
        self.depend_on::<T>(move |later| Ok(later.index(build)? == seen));
        Ok(value)
    }

    /// Gives the index that this reading is building, if any, a condition. There is one for each type `Name`.
    pub(crate) fn depend_on<Name: Any>(&self, condition: impl Fn(&Self) -> Result<bool> + Send + Sync + 'static) {
        if let Some(conditions) = &self.conditions {
            lock(conditions).entry(TypeId::of::<Name>()).or_insert_with(|| Arc::new(condition));
        }
    }

    /// Callers of one type and key wait for a single build; others are not held up.
    fn kept_index<T: Any + Send + Sync>(
        &self,
        key: &str,
        argument: impl Hash,
        build: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<Arc<T>> {
        let stamp = FxBuildHasher.hash_one(argument);
        // What a draft of the ontology gives must not be shared.
        if !Arc::ptr_eq(&self.ontology, &self.kept.ontology) {
            return self.indexes.get_stamped(key, 0, stamp, || build(self));
        }
        let slot = Arc::clone(lock(&self.kept.slots).entry((TypeId::of::<T>(), key.to_owned())).or_default());
        let mut held = lock(&slot);
        if let Some(built) = held.as_mut()
            && built.stamp == stamp
            && self.confirms(built)?
        {
            return Ok(self.take_up(built));
        }
        let built = self.build_recording(stamp, build)?;
        let value = self.take_up(&built);
        // A reader that is still on an older snapshot must not evict what newer ones share.
        if held.as_ref().is_none_or(|held| held.version <= built.version) {
            *held = Some(built);
        }
        Ok(value)
    }

    fn confirms(&self, built: &mut Built) -> Result<bool> {
        if !self.snapshot.confirms(&mut built.reads)? {
            return Ok(false);
        }
        for condition in built.conditions.values() {
            if !condition(&self.unrecorded())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn build_recording<T: Any + Send + Sync>(
        &self,
        stamp: u64,
        build: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<Built> {
        let conditions = Arc::new(Mutex::default());
        let (value, reads) = self.snapshot.recording(|snapshot| {
            let view = snapshot.view(|name| graphs::access(name, Role::Reader));
            build(&Self { view, snapshot, conditions: Some(Arc::clone(&conditions)), ..self.clone() })
        });
        let conditions = std::mem::take(&mut *lock(&conditions));
        Ok(Built { value: Arc::new(value?), stamp, reads, conditions, version: self.versions.graph })
    }

    /// An index that uses another depends on all that the other does.
    fn take_up<T: Any + Send + Sync>(&self, built: &Built) -> Arc<T> {
        if let Some(conditions) = &self.conditions {
            self.snapshot.adopt(&built.reads);
            lock(conditions).extend(built.conditions.clone());
        }
        Arc::clone(&built.value).downcast().expect("slots are keyed by type")
    }

    /// For asking other indexes on behalf of the one being built. They make views of their own.
    fn unrecorded(&self) -> Self {
        Self { snapshot: self.snapshot.unrecorded(), conditions: None, ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use oxrdf::vocab::rdf;
    use oxrdf::{GraphNameRef, Literal, NamedNode, QuadRef};
    use rand::prelude::*;
    use tailboard_ontology::ns::tb;

    use super::*;
    use crate::testing::{TestWorkspace, admin};

    #[derive(Debug, PartialEq)]
    struct Texts(Vec<String>);
    #[derive(Debug, PartialEq)]
    struct AnyDated(bool);
    #[derive(Debug, PartialEq)]
    struct Outer(usize, bool, Option<Vec<u8>>);
    #[derive(Debug, PartialEq)]
    struct OverCached(usize);

    fn texts_of(reading: &Reading, (): &(), records: &[TermId]) -> Result<Texts> {
        let texts = records.iter().flat_map(|&record| reading.objects(record, tb::TEXT));
        Ok(Texts(texts.map(|text| reading.text(text).to_owned()).collect()))
    }

    fn job_texts(reading: &Reading) -> Result<Texts> {
        texts_of(reading, &(), &reading.records(RecordKind::Job))
    }

    fn any_dated(reading: &Reading) -> Result<AnyDated> {
        Ok(AnyDated(!reading.pairs(tb::DATE).is_empty()))
    }

    fn outer(reading: &Reading) -> Result<Outer> {
        let note = reading.snapshot.get("notes", b"0")?;
        Ok(Outer(reading.index(job_texts)?.0.len(), reading.summary(any_dated)?.0, note))
    }

    fn over_cached(reading: &Reading) -> Result<OverCached> {
        Ok(OverCached(*reading.cached("", || Ok(reading.pairs(tb::DATE).len()))?))
    }

    /// Sets or removes the type, a text or the date of each numbered record, or else writes a note.
    fn write(test: &TestWorkspace, what: &str, records: impl IntoIterator<Item = usize>, is_set: bool) {
        let written = test.workspace.commit(&admin(), "write", |edit| {
            for number in records {
                let (record, text) = (NamedNode::new_unchecked(format!("urn:{number}")), Literal::from(number as u64));
                let (property, value) = match what {
                    "type" => (rdf::TYPE, RecordKind::Job.class().into()),
                    "text" => (tb::TEXT, text.as_ref().into()),
                    "date" => (tb::DATE, oxrdf::TermRef::from(text.as_ref())),
                    _ => {
                        edit.put("notes", number.to_string().as_bytes(), &[u8::from(is_set)]);
                        continue;
                    }
                };
                let quad = QuadRef::new(&record, property, value, GraphNameRef::DefaultGraph);
                if is_set { edit.insert(quad) } else { edit.remove(quad) }
            }
            Ok(())
        });
        written.unwrap();
    }

    #[test]
    fn kept_indexes_agree_with_fresh_ones_after_random_writes() {
        let (test, mut random) = (TestWorkspace::empty(), rand_chacha::ChaCha8Rng::seed_from_u64(1));
        let mut earlier = test.read();
        for step in 0..150 {
            let what = ["type", "text", "date", "note"].choose(&mut random).unwrap();
            write(&test, what, [random.random_range(0..3)], random.random());
            let latest = test.read();
            for reading in [&latest, &earlier] {
                let (texts, dates) = (job_texts(reading).unwrap(), reading.pairs(tb::DATE).len());
                let note = reading.snapshot.get("notes", b"0").unwrap();
                assert_eq!(*reading.index(outer).unwrap(), Outer(texts.0.len(), dates > 0, note), "step {step}");
                reading.cached("", || Ok(dates)).unwrap();
                assert_eq!(*reading.index(over_cached).unwrap(), OverCached(dates), "step {step}");
                let parts = reading.index_in_parts(RecordKind::Job, ("", &()), texts_of).unwrap();
                assert_eq!(parts.iter().flat_map(|part| part.0.clone()).collect_vec(), texts.0, "step {step}");
            }
            if step % 7 == 0 {
                earlier = latest;
            }
        }
    }

    #[test]
    fn a_write_builds_again_only_what_read_it() {
        let test = TestWorkspace::empty();
        write(&test, "type", 0..RECORDS_IN_A_PART + 5, true);
        write(&test, "date", [0], true);
        write(&test, "text", [0], true);
        let indexes = || {
            let reading = test.read();
            (reading.index(outer).unwrap(), reading.index_in_parts(RecordKind::Job, ("", &()), texts_of).unwrap())
        };
        let kept_across = |what, record| {
            let before = indexes();
            write(&test, what, [record], true);
            let after = indexes();
            [
                Arc::ptr_eq(&before.0, &after.0),
                Arc::ptr_eq(&before.1[0], &after.1[0]),
                Arc::ptr_eq(&before.1[1], &after.1[1]),
            ]
        };
        assert_eq!(kept_across("text", 9999), [true; 3], "it is no job");
        assert_eq!(kept_across("date", 1), [true; 3], "the summary is the same");
        assert_eq!(kept_across("note", 1), [true; 3]);
        assert_eq!(kept_across("note", 0), [false, true, true]);
        assert_eq!(kept_across("text", 1), [false, false, true]);
        assert_eq!(kept_across("type", 9999), [false, true, false]);
    }
}
