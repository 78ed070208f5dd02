use anyhow::Result;
use tailboard_safety::upkeep::log;

use crate::context::Context;
use crate::output::{local, table};

#[derive(clap::Args)]
pub struct Args {
    /// How many commits to show
    #[arg(short = 'n', long, default_value_t = 20)]
    limit: usize,
    /// Begin before this commit
    #[arg(long, value_name = "COMMIT")]
    before: Option<u64>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let reading = context.read()?;
    context.print(&log(&reading, args.before, args.limit)?, |entries| {
        let rows = entries.iter().cloned().map(|entry| {
            [
                entry.id.to_string(),
                local(&reading.workspace, &entry.at),
                entry.author,
                entry.summary,
                format!("+{} -{}", entry.added, entry.removed),
            ]
        });
        table(&["commit", "at", "by", "what", "triples"], rows)
    })
}
