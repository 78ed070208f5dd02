//! Trying a grading table out before it is stored: on its own rows, on the stored jobs and against the vocabulary.

use std::cmp::Reverse;
use std::sync::Arc;

use async_graphql::SimpleObject;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_ingest::export::Sheet;
use tailboard_ontology::{GradingRule, Ontology, Scale};
use tailboard_text::{is_han, message};

use super::{KnowledgeImport, Place};
use crate::batch::Batch;
use crate::grade::GradingTable;
use crate::grade::grade_moves;
use crate::reading::ontology_graph_without;
use crate::{Reading, Result, graphs};

/// Fewer characters are a stray, and more are a phrase that no other text will repeat.
const WORD_LENGTHS: std::ops::RangeInclusive<usize> = 2..=8;

/// A row whose own wording, taken as a job, does not get the row's level.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct MisgradedRow {
    pub file: String,
    pub row: usize,
    /// The job that was graded.
    pub text: String,
    pub level: String,
    /// The level that it gets, if any.
    pub graded: Option<String>,
}

/// A word of a grading table that the vocabulary lacks.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct NewWord {
    pub word: String,
    /// How many rows have it.
    pub rows: usize,
}

impl KnowledgeImport {
    /// Notes what storing `batch`, which holds these rows on this scale, does to grades. Only a preview tries the jobs.
    pub(super) fn try_out(
        &mut self,
        reading: &Reading,
        batch: &Batch,
        scale: &Scale,
        rows: &[(&Place, GradingRule)],
        is_preview: bool,
    ) -> Result<()> {
        let draft = after_import(reading, batch, scale)?;
        let table = GradingTable::read(&draft)?;
        self.misgraded =
            rows.par_iter().filter_map(|(place, rule)| misgraded(&draft, &table, scale, place, rule)).collect();
        self.new_words = new_words(reading, rows);
        if is_preview {
            self.jobs = grade_moves(reading, &draft)?;
        }
        Ok(())
    }

    /// The new words as a sheet that `import terms` reads, once each word to keep has a kind or a broader term.
    pub fn new_words_sheet(&self) -> Sheet {
        let headers = [message!("术语", "term"), message!("类别", "kind"), message!("上位词", "broader")];
        let mut sheet = Sheet::new(message!("新词", "new words"), headers);
        self.new_words.iter().for_each(|new| sheet.push([new.word.as_str(), "", ""]));
        sheet
    }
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
