//! What is asked of the grader: a job's text, what its table's row says beside it, and people's corrections.

use async_graphql::{InputObject, SimpleObject};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_text::Progress;

use super::history::History;
use super::table::notes_for;
use super::{Candidate, Fact, Grade, Judge, TaskGrade, corrections};
use crate::{Error, Reading, Result};

/// A job's text, with the user's corrections to how it is read.
///
/// `voltage`, `equipment`, `act` and `mode` replace what was read from the task that `task` names, or from the only
/// one. On a ticket of several tasks with none named, they fill that fact where it is missing.
#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, InputObject, PartialEq, Serialize)]
#[serde(default)]
pub struct JobRequest {
    pub text: String,
    /// Such as 220kV, or 220.
    pub voltage: Option<String>,
    /// A name or IRI of the vocabulary.
    pub equipment: Option<String>,
    /// A name or IRI of the vocabulary.
    pub act: Option<String>,
    /// 停电, 不停电, 带电 or 邻近带电, or an English name or IRI of one.
    pub mode: Option<String>,
    /// The task to correct, counted from 1.
    pub task: Option<usize>,
    /// Corrections of any number of tasks. They are applied in order, and before the fields above.
    #[graphql(default)]
    pub corrections: Vec<Correction>,
    /// The trade that does the work, as a plan's 专业 column gives it. It helps to choose between rows.
    pub trade: Option<String>,
    /// A plan's voltage column. It speaks for the tasks that state no voltage.
    pub listed_voltage: Option<String>,
    /// A plan's column for the working mode. It speaks for a ticket of one task that states none.
    pub listed_mode: Option<String>,
}

/// A person's word on one task, in place of what was read from its text.
#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, InputObject, PartialEq, Serialize, SimpleObject)]
#[graphql(input_name = "CorrectionInput")]
#[serde(default)]
pub struct Correction {
    /// Counted from 1.
    pub task: usize,
    pub voltage: Option<String>,
    pub equipment: Option<String>,
    pub act: Option<String>,
    pub mode: Option<String>,
}

impl Correction {
    /// The voltage, equipment, act and mode.
    pub fn facts(&self) -> [&Option<String>; 4] {
        [&self.voltage, &self.equipment, &self.act, &self.mode]
    }

    /// The facts that it gives, on one line.
    pub fn summary(&self) -> String {
        self.facts().into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" · ")
    }
}

impl JobRequest {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The request that a grade answered: its text, and as corrections the facts that the text did not give.
    pub(crate) fn behind(grade: &Grade) -> Self {
        let correction = |(task, number): (&TaskGrade, usize)| {
            let given = |fact| {
                let found = task.understood.iter().find(|it| it.fact == fact && it.text.is_none())?;
                Some(found.term.as_ref().unwrap_or(&found.label).clone())
            };
            let [voltage, equipment, act, mode] = [Fact::Voltage, Fact::Equipment, Fact::Act, Fact::Mode].map(given);
            Correction { task: number, voltage, equipment, act, mode }
        };
        let corrections = grade.tasks.iter().zip(1..).map(correction).filter(|it| !it.summary().is_empty());
        Self { corrections: corrections.collect(), ..Self::new(&grade.text) }
    }
}

/// The level that a candidate row gives its task, once the notes under the table have raised it.
pub(crate) fn level_by_row(reading: &Reading, request: &JobRequest, row: &Candidate) -> Result<String> {
    let tasks = corrections::tasks(reading, request)?;
    let level = reading.scale()?.and_then(|scale| Some((scale, scale.read_cell(&row.level)?)));
    let Some(((scale, level), task)) = level.zip(tasks.get(row.task)) else { return Ok(row.level.clone()) };
    let (raised, _) = notes_for(reading, scale, task, level.rank)?;
    Ok(scale.levels[raised].name.clone())
}

/// [`super::grade`] for many jobs, on all cores. A job that is refused gives the reason, and the others go on.
pub(crate) fn grade_each(
    reading: &Reading,
    requests: &[&JobRequest],
    progress: &dyn Progress,
) -> Result<Vec<Result<Grade, String>>> {
    let history = History::of(reading, progress)?;
    let judge = Judge::new(reading, &history)?;
    progress.stage("grading", requests.len() as u64);
    let grade_one = |request: &&JobRequest| {
        if progress.cancelled() {
            return Err(Error::Cancelled);
        }
        progress.advance(1);
        match corrections::tasks(reading, request).and_then(|tasks| judge.grade(&request.text, tasks)) {
            Err(Error::Invalid(reason)) => Ok(Err(reason)),
            graded => graded.map(Ok),
        }
    };
    requests.par_iter().map(grade_one).collect()
}
