//! Violations, jobs and accidents. Unlike other kinds they keep the originals of what is masked, in the restricted graph.

pub mod fields;
mod identity;
mod preview;
mod rows;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tailboard_ingest::{Field, Mapping, Source, Table, is_document, read_document};
use tailboard_ontology::Scale;
use tailboard_text::{fold, message};
use tailboard_workspace::records::{Identities, RecordKind, Row};
use tailboard_workspace::{Reading, Result};

use self::rows::TableReader;
use crate::batch::{Effect, TextReader};
use crate::{Document, Failure, Import, Importer, Overwrite, PreviewRecord, TableFile, Wording};

/// How many records a dry run shows.
const PREVIEWED: usize = 5;

/// The importer of one kind of record.
pub struct Records {
    kind: RecordKind,
    reader: TextReader,
    /// For each row of the batch, its place in the report's `tables` and its row number; none for a document.
    origins: Vec<Option<(usize, usize)>>,
}

impl Importer for Records {
    fn what(&self) -> &'static str {
        match self.kind {
            RecordKind::Violation => "violations",
            RecordKind::Job => "jobs",
            RecordKind::Accident => "accidents",
        }
    }

    fn fields(&self, reading: &Reading) -> Vec<Field> {
        fields::of(self.kind, &reading.ontology)
    }

    fn mapping(&self, given: &Mapping) -> Mapping {
        fields::mapping(self.kind, given)
    }

    fn wording(&self) -> Wording {
        Wording::Labels
    }

    fn is_replaceable(&self) -> bool {
        false
    }

    fn is_document(&self, import: &Import<'_>, source: &Source) -> bool {
        self.kind == RecordKind::Accident && is_document(source.name()) && !self.is_text_table(import, source)
    }

    fn read_document(&mut self, import: &mut Import<'_>, document: Document<'_>) -> Result<(), Failure> {
        let original = read_document(document.source)?;
        let masked = import.name_finder(import.options.models).mask(&original)?;
        for case in import.reading.reader.cases(&masked) {
            let (text, original) = (case.span.slice(&masked).to_owned(), case.span.slice(&original));
            let title = case.title.map(|title| title.slice(&masked).to_owned());
            // The same report as DOCX and as PDF differs only in its blanks.
            let content: String = fold(original).split_whitespace().collect();
            let record = Identities::new(import.reading)?.by_cells(self.kind, [content.as_str()]);
            let personal = (text != original).then(|| ("text".to_owned(), original.to_owned())).into_iter().collect();
            let row = Row { kind: self.kind, text, title, personal, sample: import.options.sample, ..Row::default() };
            import.batch.rows.push(record, row);
            self.origins.push(None);
        }
        Ok(())
    }

    fn read_tables(&mut self, import: &mut Import<'_>, file: TableFile) -> Result<(), Failure> {
        let (reading, options) = (import.reading, import.options);
        let scale = self.scale(import, &file.found.tables)?;
        let (gate, mut identities) = (import.gate(&file, options.models)?, Identities::new(reading)?);
        // Nothing is added until every sheet has been found readable.
        let readers = file.found.tables.iter().enumerate().map(|(at, table)| {
            TableReader::new(table, (&gate, at), &identities, self.kind, reading, scale.as_ref(), options)
        });
        let readers: Vec<_> = readers.try_collect()?;
        let Import { batch, report, .. } = import;
        let mut identified = FxHashSet::default();
        for reader in readers {
            let origin = report.tables.len();
            report.tables.push(reader.mapping());
            let read = reader.read_all(&mut identities, |number, record, row| {
                if !identified.insert(record.clone()) {
                    return Err(message!("与前面某行的编号相同", "an earlier row has the same id"));
                }
                batch.rows.push(record, row);
                self.origins.push(Some((origin, number)));
                Ok(())
            });
            report.rejected.extend(read.rejected);
            report.warnings.extend(read.warnings);
        }
        if let Some(scale) = scale.filter(|_| batch.scale.is_none()) {
            report.warnings.extend(reading.scale_warning(&scale)?);
            report.scale = scale.levels.iter().map(|level| level.name.clone()).collect();
            batch.scale = Some(scale);
        }
        Ok(())
    }

    fn validate(&mut self, import: &mut Import<'_>) -> Result<()> {
        if import.options.recipe.scale.is_some() && self.kind != RecordKind::Job {
            import.report.warnings.push(message!(
                "等级顺序只用于作业和定级规则，这里没有用到",
                "--scale orders the levels of jobs and rules, and is not used here"
            ));
        }
        if import.options.dry_run {
            for (at, origin) in self.origins.iter().enumerate().take(PREVIEWED) {
                let (number, row) = (origin.map(|(_, number)| number), import.batch.rows.row(at)?);
                import.report.first_records.push(PreviewRecord::new(number, &row, import.batch.scale.as_ref()));
            }
            self.report_effect(import.batch.preview(import.reading)?, import)?;
        }
        Ok(())
    }

    fn store(&mut self, import: &mut Import<'_>) -> Result<u64> {
        let Reading { workspace, actor, .. } = import.reading;
        let stored = import.batch.store_records(workspace, actor, self.reader, import.progress)?;
        self.report_effect(stored.effect, import)?;
        Ok(stored.id)
    }
}

impl Records {
    pub fn new(kind: RecordKind, reader: TextReader) -> Self {
        Self { kind, reader, origins: Vec::new() }
    }

    /// Excel names its tab-separated exports `.txt`, so one with a column of report texts is a table.
    fn is_text_table(&self, import: &Import<'_>, source: &Source) -> bool {
        let file = (source.extension() == "txt").then(|| import.find_tables(self, source).ok()).flatten();
        let is_mapped = import.options.recipe.mapping.columns.contains_key("text");
        let is_headed = |table: &Table| table.fields.len() > 1 && table.rows.first().is_some_and(|row| row.number <= 4);
        file.is_some_and(|file| is_mapped || file.found.tables.iter().any(is_headed))
    }

    fn scale(&self, import: &Import<'_>, tables: &[Table]) -> Result<Option<Scale>> {
        let has_levels = tables.iter().any(|table| table.rows.iter().any(|row| !table.get(row, "level").is_empty()));
        let scale = || import.reading.scale_for_import(import.options.recipe.scale.as_deref());
        (self.kind == RecordKind::Job && has_levels).then(scale).transpose()
    }

    fn report_effect(&self, effect: Effect, import: &mut Import<'_>) -> Result<()> {
        let Import { reading, batch, report, .. } = import;
        (report.added, report.updated) = (effect.added, effect.overwritten.len());
        // A row that two of the files hold is one record.
        report.unchanged = batch.rows.len() - report.added - report.updated;
        for (at, before) in effect.overwritten {
            let (record, after) = (batch.rows.record(at).to_owned(), batch.rows.row(at)?);
            let changes = preview::changes(&before, &after, &reading.ontology, batch.scale.as_ref());
            let (file, row) = self.origins[at].map(|(table, row)| (report.tables[table].place.clone(), row)).unzip();
            report.overwritten.push(Overwrite { record, file, row, changes });
        }
        Ok(())
    }
}
