use anyhow::Result;
use clap::Subcommand;
use tailboard_safety::Reading;
use tailboard_safety::plans::{self, Job, Step};
use tailboard_text::Language;

use super::level_or_floor;
use crate::commands::brief;
use crate::context::Context;
use crate::output::{local, table};
use crate::progress::Terminal;

#[derive(Subcommand)]
pub enum Command {
    /// Show the level in force, the assessment with its candidate rows, and the history
    Show {
        /// As `plan show` lists it
        id: String,
    },
    /// Give its pre-job briefing, at the level in force
    Brief {
        id: String,
        /// Keep the briefing as issued, and print its id
        #[arg(long)]
        issue: bool,
    },
    /// Store a finished job as a graded one, at its level in force
    Precedent { id: String },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let reading = context.read()?;
    let (workspace, actor, language) = (&reading.workspace, &reading.actor, reading.language);
    match command {
        Command::Show { id } => context.print(&plans::job(&reading, &id)?, |job| readable(&reading, job)),
        Command::Brief { id, issue } => {
            let (job, briefing) = plans::brief_job(&reading, &id, &Terminal::new())?;
            if issue {
                let issued = plans::issue_for_job(workspace, actor, &job, briefing)?;
                return brief::print_issued(context, &reading, &issued);
            }
            context
                .print(&briefing, |briefing| format!("{}\n{}", job.facts.place(), brief::readable(briefing, language)))
        }
        Command::Precedent { id } => {
            let import = plans::make_precedent(workspace, actor, &id, &Terminal::new())?;
            context.print(&serde_json::json!({ "import": import }), |_| match language {
                Language::Chinese => format!("已存为先例。`tailboard undo {import}` 可以撤销。"),
                Language::English => format!("It is now a precedent. `tailboard undo {import}` takes that back."),
            })
        }
    }
}

fn readable(reading: &Reading, job: &Job) -> String {
    let language = reading.language;
    let level = level_or_floor(job.level.as_deref(), job.at_least.as_deref());
    let heading =
        format!("{} {}\n{}{level}", job.facts.text, job.facts.place(), language.pick("现行等级：", "Level in force: "));
    let overrulings = job.overrulings.iter().map(|held| format!("\n  #{} {}", held.id, held.line(language)));
    let step = |Step { kind, author, at, subject, note }: &Step| {
        [local(&reading.workspace, at), author.clone(), format!("{} {subject}", kind.label(language)), note.clone()]
    };
    let history =
        table(&[language.pick("时间", "time"), language.pick("账号", "account"), "", ""], job.history.iter().map(step));
    [heading + &overrulings.collect::<String>(), super::readable(&job.grade_in_force(), language), history].join("\n\n")
}
