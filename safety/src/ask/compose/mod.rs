//! Reading a question into an [`Inquiry`], word by word.
//!
//! `lexer` cuts it into the grammar's words and the records' own, and `neighbours` and `context` settle those that have
//! two senses. `conditions`, `dates` and `numbers` make its filters, and `rates` and `shape` find what is measured and
//! by which groups. A word that none of them uses ends the reading, and so does an inquiry that `soundness` doubts.
//!
//! Unless it plainly asks for a figure, `question` reads it again for each [`Case`] whose words it has. Then `links`
//! finds its terms and causes, `analyses` takes the place of `shape`, and `recognition` that of `soundness`.

mod analyses;
mod conditions;
mod context;
mod dates;
mod descriptions;
mod grammar;
mod lexer;
mod links;
mod neighbours;
mod numbers;
mod question;
mod rates;
mod recognition;
mod senses;
mod shape;
mod soundness;
#[cfg(test)]
mod tests;
mod values;

use itertools::Itertools;
use jiff::civil::Date;
use tailboard_text::Span;

use self::context::in_context;
pub(super) use self::grammar::WORD_ROLE;
use self::grammar::Word;
use self::lexer::{Meaning, Token};
use self::question::Question;
pub(super) use self::question::compose;
use super::cases::Case;
use super::inquiry::{Bounds, Column, Filter, Inquiry, Table};
use crate::Result;

/// A question that was read whole.
pub(super) struct Composed {
    pub table: Table,
    pub inquiry: Inquiry,
    /// Another reading of the same words, if there is one, says more.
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

impl Unread {
    /// How many characters were not read.
    pub fn length(&self) -> usize {
        self.unknown.iter().chain(&self.missing).map(|span| span.len()).sum()
    }

    fn is_nearer_than(&self, other: &Self) -> bool {
        let is_told = |unread: &Self| unread.asks_for_figure && unread.length() > 0;
        is_told(self) && (!is_told(other) || self.length() < other.length())
    }
}

/// The reading of a text as a question for a figure.
pub(super) struct Composition {
    pub read: Result<Composed, Unread>,
    /// Where it names a value of the records, which no saved question may pass over.
    pub values: Vec<Span>,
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
    case: Option<Case>,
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
    fn new(table: &'t Table, question: &Question<'t>, case: Option<Case>) -> Result<Self> {
        let cut = &lexer::cut(table, question, case)?;
        let (mut tokens, mut ins) = (Vec::new(), Vec::new());
        for (at, token) in cut.iter().enumerate() {
            ins.extend(matches!(token.meaning, Meaning::Word(Word::In)).then_some(tokens.len()));
            tokens.extend(in_context(table, cut, at).into_iter().map(|meaning| Token { span: token.span, meaning }));
        }
        let used = vec![false; tokens.len()];
        Ok(Self {
            table,
            case,
            earlier: question.earlier.filter(|earlier| earlier.subject == table.subject),
            today: question.today,
            chars: question.text.chars().collect(),
            tokens,
            used,
            ins,
            placed: Vec::new(),
            places: None,
            threshold: None,
            asks_change: cut.iter().any(|token| matches!(token.meaning, Meaning::Word(Word::Change))),
            lacks_record: false,
            remedy: None,
        })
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
        let no_ranking_of_change = self.table.reading.language.pick(
            "不能按增减来排名或筛选。可以列出两期的数字，如“各局上个月违章环比”。",
            "Groups cannot be ranked or chosen by their change. Ask for each one's figures in two periods.",
        );
        Unread {
            is_final: (self.lacks_record || self.asks_who_changed()) && unknown.is_empty(),
            asks_for_figure: self.lacks_record
                || self.has(&[Count, CountRecords, CountKinds, Total, Share, Most, Least, Violation]),
            remedy: self.remedy.clone().or_else(|| self.asks_who_changed().then(|| no_ranking_of_change.into())),
            unknown: spans(unknown),
            missing: spans(missing),
        }
    }
}
