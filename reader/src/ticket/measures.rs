//! Quantities with what they measure: the 4米 of 坑深4米 is a depth, and says nothing of a height.

use tailboard_text::{Folded, Quantity, Span, quantities};

use crate::Reader;

/// How many characters ahead of a quantity its dimension may be named.
const REACH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measure<'a> {
    pub quantity: Quantity,
    /// What a `ticket-dimension` cue means, such as "depth".
    pub dimension: Option<&'a str>,
}

impl Reader {
    /// The measures of a text. 大于10m、小于100m is one.
    pub fn measures(&self, text: &Folded) -> Vec<Measure<'_>> {
        let mut found: Vec<Measure<'_>> = Vec::new();
        for quantity in quantities(text) {
            let read_to = found.last().map_or(0, |last| last.quantity.span.end);
            let gap = text.slice(Span::new(read_to, quantity.span.start));
            match found.last_mut() {
                Some(last) if gap.chars().count() <= 1 && closes(&last.quantity, &quantity) => {
                    (last.quantity.max, last.quantity.span.end) = (quantity.max, quantity.span.end);
                }
                _ => {
                    let dimension =
                        (quantity.unit == "m").then(|| self.dimension(text, quantity.span, read_to)).flatten();
                    found.push(Measure { quantity, dimension });
                }
            }
        }
        found
    }

    /// The dimension that is named last in the clause before a length, or else straight after it: 3米深.
    fn dimension(&self, text: &Folded, length: Span, read_to: usize) -> Option<&str> {
        let before = text.slice(Span::new(length.start.saturating_sub(REACH).max(read_to), length.start));
        let before = before.rsplit([',', ';', '。']).next().unwrap_or(before);
        let after = text.slice(Span::new(length.end, length.end + 2));
        let cues = &self.ticket_cues.dimensions;
        let named_before = cues.iter().filter_map(|cue| Some((cue.pattern.find_iter(before).last()?.end(), cue)));
        let named_after = || cues.iter().find(|cue| cue.pattern.find(after).is_some_and(|word| word.start() == 0));
        named_before.max_by_key(|(end, _)| *end).map(|(_, cue)| cue).or_else(named_after)?.means.as_deref()
    }
}

/// Whether `upper` is the upper bound of the range that `lower` opens.
fn closes(lower: &Quantity, upper: &Quantity) -> bool {
    lower.unit == upper.unit && lower.max.is_infinite() && upper.min.is_infinite() && lower.min < upper.max
}
