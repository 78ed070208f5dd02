//! What a question's numbers do: bound a column or a group's figure, or say how many places to list.

use jiff::civil::Date;
use tailboard_text::say;

use super::grammar::{ORDERING, Word};
use super::lexer::Meaning;
use super::{Parser, Placed};
use crate::ask::inquiry::{Bounds, Column, ColumnKind, Filter, Test, role};

impl<'t> Parser<'t> {
    /// A number bounds a column (记4分以上) or a group's figure (违章超过50条), or says how many places to list (前三).
    pub(super) fn read_number(&mut self, at: usize, number: f64) {
        use Word::{
            AtLeast, AtMost, Bottom, Earliest, Latest, Least, Most, OrLess, OrMore, Over, Times, Top, Under, Which,
        };
        let before = at.wrapping_sub(1);
        let mut first = if self.is(before, &[Over, Under, AtLeast, AtMost]) { before } else { at };
        let is_times = self.is(at + 1, &[Times, Word::Violation]);
        let unit = self.number_column(at + 1);
        let mut last = at + usize::from(is_times || unit.is_some());
        last += usize::from(self.is(last + 1, &[OrMore, OrLess]));
        let bounds = match (self.word(first), self.word(last)) {
            (Some(Over), _) => Bounds::Over(number),
            (Some(Under), _) => Bounds::Under(number),
            (Some(AtLeast), _) | (_, Some(OrMore)) => Bounds::AtLeast(number),
            (Some(AtMost), _) | (_, Some(OrLess)) => Bounds::AtMost(number),
            _ => Bounds::Exactly(number),
        };
        let is_exact = matches!(bounds, Bounds::Exactly(_));
        if is_exact && unit.is_none() && self.only_counts_names(at, number) {
            self.used[at] = true;
            return;
        }
        // 10日 is a day of some month, and not ten days.
        let counted = self.columns(self.after(at, &[Word::Outside]));
        let counts_groups = unit.is_none() && counted.first().is_some_and(|column| column.kind != ColumnKind::Date);
        if is_exact
            && (self.is(before, &[Top, Bottom, Which, Word::Commonest, Most, Least, Latest, Earliest]) || counts_groups)
        {
            self.places = Some(number as usize).filter(|places| *places > 0);
            self.used[at] = self.places.is_some();
            return;
        }
        // In 4分和8分 or 记4或8分, a number may take its column from another.
        let continued = self.placed.last().filter(|placed| self.only_joins(placed.last, first));
        let continued = continued.and_then(|placed| self.table.column(&placed.filter.column).ok());
        let column = unit.or(self.number_column(first.wrapping_sub(1))).or(self.number_column(last + 1));
        let column = column.or(continued.filter(|column| column.kind == ColumnKind::Number)).filter(|_| !is_times);
        let Some(column) = column else {
            if is_times && !is_exact && self.threshold.is_none() {
                self.threshold = Some(bounds);
                self.used[first..=last].fill(true);
            }
            return;
        };
        if !is_exact && self.threshold.is_none() && self.bounds_a_total(column, number) {
            self.threshold = Some(bounds);
            // The column stays unused, as it is what is summed.
            (first..=last).for_each(|own| self.used[own] = self.number_column(own).is_none());
            return;
        }
        let names_it = |parser: &Self, near: usize| parser.number_column(near).is_some_and(|it| it.name == column.name);
        while names_it(self, first.wrapping_sub(1)) {
            first -= 1;
        }
        last += usize::from(unit.is_none() && names_it(self, last + 1));
        self.place(first, last, vec![Filter::new(&column.name, Test::Number(bounds))]);
    }

    /// Whether a number merely says how many values are meant: 甲、乙两家, 两个中心, or 五个局里 where there are five.
    fn only_counts_names(&self, at: usize, number: f64) -> bool {
        let listed = self.placed.last().filter(|it| it.last + 1 == at).map(|placed| placed.filter.any_of.len());
        let following = match self.tokens.get(at + 1).map(|token| &token.meaning) {
            Some(Meaning::Conditions(it)) => match &it[0].test {
                Test::Values(names) => Some(names.len()),
                _ => None,
            },
            Some(Meaning::Columns(it)) if self.is(at + 2, &[Word::Among]) || !self.has(&ORDERING) => {
                Some(it[0].values.len())
            }
            _ => None,
        };
        let are_the_rest =
            self.is(at.wrapping_sub(1), &[Word::Others, Word::Excepted]) && !self.columns(at + 1).is_empty();
        are_the_rest || number > 1.0 && [listed, following].into_iter().flatten().any(|count| count as f64 == number)
    }

    pub(super) fn number_column(&self, at: usize) -> Option<&'t Column> {
        // After a number or 多少, the 天 of 停工天数 is no date.
        let before = self.tokens.get(at.wrapping_sub(1)).map(|token| &token.meaning);
        let is_counted = matches!(before, Some(Meaning::Number(_) | Meaning::Word(Word::Count)));
        let mut likely = self.columns(at).into_iter().take(if is_counted { usize::MAX } else { 1 });
        likely.find(|column| column.kind == ColumnKind::Number)
    }

    /// Whether a limit is on a group's sum: the question says so, or no single record comes near it.
    fn bounds_a_total(&self, column: &Column, limit: f64) -> bool {
        let has_groups =
            (0..self.tokens.len()).any(|at| self.number_column(at).is_none() && !self.columns(at).is_empty());
        let ranks = self.has(&[Word::Most, Word::Least, Word::CountRecords, Word::Single]);
        let is_beyond = column.amounts().all(|amount| amount < limit);
        has_groups && !ranks && (is_beyond || self.has(&[Word::Total]))
    }

    /// 记分超标 holds the year's points to the workspace's limit for a contractor, or else for a bureau.
    pub(super) fn read_limit(&mut self) {
        let Some(at) = self.positions(&[Word::Limit]).pop() else { return };
        let is_of_crews =
            (0..self.tokens.len()).any(|at| self.columns(at).first().is_some_and(|it| it.role == role::UNIT));
        let sums_points =
            (0..self.tokens.len()).any(|at| self.number_column(at).is_some_and(|it| it.role == role::POINTS));
        let limit = self.table.points_limit(if is_of_crews { role::UNIT } else { role::BUREAU });
        let Some(limit) = limit.filter(|_| sums_points) else {
            self.lacks_record = true;
            self.remedy = limit.is_none().then(|| {
                say!(
                    self.table.reading.language,
                    "记分限值须先在 tailboard.toml 的 [profiles] 下设置 bureau_points 或 contractor_points。",
                    "Set the limit first, as bureau_points or contractor_points under [profiles] in tailboard.toml."
                )
            });
            self.tokens[at].meaning = Meaning::Missing;
            return;
        };
        (self.threshold, self.used[at]) = (Some(Bounds::AtLeast(limit)), true);
        let last = self.table.dates().and_then(|(_, last)| last.parse::<Date>().ok());
        if let Some(last) = last.filter(|_| self.placed.iter().all(|placed| placed.filter.column != role::DATE)) {
            let year = Test::Period { from: Some(last.first_of_year()), to: last.last_of_year() };
            self.placed.push(Placed { first: at, last: at, filter: Filter::new(role::DATE, year) });
        }
    }
}
