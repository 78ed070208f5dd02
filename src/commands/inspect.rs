use anyhow::Result;
use tailboard_safety::inspect::{VisitFilter, VisitPlan, inspect};
use tailboard_text::Language;

use crate::context::Context;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The day [default: the first from today on that has a planned job]
    #[arg(long, value_name = "YYYY-MM-DD")]
    day: Option<String>,
    /// Rank the jobs of every day up to this one together
    #[arg(long, value_name = "YYYY-MM-DD")]
    until: Option<String>,
    /// Only the jobs of the bureaus whose name holds these words
    #[arg(long, value_name = "NAME")]
    bureau: Option<String>,
}

pub fn run(context: &Context, Args { day, until, bureau }: Args) -> Result<()> {
    let reading = context.read()?;
    let found = inspect(&reading, &VisitFilter { day, until, bureau }, &Terminal::new())?;
    context.print(&found, |found| readable(found, reading.language))
}

fn readable(found: &VisitPlan, language: Language) -> String {
    let say = |chinese, english| language.pick(chinese, english);
    let days =
        if found.day == found.until { found.day.to_string() } else { format!("{} ~ {}", found.day, found.until) };
    let sample = if found.sample { say("（示例数据）", " (sample data)") } else { "" };
    let mut lines = vec![format!("{days} {}{sample}", say("督查顺序", "Where to inspect"))];
    lines.extend(found.notes.iter().cloned());
    for (visit, place) in found.visits.iter().zip(1..) {
        let chance = visit.chance.map(|it| format!("  {} {:.0}%", say("违章可能性", "chance"), 100.0 * it));
        lines.push(format!("\n{place}. {}{}\n   {}", visit.text, chance.unwrap_or_default(), visit.place));
        lines.extend(visit.reasons.iter().map(|reason| format!("   · {reason}")));
        for thing in &visit.look_for {
            lines.push(format!(
                "   □ {} ({}) {}",
                thing.title,
                thing.basis,
                thing.control.as_deref().unwrap_or_default()
            ));
        }
    }
    lines.join("\n")
}
