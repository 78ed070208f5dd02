use std::collections::BTreeMap;

use async_graphql::Enum;
use jiff::civil::Date;
use oxrdf::NamedNodeRef;
use serde::{Deserialize, Serialize};
use tailboard_ontology::ns::{record, tb};
use tailboard_text::Voltage;

use super::digest;

/// The three sources that the briefing joins.
#[derive(Clone, Copy, Debug, Default, Deserialize, Enum, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordKind {
    /// A row of a violation ledger, which may also be a clean inspection.
    #[default]
    Violation,
    Job,
    Accident,
}

impl RecordKind {
    pub const ALL: [Self; 3] = [Self::Violation, Self::Job, Self::Accident];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Violation => "violation",
            Self::Job => "job",
            Self::Accident => "accident",
        }
    }

    pub const fn class(self) -> NamedNodeRef<'static> {
        match self {
            Self::Violation => tb::VIOLATION_RECORD,
            Self::Job => tb::JOB,
            Self::Accident => tb::ACCIDENT,
        }
    }

    /// The kind of the record with this IRI.
    pub fn of(iri: &str) -> Option<Self> {
        let (name, _) = iri.strip_prefix(record::BASE)?.split_once('-')?;
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

/// One version of a record, as an import supplied it. Every field but `personal` and `workers` is already masked.
///
/// Equal rows are the same version, so nothing here may depend on a file's name or a row's place in it.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Row {
    pub kind: RecordKind,
    /// The violation's description, the job's text or the accident's report. All offsets refer to it.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The job during which a violation was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bureau: Option<String>,
    /// The crew's own unit or contractor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub station: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub voltage: Option<Voltage>,
    /// The IRI of the level that a person gave a job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    /// Whether the inspection found a violation; set on every row of a ledger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub violated: Option<bool>,
    /// Pseudonyms of the violators' staff identifiers. Stored apart, in the restricted graph; the first release had them here.
    #[serde(skip_serializing)]
    pub workers: Vec<String>,
    /// Values to count by, under their field's name: the factors, `severity`, `code` and so on, and each `--factor`
    /// column. A value that the field's code list knows is that code's Chinese label.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, String>,
    /// How the table spelt a code, by field, where that is not the code's label: 配网 for 配电.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub spellings: BTreeMap<String, String>,
    /// The columns that map to no field, by header.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub cells: BTreeMap<String, String>,
    /// Synthetic data of the demo.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sample: bool,
    /// The originals of whatever was masked, by field or header. Stored apart, in the restricted graph.
    #[serde(skip)]
    pub personal: BTreeMap<String, String>,
}

impl Row {
    /// What the row says of the work itself, apart from its text.
    pub fn heading(&self) -> Option<&str> {
        self.work.as_deref().or(self.title.as_deref())
    }

    /// Identifies everything that extraction reads, so that findings never outlive their source.
    pub fn source_digest(&self) -> String {
        let coded = ["code", "accident_type"].map(|field| self.attributes.get(field));
        digest(&serde_json::json!([self.text, self.heading(), self.violated, coded]).to_string())
    }
}
