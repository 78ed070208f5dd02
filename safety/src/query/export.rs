//! The graph in other systems' formats.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use oxrdf::GraphNameRef;
use oxrdfio::{RdfFormat, RdfSerializer};
use serde::Serialize;
use tailboard_kg::{Access, RdfWriter};
use tailboard_ontology::ns::PREFIXES;

use super::property_graph;
use crate::{Error, Reading, Result, Role, graphs};

/// How much an RDF export holds.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Scope {
    /// What a plain query sees, as one graph.
    #[default]
    Current,
    /// Every graph under its name, history included and personal details left out.
    Graphs,
    /// The personal details too.
    Personal,
}

/// What an export wrote.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Exported {
    Rdf {
        triples: usize,
    },
    Neo4j {
        nodes: usize,
        relationships: usize,
        /// What loads the files, when run in their folder.
        command: String,
    },
}

/// Writes the graph as RDF. `name` is what error messages call the output.
pub fn export_rdf(
    reading: &Reading,
    format: RdfFormat,
    scope: Scope,
    output: impl Write,
    name: &Path,
) -> Result<Exported> {
    if scope == Scope::Personal {
        reading.actor.require(Role::Admin)?;
    }
    if scope != Scope::Current && !format.supports_datasets() {
        return Err(Error::Invalid(format!(
            "{} cannot hold named graphs; choose N-Quads, TriG or JSON-LD",
            format.name()
        )));
    }
    let named = reading.view.narrowed(|graph: GraphNameRef<'_>| match scope {
        Scope::Graphs if graphs::is_restricted(graph) => Access::Hidden,
        _ => Access::plain(graph),
    });
    let view = if scope == Scope::Current { &reading.view } else { &named };
    let declare = |serializer: RdfSerializer, &(prefix, iri): &(&str, &str)| serializer.with_prefix(prefix, iri);
    let serializer =
        PREFIXES.iter().try_fold(RdfSerializer::from_format(format), declare).expect("the namespaces are IRIs");
    let write = || {
        let (mut writer, mut triples) = (RdfWriter::new(serializer, BufWriter::with_capacity(1 << 16, output)), 0);
        let in_default =
            view.triples(None, None, None).map(|ids| view.triple(ids).in_graph(GraphNameRef::DefaultGraph));
        let in_named = (scope != Scope::Current).then(|| view.quads(None, None, None, None).map(|ids| view.quad(ids)));
        for quad in in_default.chain(in_named.into_iter().flatten()) {
            writer.write(quad)?;
            triples += 1;
        }
        writer.finish()?.flush()?;
        io::Result::Ok(Exported::Rdf { triples })
    };
    write().map_err(Error::io(name))
}

/// Writes `nodes.csv` and `relationships.csv` for Neo4j's importer: the graph that Cypher sees here.
pub fn export_neo4j(reading: &Reading, folder: &Path) -> Result<Exported> {
    let schema = property_graph::schema(reading)?;
    let write = || {
        fs::create_dir_all(folder)?;
        let [nodes, relationships] = ["nodes.csv", "relationships.csv"].map(|name| fs::File::create(folder.join(name)));
        schema.write_neo4j(nodes?, relationships?)
    };
    let (nodes, relationships) = write().map_err(Error::io(folder))?;
    let options = tailboard_cypher::NEO4J_OPTIONS;
    let command =
        format!("neo4j-admin database import full neo4j --nodes=nodes.csv --relationships=relationships.csv {options}");
    Ok(Exported::Neo4j { nodes, relationships, command })
}
