//! Cutting a code or a circular into numbered clauses under their headings.

use regex::Regex;
use tailboard_ontology::Phrasebook;
use tailboard_text::{Folded, Span};

use crate::Result;

/// A longer line is no heading, unless Markdown marks it as one.
const HEADING_CHARS: usize = 30;
/// Chapters and sections are above any heading that is numbered with digits.
const CHAPTER: usize = 1;
const SECTION: usize = 2;

/// One clause of a file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FoundClause {
    /// The title of its document, if the file gives one.
    pub document: Option<String>,
    /// The widest first.
    pub headings: Vec<String>,
    /// As written, or empty.
    pub number: String,
    /// It is numbered as a code's rules are, and not as a circular's points.
    pub is_of_a_code: bool,
    /// Its lines exactly as the file has them, from its number on.
    pub text: String,
    /// Counted from 1.
    pub line: usize,
}

/// How a line is numbered. A line opens a clause if its style is no weaker than the open clause's, and else is an item of it.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
enum Style {
    /// 第12条.
    Article,
    /// 15.7.4.
    Dotted,
    /// 三、
    Chinese,
    /// （三）
    Bracketed,
    /// 3. or 3、
    Digits,
    Unnumbered,
}

pub(crate) struct Splitter {
    styles: Vec<(Style, Regex)>,
    chapter: Regex,
    section: Regex,
    title: Regex,
    quoted_title: Regex,
}

/// The state of one pass over a file.
#[derive(Default)]
struct Pass {
    clauses: Vec<FoundClause>,
    document: Option<String>,
    /// Each open heading with its depth.
    headings: Vec<(usize, String)>,
    /// The style of the clause that further lines belong to.
    open: Option<Style>,
    /// The blank lines since the last line of text.
    gap: String,
}

impl Splitter {
    pub fn new(phrasebook: &Phrasebook) -> Result<Self> {
        let styles = [
            (Style::Article, "^(<<regulation-article>>)"),
            // 0.4kV and 1.5倍 are figures, and 15.2.9 110kV is a number and a figure.
            (Style::Dotted, r"^((?:[a-z]|[1-9][0-9]?)(?:\.[0-9]{1,2})+)(?:$|[^0-9a-z%米倍]|[a-z]{3}|[cpt][tav])"),
            (Style::Dotted, r"^([1-9][0-9]?(?:\.[0-9]{1,2}){2,})"),
            (Style::Chinese, "^([一二三四五六七八九十]{1,3})[、.]"),
            (Style::Bracketed, r"^(\([一二三四五六七八九十]{1,3}\))"),
            (Style::Digits, r"^([0-9]{1,3})(?:[、)]|\.(?:$|[^0-9]))"),
        ];
        let compile = |(style, template)| Ok((style, phrasebook.regex(template)?));
        Ok(Self {
            styles: styles.into_iter().map(compile).collect::<Result<_>>()?,
            chapter: phrasebook.regex("^<<regulation-chapter>>")?,
            section: phrasebook.regex("^<<regulation-section>>")?,
            title: phrasebook.regex(r"^[^,;。:]{2,50}<<regulation-title>>(?:\([^()]{1,20}\))?$")?,
            quoted_title: phrasebook.regex(r"^[0-9]{0,2}[ .、]?《.+》(?:\([^()]{1,20}\))?$")?,
        })
    }

    /// The clauses of a text, in order.
    pub fn split(&self, text: &str) -> Vec<FoundClause> {
        let mut pass = Pass::default();
        for (line, number) in text.split('\n').zip(1..) {
            self.read_line(&mut pass, line, number);
        }
        pass.clauses.iter_mut().for_each(|clause| clause.text.truncate(clause.text.trim_end().len()));
        pass.clauses
    }

    fn read_line(&self, pass: &mut Pass, line: &str, line_number: usize) {
        let words = line.trim_matches(|c: char| c.is_whitespace() || c == '#' || c == '*');
        if words.is_empty() {
            pass.gap.extend(["\n", line]);
            return;
        }
        let (folded, gap) = (Folded::new(words), std::mem::take(&mut pass.gap));
        let (style, number) = self.numbering(&folded);
        let number = number.slice(words);
        let is_first = pass.clauses.is_empty() && pass.headings.is_empty() && pass.document.is_none();
        if self.quoted_title.is_match(folded.as_str())
            || is_first && style == Style::Unnumbered && self.title.is_match(folded.as_str())
        {
            let title = words.find('《').map_or(words, |at| &words[at..]).replace(['《', '》'], "");
            (pass.document, pass.headings, pass.open) = (Some(title), Vec::new(), None);
        } else if let Some(depth) = self.heading_depth(pass, line, &folded, style, number) {
            pass.headings.retain(|(open, _)| *open < depth);
            pass.headings.push((depth, words.split_whitespace().collect::<Vec<_>>().join(" ")));
            pass.open = None;
        } else if pass.is_item(style)
            && let Some(clause) = pass.clauses.last_mut()
        {
            clause.text += &format!("{gap}\n{line}");
        } else {
            pass.headings.retain(|(_, heading)| self.may_head(heading, style, number));
            pass.open = Some(style);
            pass.clauses.push(FoundClause {
                document: pass.document.clone(),
                headings: pass.headings.iter().map(|(_, heading)| heading.clone()).collect(),
                number: number.to_owned(),
                is_of_a_code: style <= Style::Dotted,
                text: line.trim_start().to_owned(),
                line: line_number,
            });
        }
    }

    fn numbering(&self, line: &Folded) -> (Style, Span) {
        let numbered = |(style, pattern): &(Style, Regex)| {
            Some((*style, line.span(pattern.captures(line.as_str())?.get(1)?.range())))
        };
        self.styles.iter().find_map(numbered).unwrap_or((Style::Unnumbered, Span::default()))
    }

    /// How deep a heading this line is, if it is one.
    fn heading_depth(&self, pass: &Pass, line: &str, folded: &Folded, style: Style, number: &str) -> Option<usize> {
        let (words, marks) = (folded.as_str(), line.chars().take_while(|&c| c == '#').count());
        let is_short = words.chars().count() <= HEADING_CHARS && !words.contains(['。', ';', ',', ':', '\t']);
        // In excerpts a rule often lacks its full stop, so a long numbered line is taken for a rule.
        let is_label = is_short && words.chars().count() <= number.len() + HEADING_CHARS / 2;
        let is_item = pass.is_item(style);
        match style {
            Style::Article => None,
            _ if marks > 0 => Some(SECTION + marks),
            _ if is_short && self.chapter.is_match(words) => Some(CHAPTER),
            _ if is_short && self.section.is_match(words) => Some(SECTION),
            Style::Dotted if is_label && !is_item => Some(SECTION + 7 + number.matches('.').count()),
            Style::Chinese if is_label && !is_item => Some(SECTION + 1),
            Style::Unnumbered if is_label && is_top_number(line) => Some(SECTION + 7),
            _ => None,
        }
    }

    /// The heading 9.3 does not head clause 12.1.1, nor 一、 clause 二、, though no other heading came between.
    fn may_head(&self, heading: &str, style: Style, number: &str) -> bool {
        let digits = heading.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default();
        match style {
            Style::Dotted if !digits.is_empty() => number.starts_with(&format!("{}.", digits.trim_end_matches('.'))),
            Style::Chinese => self.numbering(&Folded::new(heading)).0 != Style::Chinese,
            _ => true,
        }
    }
}

impl Pass {
    /// Whether a line of this style is part of the open clause.
    fn is_item(&self, style: Style) -> bool {
        self.open.is_some_and(|open| style > open)
    }
}

/// A standard's chapter has a bare number and a blank: 5 保证安全的组织措施.
fn is_top_number(line: &str) -> bool {
    line.split_once([' ', '\u{3000}']).is_some_and(|(number, _)| number.len() <= 2 && number.parse::<u8>().is_ok())
}

#[cfg(test)]
mod tests {
    use tailboard_ontology::{Ontology, starter_graph};

    use super::*;

    fn outline(text: &str) -> Vec<String> {
        let phrasebook = Ontology::from_graph(&starter_graph()).unwrap().phrasebook;
        let clauses = Splitter::new(&phrasebook).unwrap().split(text);
        assert!(clauses.iter().all(|clause| text.contains(&clause.text)));
        let line = |clause: &FoundClause| {
            let document = clause.document.as_deref().unwrap_or_default();
            format!("{document}/{}/{}/{}", clause.headings.join(">"), clause.number, clause.text.lines().count())
        };
        clauses.iter().map(line).collect()
    }

    #[test]
    fn articles_keep_their_items() {
        let code = "某厂电气安全规程\r\n第一章 总则\r\n第一条 应做到：\r\n一、验电\r\n\r\n1.5倍以上。\r\n第一节 停电\r\n第二条 先停电。\r\n第二章 附则\r\n第三条 略。";
        assert_eq!(
            outline(code),
            [
                "某厂电气安全规程/第一章 总则/第一条/4",
                "某厂电气安全规程/第一章 总则>第一节 停电/第二条/1",
                "某厂电气安全规程/第二章 附则/第三条/1"
            ]
        );
    }

    #[test]
    fn dotted_numbers_nest_and_figures_are_no_numbers() {
        let code = "## 《甲规范》\n4 停电\n4.2 验电\n4.2.1 110kV设备应验电：\na）先试验电器；\n0.4kV设备同样。\n5.1.1接地应可靠。\n## 《乙规范》\n1.先挂牌。\n2.再上锁。";
        assert_eq!(outline(code), ["甲规范/4 停电>4.2 验电/4.2.1/3", "甲规范//5.1.1/1", "乙规范//1/1", "乙规范//2/1"]);
    }

    #[test]
    fn a_circular_is_cut_at_its_points() {
        let circular = "关于加强登杆作业管理的通知\n各单位：\n一、作业前\n（一）检查杆根。\n1.有裂纹的不得登杆。\n（二）检查脚扣。\n二、严禁单人登杆，违者考核。";
        let numbers: Vec<_> = outline(circular).iter().map(|line| line.split_once('/').unwrap().1.to_owned()).collect();
        assert_eq!(numbers, ["//1", "一、作业前/（一）/2", "一、作业前/（二）/1", "/二/1"]);
    }
}
