//! A grader with its precedents, as a model folder that needs no workspace.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tailboard_text::Progress;

use super::{Grader, Job, KIND, Material, Method, Neighbour, Precedents, Settings};
use crate::nn::{Init, Params};
use crate::training::History;
use crate::{Encoder, ModelFolder, Result};

const MEANINGS: &str = "meanings";

#[derive(Deserialize, Serialize)]
struct Description {
    /// Most severe first.
    scale: Vec<String>,
    settings: Settings,
    grader: Grader,
    jobs: Vec<Job>,
    ranks: Vec<usize>,
    meaning_width: usize,
}

pub struct Model {
    description: Description,
    precedents: Precedents,
}

/// A job's rank, or none if the graded jobs say nothing of it, with the closest of them.
pub struct Prediction {
    pub rank: Option<usize>,
    pub precedents: Vec<Neighbour>,
}

impl Model {
    pub fn fit(material: Material<'_>, scale: &[String], settings: &Settings, progress: &dyn Progress) -> Result<Self> {
        Ok(Self::new(Description {
            grader: Grader::fit(material, settings, progress)?,
            scale: scale.to_vec(),
            settings: settings.clone(),
            jobs: material.jobs.to_vec(),
            ranks: material.ranks.to_vec(),
            meaning_width: material.jobs[0].meaning.len(),
        }))
    }

    fn new(description: Description) -> Self {
        let precedents = Precedents::new(&description.grader, description.grader.embed_all(&description.jobs));
        Self { description, precedents }
    }

    pub fn save(&self, path: &Path, encoder: Option<&Encoder>) -> Result<ModelFolder> {
        let (params, Description { jobs, meaning_width, .. }) = (Params::new(0), &self.description);
        if *meaning_width > 0 {
            let meanings = jobs.iter().flat_map(|job| &job.meaning).copied().collect();
            params.get(MEANINGS, &[jobs.len(), *meaning_width], Init::Values(meanings))?;
        }
        ModelFolder::save(path, KIND, encoder, &self.description, &params, &History::default())
    }

    pub fn open(folder: &ModelFolder) -> Result<Self> {
        let mut description: Description = folder.description(KIND)?;
        if description.meaning_width > 0 {
            let shape = [description.jobs.len(), description.meaning_width];
            let meanings = folder.params()?.get(MEANINGS, &shape, Init::Constant(0.0))?.to_vec2()?;
            description.jobs.iter_mut().zip(meanings).for_each(|(job, meaning)| job.meaning = meaning);
        }
        Ok(Self::new(description))
    }

    pub fn scale(&self) -> &[String] {
        &self.description.scale
    }

    pub fn grader(&self) -> &Grader {
        &self.description.grader
    }

    /// The text and rank of a precedent.
    pub fn precedent(&self, neighbour: &Neighbour) -> (&str, usize) {
        (&self.description.jobs[neighbour.job].text, self.description.ranks[neighbour.job])
    }

    pub fn predict(&self, job: &Job) -> Prediction {
        let grader = self.grader();
        let precedents = grader.close(&self.precedents, job, 5);
        Prediction { rank: (!precedents.is_empty()).then(|| grader.cheapest(job)), precedents }
    }

    /// The rank that each of the plainer [`Method::ALL`] gives.
    pub fn predict_plainly(&self, job: &Job) -> [Option<usize>; 4] {
        Method::grades(&self.precedents, &self.description.ranks, &self.grader().embed(job))
    }
}
