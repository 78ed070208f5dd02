//! What the validator needs of a graph.

use std::collections::HashSet;

use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Graph, NamedNode, NamedNodeRef, NamedOrBlankNodeRef, Term};

/// A set of triples that can be looked up.
pub trait Triples {
    /// The objects of a subject and a predicate; none for a literal.
    fn objects(&self, subject: &Term, predicate: NamedNodeRef) -> Vec<Term>;
    /// The subjects of a predicate and an object.
    fn subjects(&self, predicate: NamedNodeRef, object: &Term) -> Vec<Term>;
    /// The predicates and objects of a subject.
    fn properties(&self, subject: &Term) -> Vec<(NamedNode, Term)>;
    /// The subjects and objects of a predicate.
    fn pairs(&self, predicate: NamedNodeRef) -> Vec<(Term, Term)>;
}

fn as_subject(term: &Term) -> Option<NamedOrBlankNodeRef<'_>> {
    match term {
        Term::NamedNode(node) => Some(node.into()),
        Term::BlankNode(node) => Some(node.into()),
        Term::Literal(_) => None,
    }
}

impl Triples for Graph {
    fn objects(&self, subject: &Term, predicate: NamedNodeRef) -> Vec<Term> {
        let objects =
            as_subject(subject).into_iter().flat_map(|subject| self.objects_for_subject_predicate(subject, predicate));
        objects.map(Term::from).collect()
    }

    fn subjects(&self, predicate: NamedNodeRef, object: &Term) -> Vec<Term> {
        self.subjects_for_predicate_object(predicate, object).map(Term::from).collect()
    }

    fn properties(&self, subject: &Term) -> Vec<(NamedNode, Term)> {
        let triples = as_subject(subject).into_iter().flat_map(|subject| self.triples_for_subject(subject));
        triples.map(|triple| (triple.predicate.into(), triple.object.into())).collect()
    }

    fn pairs(&self, predicate: NamedNodeRef) -> Vec<(Term, Term)> {
        self.triples_for_predicate(predicate).map(|triple| (triple.subject.into(), triple.object.into())).collect()
    }
}

/// The nodes, each once, in the order of their first appearance.
pub(crate) fn distinct(mut nodes: Vec<Term>) -> Vec<Term> {
    if nodes.len() > 1 {
        let mut seen = HashSet::new();
        nodes.retain(|node| seen.insert(node.clone()));
    }
    nodes
}

/// The starting nodes and all that any number of steps reaches from them.
pub(crate) fn closure(start: Vec<Term>, step: impl Fn(&Term) -> Vec<Term>) -> Vec<Term> {
    let mut reached = distinct(start);
    let mut seen: HashSet<Term> = reached.iter().cloned().collect();
    let mut next = 0;
    while let Some(node) = reached.get(next) {
        let found = step(node);
        reached.extend(found.into_iter().filter(|node| seen.insert(node.clone())));
        next += 1;
    }
    reached
}

/// A class and its subclasses.
pub(crate) fn subclasses(data: &dyn Triples, class: &Term) -> Vec<Term> {
    closure(vec![class.clone()], |class| data.subjects(rdfs::SUB_CLASS_OF, class))
}

/// The instances of a class and of its subclasses.
pub(crate) fn instances(data: &dyn Triples, class: &Term) -> Vec<Term> {
    subclasses(data, class).iter().flat_map(|class| data.subjects(rdf::TYPE, class)).collect()
}

/// The members of a well-formed RDF list.
pub(crate) fn list(graph: &dyn Triples, head: &Term) -> Option<Vec<Term>> {
    let (mut members, mut seen) = (Vec::new(), HashSet::new());
    let mut node = head.clone();
    while node != rdf::NIL.into() {
        let [first] = <[Term; 1]>::try_from(graph.objects(&node, rdf::FIRST)).ok()?;
        let [rest] = <[Term; 1]>::try_from(graph.objects(&node, rdf::REST)).ok()?;
        members.push(first);
        seen.insert(std::mem::replace(&mut node, rest)).then_some(())?;
    }
    Some(members)
}
