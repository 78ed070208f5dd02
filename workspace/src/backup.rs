//! A backup is a store file that also holds the workspace's other files, since answers depend on those too.

use std::fs;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;
use tailboard_kg::Store;

use crate::commit::Versions;
use crate::{Actor, Draft, Error, Result, Role, Workspace};

/// In a backup only: each file by its path in the workspace, with forward slashes.
const FILES: &str = "files";

/// All that a workspace keeps beside its store.
const PARTS: [&str; 5] = ["tailboard.toml", "ontology", "queries", "models", "mappings"];

/// What a backup holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Backup {
    /// The last commit before it was made.
    pub commit: u64,
    /// Settings, ontology, query and model files.
    pub files: usize,
    /// After a restore, the folder that holds the files which it replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced: Option<PathBuf>,
}

/// Copies the latest commit and the workspace's files to a new file. Readers and writers carry on meanwhile.
pub fn backup(workspace: &Workspace, actor: &Actor, file: &Path) -> Result<Backup> {
    actor.require(Role::Admin)?;
    let snapshot = workspace.read(actor)?.snapshot;
    if file.exists() {
        return Err(tailboard_kg::Error::Exists(file.into()).into());
    }
    let absolute = std::path::absolute(file).map_err(Error::io(file))?;
    let folder = absolute.parent().unwrap_or(&absolute);
    let draft = Draft::within(folder)?;
    let (drafted, mut files) = (draft.path().join("backup"), 0);
    snapshot.backup(&drafted, &actor.name, |changes| {
        let mut pending: Vec<PathBuf> = PARTS.map(PathBuf::from).into();
        while let Some(name) = pending.pop() {
            let path = workspace.folder().join(&name);
            if path.is_dir() {
                for entry in path.read_dir().map_err(Error::io(&path))? {
                    pending.push(name.join(entry.map_err(Error::io(&path))?.file_name()));
                }
            } else if path.exists() {
                let key = name.iter().map(|part| part.to_string_lossy()).join("/");
                changes.put(FILES, key.as_bytes(), &fs::read(&path).map_err(Error::io(&path))?);
                files += 1;
            }
        }
        Ok::<_, Error>(())
    })?;
    fs::rename(drafted, file).map_err(Error::io(file))?;
    // Makes the new name durable, where the system lets a folder be opened at all.
    fs::File::open(folder).map_or(Ok(()), |opened| opened.sync_all()).map_err(Error::io(folder))?;
    Ok(Backup { commit: snapshot.commit_id(), files, replaced: None })
}

/// Makes `folder` the workspace that was backed up. One that is there already is replaced only if `replace`.
///
/// The backup is verified first. A server that is running on the workspace follows to the restored store.
pub fn restore(folder: &Path, actor: &Actor, file: &Path, replace: bool) -> Result<Backup> {
    actor.require(Role::Admin)?;
    let snapshot = Store::open(file)?.snapshot()?;
    let files = snapshot.scan(FILES, &[])?;
    if files.is_empty() {
        return Err(Error::Invalid(format!("{} is a store, but not one that `backup` wrote", file.display())));
    }
    let present: Vec<_> = PARTS.into_iter().filter(|part| folder.join(part).exists()).collect();
    if !replace && (Workspace::exists(folder) || !present.is_empty()) {
        return Err(Error::Conflict(format!(
            "{} already holds a workspace; restore into an empty folder, or give --replace to discard its records",
            folder.display()
        )));
    }

    // Everything is written beside its place first, so that a full disk changes nothing.
    fs::create_dir_all(folder).map_err(Error::io(folder))?;
    let draft = Draft::within(folder)?;
    for (key, bytes) in &files {
        let name = PathBuf::from(String::from_utf8_lossy(key).into_owned());
        if !name.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Error::Damaged(format!("the backup holds the path {}", name.display())));
        }
        let path = draft.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, bytes))
            .map_err(Error::io(&path))?;
    }
    snapshot.restore_to(&Workspace::store_path(folder), &actor.name, |changes| {
        files.iter().for_each(|(key, _)| changes.delete(FILES, key));
        Versions::renew(changes);
        Ok::<_, Error>(())
    })?;
    let aside = folder.join(jiff::Timestamp::now().strftime("before-restore-%Y%m%dT%H%M%S%.3f").to_string());
    for part in &present {
        fs::create_dir_all(&aside)
            .and_then(|()| fs::rename(folder.join(part), aside.join(part)))
            .map_err(Error::io(&aside))?;
    }
    for part in PARTS.into_iter().filter(|part| draft.path().join(part).exists()) {
        fs::rename(draft.path().join(part), folder.join(part)).map_err(Error::io(folder))?;
    }
    Ok(Backup {
        commit: snapshot.commit_id() - 1,
        files: files.len(),
        replaced: (!present.is_empty()).then_some(aside),
    })
}
