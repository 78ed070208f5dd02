//! Reading stored records again, with the present models and vocabulary.

use async_graphql::SimpleObject;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_kg::TermId;
use tailboard_text::Progress;

use crate::analyse::read_rows;
use crate::extract::TypicalMatcher;
use crate::records::{History, RecordKind};
use crate::{Actor, Reading, Result, Role, Workspace};

/// What reading again did.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Reextracted {
    pub records: usize,
    /// The records that read differently now, or were read by another model.
    pub changed: usize,
}

/// Reads every record of these kinds again, in one commit. People's decisions stay, and still outrank the models.
pub fn reextract(
    workspace: &Workspace,
    actor: &Actor,
    kinds: &[RecordKind],
    models: bool,
    progress: &dyn Progress,
) -> Result<Reextracted> {
    let reading = workspace.read(actor)?;
    reread(&reading, kinds.iter().unique().flat_map(|&kind| reading.records(kind)), models, progress)
}

pub(crate) fn reread(
    reading: &Reading,
    records: impl IntoIterator<Item = TermId>,
    models: bool,
    progress: &dyn Progress,
) -> Result<Reextracted> {
    reading.actor.require(Role::Editor)?;
    let mut histories = Vec::new();
    for record in records.into_iter().sorted().map(|record| reading.text(record)) {
        histories.push((record, History::load(reading, record)?));
    }
    let (mut records, mut changes) = (0, Vec::new());
    for kind in RecordKind::ALL {
        let rows = histories.iter().filter_map(|(record, history)| Some((*record, history, history.row()?)));
        let of_kind: Vec<_> = rows.filter(|(.., row)| row.kind == kind).collect();
        let found = read_rows(reading, &of_kind.iter().map(|&(.., row)| row).collect_vec(), models, progress)?;
        records += of_kind.len();
        for ((record, history, row), found) in of_kind.into_iter().zip(found) {
            let source = row.source_digest();
            if history.findings.get(&source) != Some(&found) {
                changes.push((record, source, found));
            }
        }
    }
    let changed = changes.len();
    if changed > 0 {
        reading.workspace.commit(&reading.actor, "read records again", |edit| {
            changes.into_iter().try_for_each(|(record, source, found)| {
                edit.update_record(record, |history| Ok(history.findings.insert(source, found))).map(drop)
            })
        })?;
    }
    Ok(Reextracted { records, changed })
}

/// Matches some violations to the typical violations again. It needs no models, and leaves their entities alone.
pub(crate) fn rematch(reading: &Reading, records: impl IntoIterator<Item = TermId>) -> Result<()> {
    let matcher = TypicalMatcher::of(reading)?;
    let rematch = |history: &mut History| {
        if let Some(row) = history.row().cloned() {
            let findings = history.findings.entry(row.source_digest()).or_default();
            (findings.typical, findings.behaviours) = Default::default();
            matcher.read(&row, findings);
        }
        Ok(())
    };
    reading.workspace.commit(&reading.actor, "match violations again", |edit| {
        records.into_iter().unique().try_for_each(|record| edit.update_record(reading.text(record), rematch))
    })
}
