//! Keeping the approved wordings in step with the overrulings that approve them.

use oxrdf::{NamedNode, QuadRef};
use tailboard_ontology::ns::record;

use super::{Overruling, OverrulingState};
use crate::commit::Edit;
use crate::grade::wordings::APPROVED;
use crate::graphs;
use crate::records::json_literal;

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
