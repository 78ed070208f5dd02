//! `grade`, and the commands around it: plans and their jobs, overruling, the rules in force, and what is similar or linked.

pub mod job;
pub mod overrule;
pub mod plan;
pub mod related;
pub mod similar;

use anyhow::Result;
use tailboard_safety::grade::{Candidate, Grade, Precedent, TaskGrade, grade};
use tailboard_text::Language;

use super::corrections::Corrections;
use crate::context::Context;
use crate::output::table;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The job, as its ticket words it
    #[arg(required_unless_present = "plan", conflicts_with_all = ["plan", "TableArgs", "Rows"])]
    text: Option<String>,
    #[command(flatten)]
    corrections: Corrections,
    #[command(flatten)]
    plan: plan::Args,
    #[command(flatten)]
    rows: plan::Rows,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let reading = context.read()?;
    let Some(text) = args.text else { return plan::run(context, &reading, args.plan, args.rows) };
    let graded = grade(&reading, &args.corrections.request(text), &Terminal::new())?;
    context.print(&graded, |graded| readable(graded, reading.language))
}

fn readable(grade: &Grade, language: Language) -> String {
    let say = |zh, en| language.pick(zh, en);
    let task = |(at, task): (usize, &TaskGrade)| {
        let understood: Vec<_> = task.understood.iter().map(|fact| fact.label.as_str()).collect();
        let missing: Vec<_> = task.missing.iter().map(|fact| fact.label(language)).collect();
        let rule = task.rule.as_ref().map(|rule| rule.code.clone()).unwrap_or_default();
        let level = level_or_floor(task.level.as_deref(), task.at_least.as_deref());
        [(at + 1).to_string(), task.text.clone(), understood.join(" | "), missing.join(", "), rule, level]
    };
    let header = [
        "",
        say("工作", "task"),
        say("读作", "read as"),
        say("缺少", "missing"),
        say("规则", "rule"),
        say("等级", "level"),
    ];
    let mut parts = vec![grade.reason.clone(), table(&header, grade.tasks.iter().enumerate().map(task))];
    parts.extend((!grade.candidates.is_empty()).then(|| candidates(&grade.candidates, language)));
    parts.extend(grade.notes.iter().map(|note| {
        let outcome = if note.applied {
            say("表注，已据此提级：", "The table's note, applied: ")
        } else {
            say("表注，未套用：", "The table's note, not applied: ")
        };
        format!("{outcome}{}", note.text)
    }));
    if let [dead, live] = &grade.by_mode[..] {
        let floors = [dead, live].map(|floor| floor.rule.as_ref().map(|rule| &rule.level));
        let sides = [dead, live].map(|floor| match &floor.rule {
            Some(rule) => format!("{}: {} ({})", floor.mode, rule.level, rule.code),
            None => format!("{}: {}", floor.mode, say("无规则", "no rule")),
        });
        parts.extend(match floors {
            [None, None] => None,
            [dead, live] if dead == live => {
                Some(say("规则对停电与不停电不作区分。", "No rule tells dead from live working here.").to_owned())
            }
            _ => Some(format!("{}{}", say("规则下限 ", "Floor when "), sides.join(say("；", "; ")))),
        });
    }
    parts.push(precedents(&grade.precedents, language));
    parts.extend(grade.sample.then(|| sample_notice(language).to_owned()));
    parts.join("\n\n")
}

fn candidates(candidates: &[Candidate], language: Language) -> String {
    let say = |zh, en| language.pick(zh, en);
    let line = |Candidate { row, code, text, level, score, task, .. }: &Candidate| {
        let row = row.map(|number| number.to_string()).unwrap_or_default();
        [(task + 1).to_string(), code.clone(), row, level.clone(), format!("{score:.2}"), text.replace('\n', " ")]
    };
    let header =
        [say("工作", "task"), say("规则", "rule"), say("行", "row"), say("等级", "level"), say("相符度", "fit"), ""];
    format!(
        "{}\n{}",
        say("定级表中的候选行：", "Candidate rows of the grading table:"),
        table(&header, candidates.iter().map(line))
    )
}

fn sample_notice(language: Language) -> &'static str {
    language.pick(
        "本结果用到示例规则或示例数据，不是规程。",
        "This answer rests on example rules or sample data, not on regulation.",
    )
}

/// A level, or what is known of one that could not be given.
fn level_or_floor(level: Option<&str>, at_least: Option<&str>) -> String {
    level.map_or_else(|| at_least.map_or("?".into(), |floor| format!("? (≥ {floor})")), str::to_owned)
}

fn precedents(precedents: &[Precedent], language: Language) -> String {
    let say = |zh, en| language.pick(zh, en);
    if precedents.is_empty() {
        return say("没有相近的已定级作业。", "No graded job is close.").to_owned();
    }
    let entry = |precedent: &Precedent| {
        let Precedent { level, quote, similarity, text_similarity, .. } = precedent;
        let structure = precedent.structure_similarity.map_or(say("无", "none").into(), |part| format!("{part:.2}"));
        let marks = [
            (precedent.raised, say(" [据此提级]", " [raised it]")),
            (precedent.most_severe, say(" [最严重]", " [most severe]")),
        ];
        let marks: String = marks.into_iter().filter(|(holds, _)| *holds).map(|(_, mark)| mark).collect();
        let side = |fact: &Option<String>| fact.clone().unwrap_or_else(|| say("未写", "not stated").into());
        let differences: Vec<_> =
            precedent.differences.iter().map(|one| format!("{} ↔ {}", side(&one.job), side(&one.precedent))).collect();
        let lists = [(say("相同", "same"), &precedent.matches), (say("不同", "differs"), &differences)];
        let lists: String = lists
            .iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(name, list)| format!("  {name}: {}", list.join(", ")))
            .collect();
        let (date, text) = (quote.date.as_deref().unwrap_or_default(), &quote.text);
        let (by_text, by_structure) = (say("文本", "text"), say("结构", "structure"));
        format!(
            "\n {level:<4}{date} {text}{marks}\n     {similarity:.2} ({by_text} {text_similarity:.2}, {by_structure} {structure}){lists}"
        )
    };
    say("相近的已定级作业：", "Close graded jobs:").to_owned() + &precedents.iter().map(entry).collect::<String>()
}
