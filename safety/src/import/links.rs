//! Links between the devices of a station, such as a protection and the breakers that it trips.

use oxrdf::NamedNode;
use tailboard_import::{Fact, Failure, Headers, Import, Importer, Masked, Place, TableFile};
use tailboard_ingest::{Field, Row, Table};
use tailboard_ontology::Kind;
use tailboard_ontology::ns::{mint, tb};
use tailboard_text::{Folded, fold, message};

use crate::devices::devices;
use crate::records::{digest, station_name};
use crate::{Reading, Result};

const BASE: &str = "https://tailboard.example/device/";

/// Tables of station, device, relation and linked device.
pub(super) struct Links;

impl Importer for Links {
    fn what(&self) -> &'static str {
        "links"
    }

    fn fields(&self, reading: &Reading) -> Vec<Field> {
        let headers = Headers::of(&reading.ontology, "link");
        vec![
            headers.field("station").required(),
            headers.field("from").required(),
            headers.field("to").required(),
            headers.field("relation"),
        ]
    }

    fn read_tables(&mut self, import: &mut Import<'_>, file: TableFile) -> Result<(), Failure> {
        Ok(import.read_rows(file, read_row)?)
    }
}

fn read_row(import: &mut Import<'_>, table: &Masked<Table>, row: &Row) -> Result<(), String> {
    let [station, from, relation, to] = ["station", "from", "relation", "to"].map(|field| table.get(row, field));
    if [station, from, to].contains(&"") {
        return Err(message!(
            "需要变电站和两台设备，因为不同变电站的设备会重名",
            "it needs a station and two devices, since device names recur across stations"
        ));
    }
    let [start, end] = [from, to].map(|name| add_device(import, station, name));
    let node = mint(BASE, &format!("link-{}", digest(&format!("{start} {} {end}", fold(relation)))));
    let link = Fact::new(node, tb::DEVICE_LINK).with_texts([(tb::TITLE, relation)]);
    let place = Place::of(table, row.number);
    let is_new = import.add_fact(link.with(tb::FROM_DEVICE, start).with(tb::TO_DEVICE, end), &place);
    let read_as = format!("{}: {from} -{relation}→ {to}", station_name(station));
    import.report.accept(&place, &format!("{station} {from} {relation} {to}"), vec![read_as], is_new);
    Ok(())
}

/// A device's node, which is the one that records' mentions of it have where it has a number.
fn add_device(import: &mut Import<'_>, station: &str, name: &str) -> NamedNode {
    let (reading, folded) = (import.reading, Folded::new(name));
    let plant = reading.ontology.vocabulary.find(&folded).into_iter().filter(|(_, term)| term.kind == Kind::Equipment);
    let (count, last) = plant.fold((0, None), |(count, _), found| (count + 1, Some(found)));
    // The number of 1号主变220kV侧电流互感器 is the transformer's, and does not tell this device from its fellows.
    let numbered = devices(&reading.ontology, &folded).into_iter().find(|_| count == 1);
    let node = match numbered.and_then(|(_, device)| device.iri(Some(station))) {
        Some(iri) => NamedNode::new_unchecked(iri),
        None => mint(BASE, &format!("{}_{}", station_name(station), folded.as_str())),
    };
    let mut device = Fact::new(node.clone(), tb::DEVICE).with_texts([(tb::TITLE, name), (tb::STATION, station)]);
    if let Some((_, term)) = last {
        device = device.with(tb::TERM, NamedNode::new_unchecked(&term.iri));
    }
    import.batch.facts.extend(device.triples(import.options.sample));
    node
}
