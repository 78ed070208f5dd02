use anyhow::Result;
use tailboard_safety::regulations::{self, CitedClause};

use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    /// A question, some words, or a clause's number
    text: String,
    /// How many clauses to give, at most 50
    #[arg(long, default_value_t = 5, value_name = "N")]
    limit: usize,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let reading = context.read()?;
    let none = reading.language.pick(
        "没有找到条款。规程用 tailboard import regulations 导入。",
        "No clause was found. `tailboard import regulations` loads them.",
    );
    let paragraph = |clause: &CitedClause| format!("■ {}  {}\n{}\n", clause.citation, clause.headings, clause.text);
    context.print(&regulations::search(&reading, &args.text, args.limit)?, |found| {
        if found.is_empty() { none.to_owned() } else { found.iter().map(paragraph).collect::<Vec<_>>().join("\n") }
    })
}
