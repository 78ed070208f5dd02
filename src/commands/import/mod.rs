//! `import`: one subcommand for each thing that can be loaded.

mod files;
mod rdf;
mod report;

use anyhow::Result;
use clap::Subcommand;
use tailboard_safety::import::KnowledgeKind;
use tailboard_safety::records::RecordKind;

use crate::context::Context;

#[derive(Subcommand)]
pub enum What {
    /// A ledger of violations, or of inspections with and without one
    Violations(files::Records),

    /// Jobs with the risk levels that people gave them
    Jobs(files::Records),

    /// Accident reports: documents, a folder of them, or a table with one report in each row
    Accidents(files::Records),

    /// Numbers of inspections by unit and month, which give a ledger of violations its rates
    ///
    /// Fields: bureau, unit, year, month, inspections and any factor.
    Totals(files::Args),

    /// Staff identifiers with birth year and qualification
    ///
    /// Fields: id, birth_year and qualification.
    Roster(files::Args),

    /// Bureaus and contractors with their aliases and the unit above each
    ///
    /// Fields: unit, alias and parent.
    Units(files::Args),

    /// A grading table: the work, its voltage and its level in each row
    Rules(files::Rules),

    /// Control measures, each with the work that it is for, from tables or from text, Markdown, DOCX and PDF
    Procedures(files::Replacing),

    /// Links between the devices of a station
    Links(files::Replacing),

    /// Codes and circulars, cut into numbered clauses, from text, Markdown, Word and PDF
    Regulations(files::Replacing),

    /// Safety distances, which take the place of the examples
    ///
    /// Fields: table, voltage and metres.
    Distances(files::Replacing),

    /// What each risk level obliges people to do, such as who must be on site
    ///
    /// Fields: level, who and text.
    Duties(files::Replacing),

    /// Your own list of violations, which takes the place of the starter's and of any earlier list
    ///
    /// Fields: text, code, class and points.
    Catalogue(files::Args),

    /// RDF files, into graphs of your own
    Rdf(rdf::Args),

    /// The tree of accident causes, from a spreadsheet such as `ontology export` writes, or SKOS in Turtle
    ///
    /// Fields: name, code, parent, cues, definition and more.
    Taxonomy(files::Replacing),

    /// Terms of the trade and their synonyms, from a spreadsheet such as `ontology export` writes, or SKOS in Turtle
    ///
    /// Fields: name, parent, kind, synonyms and more.
    Terms(files::Replacing),
}

pub fn run(context: &Context, what: What) -> Result<()> {
    match what {
        What::Violations(args) => args.run(context, RecordKind::Violation),
        What::Jobs(args) => args.run(context, RecordKind::Job),
        What::Accidents(args) => args.run(context, RecordKind::Accident),
        What::Rules(args) => args.run(context),
        What::Procedures(args) => args.run(context, KnowledgeKind::Procedures),
        What::Links(args) => args.run(context, KnowledgeKind::Links),
        What::Regulations(args) => args.run(context, KnowledgeKind::Regulations),
        What::Distances(args) => args.run(context, KnowledgeKind::Distances),
        What::Catalogue(args) => args.run(context, KnowledgeKind::Catalogue),
        What::Duties(args) => args.run(context, KnowledgeKind::Duties),
        What::Taxonomy(args) => args.run(context, KnowledgeKind::Taxonomy),
        What::Terms(args) => args.run(context, KnowledgeKind::Terms),
        What::Totals(args) => args.run(context, KnowledgeKind::Totals),
        What::Roster(args) => args.run(context, KnowledgeKind::Roster),
        What::Units(args) => args.run(context, KnowledgeKind::Units),
        What::Rdf(args) => rdf::run(context, args),
    }
}

/// The levels that `--scale` lists.
pub fn levels(list: &str) -> Vec<String> {
    list.split([',', '，', '、']).map(str::to_owned).collect()
}

/// The last line of an import's report.
fn outcome(id: Option<u64>, dry_run: bool, counts: &str) -> String {
    match id {
        Some(id) => format!("Import {id}: {counts}. `tailboard undo {id}` takes it back."),
        None if dry_run => format!("Dry run, nothing stored: {counts}."),
        None => format!("Nothing stored: {counts}."),
    }
}
