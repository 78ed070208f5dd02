//! `train`: one file for each kind of model, over the options that they share.

mod causes;
mod encoder;
mod entities;
mod grades;

use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow};
use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tailboard_inference::training::Preset;
use tailboard_inference::{Encoder, default_encoder};
use tailboard_safety::depth_of;
use tailboard_text::{Language, Progress};

pub use self::causes::labelled_reports;
pub use self::entities::labelled_rows;
pub use self::grades::graded_rows;
use crate::context::Context;

#[derive(Subcommand)]
pub enum What {
    /// An extractor of entities, and of relations if the rows have any
    Entities(entities::Args),

    /// A grader of risk levels: from files, or else the workspace's from its graded jobs
    Grades(grades::Args),
    /// A classifier of accident causes, with evidence
    Causes(causes::Args),
    /// An encoder adapted to unlabelled text, by masked-language training
    Encoder(encoder::Args),
}

pub fn run(context: &Context, what: What) -> Result<()> {
    match what {
        What::Grades(args) => grades::run(context, args),
        What::Entities(args) => entities::run(context, args),
        What::Causes(args) => causes::run(context, args),
        What::Encoder(args) => encoder::run(context, args),
    }
}

/// The options of every kind of training.
#[derive(clap::Args)]
pub struct Common {
    /// The labelled rows to learn from
    #[arg(long, value_name = "FILE")]
    pub train: Option<PathBuf>,
    /// Labelled rows that choose the epoch and the thresholds [default: a share of the training rows]
    #[arg(long, value_name = "FILE")]
    pub dev: Option<PathBuf>,
    /// The folder to write the model to, which needs no workspace [default: the workspace's models]
    #[arg(long, value_name = "DIR", requires = "train")]
    pub out: Option<PathBuf>,
    /// quick is sized for two cores; paper is the paper's own recipe
    #[arg(long, default_value = "quick", value_parser = PossibleValuesParser::new(["quick", "paper"])
        .map(|name| if name == "paper" { Preset::Paper } else { Preset::Quick }))]
    pub preset: Preset,
    /// The encoder layers to use
    #[arg(long, value_name = "N")]
    pub depth: Option<usize>,
    /// The top encoder layers to tune
    #[arg(long, value_name = "N")]
    pub trainable: Option<usize>,
    /// The most passes over the rows
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,
    /// The same seed gives the same model
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Change any other setting, as in rate=0.001
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<String>,
}

impl Common {
    /// The encoder that was asked for, or else that of the texts' language, at `--depth` or else the preset's.
    pub fn encoder(&self, context: &Context, language: Language, progress: &dyn Progress) -> Result<Encoder> {
        let name = context.encoder.as_deref().unwrap_or(default_encoder(language));
        Ok(Encoder::load(name, self.depth.unwrap_or(depth_of(self.preset)), progress)?)
    }

    /// A preset's settings with the options applied. A name is looked for at any level of the settings.
    pub fn adjust<T: Serialize + DeserializeOwned>(&self, preset: T) -> Result<T> {
        let numbers = [
            ("trainable", self.trainable.map(Value::from)),
            ("epochs", self.epochs.map(Value::from)),
            ("seed", self.seed.map(Value::from)),
        ];
        let mut changes: Vec<_> = numbers.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        for pair in &self.set {
            let (name, value) = pair.split_once('=').with_context(|| format!("--set {pair} is not NAME=VALUE"))?;
            changes.push((name, serde_json::from_str(value).unwrap_or_else(|_| value.into())));
        }
        changes.into_iter().try_fold(preset, |settings, (name, value)| {
            let mut json = serde_json::to_value(settings)?;
            let listing = json.to_string();
            *setting(&mut json, name).with_context(|| format!("there is no setting {name} among {listing}"))? = value;
            serde_json::from_value(json).map_err(|error| anyhow!("the setting {name}: {error}"))
        })
    }
}

fn setting<'a>(settings: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    let fields = settings.as_object_mut()?;
    if fields.contains_key(name) {
        fields.get_mut(name)
    } else {
        fields.values_mut().find_map(|inner| setting(inner, name))
    }
}

/// What became of a model that was trained for a workspace.
fn verdict(installed: bool) -> &'static str {
    match installed {
        true => "now reads new records; `tailboard reextract` reads the stored ones again",
        false => "scores lower, so the current one stays; --force replaces it anyway",
    }
}
