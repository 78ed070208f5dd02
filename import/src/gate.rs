//! The gate that a file's tables pass before anything of them is stored or shown.

use std::mem::take;
use std::ops::Deref;

use itertools::Itertools;
use tailboard_ingest::{Table, Tables};
use tailboard_reader::personal::{MASK, Masker, cells_name_people, is_full_name, is_personal_header, mask_all};

use tailboard_workspace::Result;
use tailboard_workspace::records::Identities;

use crate::{NameFinder, Recipe};

/// Fields of running text, even in a table of [`Wording::Labels`].
const PROSE_FIELDS: [&str; 6] = ["text", "title", "work", "causes", "direct_causes", "indirect_causes"];
const PLACE_FIELDS: [&str; 2] = ["station", "bureau"];
const UNIT_FIELDS: [&str; 4] = ["unit", "bureau", "alias", "parent"];
/// Fields that may be read from a personal column, as only a keyed hash of them is kept.
const HASHED_FIELDS: [&str; 2] = ["id", "worker"];

/// Between the aliases in one cell.
pub const ALIAS_SEPARATORS: [char; 8] = ['、', ',', '，', ';', '；', '/', '|', '\n'];

/// What has passed the gate. Only this crate can make one, so an importer that holds one cannot have forgotten to mask.
#[derive(Clone, Debug)]
pub struct Masked<T>(T);

impl<T> Masked<T> {
    pub(crate) fn new(masked: T) -> Self {
        Self(masked)
    }

    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Masked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// What the cells of a kind's own fields hold, which decides how readily a word in them is taken for a name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wording {
    /// Running text, in which every name is looked for.
    Prose,
    /// Labels, codes and numbers. A name is hidden if it is known from elsewhere in the file, or follows a role.
    Labels,
    /// The trade's terms, which can look just like names (余压). Every cell is taken for a label.
    Terms,
}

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
    wording: Wording,
}

impl Gate {
    /// The recipe has the columns that the user has named as personal, and as factors, which are not so.
    pub fn new(found: &Tables, recipe: &Recipe, wording: Wording, finder: NameFinder<'_>) -> Result<Self> {
        let mut kinds = Vec::new();
        for table in &found.tables {
            let named = |names: &[String]| names.iter().map(|name| table.column(name)).collect::<Result<Vec<_>, _>>();
            kinds.push(personal_columns(table, &named(&recipe.personal)?, &named(&recipe.factors)?));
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
        finder.read(&mut masker, &cells_where(&|kind, fields| kind.is_none() && wording.is_prose(fields)))?;
        masker.read(sheets.iter().flat_map(|(table, _)| &table.notes).map(|(_, note)| note.as_str()));
        Ok(Self { masker, personal: kinds, wording })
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
            _ if self.wording == Wording::Terms => self.masker.mask_known(cell).into_owned(),
            ["alias"] => {
                let aliases = cell.split(ALIAS_SEPARATORS);
                aliases.map(|alias| unit_name(&self.masker, identities, alias.trim())).join("、")
            }
            _ if any_of(fields, &UNIT_FIELDS) => unit_name(&self.masker, identities, cell),
            _ if self.wording.is_prose(fields) => self.mask(cell),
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

    /// Masks all of a table, for an import that keeps no originals. `position` is its place among the file's tables.
    pub fn table(&self, mut table: Table, position: usize, identities: &Identities) -> Masked<Table> {
        let (mut rows, mut bad_rows) = (take(&mut table.rows), take(&mut table.bad_rows));
        for column in 0..table.columns.len() {
            let (is_personal, fields) = (self.personal(position, column).is_some(), fields_in(&table, column));
            for cell in rows.iter_mut().map(|row| &mut row.cells[column]) {
                *cell = self.cell(cell, is_personal, &fields, identities);
            }
        }
        for section in rows.iter_mut().filter_map(|row| row.section.as_mut()) {
            *section = self.mask(section).into();
        }
        // A bad row's cells may lie under the wrong headers, so any of them may be a personal one.
        let has_personal = self.personal[position].iter().any(Option::is_some);
        for row in &mut bad_rows {
            row.reason = self.mask(&row.reason);
            row.cells.iter_mut().for_each(|cell| *cell = self.cell(cell, has_personal, &[], identities));
        }
        (table.rows, table.bad_rows, table.columns) = (rows, bad_rows, self.headers(&table));
        let notes = table.notes.iter_mut().map(|(_, note)| note);
        for text in notes.chain(&mut table.sheet).chain([&mut table.file]) {
            *text = self.mask(text);
        }
        Masked::new(table)
    }
}

impl Wording {
    /// Whether a column with these fields holds running text, as one that is only kept may.
    fn is_prose(self, fields: &[&str]) -> bool {
        match self {
            Self::Prose => !any_of(fields, &PLACE_FIELDS),
            Self::Labels => fields.is_empty() || any_of(fields, &PROSE_FIELDS),
            Self::Terms => false,
        }
    }
}

/// A unit's name, masked. A crew that is called after a person gets a keyed mark, so that two such crews are not
/// counted as one: 赵长贵施工队 becomes `***施工队#3f9a`.
pub fn unit_name(masker: &Masker, identities: &Identities, name: &str) -> String {
    let masked = if is_full_name(name) { masker.mask(name) } else { masker.mask_known(name) };
    if masked.starts_with(MASK) && masked != name {
        format!("{masked}#{}", identities.mark(name))
    } else {
        masked.into_owned()
    }
}

fn any_of(held: &[&str], wanted: &[&str]) -> bool {
    held.iter().any(|field| wanted.contains(field))
}

/// The fields that a column holds.
pub(crate) fn fields_in(table: &Table, column: usize) -> Vec<&str> {
    table.fields.iter().filter(|&(_, &held)| held == column).map(|(field, _)| field.as_str()).collect()
}

/// Whether the cells of a column with these fields are stored as a field's values, and not only hashed.
pub(crate) fn is_read(fields: &[&str]) -> bool {
    fields.iter().any(|field| !HASHED_FIELDS.contains(field))
}

/// A column's cells, those of unreadable rows included.
fn cells(table: &Table, column: usize) -> impl Iterator<Item = &str> {
    let rows = table.rows.iter().map(|row| &row.cells).chain(table.bad_rows.iter().map(|row| &row.cells));
    rows.filter_map(move |cells| cells.get(column)).map(String::as_str)
}

fn personal_columns(table: &Table, named: &[usize], factors: &[usize]) -> Vec<Option<Personal>> {
    let kind = |(column, header): (usize, &String)| {
        let fields = fields_in(table, column);
        if named.contains(&column) || fields.contains(&"worker") || !is_read(&fields) && is_personal_header(header) {
            Some(Personal::ByHeader)
        } else {
            let is_free = fields.is_empty() && !factors.contains(&column);
            (is_free && cells_name_people(header, cells(table, column))).then_some(Personal::ByCells)
        }
    };
    table.columns.iter().enumerate().map(kind).collect()
}
