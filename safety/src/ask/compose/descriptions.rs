//! The stretches of a question that the records' descriptions hold: terms, things left undone, and any other words.

use itertools::Itertools;
use tailboard_ontology::Term;
use tailboard_text::{Span, fold};

use super::grammar::Word;
use super::lexer::Lexer;
use super::values::{self, Condition, Fit};
use crate::ask::cut::in_any_spelling;
use crate::ask::inquiry::{Column, ColumnKind, Test, role};

impl<'t> Lexer<'t, '_> {
    pub(super) fn terms(&self) -> Vec<(Span, &'t Term)> {
        let vocabulary = &self.table.reading.ontology.vocabulary;
        let terms = in_any_spelling(&self.chars, |text| vocabulary.find_overlapping(text));
        terms.into_iter().filter(|(span, _)| span.len() > 1).unique_by(|(span, _)| (span.start, span.end)).collect()
    }

    /// Terms of the vocabulary, and any other words, that descriptions hold.
    pub(super) fn find_wordings(&mut self) {
        let (table, terms) = (self.table, self.terms());
        let searched = table.columns().iter().filter(|it| it.kind == ColumnKind::Prose || it.role == role::WORK);
        for column in searched {
            let fit = if column.role == role::TEXT { Fit::Text } else { Fit::Inner };
            let mut found = Vec::new();
            for &(span, term) in &terms {
                let senses = self.at(span);
                senses.term = Some(term.kind);
                let is_value = senses.conditions.iter().any(|it| matches!(it.test, Test::Values(_)));
                if senses.word.is_none_or(|word| word == Word::Circumstance) {
                    let word = self.folded.slice(span);
                    // A value that holds 工器具 is nearer to it than descriptions that name only a ladder.
                    if !is_value || column.lines.contains(word) {
                        found.push((span, values::term_spellings(table, column, &term.iri, word)));
                    }
                }
            }
            for start in (0..self.chars.len()).filter(|_| column.kind == ColumnKind::Prose) {
                for (span, wordings) in self.omissions(column, start).into_iter().filter(|(_, all)| !all.is_empty()) {
                    self.at(span).is_omission = true;
                    found.push((span, wordings));
                }
                let held = self.stretches(start).into_iter().skip_while(|(span, _)| span.len() < 2);
                let held = held.take_while(|(_, word)| column.lines.contains(word.as_str()));
                let held = held.filter(|(_, word)| column.lines.has_word(word, None));
                found.extend(held.map(|(span, word)| (span, vec![word])));
            }
            let found = found.into_iter().filter(|(_, words)| !words.is_empty());
            for (span, words) in found.unique_by(|(span, _)| (span.start, span.end)) {
                self.at(span).conditions.push(Condition { column, test: Test::Words(words), fit });
            }
        }
    }

    /// Something left undone, in the wordings that descriptions have for it: 没戴安全帽 is also 未佩戴安全帽.
    fn omissions(&self, column: &Column, start: usize) -> Vec<(Span, Vec<String>)> {
        let (denials, mut found) = (&self.grammar.omissions, Vec::new());
        for (denial, _) in self.stretches(start).into_iter().filter(|(_, word)| denials.contains(word)) {
            let next = (denial.end..self.chars.len()).find(|&at| !self.chars[at].is_whitespace());
            for (rest, word) in next.into_iter().flat_map(|next| self.stretches(next)).take(12) {
                let wordings = self.rewordings(&word).into_iter().chain(self.with_other_verbs(&word));
                let wordings = wordings.filter(|it| column.lines.contains(it.as_str()));
                let denied = wordings.cartesian_product(denials).map(|(what, denial)| format!("{denial}{what}"));
                let denied = denied.filter(|wording| column.lines.contains(wording.as_str()));
                found.push((Span::new(start, rest.end), denied.unique().collect()));
            }
        }
        found
    }

    /// Words that begin with a light verb, with each other one and with none.
    fn with_other_verbs(&self, words: &str) -> Vec<String> {
        let verbs = &self.grammar.light_verbs;
        let things =
            verbs.iter().filter_map(|verb| words.strip_prefix(verb.as_str())).filter(|it| it.chars().count() > 1);
        let things = things.flat_map(|thing| self.rewordings(thing)).collect_vec();
        let verbs = verbs.iter().map(String::as_str).chain([""]);
        verbs.cartesian_product(&things).map(|(verb, thing)| format!("{verb}{thing}")).collect()
    }

    /// The words themselves, and if they are one or two terms, those in every other spelling.
    fn rewordings(&self, words: &str) -> Vec<String> {
        let vocabulary = &self.table.reading.ontology.vocabulary;
        let spellings = |term: &Term| term.spellings().map(fold).collect_vec();
        let mut all = vec![words.to_owned()];
        all.extend(vocabulary.named(words).into_iter().flat_map(spellings));
        for (verb, thing) in words.char_indices().skip(1).map(|(at, _)| words.split_at(at)) {
            let Some(thing) = vocabulary.named(thing) else { continue };
            let verbs = vocabulary.named(verb).into_iter().flat_map(spellings).chain([verb.to_owned()]).collect_vec();
            all.extend(verbs.iter().cartesian_product(spellings(thing)).map(|(verb, thing)| format!("{verb}{thing}")));
        }
        all
    }
}
