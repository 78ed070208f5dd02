//! A job's briefing, at its level in force: making, issuing and voiding it.

use tailboard_text::{Progress, message};

use super::assess::Assessor;
use super::job::StoredJob;
use super::{Job, Step, StepKind};
use crate::brief::{self, Briefing, IssuedBriefing};
use crate::{Actor, Error, Reading, Result, Role, Workspace};

/// A stored job and its briefing, whose grade is the level in force with its reason.
pub fn brief_job(reading: &Reading, id: &str, progress: &dyn Progress) -> Result<(Job, Briefing)> {
    let stored = StoredJob::load(reading, id)?;
    if stored.issued_grade.is_some() {
        return Err(Error::Conflict(message!(
            "这项作业只留有当时的定级，不能据此再出交底；请按作业内容重新生成",
            "only this job's grade of the time is on record, so it cannot be briefed again; brief its text anew"
        )));
    }
    let job = stored.now(&Assessor::new(reading)?)?;
    let briefing = brief::brief(reading, &job.request, progress)?.regraded(reading, job.grade_in_force())?;
    Ok((job, briefing))
}

/// Issues what [`brief_job`] gave, unless somebody has changed the job since. If the job's last step was to issue
/// this very briefing, that one is returned.
pub fn issue_for_job(workspace: &Workspace, actor: &Actor, job: &Job, briefing: Briefing) -> Result<IssuedBriefing> {
    actor.require(Role::Editor)?;
    if let Some(last) = job.history.last().filter(|step| step.kind == StepKind::Issued) {
        let issued = brief::issued(&workspace.read(actor)?, last.subject)?;
        if issued.voided.is_none()
            && issued.briefing == (Briefing { commit: issued.briefing.commit, ..briefing.clone() })
        {
            return Ok(issued);
        }
    }
    workspace.commit(actor, "issue a briefing", |edit| {
        let as_briefed = StoredJob { history: job.history.clone(), ..StoredJob::load(edit.before, &job.facts.id)? };
        let issued = IssuedBriefing { job: Some(job.facts.id.clone()), ..IssuedBriefing::new(edit, actor, briefing) };
        issued.save(edit);
        as_briefed.record(edit, Step::now(StepKind::Issued, actor, issued.id, job.level.as_deref().unwrap_or("?")))?;
        Ok(issued)
    })
}

/// Marks an issued briefing as void. It stays on record as it was issued.
pub fn void_briefing(workspace: &Workspace, actor: &Actor, id: u64, reason: &str) -> Result<IssuedBriefing> {
    workspace.commit(actor, &format!("void briefing {id}"), |edit| {
        let mut issued = brief::issued(edit.before, id)?;
        if issued.voided.is_some() {
            return Err(Error::Conflict(message!("交底 {id} 已经作废", "briefing {id} is void already")));
        }
        let voiding = brief::Voiding::now(actor, reason)?;
        job_issued_as(edit.before, &issued)?.record(edit, Step::now(StepKind::Voided, actor, id, &voiding.reason))?;
        issued.voided = Some(voiding);
        issued.save(edit);
        Ok(issued)
    })
}

/// The job of an issued briefing, as it stands now. None if its text can no longer be graded.
pub fn job_of_briefing(reading: &Reading, issued: &IssuedBriefing) -> Result<Option<Job>> {
    job_issued_as(reading, issued)?.now_if_gradable(&Assessor::new(reading)?)
}

/// A briefing that was issued for a typed text is a job of its own, which is stored when something is first decided on it.
pub(super) fn job_issued_as(reading: &Reading, issued: &IssuedBriefing) -> Result<StoredJob> {
    let id = issued.job.clone().unwrap_or_else(|| format!("briefing-{}", issued.id));
    if let Some(stored) = StoredJob::find(reading, &id)? {
        return Ok(stored);
    }
    let IssuedBriefing { id: subject, author, at, briefing: Briefing { grade, .. }, .. } = issued.clone();
    let note = grade.level.clone().unwrap_or_else(|| "?".to_owned());
    Ok(StoredJob {
        history: vec![Step { kind: StepKind::Issued, author, at, subject, note }],
        ..StoredJob::of_grade(id, grade)
    })
}
