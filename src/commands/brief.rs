use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use tailboard_safety::Reading;
use tailboard_safety::brief::{self, Briefing, IssuedBriefing, Join};
use tailboard_safety::plans;
use tailboard_safety::records::Quote;
use tailboard_text::{Language, message};

use super::corrections::Corrections;
use crate::context::Context;
use crate::output;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The job, as its ticket words it
    #[arg(required_unless_present = "issued")]
    text: Option<String>,
    /// Keep the briefing as issued, and print its id
    #[arg(long)]
    issue: bool,
    /// Reopen an issued briefing
    #[arg(long, value_name = "ID", conflicts_with_all = ["text", "issue"])]
    issued: Option<u64>,
    /// Mark that issued briefing as void, for this reason; it stays on record
    #[arg(long, value_name = "REASON", requires = "issued", conflicts_with = "text")]
    void: Option<String>,
    /// Also write the sheet as a Word file
    #[arg(long, value_name = "FILE.docx")]
    out: Option<PathBuf>,
    #[command(flatten)]
    corrections: Corrections,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let is_docx = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("docx"));
    ensure!(args.out.as_ref().is_none_or(is_docx), message!("--out 须是 .docx 文件", "--out must name a .docx file"));
    let reading = context.read()?;
    let issued = if let Some(id) = args.issued {
        match args.void {
            Some(reason) => plans::void_briefing(&reading.workspace, &reading.actor, id, &reason)?,
            None => brief::issued(&reading, id)?,
        }
    } else {
        let request = args.corrections.request(args.text.unwrap_or_default());
        let briefing = brief::brief(&reading, &request, &Terminal::new())?;
        if !args.issue {
            write_sheet(args.out.as_deref(), &briefing, None, &reading)?;
            return context.print(&briefing, |briefing| readable(briefing, reading.language));
        }
        brief::issue(&reading.workspace, &reading.actor, briefing)?
    };
    write_sheet(args.out.as_deref(), &issued.briefing, Some(&issued), &reading)?;
    print_issued(context, &reading, &issued)
}

/// A briefing as it was issued, under whatever has happened to it since.
pub fn print_issued(context: &Context, reading: &Reading, issued: &IssuedBriefing) -> Result<()> {
    let say = |zh, en| reading.language.pick(zh, en);
    let IssuedBriefing { id, author, at, briefing, voided, .. } = issued;
    let local = |at: &str| output::local(&reading.workspace, at);
    let mut lines = vec![format!("{} {id} · {author} · {}", say("已签发的交底", "Issued briefing"), local(at))];
    lines.extend(voided.iter().map(|it| {
        format!("{}{} · {} · {}", say("已作废，不得使用：", "Void. Do not use: "), it.reason, it.author, local(&it.at))
    }));
    if let Some(job) = plans::job_of_briefing(reading, issued)? {
        lines.extend(Some(job.facts.place()).filter(|place| !place.is_empty()));
        let moved = job.level.filter(|level| Some(level) != briefing.grade.level.as_ref());
        lines.extend(
            moved.map(|level| format!("{}{level}", say("这项作业现行的等级是 ", "This job's level in force is now "))),
        );
    }
    context.print(issued, |_| format!("{}\n{}", lines.join("\n"), readable(briefing, reading.language)))
}

fn write_sheet(
    path: Option<&Path>,
    briefing: &Briefing,
    issued: Option<&IssuedBriefing>,
    reading: &Reading,
) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let sheet = brief::to_docx(briefing, issued, reading.language, &reading.workspace.time_zone())?;
    std::fs::write(path, sheet).with_context(|| path.display().to_string())
}

/// The briefing as a page of plain text.
pub fn readable(briefing: &Briefing, language: Language) -> String {
    let say = |zh, en| language.pick(zh, en);
    let grade = &briefing.grade;
    let mut page = vec![format!("{}{}", say("班前交底：", "Pre-job briefing: "), briefing.text)];
    if briefing.sample {
        page.push(
            say(
                "【示例】本交底用到了示例规则或合成记录。",
                "[Sample] Example rules or synthetic records shaped this briefing.",
            )
            .into(),
        );
    }
    let mut section = |title: &str, join: Option<&Join>, lines: Vec<String>| {
        page.push(format!("\n■ {title}"));
        match join {
            Some(join) if join.records > 0 => page.push(format!("  {}", join.summary)),
            _ => {}
        }
        if lines.is_empty() {
            page.push(format!("  {}", say("无记录", "no records")));
        }
        page.extend(lines.iter().map(|line| format!("  {line}")));
    };

    let mut lines = vec![grade.reason.clone()];
    for task in &grade.tasks {
        let understood: Vec<_> = task.understood.iter().map(|fact| fact.label.as_str()).collect();
        lines.extend(
            (!understood.is_empty()).then(|| format!("{}{}", say("识别为：", "Read as: "), understood.join(" · "))),
        );
    }
    lines.extend(
        (!grade.scale.is_empty())
            .then(|| format!("{}{}", say("由重到轻：", "Most severe first: "), grade.scale.join(" > "))),
    );
    section(&format!("{}{}", say("风险等级：", "Risk level: "), brief::level_in_words(grade, language)), None, lines);

    let watch = briefing.watch.iter().zip(1..).map(|(watch, number): (_, usize)| match &watch.control {
        Some(control) => format!("{number}. {}{}{control}", watch.title, say("：", ": ")),
        None => format!("{number}. {}", watch.title),
    });
    section(say("重点交代", "Watch for"), None, watch.chain(briefing.watch_note(language).map(String::from)).collect());
    for (title, lines) in briefing.instructions(language) {
        section(title, None, lines);
    }
    let reasons = briefing.watch.iter().flat_map(|watch| {
        let reason = format!("{}{}{}", watch.title, say("：", ": "), watch.basis);
        [reason].into_iter().chain(watch.quote.iter().map(|quote| format!("{:8}{}", "", quoted(quote))))
    });
    if !briefing.watch.is_empty() {
        section(say("重点的依据", "Why these"), None, reasons.collect());
    }

    let precedents = briefing.precedents.iter().map(|precedent| {
        let differences = precedent.differences.iter().map(|difference| {
            let [job, earlier] = [&difference.job, &difference.precedent].map(|side| side.as_deref().unwrap_or("—"));
            format!("  {job} ≠ {earlier}")
        });
        format!("{:<4}{}{}", precedent.level, quoted(&precedent.quote), differences.collect::<String>())
    });
    section(say("类似作业", "Precedents"), None, precedents.collect());

    let violations = briefing
        .violations
        .iter()
        .flat_map(|found| counted(found.count, &briefing.violation_join, found.label.clone(), found.examples.first()));
    section(say("典型违章", "Typical violations"), Some(&briefing.violation_join), violations.collect());

    let causes = briefing.causes.iter().flat_map(|found| {
        let mark = if found.reviewed == 0 { say("［未审核］", " [unreviewed]") } else { "" };
        let label = format!("{} {}{mark}", found.cause.code, found.cause.names());
        counted(found.accidents, &briefing.cause_join, label, found.evidence.first())
    });
    section(say("事故致因", "Accident causes"), Some(&briefing.cause_join), causes.collect());
    if !briefing.accidents.is_empty() {
        section(say("相关事故", "Related accidents"), None, briefing.accidents.iter().map(quoted).collect());
    }

    page.push(say("\n无记录不等于无风险。本交底仅供参考，定级和许可由有资质的人员负责。", "\nNo records does not mean no risk. This is advice: a qualified person grades the job and issues the permit.").into());
    page.join("\n")
}

fn counted(count: usize, among: &Join, label: String, source: Option<&Quote>) -> Vec<String> {
    let line = format!("{:<8}{label}", format!("{count}/{}", among.records));
    [line].into_iter().chain(source.map(|quote| format!("{:8}{}", "", quoted(quote)))).collect()
}

fn quoted(quote: &Quote) -> String {
    format!("“{}” {}", quote.text, quote.date.as_deref().unwrap_or_default()).trim_end().to_owned()
}
