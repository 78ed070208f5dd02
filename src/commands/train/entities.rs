use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde::Serialize;
use tailboard_inference::entities::{Evaluation, Extractor, Material, Settings, Term, hold_out};
use tailboard_ingest::Source;
use tailboard_ingest::annotations::read_annotations;
use tailboard_safety::extract::{Retrained, Retraining, retrain};
use tailboard_text::{Annotated, Language, Progress};

use super::{Common, verdict};
use crate::commands::evaluate::entities::readable;
use crate::commands::extract::Kind;
use crate::context::Context;
use crate::output::harmless;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: Common,
    /// The workspace's records that the model is for. It also learns from the starter examples and reviewed records
    #[arg(long, value_enum, conflicts_with = "out")]
    kind: Option<Kind>,
    /// Replace the workspace's model even if the new one scores lower
    #[arg(long, requires = "kind")]
    force: bool,
    /// Terms of the trade, one a line; after a tab, optionally, the term's class
    #[arg(long, value_name = "FILE")]
    lexicon: Option<PathBuf>,
    /// Unlabelled text, one a line, from which terms are mined and their vectors learnt
    #[arg(long, value_name = "FILE")]
    corpus: Option<PathBuf>,
}

#[derive(Serialize)]
struct Trained<'a> {
    model: &'a Path,
    version: &'a str,
    dev: Option<&'a Evaluation>,
}

pub fn run(context: &Context, Args { common, kind, force, lexicon, corpus }: Args) -> Result<()> {
    let progress = Terminal::new();
    let read = |path: &Option<PathBuf>| path.as_deref().map(|path| labelled_rows(path, &progress)).transpose();
    let (rows, dev) = (read(&common.train)?.unwrap_or_default(), read(&common.dev)?);
    let term = |line: String| {
        let (text, class) = line.split_once('\t').unwrap_or((&line, ""));
        Term { text: text.trim().to_owned(), class: class.trim().to_owned() }
    };
    let (terms, corpus): (Vec<_>, _) = (lines(lexicon)?.into_iter().map(term).collect(), lines(corpus)?);
    let Some(out) = &common.out else {
        let kind =
            kind.context("name the model's folder with --out, or with --kind the workspace's records that it is for")?;
        let Common { preset, depth, .. } = common;
        let request = Retraining { kind: kind.into(), rows, dev, terms, corpus, preset, depth, force };
        let adjust =
            |preset| common.adjust(preset).map_err(|error| tailboard_safety::Error::Invalid(error.to_string()));
        return context.print(&retrain(&context.read()?, request, adjust, &progress)?, comparison);
    };

    let (rows, dev) = match dev {
        Some(dev) => (rows, dev),
        None => hold_out(rows),
    };
    let language = Language::of(rows.iter().map(|row| row.text.as_str()));
    let encoder = common.encoder(context, language, &progress)?;
    let settings = common.adjust(Settings::new(common.preset, &rows, &encoder)?)?;
    let material = Material { rows: &rows, dev: &dev, terms: &terms, corpus: &corpus };
    let model = Extractor::train(material, &encoder, &settings, out, &progress)?;
    context.print(&Trained { model: out, version: model.version(), dev: model.dev_scores() }, |trained| {
        let scores = trained.dev.map(|dev| format!(" On the dev rows:\n{}", readable(dev))).unwrap_or_default();
        format!("Model {} is in {}.{scores}", trained.version, out.display())
    })
}

fn comparison(Retrained { version, dev, current, installed }: &Retrained) -> String {
    let scores = [("The current model", current), ("The new model", dev)];
    let scores = scores.iter().filter_map(|(name, scores)| Some(format!("{name}:\n{}\n", readable(scores.as_ref()?))));
    let outcome = verdict(*installed);
    format!("{}Model {version} {outcome}.", scores.collect::<String>())
}

/// The usable rows of a file of annotations. The others are named on standard error.
pub fn labelled_rows(path: &Path, progress: &dyn Progress) -> Result<Vec<Annotated>> {
    let annotations = read_annotations(&Source::open(path)?)?;
    for skipped in &annotations.skipped {
        progress.note(&harmless(&format!("{}: left out {}: {}", path.display(), skipped.task, skipped.reason)));
    }
    Ok(annotations.rows)
}

fn lines(path: Option<PathBuf>) -> Result<Vec<String>> {
    let text = path.map(|path| Source::open(path)?.text()).transpose()?.unwrap_or_default();
    Ok(text.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect())
}
