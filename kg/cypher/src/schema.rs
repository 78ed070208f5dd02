//! How an RDF graph looks as a property graph: the names that a query may use, and the facts about the data that an
//! exact translation needs.

use std::collections::BTreeMap;

use itertools::Itertools;
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{NamedNode, NamedNodeRef, TermRef};
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_kg::{Column, Rows, TermId, View, lexical_form};

use crate::Kind;
use crate::expression::IRI_PROPERTY;

const OWL_CLASS: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#Class");
const OBJECT_PROPERTY: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#ObjectProperty");
const DATA_PROPERTY: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#DatatypeProperty");

/// What a [`Schema`] cannot learn from the graph.
#[derive(Clone, Debug, Default)]
pub struct Naming {
    /// The language in which a property with texts in several is read. `name_en` reads another.
    pub language: String,
    /// Where two IRIs end in the same name, that of the earlier namespace keeps it.
    pub namespaces: Vec<String>,
    /// Further names for classes.
    pub labels: Vec<(String, NamedNode)>,
    /// Further names for properties. One that no triple has yet is a string.
    pub properties: Vec<(String, NamedNode)>,
    /// Properties that are lists even while no node has two values.
    pub lists: Vec<NamedNode>,
    /// The relationship types that have properties.
    pub edges: Vec<(String, Edge)>,
}

/// The labels, properties and relationship types of one view's default graph.
///
/// Each is known by the last part of its IRI and by its `rdfs:label`s, and a relationship type also in `UPPER_SNAKE_CASE`.
#[derive(Debug)]
pub struct Schema {
    pub(crate) view: View,
    /// Each class with its subclasses.
    pub(crate) classes: BTreeMap<String, Vec<NamedNode>>,
    /// Each class with the name that is its alone.
    pub(crate) labels: Vec<(String, NamedNode)>,
    pub(crate) properties: Vec<Property>,
    property_names: BTreeMap<String, usize>,
    relationships: Vec<RelationshipType>,
    relationship_names: BTreeMap<String, usize>,
}

/// The literals of one predicate, in one language or in none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Property {
    /// The name that is its alone.
    pub name: String,
    /// Further columns in an export: the end of its IRI, and the names that the [`Naming`] gives it.
    pub aliases: Vec<String>,
    pub predicate: NamedNode,
    /// The language tag of its values.
    pub language: Option<String>,
    /// Whether the predicate has no other objects, so that none need be filtered out.
    pub alone: bool,
    /// The type of its values.
    pub kind: Kind,
    /// Whether a node may have several values, which makes it a list.
    pub list: bool,
}

/// One type of relationship.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RelationshipType {
    /// What `type()` gives.
    pub name: String,
    /// How it is stored.
    pub link: Link,
}

/// How a relationship is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    /// As one triple.
    Triple {
        /// Its predicate.
        predicate: NamedNode,
        /// Whether no object of the predicate is a literal.
        alone: bool,
    },
    /// As a node between two triples, which holds its properties.
    Edge(Edge),
}

/// The two triples of a relationship with properties.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// From the start node to the edge's node.
    pub from: NamedNode,
    /// From the edge's node to the end node.
    pub to: NamedNode,
}

/// What the objects of one predicate are.
#[derive(Default)]
struct Usage<'a> {
    nodes: bool,
    /// For each language or none: the type, whether a subject has several, and the last subject seen.
    literals: BTreeMap<Option<&'a str>, (Kind, bool, Option<TermId>)>,
}

fn local_name(iri: &str) -> &str {
    iri.rsplit(['#', '/', ':']).next().unwrap_or(iri)
}

fn upper_snake(name: &str) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        if c.is_uppercase() && !snake.is_empty() && name.chars().any(char::is_lowercase) {
            snake.push('_');
        }
        snake.extend(c.to_uppercase());
    }
    snake
}

/// Gives `value` the name if that is free, and else one made of the whole IRI. Returns the name given.
fn claim<T>(names: &mut BTreeMap<String, T>, name: String, iri: &str, value: T) -> String {
    let mut name = name;
    if name.is_empty() || name == IRI_PROPERTY || names.contains_key(&name) {
        let namespace = iri.strip_suffix(local_name(iri)).unwrap_or(iri).rsplit("//").next().unwrap_or_default();
        name.insert_str(0, &namespace.replace(|c: char| !c.is_alphanumeric(), "_"));
    }
    while names.contains_key(&name) {
        name.push('_');
    }
    names.insert(name.clone(), value);
    name
}

fn matching<'a>(
    view: &'a View,
    subject: Option<NamedNodeRef<'_>>,
    predicate: NamedNodeRef<'_>,
    object: Option<NamedNodeRef<'_>>,
) -> Vec<[TermRef<'a>; 3]> {
    let id = |node: Option<NamedNodeRef<'_>>| node.map_or(Some(None), |node| view.id(node).map(Some));
    let (Some(s), Some(p), Some(o)) = (id(subject), id(Some(predicate)), id(object)) else { return Vec::new() };
    view.triples(s, p, o).map(|ids| ids.map(|id| view.term(id))).collect()
}

fn named(term: TermRef<'_>) -> Option<NamedNodeRef<'_>> {
    if let TermRef::NamedNode(node) = term { Some(node) } else { None }
}

fn members<'a>(view: &'a View, class: NamedNodeRef<'_>) -> impl Iterator<Item = NamedNodeRef<'a>> + use<'a> {
    matching(view, None, rdf::TYPE, Some(class)).into_iter().filter_map(|[member, ..]| named(member))
}

/// Every predicate in use or declared, and every class.
fn survey<'a>(view: &'a View, naming: &'a Naming) -> (BTreeMap<&'a str, Usage<'a>>, Vec<&'a str>) {
    let mut used = FxHashMap::<TermId, Usage<'_>>::default();
    let (mut classes, type_id) = (FxHashSet::default(), view.id(rdf::TYPE));
    for [subject, predicate, object] in view.triples(None, None, None) {
        if Some(predicate) == type_id {
            classes.insert(object);
            continue;
        }
        let usage = used.entry(predicate).or_default();
        let TermRef::Literal(literal) = view.term(object) else {
            usage.nodes = true;
            continue;
        };
        let (kind, several, last) = usage.literals.entry(literal.language()).or_insert((Kind::Null, false, None));
        *kind = kind.or(Kind::of(literal.datatype()));
        *several |= last.replace(subject) == Some(subject);
    }
    let mut usages: BTreeMap<_, _> = used.into_iter().map(|(id, usage)| (lexical_form(view.term(id)), usage)).collect();
    for predicate in members(view, OBJECT_PROPERTY) {
        usages.entry(predicate.as_str()).or_default().nodes = true;
    }
    for predicate in members(view, DATA_PROPERTY).chain(naming.properties.iter().map(|(_, iri)| iri.as_ref())) {
        let literals = &mut usages.entry(predicate.as_str()).or_default().literals;
        if literals.is_empty() {
            let range =
                matching(view, Some(predicate), rdfs::RANGE, None).first().and_then(|[.., range]| named(*range));
            literals.insert(None, (range.map_or(Kind::String, Kind::of), false, None));
        }
    }
    let hierarchy = matching(view, None, rdfs::SUB_CLASS_OF, None).into_iter().flat_map(|[sub, _, sup]| [sub, sup]);
    let classes = classes.into_iter().map(|id| view.term(id)).chain(hierarchy).filter_map(named);
    let mut classes: Vec<_> = classes.chain(members(view, OWL_CLASS)).map(NamedNodeRef::as_str).collect();
    classes.sort_unstable();
    classes.dedup();
    (usages, classes)
}

/// What a name of a [`Schema`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A label of nodes.
    Class,
    /// A type of relationships.
    Relationship,
    /// A property of nodes.
    Property,
}

impl Schema {
    /// Each label, relationship type and property, with the class or the path of predicates that it stands for.
    pub fn names(&self) -> impl Iterator<Item = (Role, &str, Vec<&NamedNode>)> {
        let classes = self.labels.iter().map(|(name, class)| (Role::Class, name.as_str(), vec![class]));
        let relationships = self.relationships.iter().map(|RelationshipType { name, link }| match link {
            Link::Triple { predicate, .. } => (Role::Relationship, name.as_str(), vec![predicate]),
            Link::Edge(Edge { from, to }) => (Role::Relationship, name.as_str(), vec![from, to]),
        });
        let properties = self.properties.iter().map(|it| (Role::Property, it.name.as_str(), vec![&it.predicate]));
        classes.chain(relationships).chain(properties)
    }

    /// Reads every triple of the view's default graph once.
    pub fn new(view: &View, naming: &Naming) -> Self {
        let mut schema = Self {
            view: view.clone(),
            classes: BTreeMap::new(),
            labels: Vec::new(),
            properties: Vec::new(),
            property_names: BTreeMap::new(),
            relationships: Vec::new(),
            relationship_names: BTreeMap::new(),
        };
        let (usages, mut classes) = survey(view, naming);
        let rank = |iri: &str| naming.namespaces.iter().position(|base| iri.starts_with(base)).unwrap_or(usize::MAX);
        let mut usages: Vec<_> = usages.into_iter().collect();
        usages.sort_by_key(|(iri, _)| rank(iri));
        classes.sort_by_key(|iri| rank(iri));
        for (name, edge) in &naming.edges {
            schema.add_relationship(name.clone(), "", Link::Edge(edge.clone()));
        }
        for (iri, usage) in &usages {
            schema.add_predicate(NamedNode::new_unchecked(*iri), usage, naming);
        }
        classes.into_iter().for_each(|iri| schema.add_class(NamedNode::new_unchecked(iri)));
        schema.add_other_names(naming);
        schema.add_aliases(naming);
        schema
    }

    fn add_relationship(&mut self, name: String, iri: &str, link: Link) {
        let name = claim(&mut self.relationship_names, name, iri, self.relationships.len());
        self.relationships.push(RelationshipType { name, link });
    }

    fn add_predicate(&mut self, predicate: NamedNode, usage: &Usage<'_>, naming: &Naming) {
        let (iri, local) = (predicate.as_str(), local_name(predicate.as_str()));
        if usage.nodes {
            let link = Link::Triple { predicate: predicate.clone(), alone: usage.literals.is_empty() };
            self.add_relationship(upper_snake(local), iri, link);
        }
        for (&language, &(kind, several, _)) in &usage.literals {
            let name = language.map_or_else(|| local.to_owned(), |tag| format!("{local}_{}", tag.replace('-', "_")));
            let name = claim(&mut self.property_names, name, iri, self.properties.len());
            let (alone, list) =
                (!usage.nodes && usage.literals.len() == 1, several || naming.lists.contains(&predicate));
            let language = language.map(String::from);
            self.properties.push(Property {
                name,
                aliases: Vec::new(),
                predicate: predicate.clone(),
                language,
                alone,
                kind,
                list,
            });
        }
    }

    fn add_class(&mut self, class: NamedNode) {
        let (mut family, mut next) = (vec![class.clone()], 0);
        while let Some(parent) = family.get(next).cloned() {
            for [child, ..] in matching(&self.view, None, rdfs::SUB_CLASS_OF, Some(parent.as_ref())) {
                let child = named(child).map(NamedNodeRef::into_owned).filter(|child| !family.contains(child));
                family.extend(child);
            }
            next += 1;
        }
        let name = claim(&mut self.classes, local_name(class.as_str()).to_owned(), class.as_str(), family);
        self.labels.push((name, class));
    }

    /// These never displace a name that is taken.
    fn add_other_names(&mut self, naming: &Naming) {
        let names = |iri: &NamedNode, given: &[(String, NamedNode)]| {
            let given = given.iter().filter(|(_, named)| named == iri).map(|(name, _)| name.as_str());
            let labels = matching(&self.view, Some(iri.as_ref()), rdfs::LABEL, None);
            let labels = labels.into_iter().map(|[.., label]| lexical_form(label));
            given.chain([local_name(iri.as_str()), iri.as_str()]).chain(labels).map(String::from).collect::<Vec<_>>()
        };
        for (own, class) in &self.labels {
            for name in names(class, &naming.labels) {
                let family = self.classes[own].clone();
                self.classes.entry(name).or_insert(family);
            }
        }
        for (at, relationship) in self.relationships.iter().enumerate() {
            if let Link::Triple { predicate, .. } = &relationship.link {
                names(predicate, &[])
                    .into_iter()
                    .for_each(|name| _ = self.relationship_names.entry(name).or_insert(at));
            }
        }
        // A bare name reads the values without a language, or else those in the preferred one.
        let mut at = 0;
        for versions in self.properties.chunk_by(|a, b| a.predicate == b.predicate) {
            let is_preferred = |it: &Property| it.language.as_ref().is_none_or(|tag| *tag == naming.language);
            let preferred = at + versions.iter().position(is_preferred).unwrap_or(0);
            for name in names(&versions[0].predicate, &naming.properties) {
                for (at, language) in (at..).zip(versions).filter_map(|(at, it)| Some((at, it.language.as_ref()?))) {
                    self.property_names.entry(format!("{name}_{language}")).or_insert(at);
                }
                self.property_names.entry(name).or_insert(preferred);
            }
            at += versions.len();
        }
    }

    fn add_aliases(&mut self, naming: &Naming) {
        for (at, property) in self.properties.iter_mut().enumerate() {
            let given = naming.properties.iter().filter(|(_, iri)| *iri == property.predicate);
            let bare = given.map(|(name, _)| name.as_str()).chain([local_name(property.predicate.as_str())]);
            let tagged = |name: &str| property.language.as_ref().map(|tag| format!("{name}_{tag}"));
            let names = bare.flat_map(|name| [Some(name.to_owned()), tagged(name)]).flatten().unique();
            let is_alias = |name: &String| *name != property.name && self.property_names.get(name) == Some(&at);
            property.aliases = names.filter(is_alias).collect();
        }
    }

    /// The classes whose members bear a label; none if there is no such label.
    pub(crate) fn classes(&self, label: &str) -> &[NamedNode] {
        self.classes.get(label).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn property(&self, name: &str) -> Option<&Property> {
        self.property_names.get(name).map(|&at| &self.properties[at])
    }

    pub(crate) fn relationship(&self, name: &str) -> Option<&RelationshipType> {
        self.relationship_names.get(name).map(|&at| &self.relationships[at])
    }

    pub(crate) fn relationships(&self) -> &[RelationshipType] {
        &self.relationships
    }

    /// The start, the node of its own if it has one, and the end of each relationship of a type.
    pub(crate) fn instances(&self, link: &Link) -> Vec<(TermId, Option<TermId>, TermId)> {
        let (Link::Triple { predicate: first, .. } | Link::Edge(Edge { from: first, .. })) = link;
        let starts = self.view.id(first).into_iter().flat_map(|id| self.view.triples(None, Some(id), None));
        let mut rows = Rows::of(&self.view, starts.map(|[start, ..]| start));
        let next = rows.join(Column::SUBJECT, first.as_ref());
        let end = if let Link::Edge(edge) = link { rows.join(next, edge.to.as_ref()) } else { next };
        rows.filter(end, |id| !self.view.term(id).is_literal());
        let found = rows.values(Column::SUBJECT).zip(rows.values(next)).zip(rows.values(end));
        found.filter_map(|((start, own), last)| Some((start?, own.filter(|_| next != end), last?))).collect()
    }

    /// The most relationships of these types that follow one another, arrow to tail; `None` if more than `limit`.
    pub(crate) fn longest_chain(&self, types: &[&RelationshipType], limit: usize) -> Option<usize> {
        let mut arrows: Vec<_> = types.iter().flat_map(|it| self.instances(&it.link)).collect();
        // After `length` rounds, the arrows left are those that end a chain longer than that.
        (0..=limit).find(|_| {
            let ends: FxHashSet<_> = arrows.iter().map(|&(.., end)| end).collect();
            arrows.retain(|(start, ..)| ends.contains(start));
            ends.is_empty()
        })
    }
}
