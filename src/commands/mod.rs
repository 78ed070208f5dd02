//! One module for each command: its arguments, one call into `safety`, and its readable output.

mod completions;
mod evaluate;
mod extract;
mod import;
mod init;
mod model;
mod predict;
mod stats;
mod train;
mod undo;

use anyhow::Result;
use clap::Subcommand;

use crate::context::Context;

#[derive(Subcommand)]
pub enum Command {
    /// Make an empty workspace with the starter ontology
    Init(init::Args),

    /// Load records or knowledge from files
    #[command(subcommand)]
    Import(import::What),

    /// List the imports, or take one back
    Undo(undo::Args),

    /// Count the records and triples
    Stats,

    /// Find the entities and relations of a text
    Extract(extract::Args),

    /// Train a model
    #[command(subcommand)]
    Train(train::What),

    /// Run a trained model on the texts of a file
    Predict(predict::Args),

    /// Score a model on labelled rows
    Evaluate(evaluate::Args),

    /// Get an encoder
    #[command(subcommand)]
    Model(model::What),

    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Init(args) => init::run(context, args),
            Self::Import(what) => import::run(context, what),
            Self::Undo(args) => undo::run(context, args),
            Self::Stats => stats::run(context),
            Self::Extract(args) => extract::run(context, args),
            Self::Train(what) => train::run(context, what),
            Self::Predict(args) => predict::run(context, args),
            Self::Evaluate(args) => evaluate::run(context, args),
            Self::Model(what) => model::run(context, what),
            Self::Completions(args) => completions::run(args),
        }
    }
}
