//! The workspace's `ontology/` folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use itertools::Itertools;
use tailboard_ingest::{Source, list_files};

use crate::{Error, Result, Workspace};

pub const FOLDER: &str = "ontology";

/// The text of each file, by its path within the workspace with `/` between the parts.
pub type Texts = BTreeMap<String, String>;

pub fn read(workspace: &Workspace) -> Result<Texts> {
    let mut texts = Texts::new();
    for path in list_files(&workspace.folder().join(FOLDER))? {
        let name =
            path.strip_prefix(workspace.folder()).unwrap_or(&path).iter().map(|part| part.to_string_lossy()).join("/");
        match name.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
            "ttl" => drop(texts.insert(name, Source::open(&path)?.text()?)),
            // Passing over what Protégé saves by default would read as "no change".
            "owl" | "rdf" | "owx" | "nt" | "n3" | "jsonld" => {
                return Err(Error::Invalid(format!(
                    "{name} is not read; save it in Turtle syntax with the ending .ttl, or move it away"
                )));
            }
            _ => {}
        }
    }
    Ok(texts)
}

/// Replaces a file whole, or removes it.
pub fn write(workspace: &Workspace, name: &str, text: Option<&str>) -> Result<()> {
    let path = workspace.folder().join(name);
    let replace = |path: &Path, text: &str| {
        let draft = path.with_extension("ttl.part");
        fs::write(&draft, text).and_then(|()| fs::rename(&draft, path))
    };
    text.map_or_else(|| fs::remove_file(&path), |text| replace(&path, text)).map_err(Error::io(&path))
}
