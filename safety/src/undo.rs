//! Taking an import back, along with what each use case keeps of it.

pub use crate::imports::{DormantDecision, Undone};
use crate::{Actor, Result, Workspace, fuse, ontology, query, review};

/// Withdraws an import, with all that was derived from it, in a new commit.
pub fn undo(workspace: &Workspace, actor: &Actor, id: u64) -> Result<Undone> {
    let (undone, entry) = workspace.commit(actor, &format!("undo import {id}"), |edit| {
        let withdrawn = edit.undo_import(id)?;
        query::undo_rdf(edit, id)?;
        ontology::revert(edit, id)?;
        Ok(withdrawn)
    })?;
    ontology::restore_files(&workspace.read(actor)?, id)?;
    fuse::after_undo(workspace, actor, &entry)?;
    review::after_undo(workspace, actor, &entry)?;
    Ok(undone)
}
