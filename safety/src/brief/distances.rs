//! The safety distances of a job. One is looked up, and never worked out from another.

use async_graphql::SimpleObject;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_ontology::{Distance, DistanceTable, Ontology};
use tailboard_text::{Language, Voltage};

use super::hazards::JobHazard;
use crate::Reading;

/// Tables of distances are for high voltage.
const LOWEST_KILOVOLTS: f64 = 1.0;

/// How far to keep from plant at one voltage.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct SafetyDistance {
    /// The situation that it is for, such as a crane beside live plant.
    pub table: String,
    /// Null if the job names no high voltage.
    pub kilovolts: Option<f64>,
    /// Null if none is on file for this voltage.
    pub metres: Option<f64>,
    /// The utility's file and row.
    pub source: Option<String>,
    /// The figure is an example, not the utility's own regulation.
    pub example: bool,
    /// All this in a few words.
    pub summary: String,
}

/// For each table that a hazard calls for, the distance at each voltage that the job names.
pub(super) fn distances(reading: &Reading, hazards: &[JobHazard<'_>]) -> Vec<SafetyDistance> {
    let mut found = Vec::new();
    for table in &reading.ontology.distance_tables {
        let is_calling =
            |own: &&JobHazard<'_>| own.work.is_some() && own.hazard.distance_table.as_ref() == Some(&table.iri);
        let calling = hazards.iter().filter(is_calling).collect_vec();
        let named = calling.iter().flat_map(|own| own.voltages.iter().copied()).sorted().rev().dedup();
        let mut voltages = named.filter(|voltage| voltage.kilovolts() >= LOWEST_KILOVOLTS).map(Some).collect_vec();
        if voltages.is_empty() && !calling.is_empty() {
            voltages.push(None);
        }
        for voltage in voltages {
            let row = voltage.and_then(|voltage| row_for(&reading.ontology, table, voltage));
            found.push(SafetyDistance {
                table: table.label.get(reading.language).to_owned(),
                kilovolts: voltage.map(Voltage::kilovolts),
                metres: row.map(|row| row.metres),
                source: row.and_then(|row| row.origin.clone()),
                example: row.is_some_and(|row| row.example),
                summary: summary(reading.language, table, voltage, row),
            });
        }
    }
    found
}

/// A utility's own rows put all the examples of their table out of force. Of rows that disagree, the farthest holds.
fn row_for<'a>(ontology: &'a Ontology, table: &DistanceTable, voltage: Voltage) -> Option<&'a Distance> {
    let rows = ontology.distances.iter().filter(|row| row.table == table.iri);
    let has_own = rows.clone().any(|row| !row.example);
    rows.filter(|row| row.example != has_own && row.voltages.contains(voltage))
        .max_by(|a, b| a.metres.total_cmp(&b.metres))
}

fn summary(language: Language, table: &DistanceTable, voltage: Option<Voltage>, row: Option<&Distance>) -> String {
    let (say, table) = (|zh, en| language.pick(zh, en), table.label.get(language));
    let figure = match (voltage, row) {
        (None, _) => {
            say("未写明带电体的电压，请查本单位规程", "the live plant's voltage is not stated; see your safety code")
                .into()
        }
        (Some(voltage), None) => {
            format!("{voltage} {}", say("未录入，请查本单位规程", "has none on file; see your safety code"))
        }
        (Some(voltage), Some(row)) => {
            format!("{voltage} ≥ {} m{}", row.metres, if row.example { say("（示例值）", " (example)") } else { "" })
        }
    };
    format!("{table}{}{figure}", say("：", ": "))
}
