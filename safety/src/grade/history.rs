//! The graded jobs of the workspace's scale, ready to be searched.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_ontology::{Task, Vocabulary, read_tasks};
use tailboard_text::{Progress, Span, Voltage, VoltageMention, fold};

use crate::records::RecordKind;
use crate::{Reading, Result};

/// A job that a person graded.
#[derive(Clone)]
pub(super) struct Job {
    pub record: TermId,
    pub text: String,
    pub rank: usize,
    pub voltage: Option<Voltage>,
}

impl Job {
    /// Gives the voltage of its row to the tasks that state none.
    pub fn lend_voltage(&self, tasks: &mut [Task<'_>]) {
        for task in tasks.iter_mut().filter(|task| task.voltages.is_empty()) {
            task.voltages
                .extend(self.voltage.map(|voltage| VoltageMention { span: Span::default(), range: voltage.into() }));
        }
    }
}

pub(super) struct Neighbour {
    pub job: usize,
    pub similarity: f32,
    pub text: f32,
    pub structure: Option<f32>,
}

pub(super) struct Found {
    pub close: Vec<Neighbour>,
    pub cheapest: Option<usize>,
}

pub(super) struct History {
    pub jobs: Vec<Job>,
    /// Most of the jobs are not written as tickets of known equipment and acts.
    pub is_narrative: bool,
    sets: Vec<[FxHashSet<String>; 2]>,
}

fn sets(vocabulary: &Vocabulary, text: &str, tasks: &[Task<'_>]) -> [FxHashSet<String>; 2] {
    let folded = fold(text);
    let words = folded.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned);
    let pairs = folded.chars().filter(|c| !c.is_ascii()).tuple_windows().map(|(a, b)| format!("{a}{b}"));
    let terms = tasks.iter().flat_map(Task::words).flat_map(|word| vocabulary.ancestors(&word.term.iri));
    [words.chain(pairs).collect(), terms.map(|term| term.iri.clone()).collect()]
}

impl History {
    pub fn of(reading: &Reading, _: &dyn Progress) -> Result<Arc<Self>> {
        reading.cached("", || {
            let (scale, vocabulary) = (reading.scale()?, &reading.ontology.vocabulary);
            let job = |record| {
                let level = reading.value(record, tb::LEVEL)?;
                let rank = scale?.levels.iter().position(|known| known.iri == level)?;
                Some(Job {
                    record,
                    text: reading.value(record, tb::TEXT)?.to_owned(),
                    rank,
                    voltage: reading.voltage(record),
                })
            };
            let jobs: Vec<Job> = reading.records(RecordKind::Job).into_iter().filter_map(job).collect();
            let tickets: Vec<_> = jobs.iter().map(|job| read_tasks(vocabulary, &job.text)).collect();
            let understood = |task: &&Task<'_>| !task.acts.is_empty() && !task.equipment.is_empty();
            let is_narrative =
                2 * tickets.iter().flatten().filter(understood).count() < tickets.iter().flatten().count();
            let sets = jobs.iter().zip(&tickets).map(|(job, tasks)| sets(vocabulary, &job.text, tasks)).collect();
            Ok(Self { jobs, is_narrative, sets })
        })
    }

    pub fn find(&self, reading: &Reading, words: &str, task: &Task<'_>, _: bool, _: &dyn Progress) -> Result<Found> {
        let own = sets(&reading.ontology.vocabulary, words, std::slice::from_ref(task));
        let neighbour = |(job, theirs): (usize, &[FxHashSet<String>; 2])| {
            let [text, structure] = [0, 1].map(|part| {
                let size = own[part].len() * theirs[part].len();
                (size > 0).then(|| own[part].intersection(&theirs[part]).count() as f32 / (size as f32).sqrt())
            });
            let text = text.unwrap_or_default();
            Neighbour {
                job,
                similarity: structure.map_or(text, |structure| 0.7 * text + 0.3 * structure),
                text,
                structure,
            }
        };
        let least = if self.is_narrative { 0.1 } else { 0.45 };
        let close = self.sets.iter().enumerate().map(neighbour).filter(|found| found.similarity >= least);
        let close = close.k_largest_by(20, |a, b| a.similarity.total_cmp(&b.similarity)).collect_vec();
        let cheapest = close.iter().take(5).map(|found| self.jobs[found.job].rank).min();
        Ok(Found { close, cheapest })
    }
}
