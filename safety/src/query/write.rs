//! Users' own graphs: the only part of a workspace that SPARQL Update and the Graph Store protocol can change.

use oxrdf::vocab::rdf;
use oxrdf::{GraphName, GraphNameRef, NamedNodeRef, Quad, TripleRef};
use oxrdfio::{RdfFormat, RdfParser};
use serde::Serialize;
use spargebra::algebra::QueryDataset;
use tailboard_kg::{Access, Answer, Changes, Query, Rights, Update, lexical_form, read_rdf};
use tailboard_ontology::ns::skos;
use tailboard_text::message;

use super::{abbreviate, parser, reserved};
use crate::{Actor, Error, Reading, Result, Role, Workspace, graphs};

/// Begins the names that we give to users' graphs.
pub const USERS_BASE: &str = "https://tailboard.example/user/";

/// Takes what users write to the default graph.
const DEFAULT_GRAPH: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("https://tailboard.example/user/default");

/// What a change to users' graphs did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Written {
    /// Triples, counted once for each graph.
    pub added: usize,
    pub removed: usize,
}

pub(super) struct UserRights(pub Role);

fn is_ours(iri: &str) -> bool {
    iri.starts_with(USERS_BASE.trim_end_matches("user/")) && !iri.starts_with(USERS_BASE)
}

impl Rights for UserRights {
    fn access(&self, graph: GraphNameRef<'_>) -> Access {
        graphs::access(graph, self.0)
    }

    fn default_graph(&self) -> GraphNameRef<'_> {
        DEFAULT_GRAPH.into()
    }

    fn may_write(&self, graph: GraphNameRef<'_>) -> bool {
        graphs::is_users_own(graph)
    }

    /// Plain queries and every count see these graphs, so nothing in them may pose as a record or as the ontology.
    fn objection(&self, triple: TripleRef<'_>) -> Option<String> {
        let (subject, predicate) = (lexical_form(triple.subject.into()), triple.predicate.as_str());
        let object = Some(lexical_form(triple.object)).filter(|_| triple.object.is_named_node()).unwrap_or_default();
        let is_vocabulary =
            predicate.starts_with(skos::BASE) || predicate.starts_with("http://www.w3.org/2000/01/rdf-schema#");
        let name = if is_ours(predicate) {
            predicate
        } else if triple.predicate == rdf::TYPE && is_ours(object) {
            object
        } else if is_vocabulary
            && is_ours(subject)
            && !predicate.ends_with("comment")
            && !predicate.ends_with("seeAlso")
        {
            subject
        } else {
            return None;
        };
        Some(format!(
            "{} belongs to Tailboard: records come from `import`, and the ontology from `ontology apply`; \
             in your own graphs, use classes and properties of your own",
            abbreviate(name)
        ))
    }
}

/// Commits a change to users' graphs.
fn commit(
    workspace: &Workspace,
    actor: &Actor,
    summary: &str,
    change: impl FnOnce(&Reading, &mut Changes) -> Result<()>,
) -> Result<Written> {
    workspace.commit(actor, summary, |edit| {
        let before = edit.before;
        edit.change_users_graphs(|changes| change(before, changes)).map(|(added, removed)| Written { added, removed })
    })
}

/// Runs a SPARQL Update as one commit. `dataset` stands for `USING` and `USING NAMED`.
pub fn update(workspace: &Workspace, actor: &Actor, text: &str, dataset: Option<&QueryDataset>) -> Result<Written> {
    actor.require(Role::Editor)?;
    let mut update = Update::parse(text.trim_start_matches('\u{feff}'), parser())?;
    dataset.map(|dataset| update.set_dataset(dataset)).transpose()?;
    update.rewrite(reserved::resolver(&workspace.read(actor)?))?;
    update.set_now(&workspace.now());
    let limits = workspace.settings().queries.limits();
    commit(workspace, actor, "SPARQL update", |_, changes| {
        Ok(update.apply(changes, &UserRights(actor.role), &limits)?)
    })
}

fn exists(reading: &Reading, graph: GraphNameRef<'_>) -> bool {
    match graph {
        GraphNameRef::NamedNode(name) => reading.view.id(name).is_some_and(|id| reading.view.has_graph(id)),
        _ => true,
    }
}

fn missing<T>(graph: GraphNameRef<'_>) -> Result<T> {
    Err(Error::NotFound(format!("there is no graph {graph}")))
}

/// The triples of one graph that the actor may read, within the limits on results.
pub fn read_graph(reading: &Reading, graph: GraphNameRef<'_>) -> Result<Answer> {
    if !exists(reading, graph) {
        return missing(graph);
    }
    let mut query = Query::parse("CONSTRUCT WHERE { ?s ?p ?o }", parser())?;
    if let GraphNameRef::NamedNode(name) = graph {
        query.set_dataset(QueryDataset { default: vec![name.into()], named: None });
    }
    super::evaluate(reading, query)
}

/// RDF as a client sent it.
#[derive(Clone, Debug)]
pub struct RdfDocument {
    pub format: RdfFormat,
    pub bytes: Vec<u8>,
}

impl RdfDocument {
    /// Adds its triples to `quads`, in `graph` and with blank nodes of their own.
    fn read(&self, graph: GraphNameRef<'_>, quads: &mut Vec<Quad>) -> Result<()> {
        // An empty body is an empty graph in every format.
        if self.bytes.trim_ascii().is_empty() {
            return Ok(());
        }
        let base = if let GraphNameRef::NamedNode(name) = graph { name } else { DEFAULT_GRAPH };
        let parser = RdfParser::from_format(self.format).without_named_graphs().with_default_graph(graph);
        let parser = parser.with_base_iri(base.as_str()).map_err(|error| Error::Invalid(error.to_string()))?;
        let name = self.format.name();
        let invalid = |error| {
            Error::Invalid(message!("内容无法按 {name} 读取：{error}", "the body cannot be read as {name}: {error}"))
        };
        read_rdf(parser.rename_blank_nodes(), &self.bytes[..], invalid, |quad| {
            quads.push(quad);
            Ok(())
        })
    }
}

/// A change to one graph as a whole.
#[derive(Clone, Debug)]
pub enum GraphWrite {
    Replace(Vec<RdfDocument>),
    Add(Vec<RdfDocument>),
    Delete,
}

/// Changes one of users' graphs in one commit. Returns whether that created the graph, which takes a triple.
pub fn write_graph(workspace: &Workspace, actor: &Actor, graph: &GraphName, write: &GraphWrite) -> Result<bool> {
    actor.require(Role::Editor)?;
    let rights = UserRights(actor.role);
    let target = rights.target(graph.as_ref())?;
    let mut quads = Vec::new();
    if let GraphWrite::Replace(documents) | GraphWrite::Add(documents) = write {
        documents.iter().try_for_each(|document| document.read(target, &mut quads))?;
    }
    let mut existed = false;
    commit(workspace, actor, &format!("write the graph {target}"), |before, changes| {
        existed = exists(before, graph.as_ref());
        match write {
            GraphWrite::Delete if !existed => return missing(target),
            GraphWrite::Delete | GraphWrite::Replace(_) => changes.clear(target),
            GraphWrite::Add(_) => {}
        }
        Ok(quads.iter().try_for_each(|quad| rights.insert(changes, quad.as_ref()))?)
    })?;
    Ok(!existed && !quads.is_empty())
}
