use std::path::PathBuf;

use anyhow::Result;
use tailboard_safety::upkeep;

use crate::context::Context;

#[derive(clap::Args)]
pub struct BackupArgs {
    /// The file to make. It holds personal details, so keep it as safe as the workspace
    file: PathBuf,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A file that `backup` made
    file: PathBuf,
    /// Discard the records of the workspace that is there
    #[arg(long)]
    replace: bool,
}

pub fn run(context: &Context, args: BackupArgs) -> Result<()> {
    context.print(&upkeep::backup(&context.open()?, &context.actor(), &args.file)?, |backup| {
        format!("Backed up commit {} and {} files to {}.", backup.commit, backup.files, args.file.display())
    })
}

pub fn restore(context: &Context, args: RestoreArgs) -> Result<()> {
    let restored = upkeep::restore(context.folder(), &context.actor(), &args.file, args.replace)?;
    // Opening upgrades a backup of an earlier release, which a running server would otherwise follow as it is.
    context.open()?;
    context.print(&restored, |backup| {
        let replaced = backup.replaced.iter().map(|folder| format!(" The files replaced are in {}.", folder.display()));
        format!("Restored commit {} and {} files.{}", backup.commit, backup.files, replaced.collect::<String>())
    })
}
