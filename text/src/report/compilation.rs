//! Cutting a compilation of cases into its accidents.

use std::sync::LazyLock;

use regex::Regex;

use super::heading::heading;
use super::{Section, pattern};
use crate::{Span, fold_char};

/// The most characters of a line that can be a title.
const TITLE_CHARS: usize = 80;

/// One accident of a document.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Case {
    /// Its whole text, title included.
    pub span: Span,
    pub title: Option<Span>,
}

struct Line {
    span: Span,
    folded: String,
    section: Option<Section>,
}

impl Line {
    fn is_title(&self) -> bool {
        self.section.is_none() && self.span.len() <= TITLE_CHARS && !self.is_prose()
    }

    fn is_prose(&self) -> bool {
        self.folded.contains(['。', ';']) || self.folded.ends_with('.') || self.span.len() > TITLE_CHARS
    }

    /// 案例三, 【案例3】, Case 3.
    fn numbers_a_case(&self) -> bool {
        static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^[#*\s【\[]*(?:(?:典型|事故)?案例|事例|事故|事件|例|case|accident|incident) ?#?[0-9一二三四五六七八九十百]+(?:[-.][0-9]+)?(?:[\s:、.】\]]|$)|^[#*\s]*(?:典型|事故)?案例[0-9一二三四五六七八九十百]+",
            )
        });
        NUMBERED.is_match(&self.folded)
    }
}

/// The accidents of a document: several if it is a compilation, and otherwise the whole text.
///
/// A case starts at a numbered title (案例三), or where the sections start over. A compilation's preface and table of
/// contents belong to no case.
pub fn cases(text: &str) -> Vec<Case> {
    let lines = lines(text);
    let numbered: Vec<_> = (0..lines.len()).filter(|&at| lines[at].numbers_a_case()).collect();
    let found =
        [numbered, restarts(&lines)].into_iter().map(|starts| cut(&lines, &starts)).find(|cases| cases.len() > 1);
    found.unwrap_or_else(|| case(&lines).into_iter().collect())
}

fn lines(text: &str) -> Vec<Line> {
    let mut start = 0;
    let mut lines = Vec::new();
    for line in text.split_inclusive(['\n', '\r']) {
        let folded: String = line.trim().chars().map(fold_char).collect();
        let indent = line.chars().take_while(|c| c.is_whitespace()).count();
        if !folded.is_empty() {
            let (span, section) = (Span::of(&folded).shifted(start + indent), heading(&folded).map(|found| found.0));
            lines.push(Line { span, folded, section });
        }
        start += line.chars().count();
    }
    lines
}

/// The lines at which an account opens after an earlier one has reached its causes or measures.
fn restarts(lines: &[Line]) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut concluded = true;
    for (at, line) in lines.iter().enumerate() {
        match line.section {
            Some(Section::Overview | Section::Course) if concluded => {
                starts.push(at - usize::from(at > 0 && lines[at - 1].is_title()));
                concluded = false;
            }
            Some(Section::Overview | Section::Course | Section::Regulations) | None => {}
            Some(_) => concluded = true,
        }
    }
    starts
}

fn cut(lines: &[Line], starts: &[usize]) -> Vec<Case> {
    let Some(&first) = starts.first() else { return Vec::new() };
    // What precedes the first mark is a case too if it has sections of its own.
    let opening =
        Some(&lines[..first]).filter(|lines| lines.iter().any(|l| l.section.is_some_and(|s| s != Section::Overview)));
    let ends = starts.iter().copied().skip(1).chain([lines.len()]);
    let parts = opening.into_iter().chain(starts.iter().zip(ends).map(|(&start, end)| &lines[start..end]));
    parts.filter(|lines| lines.iter().any(Line::is_prose)).filter_map(case).collect()
}

fn case(lines: &[Line]) -> Option<Case> {
    let (first, last) = (lines.first()?, lines.last()?);
    let title = (lines.len() > 1 && first.is_title()).then_some(first.span);
    Some(Case { span: Span::new(first.span.start, last.span.end), title })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> Vec<(Option<&str>, &str)> {
        cases(text).iter().map(|case| (case.title.map(|title| title.slice(text)), case.span.slice(text))).collect()
    }

    #[test]
    fn numbered_cases_part_from_the_contents_and_preface() {
        let text = "案例汇编\n本书供学习。\n案例一 触电 1\n案例二 坠落 3\n\n案例一 触电\n他未验电。\r\n【案例2】坠落\n他未系安全带。\n";
        assert_eq!(
            parts(text),
            [
                (Some("案例一 触电"), "案例一 触电\n他未验电。"),
                (Some("【案例2】坠落"), "【案例2】坠落\n他未系安全带。")
            ]
        );
    }

    #[test]
    fn sections_that_start_over_open_a_case() {
        let one = "甲站触电事故\n一、事故概况\n一人死亡。\n二、事故经过\n他登杆。\n三、事故原因\n未验电。";
        let two = "乙线倒杆事故\n事故经过：杆倒了。\n防范措施：先查杆根。";
        assert_eq!(parts(&format!("{one}\n\n{two}")), [(Some("甲站触电事故"), one), (Some("乙线倒杆事故"), two)]);
        assert_eq!(parts(one), [(Some("甲站触电事故"), one)]);
        assert_eq!(parts(" 他未验电。\n"), [(None, "他未验电。")]);
        assert!(cases(" \n").is_empty());
    }
}
