use std::env;
use std::path::PathBuf;

use anyhow::Result;
use tailboard_safety::bundle::{Bundle, bundle};

use crate::context::Context;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(context: &Context, Args { folder }: Args) -> Result<()> {
    let bundled = bundle(&folder, &env::current_exe()?, context.options(), &Terminal::new())?;
    context.print(&bundled, |Bundle { program, encoders, models }| {
        let (folder, program, encoders) = (folder.display(), program.display(), encoders.join(" and "));
        format!("{folder} holds the program, {encoders}, and {models} starter models. Copy it whole, and try: {program} demo")
    })
}
