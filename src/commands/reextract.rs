use anyhow::Result;
use tailboard_safety::records::RecordKind;
use tailboard_safety::reextract::reextract;

use super::extract::Kind;
use crate::context::Context;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The kind of record [default: all]
    #[arg(long, value_enum)]
    kind: Option<Kind>,
    /// Use the dictionary alone, which drops what the models read
    #[arg(long)]
    no_models: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let kinds = args.kind.map_or(RecordKind::ALL.to_vec(), |kind| vec![kind.into()]);
    let done = reextract(&context.open()?, &context.actor(), &kinds, !args.no_models, &Terminal::new())?;
    context.print(&done, |done| format!("Read {} records again; {} changed.", done.records, done.changed))
}
