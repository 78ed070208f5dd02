//! The steps that every import takes.

use std::path::PathBuf;

use itertools::Itertools;
use oxrdf::NamedNode;
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_ingest::{Field, Mapping, Source, list_files, read_tables};
use tailboard_reader::personal::mask;
use tailboard_text::{Progress, message};
use tailboard_workspace::imports::ImportEntry;
use tailboard_workspace::{Error, Reading, Result, Role};

use crate::batch::{Batch, BatchRows};
use crate::{Document, ImportReport, Recipe, SkippedFile, TableFile, Wording};

/// How many of the rows and files that stand in the way of a replacement are named.
const LISTED_OBSTACLES: usize = 20;

/// How to import. An option that a kind has no use for changes nothing, except `replace`, which is refused.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// How to read the files.
    pub recipe: Recipe,
    /// Report what would happen, and store nothing.
    pub dry_run: bool,
    /// Take the place of what was imported of this kind before, as when a table is revised.
    pub replace: bool,
    /// Read records' texts with the models as well as the dictionary, which needs an encoder.
    pub models: bool,
    /// Mark what is imported as synthetic.
    pub sample: bool,
}

/// The files of one import.
#[derive(Clone, Copy)]
pub enum Files<'a> {
    Given(&'a [Source]),
    /// Files and folders. A file that cannot be read does not stop its folder.
    OnDisk(&'a [PathBuf]),
}

/// One kind of import. It gets its files only as [`TableFile`]s and [`Document`]s, whose text comes out masked.
pub trait Importer {
    /// What the list of imports calls this kind.
    fn what(&self) -> &'static str;

    fn fields(&self, reading: &Reading) -> Vec<Field>;

    /// The user's mapping, in the names of those fields.
    fn mapping(&self, given: &Mapping) -> Mapping {
        given.clone()
    }

    fn wording(&self) -> Wording {
        Wording::Prose
    }

    /// Whether `replace` has a meaning for this kind.
    fn is_replaceable(&self) -> bool {
        true
    }

    /// Whether a file is for [`Self::read_document`], and not a table.
    fn is_document(&self, _import: &Import<'_>, _source: &Source) -> bool {
        false
    }

    fn read_document(&mut self, _import: &mut Import<'_>, _document: Document<'_>) -> Result<(), Failure> {
        unreachable!("`is_document` is false for a kind that reads none")
    }

    /// Adds each row to the batch or keeps it for [`Self::validate`], or else rejects it.
    fn read_tables(&mut self, import: &mut Import<'_>, file: TableFile) -> Result<(), Failure>;

    /// Checks what all the files gave against the workspace, and completes the batch and the report.
    fn validate(&mut self, _import: &mut Import<'_>) -> Result<()> {
        Ok(())
    }

    /// Makes the one commit, and gives the id that `undo` takes.
    fn store(&mut self, import: &mut Import<'_>) -> Result<u64> {
        Ok(import.batch.store(&import.reading.workspace, &import.reading.actor)?.id)
    }
}

/// Why one file gave nothing.
pub enum Failure {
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

/// An import that is under way.
pub struct Import<'a> {
    pub reading: &'a Reading,
    pub options: &'a ImportOptions,
    pub progress: &'a dyn Progress,
    /// What will be stored.
    pub batch: Batch,
    pub report: ImportReport,
    pub(crate) wording: Wording,
    /// The name of each file of tables, without the people whom its own cells name.
    pub(crate) masked_names: FxHashMap<String, String>,
    /// The nodes that the rows so far have stated.
    pub(crate) stated: FxHashSet<NamedNode>,
    has_read_a_file: bool,
}

/// Imports files of one kind as one commit, or in a dry run as none.
///
/// A row or a document that cannot be read is listed and the rest load. A table that cannot be read fails the import.
pub fn run(
    reading: &Reading,
    importer: &mut dyn Importer,
    files: Files<'_>,
    options: &ImportOptions,
    progress: &dyn Progress,
) -> Result<ImportReport> {
    reading.actor.require(Role::Editor)?;
    if options.replace && !importer.is_replaceable() {
        return Err(Error::Invalid(message!(
            "这类表不能整体替换；新的行会自动取代对应的旧行",
            "this kind of table is not replaced whole; each row replaces the one that it repeats"
        )));
    }
    let mut import = Import::read(reading, importer, files, options, progress)?;
    importer.validate(&mut import)?;
    import.report.rejected.sort_by(|a, b| (&a.file, a.row).cmp(&(&b.file, b.row)));
    if import.has_content() {
        import.commit(importer)?;
    }
    Ok(import.report)
}

impl<'a> Import<'a> {
    /// The steps that store nothing, and so need no more than a reader's rights: reading, mapping and masking.
    pub fn read(
        reading: &'a Reading,
        importer: &mut dyn Importer,
        files: Files<'_>,
        options: &'a ImportOptions,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let rows = BatchRows::spooled_in(reading.workspace.folder());
        let mut import = Self {
            reading,
            options,
            progress,
            batch: Batch { what: importer.what().into(), rows, replace: options.replace, ..Batch::default() },
            report: ImportReport { dry_run: options.dry_run, ..ImportReport::default() },
            wording: importer.wording(),
            masked_names: FxHashMap::default(),
            stated: FxHashSet::default(),
            has_read_a_file: false,
        };
        let names = match files {
            Files::Given(sources) => import.read_sources(importer, sources)?,
            Files::OnDisk(paths) => import.read_paths(importer, paths)?,
        };
        if !import.has_read_a_file {
            let reasons = import.report.skipped.iter().join("\n");
            let none = || message!("没有可导入的文件", "there are no files to import");
            return Err(Error::Invalid(if reasons.is_empty() { none() } else { reasons }));
        }
        let masked = names.iter().map(|name| import.masked_names.get(name).map_or_else(|| mask(name), Into::into));
        import.batch.source = masked.collect_vec().join(", ");
        Ok(import)
    }

    /// Gives the files' names.
    fn read_sources(&mut self, importer: &mut dyn Importer, sources: &[Source]) -> Result<Vec<String>> {
        self.progress.stage("reading", sources.len() as u64);
        sources.iter().try_for_each(|source| self.read_file(importer, source, false))?;
        Ok(sources.iter().map(|source| source.file_name().to_owned()).collect())
    }

    /// Gives the names of the files and folders, without the folders that they lie in.
    fn read_paths(&mut self, importer: &mut dyn Importer, paths: &[PathBuf]) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for path in paths {
            if path.is_dir() {
                files.extend(list_files(path)?.into_iter().map(|file| (file, true)));
            } else {
                files.push((path.clone(), false));
            }
        }
        self.progress.stage("reading", files.len() as u64);
        for (file, in_folder) in files {
            match Source::open(file) {
                Ok(source) => self.read_file(importer, &source, in_folder)?,
                Err(error) if in_folder => self.skip(&error),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(paths.iter().map(|path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()).collect())
    }

    fn read_file(&mut self, importer: &mut dyn Importer, source: &Source, in_folder: bool) -> Result<()> {
        let is_document = importer.is_document(self, source);
        let outcome = if is_document {
            importer.read_document(self, Document::new(source))
        } else {
            let found = self.find_tables(importer, source);
            found.map_err(Failure::File).and_then(|file| importer.read_tables(self, file))
        };
        match outcome {
            Ok(()) => self.has_read_a_file = true,
            Err(Failure::File(error)) if is_document || in_folder => self.skip(&error),
            Err(Failure::File(error)) => return Err(error.into()),
            Err(Failure::Import(error)) => return Err(error),
        }
        self.progress.advance(1);
        Ok(())
    }

    pub(crate) fn find_tables(
        &self,
        importer: &dyn Importer,
        source: &Source,
    ) -> Result<TableFile, tailboard_ingest::Error> {
        let found =
            read_tables(source, &importer.fields(self.reading), &importer.mapping(&self.options.recipe.mapping))?;
        Ok(TableFile { name: source.file_name().to_owned(), found })
    }

    fn skip(&mut self, error: &tailboard_ingest::Error) {
        let [file, reason] = [error.file.clone(), error.problem.to_string()].map(|text| mask(&text).into_owned());
        self.report.skipped.push(SkippedFile { file, reason });
    }

    fn has_content(&self) -> bool {
        !(self.batch.is_empty() && self.report.read.is_empty() && self.report.diff.changes.is_empty())
    }

    fn commit(&mut self, importer: &mut dyn Importer) -> Result<()> {
        let imports = self.reading.imports()?;
        let earlier = self.batch.replaced(&imports);
        if !earlier.is_empty() {
            self.require_every_row()?;
        }
        if self.options.dry_run {
            self.report.warnings.extend(earlier.iter().map(|ImportEntry { id, source, .. }| {
                message!("将取代导入 {id}（{source}）", "this would take the place of import {id} ({source})")
            }));
            return Ok(());
        }
        let id = importer.store(self)?;
        self.report.id = Some(id);
        self.report.replaced = earlier.iter().map(|entry| entry.id).filter(|&earlier| earlier != id).collect();
        Ok(())
    }

    /// Refuses a replacement while a row or a file is left out, since what that said before would be lost.
    pub fn require_every_row(&self) -> Result<()> {
        let rows = self.report.rejected.iter().map(ToString::to_string);
        let obstacles =
            rows.chain(self.report.skipped.iter().map(ToString::to_string)).take(LISTED_OBSTACLES).join("\n");
        if obstacles.is_empty() {
            return Ok(());
        }
        Err(Error::Invalid(message!(
            "{obstacles}\n有被拒的行时不能替换，否则这些行原有的内容会丢失。请改正后重试。",
            "{obstacles}\nNothing can be replaced while a row is rejected, since what it said before would be lost. Correct it and try again."
        )))
    }
}
