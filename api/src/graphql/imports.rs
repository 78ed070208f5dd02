//! Imports, undoing them, and the log of commits.

use async_graphql::{Context, InputObject, Object, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use tailboard_ingest::{Mapping, Source};
use tailboard_safety::import::{Files, ImportKind, ImportOptions, KnowledgeKind, Recipe, import_files};
use tailboard_safety::imports::ImportEntry;
use tailboard_safety::records::RecordKind;
use tailboard_safety::undo::{Undone, undo};
use tailboard_safety::upkeep::{self, LogEntry};
use tailboard_safety::{Error, Role};

use super::call::Resolving;
use super::tasks::TaskNode;

/// A file, sent whole.
#[derive(InputObject)]
pub(super) struct FileInput {
    /// Its extension tells the format.
    name: String,
    /// Its bytes in Base64.
    base64: String,
}

impl FileInput {
    pub fn source(self) -> Result<Source, Error> {
        let bytes = BASE64_STANDARD.decode(self.base64.split_ascii_whitespace().collect::<String>());
        let bytes = bytes.map_err(|cause| Error::Invalid(format!("{} is not in Base64: {cause}", self.name)))?;
        Ok(Source::new(self.name, bytes)?)
    }
}

/// Which columns hold what. Usual Chinese and English headers need no mapping.
#[derive(Default, InputObject)]
pub(super) struct MappingInput {
    /// Each as `FIELD=COLUMN`, such as `text=违章描述`.
    #[graphql(default)]
    columns: Vec<String>,
    /// The one sheet of a workbook to read.
    sheet: Option<String>,
    /// How to read dates such as 03/04/2025: `day-first`, `month-first` or `year-first`.
    dates: Option<String>,
}

impl MappingInput {
    pub fn mapping(self) -> Result<Mapping, Error> {
        let dates = self.dates.map(|order| order.parse()).transpose().map_err(Error::Invalid)?;
        Ok(Mapping { sheet: self.sheet, dates, ..Mapping::parse(self.columns)? })
    }
}

/// What to import, and how to read it.
#[derive(InputObject)]
struct ImportInput {
    kind: RecordKind,
    files: Vec<FileInput>,
    #[graphql(default)]
    mapping: MappingInput,
    /// The levels of graded jobs, most severe first.
    scale: Option<Vec<String>>,
    /// More columns to count by.
    #[graphql(default)]
    factors: Vec<String>,
    /// More columns to mask.
    #[graphql(default)]
    personal: Vec<String>,
    /// The same as `mapping.dates`.
    dates: Option<String>,
    /// Report what would happen, and store nothing.
    #[graphql(default)]
    dry_run: bool,
    /// Without models, the dictionary alone reads the texts.
    #[graphql(default = true)]
    models: bool,
}

/// A table of knowledge to import, and how to read it.
#[derive(InputObject)]
struct KnowledgeInput {
    kind: KnowledgeKind,
    files: Vec<FileInput>,
    #[graphql(default)]
    mapping: MappingInput,
    /// The levels of a grading table, most severe first.
    scale: Option<Vec<String>>,
    /// More columns to mask.
    #[graphql(default)]
    personal: Vec<String>,
    /// Take the place of the earlier imports of this kind. Of terms and causes, retire those not listed.
    #[graphql(default)]
    replace: bool,
    /// Report what would happen, and store nothing.
    #[graphql(default)]
    dry_run: bool,
}

#[derive(Default)]
pub(super) struct ImportQueries;

#[Object]
impl ImportQueries {
    /// Imports, in force or undone, latest first. Pass the last one's id as `before` for more.
    async fn imports(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 20)] first: usize,
        before: Option<u64>,
    ) -> Result<Vec<ImportEntry>> {
        let latest_first = ctx.reading_first(first)?.imports()?.into_iter().rev();
        Ok(latest_first.filter(|entry| before.is_none_or(|before| entry.id < before)).take(first).collect())
    }

    /// Who changed what and when, latest first. Pass the last one's id as `before` for more.
    async fn log(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 20)] first: usize,
        before: Option<u64>,
    ) -> Result<Vec<LogEntry>> {
        Ok(upkeep::log(ctx.reading_first(first)?, before, first)?)
    }
}

#[derive(Default)]
pub(super) struct ImportMutations;

#[Object]
impl ImportMutations {
    /// Starts an import of records. The task's `importReport` has the outcome. For editors.
    async fn import_records(&self, ctx: &Context<'_>, input: ImportInput) -> Result<TaskNode> {
        let ImportInput { kind, files, mapping, scale, factors, personal, dates, dry_run, models } = input;
        let mapping = MappingInput { dates: dates.or(mapping.dates), ..mapping }.mapping()?;
        let recipe = Recipe { scale, factors, personal, mapping };
        start(
            ctx,
            ImportKind::Records(kind),
            files,
            ImportOptions { recipe, dry_run, models, ..ImportOptions::default() },
        )
    }

    /// Starts an import of knowledge. The task's `importReport` has the outcome. For editors.
    async fn import_knowledge(&self, ctx: &Context<'_>, input: KnowledgeInput) -> Result<TaskNode> {
        let KnowledgeInput { kind, files, mapping, scale, personal, replace, dry_run } = input;
        let recipe = Recipe { scale, personal, mapping: mapping.mapping()?, ..Recipe::default() };
        start(
            ctx,
            ImportKind::Knowledge(kind),
            files,
            ImportOptions { recipe, replace, dry_run, ..ImportOptions::default() },
        )
    }

    /// Takes an import back, with all that was derived from it. For editors.
    async fn undo(&self, ctx: &Context<'_>, id: u64) -> Result<Undone> {
        ctx.change(|workspace, actor| undo(workspace, actor, id))
    }
}

fn start(ctx: &Context<'_>, kind: ImportKind, files: Vec<FileInput>, options: ImportOptions) -> Result<TaskNode> {
    ctx.caller().actor.require(Role::Editor)?;
    let sources = files.into_iter().map(FileInput::source).collect::<Result<Vec<_>, _>>()?;
    let task = ctx.caller().start("import", move |workspace, actor, progress| {
        import_files(workspace, actor, kind, Files::Given(&sources), &options, progress)
    });
    Ok(TaskNode(task?))
}
