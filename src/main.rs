//! The `tailboard` command: arguments, progress and terminal output over the `safety` use cases.

mod assets;
mod commands;
mod context;
mod output;
mod progress;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::context::Context;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Pre-job safety briefings for power utilities, from their own jobs, violations and accident reports
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

fn main() -> ExitCode {
    // candle's own threads spin between its few, small operations, and take cores from the matrix products on rayon's.
    #[expect(unsafe_code, reason = "no other thread exists yet, and candle has no other switch")]
    unsafe {
        std::env::set_var("CANDLE_NUM_THREADS", "1");
    }
    let Cli { command, context } = Cli::parse();
    match command.run(&context) {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has seen enough.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {}", output::harmless(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_option_shadows_a_global_one() {
        let cli = super::Cli::command();
        let globals: Vec<_> =
            cli.get_arguments().flat_map(|arg| [arg.get_id().as_str(), arg.get_long().unwrap()]).collect();
        let mut commands: Vec<_> = cli.get_subcommands().collect();
        while let Some(command) = commands.pop() {
            for arg in command.get_arguments() {
                let names = [arg.get_id().as_str(), arg.get_long().unwrap_or_default()];
                assert!(!names.iter().any(|name| globals.contains(name)), "{} {names:?}", command.get_name());
            }
            commands.extend(command.get_subcommands());
        }
    }
}
