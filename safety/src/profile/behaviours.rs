//! Whole behaviours (未 + 戴 + 安全帽), counted among records and shown by example.

use std::cmp::Reverse;

use async_graphql::SimpleObject;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_kg::{Column, Rows, TermId};
use tailboard_ontology::TypicalViolation;
use tailboard_ontology::ns::tb;

use tailboard_text::{Silent, Span};

use crate::cause_name::CauseName;
use crate::extract::{self, Findings};
use crate::records::{History, Quote, Row};
use crate::{Reading, Result};

const EXAMPLES: usize = 3;
/// How many of a behaviour's latest records are read in search of differently worded examples.
const EXAMPLE_POOL: usize = 12;

/// One unsafe behaviour, with its negation intact.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Behaviour {
    /// What a filter's `behaviour` takes: the typical violation's IRI, or else the words in preferred terms.
    pub id: String,
    /// The typical violation's name, or else the records' own words.
    pub label: String,
    pub typical: Option<Typical>,
    /// The records that show it. A record with several behaviours counts towards each.
    pub count: usize,
    /// Recent records' words, no two alike.
    pub examples: Vec<Quote>,
    /// How well the first example matched: 1 by its code or a person, 0.95 by a known wording, and otherwise by its
    /// similarity to the wordings. Null without a typical violation.
    pub score: Option<f32>,
}

/// A typical violation of the ontology.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Typical {
    pub iri: String,
    pub code: String,
    /// The control measure.
    pub control: String,
    pub causes: Vec<CauseName>,
}

impl Typical {
    fn new(reading: &Reading, typical: &TypicalViolation) -> Self {
        let causes = typical.causes.iter().filter_map(|iri| reading.ontology.taxonomy.get(iri));
        Self {
            iri: typical.iri.clone(),
            code: typical.code.clone(),
            control: typical.control.get(reading.language).to_owned(),
            causes: causes.map(|cause| CauseName::new(reading, cause)).collect(),
        }
    }
}

/// A behaviour in one description. Offsets are Unicode code points, end exclusive.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct BehaviourMatch {
    pub label: String,
    pub typical: Option<Typical>,
    /// As a behaviour's `score`.
    pub score: Option<f32>,
    /// Null when only the record's code names it.
    pub start: Option<usize>,
    pub end: Option<usize>,
}

/// The behaviours in a description, as an import would read them.
pub fn match_behaviours(reading: &Reading, text: &str) -> Result<Vec<BehaviourMatch>> {
    Ok(matches(reading, text, &read(reading, text)?))
}

/// The [`Behaviour::id`] of each.
pub(super) fn behaviour_ids(reading: &Reading, text: &str) -> Result<Vec<String>> {
    let Findings { typical, behaviours, .. } = read(reading, text)?;
    Ok(typical.into_iter().map(|found| found.typical).chain(behaviours.into_iter().map(|found| found.key)).collect())
}

fn read(reading: &Reading, text: &str) -> Result<Findings> {
    extract::require_text("description", text)?;
    let row = Row { text: text.to_owned(), ..Row::default() };
    Ok(extract::findings(reading, &[&row], false, &Silent)?.remove(0))
}

/// The behaviours of the record with this IRI.
pub fn behaviours_of(reading: &Reading, record: &str) -> Result<Vec<BehaviourMatch>> {
    let history = History::load(reading, record)?;
    Ok(matches(reading, history.row().map_or("", |row| &row.text), &history.reviewed()))
}

fn matches(reading: &Reading, text: &str, findings: &Findings) -> Vec<BehaviourMatch> {
    let at = |span: Option<Span>, label: &str, typical, score| BehaviourMatch {
        label: label.to_owned(),
        typical,
        score,
        start: span.map(|span| span.start),
        end: span.map(|span| span.end),
    };
    let typical = findings.typical.iter().filter_map(|found| {
        let typical = reading.ontology.typical_violation(&found.typical)?;
        Some(at(
            found.span,
            typical.label.get(reading.language),
            Some(Typical::new(reading, typical)),
            Some(found.score),
        ))
    });
    let others = findings.behaviours.iter().map(|found| at(Some(found.span), found.words.slice(text), None, None));
    typical.chain(others).sorted_by_key(|found| found.start).collect()
}

/// A behaviour and its records, before anything is quoted.
#[derive(Clone, Debug)]
pub struct BehaviourCount<'a> {
    /// As [`Behaviour::id`].
    pub id: &'a str,
    pub typical: Option<&'a TypicalViolation>,
    pub records: Vec<TermId>,
}

/// The `limit` commonest behaviours among some violation records.
pub fn behaviours(reading: &Reading, records: &[TermId], limit: usize) -> Result<Vec<Behaviour>> {
    count_behaviours(reading, records).iter().take(limit).map(|counted| counted.describe(reading)).collect()
}

/// Every behaviour among some violation records: commonest first, and typical violations first among equals.
pub fn count_behaviours<'a>(reading: &'a Reading, records: &[TermId]) -> Vec<BehaviourCount<'a>> {
    let records = Rows::of(&reading.view, records.iter().copied());
    let mut counts = Vec::new();
    for property in [tb::TYPICAL, tb::FINDING] {
        let mut rows = records.clone();
        let column = rows.join(Column::SUBJECT, property);
        let pairs = rows.values(column).flatten().zip(rows.values(Column::SUBJECT).flatten());
        let mut grouped: rustc_hash::FxHashMap<TermId, Vec<TermId>> = Default::default();
        pairs.for_each(|(behaviour, record)| grouped.entry(behaviour).or_default().push(record));
        counts.extend(grouped.into_iter().filter_map(|(behaviour, records)| {
            let id = reading.text(behaviour);
            // A typical violation that the ontology has since dropped has no name to show.
            let typical = if property == tb::TYPICAL { Some(reading.ontology.typical_violation(id)?) } else { None };
            Some(BehaviourCount { id, typical, records })
        }));
    }
    counts.sort_unstable_by_key(|counted| (Reverse(counted.records.len()), counted.typical.is_none(), counted.id));
    counts
}

impl BehaviourCount<'_> {
    /// The behaviour with its label and examples, which take a read of a few records.
    pub fn describe(&self, reading: &Reading) -> Result<Behaviour> {
        let mut dated = Rows::of(&reading.view, self.records.iter().copied());
        let date = dated.join_optional(Column::SUBJECT, tb::DATE);
        let dates = dated.values(date).map(|date| date.map(|date| reading.text(date)));
        let latest = dates.zip(dated.values(Column::SUBJECT).flatten()).k_largest(EXAMPLE_POOL);
        let (mut examples, mut wordings) = (Vec::new(), Vec::new());
        for (_, record) in latest {
            let findings = History::load(reading, reading.text(record))?.reviewed();
            let typical = findings.typical.iter().find(|found| found.typical == self.id);
            let other = findings.behaviours.iter().find(|found| found.key == self.id);
            wordings.extend(other.map(|found| reading.quote(record, Some(found.words)).text));
            let span = typical.and_then(|found| found.span).or(other.map(|found| found.span));
            examples.push((span.is_none(), reading.quote(record, span), typical.map(|found| found.score)));
        }
        // The usual wording comes first, and whole texts that only carry the code last.
        let usual = examples.iter().map(|(_, quote, _)| quote.text.clone()).counts();
        examples.sort_by_key(|(whole, quote, _)| (*whole, Reverse(usual[&quote.text])));
        examples.retain(|(_, quote, _)| !quote.text.is_empty());
        let commonest =
            wordings.iter().counts().into_iter().max_by_key(|&(words, count)| (count, Reverse((words.len(), words))));
        let label = self.typical.map(|typical| typical.label.get(reading.language));
        Ok(Behaviour {
            id: self.id.to_owned(),
            label: label.or(commonest.map(|(words, _)| words.as_str())).unwrap_or(self.id).to_owned(),
            typical: self.typical.map(|typical| Typical::new(reading, typical)),
            count: self.records.len(),
            score: examples.first().and_then(|(.., score)| *score),
            examples: examples
                .into_iter()
                .map(|(_, quote, _)| quote)
                .unique_by(|q| q.text.clone())
                .take(EXAMPLES)
                .collect(),
        })
    }
}
