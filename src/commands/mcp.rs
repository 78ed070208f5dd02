use anyhow::Result;
use tracing_subscriber::filter::LevelFilter;

use super::serve::log_to_standard_error;
use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    /// Where people open this workspace's console, for the links in answers
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:8080")]
    console: String,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let workspace = context.open()?;
    log_to_standard_error(LevelFilter::ERROR);
    Ok(tailboard_api::mcp::serve_standard_streams(workspace, context.actor(), &args.console)?)
}
