//! The control measures of a document: a 作业指导书 with its table of hazards, or headings with measures under them.

use regex::Regex;
use tailboard_import::{Masked, Place};
use tailboard_ingest::Block;
use tailboard_text::{Folded, fold};

use super::procedures::{Measure, names_work};
use crate::{Reading, Result};

/// A longer line is no heading, and a longer cell no header.
const HEADING_CHARS: usize = 30;
const HEADER_CHARS: usize = 12;

/// The columns of a table of measures.
#[derive(Clone, Copy)]
struct Columns {
    work: Option<usize>,
    hazard: Option<usize>,
    measure: usize,
}

/// One pass over a document. A line is a paragraph or a table's row, counted from 1.
struct Document<'a> {
    reading: &'a Reading,
    file: String,
    title_words: Regex,
    work_header: Regex,
    hazard_header: Regex,
    measure_header: Regex,
    label: Regex,
    line: usize,
    /// The work that the title names, which holds for every table under it.
    title: Option<String>,
    /// The work that the last heading names; empty after a heading that names none.
    heading: String,
    /// The last heading that named work, whatever headings followed.
    last_named: Option<String>,
    in_tables: Vec<Measure>,
    in_paragraphs: Vec<Measure>,
}

/// The rows of a document's tables of measures. Only if it has no such table are its paragraphs taken for measures.
pub(super) fn measures_in(
    reading: &Reading,
    file: Masked<String>,
    blocks: &Masked<Vec<Block>>,
) -> Result<Vec<Measure>> {
    let cues = |template| reading.ontology.phrasebook.regex(template);
    let mut document = Document {
        reading,
        file: file.into_inner(),
        title_words: cues("<<procedure-title>>")?,
        work_header: cues("<<procedure-work>>")?,
        hazard_header: cues("<<procedure-hazard>>")?,
        measure_header: cues("<<procedure-measure>>")?,
        label: cues("<<procedure-label>>:?$")?,
        line: 0,
        title: None,
        heading: String::new(),
        last_named: None,
        in_tables: Vec::new(),
        in_paragraphs: Vec::new(),
    };
    for block in blocks.iter() {
        match block {
            Block::Paragraph(text) => text.split('\n').for_each(|line| document.paragraph(line.trim())),
            Block::Table(rows) => document.table(rows),
        }
    }
    Ok(if document.in_tables.is_empty() { document.in_paragraphs } else { document.in_tables })
}

impl Document<'_> {
    fn paragraph(&mut self, line: &str) {
        self.line += 1;
        let is_short =
            line.chars().count() <= HEADING_CHARS && !line.contains(['。', '；', '，']) && !line.ends_with(['.', ';']);
        if line.is_empty() {
            return;
        }
        if !is_short {
            self.in_paragraphs.push(self.measure(&self.heading, "", line));
        } else if let Some(work) = self.work_of_title(line) {
            // On a cover, the work may have a line of its own above the word 作业指导书.
            self.title = Some(work)
                .filter(|work| names_work(self.reading, work))
                .or(self.title.take())
                .or(self.last_named.clone());
            self.heading = self.title.clone().unwrap_or_default();
        } else if names_work(self.reading, line) {
            self.heading = line.trim_end_matches(['：', ':']).to_owned();
            self.last_named = Some(self.heading.clone());
        } else if !self.label.is_match(&fold(line)) {
            // Measures under a heading that is not understood must not pass for the last one's.
            self.heading.clear();
        }
    }

    /// What stands before the word 作业指导书, if the line has it.
    fn work_of_title(&self, line: &str) -> Option<String> {
        let folded = Folded::new(line);
        let start = folded.span(self.title_words.find(folded.as_str())?.range()).start;
        Some(String::from_iter(line.chars().take(start)).trim_matches(['《', ' ', '　']).to_owned())
    }

    fn table(&mut self, rows: &[Vec<String>]) {
        let (mut columns, mut work, mut hazard) = (None, String::new(), String::new());
        for cells in rows {
            self.line += 1;
            let cells: Vec<_> = cells.iter().map(|cell| cell.trim().to_owned()).collect();
            if let Some(header) = self.columns(&cells) {
                columns = Some(header);
            } else if let Some(Columns { work: work_at, hazard: hazard_at, measure }) = columns {
                let cell = |at: Option<usize>| cells.get(at?).filter(|cell| !cell.is_empty());
                // A cell that is merged down is written in its first row only.
                work = cell(work_at).cloned().unwrap_or(work);
                hazard = cell(hazard_at).cloned().unwrap_or(hazard);
                if let Some(text) = cell(Some(measure)) {
                    self.in_tables.push(self.measure(&self.subject(&work), &hazard, text));
                }
            } else if let Some(at) = cells.iter().position(|cell| self.is_header(&self.work_header, cell)) {
                self.title =
                    cells.get(at + 1).filter(|work| names_work(self.reading, work)).cloned().or(self.title.take());
            }
        }
    }

    fn is_header(&self, words: &Regex, cell: &str) -> bool {
        let cell = fold(cell);
        cell.chars().count() <= HEADER_CHARS && !cell.contains(['。', ',', ';']) && words.is_match(&cell)
    }

    /// The columns that a row heads, if it is the header of a table of measures.
    fn columns(&self, cells: &[String]) -> Option<Columns> {
        let measure = cells.iter().rposition(|cell| self.is_header(&self.measure_header, cell))?;
        let before = |words| cells[..measure].iter().rposition(|cell| self.is_header(words, cell));
        let (work, hazard) = (before(&self.work_header), before(&self.hazard_header));
        work.or(hazard).map(|_| Columns { work, hazard, measure })
    }

    /// The work that a row is for. Under a title, a row's own 作业内容 is only a step of that work.
    fn subject(&self, own: &str) -> String {
        let stem = self.file.rsplit_once('.').map_or(&*self.file, |(stem, _)| stem);
        let by_file = self.work_of_title(stem).filter(|work| names_work(self.reading, work));
        let own = Some(own.to_owned()).filter(|own| !own.is_empty());
        self.title.clone().or(by_file).or(own).or(self.last_named.clone()).unwrap_or_default()
    }

    fn measure(&self, work: &str, hazard: &str, text: &str) -> Measure {
        Measure {
            place: Place { file: self.file.clone(), row: self.line },
            station: String::new(),
            work: work.to_owned(),
            hazard: hazard.to_owned(),
            text: text.to_owned(),
        }
    }
}
