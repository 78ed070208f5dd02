//! How an importer gets at a file's tables, and says what became of their rows.

use tailboard_ingest::{Row, Table, Tables};
use tailboard_reader::personal::mask_all;
use tailboard_workspace::Result;
use tailboard_workspace::records::Identities;

use crate::gate::{Gate, fields_in};
use crate::{ColumnUse, Import, Masked, NameFinder, Rejection, TableMapping};

/// A file's tables with their columns mapped, before the gate.
pub struct TableFile {
    /// Without its folder, which is of no use to those who read a citation and none of their business.
    pub(crate) name: String,
    pub(crate) found: Tables,
}

impl TableFile {
    /// How many rows it has, for a limit that is checked before any is masked.
    pub fn rows(&self) -> usize {
        self.found.tables.iter().map(|table| table.rows.len()).sum()
    }
}

impl Import<'_> {
    pub(crate) fn name_finder(&self, models: bool) -> NameFinder<'_> {
        NameFinder { workspace: &self.reading.workspace, models, progress: self.progress }
    }

    /// Finds the people of one file, and notes the file's name and its warnings without them.
    pub(crate) fn gate(&mut self, file: &TableFile, models: bool) -> Result<Gate> {
        let gate = Gate::new(&file.found, &self.options.recipe, self.wording, self.name_finder(models))?;
        // A sheet without a header has its first row listed as columns.
        self.report.warnings.extend(file.found.warnings.iter().map(|warning| gate.mask(warning)));
        self.masked_names.insert(file.name.clone(), gate.mask(&file.name));
        Ok(gate)
    }

    /// The file's tables. Rows that cannot be lined up with their header are rejected here.
    pub fn masked(&mut self, file: TableFile) -> Result<Vec<Masked<Table>>> {
        let (gate, identities) = (self.gate(&file, false)?, Identities::new(self.reading)?);
        let mut tables = Vec::new();
        for (position, mut table) in file.found.tables.into_iter().enumerate() {
            table.file.clone_from(&file.name);
            let table = gate.table(table, position, &identities);
            self.list(&table);
            tables.push(table);
        }
        Ok(tables)
    }

    /// Gives `read` each masked row, and rejects those for which it gives a reason.
    pub fn read_rows(
        &mut self,
        file: TableFile,
        mut read: impl FnMut(&mut Self, &Masked<Table>, &Row) -> Result<(), String>,
    ) -> Result<()> {
        for table in self.masked(file)? {
            self.read_table(&table, |import, row| read(import, &table, row));
        }
        Ok(())
    }

    /// As [`Self::read_rows`], for one of the tables that [`Self::masked`] gave.
    pub fn read_table(&mut self, table: &Masked<Table>, mut read: impl FnMut(&mut Self, &Row) -> Result<(), String>) {
        for row in &table.rows {
            if let Err(reason) = read(self, row) {
                self.reject(table, row, reason);
            }
        }
    }

    /// As [`Self::read_rows`] with the cells as they stand, for a table that goes only to the restricted graph.
    /// The report shows none of its cells.
    pub fn read_restricted_rows(
        &mut self,
        file: TableFile,
        mut read: impl FnMut(&Table, &Row) -> Result<(), String>,
    ) -> Result<()> {
        let originals = file.found.tables.clone();
        let reported = self.report.rejected.len();
        for (original, masked) in originals.iter().zip(self.masked(file)?) {
            for (row, shown) in original.rows.iter().zip(&masked.rows) {
                if let Err(reason) = read(original, row) {
                    self.reject(&masked, shown, reason);
                }
            }
        }
        let shown = self.report.rejected[reported..].iter_mut().flat_map(|rejection| &mut rejection.cells);
        shown.for_each(|cell| *cell = mask_all(cell));
        Ok(())
    }

    pub fn reject(&mut self, table: &Masked<Table>, row: &Row, reason: String) {
        self.report.rejected.push(Rejection::new(table, row.number, &row.cells, reason));
    }

    fn list(&mut self, table: &Masked<Table>) {
        let column = |(at, name): (usize, &String)| {
            let field = fields_in(table, at).first().copied().unwrap_or("no field");
            ColumnUse { column: name.clone(), read_as: field.to_owned() }
        };
        let (rows, columns) = (table.rows.len() + table.bad_rows.len(), table.columns.iter().enumerate().map(column));
        self.report.tables.push(TableMapping { place: table.place(), rows, columns: columns.collect() });
        let bad_rows =
            table.bad_rows.iter().map(|row| Rejection::new(table, row.number, &row.cells, row.reason.clone()));
        self.report.rejected.extend(bad_rows);
    }
}
