//! The values of the records that a stretch of a question may name: wholly, by a synonym, or by a part such as 青岚.

use itertools::Itertools;
use tailboard_text::{fold, is_han, numeral};

use super::grammar::Grammar;
use crate::ask::inquiry::{Column, ColumnKind, Table, Test, role};
use crate::query::occurs;

/// A word that is a part of more values than this is searched for instead.
const MOST_VALUES: usize = 12;
const NUMERALS: [[&str; 3]; 6] =
    [["1", "一", "i"], ["2", "二", "ii"], ["3", "三", "iii"], ["4", "四", "iv"], ["5", "五", "v"], ["6", "六", "vi"]];

/// A condition that a word may stand for.
#[derive(Clone, Debug)]
pub(super) struct Condition<'t> {
    pub column: &'t Column,
    pub test: Test,
    pub fit: Fit,
}

impl Condition<'_> {
    /// Whether it takes several values by a word within them, as 中心 does of 检修中心 and 运检中心.
    pub fn is_kind_of_value(&self) -> bool {
        self.fit == Fit::Inner && matches!(&self.test, Test::Values(names) if names.len() > 1)
    }
}

/// How a word fits its condition, the surest first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Fit {
    Exact,
    Synonym,
    /// A value begins with it.
    Start,
    /// A description holds it.
    Text,
    /// It is somewhere else in a value, or anywhere in the work inspected.
    Inner,
    /// It is a value with some characters left out: 输电中心 for 输电运检中心.
    Shortened,
}

/// One way to write a value, folded.
pub(super) struct Spelling<'t> {
    column: &'t Column,
    value: &'t str,
    text: String,
    /// What a word that is all of it has.
    fit: Fit,
    /// Whether a part of it may stand for it.
    divisible: bool,
}

impl Spelling<'_> {
    pub fn begins_with(&self, first: char) -> bool {
        self.text.starts_with(first)
    }

    pub fn holds(&self, part: &str) -> bool {
        self.text.contains(part)
    }

    /// Whether a word has its first character and some of the others, in order. One of two characters must take the
    /// first of each half, as 飞检 does of 飞行检查.
    fn is_shortened_to(&self, word: &[char]) -> bool {
        let whole = self.text.chars().collect_vec();
        let mut rest = whole.iter();
        let is_within = word.first() == whole.first() && word.iter().all(|wanted| rest.any(|c| c == wanted));
        match word {
            [_, second] => is_within && whole.len() == 4 && whole[2] == *second,
            _ => is_within && word.len() > 2 && (word.last() == whole.last() || word[..2] == whole[..2]),
        }
    }
}

/// What a word is to the values of the table.
#[derive(Default)]
pub(super) struct Named<'t> {
    pub conditions: Vec<Condition<'t>>,
    /// The columns all of whose values hold it, as 供电所: it names the column.
    pub columns: Vec<&'t Column>,
}

pub(super) fn spellings<'t>(table: &'t Table, grammar: &Grammar) -> Vec<Spelling<'t>> {
    let mut all = Vec::new();
    for column in table.columns().iter().filter(|column| ![role::COUNTY, role::BEHAVIOUR].contains(&&*column.name)) {
        let condition = grammar.yes_or_no.captures(&fold(&column.name)).map(|parts| parts[1].to_owned());
        for value in &column.values {
            let name = fold(&value.name);
            let is_named = match column.kind {
                ColumnKind::Category | ColumnKind::Units | ColumnKind::Links => true,
                // 2班 is a number with a unit, and also a name.
                ColumnKind::Number => name.contains(is_han) && column.role == column.name,
                _ => false,
            };
            let mut add = |text: String, fit, divisible: bool| {
                let divisible = divisible && column.kind != ColumnKind::Links;
                all.extend(is_named.then_some(Spelling { column, value: &value.name, text, fit, divisible }));
            };
            for synonym in value.synonyms.iter().filter(|synonym| synonym.chars().count() > 1) {
                add(fold(synonym), Fit::Synonym, column.kind == ColumnKind::Units);
            }
            ranked_forms(&name, grammar).into_iter().for_each(|form| add(form, Fit::Synonym, false));
            other_denials(&name, grammar).into_iter().for_each(|form| add(form, Fit::Synonym, false));
            // People leave the voltage out of a station's name.
            if let Some((_, bare)) =
                name.split_once("kv").filter(|it| it.1.contains(is_han) && column.role != role::WORK)
            {
                add(bare.to_owned(), Fit::Synonym, true);
            }
            if let Some(condition) = condition.clone().filter(|_| grammar.yes.is_match(&name)) {
                add(condition, Fit::Exact, false);
            }
            add(name, Fit::Exact, true);
        }
    }
    all
}

/// The other ways to write a value that begins with a denial: 未复查 is also 没复查.
fn other_denials(name: &str, grammar: &Grammar) -> Vec<String> {
    let denials = || grammar.omissions.iter().filter(|denial| !denial.is_ascii());
    let denied = denials().find_map(|denial| name.strip_prefix(denial.as_str())).filter(|it| it.chars().count() > 1);
    denied
        .into_iter()
        .cartesian_product(denials().collect_vec())
        .map(|(what, denial)| format!("{denial}{what}"))
        .collect()
}

/// The other ways to write a value that begins with a rank: Ⅰ类严重违章 is also 一类, 1类严重违章 and "class I".
fn ranked_forms(name: &str, grammar: &Grammar) -> Vec<String> {
    let mut forms = Vec::new();
    for words in &grammar.ranks {
        let parts = words.iter().find_map(|word| name.split_once(word.as_str())).unwrap_or((name, ""));
        if parts.0.len() == 1 && numeral(parts.0).is_none() && parts.0.starts_with(char::is_alphabetic) {
            forms.extend(words.iter().filter(|word| !word.is_ascii()).map(|word| format!("{}{word}", parts.0)));
        }
        let Some(numerals) = numeral(parts.0).and_then(|number| NUMERALS.get((number as usize).checked_sub(1)?)) else {
            continue;
        };
        for (number, word) in numerals.iter().cartesian_product(words) {
            if word.is_ascii() {
                forms.push(format!("{word} {number}"));
            } else {
                forms.extend([format!("{number}{word}"), format!("{number}{word}{}", parts.1)]);
            }
        }
    }
    forms
}

/// What `word` names among these spellings.
pub(super) fn named<'t>(word: &str, spellings: &[&Spelling<'t>]) -> Named<'t> {
    // Figures alone are a number, unless they are a clause's: 6.3.1.
    let is_no_number = word.contains(char::is_alphabetic) || word.matches('.').count() > 1;
    let may_be_part = word.chars().count() > if word.is_ascii() { 2 } else { 1 } && is_no_number;
    // 第二 alone is a place in an order.
    let may_be_part = may_be_part && word.strip_prefix('第').and_then(numeral).is_none();
    let is_voltage = word.is_ascii() && word.ends_with("kv");
    let fit = |spelling: &Spelling<'_>| match spelling.text.strip_prefix(word) {
        Some("") => Some(spelling.fit),
        _ if !(may_be_part && spelling.divisible && occurs(&spelling.text, word, Some('不'))) => None,
        // 220kV is a voltage, and not every station whose name begins with it.
        _ if is_voltage && spelling.column.role != role::WORK => None,
        Some(_) if spelling.column.role != role::WORK => Some(Fit::Start),
        _ => Some(Fit::Inner),
    };
    let mut found = Named::default();
    for (_, of_column) in &spellings.iter().chunk_by(|spelling| &spelling.column.name) {
        let mut fits = of_column.filter_map(|spelling| Some((fit(spelling)?, *spelling))).collect_vec();
        let Some((best, column)) = fits.iter().map(|(fit, it)| (*fit, it.column)).min_by_key(|it| it.0) else {
            continue;
        };
        // 变电 is both 变电一次 and 变电二次, unless the ledger also has 变电 itself.
        let is_units = column.kind == ColumnKind::Units;
        let worst = if best == Fit::Exact || is_units { best } else { best.max(Fit::Start) };
        let worst = if column.role == role::WORK && best > Fit::Synonym { Fit::Inner } else { worst };
        fits.retain(|(fit, _)| *fit <= worst);
        // Two values may be one term of the vocabulary, and a word that spells one of them still means that one.
        let is_spelt = |spelling: &Spelling<'_>| word.contains(fold(spelling.value).as_str());
        if fits.iter().any(|(_, spelling)| is_spelt(spelling)) {
            fits.retain(|(_, spelling)| is_spelt(spelling));
        }
        let names = column.names(|value| fits.iter().any(|(_, spelling)| spelling.value == value.name));
        if best > Fit::Synonym && names.len() > 1 && names.len() == column.values.len() {
            found.columns.push(column);
        } else if best > Fit::Synonym && (column.role == role::WORK || names.len() > MOST_VALUES && !is_units) {
            found.conditions.push(Condition { column, test: Test::Words(vec![word.to_owned()]), fit: Fit::Inner });
        } else if names.len() == 1 || !is_units || names.iter().all(|name| name.ends_with(word)) {
            found.conditions.push(Condition { column, test: Test::Values(names), fit: best });
        }
    }
    found
}

/// The one value that `word` is short for, if it is a part of none.
pub(super) fn shortened<'t>(word: &str, spellings: &[&Spelling<'t>]) -> Option<Condition<'t>> {
    let chars = word.chars().collect_vec();
    let possible = spellings.iter().filter(|it| it.divisible && it.column.role != role::WORK);
    let fitting = possible.filter(|spelling| chars.iter().all(|&c| is_han(c)) && spelling.is_shortened_to(&chars));
    let only = fitting.unique_by(|spelling| (&spelling.column.name, spelling.value)).exactly_one().ok()?;
    Some(Condition { column: only.column, test: Test::value(only.value), fit: Fit::Shortened })
}

/// The spellings of a term, and of the narrower ones, that a column's cells use for it. `word` comes first.
pub(super) fn term_spellings(table: &Table, column: &Column, iri: &str, word: &str) -> Vec<String> {
    /// How many cells are read to see whether a spelling is more than a part of other words.
    const SAMPLED: usize = 50;
    let vocabulary = &table.reading.ontology.vocabulary;
    let mut used = Vec::from_iter(column.lines.has_word(word, Some('不')).then(|| word.to_owned()));
    let spellings = vocabulary.covered_by(iri).into_iter().flat_map(|term| term.spellings().map(fold));
    for spelling in spellings.sorted_by_key(String::len) {
        let is_new = |line: &&str| !used.iter().any(|known| line.contains(known));
        if !is_new(&spelling.as_str()) {
            continue;
        }
        let stands_alone = |line: &str| {
            let found = vocabulary.find(&tailboard_text::Folded::new(line));
            found.iter().any(|(span, _)| span.slice(line) == spelling)
        };
        let lines = column.lines.containing(&spelling).filter(is_new).take(SAMPLED).collect_vec();
        if !lines.is_empty() && lines.into_iter().all(stands_alone) {
            used.push(spelling);
        }
    }
    used
}
