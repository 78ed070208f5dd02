//! The rulings on all the tasks of a job.
//!
//! A plan line says much beside its work: 人工挖孔桩掘进，孔深12米，下井前先送风. Such clauses help to find the work's
//! row, and are not themselves refused for want of one.

use std::ops::Range;

use itertools::Itertools;
use tailboard_ontology::Kind;
use tailboard_reader::{Task, Word};

use super::{GradingTable, Query, Ruling, k};
use crate::grade::compare::voltage;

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
        let mut rulings = Vec::new();
        let works = pieces_of_work(tasks);
        for work in &works {
            let stands_alone = has_own_voltage(&tasks[work.start]);
            let next_alone = (work.end..tasks.len()).find(|&at| has_own_voltage(&tasks[at])).unwrap_or(tasks.len());
            let around = tasks[..if stands_alone { 0 } else { work.start }].iter().chain(&tasks[work.end..next_alone]);
            for at in work.clone() {
                let related = work.clone().filter(|&other| other != at).map(|other| &tasks[other]).collect();
                let query =
                    Query { task: &tasks[at], related, around: around.clone().collect(), leads: at == work.start };
                rulings.push(self.rule_on(&query));
            }
        }
        let is_weighty = |ruling: &Ruling<'_>| ruling.covered && ruling.strength >= k("SECOND", 0.4);
        let leaders = || works.iter().map(|work| work.start);
        let first = Some(0).filter(|_| rulings[0].covered && rulings[0].strength >= k("FIRST", 0.0));
        let main = first.or_else(|| leaders().chain(0..tasks.len()).find(|&at| is_weighty(&rulings[at])));
        let Some(main) = main.or_else(|| rulings.iter().position(|ruling| ruling.covered)) else { return rulings };
        let main_row = rulings[main].floor().map(|found| found.row);
        let is_mild =
            rulings.iter().filter(|ruling| ruling.covered).filter_map(Ruling::rank).all(|rank| self.is_mild(rank));
        for (at, (task, ruling)) in tasks.iter().zip(&mut rulings).enumerate().filter(|(at, _)| *at != main) {
            let is_own_work = has_own_voltage(task) && !task.acts.is_empty();
            let stays = if ruling.covered {
                let alone = self.rule_on(&Query::alone(task)).candidates;
                let best = alone.iter().map(|found| found.score).fold(0.0, f32::max);
                let is_main_work = alone.iter().any(|found| {
                    main_row.is_some_and(|row| std::ptr::eq(row, found.row) && !row.lists_terms())
                        && found.score >= k("ABSORB", 0.6) * best
                });
                let least = if is_separate_work(task) { k("SEPARATE", 0.4) } else { k("SECOND", 0.4) };
                let is_by_terms = ruling.floor().is_some_and(|found| found.row.lists_terms());
                let names_work = is_by_terms || !task.acts.is_empty() || k("ACTLESS", 0.0) > 0.5;
                is_own_work && (is_by_terms || works.iter().any(|work| work.start == at))
                    || names_work && ruling.strength >= least && !is_main_work
            } else {
                // Work that no row covers could well be the graver part of the job.
                let is_beside_the_mildest_rule =
                    main_row.is_some_and(|row| row.lists_terms() && row.rank + 1 == self.levels);
                is_beside_the_mildest_rule && (self.is_foreign(task) || self.has_strange_words(task))
                    || is_own_work && (is_mild || voltage(task) > voltage(&tasks[main]))
                    || is_mild
                        && is_separate_work(task)
                        && self.is_foreign(task)
                        && ruling.rank().is_none_or(|rank| Some(rank) < main_row.map(|row| row.rank))
            };
            if !stays {
                ruling.set_aside();
            }
        }
        rulings
    }

    /// Whether a task is done to plant of the vocabulary, or to something that the table has never heard of.
    fn is_foreign(&self, task: &Task<'_>) -> bool {
        own(task, &task.equipment).any(|word| !word.term.general)
            || self.matcher.known_share(&Query::alone(task).phrase(&self.reader)) < k("FOREIGN", 0.35)
    }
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
        has_own_voltage(&tasks[at])
            && tasks[..at].iter().any(|task| !task.acts.is_empty() && has_own_voltage(task) || at > first_act)
            || at > first_act && is_separate_work(&tasks[at])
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
    let has_act = own(task, &task.acts).any(|word| word.term.kind == Kind::Act);
    has_act && has_object && !task.is_on_earlier_plant
}
