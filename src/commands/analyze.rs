use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use tailboard_ingest::Source;
use tailboard_safety::analyse::{Analysis, analyse_document};
use tailboard_safety::records::Review;
use tailboard_text::Language;

use crate::context::Context;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The report: text, Markdown, Word or PDF
    file: PathBuf,
    /// Match the taxonomy's cue phrases alone, which needs no encoder
    #[arg(long)]
    no_models: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    tailboard_reader::personal::load_in_background();
    let (source, reading) = (Source::open(&args.file)?, context.read()?);
    let analysis = analyse_document(&reading, &source, !args.no_models, &Terminal::new())?;
    context.print(&analysis, |analysis| readable(analysis, reading.language))
}

pub fn readable(analysis: &Analysis, language: Language) -> String {
    let say = |zh, en| language.pick(zh, en);
    if !analysis.cases.is_empty() {
        let case = |case: &Analysis| {
            let title: String = case.text.lines().next().unwrap_or_default().chars().take(60).collect();
            format!("== {title}\n{}\n", readable(case, language))
        };
        return analysis.cases.iter().map(case).collect();
    }
    let voltage = analysis.kilovolts.map(|kilovolts| format!("{kilovolts} kV"));
    let sample = analysis.sample.then(|| say("[示例数据]", "[sample data]").to_owned());
    let facts = [&analysis.date, &analysis.unit, &analysis.accident_type, &voltage, &sample];
    let mut out = facts.into_iter().flatten().map(|fact| format!("{fact}  ")).collect::<String>().trim_end().to_owned();
    if analysis.causes.is_empty() {
        out += say(
            "\n未读出致因。这不表示没有致因，请人工阅读报告。",
            "\nNo cause was read. That does not mean there is none: read the report.",
        );
    }
    for found in &analysis.causes {
        let state = match found.review {
            Review::Accepted => say("已确认", "accepted").to_owned(),
            Review::Unreviewed => format!("{} {:.2}", say("未审核，得分", "unreviewed, score"), found.score),
        };
        let directness = found.directness.map(|kind| format!("  [{}]", kind.name(language))).unwrap_or_default();
        let _ = write!(out, "\n{} {}{directness}  ({state})", found.cause.code, found.cause.names());
        for evidence in &found.evidence {
            let _ = write!(out, "\n    {}..{}  {}", evidence.start, evidence.end, evidence.text);
        }
        if found.evidence.is_empty() {
            out += say("\n    （没有标出依据）", "\n    (no sentence was marked)");
        }
    }
    out.trim_start().to_owned() + "\n"
}
