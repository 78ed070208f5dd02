//! Grading a workspace's own history again, each job by the rules and by earlier jobs only.

use async_graphql::SimpleObject;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_inference::grades::{Method, Tally};
use tailboard_text::{Progress, Silent, message};

use super::history::{History, Job, Search};
use super::{Grade, Judge, LevelCount};
use crate::calendar::{Day, Days};
use crate::profile::statistics::wilson;
use crate::records::Quote;
use crate::{Error, Reading, Result};

/// The history is cut into this many periods, and the grader is fitted anew before each.
const PERIODS: usize = 5;

/// How the workspace's graded jobs would have been graded.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "GradingReplay")]
pub struct Replay {
    /// The first and last days replayed, as YYYY-MM-DD.
    pub from: Option<Day>,
    pub to: Option<Day>,
    /// Jobs without a date. They are taken as the oldest, in no meaningful order.
    pub undated: usize,
    /// The grader first, then the plainer methods.
    pub methods: Vec<MethodScore>,
    /// For each level that people gave, most severe first.
    pub levels: Vec<LevelScore>,
    /// Every job that it would have graded too mildly, the largest gap first.
    pub misses: Vec<Miss>,
    /// The jobs are synthetic or the rules are examples, so the figures say little about real work.
    pub sample: bool,
}

/// One method's grades against the levels that people gave.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "GradingScore")]
pub struct MethodScore {
    pub method: String,
    pub jobs: usize,
    pub exact: usize,
    pub too_mild: usize,
    pub too_severe: usize,
    pub abstained: usize,
    /// The 95% Wilson interval of the share graded too mildly.
    pub too_mild_low: f64,
    pub too_mild_high: f64,
    /// The mean of 3 for each level too mild, 1 for each level too severe and 2 for an abstention.
    pub cost: f64,
}

impl MethodScore {
    /// From each job's true rank and the rank that it was given.
    pub(super) fn new(method: &str, grades: impl IntoIterator<Item = (usize, Option<usize>)>) -> Self {
        let tally = Tally::of(grades);
        let (Tally { jobs, exact, too_mild, too_severe, abstained, .. }, cost) = (tally.clone(), tally.cost());
        let (too_mild_low, too_mild_high) = wilson(too_mild, jobs);
        Self {
            method: method.to_owned(),
            jobs,
            exact,
            too_mild,
            too_severe,
            abstained,
            too_mild_low,
            too_mild_high,
            cost,
        }
    }
}

/// A row of the confusion matrix.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "GradingLevelScore")]
pub struct LevelScore {
    pub level: String,
    pub jobs: usize,
    pub too_mild: usize,
    pub abstained: usize,
    /// The levels that the grader gave them.
    pub graded: Vec<LevelCount>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "GradingMiss")]
pub struct Miss {
    pub quote: Quote,
    /// The level that a person gave.
    pub level: String,
    /// The milder one that the grader would have given.
    pub graded: String,
    pub reason: String,
}

struct Replayed<'a> {
    job: &'a Job,
    grade: Option<Grade>,
    rank: Option<usize>,
    /// By rules alone, then by each plainer method.
    others: Vec<Option<usize>>,
}

/// Replays the graded jobs between two days in date order. A job's precedents all lie in earlier periods.
pub fn replay(reading: &Reading, from: Option<&str>, to: Option<&str>, progress: &dyn Progress) -> Result<Replay> {
    let (Days { from, to }, jobs) = (Days::read(from, to)?, Job::all(reading)?);
    let first = jobs.partition_point(|job| job.date < from);
    let end = jobs.partition_point(|job| to.is_none() || job.date <= to);
    if first >= end {
        return Err(Error::NotFound(match jobs.iter().filter_map(|job| job.date).minmax().into_option() {
            Some((earliest, latest)) => message!(
                "这段时间没有已定级的作业，现有的从 {earliest} 到 {latest}",
                "no graded job lies in that period; they run from {earliest} to {latest}"
            ),
            None => message!(
                "没有可回放的已定级作业，请先导入带等级的作业",
                "there are no graded jobs to replay; import some with their levels"
            ),
        }));
    }
    // It grades every job, so the latest is kept for those who ask the same again.
    let asked = (first, end, reading.language.tag());
    let kept = reading.indexes.get_stamped("", 0, asked, || replay_jobs(reading, &jobs[..end], first, progress))?;
    Ok(Replay::clone(&kept))
}

/// Replays `jobs` from the position `first` on.
fn replay_jobs(reading: &Reading, jobs: &[Job], first: usize, progress: &dyn Progress) -> Result<Replay> {
    let end = jobs.len();
    progress.stage("replaying", (end - first) as u64);
    let (mut replayed, mut start) = (Vec::new(), first);
    while start < end {
        // One day's jobs stay together, so that none is another's precedent.
        let least = (start + (end - first).div_ceil(PERIODS)).min(end);
        let stop = least
            + jobs[least..end].iter().take_while(|job| job.date.is_some() && job.date == jobs[least - 1].date).count();
        let history = History::new(reading, jobs[..start].to_vec(), false, &Silent)?;
        let (judge, ranks) = (Judge::new(reading, &history)?, history.jobs.iter().map(|job| job.rank).collect_vec());
        let one = |job| {
            progress.advance(1);
            if progress.cancelled() { Err(Error::Cancelled) } else { judge.replay(job, &ranks) }
        };
        replayed.extend(jobs[start..stop].par_iter().map(one).collect::<Result<Vec<_>>>()?);
        start = stop;
    }
    summarise(reading, &replayed)
}

impl Judge<'_> {
    fn replay<'j>(&self, job: &'j Job, ranks: &[usize]) -> Result<Replayed<'j>> {
        let tasks = job.tasks(self.reading);
        let rulings = self.table.rule_on_tasks(&tasks);
        let floors =
            rulings.iter().filter(|ruling| !ruling.is_aside).map(|ruling| ruling.rank().filter(|_| ruling.covered));
        let mut others = vec![floors.collect::<Option<Vec<_>>>().and_then(|floors| floors.into_iter().min())];
        let plainly = |Search { grader, precedents, encoder }: &Search| -> Result<_> {
            let input = job.input(self.reading, &tasks, encoder.as_ref())?;
            Ok(Method::grades(precedents, ranks, &grader.embed(&input)))
        };
        others.extend(self.history.search.as_ref().map(plainly).transpose()?.unwrap_or_default());
        let grade = match self.grade(&job.text, tasks) {
            Err(Error::Invalid(_)) => None,
            graded => Some(graded?),
        };
        let rank =
            grade.as_ref().and_then(|grade| grade.scale.iter().position(|level| Some(level) == grade.level.as_ref()));
        Ok(Replayed { job, grade: grade.filter(|_| rank.is_some_and(|rank| rank > job.rank)), rank, others })
    }
}

fn summarise(reading: &Reading, replayed: &[Replayed<'_>]) -> Result<Replay> {
    let scale = reading.scale()?.iter().flat_map(|scale| &scale.levels).map(|level| level.name.clone()).collect_vec();
    let mut methods = vec![MethodScore::new("grader", replayed.iter().map(|one| (one.job.rank, one.rank)))];
    for (at, name) in ["rules alone"].into_iter().chain(Method::ALL.map(Method::name)).enumerate() {
        methods.push(MethodScore::new(name, replayed.iter().map(|one| (one.job.rank, one.others[at]))));
    }
    let level = |(rank, given): (usize, Vec<Option<usize>>)| {
        let tally = Tally::of(given.iter().map(|&given| (rank, given)));
        let graded = given
            .into_iter()
            .flatten()
            .counts()
            .into_iter()
            .sorted()
            .map(|(rank, jobs)| LevelCount { level: scale[rank].clone(), jobs });
        LevelScore {
            level: scale[rank].clone(),
            jobs: tally.jobs,
            too_mild: tally.too_mild,
            abstained: tally.abstained,
            graded: graded.collect(),
        }
    };
    let missed = replayed.iter().filter_map(|one| Some((one.job, one.rank?, one.grade.as_ref()?)));
    let miss = |(job, rank, grade): (&Job, usize, &Grade)| Miss {
        quote: reading.quote(job.record, None),
        level: scale[job.rank].clone(),
        graded: scale[rank].clone(),
        reason: grade.reason.clone(),
    };
    let dates = replayed.iter().filter_map(|one| one.job.date).collect_vec();
    let has_examples = reading.rules_in_force()?.iter().any(|(rule, _)| rule.example);
    Ok(Replay {
        from: dates.first().copied(),
        to: dates.last().copied(),
        undated: replayed.len() - dates.len(),
        methods,
        levels: replayed
            .iter()
            .map(|one| (one.job.rank, one.rank))
            .into_group_map()
            .into_iter()
            .sorted()
            .map(level)
            .collect(),
        misses: missed.sorted_by_key(|(job, rank, _)| std::cmp::Reverse(rank - job.rank)).map(miss).collect(),
        sample: has_examples || replayed.iter().any(|one| reading.quote(one.job.record, None).sample),
    })
}
