//! Finding one's way about the graph: nodes by name, the neighbours of any node, and small subgraphs to draw.

mod devices;
mod disuse;
mod neighbours;
mod node;
mod schema;
mod search;
mod subgraph;
#[cfg(test)]
mod tests;

pub use self::schema::{SchemaName, SchemaRole, schema_names};
pub use disuse::Disuse;
pub use neighbours::{Links, MAX_NEIGHBOURS, NeighbourFilter, Neighbourhood, neighbours};
pub use node::{GraphNode, NodeKind};
pub use search::search;
pub use subgraph::{GraphEdge, Subgraph, among, around, of_accident};
