//! Which records a figure is about.

use async_graphql::{InputObject, SimpleObject};
use serde::{Deserialize, Serialize};

/// Conditions on a ledger's records, all of which must hold. An empty filter takes every record.
///
/// `mentions`, `serious`, `behaviour` and conditions on severity, type, code or term choose among the violations and
/// leave the inspections that a rate divides by as they are. The others choose the inspections.
#[derive(Clone, Debug, Default, Deserialize, InputObject, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "AppliedProfileFilter", input_name = "ProfileFilter")]
#[serde(default, deny_unknown_fields)]
pub struct ProfileFilter {
    /// The first day, month or year: 2026-04-01, 2026-04 or 2026. A period leaves out undated records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The last day, month or year.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// A bureau with its counties, by name or alias.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bureau: Option<String>,
    /// A crew's unit or contractor, by name or alias.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The work inspected, as terms by any name or IRI: 带电, CT. Narrower terms match too.
    #[graphql(default)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub terms: Vec<String>,
    /// The voltage of the work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kilovolts: Option<f64>,
    #[graphql(default)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<AttributeFilter>,
    /// Terms that the violation's description names: 接地线.
    #[graphql(default)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<String>,
    /// Only the severities that the ontology counts as serious.
    #[graphql(default)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub serious: bool,
    /// A behaviour's `id`, or a typical violation's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub behaviour: Option<String>,
    /// Only the violations that a rate counts: those of the bureaus and months whose inspections are known.
    #[graphql(default)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rated: bool,
}

/// One value of a factor or another coded field.
#[derive(Clone, Debug, Deserialize, InputObject, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "AppliedAttributeFilter", input_name = "AttributeFilter")]
pub struct AttributeFilter {
    /// A field's name or label, a `--factor` column, `unit`, `month`, `term`, or `county` for a bureau by itself.
    pub name: String,
    /// Null takes the records that have none.
    pub value: Option<String>,
}

impl ProfileFilter {
    /// This filter with one more condition.
    #[must_use]
    pub fn with(&self, name: &str, value: Option<&str>) -> Self {
        let mut narrower = self.clone();
        narrower.attributes.push(AttributeFilter { name: name.to_owned(), value: value.map(str::to_owned) });
        narrower
    }
}
