//! From users' files to stored records: columns are recognised, cells read and masked, and the rest reported.

pub(crate) mod fields;
pub(crate) mod gate;
mod identity;
mod recipe;
#[cfg(test)]
mod record_tests;
mod report;
mod rows;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_ingest::{Source, Table, Tables, is_document, list_files, read_document, read_tables};
use tailboard_ontology::Scale;
use tailboard_reader::personal::mask;
use tailboard_text::{Progress, fold, message};

pub(crate) use self::fields::coded_fields;
use self::gate::Gate;
pub use self::recipe::Recipe;
pub use self::report::{ColumnUse, ImportReport, Overwrite, PreviewRecord, Rejection, SkippedFile, TableMapping};
pub(crate) use self::rows::is_placeholder;
pub(crate) use self::rows::yes_or_no;
use self::rows::{Identity, TableReader};
use crate::batch::Batch;
use crate::records::{Identities, RecordKind, Row};
use crate::{Actor, Error, Reading, Result, Role, Workspace};

/// How many records a dry run shows.
const PREVIEWED: usize = 5;

/// How to import records.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// How to read the files.
    pub recipe: Recipe,
    /// Report what would happen, and store nothing.
    pub dry_run: bool,
    /// Extract with the models as well as the dictionary, which needs an encoder.
    pub models: bool,
    /// Mark the records as synthetic.
    pub sample: bool,
}

/// Imports tables of records, and accident reports, as one commit.
///
/// A row or a report that cannot be read is listed and the rest load. A table that cannot be read fails the import.
pub fn import_records(
    workspace: &Workspace,
    actor: &Actor,
    kind: RecordKind,
    sources: &[Source],
    options: &ImportOptions,
    progress: &dyn Progress,
) -> Result<ImportReport> {
    let mut import = Import::new(workspace, actor, kind, options)?;
    progress.stage("reading", sources.len() as u64);
    for source in sources {
        import.add(source, false)?;
        progress.advance(1);
    }
    import.finish(sources.iter().map(Source::file_name), progress)
}

/// As [`import_records`], from files and folders on disk. A file that cannot be read does not stop its folder.
pub fn import_paths(
    workspace: &Workspace,
    actor: &Actor,
    kind: RecordKind,
    paths: &[PathBuf],
    options: &ImportOptions,
    progress: &dyn Progress,
) -> Result<ImportReport> {
    let mut import = Import::new(workspace, actor, kind, options)?;
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(list_files(path)?.into_iter().map(|file| (file, true)));
        } else {
            files.push((path.clone(), false));
        }
    }
    progress.stage("reading", files.len() as u64);
    for (file, in_folder) in files {
        match Source::open(file) {
            Ok(source) => import.add(&source, in_folder)?,
            Err(error) if in_folder => import.skip(error),
            Err(error) => return Err(error.into()),
        }
        progress.advance(1);
    }
    let names: Vec<_> =
        paths.iter().map(|path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy()).collect();
    import.finish(names.iter().map(AsRef::as_ref), progress)
}

/// Why one file gave no rows.
enum Failure {
    /// The file is at fault.
    File(tailboard_ingest::Error),
    /// The options or the workspace are.
    Import(Error),
}

impl From<tailboard_ingest::Error> for Failure {
    fn from(error: tailboard_ingest::Error) -> Self {
        Self::File(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Import(error)
    }
}

/// An import while its files are being read.
struct Import<'a> {
    reading: Reading,
    kind: RecordKind,
    options: &'a ImportOptions,
    batch: Batch,
    /// For each row of the batch, its place in the report's `tables` and its row number; none for a document.
    origins: Vec<Option<(usize, usize)>>,
    /// The name of each file of tables, without the people whom its own cells name.
    masked_names: FxHashMap<String, String>,
    report: ImportReport,
}

impl<'a> Import<'a> {
    fn new(workspace: &Workspace, actor: &Actor, kind: RecordKind, options: &'a ImportOptions) -> Result<Self> {
        actor.require(Role::Editor)?;
        let batch = Batch { what: format!("{}s", kind.name()), ..Batch::default() };
        let mut report = ImportReport { dry_run: options.dry_run, ..ImportReport::default() };
        if options.recipe.scale.is_some() && kind != RecordKind::Job {
            report.warnings.push(message!(
                "等级顺序只用于作业和定级规则，这里没有用到",
                "--scale orders the levels of jobs and rules, and is not used here"
            ));
        }
        Ok(Self {
            reading: workspace.read(actor)?,
            kind,
            options,
            batch,
            origins: Vec::new(),
            masked_names: FxHashMap::default(),
            report,
        })
    }

    fn add(&mut self, source: &Source, in_folder: bool) -> Result<()> {
        let is_report = self.kind == RecordKind::Accident && is_document(source.name()) && !self.is_text_table(source);
        match if is_report { self.add_report(source) } else { self.add_tables(source) } {
            Ok(()) => {}
            Err(Failure::File(error)) if is_report || in_folder => self.skip(error),
            Err(Failure::File(error)) => return Err(error.into()),
            Err(Failure::Import(error)) => return Err(error),
        }
        Ok(())
    }

    /// Excel names its tab-separated exports `.txt`, so one with a column of report texts is a table.
    fn is_text_table(&self, source: &Source) -> bool {
        let found = (source.extension() == "txt").then(|| self.read_tables(source).ok()).flatten();
        let is_mapped = self.options.recipe.mapping.columns.contains_key("text");
        let is_headed = |table: &Table| table.fields.len() > 1 && table.rows.first().is_some_and(|row| row.number <= 4);
        found.is_some_and(|found| is_mapped || found.tables.iter().any(is_headed))
    }

    fn skip(&mut self, error: tailboard_ingest::Error) {
        self.report
            .skipped
            .push(SkippedFile { file: mask(&error.file).into(), reason: mask(&error.problem.to_string()).into() });
    }

    fn add_report(&mut self, source: &Source) -> Result<(), Failure> {
        let original = read_document(source)?;
        let masked = mask(&original);
        for case in self.reading.reader.cases(&masked) {
            let (text, original) = (case.span.slice(&masked).to_owned(), case.span.slice(&original));
            let title = case.title.map(|title| title.slice(&masked).to_owned());
            // The same report as DOCX and as PDF differs only in its blanks.
            let content: String = fold(original).split_whitespace().collect();
            let record = Identities::new(&self.reading)?.by_cells(self.kind, [content.as_str()]);
            let personal = (text != original).then(|| ("text".to_owned(), original.to_owned())).into_iter().collect();
            let row = Row { kind: self.kind, text, title, personal, sample: self.options.sample, ..Row::default() };
            self.batch.rows.push((record, row));
            self.origins.push(None);
        }
        Ok(())
    }

    fn read_tables(&self, source: &Source) -> Result<Tables, tailboard_ingest::Error> {
        let fields = fields::of(self.kind, &self.reading.ontology);
        read_tables(source, &fields, &fields::mapping(self.kind, &self.options.recipe.mapping))
    }

    fn scale(&self, tables: &[Table]) -> Result<Option<Scale>> {
        let has_levels = tables.iter().any(|table| table.rows.iter().any(|row| !table.get(row, "level").is_empty()));
        let scale = || self.reading.scale_for_import(self.options.recipe.scale.as_deref());
        (self.kind == RecordKind::Job && has_levels).then(scale).transpose()
    }

    fn add_tables(&mut self, source: &Source) -> Result<(), Failure> {
        let found = self.read_tables(source)?;
        let scale = self.scale(&found.tables)?;
        let mut identities = Identities::new(&self.reading)?;
        let reader = self.reading.reader.clone();
        // Nothing is added until every sheet has been found readable.
        let gate = Gate::new(&found, &self.options.recipe.personal, &self.options.recipe.factors)?;
        let readers = found.tables.iter().enumerate().map(|(at, table)| {
            TableReader::new(table, (&gate, at), &identities, self.kind, &reader, scale.as_ref(), self.options)
        });
        let readers: Vec<_> = readers.try_collect()?;
        // A sheet without a header has its first row listed as columns.
        self.report.warnings.extend(found.warnings.iter().map(|warning| gate.mask(warning)));
        let mut identified = FxHashSet::default();
        for reader in readers {
            let origin = self.report.tables.len();
            self.report.tables.push(reader.mapping());
            let mut read = reader.read_all(&identities);
            for (source_row, identity, row) in read.rows {
                let record = match identity {
                    Identity::Id(id) => identities.by_id(self.kind, &id),
                    Identity::Cells(cells) => identities.by_cells(self.kind, [cells.as_str()]),
                };
                if identified.insert(record.clone()) {
                    self.batch.rows.push((record, row));
                    self.origins.push(Some((origin, source_row.number)));
                } else {
                    read.rejected.push(reader.reject(
                        source_row.number,
                        &source_row.cells,
                        &message!("与前面某行的编号相同", "an earlier row has the same id"),
                    ));
                }
            }
            read.rejected.sort_by_key(|rejection| rejection.row);
            self.report.rejected.extend(read.rejected);
            self.report.warnings.extend(read.warnings);
        }
        self.masked_names.insert(source.file_name().into(), gate.mask(source.file_name()));
        if let Some(scale) = scale.filter(|_| self.batch.scale.is_none()) {
            self.report.warnings.extend(self.reading.scale_warning(&scale)?);
            self.batch.scale = Some(scale);
        }
        Ok(())
    }

    fn finish<'n>(mut self, names: impl Iterator<Item = &'n str>, progress: &dyn Progress) -> Result<ImportReport> {
        let Self { reading, batch, report, options, origins, masked_names, .. } = &mut self;
        if batch.rows.is_empty() && report.tables.is_empty() {
            let reasons =
                report.skipped.iter().map(|skipped| format!("{}: {}", skipped.file, skipped.reason)).join("\n");
            return Err(Error::Invalid(if reasons.is_empty() {
                message!("没有可导入的文件", "there are no files to import")
            } else {
                reasons
            }));
        }
        batch.source = names.map(|name| masked_names.get(name).map_or_else(|| mask(name), Into::into)).join(", ");
        report.scale = batch.scale.iter().flat_map(|scale| &scale.levels).map(|level| level.name.clone()).collect();
        let effect = if options.dry_run || batch.rows.is_empty() {
            let first = batch.rows.iter().zip(&*origins).take(PREVIEWED);
            let preview = |((_, row), origin): (&(_, Row), &Option<(_, usize)>)| {
                PreviewRecord::new(origin.map(|(_, number)| number), row, batch.scale.as_ref())
            };
            report.first_records = first.map(preview).collect();
            batch.preview(reading)?
        } else {
            let stored = batch.store(&reading.workspace, &reading.actor, options.models, progress)?;
            report.id = Some(stored.id);
            if batch.scale.is_some() {
                report.warnings.extend(crate::grade::refit_after_import(reading, progress));
            }
            stored.effect
        };
        (report.added, report.updated) = (effect.added, effect.overwritten.len());
        // A row that two of the files hold is one record.
        report.unchanged = batch.rows.len() - report.added - report.updated;
        for (at, before) in effect.overwritten {
            let (record, after) = &batch.rows[at];
            let changes = report::changes(&before, after, &reading.ontology, batch.scale.as_ref());
            let file = origins[at].map(|(table, _)| report.tables[table].place.clone());
            report.overwritten.push(Overwrite {
                record: record.clone(),
                file,
                row: origins[at].map(|(_, row)| row),
                changes,
            });
        }
        Ok(self.report)
    }
}
