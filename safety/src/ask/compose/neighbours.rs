//! The records' words whose sense their neighbours decide.

use itertools::Itertools;
use tailboard_text::{Folded, Span, is_han};

use super::grammar::{Grammar, Word};
use super::lexer::{Meaning, Token};
use super::values::{Condition, Fit};
use crate::ask::inquiry::{Column, ColumnKind, Table, Test, role};

/// Corrects the tokens whose likeliest sense cannot be meant where they stand. `by_wording` says that records may
/// be chosen by the words of their descriptions.
pub(super) fn reread<'t>(
    table: &'t Table,
    grammar: &Grammar,
    text: &Folded,
    tokens: Vec<Token<'t>>,
    by_wording: bool,
) -> Vec<Token<'t>> {
    let join = |a: Token<'t>, b: Token<'t>| as_one_wording(text, &a, &b).ok_or((a, b));
    let mut tokens = tokens.into_iter().coalesce(join).collect_vec();
    if by_wording {
        join_characters(table, text, &mut tokens);
    }
    for at in 0..tokens.len() {
        let word = text.slice(tokens[at].span);
        let meaning = as_amount(&tokens, at, word)
            .or_else(|| as_actor(&tokens, at, word))
            .or_else(|| as_column(table, &tokens, at, word))
            .or_else(|| as_measured(&tokens, at, word))
            .or_else(|| as_one_amount(&tokens, at))
            .or_else(|| as_same_work(&tokens, at, word))
            .or_else(|| as_end_of_condition(grammar, &tokens, at, word));
        if let Some(meaning) = meaning {
            tokens[at].meaning = meaning;
        }
    }
    tokens
}

/// Each character of 低挂高用 is a word of the grammar. Three or more in a row that a description holds are its words.
fn join_characters<'t>(table: &'t Table, text: &Folded, tokens: &mut Vec<Token<'t>>) {
    let Some(column) = table.with_role(role::TEXT) else { return };
    let is_character = |token: &&Token<'_>| token.span.len() == 1 && text.slice(token.span).starts_with(is_han);
    for start in (0..tokens.len()).rev() {
        let longest = tokens[start..].iter().take_while(is_character).count();
        let span = |length: usize| Span::new(tokens[start].span.start, tokens[start + length - 1].span.end);
        let opens = |length: &usize| {
            let earlier = start.checked_sub(1).map(|at| &tokens[at]).filter(is_character);
            earlier.is_none_or(|it| !column.lines.contains(text.slice(Span::new(it.span.start, span(*length).end))))
        };
        let held = (3..=longest).rev().find(|&length| column.lines.contains(text.slice(span(length))));
        if let Some((length, span)) = held.filter(opens).map(|length| (length, span(length))) {
            tokens.splice(start..start + length, [Token { span, meaning: wording(column, text.slice(span)) }]);
        }
    }
}

/// What follows a description's words is more of them, if it would else be misread or not read: the 现场 of 离开现场 is
/// not the start of the value 现场督查.
fn as_one_wording<'t>(text: &Folded, first: &Token<'t>, second: &Token<'t>) -> Option<Token<'t>> {
    let Meaning::Conditions(said) = &first.meaning else { return None };
    let (span, column) = (Span::new(first.span.start, second.span.end), said[0].column);
    let runs_on = match &second.meaning {
        Meaning::Conditions(next) => matches!(next[0].fit, Fit::Start | Fit::Inner),
        next => {
            matches!(next, Meaning::Unknown | Meaning::Missing | Meaning::MissingColumn | Meaning::Word(Word::People))
        }
    };
    (said[0].fit == Fit::Text && runs_on && column.lines.contains(text.slice(span)))
        .then(|| Token { span, meaning: wording(column, text.slice(span)) })
}

/// The 电缆 of 敷设电缆 is more of the work 电缆敷设, and not the start of 电缆分公司.
fn as_same_work<'t>(tokens: &[Token<'t>], at: usize, word: &str) -> Option<Meaning<'t>> {
    let before = tokens.get(at.wrapping_sub(1)).filter(|before| before.span.end == tokens[at].span.start)?;
    let (Meaning::Conditions(said), Meaning::Conditions(next)) = (&before.meaning, &tokens[at].meaning) else {
        return None;
    };
    let Condition { column, test: Test::Words(words), .. } = &said[0] else { return None };
    let is_work = column.role == role::WORK && column.lines.containing(word).any(|line| line.contains(&words[0]));
    (is_work && next[0].fit == Fit::Start).then(|| wording(column, word))
}

/// Where a ledger has two columns of fines, 罚款 means the one that another word names, and else cannot be applied.
fn as_one_amount<'t>(tokens: &[Token<'t>], at: usize) -> Option<Meaning<'t>> {
    let alike = |token: &Token<'t>| match &token.meaning {
        Meaning::Columns(it) if it[0].kind == ColumnKind::Number => {
            it.iter().copied().filter(|other| other.role == it[0].role).unique_by(|other| &other.name).collect_vec()
        }
        _ => Vec::new(),
    };
    let possible = Some(alike(&tokens[at])).filter(|columns| columns.len() > 1 && columns[0].role != role::POINTS)?;
    let named = tokens.iter().filter_map(|token| alike(token).into_iter().exactly_one().ok());
    let named = named.filter(|column| column.role == possible[0].role).unique_by(|column| &column.name).exactly_one();
    Some(named.map_or(Meaning::Unknown, |column| Meaning::Columns(vec![column])))
}

fn wording<'t>(column: &'t Column, words: &str) -> Meaning<'t> {
    Meaning::Conditions(vec![Condition { column, test: Test::Words(vec![words.into()]), fit: Fit::Text }])
}

/// After 哪个 or 各, the last character of a header names its column: the 所 of 供电所. 哪类人员 names 人员类别.
fn as_column<'t>(table: &'t Table, tokens: &[Token<'t>], at: usize, word: &str) -> Option<Meaning<'t>> {
    let before = &tokens.get(at.wrapping_sub(1))?.meaning;
    let is_asked = matches!(before, Meaning::Word(Word::Which | Word::Each | Word::CountKinds | Word::CountUnits));
    let is_free = matches!(tokens[at].meaning, Meaning::Word(Word::Filler) | Meaning::Unknown);
    let asks_kind =
        matches!((before, &tokens[at].meaning), (Meaning::Word(Word::WhichKind), Meaning::Word(Word::People)));
    let is_named = |column: &&Column| {
        let fits = is_asked && is_free && column.name.ends_with(word) || asks_kind && column.name.starts_with(word);
        fits && column.kind == ColumnKind::Category && column.is_kept()
    };
    Some(Meaning::Columns(vec![table.columns().iter().filter(is_named).exactly_one().ok()?]))
}

/// The 整改 of 整改超过10天 and of 整改平均用时 names the column that counts those days, whatever else it may mean.
fn as_measured<'t>(tokens: &[Token<'t>], at: usize, word: &str) -> Option<Meaning<'t>> {
    use Word::{AtLeast, AtMost, Count, Mean, Over, Total, Under};
    let measures = |token: &&Token<'_>| {
        matches!(
            token.meaning,
            Meaning::Number(_) | Meaning::Word(AtLeast | AtMost | Count | Mean | Over | Total | Under)
        )
    };
    let Meaning::Columns(unit) = &tokens[at + 1..].iter().find(|token| !measures(token))?.meaning else { return None };
    let column = unit.iter().find(|column| column.kind == ColumnKind::Number && column.name.starts_with(word))?;
    matches!(tokens[at].meaning, Meaning::Conditions(_) | Meaning::Columns(_)).then(|| Meaning::Columns(vec![column]))
}

/// A word that only rounds off the condition before it: the 中心 of 物资中心 for 物资仓储中心, the 项目 of 技改项目, which
/// is not the start of 项目经理, and the 现场 of 擅离现场.
fn as_end_of_condition<'t>(grammar: &Grammar, tokens: &[Token<'t>], at: usize, word: &str) -> Option<Meaning<'t>> {
    let before = tokens.get(at.wrapping_sub(1)).filter(|before| before.span.end == tokens[at].span.start)?;
    let Meaning::Conditions(conditions) = &before.meaning else { return None };
    let (Condition { test, fit, .. }, entry) = (&conditions[0], grammar.entries.get(word));
    let is_part = matches!(&tokens[at].meaning, Meaning::Conditions(it) if it[0].fit > Fit::Synonym);
    let is_idle = match test {
        Test::Values(names) => {
            let is_noun = *fit <= Fit::Start && entry.is_some_and(|entry| !entry.columns.is_empty());
            let is_of_name = names.iter().all(|name| name.contains(word));
            is_part && is_noun
                || is_of_name && (is_part || matches!(tokens[at].meaning, Meaning::Unknown | Meaning::MissingColumn))
        }
        _ => is_part && entry.is_some_and(|entry| entry.word(None) == Some(Word::Setting)),
    };
    is_idle.then_some(Meaning::Word(Word::Filler))
}

/// The 2000 of 罚款超过2000 is no year, nor is the 20年 of 工龄20年以上.
fn as_amount<'t>(tokens: &[Token<'t>], at: usize, word: &str) -> Option<Meaning<'t>> {
    use Word::{AtLeast, AtMost, OrLess, OrMore, Over, OverOrDuring, Under};
    let figures = word.strip_suffix('年').filter(|figures| figures.len() == 2).unwrap_or(word);
    let number = figures.parse::<u16>().ok().filter(|_| matches!(tokens[at].meaning, Meaning::Period(_)))?;
    let takes_amount = match &tokens.get(at.wrapping_sub(1)).map(|token| &token.meaning) {
        Some(Meaning::Word(word)) => [Over, OverOrDuring, Under, AtLeast, AtMost].contains(word),
        Some(Meaning::Columns(columns)) => {
            columns[0].kind == ColumnKind::Number && tokens[at - 1].span.end == tokens[at].span.start
        }
        _ => false,
    };
    let is_bound = matches!(tokens.get(at + 1).map(|token| &token.meaning), Some(Meaning::Word(OrMore | OrLess)));
    (takes_amount || is_bound).then(|| Meaning::Number(number.into()))
}

/// The 监护人 of 监护人离开现场 is a word of the descriptions, if one of them has both it and what follows.
fn as_actor<'t>(tokens: &[Token<'t>], at: usize, word: &str) -> Option<Meaning<'t>> {
    let (Meaning::Missing | Meaning::Word(Word::Circumstance | Word::People), Meaning::Conditions(next)) =
        (&tokens[at].meaning, &tokens.get(at + 1)?.meaning)
    else {
        return None;
    };
    let Condition { column, test: Test::Words(deeds), fit: Fit::Text } = &next[0] else { return None };
    let is_told = column.lines.containing(word).any(|line| deeds.iter().any(|deed| line.contains(deed)));
    is_told.then(|| wording(column, word))
}
