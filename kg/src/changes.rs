//! What a commit is to change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use oxrdf::{GraphNameRef, QuadRef, TermRef};
use rustc_hash::FxHashSet;

use crate::dictionary::{NO_TERM, Segment};
use crate::index::{G, Order, Quad};
use crate::spool::{Piece, Spool};
use crate::state::{Delta, State, graph_term};
use crate::view::{Access, View};

/// What a commit writes to the side tables.
#[derive(Debug, Default)]
pub(crate) struct SideChanges {
    /// New values by table and key; `None` deletes.
    pub tables: BTreeMap<String, BTreeMap<Vec<u8>, Option<Piece>>>,
    pub values: Spool,
}

fn numbered(quad: QuadRef<'_>, mut id: impl FnMut(TermRef<'_>) -> u32) -> Quad {
    let graph = graph_term(quad.graph_name).map_or(NO_TERM, &mut id);
    [id(quad.subject.into()), id(quad.predicate.into()), id(quad.object), graph]
}

/// Quads in compact form, gathered before a commit so that parsing holds no lock.
#[derive(Debug)]
pub struct Staged {
    terms: Segment,
    quads: Vec<Quad>,
}

impl Default for Staged {
    fn default() -> Self {
        Self { terms: Segment::starting_at(NO_TERM + 1), quads: Vec::new() }
    }
}

impl Staged {
    /// Adds a quad.
    pub fn push(&mut self, quad: QuadRef<'_>) {
        self.quads.push(numbered(quad, |term| self.terms.intern(term)));
    }

    /// The number of quads pushed.
    pub fn len(&self) -> usize {
        self.quads.len()
    }

    /// Whether none was.
    pub fn is_empty(&self) -> bool {
        self.quads.is_empty()
    }
}

/// The writes of one commit. The last operation on a quad or a key wins.
#[derive(Debug)]
pub struct Changes {
    before: Arc<State>,
    id: u64,
    terms: Segment,
    /// A large import spends most of its memory here, so this list is sorted in place and becomes the delta's.
    inserted: Vec<Quad>,
    /// The quads whose last operation was a removal, whether or not they were inserted before that.
    removed: FxHashSet<Quad>,
    side: SideChanges,
    /// Where the terms of a large commit wait.
    folder: Option<PathBuf>,
}

impl Changes {
    pub(crate) fn new(before: Arc<State>, id: u64) -> Self {
        let terms = Segment::starting_at(before.dictionary.next_id());
        Self {
            before,
            id,
            terms,
            inserted: Vec::new(),
            removed: FxHashSet::default(),
            side: SideChanges::default(),
            folder: None,
        }
    }

    /// Lets terms and side values wait in `folder` once there are many.
    pub(crate) fn spooling_in(self, folder: &Path) -> Self {
        let side = SideChanges { tables: BTreeMap::new(), values: Spool::in_folder(folder) };
        Self { side, folder: Some(folder.to_owned()), ..self }
    }

    /// Adds a quad, unless it is there.
    pub fn insert(&mut self, quad: QuadRef<'_>) {
        let ids = numbered(quad, |term| self.intern(term));
        self.insert_ids(ids);
    }

    /// Adds staged quads. Those of the default graph go to `default_graph`.
    pub fn insert_staged(&mut self, staged: &Staged, default_graph: GraphNameRef<'_>) {
        let mut ids = vec![graph_term(default_graph).map_or(NO_TERM, |name| self.intern(name))];
        ids.extend((1..staged.terms.next_id()).map(|id| self.intern(staged.terms.term(id))));
        self.inserted.reserve(staged.quads.len());
        staged.quads.iter().for_each(|quad| self.insert_ids(quad.map(|id| ids[id as usize])));
    }

    /// Removes a quad, if it is there.
    pub fn remove(&mut self, quad: QuadRef<'_>) {
        let [s, p, o] = [quad.subject.into(), quad.predicate.into(), quad.object].map(|term| self.known(term));
        if let (Some(s), Some(p), Some(o), Some(g)) = (s, p, o, self.known_graph(quad.graph_name)) {
            self.removed.insert([s, p, o, g]);
        }
    }

    /// Removes every quad of a graph, those inserted earlier in this commit included.
    pub fn clear(&mut self, graph: GraphNameRef<'_>) {
        let Some(graph) = self.known_graph(graph) else { return };
        self.inserted.retain(|quad| quad[G] != graph);
        let order = if graph == NO_TERM { Order::Spog } else { Order::Gspo };
        let quads = self.before.index.scan(order, &[None, None, None, Some(graph)]).quads();
        self.removed.extend(quads.filter(|quad| quad[G] == graph));
    }

    /// Sets a value in a side table. Side tables commit with the quads, and no query can read them.
    pub fn put(&mut self, table: &str, key: &[u8], value: &[u8]) {
        let value = self.side.values.push(value);
        self.side.tables.entry(table.into()).or_default().insert(key.into(), Some(value));
    }

    /// Deletes a value from a side table.
    pub fn delete(&mut self, table: &str, key: &[u8]) {
        self.side.tables.entry(table.into()).or_default().insert(key.into(), None);
    }

    /// The id that this commit gets if it changes anything.
    pub fn commit_id(&self) -> u64 {
        self.id
    }

    /// How many quads the operations so far really add, and how many they remove.
    pub fn effect(&mut self) -> (usize, usize) {
        self.settle();
        (self.inserted.len(), self.removed.len())
    }

    /// The graph as it would be after the operations so far. It costs time in proportion to their number.
    pub fn preview(&mut self, access: impl Fn(GraphNameRef<'_>) -> Access) -> View {
        self.settle();
        let delta = Delta { terms: self.terms.clone(), added: self.inserted.clone(), removed: self.sorted_removals() };
        View::new(Arc::new(self.before.with(self.commit_id(), delta)), access)
    }

    pub(crate) fn finish(mut self) -> (Delta, SideChanges) {
        self.settle();
        let removed = self.sorted_removals();
        (Delta { terms: self.terms, added: self.inserted, removed }, self.side)
    }

    fn insert_ids(&mut self, quad: Quad) {
        self.removed.remove(&quad);
        self.inserted.push(quad);
    }

    fn intern(&mut self, term: TermRef<'_>) -> u32 {
        if let Some(folder) = &self.folder {
            self.terms.spool_if_large(folder);
        }
        self.before.dictionary.id(term).unwrap_or_else(|| self.terms.intern(term))
    }

    fn known(&self, term: TermRef<'_>) -> Option<u32> {
        self.before.dictionary.id(term).or_else(|| self.terms.id(term))
    }

    fn known_graph(&self, graph: GraphNameRef<'_>) -> Option<u32> {
        graph_term(graph).map_or(Some(NO_TERM), |term| self.known(term))
    }

    /// Leaves only the quads that are really added, sorted, and those that are really removed.
    fn settle(&mut self) {
        let first_new = self.terms.first_id();
        let was_there = |quad: &Quad| quad.iter().all(|&id| id < first_new) && self.before.index.contains(quad);
        self.inserted.sort_unstable();
        self.inserted.dedup();
        self.inserted.retain(|quad| !self.removed.contains(quad) && !was_there(quad));
        self.removed.retain(was_there);
    }

    fn sorted_removals(&self) -> Vec<Quad> {
        self.removed.iter().copied().sorted_unstable().collect()
    }
}
