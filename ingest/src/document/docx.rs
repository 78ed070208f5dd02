//! The body of a Word file, as it reads with every tracked change accepted.

use std::io::BufReader;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::Event;

use crate::{Problem, Source};

/// Deleted and moved-away text, the second copy of a text box, former properties, tab stops and phonetic guides.
const SKIPPED: [&str; 7] = ["del", "moveFrom", "Fallback", "rPrChange", "pPrChange", "tabs", "rt"];

pub(super) fn read(source: &Source) -> Result<String, Problem> {
    let mut archive = source.archive()?;
    let part = archive.by_name("word/document.xml").map_err(Problem::damaged)?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(part));
    let (mut text, mut buffer, mut skipped) = (String::new(), Vec::new(), Vec::new());
    let (mut in_text, mut in_row_properties, mut mark_deleted) = (false, false, false);
    // Where each open table row began, and whether it is a tracked deletion.
    let mut rows = Vec::new();
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(Problem::damaged)? {
            Event::Start(element) => match element.local_name().as_ref() {
                "t" => in_text = true,
                "tr" => rows.push((text.len(), false)),
                "trPr" => in_row_properties = true,
                name if SKIPPED.contains(&name) => {
                    reader.read_to_end_into(element.name(), &mut skipped).map_err(Problem::damaged)?;
                }
                _ => {}
            },
            Event::Empty(element) => match element.local_name().as_ref() {
                "tab" => text.push('\t'),
                "br" | "cr" | "p" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                "del" if in_row_properties => rows.last_mut().into_iter().for_each(|row| row.1 = true),
                "del" | "moveFrom" => mark_deleted = true,
                _ => {}
            },
            Event::End(element) => match element.local_name().as_ref() {
                "t" => in_text = false,
                "trPr" => in_row_properties = false,
                "p" if !std::mem::take(&mut mark_deleted) => text.push('\n'),
                "tc" => end_with(&mut text, '\t', rows.last().map_or(0, |row| row.0)),
                "tr" => match rows.pop() {
                    Some((start, true)) => text.truncate(start),
                    row => end_with(&mut text, '\n', row.map_or(0, |row| row.0)),
                },
                _ => {}
            },
            Event::Text(run) if in_text => text.push_str(&run.xml10_content()),
            Event::GeneralRef(entity) if in_text => match entity.resolve_char_ref().map_err(Problem::damaged)? {
                Some(character) => text.push(character),
                None => text.push_str(resolve_predefined_entity(&entity).unwrap_or_default()),
            },
            Event::Eof => return Ok(text),
            _ => {}
        }
    }
}

/// Puts `end` in place of the break that closed the last paragraph or cell of the row that began at `row_start`.
fn end_with(text: &mut String, end: char, row_start: usize) {
    if text.len() > row_start && text.ends_with(['\n', '\t']) {
        text.pop();
    }
    text.push(end);
}
