//! Making, confirming, refusing and withdrawing an overruling. Whatever makes a job milder needs a second account.

use async_graphql::InputObject;
use tailboard_reader::personal::mask;
use tailboard_text::{fold, message};

use super::OverrulingState::{AwaitingConfirmation, InForce, Refused, Withdrawn};
use super::assess::Assessor;
use super::job::StoredJob;
use super::{Job, Overruling, OverrulingKind, Step, StepKind, issuing, rank, standing, wordings};
use crate::accounts::secret;
use crate::calendar::now;
use crate::extract::require_text;
use crate::grade::{Candidate, Correction, Grade, JobRequest, level_by_row, level_named};
use crate::records::Verdict;
use crate::{Actor, Error, Reading, Result, Role, Workspace, brief};

/// One job, named by `job_id`, `briefing` or `job`, and one decision: a `level`, a `row` or a `correction`.
#[derive(Clone, Debug, Default, InputObject)]
pub struct OverruleRequest {
    /// The id of a stored job, such as a plan's row.
    pub job_id: Option<String>,
    /// The id of an issued briefing.
    pub briefing: Option<u64>,
    /// A job that is in no plan. It is stored as a job of its own, which no other job of the same text follows.
    pub job: Option<JobRequest>,
    pub level: Option<String>,
    /// One of the grade's candidates, by its code, its IRI or its row's number.
    pub row: Option<String>,
    /// The task that `row` is for, counted from 1. It is needed only when the row is a candidate for several.
    pub task: Option<usize>,
    /// Make `row` hold for this wording in every job. It always needs a second account.
    #[graphql(default)]
    pub everywhere: bool,
    pub correction: Option<Correction>,
    /// Needed for a level, and for whatever awaits a second account.
    #[graphql(default)]
    pub reason: String,
}

/// Records a person's decision beside the assessment.
pub fn overrule(workspace: &Workspace, actor: &Actor, request: &OverruleRequest) -> Result<Overruling> {
    overrule_at(workspace, actor, request, now())
}

/// The demo's overruling has a time of its own.
pub(crate) fn overrule_at(
    workspace: &Workspace,
    actor: &Actor,
    request: &OverruleRequest,
    at: String,
) -> Result<Overruling> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    let (assessor, stored) = (Assessor::new(&reading)?, subject(&reading, request)?);
    let before = stored.now(&assessor)?;
    let mut made = Overruling { author: actor.name.clone(), at, ..draft(&assessor, &stored, &before, request)? };
    if let Some(same) = before.overrulings.first().filter(|last| last.state.is_open() && repeats(&made, last)) {
        return Ok(same.clone());
    }
    made.approved_against = assessed_now(&assessor, &stored, &before, &made)?;

    let mut with_it = stored.overrulings(&reading)?;
    with_it.push(made.clone());
    if made.kind == OverrulingKind::Wording || lowers(&made, &before, &standing::of(&assessor, &stored, with_it)?) {
        made.state = AwaitingConfirmation;
    }
    if made.kind == OverrulingKind::Level || made.state == AwaitingConfirmation || !made.reason.is_empty() {
        require_text("reason", &made.reason)?;
    }
    workspace.commit(actor, "overrule a grade", |edit| {
        made.id = edit.before.commit_id() + 1;
        made.save(edit);
        let step = Step::now(StepKind::Overruled, actor, made.id, &made.level);
        stored.record(edit, Step { at: made.at.clone(), ..step })?;
        Ok(made)
    })
}

/// Whether the same account decides the same again, for the same reason.
fn repeats(made: &Overruling, last: &Overruling) -> bool {
    (made.kind, &made.level, &made.row, &made.correction) == (last.kind, &last.level, &last.row, &last.correction)
        && (&made.author, &made.reason) == (&last.author, &last.reason)
}

/// The job that a request names.
fn subject(reading: &Reading, request: &OverruleRequest) -> Result<StoredJob> {
    match (&request.job_id, request.briefing, &request.job) {
        (Some(id), None, None) => StoredJob::load(reading, id),
        (None, Some(id), None) => issuing::job_issued_as(reading, &brief::issued(reading, id)?),
        (None, None, Some(job)) => {
            let request = JobRequest { text: mask(&job.text).into_owned(), ..job.clone() };
            Ok(StoredJob::unplanned(super::identity::from_digest(&secret()), request))
        }
        _ => Err(Error::Invalid(message!(
            "请指明一项作业：作业编号、已签发交底或作业内容，三选一",
            "name one job to overrule: by its id, by an issued briefing or by its text"
        ))),
    }
}

/// The overruling that a request asks for, as it would be in force.
fn draft(assessor: &Assessor<'_>, stored: &StoredJob, job: &Job, request: &OverruleRequest) -> Result<Overruling> {
    let grade = &job.grade;
    let (kind, level, row, correction) = match (&request.level, &request.row, &request.correction) {
        (Some(name), None, None) => (OverrulingKind::Level, level_on_scale(assessor.reading, grade, name)?, None, None),
        (None, Some(name), None) => {
            let row = candidate(grade, name, request.task)?;
            let kind = if request.everywhere { OverrulingKind::Wording } else { OverrulingKind::Row };
            (kind, level_by_row(assessor.reading, &job.request, row)?, Some(row.clone()), None)
        }
        (None, None, Some(given)) => {
            let correction = completed(given, stored, job)?;
            let mut corrected = job.request.clone();
            corrected.corrections.push(correction.clone());
            let level = assessor.grade(&corrected)?.at_least.clone().unwrap_or_else(|| "?".to_owned());
            (OverrulingKind::Correction, level, None, Some(correction))
        }
        _ => {
            return Err(Error::Invalid(message!(
                "请给出一项决定：等级、定级表中的一行或更正，三选一",
                "give one decision: a level, a row of the grading table or a correction"
            )));
        }
    };
    let is_below = |floor| rank(&grade.scale, Some(&level)) > rank(&grade.scale, Some(floor));
    Ok(Overruling {
        id: 0,
        job: job.facts.clone(),
        briefing: request.briefing,
        kind,
        grade: grade.clone(),
        below_floor: grade.floor.as_ref().is_some_and(is_below),
        level,
        row,
        correction,
        reason: mask(request.reason.trim()).into_owned(),
        author: String::new(),
        at: String::new(),
        state: InForce,
        sent_back: false,
        reviewer: None,
        reviewed_at: None,
        withdrawn_by: None,
        approved_against: None,
    })
}

fn level_on_scale(reading: &Reading, grade: &Grade, name: &str) -> Result<String> {
    let level = level_named(reading, name)?;
    if rank(&grade.scale, Some(&level.name)) != level.rank {
        return Err(Error::Conflict(message!(
            "这份交底用的是另一套等级，请重新签发",
            "that briefing was graded on another scale; issue it again"
        )));
    }
    Ok(level.name.clone())
}

/// The candidate with this code or IRI or, failing that, with this number in its sheet.
fn candidate<'a>(grade: &'a Grade, name: &str, task: Option<usize>) -> Result<&'a Candidate> {
    let offered = || grade.candidates.iter().filter(|row| task.is_none_or(|number| row.task + 1 == number));
    let mut named: Vec<_> = offered().filter(|row| row.id == name || fold(&row.code) == fold(name)).collect();
    if named.is_empty() {
        named.extend(offered().filter(|row| row.row.is_some() && row.row == name.parse().ok()));
    }
    match named[..] {
        [row] => Ok(row),
        [] => {
            let codes = offered().map(|row| row.code.as_str()).collect::<Vec<_>>().join(", ");
            Err(Error::Invalid(message!(
                "{name} 不在这项作业的候选行（{codes}）之中",
                "{name} is not among this job's candidate rows ({codes})"
            )))
        }
        _ => Err(Error::Invalid(message!(
            "{name} 对应不止一个候选行，请指明第几项工作，或改用规则的 IRI",
            "{name} fits several candidates; name the task, or give the rule's IRI"
        ))),
    }
}

/// A correction with the facts that it leaves out taken from the task's correction in force, which it supersedes.
fn completed(given: &Correction, stored: &StoredJob, job: &Job) -> Result<Correction> {
    if stored.issued_grade.is_some() {
        return Err(Error::Conflict(message!(
            "已签发的交底不能更正；请更正后重新签发",
            "an issued briefing cannot be corrected; brief the job again with the correction"
        )));
    }
    if given.summary().is_empty() {
        return Err(Error::Invalid(message!("没有填写要更正的内容", "the correction gives no fact")));
    }
    let mut in_force = job.in_force(OverrulingKind::Correction).flat_map(|held| &held.correction);
    let earlier = in_force.find(|earlier| earlier.task == given.task).cloned().unwrap_or_default();
    let given = given.clone();
    Ok(Correction {
        task: given.task,
        voltage: given.voltage.or(earlier.voltage),
        equipment: given.equipment.or(earlier.equipment),
        act: given.act.or(earlier.act),
        mode: given.mode.or(earlier.mode),
    })
}

/// The assessed level that an overruling would be approved against now.
fn assessed_now(assessor: &Assessor<'_>, stored: &StoredJob, job: &Job, held: &Overruling) -> Result<Option<String>> {
    Ok(match held.kind {
        OverrulingKind::Correction => held.assessed_in(&*standing::uncorrected(assessor, stored)?).cloned(),
        _ => held.assessed_in(&job.grade).cloned(),
    })
}

/// Whether an overruling makes the job milder, or the task that it is about. A task counts even while something more
/// severe hides it, since that may be withdrawn later.
fn lowers(made: &Overruling, before: &Job, after: &Job) -> bool {
    let place = |level: Option<&String>| rank(&before.grade.scale, level);
    let of_task = match made.kind {
        OverrulingKind::Level => return place(Some(&made.level)) > place(before.at_least.as_ref()),
        OverrulingKind::Row | OverrulingKind::Wording => Some(&made.level),
        OverrulingKind::Correction => made.assessed_in(&after.grade),
    };
    let was = place(made.assessed_in(&before.grade)).min(place(made.assessed_in(&before.grade_in_force())));
    place(of_task) > was || place(after.at_least.as_ref()) > place(before.at_least.as_ref())
}

/// An overruling as it is stored and as it stands now, with its job.
struct Found {
    held: Overruling,
    present: Overruling,
    stored: StoredJob,
    job: Job,
}

impl Found {
    fn load(assessor: &Assessor<'_>, id: u64) -> Result<Self> {
        let held = Overruling::load(assessor.reading, id)?;
        let stored = StoredJob::load(assessor.reading, &held.job.id)?;
        let job = stored.now(assessor)?;
        let present = job.overrulings.iter().find(|it| it.id == id).unwrap_or(&held).clone();
        Ok(Self { held, present, stored, job })
    }

    fn refusal(&self, chinese: &str, english: &str) -> Error {
        let (id, state) = (self.held.id, self.present.state.label(tailboard_text::messages::language()));
        Error::Conflict(message!("改级 {id} {state}，{chinese}", "overruling {id} {english}: it is {state}"))
    }

    fn commit(self, workspace: &Workspace, actor: &Actor, step: StepKind) -> Result<Overruling> {
        let Self { held, stored, .. } = self;
        workspace.commit(actor, &format!("review overruling {}", held.id), |edit| {
            stored.record(edit, Step::now(step, actor, held.id, &held.level))?;
            held.save(edit);
            if held.kind == OverrulingKind::Wording {
                wordings::update(edit, &held);
            }
            Ok(held)
        })
    }
}

/// Confirms or refuses, as a second account, an overruling that awaits one. Its own author's refusal withdraws it.
pub fn review_overruling(workspace: &Workspace, actor: &Actor, id: u64, verdict: Verdict) -> Result<Overruling> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    let assessor = Assessor::new(&reading)?;
    let mut found = Found::load(&assessor, id)?;
    if found.present.state != AwaitingConfirmation {
        return Err(found.refusal("已不需要确认", "awaits no confirmation"));
    }
    let (state, step) = match (verdict, actor.is_same_person(&found.held.author)) {
        (Verdict::Accepted, true) => {
            return Err(Error::Forbidden(message!(
                "改级 {id} 由 {} 提出，须由另一个账号确认",
                "{} made overruling {id}, so another account must confirm it",
                found.held.author
            )));
        }
        (Verdict::Accepted, false) if !actor.may_confirm(&found.held.author) => {
            return Err(Error::Forbidden(message!(
                "这个令牌不是由账号创建的，不能确认改级，请登录账号确认",
                "no account made this token, so it cannot confirm an overruling; sign in to confirm it"
            )));
        }
        (Verdict::Rejected, true) => return withdraw_overruling(workspace, actor, id),
        (Verdict::Accepted, false) => (InForce, StepKind::Confirmed),
        (Verdict::Rejected, false) => (Refused, StepKind::Refused),
    };
    found.held.approved_against = assessed_now(&assessor, &found.stored, &found.job, &found.held)?;
    (found.held.state, found.held.reviewer, found.held.reviewed_at) = (state, Some(actor.name.clone()), Some(now()));
    found.commit(workspace, actor, step)
}

/// Takes back an overruling, so that what stood before it stands again. Only its author may take back one that made a
/// job more severe: for anybody else that is a lowering.
pub fn withdraw_overruling(workspace: &Workspace, actor: &Actor, id: u64) -> Result<Overruling> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    let assessor = Assessor::new(&reading)?;
    let mut found = Found::load(&assessor, id)?;
    if !found.present.state.is_open() {
        return Err(found.refusal("不能撤回", "cannot be withdrawn"));
    }
    if found.held.author != actor.name && holds_up(&assessor, &found)? {
        return Err(Error::Forbidden(message!(
            "撤回改级 {id} 会降低等级，只有 {} 本人可以撤回。他人请另提改级，由第二人确认",
            "withdrawing overruling {id} would lower the level, so only {} may; overrule it anew for a second account to confirm",
            found.held.author
        )));
    }
    (found.held.state, found.held.withdrawn_by) = (Withdrawn, Some(actor.name.clone()));
    found.commit(workspace, actor, StepKind::Withdrawn)
}

/// Whether the job, or any task of it, would be milder without this overruling.
fn holds_up(assessor: &Assessor<'_>, Found { held, present, stored, job }: &Found) -> Result<bool> {
    let place = |level: Option<&String>| rank(&job.grade.scale, level);
    if held.kind == OverrulingKind::Wording {
        return Ok(present.state == InForce && place(Some(&held.level)) < place(held.assessed_in(&held.grade)));
    }
    let mut others = stored.overrulings(assessor.reading)?;
    others.retain(|other| other.id != held.id);
    let (with, without) = (job.grade_in_force(), standing::of(assessor, stored, others)?.grade_in_force());
    Ok(place(without.at_least.as_ref()) > place(with.at_least.as_ref())
        || place(held.assessed_in(&without)) > place(held.assessed_in(&with)))
}
