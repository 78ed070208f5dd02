//! Named devices: those that a table of links lists, and those that only records' words name.

use itertools::Itertools;
use oxrdf::vocab::rdf;
use tailboard_kg::TermId;
use tailboard_ontology::Term;
use tailboard_ontology::ns::tb;
use tailboard_text::fold;

use crate::query::occurs;
use crate::records::{DeviceKey, station_name};
use crate::{Reading, Result};

/// Each device with all that it may be called, folded.
struct Wordings(Vec<(TermId, String)>);

/// The mentions that name a device.
fn mentions(reading: &Reading, device: TermId) -> impl Iterator<Item = TermId> {
    let property = reading.view.id(tb::NAMES_DEVICE).into_iter();
    property.flat_map(move |property| reading.view.triples(None, Some(property), Some(device))).map(|[it, ..]| it)
}

/// The term for a device's type.
fn term(reading: &Reading, device: TermId) -> Option<&Term> {
    let iri =
        std::iter::once(device).chain(mentions(reading, device)).find_map(|node| reading.value(node, tb::TERM))?;
    reading.ontology.vocabulary.get(iri)
}

/// A device's name, or `None` for any other node. It begins with the station, since every station has a No. 1 transformer.
pub(super) fn name(reading: &Reading, node: TermId) -> Option<String> {
    let iri = reading.text(node);
    if !DeviceKey::is_device(iri) {
        return None;
    }
    if let (Some(station), Some(title)) = (reading.value(node, tb::STATION), reading.value(node, tb::TITLE)) {
        return Some(format!("{station} {title}"));
    }
    let DeviceKey { station, voltage, number } = DeviceKey::of(iri)?;
    let kind = term(reading, node).map_or("", |term| term.label.get(reading.language));
    Some(format!("{station} {voltage} #{number} {kind}").split_whitespace().join(" "))
}

fn wording(reading: &Reading, device: TermId) -> String {
    let own = [tb::STATION, tb::TITLE].into_iter().filter_map(|property| reading.value(device, property));
    let mut wordings: Vec<String> = own.map(String::from).collect();
    let spellings = term(reading, device).into_iter().flat_map(Term::spellings);
    wordings.extend(spellings.map(String::from));
    if let Some(DeviceKey { station, voltage, number }) = DeviceKey::of(reading.text(device)) {
        wordings.push(format!("{station} {voltage} #{number}"));
    }
    fold(&wordings.join("\n"))
}

/// A query in the pieces that a device's wording must hold. 青岚变2号主变 is 青岚, 2 and 主变.
fn pieces(reading: &Reading, words: &str) -> Vec<String> {
    let folded = fold(words);
    let runs =
        folded.chars().chunk_by(|c| (c.is_ascii_alphanumeric() || *c == '.', c.is_alphabetic() && !c.is_ascii()));
    let runs =
        runs.into_iter().filter(|((latin, chinese), _)| *latin || *chinese).map(|(_, run)| run.collect::<String>());
    let bare = |run: String| {
        let run = run.strip_prefix('号').unwrap_or(&run);
        let is_station = !run.is_ascii() && reading.ontology.vocabulary.named(run).is_none();
        if is_station { station_name(run) } else { run.to_owned() }
    };
    runs.map(bare).filter(|piece| !piece.is_empty()).collect()
}

/// The devices that `words` describe by station, voltage, number and type, in any order.
pub(super) fn matching(reading: &Reading, words: &str) -> Result<Vec<TermId>> {
    let wordings = reading.index(|reading| {
        let named = reading.pairs(tb::NAMES_DEVICE).into_iter().map(|(_, device)| device);
        let devices = reading.subjects(rdf::TYPE, tb::DEVICE).into_iter().chain(named).unique();
        let sorted = devices.sorted_by_key(|&device| reading.text(device));
        Ok(Wordings(sorted.map(|device| (device, wording(reading, device))).collect()))
    })?;
    let pieces = pieces(reading, words);
    let fits = |wording: &str| !pieces.is_empty() && pieces.iter().all(|piece| occurs(wording, piece, None));
    Ok(wordings.0.iter().filter(|(_, wording)| fits(wording)).map(|&(device, _)| device).collect())
}
