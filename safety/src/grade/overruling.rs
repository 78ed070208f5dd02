//! A person's level in place of the assessed one. Both stay on record, and one below the floor needs a second account.

use async_graphql::{Enum, InputObject, SimpleObject};
use serde::{Deserialize, Serialize};
use tailboard_text::mask::mask;
use tailboard_text::{Language, Progress, fold, message};

use super::{Grade, JobRequest, day, grade, level_named};
use crate::calendar::now;
use crate::commit::Edit;
use crate::extract::require_text;
use crate::records::Verdict;
use crate::{Actor, Error, Reading, Result, Role, Workspace, brief};

/// The side table of overrulings, as JSON by big-endian id.
const TABLE: &str = "overrulings";

/// The grade to overrule, which is an issued briefing's or that of a job as it is graded now, and the person's own.
#[derive(Clone, Debug, Default, InputObject)]
pub struct OverruleRequest {
    pub briefing: Option<u64>,
    pub job: Option<JobRequest>,
    pub level: String,
    pub reason: String,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Overruling {
    /// The commit that stored it.
    pub id: u64,
    /// The issued briefing whose grade it overrules.
    pub briefing: Option<u64>,
    /// The assessment as it stood.
    pub grade: Grade,
    /// The level that the person gave.
    pub level: String,
    pub reason: String,
    pub author: String,
    /// As an RFC 3339 instant.
    pub at: String,
    /// It is milder than the rules allow.
    pub below_floor: bool,
    pub state: OverrulingState,
    /// The second account, once it has confirmed or refused a level below the floor.
    pub reviewer: Option<String>,
    pub reviewed_at: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OverrulingState {
    InForce,
    /// The assessed level stands until a second account confirms.
    AwaitingConfirmation,
    Refused,
}

impl OverrulingState {
    pub fn label(self, language: Language) -> &'static str {
        match self {
            Self::InForce => language.pick("已生效", "in force"),
            Self::AwaitingConfirmation => {
                language.pick("低于规则下限，待第二人确认", "below the floor; awaits a second account")
            }
            Self::Refused => language.pick("已被驳回", "refused"),
        }
    }
}

/// Which overrulings to list.
#[derive(Clone, Debug, Default, InputObject)]
pub struct OverrulingFilter {
    pub briefing: Option<u64>,
    /// Words that the job's text holds.
    pub text: Option<String>,
    pub state: Option<OverrulingState>,
    /// The first day, as YYYY-MM-DD in the server's time zone.
    pub from: Option<String>,
    /// The last day.
    pub to: Option<String>,
}

/// Records a person's level beside the assessed one.
pub fn overrule(
    workspace: &Workspace,
    actor: &Actor,
    request: &OverruleRequest,
    progress: &dyn Progress,
) -> Result<Overruling> {
    overrule_at(workspace, actor, request, None, progress)
}

/// The demo's overruling has a time of its own.
pub(crate) fn overrule_at(
    workspace: &Workspace,
    actor: &Actor,
    request: &OverruleRequest,
    at: Option<String>,
    progress: &dyn Progress,
) -> Result<Overruling> {
    actor.require(Role::Editor)?;
    require_text("reason", &request.reason)?;
    let reading = workspace.read(actor)?;
    let level = level_named(&reading, &request.level)?;
    let grade = match (request.briefing, &request.job) {
        (Some(id), None) => brief::issued(&reading, id)?.briefing.grade,
        (None, Some(job)) => {
            grade(&reading, &JobRequest { text: mask(&job.text).into_owned(), ..job.clone() }, progress)?
        }
        _ => return Err(Error::Invalid("name either an issued briefing or a job to overrule".into())),
    };
    let rank = |name: &String| grade.scale.iter().position(|level| level == name);
    if !grade.scale.is_empty() && rank(&level.name) != Some(level.rank) {
        return Err(Error::Conflict(message!(
            "这份交底用的是另一套等级，请重新签发",
            "that briefing was graded on another scale; issue it again"
        )));
    }
    let below_floor = grade.floor.as_ref().and_then(rank).is_some_and(|floor| level.rank > floor);
    workspace.commit(actor, "overrule a grade", |edit| {
        let overruling = Overruling {
            id: edit.before.commit_id() + 1,
            briefing: request.briefing,
            grade,
            level: level.name.clone(),
            reason: mask(request.reason.trim()).into_owned(),
            author: actor.name.clone(),
            at: at.unwrap_or_else(now),
            below_floor,
            state: if below_floor { OverrulingState::AwaitingConfirmation } else { OverrulingState::InForce },
            reviewer: None,
            reviewed_at: None,
        };
        Ok(store(edit, overruling))
    })
}

/// Confirms or refuses, as a second account, a level below the floor.
pub fn review_overruling(workspace: &Workspace, actor: &Actor, id: u64, verdict: Verdict) -> Result<Overruling> {
    workspace.commit(actor, &format!("review overruling {id}"), |edit| {
        let json = edit.before.snapshot.get(TABLE, &id.to_be_bytes())?;
        let held = decode(
            &json.ok_or_else(|| Error::NotFound(message!("没有编号为 {id} 的改级", "there is no overruling {id}")))?,
        )?;
        if held.state != OverrulingState::AwaitingConfirmation {
            return Err(Error::Conflict(message!("改级 {id} 已不需要确认", "overruling {id} awaits no confirmation")));
        }
        let state = match verdict {
            Verdict::Accepted if held.author == actor.name => {
                return Err(Error::Forbidden(message!(
                    "改级 {id} 由 {} 提出，须由另一个账号确认",
                    "{} made overruling {id}, so another account must confirm it",
                    held.author
                )));
            }
            Verdict::Accepted => OverrulingState::InForce,
            Verdict::Rejected => OverrulingState::Refused,
        };
        Ok(store(edit, Overruling { state, reviewer: Some(actor.name.clone()), reviewed_at: Some(now()), ..held }))
    })
}

/// The overrulings that `filter` keeps, the latest first.
pub fn overrulings(reading: &Reading, filter: &OverrulingFilter) -> Result<Vec<Overruling>> {
    let (from, to) = (day(&filter.from)?, day(&filter.to)?);
    let stored = reading.snapshot.scan(TABLE, &[])?;
    let mut found = stored.iter().rev().map(|(_, json)| decode(json)).collect::<Result<Vec<_>>>()?;
    found.retain(|held| {
        let date = held
            .at
            .parse()
            .map(|at: jiff::Timestamp| at.to_zoned_datetime(jiff::tz::TimeZone::system()).date().to_string())
            .ok();
        filter.briefing.is_none_or(|id| held.briefing == Some(id))
            && filter.text.as_ref().is_none_or(|words| fold(&held.grade.text).contains(&fold(words)))
            && filter.state.is_none_or(|state| held.state == state)
            && from <= date
            && (to.is_none() || date <= to)
    });
    Ok(found)
}

fn store(edit: &mut Edit<'_>, overruling: Overruling) -> Overruling {
    edit.put(
        TABLE,
        &overruling.id.to_be_bytes(),
        &serde_json::to_vec(&overruling).expect("plain data with string keys"),
    );
    overruling
}

fn decode(json: &[u8]) -> Result<Overruling> {
    serde_json::from_slice(json).map_err(|error| Error::Damaged(format!("an overruling cannot be read ({error})")))
}
