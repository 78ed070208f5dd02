//! Throwaway workspaces for the tests of this crate and those above it. Nothing here needs a download.

use tailboard_text::Silent;
use tailboard_workspace::testing;
pub use tailboard_workspace::testing::{admin, reader, row};
use tempfile::TempDir;

use crate::batch::{Batch, Stored};
use crate::records::{Identities, Row};
use crate::upgrade::UPGRADES;
use crate::{Assets, Reading, Workspace};

/// A workspace with a tiny encoder, whose imports are read as the use cases read them. Its folder goes when this does.
pub struct TestWorkspace {
    pub workspace: Workspace,
    pub folder: TempDir,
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
        let testing::TestWorkspace { workspace, folder } = testing::TestWorkspace::new(assets, example_rules, UPGRADES);
        Self { workspace, folder }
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
