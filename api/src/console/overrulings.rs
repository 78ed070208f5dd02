//! Overruling a grade, and a second account's word on one below the floor.

use actix_web::web;
use askama::Template;
use serde::Deserialize;
use tailboard_safety::grade::{self, OverruleRequest, Overruling, OverrulingFilter, OverrulingState};
use tailboard_safety::records::Verdict;
use tailboard_text::Silent;

use super::briefing::Job;
use super::ui::{Reply, Ui, filled, page, see_other};
use crate::{ApiError, Caller, sign_in};

/// Beside all that await a second account.
const LISTED: usize = 200;

#[derive(Template)]
#[template(path = "console/overrulings.html")]
struct OverrulingsPage {
    ui: Ui,
    words: String,
    overrulings: Vec<Overruling>,
    /// How many earlier ones are not listed.
    more: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Search {
    q: String,
}

pub(super) async fn list(caller: Caller, web::Query(Search { q }): web::Query<Search>) -> Reply {
    let filter = OverrulingFilter { text: filled(&q), ..OverrulingFilter::default() };
    let all = caller.read(move |reading| grade::overrulings(reading, &filter)).await?;
    let (mut overrulings, settled): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|held| held.state == OverrulingState::AwaitingConfirmation);
    let more = settled.len().saturating_sub(LISTED);
    overrulings.extend(settled.into_iter().take(LISTED));
    page(&OverrulingsPage { ui: Ui::new(&caller, "/overrulings"), words: q, overrulings, more })
}

#[derive(Deserialize)]
pub(super) struct Overruled {
    #[serde(flatten)]
    job: Job,
    /// The id of an issued briefing, in place of a job.
    #[serde(default)]
    briefing: String,
    level: String,
    reason: String,
    #[serde(default)]
    next: String,
}

pub(super) async fn overrule(caller: Caller, web::Form(form): web::Form<Overruled>) -> Reply {
    let Overruled { job, briefing, level, reason, next } = form;
    let briefing = filled(&briefing)
        .map(|id| id.parse())
        .transpose()
        .map_err(|_| ApiError::invalid("a briefing's id is a number"))?;
    let request = OverruleRequest { job: briefing.is_none().then(|| job.request()), briefing, level, reason };
    caller.write(move |workspace, actor| grade::overrule(workspace, actor, &request, &Silent)).await?;
    see_other(if next.is_empty() { "/overrulings" } else { sign_in::local(&next) })
}

#[derive(Deserialize)]
pub(super) struct Second {
    verdict: Verdict,
}

pub(super) async fn review(
    caller: Caller,
    id: web::Path<u64>,
    web::Form(Second { verdict }): web::Form<Second>,
) -> Reply {
    caller.write(move |workspace, actor| grade::review_overruling(workspace, actor, *id, verdict)).await?;
    see_other("/overrulings")
}
