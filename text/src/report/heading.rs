//! Headings, and the section that each opens.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// A part of an accident report.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Section {
    /// Before any heading, or under an unknown one.
    #[default]
    Other,
    Overview,
    Course,
    Causes,
    DirectCauses,
    IndirectCauses,
    ManagementCauses,
    Responsibility,
    Lessons,
    Measures,
    Regulations,
}

impl Section {
    /// Whether it may say what happened, as opposed to what should.
    pub fn tells_facts(self) -> bool {
        !matches!(self, Self::Measures | Self::Regulations)
    }

    /// Its name in the graph and in answers.
    pub fn name(self) -> &'static str {
        match self {
            Self::Other => "other",
            Self::Overview => "overview",
            Self::Course => "course",
            Self::Causes => "causes",
            Self::DirectCauses => "direct-causes",
            Self::IndirectCauses => "indirect-causes",
            Self::ManagementCauses => "management-causes",
            Self::Responsibility => "responsibility",
            Self::Lessons => "lessons",
            Self::Measures => "measures",
            Self::Regulations => "regulations",
        }
    }
}

/// The words that name each section. A heading with several is the first one's: 原因及防范措施 may hold causes.
const NAMES: [(Section, &str); 10] = [
    (Section::DirectCauses, "直接原因|(?:direct|immediate) causes?"),
    (Section::IndirectCauses, "间接原因|(?:indirect|contributing) (?:causes?|factors?)"),
    (Section::ManagementCauses, "(?:管理|深层次?|根本)原因|(?:root|underlying|management) causes?"),
    (Section::Causes, "原因|事[故件]分析|(?:暴露|存在)出?的?(?:主要)?问题|causes?|findings|analysis"),
    (Section::Course, "经过|过程|narrative|description|sequence of events|what happened"),
    (Section::Responsibility, "责任(?:认定|划分|分析|追究)|事故(?:责任|性质)|处理(?:意见|情况|建议|决定)"),
    (
        Section::Measures,
        "(?:防范|整改|预防|改进|纠正|防止|反事故|防控|应对|下一步|今后|采取的?)(?:措施|建议|意见|要求|对策|工作)|对策|建议|\
         (?:工作|有关|相关)要求|反措|recommendations?|(?:corrective|preventive|preventative) (?:actions?|measures?)|prevention",
    ),
    (
        Section::Regulations,
        "(?:相关|有关|引用|适用|安规|规程|法规)(?:规定|条款|条文|规程|法规|依据|摘录)|regulations|standards",
    ),
    (Section::Lessons, "教训|启示|lessons learn(?:ed|t)"),
    (Section::Overview, "概况|概述|简况|基本情况|summary|overview|background"),
];

/// Words that may stand beside those in a heading.
const FILLERS: &str = "事故|事件|本次|发生|简要|主要|具体|初步|应|吸取|分析|认定|性质|调查|救援|情况|防范|整改|预防|措施|安全|\
                       [的及与和暨、/ ]|accident|incident|and|of|the";
const NUMBER: &str =
    r"第?[一二三四五六七八九十]+(?:[、.章节 ]|部分)|\([一二三四五六七八九十0-9]+\)|[0-9]+(?:\.[0-9]+)*[、.) ]?|[①-⑳]";

/// A heading at the start of a folded sentence: its section and its length in bytes.
pub(super) fn heading(sentence: &str) -> Option<(Section, usize)> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        let names = NAMES.map(|(_, words)| words).join("|");
        let words = format!("(?:{FILLERS})*(?:{names})(?:{names}|{FILLERS})*");
        let rest = r"(?:如下|有|是)?\**(?:[:】\]]\s*|。?$)";
        pattern(&format!(
            r"^[#*\s]*(?:{NUMBER})?[\s*【\[]*(?:({words}){rest}|({words})(?:\s[\p{{Han}}0-9(]|1[.、]|\([1一]\)))"
        ))
    });
    static SECTIONS: LazyLock<[(Section, Regex); 10]> =
        LazyLock::new(|| NAMES.map(|(section, words)| (section, pattern(words))));
    let found = HEADING.captures(sentence)?;
    let (words, end) = match (found.get(1), found.get(2)) {
        (Some(words), _) => (words.as_str(), found.get(0)?.end()),
        // An English word before a number is prose: "Cause 2 was…".
        (_, words) => words.filter(|words| !words.as_str().is_ascii()).map(|words| (words.as_str(), words.end()))?,
    };
    let section = SECTIONS.iter().find(|(_, names)| names.is_match(words))?.0;
    Some((section, sentence.len() - sentence[end..].trim_start().len()))
}

/// Follows the headings of one report.
#[derive(Default)]
pub(super) struct Sections {
    current: Section,
    /// Whether the section's heading was numbered as a chapter, so that the next chapter ends it.
    chapter: Option<u32>,
}

impl Sections {
    pub fn current(&self) -> Section {
        self.current
    }

    /// Takes the next folded sentence, and gives the number of its characters that are heading.
    pub fn enter(&mut self, sentence: &str) -> usize {
        let chapter = sentence.split_once('、').and_then(|(number, _)| chapter_number(number));
        let Some((section, end)) = heading(sentence) else {
            // Measures may themselves be numbered 一、二、三、, but they start again from one.
            if let Some(number) = chapter {
                let follows = self.chapter.is_some_and(|last| number == last + 1);
                self.chapter = follows.then_some(number);
                if follows {
                    self.current = Section::Other;
                }
            }
            return 0;
        };
        // 建议： in a list of measures, or 教训： there, opens no new account of the facts.
        if self.current.tells_facts() || section != Section::Lessons || chapter.is_some() {
            self.current = section;
        }
        self.chapter = chapter.or(self.chapter);
        sentence[..end].chars().count()
    }
}

fn chapter_number(word: &str) -> Option<u32> {
    let word = word.trim_start_matches(['#', '*', ' ']);
    word.chars().all(crate::is_han).then(|| crate::numeral(word)).flatten()
}
