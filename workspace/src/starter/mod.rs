//! Following the starter files from release to release, without losing what the workspace's owner did to them.
//!
//! The store keeps the starter files that the workspace last followed. Set against those, the workspace's own show the
//! owner's edits, and today's show the release's.

mod lines;

use std::fs;
use std::io::{Cursor, ErrorKind, Read};
use std::path::Path;

use itertools::Itertools;
use oxrdf::{Graph, NamedNodeRef};
use tailboard_kg::{Access, Changes, Snapshot};
use tailboard_ontology::{Diagnostic, Ontology, OntologyFiles, SHAPES_FILE, StarterChange, starter_files};

use self::lines::merge_lines;
use crate::commit::{Edit, Versions};
use crate::ontology_folder::{self as folder, Texts};
use crate::reading::triple;
use crate::upgrade::upgrader;
use crate::{Assets, Error, Result, Workspace, graphs};

/// The side table with the digest of the files that each part follows, and under that digest the files.
const TABLE: &str = "starter";

/// The `ontology/` and `queries/` of the first release, which did not record them in its stores.
const FIRST_RELEASE: &[u8] = include_bytes!("first-release.zip");

/// Where a new resource goes if its own file has been renamed.
const SPARE_FILE: &str = "ontology/upgraded.ttl";

/// What follows the starter by itself. A file that is half edited must not hold back the ontology in force.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    AppliedOntology,
    OntologyFiles,
    Queries,
}

/// What to do with each file, by its path in the workspace: write this text, or with none remove it.
type FileChanges = Vec<(String, Option<String>)>;

impl Part {
    const ALL: [Self; 3] = [Self::AppliedOntology, Self::OntologyFiles, Self::Queries];

    fn key(self) -> &'static [u8] {
        match self {
            Self::AppliedOntology => b"applied",
            Self::OntologyFiles => b"ontology",
            Self::Queries => b"queries",
        }
    }

    fn folder(self) -> &'static str {
        if self == Self::Queries { "queries" } else { folder::FOLDER }
    }

    fn todays(self, assets: &Assets) -> Texts {
        let in_folder = |(name, text): (&str, &str)| (format!("{}/{name}", self.folder()), text.replace("\r\n", "\n"));
        match self {
            Self::Queries => assets.under("queries").map(in_folder).collect(),
            _ => starter_files().map(in_folder).collect(),
        }
    }

    /// The starter files that it last followed.
    fn followed(self, snapshot: &Snapshot) -> Result<Texts> {
        let Some(digest) = snapshot.get(TABLE, self.key())? else {
            return Ok(first_release().into_iter().filter(|(path, _)| path.starts_with(self.folder())).collect());
        };
        let files = snapshot.get(TABLE, &digest)?.unwrap_or_default();
        postcard::from_bytes(&files).map_err(|error| Error::Damaged(error.to_string()))
    }

    /// The rows of [`TABLE`] which say that it follows `files`: its digest first.
    fn rows(self, files: &Texts) -> [(Vec<u8>, Vec<u8>); 2] {
        let bytes = postcard::to_stdvec(files).expect("plain data");
        let digest = blake3::hash(&bytes).as_bytes().to_vec();
        [(self.key().to_vec(), digest.clone()), (digest, bytes)]
    }

    /// Today's files, unless it follows them already. A program that brings no saved questions leaves them alone.
    fn pending(self, snapshot: &Snapshot, assets: &Assets) -> Result<Option<Texts>> {
        let todays = self.todays(assets);
        let [(key, digest), _] = self.rows(&todays);
        Ok((!todays.is_empty() && snapshot.get(TABLE, &key)? != Some(digest)).then_some(todays))
    }
}

/// The files that the first release gave a new workspace.
pub fn first_release() -> Texts {
    let mut archive = zip::ZipArchive::new(Cursor::new(FIRST_RELEASE)).expect("the archive is tested");
    let mut texts = Texts::new();
    for index in 0..archive.len() {
        let (mut file, mut text) = (archive.by_index(index).expect("the archive is tested"), String::new());
        file.read_to_string(&mut text).expect("the archive is tested");
        let path = file.enclosed_name().expect("the archive is tested");
        texts.insert(path.iter().map(|part| part.to_string_lossy()).join("/"), text);
    }
    texts
}

pub(crate) fn record_todays(edit: &mut Edit<'_>, assets: &Assets) {
    for (key, value) in Part::ALL.into_iter().flat_map(|part| part.rows(&part.todays(assets))) {
        edit.put(TABLE, &key, &value);
    }
}

/// Merges this release's starter files into the workspace's, and into the ontology in force.
///
/// It writes to the store directly, since a [`crate::Reading`] needs the ontology that this brings up to date.
pub fn follow_starter(workspace: &Workspace) -> Result<()> {
    let (store, assets) = (workspace.store(), &workspace.options().assets);
    for part in Part::ALL {
        if part.pending(&store.snapshot()?, assets)?.is_none() {
            continue;
        }
        let summary = format!("take the new starter files: {}", String::from_utf8_lossy(part.key()));
        store.commit(&upgrader().name, &summary, |snapshot, changes| {
            // Another program may have done it while this one waited for the lock.
            let Some(todays) = part.pending(snapshot, assets)? else { return Ok(()) };
            let followed = part.followed(snapshot)?;
            match part {
                Part::AppliedOntology => merge_applied(snapshot, changes, &starter_change(&followed, &todays)?)?,
                Part::OntologyFiles => match merge_ontology_files(workspace, snapshot, &followed, &todays)? {
                    Some(files) => write_files(workspace.folder(), &followed, &files)?,
                    None => return Ok(()),
                },
                Part::Queries => {
                    let paths = followed.keys().chain(todays.keys()).unique();
                    let merged = paths.map(|path| merge_text_file(workspace.folder(), path, &followed, &todays));
                    write_files(workspace.folder(), &followed, &merged.flatten_ok().collect::<Result<_>>()?)?;
                }
            }
            part.rows(&todays).iter().for_each(|(key, value)| changes.put(TABLE, key, value));
            Ok::<_, Error>(())
        })?;
    }
    Ok(())
}

fn starter_change(followed: &Texts, todays: &Texts) -> Result<StarterChange> {
    StarterChange::new(followed, todays).map_err(unreadable)
}

fn unreadable(errors: Vec<Diagnostic>) -> Error {
    Error::Damaged(errors.iter().join("\n"))
}

/// Tells whether a record, an imported rule or anything else outside the ontology's files links to a resource.
fn in_use(snapshot: &Snapshot) -> impl Fn(NamedNodeRef<'_>) -> bool + use<> {
    let applied = graphs::ontology();
    let view = snapshot.view(move |name| match graphs::access(name, crate::Role::Reader) {
        Access::Merged if name != applied.as_ref().into() => Access::Merged,
        _ => Access::Hidden,
    });
    move |node| view.id(node).is_some_and(|id| view.triples(None, None, Some(id)).next().is_some())
}

fn triples_in(snapshot: &Snapshot, is_applied: bool) -> Graph {
    let applied = graphs::ontology();
    let view = snapshot.view(move |name| match graphs::is_ontology(name) {
        true if (name == applied.as_ref().into()) == is_applied => Access::Merged,
        _ => Access::Hidden,
    });
    view.triples(None, None, None).filter_map(|ids| triple(&view, ids)).collect()
}

/// The ontology in force is merged apart from the files, so that an edit which was never applied stays unapplied.
fn merge_applied(snapshot: &Snapshot, changes: &mut Changes, change: &StarterChange) -> Result<()> {
    let (held, name) = (triples_in(snapshot, true), graphs::ontology());
    let merged = change.merged(&held, in_use(snapshot));
    let mut whole = triples_in(snapshot, false);
    whole.extend(&merged);
    Ontology::from_graph(&whole)?;
    for triple in held.iter().filter(|&triple| !merged.contains(triple)) {
        changes.remove(triple.in_graph(&name));
    }
    for triple in merged.iter().filter(|&triple| !held.contains(triple)) {
        changes.insert(triple.in_graph(&name));
    }
    Versions::renew(changes);
    Ok(())
}

/// None while a file cannot be read. `ontology check` says why, and the files are merged once it has been mended.
fn merge_ontology_files(
    workspace: &Workspace,
    snapshot: &Snapshot,
    followed: &Texts,
    todays: &Texts,
) -> Result<Option<FileChanges>> {
    let Ok(own) = folder::read(workspace) else { return Ok(None) };
    let Ok(own_files) = OntologyFiles::parse(&own) else { return Ok(None) };
    let change = starter_change(followed, todays)?;
    let wanted = change.merged(&own_files.graph(), in_use(snapshot));

    // Files that were never edited are taken whole, with their layout and comments. Then whatever differs is rewritten.
    let shapes = format!("{}/{SHAPES_FILE}", folder::FOLDER);
    let mut draft = own.clone();
    for path in followed.keys().chain(todays.keys()).filter(|path| **path != shapes) {
        if own.get(path).map(|text| text.replace("\r\n", "\n")).as_ref() == followed.get(path) {
            draft.remove(path);
            draft.extend(todays.get(path).map(|text| (path.clone(), text.clone())));
        }
    }
    draft.extend(change.rewritten(&OntologyFiles::parse(&draft).map_err(unreadable)?, &wanted, SPARE_FILE));
    let changed = own.keys().chain(draft.keys()).unique().filter(|path| own.get(*path) != draft.get(*path));
    let mut files = changed.map(|path| (path.clone(), draft.get(path).cloned())).collect_vec();
    files.extend(merge_text_file(workspace.folder(), &shapes, followed, todays)?);
    Ok(Some(files))
}

/// Merges one file by its lines. If both sides changed the same lines, the owner's file stays and today's goes beside it.
fn merge_text_file(root: &Path, path: &str, followed: &Texts, todays: &Texts) -> Result<FileChanges> {
    let (earlier, later) = (followed.get(path), todays.get(path));
    let own =
        read_if_there(&root.join(path))?.map(|bytes| String::from_utf8(bytes).map(|text| text.replace("\r\n", "\n")));
    let is_same = |text: Option<&String>| own.as_ref().map(|own| own.as_ref().ok()) == text.map(Some);
    if earlier == later || is_same(later) {
        return Ok(Vec::new());
    }
    if is_same(earlier) {
        return Ok(vec![(path.to_owned(), later.cloned())]);
    }
    // Otherwise the owner deleted it, or edited one that the starter no longer has.
    let Some((own, later)) = own.zip(later) else { return Ok(Vec::new()) };
    Ok(vec![match own.ok().zip(earlier).and_then(|(own, earlier)| merge_lines(earlier, &own, later)) {
        Some(merged) => (path.to_owned(), Some(merged)),
        None => (format!("{path}.new"), Some(later.clone())),
    }])
}

fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(Error::io(path)),
    }
}

/// Makes the changes, after copying each file that the owner had edited into a folder `before-upgrade-…`.
fn write_files(root: &Path, followed: &Texts, files: &FileChanges) -> Result<()> {
    let aside = root.join(jiff::Timestamp::now().strftime("before-upgrade-%Y%m%dT%H%M%S").to_string());
    for (path, _) in files {
        let own = read_if_there(&root.join(path))?;
        if let Some(edited) = own.filter(|own| followed.get(path).is_none_or(|text| text.as_bytes() != own)) {
            write(&aside.join(path), &edited)?;
        }
    }
    // Removals come last, so that an interruption cannot look as if the owner had deleted what moved to another file.
    for (path, text) in files.iter().sorted_by_key(|(path, text)| (text.is_none(), followed.contains_key(path))) {
        let path = root.join(path);
        match text {
            Some(text) => write(&path, text.as_bytes())?,
            None => fs::remove_file(&path).map_err(Error::io(&path))?,
        }
    }
    Ok(())
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::io(path))?;
    Ok(tailboard_inference::folder::replace(path, bytes)?)
}
