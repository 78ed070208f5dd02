//! The order of `ORDER BY`, made total: spareval's is not, over literals of mixed types.

use oxrdf::{Term, TermRef};
use oxsdatatypes::{DateTime, Decimal, Double, TimezoneOffset};
use spareval::ExpressionTerm as Value;

use super::dataset::Terms;
use super::limits;
use crate::count::Grouping;
use crate::dictionary::NO_TERM;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    Unbound,
    Blank(&'a str),
    Iri(&'a str),
    /// The nearest double, as an integer of the same order, and then the exact value.
    Number(i64, Option<Decimal>),
    Boolean(bool),
    /// Seconds from a fixed instant. A value without a time zone is taken as UTC.
    Instant(Decimal),
    Duration(i64, Decimal),
    Text(&'a str, &'a str, Option<&'a str>),
}

fn number(nearest: Double, exact: Option<Decimal>) -> Key<'static> {
    // Adding zero turns a negative zero into a positive one.
    let bits = (f64::from(nearest) + 0.0).to_bits().cast_signed();
    Key::Number(bits ^ ((bits >> 63) & i64::MAX), exact.or_else(|| nearest.try_into().ok()))
}

fn instant(value: DateTime) -> Option<Key<'static>> {
    let origin: DateTime = "2000-01-01T00:00:00Z".parse().ok()?;
    Some(Key::Instant(value.adjust(Some(TimezoneOffset::UTC))?.checked_sub(origin)?.as_seconds()))
}

fn duration(value: oxsdatatypes::Duration) -> Key<'static> {
    let hours = value.days() * 24 + value.hours();
    let seconds = Decimal::from((hours * 60 + value.minutes()) * 60).checked_add(value.seconds());
    Key::Duration(value.years() * 12 + value.months(), seconds.unwrap_or_default())
}

fn key(term: TermRef<'_>) -> Key<'_> {
    let literal = match term {
        TermRef::BlankNode(node) => return Key::Blank(node.as_str()),
        TermRef::NamedNode(node) => return Key::Iri(node.as_str()),
        TermRef::Literal(literal) => literal,
    };
    let by_value = || match Value::from(Term::from(literal)) {
        Value::IntegerLiteral(value) => Some(number(value.into(), Some(value.into()))),
        Value::DecimalLiteral(value) => Some(number(value.into(), Some(value))),
        Value::FloatLiteral(value) => Some(number(value.into(), None)),
        Value::DoubleLiteral(value) => Some(number(value, None)),
        Value::BooleanLiteral(value) => Some(Key::Boolean(value.into())),
        Value::DateTimeLiteral(value) => instant(value),
        Value::DateLiteral(value) => instant(value.try_into().ok()?),
        Value::DurationLiteral(value) => Some(duration(value)),
        Value::DayTimeDurationLiteral(value) => Some(duration(value.into())),
        Value::YearMonthDurationLiteral(value) => Some(duration(value.into())),
        _ => None,
    };
    let is_text = literal.language().is_some() || literal.datatype() == oxrdf::vocab::xsd::STRING;
    let text = Key::Text(literal.value(), literal.datatype().as_str(), literal.language());
    if is_text { text } else { by_value().unwrap_or(text) }
}

/// A number for each kind of term, within which spareval's order is total. It sorts the kinds as [`ranks`] does.
pub(super) fn kind(term: TermRef<'_>) -> i64 {
    match key(term) {
        Key::Unbound | Key::Blank(_) | Key::Iri(_) => 0,
        Key::Number(..) => 1,
        Key::Boolean(_) => 2,
        Key::Instant(_) => 3,
        Key::Duration(..) => 4,
        Key::Text(..) => 5,
    }
}

/// For each row, a number that sorts as its term does. Terms of equal value get equal numbers.
pub(super) fn ranks(ids: &[u32], terms: &Terms<'_>) -> Vec<u32> {
    let distinct = Grouping::of_column(ids);
    let computed = terms.computed.borrow();
    let key_of = |id: u32| {
        limits::charge(size_of::<Key<'_>>());
        let segment = terms.view.state.dictionary.segment(id).unwrap_or(&computed);
        if id == NO_TERM { Key::Unbound } else { key(segment.term(id)) }
    };
    let mut keys: Vec<_> = distinct.firsts.iter().map(|&row| key_of(ids[row as usize])).zip(0..).collect();
    keys.sort_unstable();
    let mut ranks = vec![0; keys.len()];
    for (rank, equals) in (0..).zip(keys.chunk_by(|a, b| a.0 == b.0)) {
        equals.iter().for_each(|&(_, group): &(_, usize)| ranks[group] = rank);
    }
    distinct.of_row.iter().map(|&group| ranks[group as usize]).collect()
}
