//! Choosing the accidents that a figure is about.

use std::cmp::Reverse;

use async_graphql::InputObject;
use serde::{Deserialize, Serialize};
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_ontology::{Kind, Term};
use tailboard_text::{Voltage, message};

use super::review::named;
use crate::calendar::Days;
use crate::records::RecordKind;
use crate::{Error, Reading, Result};

/// Which accidents to count. Every condition that is given must hold.
#[derive(Clone, Debug, Default, Deserialize, InputObject, Serialize)]
#[serde(default)]
pub struct AccidentFilter {
    /// Kinds of work, equipment or accident types, by IRI or any synonym. Narrower terms match too.
    #[graphql(default)]
    pub terms: Vec<String>,
    /// A cause by IRI, code or name. Causes below it match too.
    pub cause: Option<String>,
    pub kilovolts: Option<f64>,
    /// A bureau or unit by its name or an alias, with those below it.
    pub bureau: Option<String>,
    /// The first day, as YYYY-MM-DD.
    pub from: Option<String>,
    /// The last day, as YYYY-MM-DD.
    pub to: Option<String>,
}

/// The accidents that pass a filter, latest first. A period leaves out those without a date.
pub fn select(reading: &Reading, filter: &AccidentFilter) -> Result<Vec<TermId>> {
    let (vocabulary, taxonomy) = (&reading.ontology.vocabulary, &reading.ontology.taxonomy);
    let mut accidents = reading.records(RecordKind::Accident);
    for name in &filter.terms {
        let term = vocabulary.get(name).or_else(|| vocabulary.named(name));
        let Term { iri, kind, .. } =
            term.ok_or_else(|| Error::NotFound(message!("术语表中没有“{name}”", "the vocabulary has no term {name}")))?;
        let matching = match kind {
            Kind::AccidentType => {
                let is_of_type =
                    |&at: &TermId| reading.value(at, tb::ACCIDENT_TYPE).is_some_and(|of| vocabulary.is_a(of, iri));
                accidents.iter().copied().filter(is_of_type).collect()
            }
            Kind::Equipment | Kind::Tool | Kind::Place | Kind::Act | Kind::Mode => {
                reading.about(RecordKind::Accident, iri)
            }
            _ => reading.mentioning(RecordKind::Accident, iri),
        };
        accidents.retain(|accident| matching.contains(accident));
    }
    if let Some(cause) = &filter.cause {
        let wanted = &named(reading, cause)?.iri;
        let is_below = |&cause: &TermId| taxonomy.path(reading.text(cause)).iter().any(|node| node.iri == *wanted);
        accidents.retain(|&accident| reading.objects(accident, tb::CAUSE).iter().any(is_below));
    }
    if let Some(kilovolts) = filter.kilovolts {
        accidents.retain(|&accident| reading.voltage(accident) == Some(Voltage::from_kilovolts(kilovolts)));
    }
    if let Some(bureau) = filter.bureau.as_deref() {
        let units = crate::profile::units(reading)?;
        let is_within = |stored: &str| units.is_within(units.name(stored), units.name(bureau));
        accidents.retain(|&at| [tb::BUREAU, tb::UNIT].iter().any(|&of| reading.value(at, of).is_some_and(is_within)));
    }
    reading.keep_within(&mut accidents, Days::read(filter.from.as_deref(), filter.to.as_deref())?);
    latest_first(reading, &mut accidents);
    Ok(accidents)
}

pub(super) fn latest_first(reading: &Reading, accidents: &mut [TermId]) {
    accidents.sort_by_cached_key(|&accident| (Reverse(reading.value(accident, tb::DATE)), reading.text(accident)));
}
