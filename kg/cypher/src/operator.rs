//! Operators. Cypher's `+` and `/` depend on their operands' types, which must therefore be known here.

use open_cypher::Span;
use open_cypher::ast::{BinaryOperator as Operator, Expr, ExprKind, Node, UnaryOperator};
use oxrdf::vocab::xsd;
use spargebra::algebra::{Expression, Function};

use crate::algebra::{all, binary, call, cast, choose, constant, filter, not, null};
use crate::expression::Items;
use crate::translator::{Scalar, Translator, Value};
use crate::{Kind, Result, refuse, unsupported};

type Build = fn(Box<Expression>, Box<Expression>) -> Expression;

fn comparison(operator: Operator) -> Option<Build> {
    Some(match operator {
        Operator::Equal => Expression::Equal,
        Operator::NotEqual => |left, right| not(Expression::Equal(left, right)),
        Operator::Less => Expression::Less,
        Operator::LessEqual => Expression::LessOrEqual,
        Operator::Greater => Expression::Greater,
        Operator::GreaterEqual => Expression::GreaterOrEqual,
        _ => return None,
    })
}

impl Translator<'_> {
    pub fn unary(&mut self, operator: UnaryOperator, operand: &Expr) -> Result<Scalar> {
        if operator == UnaryOperator::Not {
            return Ok(Scalar::new(not(self.condition(operand)?), Kind::Boolean));
        }
        let Scalar { expression, kind } = self.number(operand)?;
        let negated = |literal: &oxrdf::Literal| {
            literal.value().parse::<i64>().ok()?.checked_neg().filter(|_| kind == Kind::Integer)
        };
        Ok(match (operator, expression) {
            (UnaryOperator::Plus, expression) => Scalar::new(expression, kind),
            (_, Expression::Literal(literal)) if let Some(value) = negated(&literal) => {
                Scalar::new(constant(value), kind)
            }
            (_, expression) => Scalar::new(Expression::UnaryMinus(Box::new(expression)), kind),
        })
    }

    pub fn number(&mut self, expression: &Expr) -> Result<Scalar> {
        let value = self.scalar(expression)?;
        if value.kind.is_number() || value.kind == Kind::Null {
            return Ok(value);
        }
        refuse(expression.span, format!("this is {}, where a number is needed", value.kind))
    }

    pub fn binary(&mut self, left: &Expr, operator: &Node<Operator>, right: &Expr) -> Result<Scalar> {
        let span = operator.span;
        let condition = match operator.kind {
            Operator::And => binary(Expression::And, self.condition(left)?, self.condition(right)?),
            Operator::Or => binary(Expression::Or, self.condition(left)?, self.condition(right)?),
            Operator::Xor => not(binary(Expression::Equal, self.condition(left)?, self.condition(right)?)),
            Operator::In => self.is_in(left, right)?,
            Operator::StartsWith => self.text_test(Function::StrStarts, left, right)?,
            Operator::EndsWith => self.text_test(Function::StrEnds, left, right)?,
            Operator::Contains => self.text_test(Function::Contains, left, right)?,
            Operator::RegexMatch => {
                let whole = format!("^(?:{})$", self.constant_text(right, Kind::String)?);
                if regex::Regex::new(&whole).is_err() {
                    return refuse(
                        right.span,
                        "the regular expression is invalid, or uses look-around or a back-reference",
                    );
                }
                call(Function::Regex, [self.typed(left, Kind::String)?, constant(whole)])
            }
            other => match comparison(other) {
                Some(build) => self.comparison(left, other, build, right, span)?,
                None => {
                    let (left, right) = (self.scalar(left)?, self.scalar(right)?);
                    return self.arithmetic(left, other, right, span);
                }
            },
        };
        Ok(Scalar::new(condition, Kind::Boolean))
    }

    fn text_test(&mut self, function: Function, text: &Expr, part: &Expr) -> Result<Expression> {
        Ok(call(function, [self.typed(text, Kind::String)?, self.typed(part, Kind::String)?]))
    }

    fn comparison(
        &mut self,
        left: &Expr,
        operator: Operator,
        build: Build,
        right: &Expr,
        span: Span,
    ) -> Result<Expression> {
        // `a < b < c` means `a < b AND b < c`.
        if let ExprKind::Binary { operator: inner, right: middle, .. } = &left.kind
            && comparison(inner.kind).is_some()
        {
            return Ok(all([self.condition(left)?, self.comparison(middle, operator, build, right, span)?]));
        }
        match (self.value(left)?, self.value(right)?) {
            (Value::Relationship(a), Value::Relationship(b)) if operator == Operator::Equal => Ok(a.same_as(&b)),
            (Value::Relationship(a), Value::Relationship(b)) if operator == Operator::NotEqual => {
                Ok(not(a.same_as(&b)))
            }
            (a, b) => {
                let (a, b) = (self.as_scalar(a, left.span)?, self.as_scalar(b, right.span)?);
                self.compare(build, a, b, span)
            }
        }
    }

    pub fn compare(&mut self, build: Build, left: Scalar, right: Scalar, span: Span) -> Result<Expression> {
        let kind = left.kind;
        Ok(binary(build, comparable(left, right.kind, span)?, comparable(right, kind, span)?))
    }

    fn is_in(&mut self, item: &Expr, list: &Expr) -> Result<Expression> {
        let item = self.scalar(item)?;
        let item = Scalar::new(self.share(item.expression), item.kind);
        Ok(match self.items(list)? {
            Items::Null => null(),
            Items::Written(items) if items.is_empty() => constant(false),
            Items::Written(items) => {
                let items = items.into_iter().map(|other| comparable(other, item.kind, list.span));
                Expression::In(Box::new(item.expression.clone()), items.collect::<Result<_>>()?)
            }
            Items::Stored { values, item: stored } => {
                // A node without the property has `null` for the list, so the answer is unknown, as for a null item.
                let is_known = all([
                    Expression::Bound(self.bind(item.expression.clone())),
                    Expression::Exists(Box::new(values.clone())),
                ]);
                let found = filter(values, self.compare(Expression::Equal, item, stored, list.span)?);
                choose(is_known, Expression::Exists(Box::new(found)), null())
            }
        })
    }

    fn arithmetic(&mut self, left: Scalar, operator: Operator, right: Scalar, span: Span) -> Result<Scalar> {
        use Kind::{Date, DateTime, Duration, Float, Integer, Null, String};
        let kinds = (left.kind, right.kind);
        let number = if kinds == (Integer, Integer) { Integer } else { Float };
        let are_numbers = left.kind.is_number() && right.kind.is_number();
        let is_printable = |kind: Kind| kind == String || kind.is_number();
        let simply =
            |build: Build, kind| Scalar::new(binary(build, left.expression.clone(), right.expression.clone()), kind);
        Ok(match (operator, kinds) {
            (Operator::Power, _) => return unsupported(span, "the operator ^"),
            (_, (Null, _) | (_, Null)) => Scalar::new(null(), Null),
            (Operator::Add, _) if are_numbers => simply(Expression::Add, number),
            (Operator::Subtract, _) if are_numbers => simply(Expression::Subtract, number),
            (Operator::Multiply, _) if are_numbers => simply(Expression::Multiply, number),
            (Operator::Add | Operator::Concat, (String, other) | (other, String)) if is_printable(other) => {
                Scalar::new(call(Function::Concat, [self.printed(left), self.printed(right)]), String)
            }
            (Operator::Add, (Date | DateTime, Duration)) => simply(Expression::Add, left.kind),
            (Operator::Subtract, (Date | DateTime, Duration)) => simply(Expression::Subtract, left.kind),
            // A cast to an integer cuts towards zero, as Cypher's division does.
            (Operator::Divide, (Integer, Integer)) => {
                Scalar::new(cast(xsd::INTEGER, simply(Expression::Divide, Float).expression), Integer)
            }
            (Operator::Divide, _) if are_numbers => {
                // SPARQL's floats would give an infinity, which then passes for the largest value.
                let divisor = self.share(right.expression);
                let quotient = binary(Expression::Divide, cast(xsd::DOUBLE, left.expression), divisor.clone());
                Scalar::new(choose(binary(Expression::Equal, divisor, constant(0)), null(), quotient), Float)
            }
            (Operator::Remainder, _) if are_numbers => {
                let (left, right) = (self.share(left.expression), self.share(right.expression));
                let quotient = cast(xsd::INTEGER, binary(Expression::Divide, left.clone(), right.clone()));
                Scalar::new(binary(Expression::Subtract, left, binary(Expression::Multiply, right, quotient)), number)
            }
            _ => return unsupported(span, format!("{} between {} and {}", self.spelling(span), kinds.0, kinds.1)),
        })
    }
}

/// A value made ready to be compared with one of another type. A comparison that could never hold is a mistake.
fn comparable(value: Scalar, other: Kind, span: Span) -> Result<Expression> {
    match (value.kind, other) {
        (Kind::List, _) => unsupported(span, "comparing a list"),
        (Kind::Null | Kind::Mixed, _) | (_, Kind::Null | Kind::Mixed) | (Kind::Date, Kind::String) => {
            Ok(value.expression)
        }
        (Kind::String, Kind::Date) => crate::time::parsed(xsd::DATE, value.expression, span),
        (kind, other) if kind == other || kind.is_number() && other.is_number() => Ok(value.expression),
        (kind, other) => refuse(span, format!("{kind} cannot be compared with {other}")),
    }
}
