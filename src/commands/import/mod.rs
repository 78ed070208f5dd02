//! `import`: one subcommand for each thing that can be loaded.

mod concepts;
mod knowledge;
mod rdf;
mod records;
mod reference;

use anyhow::Result;
use clap::Subcommand;
use tailboard_safety::grade::{import_links, import_procedures, import_rules};
use tailboard_safety::ontology::ConceptKind;
use tailboard_safety::profile::import::Reference;
use tailboard_safety::records::RecordKind;

use crate::context::Context;

#[derive(Subcommand)]
pub enum What {
    /// A ledger of violations, or of inspections with and without one
    Violations(records::Args),

    /// Jobs with the risk levels that people gave them
    Jobs(records::Args),

    /// Accident reports: documents, a folder of them, or a table with one report in each row
    Accidents(records::Args),

    /// Numbers of inspections by unit and month, which give a ledger of violations its rates
    Totals(reference::Args),

    /// Staff identifiers with birth year and qualification
    Roster(reference::Args),

    /// Bureaus and contractors with their aliases and the unit above each
    Units(reference::Args),
    /// A grading table: the work, its voltage and its level in each row
    Rules(knowledge::RuleArgs),

    /// Control measures, each with the work that it is for
    Procedures(knowledge::Args),

    /// Links between the devices of a station
    Links(knowledge::Args),

    /// RDF files, into graphs of your own
    Rdf(rdf::Args),

    /// The tree of accident causes, from a spreadsheet
    Taxonomy(concepts::Args),

    /// Terms of the trade and their synonyms, from a spreadsheet
    Terms(concepts::Args),
}

pub fn run(context: &Context, what: What) -> Result<()> {
    match what {
        What::Violations(args) => records::run(context, RecordKind::Violation, args),
        What::Taxonomy(args) => concepts::run(context, ConceptKind::Taxonomy, args),
        What::Terms(args) => concepts::run(context, ConceptKind::Terms, args),
        What::Jobs(args) => records::run(context, RecordKind::Job, args),
        What::Rules(args) => knowledge::run(context, import_rules, args.common, args.scale.as_deref()),
        What::Procedures(args) => knowledge::run(context, import_procedures, args, None),
        What::Links(args) => knowledge::run(context, import_links, args, None),
        What::Rdf(args) => rdf::run(context, args),
        What::Accidents(args) => records::run(context, RecordKind::Accident, args),
        What::Totals(args) => reference::run(context, Reference::Totals, args),
        What::Roster(args) => reference::run(context, Reference::Roster, args),
        What::Units(args) => reference::run(context, Reference::Units, args),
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
