use anyhow::Result;
use clap::CommandFactory;

use crate::{Cli, output};

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "tailboard", &mut script);
    Ok(output::line(&String::from_utf8(script)?)?)
}
