use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make [default: that of -w, or the current one]
    dir: Option<PathBuf>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let folder = args.dir.as_deref().unwrap_or(context.folder());
    tailboard_safety::init(folder, context.options())?;
    let folder = folder.display().to_string();
    context.print(&json!({ "workspace": folder }), |_| {
        format!("Made the workspace {folder}. Next: tailboard -w {folder} import violations|jobs|accidents FILE")
    })
}
