//! A day, and a stretch of days.

use std::borrow::Cow;
use std::fmt;

use async_graphql::parser::types::Field;
use async_graphql::registry::Registry;
use async_graphql::{ContextSelectionSet, OutputType, Positioned, ServerResult, Value};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::Result;

/// A day of the calendar. In JSON and GraphQL it is a string of the form YYYY-MM-DD.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Day(pub Date);

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl OutputType for Day {
    fn type_name() -> Cow<'static, str> {
        <String as OutputType>::type_name()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        <String as OutputType>::create_type_info(registry)
    }

    async fn resolve(&self, _: &ContextSelectionSet<'_>, _: &Positioned<Field>) -> ServerResult<Value> {
        Ok(Value::String(self.to_string()))
    }
}

/// The days from one to another, both included. Either end may be open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Days {
    pub from: Option<Day>,
    pub to: Option<Day>,
}

impl Days {
    /// From its first and last day as a user writes them. An empty field leaves that end open.
    pub fn read(from: Option<&str>, to: Option<&str>) -> Result<Self> {
        let end =
            |text: Option<&str>| text.filter(|text| !text.is_empty()).map(|text| super::day(text).map(Day)).transpose();
        Ok(Self { from: end(from)?, to: end(to)? })
    }

    /// The shortest that holds all these days. Of none it is open.
    pub fn spanning(days: impl Iterator<Item = Day> + Clone) -> Self {
        Self { from: days.clone().min(), to: days.max() }
    }

    /// Whether it has no end on either side.
    pub fn is_open(self) -> bool {
        self == Self::default()
    }

    pub fn contains(self, day: Day) -> bool {
        self.meets(Self { from: Some(day), to: Some(day) })
    }

    /// Whether the two have a day in common.
    pub fn meets(self, other: Self) -> bool {
        let is_ordered =
            |early: Option<Day>, late: Option<Day>| early.zip(late).is_none_or(|(early, late)| early <= late);
        is_ordered(self.from, other.to) && is_ordered(other.from, self.to)
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn both_ends_are_included_and_an_empty_one_is_open() {
        let march = Days::read(Some("2026-03-01"), Some("2026-03-31")).unwrap();
        let held = [(2, 28), (3, 1), (3, 31), (4, 1)].map(|(month, day)| march.contains(Day(date(2026, month, day))));
        assert_eq!(held, [false, true, true, false]);
        let since = |from| Days::read(Some(from), Some("")).unwrap();
        assert!(march.meets(since("2026-03-31")) && !march.meets(since("2026-04-01")) && since("").is_open());
        assert!(Days::read(Some("3月"), None).is_err());
        assert_eq!(serde_json::to_string(&march.to).unwrap(), r#""2026-03-31""#);
    }
}
