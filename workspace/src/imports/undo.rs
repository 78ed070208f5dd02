//! Taking an import back, for good or for as long as another replaces it.

use async_graphql::SimpleObject;
use oxrdf::{LiteralRef, NamedNode, NamedOrBlankNodeRef};
use rustc_hash::FxHashMap;
use serde::Serialize;
use tailboard_ontology::ns::tb;
use tailboard_text::message;

use crate::calendar::instant;
use crate::commit::Edit;
use crate::imports::ImportEntry;
use crate::{Error, Result, graphs};

/// What an undo did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, SimpleObject)]
pub struct Undone {
    pub id: u64,
    /// Records that no other import supplied.
    pub removed: usize,
    /// Records that went back to an earlier version.
    pub restored: usize,
    /// Records that another import still supplies as they are.
    pub kept: usize,
    /// Decisions on what was removed or restored. They are kept, and hold again if the same text comes back.
    pub decisions: Vec<DormantDecision>,
    /// The imports that it had replaced, which are in force again.
    pub reinstated: Vec<u64>,
}

/// A decision whose text is no longer current.
#[derive(Clone, Debug, PartialEq, Serialize, SimpleObject)]
pub struct DormantDecision {
    pub record: String,
    pub author: String,
    /// As an RFC 3339 instant.
    pub at: String,
}

impl Edit<'_> {
    /// Withdraws an import's rows and triples, and brings back the imports that it replaced.
    pub fn undo_import(&mut self, id: u64) -> Result<(Undone, ImportEntry)> {
        let before = self.before;
        let imports = before.imports()?;
        let entry = imports.iter().find(|entry| entry.id == id).cloned();
        let entry =
            entry.ok_or_else(|| Error::NotFound(message!("没有编号为 {id} 的导入", "there is no import {id}")))?;
        if let Some(ImportEntry { id: later, .. }) =
            imports.iter().find(|later| !later.undone && later.replaced.contains(&id))
        {
            return Err(Error::Conflict(message!(
                "导入 {id} 已被导入 {later} 取代。撤销后者即可恢复它",
                "import {later} has replaced import {id}; undo that to bring it back"
            )));
        }
        if entry.undone {
            return Err(Error::Conflict(message!("导入 {id} 已经撤销过了", "import {id} is already undone")));
        }
        let mut undone = Undone { id, reinstated: entry.replaced.clone(), ..Undone::default() };
        let mut texts_dropped: FxHashMap<String, usize> = FxHashMap::default();
        for triple in before.graph(graphs::rows(id).as_ref()) {
            let NamedOrBlankNodeRef::NamedNode(record) = triple.subject else { continue };
            self.update_record(record.as_str(), |history| {
                let was = history.row().cloned().unwrap_or_default();
                history.rows.remove(&id);
                match history.row() {
                    None => undone.removed += 1,
                    Some(row) if *row == was => undone.kept += 1,
                    Some(_) => undone.restored += 1,
                }
                if history.row().is_none_or(|row| row.text != was.text) {
                    undone.decisions.extend(history.decisions.iter().map(|decision| DormantDecision {
                        record: record.as_str().to_owned(),
                        author: decision.author.clone(),
                        at: instant(decision.at),
                    }));
                    *texts_dropped.entry(was.text).or_default() += 1;
                }
                Ok(())
            })?;
        }
        for (text, dropped) in &texts_dropped {
            if before.subjects(tb::TEXT, LiteralRef::new_simple_literal(text)).len() == *dropped {
                self.forget_vectors(text)?;
            }
        }
        for graph in [graphs::knowledge(id), graphs::facts(id), graphs::restricted(id)] {
            self.clear(&graph);
        }
        imports
            .iter()
            .filter(|earlier| entry.replaced.contains(&earlier.id))
            .for_each(|earlier| self.reinstate(earlier));
        self.put_import(&ImportEntry { undone: true, ..entry.clone() });
        Ok((undone, entry))
    }

    /// Takes an import of knowledge out of force, and keeps its triples for [`Self::reinstate`].
    pub fn set_aside(&mut self, entry: &ImportEntry) {
        let [knowledge, facts] = graphs::replaced(entry.id);
        self.move_graph(&graphs::knowledge(entry.id), &knowledge);
        self.move_graph(&graphs::facts(entry.id), &facts);
        self.put_import(&ImportEntry { undone: true, ..entry.clone() });
    }

    fn reinstate(&mut self, entry: &ImportEntry) {
        let [knowledge, facts] = graphs::replaced(entry.id);
        self.move_graph(&knowledge, &graphs::knowledge(entry.id));
        self.move_graph(&facts, &graphs::facts(entry.id));
        self.put_import(&ImportEntry { undone: false, ..entry.clone() });
    }

    fn move_graph(&mut self, from: &NamedNode, to: &NamedNode) {
        let before = self.before;
        self.insert_all(before.graph(from.as_ref()), to);
        self.clear(from);
    }
}
