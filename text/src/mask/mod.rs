//! Hiding names, telephone numbers, identity numbers and e-mail addresses, code point for code point.

mod lists;
mod names;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::{fold_char, is_han};

/// What stands for each hidden character.
pub const MASK: char = '*';

/// Patterns over folded text. The first group that took part is hidden, or else the whole match.
static DETAILS: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"[a-z0-9][a-z0-9._+-]*@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}",
        // A mistyped number is still personal, so only the older, shorter identity numbers must hold a date of birth.
        r"[0-9]{6}[ -]?[0-9]{4} ?[0-9]{4}[ -]?[0-9]{3}[0-9x]",
        r"[0-9]{8}[01][0-9][0-3][0-9]{4}",
        r"(?:\+?86[ -]?)?1[0-9]{2}(?:[ -]?[0-9]{4}){2}",
        r"(?:\(0[0-9]{2,3}\) ?|0[0-9]{2,3}[ -]?)[0-9]{3,4}[ -]?[0-9]{4}",
        r"(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[-.])[0-9]{3}[-.][0-9]{4}",
        r"(?:电话|手机|座机|联系方式|短号|分机|身份证|证件|证号|工号|员工编号|phone|tel)(?:号码|号)?[ :.为是(]*([a-z]{0,3}[0-9][0-9 -]{2,20}[0-9x])",
    ];
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
});

/// Hides personal details: those that it recognises, and the names that it has been told.
#[derive(Clone, Debug, Default)]
pub struct Masker {
    known: HashSet<Vec<char>>,
    first_chars: HashSet<char>,
    longest: usize,
}

impl Masker {
    /// A masker that also hides, wherever they occur, the people and numbers in cells of personal columns.
    ///
    /// Such columns also hold 无, 全体人员 and the like. Those are not learnt, since hiding them would change what texts say.
    pub fn knowing<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut masker = Self::default();
        for cell in cells.into_iter().collect::<HashSet<_>>() {
            let chars: Vec<char> = cell.chars().map(fold_char).collect();
            names::in_prose(cell, &chars).into_iter().for_each(|name| masker.learn(&chars[name]));
            for part in chars.split(|c| ",、;/()\n:等".contains(*c)) {
                if part.iter().any(|&c| is_han(c)) {
                    // 张 三 is padded to line up with longer names; 张三 李四 is two people.
                    let joined: Vec<char> = part.iter().copied().filter(|&c| c != ' ').collect();
                    let words = part.split(|&c| !is_han(c) && c != '·').chain([&joined[..]]);
                    words.filter(|word| names::could_be_name(word)).for_each(|word| masker.learn(word));
                } else {
                    let text: String = part.iter().collect();
                    let is_full_name = text.trim().contains(' ')
                        && cell.split_whitespace().all(|word| word.starts_with(char::is_uppercase));
                    if is_full_name || part.iter().filter(|c| c.is_ascii_digit()).count() >= 5 {
                        masker.learn(&text.trim().chars().collect::<Vec<_>>());
                    }
                }
            }
        }
        masker
    }

    fn learn(&mut self, value: &[char]) {
        if (2..=40).contains(&value.len()) {
            self.first_chars.insert(value[0]);
            self.longest = self.longest.max(value.len());
            self.known.insert(value.to_vec());
        }
    }

    fn occurrences(&self, chars: &[char]) -> Vec<Range<usize>> {
        let starts = (0..chars.len()).filter(|&start| self.first_chars.contains(&chars[start]));
        let found = starts.filter_map(|start| {
            let mut ranges = (start + 2..=chars.len().min(start + self.longest)).rev().map(|end| start..end);
            ranges.find(|range| {
                self.known.contains(&chars[range.clone()]) && stands_apart(chars, range, char::is_ascii_alphanumeric)
            })
        });
        found.collect()
    }

    /// The text with [`MASK`] for each character of a personal detail; borrowed when it has none.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let chars: Vec<char> = text.chars().map(fold_char).collect();
        let mut found = names::in_prose(text, &chars);
        if !found.is_empty() {
            // A name that one sentence gives away is hidden in the others too.
            let mut named = Self::default();
            found.iter().for_each(|name| named.learn(&chars[name.clone()]));
            found.extend(named.occurrences(&chars));
        }
        hide(text, [found, numbers(&chars), self.occurrences(&chars)].concat())
    }

    /// As [`Self::mask`], but guessing at no name: for cells that name places and firms, which look like people.
    pub fn mask_known<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let chars: Vec<char> = text.chars().map(fold_char).collect();
        hide(text, [numbers(&chars), self.occurrences(&chars)].concat())
    }
}

fn hide(text: &str, details: Vec<Range<usize>>) -> Cow<'_, str> {
    if details.is_empty() {
        return text.into();
    }
    let mut chars: Vec<char> = text.chars().collect();
    details.into_iter().for_each(|range| chars[range].fill(MASK));
    chars.into_iter().collect::<String>().into()
}

/// Hides the details that a text gives away by itself.
pub fn mask(text: &str) -> Cow<'_, str> {
    Masker::default().mask(text)
}

/// Hides a whole value.
pub fn mask_all(text: &str) -> String {
    text.chars().map(|_| MASK).collect()
}

/// Whether a range is not the middle of a longer word or number.
fn stands_apart(chars: &[char], range: &Range<usize>, joins: fn(&char) -> bool) -> bool {
    let joined = |at: usize| at > 0 && joins(&chars[at - 1]) && chars.get(at).is_some_and(joins);
    !joined(range.start) && !joined(range.end)
}

fn numbers(chars: &[char]) -> Vec<Range<usize>> {
    if chars.iter().filter(|c| c.is_ascii_digit()).count() < 4 && !chars.contains(&'@') {
        return Vec::new();
    }
    let folded: String = chars.iter().collect();
    let (mut byte, mut position) = (0, 0);
    let found = DETAILS.captures_iter(&folded).filter_map(|groups| {
        let found = groups.get(1).or(groups.get(0))?;
        position += folded[byte..found.start()].chars().count();
        byte = found.start();
        Some(position..position + found.as_str().chars().count())
    });
    found.filter(|range| stands_apart(chars, range, char::is_ascii_digit)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn details_are_hidden() {
        for (text, masked) in [
            ("工作负责人王建国未到现场，王建国称不知情", "工作负责人***未到现场，***称不知情"),
            ("监护人：李强安排赵磊登杆", "监护人：**安排**登杆"),
            ("工作班成员周小梅、欧阳志远和高峰未签名", "工作班成员***、****和**未签名"),
            ("负责人张某安排高某某、李某华和王××，赵师傅和老刘在场", "负责人*某安排*某某、***和*××，*师傅和老*在场"),
            ("检修班高建军带领石磊、白杨工作，金鑫负责监护", "检修班***带领**、**工作，**负责监护"),
            ("死者田野（男，35岁）", "死者**（男，35岁）"),
            ("电话１３８１２３４５６７８或010-62345678", "电话***********或************"),
            ("身份证11010519491231002X，工号：A10234", "身份证******************，工号：******"),
            ("Supervisor John Smith wrote to j.s@example.com", "Supervisor ********** wrote to ***************"),
        ] {
            assert_eq!(mask(text), masked);
        }
    }

    #[test]
    fn the_trade_s_words_are_not_names() {
        for text in [
            "作业人员高处作业未系安全带",
            "经工作负责人许可，作业人员方可开工",
            "工作人员安全帽未系下颏带，监护人马上制止",
            "施工人员黄色马甲破损，负责人张贴告示",
            "10kV王庄线张家湾支线12号杆，李村变电站",
            "工作票编号202305060012，2023-05-06 14:30:00",
            "日常安全检查未及时培训，无任何联锁，排水孔畅通",
            "于某日向某公司借用一张工作票",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn personal_columns_teach_names_but_not_their_filler() {
        let masker = Masker::knowing(["安  宁", "无", "全体人员", "高压班", "买买提·艾力、路遥等", "Ann Lee"]);
        assert_eq!(masker.mask("安宁和路遥无票作业，高压班全体人员在场"), "**和**无票作业，高压班全体人员在场");
        assert_eq!(masker.mask("买买提·艾力, ann lee, joann leek"), "******, *******, joann leek");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

        #[test]
        fn offsets_hold(text in r"(负责人|王|欧阳|建|国|某|、|（|İ|𠮷|138|1234|Mr. |Li|\PC){0,24}", known in r"\PC{0,6}") {
            let masked = Masker::knowing([known.as_str()]).mask(&text);
            prop_assert_eq!(masked.chars().count(), text.chars().count());
            prop_assert!(masked.chars().zip(text.chars()).all(|(new, old)| new == old || new == MASK));
        }
    }
}
