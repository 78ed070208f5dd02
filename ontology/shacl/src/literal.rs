//! The values of literals, as far as SHACL compares them.

use std::cmp::Ordering;

use oxrdf::vocab::xsd;
use oxrdf::{Literal, Term};
use oxsdatatypes::{Boolean, Date, DateTime, Decimal, Double, Duration, GYear, GYearMonth, Time};

enum Value<'a> {
    Decimal(Decimal),
    Double(Double),
    Boolean(Boolean),
    DateTime(DateTime),
    Date(Date),
    Time(Time),
    Text(&'a str),
    /// Well formed as far as we know, and without an order.
    Other,
}

/// The value of a literal, unless it is ill formed.
fn value(literal: &Literal) -> Option<Value<'_>> {
    let text = literal.value();
    let integer = |least: i128, most: i128| {
        text.parse().ok().filter(|number| (least..=most).contains(number))?;
        text.parse().ok().map(Value::Decimal)
    };
    match literal.datatype() {
        xsd::STRING => Some(Value::Text(text)),
        xsd::DECIMAL => text.parse().ok().map(Value::Decimal),
        xsd::DOUBLE | xsd::FLOAT => text.parse().ok().map(Value::Double),
        xsd::BOOLEAN => text.parse().ok().map(Value::Boolean),
        xsd::DATE_TIME | xsd::DATE_TIME_STAMP => text.parse().ok().map(Value::DateTime),
        xsd::DATE => text.parse().ok().map(Value::Date),
        xsd::TIME => text.parse().ok().map(Value::Time),
        xsd::DURATION => text.parse::<Duration>().ok().map(|_| Value::Other),
        xsd::G_YEAR => text.parse::<GYear>().ok().map(|_| Value::Other),
        xsd::G_YEAR_MONTH => text.parse::<GYearMonth>().ok().map(|_| Value::Other),
        xsd::INTEGER => integer(i128::MIN, i128::MAX),
        xsd::NON_NEGATIVE_INTEGER => integer(0, i128::MAX),
        xsd::POSITIVE_INTEGER => integer(1, i128::MAX),
        xsd::NON_POSITIVE_INTEGER => integer(i128::MIN, 0),
        xsd::NEGATIVE_INTEGER => integer(i128::MIN, -1),
        xsd::LONG => integer(i64::MIN.into(), i64::MAX.into()),
        xsd::INT => integer(i32::MIN.into(), i32::MAX.into()),
        xsd::SHORT => integer(i16::MIN.into(), i16::MAX.into()),
        xsd::BYTE => integer(i8::MIN.into(), i8::MAX.into()),
        xsd::UNSIGNED_LONG => integer(0, u64::MAX.into()),
        xsd::UNSIGNED_INT => integer(0, u32::MAX.into()),
        xsd::UNSIGNED_SHORT => integer(0, u16::MAX.into()),
        xsd::UNSIGNED_BYTE => integer(0, u8::MAX.into()),
        _ => Some(Value::Other),
    }
}

pub(crate) fn is_well_formed(literal: &Literal) -> bool {
    value(literal).is_some()
}

/// The order of SPARQL's `<`, where it has one.
pub(crate) fn compare(left: &Term, right: &Term) -> Option<Ordering> {
    let (Term::Literal(left), Term::Literal(right)) = (left, right) else { return None };
    match (value(left)?, value(right)?) {
        (Value::Decimal(left), Value::Decimal(right)) => left.partial_cmp(&right),
        (Value::Decimal(left), Value::Double(right)) => Double::from(left).partial_cmp(&right),
        (Value::Double(left), Value::Decimal(right)) => left.partial_cmp(&right.into()),
        (Value::Double(left), Value::Double(right)) => left.partial_cmp(&right),
        (Value::Boolean(left), Value::Boolean(right)) => left.partial_cmp(&right),
        (Value::DateTime(left), Value::DateTime(right)) => left.partial_cmp(&right),
        (Value::Date(left), Value::Date(right)) => left.partial_cmp(&right),
        (Value::Time(left), Value::Time(right)) => left.partial_cmp(&right),
        (Value::Text(left), Value::Text(right)) => left.partial_cmp(right),
        _ => None,
    }
}
