//! Throwaway workspaces for the tests of this crate and those above it. Nothing here needs a download.

use tempfile::TempDir;

use crate::records::{RecordKind, Row};
use crate::{Actor, Assets, Options, Reading, Role, Upgrade, Workspace, settings};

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
        Self::new(Assets::default(), false, &[])
    }

    pub fn new(assets: Assets, example_rules: bool, upgrades: &[Upgrade]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let encoder = folder.path().join("encoder");
        std::fs::create_dir(&encoder).unwrap();
        tailboard_inference::testing::write_tiny_encoder(&encoder);
        let options = Options { assets, encoder: Some(encoder.to_string_lossy().into_owned()), language: None };
        let settings = settings::adopting(example_rules);
        Self {
            workspace: Workspace::init(&folder.path().join("workspace"), options, &settings, upgrades).unwrap(),
            folder,
        }
    }

    /// The latest commit, as a reader sees it.
    pub fn read(&self) -> Reading {
        self.workspace.read(&reader()).unwrap()
    }
}
