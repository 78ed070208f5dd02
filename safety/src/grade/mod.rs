//! Grading a job: the table's rows set a floor, precedents may raise it, and with neither there is no level.

mod answer;
mod compare;
mod corrections;
mod decide;
mod explain;
mod history;
mod involved;
mod moves;
mod operations;
mod procedures;
mod replay;
mod request;
mod rules;
mod similar;
pub mod standalone;
mod stated_links;
mod table;
mod unknown_words;
pub(crate) mod wordings;

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use tailboard_ontology::ns::term;
use tailboard_ontology::{GradingRule, Level, Scale};
use tailboard_reader::{Task, Word};
use tailboard_text::{Language, Progress, Span, message};

pub use self::answer::*;
pub(crate) use self::compare::voltage;
pub(crate) use self::corrections::tasks as tasks_of;
use self::decide::Verdict;
use self::history::History;
pub(crate) use self::history::{forget_fit, refit_after_import};
pub use self::history::{refit, refit_if_lost};
pub use self::involved::*;
pub(crate) use self::moves::grade_moves;
pub(crate) use self::procedures::measures_for;
pub use self::replay::*;
pub use self::request::*;
pub use self::rules::*;
pub use self::similar::*;
pub use self::table::GradingTable;
use self::table::Ruling;
use crate::{Error, Reading, Result};

/// The most tasks that one ticket may hold.
pub const MAX_TASKS: usize = 100;

/// Grades one job by the workspace's rules and graded jobs.
pub fn grade(reading: &Reading, request: &JobRequest, progress: &dyn Progress) -> Result<Grade> {
    grade_tasks(reading, &request.text, tasks_of(reading, request)?, progress)
}

/// [`grade`] for a text that has been read already.
pub(crate) fn grade_tasks<'a>(
    reading: &'a Reading,
    text: &str,
    tasks: Vec<Task<'a>>,
    progress: &dyn Progress,
) -> Result<Grade> {
    let history = History::of(reading, progress)?;
    Judge::new(reading, &history)?.grade(text, tasks)
}

/// The rules and graded jobs of one reading, ready to grade by.
struct Judge<'a> {
    reading: &'a Reading,
    scale: Option<&'a Scale>,
    table: Arc<GradingTable>,
    history: &'a History,
}

/// The level of the workspace's scale that a user names.
pub(crate) fn level_named<'a>(reading: &'a Reading, name: &str) -> Result<&'a Level> {
    let scale = reading.scale()?.ok_or_else(|| {
        Error::Invalid(message!(
            "还没有风险等级，请先导入定级规则或已定级作业",
            "the workspace has no levels yet; import rules or graded jobs"
        ))
    })?;
    let levels = || scale.levels.iter().map(|level| &level.name).join(", ");
    scale.read_cell(name).ok_or_else(|| {
        Error::Invalid(message!("{name} 不是 {} 中的等级", "{name} is not one of the levels {}", levels()))
    })
}

fn cite(rule: &GradingRule, level: &Level, language: Language) -> RuleCitation {
    RuleCitation {
        id: rule.iri.clone(),
        code: rule.code.clone(),
        text: rule.label.get(language).to_owned(),
        level: level.name.clone(),
        version: rule.version(),
        example: rule.example,
        origin: rule.origin.clone(),
    }
}

impl<'a> Judge<'a> {
    fn new(reading: &'a Reading, history: &'a History) -> Result<Self> {
        Ok(Self { reading, scale: reading.scale()?, table: GradingTable::of(reading)?, history })
    }

    fn grade(&self, text: &str, mut tasks: Vec<Task<'a>>) -> Result<Grade> {
        if tasks.len() > MAX_TASKS && !self.history.is_narrative {
            let count = tasks.len();
            return Err(Error::Invalid(message!(
                "作业内容有 {count} 项工作，上限是 {MAX_TASKS} 项",
                "the job text holds {count} tasks; the limit is {MAX_TASKS}"
            )));
        }
        let mut rulings = if tasks.len() > MAX_TASKS { Vec::new() } else { self.table.rule_on_job(text, &mut tasks) };
        let is_narrative = self.history.is_narrative && !rulings.iter().any(|ruling| ruling.covered);
        if is_narrative {
            (tasks, rulings) = (vec![Task::merged(text, &tasks)], vec![Ruling::default()]);
        }
        // Each task runs the encoder once.
        let decide = |(task, ruling)| self.decide(text, task, ruling, is_narrative);
        let verdicts: Vec<Verdict<'_>> = tasks.par_iter().zip(rulings).map(decide).collect::<Result<_>>()?;
        Ok(self.explain(text, &tasks, &verdicts))
    }

    /// The floor with the primary equipment dead, and with it in service.
    fn by_mode(&self, tasks: &[Task<'a>]) -> Vec<ModeFloor> {
        let vocabulary = &self.reading.ontology.vocabulary;
        let modes =
            [term::DE_ENERGISED, term::NOT_DE_ENERGISED].into_iter().filter_map(|iri| vocabulary.get(iri.as_str()));
        let floor = |term| {
            let in_mode = |task: &Task<'a>| Task { modes: vec![Word { span: Span::default(), term }], ..task.clone() };
            let rulings = self.table.rule_on_tasks(&tasks.iter().map(in_mode).collect_vec());
            let floors = rulings.iter().filter_map(Ruling::floor);
            let rule = floors.min_by_key(|found| found.row.rank).map(|found| self.cite(found));
            ModeFloor { mode: term.label.get(self.reading.language).to_owned(), rule }
        };
        modes.map(floor).collect()
    }
}
