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
use crate::records::{RecordKind, digest};
use crate::vectors::model_name;
use crate::{Actor, Reading, Result, Workspace};

/// The side table of the fitted grader. Its key is the format's version; one of another format is fitted anew.
const TABLE: &str = "grader";
const KEY: &[u8] = b"1";
/// Up to this many jobs, a grader that is out of date is fitted again on the spot.
const REFIT_AT_ONCE: usize = 2_000;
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
    pub date: Option<String>,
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
                date: reading.value(record, tb::DATE).map(str::to_owned),
                voltage: reading.voltage(record),
            })
        };
        let mut jobs = reading.records(RecordKind::Job).into_iter().filter_map(job).collect_vec();
        // By content, so that the same jobs give the same grader in any workspace.
        jobs.sort_by_cached_key(|job| (job.date.clone(), digest(&job.text), job.rank));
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
    encoder: Option<Arc<Encoder>>,
    is_narrative: bool,
}

impl<'a> Prepared<'a> {
    fn new(reading: &'a Reading, jobs: &'a [Job], progress: &dyn Progress) -> Result<Self> {
        let encoder = encoder(reading, jobs, progress)?;
        let input = |job: &Job| {
            let tasks = job.tasks(reading);
            let is_plain =
                |task: &&Task<'_>| !task.acts.is_empty() && !task.equipment.is_empty() && task.unread.len() < 3;
            let input = job.input(reading, &tasks, encoder.as_deref())?;
            Ok((input, 2 * tasks.iter().filter(is_plain).count() >= tasks.len()))
        };
        let (inputs, is_ticket): (Vec<_>, Vec<bool>) =
            jobs.par_iter().map(input).collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let is_narrative = 3 * is_ticket.iter().filter(|&&is_ticket| is_ticket).count() < jobs.len();
        Ok(Self { reading, jobs, inputs, encoder, is_narrative })
    }

    fn digests(&self) -> Result<(String, String)> {
        let reading = self.reading;
        let setting = format!(
            "{:?} {:?}",
            reading.scale()?.map(|scale| (&scale.iri, scale.levels.len())),
            self.encoder.as_deref().map(model_name)
        );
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
        Ok((digest(&setting), digest(&jobs.chain(rules).chain(facts).join("\n"))))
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

    /// The stored grader, if it is up to date or too slow to replace and still of use.
    fn stored(&self) -> Result<Option<(Grader, bool)>> {
        let Some(bytes) = self.reading.snapshot.get(TABLE, KEY)? else { return Ok(None) };
        let (setting, sources) = self.digests()?;
        let fitted = postcard::from_bytes::<Fitted>(&bytes).ok().filter(|fitted| fitted.setting == setting);
        Ok(fitted.map(|fitted| (fitted.grader, fitted.sources == sources)))
    }
}

/// Whether the stored jobs were imported with the models, judged by a sample of them.
pub(super) fn uses_models(reading: &Reading) -> Result<bool> {
    struct UsesModels(bool);
    let judge = || {
        let jobs = reading.records(RecordKind::Job);
        let sample = jobs.iter().step_by(jobs.len() / 50 + 1).filter_map(|&job| reading.value(job, tb::TEXT));
        sample.map(|text| reading.has_vector(text)).process_results(|mut held| UsesModels(held.any(|held| held)))
    };
    Ok(reading.cached("", judge)?.0)
}

/// The encoder, if the jobs were imported with one. Without it they are compared by n-grams and structure.
fn encoder(reading: &Reading, jobs: &[Job], progress: &dyn Progress) -> Result<Option<Arc<Encoder>>> {
    if !uses_models(reading)? {
        return Ok(None);
    }
    let sample = jobs.iter().step_by(jobs.len() / 50 + 1).map(|job| job.text.as_str());
    let loaded = reading.workspace.encoder(Language::of(sample), progress);
    Ok(loaded.inspect_err(|error| progress.note(&format!("precedents are compared without the encoder: {error}"))).ok())
}

/// Drops the stored grader, which holds words of the jobs that it was fitted to.
pub(crate) fn forget_fit(edit: &mut crate::commit::Edit<'_>) {
    edit.delete(TABLE, KEY);
}

/// Fits the GCN, α and the clusters to the workspace's graded jobs and stores them, unless they are up to date.
///
/// Grades are right without this, and later jobs are found without it; it spares each process the fitting.
pub fn refit(workspace: &Workspace, actor: &Actor, progress: &dyn Progress) -> Result<()> {
    let reading = workspace.read(actor)?;
    let jobs = Job::all(&reading)?;
    let prepared = Prepared::new(&reading, &jobs, progress)?;
    if jobs.is_empty() || prepared.stored()?.is_some_and(|(_, is_current)| is_current) {
        return Ok(());
    }
    let (setting, sources) = prepared.digests()?;
    let fitted =
        postcard::to_stdvec(&Fitted { setting, sources, grader: prepared.fit(true, progress)? }).expect("plain data");
    workspace.commit(actor, "fit the grader", |edit| {
        edit.put(TABLE, KEY, &fitted);
        Ok(())
    })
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
    pub encoder: Option<Arc<Encoder>>,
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
        reading.cached("", || Self::new(reading, Job::all(reading)?, true, progress))
    }

    /// The stored grader has seen every job, so a history of only some must not use it.
    pub fn new(reading: &Reading, jobs: Vec<Job>, is_whole: bool, progress: &dyn Progress) -> Result<Self> {
        if jobs.is_empty() {
            return Ok(Self { jobs, is_narrative: false, search: None });
        }
        let prepared = Prepared::new(reading, &jobs, progress)?;
        let stored = if is_whole { prepared.stored()? } else { None };
        let grader = match stored {
            Some((grader, is_current)) if is_current || jobs.len() > REFIT_AT_ONCE => grader,
            _ => prepared.fit(false, progress)?,
        };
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
