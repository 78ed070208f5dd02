//! Bringing a workspace of an earlier release up to this one, which opening it does.
//!
//! Each part is one commit under the write lock, and can be made twice to no further effect. So a server may be
//! running meanwhile, two programs may open the workspace at once, and an interrupted upgrade goes on where it stopped.

mod lines;
mod starter;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use oxrdf::vocab::rdf;
use tailboard_ontology::ns::tb;

pub(crate) use self::starter::follow_starter;
use crate::commit::Edit;
use crate::{Actor, Assets, Result, Role, Workspace};

/// The side table with a key for each step that is done.
const STEPS_TABLE: &str = "upgrade steps";

/// A change to what is stored that is made once. It finds the starter ontology up to date, and commits for itself.
type Step = fn(&Workspace, &Actor) -> Result<()>;

/// The steps in their order, each with the name under which it is recorded as done.
const STEPS: &[(&str, Step)] = &[
    ("whole grading rows", crate::grade::join_rule_fragments),
    ("names that masking missed", crate::upkeep::mask_again),
    ("triples of kept columns", derive_records_again),
];

fn upgrader() -> Actor {
    Actor::new("upgrade", Role::Admin)
}

/// Does whatever the workspace still needs. If it is up to date, nothing is written.
pub(crate) fn upgrade(workspace: &Workspace) -> Result<()> {
    follow_starter(workspace)?;
    let done = workspace.store().snapshot()?.scan(STEPS_TABLE, &[])?;
    let pending = STEPS.iter().filter(|(name, _)| done.iter().all(|(key, _)| key != name.as_bytes())).collect_vec();
    if pending.is_empty() {
        return Ok(());
    }
    pending.iter().try_for_each(|(_, step)| step(workspace, &upgrader()))?;
    workspace.commit(&upgrader(), "finish the upgrade", |edit| {
        record_steps(edit);
        Ok(())
    })
}

/// Records in a new workspace's first commit that it needs no upgrade, and which starter files it has.
pub(crate) fn start_up_to_date(edit: &mut Edit<'_>, assets: &Assets) {
    starter::record_todays(edit, assets);
    record_steps(edit);
}

fn record_steps(edit: &mut Edit<'_>) {
    STEPS.iter().for_each(|(name, _)| edit.put(STEPS_TABLE, name.as_bytes(), &[]));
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
