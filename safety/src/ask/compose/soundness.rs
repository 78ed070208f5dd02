//! Whether an inquiry is really what the words ask, and whether an analysis or a saved question would say more.

use itertools::Itertools;

use super::Parser;
use super::grammar::Word::{self, *};
use super::grammar::{COUNTING, STATES};
use super::lexer::{Meaning, Token};
use crate::ask::inquiry::{Column, ColumnKind, Inquiry, Measure, Subject, Test, role};

impl Parser<'_> {
    /// Whether a word says that the question is about this table's records, and not about plant or a job's level.
    fn names_subject(&self) -> bool {
        // Such values hold the noun: 一般违章, 装置违章, 触电事故.
        let findings = [role::SEVERITY, "violation_type", "problem_type", "accident_type"];
        let names_finding = self.placed.iter().any(|placed| {
            self.table.column(&placed.filter.column).is_ok_and(|it| findings.contains(&it.role.as_str()))
        });
        match self.table.subject {
            Subject::Violations => {
                names_finding
                    || self.has(&[Violation, Rate, Serious, PeriodBefore, YearBefore])
                    || self.has(&STATES)
                    || self.has_amount()
            }
            Subject::Jobs | Subject::PlannedJobs => self.has(&[Job, Plan]),
            Subject::Accidents => names_finding || self.has(&[Accident]),
        }
    }

    pub(super) fn has_amount(&self) -> bool {
        self.tokens.iter().any(|token| names_amount(&token.meaning))
    }

    /// 主变保护的定值是多少 has words that descriptions hold, and is no question about the records.
    pub(super) fn is_about_records(&self, inquiry: &Inquiry, is_bare: bool) -> bool {
        let conditions = self.placed.iter().map(|it| &it.filter).filter(|it| it.column != role::DATE).collect_vec();
        let by_words = conditions.iter().any(|filter| matches!(filter.any_of[0], Test::Words(_)));
        match self.table.subject {
            Subject::Jobs if !self.has(&COUNTING) && !self.has(&[Most, Least, Each, List, Share, ShareOf]) => false,
            _ if self.names_subject() => !is_bare || !self.placed.is_empty(),
            _ if self.names_own_column(inquiry) && inquiry.group_by.is_some() && !self.table.has_inspections => true,
            // Of a log of inspections, 上个月查了多少次 may ask for either number.
            _ if conditions.is_empty() => {
                let counts = self.has(&[CountRecords])
                    || self.has(&[CountKinds]) && self.has(&[About])
                    || !self.placed.is_empty() && self.has(&[Count, Compare]);
                (counts || self.has(&[Most, Least, Rank]) || self.places.is_some()) && !self.table.has_inspections
            }
            // A record's own number picks it out.
            _ if !by_words
                && conditions.iter().any(|it| self.table.column(&it.column).is_ok_and(Column::tells_records_apart)) =>
            {
                true
            }
            _ if by_words => self.has(&[CountRecords, CountKinds]) || self.has(&[About]) && !is_bare,
            _ => {
                self.has(&COUNTING)
                    || self.has(&[Most, Least, More, Fewer, Compare, Each, List, Share, ShareOf, Latest])
            }
        }
    }

    /// Whether the inquiry can be all that the words ask.
    pub(super) fn is_coherent(&self, inquiry: &Inquiry) -> bool {
        let has_lines = inquiry.group_by.is_some() || self.has_sides() || self.follows_up();
        let lacks_part = self.has(&[Share, ShareOf]) && inquiry.part.is_empty() && !has_lines;
        let lacks_groups = inquiry.group_by.is_none() && inquiry.threshold.is_some();
        // 哪个局比上月增加最多 would rank differences.
        let ranks_change = inquiry.ranking.is_some()
            && self
                .placed
                .iter()
                .any(|it| it.filter.any_of.len() > 1 && Some(&it.filter.column) != inquiry.group_by.as_ref())
            && inquiry.group_by.is_some()
            && self.has(&[Compare, PeriodBefore, YearBefore]);
        // 风险等级最高的作业 is about the level, and not about the commonest one.
        let ranks_values = self.positions(&[Most, Least]).into_iter().any(|at| {
            let before = self.tokens.get(at.wrapping_sub(1)).map(|token| &token.meaning);
            matches!(before, Some(Meaning::Columns(it)) if it[0].is_ranked()) && !self.is(at.wrapping_sub(2), &[Which])
        });
        // 违章最多的单位被罚了多少 ranks by one figure and asks for another.
        let ranks_by_count = |at: usize| {
            self.is(at.wrapping_sub(1), &[Violation, CountRecords])
                && !self.tokens[..at].iter().any(|it| names_amount(&it.meaning))
        };
        let mixes_measures = matches!(inquiry.measure, Measure::Sum(_) | Measure::Mean(_))
            && self.positions(&[Most, Least]).into_iter().any(ranks_by_count);
        // 两个分局一共多少条 does not say which two.
        let lacks_order = self.places.is_some() && inquiry.ranking.is_none();
        // 每月最常见的违章 asks for a behaviour in each month, and not for the month with the most.
        let ranks_within = self.positions(&[Commonest]).into_iter().any(|at| self.is(at + 1, &[Violation]))
            && inquiry.group_by.is_some()
            && !groups_by_behaviour(inquiry);
        !(self.miscompares(inquiry)
            || ranks_within
            || mixes_measures
            || lacks_order
            || lacks_part
            || lacks_groups
            || ranks_change
            || ranks_values
            || self.joins_columns())
    }

    /// Filters all hold, so "this or that" of two columns cannot be applied.
    pub(super) fn joins_columns(&self) -> bool {
        self.placed.iter().tuple_windows().any(|(a, b)| {
            let joining: &[Word] =
                if self.has(&[Each, Compare]) || a.filter.column == b.filter.column { &[And, Or] } else { &[Or] };
            let joint = self.after(a.last, &[Violation, Job]);
            self.is(joint, joining) && joint + 1 == b.first && !self.is(b.last + 1, &[About]) && a.filter != b.filter
        })
    }

    /// Whether it asks for a comparison that the inquiry does not make.
    fn miscompares(&self, inquiry: &Inquiry) -> bool {
        if self.has_sides() {
            // In 外包的违章比本单位严重, 严重 says "worse" and names no class of violation.
            return self.has(&[Compare]) && self.is(self.tokens.len().wrapping_sub(1), &[Serious]);
        }
        let grouped = inquiry.group_by.as_deref().and_then(|name| self.table.column(name).ok());
        let is_timeline = grouped.is_some_and(|it| matches!(it.kind, ColumnKind::Calendar(_) | ColumnKind::Date));
        !is_timeline && !self.follows_up() && (self.asks_change || self.has_one_side())
    }

    /// 哪个局比去年高 names only one of its two sides.
    fn has_one_side(&self) -> bool {
        self.placed.iter().any(|placed| self.is(placed.first.wrapping_sub(1), &[Compare]))
            && self.has(&[Which, Who, More, Fewer])
            && !self.has(&[Most, Least])
    }

    /// Whether it asks whose violations rose or fell. A saved ranking would answer with one period's figures.
    pub(super) fn asks_who_changed(&self) -> bool {
        self.has(&[Violation, Rate]) && self.has(&[Which, Who]) && (self.asks_change || self.has_one_side())
    }

    /// No saved question knows the ledger's own columns.
    fn names_own_column(&self, inquiry: &Inquiry) -> bool {
        let mut named = inquiry.filters.iter().map(|filter| &filter.column).chain(&inquiry.group_by);
        let names_text = |token: &Token<'_>| matches!(&token.meaning, Meaning::Columns(it) if it[0].role == role::TEXT);
        named.any(|name| self.table.column(name).is_ok_and(Column::is_kept))
            || self.has(&COUNTING) && self.tokens.iter().any(names_text)
    }

    /// Only a question that plainly asks for a figure comes before the analyses and the saved questions.
    pub(super) fn gives_way(&self, inquiry: &Inquiry) -> bool {
        // 违章比例 may mean the rate, unless it ends a kind of violation, as in 严重违章比例.
        let is_bare_share = |at: usize| {
            self.is(at.wrapping_sub(1), &[Violation]) && self.placed.iter().all(|placed| placed.last + 2 != at)
        };
        let may_be_rate = inquiry.measure == Measure::Rate
            || self.has(&[Share, ShareOf]) && inquiry.part.is_empty()
            || self.positions(&[Share]).into_iter().any(is_bare_share);
        // The analysis of outside crews says whether a gap in rates is real.
        let compares_crews = self.table.has_inspections && self.has(&[Outside]) && self.has(&[Compare, More, Fewer]);
        let asks_commonest = self.has(&[Commonest]) || self.has(&[Most]) && self.has(&[CountTypes]);
        match inquiry.subject {
            _ if self.follows_up() => false,
            Subject::Accidents | Subject::Jobs => true,
            // The analysis also lists what was declared at the level, and what cannot be graded.
            Subject::PlannedJobs => inquiry.filter_on(role::LEVEL).is_some() || self.has(&[More, Fewer]),
            Subject::Violations if may_be_rate => self.table.has_inspections,
            Subject::Violations if inquiry.group_by.as_deref() == Some(role::TEXT) && self.places.is_some() => false,
            // 哪类违章最常见 is better answered by behaviours than by a handful of types.
            Subject::Violations if groups_by_behaviour(inquiry) || compares_crews || asks_commonest => true,
            Subject::Violations if !self.names_subject() => !self.names_own_column(inquiry),
            Subject::Violations => {
                let asks_plainly = self.has(&COUNTING) || self.has(&STATES) || self.has(&[Most, Least]);
                !(asks_plainly || self.has_amount() || !inquiry.part.is_empty())
            }
        }
    }
}

fn groups_by_behaviour(inquiry: &Inquiry) -> bool {
    inquiry.group_by.as_ref().is_some_and(|name| [role::TEXT, role::BEHAVIOUR].contains(&&**name))
}

fn names_amount(meaning: &Meaning<'_>) -> bool {
    matches!(meaning, Meaning::Columns(columns) if columns[0].kind == ColumnKind::Number)
}
