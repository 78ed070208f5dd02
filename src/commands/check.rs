use std::path::Path;

use anyhow::Result;
use tailboard_ingest::{Source, is_document, read_document};
use tailboard_safety::brief::level_in_words;
use tailboard_safety::check::{self, MissingMeasure, TicketCheck};
use tailboard_text::Language;

use super::corrections::Corrections;
use crate::context::Context;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The whole ticket, or its Word, PDF or text file
    #[arg(value_name = "TEXT|FILE")]
    ticket: String,
    #[command(flatten)]
    corrections: Corrections,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let reading = context.read()?;
    // A mistyped file name must fail, and not be checked as if it were the ticket.
    let is_file = Path::new(&args.ticket).is_file() || !args.ticket.contains('\n') && is_document(&args.ticket);
    let text = if is_file { read_document(&Source::open(&args.ticket)?)? } else { args.ticket };
    let checked = check::check(&reading, &args.corrections.request(text), &Terminal::new())?;
    context.print(&checked, |checked| readable(checked, reading.language))
}

fn readable(checked: &TicketCheck, language: Language) -> String {
    let say = |zh, en| language.pick(zh, en);
    let mut page = vec![
        format!("{}{}", say("风险等级：", "Risk level: "), level_in_words(&checked.grade, language)),
        format!("  {}", checked.grade.reason),
    ];
    let advice = checked.advice.iter().map(|gap| format!("- {} [{}]", gap.measure, gap.source));
    let stated = checked.stated.iter().map(|found| format!("- {}\n    “{}”", found.measure, found.written));
    let sections: [(_, Vec<_>); 4] = [
        (say("缺少的措施", "Missing"), checked.missing.iter().map(|gap| missing(gap, language)).collect()),
        (say("建议补充", "Advice"), advice.collect()),
        (say("已写明", "Stated"), stated.collect()),
        (say("核对的危险点", "Hazards checked"), checked.hazards.clone()),
    ];
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        page.push(format!("\n■ {title}"));
        page.extend(lines.iter().map(|line| format!("  {line}")));
    }
    page.push(format!("\n{}", checked.summary));
    page.join("\n")
}

fn missing(gap: &MissingMeasure, language: Language) -> String {
    let written = gap.written.iter().map(|words| format!("{}“{words}”", language.pick("票面：", "The ticket: ")));
    let clause = gap.clause.iter().map(|clause| format!("“{}”", clause.quote));
    let record = gap.record.iter().map(|quote| format!("{}“{}”", language.pick("记录：", "On record: "), quote.text));
    let lines = [format!("- {}", gap.measure), format!("{} [{}]", gap.why, gap.source)];
    lines.into_iter().chain(clause).chain(written).chain(record).collect::<Vec<_>>().join("\n    ")
}
