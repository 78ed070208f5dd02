//! Taking an import back, along with what each use case keeps of it.

pub use crate::imports::{DormantDecision, Undone};
use crate::{Actor, Result, Workspace, catalogue, fuse, grade, ontology, query, review};

/// Withdraws an import, with all that was derived from it, in a new commit.
pub fn undo(workspace: &Workspace, actor: &Actor, id: u64) -> Result<Undone> {
    let (undone, entry) = workspace.commit(actor, &format!("undo import {id}"), |edit| {
        let withdrawn = edit.undo_import(id)?;
        query::undo_rdf(edit, id)?;
        ontology::revert(edit, id)?;
        // What was learnt from withdrawn jobs must not outlast them.
        if withdrawn.1.records > 0 && withdrawn.1.scale.is_some() {
            grade::forget_fit(edit);
        }
        Ok(withdrawn)
    })?;
    ontology::restore_files(&workspace.read(actor)?, id)?;
    fuse::after_undo(workspace, actor, &entry)?;
    review::after_undo(workspace, actor, &entry)?;
    if entry.what == catalogue::WHAT {
        catalogue::match_ledger(&workspace.read(actor)?)?;
    }
    grade::refit_if_lost(workspace, actor);
    Ok(undone)
}
