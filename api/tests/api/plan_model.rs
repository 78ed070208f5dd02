//! Random uploads, overrulings, reviews and rules imports, beside a plain model of the level in force.
//!
//! The server's tests and the command line's share this file, each with its own [`Interface`].

use std::collections::BTreeMap;

use tailboard_safety::records::digest;

pub const LEVELS: [&str; 5] = ["I", "II", "III", "IV", "V"];
const WORKS: [&str; 2] = ["母差保护更换", "主变检修"];
/// Each job has a station of its own, and does the work `WORKS[position % 2]`.
const STATIONS: [&str; 3] = ["甲站", "乙站", "丙站"];
const ACCOUNTS: [&str; 2] = ["a", "b"];

/// Seeded choices.
struct Dice(String);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = digest(&self.0);
        usize::from_str_radix(&self.0[..6], 16).unwrap() % count
    }
}

/// A level that somebody gave. Levels are ranks here: 0 is the most severe.
struct Given {
    id: u64,
    level: usize,
    author: usize,
    /// The table's level when it came into force; none while it waits.
    against: Option<usize>,
}

/// The plain model: a table, a plan, and for each job the levels that were neither refused nor withdrawn.
#[derive(Default)]
struct Model {
    table: [usize; 2],
    planned: Vec<usize>,
    given: [Vec<Given>; 3],
}

impl Model {
    /// The position of the given level that stands.
    fn standing(&self, job: usize) -> Option<usize> {
        let assessed = self.table[job % 2];
        self.given[job].iter().rposition(|it| it.against.is_some_and(|then| it.level <= assessed || then <= assessed))
    }

    fn level(&self, job: usize) -> usize {
        self.standing(job).map_or(self.table[job % 2], |at| self.given[job][at].level)
    }

    /// Whatever was given after the level that stands awaits a second account.
    fn awaiting(&self) -> Vec<u64> {
        let of_job = |job: usize| &self.given[job][self.standing(job).map_or(0, |at| at + 1)..];
        let mut ids: Vec<_> = (0..STATIONS.len()).flat_map(of_job).map(|given| given.id).collect();
        ids.sort_by_key(|&id| std::cmp::Reverse(id));
        ids
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Review {
    Confirm,
    Refuse,
    Withdraw,
}

/// One way to use the product.
pub trait Interface {
    /// Replaces the grading table with this CSV, on the scale [`LEVELS`].
    fn import_rules(&self, table: &str);
    /// Stores this CSV as a plan. Gives the plan's id and its jobs' ids, in the file's order.
    fn upload(&self, plan: &str, revises: Option<u64>) -> (u64, Vec<String>);
    /// Gives the overruling's id.
    fn overrule(&self, account: &str, job: &str, level: &str, reason: &str) -> u64;
    /// Tells whether it was allowed.
    fn review(&self, account: &str, overruling: u64, review: Review) -> bool;
    /// The level of each of the plan's jobs, by the job's id.
    fn levels(&self, plan: u64) -> BTreeMap<String, String>;
    /// The ids of the overrulings that await a second account, the latest first.
    fn awaiting(&self) -> Vec<u64>;
    /// One job's level in each other place that shows it.
    fn shown(&self, plan: u64, job: &str, station: &str) -> Vec<String>;
}

struct Run<'a> {
    product: &'a dyn Interface,
    dice: Dice,
    model: Model,
    plan: Option<u64>,
    ids: BTreeMap<usize, String>,
}

impl Run<'_> {
    fn import_rules(&mut self) {
        self.model.table = [self.dice.below(5), self.dice.below(5)];
        let rows: String =
            WORKS.iter().zip(self.model.table).map(|(work, at)| format!("{work},{}\n", LEVELS[at])).collect();
        self.product.import_rules(&format!("作业内容,风险等级\n{rows}"));
    }

    /// Two or three of the jobs, in any order.
    fn upload(&mut self) {
        let first = self.dice.below(3);
        self.model.planned = (0..2 + self.dice.below(2)).map(|at| (first + at) % 3).collect();
        let rows: String =
            self.model.planned.iter().map(|&job| format!("{},{},V\n", WORKS[job % 2], STATIONS[job])).collect();
        let (plan, ids) = self.product.upload(&format!("作业内容,变电站,作业风险等级\n{rows}"), self.plan);
        self.plan = Some(plan);
        for (&job, id) in self.model.planned.iter().zip(ids) {
            assert_eq!(self.ids.entry(job).or_insert_with(|| id.clone()), &id);
        }
    }

    fn overrule(&mut self, job: usize, by: usize, step: usize) {
        let level = self.dice.below(5);
        let id = self.product.overrule(ACCOUNTS[by], &self.ids[&job], LEVELS[level], &format!("step {step}"));
        let against = (level <= self.model.level(job)).then_some(self.model.table[job % 2]);
        self.model.given[job].push(Given { id, level, author: by, against });
    }

    /// Confirms, refuses or withdraws one of a job's last two overrulings, which must work just when the model says so.
    fn review(&mut self, job: usize, by: usize) {
        let Some(at) = self.model.given[job].len().checked_sub(1 + self.dice.below(2)) else { return };
        let (standing, before) = (self.model.standing(job), self.model.level(job));
        let mut given = self.model.given[job].remove(at);
        let (waits, is_own) = (Some(at) > standing, given.author == by);
        let review = [Review::Refuse, Review::Withdraw, Review::Confirm, Review::Confirm][self.dice.below(4)];
        let allowed = match review {
            Review::Refuse => waits,
            Review::Withdraw => Some(at) >= standing && (is_own || self.model.level(job) <= before),
            Review::Confirm => waits && !is_own,
        };
        assert_eq!(self.product.review(ACCOUNTS[by], given.id, review), allowed, "{review:?} {}", given.id);
        if allowed && review == Review::Confirm {
            given.against = Some(self.model.table[job % 2]);
        }
        if !allowed || review == Review::Confirm {
            self.model.given[job].insert(at, given);
        }
    }

    /// Compares the whole plan and what awaits confirmation, and every place that shows one job.
    fn compare(&self, job: usize, step: usize) {
        let (plan, level) = (self.plan.unwrap(), |job| LEVELS[self.model.level(job)].to_owned());
        let levels = self.model.planned.iter().map(|&job| (self.ids[&job].clone(), level(job))).collect();
        assert_eq!(self.product.levels(plan), levels, "step {step}");
        assert_eq!(self.product.awaiting(), self.model.awaiting(), "step {step}");
        let shown = self.product.shown(plan, &self.ids[&job], STATIONS[job]);
        assert!(shown.iter().all(|it| *it == level(job)), "step {step}: {shown:?}, not {}", level(job));
    }
}

/// Takes so many random steps, and compares the product with the model after every `compare_every` of them.
pub fn run(product: &dyn Interface, seed: &str, steps: usize, compare_every: usize) {
    let mut run = Run { product, dice: Dice(seed.into()), model: Model::default(), plan: None, ids: BTreeMap::new() };
    run.import_rules();
    run.upload();
    for step in 1..=steps {
        let (job, by) = (run.model.planned[run.dice.below(run.model.planned.len())], run.dice.below(2));
        match run.dice.below(12) {
            0 => run.import_rules(),
            1 => run.upload(),
            2..=5 => run.overrule(job, by, step),
            _ => run.review(job, by),
        }
        if step % compare_every == 0 {
            run.compare(if run.model.planned.contains(&job) { job } else { run.model.planned[0] }, step);
        }
    }
}
