//! Rewrites that keep a query's meaning, and make spareval's evaluation of it right, bounded and quick.

use std::convert::Infallible;
use std::mem::take;

use oxrdf::{Literal, NamedNodeRef, Term, Variable};
use oxsdatatypes::DateTime;
use spareval::QueryEvaluator;
use spargebra::algebra::{
    AggregateExpression, AggregateFunction, Expression, Function, GraphPattern, OrderExpression,
    PropertyPathExpression as Path,
};
use spargebra::term::{NamedNodePattern, TermPattern};

use super::dataset::Terms;
use super::tree::Node;
use super::{limits, order};
use crate::lexical_form;

/// Returns its first argument, and charges the meter for the text of all.
const KEPT: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:x-kg:kept");
/// Returns its first argument, if there is room for a copy of the second at each of its bytes.
const MULTIPLIED: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:x-kg:multiplied");

/// The [`order::kind`] of its argument.
const KIND: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:x-kg:kind");

/// A `VALUES` block longer than this is joined by hashing. The optimiser would read it again for every row.
const SHORT_VALUES: usize = 16;

pub(super) fn evaluator() -> QueryEvaluator {
    fn length(term: &Term) -> usize {
        lexical_form(term.as_ref()).len()
    }
    QueryEvaluator::new()
        .with_custom_function(KIND.into(), |arguments| {
            Some(Literal::from(order::kind(arguments.first()?.as_ref())).into())
        })
        .with_custom_function(KEPT.into(), |arguments| {
            limits::charge(arguments.iter().map(length).sum());
            arguments.first().cloned()
        })
        .with_custom_function(MULTIPLIED.into(), |arguments| {
            if arguments.iter().map(|term| length(term) + 1).fold(1, usize::saturating_mul) > limits::room() {
                limits::out_of_memory();
            }
            arguments.first().cloned()
        })
}

fn taken(expression: &mut Expression) -> Expression {
    std::mem::replace(expression, Expression::Coalesce(Vec::new()))
}

fn wrap(expression: &mut Expression, function: NamedNodeRef<'_>, second: Option<Expression>) {
    let first = taken(expression);
    *expression =
        Expression::FunctionCall(Function::Custom(function.into()), [first].into_iter().chain(second).collect());
}

fn prepare_expression(expression: &mut Expression, now: &mut Option<DateTime>) {
    match expression {
        // The optimiser reorders the operands of `+`, and only a date plus a duration is defined, not the reverse.
        Expression::Add(left, right) => {
            let (left, right) = (Box::new(taken(left)), Box::new(taken(right)));
            *expression = Expression::Subtract(left, Box::new(Expression::UnaryMinus(right)));
        }
        // Parts of a query may be evaluated apart, and all must see the same instant.
        Expression::FunctionCall(Function::Now, _) => {
            *expression = Literal::from(*now.get_or_insert_with(DateTime::now)).into();
        }
        Expression::FunctionCall(Function::Concat, parts) => {
            let computed = parts.iter_mut().filter(|part| !matches!(part, Expression::Literal(_)));
            computed.for_each(|part| wrap(part, KEPT, None));
        }
        Expression::FunctionCall(Function::Replace, arguments) => {
            if let [text, _, replacement, ..] = &mut arguments[..] {
                wrap(text, MULTIPLIED, Some(replacement.clone()));
            }
        }
        _ => {}
    }
}

/// Whether every solution binds some variable.
fn always_binds(pattern: &GraphPattern) -> bool {
    use GraphPattern as P;
    let is_free = |term: &TermPattern| matches!(term, TermPattern::Variable(_) | TermPattern::BlankNode(_));
    match pattern {
        P::Bgp { patterns } => patterns.iter().any(|triple| is_free(&triple.subject) || is_free(&triple.object)),
        P::Path { subject, object, .. } => is_free(subject) || is_free(object),
        P::Values { bindings, .. } => bindings.iter().all(|row| row.iter().any(Option::is_some)),
        P::Union { left, right } => always_binds(left) && always_binds(right),
        P::Join { .. } | P::LeftJoin { .. } | P::Lateral { .. } => true,
        P::Filter { inner, .. } | P::Graph { inner, .. } | P::Extend { inner, .. } | P::Minus { left: inner, .. } => {
            always_binds(inner)
        }
        _ => false,
    }
}

/// For a pattern that spareval is to evaluate: sorts by each key's kind first, and reads a computed key only once.
pub(super) fn make_sorts_total(pattern: &mut GraphPattern) {
    let mut computed = 0;
    let Ok(()) = Node::Pattern(pattern).walk(&mut |node| {
        if let Node::Pattern(GraphPattern::OrderBy { inner, expression: keys }) = node {
            for mut key in take(keys) {
                let (OrderExpression::Asc(value) | OrderExpression::Desc(value)) = &mut key;
                if !matches!(value, Expression::Variable(_)) {
                    computed += 1;
                    let variable = Variable::new_unchecked(format!("sort key {computed}"));
                    let expression = std::mem::replace(value, variable.clone().into());
                    **inner = GraphPattern::Extend { inner: take(inner), variable, expression };
                }
                let mut by_kind = key.clone();
                let (OrderExpression::Asc(value) | OrderExpression::Desc(value)) = &mut by_kind;
                wrap(value, KIND, None);
                keys.extend([by_kind, key]);
            }
        }
        Ok::<_, Infallible>(())
    });
}

/// As a balanced tree, which stays shallow.
fn union(mut branches: Vec<GraphPattern>) -> GraphPattern {
    if branches.len() <= 1 {
        return branches.pop().unwrap_or(GraphPattern::Values { variables: Vec::new(), bindings: Vec::new() });
    }
    let right = Box::new(union(branches.split_off(branches.len() / 2)));
    GraphPattern::Union { left: Box::new(union(branches)), right }
}

/// `GRAPH ?name { inner }` spelt out for each graph, if spareval's way would be wrong. It only adds `?name` to each
/// triple pattern, which a subquery hides, `MINUS` takes for a shared variable, and `VALUES` lacks.
fn graph_by_graph(name: &Variable, inner: &mut GraphPattern, terms: &Terms<'_>) -> Option<GraphPattern> {
    let (mut needed, mut size) = (false, 0);
    let Ok(()) = Node::Pattern(inner).walk(&mut |node| {
        use GraphPattern::{Minus, Project, Values};
        needed |= matches!(node, Node::Pattern(Project { .. } | Minus { .. } | Values { .. }));
        size += 1024 + if let Node::Pattern(Values { bindings, .. }) = node { 256 * bindings.len() } else { 0 };
        Ok::<_, Infallible>(())
    });
    let branch = |graph: crate::TermId| {
        limits::charge(size);
        let graph = terms.iri_or_stand_in(graph.0);
        let left = Box::new(GraphPattern::Values {
            variables: vec![name.clone()],
            bindings: vec![vec![Some(graph.clone().into())]],
        });
        GraphPattern::Join {
            left,
            right: Box::new(GraphPattern::Graph { name: graph.into(), inner: Box::new(inner.clone()) }),
        }
    };
    needed.then(|| union(terms.view.graphs().map(branch).collect()))
}

fn prepare_pattern(pattern: &mut GraphPattern, terms: &Terms<'_>, markers: &mut usize) {
    match pattern {
        // The optimiser has no statistics, and among patterns that look alike it takes the first.
        GraphPattern::Bgp { patterns } if patterns.len() > 1 => {
            patterns.sort_by_cached_key(|triple| terms.estimate(triple));
        }
        GraphPattern::Join { left, right }
        | GraphPattern::LeftJoin { left, right, .. }
        | GraphPattern::Lateral { left, right } => {
            for side in [left, right] {
                if !always_binds(side) && !matches!(**side, GraphPattern::Bgp { .. }) {
                    // A product of rows that hold no term would never report to the meter.
                    *markers += 1;
                    let variable = Variable::new_unchecked(format!("marker {markers}"));
                    **side =
                        GraphPattern::Extend { inner: take(side), variable, expression: Literal::from(true).into() };
                } else if let GraphPattern::Values { bindings, .. } = &**side
                    && bindings.len() > SHORT_VALUES
                {
                    let length = Some(bindings.len());
                    **side = GraphPattern::Slice { inner: take(side), start: 0, length };
                }
            }
        }
        GraphPattern::Graph { name: NamedNodePattern::Variable(name), inner } => {
            if let Some(by_graph) = graph_by_graph(name, inner, terms) {
                *pattern = by_graph;
            }
        }
        // spareval finds no path of length zero from a term that is in no triple.
        GraphPattern::Path { subject, path: Path::ZeroOrMore(_) | Path::ZeroOrOne(_), object } => {
            let (variables, row, node) = match (&*subject, &*object) {
                (TermPattern::NamedNode(node), TermPattern::Variable(other))
                | (TermPattern::Variable(other), TermPattern::NamedNode(node)) => {
                    (vec![other.clone()], vec![Some(node.clone().into())], node)
                }
                (TermPattern::NamedNode(node), TermPattern::NamedNode(other)) if node == other => {
                    (vec![], vec![], node)
                }
                _ => return,
            };
            let id = Some(terms.id(node.into()));
            if terms.view.matches([id, None, None]).chain(terms.view.matches([None, None, id])).next().is_none() {
                let itself = GraphPattern::Values { variables, bindings: vec![row] };
                *pattern = GraphPattern::Distinct { inner: Box::new(union(vec![itself, take(pattern)])) };
            }
        }
        GraphPattern::Group { aggregates, .. } => {
            for (_, aggregate) in aggregates {
                if let AggregateExpression::FunctionCall {
                    name: AggregateFunction::GroupConcat { separator },
                    expr,
                    ..
                } = aggregate
                {
                    // spareval would keep a language tag, and fail on anything but text.
                    *expr = Expression::FunctionCall(Function::Str, vec![taken(expr)]);
                    wrap(expr, KEPT, separator.clone().map(|separator| Literal::from(separator).into()));
                }
            }
        }
        _ => {}
    }
}

pub(super) fn prepare(pattern: &mut GraphPattern, terms: &Terms<'_>) {
    let (mut now, mut markers) = (None, 0);
    let Ok(()) = Node::Pattern(pattern).walk(&mut |node| {
        match node {
            Node::Pattern(pattern) => prepare_pattern(pattern, terms, &mut markers),
            Node::Expression(expression) => prepare_expression(expression, &mut now),
        }
        Ok::<_, Infallible>(())
    });
}
