//! A folder in which files are written before they take their place.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Error, Result};

const PREFIX: &str = "tailboard-draft-";
/// Its writer holds a lock on this file, which the system releases however that process ends.
const IN_USE: &str = "in-use";

/// It goes when it is dropped. One whose writer was killed goes when the next is made beside it.
pub struct Draft {
    // Closed first: Windows cannot remove a file that is open.
    _in_use: File,
    folder: TempDir,
}

impl Draft {
    /// Makes a draft in `parent`, and removes those that were abandoned there, which may hold personal details.
    pub fn within(parent: &Path) -> Result<Self> {
        let make = || {
            // Another user's draft may not be ours to remove, and is no reason to fail.
            abandoned(parent).for_each(|draft| drop(fs::remove_dir_all(draft)));
            let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
            // Locked before it has its name, so that no other process can take it for abandoned.
            let (locking, in_use) = (folder.path().join("locking"), folder.path().join(IN_USE));
            let file = File::create(&locking)?;
            file.lock()?;
            fs::rename(locking, in_use)?;
            io::Result::Ok(Self { _in_use: file, folder })
        };
        make().map_err(Error::io(parent))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn abandoned(parent: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = parent.read_dir().into_iter().flatten().flatten();
    let drafts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
    let is_free = |draft: &PathBuf| {
        File::options().write(true).open(draft.join(IN_USE)).is_ok_and(|file| file.try_lock().is_ok())
    };
    drafts.map(|entry| entry.path()).filter(is_free)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_draft_removes_only_abandoned_ones() {
        let parent = tempfile::tempdir().unwrap();
        let [in_use, killed] = [(); 2].map(|()| Draft::within(parent.path()).unwrap());
        let Draft { _in_use: lock, folder } = killed;
        lock.unlock().unwrap();
        let (abandoned, foreign) = (folder.keep(), parent.path().join(format!("{PREFIX}notes")));
        fs::create_dir(&foreign).unwrap();
        drop(Draft::within(parent.path()).unwrap());
        assert!(in_use.path().exists() && foreign.exists() && !abandoned.exists());
        assert_eq!(parent.path().read_dir().unwrap().count(), 2);
    }
}
