//! The stored jobs whose level would move under other rules or another vocabulary.

use itertools::Itertools;
use rayon::prelude::*;
use tailboard_import::GradeMove;
use tailboard_ontology::Level;
use tailboard_ontology::ns::tb;

use super::GradingTable;
use crate::records::RecordKind;
use crate::{Reading, Result};

/// The stored jobs to which the two readings' rules give different levels, those that become milder first.
pub(crate) fn grade_moves(before: &Reading, after: &Reading) -> Result<Vec<GradeMove>> {
    let (old, new) = ((GradingTable::read(before)?, before.scale()?), (GradingTable::read(after)?, after.scale()?));
    let jobs = before.records(RecordKind::Job);
    let moves = jobs.par_iter().filter_map(|&job| {
        let text = before.value(job, tb::TEXT)?;
        let [was, is] =
            [&old, &new].map(|(table, scale)| scale.and_then(|scale| scale.levels.get(table.floor_of(text)?)));
        let rank = |level: Option<&Level>| level.map_or(i64::from(u32::MAX), |level| level.rank as i64);
        // The old level is placed on the new scale, so that inserting a level moves no job.
        let was_now = was.map(|was| after.ontology.level(&was.iri).map_or(was, |(_, level)| level));
        let steps = rank(is) - rank(was_now);
        let name = |level: Option<&Level>| level.map(|level| level.name.clone());
        let given = before.value(job, tb::LEVEL).and_then(|iri| before.ontology.level(iri)).map(|(_, level)| level);
        (was.map(|level| &level.iri) != is.map(|level| &level.iri)).then(|| {
            let (record, milder) = (before.text(job).into(), steps > 0);
            (
                -steps,
                GradeMove { record, text: text.into(), given: name(given), before: name(was), after: name(is), milder },
            )
        })
    });
    let moves = moves
        .collect::<Vec<_>>()
        .into_iter()
        .sorted_by(|(a, first), (b, second)| (a, &first.text).cmp(&(b, &second.text)));
    Ok(moves.map(|(_, moved)| moved).collect())
}
