//! The filters of a question: its values, states, periods and numbers, each with any denial.

use itertools::Itertools;

use super::grammar::{COMPARING, COUNTING, SHARES, Word};
use super::lexer::Meaning;
use super::values::{Condition, Fit};
use super::{Parser, Placed};
use crate::Result;
use crate::ask::inquiry::{Bounds, Column, Filter, Test, role};

impl<'t> Parser<'t> {
    pub(super) fn read_conditions(&mut self) -> Result<()> {
        for at in 0..self.tokens.len() {
            match self.tokens[at].meaning.clone() {
                _ if self.used[at] => {}
                _ if self.is_side_of_comparison(at) => self.used[at] = true,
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
        self.read_others();
        Ok(())
    }

    /// 其他 must say other than what. Else it stays unread, as 别的公司 would be answered with this company's figures.
    fn read_others(&mut self) {
        let leaves_out = self.placed.iter().any(|placed| placed.filter.negated) || self.has(&[Word::Except]);
        let asks_for_each = self.has(&COUNTING) && !self.has(&SHARES) && !self.has(&COMPARING);
        let earlier = self.earlier_filters();
        for at in self.positions(&[Word::Others]) {
            let columns = self.columns(at + 1);
            let is_on_them = |filter: &Filter| !filter.negated && columns.iter().any(|it| it.name == filter.column);
            if leaves_out {
                // 除了甲局，其他局有多少.
                self.used[at] = true;
            } else if let Some(own) = self.placed.iter().position(|it| asks_for_each && is_on_them(&it.filter)) {
                // 甲局和其他局各有多少 asks for every bureau.
                self.placed.remove(own);
                (self.tokens[at].meaning, self.used[at]) = (Meaning::Word(Word::Each), true);
            } else if let Some(filter) = earlier.iter().find(|filter| is_on_them(filter)) {
                // 那其他局呢, after a question about 甲局.
                self.place(at, at + 1, vec![filter.clone().opposite()]);
            }
        }
    }

    /// The token beside `at` that names a column which passes, and that column: 专业是配电, 配电专业.
    pub(super) fn column_beside(&self, at: usize, passes: impl Fn(&Column) -> bool) -> Option<(usize, &'t Column)> {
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
        // 达到三级 and 风险不低于三级 say the same before the level.
        let bound = Some(first.wrapping_sub(1)).filter(|&before| self.is(before, &[Word::AtLeast]));
        if let Some((before, wider)) = bound.zip(widened(column, &test, Word::OrMore)) {
            (test, first) = (wider, before);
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

    /// Whether nothing but "and", "or", commas and nouns stand between two tokens.
    pub(super) fn only_joins(&self, last: usize, first: usize) -> bool {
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
            (Test::About(a), Test::About(b)) => a != b && is_listed && between(&[Word::And, Word::Or]),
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

/// A ranked value with all the more severe ones (三级及以上), or with all the milder.
fn widened(column: &Column, test: &Test, word: Word) -> Option<Test> {
    let Test::Values(names) = test else { return None };
    let ranks = names.iter().filter_map(|name| column.value(name)?.rank);
    let rank = if word == Word::OrMore { ranks.max() } else { ranks.min() }?;
    let passes: fn(usize, usize) -> bool = match word {
        Word::OrMore => |other, rank| other <= rank,
        Word::OrLess => |other, rank| other >= rank,
        _ => return None,
    };
    Some(Test::Values(column.names(|value| value.rank.is_some_and(|other| passes(other, rank)))))
}
