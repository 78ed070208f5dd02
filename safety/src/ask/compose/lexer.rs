//! A question cut into words: those of the grammar, and the names, values and wordings of the records.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use tailboard_text::{Folded, Span, fold, fold_char, is_han, numeral};

use super::grammar::{Grammar, Word};
use super::question::Question;
use super::senses::Senses;
use super::values::{self, Condition, Fit, Spelling};
use super::{links, neighbours};
use crate::Result;
use crate::ask::cases::Case;
use crate::ask::cut::{Candidates, asking_particles, cheapest, in_any_spelling};
use crate::ask::inquiry::{Analysis, Column, ColumnKind, Measure, Subject, Table, Test, role};
use crate::ask::names::Names;
use crate::ask::periods::{NUMBERS, Period, periods};
use crate::ask::tokens::Tokeniser;

/// The longest stretch that is looked for in the records.
const LONGEST: usize = 60;

#[derive(Clone, Debug)]
pub(super) enum Meaning<'t> {
    Word(Word),
    /// The columns that it may name, the likeliest first.
    Columns(Vec<&'t Column>),
    /// The likeliest first.
    Conditions(Vec<Condition<'t>>),
    Period(Period),
    Number(f64),
    /// A value that ledgers may have and this one has not, and such a column.
    Missing,
    MissingColumn,
    Unknown,
}

#[derive(Clone, Debug)]
pub(super) struct Token<'t> {
    pub span: Span,
    pub meaning: Meaning<'t>,
}

pub(super) struct Lexer<'t, 'q> {
    pub table: &'t Table,
    pub grammar: &'q Grammar,
    pub folded: Folded,
    pub chars: Vec<char>,
    senses: Candidates<Senses<'t>>,
}

/// With a `case`, words have the meanings of its scopes.
pub(super) fn cut<'t>(table: &'t Table, question: &Question<'_>, case: Option<Case>) -> Result<Vec<Token<'t>>> {
    let Question { grammar, text, today, .. } = *question;
    let chars = text.chars().map(fold_char).collect();
    let mut lexer = Lexer { table, grammar, folded: Folded::new(text), chars, senses: Candidates::new() };
    lexer.find_grammar(case);
    lexer.find_headers();
    lexer.find_numbers();
    for (span, period) in periods(&lexer.folded, today) {
        if !lexer.is_time_taken(span) {
            lexer.at(span).period.get_or_insert(period);
        }
    }
    let has = |word| lexer.senses.values().any(|senses| senses.word == Some(word));
    let followed = question.followed().map(|earlier| &earlier.measure);
    let (is_about, asks_rate) = (has(Word::About), has(Word::Rate) || followed == Some(&Measure::Rate));
    // 那高处作业呢 has none of an analysis's words, and chooses its records as that did.
    let linking = case.or(followed.and_then(Measure::analysis).map(Case::Of));
    lexer.find_values();
    lexer.mark_asked_columns();
    if linking.is_some() {
        lexer.senses.values_mut().for_each(|senses| senses.conditions.retain(Condition::suits_analysis));
    }
    let has_wordings = match table.subject {
        // An accident's report names much that is not what the accident was.
        Subject::Accidents => is_about,
        // With the words of a job's text, 定低了吗 is a question about that one job's level.
        _ => case != Some(Case::Of(Analysis::DeclaredTooMild)),
    };
    if asks_rate || linking.is_some() && table.subject != Subject::PlannedJobs {
        lexer.find_terms(linking);
    } else if has_wordings {
        lexer.find_wordings();
    }
    if let Some(case) = linking {
        lexer.find_names(case)?;
    }
    lexer.drop_false_starts();
    let Lexer { senses, chars, folded, .. } = lexer;
    let choose =
        |((start, end), senses): (_, Senses<'t>)| Some(((start, end), senses.choose(Span::new(start, end), is_about)?));
    let words = cheapest(&chars, 0, senses.into_iter().filter_map(choose).collect(), |(cost, _)| *cost);
    let token = |(span, word): (_, Option<(_, _)>)| Token { span, meaning: word.map_or(Meaning::Unknown, |it| it.1) };
    let mut tokens = words.into_iter().map(token).collect_vec();
    if linking.and_then(Case::analysis).is_some_and(Analysis::is_of_one_cause) {
        links::join_cause(table, &Tokeniser::new(&table.reading, today)?, text, &mut tokens)?;
    }
    if case.is_some() {
        links::pass_lone_characters(&Names::of(&table.reading)?, &folded, &mut tokens);
    }
    Ok(neighbours::reread(table, grammar, &folded, tokens, linking.is_none()))
}

impl<'t> Lexer<'t, '_> {
    pub fn at(&mut self, span: Span) -> &mut Senses<'t> {
        self.senses.entry((span.start, span.end)).or_default()
    }

    /// The stretches that begin at `start`, shortest first, each folded. None ends within a Latin word or a number.
    pub fn stretches(&self, start: usize) -> Vec<(Span, String)> {
        let is_edge = |at: usize| match (at.checked_sub(1).map(|before| self.chars[before]), self.chars.get(at)) {
            (Some(a), Some(b)) => {
                !(a.is_ascii_alphabetic() && b.is_ascii_alphabetic() || a.is_ascii_digit() && b.is_ascii_digit())
            }
            _ => true,
        };
        if !is_edge(start) || self.chars[start].is_whitespace() {
            return Vec::new();
        }
        let ends = (start + 1..=self.chars.len().min(start + LONGEST))
            .filter(|&end| is_edge(end) && !self.chars[end - 1].is_whitespace());
        let stretch = |end| (Span::new(start, end), self.folded.slice(Span::new(start, end)).trim().to_owned());
        ends.map(stretch).filter(|(_, word)| !word.is_empty()).collect()
    }

    fn find_grammar(&mut self, case: Option<Case>) {
        let (table, grammar) = (self.table, self.grammar);
        let find = |text: &Folded| {
            grammar.entries.find_overlapping(text).into_iter().map(|hit| (hit.span, hit.value)).collect()
        };
        for (span, entry) in in_any_spelling(&self.chars, find) {
            let senses = self.at(span);
            senses.word = senses.word.or(entry.word(case));
            senses.is_missing |= entry.names_records();
            senses.names_value |= !entry.values.is_empty();
            senses.columns.extend(table.columns().iter().filter(|column| entry.columns.contains(&column.role)));
            for (role, pattern) in &entry.values {
                for column in table.columns().iter().filter(|column| column.role == *role) {
                    let names = column.names(|value| pattern.is_match(&fold(&value.name)));
                    if !names.is_empty() {
                        senses.conditions.push(Condition { column, test: Test::Values(names), fit: Fit::Synonym });
                    }
                }
            }
        }
        for span in asking_particles(&self.chars) {
            self.at(span).word.get_or_insert(Word::Filler);
        }
    }

    /// A column's own header comes before the columns that merely may be called so.
    fn find_headers(&mut self) {
        let table = self.table;
        let headers = table.columns().iter().flat_map(|column| column.headers().map(move |it| (column, fold(it))));
        let headers = headers.collect_vec();
        for (span, word) in (0..self.chars.len()).flat_map(|start| self.stretches(start)).collect_vec() {
            for (column, header) in &headers {
                // Only a header of the table's own may be shortened: 罚款金额（元） to 罚款金额, 工程名称 to 工程.
                let bare = header.split('(').next().filter(|_| column.is_kept()).unwrap_or_default();
                let is_part =
                    span.len() > 1 && word.contains(is_han) && (bare.starts_with(&word) || bare.ends_with(&word));
                if *header == word || bare == word {
                    self.at(span).columns.insert(0, column);
                    self.at(span).means_column = true;
                } else if is_part || column.kind == ColumnKind::Number && self.is_unit_of(header, &word) {
                    self.at(span).hinted.push(column);
                }
            }
        }
    }

    /// Whether a header counts in this word: 天 in 停工天数, 小时 in 时长(小时).
    fn is_unit_of(&self, header: &str, word: &str) -> bool {
        let counts =
            |rest: &str| self.grammar.entries.get(rest).is_some_and(|entry| entry.word(None) == Some(Word::Count));
        header.ends_with(&format!("({word})")) || header.rsplit_once(word).is_some_and(|(_, rest)| counts(rest))
    }

    fn find_numbers(&mut self) {
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
            let pattern =
                format!(r"([0-9]+(\.[0-9]+)?[千万]?|[一二两三四五六七八九十百千]+万?)|\b({})\b", NUMBERS.join("|"));
            Regex::new(&pattern).expect("a fixed pattern")
        });
        let read = |word: &str| {
            let english = || NUMBERS.iter().position(|known| *known == word).map(|at| at as f64 + 1.0);
            let plain = |word: &str| word.parse().ok().or_else(|| numeral(word).map(f64::from));
            let times = |unit: char, size: f64| Some(size * plain(word.strip_suffix(unit)?)?);
            plain(word)
                .or_else(|| times('万', 1e4))
                .or_else(|| times('千', 1e3))
                .or_else(english)
                .filter(|it: &f64| *it < 1e12)
        };
        let found = NUMBER.find_iter(self.folded.as_str()).map(|it| (self.folded.span(it.range()), read(it.as_str())));
        for (span, number) in found.collect_vec() {
            self.at(span).number = number;
        }
    }

    /// In 三天内整改完 the days are how long it took, and no period.
    fn is_time_taken(&self, span: Span) -> bool {
        let mut inner = self.senses.range((span.start, 0)..(span.end, 0));
        let is_limit = inner.clone().any(|(&(start, _), it)| start == span.start && it.number.is_some())
            && inner.any(|(&(_, end), it)| end == span.end && it.word == Some(Word::Within));
        let mut next = self.senses.range((span.end, 0)..(span.end + 2, 0));
        is_limit
            && next.any(|(_, it)| {
                it.word == Some(Word::Rectified) || it.columns.iter().any(|it| it.role == role::RECTIFICATION)
            })
    }

    /// Removes the senses that would silently lose a condition or make one up.
    fn drop_false_starts(&mut self) {
        // 看下周计划 is 看 and 下周, though 看下 and 周计划 are fewer words.
        let is_filler = |range| self.senses.get(&range).is_some_and(|it| it.word == Some(Word::Filler));
        let starts = self.senses.iter().filter(|(_, it)| it.period.is_some()).map(|(&(start, _), _)| start);
        let biting = starts.filter(|&at| at > 0 && is_filler((at - 1, at)) && is_filler((at - 1, at + 1)));
        for at in biting.collect_vec() {
            self.at(Span::new(at - 1, at + 1)).word = None;
        }
        // 停不停电 asks whether, and does not choose the jobs with an outage.
        for particle in asking_particles(&self.chars) {
            let following = self.senses.range_mut((particle.end, 0)..(particle.end + 1, 0));
            following.for_each(|(_, senses)| senses.conditions.clear());
        }
    }

    fn mark_asked_columns(&mut self) {
        use Word::{CountKinds, CountUnits, Each, Which, WhichUnit};
        let asking = self
            .senses
            .iter()
            .filter(|(_, it)| matches!(it.word, Some(Which | WhichUnit | Each | CountKinds | CountUnits)));
        let asking = asking.map(|(&span, _)| span).collect_vec();
        for (&(start, end), senses) in &mut self.senses {
            // The asking word may also come just after: 最多的市公司是哪个.
            senses.means_column |= asking.iter().any(|&(first, last)| last == start || first == end + 1);
        }
    }

    fn find_values(&mut self) {
        let spellings = values::spellings(self.table, self.grammar);
        let all = spellings.iter().collect_vec();
        for start in 0..self.chars.len() {
            let mut possible = all.clone();
            let alike = all.iter().copied().filter(|spelling| spelling.begins_with(self.chars[start])).collect_vec();
            for (span, word) in self.stretches(start) {
                possible.retain(|spelling| spelling.holds(&word));
                let mut named = values::named(&word, &possible);
                if possible.is_empty() {
                    named.conditions.extend(values::shortened(&word, &alike));
                }
                // 高 or 是 alone is a value only beside its column's name.
                named.conditions.retain(|condition| span.len() > 1 || self.is_named_beside(span, condition.column));
                if !named.conditions.is_empty() || !named.columns.is_empty() {
                    self.at(span).add(named);
                }
            }
            self.find_listed_rank(start, &all);
        }
        (0..self.chars.len()).for_each(|start| self.find_shared_ending(start, &all));
    }

    /// A character that shares the ending of the next value: the 中 of 中高风险 and of 中、高风险.
    fn find_shared_ending(&mut self, start: usize, spellings: &[&Spelling<'t>]) {
        // The I of I、II类 would make II again. Such lists are of ranks.
        if self.chars[start].is_ascii() {
            return;
        }
        let word = self.senses.get(&(start + 1, start + 2)).and_then(|senses| senses.word);
        let next = start + 1 + usize::from(matches!(word, Some(Word::And | Word::Or)));
        let mut found = Vec::new();
        for (&(_, end), senses) in self.senses.range((next, next + 2)..(next + 1, 0)) {
            for value in senses.conditions.iter().filter(|condition| condition.fit == Fit::Exact) {
                let word = String::from_iter([&self.chars[start]].into_iter().chain(&self.chars[next + 1..end]));
                let is_sibling = |it: &Condition<'_>| it.fit == Fit::Exact && it.column.name == value.column.name;
                found.extend(values::named(&word, spellings).conditions.into_iter().filter(is_sibling));
            }
        }
        // In 违章中高风险的有几条, the 中 is "among".
        let follows_noun = self
            .senses
            .iter()
            .any(|(&(_, end), it)| end == start && matches!(it.word, Some(Word::Violation | Word::Job)));
        if !found.is_empty() && !follows_noun {
            let senses = self.at(Span::new(start, start + 1));
            (senses.word, senses.conditions) = (None, found);
        }
    }

    fn is_named_beside(&self, span: Span, column: &Column) -> bool {
        self.senses.iter().any(|(&(start, end), senses)| {
            let is_beside = start == span.end || (end..=end + 1).contains(&span.start);
            is_beside && senses.columns.iter().any(|named| named.name == column.name)
        })
    }

    /// A numeral or a letter that shares the 级 of a later one: the 一 of 一、二级, the A of A、B类 and of AB类.
    fn find_listed_rank(&mut self, start: usize, spellings: &[&Spelling<'t>]) {
        let is_mark = |c: char| ('a'..='e').contains(&c) || numeral(&c.to_string()).is_some_and(|it| it < 10);
        let joins = |at: usize| {
            let word = self.senses.get(&(at, at + 1)).and_then(|it| it.word);
            matches!(word, Some(Word::And | Word::Or | Word::Break)) || self.chars[at] == '/'
        };
        let end = (start..self.chars.len()).find(|&at| !is_mark(self.chars[at]) && !joins(at));
        let is_list = |end: &usize| *end > start + 1 && is_mark(self.chars[start]) && is_mark(self.chars[end - 1]);
        let Some(end) = end.filter(is_list) else { return };
        let rank = self.chars[end].to_string();
        // II and 12 are each one numeral.
        let is_figure = |at: usize| self.chars[at].is_ascii() && numeral(&self.chars[at].to_string()).is_some();
        let length = (start..end).take_while(|&at| is_figure(at)).count().max(1);
        let is_inside = start > 0 && is_figure(start) && is_figure(start - 1);
        if is_inside || start + length == end || !self.grammar.ranks.iter().flatten().contains(&rank) {
            return;
        }
        let mut marks = vec![(Span::new(start, start + length), rank.clone())];
        marks.extend((!joins(end - 2) && !is_figure(end - 1)).then(|| (Span::new(end - 1, end + 1), String::new())));
        for (span, rank) in marks {
            let word = fold(&(String::from_iter(&self.chars[span.start..span.end]) + &rank));
            let named = values::named(&word, spellings).conditions;
            if !named.is_empty() {
                self.at(span).word = None;
                self.at(span).conditions.extend(named);
            }
        }
    }
}
