//! The month's bulletin. The profile gives its counts and rates, and inquiries its points and its open items.

mod sections;
#[cfg(test)]
mod tests;
mod word;

use async_graphql::{Enum, SimpleObject};
use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::Date;
use serde::Serialize;
use tailboard_text::{Language, message};

use crate::analyse::{self, AccidentFilter};
use crate::ask::inquiry::{Figures, Filter, Inquiry, Measure, Table, Test, role};
use crate::explore::GraphNode;
use crate::profile::{self, Comparison, Profile, ProfileFilter, Trend};
use crate::{Error, Reading, Result, calendar};

/// The months that the trend shows: a year, and the same month before it.
const TREND_MONTHS: usize = 13;

/// One month of the ledger, for the company or for one bureau.
#[derive(Clone, Debug, Serialize, SimpleObject)]
pub struct Bulletin {
    /// As YYYY-MM.
    pub month: String,
    pub title: String,
    pub violations: usize,
    /// The violations of the month before. Null if the ledger does not reach back so far.
    pub month_before: Option<usize>,
    /// The violations of the same month a year earlier, likewise.
    pub year_before: Option<usize>,
    /// Null where the ledger has no column that tells, as are the next three.
    pub serious: Option<usize>,
    pub points: Option<f64>,
    /// Found up to the month's end, and not rectified yet.
    pub open: Option<usize>,
    /// Those of them whose deadline had passed by the month's end.
    pub overdue: Option<usize>,
    pub accidents: Vec<GraphNode>,
    /// The text, in the order of the document.
    pub sections: Vec<Section>,
    pub profile: Profile,
    /// The rate against that of the month before.
    pub comparison: Comparison,
    /// The year that ends with the month.
    pub trend: Trend,
    #[graphql(skip)]
    #[serde(skip)]
    language: Language,
}

/// A heading, with paragraphs and then a table.
#[derive(Clone, Debug, Serialize, SimpleObject)]
#[graphql(name = "BulletinSection")]
pub struct Section {
    pub topic: Topic,
    pub heading: String,
    pub paragraphs: Vec<String>,
    /// The first row is the header. Empty if there is no table.
    pub rows: Vec<Vec<String>>,
    /// Each column's share of the page.
    #[graphql(skip)]
    #[serde(skip)]
    widths: Vec<usize>,
    /// A chart of some of the table's figures: its title, and each label with its value.
    #[graphql(skip)]
    #[serde(skip)]
    chart: Option<(String, Vec<(String, f64)>)>,
}

/// What a section is about.
#[derive(Clone, Copy, Debug, Enum, Eq, PartialEq, Serialize)]
#[graphql(name = "BulletinTopic")]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Overview,
    Trend,
    Bureaus,
    Serious,
    Contractors,
    Repeated,
    Overdue,
    Accidents,
    Outlook,
}

/// The bulletin of a month written as YYYY-MM, or else of the ledger's last.
pub fn bulletin(reading: &Reading, month: Option<&str>, bureau: Option<&str>) -> Result<Bulletin> {
    let table = Table::of_violations(reading)?;
    let everything = profile::scope(reading, &ProfileFilter::default())?;
    let Some((earliest, latest)) = everything.from.zip(everything.to) else {
        return Err(Error::NotFound(message!("台账中还没有带日期的记录", "the ledger has no dated record yet")));
    };
    let name = month.unwrap_or(&latest[..7]);
    let whole_month = profile::days(name).ok().filter(|(first, last)| first < last && *last == first.last_of_month());
    let (first, _) = whole_month.ok_or_else(|| {
        Error::Invalid(message!("{name} 不是月份，请写成 2026-04 的形式", "{name} is not a month of the form YYYY-MM"))
    })?;
    let earliest = calendar::day(&earliest)?;
    if first > calendar::day(&latest)? || first.last_of_month() < earliest {
        return Err(Error::NotFound(message!(
            "台账从 {earliest} 到 {latest}，没有 {name} 的记录",
            "the ledger runs from {earliest} to {latest}, and has nothing of {name}"
        )));
    }
    let bureau = bureau.map(|name| table.units.find("bureau", name)).transpose()?;
    Month { reading, table, first, earliest, bureau }.bulletin()
}

/// A bulletin being counted.
struct Month<'a> {
    reading: &'a Reading,
    table: Table,
    first: Date,
    /// The ledger's first day.
    earliest: Date,
    bureau: Option<String>,
}

impl Month<'_> {
    fn bulletin(&self) -> Result<Bulletin> {
        let (reading, this) = (self.reading, self.filter(self.first));
        let so_far = ProfileFilter { from: None, ..this.clone() };
        let mut trend = profile::trend(reading, &so_far)?;
        trend.months.drain(..trend.months.len().saturating_sub(TREND_MONTHS));
        let ProfileFilter { from, to, bureau, .. } = this.clone();
        let accidents = analyse::select(reading, &AccidentFilter { from, to, bureau, ..AccidentFilter::default() })?;
        let count = |filters: Option<Vec<Filter>>| {
            filters
                .map(|filters| Ok::<_, Error>(self.figures(Measure::Count, filters, None)?.total.records))
                .transpose()
        };
        let points = self.points().map(|sum| self.figures(sum, vec![self.since(self.first)], None)).transpose()?;
        let profile = profile::profile(reading, &this)?;
        let mut bulletin = Bulletin {
            month: self.first.strftime("%Y-%m").to_string(),
            title: self.title(),
            violations: profile.scope.violations,
            month_before: self.violations_of(self.first.saturating_sub(1.month()))?,
            year_before: self.violations_of(self.first.saturating_sub(1.year()))?,
            serious: count(self.serious())?,
            points: points.and_then(|figures| figures.total.value),
            open: count(self.table.open()?.map(|open| vec![open, self.so_far()]))?,
            overdue: count(self.overdue()?)?,
            accidents: accidents.into_iter().map(|accident| GraphNode::of(reading, accident)).collect(),
            sections: Vec::new(),
            comparison: profile::compare(reading, &this, &self.filter(self.first.saturating_sub(1.month())), None)?,
            profile,
            trend,
            language: reading.language,
        };
        bulletin.sections = self.sections(&bulletin)?;
        Ok(bulletin)
    }

    /// The month that begins on `first`.
    fn filter(&self, first: Date) -> ProfileFilter {
        let (from, to) = (Some(first.to_string()), Some(first.last_of_month().to_string()));
        ProfileFilter { from, to, bureau: self.bureau.clone(), ..ProfileFilter::default() }
    }

    fn violations_of(&self, first: Date) -> Result<Option<usize>> {
        let scope = (first.last_of_month() >= self.earliest).then(|| profile::scope(self.reading, &self.filter(first)));
        Ok(scope.transpose()?.map(|scope| scope.violations))
    }

    /// From a day to the month's end.
    fn since(&self, from: Date) -> Filter {
        Filter::new(role::DATE, Test::Period { from: Some(from), to: self.first.last_of_month() })
    }

    fn so_far(&self) -> Filter {
        Filter::new(role::DATE, Test::Period { from: None, to: self.first.last_of_month() })
    }

    fn serious(&self) -> Option<Vec<Filter>> {
        self.table.serious().map(|serious| vec![serious, self.since(self.first)])
    }

    /// The filters of each class of serious violation that the ledger has, the gravest first.
    fn serious_by_class(&self) -> Vec<Vec<Filter>> {
        let Some(column) = self.table.with_role(role::SEVERITY) else { return Vec::new() };
        let classes = column.values.iter().filter(|class| class.serious).sorted_by_key(|class| class.rank);
        classes.map(|class| vec![Filter::new(&column.name, Test::value(&class.name)), self.since(self.first)]).collect()
    }

    /// In a month that has not ended, a deadline that is still to come has not passed.
    fn overdue(&self) -> Result<Option<Vec<Filter>>> {
        let day = self.reading.workspace.today().min(self.first.saturating_add(1.month()));
        Ok(self.table.overdue(day)?.map(|filters| [filters, vec![self.so_far()]].concat()))
    }

    fn points(&self) -> Option<Measure> {
        self.table.with_role(role::POINTS).map(|column| Measure::Sum(column.name.clone()))
    }

    /// These filters, within the bulletin's bureau.
    fn within(&self, mut filters: Vec<Filter>) -> Result<Vec<Filter>> {
        filters.extend(self.bureau.as_deref().map(|name| self.table.of_unit(name)).transpose()?);
        Ok(filters)
    }

    fn figures(&self, measure: Measure, filters: Vec<Filter>, group_by: Option<&str>) -> Result<Figures> {
        let (filters, group_by) = (self.within(filters)?, group_by.map(str::to_owned));
        self.table.figures(&Inquiry { measure, filters, group_by, ..Inquiry::default() })
    }
}
