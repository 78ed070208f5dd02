//! The rows of a grading table, each read whole as one rule, and the notes under it.

use std::sync::Arc;

use itertools::Itertools;
use regex::Regex;
use tailboard_ingest::{Mapping, Row, Table};
use tailboard_ontology::{GradingRule, Kind, Label, Scale};
use tailboard_text::{fold, message};

use super::level_clauses::LevelClauses;
use super::rule_columns::Columns;
use super::voltage_cell::voltages_of_cell;
use crate::{Reading, Result};

/// What one sheet holds.
#[derive(Default)]
pub(super) struct SheetRows {
    /// Each with its row's number. They have no IRI yet, and only such a code and origin as their cells give.
    pub rules: Vec<(usize, GradingRule)>,
    /// Each with the reason.
    pub rejected: Vec<(Row, String)>,
    /// The notes under the table, each with its row's number.
    pub notes: Vec<(usize, String)>,
}

/// The words of cells that are no wording, compiled.
struct CellMarks {
    blank: Regex,
    note_label: Regex,
    signature: Regex,
    section: Regex,
}

impl CellMarks {
    fn of(reading: &Reading) -> Result<Arc<Self>> {
        let phrasebook = &reading.ontology.phrasebook;
        reading.cached_for_ontology("", || {
            Ok(Self {
                blank: phrasebook.regex("^<<table-blank>>$")?,
                note_label: phrasebook.regex("^<<table-note-label>>")?,
                signature: phrasebook.regex("^<<table-signature>>")?,
                section: phrasebook.regex("^<<table-section>>")?,
            })
        })
    }
}

struct SheetReader<'a> {
    reading: &'a Reading,
    scale: &'a Scale,
    table: &'a Table,
    columns: Columns,
    marks: Arc<CellMarks>,
}

/// Reads a sheet. A row is rejected only for its level, for its voltage cell, or for having no wording at all.
pub(super) fn read_sheet(reading: &Reading, scale: &Scale, table: &Table, mapping: &Mapping) -> Result<SheetRows> {
    let columns = Columns::new(&reading.ontology.phrasebook, table, mapping)?;
    let reader = SheetReader { reading, scale, table, columns, marks: CellMarks::of(reading)? };
    let (rows, under) = table.rows.split_at(reader.first_note()?);
    let mut sheet = SheetRows { notes: reader.notes_under(under), ..SheetRows::default() };
    let (mut above, mut section) = (None, None);
    for written in rows {
        if let Some(heading) = reader.section_heading(written) {
            (above, section) = (None, Some(Arc::from(heading)));
            continue;
        }
        let row =
            Row { section: written.section.clone().or(section.clone()), ..reader.filled(written, above.as_ref()) };
        let wording = reader.wording(&row, written);
        match reader.rule(&row, &wording)? {
            Ok(rule) => sheet.rules.push((row.number, rule)),
            Err(reason) => sheet.rejected.push((row.clone(), reason)),
        }
        above = Some(row);
    }
    Ok(sheet)
}

/// The different texts of a row, which in a line across the table are one or two.
fn texts(row: &Row) -> impl Iterator<Item = &str> {
    row.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty()).dedup()
}

impl SheetReader<'_> {
    fn has_level(&self, row: &Row) -> bool {
        !self.table.get(row, "level").is_empty() && texts(row).count() > 1
    }

    /// Where the rows end and the notes begin. A last row that only lacks its level is no note, and must be rejected.
    fn first_note(&self) -> Result<usize> {
        let (rows, clauses) = (&self.table.rows, LevelClauses::of(self.reading)?);
        let unlevelled = rows.iter().rposition(|row| self.has_level(row)).map_or(0, |last| last + 1);
        let is_note = |row: &Row| {
            let line = texts(row).join(" ");
            self.marks.note_label.is_match(&fold(&line)) || texts(row).count() == 1 && !clauses.find(&line).is_empty()
        };
        Ok((unlevelled..rows.len()).find(|&at| is_note(&rows[at])).unwrap_or(rows.len()))
    }

    fn notes_under(&self, under: &[Row]) -> Vec<(usize, String)> {
        let lines = under.iter().map(|row| (row.number, texts(row).join(" "))).chain(self.table.notes.iter().cloned());
        let says_something = |(_, line): &(usize, String)| {
            let line = fold(line);
            !self.marks.signature.is_match(&line) && !self.marks.note_label.replace(&line, "").is_empty()
        };
        lines.filter(says_something).sorted().collect()
    }

    /// A heading across a table whose file cannot merge cells: 一、变电专业.
    fn section_heading<'r>(&self, row: &'r Row) -> Option<&'r str> {
        let text = texts(row).exactly_one().ok()?;
        let is_ahead_of_the_work = row.cells[0] == text && !self.columns.wording.contains(&0);
        let is_worded = text.contains(char::is_alphabetic) && self.table.fields["level"] != 0;
        (self.marks.section.is_match(&fold(text)) || is_ahead_of_the_work && is_worded).then_some(text)
    }

    /// The row with the headings that it leaves blank under the same outer headings.
    fn filled(&self, written: &Row, above: Option<&Row>) -> Row {
        let mut row = written.clone();
        let Some(above) = above else { return row };
        for &column in self.columns.headings.iter().filter(|&column| Some(column) < self.columns.wording.first()) {
            if row.cells[column].is_empty() {
                row.cells[column].clone_from(&above.cells[column]);
            } else if row.cells[column] != above.cells[column] {
                break;
            }
        }
        row
    }

    /// A cell, with the usual ways of leaving one blank taken as blank.
    fn meant<'c>(&self, cell: &'c str) -> &'c str {
        if self.marks.blank.is_match(&fold(cell)) || !cell.contains(char::is_alphanumeric) { "" } else { cell }
    }

    fn cells<'r>(&self, row: &'r Row, columns: &[usize]) -> Vec<&'r str> {
        columns.iter().map(|&column| self.meant(&row.cells[column])).filter(|cell| !cell.is_empty()).collect()
    }

    /// The work as the row words it. A row with only a 作业项目 of its own, or only a mode, is for all such work.
    ///
    /// A wider heading will not do: a wording that was left out by mistake would give its level to a whole trade.
    fn wording(&self, row: &Row, written: &Row) -> String {
        let worded = self.cells(row, &self.columns.wording).join(" ");
        let item = self.table.get(written, "item");
        let is_in_parts = self.table.fields.get("equipment") == self.columns.wording.first();
        let mode = if is_in_parts { self.table.get(row, "mode") } else { "" };
        [worded.as_str(), mode, item].into_iter().find(|cell| !self.meant(cell).is_empty()).unwrap_or("").to_owned()
    }

    /// The row's rule, or the reason for rejecting it.
    fn rule(&self, row: &Row, wording: &str) -> Result<Result<GradingRule, String>> {
        let cell = |field| self.meant(self.table.get(row, field));
        let Some(level) = self.scale.read_cell(self.table.get(row, "level")) else {
            return Ok(Err(self.no_level(self.table.get(row, "level"))));
        };
        let Some(voltages) = voltages_of_cell(self.reading, cell("voltage"))? else {
            return Ok(Err(message!("{} 不是电压", "{} is not a voltage", cell("voltage"))));
        };
        if wording.is_empty() {
            return Ok(Err(message!("没有作业内容", "it does not say what the work is")));
        }
        let mut notes = self.cells(row, &self.columns.notes).into_iter().map(str::to_owned).collect_vec();
        let clauses = LevelClauses::of(self.reading)?;
        let noted_modes =
            notes.iter().filter(|note| clauses.find(note).is_empty()).find_map(|note| modes_named(self.reading, note));
        notes
            .extend(self.cells(row, &self.columns.exceptions).into_iter().map(|cell| as_exclusion(self.reading, cell)));
        // A mode or a place that the vocabulary lacks sets no condition, and stays with the row as a note.
        let [modes, positions] = [("mode", Kind::Mode), ("position", Kind::Place)].map(|(field, kind)| {
            let terms = terms_listed(self.reading, cell(field), kind);
            notes.extend(terms.is_none().then(|| cell(field).to_owned()));
            terms.unwrap_or_default()
        });
        let headings = row.section.as_deref().into_iter().chain(self.cells(row, &self.columns.headings));
        let other = |&column: &usize| (self.table.columns[column].clone(), row.cells[column].clone());
        Ok(Ok(GradingRule {
            code: cell("code").to_owned(),
            label: Label::same(wording),
            example: !cell("example").is_empty(),
            origin: Some(cell("origin").to_owned()).filter(|origin| !origin.is_empty()),
            row: Some(row.number),
            headings: headings.map(|heading| heading.replace(['\r', '\n'], "")).collect(),
            notes: notes.into_iter().sorted().dedup().collect(),
            other_cells: self.columns.others.iter().map(other).filter(|(_, cell)| !cell.is_empty()).collect(),
            level: level.iri.clone(),
            voltages,
            modes: if modes.is_empty() { noted_modes.unwrap_or_default() } else { modes },
            positions,
            ..GradingRule::default()
        }))
    }

    fn no_level(&self, cell: &str) -> String {
        let levels = self.scale.levels.iter().map(|level| &level.name).join(", ");
        match cell {
            "" => message!("没有等级", "it has no level"),
            _ => message!("{cell} 不是 {levels} 中的等级", "{cell} is not one of the levels {levels}"),
        }
    }
}

/// An exception as a note that says so itself: 母差保护 becomes 不含母差保护.
pub(super) fn as_exclusion(reading: &Reading, cell: &str) -> String {
    let mut cues = reading.ontology.phrasebook.cues("table-exclusion");
    let says_so = cues.clone().flat_map(|cue| &cue.words).any(|word| cell.contains(word));
    format!("{}{cell}", cues.find_map(|cue| cue.means.as_deref()).filter(|_| !says_so).unwrap_or_default())
}

/// The IRIs of the terms that a cell lists, unless it holds anything but terms of that kind.
fn terms_listed(reading: &Reading, cell: &str, kind: Kind) -> Option<Vec<String>> {
    let mut iris = Vec::new();
    for item in cell.split(['、', '/', '，', ',', '；', ';', '\n']).map(str::trim).filter(|item| !item.is_empty()) {
        match reading.ontology.vocabulary.named(item).filter(|term| term.kind == kind) {
            Some(term) => iris.push(term.iri.clone()),
            None if kind == Kind::Mode => iris.extend(modes_named(reading, item)?),
            None => return None,
        }
    }
    Some(iris.into_iter().sorted().dedup().collect())
}

/// The working modes that some words name, if they name nothing else.
pub(super) fn modes_named(reading: &Reading, words: &str) -> Option<Vec<String>> {
    let tasks = reading.reader.tasks(words);
    let modes = tasks.iter().flat_map(|task| &task.modes).map(|word| word.term.iri.clone()).sorted().dedup();
    let names_no_more = tasks.iter().all(|task| {
        task.acts.is_empty() && task.equipment.is_empty() && task.voltages.is_empty() && task.unread.is_empty()
    });
    Some(modes.collect_vec()).filter(|modes| names_no_more && !modes.is_empty())
}
