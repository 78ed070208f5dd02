//! Finds an encoder's files: in a folder, a bundle or the per-user cache, or on a model hub. Nothing else touches the network.

mod checksums;
mod download;
mod pins;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tailboard_text::{Language, Progress};

use self::checksums::{CHECKSUMS, Checksums};
use self::download::Download;
pub use self::download::Hub;
pub use self::pins::default_encoder;
use crate::encoder::checkpoint::{CONFIG, Config, TOKENIZER, WEIGHTS};
use crate::{Error, Result};

const PYTORCH_WEIGHTS: &str = "pytorch_model.bin";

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
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Hub(&'a Hub),
    /// A folder that holds the checkpoint's files.
    Folder(&'a Path),
}

/// The folder of the encoder `name_or_folder`, if this machine has it. A copy that is damaged is an error.
pub fn find(name_or_folder: &str) -> Result<Option<PathBuf>> {
    let (name, given) = (name_or_folder, Path::new(name_or_folder));
    if given.is_dir() {
        return std::path::absolute(given).map(Some).map_err(Error::at(given));
    }
    let mut found = Ok(None);
    if let Some(folder) = bundled().map(|bundle| cached(&bundle, name)).transpose()?.filter(|folder| folder.is_dir()) {
        match (!Checksums::are_current(&folder)).then(|| Checksums::verify(name, &folder)) {
            // `model fetch` may have put a sound copy into the cache.
            Some(Err(damage)) => found = Err(damage),
            _ => return Ok(Some(folder)),
        }
    }
    let folder = cached(&cache_dir()?, name)?;
    if !folder.is_dir() {
        return found;
    }
    if !Checksums::are_current(&folder) {
        verify_cached(name, &folder)?;
    }
    Ok(Some(folder))
}

/// Like [`find`], but downloads an encoder of which this machine has no sound copy. A bundle downloads nothing.
pub fn locate(name_or_folder: &str, progress: &dyn Progress) -> Result<PathBuf> {
    let damage = match find(name_or_folder) {
        Ok(Some(folder)) => return Ok(folder),
        Ok(None) => String::new(),
        Err(Error::BadEncoder { folder, reason }) => format!("in {}, {reason}; ", folder.display()),
        Err(error) => return Err(error),
    };
    let missing =
        |reason: &str| Error::EncoderMissing { name: name_or_folder.into(), reason: format!("{damage}{reason}") };
    if setting("HF_HUB_OFFLINE").is_some_and(|value| is_true(&value)) {
        return Err(missing("HF_HUB_OFFLINE is set"));
    }
    if bundled().is_some() {
        return Err(missing("a bundle downloads nothing by itself"));
    }
    fetch(name_or_folder, Origin::Hub(&Hub::from_environment()), &cache_dir()?, progress).map_err(|error| match error {
        Error::EncoderMissing { reason, .. } => missing(&reason),
        other => other,
    })
}

/// Reads a cached copy whole, and notes that it is sound.
fn verify_cached(name: &str, folder: &Path) -> Result<()> {
    // A cache that cannot be written still serves. It is only verified each time.
    Checksums::verify(name, folder).map(|checksums| drop(checksums.write(folder)))
}

/// Puts the encoder `name` into `cache`, whole or not at all, and returns its folder. A sound copy that is already
/// there is kept; a damaged one is replaced. A download that broke off goes on where it stopped.
pub fn fetch(name: &str, origin: Origin<'_>, cache: &Path, progress: &dyn Progress) -> Result<PathBuf> {
    let folder = cached(cache, name)?;
    let _lock = crate::folder::lock(&folder)?;
    if verify_cached(name, &folder).is_ok() {
        return Ok(folder);
    }
    // No hub name holds a `~`.
    let draft = folder.with_added_extension("~draft");
    fs::create_dir_all(&draft).map_err(Error::at(&draft))?;
    let gathered = match origin {
        Origin::Hub(hub) => {
            let mut download = Download::new(hub, name, progress);
            gather(&draft, |file| download.file(file, &draft.join(file)))
        }
        Origin::Folder(source) => {
            gather(&draft, |file| copy(source, file, &draft)).and_then(|()| copy(source, CHECKSUMS, &draft)).map(drop)
        }
    };
    match gathered.and_then(|()| Checksums::verify(name, &draft)) {
        Ok(checksums) => checksums.write(&draft)?,
        // What has arrived is worth keeping only if the transfer was at fault.
        Err(broken_off @ (Error::EncoderMissing { .. } | Error::Cancelled)) => return Err(broken_off),
        Err(error) => {
            fs::remove_dir_all(&draft).map_err(Error::at(&draft))?;
            return Err(match error {
                Error::BadEncoder { reason, .. } => Error::EncoderMissing { name: name.into(), reason },
                other => other,
            });
        }
    }
    if folder.exists() {
        fs::remove_dir_all(&folder).map_err(Error::at(&folder))?;
    }
    fs::rename(&draft, &folder).map_err(Error::at(&folder))?;
    Ok(folder)
}

/// Fills `draft` with a checkpoint's files. `obtain` brings one, and says whether there is such a file.
fn gather(draft: &Path, mut obtain: impl FnMut(&str) -> Result<bool>) -> Result<()> {
    let bad = |reason: String| Error::BadEncoder { folder: draft.to_owned(), reason };
    for file in [CONFIG, TOKENIZER] {
        if !obtain(file)? {
            return Err(bad(format!("{file} was not found")));
        }
    }
    // Before the weights, which are large.
    Config::parse(&fs::read(draft.join(CONFIG)).map_err(Error::at(draft))?).map_err(bad)?;
    if obtain(WEIGHTS)? {
        return Ok(());
    }
    if !obtain(PYTORCH_WEIGHTS)? {
        return Err(bad(format!("neither {WEIGHTS} nor {PYTORCH_WEIGHTS} was found")));
    }
    convert_pytorch(draft)
}

/// Copies a file if `source` has it. The copy does not take the permissions of a read-only medium.
fn copy(source: &Path, file: &str, draft: &Path) -> Result<bool> {
    let (from, to) = (source.join(file), draft.join(file));
    if !from.is_file() {
        return Ok(false);
    }
    let mut original = fs::File::open(&from).map_err(Error::at(&from))?;
    let mut copy = fs::File::create(&to).map_err(Error::at(&to))?;
    std::io::copy(&mut original, &mut copy).and_then(|_| copy.sync_all()).map_err(Error::at(&to))?;
    Ok(true)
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

/// A flag as Hugging Face's own clients read it.
fn is_true(value: &str) -> bool {
    ["1", "on", "yes", "true"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_true_flag_means_offline() {
        assert!(["1", "true", "ON", "Yes"].into_iter().all(super::is_true));
        assert!(!["0", "false", "off", "No"].into_iter().any(super::is_true));
    }
}
