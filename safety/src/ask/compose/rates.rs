//! The loose ways to ask for a rate: 违章比例最高, 哪个局违章最严重.

use super::Parser;
use super::grammar::Word::{self, *};
use super::lexer::Meaning;
use crate::ask::inquiry::{ColumnKind, Subject, role};

impl Parser<'_> {
    pub(super) fn read_loose_rate(&mut self) {
        if self.may_mean_rate() {
            self.reword(Share, Rate);
            if self.has(&[Worst]) {
                self.reword(Violation, Rate);
            }
        }
        if !self.has(&[Rate]) {
            return;
        }
        // The worst rate is the highest. Of any other figure, "worst" does not say which way, and so stays unread.
        self.reword(Worst, Most);
        // 最近 alone sets no period, and a rate has no latest record.
        self.take(&[Latest]);
        // 谁的违章率最高 asks for a bureau, unless it names others to choose among.
        let names_groups = self.has_sides() || (0..self.tokens.len()).any(|at| !self.columns(at).is_empty());
        let who = self.positions(&[Who]).pop().filter(|_| !names_groups && !self.has(&[Outside, Own]));
        if let Some((at, bureau)) = who.zip(self.table.with_role(role::BUREAU)) {
            self.tokens[at].meaning = Meaning::Columns(vec![bureau]);
        }
    }

    /// Where inspections are known, units ranked by "the worst", or by a proportion of nothing named, are ranked by rate.
    fn may_mean_rate(&self) -> bool {
        let is_of_units = |at: usize| self.columns(at).first().is_some_and(|it| it.kind == ColumnKind::Units);
        let ranks_units = self.has(&[Most, Least, Worst, More, Fewer, Rank]) && (0..self.tokens.len()).any(is_of_units);
        let has_part = self.placed.iter().any(|placed| placed.filter.column != role::DATE);
        let has_whole = self.has(&[ShareOf, RectifiedShare, OnTimeShare]);
        let has_rates = self.table.subject == Subject::Violations && self.table.has_inspections;
        has_rates && (ranks_units || self.has(&[Rate])) && !has_part && !has_whole && !self.has_amount()
    }

    fn reword(&mut self, word: Word, meant: Word) {
        self.positions(&[word]).into_iter().for_each(|at| self.tokens[at].meaning = Meaning::Word(meant));
    }
}
