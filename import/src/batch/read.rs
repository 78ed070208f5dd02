//! Reading a batch's rows before they are stored, a group at a time.
//!
//! The models take nearly all of an import's time, so what they read of each group is kept in the workspace until the
//! import is committed. The same import, started again, takes it from there.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tailboard_inference::folder::replace;
use tailboard_inference::training::fill;
use tailboard_text::{Language, Progress, Silent};

use super::TextReader;
use tailboard_workspace::records::{Findings, History, Row, digest};
use tailboard_workspace::vectors::NewVectors;
use tailboard_workspace::{Error, Reading, Result};

/// The encoder still remembers this much text, so findings and vectors share one pass through it.
const BYTES_AT_ONCE: usize = 40_000;

/// The findings of the rows that have none yet, by their position, and the vectors of the texts that have none.
pub(crate) fn read_rows(
    reading: &Reading,
    what: &str,
    rows: &[(usize, &str, &Row)],
    reader: TextReader,
    progress: &dyn Progress,
) -> Result<(FxHashMap<usize, Findings>, NewVectors)> {
    let language = Language::of(rows.iter().map(|(.., row)| row.text.as_str()));
    let groups = fill(rows.iter().sorted_by_key(|(.., row)| &row.text), BYTES_AT_ONCE, |(.., row)| row.text.len());
    let kept = (reader.models && groups.len() > 1).then(|| Kept::new(reading, what, language));
    let (mut findings, mut vectors) = (FxHashMap::default(), NewVectors::default());
    for (index, group) in groups.into_iter().enumerate() {
        if progress.cancelled() {
            return Err(Error::Cancelled);
        }
        let (mut positions, mut unread) = (Vec::new(), Vec::new());
        for &&(at, record, row) in &group {
            if !History::load(reading, record)?.findings.contains_key(&row.source_digest()) {
                positions.push(at);
                unread.push(row);
            }
        }
        let texts: Vec<&str> = group.iter().map(|(.., row)| row.text.as_str()).filter(|_| reader.models).collect();
        let read = || {
            // The first group may download an encoder or train a starter model, which take stages of their own.
            let inner = if index == 0 { progress } else { &Silent };
            let found = reader.read(reading, &unread, inner)?;
            Ok((found, NewVectors::encode(reading, &texts, language, inner)?))
        };
        let (found, encoded) = match &kept {
            Some(kept) => kept.or_read(&unread, &texts, read)?,
            None => read()?,
        };
        findings.extend(positions.into_iter().zip(found));
        vectors.append(encoded);
        if index == 0 {
            progress.stage("reading", rows.len() as u64);
        }
        progress.advance(group.len() as u64);
    }
    Ok((findings, vectors))
}

type Group = (Vec<Findings>, NewVectors);

/// The groups that unfinished imports of one kind have read, a file each.
struct Kept {
    folder: PathBuf,
    /// All that a reading follows from, beside its rows.
    conditions: String,
}

impl Kept {
    fn new(reading: &Reading, what: &str, language: Language) -> Self {
        let workspace = &reading.workspace;
        let trained = workspace.folder().join("models").metadata().and_then(|folder| folder.modified()).ok();
        let encoders = [Language::Chinese, Language::English].map(|language| workspace.encoder_name(language));
        let conditions = (env!("CARGO_PKG_VERSION"), reading.versions.ontology, trained, encoders, language.tag());
        Self { folder: workspace.unfinished_folder(what), conditions: format!("{conditions:?}") }
    }

    fn or_read(&self, unread: &[&Row], texts: &[&str], read: impl FnOnce() -> Result<Group>) -> Result<Group> {
        let sources = unread.iter().map(|row| row.source_digest()).collect_vec();
        let path = self.folder.join(digest(&format!("{:?}", (&self.conditions, sources, texts))));
        if let Some(group) = load(&path) {
            return Ok(group);
        }
        let (findings, vectors) = read()?;
        // Findings leave out their empty fields, which only a format with field names allows.
        let json = serde_json::to_string(&findings).expect("plain data");
        fs::create_dir_all(&self.folder).map_err(Error::io(&self.folder))?;
        replace(&path, &postcard::to_stdvec(&(json, &vectors)).expect("plain data"))?;
        Ok((findings, vectors))
    }
}

fn load(path: &Path) -> Option<Group> {
    let (json, vectors): (String, _) = postcard::from_bytes(&fs::read(path).ok()?).ok()?;
    Some((serde_json::from_str(&json).ok()?, vectors))
}
