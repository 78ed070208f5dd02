//! The secondary-operation graph: where, on what, and what is done. Levels and risks never enter it.

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::features::key;

/// What sort of thing a node is. Voltages and modes are positions that rules single out.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub enum NodeKind {
    Voltage,
    Mode,
    Position,
    Equipment,
    Act,
    /// Words that the vocabulary lacks.
    Words,
}

const KINDS: usize = 6;
/// The values that stand for a node's name among its features.
const NAME_WIDTH: usize = 54;

/// A node, known by its name alone: a term's IRI, a voltage or folded words.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Node {
    pub kind: NodeKind,
    pub name: String,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Relation {
    /// From a position to the equipment there.
    Condition,
    /// From equipment to what is done to it.
    Behavior,
    /// From a term to a broader one.
    Broader,
    /// From a device to one that it acts on or is part of.
    Link,
}

#[derive(Clone, Debug, Default)]
pub struct OperationGraph {
    graph: DiGraph<Node, Relation>,
    by_name: FxHashMap<String, NodeIndex>,
}

impl Node {
    pub fn new(kind: NodeKind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into() }
    }

    /// A unit vector of ±1s that follows from the name, and is nearly orthogonal to any other name's.
    pub(super) fn signature(&self, width: usize) -> Vec<f32> {
        let mut bits = vec![0; width.div_ceil(8)];
        blake3::Hasher::new().update(self.name.as_bytes()).finalize_xof().fill(&mut bits);
        let size = (width as f32).sqrt().recip();
        (0..width).map(|at| if (bits[at / 8] >> (at % 8)) & 1 == 1 { size } else { -size }).collect()
    }

    pub(super) fn key(&self) -> u64 {
        key(&[&self.name])
    }
}

impl OperationGraph {
    /// The length of a node's features.
    pub const FEATURES: usize = KINDS + NAME_WIDTH + 4;

    /// Adds a node unless one has its name, and tells whether it is new.
    pub fn add(&mut self, node: &Node) -> bool {
        let is_new = !self.by_name.contains_key(&node.name);
        if is_new {
            self.by_name.insert(node.name.clone(), self.graph.add_node(node.clone()));
        }
        is_new
    }

    pub fn connect(&mut self, from: &Node, relation: Relation, to: &Node) {
        self.add(from);
        self.add(to);
        if from.name != to.name {
            self.graph.update_edge(self.by_name[&from.name], self.by_name[&to.name], relation);
        }
    }

    /// In the order in which they were added.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = &Node> {
        self.graph.raw_nodes().iter().map(|node| &node.weight)
    }

    /// Each edge, by the positions of its ends.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        self.graph.raw_edges().iter().map(|edge| (edge.source().index(), edge.target().index()))
    }

    /// A row for each node: its kind, its name, its in- and out-degree and both centralities (Eq. 8 to 11).
    pub fn features(&self) -> Vec<f32> {
        let others = self.graph.node_count().saturating_sub(1).max(1) as f32;
        let row = |at: NodeIndex| {
            let node = &self.graph[at];
            let degrees =
                [Direction::Incoming, Direction::Outgoing].map(|way| self.graph.edges_directed(at, way).count() as f32);
            let kind = (0..KINDS).map(|kind| f32::from(u8::from(kind == node.kind as usize)));
            // Scaled so that a hub's degree does not drown its name.
            let name = node.signature(NAME_WIDTH).into_iter().map(|value| 4.0 * value);
            kind.chain(name)
                .chain(degrees.map(|degree| degree.ln_1p() / 4.0))
                .chain(degrees.map(|degree| degree / others))
        };
        self.graph.node_indices().flat_map(row).collect()
    }
}
