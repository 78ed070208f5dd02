//! Rows that each state one node of the graph, such as a control measure or a clause.

use oxrdf::vocab::rdf;
use oxrdf::{Literal, NamedNode, NamedNodeRef, Term, Triple};
use tailboard_ontology::ns::tb;

use crate::{Import, Place};

/// A node that is named by what it says, so that an equal row gives the same node.
pub struct Fact {
    node: NamedNode,
    triples: Vec<Triple>,
}

impl Fact {
    pub fn new(node: NamedNode, class: NamedNodeRef<'_>) -> Self {
        Self { node, triples: Vec::new() }.with(rdf::TYPE, class)
    }

    #[must_use]
    pub fn with(mut self, property: NamedNodeRef<'_>, value: impl Into<Term>) -> Self {
        self.triples.push(Triple::new(self.node.clone(), property, value));
        self
    }

    /// Adds those of the texts that are not empty.
    #[must_use]
    pub fn with_texts<'t>(self, texts: impl IntoIterator<Item = (NamedNodeRef<'t>, &'t str)>) -> Self {
        let texts = texts.into_iter().filter(|(_, text)| !text.is_empty());
        texts.fold(self, |fact, (property, text)| fact.with(property, Literal::from(text)))
    }

    /// Its triples, marked if it is synthetic.
    pub fn triples(self, is_sample: bool) -> Vec<Triple> {
        if is_sample { self.with(tb::SAMPLE, Literal::from(true)) } else { self }.triples
    }
}

impl Import<'_> {
    /// Adds what a row states to the facts, with its origin and its place in their order. Says whether it is new.
    pub fn add_fact(&mut self, fact: Fact, place: &Place) -> bool {
        let rank = Literal::from(self.stated.len() as u64 + 1);
        let (triples, is_new) = self.state(fact.with(tb::RANK, rank), place);
        self.batch.facts.extend(triples);
        is_new
    }

    /// Adds what a row states to the ontology, with its origin. Says whether it is new.
    pub fn add_knowledge(&mut self, fact: Fact, place: &Place) -> bool {
        let (triples, is_new) = self.state(fact, place);
        self.batch.knowledge.extend(triples);
        is_new
    }

    /// A fact that the workspace holds already keeps its origin. One that an earlier row stated gives no triples.
    fn state(&mut self, fact: Fact, place: &Place) -> (Vec<Triple>, bool) {
        if !self.stated.insert(fact.node.clone()) {
            return (Vec::new(), false);
        }
        let known = self.reading.node(fact.node.as_str()).and_then(|node| self.reading.value(node, tb::ORIGIN));
        let origin = known.map_or_else(|| place.to_string(), str::to_owned);
        (fact.with(tb::ORIGIN, Literal::from(origin)).triples(self.options.sample), known.is_none())
    }
}
