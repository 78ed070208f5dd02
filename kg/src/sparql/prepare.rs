//! Rewrites that keep a query's meaning, and make spareval's evaluation of it right, bounded and quick.

use std::convert::Infallible;
use std::mem::take;

use oxrdf::{Literal, NamedNodeRef, Term, Variable};
use oxsdatatypes::DateTime;
use spareval::QueryEvaluator;
use spargebra::algebra::{AggregateExpression, AggregateFunction, Expression, Function, GraphPattern};
use spargebra::term::TermPattern;

use super::dataset::Terms;
use super::limits;
use super::tree::Node;
use crate::lexical_form;

/// Returns its first argument, and charges the meter for the text of all.
const KEPT: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:x-kg:kept");
/// Returns its first argument, if there is room for a copy of the second at each of its bytes.
const MULTIPLIED: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:x-kg:multiplied");

/// A `VALUES` block longer than this is joined by hashing. The optimiser would read it again for every row.
const SHORT_VALUES: usize = 16;

pub(super) fn evaluator() -> QueryEvaluator {
    fn length(term: &Term) -> usize {
        lexical_form(term.as_ref()).len()
    }
    QueryEvaluator::new()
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

fn wrap(expression: &mut Expression, function: NamedNodeRef<'_>, second: Option<Expression>) {
    let first = std::mem::replace(expression, Literal::from(false).into());
    *expression =
        Expression::FunctionCall(Function::Custom(function.into()), [first].into_iter().chain(second).collect());
}

fn prepare_expression(expression: &mut Expression, now: &mut Option<DateTime>) {
    match expression {
        // The optimiser reorders the operands of `+`, and only a date plus a duration is defined, not the reverse.
        Expression::Add(left, right) => {
            *expression = Expression::Subtract(left.clone(), Box::new(Expression::UnaryMinus(right.clone())));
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
        GraphPattern::Group { aggregates, .. } => {
            for (_, aggregate) in aggregates {
                if let AggregateExpression::FunctionCall {
                    name: AggregateFunction::GroupConcat { separator },
                    expr,
                    ..
                } = aggregate
                {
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
