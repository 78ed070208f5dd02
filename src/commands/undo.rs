use anyhow::Result;
use tailboard_safety::undo::undo;

use crate::context::Context;
use crate::output::table;

#[derive(clap::Args)]
pub struct Args {
    /// The id that the import printed; without one, the imports are listed
    id: Option<u64>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let Some(id) = args.id else { return list(context) };
    context.print(&undo(&context.open()?, &context.actor(), id)?, |undone| {
        let mut text = format!(
            "Undid import {id}: {} records removed, {} restored to an earlier version, {} kept by another import.",
            undone.removed, undone.restored, undone.kept
        );
        for earlier in &undone.reinstated {
            text += &format!("\nImport {earlier}, which it had replaced, is in force again.");
        }
        if !undone.decisions.is_empty() {
            let rows = undone.decisions.iter().map(|made| [made.record.clone(), made.author.clone(), made.at.clone()]);
            text += "\nThese decisions referred to it. They hold again if the same text is imported.\n";
            text += &table(&["record", "by", "at"], rows);
        }
        text
    })
}

fn list(context: &Context) -> Result<()> {
    context.print(&context.read()?.imports()?, |imports| {
        let rows = imports.iter().cloned().map(|entry| {
            let state = match imports.iter().find(|later| !later.undone && later.replaced.contains(&entry.id)) {
                Some(later) => format!("replaced by {}", later.id),
                None => if entry.undone { "undone" } else { "" }.to_owned(),
            };
            [entry.id.to_string(), entry.what, entry.source, entry.records.to_string(), entry.author, entry.at, state]
        });
        table(&["id", "what", "from", "records", "by", "at", ""], rows)
    })
}
