//! The links between devices that tickets and procedures state in their own words.

use itertools::Itertools;
use oxrdf::vocab::rdf;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::Folded;

use super::DeviceLink;
use crate::devices::stations;
use crate::records::RecordKind;
use crate::records::station_name;
use crate::{Reading, Result};

/// The stations that any record names, sorted.
#[derive(PartialEq)]
struct KnownStations(Vec<String>);

fn known_stations(reading: &Reading) -> Result<KnownStations> {
    let names = reading.pairs(tb::STATION).into_iter().map(|(_, name)| name).unique();
    Ok(KnownStations(names.map(|name| reading.text(name).to_owned()).sorted().collect()))
}

/// Each link with its station, if its record or its words give one: those of procedures, then the latest tickets'.
pub(super) fn stated_links(reading: &Reading) -> Result<Vec<(Option<String>, DeviceLink)>> {
    let value = |node, property| reading.value(node, property).unwrap_or_default();
    let known = reading.summary(known_stations)?;
    let known = known
        .0
        .iter()
        .map(|name| (station_name(name), name.as_str()))
        .filter(|(name, _)| name.chars().count() > 1)
        .collect_vec();
    let station = |node: TermId, words: &str| {
        let words = Folded::new(words);
        let is_named =
            |name: &str| ["变", "站"].iter().any(|ending| words.as_str().contains(&format!("{name}{ending}")));
        let in_words = || known.iter().find(|(name, _)| is_named(name)).map(|(_, written)| *written);
        let named = reading.value(node, tb::STATION).or_else(in_words);
        named.or_else(|| stations(&words).first().map(|(_, name)| *name)).map(str::to_owned)
    };
    // A procedure's heading may be all that names the protection, and its file's name all that names the station.
    let procedures = reading
        .subjects(rdf::TYPE, tb::PROCEDURE)
        .into_iter()
        .map(|node| (node, format!("{}：{}", value(node, tb::WORK), value(node, tb::QUOTE)), value(node, tb::ORIGIN)));
    let jobs = reading
        .records(RecordKind::Job)
        .into_iter()
        .map(|node| (node, value(node, tb::TEXT).to_owned(), value(node, tb::DATE)));
    let texts = procedures.sorted_by_key(|(.., origin)| *origin).chain(jobs.sorted_by(|a, b| b.2.cmp(a.2)));
    let mut found = Vec::new();
    for (node, text, origin) in texts {
        for link in reading.reader.links(&text) {
            let source = format!("{origin} “{}”", link.sentence.slice(&text)).trim_start().to_owned();
            let sample = reading.value(node, tb::SAMPLE).is_some();
            let link = DeviceLink { from: link.from, relation: link.relation, to: link.to, source, sample };
            found.push((station(node, &format!("{text}\n{origin}")), link));
        }
    }
    Ok(found)
}
