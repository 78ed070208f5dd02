use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use tailboard_inference::causes::{Classifier, Decision, Evaluation, Example, LabelPath, Material, Settings};
use tailboard_ingest::Source;
use tailboard_ingest::annotations::read_json_rows;
use tailboard_safety::analyse::{CauseRetraining, CausesRetrained, hold_out, retrain, starter_outline, starter_terms};
use tailboard_text::Language;

use super::{Common, verdict};
use crate::commands::evaluate::causes::{readable, side_by_side};
use crate::context::Context;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: Common,
    /// Replace the workspace's model even if the new one scores lower
    #[arg(long, conflicts_with = "out")]
    force: bool,
}

#[derive(Serialize)]
struct Trained<'a> {
    model: &'a Path,
    version: &'a str,
    settings: &'a Settings,
    decision: Decision,
    dev: Option<&'a Evaluation>,
    leaves_without_examples: Vec<&'a LabelPath>,
}

pub fn run(context: &Context, Args { common, force }: Args) -> Result<()> {
    let progress = Terminal::new();
    let read = |path: &Option<PathBuf>| path.as_deref().map(labelled_reports).transpose();
    let (rows, dev) = (read(&common.train)?.unwrap_or_default(), read(&common.dev)?);
    let Some(out) = &common.out else {
        let request = CauseRetraining { rows, dev, preset: common.preset, depth: common.depth, force };
        let adjust =
            |preset| common.adjust(preset).map_err(|error| tailboard_safety::Error::Invalid(error.to_string()));
        return context.print(&retrain(&context.read()?, request, adjust, &progress)?, comparison);
    };

    Example::check_all(&rows, "training")?;
    let (rows, dev) = match dev {
        Some(dev) => (rows, dev),
        None => hold_out(rows),
    };
    let language = Language::of(rows.iter().map(|row| row.text.as_str()));
    let encoder = common.encoder(context, language, &progress)?;
    let outline = starter_outline()?;
    let settings = common.adjust(Settings::new(common.preset, &rows, &encoder, &outline)?)?;
    let material = Material { rows: &rows, dev: &dev, labels: &[], terms: &starter_terms()? };
    let model = Classifier::train(material, &encoder, &outline, &settings, out, &progress)?;
    let trained = Trained {
        model: out,
        version: model.version(),
        settings: &settings,
        decision: model.decision(),
        dev: model.dev_scores(),
        leaves_without_examples: model.leaves_without_examples(),
    };
    context.print(&trained, |trained| {
        let scores = trained.dev.map(|dev| format!(" On the dev rows:\n{}", readable(dev))).unwrap_or_default();
        format!("Model {} is in {}.{scores}", trained.version, out.display())
    })
}

fn comparison(CausesRetrained { version, dev, current, installed, .. }: &CausesRetrained) -> String {
    let scores = side_by_side(&[("current", current.as_ref()), ("new", dev.as_ref())]);
    format!("{scores}\nModel {version} {}.", verdict(*installed)).trim_start().to_owned()
}

pub fn labelled_reports(path: &Path) -> Result<Vec<Example>> {
    Ok(read_json_rows(&Source::open(path)?)?)
}
