//! Reports, tickets and regulations, as paragraphs and tables or as plain text.

mod convert;
mod doc;
mod docx;
mod html;
mod markdown;
mod numbering;
mod pdf;
mod symbols;

use tailboard_text::message;

use crate::source::{OLE_MAGIC, ZIP_MAGIC, extension};
use crate::{Error, Problem, Source, limits};

/// A part of a document, in reading order.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Block {
    /// With its automatic number, if it has one.
    Paragraph(String),
    /// Rows of cells. A cell's paragraphs are on lines of their own, and a merged cell is given once.
    Table(Vec<Vec<String>>),
}

/// Whether a file's name is that of a report rather than a table.
pub fn is_document(name: &str) -> bool {
    matches!(
        extension(name).as_str(),
        "txt" | "text" | "md" | "markdown" | "docx" | "pdf" | "doc" | "wps" | "rtf" | "odt"
    )
}

/// The text of a document, with one paragraph on each line. It is not yet masked.
///
/// A table's rows are lines with tabs between the cells.
pub fn read_document(source: &Source) -> Result<String, Error> {
    Ok(plain_text(&read_blocks(source)?).trim_end().to_owned())
}

/// The paragraphs and tables of a text, Markdown, Word or PDF file. They are not yet masked.
pub fn read_blocks(source: &Source) -> Result<Vec<Block>, Error> {
    let read = || {
        let blocks = blocks(source)?;
        match plain_text(&blocks).trim_end().chars().count() {
            0 => Err(Problem::Empty),
            length if length > limits::DOCUMENT_CHARS => Err(too_long()),
            _ => Ok(blocks),
        }
    };
    read().map_err(|problem| problem.of(source.name()))
}

/// The content decides the format: office systems give web pages and RTF the name `.doc`.
fn blocks(source: &Source) -> Result<Vec<Block>, Problem> {
    let (bytes, extension) = (source.bytes(), source.extension());
    if bytes.starts_with(b"%PDF") || extension == "pdf" {
        Ok(tabbed_blocks(&pdf::read(bytes)?))
    } else if bytes.starts_with(OLE_MAGIC) {
        doc::read(bytes)
    } else if bytes.starts_with(b"{\\rtf") || extension == "odt" {
        docx::read(&convert::to_docx(source)?)
    } else if bytes.starts_with(ZIP_MAGIC) || extension == "docx" {
        docx::read(source)
    } else if matches!(extension.as_str(), "md" | "markdown") {
        Ok(tabbed_blocks(&markdown::plain(&source.decode()?)))
    } else {
        text_or_markup(&source.decode()?)
    }
}

fn text_or_markup(text: &str) -> Result<Vec<Block>, Problem> {
    let opening = text.trim_start().chars().take(4000).collect::<String>().to_lowercase();
    let has_tag = |tags: &[&str]| opening.starts_with('<') && tags.iter().any(|tag| opening.contains(tag));
    if has_tag(&["<w:worddocument", "<pkg:package"]) {
        docx::read_flat(text)
    } else if has_tag(&["<html", "<!doctype html", "<body", "<div", "<p>", "<p ", "<table"]) {
        Ok(html::read(text))
    } else if opening.starts_with("mime-version:") {
        Err(Problem::Unreadable(message!(
            "文件是或含有单文件网页（MHT），请用 Word 或 WPS 打开后另存为 DOCX",
            "it is or holds a single-file web page (MHT); open it in Word or WPS and save it as DOCX"
        )))
    } else {
        Ok(tabbed_blocks(text))
    }
}

/// Lines with a tab between words are the rows of a table, and other lines are paragraphs.
fn tabbed_blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    for line in text.split('\n') {
        let cells = || line.split('\t').map(str::to_owned).collect();
        match (line.trim().contains('\t'), blocks.last_mut()) {
            (true, Some(Block::Table(rows))) => rows.push(cells()),
            (true, _) => blocks.push(Block::Table(vec![cells()])),
            (false, _) => blocks.push(Block::Paragraph(line.to_owned())),
        }
    }
    blocks
}

fn plain_text(blocks: &[Block]) -> String {
    let mut lines = Vec::new();
    for block in blocks {
        match block {
            Block::Paragraph(text) => lines.push(text.clone()),
            Block::Table(rows) => lines.extend(rows.iter().map(|cells| cells.join("\t"))),
        }
    }
    lines.join("\n")
}

fn too_long() -> Problem {
    Problem::TooLarge(message!("每份报告 {} 字", "{} characters a report", limits::DOCUMENT_CHARS))
}

fn has_password() -> Problem {
    Problem::Unreadable(message!(
        "文件设有密码，请打开后另存一份不带密码的副本",
        "it has a password; open it and save a copy without one"
    ))
}
