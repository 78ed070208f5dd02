//! What can go wrong, sorted by what the user can do about it.

use std::path::{Path, PathBuf};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to load, train or run a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The encoder is not on this machine and could not be downloaded.
    #[error(
        "the encoder {name} is not on this machine and could not be had: {reason}. Set HF_ENDPOINT to a mirror, or \
         copy its config.json, tokenizer.json and model.safetensors into a folder and run `tailboard model fetch \
         {name} --from FOLDER`"
    )]
    EncoderMissing { name: String, reason: String },
    /// A checkpoint's files are damaged, or of a family that is not supported.
    #[error("the encoder in {} cannot be used: {reason}", folder.display())]
    BadEncoder { folder: PathBuf, reason: String },
    /// A model folder is damaged, of another kind or format, or was trained on another encoder.
    #[error("the model in {} cannot be used: {reason}", folder.display())]
    BadModel { folder: PathBuf, reason: String },
    /// The texts, labels or settings that the caller gave cannot be used.
    #[error("{0}")]
    Input(String),
    /// The loss stopped being a number.
    #[error("training diverged in epoch {epoch}; lower the learning rate")]
    Diverged { epoch: usize },
    /// The caller asked to stop.
    #[error("cancelled")]
    Cancelled,
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    /// A tensor operation failed.
    #[error(transparent)]
    Tensor(#[from] candle_core::Error),
}

impl Error {
    /// Names the file in an I/O error: `.map_err(Error::at(path))`.
    pub fn at(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}
