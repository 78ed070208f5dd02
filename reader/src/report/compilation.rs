//! Cutting a compilation of cases into its accidents.

use tailboard_text::{Span, fold_char};

use super::heading::TITLE_CHARS;
use super::{Headings, Section};
use crate::Reader;

/// One accident of a document.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Case {
    /// Its whole text, title included.
    pub span: Span,
    pub title: Option<Span>,
}

struct Line {
    span: Span,
    /// The section that its heading names.
    section: Option<Section>,
    /// Whether it has a number above one, so that no account begins with it.
    continues: bool,
    /// 案例三, 【案例3】, Case 3.
    numbers_a_case: bool,
    is_prose: bool,
}

impl Line {
    fn new(headings: &Headings, folded: &str, start: usize) -> Self {
        let (span, (number, heading)) = (Span::of(folded).shifted(start), headings.read(folded, true));
        Self {
            span,
            section: heading.and_then(|heading| heading.section),
            continues: number.is_some_and(|number| number.value > 1),
            numbers_a_case: headings.case_number.is_match(folded),
            is_prose: folded.contains(['。', ';']) || folded.ends_with('.') || span.len() > TITLE_CHARS,
        }
    }

    fn is_title(&self) -> bool {
        self.section.is_none() && !self.is_prose
    }

    fn concludes(&self) -> bool {
        let concludes =
            |section: Section| section.gives_causes() || matches!(section, Section::Measures | Section::Lessons);
        self.section.is_some_and(concludes)
    }
}

impl Reader {
    /// The accidents of a document: several if it is a compilation, and otherwise the whole text.
    ///
    /// A case starts at a numbered title (案例三), or where the sections start over. A compilation's preface and table
    /// of contents belong to no case.
    pub fn cases(&self, text: &str) -> Vec<Case> {
        let lines = lines(&self.headings, text);
        let numbered: Vec<_> = (0..lines.len()).filter(|&at| lines[at].numbers_a_case).collect();
        let mut cuts = [numbered, restarts(&lines)].into_iter().map(|starts| cut(&lines, &starts));
        cuts.find(|cases| cases.len() > 1).unwrap_or_else(|| case(&lines).into_iter().collect())
    }
}

fn lines(headings: &Headings, text: &str) -> Vec<Line> {
    let mut start = 0;
    let mut lines = Vec::new();
    for line in text.split_inclusive(['\n', '\r']) {
        let folded: String = line.trim().chars().map(fold_char).collect();
        if !folded.is_empty() {
            lines.push(Line::new(headings, &folded, start + line.chars().take_while(|c| c.is_whitespace()).count()));
        }
        start += line.chars().count();
    }
    lines
}

/// The lines at which an account opens after an earlier one has told its story and reached its causes or measures.
fn restarts(lines: &[Line]) -> Vec<usize> {
    let mut starts = Vec::new();
    let (mut has_story, mut concluded) = (false, true);
    for (at, line) in lines.iter().enumerate() {
        if concluded && !line.continues && matches!(line.section, Some(Section::Overview | Section::Course)) {
            starts.push(at - usize::from(at > 0 && lines[at - 1].is_title()));
            (has_story, concluded) = (false, false);
        }
        // In a table of contents the headings have nothing between them.
        concluded |= has_story && line.concludes();
        has_story |= line.is_prose;
    }
    // An appendix of profiles opens as an account does, and tells none.
    let tells = |line: &Line| line.section == Some(Section::Course) || line.concludes();
    starts.pop_if(|&mut last| !lines[last..].iter().any(tells));
    starts
}

fn cut(lines: &[Line], starts: &[usize]) -> Vec<Case> {
    let Some(&first) = starts.first() else { return Vec::new() };
    // What precedes the first title is a case too if it has a story and a conclusion of its own.
    let concludes = |lines: &[Line]| lines.iter().skip_while(|line| !line.is_prose).any(Line::concludes);
    let opening = Some(&lines[..first]).filter(|opening| lines[first].section.is_none() && concludes(opening));
    let ends = starts.iter().copied().skip(1).chain([lines.len()]);
    let parts = opening.into_iter().chain(starts.iter().zip(ends).map(|(&start, end)| &lines[start..end]));
    parts.filter(|lines| lines.iter().any(|line| line.is_prose)).filter_map(case).collect()
}

fn case(lines: &[Line]) -> Option<Case> {
    let (first, last) = (lines.first()?, lines.last()?);
    let title = (lines.len() > 1 && first.is_title()).then_some(first.span);
    Some(Case { span: Span::new(first.span.start, last.span.end), title })
}
