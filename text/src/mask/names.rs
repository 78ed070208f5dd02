//! People's names in prose.
//!
//! A Chinese name is a surname and one or two more characters, but most surnames also begin ordinary words, and hiding
//! 高处 or 安全 would change what a record says. So the evidence is weighed: a role before it, how seldom the surname is
//! anything else, and whether the characters after it are ones that people are named with.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::lists::{FOLLOWING, LISTS, NAMING, PLAIN, SURNAME, is};
use crate::is_han;

/// How strongly what comes before suggests a name.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Cue {
    None,
    /// A word such as 安排 or 对.
    Lead,
    /// The start of a clause.
    Position,
    /// A role, or another name in a list.
    Role,
    /// A role and a colon, as in a form.
    Label,
}

/// Whether a word from a column of names is one.
pub(super) fn could_be_name(word: &[char]) -> bool {
    let is_group = word.last().is_some_and(|&last| "班队组部室所司员人位某".contains(last));
    let has_surname = word.first().is_some_and(|&first| is(first, SURNAME)) || LISTS.double_surnames.begin(word);
    let is_given = word.iter().skip(1).all(|&c| is(c, NAMING));
    word.contains(&'·')
        || (2..=4).contains(&word.len()) && (has_surname || is_given) && !is_group && !LISTS.words.contains(word)
}

/// The names in a text, given also as folded characters.
pub(super) fn in_prose(text: &str, chars: &[char]) -> Vec<Range<usize>> {
    let mut names: Vec<Range<usize>> = Vec::new();
    let mut at = 0;
    while at < chars.len() {
        let end = is_han(chars[at]).then(|| name_at(chars, at, names.last())).flatten();
        names.extend(end.map(|end| at..end));
        at = end.unwrap_or(at + 1);
    }
    names.extend(latin_names(text));
    names
}

fn cue(before: &[char], previous: Option<&Range<usize>>) -> Cue {
    let gap = before.iter().rev().take(4).take_while(|c| " \t:(\"为是系".contains(**c)).count();
    let (lead, gap) = before.split_at(before.len() - gap);
    let in_list = previous.is_some_and(|name| match before[name.end..] {
        ['某', '、'] | ['某', '某', '、'] => true,
        [mark] => "、和与及 /".contains(mark),
        ['(', ref remark @ .., ')', '、'] => remark.len() < 16,
        _ => false,
    });
    if LISTS.roles.end(lead) && gap.iter().any(|c| ":\t".contains(*c)) {
        Cue::Label
    } else if LISTS.roles.end(lead) || in_list {
        Cue::Role
    } else if before.last().is_none_or(|&c| !is_han(c) && !c.is_ascii_alphabetic()) {
        Cue::Position
    } else if LISTS.leads.end(before) {
        Cue::Lead
    } else {
        Cue::None
    }
}

/// The end of the name that starts at `start`, if one does.
fn name_at(chars: &[char], start: usize, previous: Option<&Range<usize>>) -> Option<usize> {
    let (before, rest) = chars.split_at(start);
    if let Some(end) = dotted_name(chars, start, previous).or_else(|| short_name(chars, start)) {
        return Some(end);
    }
    let is_double = "欧司上诸夏皇尉公慕令长宇端南轩呼独闻申".contains(rest[0]) && LISTS.double_surnames.begin(rest);
    if !is_double && (!is(rest[0], SURNAME) || LISTS.words.begin(rest)) {
        return None;
    }
    if start > 0 && LISTS.words.contains(&chars[start - 1..=start]) {
        return None;
    }
    let is_plain = is_double || is(rest[0], PLAIN);
    let is_commonest = "王李刘陈杨赵吴郭孙朱".contains(rest[0]);
    let given = &rest[1 + usize::from(is_double)..];
    let cue = cue(before, previous);
    let ends_at = |length: usize| given.get(length).is_none_or(|&c| !is_han(c)) || LISTS.titles.begin(&given[length..]);
    let is_followed =
        |length: usize| ends_at(length) || is(given[length], FOLLOWING) || LISTS.words.begin(&given[length..]);
    let names = |index: usize| given.get(index).is_some_and(|&c| is(c, NAMING));
    let may_name = |index: usize| given.get(index).is_some_and(|&c| is_han(c) && !is(c, FOLLOWING));

    if !given.first().is_some_and(|&c| is_han(c)) {
        return None;
    }
    let second_begins_word = given.len() > 1 && LISTS.words.begin(&given[1..]);
    let takes_second = if names(1) {
        !second_begins_word && (!is(given[1], FOLLOWING) || is_followed(2))
    } else {
        let is_closed =
            ends_at(2) || given.get(2).is_some_and(|&c| "未没无不在的将把被与和等对向从为是已正因".contains(c));
        may_name(1)
            && !second_begins_word
            && (is_closed && (is_plain || cue >= Cue::Role) || cue >= Cue::Role && !names(0) && is_followed(2))
    };
    let length = 1 + usize::from(takes_second);
    let is_typical = (0..length).all(names);
    let is_titled = LISTS.titles.begin(&given[length..]);
    let is_place = LISTS.places.begin(&given[length..]) || LISTS.places.begin(&given[length - 1..]) && !is_typical;
    let is_word = LISTS.words.begin(given) && (length == 1 || !is_plain)
        || is(given[0], FOLLOWING) && !(is_typical && length == 2);
    let is_full_name =
        length == 2 && is_followed(2) && !"一三四五".contains(given[0]) && !"应全时原车边于常".contains(rest[0]);
    let is_name = match cue {
        Cue::Label if ends_at(length) => true,
        _ if is_titled => is_typical || is_plain && !is_word,
        _ if is_word => false,
        // Roles on a ticket, which all end in 人, are usually followed by their holder.
        Cue::Role if length == 2 && ends_at(2) && before.ends_with(&['人']) => true,
        Cue::Lead | Cue::Position if is_typical && LISTS.deeds.begin(&given[length..]) => true,
        Cue::Label | Cue::Role => is_typical && (is_plain || length == 2 || is_followed(1)) || is_plain && !is_place,
        _ if is_place => false,
        _ if !is_typical => cue > Cue::None && is_commonest && is_followed(length),
        Cue::Position => is_plain || is_full_name,
        Cue::Lead => is_plain || given.get(length) == Some(&'、') || is_full_name,
        Cue::None => is_commonest || is_plain && length == 2 && is_followed(2),
    };
    is_name.then(|| chars.len() - given.len() + length)
}

/// A surname that stands for a person: 张某, 李某华, 王××, 老刘, 赵师傅. What names nobody (某, 老, 师傅) stays to be read.
fn short_name(chars: &[char], start: usize) -> Option<usize> {
    let rest = &chars[start..];
    let is_double = rest.len() > 2 && rest[2] == '某' && LISTS.double_surnames.begin(rest);
    if !is_double && !is(rest[0], SURNAME) {
        return None;
    }
    let end = start + 1 + usize::from(is_double);
    let after = &chars[end..];
    let is_plain = is(rest[0], PLAIN) && !LISTS.words.begin(rest);
    match after {
        // 于某日 and 向某公司 name no one.
        ['某', next, ..]
            if !is_plain && "日月年时天处地个些种一公单供电变线市县村工项".contains(*next) && *next != '某' =>
        {
            None
        }
        ['某', '一' | '三' | '四' | '五' | '连', ..] => Some(end),
        ['某', given, ..] if is(*given, NAMING) && !is(*given, FOLLOWING) && !LISTS.words.begin(&after[1..]) => {
            let is_last =
                after.get(2).is_none_or(|&c| !is_han(c) || is(c, FOLLOWING)) || LISTS.words.begin(&after[2..]);
            Some(if is_last { end + 2 } else { end })
        }
        ['某', ..] | ['×', '×', ..] | ['x', 'x', ..] => Some(end),
        ['×', next, ..] if is_plain && !next.is_ascii_digit() => Some(end),
        _ if is_plain && LISTS.addresses.begin(after) && !(start > 0 && chars[start - 1] == '一') => Some(end),
        ['工', next, ..] if is_plain && !"作程器具地艺序期人单厂业".contains(*next) => Some(end),
        _ => (is_plain
            && start > 0
            && "老小".contains(chars[start - 1])
            && after.first().is_none_or(|&c| !is(c, NAMING) || is(c, FOLLOWING))
            && !LISTS.places.begin(after))
        .then_some(end),
    }
}

/// A name such as 买买提·艾力, where something marks its start.
fn dotted_name(chars: &[char], start: usize, previous: Option<&Range<usize>>) -> Option<usize> {
    let dot = start
        + chars[start..].iter().take(6).position(|&c| !is_han(c)).filter(|&at| at > 1 && chars[start + at] == '·')?;
    let holds_role = (start + 1..dot).any(|at| LISTS.roles.end(&chars[..at]));
    let after = chars[dot + 1..].iter().take(5).take_while(|&&c| is_han(c) && !is(c, FOLLOWING)).count();
    (after > 0 && !holds_role && cue(&chars[..start], previous) >= Cue::Role).then_some(dot + 1 + after)
}

/// Capitalised words after a title or a role.
fn latin_names(text: &str) -> Vec<Range<usize>> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let titled = r"(?-u:\b)(?:Mr|Mrs|Ms|Dr)\.? ([A-Z][a-z]+(?: [A-Z][a-z]+)?)";
        let role = r"(?:(?i-u:supervisor|foreman|worker|employee|operator|technician|electrician|lineman|inspector|engineer|named?)|负责人|监护人)";
        Regex::new(&format!(r"{titled}|{role}[:：,]? ?([A-Z][a-z]+(?: [A-Z]\.)? [A-Z][a-z]+)"))
            .expect("the pattern is valid")
    });
    if !text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return Vec::new();
    }
    let names = NAME.captures_iter(text).filter_map(|groups| groups.get(1).or(groups.get(2)));
    // In a headline every word has a capital.
    let is_headline = || {
        text.split(' ').filter(|word| word.starts_with(char::is_lowercase)).count() * 3 < text.split(' ').count()
            && text.is_ascii()
    };
    let ranges = names.filter(|_| !is_headline()).map(|name| {
        let start = text[..name.start()].chars().count();
        start..start + name.len()
    });
    ranges.collect()
}
