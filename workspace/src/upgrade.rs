//! Bringing a workspace of an earlier release up to this one, which opening it does.
//!
//! Each part is one commit under the write lock, and can be made twice to no further effect. So a server may be
//! running meanwhile, two programs may open the workspace at once, and an interrupted upgrade goes on where it stopped.

use itertools::Itertools;

use crate::commit::Edit;
use crate::{Actor, Assets, Result, Role, Workspace, starter};

/// The side table with a key for each upgrade that is done.
const DONE_TABLE: &str = "upgrade steps";

/// A change to what is stored that is made once, with the name under which it is recorded as done.
/// It finds the starter ontology up to date, and commits for itself.
pub type Upgrade = (&'static str, fn(&Workspace, &Actor) -> Result<()>);

pub(crate) fn upgrader() -> Actor {
    Actor::new("upgrade", Role::Admin)
}

/// Does whatever the workspace still needs. If it is up to date, nothing is written.
pub(crate) fn upgrade(workspace: &Workspace, upgrades: &[Upgrade]) -> Result<()> {
    starter::follow_starter(workspace)?;
    let done = workspace.store().snapshot()?.scan(DONE_TABLE, &[])?;
    let pending = upgrades.iter().filter(|(name, _)| done.iter().all(|(key, _)| key != name.as_bytes())).collect_vec();
    if pending.is_empty() {
        return Ok(());
    }
    pending.iter().try_for_each(|(_, step)| step(workspace, &upgrader()))?;
    workspace.commit(&upgrader(), "finish the upgrade", |edit| {
        record_as_done(edit, upgrades);
        Ok(())
    })
}

/// Records in a new workspace's first commit that it needs no upgrade, and which starter files it has.
pub(crate) fn start_up_to_date(edit: &mut Edit<'_>, assets: &Assets, upgrades: &[Upgrade]) {
    starter::record_todays(edit, assets);
    record_as_done(edit, upgrades);
}

fn record_as_done(edit: &mut Edit<'_>, upgrades: &[Upgrade]) {
    upgrades.iter().for_each(|(name, _)| edit.put(DONE_TABLE, name.as_bytes(), &[]));
}
