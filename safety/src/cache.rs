use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::Result;

type Slot = Arc<Mutex<Option<(u64, Arc<dyn Any + Send + Sync>)>>>;

/// Things that are slow to build, each kept for the version that it was last built from.
#[derive(Default)]
pub(crate) struct Cache(Mutex<FxHashMap<(TypeId, String), Slot>>);

impl Cache {
    /// Callers of one type and key wait for a single build; others are not held up.
    pub fn get<T: Any + Send + Sync>(
        &self,
        key: &str,
        version: u64,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(slots.entry((TypeId::of::<T>(), key.to_owned())).or_default());
        drop(slots);
        let mut held = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = held.as_ref().filter(|(built_from, _)| *built_from == version) {
            return Ok(Arc::clone(value).downcast().expect("slots are keyed by type"));
        }
        let value = Arc::new(build()?);
        // A reader that is still on an older snapshot must not evict what newer ones share.
        if held.as_ref().is_none_or(|(built_from, _)| *built_from < version) {
            *held = Some((version, Arc::clone(&value) as _));
        }
        Ok(value)
    }
}
