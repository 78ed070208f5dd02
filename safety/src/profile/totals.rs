//! Imported numbers of inspections, for ledgers that list only violations.

use std::collections::BTreeMap;

use itertools::Itertools;
use oxrdf::NamedNodeRef;
use tailboard_ontology::ns::{part, tb, unmint};

use super::field::Field;
use super::import::imported;
use super::units::Units;
use crate::Reading;

/// The inspections of one unit in one month, or of a part of them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Total {
    /// A bureau, or a contractor.
    pub holder: String,
    pub is_contractor: bool,
    /// As YYYY-MM.
    pub month: String,
    /// What the part is: the crew's `unit` and factors' values.
    pub parts: BTreeMap<String, String>,
    pub inspections: usize,
    /// The bureaus below the holder that have no total of their own that month, and so are in this one.
    pub includes: Vec<String>,
}

impl Total {
    /// Its value of a field as records store it, if it is confined to one.
    pub fn stored(&self, field: &Field) -> Option<&str> {
        match field {
            Field::Bureau | Field::County => (!self.is_contractor).then_some(&self.holder),
            Field::Unit if self.is_contractor => Some(&self.holder),
            Field::Month => Some(&self.month),
            _ => self.parts.get(field.name()),
        }
        .map(String::as_str)
    }
}

/// The totals in force: for each unit and month, those of the last import that gives any.
pub(super) fn totals(reading: &Reading, units: &mut Units) -> Vec<Total> {
    let mut latest: BTreeMap<(String, String), (u64, Vec<Total>)> = BTreeMap::new();
    for (import, node) in imported(reading, tb::INSPECTIONS) {
        let value = |property: NamedNodeRef<'_>| reading.value(node, property);
        let (Some(holder), Some(month)) = (value(tb::INSPECTED), value(tb::MONTH)) else { continue };
        let Some(inspections) = value(tb::INSPECTIONS).and_then(|count| count.parse().ok()) else { continue };
        let parts = reading.view.triples(Some(node), None, None).filter_map(|[_, property, value]| {
            Some((unmint(part::BASE, reading.text(property))?, reading.text(value).to_owned()))
        });
        let (holder, month) = (units.learn(holder), month.to_owned());
        let held = latest.entry((holder.clone(), month.clone())).or_default();
        if held.0 < import {
            *held = (import, Vec::new());
        }
        let is_contractor = units.is_contractor(&holder);
        held.1.push(Total { holder, is_contractor, month, parts: parts.collect(), inspections, includes: Vec::new() });
    }
    let holder_of = |bureau: &str, month: &str| {
        units
            .upwards(bureau)
            .find(|above| latest.contains_key(&((*above).to_owned(), month.to_owned())))
            .map(str::to_owned)
    };
    let months = latest.keys().map(|(_, month)| month).unique();
    let mut included = (months.cartesian_product(&units.bureaus))
        .filter_map(|(month, bureau)| {
            Some(((holder_of(bureau, month).filter(|holder| holder != bureau)?, month.clone()), bureau.clone()))
        })
        .into_group_map();
    let with_counties = |(key, (_, totals)): (_, (_, Vec<Total>))| {
        let includes = included.remove(&key).unwrap_or_default();
        totals.into_iter().map(move |total| Total { includes: includes.clone(), ..total })
    };
    latest.into_iter().flat_map(with_counties).collect()
}
