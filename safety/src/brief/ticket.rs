//! Which parts of a job's text say what the work is, and which may state its safety measures.

use regex::Regex;
use tailboard_reader::{Field, FieldRole};
use tailboard_text::{Span, fold, sentences};

use crate::{Reading, Result};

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
pub(crate) fn ticket_parts(reading: &Reading, text: &str) -> Result<TicketParts> {
    let Some(form) = reading.reader.form(text) else {
        let measures = labelled(text, Span::default(), Span::of(text));
        return Ok(TicketParts { work: sentences(text), task_fields: Vec::new(), measures });
    };
    let cues = reading.cached_for_ontology("", || Cues::new(reading))?;
    let fields = form.fields.iter().flat_map(|&field| cues.split(text, field)).collect::<Vec<_>>();
    let (mut work, mut measures, mut end) = (Vec::new(), Vec::new(), 0);
    for &Field { role, heading, value } in &fields {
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
    Ok(TicketParts {
        work: work.iter().flat_map(sentences_in).collect(),
        task_fields: fields.iter().filter(|field| field.role == FieldRole::Work).map(|field| field.value).collect(),
        measures,
    })
}

/// What tells the measures under a task from more tasks. The grader does not use it: there, doubt counts as work.
struct Cues {
    step: Regex,
    label: Regex,
    work_label: Regex,
}

impl Cues {
    fn new(reading: &Reading) -> Result<Self> {
        let compile = |template| reading.ontology.phrasebook.regex(template);
        Ok(Self {
            step: compile(r"^[\s0-9.、()]*<<measure-step>>")?,
            label: compile(r"^[\s0-9.、()]*\p{Han}{2,8}:")?,
            work_label: compile("<<measure-work-label>>")?,
        })
    }

    /// Cuts the work's field where measures begin under no heading that the reader knows.
    fn split(&self, text: &str, field: Field) -> Vec<Field> {
        if field.role != FieldRole::Work {
            return vec![field];
        }
        let (mut start, mut first) = (field.value.start, None);
        for written in field.value.slice(text).split('\n') {
            let line = fold(written);
            if first.as_deref().is_some_and(|first| self.is_measure(&line, first)) {
                let (heading, value) = (Span::new(start, start), Span::new(start, field.value.end));
                let work = Field { value: Span::new(field.value.start, start), ..field };
                return vec![work, Field { role: FieldRole::Measures, heading, value }];
            }
            start += written.chars().count() + 1;
            first = first.or(Some(line).filter(|line| !line.trim().is_empty()));
        }
        vec![field]
    }

    /// If the `first` task has a label, labels are how this ticket lists its tasks.
    fn is_measure(&self, line: &str, first: &str) -> bool {
        let label = self.label.find(line).filter(|_| !first.contains(':'));
        self.step.is_match(line) || label.is_some_and(|label| !self.work_label.is_match(label.as_str()))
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
