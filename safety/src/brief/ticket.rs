//! Which parts of a job's text say what the work is, and which may state its safety measures.

use tailboard_text::{Span, sentences};

use crate::Reading;

/// The words before a colon are no label if they are more.
const LABEL_CHARS: usize = 24;

pub(crate) struct TicketParts {
    /// The sentences that say what is done and where.
    pub work: Vec<Span>,
    /// The heading, which may be empty, and the value of each field that may state measures.
    pub measures: Vec<(Span, Span)>,
}

/// A text that is no filled-in form may say either thing anywhere.
pub(crate) fn ticket_parts(_reading: &Reading, text: &str) -> TicketParts {
    TicketParts { work: sentences(text), measures: labelled(text, Span::default(), Span::of(text)) }
}

/// A field, cut further at each line that has a label of its own: 电流回路：….
fn labelled(text: &str, heading: Span, value: Span) -> Vec<(Span, Span)> {
    let (mut fields, mut start) = (vec![(heading, value)], value.start);
    for line in value.slice(text).split('\n') {
        let label =
            line.chars().take(LABEL_CHARS).take_while(|c| !"，。；,;".contains(*c)).position(|c| "：:\t".contains(c));
        if let Some((length, (_, open))) = label.zip(fields.last_mut()) {
            open.end = start;
            fields.push((Span::new(start, start + length), Span::new(start + length + 1, value.end)));
        }
        start += line.chars().count() + 1;
    }
    // A heading over labelled lines is not empty: it only has no words of its own.
    let has_parts = fields.len() > 1 && fields[0].1.slice(text).trim().is_empty();
    fields.split_off(usize::from(has_parts))
}
