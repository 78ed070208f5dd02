//! Word 97–2003 and WPS files. The library leaves out their deleted and hidden text.

mod binary;
mod labels;
mod lists;

use std::io::Cursor;

use office_oxide::doc::DocError;
use office_oxide::ir::{Element, InlineContent, List, TableRow, VerticalAlign};
use office_oxide::{Document, DocumentFormat, OfficeError};

use self::labels::Labels;
use super::symbols::raised;
use super::{Block, has_password, plain_text};
use crate::Problem;

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Block>, Problem> {
    let document = match Document::from_reader(Cursor::new(bytes.to_vec()), DocumentFormat::Doc) {
        Err(OfficeError::Doc(DocError::Encrypted)) => return Err(has_password()),
        opened => opened.map_err(Problem::damaged)?,
    };
    let word = document.as_doc().ok_or_else(|| Problem::damaged("not a Word file"))?;
    if !word.text_complete() {
        return Err(Problem::damaged("part of its text is missing"));
    }
    let mut labels = Labels::read(bytes).unwrap_or_default();
    Ok(document.to_ir().sections.iter().flat_map(|section| blocks(&section.elements, &mut labels)).collect())
}

fn blocks(elements: &[Element], labels: &mut Labels) -> Vec<Block> {
    let mut found = Vec::new();
    for element in elements {
        match element {
            Element::Heading(heading) => found.push(Block::Paragraph(labels.label(words(&heading.content)))),
            Element::Paragraph(paragraph) => found.push(Block::Paragraph(labels.label(words(&paragraph.content)))),
            Element::Table(table) => {
                found.push(Block::Table(table.rows.iter().map(|row| cells(row, labels)).collect()))
            }
            Element::List(list) => found.extend(items(list, labels)),
            // Its text is not part of the main one.
            Element::TextBox(frame) => found.extend(blocks(&frame.content, &mut Labels::default())),
            _ => {}
        }
    }
    found
}

fn cells(row: &TableRow, labels: &mut Labels) -> Vec<String> {
    row.cells.iter().map(|cell| plain_text(&blocks(&cell.content, labels))).collect()
}

fn items(list: &List, labels: &mut Labels) -> Vec<Block> {
    let mut found = Vec::new();
    for item in &list.items {
        found.extend(blocks(&item.content, labels));
        found.extend(item.nested.iter().flat_map(|nested| items(nested, labels)));
    }
    found
}

fn words(content: &[InlineContent]) -> String {
    let mut text = String::new();
    for part in content {
        match part {
            InlineContent::Text(run) if run.strikethrough => {}
            InlineContent::Text(run) if run.vertical_align == Some(VerticalAlign::Superscript) => {
                text.extend(run.text.chars().map(raised));
            }
            InlineContent::Text(run) => text.push_str(&run.text),
            InlineContent::LineBreak => text.push('\n'),
            _ => {}
        }
    }
    text
}
