//! A note that a large store has lately been verified, so that a run of commands does not read all of it for each.
//!
//! The store's own writes carry the note over to the file that they leave, and any other write voids it. Decay on the
//! disk does not, so the note also lapses.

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
    store: PathBuf,
    text: String,
    modified: SystemTime,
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
            store: store.to_owned(),
            text: format!("{} {modified:?} {inode:?}", metadata.len()),
            modified,
            is_settled: modified.elapsed().is_ok_and(|age| age > CLOCK_STEP),
        })
    }

    fn note(&self) -> PathBuf {
        self.store.with_added_extension("verified")
    }

    /// When the file was verified, if the note is about this very file and has not lapsed.
    pub fn lately_verified(&self) -> Option<SystemTime> {
        let note = fs::read_to_string(self.note()).ok()?;
        let (seconds, _) = note.split_once('\n').filter(|&(_, text)| text == self.text)?;
        let verified = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.parse().ok()?))?;
        (verified.elapsed().ok()? < LAPSES_AFTER).then_some(verified)
    }

    /// Notes a verification that began after this fingerprint was taken.
    pub fn note_verified(&self) -> io::Result<()> {
        if self.is_settled { self.write_note(SystemTime::now()) } else { Ok(()) }
    }

    fn write_note(&self, verified: SystemTime) -> io::Result<()> {
        let seconds = verified.duration_since(SystemTime::UNIX_EPOCH).map_err(io::Error::other)?.as_secs();
        beside::remove(&self.note())?;
        beside::create(&self.note(), &self.store)?.write_all(format!("{seconds}\n{}", self.text).as_bytes())
    }
}

/// Runs one of redb's own writes. If the note held before and the write succeeds, it holds afterwards, and lapses as it would have.
pub(super) fn keeping_note<T, E>(store: &Path, write: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let verified = Fingerprint::of(store).ok().and_then(|before| before.lately_verified());
    let written = write()?;
    // Without the note, the next opening verifies again.
    drop(verified.map(|verified| renew(store, verified)));
    Ok(written)
}

/// Another write within this step of the clock would leave the file's time as it is, so that is first set back a little.
fn renew(store: &Path, verified: SystemTime) -> io::Result<()> {
    let file = fs::File::options().write(true).open(store)?;
    let written = file.metadata()?.modified()?;
    file.set_modified(written - Duration::from_micros(1))?;
    let after = Fingerprint::of(store)?;
    if after.modified < written { after.write_note(verified) } else { Ok(()) }
}
