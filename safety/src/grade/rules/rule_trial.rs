//! Trying a grading table out before it is stored: on its own rows, on the stored jobs and against the vocabulary.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use tailboard_import::{Import, MisgradedRow, NewWord, Place};
use tailboard_ontology::{GradingRule, Ontology, Scale};
use tailboard_text::is_han;

use crate::batch::Batch;
use crate::grade::GradingTable;
use crate::grade::grade_moves;
use crate::reading::ontology_graph_without;
use crate::{Reading, Result, graphs};

/// Fewer characters are a stray, and more are a phrase that no other text will repeat.
const WORD_LENGTHS: std::ops::RangeInclusive<usize> = 2..=8;

/// Notes what storing the batch, which holds these rows on this scale, does to grades. Only a preview tries the jobs.
pub(super) fn try_out(import: &mut Import<'_>, scale: &Scale, rows: &[(&Place, GradingRule)]) -> Result<()> {
    let Import { reading, batch, report, options, .. } = import;
    let draft = after_import(reading, batch, scale)?;
    let table = GradingTable::read(&draft)?;
    report.misgraded =
        rows.par_iter().filter_map(|(place, rule)| misgraded(&draft, &table, scale, place, rule)).collect();
    report.new_words = new_words(reading, rows);
    if options.dry_run {
        report.diff.jobs = grade_moves(reading, &draft)?;
    }
    Ok(())
}

/// The reading with the ontology as it will be. It is only for calls that cache nothing by the ontology's version.
fn after_import(reading: &Reading, batch: &Batch, scale: &Scale) -> Result<Reading> {
    let imports = reading.imports()?;
    let leaving = batch.replaced(&imports).iter().map(|entry| graphs::knowledge(entry.id)).collect_vec();
    let mut graph = ontology_graph_without(&reading.snapshot, &leaving);
    graph.extend(&batch.knowledge);
    graph.extend(scale.triples().iter().filter(|_| scale.is_stated()));
    let draft =
        Reading { ontology: Arc::new(Ontology::from_graph(&graph)?), indexes: Arc::default(), ..reading.clone() };
    draft.assume_scale(scale)?;
    Ok(draft)
}

fn misgraded(
    reading: &Reading,
    table: &GradingTable,
    scale: &Scale,
    place: &Place,
    rule: &GradingRule,
) -> Option<MisgradedRow> {
    let rank = scale.levels.iter().position(|level| level.iri == rule.level)?;
    let text = job_of(reading, rule);
    let graded = table.floor_of(&text);
    // Rows under different headings often share their wording, and a job on such work names its heading.
    let under_heading = || table.floor_of(&format!("{}：{text}", rule.headings.last()?));
    (graded != Some(rank) && under_heading() != Some(rank)).then(|| MisgradedRow {
        file: place.file.clone(),
        row: place.row,
        level: scale.levels[rank].name.clone(),
        graded: graded.map(|rank| scale.levels[rank].name.clone()),
        text,
    })
}

/// A row's wording, with a voltage, a mode and a position that its other cells allow.
fn job_of(reading: &Reading, rule: &GradingRule) -> String {
    let voltage = rule.voltages.first().and_then(|band| band.min.or(band.max)).map(|voltage| voltage.to_string());
    let terms =
        [&rule.modes, &rule.positions].into_iter().filter_map(|iris| reading.ontology.vocabulary.get(iris.first()?));
    let wording = format!("{}{}", voltage.unwrap_or_default(), rule.label.zh);
    [wording.as_str()].into_iter().chain(terms.map(|term| term.label.zh.as_str())).join("，")
}

/// The words that the reader does not know, those of the most rows first.
fn new_words(reading: &Reading, rows: &[(&Place, GradingRule)]) -> Vec<NewWord> {
    let of_row = |(_, rule): &(&Place, GradingRule)| {
        let unread = reading.reader.tasks(&rule.label.zh).into_iter().flat_map(|task| task.unread);
        unread.filter(|word| word.chars().all(is_han) && WORD_LENGTHS.contains(&word.chars().count())).unique()
    };
    let counts = rows.iter().filter(|(_, rule)| !rule.example && rule.refines.is_none()).flat_map(of_row).counts();
    let words = counts.into_iter().map(|(word, rows)| NewWord { word, rows });
    words.sorted_by_cached_key(|new| (Reverse(new.rows), new.word.clone())).collect()
}
