use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;
use tailboard_inference::causes::{self, Classifier};
use tailboard_inference::entities::{self, Extractor};
use tailboard_inference::{Encoder, ModelFolder};
use tailboard_ingest::Source;
use tailboard_ingest::annotations::{Task, label_studio_task, read_tasks};
use tailboard_safety::analyse::starter_outline;
use tailboard_text::Progress;

use crate::context::Context;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The model's folder
    #[arg(long, value_name = "DIR")]
    model: PathBuf,
    /// JSON lines with `id` and `text`, Label Studio JSON or CoNLL columns
    file: PathBuf,
    /// Print Label Studio tasks with the entities as predictions, in place of JSON lines
    #[arg(long)]
    label_studio: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (folder, progress) = (ModelFolder::open(&args.model)?, Terminal::new());
    let tasks = read_tasks(&Source::open(&args.file)?)?;
    let texts: Vec<&str> = tasks.iter().map(|task| task.text.as_str()).collect();
    let kind = folder.manifest.kind.as_str();
    ensure!(kind == entities::KIND || !args.label_studio, "--label-studio needs a model of entities, not of {kind}");
    match kind {
        entities::KIND => {
            let model = Extractor::open(&folder, &encoder(context, &folder, &progress)?)?;
            let predicted = model.extract(&texts, &progress)?;
            if args.label_studio {
                let tasks =
                    tasks.iter().zip(&predicted).map(|(task, found)| label_studio_task(task, found, model.version()));
                return Ok(crate::output::line(&Value::from_iter(tasks).to_string())?);
            }
            print(&tasks, predicted)
        }
        tailboard_inference::grades::KIND => {
            let (reader, model) = super::evaluate::grades::open(context, &folder, &progress)?;
            print(&tasks, reader.predict(&model, &texts, &progress)?)
        }
        causes::KIND => {
            let model = Classifier::open(&folder, &encoder(context, &folder, &progress)?, &starter_outline()?)?;
            print(&tasks, model.predict(&texts, &progress)?)
        }
        _ => bail!("{} holds a model of {kind}, which this version cannot run", args.model.display()),
    }
}

/// A model's encoder: the one that `--encoder` names, which may have moved, or else the one that the model names.
pub fn encoder(context: &Context, folder: &ModelFolder, progress: &dyn Progress) -> Result<Encoder> {
    Ok(match &context.encoder {
        Some(name) => folder.adopt(&Encoder::load(name, 0, progress)?)?,
        None => folder.encoder(progress)?,
    })
}

/// One JSON line for each task: its id, then the fields of its prediction.
fn print<T: Serialize>(tasks: &[Task], predictions: Vec<T>) -> Result<()> {
    #[derive(Serialize)]
    struct Line<'a, T> {
        id: &'a Value,
        #[serde(flatten)]
        prediction: T,
    }
    let mut out = BufWriter::new(io::stdout().lock());
    for (task, prediction) in tasks.iter().zip(predictions) {
        writeln!(out, "{}", serde_json::to_string(&Line { id: &task.id, prediction })?)?;
    }
    Ok(out.flush()?)
}
