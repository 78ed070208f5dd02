//! One module for each command: its arguments, one call into `safety`, and its readable output.

mod account;
mod analyze;
mod ask;
mod backup;
mod brief;
mod bulletin;
mod bundle;
mod causes;
mod check;
mod clauses;
mod completions;
mod corrections;
mod demo;
mod erase;
mod evaluate;
mod export;
mod extract;
mod fuse;
mod grade;
mod import;
mod init;
mod inspect;
mod log;
mod mcp;
mod model;
mod ontology;
mod predict;
mod profile;
mod query;
mod reextract;
mod serve;
mod stats;
mod table_args;
mod token;
mod train;
mod undo;
mod violations;

use anyhow::Result;
use clap::Subcommand;

use crate::context::Context;

#[derive(Subcommand)]
pub enum Command {
    /// Make a sample workspace, print one briefing and serve the console
    Demo(demo::Args),

    /// Give the pre-job briefing for one job
    Brief(brief::Args),

    /// List the safety measures that a ticket lacks for the hazards of its work
    Check(check::Args),

    /// Search the imported regulations
    Clauses(clauses::Args),

    /// Make an empty workspace with the starter ontology
    Init(init::Args),

    /// Load records or knowledge from files
    #[command(subcommand)]
    Import(import::What),

    /// Check, preview, apply and export the ontology
    #[command(subcommand)]
    Ontology(ontology::Action),

    /// List the imports, or take one back
    Undo(undo::Args),

    /// Count the records and triples
    Stats,

    /// Give the risk level of a job, or of each row of a work plan
    Grade(grade::Args),

    /// List, show and remove the stored work plans
    #[command(subcommand)]
    Plan(grade::plan::Command),

    /// Show a stored job's level in force and history, brief it, or make it a precedent
    #[command(subcommand)]
    Job(grade::job::Command),

    /// Put a person's level, row or correction in place of the assessment, and see who did
    #[command(subcommand)]
    Overrule(grade::overrule::Command),

    /// Find similar jobs, equipment and acts, and the clusters of jobs
    #[command(subcommand)]
    Similar(grade::similar::Command),

    /// List or export the grading rules in force
    Rules(grade::related::RulesArgs),

    /// Show the equipment that is linked to a device
    Links(grade::related::LinksArgs),

    /// Find the entities and relations of a text
    Extract(extract::Args),

    /// Read the stored records again with the present models and vocabulary; people's decisions stay
    Reextract(reextract::Args),

    /// Review the records' terms, and merge spellings that name the same thing
    #[command(subcommand)]
    Fuse(fuse::What),

    /// Correct the typical violations of a record, and adopt new ones
    #[command(subcommand)]
    Violations(violations::Command),

    /// Profile the violations: rates, factors, behaviours, violators and trends
    Profile(profile::Args),

    /// Write the month's violation bulletin
    Bulletin(bulletin::Args),

    /// Rank a day's planned jobs for a visit, with what to look for
    Inspect(inspect::Args),

    /// Train a model
    #[command(subcommand)]
    Train(train::What),

    /// Run a trained model on the texts of a file
    Predict(predict::Args),

    /// Score a model on labelled rows, or replay the workspace's graded jobs
    Evaluate(evaluate::Args),

    /// Get an encoder
    #[command(subcommand)]
    Model(model::What),
    /// Write the program, the encoders and the starter models to one folder, for a machine with no network
    Bundle(bundle::Args),
    /// Find the causes of an accident in its report
    Analyze(analyze::Args),

    /// Count and review the causes of the stored accidents
    #[command(subcommand)]
    Causes(causes::Command),

    /// Run a SPARQL or Cypher query, a SPARQL update or a saved question
    Query(query::Args),

    /// Write the graph as RDF, or as CSV files for Neo4j
    Export(export::Args),

    /// Show who changed what, and when
    Log(log::Args),

    /// Copy the workspace into one file, even while it is being served
    Backup(backup::BackupArgs),

    /// Make a workspace from a backup
    Restore(backup::RestoreArgs),

    /// Remove a person or a record for good
    Erase(erase::Args),
    /// Answer a question in Chinese or English
    Ask(ask::Args),

    /// Serve GraphQL, SPARQL, Cypher, MCP and the console
    Serve(serve::Args),

    /// Give a chat model read-only tools, by MCP on standard input and output
    Mcp(mcp::Args),

    /// Make, list and revoke tokens for programs
    #[command(subcommand)]
    Token(token::Command),

    /// Make, disable and reset people's accounts
    #[command(subcommand)]
    Account(account::Command),

    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Demo(args) => demo::run(context, args),
            Self::Brief(args) => brief::run(context, args),
            Self::Check(args) => check::run(context, args),
            Self::Clauses(args) => clauses::run(context, args),
            Self::Init(args) => init::run(context, args),
            Self::Import(what) => import::run(context, what),
            Self::Ontology(action) => ontology::run(context, action),
            Self::Undo(args) => undo::run(context, args),
            Self::Stats => stats::run(context),
            Self::Grade(args) => grade::run(context, args),
            Self::Plan(command) => grade::plan::run_stored(context, command),
            Self::Job(command) => grade::job::run(context, command),
            Self::Overrule(command) => grade::overrule::run(context, command),
            Self::Similar(command) => grade::similar::run(context, command),
            Self::Rules(args) => grade::related::rules(context, args),
            Self::Links(args) => grade::related::links(context, args),
            Self::Extract(args) => extract::run(context, args),
            Self::Violations(command) => violations::run(context, command),
            Self::Reextract(args) => reextract::run(context, args),
            Self::Fuse(what) => fuse::run(context, what),
            Self::Profile(args) => profile::run(context, args),
            Self::Bulletin(args) => bulletin::run(context, args),
            Self::Inspect(args) => inspect::run(context, args),
            Self::Train(what) => train::run(context, what),
            Self::Predict(args) => predict::run(context, args),
            Self::Evaluate(args) => evaluate::run(context, args),
            Self::Model(what) => model::run(context, what),
            Self::Bundle(args) => bundle::run(context, args),
            Self::Query(args) => query::run(context, args),
            Self::Export(args) => export::run(context, args),
            Self::Log(args) => log::run(context, args),
            Self::Backup(args) => backup::run(context, args),
            Self::Restore(args) => backup::restore(context, args),
            Self::Erase(args) => erase::run(context, args),
            Self::Analyze(args) => analyze::run(context, args),
            Self::Causes(command) => causes::run(context, command),
            Self::Ask(args) => ask::run(context, args),
            Self::Serve(args) => serve::run(context, args),
            Self::Mcp(args) => mcp::run(context, args),
            Self::Token(command) => token::run(context, command),
            Self::Account(command) => account::run(context, command),
            Self::Completions(args) => completions::run(args),
        }
    }
}
