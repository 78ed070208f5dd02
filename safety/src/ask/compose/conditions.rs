//! The filters of a question: its values, states, periods and numbers, each with any denial.

use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::Date;

use super::grammar::Word;
use super::lexer::{Meaning, Token};
use super::values::{Condition, Fit};
use super::{Parser, Placed};
use crate::Result;
use crate::ask::inquiry::{Bounds, Column, ColumnKind, Filter, Subject, Test, role};
use crate::ask::periods::Period;

impl<'t> Parser<'t> {
    pub(super) fn read_conditions(&mut self) -> Result<()> {
        for at in 0..self.tokens.len() {
            match self.tokens[at].meaning.clone() {
                _ if self.used[at] => {}
                Meaning::Conditions(conditions) => self.read_value(at, &conditions),
                Meaning::Period(period) => self.read_period(at, period),
                Meaning::Number(number) => self.read_number(at, number),
                Meaning::Word(word) => self.read_state(at, word)?,
                _ => {}
            }
        }
        self.read_passed_deadline();
        self.read_limit();
        self.read_earlier_period();
        Ok(())
    }

    /// The token beside `at` that names a column which passes, and that column: 专业是配电, 配电专业.
    fn column_beside(&self, at: usize, passes: impl Fn(&Column) -> bool) -> Option<(usize, &'t Column)> {
        let before = self.before(at, &[Word::Not, Word::About, Word::Until]);
        // In 哪个局青岚最多 the bureau is asked for, and describes nothing.
        let is_asked = self.is(before.wrapping_sub(1), &[Word::Which, Word::Each]);
        let beside = [Some(at + 1), (!is_asked).then_some(before)].into_iter().flatten();
        beside.filter_map(|near| Some((near, self.columns(near).into_iter().find(|column| passes(column))?))).next()
    }

    fn read_value(&mut self, at: usize, conditions: &[Condition<'t>]) {
        let of = |role: &str| conditions.iter().find(|condition| condition.column.role == role);
        let named = self.column_beside(at, |column| conditions.iter().any(|it| it.column.name == column.name));
        let is_inexact = conditions[0].fit > Fit::Synonym;
        let condition = match named {
            Some((_, column)) => conditions.iter().find(|condition| condition.column.name == column.name),
            None if is_inexact && self.is(at + 1, &[Word::Job]) => of(role::WORK),
            None if is_inexact && (self.is(at + 1, &[Word::About]) || self.is(at.wrapping_sub(1), &[Word::About])) => {
                of(role::TEXT)
            }
            None => None,
        };
        let Condition { column, mut test, .. } = condition.unwrap_or(&conditions[0]).clone();
        let (mut first, mut last) = named.map_or((at, at), |(near, _)| (near.min(at), near.max(at)));
        // Both sides may name it: 风险等级为三级风险.
        for near in [first.wrapping_sub(1), last + 1] {
            let is_asked = self.is(near.wrapping_sub(1), &[Word::Which, Word::Each]);
            if !is_asked && self.columns(near).iter().any(|named| named.name == column.name) {
                (first, last) = (first.min(near), last.max(near));
            }
        }
        let onward = self.after(last, &[Word::Violation, Word::Job]);
        if let Some(wider) = self.word(onward).and_then(|word| widened(column, &test, word)) {
            (test, self.used[onward]) = (wider, true);
            last = if self.columns(onward + 1).iter().any(|it| it.name == column.name) { onward + 1 } else { onward };
        }
        self.place(first, last, vec![Filter::new(&column.name, test)]);
    }

    fn read_state(&mut self, at: usize, word: Word) -> Result<()> {
        let table = self.table;
        let filters = match word {
            Word::Serious => table.serious().map(|filter| vec![filter]),
            Word::Open => table.open()?.map(|filter| vec![filter]),
            Word::Rectified | Word::RectifiedShare => table.rectified()?.map(|filter| vec![filter]),
            Word::Overdue => table.overdue(self.today)?,
            Word::Late => table.late().map(|filter| vec![filter]),
            Word::OnTime | Word::OnTimeShare => {
                table.rectified()?.zip(table.late()).map(|(done, late)| vec![late.opposite(), done])
            }
            Word::Outside => table.outside()?.map(|filter| vec![filter]),
            Word::Own => table.outside()?.map(|filter| vec![table.complement(filter)]),
            _ => return Ok(()),
        };
        let Some(mut filters) = filters else {
            self.tokens[at].meaning = Meaning::Missing;
            self.lacks_record |= matches!(word, Word::Open | Word::Overdue | Word::RectifiedShare | Word::OnTimeShare);
            return Ok(());
        };
        // 严重以上 says no more than 严重, and 整改状态是未整改 no more than 未整改.
        let onward = self.after(at, &[Word::Violation]);
        let last = if word == Word::Serious && self.is(onward, &[Word::OrMore]) { onward } else { at };
        let before = at.wrapping_sub(1);
        let is_named = self.columns(before).iter().any(|column| filters.iter().any(|it| it.column == column.name));
        let is_asked = self.is(before.wrapping_sub(1), &[Word::Which, Word::Each]);
        if word == Word::Rectified && self.is(before, &[Word::Not, Word::No]) {
            filters = Vec::from_iter(table.open()?);
            self.used[before] = true;
        }
        self.place(if is_named && !is_asked && word != Word::Outside { before } else { at }, last, filters);
        Ok(())
    }

    fn read_period(&mut self, at: usize, period: Period) {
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
    fn read_passed_deadline(&mut self) {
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

    /// 记分超标 holds the year's points to the workspace's limit for a contractor, or else for a bureau.
    fn read_limit(&mut self) {
        let Some(at) = self.positions(&[Word::Limit]).pop() else { return };
        let is_of_crews =
            (0..self.tokens.len()).any(|at| self.columns(at).first().is_some_and(|it| it.role == role::UNIT));
        let sums_points =
            (0..self.tokens.len()).any(|at| self.number_column(at).is_some_and(|it| it.role == role::POINTS));
        let limit = self.table.points_limit(if is_of_crews { role::UNIT } else { role::BUREAU });
        let Some(limit) = limit.filter(|_| sums_points) else {
            self.lacks_record = true;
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

    /// 环比 and 同比 set the period beside the one before it, or beside itself a year earlier.
    fn read_earlier_period(&mut self) {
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

    /// A number bounds a column (记4分以上) or a group's figure (违章超过50条), or says how many places to list (前三).
    fn read_number(&mut self, at: usize, number: f64) {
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
        let counts_groups = is_exact && unit.is_none() && !self.columns(self.after(at, &[Word::Outside])).is_empty();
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

    /// Whether nothing but "and", "or", commas and nouns stand between two tokens.
    fn only_joins(&self, last: usize, first: usize) -> bool {
        use Word::{And, Break, Compare, Job, Or, Violation};
        (last + 1..first).all(|at| self.is(at, &[And, Or, Break, Compare, Violation, Job]))
    }

    /// Adds the filters of the tokens from `first` to `last`. A denial turns the first of them round.
    pub(super) fn place(&mut self, first: usize, last: usize, mut filters: Vec<Filter>) {
        let inner = (first..last).find(|&at| self.is(at, &[Word::Not]));
        let (before, onward) = (self.before(first, &[Word::About]), self.after(last, &[Word::Violation, Word::Job]));
        // 没有严重违章的单位 denies that there are any, and does not ask for the other violations.
        let may_lack =
            filters.first().is_some_and(|filter| self.is_yes_or_no(filter)) || self.is(first, &[Word::Overdue]);
        let denies = self.is(before, &[Word::Not, Word::Except]) || may_lack && self.is(before, &[Word::No]);
        let marks = [inner, denies.then_some(before).filter(|&at| !self.used[at])];
        let marks =
            marks.into_iter().chain([self.is(onward, &[Word::Excepted]).then_some(onward)]).flatten().collect_vec();
        self.used[first..=last].fill(true);
        marks.iter().for_each(|&at| self.used[at] = true);
        let is_single = filters.len() == 1;
        if let Some(filter) = filters.first_mut().filter(|_| !marks.is_empty()) {
            filter.negated = !filter.negated;
            if self.is_yes_or_no(filter) {
                *filter = self.table.complement(filter.clone().opposite());
            }
        }
        let is_excepted = marks.contains(&onward);
        for filter in filters {
            let placed = Placed { first, last, filter };
            if !(is_single && self.merge(&placed, is_excepted)) {
                self.placed.push(placed);
            }
        }
    }

    fn is_yes_or_no(&self, filter: &Filter) -> bool {
        let is_binary =
            |column: &Column| column.different <= 2 && column.values.iter().all(|it| it.name.chars().count() == 1);
        filter.any_of == [Test::Number(Bounds::Over(0.0))] || self.table.column(&filter.column).is_ok_and(is_binary)
    }

    /// Makes a filter an alternative of the last one on its column, if that is what the question means.
    fn merge(&mut self, new: &Placed, is_excepted: bool) -> bool {
        let Some(at) = self.placed.iter().rposition(|placed| placed.filter.column == new.filter.column) else {
            return false;
        };
        let old = &self.placed[at];
        let between = |words: &[Word]| (old.last + 1..new.first).any(|at| self.is(at, words));
        let is_listed = self.only_joins(old.last, new.first);
        let is_joined = between(&[Word::And, Word::Or, Word::Compare, Word::Break]);
        // One denial covers a whole list: 除了甲局和乙局, 甲局、乙局以外.
        let shares_denial = is_listed && (old.filter.negated && !between(&[Word::Break]) || is_excepted);
        if between(&[Word::ShareOf, Word::Among]) || old.filter.negated != new.filter.negated && !shares_denial {
            return false;
        }
        let test = new.filter.any_of[0].clone();
        let (is_next, is_range) = (old.last + 1 == new.first, !is_joined || self.has(&[Word::Between]));
        match (old.filter.any_of.clone().as_slice(), &test) {
            // 500到1000元 names the two ends.
            (&[Test::Number(Bounds::Exactly(low))], &Test::Number(Bounds::Exactly(high)))
                if is_range && low < high && !self.placed[at].filter.negated =>
            {
                self.placed[at].filter.any_of = vec![Test::Number(Bounds::AtLeast(low))];
                let filter = Filter::new(&new.filter.column, Test::Number(Bounds::AtMost(high)));
                self.placed.push(Placed { first: self.placed[at].first, last: new.last, filter });
                return true;
            }
            // In 最近三个月（10到12月） the second period says what the first one means.
            (&[Test::Period { from, to }], &Test::Period { from: start, to: end })
                if is_next && start <= Some(to) && from <= Some(end) && (start > from || end < to) =>
            {
                (self.placed[at].filter.any_of, self.placed[at].last) = (vec![test.clone()], new.last);
                return true;
            }
            _ => {}
        }
        let old = &self.placed[at];
        let is_alternative = |earlier: &Test| match (earlier, &test) {
            (Test::Values(a), Test::Values(b)) => !self.overlap(&new.filter.column, a, b),
            (Test::Period { from: a, to: y }, Test::Period { from: b, to: z }) => {
                is_joined || *b > Some(*y) || *a > Some(*z)
            }
            _ => is_joined,
        };
        if !old.filter.any_of.iter().all(is_alternative) {
            return false;
        }
        let old = &mut self.placed[at];
        old.filter.any_of.push(test);
        old.filter.negated |= new.filter.negated;
        old.last = new.last;
        true
    }

    /// Whether a record could have one value of each list, as a county's does of the county and its city.
    fn overlap(&self, column: &str, first: &[String], second: &[String]) -> bool {
        let Ok(column) = self.table.column(column) else { return false };
        let stored = |names: &[String]| {
            names.iter().filter_map(|name| column.value(name)).flat_map(|value| &value.stored).collect_vec()
        };
        let second = stored(second);
        stored(first).iter().any(|term| second.contains(term))
    }
}

fn period_of(filter: &Filter) -> Option<(Option<Date>, Date)> {
    match filter.any_of.last()? {
        Test::Period { from, to } => Some((*from, *to)),
        _ => None,
    }
}

/// A ranked value with all the more severe ones (三级及以上), or with all the milder.
fn widened(column: &Column, test: &Test, word: Word) -> Option<Test> {
    let Test::Values(names) = test else { return None };
    let rank = column.value(names.first()?)?.rank?;
    let passes: fn(usize, usize) -> bool = match word {
        Word::OrMore => |other, rank| other <= rank,
        Word::OrLess => |other, rank| other >= rank,
        _ => return None,
    };
    Some(Test::Values(column.names(|value| value.rank.is_some_and(|other| passes(other, rank)))))
}
