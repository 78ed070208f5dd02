//! Throwaway workspaces for the tests of this crate and those above it. Nothing here needs a download.

use tailboard_text::Silent;
use tempfile::TempDir;

use crate::batch::{Batch, Stored};
use crate::records::{Identities, RecordKind, Row};
use crate::{Actor, Assets, Options, Reading, Role, Workspace, settings};

/// A workspace with a tiny encoder, in a folder that goes when this does.
pub struct TestWorkspace {
    pub workspace: Workspace,
    pub folder: TempDir,
}

pub fn admin() -> Actor {
    Actor::new("admin", Role::Admin)
}

pub fn reader() -> Actor {
    Actor::new("reader", Role::Reader)
}

/// A row with only a text.
pub fn row(kind: RecordKind, text: &str) -> Row {
    Row { kind, text: text.to_owned(), violated: (kind == RecordKind::Violation).then_some(true), ..Row::default() }
}

impl TestWorkspace {
    /// As `init` leaves it.
    pub fn empty() -> Self {
        Self::new(Assets::default(), false)
    }

    /// With the example rules adopted.
    pub fn with_example_rules() -> Self {
        Self::new(Assets::default(), true)
    }

    pub fn new(assets: Assets, example_rules: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let encoder = folder.path().join("encoder");
        std::fs::create_dir(&encoder).unwrap();
        tailboard_inference::testing::write_tiny_encoder(&encoder);
        let options = Options { assets, encoder: Some(encoder.to_string_lossy().into_owned()), language: None };
        let settings = settings::adopting(example_rules);
        Self { workspace: Workspace::init_with(&folder.path().join("workspace"), options, &settings).unwrap(), folder }
    }

    /// The latest commit, as a reader sees it.
    pub fn read(&self) -> Reading {
        self.workspace.read(&reader()).unwrap()
    }

    /// Stores rows as one import, without models.
    pub fn import(&self, rows: impl IntoIterator<Item = Row>) -> Stored {
        let mut identities = Identities::new(&self.read()).unwrap();
        let identify = |row: Row| (identities.by_cells(row.kind, [serde_json::to_string(&row).unwrap().as_str()]), row);
        let batch = Batch { what: "rows".into(), rows: rows.into_iter().map(identify).collect(), ..Batch::default() };
        batch.store(&self.workspace, &admin(), false, &Silent).unwrap()
    }
}
