//! SPARQL Update, and the rights that every user's write passes.

use std::time::Instant;

use oxrdf::{BlankNode, GraphName, GraphNameRef, NamedOrBlankNode, Quad, QuadRef, Term, TripleRef};
use rustc_hash::FxHashMap;
use spareval::DeleteInsertQuad;
use spargebra::algebra::{GraphPattern, GraphTarget, QueryDataset};
use spargebra::{GraphUpdateOperation as Operation, SparqlParser};

use super::dataset::{Terms, select_graphs};
use super::limits::{self, Limits};
use super::{QueryError, guard, prepare, syntax, tree};
use crate::index::{G, Order};
use crate::{Access, Changes, View, lexical_form};

const MAX_UPDATE_BYTES: usize = 32 << 20;

/// What a writer may read and change. The provided methods describe a plain store, open to all.
pub trait Rights {
    /// How the writer sees a graph.
    fn access(&self, graph: GraphNameRef<'_>) -> Access {
        Access::plain(graph)
    }

    /// The graph that takes what is written to the default graph.
    fn default_graph(&self) -> GraphNameRef<'_> {
        GraphNameRef::DefaultGraph
    }

    /// Whether the writer may change a graph.
    fn may_write(&self, _graph: GraphNameRef<'_>) -> bool {
        true
    }

    /// Why a triple may not be added, if so.
    fn objection(&self, _triple: TripleRef<'_>) -> Option<String> {
        None
    }

    /// The graph of the store that a write to `graph` changes, if it may be changed.
    fn target<'a>(&'a self, graph: GraphNameRef<'a>) -> Result<GraphNameRef<'a>, QueryError> {
        let graph = if graph.is_default_graph() { self.default_graph() } else { graph };
        if self.may_write(graph) {
            Ok(graph)
        } else {
            Err(QueryError::Refused(format!("the graph {graph} is read-only")))
        }
    }

    /// The quad as it would be stored, if these rights allow adding it.
    fn check<'a>(&'a self, quad: QuadRef<'a>) -> Result<QuadRef<'a>, QueryError> {
        let triple = TripleRef::from(quad);
        match self.objection(triple) {
            Some(reason) => Err(QueryError::Refused(reason)),
            None => Ok(triple.in_graph(self.target(quad.graph_name)?)),
        }
    }

    /// Adds a quad, if these rights allow it.
    fn insert(&self, changes: &mut Changes, quad: QuadRef<'_>) -> Result<(), QueryError> {
        changes.insert(self.check(quad)?);
        Ok(())
    }
}

/// The rights of a plain store.
#[derive(Clone, Copy, Debug)]
pub struct Unrestricted;

impl Rights for Unrestricted {}

/// A parsed update that is known to be within the limits on size.
#[derive(Clone, Debug)]
pub struct Update {
    algebra: spargebra::Update,
    depth: usize,
}

impl Update {
    /// Parses an update with the parser's base IRI and prefixes. `SERVICE` is refused, as `LOAD` is when applied.
    pub fn parse(text: &str, parser: SparqlParser) -> Result<Self, QueryError> {
        let mut depth = guard::check(text, MAX_UPDATE_BYTES)?.depth;
        limits::with_stack_for(depth, || {
            let mut algebra = syntax::parse(text, |text| parser.clone().parse_update(text))?;
            for operation in &mut algebra.operations {
                if let Operation::DeleteInsert { pattern, .. } = operation {
                    depth = depth.max(tree::admit(pattern)?);
                }
            }
            Ok(Self { algebra, depth })
        })
    }

    /// Sets the dataset of every `WHERE`, as the protocol's `using-graph-uri` does. None may have its own.
    pub fn set_dataset(&mut self, dataset: &QueryDataset) -> Result<(), QueryError> {
        for operation in &mut self.algebra.operations {
            if let Operation::DeleteInsert { using, .. } = operation
                && using.replace(dataset.clone()).is_some()
            {
                return Err(QueryError::Unsupported("using-graph-uri cannot be combined with USING or WITH".into()));
            }
        }
        Ok(())
    }

    /// Like [`super::Query::set_now`], for every `WHERE`.
    pub fn set_now(&mut self, now: &jiff::ZonedDateTime) {
        for operation in &mut self.algebra.operations {
            if let Operation::DeleteInsert { pattern, .. } = operation {
                super::set_now(pattern, self.depth, now);
            }
        }
    }

    /// Like [`super::Query::rewrite`], for every `WHERE`.
    pub fn rewrite<E>(&mut self, mut visit: impl FnMut(&mut GraphPattern) -> Result<(), E>) -> Result<(), E> {
        self.algebra.operations.iter_mut().try_for_each(|operation| match operation {
            Operation::DeleteInsert { pattern, .. } => super::rewrite(pattern, self.depth, &mut visit),
            _ => Ok(()),
        })
    }

    /// Adds the update's effect to a commit. Each operation sees those before it.
    pub fn apply(&self, changes: &mut Changes, rights: &impl Rights, limits: &Limits) -> Result<(), QueryError> {
        let mut writer = Writer { changes, rights };
        limits::metered(limits, Instant::now(), self.depth, || {
            self.algebra.operations.iter().try_for_each(|operation| {
                limits::check_time();
                writer.apply(operation, &self.algebra)
            })
        })
    }
}

struct Writer<'a> {
    changes: &'a mut Changes,
    rights: &'a dyn Rights,
}

fn graph_name(name: &spargebra::term::GraphName) -> GraphName {
    match name {
        spargebra::term::GraphName::NamedNode(node) => node.clone().into(),
        spargebra::term::GraphName::DefaultGraph => GraphName::DefaultGraph,
    }
}

impl Writer<'_> {
    fn view(&mut self) -> View {
        self.changes.preview(|graph| self.rights.access(graph))
    }

    fn apply(&mut self, operation: &Operation, update: &spargebra::Update) -> Result<(), QueryError> {
        match operation {
            Operation::InsertData { data } => {
                let mut fresh = FxHashMap::<BlankNode, BlankNode>::default();
                let mut rename = |node: &BlankNode| fresh.entry(node.clone()).or_default().clone();
                for quad in data {
                    let subject = match &quad.subject {
                        NamedOrBlankNode::BlankNode(node) => rename(node).into(),
                        named => named.clone(),
                    };
                    let object = match &quad.object {
                        Term::BlankNode(node) => rename(node).into(),
                        other => other.clone(),
                    };
                    let graph = graph_name(&quad.graph_name);
                    self.rights.insert(self.changes, QuadRef::new(&subject, &quad.predicate, &object, &graph))?;
                }
            }
            Operation::DeleteData { data } => {
                let view = self.view();
                for quad in data {
                    let (object, graph) = (Term::from(quad.object.clone()), graph_name(&quad.graph_name));
                    self.delete(&view, QuadRef::new(&quad.subject, &quad.predicate, &object, &graph))?;
                }
            }
            Operation::DeleteInsert { delete, insert, using, pattern } => {
                let view = self.view();
                let selected = select_graphs(&view, using.as_ref());
                let terms = Terms::new(&selected);
                let mut pattern = pattern.clone();
                prepare::prepare(&mut pattern, &terms);
                prepare::make_sorts_total(&mut pattern);
                let evaluator = prepare::evaluator();
                let prepared = evaluator.prepare_delete_insert(
                    delete.clone(),
                    insert.clone(),
                    update.base_iri.clone(),
                    None,
                    &pattern,
                );
                // Every deletion comes before any insertion.
                let mut insertions = Vec::new();
                for step in prepared.execute(&terms)? {
                    match step? {
                        DeleteInsertQuad::Delete(quad) => {
                            limits::charge(size_of::<crate::index::Quad>() * 4);
                            self.delete(&view, quad.as_ref())?;
                        }
                        DeleteInsertQuad::Insert(quad) => {
                            limits::charge(2 * size_of::<Quad>() + 2 * lexical_form(quad.object.as_ref()).len());
                            insertions.push(quad);
                        }
                    }
                }
                insertions.iter().try_for_each(|quad| self.rights.insert(self.changes, quad.as_ref()))?;
            }
            Operation::Clear { graph, .. } | Operation::Drop { graph, .. } => self.clear(graph)?,
            // A graph exists while it has a triple, so there is nothing to create.
            Operation::Create { graph, silent } => {
                self.rights.target(graph.into())?;
                let view = self.view();
                if !silent && view.id(graph).is_some_and(|id| view.has_graph(id)) {
                    return Err(QueryError::Failed(format!("the graph {graph} already exists")));
                }
            }
            Operation::Load { silent: true, .. } => {}
            Operation::Load { .. } => {
                return Err(QueryError::Unsupported("LOAD is refused: import the file instead".into()));
            }
        }
        Ok(())
    }

    /// A triple leaves the default graph only by leaving every graph that puts it there.
    fn delete(&mut self, view: &View, quad: QuadRef<'_>) -> Result<(), QueryError> {
        let triple = TripleRef::from(quad);
        self.changes.remove(triple.in_graph(self.rights.target(quad.graph_name)?));
        let [s, p, o] = [quad.subject.into(), quad.predicate.into(), quad.object].map(|term| view.id(term));
        if let (true, Some(s), Some(p), Some(o)) = (quad.graph_name.is_default_graph(), s, p, o) {
            for holder in view.state.index.scan(Order::Spog, &[Some(s.0), Some(p.0), Some(o.0), None]).quads() {
                let graph = view.state.graph_name(holder[G]);
                if self.rights.access(graph) == Access::Merged {
                    if !self.rights.may_write(graph) {
                        return Err(QueryError::Refused(format!("the triple {triple} is read-only")));
                    }
                    self.changes.remove(triple.in_graph(graph));
                }
            }
        }
        Ok(())
    }

    /// `NAMED` and `ALL` mean the graphs that the writer may change.
    fn clear(&mut self, target: &GraphTarget) -> Result<(), QueryError> {
        if let GraphTarget::NamedNode(name) = target {
            self.changes.clear(self.rights.target(name.into())?);
        }
        if matches!(target, GraphTarget::DefaultGraph | GraphTarget::AllGraphs) {
            self.changes.clear(self.rights.target(GraphNameRef::DefaultGraph)?);
        }
        if matches!(target, GraphTarget::NamedGraphs | GraphTarget::AllGraphs) {
            let view = self.view();
            for graph in view.graphs().map(|graph| view.state.graph_name(graph.0)) {
                if self.rights.may_write(graph) && graph != self.rights.default_graph() {
                    self.changes.clear(graph);
                }
            }
        }
        Ok(())
    }
}
