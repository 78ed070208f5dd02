//! The words of a question that stand for what records are linked to: terms, causes, and the workspace's names.
//!
//! A rate or an analysis chooses its records by those links, and not by the wording of descriptions.

use itertools::Itertools;
use tailboard_ontology::Kind;
use tailboard_text::{Folded, Span};

use super::grammar::Word;
use super::lexer::{Lexer, Meaning, Token};
use super::values::{Condition, Fit};
use crate::Result;
use crate::ask::cases::Case;
use crate::ask::cause;
use crate::ask::inquiry::{Analysis, Column, ColumnKind, Filter, Subject, Table, Test, role};
use crate::ask::names::{Names, Slot};
use crate::ask::tokens::Tokeniser;

/// A cause is named in at most so many words.
const LONGEST_CAUSE: usize = 8;

impl<'t> Lexer<'t, '_> {
    pub(super) fn find_terms(&mut self, case: Option<Case>) {
        // A term takes in its narrower ones, so it comes before the value that spells it.
        let holds_terms = |column: &Column| [role::WORK, "working_mode", "accident_type"].contains(&&*column.role);
        let is_of_accidents = self.table.subject == Subject::Accidents;
        for (span, term) in self.terms() {
            let about = condition(self.table, self.table.about(&term.label.zh));
            let chooses_records = match term.kind {
                Kind::Role | Kind::Environment => false,
                Kind::AccidentType => is_of_accidents,
                // An English verb, such as "move", has too many other senses.
                Kind::Action if self.chars[span.start].is_ascii() => case == Some(Case::Of(Analysis::CampaignEffect)),
                Kind::Action => case.is_none_or(Case::takes_steps),
                _ => true,
            };
            let senses = self.at(span);
            senses.term = Some(term.kind);
            // "Fall" says nothing of a figure, and much of an accident.
            if senses.word == Some(Word::Filler) && term.kind == Kind::AccidentType && is_of_accidents {
                senses.word = None;
            }
            if senses.word.is_none() && chooses_records {
                senses.conditions.retain(|it| it.fit == Fit::Exact && !holds_terms(it.column));
                senses.conditions.extend(about);
                senses.leave_columns_unless_asked();
            }
        }
    }

    /// The names that no record need have: a bureau without an accident, a cause that no report has shown.
    pub(super) fn find_names(&mut self, case: Case) -> Result<()> {
        let (table, with_causes) = (self.table, case.analysis().is_some_and(Analysis::is_of_one_cause));
        for (span, name) in Names::of(&table.reading)?.find(&self.folded, with_causes) {
            let filter = match &name {
                Slot::Kilovolts(kilovolts) => kilovolts.map(|kilovolts| table.at_voltage(kilovolts)),
                Slot::Unit(name) => table.of_unit(name).ok(),
                Slot::Station(name) if table.subject == Subject::Accidents => Some(table.about(name)),
                Slot::Cause(iri) => table.with_cause(iri),
                Slot::Levels(ranks) if table.subject == Subject::PlannedJobs => table.at_levels(ranks.iter().copied()),
                _ => None,
            };
            let (senses, is_cause) = (self.at(span), matches!(name, Slot::Cause(_)));
            let is_taken = senses.term.is_some() || senses.conditions.iter().any(|it| it.fit <= Fit::Synonym);
            if let Some(found) = filter.and_then(|it| condition(table, it)).filter(|_| is_cause || !is_taken) {
                // 违章指挥 is a cause before it is a term.
                senses.conditions.retain(|it| !matches!(it.test, Test::About(_)));
                senses.conditions.push(found);
            }
        }
        Ok(())
    }
}

impl Case {
    /// Whether a single step, such as 验电 or 误碰, may choose its records. Elsewhere such a verb is mostly the question's
    /// own, or asks for the search of cases.
    fn takes_steps(self) -> bool {
        let is_of_causes = self.subject() == Subject::Accidents && self != Self::Of(Analysis::AccidentsOnWork);
        is_of_causes || self == Self::Of(Analysis::CampaignEffect)
    }
}

impl Condition<'_> {
    /// Whether a question for an analysis may mean it. It has too many loose words for a part of a value to count.
    pub(super) fn suits_analysis(&self) -> bool {
        match self.column.kind {
            ColumnKind::Units => true,
            ColumnKind::Links => false,
            _ => self.fit <= Fit::Start && self.column.role != role::WORK,
        }
    }
}

/// An analysis passes over an unknown character that says nothing alone, such as the 指 of 指出.
pub(super) fn pass_lone_characters(names: &Names, text: &Folded, tokens: &mut [Token<'_>]) {
    for token in tokens.iter_mut().filter(|token| matches!(token.meaning, Meaning::Unknown)) {
        if names.words.lone.contains(text.slice(token.span)) {
            token.meaning = Meaning::Word(Word::Filler);
        }
    }
}

/// None if the records lack the filter's column.
fn condition(table: &Table, mut filter: Filter) -> Option<Condition<'_>> {
    Some(Condition { column: table.column(&filter.column).ok()?, test: filter.any_of.pop()?, fit: Fit::Synonym })
}

fn is_cause(token: &Token<'_>) -> bool {
    matches!(&token.meaning, Meaning::Conditions(it) if it[0].column.role == role::CAUSE)
}

/// Makes one token of the words that clearly mean a cause without being its name, as "a missing safety watcher" does.
pub(super) fn join_cause<'t>(
    table: &'t Table,
    tokeniser: &Tokeniser<'_>,
    text: &str,
    tokens: &mut Vec<Token<'t>>,
) -> Result<()> {
    use Word::{Accident, Break, Circumstance, Lack, No, Not, That, Topic, Under};
    let is_unread = |token: &&Token<'_>| {
        matches!(token.meaning, Meaning::Unknown | Meaning::Missing | Meaning::MissingColumn)
            || matches!(token.meaning, Meaning::Word(Not | No | Lack | Under | Circumstance))
    };
    let kind_of = |token: &Token<'_>| Some(table.reading.ontology.vocabulary.named(token.span.slice(text))?.kind);
    let may_belong = |token: &&Token<'_>| {
        // 事故 is the question's own word, and would make any text like a cue such as 瞒报事故.
        let ends_it = matches!(token.meaning, Meaning::Period(_) | Meaning::Word(Topic | Break | That | Accident));
        !ends_it && kind_of(token) != Some(Kind::AccidentType)
    };
    let is_filler = |token: &Token<'_>| matches!(token.meaning, Meaning::Word(Word::Filler | Word::In));
    let mut found = Vec::new();
    for first in (0..tokens.len()).filter(|&first| !is_filler(&tokens[first])) {
        let ends = first + 1..=first + tokens[first..].iter().take(LONGEST_CAUSE).take_while(may_belong).count();
        for end in ends.filter(|&end| !is_filler(&tokens[end - 1])) {
            let unread = tokens[first..end].iter().filter(is_unread).count();
            let span = Span::new(tokens[first].span.start, tokens[end - 1].span.end);
            let has_content =
                !tokens[first..end].iter().all(|token| matches!(token.meaning, Meaning::Word(it) if it != Lack));
            // What comes before a cause's own name is no part of it: the 不跟 of 不跟未验电一起.
            if has_content && unread > 0 && !tokens[first + 1..end].iter().any(is_cause) {
                let meant = cause::meant(&table.reading, tokeniser, span.slice(text))?;
                found.extend(meant.map(|meant| (unread, meant, span, first..end)));
            }
        }
    }
    let best = found.into_iter().sorted_by_key(|(.., span, _)| span.len()).rev();
    let best = best.max_by(|a, b| a.0.cmp(&b.0).then(a.1.likeness.total_cmp(&b.1.likeness)));
    if let Some((_, meant, span, range)) = best
        && let Some(cause) = table.with_cause(&meant.cause).and_then(|filter| condition(table, filter))
    {
        tokens.splice(range, [Token { span, meaning: Meaning::Conditions(vec![cause]) }]);
    }
    // A cue may be only the start of what is meant. The 安全帽 after 没戴 chooses no accidents of its own.
    tokens.dedup_by(|next, token| {
        is_cause(token)
            && token.span.end == next.span.start
            && matches!(kind_of(next), Some(Kind::Gear | Kind::Document))
    });
    Ok(())
}
