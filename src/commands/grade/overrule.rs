use anyhow::Result;
use clap::Subcommand;
use tailboard_safety::grade::{
    OverruleRequest, Overruling, OverrulingFilter, OverrulingState, overrule, overrulings, review_overruling,
};
use tailboard_safety::records::Verdict;
use tailboard_text::Language;

use super::{Corrections, level_or_floor};
use crate::context::Context;
use crate::progress::Terminal;

#[derive(Subcommand)]
pub enum Command {
    /// Give a job another level than the assessed one
    Set {
        /// The job, as its ticket words it
        #[arg(required_unless_present = "briefing", conflicts_with = "briefing")]
        text: Option<String>,
        /// The issued briefing whose grade to overrule
        #[arg(long, value_name = "ID", conflicts_with = "Corrections")]
        briefing: Option<u64>,
        #[arg(long)]
        level: String,
        #[arg(long)]
        reason: String,
        #[command(flatten)]
        corrections: Corrections,
    },
    /// Confirm, as a second account, a level below the rules' floor
    Confirm { id: u64 },
    /// Refuse a level below the rules' floor
    Refuse { id: u64 },
    /// Show who changed which level, and why
    List {
        /// Words that the job's text holds
        text: Option<String>,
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
        Command::Set { text, briefing, level, reason, corrections } => {
            let request = OverruleRequest { briefing, job: text.map(|text| corrections.request(text)), level, reason };
            overrule(&workspace, &actor, &request, &Terminal::new())?
        }
        Command::Confirm { id } => review_overruling(&workspace, &actor, id, Verdict::Accepted)?,
        Command::Refuse { id } => review_overruling(&workspace, &actor, id, Verdict::Rejected)?,
        Command::List { text, briefing, pending, from, to } => {
            let state = pending.then_some(OverrulingState::AwaitingConfirmation);
            let found = overrulings(&workspace.read(&actor)?, &OverrulingFilter { briefing, text, state, from, to })?;
            return context.print(&found, |found| match &found[..] {
                [] => language.pick("没有改级记录。", "No grade was overruled.").to_owned(),
                found => found.iter().map(|one| readable(one, language)).collect::<Vec<_>>().join("\n\n"),
            });
        }
    };
    context.print(&changed, |changed| readable(changed, language))
}

fn readable(overruling: &Overruling, language: Language) -> String {
    let say = |zh, en| language.pick(zh, en);
    let Overruling { id, grade, level, reason, author, at, state, .. } = overruling;
    let assessed = level_or_floor(grade.level.as_deref(), grade.at_least.as_deref());
    let mut lines = vec![
        format!("#{id} {}: {assessed} → {level} ({})", grade.text, state.label(language)),
        format!("{author}, {at}: {reason}"),
        format!("{}{}", say("原评定：", "Assessed: "), grade.reason),
    ];
    lines.extend(overruling.briefing.map(|id| format!("{} {id}", say("已签发的交底", "Issued briefing"))));
    let review = overruling.reviewer.as_ref().zip(overruling.reviewed_at.as_ref());
    lines.extend(review.map(|(reviewer, at)| {
        format!("{}{reviewer}, {at}", say("低于规则下限，复核：", "Below the floor; reviewed by "))
    }));
    lines.join("\n  ")
}
