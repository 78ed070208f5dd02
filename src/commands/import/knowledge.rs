use std::path::PathBuf;

use anyhow::{Result, ensure};
use tailboard_ingest::{Mapping, Source};
use tailboard_safety::grade::{KnowledgeImport, KnowledgeOptions};
use tailboard_safety::{Actor, Workspace};

use crate::context::Context;
use crate::output::{harmless, table};

#[derive(clap::Args)]
pub struct Args {
    /// CSV, TSV, XLSX, XLS or ODS; for procedures also text, Markdown, DOCX and PDF
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Read a field from a column, given by name or as #position
    #[arg(long, value_name = "FIELD=COLUMN")]
    map: Vec<String>,
    /// Read only this sheet
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Take back the earlier imports of this kind
    #[arg(long)]
    replace: bool,
    /// Show how each row is read, and store nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct RuleArgs {
    #[command(flatten)]
    pub common: Args,
    /// The levels, most severe first
    #[arg(long, value_name = "A,B,C")]
    pub scale: Option<String>,
}

type Import = fn(&Workspace, &Actor, &[Source], &KnowledgeOptions) -> tailboard_safety::Result<KnowledgeImport>;

pub fn run(context: &Context, import: Import, args: Args, scale: Option<&str>) -> Result<()> {
    let workspace = context.open()?;
    let sources = args.files.iter().map(Source::open).collect::<Result<Vec<_>, _>>()?;
    let options = KnowledgeOptions {
        mapping: Mapping { sheet: args.sheet, ..Mapping::parse(&args.map)? },
        scale: scale.map(super::levels),
        replace: args.replace,
        dry_run: args.dry_run,
        sample: false,
    };
    let report = import(&workspace, &context.actor(), &sources, &options)?;
    report.warnings.iter().for_each(|warning| eprintln!("warning: {}", harmless(warning)));
    context.print(&report, readable)?;
    ensure!(!report.read.is_empty(), "no row could be read, and nothing was stored");
    Ok(())
}

fn readable(report: &KnowledgeImport) -> String {
    let rows = report.read.iter().map(|row| [row.row.to_string(), row.text.clone(), row.read_as.join("\n")]);
    let mut lines = vec![table(&["row", "text", "read as"], rows)];
    lines.extend(report.rejected.iter().map(|row| format!("Rejected: {}, row {}: {}", row.file, row.row, row.reason)));
    lines.extend((!report.scale.is_empty()).then(|| format!("Levels, most severe first: {}", report.scale.join(", "))));
    lines.extend(report.replaced.iter().map(|id| format!("Import {id} was taken back.")));
    let counts = format!("{} added, {} unchanged, {} rejected", report.added, report.unchanged, report.rejected.len());
    lines.push(super::outcome(report.id, report.dry_run, &counts));
    lines.join("\n")
}
