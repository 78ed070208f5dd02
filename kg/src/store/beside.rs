//! The files that a store keeps beside itself, each named by a kind and a commit, as in `store.redb.checkpoint-12`.

use std::path::{Path, PathBuf};
use std::{fs, io};

pub(super) fn path(store: &Path, kind: &str, commit: u64) -> PathBuf {
    store.with_added_extension(format!("{kind}-{commit}"))
}

/// The commits for which there is a file of this kind, the latest first.
pub(super) fn list(store: &Path, kind: &str) -> io::Result<Vec<u64>> {
    let stem = std::path::absolute(store)?.with_added_extension(format!("{kind}-"));
    let mut commits = Vec::new();
    for entry in stem.parent().unwrap_or(&stem).read_dir()? {
        let other = entry?.path();
        let number = other.as_os_str().as_encoded_bytes().strip_prefix(stem.as_os_str().as_encoded_bytes());
        commits.extend(number.and_then(|number| str::from_utf8(number).ok()?.parse::<u64>().ok()));
    }
    commits.sort_unstable_by(|a, b| b.cmp(a));
    Ok(commits)
}

/// Removes a file, unless another process was quicker.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

pub(super) fn remove_all(store: &Path, kind: &str) -> io::Result<()> {
    list(store, kind)?.into_iter().try_for_each(|commit| remove(&path(store, kind, commit)))
}

/// Makes a file at a free path, which nobody can read who cannot read the store.
#[cfg(unix)]
pub(super) fn create(path: &Path, store: &Path) -> io::Result<fs::File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
    let store = fs::metadata(store)?;
    let file = fs::File::options().write(true).create_new(true).mode(0o600).open(path)?;
    // Only root can give a file away, and only a member can give it to a group.
    let shares_group =
        fchown(&file, Some(store.uid()), Some(store.gid())).or_else(|_| fchown(&file, None, Some(store.gid()))).is_ok();
    let mode = store.mode() & if shares_group { 0o666 } else { 0o606 };
    // A file system without permissions, such as FAT, refuses this. Elsewhere a failure leaves the file private.
    drop(file.set_permissions(fs::Permissions::from_mode(mode)));
    Ok(file)
}

/// Makes a file at a free path. Like the store, it takes its rights from the folder.
#[cfg(not(unix))]
pub(super) fn create(path: &Path, _store: &Path) -> io::Result<fs::File> {
    fs::File::create_new(path)
}

/// Whether a file lets anyone in whom the store keeps out, as after a `chmod` of the store.
#[cfg(unix)]
pub(super) fn is_more_open(file: &fs::Metadata, store: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    let allowed = store.mode() & if file.gid() == store.gid() { 0o077 } else { 0o007 };
    file.mode() & 0o077 & !allowed != 0
}

#[cfg(not(unix))]
pub(super) fn is_more_open(_file: &fs::Metadata, _store: &fs::Metadata) -> bool {
    false
}
