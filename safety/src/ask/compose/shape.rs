//! What a question asks of its filtered records: the measure, the groups and their order, and the part of a share.

use itertools::Itertools;

use super::grammar::Word::*;
use super::grammar::{COUNTING, ORDERING, SHARES};
use super::lexer::Meaning;
use super::{Parser, Placed};
use crate::ask::inquiry::{
    Analysis, Bounds, Column, ColumnKind, Filter, Inquiry, Measure, Ranking, Subject, Test, role,
};

/// A column that the question names without giving a value for it.
struct Mention<'t> {
    at: usize,
    column: &'t Column,
}

impl<'t> Parser<'t> {
    /// Whether it builds on the earlier question: it begins with 那 or 其中, ends in 呢 without naming any records, or
    /// asks for nothing of its own.
    pub(super) fn follows_up(&self) -> bool {
        let trails_off =
            self.is(self.tokens.len().wrapping_sub(1), &[FollowUp]) && !self.has(&[Violation, Accident, Job, Plan]);
        let asks_nothing = self.case.is_none() && (trails_off || !self.asks_for_something());
        self.earlier.is_some() && (self.is(0, &[FollowUp, Among, And]) || asks_nothing)
    }

    fn asks_for_something(&self) -> bool {
        let asking = [Total, Mean, Rate, List, Which, Who, Each, Compare, Fewer, Latest];
        self.has(&COUNTING) || self.has(&ORDERING) || self.has(&SHARES) || self.has(&asking) || self.threshold.is_some()
    }

    /// None if the words make no question.
    pub(super) fn read_shape(&mut self) -> Option<Inquiry> {
        self.read_loose_rate();
        self.take_idle_words();
        self.take_closing_particle();
        self.read_amount_as_condition();
        let amount = self.read_amount();
        let distinct = self.read_distinct();
        if self.threshold.is_none() && self.has(&[Which, Who]) | distinct.is_some() && self.take_absence() {
            self.threshold = Some(Bounds::Exactly(0.0));
        }
        // 有几家单位超过50条 counts groups.
        let (distinct, counted_groups) = if self.threshold.is_some() { (None, distinct) } else { (distinct, None) };
        let group = counted_groups.or_else(|| self.read_group());
        let measure = self.read_measure(amount, distinct.map(|it| it.column), group.as_ref().map(|it| it.column));
        let part = self.read_part(group.as_ref());
        let mut inquiry = Inquiry {
            subject: self.table.subject,
            filters: self.placed.iter().map(|placed| placed.filter.clone()).filter(|it| !part.contains(it)).collect(),
            ranking: self.read_ranking(&measure, group.is_some()),
            group_by: group.map(|it| it.column.name.clone()),
            threshold: self.threshold,
            measure,
            part,
        };
        let is_bare = !self.asks_for_something() && amount.is_none() && inquiry.group_by.is_none();
        match self.earlier.filter(|_| self.follows_up()) {
            Some(_) if is_bare && inquiry.filters.is_empty() && !self.has(&[Whole]) => return None,
            Some(earlier) => inquiry = self.following(earlier, inquiry),
            None if !self.is_about_records(&inquiry, is_bare) => return None,
            None => {}
        }
        self.settle_campaign(&mut inquiry);
        inquiry.filters = without_repeats(inquiry.filters);
        inquiry.part = without_repeats(inquiry.part);
        self.is_coherent(&inquiry).then_some(inquiry)
    }

    /// The words that say nothing more than the others already do, or that matter only by where they stand.
    fn take_idle_words(&mut self) {
        self.take(&COUNTING);
        self.take(&[Break, FollowUp, And, Or, Between, Among, Whole, About, Times, Total, Single, Each, Which, List]);
        // Without a unit to refer to, 自己 would be a condition.
        let is_unit = |placed: &Placed| [role::BUREAU, role::UNIT].contains(&placed.filter.column.as_str());
        if self.has(&SHARES)
            || self.has(&[Which, Who, Each])
            || self.earlier.is_some()
            || self.placed.iter().any(is_unit)
        {
            self.take(&[Its]);
        }
        self.take(match self.table.subject {
            Subject::Violations => &[Violation, Job],
            Subject::Jobs => &[Job],
            Subject::PlannedJobs => &[Job, Plan],
            Subject::Accidents => &[Accident, Job],
        });
        for at in 0..self.tokens.len() {
            if self.means_by(at) {
                (self.tokens[at].meaning, self.used[at]) = (Meaning::Word(Each), true);
            }
        }
    }

    /// The 没有 of 有严重违章没有 only asks whether. That of 哪个局严重违章没有 would deny.
    fn take_closing_particle(&mut self) {
        let may_deny = self.has(&[Which, Who, Each]) || self.has(&COUNTING);
        for at in self.positions(&[No]) {
            let ends_clause = at + 1 == self.tokens.len() || self.is(at + 1, &[Break]);
            self.used[at] |= !may_deny && ends_clause && self.is(at.wrapping_sub(1), &[Violation]);
        }
    }

    /// The 分 of 分专业 and of 按专业分 is no unit of points.
    fn means_by(&self, at: usize) -> bool {
        let is_amount = self.number_column(at).is_some() || matches!(self.tokens[at].meaning, Meaning::Missing);
        let is_group = |at: usize| self.number_column(at).is_none() && !self.columns(at).is_empty();
        let touches_next = |at: usize| self.tokens[at].span.end == self.tokens[at + 1].span.start;
        let leads = is_group(at + 1) && touches_next(at) && !self.is(at.wrapping_sub(1), &COUNTING);
        let ends_clause = at + 1 == self.tokens.len() || self.is(at + 1, &[Break, FollowUp]);
        let trails = self.is(at.wrapping_sub(2), &[Each]) && is_group(at - 1) && touches_next(at - 1) && ends_clause;
        self.tokens[at].span.len() == 1 && is_amount && (leads || trails)
    }

    fn amounts(&self) -> Vec<Mention<'t>> {
        (0..self.tokens.len()).filter_map(|at| Some(Mention { at, column: self.number_column(at)? })).collect()
    }

    /// 被罚款的有几条 counts the records that have a fine, and sums nothing.
    fn read_amount_as_condition(&mut self) {
        let (amounts, counts) = (self.amounts(), self.positions(&COUNTING));
        let (Some(first), Some(last)) = (amounts.first(), amounts.last()) else { return };
        let counts_records = matches!(counts[..], [only] if self.is(only, &[CountRecords]));
        let is_denied = self.is(first.at.wrapping_sub(1), &[No, Not]);
        let is_plain = !self.has(&ORDERING) && !self.has(&[Mean]) && self.threshold.is_none();
        if last.at - first.at < amounts.len() && (is_denied || counts_records && is_plain) {
            self.place(first.at, last.at, vec![Filter::new(&last.column.name, Test::Number(Bounds::Over(0.0)))]);
        }
    }

    /// The column of numbers that is measured. Of 扣 and 钱 in 扣了多少钱 the later decides.
    fn read_amount(&mut self) -> Option<&'t Column> {
        let amounts = self.amounts();
        let column = amounts.last()?.column;
        for Mention { at, .. } in amounts {
            let may_name_it = self.columns(at).iter().any(|named| named.name == column.name);
            self.used[at] = may_name_it || self.tokens[at].span.len() == 1;
        }
        Some(column)
    }

    /// The token before a column's name that says what is asked of it, past any number and 外包.
    fn asking_word(&self, at: usize) -> usize {
        let is_passed = |at: &usize| matches!(self.tokens[*at].meaning, Meaning::Number(_)) || self.is(*at, &[Outside]);
        (0..at).rfind(|earlier| !is_passed(earlier)).unwrap_or(usize::MAX)
    }

    /// Of the columns that a word may name, the first that the filters leave open.
    fn mention(&self, at: usize) -> Option<Mention<'t>> {
        let is_settled = |column: &Column| {
            self.placed.iter().map(|placed| &placed.filter).any(|filter| {
                let is_one = matches!(&filter.any_of[..], [Test::Values(names)] if names.len() == 1);
                filter.column == column.name && is_one && !filter.negated
            })
        };
        let columns = self.columns(at);
        // In 除了本单位，哪个单位最多 the units are those of the column that has 本单位.
        let is_narrowed = |column: &Column| self.placed.iter().any(|placed| placed.filter.column == column.name);
        let is_amount = columns.first()?.kind == ColumnKind::Number;
        let columns = columns.iter().filter(|column| (column.kind == ColumnKind::Number) == is_amount);
        let column = columns.min_by_key(|column| (is_settled(column), !is_narrowed(column)))?;
        (column.kind != ColumnKind::Number).then_some(Mention { at, column })
    }

    /// The column whose values are counted: 几家单位. In 其他几个局一共多少条 the last count is the question.
    fn read_distinct(&mut self) -> Option<Mention<'t>> {
        let count = *self.positions(&COUNTING).last()?;
        let mention = self.mention(self.after(count, &[Outside]))?;
        // 有多少是外包单位的 counts records.
        let gap = self.chars.get(self.tokens[count].span.end..self.tokens[count + 1].span.start);
        let is_parted = gap.is_some_and(|gap| gap.iter().any(|c| !c.is_ascii()));
        let counts_values = self.is(count, &[CountKinds])
            || self.is(count, &[Count]) && !is_parted && !self.is(mention.at + 1, &[Violation]);
        if !counts_values || self.has(&ORDERING) || mention.column.kind == ColumnKind::Links {
            return None;
        }
        self.used[mention.at] = true;
        Some(mention)
    }

    /// Takes the 没有 of 哪些单位没有严重违章.
    fn take_absence(&mut self) -> bool {
        let denies_records = |at: &usize| {
            let next = self.placed.iter().find(|placed| placed.first == at + 1);
            // 没戴手套, in words that no description has, is not the absence of violations about gloves.
            let is_condition = next.is_some_and(|placed| placed.filter.column != role::TEXT);
            !self.used[*at] && (is_condition || self.is(at + 1, &[Violation, Accident]))
        };
        self.positions(&[No]).into_iter().find(denies_records).map(|at| self.used[at] = true).is_some()
    }

    pub(super) fn has_sides(&self) -> bool {
        self.placed.iter().any(|placed| placed.filter.any_of.len() > 1 && !placed.filter.negated)
    }

    /// The column to group by: the one after 哪个 or 各, or else one that is named and does nothing else.
    fn read_group(&mut self) -> Option<Mention<'t>> {
        let mentions = (0..self.tokens.len()).filter_map(|at| self.mention(at)).collect_vec();
        let is_asked = |it: &Mention<'_>| self.is(self.asking_word(it.at), &[Which, Each, Top, Bottom]);
        // These merely say again what a filter does, or speak of the company as a whole.
        let is_idle = |it: &Mention<'_>| {
            let is_filtered = self.placed.iter().any(|placed| placed.filter.column == it.column.name);
            let is_general =
                self.columns(it.at).iter().filter(|it| it.kind == ColumnKind::Units).unique_by(|it| &it.name).count()
                    > 1;
            // A list has the dates that 什么时候 asks for.
            let is_shown = it.column.role == role::DATE && self.has(&[Latest, Earliest]);
            is_shown
                || is_filtered
                || is_general
                || self.is(it.at.wrapping_sub(1), &[Outside])
                || it.column.role == role::TEXT
        };
        let wants_groups = self.has(&ORDERING) || self.has(&[Which, Who, Each, Fewer]) || self.threshold.is_some();
        let chosen = mentions.iter().position(is_asked);
        // 试验班 is a name that the column lacks, and does not ask for the crews of the violations about 试验.
        let ends_name = |it: &&Mention<'_>| {
            let follows_value = self.placed.iter().any(|placed| placed.last + 1 == it.at);
            let touches = follows_value && self.tokens[it.at - 1].span.end == self.tokens[it.at].span.start;
            touches && !is_idle(it) && matches!(it.column.kind, ColumnKind::Category | ColumnKind::Units)
        };
        if let Some(name) = mentions.iter().find(ends_name).filter(|_| !wants_groups && !self.has(&SHARES)) {
            for at in [name.at - 1, name.at] {
                (self.tokens[at].meaning, self.used[at]) = (Meaning::Missing, false);
            }
            self.lacks_record = true;
            return None;
        }
        let chosen =
            chosen.or_else(|| mentions.iter().position(|it| !is_idle(it) && it.column.kind != ColumnKind::Date));
        let asked_work = self.asked_work();
        let fallback =
            (wants_groups && !self.has_sides() && !self.asks_which_records() && !mentions.is_empty()).then_some(0);
        let chosen = chosen.or(fallback.filter(|_| asked_work.is_none()));
        let name = chosen.map(|at| &mentions[at].column.name);
        let used = mentions.iter().filter(|it| Some(&it.column.name) == name || is_idle(it) && !is_asked(it));
        used.map(|it| it.at).collect_vec().into_iter().for_each(|at| self.used[at] = true);
        match chosen {
            Some(at) => mentions.into_iter().nth(at),
            None => asked_work.or_else(|| self.asked_behaviour()),
        }
    }

    /// Whether 哪些 asks for the records themselves: 有哪些严重违章.
    fn asks_which_records(&self) -> bool {
        self.positions(&[Which]).into_iter().any(|at| {
            let is_condition = |at: usize| self.placed.iter().any(|placed| placed.first == at);
            self.is(at + 1, &[Violation, Accident, Job])
                || is_condition(at + 1) && !self.is(at + 1, &[Outside]) && !self.has(&[Most, Least])
        })
    }

    /// 什么作业违章最多 groups violations by their work.
    fn asked_work(&self) -> Option<Mention<'t>> {
        let at = self.positions(&[Job]).into_iter().find(|&at| self.is(self.asking_word(at), &[Which, Each]))?;
        Some(Mention { at, column: self.table.with_role(role::WORK)? })
    }

    /// 哪种违章最多 groups by description where a ledger repeats its descriptions, and else by typical violation.
    fn asked_behaviour(&self) -> Option<Mention<'t>> {
        let is_asked = |&at: &usize| self.is(self.asking_word(at), &[Which, Top, Most]) || self.is(at + 1, &[Which]);
        let at = self.positions(&[Violation]).into_iter().find(is_asked).or(self.positions(&[Commonest]).pop())?;
        let text = self.table.with_role(role::TEXT).filter(|text| 2 * text.different <= text.filled);
        let is_ranked = self.has(&[Most, Least, Commonest, Top]) && self.table.subject == Subject::Violations;
        let ranks_records = self.has(&[Single]) || self.has_amount();
        let column = text.or(self.table.with_role(role::BEHAVIOUR)).filter(|_| is_ranked && !ranks_records)?;
        Some(Mention { at, column })
    }

    fn read_measure(&mut self, amount: Option<&Column>, distinct: Option<&Column>, group: Option<&Column>) -> Measure {
        // 平均每月 asks for the mean of the months' figures, which an answer by groups always gives.
        let is_mean_of_groups = group.is_some() && self.positions(&[Mean]).iter().any(|&at| self.is(at + 1, &[Each]));
        if is_mean_of_groups {
            self.take(&[Mean]);
        }
        let is_extreme = group.is_none() && !self.has_sides() || self.has(&[Single]);
        match (amount.map(|column| column.name.clone()), distinct) {
            (None, _) if self.take(&[Rate]) => Measure::Rate,
            (None, Some(column)) => Measure::Distinct(column.name.clone()),
            (Some(name), None) if !is_mean_of_groups && self.take(&[Mean]) => Measure::Mean(name),
            (Some(name), None) if is_extreme && self.take(&[Most]) => Measure::Largest(name),
            (Some(name), None) if is_extreme && self.take(&[Least]) => Measure::Smallest(name),
            (Some(name), _) => Measure::Sum(name),
            _ if group.is_some() || self.has(&SHARES) || self.has(&[Compare, More, Fewer, Each]) => Measure::Count,
            _ if self.has(&[List, Latest, Earliest]) || self.asks_which_records() => Measure::List,
            _ if self.has(&COUNTING) || self.has(&[Total]) || self.has(&ORDERING) && self.has_sides() => Measure::Count,
            _ => Measure::List,
        }
    }

    fn read_ranking(&mut self, measure: &Measure, has_group: bool) -> Option<Ranking> {
        if *measure == Measure::List {
            let (lowest_first, latest_first) = (self.take(&[Earliest]), self.take(&[Latest]));
            let is_cut = self.places.is_some() && self.take(&[Top]);
            return (lowest_first || latest_first || is_cut).then_some(Ranking { lowest_first, places: self.places });
        }
        if self.has_sides() {
            self.take(&[Compare]);
        }
        if !has_group && !self.has_sides() {
            return None;
        }
        // 各局对比 compares the groups.
        self.take(&[Who, Compare]);
        if self.places.is_none() {
            // Without a number, 前 and 后 are words of time.
            self.positions(&[Top, Bottom]).iter().all(|&at| self.tokens[at].span.len() > 1).then_some(())?;
        }
        // 谁高谁低 asks for the whole order.
        if self.has(&[More]) && self.has(&[Fewer]) {
            self.take(&[More, Fewer, Rank]);
            return Some(Ranking { lowest_first: false, places: self.places });
        }
        let lowest_first = self.take(&[Least, Bottom, Fewer]);
        let wants_first = self.take(&[Most, Commonest, More, Top]) || lowest_first;
        let is_whole_order = self.take(&[Rank]);
        let places = self.places.or((wants_first && !(is_whole_order && self.has(&[Each]))).then_some(1));
        (wants_first || is_whole_order).then_some(Ranking { lowest_first, places })
    }

    /// The filters that choose the part of a share. The others choose the whole.
    fn read_part(&mut self, group: Option<&Mention<'_>>) -> Vec<Filter> {
        let counts = self.positions(&[Count, CountRecords]);
        // 去年多少条，其中严重的多少条 asks for a whole and its part.
        let second_question = counts.first().filter(|_| counts.len() > 1).filter(|&&count| {
            self.placed.iter().any(|placed| count < placed.first && Some(&placed.first) < counts.last())
        });
        let second_question = second_question.copied();
        if !self.take(&SHARES) && second_question.is_none() {
            return Vec::new();
        }
        let is_period = |placed: &&Placed| placed.filter.column == role::DATE;
        let filters = |placed: Vec<&Placed>| placed.into_iter().map(|placed| placed.filter.clone()).collect_vec();
        let among = self.positions(&[Among]).into_iter().chain(second_question);
        let among = among.filter(|&at| at > 0 && self.placed.iter().any(|placed| placed.first > at)).min();
        let candidates = self.placed.iter().filter(|placed| among.is_none_or(|at| placed.first > at)).collect_vec();
        let whole_follows =
            |&at: &usize| self.is(at + 1, &[Whole]) || self.placed.iter().any(|placed| placed.first > at);
        let pivot = self.positions(&[ShareOf]).into_iter().find(whole_follows).filter(|_| !self.has(&[Its]));
        // In 严重违章在甲局的违章里占多少, the whole stands between 在 and 里.
        let opens_whole = |at: &usize| {
            let has_part = self.placed.iter().any(|placed| placed.last < *at && !is_period(&placed));
            has_part && among.is_none() && self.positions(&[Among]).iter().any(|end| end > at)
        };
        let pivot = pivot.or(self.ins.iter().copied().find(opens_whole));
        let (mut part, whole): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|it| pivot.is_none_or(|at| it.first < at));
        part.retain(|placed| whole.iter().all(|other| other.filter != placed.filter));
        // 严重违章各专业的占比 asks how they spread over the groups.
        // 严重违章占比最高的专业 asks for their share in each.
        let is_ranked = self.positions(&[Share]).into_iter().any(|at| self.is(at + 1, &[Most, Least, Rank]));
        let is_ranked = is_ranked || self.has(&[RectifiedShare, OnTimeShare]);
        let group = group.filter(|_| !is_ranked || part.iter().all(is_period));
        if group.is_some_and(|group| part.iter().filter(|it| !is_period(it)).all(|placed| placed.last < group.at)) {
            return Vec::new();
        }
        if !part.iter().all(is_period) && !whole.iter().any(is_period) {
            part.retain(|placed| !is_period(placed));
        }
        if pivot.is_none() && among.is_none() {
            let rectified = self.positions(&[RectifiedShare, OnTimeShare]).pop();
            let last = rectified.or(part.iter().map(|placed| placed.first).max());
            part.retain(|placed| Some(placed.first) == last);
        }
        filters(part)
    }

    /// Of the earlier inquiry's filters, those that stay beside the `new` ones. A new filter replaces those on its column.
    fn kept(&self, earlier: &[Filter], new: &[Filter]) -> Vec<Filter> {
        let is_replaced = |old: &Filter| {
            let is_dropped = self.has(&[Whole]) && [role::BUREAU, role::UNIT].contains(&old.column.as_str());
            is_dropped || new.iter().any(|filter| filter.column == old.column) && !self.is(0, &[Among])
        };
        earlier.iter().filter(|old| !is_replaced(old)).cloned().collect()
    }

    /// The earlier question's filters, if this one builds on it.
    pub(super) fn earlier_filters(&self) -> Vec<Filter> {
        self.earlier.filter(|_| self.follows_up()).map(|earlier| earlier.records().filters).unwrap_or_default()
    }

    /// These filters, after those that a follow-up keeps.
    pub(super) fn with_earlier_filters(&self, new: Vec<Filter>) -> Vec<Filter> {
        without_repeats([self.kept(&self.earlier_filters(), &new), new].concat())
    }

    /// The earlier inquiry with what this question changes.
    fn following(&self, earlier: &Inquiry, new: Inquiry) -> Inquiry {
        let kept = |filters: &[Filter]| self.kept(filters, &new.filters);
        let restates = self.asks_for_something() || new.measure != Measure::List;
        if !restates {
            let of_part = |filter: &Filter| earlier.part.iter().any(|old| old.column == filter.column);
            let (part, filters): (Vec<_>, Vec<_>) = new.filters.iter().cloned().partition(of_part);
            let (filters, part) = ([kept(&earlier.filters), filters].concat(), [kept(&earlier.part), part].concat());
            return Inquiry { filters, part, ..earlier.clone() };
        }
        let mut filters = self.with_earlier_filters(new.filters.clone());
        // 那哪个局最多 widens the question from the one bureau.
        filters.retain(|filter| Some(&filter.column) != new.group_by.as_ref() || new.filters.contains(filter));
        let only_regroups = new.measure == Measure::Count && !self.has(&COUNTING) && earlier.measure != Measure::List;
        let figure = earlier.measure.analysis().map_or_else(|| earlier.measure.clone(), Analysis::figure);
        let measure = if only_regroups { figure } else { new.measure.clone() };
        Inquiry { filters, measure, ..new }
    }
}

fn without_repeats(filters: Vec<Filter>) -> Vec<Filter> {
    let mut kept = Vec::new();
    for filter in filters {
        if !kept.contains(&filter) {
            kept.push(filter);
        }
    }
    kept
}
