use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use tailboard_inference::masked::{Settings, adapt};
use tailboard_ingest::annotations::read_tasks;
use tailboard_ingest::{Source, list_files, read_document};
use tailboard_reader::personal::mask;
use tailboard_text::Language;

use super::Common;
use crate::context::Context;
use crate::progress::Terminal;

#[derive(clap::Args)]
#[command(mut_arg("train", |arg| arg.required(true).help("The unlabelled text: a document, JSON lines or a folder of them")))]
#[command(mut_arg("out", |arg| arg.required(true).help("The folder to write the encoder to, for --encoder")))]
#[command(mut_arg("dev", |arg| arg.hide(true)))]
pub struct Args {
    #[command(flatten)]
    common: Common,
}

pub fn run(context: &Context, Args { common }: Args) -> Result<()> {
    let (input, out) = common.train.as_ref().zip(common.out.as_ref()).context("give --train and --out")?;
    ensure!(common.dev.is_none(), "--dev does not apply: a twentieth of the text is held out");
    let files: Vec<PathBuf> = if input.is_dir() { list_files(input)? } else { vec![input.clone()] };
    let mut texts = Vec::new();
    for file in files {
        let source = Source::open(&file)?;
        if file.extension().is_some_and(|extension| extension == "jsonl" || extension == "json") {
            texts.extend(read_tasks(&source)?.iter().map(|task| mask(&task.text).into_owned()));
        } else {
            texts.push(mask(&read_document(&source)?).into_owned());
        }
    }
    let (texts, progress): (Vec<&str>, _) = (texts.iter().map(String::as_str).collect(), Terminal::new());
    let encoder = common.encoder(context, Language::of(texts.iter().copied()), &progress)?;
    let settings = common.adjust(Settings::new(common.preset, &encoder))?;
    context.print(&adapt(&texts, &encoder, &settings, out, &progress)?, |done| {
        let (tokens, before, after) = (done.tokens, done.loss_before, done.loss_after);
        format!(
            "The encoder is in {}. After {tokens} tokens the held-out loss went from {before:.2} to {after:.2}.",
            out.display()
        )
    })
}
