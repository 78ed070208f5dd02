//! Dates, datetimes and durations. A datetime that states no zone is in the zone of the query's present moment.

use jiff::{Timestamp, ZonedDateTime, civil};
use open_cypher::Span;
use open_cypher::ast::Expr;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNodeRef};
use oxsdatatypes::{Date, DateTime, Duration};
use spargebra::algebra::{Expression, Function};

use crate::algebra::{call, cast, constant};
use crate::translator::{Scalar, Translator};
use crate::{Kind, Result, refuse};

/// Text as a date or a duration. A constant that is none is an error, where a cast would give `null`.
pub fn parsed(datatype: NamedNodeRef<'_>, text: Expression, span: Span) -> Result<Expression> {
    let Expression::Literal(literal) = &text else { return Ok(cast(datatype, text)) };
    let (valid, example) = match datatype {
        xsd::DATE => (literal.value().parse::<Date>().is_ok(), "2026-03-01"),
        _ => (literal.value().parse::<Duration>().is_ok(), "P1Y2M3D"),
    };
    if !valid {
        return refuse(span, format!("{:?} is not {}; write it like {example}", literal.value(), Kind::of(datatype)));
    }
    Ok(Literal::new_typed_literal(literal.value(), datatype).into())
}

fn with_offset(at: &ZonedDateTime) -> String {
    at.timestamp().display_with_offset(at.offset()).to_string()
}

fn datetime_constant(text: String) -> Scalar {
    Scalar::new(Literal::new_typed_literal(text, xsd::DATE_TIME), Kind::DateTime)
}

impl Translator<'_> {
    /// `date()`, `date(text)`, or the day of a datetime in its own zone.
    pub fn date(&mut self, argument: Option<&Expr>) -> Result<Scalar> {
        let Some(argument) = argument else {
            return Ok(Scalar::new(Literal::new_typed_literal(self.now.date().to_string(), xsd::DATE), Kind::Date));
        };
        let Scalar { expression, kind } = self.scalar(argument)?;
        // A cast would keep the zone, and a date with one cannot be compared with the same date without.
        let text = match kind {
            Kind::DateTime => call(Function::SubStr, [call(Function::Str, [expression]), constant(1), constant(10)]),
            _ => expression,
        };
        Ok(Scalar::new(parsed(xsd::DATE, text, argument.span)?, Kind::Date))
    }

    /// `datetime()`, `datetime(text)`, or the start of a date.
    pub fn datetime(&mut self, argument: Option<&Expr>) -> Result<Scalar> {
        let Some(argument) = argument else { return Ok(datetime_constant(with_offset(self.now))) };
        let value = self.scalar(argument)?.expression;
        if let Expression::Literal(text) = &value {
            let message = format!("{:?} is not a datetime; write it like 2026-03-01T08:30:00", text.value());
            return self
                .zoned_text(text.value())
                .map(datetime_constant)
                .map_or_else(|| refuse(argument.span, message), Ok);
        }
        let value = self.share(value);
        let midnight = call(Function::Concat, [call(Function::Str, [value.clone()]), constant("T00:00:00")]);
        Ok(Scalar::new(Expression::Coalesce(vec![self.zoned(midnight), self.zoned(value)]), Kind::DateTime))
    }

    /// A written date or datetime as an `xsd:dateTime` with an offset.
    fn zoned_text(&self, text: &str) -> Option<String> {
        if text.parse::<DateTime>().is_ok_and(|at| at.timezone_offset().is_some()) {
            return Some(text.to_owned());
        }
        let zone = self.now.time_zone();
        Some(with_offset(&match text.parse::<Timestamp>() {
            Ok(instant) => instant.to_zoned_datetime(zone.clone()),
            Err(_) => zone.to_zoned_datetime(text.parse::<civil::DateTime>().ok()?).ok()?,
        }))
    }

    /// A computed datetime with its own offset, or else the zone's present one. SPARQL cannot compare one that has a
    /// zone with one that has none, unless they are more than 14 hours apart.
    fn zoned(&self, value: Expression) -> Expression {
        let offset = constant(self.now.strftime("%:z").to_string());
        let suffixed = call(Function::Concat, [call(Function::Str, [value.clone()]), offset]);
        Expression::Coalesce(vec![cast(xsd::DATE_TIME, suffixed), cast(xsd::DATE_TIME, value)])
    }

    /// A stored or supplied value, with a zone if it is a datetime.
    pub fn in_zone(&self, value: Scalar) -> Scalar {
        match (&value.expression, value.kind) {
            (Expression::Literal(text), Kind::DateTime) => {
                self.zoned_text(text.value()).map_or(value, datetime_constant)
            }
            (_, Kind::DateTime) => Scalar::new(self.zoned(value.expression), Kind::DateTime),
            _ => value,
        }
    }
}
