use std::path::PathBuf;

use anyhow::{Result, ensure};
use tailboard_ingest::{Mapping, export};
use tailboard_safety::import::{ImportOptions, ImportReport, Recipe, import_paths};
use tailboard_safety::records::RecordKind;
use tailboard_text::date::DateOrder;

use crate::context::Context;
use crate::output::{harmless, shortened, table};
use crate::progress::Terminal;

/// How many rejections and overwrites are listed outside a dry run.
const LISTED: usize = 20;
/// How many characters of a value are shown.
const SHOWN: usize = 120;

#[derive(clap::Args)]
pub struct Args {
    /// CSV, TSV, XLSX, XLS, ODS or JSON lines; for accidents also text, Markdown, DOCX and PDF; or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Read a field (id, text, level, date, bureau, violated, ...) from a column, given by name or as #position
    #[arg(long, value_name = "FIELD=COLUMN")]
    map: Vec<String>,
    /// The levels, most severe first
    #[arg(long, value_name = "A,B,C")]
    scale: Option<String>,
    /// Count by this column too
    #[arg(long, value_name = "COLUMN")]
    factor: Vec<String>,
    /// Treat this column as personal details too
    #[arg(long, value_name = "COLUMN")]
    personal: Vec<String>,
    /// Read only this sheet
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// How to read a date such as 05/06/2023: day-first, month-first or year-first
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// Start from the options saved under this name
    #[arg(long, value_name = "NAME")]
    mapping: Option<String>,
    /// Save the options above in the workspace, for next month's file
    #[arg(long, value_name = "NAME")]
    save_mapping: Option<String>,
    /// Write the rejected rows, with their reasons, to this new .xlsx or .csv file
    #[arg(long, value_name = "FILE")]
    rejected: Option<PathBuf>,
    /// Show the mapping, the first records, every rejection and every overwrite, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Extract with the dictionary alone, which needs no encoder
    #[arg(long)]
    no_models: bool,
}

pub fn run(context: &Context, kind: RecordKind, args: Args) -> Result<()> {
    let (workspace, actor) = (context.open()?, context.actor());
    if let Some(path) = &args.rejected {
        let is_input =
            |file: &PathBuf| file.canonicalize().is_ok_and(|file| path.canonicalize().is_ok_and(|path| path == file));
        ensure!(
            !args.files.iter().any(is_input),
            "--rejected would overwrite {}, which is being imported",
            path.display()
        );
    }
    let given = Recipe {
        mapping: Mapping { sheet: args.sheet, ..Mapping::parse(&args.map)? },
        scale: args.scale.as_deref().map(super::levels),
        factors: args.factor,
        personal: args.personal,
        dates: args.dates,
    };
    let saved = args.mapping.map(|name| Recipe::load(&workspace, &name)).transpose()?;
    let recipe = saved.unwrap_or_default().overridden_by(given);
    let options = ImportOptions { recipe, dry_run: args.dry_run, models: !args.no_models, sample: false };
    let report = import_paths(&workspace, &actor, kind, &args.files, &options, &Terminal::new())?;

    // The report comes first: it holds the id of what is now stored, whatever fails after it.
    print(context, &report)?;
    if let Some(name) = args.save_mapping {
        options.recipe.save(&workspace, &actor, &name)?;
    }
    if let Some(path) = args.rejected {
        export::save(&path, &report.rejected_sheets())?;
    }
    require_rows(&report)
}

pub(super) fn print(context: &Context, report: &ImportReport) -> Result<()> {
    report.warnings.iter().for_each(|warning| eprintln!("warning: {}", harmless(warning)));
    context.print(report, readable)
}

pub(super) fn require_rows(report: &ImportReport) -> Result<()> {
    let loaded = report.added + report.unchanged + report.updated;
    ensure!(loaded > 0 || report.rejected.is_empty(), "every row was rejected, and nothing was stored");
    Ok(())
}

fn readable(report: &ImportReport) -> String {
    let mut parts = Vec::new();
    if report.dry_run {
        for mapping in &report.tables {
            let columns = mapping.columns.iter().map(|column| [column.column.clone(), column.read_as.clone()]);
            parts.push(format!("{}: {} rows\n{}", mapping.place, mapping.rows, table(&["column", "read as"], columns)));
        }
        for record in &report.first_records {
            let values = record.values.iter().map(|value| [value.name.clone(), shortened(&value.value, SHOWN)]);
            parts.push(table(&[&record.row.map_or("report".into(), |row| format!("row {row}")), ""], values));
        }
    }
    let most = if report.dry_run { usize::MAX } else { LISTED };
    let mut list = |heading: &str, lines: Vec<String>| {
        let more = lines.len().saturating_sub(most);
        let more = (more > 0).then(|| format!("and {more} more, which --json lists"));
        if !lines.is_empty() {
            parts.push(
                [heading.to_owned()]
                    .into_iter()
                    .chain(lines.into_iter().take(most))
                    .chain(more)
                    .collect::<Vec<_>>()
                    .join("\n  "),
            );
        }
    };
    let overwrites = report.overwritten.iter().map(|overwrite| {
        let place = overwrite.file.as_ref().zip(overwrite.row).map(|(file, row)| format!("{file}, row {row}"));
        format!("{}: {}", place.as_ref().unwrap_or(&overwrite.record), shortened(&overwrite.changes.join("; "), SHOWN))
    });
    list("Overwritten:", overwrites.collect());
    list(
        "Rejected:",
        report.rejected.iter().map(|row| format!("{}, row {}: {}", row.file, row.row, row.reason)).collect(),
    );
    list("Files not loaded:", report.skipped.iter().map(|file| format!("{}: {}", file.file, file.reason)).collect());
    if !report.scale.is_empty() {
        parts.push(format!("Levels, most severe first: {}", report.scale.join(", ")));
    }
    let ImportReport { added, unchanged, updated, .. } = report;
    let counts = format!("{added} added, {unchanged} unchanged, {updated} updated, {} rejected", report.rejected.len());
    parts.push(super::outcome(report.id, report.dry_run, &counts));
    parts.join("\n\n")
}
