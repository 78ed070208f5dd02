//! Importing what a ledger lacks: numbers of inspections, a staff roster, and the units' aliases and hierarchy.

mod roster;
mod totals;
mod units;

use std::collections::BTreeMap;

use async_graphql::Enum;
use itertools::Itertools;
use oxrdf::vocab::rdf;
use oxrdf::{Literal, NamedNode, NamedNodeRef, Triple};
use serde::{Deserialize, Serialize};
use tailboard_ingest::{Field, Mapping, Row, Source, Table, read_tables};
use tailboard_kg::TermId;
use tailboard_ontology::ns::{mint, record};
use tailboard_reader::personal::{mask, mask_all};
use tailboard_text::Silent;

use crate::batch::Batch;
use crate::import::gate::{mask_tables, source_names};
use crate::import::{ColumnUse, ImportReport, Overwrite, Rejection, TableMapping};
use crate::records::{Identities, digest};
use crate::{Actor, Reading, Result, Role, Workspace, graphs};

/// A table that profiles read beside the ledger.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reference {
    /// The number of inspections by unit and month.
    Totals,
    /// Staff identifiers with birth year and qualification. Only an admin can read them back.
    Roster,
    /// Units with their aliases and the unit above each.
    Units,
}

/// One kind of reference table. Its rows gather into entries, each of which replaces any earlier one with its key.
trait Reader: Sized {
    type Key: Ord;
    type Entry: PartialEq;
    const WHAT: &str;
    const IS_PERSONAL: bool = false;

    fn new(reading: &Reading) -> Result<Self>;
    fn fields(&self) -> Vec<Field>;
    /// Refuses a table that cannot be read at all.
    fn begin(&mut self, _table: &Table) -> Result<()> {
        Ok(())
    }
    /// Adds a row to the entries, or gives the reason to reject it and leaves them as they were.
    fn read(&mut self, table: &Table, row: &Row, entries: &mut BTreeMap<Self::Key, Self::Entry>) -> Result<(), String>;
    fn stored(&self, key: &Self::Key) -> Option<Self::Entry>;
    /// What a replacement changes, without personal details.
    fn change(key: &Self::Key, old: &Self::Entry, new: &Self::Entry) -> (String, String);
    fn triples(key: &Self::Key, entry: &Self::Entry) -> Vec<Triple>;
    fn warnings(self, entries: &BTreeMap<Self::Key, Self::Entry>) -> Vec<String>;
}

/// Imports reference tables as one commit, which `undo` takes back.
pub fn import_reference(
    workspace: &Workspace,
    actor: &Actor,
    what: Reference,
    sources: &[Source],
    mapping: &Mapping,
    dry_run: bool,
) -> Result<ImportReport> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    match what {
        Reference::Totals => import::<totals::Totals>(&reading, sources, mapping, dry_run),
        Reference::Roster => import::<roster::Roster>(&reading, sources, mapping, dry_run),
        Reference::Units => import::<units::UnitList>(&reading, sources, mapping, dry_run),
    }
}

fn import<R: Reader>(reading: &Reading, sources: &[Source], mapping: &Mapping, dry_run: bool) -> Result<ImportReport> {
    let (mut reader, mut entries) = (R::new(reading)?, BTreeMap::new());
    let mut report = ImportReport { dry_run, ..ImportReport::default() };
    let identities = Identities::new(reading)?;
    for source in sources {
        let mut found = read_tables(source, &reader.fields(), mapping)?;
        if R::IS_PERSONAL {
            // A roster's identifiers are read as they stand, and only their pseudonyms are kept.
            found.warnings.iter_mut().for_each(|warning| *warning = mask(warning).into_owned());
        } else {
            // Units are masked as a ledger's are, so that the two still meet.
            mask_tables(&mut found, &identities)?;
        }
        report.warnings.append(&mut found.warnings);
        for table in &found.tables {
            reader.begin(table)?;
            let unread = table.bad_rows.iter().map(|row| (row.number, &row.cells, row.reason.clone()));
            let refused = table
                .rows
                .iter()
                .filter_map(|row| Some((row.number, &row.cells, reader.read(table, row, &mut entries).err()?)));
            for (row, cells, reason) in unread.chain(refused).sorted() {
                let cells = cells.iter().map(|cell| if R::IS_PERSONAL { mask_all(cell) } else { cell.clone() });
                let file = mask(&table.place()).into_owned();
                report.rejected.push(Rejection { row, reason, file, cells: cells.collect() });
            }
            report.tables.push(mapping_of(table));
        }
    }
    for (key, entry) in &entries {
        match reader.stored(key) {
            None => report.added += 1,
            Some(stored) if stored == *entry => report.unchanged += 1,
            Some(stored) => {
                let (record, change) = R::change(key, &stored, entry);
                report.overwritten.push(Overwrite { record, file: None, row: None, changes: vec![change] });
            }
        }
    }
    report.updated = report.overwritten.len();
    report.warnings.extend(reader.warnings(&entries));
    if !dry_run && !entries.is_empty() {
        let source = source_names(sources);
        let mut batch = Batch { what: R::WHAT.into(), source, ..Batch::default() };
        *if R::IS_PERSONAL { &mut batch.restricted } else { &mut batch.facts } =
            entries.iter().flat_map(|(key, entry)| R::triples(key, entry)).collect();
        report.id = Some(batch.store(&reading.workspace, &reading.actor, false, &Silent)?.id);
    }
    Ok(report)
}

fn mapping_of(table: &Table) -> TableMapping {
    let column = |(at, name): (usize, &String)| {
        let field = table.fields.iter().find(|&(_, &held)| held == at).map_or("not stored", |(field, _)| field);
        ColumnUse { column: name.clone(), read_as: field.to_owned() }
    };
    TableMapping {
        place: mask(&table.place()).into_owned(),
        rows: table.rows.len() + table.bad_rows.len(),
        columns: table.columns.iter().enumerate().map(column).collect(),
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
