use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde::Serialize;
use tailboard_inference::ModelFolder;
use tailboard_inference::causes::{Classifier, Evaluation, Example, Faithfulness, Prediction, Scores};
use tailboard_safety::analyse::{evaluate, starter_outline};

use crate::commands::predict::encoder;
use crate::commands::train::labelled_reports;
use crate::context::Context;
use crate::output::table;
use crate::progress::Terminal;

#[derive(clap::Args)]
#[group(id = "cause-options")]
pub struct Args {
    /// In place of a model's folder, score how the workspace reads the causes of these reports
    #[arg(long, requires = "file", conflicts_with_all = ["model", "kind"])]
    causes: bool,
    /// In place of a model, score a second person's coding of the same reports, with Cohen's kappa
    #[arg(long, value_name = "FILE", requires = "file", conflicts_with_all = ["model", "kind", "causes"])]
    second: Option<PathBuf>,
    /// For causes: also measure how far deleting a label's evidence lowers its score
    #[arg(long, requires = "model")]
    deletion: bool,
}

impl Args {
    /// Whether these options name something to score other than a model's folder.
    pub fn stand_alone(&self) -> bool {
        self.causes || self.second.is_some()
    }
}

#[derive(Serialize)]
struct Evaluated {
    #[serde(flatten)]
    scores: Evaluation,
    faithfulness: Option<Faithfulness>,
}

pub fn run(context: &Context, folder: &ModelFolder, file: &Path, args: &Args) -> Result<()> {
    let (rows, progress) = (labelled_reports(file)?, Terminal::new());
    let model = Classifier::open(folder, &encoder(context, folder, &progress)?, &starter_outline()?)?;
    let texts: Vec<&str> = rows.iter().map(|row| row.text.as_str()).collect();
    let scores = model.evaluate(&rows, &progress)?;
    let faithfulness = args.deletion.then(|| model.faithfulness(&texts, &progress)).transpose()?;
    context.print(&Evaluated { scores, faithfulness }, |found| {
        let deletion = found.faithfulness.map(|Faithfulness { labels, whole, without_evidence, without_another }| {
            format!(
                "\nThe mean score of {labels} labels is {whole:.3}: {without_evidence:.3} without their first evidence, \
                 and {without_another:.3} without another sentence."
            )
        });
        readable(&found.scores) + &deletion.unwrap_or_default()
    })
}

pub fn without_model(context: &Context, file: &Path, args: &Args) -> Result<()> {
    let rows = labelled_reports(file)?;
    let Some(second) = &args.second else {
        let found = evaluate(&context.read()?, &rows, &Terminal::new())?;
        return context
            .print(&found, |found| side_by_side(&[("model", Some(&found.model)), ("cues alone", Some(&found.cues))]));
    };
    let others = labelled_reports(second)?;
    Example::check_all(&rows, "the")?;
    Example::check_all(&others, "the second coding's")?;
    let coding = |(number, row): (usize, &Example)| {
        let labels = others.iter().find(|other| other.text == row.text).and_then(|other| other.labels.clone());
        let labels = labels.with_context(|| format!("{} does not code the text of row {number}", second.display()))?;
        Ok(Prediction { labels, ..Prediction::default() })
    };
    let codings = (1..).zip(&rows).map(coding).collect::<Result<Vec<_>>>()?;
    let frequency =
        |label: &[String]| rows.iter().filter(|row| row.deepest().iter().any(|path| path.starts_with(label))).count();
    let scores = Scores { evidence_at_1: None, ..Scores::new(&rows, &codings, frequency) };
    context.print(&scores, |scores| side_by_side(&[("second coding", Some(scores))]))
}

pub fn readable(Evaluation { model, kernel, network }: &Evaluation) -> String {
    side_by_side(&[("model", Some(model)), ("kernel alone", Some(kernel)), ("network alone", network.as_ref())])
}

/// A column for each set of scores that is there.
pub fn side_by_side(columns: &[(&str, Option<&Scores>)]) -> String {
    let (names, columns): (Vec<&str>, Vec<&Scores>) =
        columns.iter().filter_map(|&(name, scores)| Some((name, scores?))).unzip();
    let mut rows = Vec::new();
    let mut row = |name: String, figure: &dyn Fn(&Scores) -> Option<f64>| {
        let figures: Vec<_> = columns.iter().map(|scores| figure(scores)).collect();
        if figures.iter().any(Option::is_some) {
            let cells =
                figures.into_iter().map(|figure| figure.map(|figure| format!("{figure:.2}")).unwrap_or_default());
            rows.push([name].into_iter().chain(cells).collect::<Vec<_>>());
        }
    };
    row("micro precision".into(), &|scores| Some(scores.micro.precision));
    row("micro recall".into(), &|scores| Some(scores.micro.recall));
    row("micro F1".into(), &|scores| Some(scores.micro.f1));
    row("macro F1".into(), &|scores| Some(scores.macro_f1));
    row("path-constrained F1".into(), &|scores| Some(scores.constrained_f1));
    row("leaf F1".into(), &|scores| Some(scores.leaves.f1));
    for level in 0..columns.iter().map(|scores| scores.levels.len()).max().unwrap_or(0) {
        row(format!("level {} micro F1", level + 1), &|scores| Some(scores.levels.get(level)?.micro.f1));
        row(format!("level {} macro F1", level + 1), &|scores| Some(scores.levels.get(level)?.macro_f1));
    }
    for (at, name) in ["head", "middle", "tail"].into_iter().enumerate() {
        row(format!("{name} macro F1"), &|scores| Some(scores.head_middle_tail[at]));
    }
    row("first evidence right".into(), &|scores| scores.evidence_at_1);
    row("Cohen's kappa".into(), &|scores| Some(scores.kappa));
    if rows.is_empty() { String::new() } else { table(&[&[""], &names[..]].concat(), rows) }
}
