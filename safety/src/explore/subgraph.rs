//! Parts of the graph that are small enough to draw.

use async_graphql::SimpleObject;
use itertools::Itertools;
use oxrdf::vocab::rdf;
use rustc_hash::FxHashSet;
use serde::Serialize;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::Span;

use super::node::{is_node, label, with_cue};
use super::{GraphNode, MAX_NEIGHBOURS, NeighbourFilter, NodeKind, neighbours};
use crate::analyse::Analysis;
use crate::{Reading, Result};

/// The neighbours drawn for each property of an expanded node.
const DRAWN: usize = 5;

/// Nodes and the edges between them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, SimpleObject)]
pub struct Subgraph {
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<GraphEdge>,
    /// Whether nodes or neighbours were left out.
    pub partial: bool,
}

/// An edge between two nodes of a subgraph, by their positions in its list.
#[derive(Clone, Debug, PartialEq, Serialize, SimpleObject)]
pub struct GraphEdge {
    pub from: usize,
    pub to: usize,
    pub label: String,
}

impl Subgraph {
    /// Adds a node unless it is there already, and gives its position.
    pub fn add(&mut self, node: GraphNode) -> usize {
        self.nodes.iter().position(|known| known.id == node.id).unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// Adds an edge unless the same two nodes have one.
    pub fn link(&mut self, from: usize, to: usize, label: &str) {
        if from != to && !self.edges.iter().any(|edge| (edge.from, edge.to) == (from, to)) {
            self.edges.push(GraphEdge { from, to, label: label.to_owned() });
        }
    }
}

/// Some nodes, each with its first few neighbours along every property.
pub fn around(reading: &Reading, expanded: &[String]) -> Result<Subgraph> {
    let mut graph = Subgraph::default();
    // A class or a kind would join everything to everything, and a term's mentions repeat the records that name it.
    let is_noise = |property: &str, outgoing| match outgoing {
        true => property == rdf::TYPE.as_str() || property == tb::KIND.as_str(),
        false => property == tb::TERM.as_str(),
    };
    for iri in expanded {
        if graph.nodes.len() >= MAX_NEIGHBOURS {
            graph.partial = true;
            break;
        }
        let found = neighbours(reading, iri, &NeighbourFilter { limit: DRAWN, ..NeighbourFilter::default() })?;
        let centre = graph.add(found.node);
        for links in found.links.into_iter().filter(|links| !is_noise(&links.property, links.outgoing)) {
            graph.partial |= links.total > links.nodes.len();
            for node in links.nodes {
                let other = graph.add(node);
                let (from, to) = if links.outgoing { (centre, other) } else { (other, centre) };
                graph.link(from, to, &links.label);
            }
        }
    }
    Ok(graph)
}

/// The first of these nodes, with every edge that the graph has between them.
pub fn among<'a>(reading: &Reading, iris: impl IntoIterator<Item = &'a str>) -> Subgraph {
    let known = iris.into_iter().filter_map(|iri| reading.node(iri)).unique();
    let mut nodes: Vec<TermId> = known.filter(|&node| is_node(reading, node)).take(MAX_NEIGHBOURS + 1).collect();
    let partial = nodes.len() > MAX_NEIGHBOURS;
    nodes.truncate(MAX_NEIGHBOURS);
    let named = nodes.iter().map(|&node| GraphNode::of(reading, node));
    let mut graph = Subgraph { nodes: named.collect(), edges: Vec::new(), partial };
    for (from, &node) in nodes.iter().enumerate() {
        for [_, property, object] in reading.view.triples(Some(node), None, None) {
            if let Some(to) = nodes.iter().position(|&other| other == object) {
                graph.link(from, to, &label(reading, property));
            }
        }
    }
    graph
}

/// An accident's causes from their roots down, the sentences that support each, and the entities in those sentences.
pub fn of_accident(reading: &Reading, analysis: &Analysis) -> Subgraph {
    let mut graph = Subgraph::default();
    let node = |id: String, label: &str, kind, caption: &str| GraphNode {
        id,
        label: label.to_owned(),
        kind,
        caption: caption.to_owned(),
        sample: false,
        disuse: None,
    };
    let mut quoted = FxHashSet::default();
    for found in &analysis.causes {
        let path =
            found.cause.path.iter().map(|it| graph.add(node(it.id.clone(), &it.label, NodeKind::Fault, &it.code)));
        let path = path.collect_vec();
        path.iter().tuple_windows().for_each(|(&parent, &child)| graph.link(parent, child, ""));
        let Some(&cause) = path.last() else { continue };
        for evidence in &found.evidence {
            let (span, caption) = (Span::new(evidence.start, evidence.end), reading.language.pick("证据", "evidence"));
            let sentence =
                graph.add(node(format!("#{}-{}", span.start, span.end), &evidence.text, NodeKind::Words, caption));
            graph.link(cause, sentence, "");
            if !quoted.insert(sentence) {
                continue;
            }
            for entity in analysis.entities.iter().filter(|it| span.contains(Span::new(it.start, it.end))) {
                let known = reading.ontology.entity_types.iter().find(|known| known.name == entity.entity_type);
                let caption = known.map_or(entity.entity_type.as_str(), |known| known.label.get(reading.language));
                let name = with_cue(entity.label.as_ref().unwrap_or(&entity.text), entity.cue.as_deref());
                let id = entity.term.clone().filter(|_| !entity.negated).unwrap_or_else(|| format!("#{name}"));
                let named = graph.add(node(id, &name, NodeKind::Term, caption));
                graph.link(sentence, named, "");
            }
        }
    }
    graph
}
