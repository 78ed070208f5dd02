//! Reading a batch's rows before they are stored, a group at a time.
//!
//! The models take nearly all of an import's time, so what they read of each group is kept in the workspace until the
//! import is committed. The same import, started again, takes it from there.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use tailboard_inference::folder::replace;
use tailboard_inference::training::fill;
use tailboard_kg::{Piece, Spool};
use tailboard_text::{Language, Progress, Silent};

use super::{Batch, TextReader};
use tailboard_workspace::commit::Edit;
use tailboard_workspace::records::{Findings, History, Row, digest, from_json};
use tailboard_workspace::vectors::NewVectors;
use tailboard_workspace::{Error, Reading, Result};

/// The encoder still remembers this much text, so findings and vectors share one pass through it.
const BYTES_AT_ONCE: usize = 40_000;

/// The findings of the rows that had none, and the vectors of the texts that had none. Both wait in a spool.
pub(super) struct Read {
    spool: Spool,
    /// JSON, by the row's position in its batch.
    findings: Vec<Option<Piece>>,
    /// One piece for each group.
    vectors: Vec<Piece>,
}

impl Read {
    fn add(&mut self, positions: &[usize], (findings, vectors): Group) {
        let packed: Vec<_> = findings.into_par_iter().map(|found| serde_json::to_vec(&found)).collect();
        for (&at, json) in positions.iter().zip(packed) {
            self.findings[at] = Some(self.spool.push(&json.expect("plain data")));
        }
        self.vectors.push(self.spool.push(&postcard::to_stdvec(&vectors).expect("plain data")));
    }

    pub fn findings(&self, at: usize) -> Result<Option<Findings>> {
        let Some(piece) = self.findings[at] else { return Ok(None) };
        from_json(&String::from_utf8_lossy(&self.spool.get(piece)?)).map(Some)
    }

    pub fn write_vectors(&self, edit: &mut Edit<'_>) -> Result<()> {
        for &piece in &self.vectors {
            postcard::from_bytes::<NewVectors>(&self.spool.get(piece)?).expect("what `add` wrote").write(edit);
        }
        Ok(())
    }
}

/// Reads the rows of a batch that stand at some positions.
pub(super) fn read_rows(
    reading: &Reading,
    Batch { what, rows, .. }: &Batch,
    standing: &[usize],
    reader: TextReader,
    progress: &dyn Progress,
) -> Result<Read> {
    let language = Language::of(standing.iter().map(|&at| rows.text(at)));
    let by_text = standing.iter().copied().sorted_by_key(|&at| rows.text(at));
    let groups = fill(by_text, BYTES_AT_ONCE, |at| rows.text(at).len());
    let kept = (reader.models && groups.len() > 1).then(|| Kept::new(reading, what, language));
    let spool = Spool::in_folder(reading.workspace.folder());
    let mut all = Read { spool, findings: vec![None; rows.len()], vectors: Vec::new() };
    for (index, group) in groups.into_iter().enumerate() {
        if progress.cancelled() {
            return Err(Error::Cancelled);
        }
        let if_unread = |&at: &usize| {
            let (row, history) = (rows.row(at)?, History::load(reading, rows.record(at))?);
            Ok((!history.findings.contains_key(&row.source_digest())).then_some((at, row)))
        };
        let unread: Vec<_> = group.par_iter().map(if_unread).collect::<Result<_>>()?;
        let (positions, unread): (Vec<usize>, Vec<&Row>) = unread.iter().flatten().map(|(at, row)| (*at, row)).unzip();
        let texts: Vec<&str> = group.iter().map(|&at| rows.text(at)).filter(|_| reader.models).collect();
        let read = || {
            // The first group may download an encoder or train a starter model, which take stages of their own.
            let inner = if index == 0 { progress } else { &Silent };
            let found = reader.read(reading, &unread, inner)?;
            Ok((found, NewVectors::encode(reading, &texts, language, inner)?))
        };
        let found = match &kept {
            Some(kept) => kept.or_read(&unread, &texts, read)?,
            None => read()?,
        };
        all.add(&positions, found);
        if index == 0 {
            progress.stage("reading", standing.len() as u64);
        }
        progress.advance(group.len() as u64);
    }
    Ok(all)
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
