//! What an encoder's files held when they arrived, by which later damage is found.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::pins::Pin;
use crate::encoder::checkpoint::{CONFIG, Checkpoint, TOKENIZER, WEIGHTS};
use crate::{Error, Result};

/// Kept in the encoder's folder.
pub(super) const CHECKSUMS: &str = "checksums.json";

/// Each file by its name.
#[derive(Deserialize, Serialize)]
pub(super) struct Checksums(BTreeMap<String, Checksum>);

#[derive(Deserialize, Serialize)]
struct Checksum {
    sha256: String,
    stamp: Stamp,
}

/// Changes whenever a file is written, and costs nothing to read.
#[derive(Deserialize, PartialEq, Serialize)]
struct Stamp {
    bytes: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        Ok(Self { bytes: metadata.len(), modified: metadata.modified()? })
    }
}

/// A file's digest, in lower-case hexadecimal.
pub(super) fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) = (BufReader::with_capacity(1 << 20, fs::File::open(path)?), Sha256::new());
    loop {
        let read = file.fill_buf()?;
        if read.is_empty() {
            return Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect());
        }
        hasher.update(read);
        let count = read.len();
        file.consume(count);
    }
}

impl Checksums {
    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(CHECKSUMS)).ok()?).ok()
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(CHECKSUMS);
        let json = serde_json::to_vec_pretty(self).map_err(io::Error::from);
        json.and_then(|json| fs::write(&path, json)).map_err(Error::at(&path))
    }

    /// Whether the folder was verified, and none of its files has been written since.
    pub fn are_current(folder: &Path) -> bool {
        let is_untouched =
            |(file, known): (&String, &Checksum)| Stamp::of(&folder.join(file)).is_ok_and(|now| now == known.stamp);
        Self::read(folder).is_some_and(|recorded| recorded.0.iter().all(is_untouched))
    }

    /// Reads the encoder `name` in `folder` whole, and gives its checksums if it is sound.
    ///
    /// A folder without checksums is held against the pin, but only where a file has the pinned size. One of another
    /// size was converted or saved again, and has only to load.
    pub fn verify(name: &str, folder: &Path) -> Result<Self> {
        let bad = |reason: String| Error::BadEncoder { folder: folder.to_owned(), reason };
        Checkpoint::open(folder)?;
        tokenizers::Tokenizer::from_file(folder.join(TOKENIZER))
            .map_err(|error| bad(format!("{TOKENIZER} is damaged ({error})")))?;
        let (recorded, mut found) = (Self::read(folder), BTreeMap::new());
        for file in [CONFIG, TOKENIZER, WEIGHTS] {
            let path = folder.join(file);
            let stamp = Stamp::of(&path).map_err(Error::at(&path))?;
            let sha256 = sha256(&path).map_err(Error::at(&path))?;
            let pinned = Pin::of(name).and_then(|pin| pin.file(file)).filter(|pinned| pinned.bytes == stamp.bytes);
            let known = recorded.as_ref().and_then(|recorded| recorded.0.get(file));
            let expected = known.map(|known| known.sha256.as_str()).or(pinned.map(|pinned| pinned.sha256));
            if let Some(expected) = expected.filter(|expected| *expected != sha256) {
                return Err(bad(format!("{file} is damaged: its SHA-256 is not {expected}")));
            }
            found.insert(file.to_owned(), Checksum { sha256, stamp });
        }
        Ok(Self(found))
    }
}
