//! A pasted work ticket as a form: its headings are fields, and only some fields say what the work is.

use tailboard_text::{Span, fold_char, sentences};

use crate::Reader;

/// What a form's field holds.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum FieldRole {
    Work,
    /// The station, line or device.
    Place,
    /// The voltage or the working mode.
    Condition,
    /// Safety measures, warnings and the extent of the outage.
    Measures,
    /// What stays live nearby.
    LiveParts,
    /// Who and when, and the form's title.
    Particulars,
}

impl FieldRole {
    fn named(name: Option<&str>) -> Self {
        match name {
            Some("work") => Self::Work,
            Some("place") => Self::Place,
            Some("condition") => Self::Condition,
            Some("measures") => Self::Measures,
            Some("live-parts") => Self::LiveParts,
            _ => Self::Particulars,
        }
    }
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Field {
    pub role: FieldRole,
    /// With its number and its colon.
    pub heading: Span,
    pub value: Span,
}

/// The fields of a text, in order.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Form {
    pub fields: Vec<Field>,
}

impl Reader {
    /// The fields of a text that has any of a work ticket's headings.
    ///
    /// Where one field is the work, each runs to the next heading. Otherwise work may follow any field, which therefore
    /// ends with its sentence.
    pub fn form(&self, text: &str) -> Option<Form> {
        let chars: Vec<char> = text.chars().map(fold_char).collect();
        let headings = self.headings(&chars);
        let names_its_work = headings.iter().any(|&(role, _)| role == FieldRole::Work);
        let sentence_ends: Vec<usize> = sentences(text).iter().map(|sentence| sentence.end).collect();
        let field = |(at, &(role, heading)): (usize, &(FieldRole, Span))| {
            let next = headings.get(at + 1).map_or(chars.len(), |(_, next)| next.start);
            let sentence_end = sentence_ends.get(sentence_ends.partition_point(|&end| end <= heading.end));
            let end = match sentence_end {
                Some(&end) if !names_its_work && chars[heading.end - 1] == ':' => end.min(next),
                _ if !names_its_work && role == FieldRole::Particulars => heading.end,
                _ => next,
            };
            Field { role, heading, value: Span::new(heading.end, end) }
        };
        (!headings.is_empty()).then(|| Form { fields: headings.iter().enumerate().map(field).collect() })
    }

    /// Headings end a run of words that a colon follows, or fill their whole line as those of a table do.
    fn headings(&self, chars: &[char]) -> Vec<(FieldRole, Span)> {
        let (mut found, mut start) = (Vec::new(), 0);
        for line in chars.split(|&c| c == '\n') {
            let runs = runs(line, start);
            let headings: Vec<_> = runs.iter().map(|&run| self.heading_at_end(chars, run)).collect();
            let is_whole =
                |(heading, run): (&Option<(FieldRole, Span)>, &Span)| heading.is_some_and(|(_, at)| at == *run);
            let fills_line = headings.iter().zip(&runs).all(is_whole);
            for (role, heading) in headings.into_iter().flatten() {
                let blanks = chars[heading.end..].iter().take_while(|&&c| c == ' ').count();
                if chars.get(heading.end + blanks) == Some(&':') {
                    found.push((role, Span::new(heading.start, heading.end + blanks + 1)));
                } else if fills_line {
                    found.push((role, heading));
                }
            }
            start += line.len() + 1;
        }
        // One line that happens to read like a heading makes no form.
        if matches!(found[..], [(_, only)] if chars[only.end - 1] != ':') { Vec::new() } else { found }
    }

    /// The longest heading that ends a run of words.
    fn heading_at_end(&self, chars: &[char], run: Span) -> Option<(FieldRole, Span)> {
        const LONGEST: usize = 60;
        let words = String::from_iter(&chars[run.start.max(run.end.saturating_sub(LONGEST))..run.end]);
        if self.ticket_cues.form_title.is_match(&words) {
            return Some((FieldRole::Particulars, run));
        }
        let found = self.ticket_cues.form_headings.iter().filter_map(|cue| Some((cue.pattern.find(&words)?, cue)));
        let (heading, cue) = found.min_by_key(|(heading, _)| heading.start())?;
        let start = run.end - heading.as_str().chars().count();
        Some((FieldRole::named(cue.means.as_deref()), Span::new(start, run.end)))
    }
}

/// The stretches of a line, which begins at `start`, between blanks and stops.
fn runs(line: &[char], mut start: usize) -> Vec<Span> {
    let mut found = Vec::new();
    for run in line.split(|&c| c.is_whitespace() || ":;。,|".contains(c)) {
        found.extend((!run.is_empty()).then_some(Span::new(start, start + run.len())));
        start += run.len() + 1;
    }
    found
}

impl Form {
    pub fn values(&self, role: FieldRole) -> impl Iterator<Item = Span> {
        self.fields.iter().filter(move |field| field.role == role).map(|field| field.value)
    }

    /// The text with all that says nothing of the work as line breaks, character for character.
    pub(super) fn only_work(&self, text: &str) -> String {
        let mut chars: Vec<char> = text.chars().collect();
        for Field { role, heading, value } in &self.fields {
            chars[heading.start..heading.end].fill('\n');
            let value = &mut chars[value.start..value.end];
            match role {
                // In a table's row, the place heads the work.
                FieldRole::Work => value.iter_mut().filter(|c| **c == '\t').for_each(|c| *c = ':'),
                FieldRole::Place | FieldRole::Condition => {}
                _ => value.fill('\n'),
            }
        }
        chars.into_iter().collect()
    }
}
