//! Functions of one row.

use open_cypher::Span;
use open_cypher::ast::{Expr, ExprKind, FunctionInvocation};
use oxrdf::vocab::xsd;
use spargebra::algebra::{Expression, Function};

use crate::aggregate::is_aggregate;
use crate::algebra::{binary, call, cast, choose, constant, null, replace};
use crate::expression::Items;
use crate::time::parsed;
use crate::translator::{Scalar, Translator, Value};
use crate::{Kind, Result, refuse, unsupported};

/// In lower case, as Cypher ignores the case of functions' names.
pub fn name_of(function: &FunctionInvocation) -> String {
    function.name.parts.iter().map(|part| part.kind.text.to_lowercase()).collect::<Vec<_>>().join(".")
}

fn plus_one(value: Expression) -> Expression {
    binary(Expression::Add, value, constant(1))
}

impl Translator<'_> {
    pub fn function(&mut self, function: &FunctionInvocation, span: Span) -> Result<Scalar> {
        let name = name_of(function);
        if is_aggregate(function) {
            return refuse(span, format!("{name}() can stand only in the columns of WITH and RETURN"));
        }
        if let Some(text) = self.string_function(&name, &function.arguments)? {
            return Ok(Scalar::new(text, Kind::String));
        }
        let float =
            |function, value: Scalar| Scalar::new(call(function, [cast(xsd::DOUBLE, value.expression)]), Kind::Float);
        Ok(match (name.as_str(), &function.arguments[..]) {
            ("coalesce", arguments) => {
                let values = arguments.iter().map(|value| self.scalar(value)).collect::<Result<Vec<_>>>()?;
                let kind = values.iter().fold(Kind::Null, |kind, value| kind.or(value.kind));
                Scalar::new(Expression::Coalesce(values.into_iter().map(|value| value.expression).collect()), kind)
            }
            ("exists", [pattern @ Expr { kind: ExprKind::Pattern(_), .. }]) => self.scalar(pattern)?,
            ("size" | "char_length" | "character_length" | "length", [argument]) => {
                Scalar::new(self.size(argument)?, Kind::Integer)
            }
            ("abs", [number]) => {
                let number = self.number(number)?;
                Scalar::new(call(Function::Abs, [number.expression]), number.kind)
            }
            ("ceil", [number]) => float(Function::Ceil, self.number(number)?),
            ("floor", [number]) => float(Function::Floor, self.number(number)?),
            ("round", [number, places @ ..]) if places.len() <= 1 => self.round(number, places.first())?,
            ("tointeger", [value]) => {
                let value = self.scalar(value)?;
                let value = self.share(value.expression);
                let casts = vec![cast(xsd::INTEGER, value.clone()), cast(xsd::INTEGER, cast(xsd::DOUBLE, value))];
                Scalar::new(Expression::Coalesce(casts), Kind::Integer)
            }
            ("tofloat", [value]) => Scalar::new(cast(xsd::DOUBLE, self.scalar(value)?.expression), Kind::Float),
            ("toboolean", [value]) => {
                let Scalar { expression, kind } = self.scalar(value)?;
                let value = if kind == Kind::String { self.true_or_false(expression) } else { expression };
                Scalar::new(cast(xsd::BOOLEAN, value), Kind::Boolean)
            }
            ("date", argument @ ([] | [_])) => self.date(argument.first())?,
            ("datetime", argument @ ([] | [_])) => self.datetime(argument.first())?,
            ("duration", [text]) => {
                Scalar::new(parsed(xsd::DURATION, self.scalar(text)?.expression, text.span)?, Kind::Duration)
            }
            _ => {
                let (count, written) =
                    (function.arguments.len(), function.name.span.text(self.text).unwrap_or_default());
                return unsupported(span, format!("the function {written}() with {count} argument(s)"));
            }
        })
    }

    fn string_function(&mut self, name: &str, arguments: &[Expr]) -> Result<Option<Expression>> {
        use Kind::{Integer, String};
        Ok(Some(match (name, arguments) {
            ("toupper" | "upper", [text]) => call(Function::UCase, [self.typed(text, String)?]),
            ("tolower" | "lower", [text]) => call(Function::LCase, [self.typed(text, String)?]),
            ("trim", [text]) => replace(self.typed(text, String)?, r"^\s+|\s+$", ""),
            ("ltrim", [text]) => replace(self.typed(text, String)?, r"^\s+", ""),
            ("rtrim", [text]) => replace(self.typed(text, String)?, r"\s+$", ""),
            ("replace", [text, from, to]) => {
                let (from, to) = (self.constant_text(from, String)?, self.constant_text(to, String)?);
                replace(self.typed(text, String)?, &regex::escape(&from), &to.replace('$', "$$"))
            }
            ("substring", [text, start]) => {
                call(Function::SubStr, [self.typed(text, String)?, plus_one(self.typed(start, Integer)?)])
            }
            ("substring", [text, start, length]) => {
                let (text, start) = (self.typed(text, String)?, plus_one(self.typed(start, Integer)?));
                call(Function::SubStr, [text, start, self.typed(length, Integer)?])
            }
            ("left", [text, length]) => {
                call(Function::SubStr, [self.typed(text, String)?, constant(1), self.typed(length, Integer)?])
            }
            ("right", [text, length]) => {
                let (text, length) = (self.typed(text, String)?, self.typed(length, Integer)?);
                let text = self.share(text);
                let skipped = self.share(binary(Expression::Subtract, call(Function::StrLen, [text.clone()]), length));
                let start =
                    choose(binary(Expression::Less, skipped.clone(), constant(0)), constant(1), plus_one(skipped));
                call(Function::SubStr, [text, start])
            }
            ("tostring", [value]) => {
                let value = self.scalar(value)?;
                self.printed(value)
            }
            ("id" | "elementid", [node]) => call(Function::Str, [self.typed(node, Kind::Node)?]),
            ("type", [argument]) => match self.value(argument)? {
                Value::Relationship(relationship) => relationship.type_name.into(),
                _ => return refuse(argument.span, "type() takes a relationship"),
            },
            _ => return Ok(None),
        }))
    }

    /// A value as `toString` writes it.
    pub fn printed(&mut self, value: Scalar) -> Expression {
        match value.kind {
            Kind::String => value.expression,
            Kind::Float => replace(cast(xsd::STRING, value.expression), r"^-?\d+$", "${0}.0"),
            _ => call(Function::Str, [value.expression]),
        }
    }

    /// Only these two words are booleans to Cypher; a cast would take `1` and `0` too.
    fn true_or_false(&mut self, text: Expression) -> Expression {
        let word = self.share(call(Function::LCase, [text]));
        choose(Expression::In(Box::new(word.clone()), vec![constant("true"), constant("false")]), word, null())
    }

    fn size(&mut self, argument: &Expr) -> Result<Expression> {
        if matches!(argument.kind, ExprKind::List(_) | ExprKind::Parameter(_))
            && let Ok(Items::Written(items)) = self.items(argument)
        {
            return Ok(constant(items.len() as i64));
        }
        match self.value(argument)? {
            Value::Path { length } => Ok(length.into()),
            Value::Scalar(Scalar { expression, kind: Kind::String | Kind::Null }) => {
                Ok(call(Function::StrLen, [expression]))
            }
            _ => unsupported(argument.span, "the size of anything but a string, a path, […] or collect()"),
        }
    }

    /// Halves go up without a precision, and away from zero with one.
    fn round(&mut self, number: &Expr, places: Option<&Expr>) -> Result<Scalar> {
        let number = self.number(number)?.expression;
        let half_up = |value| call(Function::Floor, [binary(Expression::Add, value, constant(0.5))]);
        let Some(places) = places else { return Ok(Scalar::new(half_up(number), Kind::Float)) };
        let scale = match u32::try_from(self.integer(places)?) {
            Ok(digits @ 0..=9) => constant(10_i64.pow(digits)),
            _ => return unsupported(places.span, "a precision outside 0 to 9"),
        };
        // Through its shortest decimal form, so that 1.005 is not taken for 1.00499….
        let number = self.share(number);
        let exact =
            self.share(Expression::Coalesce(vec![cast(xsd::DECIMAL, cast(xsd::STRING, number.clone())), number]));
        let scaled = binary(Expression::Multiply, call(Function::Abs, [exact.clone()]), scale.clone());
        let size = self.share(binary(Expression::Divide, cast(xsd::DOUBLE, call(Function::Round, [scaled])), scale));
        let negative = binary(Expression::Less, exact, constant(0));
        Ok(Scalar::new(choose(negative, Expression::UnaryMinus(Box::new(size.clone())), size), Kind::Float))
    }
}
