use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use tailboard_ingest::{Mapping, Source, export};
use tailboard_safety::Reading;
use tailboard_safety::grade::{Plan, PlanFilter, PlanRow, PlanStatus, grade_plan, keep_plan};
use tailboard_text::Language;

use super::{level_or_floor, sample_notice};
use crate::context::Context;
use crate::output::{harmless, table};
use crate::progress::Terminal;

#[derive(clap::Args)]
#[group(id = "of_plan", conflicts_with = "Corrections")]
#[command(next_help_heading = "A work plan")]
pub struct Args {
    /// Grade each row of this CSV or Excel file
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Write the graded plan to this .xlsx or .csv file
    #[arg(long, value_name = "FILE", requires = "plan")]
    out: Option<PathBuf>,
    /// Read a field (text, level, voltage, mode, date) from a column
    #[arg(long, value_name = "FIELD=COLUMN", requires = "plan")]
    map: Vec<String>,
    /// Read only this sheet
    #[arg(long, value_name = "NAME", requires = "plan")]
    sheet: Option<String>,
    /// Keep the rows at this level or a more severe one, and the ungradable
    #[arg(long, value_name = "LEVEL", requires = "plan")]
    at_least: Option<String>,
    /// Keep the rows declared too mild, and the ungradable
    #[arg(long, requires = "plan")]
    too_mild: bool,
    /// Keep the rows of this bureau
    #[arg(long, requires = "plan")]
    bureau: Option<String>,
    /// Store the plan in the workspace, in place of the last, for questions about it
    #[arg(long, requires = "plan")]
    store: bool,
    /// Keep the rows from this day on
    #[arg(long, value_name = "YYYY-MM-DD", requires = "plan")]
    from: Option<String>,
    /// Keep the rows up to this day
    #[arg(long, value_name = "YYYY-MM-DD", requires = "plan")]
    to: Option<String>,
}

pub fn run(context: &Context, reading: &Reading, args: Args) -> Result<()> {
    let path = args.plan.context("give a job's text, or a plan with --plan")?;
    let source = Source::open(&path)?;
    if let Some(out) = &args.out {
        ensure!(out.canonicalize().ok() != Some(path.canonicalize()?), "--out would overwrite the plan itself");
    }
    let mapping = Mapping { sheet: args.sheet, ..Mapping::parse(&args.map)? };
    let filter = PlanFilter {
        at_least: args.at_least,
        too_mild: args.too_mild,
        bureau: args.bureau,
        from: args.from,
        to: args.to,
    };
    let plan = grade_plan(reading, &source, &mapping, &Terminal::new())?.filtered(reading, &filter)?;
    plan.warnings.iter().for_each(|warning| eprintln!("warning: {}", harmless(warning)));
    if args.store {
        keep_plan(&reading.workspace, &reading.actor, &source, &mapping)?;
    }
    if let Some(out) = &args.out {
        export::save(out, &plan.sheets(reading.language))?;
    }
    context.print(&plan, |plan| readable(plan, reading.language))
}

fn readable(plan: &Plan, language: Language) -> String {
    let say = |zh, en| language.pick(zh, en);
    let line = |row: &PlanRow| {
        let assessed = level_or_floor(row.level.as_deref(), row.at_least.as_deref());
        let declared = row.declared.clone().unwrap_or_default();
        [row.row.to_string(), row.status.label(language).into(), declared, assessed, row.text.replace('\n', " ")]
    };
    let header = [say("行", "row"), "", say("申报", "declared"), say("评定", "assessed"), say("作业内容", "job")];
    let urgent = plan.rows.iter().filter(|row| row.status <= PlanStatus::TooMild);
    let mut lines = vec![table(&header, plan.rows.iter().map(line)), String::new()];
    lines.extend(urgent.map(|row| format!("{} {}: {}", say("行", "Row"), row.row, row.reason)));
    let (rows, Plan { ungradable, too_mild, .. }) = (plan.rows.len(), plan);
    lines.push(match language {
        Language::Chinese => format!("\n共{rows}行，{ungradable}行无法定级，{too_mild}行申报偏低。"),
        Language::English => {
            format!("\nOf {rows} rows, {ungradable} cannot be graded and {too_mild} are declared too mild.")
        }
    });
    lines.extend(plan.sample.then(|| sample_notice(language).to_owned()));
    lines.join("\n")
}
