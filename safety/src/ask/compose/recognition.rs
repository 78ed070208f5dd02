//! Whether a question asks for a [`Case`]: first by its words alone, and then by the inquiry that they made.

use itertools::Itertools;

use super::Parser;
use super::grammar::Word::{self, *};
use super::grammar::{COMPARING, COUNTING, RANKING};
use super::lexer::Meaning;
use crate::ask::cases::Case;
use crate::ask::inquiry::Analysis::{self, *};
use crate::ask::inquiry::{Filter, Inquiry, Subject, role};

impl Case {
    /// Whether a question has the words that this case needs. `has` says whether it has any of some words.
    pub(super) fn is_asked(self, has: impl Fn(&[Word]) -> bool) -> bool {
        let of_violations = has(&[Violation, Rate]);
        match self {
            Self::BureauRates => of_violations,
            Self::SeriousViolations => has(&[Serious]),
            Self::Of(CommonestViolations) => has(&[Violation]),
            Self::Of(OutsideCrews) => {
                of_violations && (has(&[Topic]) || has(&[Outside, Contractor]) && (has(&[Own]) || has(&COMPARING)))
            }
            Self::Of(CampaignEffect) => {
                let asks_change = has(&[Effect, Change]) || has(&COMPARING);
                has(&[Topic]) || has(&[Effect]) && of_violations || has(&[Since]) && asks_change
            }
            Self::Of(ViolationFactors) => has(&[Topic]) && of_violations,
            Self::Of(BureauAgainstCompany) => {
                of_violations && (has(&[Topic, Whole]) || has(&[Each]) && has(&[Commonest]))
            }
            Self::Of(HabitualViolators) => has(&[Topic]) && has(&[Repeated]),
            Self::Of(AccidentsOnWork) => has(&[Topic, Accident]),
            Self::Of(AccidentCauses) => has(&[Cause, Direct]),
            Self::Of(CommonestCauses) => has(&[Cause]),
            Self::Of(CauseEvidence | CausesTogether) => has(&[Topic]),
            Self::Of(SeverePlannedJobs) => true,
            // 系统定级偏低 is about the grader, and 报的比系统低 about the plan.
            Self::Of(DeclaredTooMild) => {
                let is_set_above = has(&[More]) && has(&[Declared]) && has(&[Compare, Grader]);
                has(&[Topic]) && (has(&[Declared, Plan]) || !has(&[Grader])) || is_set_above
            }
        }
    }
}

impl Parser<'_> {
    /// Whether a question for an analysis names its records. Without that, 影响到哪些其他装置 could be about causes.
    pub(super) fn names_records(&self) -> bool {
        let is_of_cause = self.placed.iter().any(|placed| placed.filter.column == role::CAUSE);
        // 依据是哪句话 says twice that it asks for a report's words.
        let asks_for_quote = self.case == Some(Case::Of(CauseEvidence)) && self.positions(&[Topic]).len() > 1;
        match self.table.subject {
            Subject::Violations => self.has(&[Violation, Rate, Serious]),
            Subject::Accidents => self.has(&[Accident, Cause, That]) || !is_of_cause || asks_for_quote,
            Subject::Jobs | Subject::PlannedJobs => true,
        }
    }

    /// Whether the question gives all that tells this analysis from the others.
    pub(super) fn is_complete(&self, analysis: Analysis, inquiry: &Inquiry) -> bool {
        let is_about_term = inquiry.filters.iter().any(Filter::is_about);
        let names_unit = inquiry.filter_on(role::BUREAU).or(inquiry.filter_on(role::UNIT)).is_some();
        let (from, to) = inquiry.period();
        match analysis {
            CommonestViolations => {
                let asks_which = self.has(&[Which]) && !self.has(&COUNTING) && !self.has(&[List, About, More]);
                self.has(&RANKING)
                    || self.has(&[Often]) && (self.has(&[Which]) || is_about_term && !self.has(&COUNTING))
                    || is_about_term && asks_which
            }
            CampaignEffect => {
                // 开展一次接地线专项整治 asks for a campaign, and not what came of one.
                let asks_outcome = self.has(&[Effect, Since, Violation, Rate, Which]) || self.has(&COMPARING);
                let is_dated = from.is_some() && self.has(&[Topic, Effect]) && self.has(&[Violation, Rate]);
                let is_of_subject = |it: &Filter| ![role::DATE, role::BUREAU, role::UNIT].contains(&&*it.column);
                let names_subject = is_about_term || self.has(&[Topic]) && inquiry.filters.iter().any(is_of_subject);
                names_subject && asks_outcome || is_dated
            }
            AccidentsOnWork => {
                is_about_term && (!self.has(&[Cause]) || self.has(&[Topic]) || self.has(&[List]) && !self.has(&RANKING))
            }
            AccidentCauses => {
                let names_one = self.has(&[That]) || from.is_some() && from == to;
                self.has(&[Cause, Violation]) && (names_one || self.has(&[Direct]) && !self.has(&RANKING))
            }
            CommonestCauses => is_about_term || self.has(&[Accident]) || self.has(&RANKING) && !self.has(&[Violation]),
            CauseEvidence | CausesTogether => {
                let causes = inquiry.filters.iter().filter(|filter| filter.column == role::CAUSE);
                causes.exactly_one().is_ok_and(|filter| !filter.negated && filter.only_value().is_some())
            }
            SeverePlannedJobs => self.takes_the_severest(inquiry) && (self.has(&[Plan]) || self.lies_ahead(inquiry)),
            DeclaredTooMild => {
                let names_plan = self.has(&[Declared, Plan]) || self.lies_ahead(inquiry);
                // 二级报成了三级 names two levels, of which only one is in force.
                let levels = inquiry.filters.iter().filter(|filter| filter.column == role::LEVEL).count();
                levels < 2 && (names_plan || self.has(&[Job]) && (self.has(&[Which, List]) || names_unit))
            }
            BureauAgainstCompany => {
                let sets_beside = self.has(&COMPARING) || names_unit && self.has(&[And]);
                let sets_apart = self.has(&[Topic]) && (names_unit || self.has(&[Whole]));
                self.has(&[Whole, Topic]) && sets_beside || sets_apart || self.asks_each_bureaus_commonest()
            }
            // 外包单位更容易犯哪些违章 asks for behaviours.
            OutsideCrews => {
                let sides = (0..self.tokens.len()).filter(|&at| self.is_side_of_comparison(at)).count();
                sides > 1 || !self.positions(&[Violation]).iter().any(|&at| self.touches(at, &[Which]))
            }
            ViolationFactors | HabitualViolators => true,
        }
    }

    /// 各局最常见的违章.
    fn asks_each_bureaus_commonest(&self) -> bool {
        let names_bureaus = |at: usize| {
            let meaning = self.tokens.get(at).map(|token| &token.meaning);
            matches!(meaning, Some(Meaning::Columns(columns)) if columns[0].role == role::BUREAU)
        };
        self.positions(&[Each]).into_iter().any(|at| names_bureaus(at + 1))
            && self.positions(&[Commonest]).into_iter().any(|at| self.is(at + 1, &[Violation]))
    }

    fn lies_ahead(&self, inquiry: &Inquiry) -> bool {
        inquiry.period().1.is_some_and(|last| last >= self.today)
    }

    /// Whether the levels named are one level and all above it, as in 三级及以上 and in 一、二级.
    fn takes_the_severest(&self, inquiry: &Inquiry) -> bool {
        let levels = inquiry.filters.iter().filter(|filter| filter.column == role::LEVEL).exactly_one().ok();
        levels.filter(|filter| !filter.negated).is_some_and(|filter| {
            self.table.mildest_level(filter).is_some_and(|mildest| filter.values().unique().count() == mildest.rank + 1)
        })
    }
}
