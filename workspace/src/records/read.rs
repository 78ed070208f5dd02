use async_graphql::SimpleObject;
use oxrdf::vocab::rdf;
use serde::{Deserialize, Serialize};
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::{Span, Voltage, message};

use super::{History, RecordKind};
use crate::{Error, Reading, Result};

/// A violation, job or accident as it stands now, with personal details masked.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
// Generated TypeScript clients need the name `Record` for the language's own type.
#[graphql(name = "StoredRecord")]
pub struct Record {
    /// The record's IRI, the same in SPARQL.
    pub id: String,
    pub kind: RecordKind,
    pub text: String,
    pub title: Option<String>,
    /// The job during which a violation was found.
    pub work: Option<String>,
    /// As YYYY-MM-DD.
    pub date: Option<String>,
    pub bureau: Option<String>,
    pub unit: Option<String>,
    pub station: Option<String>,
    pub kilovolts: Option<f64>,
    /// The level that a person gave a job.
    pub level: Option<String>,
    /// Whether an inspection found a violation.
    pub violated: Option<bool>,
    /// Factors and other coded fields, then the columns that map to no field.
    pub attributes: Vec<Attribute>,
    /// Synthetic data of the demo.
    pub sample: bool,
}

/// One named value of a record.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Attribute {
    pub name: String,
    pub value: String,
}

/// Exact words of a record's text. Offsets are Unicode code points, end exclusive.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Quote {
    /// The IRI of the record.
    pub record: String,
    pub text: String,
    pub start: usize,
    pub end: usize,
    /// The record's date, as YYYY-MM-DD.
    pub date: Option<String>,
    /// Synthetic data of the demo.
    pub sample: bool,
}

impl Reading {
    /// Every current record of a kind.
    pub fn records(&self, kind: RecordKind) -> Vec<TermId> {
        self.subjects(rdf::TYPE, kind.class())
    }

    /// The record with this IRI.
    pub fn record(&self, iri: &str) -> Result<Record> {
        let history = History::load(self, iri)?;
        let row = history
            .row()
            .ok_or_else(|| Error::NotFound(message!("没有记录 {iri}", "there is no record {iri}")))?
            .clone();
        let findings = history.reviewed();
        Ok(Record {
            id: iri.to_owned(),
            kind: row.kind,
            text: row.text,
            title: row.title,
            work: row.work,
            date: row.date.or(findings.date).map(|date| date.to_string()),
            unit: row.unit.or(findings.unit.filter(|_| row.bureau.is_none())),
            bureau: row.bureau,
            station: row.station,
            kilovolts: row.voltage.or(findings.voltage).map(Voltage::kilovolts),
            level: row.level.and_then(|iri| Some(self.ontology.level(&iri)?.1.name.clone())),
            violated: row.violated,
            attributes: row
                .attributes
                .into_iter()
                .chain(row.cells)
                .map(|(name, value)| Attribute { name, value })
                .collect(),
            sample: row.sample,
        })
    }

    /// A span of a record's text, or all of it.
    pub fn quote(&self, record: TermId, span: Option<Span>) -> Quote {
        let text = self.value(record, tb::TEXT).unwrap_or_default();
        let span = span.unwrap_or_else(|| Span::of(text));
        Quote {
            record: self.text(record).to_owned(),
            text: span.slice(text).to_owned(),
            start: span.start,
            end: span.end,
            date: self.value(record, tb::DATE).map(str::to_owned),
            sample: self.value(record, tb::SAMPLE).is_some(),
        }
    }
}
