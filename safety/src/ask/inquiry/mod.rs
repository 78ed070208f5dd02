//! An inquiry: a small typed query over violations, jobs, planned jobs or accidents, which runs as SPARQL.
//!
//! `survey` finds the columns that a workspace's records have, `sparql` compiles an inquiry against that `table`, and
//! `figures` adds up the counts that the query gives.

mod analysis;
mod column;
mod figures;
mod lines;
mod named;
mod rates;
mod sentence;
mod sparql;
mod states;
mod survey;
mod table;
#[cfg(test)]
mod tests;
mod wording;

use itertools::Itertools;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use tailboard_text::Voltage;

pub use self::analysis::Analysis;
pub(crate) use self::column::{Column, ColumnKind, role};
pub(crate) use self::figures::{Figure, Figures, Line};
pub(crate) use self::table::{COLUMN_CUES, Table, pattern_of};
pub(crate) use self::wording::plain_number;

/// What to measure, among which records, and by which groups.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Inquiry {
    pub subject: Subject,
    pub measure: Measure,
    /// All must hold.
    pub filters: Vec<Filter>,
    /// If there are any, the figure is the share of the filtered records that also pass these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub part: Vec<Filter>,
    /// A column's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group_by: Option<String>,
    /// Of the groups by their figure, or of a list by date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranking: Option<Ranking>,
    /// Keeps the groups whose figure lies within it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<Bounds>,
}

/// The kind of record that an inquiry is about.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The ledger's rows with a violation.
    #[default]
    Violations,
    Jobs,
    /// The rows of the stored plans.
    PlannedJobs,
    Accidents,
}

/// What is worked out. A text in it names a column.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    #[default]
    Count,
    Sum(String),
    Mean(String),
    Largest(String),
    Smallest(String),
    /// How many different values the column has.
    Distinct(String),
    /// Violations over inspections, as a profile gives it.
    Rate,
    /// The records themselves.
    List,
    Analysis(Analysis),
}

/// A condition on one column. With several tests, an answer also gives the figure for each.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    pub column: String,
    pub any_of: Vec<Test>,
    /// Takes every other record, those with an empty cell included.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub negated: bool,
}

/// What a cell must be.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    /// One of these, as the records spell them. A unit takes in those below it.
    Values(Vec<String>),
    /// It holds one of these words.
    Words(Vec<String>),
    /// Its record concerns this term of the vocabulary or a narrower one, or else this station.
    About(String),
    /// Both days are included.
    Period {
        from: Option<Date>,
        to: Date,
    },
    Number(Bounds),
    /// Its date is after that in the column named.
    LaterThan(String),
    Filled,
}

/// A range of numbers.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bounds {
    Exactly(f64),
    AtLeast(f64),
    AtMost(f64),
    Over(f64),
    Under(f64),
}

/// An order, and how many places of it are asked for.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ranking {
    pub lowest_first: bool,
    /// Groups that tie with the last place are kept too.
    pub places: Option<usize>,
}

impl Inquiry {
    /// The first day that a filter on the date names.
    pub(crate) fn first_day(&self) -> Option<Date> {
        let periods = self.filters.iter().chain(&self.part).filter(|filter| filter.column == role::DATE);
        let start = |test: &Test| if let Test::Period { from, .. } = test { *from } else { None };
        periods.flat_map(|filter| &filter.any_of).filter_map(start).min()
    }

    pub(crate) fn filter_on(&self, column: &str) -> Option<&Filter> {
        self.filters.iter().find(|filter| filter.column == column && !filter.negated)
    }

    /// The first and the last day, if a filter names one period.
    pub(crate) fn period(&self) -> (Option<Date>, Option<Date>) {
        match self.filter_on(role::DATE).map(|filter| &filter.any_of[..]) {
            Some(&[Test::Period { from, to }]) => (from, Some(to)),
            _ => (None, None),
        }
    }

    /// The records behind this inquiry's figure.
    #[must_use]
    pub fn records(&self) -> Self {
        let filters = self.filters.iter().chain(&self.part).cloned().collect();
        Self { subject: self.subject, measure: Measure::List, filters, ..Self::default() }
    }
}

impl Measure {
    pub(crate) fn analysis(&self) -> Option<Analysis> {
        if let Self::Analysis(analysis) = self { Some(*analysis) } else { None }
    }

    pub(crate) fn column(&self) -> Option<&str> {
        match self {
            Self::Sum(name) | Self::Mean(name) | Self::Largest(name) | Self::Smallest(name) | Self::Distinct(name) => {
                Some(name)
            }
            Self::Count | Self::Rate | Self::List | Self::Analysis(_) => None,
        }
    }
}

impl Filter {
    pub fn new(column: &str, test: Test) -> Self {
        Self { column: column.to_owned(), any_of: vec![test], negated: false }
    }

    #[must_use]
    pub fn opposite(self) -> Self {
        Self { negated: !self.negated, ..self }
    }

    /// The values that its tests name.
    pub(crate) fn values(&self) -> impl Iterator<Item = &str> {
        let lists = self.any_of.iter().flat_map(|test| if let Test::Values(names) = test { &names[..] } else { &[] });
        lists.map(String::as_str)
    }

    pub(crate) fn is_about(&self) -> bool {
        matches!(self.any_of[..], [Test::About(_), ..])
    }

    pub(crate) fn only_value(&self) -> Option<&str> {
        self.values().exactly_one().ok()
    }

    /// The one voltage that all its values spell.
    pub(crate) fn voltage(&self) -> Option<Voltage> {
        self.values().map(Voltage::from_cell).all_equal_value().ok()?
    }
}

impl Test {
    pub fn value(name: &str) -> Self {
        Self::Values(vec![name.to_owned()])
    }
}

impl Bounds {
    /// The SPARQL operator, and the number after it.
    fn comparison(self) -> (&'static str, f64) {
        match self {
            Self::Exactly(limit) => ("=", limit),
            Self::AtLeast(limit) => (">=", limit),
            Self::AtMost(limit) => ("<=", limit),
            Self::Over(limit) => (">", limit),
            Self::Under(limit) => ("<", limit),
        }
    }

    pub(crate) fn hold(self, number: f64) -> bool {
        match self {
            Self::Exactly(limit) => number == limit,
            Self::AtLeast(limit) => number >= limit,
            Self::AtMost(limit) => number <= limit,
            Self::Over(limit) => number > limit,
            Self::Under(limit) => number < limit,
        }
    }
}
