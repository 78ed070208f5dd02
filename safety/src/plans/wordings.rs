//! Wordings that two accounts agreed fall under one row of the grading table, in whichever job they occur.

use itertools::Itertools;
use oxrdf::{NamedNode, NamedNodeRef, QuadRef};
use tailboard_kg::lexical_form;
use tailboard_ontology::ns::record;
use tailboard_text::fold;

use super::{Overruling, OverrulingState};
use crate::commit::Edit;
use crate::records::{from_json, json_literal};
use crate::{Reading, Result, graphs};

/// They are quads and not a side table, so that a change renews every index that was built from them.
const APPROVED: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("https://tailboard.example/history#approvedWording");

/// Each approved wording, with the IRI of its rule. Of several approvals of one wording the latest stands.
pub fn approved_wordings(reading: &Reading) -> Result<Vec<(String, String)>> {
    let graph = graphs::wordings();
    let approved: Vec<(u64, String, String)> =
        reading.graph(graph.as_ref()).map(|triple| from_json(lexical_form(triple.object))).try_collect()?;
    let latest_first = approved.into_iter().sorted().rev();
    Ok(latest_first.unique_by(|(_, wording, _)| fold(wording)).map(|(_, wording, rule)| (wording, rule)).collect())
}

/// Adds the wording of an overruling that is in force, and removes that of any other.
pub(super) fn update(edit: &mut Edit<'_>, held: &Overruling) {
    let Some(row) = &held.row else { return };
    let wording = match &held.grade.tasks[..] {
        tasks @ [_, _, ..] => &tasks[row.task].text,
        _ => &held.grade.text,
    };
    let subject = NamedNode::new_unchecked(format!("{}wording-{}", record::BASE, held.id));
    let (json, graph) = (json_literal(&(held.id, wording, &row.id)), graphs::wordings());
    let quad = QuadRef::new(&subject, APPROVED, &json, &graph);
    if held.state == OverrulingState::InForce { edit.insert(quad) } else { edit.remove(quad) }
}
