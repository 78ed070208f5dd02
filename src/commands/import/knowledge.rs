use std::path::PathBuf;

use anyhow::{Result, ensure};
use tailboard_ingest::{Mapping, Source};
use tailboard_safety::grade::{KnowledgeImport, KnowledgeOptions, RowChange};
use tailboard_safety::import::Rejection;
use tailboard_safety::knowledge::{Imported, KnowledgeKind, import_knowledge};

use super::records;
use crate::commands::ontology;
use crate::context::Context;
use crate::output::{harmless, table};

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
}

impl Args {
    pub fn run(self, context: &Context, kind: KnowledgeKind) -> Result<()> {
        run(context, kind, self, false, None)
    }
}

impl Replacing {
    pub fn run(self, context: &Context, kind: KnowledgeKind) -> Result<()> {
        run(context, kind, self.common, self.replace, None)
    }
}

impl Rules {
    pub fn run(self, context: &Context) -> Result<()> {
        run(context, KnowledgeKind::Rules, self.replacing.common, self.replacing.replace, self.scale.as_deref())
    }
}

fn run(context: &Context, kind: KnowledgeKind, args: Args, replace: bool, scale: Option<&str>) -> Result<()> {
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
    lines.extend(report.rejected.iter().map(rejection));
    lines.extend((!report.scale.is_empty()).then(|| format!("Levels, most severe first: {}", report.scale.join(", "))));
    lines.extend(report.replaced.iter().map(|id| format!("It takes the place of import {id}, until it is undone.")));
    let KnowledgeImport { added, changed, unchanged, .. } = report;
    let counts = format!("{added} added, {changed} changed, {unchanged} unchanged, {} rejected", report.rejected.len());
    lines.push(super::outcome(report.id, report.dry_run, &counts));
    lines.join("\n")
}
