//! The notes under a grading table, such as 夜间作业提高一级.

use tailboard_ontology::Scale;
use tailboard_reader::Task;

use super::constraints::Facts;
use crate::grade::NoteOutcome;
use crate::grade::rules::level_clauses::LevelClauses;
use crate::{Reading, Result};

/// The rank that the table's notes raise a task's to, and what became of each note.
///
/// A note is applied only if it raises the level and the task states its condition. Lowering is a person's decision.
pub(in crate::grade) fn notes_for(
    reading: &Reading,
    scale: &Scale,
    task: &Task<'_>,
    rank: usize,
) -> Result<(usize, Vec<NoteOutcome>)> {
    let (mut raised, mut outcomes) = (rank, Vec::new());
    let facts = Facts::new(&reading.reader, task);
    for note in reading.ontology.table_notes.iter().filter(|note| note.scale == scale.iri) {
        let clauses = LevelClauses::of(reading)?.find(&note.wording);
        let stated = clauses.iter().filter(|clause| {
            reading
                .reader
                .listed_items(clause.condition.slice(&note.wording))
                .iter()
                .any(|words| facts.surely_is(words))
        });
        let severest =
            stated.filter_map(|clause| clause.level(scale, &scale.levels[rank])).map(|level| level.rank).min();
        raised = raised.min(severest.unwrap_or(rank));
        outcomes.push(NoteOutcome {
            text: note.wording.clone(),
            applied: severest.is_some_and(|severest| severest < rank),
        });
    }
    Ok((raised, outcomes))
}
