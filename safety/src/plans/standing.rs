//! A job's one level in force, from today's assessment and people's overrulings.
//!
//! 1. The corrections in force go into the assessment.
//! 2. The latest level that a person gave stands or, failing one, the latest row chosen for each task. Whatever came
//!    before it is superseded, even if it still awaited a second account.
//! 3. An overruling that is milder than the assessment holds only while the assessment is no more severe than the one
//!    that it was approved against. Otherwise it goes back for confirmation.

use std::sync::Arc;

use itertools::Itertools;
use tailboard_text::Language;

use super::OverrulingState::{AwaitingConfirmation, InForce, Lapsed, Superseded};
use super::assess::Assessor;
use super::job::StoredJob;
use super::{Job, Overruling, OverrulingKind, rank};
use crate::grade::{Candidate, Grade, JobRequest};
use crate::{Error, Result};

/// The job under these overrulings, which are in their stored states and the oldest first.
pub(super) fn of(assessor: &Assessor<'_>, stored: &StoredJob, mut overrulings: Vec<Overruling>) -> Result<Job> {
    overrulings.reverse();
    let uncorrected = uncorrected(assessor, stored)?;
    let request = settle_corrections(assessor, stored, &uncorrected, &mut overrulings)?;
    let grade = Arc::unwrap_or_clone(if request == stored.request { uncorrected } else { assessor.grade(&request)? });
    settle_levels(&grade, &mut overrulings);
    for held in &mut overrulings {
        held.job.clone_from(&stored.facts);
    }
    let mut job = Job {
        facts: stored.facts.clone(),
        level: grade.level.clone(),
        at_least: grade.at_least.clone(),
        provisional: grade.provisional,
        reason: grade.reason.clone(),
        grade,
        overrulings,
        history: stored.history.clone(),
        request,
    };
    apply_decisions(&mut job, assessor.reading.language);
    Ok(job)
}

/// The assessment before anybody's correction. One that was issued stands until today's is more severe.
pub(super) fn uncorrected(assessor: &Assessor<'_>, stored: &StoredJob) -> Result<Arc<Grade>> {
    let today = assessor.grade(&stored.request);
    let Some(issued) = &stored.issued_grade else { return today };
    let place = |grade: &Grade| rank(&issued.scale, grade.at_least.as_ref());
    match today {
        Ok(today) if today.scale == issued.scale && place(&today) < place(issued) => Ok(today),
        // A term that it was corrected to may have been retired since.
        Ok(_) | Err(Error::Invalid(_)) => Ok(Arc::from(issued.clone())),
        Err(error) => Err(error),
    }
}

/// Whether the assessment has become more severe than the one that the overruling was approved against, and than the
/// `level` that the overruling gives.
fn is_overtaken(held: &Overruling, grade: &Grade, level: Option<&String>) -> bool {
    let assessed = rank(&grade.scale, held.assessed_in(grade));
    assessed < rank(&grade.scale, held.approved_against.as_ref()) && assessed < rank(&grade.scale, level)
}

fn send_back(held: &mut Overruling) {
    (held.state, held.sent_back) = (AwaitingConfirmation, true);
}

/// Gives each correction its present state, and returns the job's request with those in force.
fn settle_corrections(
    assessor: &Assessor<'_>,
    stored: &StoredJob,
    uncorrected: &Grade,
    latest_first: &mut [Overruling],
) -> Result<JobRequest> {
    let mut request = stored.request.clone();
    let mut corrected_tasks = Vec::new();
    for held in latest_first.iter_mut().filter(|held| held.state.is_open()) {
        let Some(correction) = held.correction.clone() else { continue };
        if corrected_tasks.contains(&correction.task) {
            held.state = Superseded;
            continue;
        }
        let mut with_it = stored.request.clone();
        with_it.corrections.push(correction.clone());
        match assessor.grade(&with_it) {
            // Its term was retired, or the text is now read as fewer tasks.
            Err(Error::Invalid(_)) => held.state = Lapsed,
            Err(error) => return Err(error),
            Ok(_) if held.state != InForce => {}
            Ok(grade) if is_overtaken(held, uncorrected, held.assessed_in(&grade)) => send_back(held),
            Ok(_) => {
                corrected_tasks.push(correction.task);
                request.corrections.push(correction);
            }
        }
    }
    Ok(request)
}

/// Gives each level and each chosen row its present state.
fn settle_levels(grade: &Grade, latest_first: &mut [Overruling]) {
    let (mut has_level, mut chosen_tasks) = (false, Vec::new());
    let gives_level = |held: &Overruling| matches!(held.kind, OverrulingKind::Level | OverrulingKind::Row);
    for held in latest_first.iter_mut().filter(|held| held.state.is_open() && gives_level(held)) {
        let task = held.row.as_ref().map(|row| row.task);
        if !grade.scale.contains(&held.level) || !held.grade.scale.is_empty() && held.grade.scale != grade.scale {
            held.state = Lapsed;
            continue;
        }
        follow_raised_row(held, grade);
        if has_level || task.map_or(!chosen_tasks.is_empty(), |task| chosen_tasks.contains(&task)) {
            held.state = Superseded;
        } else if held.state == InForce && is_overtaken(held, grade, Some(&held.level)) {
            send_back(held);
        } else if held.state == InForce {
            has_level = task.is_none();
            chosen_tasks.extend(task);
        }
    }
}

/// A chosen row that a new table makes more severe takes the job with it, by as many levels. One that it makes milder
/// does not.
fn follow_raised_row(held: &mut Overruling, grade: &Grade) {
    let Some(chosen) = &held.row else { return };
    let is_same = |row: &&Candidate| row.id == chosen.id || row.text == chosen.text && row.code == chosen.code;
    let Some(today) = grade.candidates.iter().find(is_same) else { return };
    let [given, then, now] = [&held.level, &chosen.level, &today.level].map(|level| rank(&grade.scale, Some(level)));
    if let Some(raised) = grade.scale.get(given.saturating_sub(then.saturating_sub(now))) {
        held.level.clone_from(raised);
    }
}

/// Puts the level or the rows in force in place of the assessment's level.
fn apply_decisions(job: &mut Job, language: Language) {
    let deciding = job.in_force(OverrulingKind::Level).chain(job.in_force(OverrulingKind::Row)).collect_vec();
    if deciding.is_empty() {
        return;
    }
    let (grade, scale) = (&job.grade, &job.grade.scale);
    let is_decided =
        |at| deciding.iter().any(|held| held.kind == OverrulingKind::Level || held.task_in(grade) == Some(at));
    let undecided =
        grade.tasks.iter().enumerate().filter(|&(at, _)| !is_decided(at)).map(|(_, task)| task).collect_vec();
    let levels = deciding.iter().map(|held| &held.level).chain(undecided.iter().flat_map(|task| &task.at_least));
    let at_least = levels.min_by_key(|level| rank(scale, Some(level))).cloned();
    let is_by_people = deciding.iter().any(|held| Some(&held.level) == at_least.as_ref());
    let is_unsure = undecided.iter().any(|task| task.at_least == at_least && !task.missing.is_empty());
    let provisional = !is_by_people && (grade.provisional || is_unsure);
    let level = at_least.clone().filter(|_| undecided.iter().all(|task| task.level.is_some()));
    let decisions = deciding.iter().map(|held| held.sentence(language)).join("");
    let reason = format!("{decisions}{}{}", language.pick("系统评定：", "As assessed: "), grade.reason);
    (job.level, job.at_least, job.provisional, job.reason) = (level, at_least, provisional, reason);
}
