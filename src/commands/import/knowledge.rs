use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use tailboard_ingest::{Mapping, Source, export};
use tailboard_safety::grade::{KnowledgeImport, KnowledgeOptions, MisgradedRow, RowChange};
use tailboard_safety::import::Rejection;
use tailboard_safety::knowledge::{Imported, KnowledgeKind, import_knowledge};

use super::records;
use crate::commands::ontology;
use crate::context::Context;
use crate::output::{harmless, table};

const NEW_WORDS_SHOWN: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// CSV, TSV, XLSX, XLS, ODS or JSON lines
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Read a field from a column, given by name or as #position
    #[arg(long, value_name = "FIELD=COLUMN")]
    map: Vec<String>,
    /// Read only this sheet
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Show how the files are read and what would change, and store nothing
    #[arg(long)]
    dry_run: bool,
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
        run(context, kind, self, false, None, None)
    }
}

impl Replacing {
    pub fn run(self, context: &Context, kind: KnowledgeKind) -> Result<()> {
        run(context, kind, self.common, self.replace, None, None)
    }
}

impl Rules {
    pub fn run(self, context: &Context) -> Result<()> {
        let Replacing { common, replace } = self.replacing;
        run(context, KnowledgeKind::Rules, common, replace, self.scale.as_deref(), self.new_words.as_deref())
    }
}

fn run(
    context: &Context,
    kind: KnowledgeKind,
    args: Args,
    replace: bool,
    scale: Option<&str>,
    new_words: Option<&Path>,
) -> Result<()> {
    let workspace = context.open()?;
    let sources = args.files.iter().map(Source::open).collect::<Result<Vec<_>, _>>()?;
    let mapping = Mapping { sheet: args.sheet, ..Mapping::parse(&args.map)? };
    let options =
        KnowledgeOptions { mapping, scale: scale.map(super::levels), replace, dry_run: args.dry_run, sample: false };
    let warn = |warnings: &[String]| warnings.iter().for_each(|warning| eprintln!("warning: {}", harmless(warning)));
    match import_knowledge(&workspace, &context.actor(), kind, &sources, &options)? {
        Imported::Rows(report) => {
            warn(&report.warnings);
            context.print(&report, readable)?;
            if let Some(file) = new_words {
                export::save(file, &[report.new_words_sheet()])?;
            }
            ensure!(!report.read.is_empty(), "no row could be read, and nothing was stored");
        }
        Imported::Concepts(report) => {
            warn(&report.warnings);
            context.print(&report, |report| {
                report
                    .rejected
                    .iter()
                    .map(rejection)
                    .chain([ontology::readable(&report.diff)])
                    .collect::<Vec<_>>()
                    .join("\n")
            })?;
            let loaded = report.added + report.updated + report.unchanged;
            ensure!(loaded > 0 || report.rejected.is_empty(), "every row was rejected");
        }
        Imported::Reference(report) => {
            records::print(context, &report)?;
            records::require_rows(&report)?;
        }
    }
    Ok(())
}

fn rejection(row: &Rejection) -> String {
    format!("Rejected: {}, row {}: {}", row.file, row.row, row.reason)
}

fn readable(report: &KnowledgeImport) -> String {
    let rows = report.read.iter().map(|row| {
        let change = match &row.was {
            Some(was) => format!("changed from {was}"),
            None if row.change == RowChange::New => "new".to_owned(),
            None => String::new(),
        };
        [row.row.to_string(), row.text.clone(), row.read_as.join("\n"), change]
    });
    let mut lines = vec![table(&["row", "text", "read as", ""], rows)];
    lines.extend(report.notes.iter().map(|note| format!("Note under the table: {note}")));
    lines.extend(report.removed.iter().map(|rule| format!("No longer in the table: {rule}")));
    lines.extend(trial(report));
    lines.extend(report.rejected.iter().map(rejection));
    lines.extend((!report.scale.is_empty()).then(|| format!("Levels, most severe first: {}", report.scale.join(", "))));
    lines.extend(report.replaced.iter().map(|id| format!("It takes the place of import {id}, until it is undone.")));
    let KnowledgeImport { added, changed, unchanged, .. } = report;
    let counts = format!("{added} added, {changed} changed, {unchanged} unchanged, {} rejected", report.rejected.len());
    lines.push(super::outcome(report.id, report.dry_run, &counts));
    lines.join("\n")
}

/// What trying a grading table out has shown.
fn trial(report: &KnowledgeImport) -> Vec<String> {
    let mut lines = Vec::new();
    for MisgradedRow { row, text, level, graded, .. } in &report.misgraded {
        let graded = graded.as_deref().unwrap_or("no level");
        lines.push(format!("Row {row} is level {level}, but its own wording gets {graded}: {text}"));
    }
    if !report.jobs.is_empty() {
        lines.push(ontology::moved_jobs(&report.jobs));
    }
    if !report.new_words.is_empty() {
        let commonest: Vec<_> = report.new_words.iter().take(NEW_WORDS_SHOWN).map(|new| new.word.as_str()).collect();
        let count = report.new_words.len();
        lines.push(format!(
            "Words that the vocabulary lacks ({count}; --new-words FILE lists all): {}",
            commonest.join("、")
        ));
    }
    lines
}
