//! An import's report, for people.

use tailboard_safety::import::{ImportReport, MisgradedRow, RowChange, RowReading};

use crate::commands::ontology;
use crate::output::{shortened, table};

/// How many rejections and overwrites are listed outside a dry run.
const LISTED: usize = 20;
/// How many characters of a value are shown.
const SHOWN: usize = 120;
const NEW_WORDS_SHOWN: usize = 40;

pub(super) fn readable(report: &ImportReport) -> String {
    let mut parts = if report.dry_run { preview(report) } else { Vec::new() };
    parts
        .extend((!report.read.is_empty()).then(|| table(&["row", "text", "read as", ""], report.read.iter().map(row))));
    parts.extend(Some(trial(report).join("\n")).filter(|lines| !lines.is_empty()));
    let most = if report.dry_run { usize::MAX } else { LISTED };
    let overwrites = report.overwritten.iter().map(|overwrite| {
        let place = overwrite.file.as_ref().zip(overwrite.row).map(|(file, row)| format!("{file}, row {row}"));
        format!("{}: {}", place.as_ref().unwrap_or(&overwrite.record), shortened(&overwrite.changes.join("; "), SHOWN))
    });
    let rejections = report.rejected.iter().map(|row| format!("{}, row {}: {}", row.file, row.row, row.reason));
    parts.extend(list("Overwritten:", overwrites.collect(), most));
    parts.extend(list("Rejected:", rejections.collect(), most));
    parts.extend(list("Files not loaded:", report.skipped.iter().map(ToString::to_string).collect(), most));
    parts.extend((!report.scale.is_empty()).then(|| format!("Levels, most severe first: {}", report.scale.join(", "))));
    parts.extend(report.replaced.iter().map(|id| format!("It takes the place of import {id}, until it is undone.")));
    let ImportReport { added, unchanged, updated, .. } = report;
    let counts = format!("{added} added, {unchanged} unchanged, {updated} updated, {} rejected", report.rejected.len());
    parts.push(super::outcome(report.id, report.dry_run, &counts));
    parts.join("\n\n")
}

/// How each table's columns are read, and the first records.
fn preview(report: &ImportReport) -> Vec<String> {
    let mut parts = Vec::new();
    for mapping in &report.tables {
        let columns = mapping.columns.iter().map(|column| [column.column.clone(), column.read_as.clone()]);
        parts.push(format!("{}: {} rows\n{}", mapping.place, mapping.rows, table(&["column", "read as"], columns)));
    }
    for record in &report.first_records {
        let values = record.values.iter().map(|value| [value.name.clone(), shortened(&value.value, SHOWN)]);
        parts.push(table(&[&record.row.map_or("report".into(), |row| format!("row {row}")), ""], values));
    }
    parts
}

fn row(row: &RowReading) -> [String; 4] {
    let change = match &row.was {
        Some(was) => format!("changed from {was}"),
        None if row.change == RowChange::New => "new".to_owned(),
        None => String::new(),
    };
    [row.row.to_string(), row.text.clone(), row.read_as.join("\n"), change]
}

/// Up to `most` lines under a heading; none without lines.
fn list(heading: &str, mut lines: Vec<String>, most: usize) -> Option<String> {
    if lines.len() > most {
        let more = lines.split_off(most).len();
        lines.push(format!("and {more} more, which --json lists"));
    }
    (!lines.is_empty()).then(|| format!("{heading}\n  {}", lines.join("\n  ")))
}

/// What rules, terms or causes do to the ontology and to grades.
fn trial(report: &ImportReport) -> Vec<String> {
    let mut lines: Vec<_> = report.notes.iter().map(|note| format!("Note under the table: {note}")).collect();
    lines.extend(report.removed.iter().map(|rule| format!("No longer in the table: {rule}")));
    for MisgradedRow { row, text, level, graded, .. } in &report.misgraded {
        let graded = graded.as_deref().unwrap_or("no level");
        lines.push(format!("Row {row} is level {level}, but its own wording gets {graded}: {text}"));
    }
    if !report.diff.changes.is_empty() {
        lines.push(ontology::changes(&report.diff).trim_end().to_owned());
    } else if !report.diff.jobs.is_empty() {
        lines.push(ontology::moved_jobs(&report.diff.jobs));
    }
    if !report.new_words.is_empty() {
        let commonest: Vec<_> = report.new_words.iter().take(NEW_WORDS_SHOWN).map(|new| new.word.as_str()).collect();
        let count = report.new_words.len();
        lines.push(format!(
            "Words that the vocabulary lacks ({count}; --new-words FILE lists all): {}",
            commonest.join("、")
        ));
    }
    lines
}
