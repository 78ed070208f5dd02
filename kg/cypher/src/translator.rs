//! The state of a translation: the pattern so far, and what each name stands for.

use std::collections::BTreeMap;
use std::mem::take;

use jiff::ZonedDateTime;
use open_cypher::ast::Name;
use open_cypher::{Span, Token, TokenKind};
use oxrdf::Variable;
use spargebra::algebra::{Expression, GraphPattern, OrderExpression};

use crate::algebra::{extend, filter, join, null_node};
use crate::{Kind, Parameter, Result, Schema, refuse};

/// An expression that gives one term, or none for `null`.
#[derive(Clone, Debug)]
pub struct Scalar {
    pub expression: Expression,
    pub kind: Kind,
}

impl Scalar {
    pub fn new(expression: impl Into<Expression>, kind: Kind) -> Self {
        Self { expression: expression.into(), kind }
    }
}

/// One matched relationship. Its first three variables together identify it.
#[derive(Clone, Debug)]
pub struct Relationship {
    pub start: Variable,
    /// The predicate of a plain relationship, or the node of one with properties.
    pub link: Variable,
    pub end: Variable,
    pub type_name: Variable,
    /// Whether every type that it may have is stored with a node of its own.
    pub is_edge: bool,
}

/// What a Cypher variable or expression stands for.
#[derive(Clone, Debug)]
pub enum Value {
    Scalar(Scalar),
    /// `nullable` if it comes from an `OPTIONAL MATCH`.
    Node {
        variable: Variable,
        nullable: bool,
    },
    Relationship(Relationship),
    /// A named path, of which only the length is known.
    Path {
        length: Variable,
    },
}

/// What changes from clause to clause.
#[derive(Clone, Default)]
pub struct Scope {
    pub names: BTreeMap<String, Value>,
    /// Expressions whose value is at hand, by their [`Translator::spelling`]: grouping keys and aggregates.
    pub known: BTreeMap<String, Value>,
    /// Properties that the pattern has already read, by node and name.
    pub properties: BTreeMap<(Variable, String), Scalar>,
    /// The order that the last `WITH` gave the rows.
    pub order: Vec<OrderExpression>,
    /// Why the rows' multiplicities are wrong, if they are: only a `DISTINCT` may follow.
    pub inexact: Option<Span>,
}

pub struct Translator<'a> {
    pub text: &'a str,
    tokens: &'a [Token],
    pub schema: &'a Schema,
    pub parameters: &'a BTreeMap<String, Parameter>,
    pub now: &'a ZonedDateTime,
    pub pattern: GraphPattern,
    pub scope: Scope,
    /// Begins our own variables, and no column's name.
    prefix: String,
    variables: usize,
    pub hops: usize,
    /// List items and bytes that parameters and ranges have put into the query.
    pub supplied: usize,
}

impl<'a> Translator<'a> {
    pub fn new(
        text: &'a str,
        tokens: &'a [Token],
        schema: &'a Schema,
        parameters: &'a BTreeMap<String, Parameter>,
        now: &'a ZonedDateTime,
    ) -> Self {
        let prefix =
            (0..).map(|number| format!("v{number}_")).find(|prefix| !text.contains(prefix)).unwrap_or_default();
        Self {
            text,
            tokens,
            schema,
            parameters,
            now,
            pattern: GraphPattern::default(),
            scope: Scope::default(),
            prefix,
            variables: 0,
            hops: 0,
            supplied: 0,
        }
    }

    pub fn fresh(&mut self) -> Variable {
        self.variables += 1;
        Variable::new_unchecked(format!("{}{}", self.prefix, self.variables))
    }

    /// A stretch of the query without its spacing, by which a repeated expression is recognised.
    pub fn spelling(&self, span: Span) -> String {
        let tokens = &self.tokens[self.tokens.partition_point(|token| token.span.start < span.start)..];
        let tokens = &tokens[..tokens.partition_point(|token| token.span.end <= span.end)];
        let word = |(at, token): (usize, &Token)| {
            let text = token.text(self.text).unwrap_or_default();
            let is_call = tokens.get(at + 1).is_some_and(|next| next.kind == TokenKind::LeftParen);
            if is_call { text.to_lowercase() } else { text.to_owned() }
        };
        tokens.iter().enumerate().map(word).collect::<Vec<_>>().join(" ")
    }

    pub fn lookup(&self, name: &Name) -> Result<Value> {
        match self.scope.names.get(&name.kind.text) {
            Some(value) => Ok(value.clone()),
            None => refuse(name.span, format!("the variable {} is not defined here", name.kind.text)),
        }
    }

    pub fn declare(&mut self, name: &Name, value: Value) -> Result<()> {
        match self.scope.names.insert(name.kind.text.clone(), value) {
            Some(_) => refuse(name.span, format!("the variable {} is already defined", name.kind.text)),
            None => Ok(()),
        }
    }

    /// A variable with an expression's value, so that the expression need not be repeated.
    pub fn bind(&mut self, expression: Expression) -> Variable {
        if let Expression::Variable(variable) = expression {
            return variable;
        }
        let variable = self.fresh();
        self.pattern = extend(take(&mut self.pattern), &variable, expression);
        variable
    }

    /// The expression, made cheap to repeat.
    pub fn share(&mut self, expression: Expression) -> Expression {
        match expression {
            Expression::Literal(_) | Expression::NamedNode(_) => expression,
            _ => self.bind(expression).into(),
        }
    }

    /// A variable to join on. In SPARQL an unbound one would match everything, where `null` matches nothing.
    pub fn key(&mut self, variable: &Variable, nullable: bool) -> Variable {
        if nullable {
            self.bind(Expression::Coalesce(vec![variable.clone().into(), null_node()]))
        } else {
            variable.clone()
        }
    }

    pub fn join(&mut self, pattern: GraphPattern) {
        self.pattern = join(take(&mut self.pattern), pattern);
    }

    pub fn filter(&mut self, condition: Expression) {
        self.pattern = filter(take(&mut self.pattern), condition);
    }

    /// Translates into a pattern of its own, which sees the variables so far. Returns it with the scope at its end.
    pub fn nested(&mut self, translate: impl FnOnce(&mut Self) -> Result<()>) -> Result<(GraphPattern, Scope)> {
        let (pattern, scope) = (take(&mut self.pattern), self.scope.clone());
        translate(self)?;
        Ok((std::mem::replace(&mut self.pattern, pattern), std::mem::replace(&mut self.scope, scope)))
    }
}
