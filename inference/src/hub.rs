//! Finds an encoder's files: in a folder, a bundle or the per-user cache, or on a model hub. Nothing else touches the network.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use tailboard_text::{Language, Progress};
use ureq::tls::{RootCerts, TlsConfig};

use crate::encoder::checkpoint::{CONFIG, Checkpoint, TOKENIZER, WEIGHTS};
use crate::{Error, Result};

const PYTORCH_WEIGHTS: &str = "pytorch_model.bin";

/// The hub name of the encoder for texts in `language`.
pub fn default_encoder(language: Language) -> &'static str {
    match language {
        Language::Chinese => "google-bert/bert-base-chinese",
        Language::English => "sentence-transformers/all-MiniLM-L6-v2",
    }
}

/// Where encoders and starter models are kept: `TAILBOARD_CACHE`, or `tailboard` in the user's cache folder.
pub fn cache_dir() -> Result<PathBuf> {
    setting("TAILBOARD_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("tailboard")))
        .ok_or_else(|| Error::Input("this account has no cache folder; set TAILBOARD_CACHE to one".into()))
}

/// The folder beside the program in which a bundle keeps its encoders and starter models, laid out as a cache.
pub const BUNDLED: &str = "tailboard-models";

/// That folder, if this program is part of a bundle. It is only ever read.
pub(crate) fn bundled() -> Option<PathBuf> {
    let program = env::current_exe().and_then(fs::canonicalize).ok()?;
    Some(program.with_file_name(BUNDLED)).filter(|folder| folder.is_dir())
}

/// Where [`fetch`] takes an encoder from.
#[derive(Clone, Copy, Debug)]
pub enum Origin<'a> {
    /// The hub at this address.
    Hub(&'a str),
    /// A folder that holds the checkpoint's files.
    Folder(&'a Path),
}

/// The address of the model hub: `HF_ENDPOINT`, or Hugging Face.
pub fn endpoint() -> String {
    setting("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into())
}

/// The folder of the encoder `name_or_folder`, which is downloaded if it is not on this machine. A bundle downloads nothing.
pub fn locate(name_or_folder: &str, progress: &dyn Progress) -> Result<PathBuf> {
    let given = Path::new(name_or_folder);
    if given.is_dir() {
        return std::path::absolute(given).map_err(Error::at(given));
    }
    let bundle = bundled();
    if let Some(folder) = bundle.as_ref().map(|bundle| cached(bundle, name_or_folder)).transpose()?
        && folder.is_dir()
    {
        return Ok(folder);
    }
    let cache = cache_dir()?;
    let folder = cached(&cache, name_or_folder)?;
    if folder.is_dir() {
        return Ok(folder);
    }
    let offline = setting("HF_HUB_OFFLINE").filter(|value| value != "0").map(|_| "HF_HUB_OFFLINE is set");
    if let Some(reason) = offline.or(bundle.map(|_| "a bundle downloads nothing by itself")) {
        return Err(Error::EncoderMissing { name: name_or_folder.into(), reason: reason.into() });
    }
    fetch(name_or_folder, Origin::Hub(&endpoint()), &cache, progress)
}

/// Puts the encoder `name` into `cache`, whole or not at all, and returns its folder. A sound copy that is already
/// there is kept; a damaged one is replaced.
pub fn fetch(name: &str, origin: Origin<'_>, cache: &Path, progress: &dyn Progress) -> Result<PathBuf> {
    let folder = cached(cache, name)?;
    let _lock = crate::folder::lock(&folder)?;
    if Checkpoint::open(&folder).is_ok() {
        return Ok(folder);
    }
    let staging = tempfile::tempdir_in(cache).map_err(Error::at(cache))?;
    let missing = |reason: String| Error::EncoderMissing { name: name.into(), reason };
    let obtain = |file: &str| -> Result<bool> {
        let Some((reader, size)) = origin.open(name, file).map_err(missing)? else { return Ok(false) };
        progress.stage(&format!("Fetching {name}: {file}"), size);
        copy(reader, &staging.path().join(file), progress, missing).map(|()| true)
    };
    for file in [CONFIG, TOKENIZER] {
        if !obtain(file)? {
            return Err(missing(format!("{file} was not found")));
        }
    }
    if !obtain(WEIGHTS)? {
        if !obtain(PYTORCH_WEIGHTS)? {
            return Err(missing(format!("neither {WEIGHTS} nor {PYTORCH_WEIGHTS} was found")));
        }
        convert_pytorch(staging.path())?;
    }
    Checkpoint::open(staging.path()).map_err(|error| match error {
        Error::BadEncoder { reason, .. } => missing(reason),
        other => other,
    })?;
    if folder.exists() {
        fs::remove_dir_all(&folder).map_err(Error::at(&folder))?;
    }
    fs::rename(staging.path(), &folder).map_err(Error::at(&folder))?;
    Ok(folder)
}

/// A file's bytes, and how many there are.
type Content = (Box<dyn Read>, u64);

impl Origin<'_> {
    /// The file's content and size, or `None` if the origin has no such file.
    fn open(self, name: &str, file: &str) -> Result<Option<Content>, String> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(file);
                let Ok(metadata) = path.metadata() else { return Ok(None) };
                let reader = fs::File::open(&path).map_err(|error| format!("{}: {error}", path.display()))?;
                Ok(Some((Box::new(reader), metadata.len())))
            }
            Self::Hub(endpoint) => {
                let agent: ureq::Agent = ureq::Agent::config_builder()
                    .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
                    .timeout_resolve(Some(Duration::from_secs(15)))
                    .timeout_connect(Some(Duration::from_secs(15)))
                    .timeout_per_read(Some(Duration::from_secs(120)))
                    .build()
                    .into();
                let mut request = agent.get(format!("{}/{name}/resolve/main/{file}", endpoint.trim_end_matches('/')));
                if let Some(token) = setting("HF_TOKEN") {
                    request = request.header("Authorization", format!("Bearer {token}"));
                }
                match request.call() {
                    Ok(response) => {
                        let size = response.body().content_length().unwrap_or(0);
                        Ok(Some((Box::new(response.into_body().into_reader()), size)))
                    }
                    Err(ureq::Error::StatusCode(404)) => Ok(None),
                    Err(error) => Err(format!("the download of {file} failed ({error})")),
                }
            }
        }
    }
}

fn copy(mut from: impl Read, to: &Path, progress: &dyn Progress, broken: impl Fn(String) -> Error) -> Result<()> {
    let mut file = fs::File::create(to).map_err(Error::at(to))?;
    let mut buffer = vec![0; 1 << 20];
    while !progress.cancelled() {
        let read = from.read(&mut buffer).map_err(|error| broken(format!("the transfer broke off ({error})")))?;
        if read == 0 {
            return file.sync_all().map_err(Error::at(to));
        }
        file.write_all(&buffer[..read]).map_err(Error::at(to))?;
        progress.advance(read as u64);
    }
    Err(Error::Cancelled)
}

fn convert_pytorch(folder: &Path) -> Result<()> {
    let pickled = folder.join(PYTORCH_WEIGHTS);
    let tensors: HashMap<_, _> = candle_core::pickle::read_all(&pickled)?.into_iter().collect();
    candle_core::safetensors::save(&tensors, folder.join(WEIGHTS))?;
    fs::remove_file(&pickled).map_err(Error::at(&pickled))
}

/// The place of a hub name in the cache. Whatever is not `name` or `owner/name` is refused, so none can lead out of it.
fn cached(cache: &Path, name: &str) -> Result<PathBuf> {
    let plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if name.split('/').count() > 2 || !name.split('/').all(plain) {
        let example = default_encoder(Language::Chinese);
        return Err(Error::Input(format!("the encoder {name} is neither a folder nor a hub name such as {example}")));
    }
    Ok(cache.join("encoders").join(name.replace('/', "--")))
}

fn setting(variable: &str) -> Option<String> {
    env::var(variable).ok().filter(|value| !value.is_empty())
}
