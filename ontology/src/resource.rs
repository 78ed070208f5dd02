use std::str::FromStr;

use oxrdf::vocab::rdf;
use oxrdf::{LiteralRef, NamedNodeRef, NamedOrBlankNodeRef, TermRef, TripleRef};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ns::{skos, tb};
use crate::{Error, Label};

/// What some triples say of named resources. Every command builds this as it starts, so it has only the two lookups
/// that reading needs, where an `oxrdf::Graph` would sort six.
#[derive(Default)]
pub(crate) struct Statements<'a> {
    /// By subject and property.
    objects: FxHashMap<[NamedNodeRef<'a>; 2], Vec<TermRef<'a>>>,
    /// By object and property.
    subjects: FxHashMap<[NamedNodeRef<'a>; 2], Vec<NamedNodeRef<'a>>>,
}

impl<'a> Statements<'a> {
    pub fn new(triples: impl IntoIterator<Item = TripleRef<'a>>) -> Self {
        let mut statements = Self::default();
        for TripleRef { subject, predicate, object } in FxHashSet::from_iter(triples) {
            let NamedOrBlankNodeRef::NamedNode(subject) = subject else { continue };
            statements.objects.entry([subject, predicate]).or_default().push(object);
            if let TermRef::NamedNode(object) = object {
                statements.subjects.entry([object, predicate]).or_default().push(subject);
            }
        }
        statements
    }
}

/// One named resource of a graph. Values come sorted, so the order of a file never matters.
#[derive(Clone, Copy)]
pub(crate) struct Resource<'a> {
    graph: &'a Statements<'a>,
    node: NamedNodeRef<'a>,
}

impl<'a> Resource<'a> {
    /// Reads each instance of `class`. A factor is a code list whether or not its file says so.
    pub fn read_all<T>(
        graph: &'a Statements<'a>,
        class: NamedNodeRef<'a>,
        read: impl Fn(Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let classes = if class == tb::CODE_LIST { vec![class, tb::FACTOR] } else { vec![class] };
        let mut found: Vec<_> = classes.into_iter().flat_map(|node| Self { graph, node }.subjects(rdf::TYPE)).collect();
        found.sort_by_key(|resource| resource.node);
        found.dedup_by_key(|resource| resource.node);
        found.into_iter().map(read).collect()
    }

    pub fn iri(self) -> String {
        self.node.as_str().to_owned()
    }

    pub fn is_a(self, class: NamedNodeRef<'a>) -> bool {
        self.objects(rdf::TYPE).any(|object| object == class.into())
    }

    pub fn invalid(self, problem: impl Into<String>) -> Error {
        Error::Resource { iri: self.iri(), problem: problem.into() }
    }

    fn objects(self, property: NamedNodeRef<'a>) -> impl Iterator<Item = TermRef<'a>> {
        self.graph.objects.get(&[self.node, property]).into_iter().flatten().copied()
    }

    /// The resources that point here through `property`.
    pub fn subjects(self, property: NamedNodeRef<'a>) -> Vec<Self> {
        let nodes = self.graph.subjects.get(&[self.node, property]).into_iter().flatten();
        let mut found: Vec<_> = nodes.map(|&node| Self { graph: self.graph, node }).collect();
        found.sort_by_key(|resource| resource.node);
        found
    }

    pub fn links(self, property: NamedNodeRef<'a>) -> Vec<Self> {
        let named = self.objects(property).filter_map(|object| match object {
            TermRef::NamedNode(node) => Some(Self { graph: self.graph, node }),
            _ => None,
        });
        let mut found: Vec<_> = named.collect();
        found.sort_by_key(|resource| resource.node);
        found
    }

    pub fn iris(self, property: NamedNodeRef<'a>) -> Vec<String> {
        self.links(property).into_iter().map(Self::iri).collect()
    }

    pub fn link(self, property: NamedNodeRef<'a>) -> Option<String> {
        self.iris(property).into_iter().next()
    }

    pub fn required_link(self, property: NamedNodeRef<'a>) -> Result<String, Error> {
        self.link(property).ok_or_else(|| self.invalid(format!("has no {property}")))
    }

    fn literals(self, property: NamedNodeRef<'a>) -> Vec<LiteralRef<'a>> {
        let literals = self.objects(property).filter_map(|object| match object {
            TermRef::Literal(literal) => Some(literal),
            _ => None,
        });
        let mut found: Vec<_> = literals.collect();
        found.sort_by_key(|literal| (literal.value(), literal.language()));
        found
    }

    pub fn texts(self, property: NamedNodeRef<'a>) -> Vec<String> {
        self.literals(property).iter().map(|literal| literal.value().to_owned()).collect()
    }

    pub fn text(self, property: NamedNodeRef<'a>) -> Option<String> {
        self.texts(property).into_iter().next()
    }

    pub fn flag(self, property: NamedNodeRef<'a>) -> bool {
        matches!(self.text(property).as_deref(), Some("true" | "1"))
    }

    pub fn number<T: FromStr>(self, property: NamedNodeRef<'a>) -> Result<Option<T>, Error> {
        let parse =
            |text: String| text.parse().map_err(|_| self.invalid(format!("has {property} {text:?}, not a number")));
        self.text(property).map(parse).transpose()
    }

    pub fn code(self) -> Result<String, Error> {
        self.text(skos::NOTATION).ok_or_else(|| self.invalid("has no skos:notation"))
    }

    /// The wording of `property` in both languages; empty if there is none.
    pub fn wording(self, property: NamedNodeRef<'a>) -> Label {
        let literals = self.literals(property);
        let pick = |tag: &str| {
            let tagged = literals.iter().find(|literal| literal.language().is_some_and(|own| own.starts_with(tag)));
            tagged.or(literals.first()).map(|literal| literal.value().to_owned()).unwrap_or_default()
        };
        Label { zh: pick("zh"), en: pick("en") }
    }

    pub fn label(self) -> Result<Label, Error> {
        let label = self.wording(skos::PREF_LABEL);
        if label.zh.is_empty() { Err(self.invalid("has no skos:prefLabel")) } else { Ok(label) }
    }
}
