//! Importing what a ledger lacks: numbers of inspections, a staff roster, and the units' aliases and hierarchy.

mod roster;
mod totals;
mod units;

use std::collections::BTreeMap;

use itertools::Itertools;
use oxrdf::vocab::rdf;
use oxrdf::{Literal, NamedNode, NamedNodeRef, Triple};
use tailboard_import::{Failure, Import, Importer, Overwrite, TableFile, Wording};
use tailboard_ingest::{Field, Mapping, Row, Table};
use tailboard_kg::TermId;
use tailboard_ontology::Ontology;
use tailboard_ontology::ns::{mint, record};

use crate::records::digest;
use crate::{Reading, Result, graphs};

/// One kind of reference table. Its rows gather into entries, each of which replaces any earlier one with its key.
trait Reader: Sized {
    type Key: Ord;
    type Entry: PartialEq;
    const WHAT: &'static str;
    /// It is read as it stands, and goes to the restricted graph.
    const IS_PERSONAL: bool = false;

    fn new(reading: &Reading) -> Result<Self>;
    fn fields(ontology: &Ontology) -> Vec<Field>;
    /// Refuses a table that cannot be read at all.
    fn begin(&mut self, _table: &Table, _mapping: &Mapping) -> Result<()> {
        Ok(())
    }
    /// Adds a row to the entries, or gives the reason to reject it and leaves them as they were.
    fn read(&mut self, table: &Table, row: &Row, entries: &mut BTreeMap<Self::Key, Self::Entry>) -> Result<(), String>;
    fn stored(&self, key: &Self::Key) -> Option<Self::Entry>;
    /// What a replacement changes, without personal details.
    fn change(key: &Self::Key, old: &Self::Entry, new: &Self::Entry) -> (String, String);
    fn triples(key: &Self::Key, entry: &Self::Entry) -> Vec<Triple>;
    fn warnings(&self, entries: &BTreeMap<Self::Key, Self::Entry>) -> Vec<String>;
}

/// The importer of any reference table.
struct Keyed<R: Reader> {
    reader: R,
    entries: BTreeMap<R::Key, R::Entry>,
}

fn keyed<R: Reader + 'static>(reading: &Reading) -> Result<Box<dyn Importer>> {
    Ok(Box::new(Keyed { reader: R::new(reading)?, entries: BTreeMap::new() }))
}

pub fn totals(reading: &Reading) -> Result<Box<dyn Importer>> {
    keyed::<totals::Totals>(reading)
}

pub fn roster(reading: &Reading) -> Result<Box<dyn Importer>> {
    keyed::<roster::Roster>(reading)
}

pub fn units(reading: &Reading) -> Result<Box<dyn Importer>> {
    keyed::<units::UnitList>(reading)
}

impl<R: Reader> Importer for Keyed<R> {
    fn what(&self) -> &'static str {
        R::WHAT
    }

    fn fields(&self, reading: &Reading) -> Vec<Field> {
        R::fields(&reading.ontology)
    }

    /// Units are masked as a ledger's are, so that the two still meet.
    fn wording(&self) -> Wording {
        Wording::Labels
    }

    fn is_replaceable(&self) -> bool {
        false
    }

    fn read_tables(&mut self, import: &mut Import<'_>, file: TableFile) -> Result<(), Failure> {
        if R::IS_PERSONAL {
            return Ok(import.read_restricted_rows(file, |table, row| self.reader.read(table, row, &mut self.entries))?);
        }
        for table in import.masked(file)? {
            self.reader.begin(&table, &import.options.recipe.mapping)?;
            import.read_table(&table, |_, row| self.reader.read(&table, row, &mut self.entries));
        }
        Ok(())
    }

    fn validate(&mut self, import: &mut Import<'_>) -> Result<()> {
        let Import { batch, report, .. } = import;
        for (key, entry) in &self.entries {
            match self.reader.stored(key) {
                None => report.added += 1,
                Some(stored) if stored == *entry => report.unchanged += 1,
                Some(stored) => {
                    let (record, change) = R::change(key, &stored, entry);
                    report.overwritten.push(Overwrite { record, file: None, row: None, changes: vec![change] });
                }
            }
        }
        report.updated = report.overwritten.len();
        report.warnings.extend(self.reader.warnings(&self.entries));
        *if R::IS_PERSONAL { &mut batch.restricted } else { &mut batch.facts } =
            self.entries.iter().flat_map(|(key, entry)| R::triples(key, entry)).collect();
        Ok(())
    }
}

/// A node that is named by its values, so that a changed row is another node and an equal one the same.
fn node(class: NamedNodeRef<'_>, kind: &str, values: Vec<(NamedNode, Literal)>) -> Vec<Triple> {
    let node = mint(
        record::BASE,
        &format!("{kind}-{}", digest(&values.iter().map(|(property, value)| format!("{property} {value}")).join("\n"))),
    );
    let values = values.into_iter().map(|(property, value)| Triple::new(node.clone(), property, value));
    values.chain([Triple::new(node.clone(), rdf::TYPE, class)]).collect()
}

/// The nodes to which imports in force gave a property, with each import's id, the earliest first.
pub(super) fn imported(reading: &Reading, property: NamedNodeRef<'_>) -> Vec<(u64, TermId)> {
    let quads =
        reading.view.id(property).into_iter().flat_map(|property| reading.view.quads(None, Some(property), None, None));
    quads.filter_map(|[node, _, _, graph]| Some((graphs::import_of(reading.text(graph))?, node))).sorted().collect()
}
