//! Which parts of a job's text say what the work is, and which may state its safety measures.

use tailboard_reader::{Field, FieldRole};
use tailboard_text::{Span, sentences};

use crate::Reading;

/// The words before a colon are no label if they are more.
const LABEL_CHARS: usize = 24;

pub(crate) struct TicketParts {
    /// The sentences that say what is done, where and in which mode. A form's title is one: 第二种工作票 means no outage.
    pub work: Vec<Span>,
    /// The fields that state the tasks; none if the text has no such field.
    pub task_fields: Vec<Span>,
    /// The heading, which may be empty, and the value of each field that may state measures.
    pub measures: Vec<(Span, Span)>,
}

/// A text that is no filled-in form may say either thing anywhere.
pub(crate) fn ticket_parts(reading: &Reading, text: &str) -> TicketParts {
    let Some(form) = reading.reader.form(text) else {
        let measures = labelled(text, Span::default(), Span::of(text));
        return TicketParts { work: sentences(text), task_fields: Vec::new(), measures };
    };
    let (mut work, mut measures, mut end) = (Vec::new(), Vec::new(), 0);
    for &Field { role, heading, value } in &form.fields {
        work.push(Span::new(end, heading.start));
        end = value.end;
        match role {
            FieldRole::Work | FieldRole::Place | FieldRole::Condition => work.push(value),
            FieldRole::Particulars if !heading.slice(text).ends_with([':', '：']) => {
                work.push(heading);
                continue;
            }
            _ => {}
        }
        // A task's own field may go on to its measures in lines whose labels the reader does not know.
        let parts = labelled(text, heading, value).into_iter();
        measures.extend(
            parts.filter(|&(label, _)| label != heading || !matches!(role, FieldRole::Work | FieldRole::Place)),
        );
    }
    work.push(Span::new(end, Span::of(text).end));
    let sentences_in =
        |part: &Span| sentences(part.slice(text)).into_iter().map(|span| span.shifted(part.start)).collect::<Vec<_>>();
    TicketParts {
        work: work.iter().flat_map(sentences_in).collect(),
        task_fields: form.values(FieldRole::Work).collect(),
        measures,
    }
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
