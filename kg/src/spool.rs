//! Bytes that wait for a commit. Those of a large one wait on the disk, so that its size does not decide its memory.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::Error;

/// What a spool gathers before it writes, so an everyday commit never makes a file.
const BUFFER_BYTES: usize = 4 << 20;

/// Pieces of bytes, each added once and read back at will.
///
/// The file has no name, and the system frees it with the spool or when the process dies. A spool that has no folder,
/// as by default, or that cannot write there, keeps its pieces in memory.
#[derive(Debug, Default)]
pub struct Spool {
    folder: Option<PathBuf>,
    file: Option<Mutex<File>>,
    /// The bytes in the file, which those of `buffer` follow.
    written: u64,
    buffer: Vec<u8>,
}

/// Where some bytes lie in their [`Spool`].
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    start: u64,
    len: usize,
    checksum: u32,
}

impl Spool {
    /// A spool whose file, if it comes to need one, is in this folder.
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..Self::default() }
    }

    /// Adds a piece.
    pub fn push(&mut self, bytes: &[u8]) -> Piece {
        if self.buffer.len() >= BUFFER_BYTES && self.write_out().is_err() {
            self.folder = None;
        }
        let start = self.written + self.buffer.len() as u64;
        self.buffer.extend_from_slice(bytes);
        Piece { start, len: bytes.len(), checksum: crc32fast::hash(bytes) }
    }

    /// The bytes of a piece that this spool gave.
    pub fn get(&self, piece: Piece) -> Result<Cow<'_, [u8]>, Error> {
        let Some(file) = self.file.as_ref().filter(|_| piece.start < self.written) else {
            return Ok(self.buffer[(piece.start - self.written) as usize..][..piece.len].into());
        };
        let mut bytes = vec![0; piece.len];
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(piece.start)).and_then(|_| file.read_exact(&mut bytes)).map_err(Error::Io)?;
        drop(file);
        if crc32fast::hash(&bytes) != piece.checksum {
            return Err(Error::Io(io::Error::other("a temporary file did not give back what was written to it")));
        }
        Ok(bytes.into())
    }

    fn write_out(&mut self) -> io::Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(Mutex::new(tempfile::tempfile_in(folder)?)),
        };
        let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.written))?;
        file.write_all(&self.buffer)?;
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(mut spool: Spool) -> (Spool, Vec<Piece>) {
        let bytes = |number: usize| vec![number as u8; number % 4 * BUFFER_BYTES / 7];
        let mut pieces = Vec::new();
        for number in 0..16 {
            pieces.push(spool.push(&bytes(number)));
            assert!(*spool.get(pieces[number / 2]).unwrap() == bytes(number / 2));
        }
        assert!(pieces.iter().enumerate().all(|(number, &piece)| *spool.get(piece).unwrap() == bytes(number)));
        (spool, pieces)
    }

    #[test]
    fn pieces_come_back_from_a_file_without_a_name_or_else_from_memory() {
        let folder = tempfile::tempdir().unwrap();
        assert!(filled(Spool::in_folder(folder.path())).0.buffer.len() < 2 * BUFFER_BYTES);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        assert_eq!(filled(Spool::in_folder(&folder.path().join("missing"))).0.written, 0);
        assert_eq!(filled(Spool::default()).0.written, 0);
    }

    #[test]
    fn a_piece_that_changed_on_the_disk_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let (spool, pieces) = filled(Spool::in_folder(folder.path()));
        let mut file = spool.file.as_ref().unwrap().lock().unwrap();
        file.rewind().and_then(|()| file.write_all(b"x")).unwrap();
        drop(file);
        assert!(matches!(spool.get(pieces[1]), Err(Error::Io(_))));
    }
}
