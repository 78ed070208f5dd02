//! Similar jobs, equipment and acts, and the clusters of the graded jobs.

use std::cmp::Reverse;

use async_graphql::SimpleObject;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_inference::kernels::dot;
use tailboard_reader::Task;
use tailboard_text::Progress;

use super::compare::voltage;
use super::history::{History, Job, Search};
use super::operations::term_node;
use super::{JobRequest, Judge, Precedent, corrections};
use crate::records::Quote;
use crate::{Error, Reading, Result};

/// The most similar jobs or terms that one call lists.
const MOST: usize = 100;

/// The graded jobs that are close to a whole ticket, the most similar first; none if none is close.
pub fn similar_jobs(
    reading: &Reading,
    request: &JobRequest,
    limit: usize,
    progress: &dyn Progress,
) -> Result<Vec<Precedent>> {
    let (tasks, history) = (corrections::tasks(reading, request)?, History::of(reading, progress)?);
    let (judge, limit) = (Judge::new(reading, &history)?, limit.min(MOST));
    let close = history.find(&request.text, &tasks, limit)?.close;
    let whole = Task::merged(&request.text, &tasks);
    let weighed = close.into_iter().take(limit).map(|neighbour| judge.weigh(&whole, neighbour)).collect_vec();
    let severest = weighed.iter().position_min_by_key(|precedent| precedent.rank);
    Ok(weighed
        .iter()
        .enumerate()
        .map(|(at, precedent)| judge.precedent(0, &whole, precedent, Some(at) == severest))
        .collect())
}

/// A term that plays a like part in the operation graph.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct SimilarTerm {
    /// Its IRI.
    pub term: String,
    pub label: String,
    /// The cosine of the two GCN vectors.
    pub similarity: f32,
}

/// The equipment or acts whose GCN vectors are nearest to that of the term with this name or IRI.
pub fn similar_terms(reading: &Reading, name: &str, limit: usize, progress: &dyn Progress) -> Result<Vec<SimilarTerm>> {
    let (vocabulary, history) = (&reading.ontology.vocabulary, History::of(reading, progress)?);
    let own = vocabulary.get(name).or_else(|| vocabulary.named(name));
    let own = own.ok_or_else(|| Error::NotFound(format!("the vocabulary has no term {name}")))?;
    let vector = |term| history.search.as_ref()?.grader.node_vector(&term_node(term));
    let Some(sought) = vector(own) else { return Ok(Vec::new()) };
    let others = vocabulary.terms().iter().filter(|term| term.kind == own.kind && term.iri != own.iri);
    let scored = others.filter_map(|term| Some((dot(sought, vector(term)?), term)));
    let nearest = scored.k_largest_by(limit.min(MOST), |a, b| a.0.total_cmp(&b.0));
    Ok(nearest
        .map(|(similarity, term)| SimilarTerm {
            term: term.iri.clone(),
            label: term.label.get(reading.language).to_owned(),
            similarity,
        })
        .collect())
}

/// One K-means cluster of the graded jobs.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct JobCluster {
    pub jobs: usize,
    /// The terms and voltages that are both common in it and commoner than elsewhere.
    pub terms: Vec<String>,
    /// Most severe first.
    pub levels: Vec<LevelCount>,
    /// Its latest jobs.
    pub examples: Vec<Quote>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "JobLevelCount")]
pub struct LevelCount {
    pub level: String,
    pub jobs: usize,
}

/// The clusters of the graded jobs, the largest first.
pub fn clusters(reading: &Reading, progress: &dyn Progress) -> Result<Vec<JobCluster>> {
    let history = History::of(reading, progress)?;
    let Some(Search { grader, precedents, .. }) = &history.search else { return Ok(Vec::new()) };
    let judge = Judge::new(reading, &history)?;
    let vectors: Vec<f32> =
        precedents.embeddings().par_iter().flat_map_iter(|job| job.search_vector(grader.alpha)).collect();
    let terms_of = |job: &Job| {
        let tasks = job.tasks(reading);
        let words = tasks.iter().flat_map(|task| task.equipment.iter().chain(&task.acts).chain(&task.modes));
        let labels = words.map(|word| word.term.label.get(reading.language).to_owned());
        labels.chain(tasks.iter().filter_map(voltage).map(|voltage| voltage.to_string())).unique().collect_vec()
    };
    let terms: Vec<_> = history.jobs.par_iter().map(terms_of).collect();
    let everywhere = terms.iter().flatten().counts();
    let describe = |members: Vec<usize>| {
        let typicality = |(term, count): &(&String, usize)| count * count * 1000 / everywhere[term];
        let counts = members.iter().flat_map(|&job| &terms[job]).counts().into_iter();
        let levels = members.iter().map(|&job| history.jobs[job].rank).counts().into_iter().sorted();
        JobCluster {
            jobs: members.len(),
            terms: counts
                .sorted_by_key(|entry| (Reverse(typicality(entry)), entry.0))
                .take(5)
                .map(|(term, _)| term.clone())
                .collect(),
            levels: levels.map(|(rank, jobs)| LevelCount { level: judge.level_name(rank), jobs }).collect(),
            examples: members.iter().rev().take(3).map(|&job| reading.quote(history.jobs[job].record, None)).collect(),
        }
    };
    let members = grader.clusters.assign(&vectors).into_iter().zip(0..).into_group_map().into_values();
    Ok(members.sorted_by_key(|members| (Reverse(members.len()), members[0])).map(describe).collect())
}
