use anyhow::{Result, ensure};
use serde_json::Value;
use tailboard_safety::Reading;
use tailboard_safety::ask::{Asking, Reply, ask, saved_questions};
use tailboard_safety::query::abbreviate;

use crate::context::Context;
use crate::output::table;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The question, in Chinese or English; without one, examples are listed
    text: Option<String>,
    /// What the question leaves open, such as job=220kV母差保护更换 for "this ticket"
    #[arg(short, long = "param", value_name = "NAME=VALUE")]
    parameters: Vec<String>,
    /// An earlier question that this one follows up, as 那11月呢 does; give several in the order asked
    #[arg(long, value_name = "QUESTION")]
    after: Vec<String>,
    /// The day that "next week" counts from [default: today]
    #[arg(long, value_name = "YYYY-MM-DD")]
    today: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let reading = context.read()?;
    let Some(text) = args.text else {
        return context
            .print(&saved_questions(&reading)?, |all| all.iter().map(|it| it.example.clone() + "\n").collect());
    };
    let (parameters, today) = (super::query::values(&args.parameters, false)?, args.today.map(|day| day.parse()));
    let mut asking = Asking { parameters, today: today.transpose()?, ..Asking::default() };
    for earlier in args.after {
        let reply = ask(&reading, &Asking { text: earlier.clone(), ..asking.clone() }, &Terminal::new())?;
        ensure!(reply.inquiry.is_some(), "“{earlier}” was not answered with a figure, so nothing can follow it up");
        asking = asking.with_inquiry(reply.inquiry)?;
    }
    answer(context, &reading, &Asking { text, ..asking })
}

/// Declining is an answer too, so it is no failure.
pub fn answer(context: &Context, reading: &Reading, asking: &Asking) -> Result<()> {
    let reply = ask(reading, asking, &Terminal::new())?;
    context.print(&reply, |reply| readable(reading, reply))
}

fn readable(reading: &Reading, reply: &Reply) -> String {
    let say = |chinese, english| reading.language.pick(chinese, english);
    let mut lines = Vec::from_iter(reply.answer.iter().chain(&reply.declined).cloned());
    lines.extend(reply.summary.iter().filter(|line| Some(*line) != reply.answer.as_ref()).cloned());
    lines.extend(reply.missing.iter().map(|name| format!("  -p {name}=…")));
    if !reply.nearest.is_empty() {
        lines.push(say("可以这样问：", "You could ask:").to_owned());
        lines.extend(reply.without_unread.iter().map(|text| format!("  {text}")));
        lines.extend(reply.nearest.iter().map(|question| format!("  {}", question.example)));
    }
    if !reply.rows.is_empty() {
        let headings: Vec<_> = reply.columns.iter().map(|column| column.value.as_str()).collect();
        let rows = reply.rows.iter().map(|row| reply.columns.iter().map(|column| cell(reading, &row[&column.name])));
        lines.push(format!("\n{}", table(&headings, rows)));
    }
    lines.extend(reply.title.iter().map(|title| format!("\n{}{title}", say("理解为：", "Read as: "))));
    lines.extend(reply.reading.iter().map(|part| format!("  {} = {}", part.name, part.value)));
    lines.extend(reply.query.iter().map(|query| format!("{}{query}", say("查询：", "Query: "))));
    lines.join("\n")
}

fn cell(reading: &Reading, value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(yes) => {
            if *yes { reading.language.pick("是", "yes") } else { reading.language.pick("否", "no") }.into()
        }
        Value::String(text) => abbreviate(text),
        Value::Array(items) if items.len() > 1 => format!("{} (+{})", cell(reading, &items[0]), items.len() - 1),
        Value::Array(items) => items.iter().map(|item| cell(reading, item)).collect(),
        other => other.to_string(),
    }
}
