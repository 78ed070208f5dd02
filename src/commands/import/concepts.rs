use std::path::PathBuf;

use anyhow::{Result, ensure};
use tailboard_ingest::{Mapping, Source};
use tailboard_safety::ontology::{ConceptKind, ConceptOptions, import_concepts};

use crate::commands::ontology::readable;
use crate::context::Context;
use crate::output::harmless;

#[derive(clap::Args)]
pub struct Args {
    /// Spreadsheets, such as those of `ontology export`, or SKOS in Turtle
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Read a field (name, code, parent, kind, synonyms, cues, definition, ...) from a column
    #[arg(long, value_name = "FIELD=COLUMN")]
    map: Vec<String>,
    /// Read only this sheet
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Retire whatever the files do not list
    #[arg(long)]
    replace: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(context: &Context, kind: ConceptKind, args: Args) -> Result<()> {
    let sources = args.files.iter().map(Source::open).collect::<Result<Vec<_>, _>>()?;
    let mapping = Mapping { sheet: args.sheet, ..Mapping::parse(&args.map)? };
    let options = ConceptOptions { mapping, replace: args.replace, dry_run: args.dry_run };
    let report = import_concepts(&context.open()?, &context.actor(), kind, &sources, &options)?;
    report.warnings.iter().for_each(|warning| eprintln!("warning: {}", harmless(warning)));
    context.print(&report, |report| {
        let rejected =
            report.rejected.iter().map(|row| format!("Rejected: {}, row {}: {}\n", row.file, row.row, row.reason));
        rejected.collect::<String>() + &readable(&report.diff)
    })?;
    ensure!(
        report.added + report.updated + report.unchanged > 0 || report.rejected.is_empty(),
        "every row was rejected"
    );
    Ok(())
}
