//! Short ways to write SPARQL algebra.

use itertools::Itertools;
use oxrdf::{Literal, NamedNodeRef, Variable};
use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

/// Stands for `null` where SPARQL needs a term. No triple holds it.
pub const NULL: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:x-cypher:null");

pub fn null_node() -> Expression {
    NULL.into_owned().into()
}

/// `null` is SPARQL's error, which spreads through operators and three-valued logic in the same way.
pub fn null() -> Expression {
    Expression::Coalesce(Vec::new())
}

pub fn constant(value: impl Into<Literal>) -> Expression {
    Expression::Literal(value.into())
}

pub fn call<const N: usize>(function: Function, arguments: [Expression; N]) -> Expression {
    Expression::FunctionCall(function, arguments.into())
}

pub fn cast(datatype: NamedNodeRef<'_>, value: Expression) -> Expression {
    call(Function::Custom(datatype.into()), [value])
}

pub fn binary(
    operator: fn(Box<Expression>, Box<Expression>) -> Expression,
    left: Expression,
    right: Expression,
) -> Expression {
    operator(Box::new(left), Box::new(right))
}

pub fn not(value: Expression) -> Expression {
    Expression::Not(Box::new(value))
}

pub fn all(conditions: impl IntoIterator<Item = Expression>) -> Expression {
    // As a balanced tree, which stays shallow.
    conditions.into_iter().tree_reduce(|left, right| binary(Expression::And, left, right)).unwrap_or(constant(true))
}

pub fn choose(condition: Expression, then: Expression, otherwise: Expression) -> Expression {
    Expression::If(Box::new(condition), Box::new(then), Box::new(otherwise))
}

/// The condition, with `null` taken as false.
pub fn holds(condition: Expression) -> Expression {
    Expression::Coalesce(vec![condition, constant(false)])
}

pub fn replace(text: Expression, pattern: &str, replacement: &str) -> Expression {
    call(Function::Replace, [text, constant(pattern), constant(replacement)])
}

pub fn triple(
    subject: &Variable,
    predicate: impl Into<NamedNodePattern>,
    object: impl Into<TermPattern>,
) -> GraphPattern {
    let triple = TriplePattern { subject: subject.clone().into(), predicate: predicate.into(), object: object.into() };
    GraphPattern::Bgp { patterns: vec![triple] }
}

pub fn join(left: GraphPattern, right: GraphPattern) -> GraphPattern {
    use GraphPattern::Bgp;
    match (left, right) {
        (Bgp { patterns: mut first }, Bgp { patterns: second }) => {
            first.extend(second);
            Bgp { patterns: first }
        }
        (Bgp { patterns }, other) | (other, Bgp { patterns }) if patterns.is_empty() => other,
        (left, right) => GraphPattern::Join { left: Box::new(left), right: Box::new(right) },
    }
}

pub fn optional(left: GraphPattern, right: GraphPattern) -> GraphPattern {
    GraphPattern::LeftJoin { left: Box::new(left), right: Box::new(right), expression: None }
}

pub fn union(branches: impl IntoIterator<Item = GraphPattern>) -> GraphPattern {
    let joined =
        branches.into_iter().reduce(|left, right| GraphPattern::Union { left: left.into(), right: right.into() });
    joined.unwrap_or_else(|| filter(GraphPattern::default(), constant(false)))
}

pub fn filter(inner: GraphPattern, expr: Expression) -> GraphPattern {
    if expr == constant(true) { inner } else { GraphPattern::Filter { expr, inner: Box::new(inner) } }
}

pub fn extend(inner: GraphPattern, variable: &Variable, expression: Expression) -> GraphPattern {
    GraphPattern::Extend { inner: Box::new(inner), variable: variable.clone(), expression }
}

pub fn project(inner: GraphPattern, variables: Vec<Variable>) -> GraphPattern {
    GraphPattern::Project { inner: Box::new(inner), variables }
}

pub fn distinct(inner: GraphPattern) -> GraphPattern {
    GraphPattern::Distinct { inner: Box::new(inner) }
}
