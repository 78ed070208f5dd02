//! The filters that a question's periods make: on which column of dates, and in which year.

use jiff::ToSpan;
use jiff::civil::Date;

use super::Parser;
use super::grammar::Word;
use super::lexer::{Meaning, Token};
use crate::ask::inquiry::{Column, ColumnKind, Filter, Subject, Test, role};
use crate::ask::periods::Period;

impl Parser<'_> {
    pub(super) fn read_period(&mut self, at: usize, period: Period) {
        let named = self.column_beside(at, |column| column.kind == ColumnKind::Date);
        let next = self.after(at, &[Word::End]);
        // In 12月整改完成的, the month is that of the rectification.
        let rectified_on = self.table.with_role(role::RECTIFIED_ON).filter(|_| self.is(next, &[Word::Rectified]));
        let latest = self.placed.iter().rev().find(|placed| period_of(&placed.filter).is_some());
        let continued = latest.filter(|placed| self.only_joins(placed.last, at));
        let continued = continued.and_then(|placed| self.table.column(&placed.filter.column).ok());
        let column = named.map(|(_, column)| column).or(rectified_on).or(continued);
        let Some(column) = column.or(self.table.with_role(role::DATE)) else {
            self.tokens[at].meaning = Meaning::Missing;
            return;
        };
        let period = self.dated(period, at, column);
        let looks_ahead = self.table.subject == Subject::PlannedJobs || column.role == role::DEADLINE;
        let period = if looks_ahead { Some(period.looking_ahead(self.today)) } else { period.looking_back(self.today) };
        let Some(Period { mut from, to, .. }) = period else { return };
        let (mut first, mut last) = named.map_or((at, at), |(near, _)| (near.min(at), near.max(at)));
        // In 要求12月完成整改, the period stands within the header 要求完成日期, and nothing is said to be rectified.
        let said = String::from_iter(&self.chars[self.tokens[first].span.start..self.tokens[first].span.end]);
        if first < at && column.name.starts_with(&said) && column.name != said && self.is(next, &[Word::Rectified]) {
            self.used[next] = true;
        }
        let has_end = next > at + 1;
        if self.is(at.wrapping_sub(1), &[Word::Until]) || has_end && column.role == role::DEADLINE {
            let leads = self.is(at.wrapping_sub(1), &[Word::Until]);
            (from, first, last) = (None, first.min(at - usize::from(leads)), last.max(next - 1));
        }
        self.place(first, last, vec![Filter::new(&column.name, Test::Period { from, to })]);
    }

    /// A period that names no year takes that of another in the question, or of the question followed up. Failing
    /// those, it is the latest that the records reach: in January, 一季度 is last year's until this year has any.
    fn dated(&self, period: Period, at: usize, column: &Column) -> Period {
        let stated = |token: &Token<'_>| match token.meaning {
            Meaning::Period(other) if other.names_its_year() => Some((other.from, other.to)),
            _ => None,
        };
        let in_question = self.tokens[..at].iter().rev().chain(&self.tokens[at..]).filter_map(stated);
        let followed = self.earlier.filter(|_| self.follows_up()).into_iter().flat_map(|earlier| &earlier.filters);
        let year = in_question
            .chain(followed.filter_map(period_of))
            .find_map(|(from, to)| from.map(Date::year).filter(|year| *year == to.year()));
        if let Some(period) = year.map(|year| period.in_year(year)).filter(|it| it.from <= Some(self.today)) {
            return period;
        }
        let last = self.table.dates().and_then(|(_, last)| last.parse::<Date>().ok());
        let is_history = column.role == role::DATE && self.table.subject != Subject::PlannedJobs;
        match period.from.zip(last) {
            Some((from, last)) if is_history && from > last && from.year() > last.year() => {
                period.in_year(from.year() - 1)
            }
            _ => period,
        }
    }

    /// 过了要求完成日期, under whatever header, is said of open violations or of those that were rectified late.
    pub(super) fn read_passed_deadline(&mut self) {
        let is_deadline = |at: usize| self.columns(at).first().is_some_and(|column| column.role == role::DEADLINE);
        let Some(at) = self.positions(&[Word::Over]).into_iter().find(|&at| is_deadline(at + 1)) else { return };
        let passed = Test::Period { from: None, to: self.today.saturating_sub(1.day()) };
        let filter = match (self.has(&[Word::Open, Word::Overdue]), self.has(&[Word::Rectified])) {
            (true, false) => Some(Filter::new(&self.columns(at + 1)[0].name, passed)),
            (false, true) => self.table.late(),
            _ => None,
        };
        if let Some(filter) = filter {
            self.place(at, at + 1, vec![filter]);
        }
    }

    /// 环比 and 同比 set the period beside the one before it, or beside itself a year earlier.
    pub(super) fn read_earlier_period(&mut self) {
        let Some(at) = self.placed.iter().rposition(|placed| placed.filter.column == role::DATE) else { return };
        let [Test::Period { from: Some(from), to }] = self.placed[at].filter.any_of[..] else { return };
        let is_months = from.day() == 1 && to == to.last_of_month();
        let months = i32::from(to.year() - from.year()) * 12 + i32::from(to.month() - from.month()) + 1;
        let length = if is_months { months.months() } else { ((to - from).get_days() + 1).days() };
        for (word, shift) in [(Word::PeriodBefore, length), (Word::YearBefore, 1.year())] {
            if self.take(&[word]) {
                let to = to.saturating_sub(shift);
                let to = if is_months { to.last_of_month() } else { to };
                self.placed[at].filter.any_of.push(Test::Period { from: Some(from.saturating_sub(shift)), to });
            }
        }
    }
}

fn period_of(filter: &Filter) -> Option<(Option<Date>, Date)> {
    match filter.any_of.last()? {
        Test::Period { from, to } => Some((*from, *to)),
        _ => None,
    }
}
