//! Relationships, of fixed or variable length.
//!
//! Cypher gives a row for each path, and no path uses a relationship twice; a SPARQL path gives each end once. So a
//! variable length is spelt out as a union of fixed ones wherever it has a bound, written or found in the data.

use open_cypher::Span;
use open_cypher::ast::{QuantifierKind, RelationshipDirection, RelationshipPattern};
use oxrdf::Variable;
use spargebra::algebra::{Expression, Function, GraphPattern, PropertyPathExpression as Path};

use crate::algebra::{
    NULL, all, binary, call, choose, constant, extend, filter, holds, join, not, null, triple, union,
};
use crate::pattern::{Pending, alternatives, entries};
use crate::translator::{Relationship, Translator, Value};
use crate::{Link, RelationshipType, Result, refuse, unsupported};

/// The longest path that is spelt out.
const MAX_LENGTH: usize = 10;
/// Relationships in all the paths that one query spells out. Each pair may need a condition.
const MAX_HOPS: usize = 64;

/// One relationship pattern of a `MATCH`.
pub struct Step<'p, 'a> {
    pub pattern: &'p RelationshipPattern,
    pub span: Span,
    pub types: &'a [&'a RelationshipType],
    /// Whether another pattern of the `MATCH` could match the same relationship.
    pub rivalled: bool,
    /// Among the relationship patterns of the `MATCH`.
    pub position: usize,
}

/// A relationship that is bound when its step matches a path of a certain length.
pub struct Hop {
    relationship: Relationship,
    step: usize,
    length: usize,
}

impl Hop {
    pub fn all_different(hops: &[Self]) -> Vec<Expression> {
        let mut conditions = Vec::new();
        for (at, first) in hops.iter().enumerate() {
            for second in hops[..at].iter().filter(|it| it.step != first.step || it.length == first.length) {
                conditions.push(not(holds(first.relationship.same_as(&second.relationship))));
            }
        }
        conditions
    }
}

impl Relationship {
    pub fn same_as(&self, other: &Self) -> Expression {
        let pairs = [(&self.start, &other.start), (&self.link, &other.link), (&self.end, &other.end)];
        all(pairs.map(|(a, b)| binary(Expression::SameTerm, a.clone().into(), b.clone().into())))
    }
}

fn lengths(step: &Step<'_, '_>) -> Result<Option<(usize, Option<usize>)>> {
    let (legacy, modern) = (&step.pattern.legacy_quantifier, &step.pattern.graph_quantifier);
    let Some(quantifier) = legacy.as_ref().or(modern.as_ref()) else { return Ok(None) };
    let least = usize::from(legacy.is_some());
    let number = |text: &String| text.parse().or_else(|_| refuse(quantifier.span, format!("{text} is not a length")));
    Ok(Some(match &quantifier.kind {
        QuantifierKind::ZeroOrMore => (least, None),
        QuantifierKind::OneOrMore => (1, None),
        QuantifierKind::Optional => (0, Some(1)),
        QuantifierKind::Fixed(length) => (number(length)?, Some(number(length)?)),
        QuantifierKind::Range { lower, upper } => {
            (lower.as_ref().map_or(Ok(least), number)?, upper.as_ref().map(number).transpose()?)
        }
        _ => return unsupported(quantifier.span, "this quantifier"),
    }))
}

fn is_edge(types: &[&RelationshipType]) -> bool {
    types.iter().all(|it| matches!(it.link, Link::Edge(_)))
}

fn any_of(types: &[&RelationshipType]) -> Path {
    let path = |it: &&RelationshipType| match &it.link {
        Link::Triple { predicate, .. } => Path::NamedNode(predicate.clone()),
        Link::Edge(edge) => Path::Sequence(Box::new(edge.from.clone().into()), Box::new(edge.to.clone().into())),
    };
    let paths = types.iter().map(path).reduce(|a, b| Path::Alternative(Box::new(a), Box::new(b)));
    paths.unwrap_or(Path::NamedNode(NULL.into()))
}

fn is_node(variable: &Variable) -> Expression {
    not(call(Function::IsLiteral, [variable.clone().into()]))
}

impl<'a> Translator<'a> {
    pub fn types_of(&self, pattern: &RelationshipPattern) -> Result<Vec<&'a RelationshipType>> {
        let Some(labels) = &pattern.labels else { return Ok(self.schema.relationships().iter().collect()) };
        let mut types = Vec::new();
        for name in alternatives(labels)? {
            match self.schema.relationship(&name.kind.text) {
                Some(found) if types.contains(&found) => {}
                Some(found) => types.push(found),
                None => return refuse(name.span, format!("there is no relationship type {}", name.kind.text)),
            }
        }
        Ok(types)
    }

    /// Joins one step between two nodes, and returns the number of relationships in it if `measured`.
    pub fn relationship<'p>(
        &mut self,
        step: &Step<'p, '_>,
        [left, right]: [&Variable; 2],
        measured: bool,
        pending: &mut Pending<'p>,
    ) -> Result<Expression> {
        let pattern = step.pattern;
        let (ends, directed) = match pattern.direction.kind {
            RelationshipDirection::Right => ([left, right], true),
            RelationshipDirection::Left => ([right, left], true),
            _ => ([left, right], false),
        };
        let properties = entries(pattern.properties.as_deref())?;
        let is_read = pattern.variable.is_some() || !properties.is_empty() || pattern.where_clause.is_some();
        if let Some(lengths) = lengths(step)? {
            if is_read {
                return unsupported(step.span, "a variable, property or WHERE on a relationship of variable length");
            }
            return self.path(step, ends, directed, lengths, measured, pending);
        }
        self.count_hops(1, step.span)?;
        let relationship = (is_read || step.rivalled).then(|| self.new_relationship(step.types));
        let hop = self.hop(step.types, ends, directed, relationship.as_ref());
        self.join(hop);
        if let Some(relationship) = relationship {
            let value = Value::Relationship(relationship.clone());
            pending.properties.extend(properties.into_iter().map(|(name, wanted)| (value.clone(), name, wanted)));
            pending.conditions.extend(pattern.where_clause.as_deref());
            pattern.variable.iter().try_for_each(|name| self.declare(name, value.clone()))?;
            pending.hops.extend(step.rivalled.then_some(Hop { relationship, step: step.position, length: 1 }));
        }
        Ok(constant(1))
    }

    fn count_hops(&mut self, more: usize, span: Span) -> Result<()> {
        self.hops += more;
        if self.hops > MAX_HOPS {
            return refuse(span, format!("the query spells out more than {MAX_HOPS} relationships; shorten its paths"));
        }
        Ok(())
    }

    fn new_relationship(&mut self, types: &[&RelationshipType]) -> Relationship {
        let [start, link, end, type_name] = [(); 4].map(|()| self.fresh());
        Relationship { start, link, end, type_name, is_edge: is_edge(types) }
    }

    fn hop(
        &mut self,
        types: &[&RelationshipType],
        [a, b]: [&Variable; 2],
        directed: bool,
        relationship: Option<&Relationship>,
    ) -> GraphPattern {
        let forwards = self.arrow(types, [a, b], relationship);
        if directed {
            return forwards;
        }
        // A loop matches once.
        let is_loop = binary(Expression::SameTerm, a.clone().into(), b.clone().into());
        union([forwards, filter(self.arrow(types, [b, a], relationship), not(is_loop))])
    }

    fn arrow(
        &mut self,
        types: &[&RelationshipType],
        [start, end]: [&Variable; 2],
        relationship: Option<&Relationship>,
    ) -> GraphPattern {
        // Each way to match, with its link and its type's name.
        let mut branches: Vec<(GraphPattern, Expression, Expression)> = Vec::new();
        let mut plain = Vec::new();
        for it in types {
            match &it.link {
                Link::Triple { predicate, alone } => plain.push((predicate, *alone, constant(it.name.as_str()))),
                Link::Edge(edge) => {
                    let node = self.fresh();
                    let pattern = join(
                        triple(start, edge.from.clone(), node.clone()),
                        triple(&node, edge.to.clone(), end.clone()),
                    );
                    branches.push((pattern, node.into(), constant(it.name.as_str())));
                }
            }
        }
        if plain.len() <= 4 {
            for (predicate, alone, name) in plain {
                let pattern =
                    filter(triple(start, predicate.clone(), end.clone()), all((!alone).then(|| is_node(end))));
                branches.push((pattern, predicate.clone().into(), name));
            }
        } else {
            let variable = self.fresh();
            let link = Expression::from(variable.clone());
            let listed = Expression::In(Box::new(link.clone()), plain.iter().map(|it| it.0.clone().into()).collect());
            let names = plain.into_iter().map(|(predicate, _, name)| {
                choose(binary(Expression::SameTerm, link.clone(), predicate.clone().into()), name, null())
            });
            let name = Expression::Coalesce(names.collect());
            branches.push((filter(triple(start, variable, end.clone()), all([is_node(end), listed])), link, name));
        }
        union(branches.into_iter().map(|(pattern, link, name)| {
            let Some(it) = relationship else { return pattern };
            let values = [
                (&it.start, start.clone().into()),
                (&it.link, link),
                (&it.end, end.clone().into()),
                (&it.type_name, name),
            ];
            values.into_iter().fold(pattern, |pattern, (variable, value)| extend(pattern, variable, value))
        }))
    }

    fn path(
        &mut self,
        step: &Step<'_, '_>,
        [start, end]: [&Variable; 2],
        directed: bool,
        (least, most): (usize, Option<usize>),
        measured: bool,
        pending: &mut Pending<'_>,
    ) -> Result<Expression> {
        let longest = if directed { self.schema.longest_chain(step.types, MAX_LENGTH) } else { None };
        let Some(most) = most.into_iter().chain(longest).min().filter(|&most| most <= MAX_LENGTH) else {
            if most.is_some() || least > 1 || !directed || step.rivalled || measured {
                return unsupported(step.span, format!("a path that may be longer than {MAX_LENGTH} here"));
            }
            // The same pairs of ends as Cypher finds, but each once.
            let path = Box::new(any_of(step.types));
            let path = if least == 0 { Path::ZeroOrMore(path) } else { Path::OneOrMore(path) };
            let reached = GraphPattern::Path { subject: start.clone().into(), path, object: end.clone().into() };
            self.join(filter(reached, is_node(end)));
            self.scope.inexact = Some(step.span);
            return Ok(null());
        };
        self.count_hops((least..=most).sum(), step.span)?;
        let (counter, mut branches) = (self.fresh(), Vec::new());
        for length in least..=most {
            let mut branch = GraphPattern::default();
            let mut from = start.clone();
            for index in 1..=length {
                let to = if index == length { end.clone() } else { self.fresh() };
                // Arrows that form no cycle cannot repeat.
                let relationship = (step.rivalled || longest.is_none()).then(|| self.new_relationship(step.types));
                branch = join(branch, self.hop(step.types, [&from, &to], directed, relationship.as_ref()));
                pending.hops.extend(relationship.map(|relationship| Hop { relationship, step: step.position, length }));
                from = to;
            }
            if length == 0 {
                let stay = Path::ZeroOrOne(Box::new(any_of(&[])));
                let same = GraphPattern::Path { subject: start.clone().into(), path: stay, object: end.clone().into() };
                branch = filter(same, is_node(end));
            }
            branches.push(if measured { extend(branch, &counter, constant(length as i64)) } else { branch });
        }
        self.join(union(branches));
        Ok(counter.into())
    }
}
