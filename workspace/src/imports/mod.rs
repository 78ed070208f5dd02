//! The list of imports: what each one was, and whether it is in force.

mod scale;
mod undo;

use async_graphql::SimpleObject;
use oxrdf::{LiteralRef, NamedNodeRef, QuadRef};
use serde::{Deserialize, Serialize};

pub use self::scale::RULES;
pub use self::undo::{DormantDecision, Undone};
use crate::commit::Edit;
use crate::records::{from_json, json_literal};
use crate::{Actor, Reading, Result, calendar, graphs};

const ENTRY: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("https://tailboard.example/history#import");

/// One import, in force or undone.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ImportEntry {
    pub id: u64,
    pub what: String,
    pub source: String,
    pub author: String,
    /// As an RFC 3339 instant.
    pub at: String,
    /// The records that it supplied, new or not.
    pub records: usize,
    /// The IRI of the scale of its levels.
    pub scale: Option<String>,
    /// It was undone, or another import replaced it.
    pub undone: bool,
    /// The imports that it took the place of. Undoing it brings them back.
    #[serde(default)]
    pub replaced: Vec<u64>,
    /// Of its content, to know the same import again.
    #[graphql(skip)]
    pub digest: String,
}

impl ImportEntry {
    pub fn next_id(imports: &[Self]) -> u64 {
        imports.last().map_or(1, |entry| entry.id + 1)
    }

    /// An import of no records.
    pub fn now(id: u64, actor: &Actor, what: &str, source: String, digest: String) -> Self {
        let (author, at) = (actor.name.clone(), calendar::now());
        let (what, replaced) = (what.into(), Vec::new());
        Self { id, what, source, author, at, records: 0, scale: None, undone: false, replaced, digest }
    }
}

impl Reading {
    /// Every import, oldest first.
    pub fn imports(&self) -> Result<Vec<ImportEntry>> {
        let quads = self.view.id(ENTRY).zip(self.view.id(graphs::imports().as_ref()));
        let quads = quads.into_iter().flat_map(|(entry, graph)| self.view.quads(None, Some(entry), None, Some(graph)));
        let mut imports =
            quads.map(|[_, _, json, _]| from_json(self.text(json))).collect::<Result<Vec<ImportEntry>>>()?;
        imports.sort_by_key(|entry| entry.id);
        Ok(imports)
    }
}

impl Edit<'_> {
    /// Adds an entry to the list of imports, in place of any with its id.
    pub fn put_import(&mut self, entry: &ImportEntry) {
        let (subject, graph, before) = (graphs::rows(entry.id), graphs::imports(), self.before);
        let ids = before.view.id(subject.as_ref()).zip(before.view.id(graph.as_ref()));
        for [_, _, json, _] in
            ids.into_iter().flat_map(|(subject, graph)| before.view.quads(Some(subject), None, None, Some(graph)))
        {
            self.remove(QuadRef::new(&subject, ENTRY, LiteralRef::new_simple_literal(before.text(json)), &graph));
        }
        self.insert(QuadRef::new(&subject, ENTRY, &json_literal(entry), &graph));
    }
}
