//! RDF files, loaded into users' own graphs as an import that `undo` can take back.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use oxrdf::{BlankNode, GraphName, NamedNode, NamedOrBlankNode, Quad, Term};
use oxrdfio::{RdfFormat, RdfParser};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use tailboard_kg::{Rights, Staged, lexical_form, read_rdf};

use super::write::{USERS_BASE, UserRights};
use crate::commit::Edit;
use crate::imports::ImportEntry;
use crate::{Actor, Error, Result, Role, Workspace};

/// For each import that wrote outside a graph of its own, those quads as N-Quads in pieces.
const SUPPLIED: &str = "rdf imports";
const QUADS_PER_PIECE: usize = 1000;

/// What an import of RDF did.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RdfImport {
    /// What `undo` takes.
    pub id: u64,
    /// The graph that took the triples for which the files name none.
    pub graph: String,
    pub added: usize,
    pub unchanged: usize,
}

fn own_graph(import: u64) -> NamedNode {
    NamedNode::new_unchecked(format!("{USERS_BASE}import/{import}"))
}

/// The format that a file's extension stands for.
pub fn format_by_name(path: &Path) -> Option<RdfFormat> {
    let extension = path.extension()?.to_str()?;
    if extension.eq_ignore_ascii_case("owl") { Some(RdfFormat::RdfXml) } else { RdfFormat::from_extension(extension) }
}

/// Passes on each quad of a file. Blank nodes are named by the file's digest, so that the same file adds nothing twice.
fn read(path: &Path, digest: &str, mut sink: impl FnMut(Quad) -> Result<()>) -> Result<()> {
    let format = format_by_name(path).ok_or_else(|| {
        Error::Invalid(format!("{}: RDF files end in .ttl, .nt, .nq, .trig, .rdf or .jsonld", path.display()))
    })?;
    let file = BufReader::with_capacity(1 << 16, File::open(path).map_err(Error::io(path))?);
    let mut names = FxHashMap::<BlankNode, usize>::default();
    let mut rename = |node: &mut BlankNode| {
        let next = names.len();
        *node = BlankNode::new_unchecked(format!("{digest}x{}", names.entry(node.clone()).or_insert(next)));
    };
    let invalid = |error| Error::Invalid(format!("{}: {error}", path.display()));
    read_rdf(RdfParser::from_format(format), file, invalid, |mut quad| {
        if let NamedOrBlankNode::BlankNode(node) = &mut quad.subject {
            rename(node);
        }
        if let Term::BlankNode(node) = &mut quad.object {
            rename(node);
        }
        sink(quad)
    })
}

/// Loads RDF files as one commit. Triples without a graph go to `graph`, or else to one of the import's own.
pub fn import_rdf(
    workspace: &Workspace,
    actor: &Actor,
    paths: &[PathBuf],
    graph: Option<&NamedNode>,
) -> Result<RdfImport> {
    actor.require(Role::Editor)?;
    let rights = UserRights(actor.role);
    let (mut staged, mut digests, mut named) = (Staged::default(), Vec::new(), Vec::new());
    for path in paths {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(File::open(path).map_err(Error::io(path))?).map_err(Error::io(path))?;
        let digest = hasher.finalize().to_hex()[..20].to_owned();
        let before = staged.len();
        read(path, &digest, |mut quad| {
            if let (GraphName::DefaultGraph, Some(graph)) = (&quad.graph_name, graph) {
                quad.graph_name = graph.clone().into();
            }
            rights.check(quad.as_ref()).map_err(|error| Error::Forbidden(format!("{}: {error}", path.display())))?;
            staged.push(quad.as_ref());
            named.extend((!quad.graph_name.is_default_graph()).then(|| format!("{quad} .\n")));
            Ok(())
        })?;
        if staged.len() == before {
            return Err(Error::Invalid(format!("{} holds no triple", path.display())));
        }
        digests.push(digest);
    }
    let digest = crate::records::digest(&format!("rdf {graph:?} {}", digests.iter().sorted().join(" ")));
    let source = paths.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy()).join(", ");

    workspace.commit(actor, "import rdf", |edit| {
        let imports = edit.before.imports()?;
        let earlier = imports.iter().rfind(|entry| !entry.undone && entry.digest == digest);
        let id = earlier.map_or_else(|| ImportEntry::next_id(&imports), |entry| entry.id);
        let (added, _) = edit.change_users_graphs(|changes| {
            changes.insert_staged(&staged, own_graph(id).as_ref().into());
            Ok(())
        })?;
        if earlier.is_none() {
            for (number, piece) in (0_u32..).zip(named.chunks(QUADS_PER_PIECE)) {
                edit.put(SUPPLIED, &[&id.to_be_bytes()[..], &number.to_be_bytes()].concat(), piece.concat().as_bytes());
            }
            edit.put_import(&ImportEntry::now(id, actor, "rdf", source, digest));
        }
        let graph = graph.cloned().unwrap_or_else(|| own_graph(id)).into_string();
        Ok(RdfImport { id, graph, added, unchanged: staged.len() - added })
    })
}

fn quads_of(piece: &[u8]) -> Result<Vec<Quad>> {
    let quads = RdfParser::from_format(RdfFormat::NQuads).for_slice(piece).collect::<Result<_, _>>();
    quads.map_err(|error| Error::Damaged(format!("the list of an RDF import cannot be read ({error})")))
}

/// Removes what an import of RDF supplied, unless another one in force supplied it too.
pub(crate) fn undo_rdf(edit: &mut Edit<'_>, import: u64) -> Result<()> {
    edit.clear(&own_graph(import));
    let snapshot = &edit.before.snapshot;
    let mut supplied = FxHashSet::default();
    for (key, piece) in snapshot.scan(SUPPLIED, &import.to_be_bytes())? {
        supplied.extend(quads_of(&piece)?);
        edit.delete(SUPPLIED, &key);
    }
    if !supplied.is_empty() {
        for (_, piece) in
            snapshot.scan(SUPPLIED, &[])?.iter().filter(|(key, _)| !key.starts_with(&import.to_be_bytes()))
        {
            quads_of(piece)?.iter().for_each(|quad| _ = supplied.remove(quad));
        }
    }
    supplied.iter().for_each(|quad| edit.remove(quad.as_ref()));
    Ok(())
}

/// Drops from the imports' lists every quad with a term that is being erased.
pub(crate) fn forget_rdf(edit: &mut Edit<'_>, is_erased: impl Fn(&str) -> bool) -> Result<()> {
    for (key, piece) in edit.before.snapshot.scan(SUPPLIED, &[])? {
        let holds = |quad: &Quad| {
            [quad.subject.as_ref().into(), quad.object.as_ref()].map(lexical_form).into_iter().any(&is_erased)
        };
        let kept: String =
            quads_of(&piece)?.iter().filter(|quad| !holds(quad)).map(|quad| format!("{quad} .\n")).collect();
        edit.put(SUPPLIED, &key, kept.as_bytes());
    }
    Ok(())
}
