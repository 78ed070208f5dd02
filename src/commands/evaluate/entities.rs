use std::path::Path;

use anyhow::Result;
use tailboard_inference::ModelFolder;
use tailboard_inference::entities::{Evaluation, Extractor, Scores, Tally};
use tailboard_inference::lexicon::Homophones;
use tailboard_safety::extract::evaluate;
use tailboard_text::Annotated;

use crate::commands::extract::Kind;
use crate::commands::predict::encoder;
use crate::commands::train::labelled_rows;
use crate::context::Context;
use crate::output::table;
use crate::progress::Terminal;

#[derive(clap::Args)]
#[group(id = "entities")]
pub struct Args {
    /// In place of a model's folder, score how the workspace finds the entities of this kind of record
    #[arg(long, value_enum, requires = "file", conflicts_with = "model")]
    pub kind: Option<Kind>,
    /// For entities: first replace this percentage of the Chinese characters by homophones, as typing mistakes do
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=100))]
    homophones: u8,
}

impl Args {
    fn rows(&self, file: &Path, progress: &Terminal) -> Result<Vec<Annotated>> {
        let mut rows = labelled_rows(file, progress)?;
        let mut homophones = Homophones::among(rows.iter().map(|row| row.text.as_str()));
        rows.iter_mut().for_each(|row| row.text = homophones.mistype(&row.text, f64::from(self.homophones) / 100.0));
        Ok(rows)
    }
}

pub fn run(context: &Context, folder: &ModelFolder, file: &Path, args: &Args) -> Result<()> {
    let progress = Terminal::new();
    let rows = args.rows(file, &progress)?;
    let model = Extractor::open(folder, &encoder(context, folder, &progress)?)?;
    context.print(&model.evaluate(&rows, &progress)?, readable)
}

pub fn in_workspace(context: &Context, kind: Kind, file: &Path, args: &Args) -> Result<()> {
    let progress = Terminal::new();
    let scores = evaluate(&context.read()?, kind.into(), &args.rows(file, &progress)?, &progress)?;
    context.print(&scores, |scores| tallies(&scores.models, &[("dictionary alone", &scores.dictionary.entities)]))
}

pub fn readable(Evaluation { model, unseen, dictionary }: &Evaluation) -> String {
    tallies(model, &[("unseen in training", unseen), ("dictionary baseline", dictionary)])
}

fn tallies(scores: &Scores, others: &[(&str, &Tally)]) -> String {
    let row = |name: &str, tally: &Tally| {
        let [precision, recall, f1] = [tally.precision, tally.recall, tally.f1].map(|percent| format!("{percent:.2}"));
        [name.to_owned(), tally.labelled.to_string(), precision, recall, f1]
    };
    let mut rows = vec![row("entities", &scores.entities)];
    rows.extend(scores.by_type.iter().map(|(name, tally)| row(&format!("  {name}"), tally)));
    rows.extend(scores.relations.iter().map(|tally| row("relations", tally)));
    rows.extend(others.iter().map(|(name, tally)| row(name, tally)));
    table(&["", "labelled", "precision", "recall", "F1"], rows)
}
