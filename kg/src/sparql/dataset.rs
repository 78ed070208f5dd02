//! A view as spareval's dataset.

use std::cell::RefCell;
use std::convert::Infallible;

use itertools::Either;
use oxrdf::{GraphNameRef, NamedNode, Term, TermRef};
use rustc_hash::FxHashMap;
use spareval::{ExpressionTerm, InternalQuad, QueryableDataset};
use spargebra::algebra::QueryDataset;
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use super::limits::{self, Held};
use crate::dictionary::{NO_TERM, Segment, TermId};
use crate::index::{G, O, P, Quad, S};
use crate::{Access, View, lexical_form};

/// Parsed numbers and dates kept for reuse; the cache is emptied when it reaches this size.
const PARSED_LITERALS: usize = 1 << 14;

/// `VALUES` cannot hold a blank node, so our own blocks hold this prefix and the node's id. No valid IRI has it.
const STAND_IN: &str = "blank node ";

/// The terms of one query: the store's, and after them those that the query names or computes.
pub(super) struct Terms<'a> {
    pub view: &'a View,
    pub computed: RefCell<Segment>,
    parsed: RefCell<FxHashMap<u32, ExpressionTerm>>,
}

/// The view that `FROM` and `FROM NAMED` ask for. spareval would count a triple once for each graph that holds it.
pub(super) fn select_graphs(view: &View, dataset: Option<&QueryDataset>) -> View {
    let Some(dataset) = dataset else { return view.clone() };
    let lists = |names: &[NamedNode], graph: GraphNameRef<'_>| names.iter().any(|name| graph == name.as_ref().into());
    let merged = view.narrowed(|graph| if lists(&dataset.default, graph) { Access::Merged } else { Access::Hidden });
    let named = view.narrowed(|graph| match &dataset.named {
        Some(names) if !lists(names, graph) => Access::Hidden,
        _ => Access::Named,
    });
    merged.with_named_graphs_of(&named)
}

impl<'a> Terms<'a> {
    pub fn new(view: &'a View) -> Self {
        view.recorder.note(crate::Reads::everything);
        let computed = RefCell::new(Segment::starting_at(view.state.dictionary.next_id()));
        Self { view, computed, parsed: RefCell::default() }
    }

    pub fn id(&self, term: TermRef<'_>) -> u32 {
        self.view.state.dictionary.id(term).unwrap_or_else(|| {
            let mut computed = self.computed.borrow_mut();
            let before = computed.text_size();
            let id = computed.intern(term);
            // The text doubles as it grows, and the tables take about as much again for a short term.
            limits::charge(2 * (computed.text_size() - before));
            id
        })
    }

    pub fn take_computed(&self) -> Segment {
        self.computed.replace(Segment::starting_at(NO_TERM))
    }

    pub fn with_term<T>(&self, id: u32, read: impl FnOnce(TermRef<'_>) -> T) -> T {
        match self.view.state.dictionary.segment(id) {
            Some(segment) => read(segment.term(id)),
            None => read(self.computed.borrow().term(id)),
        }
    }

    /// A node as the algebra can hold it.
    pub fn iri_or_stand_in(&self, id: u32) -> NamedNode {
        self.with_term(id, |term| match term {
            TermRef::NamedNode(node) => node.into(),
            _ => NamedNode::new_unchecked(format!("{STAND_IN}{id}")),
        })
    }

    /// The ids of a triple pattern's constants.
    pub fn constants(&self, triple: &TriplePattern) -> [Option<u32>; 3] {
        let constant = |term: &TermPattern| match term {
            TermPattern::NamedNode(node) => Some(self.id(node.into())),
            TermPattern::Literal(literal) => Some(self.id(literal.into())),
            _ => None,
        };
        let predicate = match &triple.predicate {
            NamedNodePattern::NamedNode(node) => Some(self.id(node.into())),
            NamedNodePattern::Variable(_) => None,
        };
        [constant(&triple.subject), predicate, constant(&triple.object)]
    }

    /// At least the number of triples that match a pattern's constants.
    pub fn estimate(&self, triple: &TriplePattern) -> usize {
        self.view.estimate(self.constants(triple))
    }
}

impl<'a> QueryableDataset<'a> for &'a Terms<'a> {
    type InternalTerm = Held;
    type Error = Infallible;

    fn internal_quads_for_pattern(
        &self,
        subject: Option<&Held>,
        predicate: Option<&Held>,
        object: Option<&Held>,
        graph_name: Option<Option<&Held>>,
    ) -> impl Iterator<Item = Result<InternalQuad<Held>, Infallible>> + use<'a> {
        let [s, p, o] = [subject, predicate, object].map(|term| term.map(Held::id));
        let view: &'a View = self.view;
        let quads = match graph_name {
            Some(None) => Either::Left(view.matches([s, p, o]).map(|[s, p, o, _]| [s, p, o, NO_TERM])),
            named => Either::Right(view.named_matches([s, p, o, named.flatten().map(Held::id)]).copied()),
        };
        quads.map(|quad: Quad| {
            Ok(InternalQuad {
                subject: Held::new(quad[S]),
                predicate: Held::new(quad[P]),
                object: Held::new(quad[O]),
                graph_name: (quad[G] != NO_TERM).then(|| Held::new(quad[G])),
            })
        })
    }

    fn internal_named_graphs(&self) -> impl Iterator<Item = Result<Held, Infallible>> + use<'a> {
        let view: &'a View = self.view;
        view.graphs().map(|graph| Ok(Held::new(graph.0)))
    }

    fn contains_internal_graph_name(&self, graph_name: &Held) -> Result<bool, Infallible> {
        Ok(self.view.has_graph(TermId(graph_name.id())))
    }

    fn internalize_term(&self, term: Term) -> Result<Held, Infallible> {
        let stand_in = || match &term {
            Term::NamedNode(node) => node.as_str().strip_prefix(STAND_IN)?.parse().ok(),
            _ => None,
        };
        Ok(Held::new(stand_in().unwrap_or_else(|| self.id(term.as_ref()))))
    }

    fn externalize_term(&self, term: Held) -> Result<Term, Infallible> {
        Ok(self.with_term(term.id(), |term| term.into_owned()))
    }

    fn externalize_expression_term(&self, term: Held) -> Result<ExpressionTerm, Infallible> {
        Ok(self.with_term(term.id(), |found| match found {
            TermRef::Literal(literal)
                if literal.language().is_none() && literal.datatype() != oxrdf::vocab::xsd::STRING =>
            {
                let mut parsed = self.parsed.borrow_mut();
                if parsed.len() >= PARSED_LITERALS {
                    parsed.clear();
                }
                parsed.entry(term.id()).or_insert_with(|| found.into_owned().into()).clone()
            }
            _ => {
                // Work on a long text is slow enough for every step to be timed.
                if lexical_form(found).len() > 1 << 14 {
                    limits::check_time();
                }
                found.into_owned().into()
            }
        }))
    }
}
