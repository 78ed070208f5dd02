use std::any::Any;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use oxrdf::{Graph, NamedNode, NamedNodeRef, NamedOrBlankNodeRef, TermRef, TripleRef};
use tailboard_kg::{Access, Snapshot, TermId, View};
use tailboard_ontology::Ontology;
use tailboard_reader::Reader;
use tailboard_text::Language;

use crate::cache::Cache;
use crate::commit::Versions;
use crate::indexes::{Conditions, Indexes};
use crate::{Actor, Result, Role, Workspace, graphs};

/// One snapshot as one actor may see it. Everything in an answer comes from a single reading.
#[derive(Clone)]
pub struct Reading {
    pub workspace: Workspace,
    pub actor: Actor,
    pub view: View,
    pub ontology: Arc<Ontology>,
    pub reader: Arc<Reader>,
    /// The language of labels and explanations.
    pub language: Language,
    /// It reaches past the actor's rights, so it is for use cases and never for a face.
    pub snapshot: Snapshot,
    pub versions: Versions,
    /// What has been built from this state of the graph. It goes with the last reading of it, as an index may pin a view.
    pub indexes: Arc<Cache>,
    /// The indexes that outlive commits.
    pub kept: Arc<Indexes>,
    /// Those of the index that this reading is building, if any.
    pub conditions: Option<Arc<Mutex<Conditions>>>,
}

impl Reading {
    pub fn new(workspace: &Workspace, snapshot: Snapshot, actor: &Actor) -> Result<Self> {
        let versions = Versions::read(&snapshot)?;
        let ontology = workspace
            .cache()
            .get("", versions.ontology, || Ok(Ontology::from_triples(triples(&ontology_view(&snapshot, &[])))?))?;
        let reader = workspace.cache().get("", versions.ontology, || Ok(Reader::new(Arc::clone(&ontology))?))?;
        let role = actor.role;
        Ok(Self {
            workspace: workspace.clone(),
            actor: actor.clone(),
            view: snapshot.view(move |name| graphs::access(name, role)),
            kept: workspace.cache().get("", versions.ontology, || Ok(Indexes::new(&ontology)))?,
            conditions: None,
            ontology,
            reader,
            language: workspace.language(),
            indexes: workspace.cache().get("", versions.graph, || Ok(Cache::default()))?,
            snapshot,
            versions,
        })
    }

    #[must_use]
    pub fn in_language(mut self, language: Language) -> Self {
        self.language = language;
        self
    }

    /// The commit that this reading shows.
    pub fn commit_id(&self) -> u64 {
        self.snapshot.commit_id()
    }

    /// The same snapshot with personal details in reach, for work that gives out only aggregates or rewrites history.
    pub fn unrestricted(&self) -> Self {
        Self { view: self.snapshot.view(|name| graphs::access(name, Role::Admin)), ..self.clone() }
    }

    /// Builds something once for each state of the graph. All actors share it, so it must hold no personal details.
    ///
    /// Any changed triple drops it, so prefer [`Self::index`].
    pub fn cached<T: Any + Send + Sync>(&self, key: &str, build: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let version = self.versions.graph;
        self.depend_on::<Versions>(move |later| Ok(later.versions.graph == version));
        self.indexes.get(key, 0, build)
    }

    /// Builds something once for each state of the ontology.
    pub fn cached_for_ontology<T: Any + Send + Sync>(
        &self,
        key: &str,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        self.workspace.cache().get(key, self.versions.ontology, build)
    }

    /// Loads a model once for each state of the ontology and each time at which its folder was `replaced`.
    pub fn cached_model<T: Any + Send + Sync>(
        &self,
        key: &str,
        replaced: Option<SystemTime>,
        load: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        self.workspace.cache().get_stamped(key, self.versions.ontology, replaced, load)
    }

    /// The node with this IRI, if the store has met it.
    pub fn node(&self, iri: &str) -> Option<TermId> {
        self.view.id(NamedNodeRef::new_unchecked(iri))
    }

    /// A node's IRI, or a literal's text.
    pub fn text(&self, id: TermId) -> &str {
        match self.view.term(id) {
            TermRef::NamedNode(node) => node.as_str(),
            TermRef::BlankNode(node) => node.as_str(),
            TermRef::Literal(literal) => literal.value(),
        }
    }

    /// The current values of a node's property.
    pub fn objects(&self, subject: TermId, property: NamedNodeRef<'_>) -> Vec<TermId> {
        let triples = self.view.id(property).map(|property| self.view.triples(Some(subject), Some(property), None));
        triples.into_iter().flatten().map(|[_, _, object]| object).collect()
    }

    /// The text of a property that has one value.
    pub fn value(&self, subject: TermId, property: NamedNodeRef<'_>) -> Option<&str> {
        let [_, _, object] = self.view.triples(Some(subject), Some(self.view.id(property)?), None).next()?;
        Some(self.text(object))
    }

    /// The nodes that currently have this value.
    pub fn subjects<'a>(&self, property: NamedNodeRef<'_>, object: impl Into<TermRef<'a>>) -> Vec<TermId> {
        let ids = self.view.id(property).zip(self.view.id(object.into()));
        let triples = ids.map(|(property, object)| self.view.triples(None, Some(property), Some(object)));
        triples.into_iter().flatten().map(|[subject, _, _]| subject).collect()
    }

    /// Every subject and value of a property.
    pub fn pairs(&self, property: NamedNodeRef<'_>) -> Vec<(TermId, TermId)> {
        let triples = self.view.id(property).map(|property| self.view.triples(None, Some(property), None));
        triples.into_iter().flatten().map(|[subject, _, object]| (subject, object)).collect()
    }

    /// The triples of one named graph.
    pub fn graph(&self, name: NamedNodeRef<'_>) -> impl Iterator<Item = TripleRef<'_>> {
        let quads = self.view.id(name).map(|name| self.view.quads(None, None, None, Some(name)));
        quads.into_iter().flatten().filter_map(|[s, p, o, _]| triple(&self.view, [s, p, o]))
    }
}

/// The terms behind three ids.
pub fn triple(view: &View, [subject, predicate, object]: [TermId; 3]) -> Option<TripleRef<'_>> {
    let subject: NamedOrBlankNodeRef<'_> = match view.term(subject) {
        TermRef::NamedNode(node) => node.into(),
        TermRef::BlankNode(node) => node.into(),
        TermRef::Literal(_) => return None,
    };
    let TermRef::NamedNode(predicate) = view.term(predicate) else { return None };
    Some(TripleRef::new(subject, predicate, view.term(object)))
}

/// The triples that the typed ontology is read from: the applied files, and what imports added.
pub fn ontology_graph(snapshot: &Snapshot) -> Graph {
    ontology_graph_without(snapshot, &[])
}

/// [`ontology_graph`] as it would be without some of its named graphs.
pub fn ontology_graph_without(snapshot: &Snapshot, left_out: &[NamedNode]) -> Graph {
    triples(&ontology_view(snapshot, left_out)).collect()
}

fn ontology_view(snapshot: &Snapshot, left_out: &[NamedNode]) -> View {
    snapshot.view(|name| {
        let is_read = graphs::is_ontology(name) && left_out.iter().all(|graph| name != graph.as_ref().into());
        if is_read { Access::Named } else { Access::Hidden }
    })
}

fn triples(view: &View) -> impl Iterator<Item = TripleRef<'_>> {
    view.quads(None, None, None, None).filter_map(|[s, p, o, _]| triple(view, [s, p, o]))
}
