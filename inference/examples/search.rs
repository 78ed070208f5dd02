//! Our side of `benches/search.py`.
//!
//! `search prepare DIR` fits a grader to `jobs.jsonl` and writes the search vectors of those jobs and of
//! `queries.jsonl`. `search time DIR` searches them on one thread and prints the hits and the time as JSON.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::Instant;

use serde::Deserialize;
use serde_json::json;
use tailboard_inference::grades::{
    Clusters, Embedding, Grader, Index, Job, Material, OperationGraph, Precedents, Relation, Settings,
};
use tailboard_inference::training::Preset;
use tailboard_text::Silent;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
struct Row {
    #[serde(flatten)]
    job: Job,
    rank: usize,
}

fn rows(path: &Path) -> Result<(Vec<Job>, Vec<usize>)> {
    let row = |line| Ok(serde_json::from_str(line).map(|Row { job, rank }| (job, rank))?);
    fs::read_to_string(path)?.lines().map(row).collect()
}

fn prepare(folder: &Path) -> Result<serde_json::Value> {
    let ((jobs, ranks), (queries, _)) = (rows(&folder.join("jobs.jsonl"))?, rows(&folder.join("queries.jsonl"))?);
    let mut graph = OperationGraph::default();
    for pair in jobs.iter().flat_map(|job| job.nodes.windows(2)) {
        graph.connect(&pair[0], Relation::Behavior, &pair[1]);
    }
    let start = Instant::now();
    let material = Material { jobs: &jobs, ranks: &ranks, dev: jobs.len() / 5, levels: 5, graph: &graph };
    let grader = Grader::fit(material, &Settings::new(Preset::Quick), &Silent)?;
    let fit_seconds = start.elapsed().as_secs_f64();
    let (jobs, queries) = (grader.embed_all(&jobs), grader.embed_all(&queries));
    for (name, embeddings) in [("jobs.f32", &jobs), ("queries.f32", &queries)] {
        let values = embeddings.iter().flat_map(|job| job.search_vector(grader.alpha));
        fs::write(folder.join(name), values.flat_map(f32::to_le_bytes).collect::<Vec<_>>())?;
    }
    fs::write(folder.join("clusters.json"), serde_json::to_vec(&grader.clusters)?)?;

    // The whole path: clustered candidates compared by hybrid similarity, against comparing every job so.
    let (precedents, trial) = (Precedents::new(&grader, jobs), &queries[..100]);
    let timed = |search: &dyn Fn(&Embedding) -> Vec<tailboard_inference::grades::Neighbour>| {
        let start = Instant::now();
        (trial.iter().map(search).collect::<Vec<_>>(), start.elapsed().as_secs_f64() * 1e3 / trial.len() as f64)
    };
    let (exact, exact_ms) = timed(&|job| precedents.nearest_exactly(job, 10));
    let (found, clustered_ms) = timed(&|job| precedents.nearest(job, 10));
    let hits = exact
        .iter()
        .zip(&found)
        .flat_map(|(exact, found)| found.iter().filter(|hit| hit.similarity >= exact[9].similarity));
    let recall = hits.count() as f64 / (10 * trial.len()) as f64;
    let width = queries[0].search_vector(grader.alpha).len();
    Ok(
        json!({"width": width, "fit_seconds": fit_seconds, "exact_ms": exact_ms, "clustered_ms": clustered_ms, "recall": recall}),
    )
}

fn time(folder: &Path, width: usize) -> Result<serde_json::Value> {
    let vectors = |name| {
        Ok::<Vec<f32>, std::io::Error>(
            fs::read(folder.join(name))?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
        )
    };
    let clusters: Clusters = serde_json::from_slice(&fs::read(folder.join("clusters.json"))?)?;
    let (mut index, queries) = (Index::new(&clusters, &vectors("jobs.f32")?), vectors("queries.f32")?);
    let own = index.reach;
    let run = |share: f32| {
        index.reach = own * share;
        let pass = |_| {
            let start = Instant::now();
            let hits: Vec<_> = queries.chunks(width).map(|query| index.search(query, 10)).collect();
            (start.elapsed(), hits)
        };
        let (elapsed, hits) = (0..3).map(pass).min_by_key(|pass| pass.0).unwrap_or_default();
        let hits: Vec<Vec<usize>> = hits.iter().map(|hits| hits.iter().map(|hit| hit.0).collect()).collect();
        json!({"setting": format!("{share} of its own reach, {own}"), "seconds": elapsed.as_secs_f64(), "hits": hits})
    };
    Ok([0.6, 0.7, 0.8, 0.9, 1.0, 1.25].map(run).into_iter().collect())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let report = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["prepare", folder] => prepare(Path::new(folder))?,
        ["time", folder, width] => time(Path::new(folder), width.parse()?)?,
        _ => return Err("usage: search prepare DIR | search time DIR WIDTH".into()),
    };
    println!("{report}");
    Ok(())
}
