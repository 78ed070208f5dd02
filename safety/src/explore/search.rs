//! Nodes by name, and records by their words.

use std::cmp::Reverse;

use itertools::Itertools;
use oxrdf::vocab::rdfs;
use tailboard_kg::{Column, Rows, TermId};
use tailboard_ontology::ns::{skos, tb};
use tailboard_text::fold;

use super::node::is_node;
use super::{GraphNode, MAX_NEIGHBOURS, devices};
use crate::extract::require_text;
use crate::query::{expand, matching, occurs};
use crate::{Error, Reading, Result};

/// Every name, synonym, code and cue of a node in any language, folded.
struct Names(Vec<(String, TermId)>);

/// The node with this IRI, then nodes whose name holds `words`, the closest first, then devices, then the latest
/// records that hold them.
pub fn search(reading: &Reading, words: &str, limit: usize) -> Result<Vec<GraphNode>> {
    require_text("search", words)?;
    if limit > MAX_NEIGHBOURS {
        return Err(Error::Invalid(format!("a search lists at most {MAX_NEIGHBOURS} nodes")));
    }
    let words = words.trim();
    let exact = expand(words).ok().and_then(|iri| reading.view.id(&iri));
    let is_in_graph = |&node: &TermId| {
        reading
            .view
            .triples(Some(node), None, None)
            .chain(reading.view.triples(None, None, Some(node)))
            .next()
            .is_some()
    };
    let exact = exact.filter(is_in_graph);

    let names = reading.index(|reading| {
        let properties = [skos::PREF_LABEL, skos::ALT_LABEL, skos::NOTATION, rdfs::LABEL, tb::CUE].into_iter();
        let pairs = properties.flat_map(|property| reading.pairs(property)).filter(|&(node, _)| is_node(reading, node));
        Ok(Names(pairs.map(|(node, name)| (fold(reading.text(name)), node)).collect()))
    })?;
    let folded = fold(words);
    let named = names.0.iter().filter(|(name, _)| occurs(name, &folded, None));
    let named = named.sorted_by_key(|(name, node)| (name.len(), reading.text(*node))).map(|&(_, node)| node);

    let records = latest(reading, matching(reading, words)?, limit).into_iter();
    // Neither kind of match crowds the other out.
    let named = named.chain(devices::matching(reading, words)?).unique().take(limit - records.len().min(limit / 2));
    let found = exact.into_iter().chain(named).chain(records).unique().take(limit);
    Ok(found.map(|node| GraphNode::of(reading, node)).collect())
}

/// The `limit` latest of some records, and those of one day by their IRIs.
fn latest(reading: &Reading, records: Vec<TermId>, limit: usize) -> Vec<TermId> {
    let mut rows = Rows::of(&reading.view, records);
    let dates = rows.join_optional(Column::SUBJECT, tb::DATE);
    let days = rows.values(dates).map(|date| Reverse(date.map(|date| reading.text(date))));
    let dated = days.zip(rows.values(Column::SUBJECT).flatten());
    let first = dated.k_smallest_by(limit, |a, b| a.0.cmp(&b.0).then_with(|| reading.text(a.1).cmp(reading.text(b.1))));
    first.map(|(_, record)| record).collect()
}
