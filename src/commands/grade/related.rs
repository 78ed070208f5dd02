//! What lies around a grade: the rules in force, and the equipment linked to a device.

use std::path::PathBuf;

use anyhow::Result;
use tailboard_ingest::export;
use tailboard_safety::grade::{self, RuleEntry};

use super::sample_notice;
use crate::context::Context;
use crate::output::table;

#[derive(clap::Args)]
pub struct RulesArgs {
    /// Write them to this .xlsx or .csv file, which `import rules` reads back
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn rules(context: &Context, args: RulesArgs) -> Result<()> {
    let reading = context.read()?;
    let say = |zh, en| reading.language.pick(zh, en);
    if let Some(out) = args.out {
        export::save(&out, &[grade::rules_sheet(&reading)?])?;
    }
    context.print(&grade::rules(&reading)?, |rules| {
        let row = |RuleEntry { rule, read_as }: &RuleEntry| {
            [&rule.code, &rule.level, &rule.version, read_as].map(String::clone)
        };
        let listed = table(
            &[say("编号", "code"), say("等级", "level"), say("版本", "version"), say("条件", "conditions")],
            rules.iter().map(row),
        );
        match rules.iter().any(|entry| entry.rule.example) {
            true => format!("{listed}\n\n{}", sample_notice(reading.language)),
            false if rules.is_empty() => say("没有生效的定级规则。", "No grading rule is in force.").to_owned(),
            false => listed,
        }
    })
}

#[derive(clap::Args)]
pub struct LinksArgs {
    /// The device, as in 1号主变保护屏
    device: String,
    /// Its station [default: the one that the text names]
    #[arg(long)]
    station: Option<String>,
}

pub fn links(context: &Context, args: LinksArgs) -> Result<()> {
    let reading = context.read()?;
    let say = |zh, en| reading.language.pick(zh, en);
    context.print(&grade::involved_equipment(&reading, &args.device, args.station.as_deref())?, |found| {
        let mut lines = Vec::from_iter(found.station.clone());
        if found.station.is_none() && !found.stations.is_empty() {
            let ask = say(
                "多个变电站有这样的设备，请用 --station 指定：",
                "Several stations have such a device; name one with --station: ",
            );
            lines.push(format!("{ask}{}", found.stations.join(", ")));
        } else if found.links.is_empty() {
            lines.push(say("没有关联记录。", "No link is recorded for it.").into());
        } else {
            let rows =
                found.links.iter().map(|link| [&link.from, &link.relation, &link.to, &link.source].map(String::clone));
            lines.push(table(
                &[
                    say("设备", "device"),
                    say("关系", "relation"),
                    say("关联设备", "linked device"),
                    say("出处", "source"),
                ],
                rows,
            ));
        }
        for job in &found.worked_with {
            let date = job.quote.date.as_deref().unwrap_or_default();
            lines.push(format!(
                "{}{}: {date} “{}”",
                say("曾同票作业 ", "On one ticket with "),
                job.equipment.join(", "),
                job.quote.text
            ));
        }
        lines.push(found.notice.clone());
        lines.extend(found.sample.then(|| sample_notice(reading.language).to_owned()));
        lines.join("\n")
    })
}
