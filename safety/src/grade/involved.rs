//! Which equipment is involved in work on a device.

use async_graphql::SimpleObject;
use itertools::Itertools;
use oxrdf::vocab::rdf;
use serde::{Deserialize, Serialize};
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_ontology::{Task, read_tasks};
use tailboard_text::{Folded, fold, message};

use super::compare::voltage;
use crate::extract::require_text;
use crate::fuse::{devices, station_name};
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

/// An imported link between two devices.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct DeviceLink {
    pub from: String,
    pub relation: String,
    pub to: String,
    /// The file and row that it came from.
    pub source: String,
    pub sample: bool,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct WorkedWith {
    pub equipment: Vec<String>,
    pub quote: Quote,
}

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
        let named = task.context.iter().filter(|word| word.term.iri == tailboard_ontology::ns::term::LINE.as_str());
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

/// What is linked to the device that `text` names, in `station` or else the station that the text names.
pub fn involved_equipment(reading: &Reading, text: &str, station: Option<&str>) -> Result<InvolvedEquipment> {
    require_text("device's name", text)?;
    let vocabulary = &reading.ontology.vocabulary;
    let task = read_tasks(vocabulary, text).into_iter().find(|task| !task.equipment.is_empty());
    let task = task.ok_or_else(|| {
        Error::Invalid(message!("文字中没有术语表里的设备", "the text names no equipment of the vocabulary"))
    })?;
    let named_station = task
        .places
        .iter()
        .find(|place| task.station.is_some_and(|station| station.span == place.span))
        .map(|place| place.span.slice(text));
    let sought = Sought { reading, number: number(reading, text), task };
    let value = |node, property| reading.value(node, property).unwrap_or_default();
    let is_sought = |device: &TermId| {
        let name = value(*device, tb::TITLE);
        read_tasks(vocabulary, name).last().is_some_and(|task| sought.is(name, task))
    };
    let all = reading.subjects(rdf::TYPE, tb::DEVICE);
    let found = all.iter().copied().filter(is_sought).collect_vec();
    let stations = |devices: &[TermId]| {
        devices
            .iter()
            .map(|&device| value(device, tb::STATION))
            .sorted()
            .unique_by(|name| station_name(name))
            .collect_vec()
    };
    let in_text = stations(&all)
        .into_iter()
        .find(|name| !station_name(name).is_empty() && fold(text).contains(&station_name(name)));
    let named_station = named_station.filter(|name| station_name(name).chars().count() > 1);
    let stations = stations(&found);
    let station = station.filter(|name| !name.trim().is_empty()).or(in_text).or(named_station).or(stations
        .iter()
        .copied()
        .exactly_one()
        .ok());
    let is_there =
        |node: &TermId| station.is_some_and(|station| station_name(value(*node, tb::STATION)) == station_name(station));

    let ends = found.iter().filter(|device| is_there(device)).cartesian_product([tb::FROM_DEVICE, tb::TO_DEVICE]);
    let link = |node: TermId| {
        let end = |property| {
            reading.objects(node, property).first().map_or("", |&device| value(device, tb::TITLE)).to_owned()
        };
        let (relation, source) = (value(node, tb::TITLE).to_owned(), value(node, tb::ORIGIN).to_owned());
        DeviceLink {
            from: end(tb::FROM_DEVICE),
            relation,
            to: end(tb::TO_DEVICE),
            source,
            sample: !value(node, tb::SAMPLE).is_empty(),
        }
    };
    let links =
        ends.flat_map(|(&device, property)| reading.subjects(property, reading.view.term(device))).unique().map(link);
    let links = links.sorted_by(|a, b| (a.source.len(), &a.source).cmp(&(b.source.len(), &b.source))).collect_vec();
    let worked_with = |record: TermId| {
        let quote = reading.quote(record, None);
        let (own, others): (Vec<_>, Vec<_>) = read_tasks(vocabulary, &quote.text)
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
