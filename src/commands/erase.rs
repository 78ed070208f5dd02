use anyhow::Result;
use clap::ValueEnum;
use tailboard_safety::query::abbreviate;
use tailboard_safety::upkeep::{Erasure, erase};

use crate::context::Context;

#[derive(Clone, Copy, ValueEnum)]
enum What {
    /// Their records stay, without any personal detail
    Person,
    /// With all its versions, findings and decisions
    Record,
}

#[derive(clap::Args)]
pub struct Args {
    what: What,
    /// A person's name or staff number, or a record's IRI
    which: String,
    /// Do it. Without this, only what would change is shown
    #[arg(long)]
    yes: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let erasure = match args.what {
        What::Person => Erasure::Person(&args.which),
        What::Record => Erasure::Record(&args.which),
    };
    context.print(&erase(&context.open()?, &context.actor(), erasure, !args.yes)?, |erased| {
        let (records, triples, documents) = (erased.records.len(), erased.triples, erased.documents);
        let mappings = erased.mappings;
        let places = format!(
            "{records} records, {triples} other triples, {documents} stored documents and {mappings} saved mappings"
        );
        let list: String = erased.records.iter().map(|record| format!("  {}\n", abbreviate(record))).collect();
        if erased.dry_run {
            format!("This would change {places}.\n{list}Nothing was changed. It cannot be undone; to do it, add --yes.")
        } else {
            format!("Erased from {places}.\n{list}Backups, exports and the imported files still hold what they held.")
        }
    })
}
