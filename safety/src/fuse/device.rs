//! Which piece of plant a mention names: its station, voltage, type and number.

use std::sync::LazyLock;

use async_graphql::SimpleObject;
use regex::Regex;
use serde::{Deserialize, Serialize};
use tailboard_ontology::ns::mint;
use tailboard_ontology::{Kind, Ontology};
use tailboard_reader::STATION_SUFFIXES;
use tailboard_text::{Folded, Span, fold, numeral, voltages};

use crate::extract::names_station;

const BASE: &str = "https://tailboard.example/device/";

/// How many characters from a mention its number may begin.
const NUMBER_REACH: usize = 8;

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

/// 220kV青岚变电站, 青岚站 and 青岚变 are one station.
pub fn station_name(written: &str) -> String {
    static AFFIXES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("^±?[0-9.]+(?:kv|千伏)|(?:{STATION_SUFFIXES}|站|变)$")).expect("a fixed pattern")
    });
    AFFIXES.replace_all(&fold(written), "").into_owned()
}

/// The stations that a text names, each without its 变电站 or 站.
pub fn stations(text: &Folded) -> Vec<(Span, &str)> {
    static STATION: LazyLock<Regex> = LazyLock::new(|| {
        let name = r"[\p{Han}&&[^主配压箱站用本该全各在于对至到的]]{2,4}?";
        let opening = r"(?:^|kv|千伏|[在于对至到\P{Han}])";
        Regex::new(&format!("{opening}({name})(?:{STATION_SUFFIXES}|站|变[0-9#])")).expect("a fixed pattern")
    });
    let names = STATION.captures_iter(text.as_str()).filter_map(|found| found.get(1));
    names.map(|name| (text.span(name.range()), name.as_str())).collect()
}

/// The numbered devices of a text, each with the span of the term that gives its type.
pub fn devices(ontology: &Ontology, text: &Folded) -> Vec<(Span, Device)> {
    let plant: Vec<_> =
        ontology.vocabulary.find(text).into_iter().filter(|(_, term)| term.kind == Kind::Equipment).collect();
    let numbered: Vec<_> = plant.iter().filter_map(|&(span, term)| Some((span, term, number(text, span)?))).collect();
    if numbered.is_empty() {
        return Vec::new();
    }
    let stations = stations(text);
    let stated: Vec<_> = voltages(text).into_iter().filter(|voltage| !names_station(text, voltage)).collect();
    let device = |(span, term, number): (Span, &tailboard_ontology::Term, String)| {
        let voltage = stated.iter().rfind(|voltage| voltage.span.end <= span.start);
        let same_clause = |from: usize| !text.slice(Span::new(from, span.start)).contains([',', ';', '。', '、', '\n']);
        let voltage = voltage.filter(|voltage| same_clause(voltage.span.end)).and_then(|voltage| voltage.range.exact());
        let station = stations.iter().rfind(|(name, _)| name.end <= span.start).map(|(_, name)| (*name).to_owned());
        (
            span,
            Device { station, kilovolts: voltage.map(|voltage| voltage.kilovolts()), term: term.iri.clone(), number },
        )
    };
    numbered.into_iter().map(device).collect()
}

/// The number just before a term (2号主变, #2主变, 5011开关, Ⅱ段母线) or, marked, just after it (主变#2).
fn number(text: &Folded, term: Span) -> Option<String> {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        let forms = "#([0-9]+)号?|([0-9]+|[一二三四五六七八九十]+)[号#]|(?:^|[^a-z]|kv)([ivx]+)段?|([0-9]+)段|(?:^|[^0-9.])([0-9]{3,6})";
        Regex::new(&format!("(?:{forms}) ?$")).expect("a fixed pattern")
    });
    static AFTER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^#([0-9]+)(?:$|[^\p{Han}0-9])").expect("a fixed pattern"));
    let before = text.slice(Span::new(term.start.saturating_sub(NUMBER_REACH), term.start));
    let found =
        BEFORE.captures(before).or_else(|| AFTER.captures(text.slice(Span::new(term.end, term.end + NUMBER_REACH))))?;
    let written = found.iter().skip(1).flatten().next()?.as_str();
    // The leading zero of breaker 012 is part of its name.
    if written.len() >= 3 && written.starts_with('0') {
        Some(written.to_owned())
    } else {
        numeral(written).map(|n| n.to_string())
    }
}
