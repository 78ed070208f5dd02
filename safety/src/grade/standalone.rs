//! The grader as a model folder, trained and run on files with no workspace. The starter vocabulary gives the graph.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_inference::grades::{Job, Material, Method, Model, Neighbour, Settings, canonical};
use tailboard_inference::{Encoder, ModelFolder};
use tailboard_ontology::{Ontology, Scale, starter_graph};
use tailboard_reader::Reader;
use tailboard_text::Progress;

use super::MethodScore;
use super::operations::{GraphBuilder, nodes};
use crate::{Error, Result};

/// A text and the level that a person gave it.
#[derive(Clone, Debug, Deserialize)]
pub struct GradedRow {
    pub text: String,
    /// A name or a number.
    pub level: serde_json::Value,
}

/// The level of least expected cost, and the closest graded rows.
#[derive(Clone, Debug, Serialize)]
pub struct PredictedGrade {
    /// Null if no graded row is close.
    pub level: Option<String>,
    pub precedents: Vec<RowPrecedent>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RowPrecedent {
    pub text: String,
    pub level: String,
    pub similarity: f32,
    pub text_similarity: f32,
    pub structure_similarity: Option<f32>,
}

/// Turns texts into what the grader takes.
pub struct RowReader {
    reader: Reader,
    encoder: Option<Encoder>,
}

fn ranks(scale: &Scale, rows: &[GradedRow]) -> Result<Vec<usize>> {
    let rank = |(at, row): (usize, &GradedRow)| {
        let name = row.level.as_str().map_or_else(|| row.level.to_string(), str::to_owned);
        let levels = || scale.levels.iter().map(|level| &level.name).join(", ");
        let unknown = || Error::Invalid(format!("row {}: {name} is not one of the levels {}", at + 1, levels()));
        Ok(scale.read_cell(&name).ok_or_else(unknown)?.rank)
    };
    rows.iter().enumerate().map(rank).collect()
}

impl RowReader {
    pub fn new(encoder: Option<Encoder>) -> Result<Self> {
        Ok(Self { reader: Reader::new(Ontology::from_graph(&starter_graph())?.into())?, encoder })
    }

    fn jobs<'t>(&self, texts: impl Iterator<Item = &'t str>, progress: &dyn Progress) -> Result<Vec<Job>> {
        let texts = texts.collect_vec();
        let job =
            |text: &&str| Job { text: (*text).to_owned(), nodes: nodes(&self.reader.tasks(text)), meaning: Vec::new() };
        let mut jobs: Vec<Job> = texts.par_iter().map(job).collect();
        if let Some(encoder) = &self.encoder {
            let spelt = texts.iter().map(|text| canonical(text)).collect_vec();
            let meanings = encoder.sentence_vectors(&spelt.iter().map(String::as_str).collect_vec(), progress)?;
            jobs.iter_mut().zip(meanings).for_each(|(job, meaning)| job.meaning = meaning);
        }
        Ok(jobs)
    }

    /// Trains on `rows` and `dev`, of which `dev`, or else the last fifth, chooses the settings, and writes the model.
    pub fn train(
        &self,
        [rows, dev]: [&[GradedRow]; 2],
        levels: &[String],
        settings: &Settings,
        out: &Path,
        progress: &dyn Progress,
    ) -> Result<(ModelFolder, Model)> {
        let scale = Scale::stated(levels).map_err(Error::Invalid)?;
        let ranks = [ranks(&scale, rows)?, ranks(&scale, dev)?].concat();
        let jobs = self.jobs(rows.iter().chain(dev).map(|row| row.text.as_str()), progress)?;
        let mut graph = GraphBuilder::new(&self.reader);
        jobs.iter().for_each(|job| graph.add_tasks(&self.reader.tasks(&job.text)));
        let dev = if dev.is_empty() { rows.len() / 5 } else { dev.len() };
        let material = Material { jobs: &jobs, ranks: &ranks, dev, levels: levels.len(), graph: &graph.finish() };
        let model =
            Model::fit(material, &scale.levels.into_iter().map(|level| level.name).collect_vec(), settings, progress)?;
        Ok((model.save(out, self.encoder.as_ref())?, model))
    }

    pub fn predict(&self, model: &Model, texts: &[&str], progress: &dyn Progress) -> Result<Vec<PredictedGrade>> {
        let precedent = |near: &Neighbour| {
            let (text, rank) = model.precedent(near);
            let (text, level) = (text.to_owned(), model.scale()[rank].clone());
            RowPrecedent {
                text,
                level,
                similarity: near.similarity,
                text_similarity: near.text,
                structure_similarity: near.structure,
            }
        };
        let grade = |job: &Job| {
            let found = model.predict(job);
            PredictedGrade {
                level: found.rank.map(|rank| model.scale()[rank].clone()),
                precedents: found.precedents.iter().map(precedent).collect(),
            }
        };
        Ok(self.jobs(texts.iter().copied(), progress)?.par_iter().map(grade).collect())
    }

    /// The grader's score on rows that it has not seen, then those of the plainer methods.
    pub fn evaluate(&self, model: &Model, rows: &[GradedRow], progress: &dyn Progress) -> Result<Vec<MethodScore>> {
        let truth = ranks(&Scale::stated(model.scale()).map_err(Error::Invalid)?, rows)?;
        let jobs = self.jobs(rows.iter().map(|row| row.text.as_str()), progress)?;
        let graded = truth.iter().copied().zip(jobs.iter().map(|job| model.predict(job).rank));
        let plainly = jobs.iter().map(|job| model.predict_plainly(job)).collect_vec();
        let plainer = |(at, method): (usize, &Method)| {
            MethodScore::new(method.name(), truth.iter().copied().zip(plainly.iter().map(|ranks| ranks[at])))
        };
        Ok([MethodScore::new("grader", graded)]
            .into_iter()
            .chain(Method::ALL.iter().enumerate().map(plainer))
            .collect())
    }
}
