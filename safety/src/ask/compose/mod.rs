//! Reading a question into an [`Inquiry`], word by word.
//!
//! `lexer` cuts it into the grammar's words and the records' own, and `neighbours` and `context` settle those that have
//! two senses. `conditions`, `dates` and `numbers` make its filters, and `rates` and `shape` find what is measured and
//! by which groups. A word that none of them uses ends the reading, and so does an inquiry that `soundness` doubts.

mod conditions;
mod context;
mod dates;
mod descriptions;
mod grammar;
mod lexer;
mod neighbours;
mod numbers;
mod rates;
mod shape;
mod soundness;
#[cfg(test)]
mod tests;
mod values;

use itertools::Itertools;
use jiff::civil::Date;
use tailboard_text::{Folded, Progress, Span, fold_char};

use self::context::in_context;
use self::grammar::{Grammar, Word};
use self::lexer::{Meaning, Token};
use self::values::Fit;
use super::cut::{cheapest, in_any_spelling};
use super::inquiry::{Bounds, Column, Filter, Inquiry, Subject, Table};
use super::periods::periods;
use crate::records::RecordKind;
use crate::{Reading, Result};

/// A question that was read whole.
pub(super) struct Composed {
    pub table: Table,
    pub inquiry: Inquiry,
    /// A saved question that fits the same words says more, as with the causes of accidents.
    pub gives_way: bool,
}

/// Why a question was not read.
#[derive(Debug, Default)]
pub(super) struct Unread {
    pub unknown: Vec<Span>,
    /// The words for columns and values that the records lack.
    pub missing: Vec<Span>,
    /// It asks for a figure, so what could not be read is worth naming.
    pub asks_for_figure: bool,
    /// It was understood and the records cannot tell, so no saved question may guess at it.
    pub is_final: bool,
    /// What would make it answerable.
    pub remedy: Option<String>,
}

/// The reading of a text as a question for a figure.
pub(super) struct Composition {
    pub read: Result<Composed, Unread>,
    /// Where it names a value of the records, which no saved question may pass over.
    pub values: Vec<Span>,
}

/// `earlier` is what a follow-up such as 那11月呢 builds on.
pub(super) fn compose(
    reading: &Reading,
    text: &str,
    earlier: Option<&Inquiry>,
    today: Date,
    progress: &dyn Progress,
) -> Result<Composition> {
    let grammar = Grammar::of(reading)?;
    let subject = subject(reading, &grammar, text, today).or(earlier.map(|earlier| earlier.subject));
    let starts = periods(&Folded::new(text), today).into_iter().filter_map(|(_, it)| it.looking_ahead(today).from);
    let first_day = starts.chain(earlier.and_then(Inquiry::first_day)).min().unwrap_or(today);
    let table = Table::of(reading, subject.unwrap_or_default(), first_day, progress)?;
    let earlier = earlier.filter(|earlier| earlier.subject == table.subject);
    let mut parser = Parser::new(&table, text, &lexer::cut(&table, &grammar, text, today), earlier, today);
    let is_value = |token: &&Token<'_>| matches!(&token.meaning, Meaning::Conditions(it) if it[0].fit <= Fit::Synonym);
    let values = parser.tokens.iter().filter(is_value).map(|token| token.span).collect();
    parser.read_conditions()?;
    let inquiry = parser.read_shape();
    let unread = parser.unread();
    let read = match inquiry.filter(|_| unread.unknown.is_empty() && unread.missing.is_empty()) {
        Some((inquiry, gives_way)) => Ok(Composed { table, inquiry, gives_way }),
        // The reply then says that nothing of the kind has been imported.
        None if subject.is_some() && table.records() == 0 && unread.asks_for_figure => {
            let inquiry = Inquiry { subject: table.subject, ..Inquiry::default() };
            Ok(Composed { table, inquiry, gives_way: true })
        }
        None => Err(unread),
    };
    Ok(Composition { read, values })
}

/// The kind of record that the question's nouns name.
fn subject(reading: &Reading, grammar: &Grammar, text: &str, today: Date) -> Option<Subject> {
    let chars = text.chars().map(fold_char).collect_vec();
    let find =
        |text: &Folded| grammar.entries.find_overlapping(text).into_iter().map(|hit| (hit.span, hit.value)).collect();
    let entries = in_any_spelling(&chars, find).into_iter().map(|(span, entry)| ((span.start, span.end), entry.word));
    let words = cheapest(&chars, 0, entries.rev().collect(), |_| 1000).into_iter().map(|(_, word)| word.flatten());
    let words = words.filter(|word| !matches!(word, Some(Word::Filler | Word::In | Word::Passed))).collect_vec();
    let has = |word| words.contains(&Some(word));
    let lies_ahead = periods(&Folded::new(text), today).iter().any(|(_, period)| period.is_planned_for(today));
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
    } else if is_of_plan || has(Word::Job) && lies_ahead {
        Some(Subject::PlannedJobs)
    } else if counts_jobs || has(Word::Job) && !reading.records(RecordKind::Job).is_empty() {
        Some(Subject::Jobs)
    } else {
        None
    }
}

/// A filter, and the first and the last of the tokens that it was made from.
#[derive(Clone, Debug)]
struct Placed {
    first: usize,
    last: usize,
    filter: Filter,
}

/// A reading under way.
struct Parser<'t> {
    table: &'t Table,
    earlier: Option<&'t Inquiry>,
    today: Date,
    chars: Vec<char>,
    /// Without the fillers.
    tokens: Vec<Token<'t>>,
    /// Whether each token has been given its part in the inquiry.
    used: Vec<bool>,
    /// The tokens that follow a 在.
    ins: Vec<usize>,
    placed: Vec<Placed>,
    places: Option<usize>,
    threshold: Option<Bounds>,
    /// One of its comparisons is of a rise or a fall.
    asks_change: bool,
    /// It asks about rectification, of which the ledger has no column, or for a name that its column lacks.
    lacks_record: bool,
    remedy: Option<String>,
}

impl<'t> Parser<'t> {
    fn new(table: &'t Table, text: &str, cut: &[Token<'t>], earlier: Option<&'t Inquiry>, today: Date) -> Self {
        let (mut tokens, mut ins) = (Vec::new(), Vec::new());
        for (at, token) in cut.iter().enumerate() {
            ins.extend(matches!(token.meaning, Meaning::Word(Word::In)).then_some(tokens.len()));
            tokens.extend(in_context(table, cut, at).into_iter().map(|meaning| Token { span: token.span, meaning }));
        }
        let used = vec![false; tokens.len()];
        Self {
            table,
            earlier,
            today,
            chars: text.chars().collect(),
            tokens,
            used,
            ins,
            placed: Vec::new(),
            places: None,
            threshold: None,
            asks_change: cut.iter().any(|token| matches!(token.meaning, Meaning::Word(Word::Change))),
            lacks_record: false,
            remedy: None,
        }
    }

    /// None outside the question, so `at` may have wrapped below zero.
    fn word(&self, at: usize) -> Option<Word> {
        match self.tokens.get(at)?.meaning {
            Meaning::Word(word) => Some(word),
            _ => None,
        }
    }

    fn is(&self, at: usize, words: &[Word]) -> bool {
        self.word(at).is_some_and(|word| words.contains(&word))
    }

    fn positions(&self, words: &[Word]) -> Vec<usize> {
        (0..self.tokens.len()).filter(|&at| self.is(at, words)).collect()
    }

    fn has(&self, words: &[Word]) -> bool {
        !self.positions(words).is_empty()
    }

    /// Marks every such word as used, and says whether there was any.
    fn take(&mut self, words: &[Word]) -> bool {
        let found = self.positions(words);
        found.iter().for_each(|&at| self.used[at] = true);
        !found.is_empty()
    }

    /// The columns that a token may name, unless it is used already.
    fn columns(&self, at: usize) -> Vec<&'t Column> {
        match self.tokens.get(at).map(|token| &token.meaning) {
            Some(Meaning::Columns(columns)) if !self.used[at] => columns.clone(),
            _ => Vec::new(),
        }
    }

    /// The nearest token before `at` that is none of these words.
    fn before(&self, at: usize, passing: &[Word]) -> usize {
        (0..at).rfind(|&earlier| !self.is(earlier, passing)).unwrap_or(usize::MAX)
    }

    fn after(&self, at: usize, passing: &[Word]) -> usize {
        (at + 1..self.tokens.len()).find(|&later| !self.is(later, passing)).unwrap_or(self.tokens.len())
    }

    fn unread(&self) -> Unread {
        use Word::{Count, CountKinds, CountRecords, Least, Most, Share, Total, Violation};
        let left = self.tokens.iter().zip(&self.used).filter(|(_, used)| !**used).map(|(token, _)| token);
        let (missing, unknown): (Vec<_>, Vec<_>) = left.partition(|token| {
            matches!(
                token.meaning,
                Meaning::Missing | Meaning::MissingColumn | Meaning::Word(Word::Circumstance | Word::People)
            )
        });
        let spans = |tokens: Vec<&Token<'_>>| {
            let join = |a: Span, b: Span| if a.end >= b.start { Ok(Span::new(a.start, b.end)) } else { Err((a, b)) };
            tokens.into_iter().map(|token| token.span).coalesce(join).collect_vec()
        };
        Unread {
            is_final: (self.lacks_record || self.asks_who_changed()) && unknown.is_empty(),
            asks_for_figure: self.lacks_record
                || self.has(&[Count, CountRecords, CountKinds, Total, Share, Most, Least, Violation]),
            remedy: self.remedy.clone(),
            unknown: spans(unknown),
            missing: spans(missing),
        }
    }
}
