use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use oxrdfio::RdfFormat;
use tailboard_safety::Draft;
use tailboard_safety::profile::with_profile_graph;
use tailboard_safety::query::{Exported, Scope, export_neo4j, export_rdf};

use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    /// The file, or the folder for Neo4j's files [default: standard output]
    output: Option<PathBuf>,
    /// nq, nt, ttl, trig, rdf, jsonld or neo4j [default: by the file's extension, or else nq]
    #[arg(long)]
    format: Option<String>,
    /// Keep each graph under its name, and add the history
    #[arg(long)]
    graphs: bool,
    /// Like --graphs, and add the personal details that masking keeps apart
    #[arg(long)]
    personal: bool,
    /// Add the profile graphs, as they are now
    #[arg(long)]
    profiles: bool,
}

/// A format by its extension or its name.
pub fn rdf_format(name: &str) -> Result<RdfFormat> {
    let extension = match name.to_lowercase().replace(['-', '/'], "").as_str() {
        "nquads" => "nq".into(),
        "ntriples" => "nt".into(),
        "turtle" => "ttl".into(),
        "rdfxml" => "rdf".into(),
        other => other.to_owned(),
    };
    RdfFormat::from_extension(&extension)
        .with_context(|| format!("{name} is none of nq, nt, ttl, trig, rdf and jsonld"))
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let reading = context.read()?;
    let reading = if args.profiles { with_profile_graph(&reading)? } else { reading };
    let scope = match (args.personal, args.graphs) {
        (true, _) => Scope::Personal,
        (_, true) => Scope::Graphs,
        _ => Scope::Current,
    };
    let extension = args.output.as_deref().and_then(Path::extension).map(|extension| extension.to_string_lossy());
    let exported = match (args.format.as_deref().or(extension.as_deref()).unwrap_or("nq"), &args.output) {
        ("neo4j", Some(folder)) if scope == Scope::Current => export_neo4j(&reading, folder)?,
        ("neo4j", _) => bail!("an export for Neo4j takes a folder, and neither --graphs nor --personal"),
        (format, None) => {
            return match export_rdf(&reading, rdf_format(format)?, scope, io::stdout().lock(), Path::new("-")) {
                // As itself, so that a reader which has seen enough is no error.
                Err(tailboard_safety::Error::Io { cause, .. }) => Err(cause.into()),
                other => Ok(other.map(drop)?),
            };
        }
        (format, Some(path)) => {
            // An earlier export stays whole until the new one is.
            let draft = Draft::within(std::path::absolute(path)?.parent().unwrap_or(path))?;
            let mut file = tempfile::NamedTempFile::new_in(draft.path())?;
            let exported = export_rdf(&reading, rdf_format(format)?, scope, &mut file, path)?;
            file.persist(path)?;
            exported
        }
    };
    context.print(&exported, |exported| match exported {
        Exported::Rdf { triples } => format!("Exported {triples} triples."),
        Exported::Neo4j { nodes, relationships, command } => {
            format!("Exported {nodes} nodes and {relationships} relationships. In that folder, run:\n{command}")
        }
    })
}
