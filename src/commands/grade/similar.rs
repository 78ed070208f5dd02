use anyhow::Result;
use clap::Subcommand;
use tailboard_safety::grade::{JobCluster, JobRequest, clusters, similar_jobs, similar_terms};

use super::{precedents, sample_notice};
use crate::context::Context;
use crate::output::table;
use crate::progress::Terminal;

#[derive(Subcommand)]
pub enum Command {
    /// The graded jobs that are close to a job
    Jobs {
        text: String,
        #[arg(long, default_value_t = 10, value_name = "N")]
        limit: usize,
    },
    /// The equipment or acts that play a like part in the operation graph
    Terms {
        /// A name in the vocabulary
        name: String,
        #[arg(long, default_value_t = 10, value_name = "N")]
        limit: usize,
    },
    /// The clusters of the graded jobs, with their typical terms
    Clusters,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let (reading, progress) = (context.read()?, Terminal::new());
    let say = |zh, en| reading.language.pick(zh, en);
    let notice = |is_sample| if is_sample { format!("\n\n{}", sample_notice(reading.language)) } else { String::new() };
    match command {
        Command::Jobs { text, limit } => context
            .print(&similar_jobs(&reading, &JobRequest::new(text), limit, &progress)?, |found| {
                precedents(found, reading.language) + &notice(found.iter().any(|job| job.sample))
            }),
        Command::Terms { name, limit } => context.print(&similar_terms(&reading, &name, limit, &progress)?, |found| {
            if found.is_empty() {
                return say("作业图谱中没有这个术语。", "The operation graph does not hold this term.").into();
            }
            let rows = found.iter().map(|term| [term.label.clone(), format!("{:.2}", term.similarity)]);
            table(&[say("术语", "term"), say("相似度", "similarity")], rows)
        }),
        Command::Clusters => context.print(&clusters(&reading, &progress)?, |found| {
            let row = |cluster: &JobCluster| {
                let levels: Vec<_> =
                    cluster.levels.iter().map(|count| format!("{}×{}", count.level, count.jobs)).collect();
                [cluster.jobs.to_string(), cluster.terms.join(", "), levels.join(" ")]
            };
            table(
                &[say("作业数", "jobs"), say("典型术语", "typical terms"), say("等级", "levels")],
                found.iter().map(row),
            ) + &notice(found.iter().flat_map(|cluster| &cluster.examples).any(|job| job.sample))
        }),
    }
}
