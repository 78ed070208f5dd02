//! [Property paths](https://www.w3.org/TR/shacl/#property-paths).

use std::fmt;

use oxrdf::{NamedNode, Term};

use crate::triples::{closure, distinct, list};
use crate::{SH, Triples};

/// A path with more parts than this is taken to contain itself.
const MOST_PARTS: usize = 256;

/// A way from a node to its values.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants are the specification's")]
pub enum Path {
    Predicate(NamedNode),
    Sequence(Vec<Path>),
    Alternative(Vec<Path>),
    Inverse(Box<Path>),
    ZeroOrMore(Box<Path>),
    OneOrMore(Box<Path>),
    ZeroOrOne(Box<Path>),
}

impl Path {
    /// The path that a node of a graph describes, if it is well formed.
    pub fn read(graph: &dyn Triples, node: &Term) -> Option<Self> {
        Self::read_within(graph, node, &mut { MOST_PARTS })
    }

    fn read_within(graph: &dyn Triples, node: &Term, parts_left: &mut usize) -> Option<Self> {
        *parts_left = parts_left.checked_sub(1)?;
        if let Term::NamedNode(predicate) = node {
            return Some(Self::Predicate(predicate.clone()));
        }
        let mut read = |node: &Term| Self::read_within(graph, node, parts_left);
        if let Some(steps) = list(graph, node) {
            return steps.iter().map(read).collect::<Option<_>>().map(Self::Sequence);
        }
        let [(kind, inner)] = <[_; 1]>::try_from(graph.properties(node)).ok()?;
        let wrap = match kind.as_str().strip_prefix(SH)? {
            "alternativePath" => {
                return list(graph, &inner)?.iter().map(read).collect::<Option<_>>().map(Self::Alternative);
            }
            "inversePath" => Self::Inverse,
            "zeroOrMorePath" => Self::ZeroOrMore,
            "oneOrMorePath" => Self::OneOrMore,
            "zeroOrOnePath" => Self::ZeroOrOne,
            _ => return None,
        };
        Some(wrap(Box::new(read(&inner)?)))
    }

    /// The distinct nodes at the other end of the path.
    pub(crate) fn follow(&self, data: &dyn Triples, from: &Term, backwards: bool) -> Vec<Term> {
        let step = |path: &Self, node: &Term| path.follow(data, node, backwards);
        match self {
            Self::Predicate(predicate) if backwards => data.subjects(predicate.as_ref(), from),
            Self::Predicate(predicate) => data.objects(from, predicate.as_ref()),
            Self::Sequence(steps) => {
                let advance =
                    |nodes: Vec<Term>, path: &Self| distinct(nodes.iter().flat_map(|node| step(path, node)).collect());
                if backwards {
                    steps.iter().rfold(vec![from.clone()], advance)
                } else {
                    steps.iter().fold(vec![from.clone()], advance)
                }
            }
            Self::Alternative(paths) => distinct(paths.iter().flat_map(|path| step(path, from)).collect()),
            Self::Inverse(path) => path.follow(data, from, !backwards),
            Self::ZeroOrMore(path) => closure(vec![from.clone()], |node| step(path, node)),
            Self::OneOrMore(path) => closure(step(path, from), |node| step(path, node)),
            Self::ZeroOrOne(path) => distinct([vec![from.clone()], step(path, from)].concat()),
        }
    }
}

/// In SPARQL's syntax.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |paths: &[Self], mark| paths.iter().map(Self::to_string).collect::<Vec<_>>().join(mark);
        match self {
            Self::Predicate(predicate) => predicate.fmt(f),
            Self::Sequence(steps) => write!(f, "({})", joined(steps, "/")),
            Self::Alternative(paths) => write!(f, "({})", joined(paths, "|")),
            Self::Inverse(path) => write!(f, "^{path}"),
            Self::ZeroOrMore(path) => write!(f, "{path}*"),
            Self::OneOrMore(path) => write!(f, "{path}+"),
            Self::ZeroOrOne(path) => write!(f, "{path}?"),
        }
    }
}
