use std::path::PathBuf;

use anyhow::Result;
use tailboard_ingest::{Mapping, Source};
use tailboard_safety::profile::import::{Reference, import_reference};

use super::records::{print, require_rows};
use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    /// CSV, TSV, XLSX, XLS, ODS or JSON lines
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Read a field from a column. Totals: bureau, unit, year, month, inspections, any factor.
    /// Roster: id, birth_year, qualification. Units: unit, alias, parent
    #[arg(long, value_name = "FIELD=COLUMN")]
    map: Vec<String>,
    /// Read only this sheet
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Show the mapping, every rejection and every overwrite, and store nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(context: &Context, what: Reference, args: Args) -> Result<()> {
    let workspace = context.open()?;
    let mapping = Mapping { sheet: args.sheet, ..Mapping::parse(&args.map)? };
    let sources = args.files.into_iter().map(Source::open).collect::<Result<Vec<_>, _>>()?;
    let report = import_reference(&workspace, &context.actor(), what, &sources, &mapping, args.dry_run)?;
    print(context, &report)?;
    require_rows(&report)
}
