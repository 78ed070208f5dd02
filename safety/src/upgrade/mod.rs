//! Making and opening workspaces, and the one-time changes that bring one of an earlier release up to this one.

#[cfg(test)]
mod tests;

use std::path::Path;

use oxrdf::vocab::rdf;
use tailboard_ontology::ns::tb;
use tailboard_workspace::Upgrade;

use crate::{Actor, Options, Result, Workspace, grade, plans, settings, upkeep};

/// In their order.
pub(crate) const UPGRADES: &[Upgrade] = &[
    ("whole grading rows", grade::join_rule_fragments),
    ("names that masking missed", upkeep::mask_again),
    ("triples of kept columns", derive_records_again),
    ("identities of planned jobs", plans::upgrade),
];

/// Makes an empty workspace with the starter ontology. No existing file is overwritten.
pub fn init(folder: &Path, options: Options) -> Result<Workspace> {
    Workspace::init(folder, options, settings::TEMPLATE, UPGRADES)
}

/// Opens a workspace, and upgrades one of an earlier release.
pub fn open(folder: &Path, options: Options) -> Result<Workspace> {
    Workspace::open(folder, options, UPGRADES)
}

/// Gives each record the triples that this release derives from its history.
fn derive_records_again(workspace: &Workspace, actor: &Actor) -> Result<()> {
    workspace.commit(actor, "derive the records again", |edit| {
        let before = edit.before;
        let classes = [tb::VIOLATION_RECORD, tb::JOB, tb::ACCIDENT];
        let mut records = classes.into_iter().flat_map(|class| before.subjects(rdf::TYPE, class));
        records.try_for_each(|record| edit.update_record(before.text(record), |_| Ok(())))
    })
}
