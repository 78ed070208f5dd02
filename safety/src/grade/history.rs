//! The graded jobs of the workspace's scale, with the grader that was fitted on them.

use std::sync::Arc;

use itertools::Itertools;
use oxrdf::vocab::rdf;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_inference::Encoder;
use tailboard_inference::grades::{self, Grader, Material, Neighbour, Precedents, Settings, canonical};
use tailboard_inference::training::Preset;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_reader::Task;
use tailboard_text::{Language, Progress, Silent, Voltage, message};

use super::corrections::fill_row_voltage;
use super::operations::{GraphBuilder, nodes};
use crate::calendar::Day;
use crate::records::{RecordKind, digest};
use crate::vectors::model_name;
use crate::{Actor, Reading, Result, Workspace};

/// The side table of the fitted grader. Its key is the format's version; one of another format is fitted anew.
const TABLE: &str = "grader";
const KEY: &[u8] = b"1";
/// The close precedents that are weighed for one task.
const WEIGHED: usize = 20;
/// Tickets share so many words that less than this means little, whatever the history's own limit.
const LEAST_FOR_TICKETS: f32 = 0.4;

/// A job that a person graded.
#[derive(Clone)]
pub(super) struct Job {
    pub record: TermId,
    pub text: String,
    pub rank: usize,
    pub date: Option<Day>,
    voltage: Option<Voltage>,
}

impl Job {
    /// Oldest first, and the undated before all.
    pub fn all(reading: &Reading) -> Result<Vec<Self>> {
        let Some(scale) = reading.scale()? else { return Ok(Vec::new()) };
        let job = |record| {
            let level = reading.value(record, tb::LEVEL)?;
            Some(Self {
                record,
                rank: scale.levels.iter().position(|known| known.iri == level)?,
                text: reading.value(record, tb::TEXT)?.to_owned(),
                date: reading.day_of(record),
                voltage: reading.voltage(record),
            })
        };
        let mut jobs = reading.records(RecordKind::Job).into_iter().filter_map(job).collect_vec();
        // By content, so that the same jobs give the same grader in any workspace.
        jobs.sort_by_cached_key(|job| (job.date, digest(&job.text), job.rank));
        Ok(jobs)
    }

    /// Its tasks, with the voltage of its row.
    pub fn tasks<'a>(&self, reading: &'a Reading) -> Vec<Task<'a>> {
        let mut tasks = reading.reader.tasks(&self.text);
        fill_row_voltage(&mut tasks, self.voltage.map(Into::into).as_slice());
        tasks
    }

    /// The job as the grader takes it, with the vector that its import stored.
    pub fn input(&self, reading: &Reading, tasks: &[Task<'_>], encoder: Option<&Encoder>) -> Result<grades::Job> {
        let meaning = encoder.map(|encoder| reading.vector(&self.text, &model_name(encoder))).transpose()?.flatten();
        Ok(grades::Job { text: self.text.clone(), nodes: nodes(tasks), meaning: meaning.unwrap_or_default() })
    }
}

#[derive(Deserialize, Serialize)]
struct Fitted {
    /// A digest of the scale and the encoder, without which the grader is of no use.
    setting: String,
    /// A digest of all else that it was fitted on.
    sources: String,
    grader: Grader,
}

/// Graded jobs as the grader takes them.
struct Prepared<'a> {
    reading: &'a Reading,
    jobs: &'a [Job],
    inputs: Vec<grades::Job>,
    encoder: Option<Encoder>,
    is_narrative: bool,
}

impl<'a> Prepared<'a> {
    fn new(reading: &'a Reading, jobs: &'a [Job], progress: &dyn Progress) -> Result<Self> {
        let encoder = encoder(reading, jobs, progress)?;
        let input = |job: &Job| {
            let tasks = job.tasks(reading);
            let is_plain =
                |task: &&Task<'_>| !task.acts.is_empty() && !task.equipment.is_empty() && task.unread.len() < 3;
            let input = job.input(reading, &tasks, encoder.as_ref())?;
            Ok((input, 2 * tasks.iter().filter(is_plain).count() >= tasks.len()))
        };
        let (inputs, is_ticket): (Vec<_>, Vec<bool>) =
            jobs.par_iter().map(input).collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let is_narrative = 3 * is_ticket.iter().filter(|&&is_ticket| is_ticket).count() < jobs.len();
        Ok(Self { reading, jobs, inputs, encoder, is_narrative })
    }

    /// See [`Fitted::sources`].
    fn sources(&self) -> Result<String> {
        let reading = self.reading;
        let jobs = self.jobs.iter().zip(&self.inputs).map(|(job, input)| {
            format!(
                "{} {} {} {}",
                job.rank,
                input.meaning.len(),
                input.nodes.iter().map(|node| &node.name).join(" "),
                job.text
            )
        });
        let rules = reading.rules_in_force()?.into_iter().map(|(rule, _)| rule.iri.clone());
        let facts = [tb::PROCEDURE, tb::DEVICE_LINK].into_iter().flat_map(|class| reading.subjects(rdf::TYPE, class));
        let facts = facts.map(|node| reading.text(node).to_owned()).sorted();
        Ok(digest(&jobs.chain(rules).chain(facts).join("\n")))
    }

    /// The latest fifth of the jobs are the dev rows.
    fn fit(&self, models: bool, progress: &dyn Progress) -> Result<Grader> {
        let mut graph = GraphBuilder::new(&self.reading.reader);
        for jobs in self.jobs.chunks(1024) {
            for (job, tasks) in jobs.iter().zip(jobs.par_iter().map(|job| job.tasks(self.reading)).collect::<Vec<_>>())
            {
                graph.add_tasks(&tasks);
                graph.add_links(&job.text);
                graph.add_extracted(self.reading, job.record);
            }
        }
        graph.add_knowledge(self.reading, models && self.encoder.is_some(), progress)?;
        let ranks = self.jobs.iter().map(|job| job.rank).collect_vec();
        let levels = self.reading.scale()?.map_or(0, |scale| scale.levels.len());
        let material =
            Material { jobs: &self.inputs, ranks: &ranks, dev: ranks.len() / 5, levels, graph: &graph.finish() };
        Ok(Grader::fit(material, &Settings::new(Preset::Quick), progress)?)
    }
}

/// See [`Fitted::setting`].
fn setting(reading: &Reading, encoder: Option<&Encoder>) -> Result<String> {
    let scale = reading.scale()?.map(|scale| (&scale.iri, scale.levels.len()));
    Ok(digest(&format!("{scale:?} {:?}", encoder.map(model_name))))
}

/// The stored grader, if it is of use. It finds and weighs later jobs too, so it need not be up to date.
fn stored(reading: &Reading, encoder: Option<&Encoder>) -> Result<Option<Fitted>> {
    let Some(bytes) = reading.snapshot.get(TABLE, KEY)? else { return Ok(None) };
    let setting = setting(reading, encoder)?;
    Ok(postcard::from_bytes::<Fitted>(&bytes).ok().filter(|fitted| fitted.setting == setting))
}

/// Whether the stored jobs were imported with the models, judged by a sample of them.
pub(super) fn uses_models(reading: &Reading) -> Result<bool> {
    #[derive(PartialEq)]
    struct UsesModels(bool);
    let judge = |reading: &Reading| {
        let jobs = reading.records(RecordKind::Job);
        let sample = jobs.iter().step_by(jobs.len() / 50 + 1).filter_map(|&job| reading.value(job, tb::TEXT));
        sample.map(|text| reading.has_vector(text)).process_results(|mut held| UsesModels(held.any(|held| held)))
    };
    Ok(reading.summary(judge)?.0)
}

/// The encoder, if the jobs were imported with one. Without it they are compared by n-grams and structure.
fn encoder(reading: &Reading, jobs: &[Job], progress: &dyn Progress) -> Result<Option<Encoder>> {
    if !uses_models(reading)? {
        return Ok(None);
    }
    let sample = jobs.iter().step_by(jobs.len() / 50 + 1).map(|job| job.text.as_str());
    let loaded = reading.record_encoder(Language::of(sample), progress);
    Ok(loaded.inspect_err(|error| progress.note(&format!("precedents are compared without the encoder: {error}"))).ok())
}

/// Drops the stored grader, which holds words of the jobs that it was fitted to.
pub(crate) fn forget_fit(edit: &mut crate::commit::Edit<'_>) {
    edit.delete(TABLE, KEY);
}

/// Fits the GCN, α and the clusters to the workspace's graded jobs and stores them, unless they are up to date.
///
/// Reads use the stored grader as it is, and never bring it up to date.
pub fn refit(workspace: &Workspace, actor: &Actor, progress: &dyn Progress) -> Result<()> {
    let reading = workspace.read(actor)?;
    let jobs = Job::all(&reading)?;
    let prepared = Prepared::new(&reading, &jobs, progress)?;
    let encoder = prepared.encoder.as_ref();
    let (setting, sources) = (setting(&reading, encoder)?, prepared.sources()?);
    if jobs.is_empty() || stored(&reading, encoder)?.is_some_and(|fitted| fitted.sources == sources) {
        return Ok(());
    }
    let fitted =
        postcard::to_stdvec(&Fitted { setting, sources, grader: prepared.fit(true, progress)? }).expect("plain data");
    workspace.commit(actor, "fit the grader", |edit| {
        edit.put(TABLE, KEY, &fitted);
        Ok(())
    })
}

/// [`refit`] if no grader is of use, so that no read has to fit one: after some commits, and before serving, since the
/// encoder may have been changed.
///
/// Grades are given whether or not this works.
pub fn refit_if_lost(workspace: &Workspace, actor: &Actor) {
    let is_lost = || {
        let reading = workspace.read(actor)?;
        let jobs = Job::all(&reading)?;
        Ok::<_, crate::Error>(
            !jobs.is_empty() && stored(&reading, encoder(&reading, &jobs, &Silent)?.as_ref())?.is_none(),
        )
    };
    if is_lost().unwrap_or(false) {
        drop(refit(workspace, actor, &Silent));
    }
}

/// [`refit`] for an import that is already stored, so that a failure is only a warning.
pub(crate) fn refit_after_import(reading: &Reading, progress: &dyn Progress) -> Option<String> {
    let error = refit(&reading.workspace, &reading.actor, progress).err()?;
    Some(message!(
        "已导入，但定级模型没有更新（{error}）。管理员可运行 `tailboard train grades`",
        "the import is stored, but the grader was not fitted ({error}); `train grades` fits it"
    ))
}

pub(super) struct History {
    pub jobs: Vec<Job>,
    /// Most of the jobs are not written as tickets of known equipment and acts.
    pub is_narrative: bool,
    /// None without jobs.
    pub search: Option<Search>,
}

pub(super) struct Search {
    pub grader: Grader,
    pub precedents: Precedents,
    pub encoder: Option<Encoder>,
}

/// What the graded jobs say of one task.
#[derive(Default)]
pub(super) struct Found {
    /// The most similar first.
    pub close: Vec<Neighbour>,
    /// The rank of least expected cost, if any job is close.
    pub cheapest: Option<usize>,
}

impl History {
    pub fn of(reading: &Reading, progress: &dyn Progress) -> Result<Arc<Self>> {
        reading.index_with("", &(), progress, |reading, (), progress| {
            Self::new(reading, Job::all(reading)?, true, progress)
        })
    }

    /// The stored grader has seen every job, so a history of only some must not use it.
    pub fn new(reading: &Reading, jobs: Vec<Job>, is_whole: bool, progress: &dyn Progress) -> Result<Self> {
        if jobs.is_empty() {
            return Ok(Self { jobs, is_narrative: false, search: None });
        }
        let prepared = Prepared::new(reading, &jobs, progress)?;
        let stored = if is_whole { stored(reading, prepared.encoder.as_ref())? } else { None };
        // A whole history lacks one only where the last refit failed, or the encoder is another than it had.
        let grader = stored.map_or_else(|| prepared.fit(false, progress), |fitted| Ok(fitted.grader))?;
        let Prepared { inputs, encoder, is_narrative, .. } = prepared;
        let precedents = Precedents::new(&grader, grader.embed_all(&inputs));
        Ok(Self { jobs, is_narrative, search: Some(Search { grader, precedents, encoder }) })
    }

    pub fn find(&self, words: &str, tasks: &[Task<'_>], count: usize) -> Result<Found> {
        let Some(Search { grader, precedents, encoder }) = &self.search else { return Ok(Found::default()) };
        // The same however the words are spelt.
        let text = canonical(words);
        let meaning = encoder.as_ref().map(|encoder| encoder.sentence_vectors(&[&text], &Silent)).transpose()?;
        let input = grades::Job { nodes: nodes(tasks), meaning: meaning.unwrap_or_default().concat(), text };
        let mut close = grader.close(precedents, &input, count.max(WEIGHED));
        close.retain(|neighbour| self.is_narrative || neighbour.similarity >= LEAST_FOR_TICKETS);
        Ok(Found { cheapest: (!close.is_empty()).then(|| grader.cheapest(&input)), close })
    }
}
