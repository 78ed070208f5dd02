//! Expressions: constants, variables, properties, lists and subqueries.

use std::mem::take;

use open_cypher::Span;
use open_cypher::ast::{
    CaseExpression, ClauseKind, Expr, ExprKind, IntegerRadix, IsPredicate, LiteralKind, Name, ParameterName, QueryKind,
    SubqueryExpression, SubqueryExpressionKind,
};
use oxrdf::{Literal, Variable};
use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::term::GroundTerm;

use crate::algebra::{all, binary, call, choose, constant, filter, holds, not, null, optional, triple};
use crate::function::name_of;
use crate::translator::{Scalar, Translator, Value};
use crate::{Kind, Parameter, Property, Result, refuse, unsupported};

/// The property that every node has: its IRI.
pub const IRI_PROPERTY: &str = "iri";

/// What parameters and ranges may put into one query, in list items, of which 64 bytes of text count as one.
const MAX_SUPPLIED: usize = 100_000;

/// The items of a list.
pub enum Items {
    /// `null` in place of the list, which is not the empty list.
    Null,
    Written(Vec<Scalar>),
    /// The values of a list property, one for each solution of the pattern.
    Stored {
        values: GraphPattern,
        item: Scalar,
    },
}

fn scalar_of(term: &GroundTerm) -> Scalar {
    match term {
        GroundTerm::NamedNode(node) => Scalar::new(node.clone(), Kind::Node),
        GroundTerm::Literal(literal) => Scalar::new(literal.clone(), Kind::of(literal.datatype())),
    }
}

fn literal(literal: &LiteralKind, span: Span) -> Result<Scalar> {
    let value = match literal {
        LiteralKind::Null => return Ok(Scalar::new(null(), Kind::Null)),
        LiteralKind::Boolean(value) => Some(Literal::from(*value)),
        LiteralKind::String(text) => Some(text.value.as_str().into()),
        LiteralKind::Float(number) => number.text.replace('_', "").parse::<f64>().ok().map(Literal::from),
        LiteralKind::Integer(number) => {
            let digits = number.text.to_lowercase().replace('_', "").replace("0x", "").replace("0o", "");
            let radix = match number.radix {
                IntegerRadix::Hexadecimal => 16,
                IntegerRadix::Octal => 8,
                _ => 10,
            };
            i64::from_str_radix(&digits, radix).ok().map(Literal::from)
        }
        _ => return unsupported(span, "this literal"),
    };
    value.map_or_else(|| refuse(span, "the number is out of range"), |value| Ok(scalar_of(&value.into())))
}

impl<'a> Translator<'a> {
    pub fn value(&mut self, expression: &Expr) -> Result<Value> {
        let span = expression.span;
        if !self.scope.known.is_empty()
            && !matches!(expression.kind, ExprKind::Literal(_) | ExprKind::Parameter(_))
            && let Some(value) = self.scope.known.get(&self.spelling(span))
        {
            return Ok(value.clone());
        }
        let boolean = |condition: Expression| Scalar::new(condition, Kind::Boolean);
        Ok(Value::Scalar(match &expression.kind {
            ExprKind::Variable(name) => return self.lookup(name),
            ExprKind::Parenthesized(inner) => return self.value(inner),
            ExprKind::Literal(value) => literal(&value.kind, span)?,
            ExprKind::Parameter(parameter) => match self.parameter(&parameter.name, span)? {
                Parameter::Null => Scalar::new(null(), Kind::Null),
                Parameter::Value(term) => self.in_zone(scalar_of(term)),
                Parameter::List(_) => return unsupported(span, "a list outside IN, UNWIND and size()"),
            },
            ExprKind::Property { expression, key } => {
                let owner = self.value(expression)?;
                self.property(owner, key)?
            }
            ExprKind::Unary { operator, operand } => self.unary(operator.kind, operand)?,
            ExprKind::Binary { left, operator, right } => self.binary(left, operator, right)?,
            ExprKind::Is { expression, negated, predicate } => {
                let condition = self.is(expression, predicate, span)?;
                boolean(if *negated { not(condition) } else { condition })
            }
            ExprKind::Function(function) => self.function(function, span)?,
            ExprKind::Case(case) => self.case(case)?,
            ExprKind::Pattern(pattern) => boolean(self.exists(|this| {
                let keys = this.keys_for(pattern);
                this.match_pattern(pattern, &keys).map(drop)
            })?),
            ExprKind::Subquery(subquery) => boolean(self.subquery(subquery)?),
            ExprKind::List(_) => return unsupported(span, "a list outside IN, UNWIND and size()"),
            ExprKind::Map(_) | ExprKind::MapProjection(_) => return unsupported(span, "a map"),
            ExprKind::Index { .. } | ExprKind::DynamicProperty { .. } | ExprKind::Slice { .. } => {
                return unsupported(span, "indexing with […]");
            }
            ExprKind::ListComprehension(_) => return unsupported(span, "a list comprehension"),
            ExprKind::PatternComprehension(_) => return unsupported(span, "a pattern comprehension"),
            ExprKind::Reduce(_) => return unsupported(span, "reduce()"),
            ExprKind::QuantifiedPredicate(it) => {
                return unsupported(span, format!("{}()", self.spelling(it.kind.span)));
            }
            _ => return unsupported(span, self.spelling(span)),
        }))
    }

    pub fn scalar(&mut self, expression: &Expr) -> Result<Scalar> {
        let value = self.value(expression)?;
        self.as_scalar(value, expression.span)
    }

    /// A node is its IRI, and a relationship the IRI of its own node or else of its predicate.
    pub fn as_scalar(&self, value: Value, span: Span) -> Result<Scalar> {
        match value {
            Value::Scalar(scalar) => Ok(scalar),
            Value::Node { variable, .. } => Ok(Scalar::new(variable, Kind::Node)),
            Value::Relationship(relationship) => Ok(Scalar::new(relationship.link, Kind::Node)),
            Value::Path { .. } => unsupported(span, "a path outside length() and count()"),
        }
    }

    /// An expression that must be of one type.
    pub fn typed(&mut self, expression: &Expr, kind: Kind) -> Result<Expression> {
        let value = self.scalar(expression)?;
        if [kind, Kind::Null, Kind::Mixed].contains(&value.kind) {
            return Ok(value.expression);
        }
        refuse(expression.span, format!("this is {}, where {kind} is needed", value.kind))
    }

    pub fn condition(&mut self, expression: &Expr) -> Result<Expression> {
        self.typed(expression, Kind::Boolean)
    }

    /// The text of a constant or a parameter.
    pub fn constant_text(&mut self, expression: &Expr, kind: Kind) -> Result<String> {
        match self.typed(expression, kind)? {
            Expression::Literal(literal) => Ok(literal.value().to_owned()),
            _ => unsupported(expression.span, "anything but a constant or a parameter here"),
        }
    }

    pub fn integer(&mut self, expression: &Expr) -> Result<i64> {
        self.constant_text(expression, Kind::Integer)?.parse().or_else(|_| refuse(expression.span, "not an integer"))
    }

    fn parameter(&mut self, name: &ParameterName, span: Span) -> Result<&'a Parameter> {
        let (ParameterName::Named(name) | ParameterName::Positional(name)) = name else {
            return unsupported(span, "this parameter");
        };
        let Some(parameter) = self.parameters.get(name) else {
            return refuse(span, format!("the parameter ${name} has no value"));
        };
        let terms = match parameter {
            Parameter::Null => &[],
            Parameter::Value(term) => std::slice::from_ref(term),
            Parameter::List(terms) => &terms[..],
        };
        self.supply(terms.iter().map(|term| 1 + term.to_string().len() / 64).sum(), span)?;
        Ok(parameter)
    }

    fn supply(&mut self, items: usize, span: Span) -> Result<()> {
        self.supplied = self.supplied.saturating_add(items);
        if self.supplied > MAX_SUPPLIED {
            return refuse(span, format!("the query's parameters and ranges hold more than {MAX_SUPPLIED} items"));
        }
        Ok(())
    }

    /// A variable that is bound to whatever holds the owner's properties, and to nothing in the graph for `null`.
    fn holder(&mut self, owner: Value, span: Span) -> Result<(Variable, bool)> {
        match self.settle(owner) {
            Value::Node { variable, nullable } => Ok((variable, nullable)),
            Value::Relationship(relationship) if relationship.is_edge => Ok((relationship.link, true)),
            Value::Relationship(_) => refuse(span, "this relationship may be of a type that has no properties"),
            _ => refuse(span, "only nodes, relationships and dates have properties"),
        }
    }

    fn declared(&self, name: &Name) -> Result<&'a Property> {
        let property = self.schema.property(&name.kind.text);
        property.map_or_else(|| refuse(name.span, format!("there is no property {}", name.kind.text)), Ok)
    }

    /// The pattern that finds a property's values, and one such value.
    fn values(&mut self, holder: &Variable, property: &Property) -> (GraphPattern, Scalar) {
        let variable = self.fresh();
        let value = Expression::from(variable.clone());
        let language = constant(property.language.as_deref().unwrap_or_default());
        let is_own =
            (!property.alone).then(|| binary(Expression::Equal, call(Function::Lang, [value.clone()]), language));
        let value = if property.language.is_some() { call(Function::Str, [value]) } else { value };
        let value = self.in_zone(Scalar::new(value, property.kind));
        (filter(triple(holder, property.predicate.clone(), variable), all(is_own)), value)
    }

    pub fn property(&mut self, owner: Value, name: &Name) -> Result<Scalar> {
        if let Value::Scalar(Scalar { expression, kind: Kind::Date | Kind::DateTime }) = owner {
            let function = match name.kind.text.as_str() {
                "year" => Function::Year,
                "month" => Function::Month,
                "day" => Function::Day,
                other => return unsupported(name.span, format!("the part .{other} of a date")),
            };
            return Ok(Scalar::new(call(function, [expression]), Kind::Integer));
        }
        let (holder, nullable) = self.holder(owner, name.span)?;
        if name.kind.text == IRI_PROPERTY {
            return Ok(Scalar::new(call(Function::Str, [holder.into()]), Kind::String));
        }
        let place = (holder.clone(), name.kind.text.clone());
        if let Some(value) = self.scope.properties.get(&place) {
            return Ok(value.clone());
        }
        let property = self.declared(name)?;
        if property.list {
            return refuse(name.span, format!("{} is a list, which only IN and UNWIND can read", name.kind.text));
        }
        let key = self.key(&holder, nullable);
        let (values, value) = self.values(&key, property);
        self.pattern = optional(take(&mut self.pattern), values);
        self.scope.properties.insert(place, value.clone());
        Ok(value)
    }

    pub fn items(&mut self, list: &Expr) -> Result<Items> {
        Ok(Items::Written(match &list.kind {
            ExprKind::Parenthesized(inner) => return self.items(inner),
            ExprKind::Literal(value) if matches!(value.kind, LiteralKind::Null) => return Ok(Items::Null),
            ExprKind::List(items) => items.iter().map(|item| self.scalar(item)).collect::<Result<_>>()?,
            ExprKind::Parameter(parameter) => match self.parameter(&parameter.name, list.span)? {
                Parameter::List(terms) => terms.iter().map(|term| self.in_zone(scalar_of(term))).collect(),
                Parameter::Null => return Ok(Items::Null),
                Parameter::Value(_) => return refuse(list.span, "this parameter is not a list"),
            },
            ExprKind::Function(function) if name_of(function) == "range" && function.arguments.len() == 2 => {
                let (first, last) = (self.integer(&function.arguments[0])?, self.integer(&function.arguments[1])?);
                self.supply((first..=last).size_hint().0, list.span)?;
                (first..=last).map(|number| Scalar::new(constant(number), Kind::Integer)).collect()
            }
            ExprKind::Property { expression, key } => {
                let owner = self.value(expression)?;
                let (holder, nullable) = self.holder(owner, key.span)?;
                let (holder, property) = (self.key(&holder, nullable), self.declared(key)?);
                let (values, item) = self.values(&holder, property);
                return Ok(Items::Stored { values, item });
            }
            _ => return unsupported(list.span, "a list other than […], a parameter, range(a, b) or a property"),
        }))
    }

    fn is(&mut self, subject: &Expr, predicate: &IsPredicate, span: Span) -> Result<Expression> {
        match (predicate, self.value(subject)?) {
            (IsPredicate::Null, Value::Path { length }) => Ok(not(Expression::Bound(length))),
            (IsPredicate::Null, value) => {
                let value = self.as_scalar(value, span)?;
                Ok(not(Expression::Bound(self.bind(value.expression))))
            }
            (IsPredicate::Label(labels), Value::Node { variable, .. }) => {
                let labels =
                    self.labelled(&variable, labels)?.into_iter().map(|pattern| Expression::Exists(pattern.into()));
                Ok(choose(Expression::Bound(variable.clone()), all(labels), null()))
            }
            (IsPredicate::Label(_), _) => unsupported(span, "a label test on anything but a node"),
            _ => unsupported(span, "a test of type or normalisation"),
        }
    }

    fn case(&mut self, case: &CaseExpression) -> Result<Scalar> {
        let mut operand = case.operand.as_ref().map(|operand| self.scalar(operand)).transpose()?;
        if let Some(operand) = &mut operand {
            operand.expression = self.share(operand.expression.clone());
        }
        let mut result = match &case.else_expression {
            Some(otherwise) => self.scalar(otherwise)?,
            None => Scalar::new(null(), Kind::Null),
        };
        for alternative in case.alternatives.iter().rev() {
            let mut matches = constant(false);
            for when in &alternative.when {
                let test = match &operand {
                    Some(operand) => {
                        let value = self.scalar(when)?;
                        self.compare(Expression::Equal, operand.clone(), value, when.span)?
                    }
                    None => self.condition(when)?,
                };
                matches = binary(Expression::Or, matches, test);
            }
            let then = self.scalar(&alternative.then)?;
            result = Scalar::new(choose(holds(matches), then.expression, result.expression), then.kind.or(result.kind));
        }
        Ok(result)
    }

    fn exists(&mut self, translate: impl FnOnce(&mut Self) -> Result<()>) -> Result<Expression> {
        Ok(Expression::Exists(Box::new(self.nested(translate)?.0)))
    }

    fn subquery(&mut self, subquery: &SubqueryExpression) -> Result<Expression> {
        let span = subquery.kind.span;
        let (SubqueryExpressionKind::Exists, QueryKind::Regular(query)) = (subquery.kind.kind, &subquery.query.kind)
        else {
            return unsupported(span, format!("a {} subquery", self.spelling(span).to_uppercase()));
        };
        let clauses = &query.head.kind.clauses;
        if !query.unions.is_empty() || !clauses.iter().all(|clause| matches!(clause.kind, ClauseKind::Match(_))) {
            return unsupported(span, "a clause other than MATCH inside EXISTS");
        }
        self.exists(|this| clauses.iter().try_for_each(|clause| this.clause(clause)))
    }
}
