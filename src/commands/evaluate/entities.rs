use std::path::Path;

use anyhow::Result;
use tailboard_inference::ModelFolder;
use tailboard_inference::entities::{Evaluation, Extractor, Tally};
use tailboard_inference::lexicon::Homophones;

use crate::commands::predict::encoder;
use crate::commands::train::labelled_rows;
use crate::context::Context;
use crate::output::table;
use crate::progress::Terminal;

#[derive(clap::Args)]
#[group(id = "entities")]
pub struct Args {
    /// For entities: first replace this percentage of the Chinese characters by homophones, as typing mistakes do
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=100))]
    homophones: u8,
}

pub fn run(context: &Context, folder: &ModelFolder, file: &Path, args: &Args) -> Result<()> {
    let progress = Terminal::new();
    let mut rows = labelled_rows(file, &progress)?;
    let mut homophones = Homophones::among(rows.iter().map(|row| row.text.as_str()));
    rows.iter_mut().for_each(|row| row.text = homophones.mistype(&row.text, f64::from(args.homophones) / 100.0));
    let model = Extractor::open(folder, &encoder(context, folder, &progress)?)?;
    context.print(&model.evaluate(&rows, &progress)?, readable)
}

pub fn readable(Evaluation { model, unseen, dictionary }: &Evaluation) -> String {
    let types = model.by_type.iter().map(|(name, tally)| (format!("  {name}"), tally));
    let rest = [
        ("unseen in training", Some(unseen)),
        ("relations", model.relations.as_ref()),
        ("dictionary baseline", Some(dictionary)),
    ];
    let rest = rest.into_iter().filter_map(|(name, tally)| Some((name.to_owned(), tally?)));
    tallies([("entities".to_owned(), &model.entities)].into_iter().chain(types).chain(rest))
}

pub fn tallies<'a>(rows: impl IntoIterator<Item = (String, &'a Tally)>) -> String {
    let row = |(name, tally): (String, &Tally)| {
        let [precision, recall, f1] = [tally.precision, tally.recall, tally.f1].map(|percent| format!("{percent:.2}"));
        [name, tally.labelled.to_string(), precision, recall, f1]
    };
    table(&["", "labelled", "precision", "recall", "F1"], rows.into_iter().map(row))
}
