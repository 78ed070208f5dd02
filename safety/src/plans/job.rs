//! A job with an identity: a row of a stored plan, or a job on which somebody made a decision.

use async_graphql::{Enum, SimpleObject};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_text::{Language, Silent, message};

use super::assess::Assessor;
use super::{Overruling, OverrulingKind, OverrulingState, awaiting, load, save, standing};
use crate::calendar::Day;
use crate::commit::Edit;
use crate::grade::{Grade, JobRequest};
use crate::{Actor, Error, Reading, Result, calendar};

/// The side table of jobs, as JSON by id.
const TABLE: &str = "jobs";

/// What tells one job from another.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, SimpleObject)]
#[serde(default)]
pub struct JobFacts {
    pub id: String,
    pub text: String,
    pub station: Option<String>,
    pub bureau: Option<String>,
    /// The crew's own unit or contractor.
    pub unit: Option<String>,
    /// As the plan's column spells it.
    pub voltage: Option<String>,
    /// As YYYY-MM-DD.
    pub date: Option<Day>,
}

impl JobFacts {
    /// Where, by whom and when, on one line. Empty for a job that came from no plan.
    pub fn place(&self) -> String {
        let date = self.date.map(|date| date.to_string());
        [&self.station, &self.voltage, &self.bureau, &self.unit, &date].into_iter().flatten().join(" · ")
    }
}

/// A job as it stands now.
#[derive(Clone, Debug, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "PlannedJob")]
pub struct Job {
    #[serde(flatten)]
    #[graphql(flatten)]
    pub facts: JobFacts,
    /// The level in force. Null if some task has no level and nobody has given one.
    pub level: Option<String>,
    /// The most severe level among the tasks, whether or not all have one.
    pub at_least: Option<String>,
    /// Nobody has settled the level, and the assessment is provisional.
    pub provisional: bool,
    /// Why this level is in force.
    pub reason: String,
    /// The assessment by today's rules and precedents, with the corrections in force.
    pub grade: Grade,
    /// The latest first.
    pub overrulings: Vec<Overruling>,
    /// The oldest first.
    pub history: Vec<Step>,
    /// What `grade` was made from.
    #[serde(skip)]
    #[graphql(skip)]
    pub request: JobRequest,
}

impl Job {
    /// The assessment with the level in force and its reason in place of its own, as a briefing gives it.
    pub fn grade_in_force(&self) -> Grade {
        let mut grade = self.grade.clone();
        for chosen in self.in_force(OverrulingKind::Row) {
            if let Some(at) = chosen.task_in(&grade) {
                let task = &mut grade.tasks[at];
                (task.level, task.at_least) = (Some(chosen.level.clone()), Some(chosen.level.clone()));
            }
        }
        grade.abstention = grade.abstention.filter(|_| self.level.is_none());
        let (level, at_least, reason) = (self.level.clone(), self.at_least.clone(), self.reason.clone());
        Grade { level, at_least, reason, provisional: self.provisional, ..grade }
    }

    pub fn in_force(&self, kind: OverrulingKind) -> impl Iterator<Item = &Overruling> {
        self.overrulings.iter().filter(move |held| held.kind == kind && held.state == OverrulingState::InForce)
    }
}

/// One thing that happened to a job.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "JobStep")]
pub struct Step {
    pub kind: StepKind,
    pub author: String,
    /// As an RFC 3339 instant.
    pub at: String,
    /// The id of the plan, overruling, briefing or import that it concerns.
    pub subject: u64,
    /// The plan's name, the level, or the reason.
    pub note: String,
}

#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[graphql(name = "JobStepKind")]
pub enum StepKind {
    Planned,
    /// A revision of its plan left it out.
    Dropped,
    Overruled,
    Confirmed,
    Refused,
    Withdrawn,
    Issued,
    Voided,
    MadePrecedent,
}

impl StepKind {
    /// It reads on into the id of the step's subject.
    pub fn label(self, language: Language) -> &'static str {
        match self {
            Self::Planned => language.pick("列入计划", "listed in plan"),
            Self::Dropped => language.pick("移出计划", "dropped from plan"),
            Self::Overruled => language.pick("提出改级", "made overruling"),
            Self::Confirmed => language.pick("确认改级", "confirmed overruling"),
            Self::Refused => language.pick("驳回改级", "refused overruling"),
            Self::Withdrawn => language.pick("撤回改级", "withdrew overruling"),
            Self::Issued => language.pick("签发交底", "issued briefing"),
            Self::Voided => language.pick("作废交底", "voided briefing"),
            Self::MadePrecedent => language.pick("存为先例，导入", "made a precedent by import"),
        }
    }
}

impl Step {
    pub(super) fn now(kind: StepKind, actor: &Actor, subject: u64, note: impl Into<String>) -> Self {
        Self { kind, author: actor.name.clone(), at: calendar::now(), subject, note: note.into() }
    }
}

/// What is stored of a job. Its level is never stored: it follows from this and from today's rules.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub(super) struct StoredJob {
    pub facts: JobFacts,
    pub request: JobRequest,
    /// The assessment of a job that is known only by an issued briefing. Today's rules may raise it, but not lower it.
    pub issued_grade: Option<Box<Grade>>,
    pub history: Vec<Step>,
}

impl StoredJob {
    /// A job that came from no plan.
    pub fn unplanned(id: String, request: JobRequest) -> Self {
        Self { facts: JobFacts { id, text: request.text.clone(), ..JobFacts::default() }, request, ..Self::default() }
    }

    /// A job that is known only by the grade that was issued or overruled.
    pub fn of_grade(id: String, grade: Grade) -> Self {
        let request = JobRequest::behind(&grade);
        Self { issued_grade: Some(Box::new(grade)), ..Self::unplanned(id, request) }
    }

    pub fn find(reading: &Reading, id: &str) -> Result<Option<Self>> {
        load(reading, TABLE, id.as_bytes())
    }

    pub fn load(reading: &Reading, id: &str) -> Result<Self> {
        Self::find(reading, id)?
            .ok_or_else(|| Error::NotFound(message!("没有编号为 {id} 的作业", "there is no job {id}")))
    }

    pub fn save(&self, edit: &mut Edit<'_>) {
        save(edit, TABLE, self.facts.id.as_bytes(), self);
        if self.subjects(StepKind::Overruled).next().is_some() {
            awaiting::note_change(edit, &self.facts.id);
        }
    }

    /// Saves the job with one more step, unless somebody changed it after it was read: what was decided on the older
    /// state, such as that a level is no lowering, may not hold of the newer.
    pub fn record(mut self, edit: &mut Edit<'_>, step: Step) -> Result<()> {
        if Self::find(edit.before, &self.facts.id)?.is_some_and(|held| held != self) {
            return Err(Error::Conflict(message!(
                "这项作业刚被他人改动，请核对后重试",
                "somebody has just changed this job; look at it again"
            )));
        }
        self.history.push(step);
        self.save(edit);
        Ok(())
    }

    /// The subjects of its steps of one kind, the oldest first.
    pub fn subjects(&self, kind: StepKind) -> impl Iterator<Item = u64> {
        self.history.iter().filter(move |step| step.kind == kind).map(|step| step.subject)
    }

    /// Its overrulings as they are stored, the oldest first.
    pub fn overrulings(&self, reading: &Reading) -> Result<Vec<Overruling>> {
        self.subjects(StepKind::Overruled).map(|id| Overruling::load(reading, id)).collect()
    }

    pub fn now(&self, assessor: &Assessor<'_>) -> Result<Job> {
        standing::of(assessor, self, self.overrulings(assessor.reading)?)
    }

    /// [`Self::now`] for lists, in which a job whose text was erased must not hide the others.
    pub fn now_if_gradable(&self, assessor: &Assessor<'_>) -> Result<Option<Job>> {
        match self.now(assessor) {
            Err(Error::Invalid(_)) => Ok(None),
            job => job.map(Some),
        }
    }
}

/// The overrulings of these jobs in their present states, or as they are stored where a job's text was erased.
pub(super) fn present_overrulings(assessor: &Assessor<'_>, jobs: &[StoredJob]) -> Result<Vec<Overruling>> {
    assessor.prepare(&jobs.iter().map(|job| &job.request).collect_vec(), &Silent)?;
    let of_job = |stored: &StoredJob| match stored.now_if_gradable(assessor)? {
        Some(job) => Ok(job.overrulings),
        None => stored.overrulings(assessor.reading),
    };
    jobs.iter().map(of_job).flatten_ok().collect()
}

/// One job, with its level in force and its history.
pub fn job(reading: &Reading, id: &str) -> Result<Job> {
    StoredJob::load(reading, id)?.now(&Assessor::new(reading)?)
}
