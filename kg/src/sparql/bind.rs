//! Parameters, put into the algebra as values. No text is ever spliced.

use std::cell::Cell;
use std::mem::take;

use oxrdf::{Literal, Variable};
use spargebra::algebra::{Expression, GraphPattern};
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern, TriplePattern};

use super::QueryError;
use super::tree::Node;

/// One parameter. Its values are one, or any number where it stands only in `IN` lists.
pub(super) struct Binding<'a> {
    pub variable: &'a Variable,
    pub values: &'a [GroundTerm],
    /// The bytes that its copies take so far.
    pub copied: Cell<usize>,
}

const MAX_COPIED_BYTES: usize = 32 << 20;

fn expression(value: &GroundTerm) -> Expression {
    match value {
        GroundTerm::NamedNode(node) => node.clone().into(),
        GroundTerm::Literal(literal) => literal.clone().into(),
    }
}

impl Binding<'_> {
    fn misused(&self, how: &str) -> QueryError {
        QueryError::Unsupported(format!("the parameter ${} {how}", self.variable.as_str()))
    }

    /// The values, for one more place in the query.
    fn copy(&self) -> Result<&[GroundTerm], QueryError> {
        let length = |value: &GroundTerm| match value {
            GroundTerm::NamedNode(node) => node.as_str().len(),
            GroundTerm::Literal(literal) => literal.value().len(),
        };
        self.copied.update(|bytes| bytes + self.values.iter().map(|value| 128 + length(value)).sum::<usize>());
        if self.copied.get() > MAX_COPIED_BYTES {
            return Err(QueryError::TooLarge(format!(
                "the copies of {} pass {} MiB",
                self.variable,
                MAX_COPIED_BYTES >> 20
            )));
        }
        Ok(self.values)
    }

    fn single(&self) -> Result<&GroundTerm, QueryError> {
        match self.copy()? {
            [value] => Ok(value),
            _ => Err(self.misused("is a list, which can stand only in IN (…)")),
        }
    }

    fn term(&self, term: &mut TermPattern) -> Result<(), QueryError> {
        if matches!(term, TermPattern::Variable(variable) if variable == self.variable) {
            *term = match self.single()?.clone() {
                GroundTerm::NamedNode(node) => node.into(),
                GroundTerm::Literal(literal) => literal.into(),
            };
        }
        Ok(())
    }

    fn name(&self, name: &mut NamedNodePattern) -> Result<(), QueryError> {
        if matches!(name, NamedNodePattern::Variable(variable) if variable == self.variable) {
            let GroundTerm::NamedNode(node) = self.single()? else { return Err(self.misused("must be an IRI")) };
            *name = node.clone().into();
        }
        Ok(())
    }

    pub fn triples(&self, triples: &mut [TriplePattern]) -> Result<(), QueryError> {
        triples.iter_mut().try_for_each(|triple| {
            self.term(&mut triple.subject).and(self.name(&mut triple.predicate)).and(self.term(&mut triple.object))
        })
    }

    pub fn pattern(&self, pattern: &mut GraphPattern) -> Result<(), QueryError> {
        let is_parameter = |item: &Expression| matches!(item, Expression::Variable(name) if name == self.variable);
        Node::Pattern(pattern).walk(&mut |node| {
            if let Node::Expression(Expression::In(_, list)) = node
                && list.iter().any(is_parameter)
            {
                list.retain(|item| !is_parameter(item));
                list.extend(self.copy()?.iter().map(expression));
            }
            Ok::<_, QueryError>(())
        })?;
        Node::Pattern(pattern).walk(&mut |node| {
            match node {
                Node::Expression(item) if is_parameter(item) => *item = expression(self.single()?),
                Node::Expression(item) => {
                    if matches!(item, Expression::Bound(name) if name == self.variable) {
                        *item = Literal::from(true).into();
                    }
                }
                Node::Pattern(pattern) => self.node(pattern)?,
            }
            Ok(())
        })
    }

    fn node(&self, pattern: &mut GraphPattern) -> Result<(), QueryError> {
        match pattern {
            GraphPattern::Bgp { patterns } => self.triples(patterns),
            GraphPattern::Path { subject, object, .. } => self.term(subject).and(self.term(object)),
            GraphPattern::Graph { name, .. } => self.name(name),
            GraphPattern::Extend { variable, .. } if variable == self.variable => Err(self.misused("is assigned to")),
            GraphPattern::Values { variables, .. } if variables.contains(self.variable) => {
                Err(self.misused("is assigned to"))
            }
            GraphPattern::Project { inner, variables } if variables.contains(self.variable) => {
                let (variable, expression) = (self.variable.clone(), expression(self.single()?));
                **inner = GraphPattern::Extend { inner: take(inner), variable, expression };
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
