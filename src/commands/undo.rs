use anyhow::Result;
use tailboard_safety::undo::undo;

use crate::context::Context;
use crate::output::{local, table};

#[derive(clap::Args)]
pub struct Args {
    /// The id that the import printed; without one, the imports are listed
    id: Option<u64>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let Some(id) = args.id else { return list(context) };
    let workspace = context.open()?;
    context.print(&undo(&workspace, &context.actor(), id)?, |undone| {
        let mut text = format!(
            "Undid import {id}: {} records removed, {} restored to an earlier version, {} kept by another import.",
            undone.removed, undone.restored, undone.kept
        );
        for earlier in &undone.reinstated {
            text += &format!("\nImport {earlier}, which it had replaced, is in force again.");
        }
        if !undone.decisions.is_empty() {
            let rows = undone
                .decisions
                .iter()
                .map(|made| [made.record.clone(), made.author.clone(), local(&workspace, &made.at)]);
            text += "\nThese decisions referred to it. They hold again if the same text is imported.\n";
            text += &table(&["record", "by", "at"], rows);
        }
        text
    })
}

fn list(context: &Context) -> Result<()> {
    let reading = context.read()?;
    context.print(&reading.imports()?, |imports| {
        let rows = imports.iter().cloned().map(|entry| {
            let state = match imports.iter().find(|later| !later.undone && later.replaced.contains(&entry.id)) {
                Some(later) => format!("replaced by {}", later.id),
                None => if entry.undone { "undone" } else { "" }.to_owned(),
            };
            let at = local(&reading.workspace, &entry.at);
            [entry.id.to_string(), entry.what, entry.source, entry.records.to_string(), entry.author, at, state]
        });
        table(&["id", "what", "from", "records", "by", "at", ""], rows)
    })
}
