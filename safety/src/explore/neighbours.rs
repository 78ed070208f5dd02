//! One node with its values and its links.

use std::cmp::Reverse;

use async_graphql::{InputObject, SimpleObject};
use itertools::Itertools;
use serde::Serialize;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::message;

use super::GraphNode;
use super::node::{is_foreign, is_node, label};
use crate::query::expand;
use crate::records::Attribute;
use crate::{Error, Reading, Result};

/// The most neighbours that one request lists for each property.
pub const MAX_NEIGHBOURS: usize = 200;

/// Which of a node's neighbours to list.
#[derive(Clone, Debug, InputObject)]
pub struct NeighbourFilter {
    /// Only the links of this property, by its IRI or prefixed name.
    pub property: Option<String>,
    /// Neighbours to pass over, for each property.
    #[graphql(default)]
    pub skip: usize,
    /// Neighbours to list for each property, up to 200.
    #[graphql(default = 10)]
    pub limit: usize,
}

impl Default for NeighbourFilter {
    fn default() -> Self {
        Self { property: None, skip: 0, limit: 10 }
    }
}

/// A node and all that touches it.
#[derive(Clone, Debug, PartialEq, Serialize, SimpleObject)]
pub struct Neighbourhood {
    pub node: GraphNode,
    /// Its literal values, by the names of their properties.
    pub values: Vec<Attribute>,
    /// Outgoing links first.
    pub links: Vec<Links>,
}

/// The neighbours along one property, in one direction.
#[derive(Clone, Debug, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "NodeLinks")]
pub struct Links {
    /// The property's IRI.
    pub property: String,
    pub label: String,
    /// Whether the node is the subject.
    pub outgoing: bool,
    /// All of them, listed or not.
    pub total: usize,
    /// The latest first, where they have dates.
    pub nodes: Vec<GraphNode>,
}

/// The neighbours of any node, given by its IRI or prefixed name.
pub fn neighbours(reading: &Reading, iri: &str, filter: &NeighbourFilter) -> Result<Neighbourhood> {
    if filter.limit > MAX_NEIGHBOURS {
        return Err(Error::Invalid(format!("at most {MAX_NEIGHBOURS} neighbours are listed at a time")));
    }
    let missing = || Error::NotFound(message!("没有节点 {iri}", "there is no node {iri}"));
    let node = reading.node(expand(iri)?.as_str()).ok_or_else(missing)?;
    let from = reading.view.triples(Some(node), None, None).map(|[_, property, object]| (property, object));
    let to = reading.view.triples(None, None, Some(node)).map(|[subject, property, _]| (property, subject));
    let (from, to) = (from.into_group_map(), to.into_group_map());
    // The dictionary also knows nodes that were withdrawn, or that this reader may not see.
    if from.is_empty() && to.is_empty() {
        return Err(missing());
    }
    let wanted = filter.property.as_deref().map(expand).transpose()?;
    let (mut values, mut links) = (Vec::new(), Vec::new());
    for (outgoing, groups) in [(true, from), (false, to)] {
        for (property, others) in groups.into_iter().sorted_by_key(|&(property, _)| reading.text(property)) {
            let (nodes, literals): (Vec<_>, Vec<_>) = others.into_iter().partition(|&other| is_node(reading, other));
            values.extend(value(reading, property, literals));
            if !nodes.is_empty() && wanted.as_ref().is_none_or(|wanted| wanted.as_str() == reading.text(property)) {
                links.push(Links {
                    property: reading.text(property).to_owned(),
                    label: label(reading, property),
                    outgoing,
                    total: nodes.len(),
                    nodes: page(reading, nodes, filter),
                });
            }
        }
    }
    Ok(Neighbourhood { node: GraphNode::of(reading, node), values, links })
}

fn value(reading: &Reading, property: TermId, mut literals: Vec<TermId>) -> Option<Attribute> {
    literals.retain(|&id| reading.view.term(id).is_literal());
    if !literals.iter().all(|&id| is_foreign(reading, id)) {
        literals.retain(|&id| !is_foreign(reading, id));
    }
    let value = literals.iter().map(|&id| reading.text(id)).sorted().join(reading.language.pick("、", ", "));
    (!literals.is_empty()).then(|| Attribute { name: label(reading, property), value })
}

fn page(reading: &Reading, nodes: Vec<TermId>, filter: &NeighbourFilter) -> Vec<GraphNode> {
    let keyed = nodes.into_iter().map(|node| (Reverse(reading.value(node, tb::DATE)), reading.text(node), node));
    let wanted = filter.skip.saturating_add(filter.limit).min(keyed.len());
    keyed.k_smallest(wanted).skip(filter.skip).map(|(.., node)| GraphNode::of(reading, node)).collect()
}
