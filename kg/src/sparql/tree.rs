//! Walks over the SPARQL algebra.

use oxrdf::{BlankNode, Variable};
use spargebra::algebra::{
    AggregateExpression, Expression, Function, GraphPattern, OrderExpression, PropertyPathExpression as Path,
};
use spargebra::term::{TermPattern, TriplePattern};

use super::QueryError;

/// A node of the algebra.
pub(super) enum Node<'a> {
    Pattern(&'a mut GraphPattern),
    Expression(&'a mut Expression),
}

fn pattern_children(pattern: &mut GraphPattern) -> Vec<Node<'_>> {
    use GraphPattern as P;
    use Node::{Expression as E, Pattern};
    match pattern {
        P::Bgp { .. } | P::Path { .. } | P::Values { .. } => Vec::new(),
        P::Join { left, right } | P::Lateral { left, right } | P::Union { left, right } | P::Minus { left, right } => {
            vec![Pattern(left), Pattern(right)]
        }
        P::LeftJoin { left, right, expression } => {
            [Pattern(left), Pattern(right)].into_iter().chain(expression.iter_mut().map(E)).collect()
        }
        P::Filter { expr: expression, inner } | P::Extend { inner, expression, .. } => {
            vec![Pattern(inner), E(expression)]
        }
        P::OrderBy { inner, expression } => {
            let keys = expression.iter_mut().map(|(OrderExpression::Asc(key) | OrderExpression::Desc(key))| E(key));
            keys.chain([Pattern(inner)]).collect()
        }
        P::Group { inner, aggregates, .. } => {
            let arguments = aggregates.iter_mut().filter_map(|(_, aggregate)| match aggregate {
                AggregateExpression::FunctionCall { expr, .. } => Some(E(expr)),
                AggregateExpression::CountSolutions { .. } => None,
            });
            arguments.chain([Pattern(inner)]).collect()
        }
        P::Graph { inner, .. }
        | P::Project { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Slice { inner, .. }
        | P::Service { inner, .. } => vec![Pattern(inner)],
    }
}

fn expression_children(expression: &mut Expression) -> Vec<Node<'_>> {
    use Expression as X;
    use Node::Expression as E;
    match expression {
        X::NamedNode(_) | X::Literal(_) | X::Variable(_) | X::Bound(_) => Vec::new(),
        X::Or(a, b)
        | X::And(a, b)
        | X::Equal(a, b)
        | X::SameTerm(a, b)
        | X::Greater(a, b)
        | X::GreaterOrEqual(a, b)
        | X::Less(a, b)
        | X::LessOrEqual(a, b)
        | X::Add(a, b)
        | X::Subtract(a, b)
        | X::Multiply(a, b)
        | X::Divide(a, b) => vec![E(a), E(b)],
        X::UnaryPlus(a) | X::UnaryMinus(a) | X::Not(a) => vec![E(a)],
        X::In(a, list) => list.iter_mut().map(E).chain([E(a)]).collect(),
        X::If(a, b, c) => vec![E(a), E(b), E(c)],
        X::Coalesce(list) | X::FunctionCall(_, list) => list.iter_mut().map(E).collect(),
        X::Exists(pattern) => vec![Node::Pattern(pattern)],
    }
}

impl Node<'_> {
    pub fn children(&mut self) -> Vec<Node<'_>> {
        match self {
            Self::Pattern(pattern) => pattern_children(pattern),
            Self::Expression(expression) => expression_children(expression),
        }
    }

    /// Visits every node after its children, so that what a visit puts in place is not visited.
    pub fn walk<E>(mut self, visit: &mut impl FnMut(Node<'_>) -> Result<(), E>) -> Result<(), E> {
        for child in self.children() {
            child.walk(visit)?;
        }
        visit(self)
    }
}

/// The variables that alone decide an expression's value; `None` if it reads the graph or gives fresh values.
pub(super) fn inputs(expression: &Expression) -> Option<Vec<Variable>> {
    use Function::{BNode, Rand, StrUuid, Uuid};
    let mut variables = Vec::new();
    let mut note = |node: Node<'_>| match node {
        Node::Pattern(_) | Node::Expression(Expression::FunctionCall(BNode | Rand | StrUuid | Uuid, _)) => Err(()),
        Node::Expression(Expression::Variable(variable) | Expression::Bound(variable)) => {
            if !variables.contains(variable) {
                variables.push(variable.clone());
            }
            Ok(())
        }
        Node::Expression(_) => Ok(()),
    };
    Node::Expression(&mut expression.clone()).walk(&mut note).ok()?;
    Some(variables)
}

/// A path as the unions and joins that define it. spareval would give the ends of `a|b` once, not once for each route.
fn unfold(subject: TermPattern, path: Path, object: TermPattern) -> GraphPattern {
    match path {
        Path::NamedNode(node) => {
            GraphPattern::Bgp { patterns: vec![TriplePattern { subject, predicate: node.into(), object }] }
        }
        Path::Reverse(path) => unfold(object, *path, subject),
        Path::Alternative(first, second) => {
            let left = Box::new(unfold(subject.clone(), *first, object.clone()));
            GraphPattern::Union { left, right: Box::new(unfold(subject, *second, object)) }
        }
        Path::Sequence(first, second) => {
            let middle = TermPattern::from(BlankNode::default());
            let left = Box::new(unfold(subject, *first, middle.clone()));
            GraphPattern::Join { left, right: Box::new(unfold(middle, *second, object)) }
        }
        path => GraphPattern::Path { subject, path, object },
    }
}

// The optimiser cannot be stopped. Its time grows with the fourth power of the patterns that are joined, and doubles
// with each nested OPTIONAL.
const MAX_PATTERNS: usize = 250;
const MAX_JOINED: usize = 80;
const MAX_NESTED_OPTIONALS: usize = 8;
/// In nodes, of which 64 bytes of text count as one.
const MAX_EXPANDED: usize = 500_000;

#[derive(Clone, Copy, Default)]
struct Size {
    depth: usize,
    patterns: usize,
    /// The most patterns that one solution must match.
    joined: usize,
    /// Once `IN` has a copy of its operand for each item, and `REPLACE` one of its replacement.
    expanded: usize,
}

fn measure(mut node: Node<'_>, optionals: usize) -> Result<Size, QueryError> {
    if let Node::Pattern(pattern) = &mut node
        && let GraphPattern::Path { subject, path, object } = pattern
    {
        **pattern = unfold(subject.clone(), path.clone(), object.clone());
    }
    let (patterns, text) = match &node {
        Node::Pattern(GraphPattern::Service { .. }) => {
            return Err(QueryError::Unsupported("SERVICE is refused: a query never reaches the network".into()));
        }
        Node::Pattern(GraphPattern::Bgp { patterns }) => (patterns.len().max(1), 0),
        Node::Pattern(GraphPattern::Path { .. } | GraphPattern::Values { .. }) => (1, 0),
        Node::Expression(Expression::Literal(literal)) => (0, literal.value().len()),
        _ => (0, 0),
    };
    let is_optional = matches!(node, Node::Pattern(GraphPattern::LeftJoin { .. }));
    let is_union = matches!(node, Node::Pattern(GraphPattern::Union { .. }));
    let (copied, copies) = match &node {
        Node::Expression(Expression::In(_, list)) => (list.len(), list.len()),
        Node::Expression(Expression::FunctionCall(Function::Replace, _)) => (2, 2),
        _ => (0, 1),
    };
    let mut size = Size { depth: patterns, patterns, joined: patterns, expanded: 1 + text / 64 };
    for (position, child) in node.children().into_iter().enumerate() {
        let child = measure(child, optionals + usize::from(is_optional && position == 1))?;
        size.depth = size.depth.max(child.depth + 1);
        size.patterns += child.patterns;
        size.joined = if is_union { size.joined.max(child.joined) } else { size.joined + child.joined };
        size.expanded =
            size.expanded.saturating_add(child.expanded.saturating_mul(if position == copied { copies } else { 1 }));
    }
    let excess = [
        (optionals, MAX_NESTED_OPTIONALS, "OPTIONALs inside one another"),
        (size.patterns, MAX_PATTERNS, "patterns"),
        (size.joined, MAX_JOINED, "patterns joined together"),
        (size.expanded, MAX_EXPANDED, "terms once its IN lists are spelt out"),
    ];
    match excess.into_iter().find(|(found, limit, _)| found > limit) {
        Some((_, limit, what)) => Err(QueryError::TooLarge(format!("it has more than {limit} {what}"))),
        None => Ok(size),
    }
}

/// Unfolds paths, refuses what is never evaluated, and returns a bound on the depth of the tree that will be.
pub(super) fn admit(pattern: &mut GraphPattern) -> Result<usize, QueryError> {
    measure(Node::Pattern(pattern), 0).map(|size| size.depth + size.joined)
}
