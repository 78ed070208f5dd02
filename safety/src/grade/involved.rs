//! Which equipment is involved in work on a device.

use std::sync::Arc;

use async_graphql::SimpleObject;
use itertools::Itertools;
use oxrdf::vocab::rdf;
use serde::{Deserialize, Serialize};
use tailboard_kg::TermId;
use tailboard_ontology::ns::{tb, term};
use tailboard_reader::{Task, Word};
use tailboard_text::{Folded, fold, message};

use super::compare::voltage;
use super::stated_links::stated_links;
use crate::devices::devices;
use crate::extract::require_text;
use crate::records::station_name;
use crate::records::{Quote, RecordKind};
use crate::{Error, Reading, Result};

/// The recorded links of a device within its station.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct InvolvedEquipment {
    /// Null if no station was named and several, or none, have such a device.
    pub station: Option<String>,
    /// The stations that have such a device, to choose from.
    pub stations: Vec<String>,
    pub links: Vec<DeviceLink>,
    /// Other equipment that tickets for this device at this station name.
    pub worked_with: Vec<WorkedWith>,
    /// Says that these are records, not the grid's present state.
    pub notice: String,
    /// Synthetic data of the demo.
    pub sample: bool,
}

/// A link between two devices that was imported, or that a ticket or a procedure states.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct DeviceLink {
    pub from: String,
    pub relation: String,
    pub to: String,
    /// The file and row, or the ticket's date, with the sentence if it was read from one.
    pub source: String,
    pub sample: bool,
}

impl DeviceLink {
    /// The link and its source on one line.
    pub fn summary(&self) -> String {
        let relation = if self.relation.is_empty() { "→" } else { &self.relation };
        format!("{} {relation} {} [{}]", self.from, self.to, self.source)
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct WorkedWith {
    pub equipment: Vec<String>,
    pub quote: Quote,
}

/// A link, and its station if one is known.
type LinkAtStation = (Option<String>, DeviceLink);

/// The device that a question names.
struct Sought<'a> {
    reading: &'a Reading,
    task: Task<'a>,
    number: Option<String>,
}

impl Sought<'_> {
    /// Whether `name`, read as `task`, is such a device. What either leaves unsaid does not tell them apart.
    fn is(&self, name: &str, task: &Task<'_>) -> bool {
        let (own, vocabulary) = (&self.task, &self.reading.ontology.vocabulary);
        let is_its_kind = own.equipment.last().zip(task.equipment.last()).is_some_and(|(sought, word)| {
            // 母差保护屏 is a protection panel though its term is that of the protection.
            let is_so_named = sought.term.spellings().any(|spelling| fold(name).ends_with(&fold(spelling)));
            is_so_named
                || vocabulary.is_a(&word.term.iri, &sought.term.iri)
                || !word.term.general && vocabulary.is_a(&sought.term.iri, &word.term.iri)
        });
        let named = task.context.iter().filter(|word| word.term.iri == term::LINE.as_str());
        let is_another_line = !own.context.is_empty()
            && named.map(|word| fold(word.span.slice(name))).any(|line| !own.wording.contains(&line));
        let is_another_number =
            self.number.as_ref().zip(number(self.reading, name)).is_some_and(|(own, theirs)| *own != theirs);
        let is_another_voltage = !own.voltages.is_empty() && !task.voltages.is_empty() && voltage(own) != voltage(task);
        is_its_kind && !(is_another_line || is_another_number || is_another_voltage)
    }
}

fn number(reading: &Reading, name: &str) -> Option<String> {
    devices(&reading.ontology, &Folded::new(name)).pop().map(|(_, device)| device.number)
}

/// Each imported link with its station, in the order of the files' rows.
fn imported_links(reading: &Reading) -> Vec<LinkAtStation> {
    let value = |node, property| reading.value(node, property).unwrap_or_default().to_owned();
    let link = |node: TermId| {
        let [from, to] = [tb::FROM_DEVICE, tb::TO_DEVICE].map(|end| reading.objects(node, end).first().copied());
        let link = DeviceLink {
            from: value(from?, tb::TITLE),
            relation: value(node, tb::TITLE),
            to: value(to?, tb::TITLE),
            source: value(node, tb::ORIGIN),
            sample: reading.value(node, tb::SAMPLE).is_some(),
        };
        Some((Some(value(from?, tb::STATION)), link))
    };
    let links = reading.subjects(rdf::TYPE, tb::DEVICE_LINK).into_iter().filter_map(link);
    links.sorted_by_cached_key(|(_, link)| (link.source.len(), link.source.clone())).collect()
}

/// Every link with its station: the imported ones, then those that texts state.
fn all_links(reading: &Reading) -> Result<Arc<Vec<LinkAtStation>>> {
    reading.index(|reading| Ok([imported_links(reading), stated_links(reading)?].concat()))
}

fn station_in<'a>(links: &'a [LinkAtStation], text: &str) -> Option<&'a str> {
    let text = fold(text);
    stations_of(links.iter())
        .into_iter()
        .find(|name| !station_name(name).is_empty() && text.contains(&station_name(name)))
}

/// What a job's secondary devices act on at the station that it names. Another station's wiring is never offered.
pub(crate) fn tripped_by(reading: &Reading, text: &str, tasks: &[Task<'_>]) -> Result<Vec<DeviceLink>> {
    let is_secondary =
        |word: &Word<'_>| reading.ontology.vocabulary.is_a(&word.term.iri, term::SECONDARY_EQUIPMENT.as_str());
    let secondary = tasks.iter().filter(|task| task.equipment.iter().any(is_secondary));
    let sought =
        secondary.map(|task| Sought { reading, number: number(reading, task.span.slice(text)), task: task.clone() });
    let sought = sought.collect_vec();
    if sought.is_empty() {
        return Ok(Vec::new());
    }
    let links = all_links(reading)?;
    let Some(station) = station_in(&links, text).map(station_name) else { return Ok(Vec::new()) };
    let stations = links.iter().filter_map(|(at, _)| at.as_deref()).unique();
    let spellings = stations.filter(|name| station_name(name) == station).collect_vec();
    let there =
        links.iter().filter(|(at, _)| at.as_deref().is_some_and(|at| spellings.contains(&at))).map(|(_, link)| link);
    let is_sought = |name: &&String| {
        reading.reader.tasks(name).last().is_some_and(|task| sought.iter().any(|own| own.is(name, task)))
    };
    let devices = there.clone().map(|link| &link.from).unique().filter(is_sought).collect_vec();
    let found = there.filter(|link| devices.contains(&&link.from));
    Ok(found.unique_by(|link| [&link.from, &link.relation, &link.to].map(|words| fold(words))).cloned().collect())
}

fn stations_of<'a>(links: impl Iterator<Item = &'a LinkAtStation>) -> Vec<&'a str> {
    links.filter_map(|(station, _)| station.as_deref()).unique().sorted().unique_by(|name| station_name(name)).collect()
}

/// What is linked to the device that `text` names, in `station` or else the station that the text names.
pub fn involved_equipment(reading: &Reading, text: &str, station: Option<&str>) -> Result<InvolvedEquipment> {
    require_text("device's name", text)?;
    let vocabulary = &reading.ontology.vocabulary;
    let task = reading.reader.tasks(text).into_iter().find(|task| !task.equipment.is_empty());
    let task = task.ok_or_else(|| {
        Error::Invalid(message!("文字中没有术语表里的设备", "the text names no equipment of the vocabulary"))
    })?;
    // A place that is no term's spelling is a station's name.
    let named_station =
        task.places.iter().map(|place| place.span.slice(text)).find(|name| vocabulary.named(name).is_none());
    let sought = Sought { reading, number: number(reading, text), task };
    let value = |node, property| reading.value(node, property).unwrap_or_default();
    let is_sought = |name: &str| reading.reader.tasks(name).last().is_some_and(|task| sought.is(name, task));
    let links = all_links(reading)?;
    let found = links.iter().filter(|(_, link)| is_sought(&link.from) || is_sought(&link.to)).collect_vec();
    let (in_text, stations) = (station_in(&links, text), stations_of(found.iter().copied()));
    let named_station = named_station.filter(|name| station_name(name).chars().count() > 1);
    let only_station = stations.iter().copied().exactly_one().ok();
    let station = station.filter(|name| !name.trim().is_empty()).or(in_text).or(named_station).or(only_station);
    let is_station = |name: &str| station.is_some_and(|station| station_name(name) == station_name(station));
    let is_there = |node: &TermId| is_station(value(*node, tb::STATION));

    let at_station = found.iter().filter(|(at, _)| at.as_deref().is_some_and(is_station)).map(|(_, link)| link.clone());
    // A text that names no station may hold at any, so it is shown last and says so.
    let anywhere = found.iter().filter(|(at, _)| at.is_none() && (station.is_some() || stations.is_empty()));
    let caveat = reading.language.pick("（未注明变电站）", " (no station given)");
    let anywhere = anywhere.map(|(_, link)| DeviceLink { source: format!("{}{caveat}", link.source), ..link.clone() });
    let links = at_station
        .chain(anywhere)
        .unique_by(|link| [&link.from, &link.relation, &link.to].map(|words| fold(words)))
        .collect_vec();
    let worked_with = |record: TermId| {
        let quote = reading.quote(record, None);
        let (own, others): (Vec<_>, Vec<_>) = reading
            .reader
            .tasks(&quote.text)
            .into_iter()
            .partition(|task| sought.is(task.span.slice(&quote.text), task));
        let equipment = others
            .iter()
            .filter_map(|task| task.equipment.last())
            .map(|word| word.term.label.get(reading.language).to_owned())
            .unique()
            .collect_vec();
        (!own.is_empty() && !equipment.is_empty()).then_some(WorkedWith { equipment, quote })
    };
    let worked_with = reading.records(RecordKind::Job).into_iter().filter(is_there).filter_map(worked_with);
    let worked_with = worked_with.sorted_by(|a, b| b.quote.date.cmp(&a.quote.date)).take(10).collect_vec();
    let notice = reading.language.pick(
        "这些是导入的记录和以往的工作票，不是电网的实时拓扑；没有记录不等于没有关联，请以现场图纸为准。",
        "These are imported records and earlier tickets, not live grid topology. No record does not mean no link: check the site's drawings.",
    );
    Ok(InvolvedEquipment {
        station: station.map(str::to_owned),
        stations: stations.into_iter().map(str::to_owned).collect(),
        sample: links.iter().any(|link| link.sample) || worked_with.iter().any(|job| job.quote.sample),
        links,
        worked_with,
        notice: notice.to_owned(),
    })
}
