//! The other two parts of the operation paper's hybrid similarity: a tuned sentence vector and a structure vector.
//!
//! The rows are fitted as graded jobs are. Neither part helps clearly on the tables measured, so each is off unless it is set.

use std::sync::Arc;

use itertools::Itertools;
use tailboard_inference::Encoder;
use tailboard_inference::grades::{Embedding, Grader, Job, Material, Settings};
use tailboard_inference::training::Preset;
use tailboard_reader::Task;
use tailboard_text::{Language, Silent};

use super::{GradingTable, Query};
use crate::grade::operations::{GraphBuilder, nodes};
use crate::settings::GradingSettings;
use crate::{Error, Reading, Result};

pub(super) struct RowVectors {
    shares: [f32; 2],
    grader: Grader,
    encoder: Option<Arc<Encoder>>,
    rows: Vec<Embedding>,
}

impl RowVectors {
    /// None unless the settings give either vector a share.
    pub fn fit(reading: &Reading, table: &GradingTable) -> Result<Option<Self>> {
        let GradingSettings { sentence_vectors, structure_vectors } = reading.workspace.settings().grading;
        let shares = [sentence_vectors, structure_vectors];
        if shares.iter().any(|&share| share < 0.0) || shares.iter().sum::<f32>() >= 1.0 {
            return Err(Error::Invalid(
                "tailboard.toml: the shares under [grading] must be at least 0 and less than 1 in all".into(),
            ));
        }
        if shares == [0.0; 2] || table.is_empty() {
            return Ok(None);
        }
        let texts = table
            .rows
            .iter()
            .map(|row| row.rule.headings.last().into_iter().chain([&row.rule.label.zh]).join("："))
            .collect_vec();
        let texts = texts.iter().map(String::as_str).collect_vec();
        let language = Language::of(texts.iter().copied());
        let encoder = (sentence_vectors > 0.0).then(|| reading.workspace.encoder(language, &Silent)).transpose()?;
        let mut meanings = encoder
            .as_ref()
            .map(|encoder| encoder.sentence_vectors(&texts, &Silent))
            .transpose()?
            .into_iter()
            .flatten();
        let (mut graph, mut jobs) = (GraphBuilder::new(&reading.reader), Vec::new());
        for text in texts {
            let tasks = reading.reader.tasks(text);
            graph.add_tasks(&tasks);
            jobs.push(Job {
                text: text.to_owned(),
                nodes: nodes(&tasks),
                meaning: meanings.next().unwrap_or_default(),
            });
        }
        let ranks = table.rows.iter().map(|row| row.rank).collect_vec();
        let material =
            Material { jobs: &jobs, ranks: &ranks, dev: jobs.len() / 5, levels: table.levels, graph: &graph.finish() };
        let grader = Grader::fit(material, &Settings::new(Preset::Quick), &Silent)?;
        Ok(Some(Self { shares, rows: grader.embed_all(&jobs), grader, encoder }))
    }

    /// A text that the encoder cannot take is compared by its other parts.
    pub fn embed(&self, query: &Query<'_, '_>) -> Embedding {
        let tasks: Vec<Task<'_>> = query.tasks().cloned().collect();
        let text = tasks.iter().map(|task| task.own_words.replace('|', "")).join("，");
        let meaning = self.encoder.as_ref().and_then(|encoder| encoder.sentence_vectors(&[&text], &Silent).ok());
        self.grader.embed(&Job { nodes: nodes(&tasks), meaning: meaning.unwrap_or_default().concat(), text })
    }

    /// The hybrid similarity of a task and a row. A vector that either lacks leaves its share to the n-grams.
    pub fn blend(&self, task: &Embedding, row: usize, by_ngrams: f32) -> f32 {
        let cosines = task.dense_cosines(&self.rows[row]).into_iter().zip(self.shares);
        by_ngrams + cosines.filter_map(|(cosine, share)| Some(share * (cosine?.max(0.0) - by_ngrams))).sum::<f32>()
    }
}
