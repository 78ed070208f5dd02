use std::any::{Any, TypeId};
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Result;

struct Built {
    version: u64,
    stamp: u64,
    value: Arc<dyn Any + Send + Sync>,
}

type Slot = Arc<Mutex<Option<Built>>>;

/// Things that are slow to build, each kept for the version that it was last built from.
///
/// A key is never dropped, so keys come from a fixed few. Whatever changes goes in the version or the stamp.
#[derive(Default)]
pub struct Cache(Mutex<FxHashMap<(TypeId, String), Slot>>);

impl Cache {
    /// Callers of one type and key wait for a single build; others are not held up.
    pub fn get<T: Any + Send + Sync>(
        &self,
        key: &str,
        version: u64,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        self.get_stamped(key, version, (), build)
    }

    /// Like [`Self::get`], but another `stamp`, such as a file's time or a request's period, replaces what was kept.
    pub fn get_stamped<T: Any + Send + Sync>(
        &self,
        key: &str,
        version: u64,
        stamp: impl Hash,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let stamp = FxBuildHasher.hash_one(stamp);
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(slots.entry((TypeId::of::<T>(), key.to_owned())).or_default());
        drop(slots);
        let mut held = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(built) = held.as_ref().filter(|built| (built.version, built.stamp) == (version, stamp)) {
            return Ok(Arc::clone(&built.value).downcast().expect("slots are keyed by type"));
        }
        let value = Arc::new(build()?);
        // A reader that is still on an older snapshot must not evict what newer ones share.
        if held.as_ref().is_none_or(|built| built.version <= version) {
            *held = Some(Built { version, stamp, value: Arc::clone(&value) as _ });
        }
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::imports::ImportEntry;
    use crate::testing::{TestWorkspace, admin};

    #[test]
    fn a_replaced_file_frees_what_was_read_from_it() {
        let cache = Cache::default();
        let first = Arc::downgrade(&cache.get_stamped("model", 1, "monday", || Ok(1)).unwrap());
        assert_eq!(*cache.get_stamped("model", 1, "monday", || Ok(2)).unwrap(), 1);
        assert_eq!(*cache.get_stamped("model", 1, "tuesday", || Ok(3)).unwrap(), 3);
        assert!(first.upgrade().is_none());
    }

    #[test]
    fn an_index_goes_with_the_last_reading_of_its_graph() {
        let test = TestWorkspace::empty();
        let earlier = test.read();
        let index = Arc::downgrade(&earlier.cached("", || Ok(1)).unwrap());
        assert_eq!(*test.read().cached("", || Ok(2)).unwrap(), 1);

        let entry = ImportEntry::now(1, &admin(), "jobs", String::new(), String::new());
        let listed = test.workspace.commit(&admin(), "list an import", |edit| {
            edit.put_import(&entry);
            Ok(())
        });
        listed.unwrap();
        drop(test.read());
        assert_eq!(*earlier.cached("", || Ok(3)).unwrap(), 1);
        drop(earlier);
        assert!(index.upgrade().is_none(), "it is kept although nobody asked for it again");
    }
}
