//! All that one stretch of a question could be, which of that counts, and what it costs in the cut.

use tailboard_ontology::Kind;
use tailboard_text::Span;

use super::grammar::Word;
use super::lexer::Meaning;
use super::values::{Condition, Fit, Named};
use crate::ask::inquiry::{Column, ColumnKind, Test, role};
use crate::ask::periods::Period;

/// What a word costs in the cut. A part of a value costs more than a whole word and less than two.
const WORD: i64 = 1000;
const PART: i64 = 1700;
/// A whole value wins a tie: 专业分包队伍 is not 专业 and 分包队伍.
const VALUE: i64 = WORD - 1;
/// Less than a word, so that 去年里 is never cut into the fillers 去 and 年里, which would drop the period.
const PERIOD: i64 = 800;
/// A stretch of a description is the last resort. It takes in a word of one character beside it, and none of two.
const STRETCH: i64 = 4000;
const STRETCH_PER_CHAR: i64 = 600;
/// A shortened value is taken only where some character would otherwise be unknown.
const SHORTENED: i64 = 30_000;

/// Of two cuts that would tie, that with the shorter filler wins: 外包 and 的, not 外 and 包的.
pub(super) fn cost_of_word(word: Option<Word>, span: Span) -> i64 {
    if word == Some(Word::Filler) { WORD + span.len() as i64 } else { WORD }
}

/// Everything that one stretch of the question could be.
#[derive(Default)]
pub(super) struct Senses<'t> {
    pub word: Option<Word>,
    pub period: Option<Period>,
    pub number: Option<f64>,
    pub columns: Vec<&'t Column>,
    /// The columns whose header, or every value, it is a part of.
    pub hinted: Vec<&'t Column>,
    pub conditions: Vec<Condition<'t>>,
    pub term: Option<Kind>,
    /// The grammar has it for a column or a value, and for which of them.
    pub is_missing: bool,
    pub names_value: bool,
    /// It is a column's own header, or follows a word such as 哪个.
    pub means_column: bool,
    /// It says what was left undone, as descriptions do.
    pub is_omission: bool,
}

impl<'t> Senses<'t> {
    pub fn add(&mut self, named: Named<'t>) {
        // 分局 is a name for bureaus, but first of all for the column whose every value is one.
        // 本单位 and 外单位 are no units, though.
        let is_likelier = |column: &&Column| {
            let is_new = self.columns.iter().all(|it| it.name != column.name);
            is_new && !self.means_column && column.role != role::OPERATING_UNIT
        };
        if !self.columns.is_empty() && named.columns.iter().all(is_likelier) {
            self.columns.splice(..0, named.columns.iter().copied());
        }
        self.conditions.extend(named.conditions);
        self.hinted.extend(named.columns);
    }

    /// 变电站 names a column, and unless that is asked for it is a term.
    pub fn leave_columns_unless_asked(&mut self) {
        if !self.means_column {
            self.columns.clear();
        }
    }

    /// The sense that counts, and its cost. `is_about` says that the question asks what descriptions mention.
    pub fn choose(mut self, span: Span, is_about: bool) -> Option<(i64, Meaning<'t>)> {
        use Word::{Circumstance, Filler, In, Open, Overdue, Own, People, Rectified, Serious, Setting, Unsupported};
        // That a description names a role or the weather does not say who was at fault, or what the weather was.
        let is_circumstance =
            self.word == Some(Circumstance) || matches!(self.term, Some(Kind::Role | Kind::Environment));
        if is_circumstance && !is_about || self.word == Some(People) {
            self.conditions.retain(|condition| !matches!(condition.test, Test::Words(_)));
        }
        self.conditions.sort_by_key(|condition| condition.fit);
        let fit = self.conditions.first().map(|condition| condition.fit);
        let fits = move |least: Fit| fit.is_some_and(|fit| fit <= least);
        let word = self.word.filter(|word| match word {
            Filler | In | Serious | Open | Rectified | Overdue | Own => !fits(Fit::Exact),
            Setting => !fits(Fit::Start),
            Circumstance => !fits(if is_about { Fit::Inner } else { Fit::Synonym }),
            People => !fits(Fit::Synonym) && self.hinted.iter().all(|column| column.kind != ColumnKind::Number),
            Unsupported => self.columns.is_empty() && self.hinted.is_empty(),
            _ => true,
        });
        // Where no column is called 变电站, it may still pick out the places that are one.
        let picks_values = !self.names_value && self.conditions.iter().any(Condition::is_kind_of_value);
        if self.is_missing && picks_values && !fits(Fit::Start) {
            self.conditions.retain(Condition::is_kind_of_value);
        }
        // 市公司 is a name for bureaus, and unless they are asked for it is also the start of 市公司安监部.
        let begins_value =
            fits(Fit::Start) && span.len() > 2 && matches!(&self.conditions[0].test, Test::Values(it) if it.len() == 1);
        if begins_value && !self.means_column && self.hinted.is_empty() {
            self.columns.clear();
        }
        let meaning = match (word, self.period, self.number) {
            (Some(word), ..) => return Some((cost_of_word(Some(word), span), Meaning::Word(word))),
            (_, Some(period), _) => return Some((PERIOD, Meaning::Period(period))),
            _ if !self.columns.is_empty() && !fits(Fit::Exact) => {
                Meaning::Columns([self.columns, self.hinted].concat())
            }
            _ if fits(Fit::Exact) => return Some((VALUE, Meaning::Conditions(self.conditions))),
            _ if fits(Fit::Synonym) => Meaning::Conditions(self.conditions),
            (.., Some(number)) => return Some((PART, Meaning::Number(number))),
            _ if !self.hinted.is_empty() => return Some((PART, Meaning::Columns(self.hinted))),
            _ if self.is_missing && !fits(Fit::Start) && !picks_values => {
                return Some((PART, if self.names_value { Meaning::Missing } else { Meaning::MissingColumn }));
            }
            _ if fit == Some(Fit::Shortened) && self.term.is_none() => {
                return Some((SHORTENED, Meaning::Conditions(self.conditions)));
            }
            _ if self.term.is_some() && fit.is_some() => Meaning::Conditions(self.conditions),
            _ if self.term.is_some() => return Some((STRETCH, Meaning::Missing)),
            _ => {
                let cost = if fit? == Fit::Text && !self.is_omission {
                    STRETCH + STRETCH_PER_CHAR * span.len() as i64
                } else {
                    PART
                };
                return Some((cost, Meaning::Conditions(self.conditions)));
            }
        };
        Some((WORD, meaning))
    }
}
