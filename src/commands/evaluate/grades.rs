use std::path::Path;

use anyhow::Result;
use tailboard_inference::ModelFolder;
use tailboard_inference::grades::Model;
use tailboard_safety::grade::standalone::RowReader;
use tailboard_safety::grade::{LevelScore, MethodScore, Replay, replay};
use tailboard_text::Progress;

use crate::commands::predict::encoder;
use crate::commands::train::graded_rows;
use crate::context::Context;
use crate::output::table;
use crate::progress::Terminal;

#[derive(clap::Args)]
#[group(id = "replay", conflicts_with = "file")]
#[command(next_help_heading = "Replaying the workspace's graded jobs, when no file is named")]
pub struct Args {
    /// The first day to replay; earlier jobs are only precedents
    #[arg(long, value_name = "YYYY-MM-DD")]
    from: Option<String>,
    /// The last day to replay
    #[arg(long, value_name = "YYYY-MM-DD")]
    to: Option<String>,
}

/// A model of grades, with what reads texts for it.
pub fn open(context: &Context, folder: &ModelFolder, progress: &dyn Progress) -> Result<(RowReader, Model)> {
    let encoder = folder.manifest.encoder.as_ref().map(|_| encoder(context, folder, progress)).transpose()?;
    Ok((RowReader::new(encoder)?, Model::open(folder)?))
}

pub fn run(context: &Context, folder: &ModelFolder, file: &Path) -> Result<()> {
    let (rows, progress) = (graded_rows(file)?, Terminal::new());
    let (reader, model) = open(context, folder, &progress)?;
    context.print(&reader.evaluate(&model, &rows, &progress)?, |scores| methods(scores))
}

pub fn in_workspace(context: &Context, args: &Args) -> Result<()> {
    context.print(&replay(&context.read()?, args.from.as_deref(), args.to.as_deref(), &Terminal::new())?, readable)
}

fn methods(scores: &[MethodScore]) -> String {
    let row = |score: &MethodScore| {
        let share = |count: usize| format!("{:.1}%", 100.0 * count as f64 / score.jobs.max(1) as f64);
        let interval = format!("{:.1}–{:.1}%", 100.0 * score.too_mild_low, 100.0 * score.too_mild_high);
        let [too_mild, exact, too_severe, abstained] =
            [score.too_mild, score.exact, score.too_severe, score.abstained].map(share);
        [
            score.method.clone(),
            score.jobs.to_string(),
            too_mild,
            interval,
            exact,
            too_severe,
            abstained,
            format!("{:.3}", score.cost),
        ]
    };
    table(
        &["method", "jobs", "too mild", "95% interval", "exact", "too severe", "abstained", "cost"],
        scores.iter().map(row),
    )
}

fn readable(replay: &Replay) -> String {
    let level = |score: &LevelScore| {
        let graded: Vec<_> = score.graded.iter().map(|given| format!("{} × {}", given.jobs, given.level)).collect();
        [
            score.level.clone(),
            score.jobs.to_string(),
            score.too_mild.to_string(),
            score.abstained.to_string(),
            graded.join(", "),
        ]
    };
    let mut parts = Vec::from_iter(
        replay
            .from
            .as_ref()
            .zip(replay.to.as_ref())
            .map(|(from, to)| format!("Jobs from {from} to {to}, each graded by the rules and earlier jobs.")),
    );
    parts.extend(
        (replay.undated > 0).then(|| format!("{} jobs have no date, so their order is arbitrary.", replay.undated)),
    );
    parts.push(methods(&replay.methods));
    parts.push(table(&["level given", "jobs", "too mild", "abstained", "graded as"], replay.levels.iter().map(level)));
    let misses = replay.misses.iter().map(|miss| {
        format!(
            "\n {} for {}: {} {}",
            miss.graded,
            miss.level,
            miss.quote.date.as_deref().unwrap_or_default(),
            miss.quote.text
        )
    });
    parts.push(format!("{} graded too mildly{}", replay.misses.len(), misses.collect::<String>()));
    parts.extend(replay.sample.then(|| {
        "The jobs are synthetic or the rules are examples, so these figures say little about real work.".into()
    }));
    parts.join("\n\n")
}
