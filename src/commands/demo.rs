use std::path::Path;

use anyhow::Result;
use tailboard_safety::brief::brief;
use tailboard_safety::demo;
use tailboard_safety::grade::JobRequest;

use super::brief::readable;
use super::serve;
use crate::context::Context;
use crate::progress::Terminal;

#[derive(clap::Args)]
#[group(id = "demo")]
pub struct Args {
    /// Stop after the briefing
    #[arg(long)]
    no_serve: bool,
    /// Use the dictionary alone, which needs no encoder and no training
    #[arg(long)]
    no_models: bool,
    #[command(flatten)]
    serve: serve::Args,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let folder = context.workspace.as_deref().unwrap_or(Path::new("tailboard-demo"));
    let (actor, progress) = (context.actor(), Terminal::new());
    let workspace = demo::prepare(folder, context.options(), &actor, !args.no_models, &progress)?;
    let briefing = brief(&workspace.read(&actor)?, &JobRequest::new(demo::JOB), &progress)?;
    drop(progress);
    context.print(&briefing, |briefing| readable(briefing, workspace.language()))?;
    eprintln!("\nThe demo is in {0}. Try: tailboard -w {0} brief 10kV线路带电接火", folder.display());
    if args.no_serve { Ok(()) } else { serve::serve(context, workspace, args.serve) }
}
