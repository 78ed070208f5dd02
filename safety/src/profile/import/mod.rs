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
use tailboard_reader::personal::mask_all;
use tailboard_text::Silent;

use crate::batch::Batch;
use crate::import::gate::{Gate, source_names, unit_name};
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
        let gate = Gate::new(&found, &[], &[])?;
        report.warnings.extend(found.warnings.iter().map(|warning| gate.mask(warning)));
        for (position, table) in found.tables.iter_mut().enumerate() {
            if !R::IS_PERSONAL {
                mask_fields(table, &gate, &identities);
            }
            reader.begin(table)?;
            let unread = table.bad_rows.iter().map(|row| (row.number, &row.cells, row.reason.clone()));
            let refused = table
                .rows
                .iter()
                .filter_map(|row| Some((row.number, &row.cells, reader.read(table, row, &mut entries).err()?)));
            for (row, cells, reason) in unread.chain(refused).sorted() {
                let is_personal = |column: usize| R::IS_PERSONAL || gate.personal(position, column).is_some();
                let masked = cells
                    .iter()
                    .enumerate()
                    .map(|(at, cell)| if is_personal(at) { mask_all(cell) } else { gate.mask(cell) });
                report.rejected.push(Rejection {
                    row,
                    reason: gate.mask(&reason),
                    file: gate.mask(&table.place()),
                    cells: masked.collect(),
                });
            }
            report.tables.push(mapping_of(table, &gate));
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

/// Masks the units' names as a ledger's are masked, so that the two still meet. Only fields are ever stored.
fn mask_fields(table: &mut Table, gate: &Gate, identities: &Identities) {
    for (field, &column) in &table.fields {
        for cell in table.rows.iter_mut().map(|row| &mut row.cells[column]) {
            *cell = match field.as_str() {
                "alias" => cell
                    .split(units::SEPARATORS)
                    .map(|name| unit_name(&gate.masker, identities, name.trim()))
                    .join("、"),
                "unit" | "bureau" | "parent" => unit_name(&gate.masker, identities, cell),
                _ => gate.masker.mask_known(cell).into_owned(),
            };
        }
    }
}

fn mapping_of(table: &Table, gate: &Gate) -> TableMapping {
    let column = |(at, name): (usize, &String)| {
        let field = table.fields.iter().find(|&(_, &held)| held == at).map_or("not stored", |(field, _)| field);
        ColumnUse { column: name.clone(), read_as: field.to_owned() }
    };
    TableMapping {
        place: gate.mask(&table.place()),
        rows: table.rows.len() + table.bad_rows.len(),
        columns: gate.headers(table).iter().enumerate().map(column).collect(),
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
