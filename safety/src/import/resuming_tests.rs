//! An import that was interrupted while the models read it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Error;
use crate::batch::Batch;
use crate::records::{Identities, RecordKind};
use crate::testing::{TestWorkspace, admin, row};
use crate::upkeep::{Erasure, erase};
use std::fs;
use tailboard_text::Progress;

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
    let identify =
        |text: String| (identities.by_cells(RecordKind::Violation, [text.as_str()]), row(RecordKind::Violation, &text));
    let batch = Batch { what: "violations".into(), rows: texts.map(identify).collect(), ..Batch::default() };
    let watch = Watch { stops: true, ..Watch::default() };
    assert!(matches!(
        batch.store_records(&test.workspace, &admin(), crate::analyse::text_reader(true), &watch),
        Err(Error::Cancelled)
    ));
    assert!(watch.encoding_stages.into_inner() > 0 && test.read().records(RecordKind::Violation).is_empty());
    batch
}

#[test]
fn an_interrupted_import_goes_on_without_encoding_again() {
    let test = TestWorkspace::empty();
    let (batch, watch) = (interrupted(&test), Watch::default());
    assert_eq!(
        batch.store_records(&test.workspace, &admin(), crate::analyse::text_reader(true), &watch).unwrap().effect.added,
        5
    );
    assert_eq!(watch.encoding_stages.into_inner(), 0);
    for at in 0..batch.rows.len() {
        assert!(test.read().has_vector(batch.rows.text(at)).unwrap());
        let found = crate::extract::extraction_of(&test.read(), batch.rows.record(at)).unwrap();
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
