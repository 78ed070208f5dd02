//! One folder that holds all that Tailboard needs on a machine with no network.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;
use tailboard_inference::hub::{self, BUNDLED, Origin};
use tailboard_inference::token_match::MEANING_ENCODER;
use tailboard_text::{Language, Progress};

use crate::records::RecordKind;
use crate::{Actor, Error, Options, Result, Role, analyse};

const LANGUAGES: [Language; 2] = [Language::Chinese, Language::English];

/// What a bundle holds.
#[derive(Clone, Debug, Serialize)]
pub struct Bundle {
    pub program: PathBuf,
    pub encoders: Vec<String>,
    /// The number of starter models.
    pub models: usize,
}

/// Writes `program`, the encoders and the starter models to the new `folder`, whole or not at all. What this machine
/// lacks of them is downloaded or trained first.
pub fn bundle(folder: &Path, program: &Path, options: Options, progress: &dyn Progress) -> Result<Bundle> {
    if let Some(name) = options.encoder.as_ref().filter(|name| Path::new(name).is_dir()) {
        return Err(Error::Invalid(format!(
            "a bundle holds encoders by name; give {name} one with `tailboard model fetch NAME --from {name}`"
        )));
    }
    if folder.is_file() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::Conflict(format!("{} is in the way; choose an empty folder", folder.display())));
    }
    fs::create_dir_all(folder).map_err(Error::io(folder))?;
    let draft = tempfile::tempdir_in(folder).map_err(Error::io(folder))?;
    let cache = draft.path().join(BUNDLED);

    // A new workspace asks for exactly the models that the bundle's first one will.
    let workspace = crate::init(&draft.path().join("workspace"), options)?;
    let reading = workspace.read(&Actor::new("bundle", Role::Admin))?;
    let mut encoders: Vec<_> = LANGUAGES.into_iter().map(|language| workspace.encoder_name(language)).dedup().collect();
    encoders.extend(hub::find(MEANING_ENCODER)?.map(|_| MEANING_ENCODER.to_owned()));
    for name in &encoders {
        hub::fetch(name, Origin::Folder(&hub::locate(name, progress)?), &cache, progress)?;
    }
    let mut models = Vec::new();
    for language in LANGUAGES {
        let encoder = workspace.encoder(language, progress)?;
        models.push(analyse::cold_start_model(&reading, language, &encoder, progress)?);
        let encoder = reading.record_encoder(language, progress)?;
        for kind in RecordKind::ALL {
            models.extend(crate::extract::starter_extractor(&workspace, kind, language, &encoder, progress)?);
        }
    }
    models.iter().try_for_each(|model| model.copy_to(&cache))?;

    // The program comes last, so that it never runs without its models.
    let name = program.file_name().unwrap_or_default();
    let (drafted, copy) = (draft.path().join(name), folder.join(name));
    fs::copy(program, &drafted).map_err(Error::io(program))?;
    fs::rename(&cache, folder.join(BUNDLED)).and_then(|()| fs::rename(&drafted, &copy)).map_err(Error::io(folder))?;
    Ok(Bundle { program: copy, encoders, models: models.len() })
}
