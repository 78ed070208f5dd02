//! A trained model on disk: `model.json`, the weights, and the learning curves in `curve.svg`.
//!
//! The weights file is named after its content and `model.json` is replaced last, so a folder holds a whole model
//! whenever its writer stops.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tailboard_text::Progress;

use crate::nn::Params;
use crate::training::History;
use crate::{Encoder, Error, Result, hub};

const FORMAT: u32 = 1;
const MANIFEST: &str = "model.json";
const CURVE: &str = "curve.svg";

/// The folder of a cache that holds its models.
const MODELS: &str = "models";

/// The encoder that a model was trained on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EncoderRef {
    /// Its hub name or folder.
    pub name: String,
    /// Its [`Encoder::identity`].
    pub identity: String,
    /// The layers used.
    pub depth: usize,
}

/// What every model's `model.json` holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    /// `entities`, `causes` or `grades`.
    pub kind: String,
    /// A fingerprint of the weights and the description, stored with each of the model's proposals.
    pub version: String,
    /// The encoder, if the model uses one.
    pub encoder: Option<EncoderRef>,
    /// The course of training.
    pub history: History,
    /// The kind's own settings, label set and scores.
    description: serde_json::Value,
}

/// A model folder whose manifest has been read.
#[derive(Clone, Debug)]
pub struct ModelFolder {
    path: PathBuf,
    /// The content of `model.json`.
    pub manifest: Manifest,
}

impl ModelFolder {
    /// Writes a model to `path`, replacing the one that is there. Other files are left alone.
    pub fn save(
        path: &Path,
        kind: &str,
        encoder: Option<&Encoder>,
        description: &impl Serialize,
        params: &Params,
        history: &History,
    ) -> Result<Self> {
        let unwritable = |error: serde_json::Error| bad(path, error.to_string());
        let (weights, description) = (params.to_bytes()?, serde_json::to_value(description).map_err(unwritable)?);
        let digest = blake3::Hasher::new().update(&weights).update(description.to_string().as_bytes()).finalize();
        let manifest = Manifest {
            format: FORMAT,
            kind: kind.into(),
            version: digest.to_hex()[..12].into(),
            encoder: encoder.map(|e| EncoderRef {
                name: e.name().into(),
                identity: e.identity().into(),
                depth: e.depth(),
            }),
            history: history.clone(),
            description,
        };
        let (previous, folder) = (Self::open(path).ok(), Self { path: path.to_owned(), manifest });
        fs::create_dir_all(path).map_err(Error::at(path))?;
        replace(&folder.weights(), &weights)?;
        replace(&path.join(CURVE), history.curve().as_bytes())?;
        replace(&path.join(MANIFEST), &serde_json::to_vec(&folder.manifest).map_err(unwritable)?)?;
        if let Some(stale) = previous.map(|old| old.weights()).filter(|old| *old != folder.weights() && old.exists()) {
            fs::remove_file(&stale).map_err(Error::at(&stale))?;
        }
        Ok(folder)
    }

    /// Reads the manifest of the model in `path`.
    pub fn open(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let json = fs::read(path.join(MANIFEST))
            .map_err(|error| bad(path, format!("{MANIFEST}: {error}; `tailboard train` makes a model")))?;
        let damaged = |error: serde_json::Error| bad(path, format!("{MANIFEST} is damaged: {error}"));
        let Versioned { format } = serde_json::from_slice(&json).map_err(damaged)?;
        if format != FORMAT {
            return Err(bad(path, format!("it has format {format} and this version reads {FORMAT}; train it again")));
        }
        let manifest: Manifest = serde_json::from_slice(&json).map_err(damaged)?;
        if !manifest.version.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(bad(path, format!("the version in {MANIFEST} is damaged")));
        }
        Ok(Self { path: path.to_owned(), manifest })
    }

    /// The model in the bundle or the per-user cache under `name`, which `train` writes to the folder it is given if there
    /// is none. `inputs` is everything that the model follows from. A second process waits for the first and takes its model.
    pub fn cached(name: &str, inputs: &[&[u8]], train: impl FnOnce(&Path) -> Result<()>) -> Result<Self> {
        match hub::bundled().and_then(|bundle| Self::open(&place(&bundle, name, inputs)).ok()) {
            Some(folder) => Ok(folder),
            None => Self::cached_in(&hub::cache_dir()?, name, inputs, train),
        }
    }

    /// [`Self::cached`], in the given cache folder.
    pub fn cached_in(
        cache: &Path,
        name: &str,
        inputs: &[&[u8]],
        train: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Self> {
        let path = place(cache, name, inputs);
        if let Ok(folder) = Self::open(&path) {
            return Ok(folder);
        }
        let _lock = lock(&path)?;
        if let Ok(folder) = Self::open(&path) {
            return Ok(folder);
        }
        let staging = tempfile::tempdir_in(cache).map_err(Error::at(cache))?;
        train(staging.path())?;
        if Self::open(staging.path())?.manifest.history.interrupted {
            return Err(Error::Cancelled);
        }
        if path.exists() {
            fs::remove_dir_all(&path).map_err(Error::at(&path))?;
        }
        fs::rename(staging.path(), &path).map_err(Error::at(&path))?;
        Self::open(&path)
    }

    /// Copies a [cached](Self::cached) model into another cache, where it is found in the same way.
    pub fn copy_to(&self, cache: &Path) -> Result<()> {
        let copy = cache.join(MODELS).join(self.path.file_name().unwrap_or_default());
        fs::create_dir_all(&copy).map_err(Error::at(&copy))?;
        for file in [self.weights(), self.path.join(CURVE), self.path.join(MANIFEST)] {
            let content = fs::read(&file).map_err(Error::at(&file))?;
            replace(&copy.join(file.file_name().unwrap_or_default()), &content)?;
        }
        Ok(())
    }

    /// Where the model lies.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The description that the model was saved with, if it is of this `kind`.
    pub fn description<T: DeserializeOwned>(&self, kind: &str) -> Result<T> {
        if self.manifest.kind != kind {
            return Err(bad(&self.path, format!("it is a model of {}, not of {kind}", self.manifest.kind)));
        }
        T::deserialize(&self.manifest.description).map_err(|e| bad(&self.path, format!("{MANIFEST} is damaged: {e}")))
    }

    /// The weights.
    pub fn params(&self) -> Result<Params> {
        let bytes = fs::read(self.weights()).map_err(Error::at(&self.weights()))?;
        Params::from_bytes(&bytes).map_err(|error| bad(&self.path, format!("its weights are damaged: {error}")))
    }

    /// Loads the encoder that the model was trained on, from where it was then.
    pub fn encoder(&self, progress: &dyn Progress) -> Result<Encoder> {
        let wanted = self.encoder_ref()?;
        self.adopt(&Encoder::load(&wanted.name, wanted.depth, progress)?)
    }

    /// `encoder` at the model's depth, if it is the checkpoint that the model was trained on.
    pub fn adopt(&self, encoder: &Encoder) -> Result<Encoder> {
        let wanted = self.encoder_ref()?;
        if encoder.identity() != wanted.identity {
            let (then, now) = (&wanted.name, encoder.name());
            let reason = format!("it was trained on {then}, and {now} now holds other weights; train it again");
            return Err(bad(&self.path, reason));
        }
        Ok(encoder.with_depth(wanted.depth))
    }

    fn encoder_ref(&self) -> Result<&EncoderRef> {
        self.manifest.encoder.as_ref().ok_or_else(|| bad(&self.path, "it names no encoder".into()))
    }

    fn weights(&self) -> PathBuf {
        self.path.join(format!("weights-{}.safetensors", self.manifest.version))
    }
}

fn place(cache: &Path, name: &str, inputs: &[&[u8]]) -> PathBuf {
    let mut key = blake3::Hasher::new();
    for input in inputs {
        key.update(blake3::hash(input).as_bytes());
    }
    cache.join(MODELS).join(format!("{name}-{}", &key.finalize().to_hex()[..16]))
}

fn bad(path: &Path, reason: String) -> Error {
    Error::BadModel { folder: path.to_owned(), reason }
}

/// Writes a file whole or not at all.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let partial = path.with_added_extension("partial");
    File::create(&partial)
        .and_then(|mut file| file.write_all(content).and_then(|()| file.sync_all()))
        .and_then(|()| fs::rename(&partial, path))
        .map_err(Error::at(path))
}

/// Waits until no other process is making `folder`, and keeps them out until the returned file is dropped.
pub(crate) fn lock(folder: &Path) -> Result<File> {
    let path = folder.with_added_extension("lock");
    let locked = || {
        folder.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::create(&path)?;
        file.lock().map(|()| file)
    };
    locked().map_err(Error::at(&path))
}
