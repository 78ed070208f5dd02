//! Words whose sense their neighbours decide.

use itertools::Itertools;
use tailboard_text::{Folded, Span};

use super::grammar::Word;
use super::lexer::{Meaning, Token};
use super::values::{Condition, Fit};
use crate::ask::inquiry::{Column, ColumnKind, Table, Test, role};

/// Corrects the tokens whose likeliest sense cannot be meant where they stand.
pub(super) fn reread<'t>(table: &'t Table, text: &Folded, tokens: Vec<Token<'t>>) -> Vec<Token<'t>> {
    let join = |a: Token<'t>, b: Token<'t>| as_one_wording(text, &a, &b).ok_or((a, b));
    let mut tokens = tokens.into_iter().coalesce(join).collect_vec();
    for at in 0..tokens.len() {
        let word = text.slice(tokens[at].span);
        let meaning = as_amount(&tokens, at, word).or_else(|| as_actor(&tokens, at, word));
        if let Some(meaning) = meaning.or_else(|| as_column(table, &tokens, at, word)) {
            tokens[at].meaning = meaning;
        }
    }
    tokens
}

/// The 现场 of 离开现场 is more of a description's words, and not the start of the value 现场督查.
fn as_one_wording<'t>(text: &Folded, first: &Token<'t>, second: &Token<'t>) -> Option<Token<'t>> {
    let (Meaning::Conditions(said), Meaning::Conditions(next)) = (&first.meaning, &second.meaning) else { return None };
    let (span, column) = (Span::new(first.span.start, second.span.end), said[0].column);
    let runs_on = said[0].fit == Fit::Text && matches!(next[0].fit, Fit::Start | Fit::Inner);
    (runs_on && column.lines.contains(text.slice(span)))
        .then(|| Token { span, meaning: wording(column, text.slice(span)) })
}

fn wording<'t>(column: &'t Column, words: &str) -> Meaning<'t> {
    Meaning::Conditions(vec![Condition { column, test: Test::Words(vec![words.into()]), fit: Fit::Text }])
}

/// After 哪个 or 各, the last character of a header names its column: the 所 of 供电所.
fn as_column<'t>(table: &'t Table, tokens: &[Token<'t>], at: usize, word: &str) -> Option<Meaning<'t>> {
    let before = &tokens.get(at.wrapping_sub(1))?.meaning;
    let is_asked = matches!(before, Meaning::Word(Word::Which | Word::Each | Word::CountKinds));
    let is_free = matches!(tokens[at].meaning, Meaning::Word(Word::Filler) | Meaning::Unknown);
    let is_named = |column: &&Column| {
        is_asked && is_free && column.kind == ColumnKind::Category && column.is_kept() && column.name.ends_with(word)
    };
    Some(Meaning::Columns(vec![table.columns().iter().filter(is_named).exactly_one().ok()?]))
}

/// The 2000 of 罚款超过2000 is no year.
fn as_amount<'t>(tokens: &[Token<'t>], at: usize, word: &str) -> Option<Meaning<'t>> {
    use Word::{AtLeast, AtMost, OrLess, OrMore, Over, Under};
    let number = word.parse::<u16>().ok().filter(|_| matches!(tokens[at].meaning, Meaning::Period(_)))?;
    let takes_amount = match &tokens.get(at.wrapping_sub(1)).map(|token| &token.meaning) {
        Some(Meaning::Word(word)) => [Over, Under, AtLeast, AtMost].contains(word),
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
    let (Meaning::Missing | Meaning::Word(Word::Circumstance), Meaning::Conditions(next)) =
        (&tokens[at].meaning, &tokens.get(at + 1)?.meaning)
    else {
        return None;
    };
    let Condition { column, test: Test::Words(deeds), fit: Fit::Text } = &next[0] else { return None };
    let is_told = column.lines.containing(word).any(|line| deeds.iter().any(|deed| line.contains(deed)));
    is_told.then(|| wording(column, word))
}

/// What a token comes to beside its neighbours: nothing, itself, or two things at once.
pub(super) fn in_context<'t>(table: &'t Table, cut: &[Token<'t>], at: usize) -> Vec<Meaning<'t>> {
    use Meaning::{Columns, Conditions, MissingColumn};
    let columns = |roles: &[&str]| {
        let found = roles.iter().filter_map(|role| table.with_role(role)).collect_vec();
        if found.is_empty() { MissingColumn } else { Columns(found) }
    };
    let is_idle = |token: &&Token<'_>| matches!(token.meaning, Meaning::Word(Word::Filler));
    let next = cut[at + 1..].iter().find(|token| !is_idle(token)).map(|token| &token.meaning);
    let names_units = |token: &Token<'_>| match &token.meaning {
        Columns(columns) => columns[0].kind == ColumnKind::Units,
        meaning => matches!(meaning, Meaning::Word(Word::Contractor | Word::Outside)),
    };
    let is_column_next = matches!(next, Some(Columns(it)) if it[0].kind != ColumnKind::Number);
    match cut[at].meaning.clone() {
        Meaning::Word(Word::Passed) if matches!(next, Some(Columns(it)) if it[0].role == role::DEADLINE) => {
            vec![Meaning::Word(Word::Over)]
        }
        // 第五督查组 is a name, and one that no record has.
        Meaning::Word(Word::Nth) => match cut.get(at + 2).map(|token| &token.meaning) {
            Some(Columns(_)) => vec![Meaning::Missing],
            _ => vec![Meaning::Word(Word::Top)],
        },
        Meaning::Word(Word::Filler | Word::Setting | Word::In | Word::Passed) => Vec::new(),
        // 承包商 is a condition, and in 哪家承包商 also a column.
        Meaning::Word(Word::Contractor) => {
            let unit = table.with_role(role::UNIT).map(|unit| Columns(vec![unit]));
            [Meaning::Word(Word::Outside)].into_iter().chain(unit).collect()
        }
        Meaning::Word(Word::WhichKind | Word::WhichUnit) if is_column_next => vec![Meaning::Word(Word::Which)],
        Meaning::Word(Word::WhichKind) => vec![columns(&["violation_type", "accident_type", "problem_type"])],
        Meaning::Word(Word::WhichUnit) if cut.iter().any(names_units) => vec![Meaning::Word(Word::Which)],
        Meaning::Word(Word::WhichUnit) => vec![Meaning::Word(Word::Which), columns(&[role::BUREAU, role::UNIT])],
        // The 项目 of 业扩项目 only says what kind of thing the value is, whichever column has it.
        MissingColumn if matches!(cut.get(at.wrapping_sub(1)).map(|it| &it.meaning), Some(Conditions(it)) if it[0].fit <= Fit::Start) => {
            Vec::new()
        }
        MissingColumn => vec![Meaning::Missing],
        meaning => vec![meaning],
    }
}
