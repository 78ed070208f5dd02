//! Throwaway workspaces for the tests of this crate and those above it. Nothing here needs a download.

use tailboard_ingest::Source;
use tailboard_text::Silent;
use tailboard_workspace::testing;
pub use tailboard_workspace::testing::{admin, reader, row};
use tempfile::TempDir;

use crate::batch::{Batch, Stored};
use crate::import::{ImportOptions, ImportReport, KnowledgeKind, Recipe, import_knowledge};
use crate::records::{Identities, Row};
use crate::upgrade::UPGRADES;
use crate::{Assets, Reading, Result, Workspace};

/// A workspace with a tiny encoder, whose imports are read as the use cases read them. Its folder goes when this does.
pub struct TestWorkspace {
    pub workspace: Workspace,
    pub folder: TempDir,
}

/// The options of a grading table with these levels, most severe first.
pub fn on_scale(levels: &[&str], replace: bool) -> ImportOptions {
    let recipe = Recipe { scale: Some(levels.iter().map(ToString::to_string).collect()), ..Recipe::default() };
    ImportOptions { recipe, replace, ..ImportOptions::default() }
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

    /// Imports one file of knowledge as an admin.
    pub fn load(
        &self,
        kind: KnowledgeKind,
        name: &str,
        bytes: impl Into<Vec<u8>>,
        options: &ImportOptions,
    ) -> Result<ImportReport> {
        import_knowledge(&self.workspace, &admin(), kind, &[Source::new(name, bytes.into())?], options)
    }

    /// Stores rows as one import, without models.
    pub fn import(&self, rows: impl IntoIterator<Item = Row>) -> Stored {
        let mut identities = Identities::new(&self.read()).unwrap();
        let identify = |row: Row| (identities.by_cells(row.kind, [serde_json::to_string(&row).unwrap().as_str()]), row);
        let batch = Batch { what: "rows".into(), rows: rows.into_iter().map(identify).collect(), ..Batch::default() };
        batch.store_records(&self.workspace, &admin(), crate::analyse::text_reader(false), &Silent).unwrap()
    }
}
