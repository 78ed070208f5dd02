//! Which piece of plant a mention names: its station, voltage, type and number.

use std::sync::LazyLock;

use regex::Regex;
use tailboard_ontology::{Kind, Ontology};
use tailboard_reader::STATION_SUFFIXES;
use tailboard_text::{Folded, Span, VoltageMention, numeral, voltages};

use crate::records::Device;

/// How many characters from a mention its number may begin.
const NUMBER_REACH: usize = 8;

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

/// Whether a voltage is only part of a station's name: the 220kV of 220kV东郊变电站10kV开关柜.
pub fn names_station(text: &Folded, voltage: &VoltageMention) -> bool {
    static STATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"^[\p{{Han}}×*&&[^主配压箱站]]{{0,5}}(?:{STATION_SUFFIXES}|站(?:[^用内]|$))"))
            .expect("a fixed pattern")
    });
    STATION.is_match(text.slice(Span::new(voltage.span.end, voltage.span.end + 12)))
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
