//! Wordings that two accounts agreed fall under one row of the grading table, in whichever job they occur.

use itertools::Itertools;
use oxrdf::NamedNodeRef;
use tailboard_kg::lexical_form;
use tailboard_text::fold;

use crate::records::from_json;
use crate::{Reading, Result, graphs};

/// They are quads and not a side table, so that a change renews every index that was built from them.
pub const APPROVED: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("https://tailboard.example/history#approvedWording");

/// Each approved wording, with the IRI of its rule. Of several approvals of one wording the latest stands.
pub fn approved_wordings(reading: &Reading) -> Result<Vec<(String, String)>> {
    let graph = graphs::wordings();
    let approved: Vec<(u64, String, String)> =
        reading.graph(graph.as_ref()).map(|triple| from_json(lexical_form(triple.object))).try_collect()?;
    let latest_first = approved.into_iter().sorted().rev();
    Ok(latest_first.unique_by(|(_, wording, _)| fold(wording)).map(|(_, wording, rule)| (wording, rule)).collect())
}
