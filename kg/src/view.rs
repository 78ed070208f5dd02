//! A snapshot as one reader may see it. Every query language reads through a view, so none can get round it.

use std::sync::Arc;

use itertools::Itertools;
use oxrdf::{GraphNameRef, NamedNodeRef, NamedOrBlankNodeRef, QuadRef, TermRef, TripleRef};

use crate::changes::Changes;
use crate::dictionary::{NO_TERM, TermId};
use crate::index::{G, Index, O, Order, P, Quad, S, Scan};
use crate::reads::{Reads, Recorder};
use crate::state::{State, graph_term};

/// How a view shows one graph of the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Not at all.
    Hidden,
    /// By its name only.
    Named,
    /// As part of the view's default graph, and by its name.
    Merged,
}

impl Access {
    /// The standard reading: the default graph is the store's own, and every other graph is reachable by name.
    pub fn plain(graph: GraphNameRef<'_>) -> Self {
        if graph.is_default_graph() { Self::Merged } else { Self::Named }
    }
}

/// An immutable RDF dataset: some of a snapshot's graphs. Clones are cheap.
#[derive(Clone, Debug)]
pub struct View {
    pub(crate) state: Arc<State>,
    /// The graphs that make up the default graph, sorted.
    merged: Arc<[u32]>,
    /// The graphs that can be read by name, sorted.
    named: Arc<[u32]>,
    pub(crate) recorder: Recorder,
}

impl View {
    /// A graph of up to this many quads is searched on its own, which spares building another sort order.
    const SMALL_GRAPH: usize = 32;

    pub(crate) fn new(state: Arc<State>, access: impl Fn(GraphNameRef<'_>) -> Access) -> Self {
        let (mut merged, mut named) = (Vec::new(), Vec::new());
        for &graph in state.graphs.keys() {
            let access = access(state.graph_name(graph));
            if access == Access::Merged {
                merged.push(graph);
            }
            if access != Access::Hidden && graph != NO_TERM {
                named.push(graph);
            }
        }
        Self { state, merged: merged.into(), named: named.into(), recorder: Recorder::default() }
    }

    /// A narrower view, in which `access` decides anew on the graphs that this one can read by name.
    pub fn narrowed(&self, access: impl Fn(GraphNameRef<'_>) -> Access) -> Self {
        let readable = |graph: GraphNameRef<'_>| match graph_term(graph) {
            Some(name) => self.id(name).is_some_and(|id| self.has_graph(id)),
            None => self.merged.contains(&NO_TERM),
        };
        let narrowed =
            Self::new(Arc::clone(&self.state), |graph| if readable(graph) { access(graph) } else { Access::Hidden });
        Self { recorder: self.recorder.clone(), ..narrowed }
    }

    /// This view with derived triples merged in as one more graph. Nothing is stored, and the indexes are not copied.
    ///
    /// The ids of new terms hold only in the view given back, and in views narrowed from it.
    pub fn extended<'t>(&self, graph: NamedNodeRef<'t>, triples: impl IntoIterator<Item = TripleRef<'t>>) -> Self {
        self.recorder.note(Reads::everything);
        let mut changes = Changes::new(Arc::clone(&self.state), self.state.commit);
        triples.into_iter().for_each(|triple| changes.insert(triple.in_graph(graph)));
        let state = Arc::new(self.state.applying(self.state.commit, changes.finish().0, Index::overlaid));
        let added = state.dictionary.id(graph.into());
        let with_it = |graphs: &[u32]| graphs.iter().copied().chain(added).sorted().dedup().collect();
        Self { merged: with_it(&self.merged), named: with_it(&self.named), state, recorder: self.recorder.clone() }
    }

    /// The properties of the default graph, at the cost of a lookup for each.
    pub fn properties(&self) -> impl Iterator<Item = TermId> + use<'_> {
        self.recorder.note(Reads::all_quads);
        let all = self.state.index.properties().into_iter();
        all.filter(|&property| self.matches([None, Some(property), None]).next().is_some()).map(TermId)
    }

    pub(crate) fn with_named_graphs_of(self, other: &Self) -> Self {
        Self { named: Arc::clone(&other.named), ..self }
    }

    /// The id of the last commit that the view includes.
    pub fn commit_id(&self) -> u64 {
        self.recorder.note(Reads::everything);
        self.state.commit
    }

    /// A term's id, if the store has ever held the term. The view need not have a triple with it.
    pub fn id<'a>(&self, term: impl Into<TermRef<'a>>) -> Option<TermId> {
        let term = term.into();
        let id = self.state.dictionary.id(term);
        if id.is_none() {
            self.recorder.note(|reads| reads.absent_term(term));
        }
        id.map(TermId)
    }

    /// The term behind an id.
    pub fn term(&self, id: TermId) -> TermRef<'_> {
        self.state.dictionary.term(id.0)
    }

    /// The terms behind the ids that [`Self::triples`] gave.
    pub fn triple(&self, [s, p, o]: [TermId; 3]) -> TripleRef<'_> {
        let subject: NamedOrBlankNodeRef<'_> = match self.term(s) {
            TermRef::BlankNode(node) => node.into(),
            other => NamedNodeRef::new_unchecked(crate::lexical_form(other)).into(),
        };
        TripleRef::new(subject, NamedNodeRef::new_unchecked(crate::lexical_form(self.term(p))), self.term(o))
    }

    /// The terms behind the ids that [`Self::quads`] gave.
    pub fn quad(&self, [s, p, o, g]: [TermId; 4]) -> QuadRef<'_> {
        self.triple([s, p, o]).in_graph(self.state.graph_name(g.0))
    }

    /// The matching triples of the default graph, each once. `None` matches anything.
    ///
    /// Unless only the object is given, or nothing, they come in the order of their subjects' ids.
    pub fn triples(
        &self,
        s: Option<TermId>,
        p: Option<TermId>,
        o: Option<TermId>,
    ) -> impl Iterator<Item = [TermId; 3]> + use<'_> {
        self.matches([s, p, o].map(|id| id.map(|id| id.0))).map(|quad| [quad[S], quad[P], quad[O]].map(TermId))
    }

    /// The matching quads of the graphs that can be read by name. `None` matches anything.
    pub fn quads(
        &self,
        s: Option<TermId>,
        p: Option<TermId>,
        o: Option<TermId>,
        graph: Option<TermId>,
    ) -> impl Iterator<Item = [TermId; 4]> + use<'_> {
        self.named_matches([s, p, o, graph].map(|id| id.map(|id| id.0))).map(|quad| quad.map(TermId))
    }

    /// The graphs that can be read by name. A graph exists while it has a triple.
    pub fn graphs(&self) -> impl Iterator<Item = TermId> + use<'_> {
        self.recorder.note(Reads::all_quads);
        self.named.iter().copied().map(TermId)
    }

    /// Whether the graph has a triple and can be read by name.
    pub fn has_graph(&self, graph: TermId) -> bool {
        self.recorder.note(|reads| reads.quads([None, None, None, Some(graph.0)]));
        self.named.binary_search(&graph.0).is_ok()
    }

    /// The number of triples in the default graph.
    pub fn len(&self) -> usize {
        self.recorder.note(Reads::all_quads);
        let size = |graph: &u32| self.state.graphs.get(graph).copied().unwrap_or(0);
        let named = match &self.merged[..] {
            [only] => return size(only),
            [NO_TERM, named @ ..] if named.iter().map(size).sum::<usize>() * 16 < size(&NO_TERM) => named,
            _ => return self.matches([None; 3]).count(),
        };
        // The store's default graph has nearly all, so only the others' triples are read.
        let index = &self.state.index;
        let quads = named.iter().flat_map(|&graph| index.scan(Order::Gspo, &[None, None, None, Some(graph)]).quads());
        let triples = quads.map(|&[s, p, o, _]| [s, p, o, NO_TERM]).sorted_unstable().dedup();
        size(&NO_TERM) + triples.filter(|triple| !index.contains(triple)).count()
    }

    /// Whether the default graph has no triple.
    pub fn is_empty(&self) -> bool {
        self.recorder.note(Reads::all_quads);
        self.merged.is_empty()
    }

    /// At least the number of matching triples, at the cost of one lookup.
    pub(crate) fn estimate(&self, pattern: [Option<u32>; 3]) -> usize {
        self.matches(pattern).scan.len()
    }

    pub(crate) fn matches(&self, [s, p, o]: [Option<u32>; 3]) -> Matches<'_> {
        self.recorder.note(|reads| reads.quads([s, p, o, None]));
        let scan = self.state.index.scan(Order::for_pattern([s, p, o]), &[s, p, o, None]);
        Matches { scan, stretch: &[], graphs: &self.merged, last: [NO_TERM; 4], last_graph: (u32::MAX, false) }
    }

    pub(crate) fn named_matches(&self, pattern: [Option<u32>; 4]) -> impl Iterator<Item = &Quad> {
        self.recorder.note(|reads| reads.quads(pattern));
        let [s, p, o, graph] = pattern;
        let is_small = |graph| self.state.graphs.get(&graph).is_none_or(|&count| count <= Self::SMALL_GRAPH);
        let by_graph = [s, p, o] == [None; 3] || graph.is_some_and(is_small);
        let order = if by_graph { Order::Gspo } else { Order::for_pattern([s, p, o]) };
        // A view of a few graphs must not walk through all the others.
        let each_graph = if pattern == [None; 4] { &self.named[..] } else { &[] };
        let patterns = each_graph.iter().map(|&graph| [None, None, None, Some(graph)]);
        let patterns = patterns.chain(Some(pattern).filter(|pattern| *pattern != [None; 4]));
        patterns.flat_map(move |pattern| self.state.index.scan(order, &pattern).quads()).filter(move |quad| {
            pattern.iter().zip(*quad).all(|(wanted, id)| wanted.is_none_or(|wanted| wanted == *id))
                && self.named.binary_search(&quad[G]).is_ok()
        })
    }
}

/// The quads of a range that lie in the merged graphs, one for each triple.
pub(crate) struct Matches<'a> {
    scan: Scan<'a>,
    stretch: &'a [Quad],
    graphs: &'a [u32],
    last: Quad,
    /// The graph last looked up, and whether it is merged: neighbours mostly share theirs.
    last_graph: (u32, bool),
}

impl Iterator for Matches<'_> {
    type Item = Quad;

    #[inline]
    fn next(&mut self) -> Option<Quad> {
        loop {
            let Some(&quad) = self.stretch.split_off_first() else {
                self.stretch = self.scan.next_stretch()?;
                continue;
            };
            if quad[G] != self.last_graph.0 {
                self.last_graph = (quad[G], self.graphs.binary_search(&quad[G]).is_ok());
            }
            if self.last_graph.1 && quad[..G] != self.last[..G] {
                self.last = quad;
                return Some(quad);
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.stretch.len() + self.scan.len()))
    }
}
