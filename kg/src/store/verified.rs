//! A note that a large store has just been verified, so that a run of commands does not read all of it for each.
//!
//! Any write to the file voids the note. Decay on the disk does not, so the note also lapses.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use super::beside;

const LAPSES_AFTER: Duration = Duration::from_secs(60 * 60);
/// The coarsest step of a file's times, which is FAT's. A second write within it might leave them as they were.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// All that the system changes when a file is written or replaced.
pub(super) struct Fingerprint {
    note: PathBuf,
    text: String,
    is_settled: bool,
}

impl Fingerprint {
    pub fn of(store: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(store)?;
        let modified = metadata.modified()?;
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode = metadata.created().ok();
        Ok(Self {
            note: store.with_added_extension("verified"),
            text: format!("{} {modified:?} {inode:?}", metadata.len()),
            is_settled: modified.elapsed().is_ok_and(|age| age > CLOCK_STEP),
        })
    }

    pub fn was_lately_verified(&self) -> bool {
        let noted = fs::metadata(&self.note).and_then(|note| note.modified());
        noted.ok().and_then(|at: SystemTime| at.elapsed().ok()).is_some_and(|age| age < LAPSES_AFTER)
            && fs::read(&self.note).is_ok_and(|text| text == self.text.as_bytes())
    }

    /// Notes a verification that began after this fingerprint was taken.
    pub fn note_verified(&self, store: &Path) -> io::Result<()> {
        if self.is_settled {
            beside::remove(&self.note)?;
            beside::create(&self.note, store)?.write_all(self.text.as_bytes())?;
        }
        Ok(())
    }
}
