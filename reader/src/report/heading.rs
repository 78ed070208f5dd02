//! Headings, and the section that each opens.

use regex::Regex;
use tailboard_ontology::{Cue, Error, Phrasebook};
use tailboard_text::numeral;

use super::section::{NAMES, Section};
use crate::scope::choice;

/// The most characters of a heading that is known only by its shape.
const HEADING_CHARS: usize = 40;
/// The most characters of a line that can be a title.
pub(super) const TITLE_CHARS: usize = 80;
/// Numbers nest no deeper, however often they start again.
const MOST_DEPTH: usize = 12;
/// One group for each style of number: 一、 then （一） then (1) then 1.1 then 1. then ①.
const NUMBER: &str = r"^[#* \t]*(?:第?([一二三四五六七八九十]+)(?:[、.章节 ]|部分)|\(([一二三四五六七八九十]+)\)|\(?([0-9]{1,2})\)|[0-9]{1,2}(?:\.([0-9]{1,2}))+|([0-9]{1,2})[、. ]?|([①-⑳]))[、. \t]*";
const CHAPTER_STYLE: usize = 1;

/// The number before a heading or an item.
#[derive(Clone, Copy)]
pub(super) struct Number {
    /// Its group in [`NUMBER`].
    style: usize,
    pub value: u32,
}

impl Number {
    fn is_chapter(self) -> bool {
        self.style == CHAPTER_STYLE
    }
}

/// A heading at the start of a sentence.
pub(super) struct Heading {
    /// None if its words name no section.
    pub section: Option<Section>,
    /// In characters, with its number.
    length: usize,
}

/// A phrasebook's headings, compiled.
pub(crate) struct Headings {
    number: Regex,
    /// A heading made of sections' names and fillers alone, which the text may follow on the same line.
    named: Regex,
    heading_end: Regex,
    sections: Vec<(Regex, Section)>,
    verdicts: Vec<(Regex, Section)>,
    failing: Regex,
    title: Regex,
    pub(super) case_number: Regex,
}

impl Headings {
    pub fn new(phrasebook: &Phrasebook) -> Result<Self, Error> {
        let section = |cue: &Cue| {
            Ok((phrasebook.regex(&cue.alternatives())?, choice(cue, "tb:means", cue.means.as_deref(), &NAMES)?))
        };
        let words = "<<report-filler>>*<<report-heading>>(?:<<report-heading>>|<<report-filler>>)*";
        let named = format!(
            r"^[#* \t【\[]*(?:({words})<<report-follows>>?\**(?:[:】\]]|。?$)|({words})(?:[ \t][一-龥0-9(]|1[.、]|\([1一]\)))"
        );
        let count = "[0-9一二三四五六七八九十百]+";
        let case_number = format!(
            r"^[#* \t【\[]*(?:<<report-case>> ?#?{count}(?:[-.][0-9]+)?(?:[ \t:、.】\]]|$)|<<report-example>> ?#?{count})"
        );
        Ok(Self {
            number: phrasebook.regex(NUMBER)?,
            named: phrasebook.regex(&named)?,
            heading_end: phrasebook.regex(r"<<report-heading-end>>(?:\([^)]*\))?[。:]?$")?,
            sections: phrasebook.cues("report-heading").map(section).collect::<Result<_, Error>>()?,
            verdicts: phrasebook.cues("report-verdict").map(section).collect::<Result<_, Error>>()?,
            failing: phrasebook.regex("<<report-lacking>>|<<report-shortfall>>|<<report-wrongdoing>>")?,
            title: phrasebook.regex("<<report-title>>")?,
            case_number: phrasebook.regex(&case_number)?,
        })
    }

    /// The number and the heading that open a folded sentence.
    pub(super) fn read(&self, sentence: &str, opens_line: bool) -> (Option<Number>, Option<Heading>) {
        let (number, start) = self.number(sentence).unzip();
        let (before, rest) = sentence.split_at(start.unwrap_or(0));
        let heading = |words: &str, end: usize| Heading {
            section: first_match(&self.sections, words),
            length: before.chars().count() + rest[..rest.len() - rest[end..].trim_start().len()].chars().count(),
        };
        let found = match self.named(rest) {
            Some((words, end)) => Some(heading(words, end)),
            None => number
                .filter(|&number| opens_line && self.looks_like_heading(rest, number))
                .map(|_| heading(rest, rest.len())),
        };
        (number, found)
    }

    /// A sentence's opening number, and its length in bytes.
    fn number(&self, sentence: &str) -> Option<(Number, usize)> {
        let found = self.number.captures(sentence)?;
        let (style, digits) = (1..found.len()).find_map(|style| Some((style, found.get(style)?.as_str())))?;
        let circled = digits.chars().next().filter(|c| ('①'..='⑳').contains(c)).map(|c| c as u32 - '①' as u32 + 1);
        let value = circled.or_else(|| digits.parse().ok()).or_else(|| numeral(digits))?;
        Some((Number { style, value }, found.get(0)?.end()))
    }

    /// A heading's words, and the byte at which the text after it starts.
    fn named<'a>(&self, sentence: &'a str) -> Option<(&'a str, usize)> {
        let found = self.named.captures(sentence)?;
        match found.get(1) {
            Some(words) => Some((words.as_str(), found.get(0)?.end())),
            // An English word before a number is prose: "Cause 2 was…".
            None => found.get(2).filter(|words| !words.as_str().is_ascii()).map(|words| (words.as_str(), words.end())),
        }
    }

    /// 承包单位资质情况 is a heading. 未制定防范措施 ends like one, and is a finding.
    fn looks_like_heading(&self, words: &str, number: Number) -> bool {
        let names_section = number.is_chapter() && first_match(&self.sections, words).is_some();
        let is_short = words.chars().count() <= HEADING_CHARS && !words.trim_end_matches(':').contains([',', ':', ';']);
        is_short && (names_section || self.heading_end.is_match(words)) && !self.failing.is_match(words)
    }

    /// Whether a document's folded first line is its title.
    pub(super) fn is_report_title(&self, line: &str) -> bool {
        line.chars().count() <= TITLE_CHARS && !line.contains(['。', ';', ',']) && self.title.is_match(line)
    }

    /// The section of a sentence that stands in `section`, but may itself say 是事故的直接原因.
    pub(super) fn verdict(&self, sentence: &str, section: Section) -> Section {
        match first_match(&self.verdicts, sentence) {
            Some(Section::Causes) if section.gives_causes() => section,
            Some(verdict) if section.tells_facts() => verdict,
            _ => section,
        }
    }
}

fn first_match(sections: &[(Regex, Section)], words: &str) -> Option<Section> {
    sections.iter().find(|(names, _)| names.is_match(words)).map(|&(_, section)| section)
}

/// A heading or a numbered item that the text is still under.
struct Level {
    number: Option<Number>,
    section: Section,
    is_heading: bool,
}

/// Follows the headings of one report, outermost first.
#[derive(Default)]
pub(super) struct OpenHeadings(Vec<Level>);

impl OpenHeadings {
    pub fn section(&self) -> Section {
        self.0.last().map_or(Section::Other, |level| level.section)
    }

    /// Takes the next folded sentence, and gives the number of its characters that are heading.
    pub fn enter(&mut self, headings: &Headings, sentence: &str, opens_line: bool) -> usize {
        let (number, heading) = headings.read(sentence, opens_line);
        let is_chapter = number.is_some_and(Number::is_chapter);
        // A bare number may only be a date or a quantity, so no item but a chapter ends a section.
        if heading.is_none() && !is_chapter && !number.is_some_and(|number| self.continues_headings(number)) {
            return 0;
        }
        let before = self.section();
        self.0.truncate(self.depth_of(number, heading.as_ref()).min(MOST_DEPTH));
        let around = if number.is_some() { self.section() } else { before };
        // An unnumbered 防范措施 is a sibling of an unnumbered 责任认定, and no part of it.
        let stands_alone = number.is_none() && opens_line;
        let named = heading.as_ref().and_then(|heading| heading.section);
        let section = named
            .filter(|&named| is_chapter || stands_alone && named == Section::Measures || overrides(named, around))
            .unwrap_or(around);
        self.0.push(Level { number, section, is_heading: heading.is_some() });
        heading.map_or(0, |heading| heading.length)
    }

    /// Whether a number in words or brackets is the next of an open heading's: （三） after （二）间接原因.
    fn continues_headings(&self, number: Number) -> bool {
        number.style == CHAPTER_STYLE + 1 && self.previous(number).is_some()
    }

    fn previous(&self, number: Number) -> Option<usize> {
        let precedes = |open: Number| open.style == number.style && open.value + 1 == number.value;
        self.0.iter().rposition(|level| level.number.is_some_and(precedes))
    }

    /// How many of the open levels a new one lies under.
    fn depth_of(&self, number: Option<Number>, heading: Option<&Heading>) -> usize {
        let style = number.map(|number| number.style);
        let alike = self.0.iter().rposition(|level| level.number.map(|open| open.style) == style);
        let is_named = heading.is_some_and(|heading| heading.section.is_some());
        match number {
            // Measures may themselves be numbered 一、二、三、, but they start again from one.
            Some(number) if number.value == 1 && !is_named && alike.is_some_and(|at| self.0[at].is_heading) => {
                self.0.len()
            }
            Some(number) => self.previous(number).or(alike).unwrap_or(self.0.len()),
            None => alike.unwrap_or(self.0.len()),
        }
    }
}

/// Whether a minor heading opens the section that it names, or only divides the one around it.
fn overrides(named: Section, around: Section) -> bool {
    let starts_account = matches!(named, Section::Course | Section::Overview);
    match around {
        Section::Measures | Section::Regulations => {
            !named.tells_facts() || named.gives_causes() || starts_account || named == Section::Responsibility
        }
        Section::DirectCauses | Section::IndirectCauses | Section::ManagementCauses => named != Section::Causes,
        // 建议给予处分的人员 goes on to say what each of them did.
        Section::Responsibility => named != Section::Measures,
        _ => true,
    }
}
