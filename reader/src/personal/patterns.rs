//! Personal details that have a fixed form, and so need no tagger.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use tailboard_text::is_han;

use super::candidates::role_gap;
use super::lexicon::{JIEBA, LEXICON, listed, log_probability};
use super::tagger::Tagged;

/// A surname that is this much likelier (in log odds) to be one than to be a word is seldom anything else.
const PLAIN_SURNAME: f32 = 3.0;

fn any_of(heading: &str) -> String {
    format!("(?:{})", listed(heading).sorted_by_key(|word| std::cmp::Reverse(word.len())).join("|"))
}

/// Each match's group, or the whole match where it has none, in characters.
fn matches(pattern: &Regex, text: &str) -> Vec<Range<usize>> {
    let (mut byte, mut position) = (0, 0);
    let found = pattern.captures_iter(text).filter_map(|groups| {
        let found = groups.iter().flatten().last()?;
        position += text[byte..found.start()].chars().count();
        byte = found.start();
        Some(position..position + found.as_str().chars().count())
    });
    found.collect()
}

/// Whether a range is not the middle of a longer word or number.
pub(super) fn stands_apart(chars: &[char], range: &Range<usize>, joins: fn(&char) -> bool) -> bool {
    let joined = |at: usize| at > 0 && joins(&chars[at - 1]) && chars.get(at).is_some_and(joins);
    !joined(range.start) && !joined(range.end)
}

/// Telephone, identity and staff numbers, e-mail addresses, dates of birth and home addresses in a folded text.
pub(super) fn details(chars: &[char]) -> Vec<Range<usize>> {
    static DETAILS: LazyLock<Regex> = LazyLock::new(|| {
        let [number, birth, home] = ["number-label", "birth-label", "home-label"].map(any_of);
        let date = r"(?:19|20)[0-9]{2} ?(?:年(?: ?[0-9]{1,2} ?月(?: ?[0-9]{1,2} ?日)?)?|(?:[-./][0-9]{1,2}){1,2})";
        let patterns: [&str; _] = [
            r"[a-z0-9][a-z0-9._+-]*@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}",
            // A mistyped number is still personal, so only the older, shorter identity numbers must hold a date of birth.
            r"[0-9]{6}[ -]?[0-9]{4} ?[0-9]{4}[ -]?[0-9]{3}[0-9x]",
            r"[0-9]{8}[01][0-9][0-3][0-9]{4}",
            r"(?:\+?86[ -]?)?1[0-9]{2}(?:[ -]?[0-9]{4}){2}",
            r"(?:\(0[0-9]{2,3}\) ?|0[0-9]{2,3}[ -]?)[0-9]{3,4}[ -]?[0-9]{4}",
            r"(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[-.])[0-9]{3}[-.][0-9]{4}",
            r"联系人[ :]*\p{Han}{2,4}[ :,]*([2-9][0-9]{6,7})",
            r"call[a-z ]{1,30}([2-9][0-9]{9})",
            &format!(r"{number}(?:号码|号)?[ :.为是(]*([a-z]{{0,3}}[0-9][0-9 -]{{2,20}}[0-9x])"),
            // 生于 must begin its clause, or it would take an accident's date from 发生于.
            &format!(r"(?:{birth}|(?:^|[,( ])生于)(?: on)?[ :为是]*({date})"),
            &format!(r"({date}) ?(?:出生|生(?:人|[,。;)]|$))"),
            &format!(r"(?:{home}|,住(?:址|在|于))[ :为是在于]*([^,。;)\n]{{3,50}})"),
            r",住(\p{Han}{2,6}[省市县区][^,。;)\n]{0,44})",
        ];
        Regex::new(&patterns.join("|")).expect("the patterns are valid")
    });
    let mut found = matches(&DETAILS, &String::from_iter(chars));
    found.retain(|range| stands_apart(chars, range, char::is_ascii_digit) && !is_firm_number(chars, range));
    found
}

/// Whether a number follows a label such as 注册号. A sole trader's may be an identity number, which holds a birthday.
fn is_firm_number(chars: &[char], number: &Range<usize>) -> bool {
    static IDENTITY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("^[0-9]{6}(?:19|20)[0-9]{2}[01][0-9][0-3][0-9]{4}[0-9x]").expect("the pattern is valid")
    });
    let before = &chars[..number.start];
    let gap = before.iter().rev().take(4).take_while(|c| " :(为是".contains(**c)).count();
    LEXICON.firm_numbers.at_end(&before[..before.len() - gap]).is_some()
        && !IDENTITY.is_match(&String::from_iter(&chars[number.clone()]))
}

/// Capitalised words after a title or a role, or that begin with a common first name.
pub(super) fn latin_names(text: &str) -> Vec<Range<usize>> {
    static NAMES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let rest = r"(?: [A-Z]\.)? (?:O'|Ma?c)?[A-Z][a-z]+(?:-[A-Z][a-z]+)?";
        let titled = r"(?-u:\b)(?:Mr|Mrs|Ms|Dr)\.? ([A-Z][a-z]+(?: [A-Z][a-z]+)?)";
        let plain = format!(r"{titled}|(?-u:\b){}{rest}", any_of("english-name"));
        let after_role = format!(r"(?i:{})[:：,]? ?([A-Z][a-z]+{rest})", any_of("english-role"));
        [plain, after_role].map(|pattern| Regex::new(&pattern).expect("the pattern is valid"))
    });
    if !text.as_bytes().windows(2).any(|pair| pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase()) {
        return Vec::new();
    }
    // In a headline every word has a capital, so one after a role says nothing.
    let in_lower_case = text.split(' ').filter(|word| word.starts_with(char::is_lowercase)).count();
    let is_headline = text.is_ascii() && in_lower_case * 3 < text.split(' ').count();
    NAMES[..if is_headline { 1 } else { 2 }].iter().flat_map(|pattern| matches(pattern, text)).collect()
}

/// Surnames that stand for a person: 张某, 李某华, 王××, 老刘, 赵师傅. What names nobody (某, 老, 师傅) stays to be read.
pub(super) fn short_forms(chars: &[char]) -> Vec<Range<usize>> {
    let form_at = |start: usize| {
        let surnames = (start + 1..=chars.len().min(start + 2)).rev();
        let (end, share) =
            surnames.filter_map(|end| Some((end, LEXICON.spelling(&chars[start..end]).surname?))).next()?;
        Some(start..short_form_end(chars, start..end, share)?)
    };
    (0..chars.len()).filter_map(form_at).collect()
}

fn short_form_end(chars: &[char], surname: Range<usize>, share: f32) -> Option<usize> {
    let (before, after) = (&chars[..surname.start], &chars[surname.end..]);
    let is_word_at = |at: usize| chars.get(at..at + 2).is_some_and(|pair| JIEBA.has_word(&String::from_iter(pair)));
    let is_plain = || share - log_probability(&String::from_iter(&chars[surname.clone()])) > PLAIN_SURNAME;
    // The 张 of 一张 and of 紧张 belongs to the word before it.
    let stands_alone = || is_plain() && !(surname.start > 0 && is_word_at(surname.start - 1));
    let is_form = match after {
        ['某', rest @ ..] if LEXICON.some_things.at_start(rest).is_some() => is_plain(),
        ['某', given, ..] if is_given_name(*given) && !is_word_at(surname.end + 1) => return Some(surname.end + 2),
        ['某', ..] | ['×', '×', ..] | ['x', 'x', ..] => true,
        ['×', next, ..] => !next.is_ascii_digit() && is_plain(),
        _ if LEXICON.addresses.at_start(after).is_some() => stands_alone(),
        ['工', ..] => !is_word_at(surname.start) && !is_word_at(surname.end) && stands_alone(),
        _ => {
            before.last().is_some_and(|c| "老小".contains(*c))
                && is_plain()
                && !is_word_at(surname.start)
                && !LEXICON.begins_place(after)
                && LEXICON.ordinary.at_start(&chars[surname.start - 1..]).is_none()
        }
    };
    is_form.then_some(surname.end)
}

/// Whether a character ends names more often than it is a word.
fn is_given_name(c: char) -> bool {
    LEXICON.may_name(c) && LEXICON.spelling(&[c]).last.is_some_and(|last| last > log_probability(&c.to_string()) + 2.0)
}

/// Names whose parts a dot joins, as 买买提·艾力. A part ends where the tagger says, or else with the sounds.
pub(super) fn dotted_names(chars: &[char], tagged: &[Tagged]) -> Vec<Range<usize>> {
    let is_sound = |at: &usize| LEXICON.may_name(chars[*at]) && LEXICON.spelling(&chars[*at..=*at]).sounds.is_some();
    let name_around = |dot: usize| {
        let next = tagged.partition_point(|name| name.range.end <= dot);
        let first = tagged[..next].last().filter(|name| name.range.end == dot).map(|name| name.range.start);
        let second = tagged.get(next).filter(|name| name.range.start == dot + 1).map(|name| name.range.end);
        let sounds_before = (0..dot).rev().take(7).take_while(|at| is_sound(at) && role_gap(&chars[..=*at]).is_none());
        let sounds_after = (dot + 1..chars.len()).take(7);
        let sounds_after =
            sounds_after.take_while(|at| is_sound(at) && LEXICON.deeds.at_start(&chars[*at..]).is_none());
        let (start, end) = (first.or(sounds_before.last())?, second.or(sounds_after.last().map(|at| at + 1))?);
        (end - start > 4 || first.or(second).is_some()).then_some(start..end)
    };
    let dots = (1..chars.len()).filter(|&at| "·•・".contains(chars[at]) && is_han(chars[at - 1]));
    dots.filter_map(name_around).collect()
}
