use std::path::PathBuf;

use anyhow::Result;
use tailboard_safety::query::{expand, import_rdf};

use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    /// Turtle, N-Triples, N-Quads, TriG, RDF/XML or JSON-LD, each known by its extension
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The graph for triples that name none [default: one of this import's own]
    #[arg(long, value_name = "IRI")]
    graph: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let graph = args.graph.as_deref().map(expand).transpose()?;
    context.print(&import_rdf(&context.open()?, &context.actor(), &args.files, graph.as_ref())?, |import| {
        format!("Import {}: {} triples added, {} unchanged.", import.id, import.added, import.unchanged)
    })
}
