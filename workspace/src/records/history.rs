use std::collections::BTreeMap;

use oxrdf::{GraphNameRef, Literal, LiteralRef, NamedNodeRef, QuadRef};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;

use super::Findings;
use super::derive::current_triples;
use super::{Decision, Row, digest};
use crate::commit::Edit;
use crate::reading::triple;
use crate::{Error, Reading, Result, graphs};

const ROW: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("https://tailboard.example/history#row");
const PERSONAL: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("https://tailboard.example/history#personal");
const WORKERS: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("https://tailboard.example/history#workers");
const FINDINGS: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("https://tailboard.example/history#findings");
const DECISION: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("https://tailboard.example/history#decision");
const PIECES: [NamedNodeRef<'_>; 5] = [ROW, PERSONAL, WORKERS, FINDINGS, DECISION];

/// All that is known of one record.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// The row that each import supplied; the latest import's is current.
    pub rows: BTreeMap<u64, Row>,
    /// What was read from those rows, by their [`Row::source_digest`].
    pub findings: BTreeMap<String, Findings>,
    /// Oldest first.
    pub decisions: Vec<Decision>,
}

impl History {
    /// Empty for an unknown record. Personal details come only to an actor who may see them.
    pub fn load(reading: &Reading, record: &str) -> Result<Self> {
        let mut history = Self::default();
        let Some(node) = reading.node(record) else { return Ok(history) };
        let mut personal = Vec::new();
        for (property, json, graph) in stored(reading, node) {
            let import = || graphs::import_of(graph).unwrap_or_default();
            if property == ROW {
                history.rows.insert(import(), from_json(json)?);
            } else if property == PERSONAL || property == WORKERS {
                personal.push((import(), property, json));
            } else if property == FINDINGS {
                let (source, findings) = from_json(json)?;
                history.findings.insert(source, findings);
            } else {
                history.decisions.push(from_json(json)?);
            }
        }
        for (import, property, json) in personal {
            match history.rows.get_mut(&import) {
                Some(row) if property == WORKERS => row.workers = from_json(json)?,
                Some(row) => row.personal = from_json(json)?,
                None => {}
            }
        }
        history.decisions.sort_by_key(|decision| decision.at);
        Ok(history)
    }

    /// Whether a quad is a piece of some record's history.
    pub fn holds(quad: QuadRef<'_>) -> bool {
        PIECES.contains(&quad.predicate) || quad.graph_name == graphs::workers().as_ref().into()
    }

    /// The current version; none once every import that supplied the record is undone.
    pub fn row(&self) -> Option<&Row> {
        self.rows.values().next_back()
    }

    /// The current findings, with people's decisions applied.
    pub fn reviewed(&self) -> Findings {
        let Some(row) = self.row() else { return Findings::default() };
        let mut findings = self.findings.get(&row.source_digest()).cloned().unwrap_or_default();
        for decision in self.decisions.iter().filter(|decision| decision.text == digest(&row.text)) {
            findings.apply(decision);
        }
        findings
    }
}

/// The property, JSON and graph of each piece of a record's history. Users' own graphs cannot pose as history.
fn stored(reading: &Reading, record: TermId) -> impl Iterator<Item = (NamedNodeRef<'static>, &str, &str)> {
    PIECES.into_iter().flat_map(move |property| {
        let quads = reading.view.id(property).map(|id| reading.view.quads(Some(record), Some(id), None, None));
        let pieces = quads
            .into_iter()
            .flatten()
            .map(move |[_, _, json, graph]| (property, reading.text(json), reading.text(graph)));
        pieces.filter(|(_, _, graph)| !graphs::is_users_own(NamedNodeRef::new_unchecked(graph).into()))
    })
}

pub fn json_literal(value: &impl Serialize) -> Literal {
    Literal::new_simple_literal(serde_json::to_string(value).expect("plain data with string keys"))
}

pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Damaged(format!("a piece of history cannot be read ({error})")))
}

impl Edit<'_> {
    /// Changes one record's history and derives its current triples anew. Call it once per record and commit.
    pub fn update_record<T>(&mut self, record: &str, change: impl FnOnce(&mut History) -> Result<T>) -> Result<T> {
        let mut history = History::load(self.before, record)?;
        let subject = NamedNodeRef::new_unchecked(record);
        for worker in history.row().iter().flat_map(|row| &row.workers) {
            self.remove(QuadRef::new(subject, tb::WORKER, LiteralRef::new_simple_literal(worker), &graphs::workers()));
        }
        let outcome = change(&mut history)?;
        let sources: Vec<_> = history.rows.values().map(Row::source_digest).collect();
        history.findings.retain(|source, _| sources.contains(source));

        if let Some(node) = self.before.node(record) {
            for (property, json, graph) in stored(self.before, node) {
                let json = LiteralRef::new_simple_literal(json);
                self.remove(QuadRef::new(subject, property, json, NamedNodeRef::new_unchecked(graph)));
            }
            self.remove_current(record, node);
        }
        for (&import, row) in &history.rows {
            self.insert(QuadRef::new(subject, ROW, &json_literal(row), &graphs::rows(import)));
            if !row.personal.is_empty() {
                self.insert(QuadRef::new(subject, PERSONAL, &json_literal(&row.personal), &graphs::restricted(import)));
            }
            if !row.workers.is_empty() {
                self.insert(QuadRef::new(subject, WORKERS, &json_literal(&row.workers), &graphs::restricted(import)));
            }
        }
        for worker in history.row().iter().flat_map(|row| &row.workers) {
            self.insert(QuadRef::new(subject, tb::WORKER, LiteralRef::new_simple_literal(worker), &graphs::workers()));
        }
        for findings in &history.findings {
            self.insert(QuadRef::new(subject, FINDINGS, &json_literal(&findings), &graphs::proposals()));
        }
        for decision in &history.decisions {
            self.insert(QuadRef::new(subject, DECISION, &json_literal(decision), &graphs::decisions()));
        }
        let reader = &self.before.reader;
        current_triples(reader, record, &history, &mut |triple| {
            self.insert(triple.in_graph(GraphNameRef::DefaultGraph))
        })?;
        Ok(outcome)
    }

    /// Removes the current triples of a record and of its parts, whose IRIs extend its own.
    fn remove_current(&mut self, record: &str, node: TermId) {
        let before = self.before;
        let mut nodes = vec![node];
        let mut next = 0;
        while let Some(&subject) = nodes.get(next) {
            for ids in before.view.triples(Some(subject), None, None) {
                let is_part = before.text(ids[2]).strip_prefix(record).is_some_and(|rest| rest.starts_with('.'));
                if is_part && !nodes.contains(&ids[2]) {
                    nodes.push(ids[2]);
                }
                if let Some(triple) = triple(&before.view, ids) {
                    self.remove(triple.in_graph(GraphNameRef::DefaultGraph));
                }
            }
            next += 1;
        }
    }
}
