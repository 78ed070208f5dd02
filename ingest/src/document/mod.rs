//! Reports, as plain text with one paragraph on each line.

mod convert;
mod docx;
mod markdown;
mod pdf;

use tailboard_text::message;

use crate::source::{OLE_MAGIC, ZIP_MAGIC, extension};
use crate::{Error, Problem, Source, limits};

/// Whether a file's name is that of a report rather than a table.
pub fn is_document(name: &str) -> bool {
    matches!(
        extension(name).as_str(),
        "txt" | "text" | "md" | "markdown" | "docx" | "pdf" | "doc" | "wps" | "rtf" | "odt"
    )
}

/// The text of a report in plain text, Markdown, DOCX or PDF, or in an older format that LibreOffice converts.
///
/// A table's rows are lines with tabs between the cells. The text is not yet masked.
pub fn read_document(source: &Source) -> Result<String, Error> {
    let read = || {
        let (bytes, extension) = (source.bytes(), source.extension());
        let text = if bytes.starts_with(b"%PDF") || extension == "pdf" {
            pdf::read(bytes)?
        } else if bytes.starts_with(OLE_MAGIC) || bytes.starts_with(b"{\\rtf") || extension == "odt" {
            docx::read(&convert::to_docx(source)?)?
        } else if bytes.starts_with(ZIP_MAGIC) || extension == "docx" {
            docx::read(source)?
        } else if matches!(extension.as_str(), "md" | "markdown") {
            markdown::plain(&source.decode()?)
        } else {
            source.decode()?
        };
        match text.trim_end() {
            "" => Err(Problem::Empty),
            text if text.chars().count() > limits::DOCUMENT_CHARS => {
                Err(Problem::TooLarge(message!("每份报告 {} 字", "{} characters a report", limits::DOCUMENT_CHARS)))
            }
            text => Ok(text.to_owned()),
        }
    };
    read().map_err(|problem| problem.of(source.name()))
}
