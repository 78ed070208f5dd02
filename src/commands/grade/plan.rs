use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Subcommand;
use tailboard_ingest::{Source, export};
use tailboard_safety::Reading;
use tailboard_safety::plans::{self, JobFacts, Plan, PlanChanges, PlanEntry, PlanFilter, PlanRow, PlanStatus};
use tailboard_text::Language;

use super::{level_or_floor, sample_notice};
use crate::commands::table_args::TableArgs;
use crate::context::Context;
use crate::output::{harmless, local, table};
use crate::progress::Terminal;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "A work plan")]
pub struct Args {
    /// Grade each row of this CSV or Excel file. Fields: text, level, voltage, mode, trade, date, station and unit
    #[arg(long, value_name = "FILE", conflicts_with = "Corrections")]
    plan: Option<PathBuf>,
    #[command(flatten)]
    table: TableArgs,
    /// Store the plan; it revises one of the same file name with which it shares a job
    #[arg(long, requires = "plan")]
    store: bool,
    /// Store it as a revision of this plan
    #[arg(long, value_name = "ID", requires = "plan")]
    revise: Option<u64>,
}

/// Which rows to give, and where.
#[derive(clap::Args)]
#[command(next_help_heading = "A plan's rows")]
pub struct Rows {
    /// Write the graded plan to this .xlsx or .csv file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Keep the rows at this level or a more severe one, and the ungradable
    #[arg(long, value_name = "LEVEL")]
    at_least: Option<String>,
    /// Keep the rows declared too mild or unreadably, and the ungradable
    #[arg(long)]
    too_mild: bool,
    /// Keep the rows of this bureau
    #[arg(long)]
    bureau: Option<String>,
    /// Keep the rows from this day on
    #[arg(long, value_name = "YYYY-MM-DD")]
    from: Option<String>,
    /// Keep the rows up to this day
    #[arg(long, value_name = "YYYY-MM-DD")]
    to: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the stored plans
    List,
    /// Show a stored plan, with each job's id and level in force
    Show {
        /// The latest plan unless given
        id: Option<u64>,
        #[command(flatten)]
        rows: Rows,
    },
    /// Take a plan off the list; its jobs' overrulings and briefings stay on record
    Remove { id: u64 },
}

pub fn run(context: &Context, reading: &Reading, args: Args, rows: Rows) -> Result<()> {
    let path = args.plan.context("give a job's text, or a plan with --plan")?;
    let source = Source::open(&path)?;
    if let Some(out) = &rows.out {
        ensure!(out.canonicalize().ok() != Some(path.canonicalize()?), "--out would overwrite the plan itself");
    }
    let mapping = args.table.mapping()?;
    if !args.store && args.revise.is_none() {
        return rows.print(context, reading, plans::grade_plan(reading, &source, &mapping, &Terminal::new())?);
    }
    // A mistyped filter is refused before anything is stored.
    Plan::default().filtered(reading, &rows.filter())?;
    let stored = plans::keep_plan(&reading.workspace, &reading.actor, &source, &mapping, args.revise)?;
    let reading = reading.workspace.read(&reading.actor)?;
    rows.print(context, &reading, plans::planned(&reading, Some(stored.id), &Terminal::new())?)
}

pub fn run_stored(context: &Context, command: Command) -> Result<()> {
    let reading = context.read()?;
    let language = reading.language;
    match command {
        Command::List => context.print(&plans::stored_plans(&reading)?, |entries| listed(&reading, entries)),
        Command::Show { id, rows } => rows.print(context, &reading, plans::planned(&reading, id, &Terminal::new())?),
        Command::Remove { id } => {
            let removed = plans::remove_plan(&reading.workspace, &reading.actor, id)?;
            context.print(&removed, |removed| {
                format!("{} {id} {}", language.pick("已移除计划", "Removed plan"), removed.name)
            })
        }
    }
}

impl Rows {
    fn filter(&self) -> PlanFilter {
        let [at_least, bureau, from, to] = [&self.at_least, &self.bureau, &self.from, &self.to].map(Option::clone);
        PlanFilter { at_least, too_mild: self.too_mild, bureau, from, to }
    }

    fn print(&self, context: &Context, reading: &Reading, plan: Plan) -> Result<()> {
        let plan = plan.filtered(reading, &self.filter())?;
        plan.warnings.iter().for_each(|warning| eprintln!("warning: {}", harmless(warning)));
        if let Some(out) = &self.out {
            export::save(out, &plan.sheets(reading.language))?;
        }
        context.print(&plan, |plan| readable(plan, reading.language))
    }
}

fn listed(reading: &Reading, entries: &[PlanEntry]) -> String {
    let say = |zh, en| reading.language.pick(zh, en);
    let line = |entry: &PlanEntry| {
        let PlanEntry { id, name, author, at, revision, rows, from, to } = entry.clone();
        let period = from.zip(to).map(|(from, to)| format!("{from} ~ {to}")).unwrap_or_default();
        [id.to_string(), name, period, rows.to_string(), revision.to_string(), author, local(&reading.workspace, &at)]
    };
    let header = [
        say("编号", "id"),
        say("文件", "file"),
        say("时段", "period"),
        say("作业", "jobs"),
        say("版次", "revision"),
        say("上传人", "author"),
        say("时间", "time"),
    ];
    table(&header, entries.iter().map(line))
}

fn readable(plan: &Plan, language: Language) -> String {
    let say = |zh, en| language.pick(zh, en);
    let line = |row: &PlanRow| {
        let mark = if row.provisional { say(" 暂定", " provisional") } else { "" };
        let level = level_or_floor(row.level.as_deref(), row.at_least.as_deref()) + mark;
        let date = row.date.map(|day| day.to_string());
        let [job, declared, date] = [&row.job, &row.declared, &date].map(|cell| cell.clone().unwrap_or_default());
        [
            row.row.to_string(),
            row.status.label(language).into(),
            declared,
            level,
            row.text.replace('\n', " "),
            row.place(),
            date,
            job,
        ]
    };
    let job = if plan.stored.is_some() { say("作业编号", "job's id") } else { "" };
    let header =
        [say("行", "row"), "", say("申报", "declared"), say("等级", "level"), say("作业内容", "job"), "", "", job];
    let mut lines = vec![table(&header, plan.rows.iter().map(line)), String::new()];
    for row in &plan.rows {
        let reason = (row.status <= PlanStatus::TooMild).then(|| row.reason.clone());
        let overrulings = row.overrulings.iter().filter(|held| held.state.is_open());
        let remarks = reason.into_iter().chain(overrulings.map(|held| format!("#{} {}", held.id, held.line(language))));
        lines.extend(remarks.map(|remark| format!("{} {}: {remark}", say("行", "Row"), row.row)));
    }
    let (rows, Plan { ungradable, too_mild, unreadable, .. }) = (plan.rows.len(), plan);
    lines.push(match language {
        Language::Chinese => format!("\n共{rows}行，{ungradable}行无法定级，{too_mild}行申报偏低。"),
        Language::English => {
            format!("\nOf {rows} rows, {ungradable} cannot be graded and {too_mild} are declared too mild.")
        }
    });
    lines.extend((*unreadable > 0).then(|| {
        format!("{}{unreadable}", say("申报等级无法识别的行数：", "Rows whose declared level cannot be read: "))
    }));
    lines.extend(plan.stored.as_ref().map(|PlanEntry { id, name, revision, .. }| match language {
        Language::Chinese => format!("计划 {id}：{name}，第 {revision} 版。"),
        Language::English => format!("Plan {id}: {name}, revision {revision}."),
    }));
    lines.extend(plan.changes.iter().flat_map(|changes| changed_lines(changes, language)));
    lines.extend(plan.sample.then(|| sample_notice(language).to_owned()));
    lines.join("\n")
}

fn changed_lines(PlanChanges { added, changed, dropped }: &PlanChanges, language: Language) -> Vec<String> {
    let named = |job: &JobFacts| format!("{} {}", job.text, job.place()).trim_end().to_owned();
    let added = added.iter().map(|job| format!("  {} {}", language.pick("新增", "added"), named(job)));
    let changed = changed.iter().map(|it| {
        format!(
            "  {} {} → {} {}",
            language.pick("变更", "changed"),
            named(&it.before),
            named(&it.after),
            it.cells.join(" · ")
        )
    });
    let dropped = dropped.iter().map(|job| format!("  {} {}", language.pick("取消", "dropped"), named(job)));
    added.chain(changed).chain(dropped).collect()
}
