//! Columns of people: how they are recognised, and which names their cells give.

use std::sync::LazyLock;

use itertools::Itertools;
use jieba_rs::Tag;
use tailboard_text::{fold_char, is_han};

use super::lexicon::{JIEBA, LEXICON, count, is_tagged_person, listed};
use super::{patterns, tagger};

/// How many different cells of a column are looked at.
const SAMPLED_CELLS: usize = 200;
/// A dictionary word with a lower count may well be a name that the dictionary misfiles.
const RARE_COUNT: usize = 30;

/// Whether a header is that of names, telephone numbers or identity numbers.
pub fn is_personal_header(header: &str) -> bool {
    static LISTS: LazyLock<[Vec<&str>; 4]> = LazyLock::new(|| {
        ["header-asks", "header-holds", "header-ends", "header-is"].map(|heading| listed(heading).collect())
    });
    let [asks, holds, ends, is] = &*LISTS;
    // 责任人及处理情况 holds people, and more.
    let (whole, bare) = (letters(header), bare(header.split('及').next().unwrap_or(header)));
    // 是否外包人员 and 死亡人数（人） are about people, and name none.
    let is_count = asks.iter().any(|word| whole.contains(word)) || bare.ends_with('数');
    !is_count
        && (holds.iter().any(|word| whole.contains(word))
            || ends.iter().any(|word| bare.ends_with(word))
            || is.contains(&bare.as_str()))
}

/// Whether two in three of a column's different cells are a name, or begin with one as 王伟（电工） does.
pub fn cells_name_people<'a>(header: &str, cells: impl Iterator<Item = &'a str>) -> bool {
    let header = bare(header);
    if listed("header-of-places").any(|word| header.trim_end_matches("名称").ends_with(word)) {
        return false;
    }
    let cells = cells.filter(|cell| cell.chars().filter(|c| c.is_alphabetic()).nth(1).is_some());
    let cells = cells.unique().take(SAMPLED_CELLS).collect_vec();
    !cells.is_empty() && 3 * cells.iter().filter(|cell| begins_with_name(cell)).count() >= 2 * cells.len()
}

/// Whether a cell is beyond much doubt a full name and nothing else.
pub fn is_full_name(cell: &str) -> bool {
    let chars = cell.chars().take(10).map(fold_char).collect_vec();
    chars.len() > 2 && tagger::tag(&chars).iter().any(|name| name.range == (0..chars.len()) && name.probability > 0.95)
}

fn begins_with_name(cell: &str) -> bool {
    let chars = cell.chars().take(40).map(fold_char).collect_vec();
    let tagged = tagger::tag(&chars).into_iter().filter(|name| name.probability > 0.5).map(|name| name.range);
    let mut names = tagged.chain(patterns::latin_names(&cell.chars().take(40).collect::<String>()));
    names.any(|name| name.start == 0 && chars.get(name.end).is_none_or(|c| !c.is_alphanumeric()))
}

fn letters(header: &str) -> String {
    header.chars().map(fold_char).filter(|c| c.is_alphanumeric()).collect()
}

/// A header without its remark in brackets.
fn bare(header: &str) -> String {
    letters(header.split(['(', '（']).next().unwrap_or(header))
}

/// The names and numbers in a cell of a personal column, folded.
pub(super) fn people_in(cell: &str) -> Vec<Vec<char>> {
    let chars = cell.chars().map(fold_char).collect_vec();
    let tagged = tagger::tag(&chars).into_iter().filter(|name| name.probability > 0.5).map(|name| name.range);
    let mut people = tagged.chain(patterns::latin_names(cell)).map(|name| chars[name].to_vec()).collect_vec();
    let is_capitalised = cell.split_whitespace().all(|word| word.starts_with(char::is_uppercase));
    for part in chars.split(|c| ",、;/()\n:等".contains(*c)) {
        if part.iter().any(|&c| is_han(c)) {
            // 张 三 is padded to line up with longer names; 张三 李四 is two people.
            let joined = part.iter().copied().filter(|&c| c != ' ').collect_vec();
            let words = part.split(|&c| !is_han(c) && c != '·').chain([&joined[..]]);
            people.extend(words.filter(|word| could_be_name(word)).map(<[char]>::to_vec));
        } else {
            let text = String::from_iter(part);
            if is_capitalised && text.trim().contains(' ') || text.matches(|c: char| c.is_ascii_digit()).count() >= 5 {
                people.push(text.trim().chars().collect());
            }
        }
    }
    people
}

/// A word in a column of people is a name whatever its surname, unless it is known to be something else.
///
/// Such columns also hold 无, 全体人员 and 罚款, and hiding those would change what texts say.
fn could_be_name(word: &[char]) -> bool {
    if word.contains(&'·') || LEXICON.is_made_of_parts(word) {
        return true;
    }
    let is_by_sound = word.iter().all(|&c| LEXICON.spelling(&[c]).sounds.is_some());
    let is_something_else = LEXICON.groups.at_end(word).is_some()
        || LEXICON.roles.at_end(word).is_some()
        || LEXICON.ordinary.contains(word)
        || !word.iter().all(|&c| LEXICON.may_name(c));
    if !(2..=if is_by_sound { 8 } else { 4 }).contains(&word.len()) || is_something_else {
        return false;
    }
    let has_surname = word.len() < 4 && LEXICON.spelling(&word[..1]).surname.is_some();
    let text = String::from_iter(word);
    let words = JIEBA.tag(&text, false);
    let is_word = |word: &Tag<'_>| match word.end - word.start {
        _ if is_tagged_person(word.tag) => false,
        1 => false,
        2 | 3 => count(word.word) >= RARE_COUNT,
        _ => !is_by_sound,
    };
    let holds_word = words.iter().any(is_word);
    !holds_word || has_surname && word[1..].iter().all(|&c| LEXICON.spelling(&[c]).last.is_some_and(|last| last > -8.0))
}
