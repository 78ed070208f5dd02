//! An inquiry's figures. The query only counts, which the store does fastest; sums, shares and ranks follow here.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::civil::Date;
use oxrdf::TermRef;
use tailboard_kg::lexical_form;
use tailboard_text::{message, say};

use super::column::{Column, ColumnKind, amount, role};
use super::sparql::Sparql;
use super::{Filter, Inquiry, Measure, Table, Test};
use crate::profile::Rate;
use crate::{Error, Result};

/// The most combinations of alternatives that an answer gives a figure for.
const MOST_SIDES: usize = 24;

#[derive(Debug, Default)]
pub(crate) struct Figures {
    /// What ran.
    pub query: String,
    pub total: Figure,
    /// For each group, or for each of the alternatives that the filters name.
    pub lines: Vec<Line>,
    /// How many lines there were before the threshold cut them, that of the empty cells apart.
    pub groups: usize,
    /// Whether any record is synthetic data of the demo.
    pub sample: bool,
    /// What to keep in mind.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Figure {
    /// None for the mean of nothing, and for a rate without inspections.
    pub value: Option<f64>,
    pub records: usize,
    /// For a share, the value of all the records that it is a part of.
    pub whole: Option<f64>,
    pub rate: Option<Rate>,
}

#[derive(Debug)]
pub(crate) struct Line {
    pub name: String,
    pub figure: Figure,
    /// What narrows the inquiry to this line's records.
    pub filters: Vec<Filter>,
    /// It stands for the records whose cell is empty, and so is never ranked.
    pub is_blank: bool,
}

impl Figure {
    /// What it is ranked by.
    pub fn score(&self) -> Option<f64> {
        match self.whole {
            Some(whole) => self.value.filter(|_| whole != 0.0).map(|value| value / whole),
            None => self.value,
        }
    }
}

impl Line {
    pub fn is_ranked(&self) -> bool {
        !self.is_blank && self.figure.score().is_some() && !self.figure.rate.is_some_and(|rate| rate.small)
    }
}

/// One combination of the alternatives that an inquiry's filters name: 甲局 in the first quarter.
#[derive(Clone, Default)]
pub(crate) struct Side {
    pub filters: Vec<Filter>,
    pub part: Vec<Filter>,
}

/// How many records have each value of the measured column.
#[derive(Clone, Default)]
struct Counts(BTreeMap<Option<String>, usize>);

impl Counts {
    fn records(&self) -> usize {
        self.0.values().sum()
    }

    fn measure(&self, measure: &Measure) -> Option<f64> {
        let amounts = self.0.iter().filter_map(|(cell, &count)| Some((amount(cell.as_ref()?)?, count as f64)));
        let sum = || amounts.clone().fold(0.0, |sum, (amount, count)| sum + amount * count);
        let filled = || Some(amounts.clone().map(|(_, count)| count).sum::<f64>()).filter(|filled| *filled > 0.0);
        match measure {
            Measure::Count | Measure::List | Measure::Rate | Measure::Analysis(_) => Some(self.records() as f64),
            Measure::Sum(_) => Some(sum()),
            Measure::Mean(_) => filled().map(|filled| sum() / filled),
            Measure::Largest(_) => amounts.clone().map(|(amount, _)| amount).reduce(f64::max),
            Measure::Smallest(_) => amounts.clone().map(|(amount, _)| amount).reduce(f64::min),
            Measure::Distinct(_) => Some(self.0.keys().flatten().count() as f64),
        }
    }
}

/// One solution of the counting query.
struct Cell {
    group: Option<String>,
    measured: Option<String>,
    /// The flags that are true.
    passes: BTreeSet<String>,
    records: usize,
}

/// The flags of a side's two lists of filters; none for an empty list.
struct Flags {
    whole: Option<String>,
    part: Option<String>,
}

impl Flags {
    fn of(sparql: &mut Sparql<'_>, filters: &[Filter], part: &[Filter]) -> Result<Self> {
        let mut flag = |filters: &[Filter]| (!filters.is_empty()).then(|| sparql.flag(filters)).transpose();
        Ok(Self { whole: flag(filters)?, part: flag(part)? })
    }

    fn figure<'c>(&self, measure: &Measure, cells: impl IntoIterator<Item = &'c Cell>) -> Figure {
        let (mut whole, mut part) = (Counts::default(), Counts::default());
        for cell in cells {
            let passes = |flag: &Option<String>| flag.as_ref().is_none_or(|flag| cell.passes.contains(flag));
            if passes(&self.whole) {
                *whole.0.entry(cell.measured.clone()).or_default() += cell.records;
                if passes(&self.part) {
                    *part.0.entry(cell.measured.clone()).or_default() += cell.records;
                }
            }
        }
        let whole = self.part.as_ref().and_then(|_| whole.measure(measure));
        Figure { value: part.measure(measure), records: part.records(), whole, rate: None }
    }
}

impl Inquiry {
    /// Empty if no filter names alternatives, or if groups are ranked: then the alternatives only choose records.
    pub(crate) fn sides(&self) -> Vec<Side> {
        let mut sides = vec![Side::default()];
        let listed = self.filters.iter().map(|it| (it, false)).chain(self.part.iter().map(|it| (it, true)));
        for (filter, is_part) in listed {
            if filter.negated || filter.any_of.len() < 2 || self.group_by.as_ref() == Some(&filter.column) {
                continue;
            }
            let narrow = |(mut side, test): (Side, &Test)| {
                if is_part { &mut side.part } else { &mut side.filters }
                    .push(Filter::new(&filter.column, test.clone()));
                side
            };
            sides = sides.into_iter().cartesian_product(&filter.any_of).map(narrow).take(MOST_SIDES + 1).collect();
        }
        let ranks_groups = self.group_by.is_some() && (self.ranking.is_some() || self.threshold.is_some());
        if ranks_groups || !(2..=MOST_SIDES).contains(&sides.len()) { Vec::new() } else { sides }
    }

    /// The one bureau that the inquiry is about, whose counties are then its groups.
    pub(super) fn only_bureau(&self) -> Option<&str> {
        self.filter_on(role::BUREAU)?.only_value()
    }
}

impl Table {
    pub fn figures(&self, inquiry: &Inquiry) -> Result<Figures> {
        let mut figures = if inquiry.measure == Measure::Rate { self.rates(inquiry)? } else { self.count(inquiry)? };
        figures.groups = figures.lines.iter().filter(|line| !line.is_blank).count();
        self.arrange(inquiry, &mut figures.lines)?;
        Ok(figures)
    }

    fn count(&self, inquiry: &Inquiry) -> Result<Figures> {
        let grouped = inquiry.group_by.as_deref().map(|name| self.column(name)).transpose()?;
        let measured = self.measured(&inquiry.measure)?;
        let mut sparql = Sparql::new(self, &inquiry.filters)?;
        let columns = [grouped, measured].map(|column| column.map(|column| sparql.variable(column)));
        let overall = Flags::of(&mut sparql, &[], &inquiry.part)?;
        let mut sides = Vec::new();
        for side in inquiry.sides() {
            sides.push((Flags::of(&mut sparql, &side.filters, &[&inquiry.part[..], &side.part].concat())?, side));
        }
        let flags = sides.iter().map(|(flags, _)| flags).chain([&overall]).flat_map(|it| [&it.whole, &it.part]);
        let flags = flags.flatten().cloned().collect_vec();
        let variables = columns.iter().flatten().chain(&flags).unique().cloned().collect_vec();

        let mut figures = Figures { query: sparql.counting(&variables), ..Figures::default() };
        let mut cells = Vec::new();
        self.run(&figures.query, |row| {
            let term = |variable: &String| row[variables.iter().position(|known| known == variable)?];
            let name = |column: Option<&Column>, variable: &Option<String>| {
                Some(self.group_name(column?, term(variable.as_ref()?)?, inquiry.only_bureau()))
            };
            let is_true = |flag: &&String| term(flag).map(lexical_form) == Some("true");
            figures.sample |= row[variables.len()].is_some();
            cells.push(Cell {
                group: name(grouped, &columns[0]),
                measured: name(measured, &columns[1]),
                passes: flags.iter().filter(is_true).cloned().collect(),
                records: row[variables.len() + 1].and_then(|count| lexical_form(count).parse().ok()).unwrap_or(0),
            });
        })?;

        figures.total = match grouped {
            // A record is in a group for each of its links, so the groups do not add up.
            Some(column) if column.kind == ColumnKind::Links => {
                self.count(&Inquiry { group_by: None, ..inquiry.clone() })?.total
            }
            _ => overall.figure(&inquiry.measure, &cells),
        };
        if sides.is_empty() && grouped.is_some() {
            sides.push((overall, Side::default()));
        }
        for (group, cells) in self.groups(inquiry, grouped, &cells) {
            for (flags, side) in &sides {
                let figure = flags.figure(&inquiry.measure, cells.iter().copied());
                figures.lines.push(self.line(grouped, group.as_deref(), inquiry.only_bureau(), side, figure));
            }
        }
        Ok(figures)
    }

    fn measured(&self, measure: &Measure) -> Result<Option<&Column>> {
        let Some(column) = measure.column().map(|name| self.column(name)).transpose()? else { return Ok(None) };
        let suits = match measure {
            Measure::Distinct(_) => column.kind != ColumnKind::Links,
            _ => column.kind == ColumnKind::Number,
        };
        let name = &column.name;
        suits.then_some(Some(column)).ok_or_else(|| {
            Error::Invalid(message!("“{name}”这一列不能这样计算", "the column “{name}” cannot be measured in this way"))
        })
    }

    /// The cells of each group. Whoever asks for the lowest is also told of the values that have no record.
    fn groups<'c>(
        &self,
        inquiry: &Inquiry,
        grouped: Option<&Column>,
        cells: &'c [Cell],
    ) -> BTreeMap<Option<String>, Vec<&'c Cell>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        cells.iter().for_each(|cell| groups.entry(cell.group.clone()).or_default().push(cell));
        let Some(column) = grouped else {
            groups.entry(None).or_default();
            return groups;
        };
        let wants_zeros = inquiry.ranking.is_some_and(|ranking| ranking.lowest_first)
            || inquiry.threshold.is_some_and(|threshold| threshold.hold(0.0));
        if wants_zeros && matches!(column.kind, ColumnKind::Category | ColumnKind::Units) {
            for stored in column.values.iter().flat_map(|value| &value.stored) {
                let passes = |filter: &Filter| {
                    let is_it = |name: &String| column.value(name).is_some_and(|value| value.stored.contains(stored));
                    let is_named = |test: &Test| matches!(test, Test::Values(names) if names.iter().any(is_it));
                    filter.column != column.name || filter.any_of.iter().any(is_named) != filter.negated
                };
                // Which units are outside ones, say, cannot be told for those that have no record here.
                let is_told = |filter: &Filter| column.role != role::UNIT || filter.column != role::OPERATING_UNIT;
                if inquiry.filters.iter().all(|filter| passes(filter) && is_told(filter)) {
                    groups.entry(Some(self.group_name(column, stored.as_ref(), inquiry.only_bureau()))).or_default();
                }
            }
        }
        groups
    }

    pub(super) fn line(
        &self,
        grouped: Option<&Column>,
        group: Option<&str>,
        under: Option<&str>,
        side: &Side,
        figure: Figure,
    ) -> Line {
        let sides = side.filters.iter().chain(&side.part);
        let own_name =
            grouped.map(|_| group.map_or_else(|| say!(self.reading.language, "（未填）", "(none)"), str::to_owned));
        let name = own_name.into_iter().chain(sides.clone().map(|filter| self.tests_in_words(filter))).join(" ");
        let own_filter = grouped.map(|column| match group {
            // The records of the city itself, beside those of its counties.
            Some(name) if column.name == role::BUREAU && Some(name) == self.units.top(under) => {
                Filter::new(self.with_role(role::COUNTY).map_or(role::BUREAU, |_| role::COUNTY), Test::value(name))
            }
            Some(name) => Filter::new(&column.name, Test::value(name)),
            None => Filter::new(&column.name, Test::Filled).opposite(),
        });
        let is_blank = grouped.is_some() && group.is_none();
        Line { name, figure, filters: own_filter.into_iter().chain(sides.cloned()).collect(), is_blank }
    }

    /// Months stay in their order and alternatives as they were named, unless a ranking is asked for.
    fn arrange(&self, inquiry: &Inquiry, lines: &mut Vec<Line>) -> Result<()> {
        let grouped = inquiry.group_by.as_deref().map(|name| self.column(name)).transpose()?;
        let is_timeline = grouped.is_some_and(|it| matches!(it.kind, ColumnKind::Calendar(_) | ColumnKind::Date));
        if let Some(threshold) = inquiry.threshold {
            lines.retain(|line| !line.is_blank && line.figure.score().is_some_and(|score| threshold.hold(score)));
        }
        if inquiry.ranking.is_none() && (is_timeline || !inquiry.sides().is_empty()) {
            lines.sort_by_key(|line| line.is_blank);
            return Ok(());
        }
        let ranking = inquiry.ranking.unwrap_or_default();
        let key = |line: &Line| line.figure.score().unwrap_or(0.0) * if ranking.lowest_first { 1.0 } else { -1.0 };
        // Bureaus whose rates are unknown stand in the order of their counts.
        let unscored = |line: &Line| line.figure.score().map_or(line.figure.records, |_| 0);
        lines.sort_by(|a, b| {
            b.is_ranked().cmp(&a.is_ranked()).then(key(a).total_cmp(&key(b))).then(unscored(b).cmp(&unscored(a)))
        });
        Ok(())
    }

    /// The query, and for each record its IRI and its cells in `columns`. The latest come first, unless `oldest_first`.
    pub fn list(
        &self,
        filters: &[Filter],
        columns: &[&Column],
        oldest_first: bool,
        limit: usize,
    ) -> Result<(String, Vec<Vec<Option<String>>>)> {
        let filters = filters.iter().cloned().chain(self.days_listed(filters, oldest_first, limit)?).collect_vec();
        let mut sparql = Sparql::new(self, &filters)?;
        let variables = columns.iter().map(|column| sparql.variable(column)).collect_vec();
        let order = match self.with_role(role::DATE).map(|column| sparql.variable(column)) {
            Some(date) if oldest_first => format!("DESC(BOUND({date})) {date}"),
            Some(date) => format!("DESC({date})"),
            None => String::new(),
        };
        let (query, mut rows) = (sparql.listing(&variables, &order, limit), Vec::new());
        self.run(&query, |row| {
            let cell = |(column, term): (&&Column, &Option<TermRef<'_>>)| Some(self.value_name(column, (*term)?));
            let record = row[0].map(|record| lexical_form(record).to_owned());
            rows.push([record].into_iter().chain(columns.iter().zip(&row[1..]).map(cell)).collect());
        })?;
        Ok((query, rows))
    }

    /// The query, and the IRI of every record that passes, the latest first.
    pub fn passing_records(&self, filters: &[Filter]) -> Result<(String, Vec<String>)> {
        let (query, rows) = self.list(filters, &[], false, self.records())?;
        Ok((query, rows.into_iter().flatten().flatten().collect()))
    }

    /// The days of a list's first `limit` records, if they are only a part of it. Counting by day is much faster than
    /// sorting every record.
    fn days_listed(&self, filters: &[Filter], oldest_first: bool, limit: usize) -> Result<Option<Filter>> {
        let Some(column) = self.with_role(role::DATE) else { return Ok(None) };
        let (mut sparql, mut days) = (Sparql::new(self, filters)?, Vec::<(Date, usize)>::new());
        let variable = sparql.variable(column);
        self.run(&sparql.counting(&[variable]), |row| {
            let [day, records] = [row[0], row[2]].map(|term| term.map_or("", lexical_form));
            days.extend(day.parse().ok().zip(records.parse().ok()));
        })?;
        days.sort();
        if !oldest_first {
            days.reverse();
        }
        let mut listed = 0;
        let beyond = days.iter().find_map(|&(day, records)| {
            listed += records;
            (listed > limit).then_some(day)
        });
        let period = |(first, last): (Date, Date)| Test::Period { from: Some(first.min(last)), to: first.max(last) };
        Ok(days.first().map(|&(day, _)| day).zip(beyond).map(|ends| Filter::new(&column.name, period(ends))))
    }
}
