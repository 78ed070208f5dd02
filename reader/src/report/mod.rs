//! Accident reports: their sections, what they assert, their facts and failings, and the cases of a compilation.
//!
//! The words are the phrasebook's `report-…` roles.

mod compilation;
mod facts;
mod failings;
mod heading;
mod section;
#[cfg(test)]
mod tests;

pub use compilation::Case;
pub use facts::FactFinder;
pub use failings::{Failings, ReportPassage};
pub(crate) use heading::Headings;
pub use section::Section;
use tailboard_text::{Span, fold_char, sentences};

use self::heading::OpenHeadings;
use crate::Reader;

const EMPTY_BOXES: [char; 3] = ['☐', '□', '◻'];
const TICKED_BOXES: [char; 4] = ['☑', '☒', '■', '√'];

/// A sentence of a report.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Sentence {
    /// Without any heading that opens it.
    pub span: Span,
    pub section: Section,
    /// The stretches that say what happened. Advice, quoted rules and what was ruled out lie outside them.
    pub statements: Vec<Span>,
    pub opens_line: bool,
}

impl Reader {
    /// The sentences of a report in order, less its headings.
    pub fn outline(&self, text: &str) -> Vec<Sentence> {
        let chars: Vec<char> = text.chars().map(fold_char).collect();
        let spans = sentences(text);
        let (mut open, mut passage, mut outline) = (OpenHeadings::default(), self.scope.passage(), Vec::new());
        for (at, &whole) in spans.iter().enumerate() {
            let opens_line = at == 0 || breaks_line(chars[..whole.start].iter().rev());
            let words = String::from_iter(&chars[whole.start..whole.end]);
            let is_followed = spans.get(1).is_some() && breaks_line(chars[whole.end..].iter());
            let heading_length = open.enter(&self.headings, &words, opens_line);
            let span = Span::new(whole.start + heading_length, whole.end);
            let sentence = &chars[span.start..span.end];
            if !sentence.iter().any(|c| c.is_alphabetic()) {
                continue;
            }
            let section = match open.section() {
                Section::Other if at == 0 && is_followed && self.headings.is_report_title(&words) => Section::Title,
                section => self.headings.verdict(&words, section),
            };
            let asserted = passage.asserted(sentence, opens_line).into_iter().filter(|_| section.tells_facts());
            let statements = asserted.flat_map(|part| ticked(&chars, part.shifted(span.start))).collect();
            outline.push(Sentence { span, section, statements, opens_line });
        }
        outline
    }
}

/// Whether a line break comes before any word.
fn breaks_line<'a>(chars: impl Iterator<Item = &'a char>) -> bool {
    chars.take_while(|c| c.is_whitespace()).any(|c| matches!(c, '\n' | '\r'))
}

/// A stretch less the items of a checklist whose boxes are empty. Boxes follow their items if one ends the stretch.
fn ticked(chars: &[char], stretch: Span) -> Vec<Span> {
    let is_box = |c: &char| EMPTY_BOXES.contains(c) || TICKED_BOXES.contains(c);
    let all = &chars[stretch.start..stretch.end];
    if !all.iter().any(|c| EMPTY_BOXES.contains(c)) {
        return vec![stretch];
    }
    let boxes_follow = all.iter().rfind(|c| c.is_alphanumeric() || is_box(c)).is_some_and(is_box);
    let (mut start, mut kept) = (stretch.start, Vec::new());
    for item in all.chunk_by(|before, after| !is_box(if boxes_follow { before } else { after })) {
        if item.iter().any(|c| c.is_alphabetic()) && !item.iter().any(|c| EMPTY_BOXES.contains(c)) {
            let leading = item.iter().take_while(|c| c.is_whitespace()).count();
            let trailing = item.iter().rev().take_while(|c| c.is_whitespace()).count();
            kept.push(Span::new(start + leading, start + item.len() - trailing));
        }
        start += item.len();
    }
    kept
}
