//! The label tree, of any depth.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Example, Label, LabelPath};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Node {
    pub path: LabelPath,
    pub name: String,
    pub parent: Option<usize>,
    /// Whether a path may end here: at a leaf, or where some training row's does.
    pub is_outcome: bool,
    /// The training rows with this label or one below it.
    pub examples: usize,
}

/// Nodes in the order of their paths, so each comes just before those below it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
}

impl Tree {
    /// The given labels and those of the rows, with all their ancestors.
    pub fn new(labels: &[Label], rows: &[Example]) -> Self {
        let paths = labels.iter().map(|label| &label.path).chain(rows.iter().flat_map(Example::deepest));
        let mut tree = Self::default();
        for path in with_ancestors(paths) {
            let given = labels.iter().find(|label| label.path == path && !label.name.is_empty());
            let name = given.map_or(&path[path.len() - 1], |label| &label.name).clone();
            let parent = tree.find(&path[..path.len() - 1]);
            tree.nodes.push(Node { path: path.to_vec(), name, parent, is_outcome: false, examples: 0 });
        }
        for node in 0..tree.len() {
            tree.nodes[node].is_outcome = tree.is_leaf(node);
        }
        for row in rows {
            let deepest = row.deepest();
            for path in with_ancestors(deepest.iter().copied()) {
                let node = tree.find(path).expect("the tree has every row's labels");
                tree.nodes[node].examples += 1;
                tree.nodes[node].is_outcome |= deepest.iter().any(|given| *given == path);
            }
        }
        tree
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn depth(&self) -> usize {
        self.nodes.iter().map(|node| node.path.len()).max().unwrap_or(0)
    }

    /// 0 for a root.
    pub fn level(&self, node: usize) -> usize {
        self.nodes[node].path.len() - 1
    }

    pub fn find(&self, path: &[String]) -> Option<usize> {
        self.nodes.binary_search_by(|node| node.path.as_slice().cmp(path)).ok()
    }

    pub fn is_leaf(&self, node: usize) -> bool {
        self.nodes.get(node + 1).is_none_or(|next| next.parent != Some(node))
    }

    /// The node itself, then its ancestors.
    pub fn upwards(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }
}

/// Every node on these paths.
pub(super) fn with_ancestors<'a>(paths: impl IntoIterator<Item = &'a LabelPath>) -> BTreeSet<&'a [String]> {
    paths.into_iter().flat_map(|path| (1..=path.len()).map(|length| &path[..length])).collect()
}
