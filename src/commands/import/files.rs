//! The options of an import, and running it.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use tailboard_ingest::export;
use tailboard_safety::import::{Files, ImportKind, ImportOptions, ImportReport, KnowledgeKind, Recipe, import_files};
use tailboard_safety::records::RecordKind;

use super::{levels, report};
use crate::commands::table_args::TableArgs;
use crate::context::Context;
use crate::output::harmless;
use crate::progress::Terminal;

/// What every kind of import takes.
#[derive(clap::Args)]
pub struct Args {
    /// CSV, TSV, XLSX, XLS, ODS or JSON lines; documents, where the kind has them; or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    table: TableArgs,
    /// Treat this column as personal details too
    #[arg(long, value_name = "COLUMN")]
    personal: Vec<String>,
    /// Start from the options saved under this name
    #[arg(long, value_name = "NAME")]
    mapping: Option<String>,
    /// Save the options for reading in the workspace, for next month's file
    #[arg(long, value_name = "NAME")]
    save_mapping: Option<String>,
    /// Write the rejected rows, with their reasons, to this new .xlsx or .csv file
    #[arg(long, value_name = "FILE")]
    rejected: Option<PathBuf>,
    /// Show how the files are read and what would change, and store nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Records {
    #[command(flatten)]
    common: Args,
    /// The levels, most severe first
    #[arg(long, value_name = "A,B,C")]
    scale: Option<String>,
    /// Count by this column too
    #[arg(long, value_name = "COLUMN")]
    factor: Vec<String>,
    /// Extract with the dictionary alone, which needs no encoder
    #[arg(long)]
    no_models: bool,
}

#[derive(clap::Args)]
pub struct Replacing {
    #[command(flatten)]
    common: Args,
    /// Take the place of the earlier imports of this kind; of terms and causes, retire those that the files do not list
    #[arg(long)]
    replace: bool,
}

#[derive(clap::Args)]
pub struct Rules {
    #[command(flatten)]
    replacing: Replacing,
    /// The levels, most severe first
    #[arg(long, value_name = "A,B,C")]
    scale: Option<String>,
    /// Write the words that the vocabulary lacks to this .xlsx or .csv file, to complete for `import terms`
    #[arg(long, value_name = "FILE")]
    new_words: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context, kind: KnowledgeKind) -> Result<()> {
        self.import(context, ImportKind::Knowledge(kind), ImportOptions::default()).map(drop)
    }

    /// Adds these options to those of the `kind` alone, imports, and prints the report.
    fn import(self, context: &Context, kind: ImportKind, of_kind: ImportOptions) -> Result<ImportReport> {
        let (workspace, actor) = (context.open()?, context.actor());
        if let Some(path) = self.rejected.as_ref().and_then(|path| path.canonicalize().ok()) {
            let is_input = self.files.iter().any(|file| file.canonicalize().is_ok_and(|file| file == path));
            ensure!(!is_input, "--rejected would overwrite {}, which is being imported", path.display());
        }
        let given = Recipe { mapping: self.table.mapping()?, personal: self.personal, ..of_kind.recipe };
        let saved = self.mapping.map(|name| Recipe::load(&workspace, &name)).transpose()?;
        let options =
            ImportOptions { recipe: saved.unwrap_or_default().overridden_by(given), dry_run: self.dry_run, ..of_kind };
        let report = import_files(&workspace, &actor, kind, Files::OnDisk(&self.files), &options, &Terminal::new())?;

        // The report comes first: it holds the id of what is now stored, whatever fails after it.
        report.warnings.iter().for_each(|warning| eprintln!("warning: {}", harmless(warning)));
        context.print(&report, report::readable)?;
        if let Some(name) = self.save_mapping {
            options.recipe.save(&workspace, &actor, &name)?;
        }
        if let Some(path) = self.rejected {
            export::save(&path, &report.rejected_sheets())?;
        }
        ensure!(report.loaded() > 0 || report.rejected.is_empty(), "every row was rejected, and nothing was stored");
        Ok(report)
    }
}

impl Records {
    pub fn run(self, context: &Context, kind: RecordKind) -> Result<()> {
        let recipe = Recipe { scale: self.scale.as_deref().map(levels), factors: self.factor, ..Recipe::default() };
        let options = ImportOptions { recipe, models: !self.no_models, ..ImportOptions::default() };
        self.common.import(context, ImportKind::Records(kind), options).map(drop)
    }
}

impl Replacing {
    pub fn run(self, context: &Context, kind: KnowledgeKind) -> Result<()> {
        self.import(context, kind, Recipe::default()).map(drop)
    }

    fn import(self, context: &Context, kind: KnowledgeKind, recipe: Recipe) -> Result<ImportReport> {
        let options = ImportOptions { recipe, replace: self.replace, ..ImportOptions::default() };
        self.common.import(context, ImportKind::Knowledge(kind), options)
    }
}

impl Rules {
    pub fn run(self, context: &Context) -> Result<()> {
        let recipe = Recipe { scale: self.scale.as_deref().map(levels), ..Recipe::default() };
        let report = self.replacing.import(context, KnowledgeKind::Rules, recipe)?;
        if let Some(file) = self.new_words {
            export::save(&file, &[report.new_words_sheet()])?;
        }
        ensure!(report.loaded() > 0, "no row could be read, and nothing was stored");
        Ok(())
    }
}
