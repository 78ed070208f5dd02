//! What a user has said about how to read a kind of file, which can be saved for next month's.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tailboard_ingest::Mapping;
use tailboard_workspace::{Actor, Error, Result, Role, Workspace};

const FOLDER: &str = "mappings";
const FORMAT_VERSION: u32 = 1;

/// How to read the tables of an import. The default recognises everything by its header.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Recipe {
    /// The levels, most severe first.
    pub scale: Option<Vec<String>>,
    /// Further columns to count by.
    pub factors: Vec<String>,
    /// Further columns of personal details.
    pub personal: Vec<String>,
    /// The columns of fields, the sheet and the order of dates.
    #[serde(flatten)]
    pub mapping: Mapping,
}

#[derive(Deserialize, Serialize)]
struct Saved {
    version: u32,
    #[serde(flatten)]
    recipe: Recipe,
}

impl Recipe {
    /// The recipe saved in the workspace under a name.
    pub fn load(workspace: &Workspace, name: &str) -> Result<Self> {
        let path = path(workspace, name)?;
        if !path.exists() {
            return Err(Error::NotFound(format!("no mapping is saved as {name}; --save-mapping {name} saves one")));
        }
        let invalid = |problem: String| Error::Invalid(format!("{}: {problem}", path.display()));
        let text = fs::read_to_string(&path).map_err(Error::io(&path))?;
        match toml::from_str(&text).map_err(|error| invalid(error.to_string()))? {
            Saved { version: FORMAT_VERSION, recipe } => Ok(recipe),
            Saved { version, .. } => Err(invalid(format!("its format {version} needs a newer Tailboard"))),
        }
    }

    /// Saves it as `mappings/NAME.toml` in the workspace.
    pub fn save(&self, workspace: &Workspace, actor: &Actor, name: &str) -> Result<()> {
        actor.require(Role::Editor)?;
        let path = path(workspace, name)?;
        let text = toml::to_string(&Saved { version: FORMAT_VERSION, recipe: self.clone() }).expect("plain data");
        fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, text)).map_err(Error::io(&path))
    }

    /// Removes each saved recipe that `names_them`, and says how many those are. In a dry run they stay.
    pub fn erase(workspace: &Workspace, names_them: impl Fn(&str) -> bool, dry_run: bool) -> Result<usize> {
        let mut erased = 0;
        for path in
            fs::read_dir(workspace.folder().join(FOLDER)).into_iter().flatten().flatten().map(|file| file.path())
        {
            let text = fs::read(&path).map_err(Error::io(&path))?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if names_them(&String::from_utf8_lossy(&text)) || names_them(&name) {
                erased += 1;
                if !dry_run {
                    fs::remove_file(&path).map_err(Error::io(&path))?;
                }
            }
        }
        Ok(erased)
    }

    /// This recipe, with whatever `newer` states in place of its own.
    #[must_use]
    pub fn overridden_by(mut self, newer: Self) -> Self {
        self.mapping.columns.extend(newer.mapping.columns);
        self.mapping.sheet = newer.mapping.sheet.or(self.mapping.sheet);
        self.mapping.dates = newer.mapping.dates.or(self.mapping.dates);
        for (columns, added) in [(&mut self.factors, newer.factors), (&mut self.personal, newer.personal)] {
            columns.retain(|column| !added.contains(column));
            columns.extend(added);
        }
        Self { scale: newer.scale.or(self.scale), ..self }
    }
}

fn path(workspace: &Workspace, name: &str) -> Result<PathBuf> {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
        return Err(Error::Invalid("a mapping's name is made of letters, digits, - and _".into()));
    }
    Ok(workspace.folder().join(FOLDER).join(format!("{name}.toml")))
}
