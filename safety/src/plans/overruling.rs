//! A person's decision about a job's level, as it is kept on record and listed.

use async_graphql::{Enum, InputObject, SimpleObject};
use itertools::Itertools;
use jiff::tz::TimeZone;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tailboard_text::{Language, fold, message};

use super::assess::Assessor;
use super::job::{StoredJob, present_overrulings};
use super::{JobFacts, awaiting, decode, load, save};
use crate::calendar::{Day, Days};
use crate::commit::Edit;
use crate::grade::{Candidate, Correction, Grade};
use crate::{Error, Reading, Result};

/// The side table of overrulings, as JSON by big-endian id.
const TABLE: &str = "job overrulings";
/// How many overrulings a search reads at a time.
const BATCH: usize = 64;

/// A person's decision beside the assessment. Both stay on record.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Overruling {
    /// The commit that stored it.
    pub id: u64,
    /// The one job that it binds.
    #[serde(default)]
    pub job: JobFacts,
    /// The issued briefing on which it was made.
    pub briefing: Option<u64>,
    #[serde(default)]
    pub kind: OverrulingKind,
    /// The assessment as it stood.
    pub grade: Grade,
    /// The level that the person gave, that of the chosen row, or that which the correction led to (`?` if none).
    pub level: String,
    /// The chosen row of the grading table.
    pub row: Option<Candidate>,
    pub correction: Option<Correction>,
    pub reason: String,
    pub author: String,
    /// As an RFC 3339 instant.
    pub at: String,
    /// It is milder than the rules allow.
    pub below_floor: bool,
    pub state: OverrulingState,
    /// It was in force until the assessment became more severe, and now awaits a second account.
    #[serde(default)]
    pub sent_back: bool,
    /// The second account, once it has confirmed or refused.
    pub reviewer: Option<String>,
    pub reviewed_at: Option<String>,
    pub withdrawn_by: Option<String>,
    /// The assessed level when it last came into force.
    #[graphql(skip)]
    pub approved_against: Option<String>,
}

/// What an overruling decides.
#[derive(Clone, Copy, Debug, Default, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OverrulingKind {
    /// The whole job's level.
    #[default]
    Level,
    /// Which row of the grading table one task falls under.
    Row,
    /// Which row a wording falls under, in every job.
    Wording,
    /// How one task is read.
    Correction,
}

#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OverrulingState {
    InForce,
    /// It has no effect until a second account confirms it.
    AwaitingConfirmation,
    Refused,
    Withdrawn,
    /// A later overruling of the job stands in its place.
    Superseded,
    /// The scale or the term that it names is no longer in use.
    Lapsed,
}

impl OverrulingState {
    pub fn label(self, language: Language) -> &'static str {
        match self {
            Self::InForce => language.pick("已生效", "in force"),
            Self::AwaitingConfirmation => language.pick("待第二人确认", "awaits a second account"),
            Self::Refused => language.pick("已被驳回", "refused"),
            Self::Withdrawn => language.pick("已撤回", "withdrawn"),
            Self::Superseded => language.pick("已被后来的改级取代", "superseded"),
            Self::Lapsed => language.pick("已失效", "lapsed"),
        }
    }

    /// Whether it is in force or may yet be.
    pub fn is_open(self) -> bool {
        matches!(self, Self::InForce | Self::AwaitingConfirmation)
    }
}

impl Overruling {
    /// What was decided, in a few words that read on into the level.
    pub fn action(&self, language: Language) -> String {
        let row = self.row.as_ref().map(|row| format!("{} “{}”", row.code, row.text)).unwrap_or_default();
        let (task, facts) = self.correction.as_ref().map(|it| (it.task, it.summary())).unwrap_or_default();
        let (chinese, english) = match self.kind {
            OverrulingKind::Level => ("改为".to_owned(), "Overruled to".to_owned()),
            OverrulingKind::Row => (format!("选用 {row}，定为"), format!("Chose {row}, which gives")),
            OverrulingKind::Wording => {
                (format!("同样写法一律按 {row} 定为"), format!("Every such wording takes {row}, which gives"))
            }
            OverrulingKind::Correction => {
                (format!("第 {task} 项更正为 {facts}，得"), format!("Corrected task {task} to {facts}, which gives"))
            }
        };
        language.pick(&chinese, &english).to_owned()
    }

    /// What was decided, its state, by whom and why.
    pub fn line(&self, language: Language) -> String {
        let decision = format!("{} {}", self.action(language), self.level);
        [decision.as_str(), self.state.label(language), &self.author, &self.reason]
            .into_iter()
            .filter(|part| !part.is_empty())
            .join(" · ")
    }

    /// What was decided, by whom and why, as a job's reason gives it.
    pub(super) fn sentence(&self, language: Language) -> String {
        let (action, level) = (self.action(language), &self.level);
        let people = [Some(&self.author), self.reviewer.as_ref()].into_iter().flatten().join(language.pick("、", ", "));
        let why = [&people, &self.reason].into_iter().filter(|part| !part.is_empty()).join(language.pick("：", ": "));
        match language {
            Language::Chinese => format!("人工{action} {level}（{why}）。"),
            Language::English => format!("{action} {level} ({why}). "),
        }
    }

    /// The position of the task that it is about, if this grade still reads the job into that same task.
    pub(super) fn task_in(&self, grade: &Grade) -> Option<usize> {
        let corrected = self.correction.as_ref().and_then(|correction| correction.task.checked_sub(1));
        let at = self.row.as_ref().map(|row| row.task).or(corrected)?;
        (grade.tasks.get(at)?.text == self.grade.tasks.get(at)?.text).then_some(at)
    }

    /// This grade's level for what the overruling is about: one task, or the whole job.
    pub(super) fn assessed_in<'a>(&self, grade: &'a Grade) -> Option<&'a String> {
        self.task_in(grade).map_or(&grade.at_least, |at| &grade.tasks[at].at_least).as_ref()
    }

    /// In its stored state. Its job's standing gives the present one.
    pub(super) fn load(reading: &Reading, id: u64) -> Result<Self> {
        load(reading, TABLE, &id.to_be_bytes())?
            .ok_or_else(|| Error::NotFound(message!("没有编号为 {id} 的改级", "there is no overruling {id}")))
    }

    pub(super) fn save(&self, edit: &mut Edit<'_>) {
        save(edit, TABLE, &self.id.to_be_bytes(), self);
    }
}

/// Which overrulings to list.
#[derive(Clone, Debug, Default, InputObject)]
pub struct OverrulingFilter {
    /// A job's id.
    pub job: Option<String>,
    pub briefing: Option<u64>,
    /// Words that the job's text, station or unit holds.
    pub text: Option<String>,
    pub state: Option<OverrulingState>,
    /// The first day, as YYYY-MM-DD in the workspace's time zone.
    pub from: Option<String>,
    /// The last day.
    pub to: Option<String>,
}

impl OverrulingFilter {
    /// Whether it keeps an overruling, leaving aside its state. `period` is its days, read.
    fn keeps(&self, held: &Overruling, period: Days, zone: &TimeZone) -> bool {
        let day = held.at.parse().map(|at| Day(zone.to_datetime(at).date()));
        let has =
            |words: &String| [&held.grade.text, &held.job.place()].iter().any(|text| fold(text).contains(&fold(words)));
        self.job.as_ref().is_none_or(|id| held.job.id == *id)
            && self.briefing.is_none_or(|id| held.briefing == Some(id))
            && self.text.as_ref().is_none_or(has)
            && day.is_ok_and(|day| period.contains(day))
    }
}

/// Up to `limit` of the overrulings that `filter` keeps, in their present states: the latest first, from below the id
/// `before`.
pub fn overrulings(
    reading: &Reading,
    filter: &OverrulingFilter,
    before: Option<u64>,
    limit: usize,
) -> Result<Vec<Overruling>> {
    let period = Days::read(filter.from.as_deref(), filter.to.as_deref())?;
    let (assessor, mut before) = (Assessor::new(reading)?, before.unwrap_or(u64::MAX));
    let mut found = Vec::new();
    let mut is_last = false;
    while !is_last && found.len() < limit {
        let mut batch = match filter.state {
            Some(OverrulingState::AwaitingConfirmation) => awaiting::latest(&assessor, before, BATCH)?,
            _ => latest(reading, before, BATCH)?,
        };
        is_last = batch.len() < BATCH;
        before = batch.last().map_or(0, |held| held.id);
        let zone = reading.workspace.time_zone();
        batch.retain(|held| filter.keeps(held, period, &zone));
        let present = in_present_states(&assessor, batch)?;
        found.extend(present.into_iter().filter(|held| filter.state.is_none_or(|state| held.state == state)));
    }
    found.truncate(limit);
    Ok(found)
}

fn latest(reading: &Reading, before: u64, limit: usize) -> Result<Vec<Overruling>> {
    reading.snapshot.last(TABLE, &before.to_be_bytes(), limit)?.iter().map(|(_, json)| decode(TABLE, json)).collect()
}

fn in_present_states(assessor: &Assessor<'_>, stored: Vec<Overruling>) -> Result<Vec<Overruling>> {
    let ids = stored.iter().filter(|held| held.state.is_open()).map(|held| &held.job.id).unique();
    let jobs: Vec<_> = ids.map(|id| StoredJob::load(assessor.reading, id)).try_collect()?;
    let mut present: FxHashMap<_, _> =
        present_overrulings(assessor, &jobs)?.into_iter().map(|held| (held.id, held)).collect();
    Ok(stored.into_iter().map(|held| present.remove(&held.id).unwrap_or(held)).collect())
}
