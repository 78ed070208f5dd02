//! Applying the files as one commit, and taking that back.

use std::collections::BTreeMap;

use oxrdf::{Graph, NamedNode, TermRef};
use serde::{Deserialize, Serialize};
use tailboard_ontology::abbreviated;
use tailboard_text::message;

use super::changes::diff_to;
use super::folder::{self, Texts};
use super::{OntologyDiff, applied, checked, imported};
use crate::commit::Edit;
use crate::imports::ImportEntry;
use crate::records::from_json;
use crate::{Actor, Error, Reading, Result, Role, Workspace, graphs};

/// The side table of the files that each spreadsheet import rewrote.
const REWRITES_TABLE: &str = "ontology files";

#[derive(Deserialize, Serialize)]
struct Rewrite {
    before: Option<String>,
    after: String,
}

/// Checks the files and makes them the ontology in force. `undo` takes the result's `id`.
pub fn apply(workspace: &Workspace, actor: &Actor) -> Result<OntologyDiff> {
    actor.require(Role::Editor)?;
    // Files that could not be read when the workspace was opened may still be those of an earlier release.
    tailboard_workspace::starter::follow_starter(workspace)?;
    let reading = workspace.read(actor)?;
    let graph = checked(&reading, &folder::read(workspace)?)?.graph();
    let mut diff = diff_to(&reading, &graph)?;
    if !diff.changes.is_empty() {
        diff.id =
            Some(workspace.commit(actor, "apply the ontology", |edit| {
                store(edit, &reading, &graph, "ontology", folder::FOLDER)
            })?);
        crate::grade::refit_if_lost(workspace, actor);
    }
    Ok(diff)
}

/// Writes `changed` over the files and stores their `graph`; if either fails, the files are put back.
pub(super) fn rewrite_and_store(
    reading: &Reading,
    before: &Texts,
    changed: Texts,
    graph: &Graph,
    what: &str,
    source: &str,
) -> Result<u64> {
    let workspace = &reading.workspace;
    let rewrite = |(name, after): (String, _)| (name.clone(), Rewrite { before: before.get(&name).cloned(), after });
    let rewrites: BTreeMap<String, Rewrite> = changed.into_iter().map(rewrite).collect();
    let stored = workspace.commit(&reading.actor, &format!("import {what}"), |edit| {
        let id = store(edit, reading, graph, what, source)?;
        edit.put(REWRITES_TABLE, &id.to_be_bytes(), &serde_json::to_vec(&rewrites).expect("plain data"));
        rewrites.iter().try_for_each(|(name, rewrite)| folder::write(workspace, name, Some(&rewrite.after)))?;
        Ok(id)
    });
    if stored.is_err() {
        put_back(workspace, &rewrites)?;
    }
    stored
}

fn store(edit: &mut Edit<'_>, checked_on: &Reading, graph: &Graph, what: &str, source: &str) -> Result<u64> {
    let before = edit.before;
    if before.versions.ontology != checked_on.versions.ontology {
        return Err(Error::Conflict(message!(
            "别人刚修改了本体，请重试",
            "someone else changed the ontology meanwhile; try again"
        )));
    }
    let id = ImportEntry::next_id(&before.imports()?);
    let (held, ontology) = (applied(before), graphs::ontology());
    let [added, removed] = graphs::ontology_changes(id);
    for triple in held.iter().filter(|&triple| !graph.contains(triple)) {
        edit.remove(triple.in_graph(&ontology));
        edit.insert(triple.in_graph(&removed));
    }
    for triple in graph.iter().filter(|&triple| !held.contains(triple)) {
        edit.insert(triple.in_graph(&ontology));
        edit.insert(triple.in_graph(&added));
    }
    edit.put_import(&ImportEntry::now(id, &checked_on.actor, what, source.into(), String::new()));
    Ok(id)
}

/// Takes back what an entry of the list of imports did to the applied files, if anything.
pub(crate) fn revert(edit: &mut Edit<'_>, id: u64) -> Result<()> {
    let before = edit.before;
    let holds_any = |names: [NamedNode; 2]| names.iter().any(|name| before.graph(name.as_ref()).next().is_some());
    if !holds_any(graphs::ontology_changes(id)) {
        return Ok(());
    }
    if let Some(later) =
        before.imports()?.iter().rfind(|entry| entry.id > id && holds_any(graphs::ontology_changes(entry.id)))
    {
        return Err(Error::Conflict(message!(
            "本体此后又修改过，请先撤销导入 {}",
            "the ontology has been changed again since; undo {} first",
            later.id
        )));
    }
    let (ontology, [added, removed]) = (graphs::ontology(), graphs::ontology_changes(id));
    before.graph(added.as_ref()).for_each(|triple| edit.remove(triple.in_graph(&ontology)));
    edit.insert_all(before.graph(removed.as_ref()), &ontology);
    edit.clear(&added);
    edit.clear(&removed);

    // A rule that lost its term would stop matching, and grade too mildly without a word.
    let after = edit.ontology_after();
    let is_lost = |term: &TermRef<'_>| match *term {
        TermRef::NamedNode(node) => {
            after.triples_for_subject(node).next().is_none()
                && before.graph(added.as_ref()).any(|triple| triple.subject == node.into())
        }
        _ => false,
    };
    match imported(before).iter().map(|triple| triple.object).find(is_lost) {
        Some(lost) => Err(Error::Conflict(message!(
            "此后导入的规则用到了 {}，请先撤销那次导入",
            "rules imported since use {}; undo their import first",
            abbreviated(lost)
        ))),
        None => Ok(()),
    }
}

/// After an undo, puts back the files that the import rewrote. One that has been edited since is left as it is.
pub(crate) fn restore_files(reading: &Reading, id: u64) -> Result<()> {
    match reading.snapshot.get(REWRITES_TABLE, &id.to_be_bytes())? {
        Some(json) => put_back(&reading.workspace, &from_json(&String::from_utf8_lossy(&json))?),
        None => Ok(()),
    }
}

fn put_back(workspace: &Workspace, rewrites: &BTreeMap<String, Rewrite>) -> Result<()> {
    let now = folder::read(workspace)?;
    let mut untouched = rewrites.iter().filter(|(name, rewrite)| now.get(*name) == Some(&rewrite.after));
    untouched.try_for_each(|(name, rewrite)| folder::write(workspace, name, rewrite.before.as_deref()))
}
