use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use clap::{Subcommand, ValueEnum};
use serde_json::json;
use tailboard_ingest::export;
use tailboard_safety::ontology::{self, ChangeKind, ConceptKind, GradeMove, OntologyDiff};

use crate::context::Context;
use crate::output::table;

#[derive(Subcommand)]
pub enum Action {
    /// Find the faults of the workspace's ontology files
    Check,
    /// Show what applying the files would change, and which stored jobs would be graded differently
    Diff,
    /// Check the files and put them in force, as one commit that can be undone
    Apply,
    /// Write out the ontology in force
    Export {
        /// A .ttl, .xlsx or .csv file [default: Turtle on standard output]
        file: Option<PathBuf>,
        /// The one sheet to write; a .csv file needs it
        #[arg(long, value_enum)]
        only: Option<Part>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    Terms,
    Taxonomy,
    Rules,
}

pub fn run(context: &Context, action: Action) -> Result<()> {
    match action {
        Action::Check => check(context),
        Action::Diff => context.print(&ontology::diff(&context.read()?)?, readable),
        Action::Apply => context.print(&ontology::apply(&context.open()?, &context.actor())?, readable),
        Action::Export { file, only } => write_out(context, file, only),
    }
}

fn check(context: &Context) -> Result<()> {
    let outcome = ontology::check(&context.read()?)?;
    context.print(&outcome, |outcome| {
        let verdict = outcome.ok.then(|| "The ontology has no errors.".to_owned());
        outcome.problems.iter().map(ToString::to_string).chain(verdict).collect::<Vec<_>>().join("\n")
    })?;
    ensure!(
        outcome.ok,
        "the ontology has {} error(s)",
        outcome.problems.iter().filter(|problem| problem.is_error).count()
    );
    Ok(())
}

fn write_out(context: &Context, file: Option<PathBuf>, only: Option<Part>) -> Result<()> {
    let reading = context.read()?;
    let is_turtle =
        file.as_ref().is_none_or(|file| file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("ttl")));
    if is_turtle && only.is_some() {
        bail!("--only chooses a sheet; name a .xlsx or .csv file to write");
    }
    let Some(file) = file else {
        return context.print(&json!({ "turtle": ontology::export_turtle(&reading) }), |out| {
            out["turtle"].as_str().unwrap_or_default().into()
        });
    };
    if is_turtle {
        std::fs::write(&file, ontology::export_turtle(&reading)).with_context(|| file.display().to_string())?;
    } else {
        let sheet = |part: &Part| match part {
            Part::Terms => Ok(ontology::concept_sheet(&reading, ConceptKind::Terms)),
            Part::Taxonomy => Ok(ontology::concept_sheet(&reading, ConceptKind::Taxonomy)),
            Part::Rules => tailboard_safety::grade::rules_sheet(&reading),
        };
        let parts = only.as_ref().map_or(Part::value_variants(), std::slice::from_ref);
        export::save(&file, &parts.iter().map(sheet).collect::<Result<Vec<_>, _>>()?)?;
    }
    context.print(&json!({ "file": file.display().to_string() }), |_| format!("Wrote {}.", file.display()))
}

fn readable(diff: &OntologyDiff) -> String {
    if diff.changes.is_empty() {
        return "No change.".into();
    }
    let outcome = diff.id.map(|id| format!("Applied. `tailboard undo {id}` takes it back."));
    changes(diff) + outcome.as_deref().unwrap_or("Nothing is applied yet.")
}

/// Each resource that changes, and what follows for jobs, models and records.
pub fn changes(diff: &OntologyDiff) -> String {
    let mut text = String::new();
    for change in &diff.changes {
        let kind = format!("{:?}", change.change).to_lowercase();
        let _ = writeln!(text, "{kind} {} {}", change.resource, change.label.as_deref().unwrap_or_default());
        if matches!(change.change, ChangeKind::Changed | ChangeKind::Merged) {
            text.extend(change.removed.iter().map(|line| format!("  - {line}\n")));
            text.extend(change.added.iter().map(|line| format!("  + {line}\n")));
        }
    }
    let _ = writeln!(text, "\n{}", moved_jobs(&diff.jobs));
    if !diff.stale_models.is_empty() {
        let _ = writeln!(text, "Stale models: {}.", diff.stale_models.join(", "));
    }
    if diff.records_to_reread > 0 {
        let _ = writeln!(
            text,
            "{} record(s) hold a spelling that changes; `tailboard reextract` reads them again.",
            diff.records_to_reread
        );
    }
    text
}

/// How many stored jobs a change of the rules moves, and which.
pub fn moved_jobs(jobs: &[GradeMove]) -> String {
    let milder = jobs.iter().filter(|job| job.milder).count();
    let counts = format!("The level by rule moves for {} stored job(s); {milder} become milder.", jobs.len());
    if jobs.is_empty() {
        return counts;
    }
    let rows = jobs.iter().map(|job| {
        let [before, after, given] =
            [&job.before, &job.after, &job.given].map(|level| level.clone().unwrap_or("-".into()));
        [if job.milder { "milder" } else { "more severe" }.into(), before, after, given, job.text.clone()]
    });
    format!("{counts}\n{}", table(&["", "before", "after", "given", "job"], rows))
}
