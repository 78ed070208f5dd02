//! What the graph's classes and properties are called in each query language.

use oxrdf::NamedNode;
pub use tailboard_cypher::Role as SchemaRole;

use super::GraphNode;
use crate::query::{abbreviate, property_graph};
use crate::{Reading, Result};

/// One class, relationship or property that the graph holds.
#[derive(Clone, Debug, PartialEq)]
pub struct SchemaName {
    pub role: SchemaRole,
    /// For a relationship with properties, the path through its node.
    pub sparql: String,
    pub cypher: String,
    pub label: String,
}

/// Every name that a query can use.
pub fn schema_names(reading: &Reading) -> Result<Vec<SchemaName>> {
    let name = |(role, cypher, path): (SchemaRole, &str, Vec<&NamedNode>)| {
        let node = path.last().and_then(|&iri| reading.view.id(iri));
        SchemaName {
            role,
            sparql: path.iter().map(|iri| abbreviate(iri.as_str())).collect::<Vec<_>>().join("/"),
            cypher: cypher.to_owned(),
            label: node.map(|node| GraphNode::of(reading, node).label).unwrap_or_default(),
        }
    };
    Ok(property_graph::schema(reading)?.names().map(name).collect())
}
