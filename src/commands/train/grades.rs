use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use tailboard_inference::grades::Settings;
use tailboard_ingest::Source;
use tailboard_ingest::annotations::read_json_rows;
use tailboard_safety::grade::refit;
use tailboard_safety::grade::standalone::{GradedRow, RowReader};
use tailboard_text::Language;

use super::Common;
use crate::commands::import::levels;
use crate::context::Context;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: Common,
    /// The levels, most severe first
    #[arg(long, value_name = "A,B,C", requires = "train")]
    scale: Option<String>,
    /// Compare texts by n-grams alone, which needs no encoder
    #[arg(long, requires = "train")]
    no_models: bool,
}

#[derive(Serialize)]
struct Trained<'a> {
    model: &'a Path,
    version: &'a str,
    rows: usize,
    alpha: f32,
}

pub fn run(context: &Context, Args { common, scale, no_models }: Args) -> Result<()> {
    let progress = Terminal::new();
    if common.train.is_none() {
        refit(&context.open()?, &context.actor(), &progress)?;
        return context
            .print(&serde_json::json!({"fitted": true}), |_| "The grader fits the workspace's graded jobs.".into());
    }
    let out = common
        .out
        .as_deref()
        .context("name the model's folder with --out; `import jobs` trains a workspace's grader")?;
    let scale = scale.context("list the levels most severe first, as in --scale I,II,III,IV,V")?;
    let read = |path: &Option<PathBuf>| path.as_deref().map(graded_rows).transpose().map(Option::unwrap_or_default);
    let (rows, dev) = (read(&common.train)?, read(&common.dev)?);
    ensure!(!rows.is_empty(), "there are no rows to learn from");
    let settings = common.adjust(Settings::new(common.preset))?;
    let language = Language::of(rows.iter().map(|row| row.text.as_str()));
    let encoder = (!no_models).then(|| common.encoder(context, language, &progress)).transpose()?;
    let (folder, model) = RowReader::new(encoder)?.train([&rows, &dev], &levels(&scale), &settings, out, &progress)?;
    let trained = Trained {
        model: out,
        version: &folder.manifest.version,
        rows: rows.len() + dev.len(),
        alpha: model.grader().alpha,
    };
    context.print(&trained, |Trained { version, rows, alpha, .. }| {
        format!("Model {version} is in {}, with {rows} precedents and α = {alpha}.", out.display())
    })
}

/// JSON lines with `text` and `level`.
pub fn graded_rows(path: &Path) -> Result<Vec<GradedRow>> {
    Ok(read_json_rows(&Source::open(path)?)?)
}
