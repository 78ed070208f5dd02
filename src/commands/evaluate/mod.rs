//! `evaluate`: one file for each kind of model.

pub mod causes;
pub mod entities;
pub mod grades;

use std::path::PathBuf;

use anyhow::{Result, bail};
use tailboard_inference::ModelFolder;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    /// The model's folder
    #[arg(long, value_name = "DIR", requires = "file")]
    model: Option<PathBuf>,
    /// Labelled rows that the model has not seen
    file: Option<PathBuf>,
    #[command(flatten)]
    entities: entities::Args,
    #[command(flatten)]
    grades: grades::Args,
    #[command(flatten)]
    causes: causes::Args,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    if let (Some(kind), Some(file)) = (args.entities.kind, &args.file) {
        return entities::in_workspace(context, kind, file, &args.entities);
    }
    if args.file.is_none() {
        return grades::in_workspace(context, &args.grades);
    }
    if let Some(file) = args.file.as_ref().filter(|_| args.causes.stand_alone()) {
        return causes::without_model(context, file, &args.causes);
    }
    let (Some(model), Some(file)) = (&args.model, &args.file) else {
        bail!("name a model and labelled rows, as in `evaluate --model DIR FILE`");
    };
    let folder = ModelFolder::open(model)?;
    match folder.manifest.kind.as_str() {
        tailboard_inference::entities::KIND => entities::run(context, &folder, file, &args.entities),
        tailboard_inference::grades::KIND => grades::run(context, &folder, file),
        tailboard_inference::causes::KIND => causes::run(context, &folder, file, &args.causes),
        kind => bail!("{} holds a model of {kind}, which this version cannot run", model.display()),
    }
}
