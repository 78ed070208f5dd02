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

use crate::analyse;
use crate::records::{Findings, History, Row, digest};
use crate::vectors::NewVectors;
use crate::{Error, Reading, Result};

/// The encoder still remembers this much text, so findings and vectors share one pass through it.
const BYTES_AT_ONCE: usize = 40_000;

/// The findings of the rows that have none yet, by their position, and the vectors of the texts that have none.
pub(crate) fn read_rows(
    reading: &Reading,
    what: &str,
    rows: &[(usize, &str, &Row)],
    models: bool,
    progress: &dyn Progress,
) -> Result<(FxHashMap<usize, Findings>, NewVectors)> {
    let language = Language::of(rows.iter().map(|(.., row)| row.text.as_str()));
    let groups = fill(rows.iter().sorted_by_key(|(.., row)| &row.text), BYTES_AT_ONCE, |(.., row)| row.text.len());
    let kept = (models && groups.len() > 1).then(|| Kept::new(reading, what, language));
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
        let texts: Vec<&str> = group.iter().map(|(.., row)| row.text.as_str()).filter(|_| models).collect();
        let read = || {
            // The first group may download an encoder or train a starter model, which take stages of their own.
            let inner = if index == 0 { progress } else { &Silent };
            let found = analyse::read_rows(reading, &unread, models, inner)?;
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

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    use super::*;
    use crate::batch::Batch;
    use crate::records::{Identities, RecordKind};
    use crate::testing::{TestWorkspace, admin, row};
    use crate::upkeep::{Erasure, erase};

    /// Counts the steps of the models' own stages, and may stop the import once it has read a group.
    #[derive(Default)]
    struct Watch {
        stops: bool,
        encoding_stages: AtomicU64,
        groups: AtomicU64,
    }

    impl Progress for Watch {
        fn stage(&self, name: &str, _: u64) {
            if name == "reading" { &self.groups } else { &self.encoding_stages }
                .fetch_add(u64::from(name != "storing"), Relaxed);
        }

        fn advance(&self, _: u64) {}

        fn cancelled(&self) -> bool {
            self.stops && self.groups.load(Relaxed) > 0
        }
    }

    fn interrupted(test: &TestWorkspace) -> Batch {
        let mut identities = Identities::new(&test.read()).unwrap();
        let texts = (0..5).map(|number| format!("{number}号杆未戴安全帽{}", "。".repeat(4_000)));
        let identify = |text: String| {
            (identities.by_cells(RecordKind::Violation, [text.as_str()]), row(RecordKind::Violation, &text))
        };
        let batch = Batch { what: "violations".into(), rows: texts.map(identify).collect(), ..Batch::default() };
        let watch = Watch { stops: true, ..Watch::default() };
        assert!(matches!(batch.store(&test.workspace, &admin(), true, &watch), Err(Error::Cancelled)));
        assert!(watch.encoding_stages.into_inner() > 0 && test.read().records(RecordKind::Violation).is_empty());
        batch
    }

    #[test]
    fn an_interrupted_import_goes_on_without_encoding_again() {
        let test = TestWorkspace::empty();
        let (batch, watch) = (interrupted(&test), Watch::default());
        assert_eq!(batch.store(&test.workspace, &admin(), true, &watch).unwrap().effect.added, 5);
        assert_eq!(watch.encoding_stages.into_inner(), 0);
        for (record, row) in &batch.rows {
            assert!(test.read().has_vector(&row.text).unwrap());
            let found = crate::extract::extraction_of(&test.read(), record).unwrap();
            assert!(found.entities.iter().any(|entity| entity.text == "安全帽"));
        }
        assert!(!test.workspace.folder().join("unfinished/violations").exists());
    }

    #[test]
    fn erasure_leaves_nothing_of_an_interrupted_import() {
        let test = TestWorkspace::empty();
        test.import([row(RecordKind::Violation, "未系安全带")]);
        let reading = test.read();
        let record = reading.text(reading.records(RecordKind::Violation)[0]).to_owned();
        fs::create_dir_all(test.workspace.folder().join("unfinished/violations")).unwrap();
        erase(&test.workspace, &admin(), Erasure::Record(&record), false).unwrap();
        assert!(!test.workspace.unfinished_folder("").exists());
    }
}
