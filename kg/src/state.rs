//! The graph in memory as of one commit, and the step from one such state to the next.

use std::collections::BTreeMap;
use std::sync::Arc;

use oxrdf::{GraphNameRef, TermRef};

use crate::dictionary::{Dictionary, NO_TERM, Segment};
use crate::index::{G, Index, Quad};

/// The effect of one or more commits. The lists are sorted, and every quad in them makes a difference.
#[derive(Debug)]
pub(crate) struct Delta {
    pub terms: Segment,
    pub added: Vec<Quad>,
    pub removed: Vec<Quad>,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    pub commit: u64,
    pub dictionary: Dictionary,
    pub index: Index,
    /// The number of quads in each graph that has any.
    pub graphs: BTreeMap<u32, usize>,
    /// The commit of the checkpoint that the state builds on, or 0.
    pub checkpoint: u64,
    /// The quads that the commits since then added and removed, which opening has to replay.
    pub since_checkpoint: usize,
}

impl State {
    pub fn with(&self, commit: u64, delta: Delta) -> Self {
        self.applying(commit, delta, Index::with)
    }

    pub fn applying(&self, commit: u64, delta: Delta, apply: fn(&Index, Vec<Quad>, Vec<Quad>) -> Index) -> Self {
        let mut graphs = self.graphs.clone();
        for quads in delta.added.chunk_by(|a, b| a[G] == b[G]) {
            *graphs.entry(quads[0][G]).or_default() += quads.len();
        }
        for quads in delta.removed.chunk_by(|a, b| a[G] == b[G]) {
            graphs.entry(quads[0][G]).and_modify(|count| *count -= quads.len());
        }
        graphs.retain(|_, count| *count > 0);
        let since_checkpoint = self.since_checkpoint + delta.added.len() + delta.removed.len();
        let index = apply(&self.index, delta.added, delta.removed);
        Self {
            commit,
            dictionary: self.dictionary.with(delta.terms),
            index,
            graphs,
            checkpoint: self.checkpoint,
            since_checkpoint,
        }
    }

    /// Readies a state that later ones will build on.
    pub fn shared(mut self) -> Arc<Self> {
        self.index.start_merge();
        Arc::new(self)
    }

    pub fn graph_name(&self, id: u32) -> GraphNameRef<'_> {
        match (id != NO_TERM).then(|| self.dictionary.term(id)) {
            Some(TermRef::NamedNode(node)) => node.into(),
            Some(TermRef::BlankNode(node)) => node.into(),
            _ => GraphNameRef::DefaultGraph,
        }
    }
}

/// The term that names a graph; the default graph has none.
pub(crate) fn graph_term(graph: GraphNameRef<'_>) -> Option<TermRef<'_>> {
    match graph {
        GraphNameRef::NamedNode(node) => Some(node.into()),
        GraphNameRef::BlankNode(node) => Some(node.into()),
        GraphNameRef::DefaultGraph => None,
    }
}
