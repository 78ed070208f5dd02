//! Grading a job: rules set a floor, precedents may raise it, and with neither there is no level.

mod answer;
mod compare;
mod corrections;
mod decide;
mod explain;
mod history;
mod procedures;

use itertools::Itertools;
use tailboard_ontology::ns::term;
use tailboard_ontology::{RuleBook, Scale, Task, Word, read_tasks};
use tailboard_text::{Progress, Span};

pub use self::answer::*;
use self::decide::Verdict;
use self::history::History;
pub use self::procedures::control_measures;
use crate::extract::require_text;
use crate::{Error, Reading, Result};

/// The most tasks that one ticket may hold.
pub const MAX_TASKS: usize = 100;

/// Grades one job by the workspace's rules and graded jobs.
pub fn grade(reading: &Reading, request: &JobRequest, progress: &dyn Progress) -> Result<Grade> {
    let tasks = corrections::tasks(reading, request)?;
    let history = History::of(reading, progress)?;
    Judge::new(reading, &history, progress)?.grade(&request.text, tasks)
}

/// The rules and graded jobs of one reading, ready to grade by.
struct Judge<'a> {
    reading: &'a Reading,
    scale: Option<&'a Scale>,
    rules: Option<RuleBook<'a>>,
    history: &'a History,
    progress: &'a dyn Progress,
}

/// The rules in force in a workspace; none until it has a scale.
fn rule_book(reading: &Reading) -> Result<Option<RuleBook<'_>>> {
    let adopted = reading.workspace.settings().adopt_example_rules;
    Ok(reading.scale()?.map(|scale| RuleBook::new(&reading.ontology, scale, adopted)))
}

impl<'a> Judge<'a> {
    fn new(reading: &'a Reading, history: &'a History, progress: &'a dyn Progress) -> Result<Self> {
        Ok(Self { reading, scale: reading.scale()?, rules: rule_book(reading)?, history, progress })
    }

    fn read(&self, text: &str) -> Result<Vec<Task<'a>>> {
        require_text("job text", text)?;
        Ok(read_tasks(&self.reading.ontology.vocabulary, text))
    }

    fn grade(&self, text: &str, mut tasks: Vec<Task<'a>>) -> Result<Grade> {
        let is_narrative = self.history.is_narrative && !tasks.iter().any(|task| self.ruling(task).floor().is_some());
        if is_narrative {
            tasks = vec![as_one(text, tasks)];
        } else if tasks.len() > MAX_TASKS {
            let count = tasks.len();
            return Err(Error::Invalid(format!("the job text holds {count} tasks; the limit is {MAX_TASKS}")));
        }
        let verdicts: Vec<Verdict<'_>> =
            tasks.iter().map(|task| self.decide(text, task, is_narrative)).try_collect()?;
        Ok(self.explain(text, &tasks, &verdicts))
    }

    /// The floor with the primary equipment dead, and with it in service.
    fn by_mode(&self, tasks: &[Task<'a>]) -> Vec<ModeFloor> {
        let vocabulary = &self.reading.ontology.vocabulary;
        let modes =
            [term::DE_ENERGISED, term::NOT_DE_ENERGISED].into_iter().filter_map(|iri| vocabulary.get(iri.as_str()));
        let floor = |term| {
            let in_mode = |task: &Task<'a>| Task { modes: vec![Word { span: Span::default(), term }], ..task.clone() };
            let floors = tasks.iter().filter_map(|task| self.ruling(&in_mode(task)).floor().cloned());
            let rule = floors.min_by_key(|found| found.level.rank).map(|found| self.cite(&found));
            ModeFloor { mode: term.label.get(self.reading.language).to_owned(), rule }
        };
        modes.map(floor).collect()
    }
}

/// An account of work that is not written as a ticket, taken whole.
fn as_one<'a>(text: &str, tasks: Vec<Task<'a>>) -> Task<'a> {
    let mut whole = Task { span: Span::of(text), sentence: Span::of(text), ..Task::default() };
    for task in tasks {
        whole.equipment.extend(task.equipment);
        whole.acts.extend(task.acts);
        whole.modes.extend(task.modes);
        whole.places.extend(task.places);
        whole.voltages.extend(task.voltages);
    }
    whole
}
