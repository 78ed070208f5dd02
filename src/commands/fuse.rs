use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use tailboard_inference::lexicon::MINED_TERMS;
use tailboard_ingest::export::{Sheet, Value, save};
use tailboard_safety::fuse::{self, MergeDecision};

use crate::context::Context;
use crate::output::table;
use crate::progress::Terminal;

#[derive(Subcommand)]
pub enum What {
    /// List the commonest terms of the records, and which of them the vocabulary has
    Mine {
        #[arg(long, value_name = "N", default_value_t = MINED_TERMS)]
        limit: usize,
        /// Write the list to a CSV or XLSX file for review
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// List unlisted spellings that may stand for a term or for a commoner spelling
    Propose,
    /// Make VARIANT another spelling of INTO
    Merge { variant: String, into: String },
    /// Record that two spellings are different things
    Refuse { variant: String, into: String },
}

pub fn run(context: &Context, what: What) -> Result<()> {
    let (reading, progress) = (context.read()?, Terminal::new());
    let (workspace, actor) = (&reading.workspace, &reading.actor);
    let say = |zh, en| reading.language.pick(zh, en);
    let decided =
        |done: &MergeDecision| format!("{} records changed. `tailboard undo {}` takes it back.", done.records, done.id);
    match what {
        What::Mine { limit, out } => {
            let mined = fuse::mine_terms(&reading, limit);
            let header = [say("术语", "term"), say("次数", "count"), say("已收录为", "listed as")];
            let Some(out) = out else {
                let rows = mined
                    .iter()
                    .map(|found| [found.text.clone(), found.count.to_string(), found.term.clone().unwrap_or_default()]);
                return context.print(&mined, |_| table(&header, rows));
            };
            let mut sheet = Sheet::new(header[0], header);
            for found in &mined {
                sheet.push([
                    Value::from(found.text.as_str()),
                    found.count.into(),
                    found.term.as_deref().unwrap_or_default().into(),
                ]);
            }
            save(&out, &[sheet])?;
            context.print(&mined, |mined| format!("Wrote {} terms to {}.", mined.len(), out.display()))
        }
        What::Propose => context.print(&fuse::propose_merges(&reading, &progress)?, |proposals| {
            let rows = proposals.iter().cloned().map(|p| {
                [
                    p.variant,
                    p.variant_mentions.to_string(),
                    p.into,
                    p.into_mentions.to_string(),
                    format!("{:.2}", p.score),
                ]
            });
            let mentions = say("次数", "mentions");
            table(&[say("写法", "variant"), mentions, say("并入", "into"), mentions, say("得分", "score")], rows)
        }),
        What::Merge { variant, into } => {
            context.print(&fuse::merge(workspace, actor, &variant, &into, &progress)?, decided)
        }
        What::Refuse { variant, into } => context.print(&fuse::keep_apart(workspace, actor, &variant, &into)?, decided),
    }
}
