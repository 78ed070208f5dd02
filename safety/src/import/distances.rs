//! Importing a utility's own safety distances.

use itertools::Itertools;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNode};
use tailboard_import::{Fact, Failure, Headers, Import, Importer, Masked, Place, TableFile};
use tailboard_ingest::{Field, Row, Table};
use tailboard_ontology::DistanceTable;
use tailboard_ontology::ns::{mint, tb};
use tailboard_text::{VoltageRange, fold, message};

use crate::grade::voltages_of_cell;
use crate::records::digest;
use crate::{Reading, Result};

const BASE: &str = "https://tailboard.example/distance/";
/// No table has a distance outside these metres. One that seems to is in another unit.
const PLAUSIBLE_METRES: std::ops::RangeInclusive<f64> = 0.05..=30.0;

/// One row of a file, understood.
struct Entry<'a> {
    table: &'a DistanceTable,
    voltages: Vec<VoltageRange>,
    metres: f64,
}

/// Tables with a situation, a voltage and a distance in metres in each row.
pub(super) struct Distances;

impl Importer for Distances {
    fn what(&self) -> &'static str {
        "distances"
    }

    fn fields(&self, reading: &Reading) -> Vec<Field> {
        let headers = Headers::of(&reading.ontology, "distance");
        vec![headers.field("table").required(), headers.field("voltage").required(), headers.field("metres").required()]
    }

    fn read_tables(&mut self, import: &mut Import<'_>, file: TableFile) -> Result<(), Failure> {
        Ok(import.read_rows(file, read_row)?)
    }
}

fn read_row(import: &mut Import<'_>, table: &Masked<Table>, row: &Row) -> Result<(), String> {
    let (entry, place) = (Entry::read(import.reading, table, row)?, Place::of(table, row.number));
    let mut is_new = false;
    for range in &entry.voltages {
        is_new |= import.add_knowledge(entry.fact(range), &place);
    }
    let text = ["table", "voltage", "metres"].map(|field| table.get(row, field)).join(" ");
    let label = entry.table.label.get(import.reading.language);
    let read_as = entry.voltages.iter().map(|range| format!("{label} · {} · {} m", band(range), entry.metres));
    import.report.accept(&place, &text, read_as.collect(), is_new);
    Ok(())
}

impl<'a> Entry<'a> {
    fn read(reading: &'a Reading, sheet: &Table, row: &Row) -> Result<Self, String> {
        let [situation, voltage, distance] = ["table", "voltage", "metres"].map(|field| sheet.get(row, field));
        let table = table_named(reading, situation).ok_or_else(|| {
            let names =
                reading.ontology.distance_tables.iter().map(|table| table.label.get(reading.language)).join(", ");
            message!("“{situation}”须是以下情形之一：{names}", "“{situation}” must be one of these situations: {names}")
        })?;
        let voltages =
            voltages_of_cell(reading, voltage).map_err(|error| error.to_string())?.filter(|ranges| !ranges.is_empty());
        let voltages = voltages.ok_or_else(|| message!("“{voltage}”不是电压", "“{voltage}” is not a voltage"))?;
        let metres = fold(distance).trim_end_matches(['m', '米', ' ']).parse().ok();
        let metres = metres.filter(|metres| PLAUSIBLE_METRES.contains(metres));
        let metres = metres
            .ok_or_else(|| message!("“{distance}”不是以米计的距离", "“{distance}” is not a distance in metres"))?;
        Ok(Self { table, voltages, metres })
    }

    fn fact(&self, range: &VoltageRange) -> Fact {
        let bounds = [(tb::MIN_VOLTAGE, range.min), (tb::MAX_VOLTAGE, range.max)].into_iter();
        let figures = bounds
            .filter_map(|(property, bound)| Some((property, bound?.kilovolts())))
            .chain([(tb::METRES, self.metres)]);
        let node = mint(BASE, &digest(&format!("{} {range:?} {}", self.table.iri, self.metres)));
        let fact =
            Fact::new(node, tb::SAFETY_DISTANCE).with(tb::DISTANCE_TABLE, NamedNode::new_unchecked(&self.table.iri));
        figures.fold(fact, |fact, (property, figure)| {
            fact.with(property, Literal::new_typed_literal(figure.to_string(), xsd::DECIMAL))
        })
    }
}

fn band(range: &VoltageRange) -> String {
    let bounds = [range.min, range.max].map(|bound| bound.map(|voltage| voltage.to_string()).unwrap_or_default());
    bounds.iter().dedup().join("–")
}

/// The table that a cell names, or the only one whose name it holds. A cell that could mean two names none.
fn table_named<'a>(reading: &'a Reading, cell: &str) -> Option<&'a DistanceTable> {
    let (tables, cell) = (&reading.ontology.distance_tables, fold(cell));
    let names = |table: &'a DistanceTable| {
        table.label.both().into_iter().chain(table.synonyms.iter().map(String::as_str)).map(fold)
    };
    let holding = || tables.iter().filter(|table| names(table).any(|name| cell.contains(&name))).exactly_one().ok();
    tables.iter().find(|table| names(table).any(|name| name == cell)).or_else(holding)
}
