//! The rulings on all the tasks of a job.
//!
//! A plan line says much beside its work: 人工挖孔桩掘进，孔深12米，下井前先送风. Such clauses help to find the work's
//! row, and are not themselves refused for want of one.

use std::ops::Range;

use itertools::Itertools;
use tailboard_reader::{Task, Word};

use super::constraints::Facts;
use super::{GradingTable, Query, Row, Ruling};
use crate::grade::compare::voltage;

/// The least strength of a clause's row for the clause to be work beside the sentence's main work.
const LEAST_FOR_FURTHER_WORK: f32 = 0.4;
/// A clause is a step of the main work if that work's row has this share of the clause's best score.
const WITHIN_MAIN_ROW: f32 = 0.6;
/// A clause is foreign to a table that holds less of it than this.
const FOREIGN: f32 = 0.35;

/// What the other clauses of a sentence are weighed against.
struct MainWork<'t, 'a> {
    task: &'t Task<'a>,
    row: &'t Row,
    /// No clause of the sentence has a row in the severe half of the scale.
    is_mild: bool,
}

impl GradingTable {
    /// The position on the scale that the rules alone give a text, as far as they cover it. 0 is the most severe.
    pub fn floor_of(&self, text: &str) -> Option<usize> {
        self.rule_on_job(text, &mut self.reader.tasks(text)).iter().filter_map(Ruling::rank).min()
    }

    /// A ruling for each task. A text that names a row outright becomes one task.
    pub(in crate::grade) fn rule_on_job(&self, text: &str, tasks: &mut Vec<Task<'_>>) -> Vec<Ruling<'_>> {
        if let Some((whole, ruling)) = self.rule_on_named(text, tasks) {
            *tasks = vec![whole];
            return vec![ruling];
        }
        self.rule_on_tasks(tasks)
    }

    pub(in crate::grade) fn rule_on_tasks(&self, tasks: &[Task<'_>]) -> Vec<Ruling<'_>> {
        let sentences = tasks.chunk_by(|task, next| task.sentence == next.sentence);
        sentences.flat_map(|sentence| self.rule_on_sentence(sentence)).collect()
    }

    fn rule_on_sentence(&self, tasks: &[Task<'_>]) -> Vec<Ruling<'_>> {
        let queries = pieces_of_work(tasks).into_iter().flat_map(|work| queries(tasks, work)).collect_vec();
        let mut rulings = queries.iter().map(|query| self.rule_on(query)).collect_vec();
        let Some((main, row)) = main_work(&queries, &rulings).and_then(|at| Some((at, rulings[at].floor()?.row)))
        else {
            return rulings;
        };
        let is_mild =
            rulings.iter().filter(|ruling| ruling.covered).filter_map(Ruling::rank).all(|rank| self.is_mild(rank));
        let main_work = MainWork { task: &tasks[main], row, is_mild };
        for (at, (query, ruling)) in queries.iter().zip(&mut rulings).enumerate() {
            let stands = match ruling.covered {
                _ if at == main => true,
                true => self.is_further_work(query, ruling, &main_work),
                false => self.may_be_graver(query.task, ruling, &main_work),
            };
            if !stands {
                ruling.set_aside();
            }
        }
        rulings
    }

    /// Whether a clause that has a row is work beside the main work, and not a step of it.
    fn is_further_work(&self, query: &Query<'_, '_>, ruling: &Ruling<'_>, main: &MainWork<'_, '_>) -> bool {
        if ruling.floor().is_some_and(|found| found.row.lists_terms()) {
            return ruling.strength >= LEAST_FOR_FURTHER_WORK;
        }
        let is_step_of_main_work = || {
            let alone = self.rule_on(&Query::alone(query.task)).candidates;
            let best = alone.iter().map(|found| found.score).fold(0.0, f32::max);
            alone.iter().any(|found| std::ptr::eq(main.row, found.row) && found.score >= WITHIN_MAIN_ROW * best)
        };
        !query.task.acts.is_empty()
            && (query.leads && has_own_voltage(query.task)
                || ruling.strength >= LEAST_FOR_FURTHER_WORK && !is_step_of_main_work())
    }

    /// Whether a clause that no row covers could well be the graver part of the job, so that there is no level.
    fn may_be_graver(&self, task: &Task<'_>, ruling: &Ruling<'_>, main: &MainWork<'_, '_>) -> bool {
        let is_high_voltage = voltage(task).is_some_and(|voltage| voltage.kilovolts() >= 1.0);
        if has_own_voltage(task)
            && is_high_voltage
            && !task.acts.is_empty()
            && (main.is_mild || voltage(task) > voltage(main.task))
        {
            return true;
        }
        let phrase = Query::alone(task).phrase(&self.reader.ontology().vocabulary);
        let is_foreign =
            own(task, &task.equipment).any(|word| !word.term.general) || self.matcher.known_share(&phrase) < FOREIGN;
        if main.row.lists_terms() && self.is_mildest(main.row.rank) && (is_foreign || self.has_strange_words(task)) {
            return true;
        }
        let facts = Facts::new(&self.reader, task);
        let is_in_main_row =
            self.wordings_of(main.row).flat_map(|wording| &wording.equipment).any(|iri| facts.has_term(iri));
        main.is_mild
            && is_foreign
            && !is_in_main_row
            && is_separate_work(task)
            && ruling.rank().is_none_or(|rank| rank < main.row.rank)
    }
}

/// A query for each task of one piece of work. Work with a voltage of its own lends no words to what came before it,
/// and takes none, so that adding such a task changes no other.
fn queries<'t, 'a>(tasks: &'t [Task<'a>], work: Range<usize>) -> Vec<Query<'t, 'a>> {
    let before = &tasks[..if has_own_voltage(&tasks[work.start]) { 0 } else { work.start }];
    let after = tasks[work.end..].iter().take_while(|task| !has_own_voltage(task));
    let around = before.iter().chain(after).collect_vec();
    let query = |at: usize| {
        let related = work.clone().filter(|&other| other != at).map(|other| &tasks[other]).collect();
        Query { task: &tasks[at], related, around: around.clone(), leads: at == work.start }
    };
    work.clone().map(query).collect()
}

/// The first task if it has a row, or else the first that clearly has one.
fn main_work(queries: &[Query<'_, '_>], rulings: &[Ruling<'_>]) -> Option<usize> {
    // A later clause with no act is only plant that is mentioned: 151开关配合.
    let is_work = |at: usize| queries[at].leads || !queries[at].task.acts.is_empty() || queries[0].task.acts.is_empty();
    let covered = (0..rulings.len()).filter(|&at| rulings[at].covered && is_work(at));
    covered.min_by_key(|&at| (at > 0, rulings[at].strength < LEAST_FOR_FURTHER_WORK, !queries[at].leads))
}

impl Ruling<'_> {
    /// Makes it a remark on the other work. A rule that lists its terms still holds, as it is no guess.
    fn set_aside(&mut self) {
        self.close.retain(|found| found.row.lists_terms() && found.open.is_empty());
        (self.is_aside, self.covered) = (true, false);
    }
}

/// The runs of tasks that are one piece of work each.
fn pieces_of_work(tasks: &[Task<'_>]) -> Vec<Range<usize>> {
    // What comes before the first act only leads up to it: 主控楼框架柱、梁钢筋绑扎.
    let first_act = tasks.iter().position(|task| own(task, &task.acts).next().is_some()).unwrap_or(0);
    let begins_work = |&at: &usize| {
        let follows_work =
            at > first_act || tasks[..at].iter().any(|task| !task.acts.is_empty() && has_own_voltage(task));
        has_own_voltage(&tasks[at]) && follows_work || at > first_act && is_separate_work(&tasks[at])
    };
    let starts = (0..tasks.len()).filter(begins_work);
    [0].into_iter().chain(starts).chain([tasks.len()]).dedup().tuple_windows().map(|(start, end)| start..end).collect()
}

/// The words that stand in the task's own stretch of the text, or that a person gave it.
fn own<'t, 'a>(task: &'t Task<'a>, words: &'t [Word<'a>]) -> impl Iterator<Item = &'t Word<'a>> {
    words.iter().filter(|word| word.span.is_empty() || task.span.contains(word.span))
}

fn has_own_voltage(task: &Task<'_>) -> bool {
    task.voltages.iter().chain(&task.station).any(|voltage| task.span.contains(voltage.span))
}

/// Whether a task has an act and an object of its own, and does not go on with earlier plant.
fn is_separate_work(task: &Task<'_>) -> bool {
    let has_object =
        own(task, &task.equipment).chain(own(task, &task.places)).next().is_some() || !task.unread.is_empty();
    let has_act = own(task, &task.acts).next().is_some();
    has_act && has_object && !task.is_on_earlier_plant
}
