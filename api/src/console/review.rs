//! The review queue.

use actix_web::{HttpRequest, HttpResponse, web};
use askama::Template;
use serde::Deserialize;
use tailboard_safety::Role;
use tailboard_safety::paging::Paging;
use tailboard_safety::records::Verdict;
use tailboard_safety::review::{self, ReviewItem, ReviewKind, ReviewQueue};
use tailboard_text::Span;

use super::marks::{Piece, pieces};
use super::tasks::when_done;
use super::ui::{Reply, Ui, link, page, see_other};
use crate::Caller;

const LISTED: usize = 30;

#[derive(Deserialize)]
pub(super) struct Selection {
    kind: Option<ReviewKind>,
    after: Option<String>,
}

#[derive(Template)]
#[template(path = "console/review.html")]
struct QueuePage {
    ui: Ui,
    kind: Option<ReviewKind>,
    queue: ReviewQueue,
}

fn address(kind: Option<ReviewKind>) -> String {
    link("/review", Vec::from_iter(kind.map(|kind| ("kind", kind))))
}

impl QueuePage {
    /// Each tab's address, name and count, and whether it is the one shown.
    fn tabs(&self) -> Vec<(String, &'static str, Option<usize>, bool)> {
        let ReviewQueue { entities, merges, causes, .. } = self.queue;
        let tabs = [
            (None, Some(entities + merges.unwrap_or(0) + causes)),
            (Some(ReviewKind::Entity), Some(entities)),
            (Some(ReviewKind::Merge), merges),
            (Some(ReviewKind::Cause), Some(causes)),
        ];
        let name = |kind: Option<ReviewKind>| kind.map_or(self.ui.t("全部", "All"), |kind| self.name(&kind));
        tabs.map(|(kind, count)| (address(kind), name(kind), count, kind == self.kind)).into()
    }

    fn name(&self, kind: &ReviewKind) -> &'static str {
        match kind {
            ReviewKind::Entity => self.ui.t("实体", "Entity"),
            ReviewKind::Merge => self.ui.t("合并", "Merge"),
            ReviewKind::Cause => self.ui.t("致因", "Cause"),
        }
    }

    fn sentence(&self, item: &ReviewItem) -> Vec<Piece> {
        let Some((quote, context)) = item.quote.as_ref().zip(item.context.as_ref()) else { return Vec::new() };
        pieces(&context.text, &[(Span::new(quote.start - context.start, quote.end - context.start), "quoted")])
    }

    fn kind_field(&self) -> String {
        serde_json::json!(self.kind).as_str().unwrap_or_default().to_owned()
    }
}

pub(super) async fn show(caller: Caller, web::Query(Selection { kind, after }): web::Query<Selection>) -> Reply {
    let queue = caller.read(move |reading| review::queue(reading, kind, &Paging::new(LISTED, after))).await?;
    page(&QueuePage { ui: Ui::new(&caller, "/review"), kind, queue })
}

#[derive(Deserialize)]
pub(super) struct Decided {
    id: String,
    /// Absent when another type was chosen, which accepts.
    verdict: Option<Verdict>,
    as_type: Option<String>,
    kind: Option<ReviewKind>,
}

pub(super) async fn decide(caller: Caller, request: HttpRequest, web::Form(form): web::Form<Decided>) -> Reply {
    let Decided { id, verdict, as_type, kind } = form;
    let verdict = verdict.or(as_type.as_ref().map(|_| Verdict::Accepted));
    let verdict = verdict.ok_or_else(|| crate::ApiError::invalid("give a verdict"))?;
    caller.write(move |workspace, actor| review::decide(workspace, actor, &id, verdict, as_type.as_deref())).await?;
    // The page's script marks the item itself, so the queue is not built again for each key press.
    if request.headers().contains_key("x-csrf-token") {
        Ok(HttpResponse::NoContent().finish())
    } else {
        see_other(&address(kind))
    }
}

pub(super) async fn find_merges(caller: Caller) -> Reply {
    caller.actor.require(Role::Editor)?;
    let task = caller.start("look for merges", |workspace, actor, progress| {
        review::find_merges(&workspace.read(actor)?, progress)
    })?;
    see_other(&format!("/review/merges/{}", task.id))
}

pub(super) async fn found_merges(caller: Caller, id: web::Path<String>) -> Reply {
    when_done(&*caller.task(&id)?, &Ui::new(&caller, "/review"), |_: &usize| {
        see_other(&address(Some(ReviewKind::Merge)))
    })
}
