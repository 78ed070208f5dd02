use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tailboard_kg::Store;
use tailboard_ontology::{starter_files, starter_graph};
use tailboard_text::Language;

use crate::cache::Cache;
use crate::upgrade::{self, Upgrade};
use crate::{Actor, Assets, Error, Reading, Result, Role, Settings, graphs, records};

const SETTINGS_FILE: &str = "tailboard.toml";
const STORE_FILE: &str = "store.redb";

/// What the program brings to a workspace.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub assets: Assets,
    /// An encoder for every language, in place of those in the settings.
    pub encoder: Option<String>,
    /// The language of answers, in place of that in the settings.
    pub language: Option<Language>,
}

/// One folder with settings, editable ontology and query files, the store and models. Clones share it.
#[derive(Clone)]
pub struct Workspace(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    settings: Settings,
    options: Options,
    store: Store,
    cache: Cache,
}

impl Workspace {
    /// Makes an empty workspace with the starter ontology and these settings. No existing file is overwritten.
    ///
    /// It is recorded as needing none of the `upgrades`.
    pub fn init(folder: &Path, options: Options, settings: &str, upgrades: &[Upgrade]) -> Result<Self> {
        if Self::exists(folder) {
            return Err(Error::Conflict(format!("{} is already a workspace", folder.display())));
        }
        let ontology = starter_files().map(|(name, text)| (folder.join("ontology").join(name), text));
        let queries = options.assets.under("queries").map(|(name, text)| (folder.join("queries").join(name), text));
        let files: Vec<_> = ontology.chain(queries).chain([(folder.join(SETTINGS_FILE), settings)]).collect();
        if let Some((path, _)) =
            files.iter().find(|(path, text)| fs::read(path).is_ok_and(|held| held != text.as_bytes()))
        {
            return Err(Error::Conflict(format!("{} is in the way; choose an empty folder", path.display())));
        }
        for (path, text) in &files {
            let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(path, text));
            written.map_err(Error::io(path))?;
        }
        let workspace = Self::assemble(folder, options, Store::create(&Self::store_path(folder))?)?;
        workspace.commit(&Actor::new("init", Role::Admin), "create the workspace", |edit| {
            records::Identities::create_key(edit)?;
            crate::encoders::fix_record_depth(edit);
            edit.insert_all(&starter_graph(), &graphs::ontology());
            upgrade::start_up_to_date(edit, &workspace.options().assets, upgrades);
            Ok(())
        })?;
        Ok(workspace)
    }

    /// Opens a workspace, and brings one of an earlier release up to this one.
    pub fn open(folder: &Path, options: Options, upgrades: &[Upgrade]) -> Result<Self> {
        if !Self::exists(folder) {
            let folder = std::path::absolute(folder).map_err(Error::io(folder))?;
            return Err(Error::NotFound(format!(
                "{} is not a workspace; name one with -w DIR, or make one with `tailboard init DIR`",
                folder.display()
            )));
        }
        let workspace = Self::assemble(folder, options, Store::open(&Self::store_path(folder))?)?;
        workspace.checkpoint();
        upgrade::upgrade(&workspace, upgrades)?;
        Ok(workspace)
    }

    fn assemble(folder: &Path, options: Options, store: Store) -> Result<Self> {
        let settings = Settings::read(&folder.join(SETTINGS_FILE))?;
        Ok(Self(Arc::new(Shared { folder: folder.to_owned(), settings, options, store, cache: Cache::default() })))
    }

    /// Brings the store's checkpoint up to date, if that is due. It is only a cache, so a failure, as in a folder that
    /// cannot be written, must fail neither a read nor a commit that has been made.
    pub(crate) fn checkpoint(&self) {
        drop(self.store().checkpoint_if_due());
    }

    pub fn exists(folder: &Path) -> bool {
        Store::exists(&Self::store_path(folder))
    }

    pub fn store_path(folder: &Path) -> PathBuf {
        folder.join(STORE_FILE)
    }

    /// The latest commit, as `actor` may see it.
    pub fn read(&self, actor: &Actor) -> Result<Reading> {
        Reading::new(self, self.0.store.snapshot()?, actor)
    }

    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// Where unfinished imports of `what` keep what the models have read. With an empty name, it is that of all kinds.
    pub fn unfinished_folder(&self, what: &str) -> PathBuf {
        self.folder().join("unfinished").join(what)
    }

    /// Drops what unfinished imports of `what` have read, or with an empty name what any has.
    pub fn forget_unfinished(&self, what: &str) -> Result<()> {
        let folder = self.unfinished_folder(what);
        match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(&folder)(error)),
            _ => Ok(()),
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub fn options(&self) -> &Options {
        &self.0.options
    }

    /// The language of answers, unless a request asks for the other.
    pub fn language(&self) -> Language {
        self.0.options.language.unwrap_or(self.0.settings.language)
    }

    pub fn store(&self) -> &Store {
        &self.0.store
    }

    pub fn cache(&self) -> &Cache {
        &self.0.cache
    }
}
