//! Questions for an analysis. Its shape is fixed, so its words give only filters, and the rest are passed over.

use itertools::Itertools;

use super::grammar::Word::{self, *};
use super::grammar::{COMPARING, COUNTING, RANKING, SHARES};
use super::lexer::Meaning;
use super::{Parser, Placed};
use crate::ask::cases::Case;
use crate::ask::inquiry::Analysis::{self, *};
use crate::ask::inquiry::{Column, ColumnKind, Filter, Inquiry, Measure, Ranking, Subject, Test, role};

/// No analysis is changed by these.
const IDLE: [Word; 16] =
    [Topic, Often, Break, FollowUp, And, Or, Between, Among, Whole, Its, About, Times, Total, Which, Job, Violation];
/// A campaign begins on a day or in a month. A longer period is one to look at month by month.
const LONGEST_START: i32 = 31;

impl Parser<'_> {
    /// None if the words ask for something else.
    pub(super) fn read_case(&mut self, case: Case) -> Option<Inquiry> {
        let Some(analysis) = case.analysis() else {
            self.take_asides();
            let inquiry = self.read_shape()?;
            let counted = Inquiry { measure: Measure::List, ..inquiry.clone() };
            let shape = if inquiry.measure == Measure::Count { &counted } else { &inquiry };
            return (Case::of(self.table, shape) == Some(case)).then_some(inquiry);
        };
        self.take_words_of(analysis);
        if analysis == SeverePlannedJobs {
            self.join_levels();
        }
        let filters = self.placed.iter().map(|placed| placed.filter.clone()).collect();
        let mut inquiry = Inquiry {
            subject: analysis.subject(),
            measure: Measure::Analysis(analysis),
            filters: self.with_earlier_filters(filters),
            ranking: self.places.map(|places| Ranking { lowest_first: false, places: Some(places) }),
            ..Inquiry::default()
        };
        self.settle_campaign(&mut inquiry);
        let is_sound = self.threshold.is_none() && !self.joins_columns() && !self.asks_which_plant();
        (is_sound && self.is_complete(analysis, &inquiry)).then_some(inquiry)
    }

    /// 三级以上，含三级 names one set of levels.
    fn join_levels(&mut self) {
        let is_of_levels = |placed: &mut Placed| placed.filter.column == role::LEVEL && !placed.filter.negated;
        let levels = self.placed.extract_if(.., is_of_levels).collect_vec();
        let names = levels.iter().flat_map(|placed| placed.filter.values()).unique().map(str::to_owned).collect();
        let filter = Filter::new(role::LEVEL, Test::Values(names));
        self.placed.extend(levels.first().map(|first| Placed { filter, ..*first }));
    }

    fn take_words_of(&mut self, analysis: Analysis) {
        self.take(&IDLE);
        self.take(&COUNTING);
        self.take(&[List]);
        self.take_asides();
        // 最近 alone sets no period, whereas 最近一次 would ask for one record.
        for at in self.positions(&[Latest]) {
            self.used[at] = self.tokens[at].span.len() == 2 || self.chars[self.tokens[at].span.start].is_ascii();
        }
        let passed_over: &[&[Word]] = match analysis {
            CommonestViolations => &[&RANKING, &[Each, More]],
            OutsideCrews => &[&COMPARING, &SHARES[..2], &[Outside, Own, Others, Rate, Rank, Each, Who, Commonest]],
            CampaignEffect => &[&COMPARING, &SHARES[..2], &[Effect, Since, Rate, Each, Commonest]],
            ViolationFactors => &[&RANKING, &COMPARING, &SHARES[..2], &[Rate, Each]],
            BureauAgainstCompany => &[&RANKING, &COMPARING, &SHARES[..2], &[Each, Others]],
            HabitualViolators => &[&RANKING, &COMPARING, &SHARES[..2], &[Repeated, Others, Each, Who]],
            AccidentsOnWork => &[&[Accident, Cause, That, Each, Commonest]],
            AccidentCauses => &[&[Accident, Cause, That, Direct, Each, Most, Compare]],
            CauseEvidence => &[&[Accident, Cause, That]],
            CommonestCauses => &[&RANKING, &SHARES[..2], &[Accident, Cause, Each, More]],
            CausesTogether => &[&RANKING, &SHARES[..2], &[Accident, Cause, That, Others, More, Compare, Who]],
            SeverePlannedJobs => &[&[Plan, Each]],
            DeclaredTooMild => &[&COMPARING, &[Plan, Declared, Grader, Who, Rank, Most, Each]],
        };
        self.take(&passed_over.concat());
        for at in 0..self.tokens.len() {
            let is_asked = self.is(at.wrapping_sub(1), &[Which, Each, Rank]);
            self.used[at] |= self.columns(at).iter().any(|column| self.passes_over(analysis, column, is_asked));
        }
    }

    /// The people who do the work are spoken of in passing, unless the question asks which or how many of them. The
    /// 没有 that ends a clause only asks whether, as in 降下来没有, but for 哪个局严重违章没有.
    fn take_asides(&mut self) {
        for at in self.positions(&[People]) {
            self.used[at] = !self.touches(at, &[Which, Each, Count, CountKinds]);
        }
        for at in self.positions(&[No, Not]) {
            let ends_clause = at + 1 == self.tokens.len() || self.is(at + 1, &[Break]);
            let asks_which = self.positions(&[Which]).iter().any(|&which| !self.columns(which + 1).is_empty());
            self.used[at] |= ends_clause && !asks_which;
        }
    }

    /// Whether naming a column asks for nothing that the analysis does not give anyway.
    fn passes_over(&self, analysis: Analysis, column: &Column, is_asked: bool) -> bool {
        let is_filtered = self.placed.iter().any(|placed| placed.filter.column == column.name);
        match (analysis, column.role.as_str()) {
            (ViolationFactors, _) if column.kind == ColumnKind::Category => true,
            (BureauAgainstCompany | DeclaredTooMild, role::BUREAU) => true,
            (_, role::TEXT | role::BEHAVIOUR | role::CAUSE) => true,
            (_, role::LEVEL) if analysis.subject() == Subject::PlannedJobs => true,
            _ => !is_asked && (is_filtered || column.kind == ColumnKind::Units),
        }
    }

    /// Whether one of these words comes just before a token, with no more than a space or a measure word between them.
    pub(super) fn touches(&self, at: usize, words: &[Word]) -> bool {
        self.is(at.wrapping_sub(1), words) && self.tokens[at].span.start <= self.tokens[at - 1].span.end + 1
    }

    /// 哪条线路违章最多 asks for a line, and does not choose the records about lines.
    fn asks_which_plant(&self) -> bool {
        self.placed.iter().filter(|placed| placed.filter.is_about()).any(|placed| {
            let names_work = self.is(placed.last + 1, &[Job, Accident, Cause]);
            self.touches(placed.first, &[Which, Each]) && !names_work && self.has(&[Most])
        })
    }

    /// The day or the month that is named for a campaign is its start, and what is measured runs from then until now.
    pub(super) fn settle_campaign(&self, inquiry: &mut Inquiry) {
        if inquiry.measure != Measure::Analysis(CampaignEffect) {
            return;
        }
        let (Some(from), Some(to)) = inquiry.period() else { return };
        let last = self.table.last_day(self.today).max(from);
        let is_start = (to - from).get_days() < LONGEST_START || to >= self.today;
        inquiry.group_by = (!is_start).then(|| "month".into());
        for filter in inquiry.filters.iter_mut().filter(|filter| is_start && filter.column == role::DATE) {
            filter.any_of = vec![Test::Period { from: Some(from), to: last }];
        }
    }

    /// What a token comes to where outside and own crews are the two sides of a comparison, and so are no filters.
    pub(super) fn is_side_of_comparison(&self, at: usize) -> bool {
        let names_side = match &self.tokens[at].meaning {
            Meaning::Conditions(conditions) => conditions[0].column.role == role::OPERATING_UNIT,
            // In 外包的违章比本单位严重, 严重 says "worse" and names no class of violation.
            _ => self.is(at, &[Outside, Own]) || self.is(at, &[Serious]) && !self.is(at + 1, &[Violation, Rate]),
        };
        names_side && self.case == Some(Case::Of(OutsideCrews))
    }
}
