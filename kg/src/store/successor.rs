//! How a rewritten store takes the old one's place.
//!
//! The new file is written whole under another name, and a commit then marks the old one as replaced. From that moment
//! any process that meets the mark moves the new file into place, so the change survives the death of its writer.

use std::path::Path;
use std::{fs, io};

use redb::WriteTransaction;

use super::{beside, checkpoint, file, format};
use crate::Error;

/// The new file, until it is in place.
const NEXT: &str = "next";
/// The old file, where it had to make way first.
const OLD: &str = "old";
/// An empty file, locked by whoever is moving the other two.
const MOVING: &str = "moving";

/// Writes the file that begins with `first_commit`, and marks the store whose write lock `transaction` holds.
pub(super) fn supersede(
    store: &Path,
    transaction: WriteTransaction,
    first_commit: u64,
    fill: impl FnOnce(&WriteTransaction) -> Result<(), Error>,
) -> Result<(), Error> {
    // Interrupted rewrites leave these, and they may hold what is now to be erased.
    [NEXT, OLD, MOVING].into_iter().try_for_each(|kind| beside::remove_all(store, kind))?;
    checkpoint::remove_all(store)?;
    let next = beside::path(store, NEXT, first_commit);
    // Made here so that it has the store's permissions before it has any of its data.
    beside::create(&next, store)?;
    file::write_new(&next, fill)?;
    format::mark_superseded(&transaction, first_commit)?;
    Ok(transaction.commit()?)
}

/// Moves a successor into place, unless another process has, and removes all that holds the old store's bytes.
pub(super) fn install(store: &Path, first_commit: u64) -> Result<(), Error> {
    install_by(store, first_commit, |from, to| fs::rename(from, to))
}

fn install_by(store: &Path, first_commit: u64, rename: impl Fn(&Path, &Path) -> io::Result<()>) -> Result<(), Error> {
    let [next, old, moving] = [NEXT, OLD, MOVING].map(|kind| beside::path(store, kind, first_commit));
    if !next.try_exists()? {
        return Ok(());
    }
    // Without the lock, a slow process could move aside the new store that a quick one had just put in place.
    let lock = fs::File::open(&moving).or_else(|_| fs::File::create(&moving))?;
    lock.lock()?;
    if next.try_exists()? {
        // For one begun during the rewrite. Windows may refuse this for those that are already on their way out, which
        // must not keep the store from opening; opening removes any that stay.
        drop(checkpoint::remove_all(store));
        // Windows before 10, and any on FAT, cannot replace a file that is open. They can rename it and remove it.
        rename(&next, store).or_else(|_| rename(store, &old).and_then(|()| rename(&next, store))).map_err(held_open)?;
        file::sync_folder(store)?;
        beside::remove(&old)?;
    }
    drop(fs::remove_file(moving));
    Ok(())
}

fn held_open(error: io::Error) -> Error {
    let advice = "the rewritten store is safe, and takes the old one's place once no other program holds that open";
    Error::Io(io::Error::new(error.kind(), format!("{error}; {advice}")))
}

/// Whether the store has made way for a successor that is not yet in place.
pub(super) fn is_awaited(store: &Path) -> bool {
    let made_way = beside::list(store, OLD).unwrap_or_default();
    made_way.into_iter().any(|commit| beside::path(store, NEXT, commit).exists())
}

/// Finishes an installation that is under way or was interrupted, so that the store is there and the old one gone.
pub(super) fn finish(store: &Path) -> Result<(), Error> {
    for first_commit in beside::list(store, OLD).unwrap_or_default() {
        install(store, first_commit)?;
        if store.exists() {
            drop(fs::remove_file(beside::path(store, OLD, first_commit)));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::path::PathBuf;

    use super::*;
    use crate::Store;
    use crate::dictionary::Segment;
    use crate::state::Delta;

    /// A store whose rewrite has been committed but not installed, and a handle that holds the old file open.
    fn superseded(folder: &Path) -> (PathBuf, Store) {
        let store = Store::create(&folder.join("store.redb")).unwrap();
        let put = store.commit("test", "put", |_, changes| {
            changes.put("table", b"key", b"erase me");
            Ok::<_, Error>(())
        });
        put.unwrap();
        store.checkpoint().unwrap();
        let nothing = Delta { terms: Segment::starting_at(1), added: Vec::new(), removed: Vec::new() };
        let marked = store.with_write_lock(|transaction, _| {
            supersede(&store.path, transaction, 2, |new| format::write_delta(new, 2, &nothing))
        });
        marked.unwrap();
        (store.path.clone(), store)
    }

    /// As on older Windows.
    fn rename_without_replacing(from: &Path, to: &Path) -> io::Result<()> {
        if to.exists() { Err(io::ErrorKind::PermissionDenied.into()) } else { fs::rename(from, to) }
    }

    fn assert_installed(path: &Path, held: &Store) {
        for store in [&Store::open(path).unwrap(), held] {
            let snapshot = store.snapshot().unwrap();
            assert_eq!((snapshot.commit_id(), snapshot.get("table", b"key").unwrap()), (2, None));
        }
        let files: Vec<_> = path.parent().unwrap().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        assert_eq!(files, [path]);
    }

    #[test]
    fn a_system_that_cannot_replace_an_open_file_installs_the_successor() {
        let folder = tempfile::tempdir().unwrap();
        let (path, held) = superseded(folder.path());
        install_by(&path, 2, rename_without_replacing).unwrap();
        assert!(!beside::path(&path, OLD, 2).exists() && !beside::path(&path, NEXT, 2).exists());
        // A process that comes late must not take the new store for the old.
        install_by(&path, 2, rename_without_replacing).unwrap();
        assert_installed(&path, &held);
    }

    #[test]
    fn whichever_rename_fails_the_next_opening_finishes_the_work() {
        for allowed in 0..3 {
            let folder = tempfile::tempdir().unwrap();
            let (path, held) = superseded(folder.path());
            let calls = Cell::new(0);
            let failing = |from: &Path, to: &Path| {
                let is_allowed = calls.replace(calls.get() + 1) < allowed;
                if is_allowed { rename_without_replacing(from, to) } else { Err(io::Error::other("refused")) }
            };
            assert!(install_by(&path, 2, failing).unwrap_err().to_string().contains("is safe"));
            assert_eq!(path.exists(), allowed < 2);
            assert!(Store::exists(&path) && matches!(Store::create(&path), Err(Error::Exists(_))));
            assert_installed(&path, &held);
        }
    }

    #[test]
    fn a_writer_that_finds_the_store_moved_aside_commits_to_the_successor() {
        let folder = tempfile::tempdir().unwrap();
        let (path, held) = superseded(folder.path());
        *file::lock(&held.file.load().writer) = None;
        fs::rename(&path, beside::path(&path, OLD, 2)).unwrap();
        assert_eq!(held.commit("test", "nothing", |_, changes| Ok::<_, Error>(changes.commit_id())).unwrap(), 3);
        assert_installed(&path, &held);
    }

    #[test]
    fn an_old_file_that_a_crash_left_goes_on_opening() {
        let folder = tempfile::tempdir().unwrap();
        let (path, held) = superseded(folder.path());
        fs::rename(&path, beside::path(&path, OLD, 2)).unwrap();
        fs::rename(beside::path(&path, NEXT, 2), &path).unwrap();
        assert_installed(&path, &held);
    }
}
