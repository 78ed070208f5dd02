use anyhow::Result;
use tailboard_safety::stats::stats;

use crate::context::Context;
use crate::output::table;

pub fn run(context: &Context) -> Result<()> {
    let reading = context.read()?;
    let say = |zh, en| reading.language.pick(zh, en);
    context.print(&stats(&reading), |stats| {
        table(
            &[say("违章台账", "ledger rows"), say("作业", "jobs"), say("事故", "accidents"), say("三元组", "triples")],
            [[stats.violations, stats.jobs, stats.accidents, stats.triples].map(|count| count.to_string())],
        )
    })
}
