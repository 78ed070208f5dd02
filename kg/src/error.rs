//! What can go wrong with a store, by what the caller can do about it.

use std::io;
use std::path::PathBuf;

/// A failure of the store itself. Whatever the cause, no commit is left half made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no file at the path.
    #[error("there is no store at {}", .0.display())]
    Missing(PathBuf),
    /// A new store or backup would overwrite a file.
    #[error("{} already exists", .0.display())]
    Exists(PathBuf),
    /// The file fails its checksums, or is not a store.
    #[error("the file is damaged or is not a Tailboard store ({0}); restore a backup")]
    Damaged(String),
    /// The file was written by a later release.
    #[error("the store has format {found}, and this release reads up to format {supported}; upgrade Tailboard")]
    NewerFormat {
        /// The file's format.
        found: u64,
        /// The newest format that this release reads.
        supported: u64,
    },
    /// The disk, the quota or the largest file size allowed is used up.
    #[error("the disk is full ({0}); nothing was changed")]
    DiskFull(io::Error),
    /// Any other failure to read or write.
    #[error("cannot read or write the store: {0}")]
    Io(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{FileTooLarge, InvalidData, QuotaExceeded, StorageFull, UnexpectedEof};
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Self::DiskFull(error),
            InvalidData | UnexpectedEof => Self::Damaged(error.to_string()),
            _ => Self::Io(error),
        }
    }
}

impl From<redb::Error> for Error {
    fn from(error: redb::Error) -> Self {
        use redb::Error::{Corrupted, Io, TableDoesNotExist, TableTypeMismatch, UpgradeRequired};
        match error {
            Io(error) => error.into(),
            Corrupted(cause) => Self::Damaged(cause),
            TableDoesNotExist(_) | TableTypeMismatch(_) | UpgradeRequired(_) => Self::Damaged(error.to_string()),
            other => Self::Io(io::Error::other(other.to_string())),
        }
    }
}

macro_rules! from_redb {
    ($($kind:ident),*) => {$(
        impl From<redb::$kind> for Error {
            fn from(error: redb::$kind) -> Self {
                redb::Error::from(error).into()
            }
        }
    )*};
}
from_redb!(CommitError, DatabaseError, StorageError, TableError, TransactionError);
