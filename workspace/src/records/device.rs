//! What identifies a piece of plant across records.

use std::sync::LazyLock;

use async_graphql::SimpleObject;
use regex::Regex;
use serde::{Deserialize, Serialize};
use tailboard_ontology::ns::{mint, unmint};
use tailboard_reader::STATION_SUFFIXES;
use tailboard_text::fold;

const BASE: &str = "https://tailboard.example/device/";

/// A numbered piece of plant. Two mentions name the same one only if all four parts agree.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "DeviceIdentity")]
pub struct Device {
    /// The station that the text names before it, without 变电站 or 站.
    pub station: Option<String>,
    pub kilovolts: Option<f64>,
    /// The IRI of the vocabulary term of its type.
    pub term: String,
    /// In digits: 2号, #2, 二号 and Ⅱ段 are all `2`.
    pub number: String,
}

impl Device {
    /// The device's node. `station` is the record's, for a text that names none. Without either there is no node,
    /// since every station has a No. 2 transformer.
    pub fn iri(&self, station: Option<&str>) -> Option<String> {
        let station = self.station.clone().or_else(|| station.map(station_name)).filter(|name| !name.is_empty())?;
        let voltage = self.kilovolts.map(|kilovolts| format!("{kilovolts}kV")).unwrap_or_default();
        let term = self.term.rsplit(['/', '#']).next().unwrap_or_default();
        Some(mint(BASE, &format!("{station}_{voltage}_{term}_{}", self.number)).into_string())
    }
}

/// What the IRI of a numbered device says of it.
pub struct DeviceKey {
    pub station: String,
    /// Such as `220kV`, or empty.
    pub voltage: String,
    pub number: String,
}

impl DeviceKey {
    pub fn is_device(iri: &str) -> bool {
        iri.starts_with(BASE)
    }

    /// The inverse of [`Device::iri`], less the type.
    pub fn of(iri: &str) -> Option<Self> {
        let key = unmint(BASE, iri)?;
        let [station, voltage, _, .., number] = key.split('_').collect::<Vec<_>>()[..] else { return None };
        Some(Self { station: station.into(), voltage: voltage.into(), number: number.into() })
    }
}

/// 220kV青岚变电站, 青岚站 and 青岚变 are one station.
pub fn station_name(written: &str) -> String {
    static AFFIXES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("^±?[0-9.]+(?:kv|千伏)|(?:{STATION_SUFFIXES}|站|变)$")).expect("a fixed pattern")
    });
    AFFIXES.replace_all(&fold(written), "").into_owned()
}
