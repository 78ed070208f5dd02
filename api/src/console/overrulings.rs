//! Overruling a job's grade, and confirming, refusing or withdrawing that.

use actix_web::web;
use askama::Template;
use serde::Deserialize;
use tailboard_safety::plans::{self, OverruleRequest, Overruling, OverrulingFilter, OverrulingState};
use tailboard_safety::records::Verdict;
use tailboard_safety::{Reading, Role};
use tailboard_text::message;

use super::job_form::JobForm;
use super::ui::{Reply, Ui, filled, link, page, see_other};
use crate::{ApiError, Caller, sign_in};

/// Beside all that await a second account, which head the first page.
const LISTED: usize = 50;

#[derive(Template)]
#[template(path = "console/overrulings.html")]
struct OverrulingsPage {
    ui: Ui,
    words: String,
    overrulings: Vec<Overruling>,
    /// The address of the next page.
    older: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Search {
    q: String,
    before: Option<u64>,
}

pub(super) async fn list(caller: Caller, web::Query(Search { q, before }): web::Query<Search>) -> Reply {
    let ui = Ui::new(&caller, "/overrulings");
    let list_page = move |reading: &Reading| {
        let filter = OverrulingFilter { text: filled(&q), ..OverrulingFilter::default() };
        let latest = plans::overrulings(reading, &filter, before, LISTED + 1)?;
        let older =
            latest.get(LISTED).map(|next| link("/overrulings", [("q", &q), ("before", &(next.id + 1).to_string())]));
        let awaiting = OverrulingFilter { state: Some(OverrulingState::AwaitingConfirmation), ..filter };
        let mut overrulings = plans::overrulings(reading, &awaiting, None, before.map_or(usize::MAX, |_| 0))?;
        let is_listed = |held: &Overruling| before.is_none() && Some(held.state) == awaiting.state;
        overrulings.extend(latest.into_iter().take(LISTED).filter(|held| !is_listed(held)));
        Ok(OverrulingsPage { ui, words: q, overrulings, older })
    };
    page(&caller.model(list_page).await?)
}

/// One decision: a level, a row or, with neither, the form's correction.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Overruled {
    #[serde(flatten)]
    form: JobForm,
    /// The id of an issued briefing, in place of a job.
    briefing: String,
    level: String,
    /// The task's number, a space and the rule's IRI.
    row: String,
    everywhere: String,
    reason: String,
    next: String,
}

impl Overruled {
    fn request(&self) -> Result<OverruleRequest, ApiError> {
        let briefing = filled(&self.briefing).map(|id| id.parse()).transpose();
        let briefing =
            briefing.map_err(|_| ApiError::invalid(message!("交底编号须是数字", "a briefing's id is a number")))?;
        let (job_id, level) = (filled(&self.form.job), filled(&self.level));
        let (task, row) = self.row.split_once(' ').unzip();
        Ok(OverruleRequest {
            job: (job_id.is_none() && briefing.is_none()).then(|| self.form.request()).transpose()?,
            correction: (level.is_none() && row.is_none()).then(|| self.form.correction()),
            job_id,
            briefing,
            level,
            row: row.map(str::to_owned),
            task: task.and_then(|number| number.parse().ok()),
            everywhere: !self.everywhere.is_empty(),
            reason: self.reason.clone(),
        })
    }
}

pub(super) async fn overrule(caller: Caller, web::Form(form): web::Form<Overruled>) -> Reply {
    caller.actor.require(Role::Editor)?;
    let request = form.request()?;
    let made = caller.write(move |workspace, actor| plans::overrule(workspace, actor, &request)).await?;
    see_other(sign_in::local(&filled(&form.next).unwrap_or_else(|| link("/", [("job", &made.job.id)]))))
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Accepted,
    Rejected,
    Withdrawn,
}

#[derive(Deserialize)]
pub(super) struct Reviewed {
    verdict: Answer,
    #[serde(default)]
    next: String,
}

pub(super) async fn review(
    caller: Caller,
    id: web::Path<u64>,
    web::Form(Reviewed { verdict, next }): web::Form<Reviewed>,
) -> Reply {
    let reviewed = caller.write(move |workspace, actor| match verdict {
        Answer::Accepted => plans::review_overruling(workspace, actor, *id, Verdict::Accepted),
        Answer::Rejected => plans::review_overruling(workspace, actor, *id, Verdict::Rejected),
        Answer::Withdrawn => plans::withdraw_overruling(workspace, actor, *id),
    });
    reviewed.await?;
    see_other(if next.is_empty() { "/overrulings" } else { sign_in::local(&next) })
}
