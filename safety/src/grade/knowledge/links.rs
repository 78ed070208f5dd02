//! Links between the devices of a station, such as a protection and the breakers that it trips.

use oxrdf::{NamedNode, Triple};
use rustc_hash::FxHashSet;
use tailboard_ingest::{Field, Source};
use tailboard_ontology::Kind;
use tailboard_ontology::ns::{mint, tb};
use tailboard_text::{Folded, fold, message};

use super::{KnowledgeImport, KnowledgeOptions, Place, STATION_HEADERS, describe, known_origin};
use crate::batch::Batch;
use crate::devices::devices;
use crate::records::digest;
use crate::records::station_name;
use crate::{Actor, Reading, Result, Role, Workspace};

const BASE: &str = "https://tailboard.example/device/";

/// Imports tables of station, device, relation and linked device.
pub fn import_links(
    workspace: &Workspace,
    actor: &Actor,
    sources: &[Source],
    options: &KnowledgeOptions,
) -> Result<KnowledgeImport> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    let fields = [
        Field::new("station", STATION_HEADERS).required(),
        Field::new("from", "设备|设备名称|起始设备|源设备|保护装置|device").required(),
        Field::new("to", "关联设备|相关设备|目标设备|对象设备|linked device").required(),
        Field::new("relation", "关系|关联关系|关系类型|link"),
    ];
    let (mut report, mut seen) = (KnowledgeImport::default(), FxHashSet::default());
    let mut batch = Batch { what: "links".into(), ..Batch::default() };
    for source in sources {
        for table in report.tables(source, &fields, &options.mapping)? {
            for row in &table.rows {
                let place = Place::of(&table, row.number);
                let [station, from, relation, to] =
                    ["station", "from", "relation", "to"].map(|field| table.get(row, field));
                let text = format!("{station} {from} {relation} {to}");
                if [station, from, to].contains(&"") {
                    report.reject(
                        &place,
                        &text,
                        &message!(
                            "需要变电站和两台设备，因为不同变电站的设备会重名",
                            "it needs a station and two devices, since device names recur across stations"
                        ),
                    );
                    continue;
                }
                let ends = [from, to].map(|name| device(&reading, station, name, options.sample, &mut batch.facts));
                let node =
                    mint(BASE, &format!("link-{}", digest(&format!("{} {} {}", ends[0], fold(relation), ends[1]))));
                let (known, is_first) = (known_origin(&reading, &node), seen.insert(node.clone()));
                if is_first {
                    let origin = known.map_or_else(|| place.to_string(), str::to_owned);
                    batch.facts.extend(describe(
                        &node,
                        tb::DEVICE_LINK,
                        &[(tb::TITLE, relation), (tb::ORIGIN, &origin)],
                        options.sample,
                    ));
                    let ends = [tb::FROM_DEVICE, tb::TO_DEVICE].into_iter().zip(ends);
                    batch.facts.extend(ends.map(|(property, end)| Triple::new(node.clone(), property, end)));
                }
                report.accept(
                    &place,
                    &text,
                    vec![format!("{}: {from} -{relation}→ {to}", station_name(station))],
                    is_first && known.is_none(),
                );
            }
        }
    }
    report.store(&reading, batch, sources, options)
}

/// A device's node, which is the one that records' mentions of it have where it has a number.
fn device(reading: &Reading, station: &str, name: &str, sample: bool, facts: &mut Vec<Triple>) -> NamedNode {
    let folded = Folded::new(name);
    let plant = reading.ontology.vocabulary.find(&folded).into_iter().filter(|(_, term)| term.kind == Kind::Equipment);
    let (count, last) = plant.fold((0, None), |(count, _), found| (count + 1, Some(found)));
    // The number of 1号主变220kV侧电流互感器 is the transformer's, and does not tell this device from its fellows.
    let numbered = devices(&reading.ontology, &folded).into_iter().find(|_| count == 1);
    let node = match numbered.and_then(|(_, device)| device.iri(Some(station))) {
        Some(iri) => NamedNode::new_unchecked(iri),
        None => mint(BASE, &format!("{}_{}", station_name(station), folded.as_str())),
    };
    facts.extend(describe(&node, tb::DEVICE, &[(tb::TITLE, name), (tb::STATION, station)], sample));
    facts.extend(last.map(|(_, term)| Triple::new(node.clone(), tb::TERM, NamedNode::new_unchecked(&term.iri))));
    node
}
