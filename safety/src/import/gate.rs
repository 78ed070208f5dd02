//! The gate that a file's tables pass before anything of them is stored or shown.

use std::mem::take;

use itertools::Itertools;
use tailboard_ingest::{Source, Table, Tables};
use tailboard_reader::personal::{MASK, Masker, cells_name_people, is_full_name, is_personal_header, mask, mask_all};

use crate::Result;
use crate::records::Identities;

/// Fields of running text. Any other field holds a label, a code or a number.
const PROSE_FIELDS: [&str; 6] = ["text", "title", "work", "causes", "direct_causes", "indirect_causes"];
const PLACE_FIELDS: [&str; 2] = ["station", "bureau"];
const UNIT_FIELDS: [&str; 4] = ["unit", "bureau", "alias", "parent"];
/// Fields that may be read from a personal column, as only a keyed hash of them is kept.
pub(super) const HASHED_FIELDS: [&str; 2] = ["id", "worker"];

/// Between the aliases in one cell.
pub(crate) const ALIAS_SEPARATORS: [char; 8] = ['、', ',', '，', ';', '；', '/', '|', '\n'];

/// Why a column counts as personal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Personal {
    ByHeader,
    ByCells,
}

/// Knows the people of one file, from all its sheets.
pub(crate) struct Gate {
    pub masker: Masker,
    /// For each of the file's tables, each column.
    personal: Vec<Vec<Option<Personal>>>,
}

impl Gate {
    /// `personal` and `factors` are the columns that the user has named as personal, and as not so.
    pub fn new(found: &Tables, personal: &[String], factors: &[String]) -> Result<Self> {
        let mut kinds = Vec::new();
        for table in &found.tables {
            let named = |names: &[String]| names.iter().map(|name| table.column(name)).collect::<Result<Vec<_>, _>>();
            kinds.push(personal_columns(table, &named(personal)?, &named(factors)?));
        }
        kinds.extend(found.left_out.iter().map(|table| personal_columns(table, &[], &[])));
        let sheets = found.tables.iter().chain(&found.left_out).zip(&kinds).collect_vec();
        let cells_where = |is_wanted: &dyn Fn(Option<Personal>, &[&str]) -> bool| {
            let columns = sheets.iter().flat_map(|&(table, kinds)| {
                let columns = (0..kinds.len()).filter(|&column| is_wanted(kinds[column], &fields_in(table, column)));
                columns.map(|column| (table, column)).collect_vec()
            });
            columns.flat_map(|(table, column)| cells(table, column)).collect_vec()
        };

        let mut masker = Masker::knowing(cells_where(&|kind, _| kind.is_some()));
        let units = cells_where(&|_, fields| any_of(fields, &UNIT_FIELDS)).into_iter().unique();
        let naming_people = units.filter(|unit| masker.mask_known(unit) != *unit).collect_vec();
        masker.read(naming_people);
        masker.spare(cells_where(&|_, fields| any_of(fields, &PLACE_FIELDS)));
        masker.read(cells_where(&|kind, fields| kind.is_none() && is_prose(fields)));
        masker.read(sheets.iter().flat_map(|(table, _)| &table.notes).map(|(_, note)| note.as_str()));
        Ok(Self { masker, personal: kinds })
    }

    /// Whether a column is personal, given its table's place among the file's tables.
    pub fn personal(&self, table: usize, column: usize) -> Option<Personal> {
        self.personal[table].get(column).copied().flatten()
    }

    pub fn mask(&self, text: &str) -> String {
        self.masker.mask(text).into_owned()
    }

    /// A cell, masked as its column requires.
    fn cell(&self, cell: &str, is_personal: bool, fields: &[&str], identities: &Identities) -> String {
        match fields {
            _ if is_personal => mask_all(cell),
            ["alias"] => {
                let aliases = cell.split(ALIAS_SEPARATORS);
                aliases.map(|alias| unit_name(&self.masker, identities, alias.trim())).join("、")
            }
            _ if any_of(fields, &UNIT_FIELDS) => unit_name(&self.masker, identities, cell),
            _ if is_prose(fields) => self.mask(cell),
            _ => self.masker.mask_known(cell).into_owned(),
        }
    }

    /// A table's headers, masked and still distinct.
    pub fn headers(&self, table: &Table) -> Vec<String> {
        let masked = table.columns.iter().map(|header| self.mask(header)).collect_vec();
        let distinct = |(column, header): (usize, &String)| {
            if masked[..column].contains(header) { format!("{header} (#{})", column + 1) } else { header.clone() }
        };
        masked.iter().enumerate().map(distinct).collect()
    }
}

/// Masks all of a file's tables in place, for an import that keeps no originals.
pub(crate) fn mask_tables(found: &mut Tables, identities: &Identities) -> Result<()> {
    let gate = Gate::new(found, &[], &[])?;
    for (position, table) in found.tables.iter_mut().enumerate() {
        let (mut rows, mut bad_rows) = (take(&mut table.rows), take(&mut table.bad_rows));
        for column in 0..table.columns.len() {
            let (is_personal, fields) = (gate.personal(position, column).is_some(), fields_in(table, column));
            for cell in rows.iter_mut().map(|row| &mut row.cells[column]) {
                *cell = gate.cell(cell, is_personal, &fields, identities);
            }
        }
        // A bad row's cells may lie under the wrong headers, so any of them may be a personal one.
        let has_personal = gate.personal[position].iter().any(Option::is_some);
        for row in &mut bad_rows {
            row.reason = gate.mask(&row.reason);
            row.cells.iter_mut().for_each(|cell| *cell = gate.cell(cell, has_personal, &[], identities));
        }
        (table.rows, table.bad_rows, table.columns) = (rows, bad_rows, gate.headers(table));
        for name in table.sheet.iter_mut().chain([&mut table.file]) {
            *name = gate.mask(name);
        }
    }
    found.warnings.iter_mut().for_each(|warning| *warning = gate.mask(warning));
    Ok(())
}

/// A unit's name, masked. A crew that is called after a person gets a keyed mark, so that two such crews are not
/// counted as one: 赵长贵施工队 becomes `***施工队#3f9a`.
pub(crate) fn unit_name(masker: &Masker, identities: &Identities, name: &str) -> String {
    let masked = if is_full_name(name) { masker.mask(name) } else { masker.mask_known(name) };
    if masked.starts_with(MASK) && masked != name {
        format!("{masked}#{}", identities.mark(name))
    } else {
        masked.into_owned()
    }
}

/// What an import is listed under: its files' names, masked and without their folders.
pub(crate) fn source_names<'a>(sources: impl IntoIterator<Item = &'a Source>) -> String {
    mask(&sources.into_iter().map(Source::file_name).join(", ")).into_owned()
}

fn any_of(held: &[&str], wanted: &[&str]) -> bool {
    held.iter().any(|field| wanted.contains(field))
}

/// Whether a column with these fields holds running text, as one that is only kept may.
fn is_prose(fields: &[&str]) -> bool {
    fields.is_empty() || any_of(fields, &PROSE_FIELDS)
}

fn fields_in(table: &Table, column: usize) -> Vec<&str> {
    table.fields.iter().filter(|&(_, &held)| held == column).map(|(field, _)| field.as_str()).collect()
}

/// A column's cells, those of unreadable rows included.
fn cells(table: &Table, column: usize) -> impl Iterator<Item = &str> {
    let rows = table.rows.iter().map(|row| &row.cells).chain(table.bad_rows.iter().map(|row| &row.cells));
    rows.filter_map(move |cells| cells.get(column)).map(String::as_str)
}

fn personal_columns(table: &Table, named: &[usize], factors: &[usize]) -> Vec<Option<Personal>> {
    let kind = |(column, header): (usize, &String)| {
        let fields = fields_in(table, column);
        let is_read = fields.iter().any(|field| !HASHED_FIELDS.contains(field));
        if named.contains(&column) || fields.contains(&"worker") || !is_read && is_personal_header(header) {
            Some(Personal::ByHeader)
        } else {
            let is_free = fields.is_empty() && !factors.contains(&column);
            (is_free && cells_name_people(header, cells(table, column))).then_some(Personal::ByCells)
        }
    };
    table.columns.iter().enumerate().map(kind).collect()
}
