use anyhow::Result;
use clap::Subcommand;
use tailboard_safety::Workspace;
use tailboard_safety::grade::Correction;
use tailboard_safety::plans::{self, OverruleRequest, Overruling, OverrulingFilter, OverrulingState};
use tailboard_safety::records::Verdict;

use super::{Corrections, level_or_floor};
use crate::commands::corrections::correction;
use crate::context::Context;
use crate::output::local;

/// The one job that a decision is about.
#[derive(clap::Args)]
pub struct Subject {
    /// A job that is in no plan, as its ticket words it
    #[arg(required_unless_present_any = ["job", "briefing"], conflicts_with_all = ["job", "briefing"])]
    text: Option<String>,
    /// A stored job, by the id that `plan show` lists
    #[arg(long, value_name = "ID", conflicts_with_all = ["briefing", "Corrections"])]
    job: Option<String>,
    /// The job of this issued briefing
    #[arg(long, value_name = "ID", conflicts_with = "Corrections")]
    briefing: Option<u64>,
}

impl Subject {
    fn request(self, corrections: Corrections, reason: String) -> OverruleRequest {
        let Self { text, job: job_id, briefing } = self;
        OverruleRequest {
            job_id,
            briefing,
            job: text.map(|text| corrections.request(text)),
            reason,
            ..OverruleRequest::default()
        }
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Give a job another level than the assessed one
    Set {
        #[command(flatten)]
        subject: Subject,
        #[arg(long)]
        level: String,
        #[arg(long)]
        reason: String,
        #[command(flatten)]
        corrections: Corrections,
    },
    /// Choose one of a job's candidate rows
    Choose {
        #[command(flatten)]
        subject: Subject,
        /// The rule's code or IRI, or its row's number
        #[arg(long)]
        row: String,
        /// The task that it is for, if it is a candidate for several
        #[arg(long, value_name = "N")]
        for_task: Option<usize>,
        /// Make it hold for this wording in every job, once a second account confirms
        #[arg(long)]
        everywhere: bool,
        /// Needed if a second account must confirm
        #[arg(long)]
        reason: Option<String>,
        #[command(flatten)]
        corrections: Corrections,
    },
    /// Correct how one task of a stored job is read
    Correct {
        /// The task's number and its facts, as in 2:voltage=110kV,mode=停电
        #[arg(value_parser = correction)]
        correction: Correction,
        #[arg(long, value_name = "ID")]
        job: String,
        /// Needed if a second account must confirm
        #[arg(long)]
        reason: Option<String>,
    },
    /// Confirm, as a second account, an overruling that awaits one
    Confirm { id: u64 },
    /// Refuse an overruling that awaits a second account
    Refuse { id: u64 },
    /// Take an overruling back, so that what stood before it stands again
    Withdraw { id: u64 },
    /// Show who changed which level, and why
    List {
        /// Words that the job's text, station or unit holds
        text: Option<String>,
        #[arg(long, value_name = "ID")]
        job: Option<String>,
        #[arg(long, value_name = "ID")]
        briefing: Option<u64>,
        /// Only those that await a second account
        #[arg(long)]
        pending: bool,
        #[arg(long, value_name = "YYYY-MM-DD")]
        from: Option<String>,
        #[arg(long, value_name = "YYYY-MM-DD")]
        to: Option<String>,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let (workspace, actor) = (context.open()?, context.actor());
    let language = workspace.language();
    let changed = match command {
        Command::Set { subject, level, reason, corrections } => {
            let request = OverruleRequest { level: Some(level), ..subject.request(corrections, reason) };
            plans::overrule(&workspace, &actor, &request)?
        }
        Command::Choose { subject, row, for_task: task, everywhere, reason, corrections } => {
            let request = subject.request(corrections, reason.unwrap_or_default());
            plans::overrule(&workspace, &actor, &OverruleRequest { row: Some(row), task, everywhere, ..request })?
        }
        Command::Correct { correction, job, reason } => {
            let (job_id, correction, reason) = (Some(job), Some(correction), reason.unwrap_or_default());
            plans::overrule(
                &workspace,
                &actor,
                &OverruleRequest { job_id, correction, reason, ..OverruleRequest::default() },
            )?
        }
        Command::Confirm { id } => plans::review_overruling(&workspace, &actor, id, Verdict::Accepted)?,
        Command::Refuse { id } => plans::review_overruling(&workspace, &actor, id, Verdict::Rejected)?,
        Command::Withdraw { id } => plans::withdraw_overruling(&workspace, &actor, id)?,
        Command::List { text, job, briefing, pending, from, to } => {
            let state = pending.then_some(OverrulingState::AwaitingConfirmation);
            let filter = OverrulingFilter { job, briefing, text, state, from, to };
            let found = plans::overrulings(&workspace.read(&actor)?, &filter, None, usize::MAX)?;
            return context.print(&found, |found| match &found[..] {
                [] => language.pick("没有改级记录。", "No grade was overruled.").to_owned(),
                found => found.iter().map(|one| readable(&workspace, one)).collect::<Vec<_>>().join("\n\n"),
            });
        }
    };
    context.print(&changed, |changed| readable(&workspace, changed))
}

fn readable(workspace: &Workspace, overruling: &Overruling) -> String {
    let language = workspace.language();
    let say = |zh, en| language.pick(zh, en);
    let Overruling { id, job, grade, level, reason, author, at, state, .. } = overruling;
    let assessed = level_or_floor(grade.level.as_deref(), grade.at_least.as_deref());
    let mut lines = vec![
        format!(
            "#{id} {}: {} {assessed} → {level} ({})",
            grade.text,
            say("系统评定", "assessed"),
            state.label(language)
        ),
        format!("{} {} {}", say("作业", "Job"), job.id, job.place()),
        format!("{author}, {}: {} {level}. {reason}", local(workspace, at), overruling.action(language)),
        format!("{}{}", say("原评定：", "Assessed: "), grade.reason),
    ];
    lines.extend(overruling.briefing.map(|id| format!("{} {id}", say("已签发的交底", "Issued briefing"))));
    let review = overruling.reviewer.as_ref().zip(overruling.reviewed_at.as_ref());
    lines.extend(
        review.map(|(reviewer, at)| format!("{}{reviewer}, {}", say("复核：", "Reviewed by "), local(workspace, at))),
    );
    lines.extend(overruling.sent_back.then(|| {
        say("评定已提高，须重新确认。", "The assessment has risen since, so it must be confirmed again.").to_owned()
    }));
    lines.join("\n  ")
}
