//! Grading by precedent: the operation graph and its GCN, hybrid similarity, clustered search, and the level of least
//! expected cost. Rules are not applied here. A level is a rank on the caller's scale, 0 being the most severe.

mod clusters;
mod features;
pub mod gcn;
mod graph;
mod index;
mod meaning;
mod model;
mod precedents;
mod ridge;
mod scores;
mod sketch;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_text::Progress;

pub use self::clusters::Clusters;
use self::features::{Sparse, Wording};
pub use self::features::{canonical, key};
pub use self::graph::{Node, NodeKind, OperationGraph, Relation};
pub use self::index::Index;
use self::meaning::Meaning;
pub use self::model::{Model, Prediction};
pub use self::precedents::{Embedding, Neighbour, Precedents, proposal};
use self::ridge::Ridge;
pub use self::scores::{Method, Tally};
use crate::training::Preset;
use crate::{Error, Result, kernels};

/// What a model folder calls this kind of model.
pub const KIND: &str = "grades";
/// The dev rows that choose α and the similarity limits, at most.
const JUDGING_ROWS: usize = 200;

/// A job as the grader sees it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Job {
    pub text: String,
    /// The nodes of the operation graph that its entities link to.
    pub nodes: Vec<Node>,
    /// The frozen encoder's sentence vector; empty without one.
    #[serde(skip)]
    pub meaning: Vec<f32>,
}

/// Graded jobs to learn from.
#[derive(Clone, Copy)]
pub struct Material<'a> {
    /// Oldest first, and the dev rows last.
    pub jobs: &'a [Job],
    pub ranks: &'a [usize],
    /// How many of the last jobs are dev rows. They choose the settings, and then count like the others.
    pub dev: usize,
    /// The number of levels on the scale.
    pub levels: usize,
    pub graph: &'a OperationGraph,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Settings {
    pub gcn: gcn::Settings,
    /// Passes of contrastive tuning; with none, the encoder's vectors are only centred.
    pub epochs: usize,
    /// The share of the text in a similarity. If none is given, the dev rows choose it.
    pub alpha: Option<f32>,
    /// How many times worse a level too mild is than one too severe.
    pub mild_cost: f32,
    pub seed: u64,
}

impl Settings {
    pub fn new(preset: Preset) -> Self {
        let epochs = if preset == Preset::Paper { 20 } else { 6 };
        Self { gcn: gcn::Settings::new(preset), epochs, alpha: None, mild_cost: 4.0, seed: 13 }
    }
}

/// All that is learnt from graded jobs. It holds no text: words and nodes are known by their hashes.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Grader {
    wording: Wording,
    meaning: Meaning,
    nodes: gcn::NodeVectors,
    ridge: Ridge,
    mild_cost: f32,
    /// The share of the text in a similarity.
    pub alpha: f32,
    /// Jobs that are less similar than this have nothing to say of each other.
    pub least_similarity: f32,
    pub clusters: Clusters,
}

impl Grader {
    pub fn fit(material: Material<'_>, settings: &Settings, progress: &dyn Progress) -> Result<Self> {
        let Material { jobs, ranks, dev, levels, graph } = material;
        if jobs.is_empty() || jobs.len() != ranks.len() || ranks.iter().any(|&rank| rank >= levels) {
            return Err(Error::Input("grading needs at least one job, each with a level of the scale".into()));
        }
        if settings.mild_cost <= 0.0 || settings.alpha.is_some_and(|alpha| !(0.0..=1.0).contains(&alpha)) {
            return Err(Error::Input("mild_cost must be positive, and alpha between 0 and 1".into()));
        }
        let mut grader = Self {
            wording: Wording::fit(jobs),
            meaning: Meaning::centred(jobs),
            nodes: gcn::NodeVectors::train(graph, &settings.gcn, settings.seed, progress)?,
            ridge: Ridge::default(),
            mild_cost: settings.mild_cost,
            alpha: settings.alpha.unwrap_or(0.7),
            least_similarity: 0.0,
            clusters: Clusters::default(),
        };
        progress.stage("Weighing precedents", 0);
        grader.ridge = Ridge::fit(jobs.len(), |at| grader.evidence(&jobs[at]), ranks, levels)?;

        let first_dev = jobs.len() - dev.min(jobs.len() - 1);
        let mut embeddings = grader.embed_all(jobs);
        if grader.meaning.tune(material, first_dev, &embeddings, settings, progress)? {
            embeddings = grader.embed_all(jobs);
        }
        if settings.alpha.is_none() {
            grader.alpha = precedents::choose_alpha(&embeddings, ranks, first_dev).unwrap_or(grader.alpha);
        }
        grader.least_similarity = precedents::least_similarity(&embeddings, grader.alpha);
        progress.stage("Clustering", 0);
        let vectors: Vec<f32> = embeddings.par_iter().flat_map_iter(|job| job.search_vector(grader.alpha)).collect();
        grader.clusters = Clusters::fit(&vectors, vectors.len() / jobs.len())?;
        if progress.cancelled() { Err(Error::Cancelled) } else { Ok(grader) }
    }

    /// A job's place among the others. It needs no training, so a new job is found at once.
    pub fn embed(&self, job: &Job) -> Embedding {
        Embedding {
            wording: self.wording.vector(&job.text),
            meaning: self.meaning.tuned(&job.meaning),
            structure: self.nodes.pool(&job.nodes),
        }
    }

    pub fn embed_all(&self, jobs: &[Job]) -> Vec<Embedding> {
        jobs.par_iter().map(|job| self.embed(job)).collect()
    }

    /// The rank of least expected cost: the most severe that is likely enough to outweigh a false alarm.
    pub fn cheapest(&self, job: &Job) -> usize {
        let at_least = self.ridge.chances(&self.evidence(job));
        at_least.iter().position(|&chance| chance * self.mild_cost >= 1.0 - chance).unwrap_or(at_least.len())
    }

    /// Up to `count` precedents that are close enough to speak of a job; none if most of its words are strange to all.
    pub fn close(&self, precedents: &Precedents, job: &Job, count: usize) -> Vec<Neighbour> {
        const FAMILIAR: f32 = 0.3;
        let is_familiar = self.wording.known_share(&job.text) >= FAMILIAR;
        let mut close = precedents.nearest(&self.embed(job), count);
        // A job that came after the fitting has words that are still strange, and must yet be found.
        close.retain(|near| {
            near.similarity >= if is_familiar { self.least_similarity } else { self.least_similarity.max(0.5) }
        });
        close
    }

    /// The GCN's unit vector of a node that was in the graph.
    pub fn node_vector(&self, node: &Node) -> Option<&[f32]> {
        self.nodes.get(node)
    }

    /// What the level is predicted from. The meaning is untuned, as tuning has seen the levels.
    fn evidence(&self, job: &Job) -> ridge::Evidence {
        const MEANING: f32 = 0.55;
        const STRUCTURE: f32 = 0.3;
        let mut sparse = self.wording.vector(&job.text);
        sparse.extend(self.wording.signs(&job.text));
        let decisive = job.nodes.iter().filter(|node| matches!(node.kind, NodeKind::Voltage | NodeKind::Mode));
        sparse.extend(decisive.map(|node| (key(&["node", &node.name]), STRUCTURE)));
        let mut dense = vec![0.0; self.meaning.width() + self.nodes.width()];
        let (meaning, structure) = dense.split_at_mut(self.meaning.width());
        kernels::add_scaled(meaning, &self.meaning.plain(&job.meaning), MEANING);
        kernels::add_scaled(structure, &self.nodes.pool(&job.nodes), STRUCTURE);
        ridge::Evidence { sparse: Sparse::summed(sparse.0), dense }
    }
}

/// At most `most` of `rows`, evenly spread.
fn spread(rows: std::ops::Range<usize>, most: usize) -> Vec<usize> {
    let step = rows.len().div_ceil(most.max(1)).max(1);
    rows.step_by(step).collect()
}

/// Each row scaled to length 1.
fn unit_rows(rows: &candle_core::Tensor) -> Result<candle_core::Tensor> {
    Ok(rows.broadcast_div(&(rows.sqr()?.sum_keepdim(1)? + 1e-9)?.sqrt()?)?)
}
