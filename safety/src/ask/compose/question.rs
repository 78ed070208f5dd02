//! Choosing among a question's readings: which records it is about, and whether it asks for a figure or a [`Case`].

use itertools::Itertools;
use jiff::civil::Date;
use tailboard_text::{Folded, Progress, Span, fold_char};

use super::grammar::{Grammar, Word};
use super::lexer::{Meaning, Token};
use super::senses::cost_of_word;
use super::values::Fit;
use super::{Composed, Composition, Parser};
use crate::ask::cases::{CASES, Case};
use crate::ask::cut::{cheapest, in_any_spelling};
use crate::ask::inquiry::{Analysis, Inquiry, Subject, Table};
use crate::ask::periods::periods;
use crate::records::RecordKind;
use crate::{Reading, Result};

/// A question, and what it is read against.
#[derive(Clone, Copy)]
pub(super) struct Question<'q> {
    pub reading: &'q Reading,
    pub grammar: &'q Grammar,
    pub text: &'q str,
    pub earlier: Option<&'q Inquiry>,
    pub today: Date,
    progress: &'q dyn Progress,
}

/// `earlier` is what a follow-up such as 那11月呢 builds on.
pub(in crate::ask) fn compose(
    reading: &Reading,
    text: &str,
    earlier: Option<&Inquiry>,
    today: Date,
    progress: &dyn Progress,
) -> Result<Composition> {
    let grammar = Grammar::of(reading)?;
    let question = Question { reading, grammar: &grammar, text, earlier, today, progress };
    let Composition { mut read, values } = question.read(None)?;
    if read.as_ref().map_or_else(|unread| unread.is_final, |composed| !composed.gives_way) {
        return Ok(Composition { read, values });
    }
    for case in CASES.into_iter().map(|(case, ..)| case).filter(|&case| question.may_ask(case)) {
        match (question.read(Some(case))?.read, &read) {
            (Ok(composed), _) if !composed.gives_way => return Ok(Composition { read: Ok(composed), values }),
            (Ok(composed), Err(_)) => read = Ok(composed),
            (Err(unread), Err(nearest)) if unread.is_nearer_than(nearest) => read = Err(unread),
            _ => {}
        }
    }
    Ok(Composition { read, values })
}

impl Question<'_> {
    fn read(&self, case: Option<Case>) -> Result<Composition> {
        let subject = case.map(Case::subject).or_else(|| self.subject()).or(self.earlier.map(|it| it.subject));
        let table = Table::of(self.reading, subject.unwrap_or_default(), self.first_day(), self.progress)?;
        let mut parser = Parser::new(&table, self, case)?;
        let is_value =
            |token: &&Token<'_>| matches!(&token.meaning, Meaning::Conditions(it) if it[0].fit <= Fit::Synonym);
        let values = parser.tokens.iter().filter(is_value).map(|token| token.span).collect();
        let has = |words: &[Word]| parser.has(words) || parser.asks_change && words.contains(&Word::Change);
        let is_asked = case.is_none_or(|case| case.is_asked(has));
        parser.read_conditions()?;
        let inquiry = match case {
            Some(case) => parser.read_case(case),
            None => parser.read_shape(),
        };
        // A question about violations is not told that there are no accidents.
        let is_of_violations = parser.has(&[Word::Violation]) && !parser.has(&[Word::Accident, Word::Cause]);
        let is_meant = subject.is_some_and(|subject| subject == Subject::Violations || !is_of_violations);
        let (mut unread, is_empty) = (parser.unread(), is_meant && table.records() == 0);
        unread.asks_for_figure |= case.is_some() && is_asked && inquiry.is_some();
        let read = match inquiry.filter(|_| is_asked && unread.length() == 0) {
            Some(inquiry) => {
                let gives_way = match case {
                    Some(_) => !parser.names_records() || !table.can_analyse(&inquiry),
                    None => parser.gives_way(&inquiry),
                };
                Ok(Composed { table, inquiry, gives_way })
            }
            // The reply then says that nothing of the kind has been imported.
            None if is_empty && case.map_or(unread.asks_for_figure, |_| is_asked && unread.unknown.is_empty()) => {
                let inquiry = Inquiry { subject: table.subject, ..Inquiry::default() };
                Ok(Composed { table, inquiry, gives_way: true })
            }
            None => Err(unread),
        };
        Ok(Composition { read, values })
    }

    /// The day from which planned jobs are needed.
    fn first_day(&self) -> Date {
        let named = periods(&Folded::new(self.text), self.today).into_iter();
        let starts = named.filter_map(|(_, period)| period.looking_ahead(self.today).from);
        starts.chain(self.earlier.and_then(Inquiry::first_day)).min().unwrap_or(self.today)
    }

    /// The grammar's words, as far as they can be told before the records are looked at.
    fn words(&self, case: Option<Case>) -> Vec<Option<Word>> {
        self.placed_words(case).into_iter().map(|(_, word)| word).collect()
    }

    fn placed_words(&self, case: Option<Case>) -> Vec<(Span, Option<Word>)> {
        let chars = self.text.chars().map(fold_char).collect_vec();
        let find = |text: &Folded| {
            let hits = self.grammar.entries.find_overlapping(text).into_iter();
            let hits = hits.filter(|hit| hit.value.word(case).is_some() || hit.value.names_records());
            hits.map(|hit| (hit.span, hit.value.word(case))).collect()
        };
        let costed = |(span, word): (Span, _)| ((span.start, span.end), (word, cost_of_word(word, span)));
        let entries = in_any_spelling(&chars, find).into_iter().map(costed).rev().collect();
        let words = cheapest(&chars, 0, entries, |(_, cost)| *cost)
            .into_iter()
            .map(|(span, word)| (span, word.and_then(|it| it.0)));
        words.filter(|(_, word)| !matches!(word, Some(Word::Filler | Word::In | Word::Passed))).collect()
    }

    /// Whether a case is worth reading for, which may take grading a plan.
    fn may_ask(&self, case: Case) -> bool {
        let words = self.words(Some(case));
        let has = |wanted: &[Word]| words.iter().flatten().any(|word| wanted.contains(word));
        let is_of_plans = (has(&[Word::Plan]) || self.lies_ahead()) && !has(&[Word::Violation, Word::Accident]);
        let is_of_other_subject = case == Case::Of(Analysis::SeverePlannedJobs) && !is_of_plans;
        !is_of_other_subject && case.is_asked(has)
    }

    fn lies_ahead(&self) -> bool {
        periods(&Folded::new(self.text), self.today).iter().any(|(_, period)| period.is_planned_for(self.today))
    }

    /// The earlier inquiry, if this question names no records of its own and asks for nothing.
    pub fn followed(&self) -> Option<&Inquiry> {
        let is_idle = |word: &Word| [Word::FollowUp, Word::Among, Word::Job, Word::Break, Word::Whole].contains(word);
        self.earlier.filter(|_| {
            // The 高 of 高处坠落呢 asks for no comparison.
            let terms = self.reading.ontology.vocabulary.find(&Folded::new(self.text));
            let is_in_term = |span: Span| terms.iter().any(|(term, _)| term.contains(span));
            self.placed_words(None).iter().all(|(span, word)| word.as_ref().is_none_or(is_idle) || is_in_term(*span))
        })
    }

    /// The kind of record that the question's nouns name.
    fn subject(&self) -> Option<Subject> {
        let words = self.words(None);
        let has = |word| words.contains(&Some(word));
        let counts_jobs = words
            .iter()
            .tuple_windows()
            .any(|pair| matches!(pair, (Some(Word::Count | Word::CountRecords | Word::CountKinds), Some(Word::Job))));
        // 无计划作业 is a violation.
        let is_of_plan = has(Word::Plan) && !words.windows(2).any(|pair| pair == [Some(Word::No), Some(Word::Plan)]);
        if [Word::Violation, Word::Rate, Word::Open, Word::Rectified, Word::Overdue].into_iter().any(has) {
            Some(Subject::Violations)
        } else if has(Word::Accident) {
            Some(Subject::Accidents)
        } else if is_of_plan || has(Word::Job) && self.lies_ahead() {
            Some(Subject::PlannedJobs)
        } else if counts_jobs
            || has(Word::Job) && self.followed().is_none() && !self.reading.records(RecordKind::Job).is_empty()
        {
            Some(Subject::Jobs)
        } else {
            None
        }
    }
}
