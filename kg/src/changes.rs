//! What a commit is to change.

use std::collections::BTreeMap;
use std::sync::Arc;

use oxrdf::{GraphNameRef, QuadRef, TermRef};

use crate::dictionary::{NO_TERM, Segment};
use crate::index::{G, Order, Quad};
use crate::state::{Delta, State, graph_term};
use crate::view::{Access, View};

/// New values by table and key; `None` deletes.
pub(crate) type SideChanges = BTreeMap<String, BTreeMap<Vec<u8>, Option<Vec<u8>>>>;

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
    /// Each quad with whether it is to be present.
    operations: Vec<(Quad, bool)>,
    side: SideChanges,
}

impl Changes {
    pub(crate) fn new(before: Arc<State>, id: u64) -> Self {
        let terms = Segment::starting_at(before.dictionary.next_id());
        Self { before, id, terms, operations: Vec::new(), side: SideChanges::new() }
    }

    /// Adds a quad, unless it is there.
    pub fn insert(&mut self, quad: QuadRef<'_>) {
        let ids = numbered(quad, |term| self.intern(term));
        self.operations.push((ids, true));
    }

    /// Adds staged quads. Those of the default graph go to `default_graph`.
    pub fn insert_staged(&mut self, staged: &Staged, default_graph: GraphNameRef<'_>) {
        let mut ids = vec![graph_term(default_graph).map_or(NO_TERM, |name| self.intern(name))];
        ids.extend((1..staged.terms.next_id()).map(|id| self.intern(staged.terms.term(id))));
        self.operations.extend(staged.quads.iter().map(|quad| (quad.map(|id| ids[id as usize]), true)));
    }

    /// Removes a quad, if it is there.
    pub fn remove(&mut self, quad: QuadRef<'_>) {
        let [s, p, o] = [quad.subject.into(), quad.predicate.into(), quad.object].map(|term| self.known(term));
        if let (Some(s), Some(p), Some(o), Some(g)) = (s, p, o, self.known_graph(quad.graph_name)) {
            self.operations.push(([s, p, o, g], false));
        }
    }

    /// Removes every quad of a graph, those inserted earlier in this commit included.
    pub fn clear(&mut self, graph: GraphNameRef<'_>) {
        let Some(graph) = self.known_graph(graph) else { return };
        self.operations.retain(|(quad, _)| quad[G] != graph);
        let order = if graph == NO_TERM { Order::Spog } else { Order::Gspo };
        let quads = self.before.index.scan(order, &[None, None, None, Some(graph)]).quads();
        self.operations.extend(quads.filter(|quad| quad[G] == graph).map(|&quad| (quad, false)));
    }

    /// Sets a value in a side table. Side tables commit with the quads, and no query can read them.
    pub fn put(&mut self, table: &str, key: &[u8], value: &[u8]) {
        self.side.entry(table.into()).or_default().insert(key.into(), Some(value.into()));
    }

    /// Deletes a value from a side table.
    pub fn delete(&mut self, table: &str, key: &[u8]) {
        self.side.entry(table.into()).or_default().insert(key.into(), None);
    }

    /// The id that this commit gets if it changes anything.
    pub fn commit_id(&self) -> u64 {
        self.id
    }

    /// How many quads the operations so far really add, and how many they remove.
    pub fn effect(&mut self) -> (usize, usize) {
        let (added, removed) = self.settle();
        (added.len(), removed.len())
    }

    /// The graph as it would be after the operations so far. It costs time in proportion to their number.
    pub fn preview(&mut self, access: impl Fn(GraphNameRef<'_>) -> Access) -> View {
        let (added, removed) = self.settle();
        let delta = Delta { terms: self.terms.clone(), added, removed };
        View::new(Arc::new(self.before.with(self.commit_id(), delta)), access)
    }

    pub(crate) fn finish(mut self) -> (Delta, SideChanges) {
        let (added, removed) = self.settle();
        (Delta { terms: self.terms, added, removed }, self.side)
    }

    fn intern(&mut self, term: TermRef<'_>) -> u32 {
        self.before.dictionary.id(term).unwrap_or_else(|| self.terms.intern(term))
    }

    fn known(&self, term: TermRef<'_>) -> Option<u32> {
        self.before.dictionary.id(term).or_else(|| self.terms.id(term))
    }

    fn known_graph(&self, graph: GraphNameRef<'_>) -> Option<u32> {
        graph_term(graph).map_or(Some(NO_TERM), |term| self.known(term))
    }

    /// The quads that the operations really add and remove, sorted.
    fn settle(&mut self) -> (Vec<Quad>, Vec<Quad>) {
        self.operations.sort_by_key(|&(quad, _)| quad);
        let (mut added, mut removed) = (Vec::new(), Vec::new());
        for operations in self.operations.chunk_by(|a, b| a.0 == b.0) {
            let (quad, wanted) = operations[operations.len() - 1];
            let present = quad.iter().all(|&id| id < self.terms.first_id()) && self.before.index.contains(&quad);
            match (present, wanted) {
                (false, true) => added.push(quad),
                (true, false) => removed.push(quad),
                _ => {}
            }
        }
        (added, removed)
    }
}
