//! Reading a shapes graph.

use std::cmp::Ordering;
use std::collections::HashMap;

use oxrdf::vocab::{rdf, rdfs, xsd};
use oxrdf::{Graph, Literal, NamedNode, Term};
use regex::{Regex, RegexBuilder};

use crate::triples::{instances, list};
use crate::{Path, SH, ShapeError, Triples, sh};

const TARGETS: [&str; 4] = ["targetNode", "targetClass", "targetSubjectsOf", "targetObjectsOf"];
/// The parameters of SHACL Core's constraints.
const PARAMETERS: &str = "class datatype nodeKind minCount maxCount minExclusive minInclusive maxExclusive maxInclusive \
    minLength maxLength pattern flags languageIn uniqueLang equals disjoint lessThan lessThanOrEquals not and or xone node \
    property qualifiedValueShape qualifiedMinCount qualifiedMaxCount qualifiedValueShapesDisjoint closed ignoredProperties \
    hasValue in";
/// The properties of the SHACL vocabulary that ask for no check of their own.
const DESCRIPTIVE: &str = "path inversePath alternativePath zeroOrMorePath oneOrMorePath zeroOrOnePath severity message \
    deactivated name description order group defaultValue declare prefix namespace shapesGraph suggestedShapesGraph \
    conforms result focusNode resultPath value sourceShape sourceConstraintComponent resultSeverity resultMessage detail";
/// What SHACL-SPARQL and the advanced features add.
const EXTENSIONS: &str =
    "sparql js target rule expression parameter validator nodeValidator propertyValidator entailment";
const NODE_KINDS: [&str; 6] = ["IRI", "BlankNode", "Literal", "BlankNodeOrIRI", "BlankNodeOrLiteral", "IRIOrLiteral"];

/// A shapes graph, read and found to hold only what can be checked.
#[derive(Debug)]
pub struct Shapes(pub(crate) Vec<Shape>);

/// A shape's place in [`Shapes`].
pub(crate) type ShapeId = usize;

#[derive(Debug)]
pub(crate) struct Shape {
    pub node: Term,
    pub path: Option<Path>,
    pub targets: Vec<Target>,
    /// None for a deactivated shape.
    pub constraints: Vec<Constraint>,
    pub severity: NamedNode,
    pub messages: Vec<Literal>,
}

#[derive(Debug)]
pub(crate) enum Target {
    Node(Term),
    Class(Term),
    SubjectsOf(NamedNode),
    ObjectsOf(NamedNode),
}

#[derive(Debug)]
pub(crate) enum Constraint {
    /// Each value must pass a test.
    Each(&'static str, Test),
    MinCount(usize),
    MaxCount(usize),
    UniqueLang,
    HasValue(Term),
    Equals(NamedNode),
    Disjoint(NamedNode),
    LessThan {
        other: NamedNode,
        or_equal: bool,
    },
    Property(ShapeId),
    Qualified {
        shape: ShapeId,
        siblings: Vec<ShapeId>,
        min: Option<usize>,
        max: Option<usize>,
    },
    Closed(Vec<NamedNode>),
}

#[derive(Debug)]
pub(crate) enum Test {
    Class(Term),
    Datatype(NamedNode),
    NodeKind(&'static str),
    /// The bound, the side of it that values lie on, and whether they may equal it.
    Bound(Term, Ordering, bool),
    MinLength(usize),
    MaxLength(usize),
    Pattern(Regex),
    LanguageIn(Vec<String>),
    In(Vec<Term>),
    /// The value conforms to at least `min` and at most `max` of the shapes: `sh:node` and the logical constraints.
    Conforms {
        shapes: Vec<ShapeId>,
        min: usize,
        max: usize,
    },
}

impl Shapes {
    /// Reads the shapes of a graph, which may hold other triples too.
    pub fn new(graph: &Graph) -> Result<Self, ShapeError> {
        let mut reader = Reader { graph, nodes: Vec::new(), ids: HashMap::new() };
        for triple in graph {
            let Some(name) = triple.predicate.as_str().strip_prefix(SH) else { continue };
            let is_among = |names: &str| names.split_whitespace().any(|known| known == name);
            if TARGETS.contains(&name) || is_among(PARAMETERS) {
                reader.id(&triple.subject.into());
            } else if is_among(EXTENSIONS) || !is_among(DESCRIPTIVE) && !is_data(graph, &triple.subject.into()) {
                return Err(fault(&triple.subject.into(), name, "is not part of SHACL Core and cannot be checked"));
            }
        }
        let classes = [rdfs::CLASS.into(), NamedNode::new_unchecked("http://www.w3.org/2002/07/owl#Class").into()];
        let classes: Vec<Term> = classes.iter().flat_map(|class| instances(graph, class)).collect();
        // Reading a shape may name further ones, which have no constraints of their own.
        let mut shapes = Vec::new();
        while let Some(node) = reader.nodes.get(shapes.len()).cloned() {
            shapes.push(reader.shape(classes.contains(&node), node)?);
        }
        Ok(Self(shapes))
    }
}

/// Whether a node with one stray SHACL property is otherwise plain data, which a shapes graph may hold.
fn is_data(graph: &Graph, node: &Term) -> bool {
    let is_shacl = |term: &Term| matches!(term, Term::NamedNode(name) if name.as_str().starts_with(SH));
    let uses =
        graph.properties(node).into_iter().filter(|(name, value)| name.as_str().starts_with(SH) || is_shacl(value));
    uses.count() == 1 && !graph.objects(node, rdf::TYPE).is_empty()
}

fn fault(node: &Term, parameter: &str, problem: &str) -> ShapeError {
    ShapeError {
        node: node.clone(),
        property: Some(sh(parameter)),
        problem: format!("has a sh:{parameter} that {problem}"),
    }
}

fn iri(term: &Term) -> Result<NamedNode, &'static str> {
    term.clone().try_into().map_err(|_| "must be an IRI")
}

fn text(term: &Term) -> Result<&str, &'static str> {
    if let Term::Literal(literal) = term { Ok(literal.value()) } else { Err("must be a literal") }
}

fn count(term: &Term) -> Result<usize, &'static str> {
    text(term)?.parse().map_err(|_| "must be a whole number")
}

/// Only the literal `true` switches anything on, as the specification has it.
fn is_true(term: &Term) -> Result<bool, &'static str> {
    match term {
        Term::Literal(literal) if literal.datatype() == xsd::BOOLEAN => Ok(literal.value() == "true"),
        _ => Err("must be true or false, without quotes"),
    }
}

struct Reader<'a> {
    graph: &'a Graph,
    nodes: Vec<Term>,
    ids: HashMap<Term, ShapeId>,
}

impl Reader<'_> {
    fn id(&mut self, node: &Term) -> ShapeId {
        *self.ids.entry(node.clone()).or_insert_with(|| {
            self.nodes.push(node.clone());
            self.nodes.len() - 1
        })
    }

    /// A shape that another refers to. One that the graph says nothing of is a misspelling, and would pass anything.
    fn referenced(&mut self, node: &Term) -> Result<ShapeId, &'static str> {
        let is_described = node.is_blank_node() || !self.graph.properties(node).is_empty();
        if is_described { Ok(self.id(node)) } else { Err("names a shape that is not defined") }
    }

    fn values(&self, node: &Term, parameter: &str) -> Vec<Term> {
        self.graph.objects(node, sh(parameter).as_ref())
    }

    fn optional<T>(
        &self,
        node: &Term,
        parameter: &str,
        read: impl Fn(&Term) -> Result<T, &'static str>,
    ) -> Result<Option<T>, ShapeError> {
        match &self.values(node, parameter)[..] {
            [] => Ok(None),
            [value] => read(value).map(Some).map_err(|problem| fault(node, parameter, problem)),
            _ => Err(fault(node, parameter, "is given more than once")),
        }
    }

    fn members(&self, head: &Term) -> Result<Vec<Term>, &'static str> {
        list(self.graph, head).ok_or("must be a list in round brackets")
    }

    fn shape(&mut self, is_class: bool, node: Term) -> Result<Shape, ShapeError> {
        let path =
            self.optional(&node, "path", |path| Path::read(self.graph, path).ok_or("is not a well-formed path"))?;
        let mut targets = Vec::from_iter(is_class.then(|| Target::Class(node.clone())));
        let mut constraints = Vec::new();
        for (predicate, value) in self.graph.properties(&node) {
            let Some(parameter) = predicate.as_str().strip_prefix(SH) else { continue };
            let wrong = |problem| fault(&node, parameter, problem);
            match parameter {
                "targetNode" => targets.push(Target::Node(value)),
                "targetClass" => targets.push(Target::Class(iri(&value).map_err(wrong)?.into())),
                "targetSubjectsOf" => targets.push(Target::SubjectsOf(iri(&value).map_err(wrong)?)),
                "targetObjectsOf" => targets.push(Target::ObjectsOf(iri(&value).map_err(wrong)?)),
                "minCount" | "maxCount" | "uniqueLang" | "lessThan" | "lessThanOrEquals" if path.is_none() => {
                    return Err(wrong("needs a sh:path beside it"));
                }
                "qualifiedValueShape" => constraints.push(self.qualified(&node, &value)?),
                "closed" if is_true(&value).map_err(wrong)? => constraints.push(self.closed(&node)?),
                "pattern" => constraints.push(self.pattern(&node, text(&value).map_err(wrong)?)?),
                _ => constraints.extend(self.constraint(parameter, value).map_err(wrong)?),
            }
        }
        if self.optional(&node, "deactivated", is_true)? == Some(true) {
            constraints.clear();
        }
        let severity = self.optional(&node, "severity", iri)?.unwrap_or_else(|| sh("Violation"));
        let messages =
            self.values(&node, "message").into_iter().filter_map(|message| message.try_into().ok()).collect();
        Ok(Shape { node, path, targets, constraints, severity, messages })
    }

    /// A constraint that has a single parameter.
    fn constraint(&mut self, parameter: &str, value: Term) -> Result<Option<Constraint>, &'static str> {
        use Constraint::Each;
        Ok(Some(match parameter {
            "class" => Each("Class", Test::Class(iri(&value)?.into())),
            "datatype" => Each("Datatype", Test::Datatype(iri(&value)?)),
            "nodeKind" => {
                let kind = NODE_KINDS.into_iter().find(|kind| value == sh(kind).into());
                Each("NodeKind", Test::NodeKind(kind.ok_or("is not one of the six node kinds")?))
            }
            "minExclusive" => Each("MinExclusive", Test::Bound(value, Ordering::Greater, false)),
            "minInclusive" => Each("MinInclusive", Test::Bound(value, Ordering::Greater, true)),
            "maxExclusive" => Each("MaxExclusive", Test::Bound(value, Ordering::Less, false)),
            "maxInclusive" => Each("MaxInclusive", Test::Bound(value, Ordering::Less, true)),
            "minLength" => Each("MinLength", Test::MinLength(count(&value)?)),
            "maxLength" => Each("MaxLength", Test::MaxLength(count(&value)?)),
            "languageIn" => {
                let ranges = self.members(&value)?.into_iter().map(|range| text(&range).map(str::to_lowercase));
                Each("LanguageIn", Test::LanguageIn(ranges.collect::<Result<_, _>>()?))
            }
            "in" => Each("In", Test::In(self.members(&value)?)),
            "node" => Each("Node", Test::Conforms { shapes: vec![self.referenced(&value)?], min: 1, max: 1 }),
            "not" => Each("Not", Test::Conforms { shapes: vec![self.referenced(&value)?], min: 0, max: 0 }),
            "and" | "or" | "xone" => {
                let shapes: Vec<_> =
                    self.members(&value)?.iter().map(|shape| self.referenced(shape)).collect::<Result<_, _>>()?;
                let (component, min, max) = match parameter {
                    "and" => ("And", shapes.len(), shapes.len()),
                    "or" => ("Or", 1, shapes.len()),
                    _ => ("Xone", 1, 1),
                };
                Each(component, Test::Conforms { shapes, min, max })
            }
            "minCount" => Constraint::MinCount(count(&value)?),
            "maxCount" => Constraint::MaxCount(count(&value)?),
            "uniqueLang" if is_true(&value)? => Constraint::UniqueLang,
            "hasValue" => Constraint::HasValue(value),
            "equals" => Constraint::Equals(iri(&value)?),
            "disjoint" => Constraint::Disjoint(iri(&value)?),
            "lessThan" => Constraint::LessThan { other: iri(&value)?, or_equal: false },
            "lessThanOrEquals" => Constraint::LessThan { other: iri(&value)?, or_equal: true },
            "property" => Constraint::Property(self.referenced(&value)?),
            _ => return Ok(None),
        }))
    }

    fn pattern(&self, node: &Term, pattern: &str) -> Result<Constraint, ShapeError> {
        let known = |flags: &str| flags.chars().all(|flag| "imsxq".contains(flag)).then(|| flags.to_owned());
        let flags = self
            .optional(node, "flags", |flags| known(text(flags)?).ok_or("holds a letter other than i, m, s, x and q"))?;
        let has = |flag| flags.as_ref().is_some_and(|flags| flags.contains(flag));
        let mut builder = RegexBuilder::new(&if has('q') { regex::escape(pattern) } else { pattern.into() });
        builder
            .case_insensitive(has('i'))
            .multi_line(has('m'))
            .dot_matches_new_line(has('s'))
            .ignore_whitespace(has('x'));
        let regex =
            builder.build().map_err(|_| fault(node, "pattern", "is not a regular expression that can be run"))?;
        Ok(Constraint::Each("Pattern", Test::Pattern(regex)))
    }

    fn closed(&self, node: &Term) -> Result<Constraint, ShapeError> {
        let ignored = self.optional(node, "ignoredProperties", |head| self.members(head))?.unwrap_or_default();
        let declared = self.values(node, "property").into_iter().flat_map(|property| self.values(&property, "path"));
        Ok(Constraint::Closed(declared.chain(ignored).filter_map(|predicate| predicate.try_into().ok()).collect()))
    }

    fn qualified(&mut self, node: &Term, shape: &Term) -> Result<Constraint, ShapeError> {
        let mut siblings = Vec::new();
        if self.optional(node, "qualifiedValueShapesDisjoint", is_true)? == Some(true) {
            let parents = self.graph.subjects(sh("property").as_ref(), node);
            let properties = parents.iter().flat_map(|parent| self.values(parent, "property"));
            siblings.extend(properties.flat_map(|property| self.values(&property, "qualifiedValueShape")));
        }
        Ok(Constraint::Qualified {
            shape: self.referenced(shape).map_err(|problem| fault(node, "qualifiedValueShape", problem))?,
            siblings: siblings.iter().filter(|sibling| *sibling != shape).map(|sibling| self.id(sibling)).collect(),
            min: self.optional(node, "qualifiedMinCount", count)?,
            max: self.optional(node, "qualifiedMaxCount", count)?,
        })
    }
}
