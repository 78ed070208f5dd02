//! What the grammar's words come to where they stand. Fillers go, and 哪家 alone becomes 哪个 and a column.

use itertools::Itertools;

use super::grammar::Word;
use super::lexer::{Meaning, Token};
use super::values::Fit;
use crate::ask::inquiry::{ColumnKind, Table, Test, role};

/// The roles of the columns that 哪类 and 哪家 mean if they name none, the likeliest first.
const KINDS: [&str; 3] = ["violation_type", "accident_type", "problem_type"];
const UNITS: [&str; 3] = [role::BUREAU, "department", role::UNIT];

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
        Columns(columns) => columns[0].kind == ColumnKind::Units || UNITS.contains(&columns[0].role.as_str()),
        meaning => matches!(meaning, Meaning::Word(Word::Contractor | Word::Outside)),
    };
    let is_column_next = matches!(next, Some(Columns(it)) if it[0].kind != ColumnKind::Number);
    let mut earlier = cut[..at].iter().rev().filter(|token| !is_idle(token)).map(|token| &token.meaning);
    let (before, before_that) = (earlier.next(), earlier.next());
    let is_asked = matches!(
        before,
        Some(
            Meaning::Number(_)
                | Meaning::Word(Word::Which | Word::WhichUnit | Word::Each | Word::CountKinds | Word::CountUnits)
        )
    );
    let touches_next = cut.get(at + 1).is_some_and(|next| next.span.start == cut[at].span.end && !is_idle(&next));
    let has = |word: Word| cut.iter().any(|token| matches!(token.meaning, Meaning::Word(it) if it == word));
    match cut[at].meaning.clone() {
        // 违章率垫底 is the worst rate, and 违章数垫底 the lowest count.
        Meaning::Word(Word::Last) => vec![Meaning::Word(if has(Word::Rate) { Word::Worst } else { Word::Least })],
        Meaning::Word(Word::Change) => vec![Meaning::Word(Word::Compare)],
        Meaning::Word(Word::OverOrDuring) if matches!(next, Some(Meaning::Period(_))) => Vec::new(),
        Meaning::Word(Word::OverOrDuring) => vec![Meaning::Word(Word::Over)],
        // 500元以内 is a bound, and 一年以内 only a period.
        Meaning::Word(Word::Within) => match (before_that, before) {
            (_, Some(Meaning::Number(_))) | (Some(Meaning::Number(_)), Some(Columns(_))) => {
                vec![Meaning::Word(Word::OrLess)]
            }
            _ => Vec::new(),
        },
        // 灭火器过期 says what was wrong, and not that a deadline has passed.
        Meaning::Word(Word::Overdue) if cut[at].span.len() == 2 && cut[..at].last().is_some_and(is_wording) => {
            vec![Meaning::Unknown]
        }
        Meaning::Word(Word::People) if is_whose(before, &cut[at + 1..]) => Vec::new(),
        // 高风险 is a level that these records lack, and does not ask which level has more.
        Meaning::Word(Word::More | Word::Fewer)
            if touches_next && matches!(next, Some(Columns(it)) if it[0].is_ranked()) =>
        {
            vec![Meaning::Unknown]
        }
        // 哪个中心 groups by the column, among the values that are one.
        Conditions(it)
            if it[0].is_kind_of_value() && matches!(before, Some(Meaning::Word(Word::Which | Word::Each))) =>
        {
            vec![Columns(vec![it[0].column]), Conditions(it)]
        }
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
        Meaning::Word(Word::Contractor) => match columns(&[role::UNIT]) {
            MissingColumn if is_asked => vec![Meaning::Missing],
            MissingColumn => vec![Meaning::Word(Word::Outside)],
            unit => vec![Meaning::Word(Word::Outside), unit],
        },
        Meaning::Word(Word::WhichKind | Word::WhichUnit) if is_column_next => vec![Meaning::Word(Word::Which)],
        Meaning::Word(Word::WhichKind) => vec![columns(&KINDS)],
        Meaning::Word(Word::WhichUnit) if cut.iter().any(names_units) => vec![Meaning::Word(Word::Which)],
        Meaning::Word(Word::WhichUnit) => vec![Meaning::Word(Word::Which), columns(&UNITS)],
        Meaning::Word(Word::Where) => {
            let names_group =
                cut.iter().any(|token| matches!(&token.meaning, Columns(it) if it[0].kind != ColumnKind::Number));
            let asks_place = has(Word::Rate) || matches!(next, Some(Meaning::Word(Word::Violation)));
            let place = (asks_place && !names_group).then(|| columns(&["place", role::BUREAU]));
            [Meaning::Word(Word::Which)].into_iter().chain(place).collect()
        }
        Meaning::Word(Word::CountTypes) if matches!(next, Some(Meaning::Word(Word::Job))) => {
            vec![Meaning::Word(Word::CountKinds), columns(&["work_category", role::WORK])]
        }
        Meaning::Word(word @ (Word::CountTypes | Word::CountUnits)) => {
            let names_category =
                |token: &Token<'_>| matches!(&token.meaning, Columns(it) if it[0].kind == ColumnKind::Category);
            let is_named = is_column_next || cut.iter().any(|token| names_units(token) || names_category(token));
            let counted = (!is_named).then(|| columns(if word == Word::CountTypes { &KINDS } else { &UNITS }));
            [Meaning::Word(Word::CountKinds)].into_iter().chain(counted).collect()
        }
        // The 项目 of 业扩项目 only says what kind of thing the value is, whichever column has it.
        MissingColumn if matches!(cut.get(at.wrapping_sub(1)).map(|it| &it.meaning), Some(Conditions(it)) if it[0].fit <= Fit::Start) => {
            Vec::new()
        }
        MissingColumn => vec![Meaning::Missing],
        meaning => vec![meaning],
    }
}

fn is_wording(token: &Token<'_>) -> bool {
    matches!(&token.meaning, Meaning::Conditions(conditions) if conditions[0].fit == Fit::Text)
}

/// Whether a word for people only says whose the records are, as in 外包人员的违章, and asks nothing about persons.
fn is_whose(before: Option<&Meaning<'_>>, after: &[Token<'_>]) -> bool {
    use Word::{Contractor, Filler, OrLess, OrMore, Outside, Own, Violation, Which, Who};
    let is_described = match before {
        Some(Meaning::Conditions(conditions)) => matches!(conditions[0].test, Test::Values(_)),
        Some(Meaning::Word(word)) => [Outside, Contractor, Own, OrMore, OrLess].contains(word),
        _ => false,
    };
    let words =
        after.iter().filter_map(|token| if let Meaning::Word(word) = token.meaning { Some(word) } else { None });
    let words = words.filter(|word| *word != Filler).collect_vec();
    is_described
        && words.iter().any(|word| [Violation, Word::CountRecords].contains(word))
        && !words.contains(&Which)
        && !words.contains(&Who)
}
