//! Work plans: the stored ones, uploading one, and each graded row by row.

use actix_multipart::form::MultipartForm;
use actix_multipart::form::bytes::Bytes;
use actix_multipart::form::text::Text;
use actix_web::web;
use askama::Template;
use serde::{Deserialize, Serialize};
use tailboard_safety::Role;
use tailboard_safety::plans::{self, OverrulingState, Plan, PlanEntry, PlanRow, PlanStatus};
use tailboard_text::{Silent, message};

use super::job_form::JobForm;
use super::tasks::when_done;
use super::ui::{Reply, Ui, link, page, see_other, workbook};
use super::upload;
use crate::{ApiError, Caller};

/// The rows of one page.
const SHOWN: usize = 250;

/// What the background task gives.
enum Graded {
    /// Its grades are now at hand, so its own address opens at once.
    Stored(u64),
    Unstored(Box<Plan>),
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Order {
    #[default]
    Urgency,
    Danger,
    Date,
    Row,
}

/// Which rows to show. It is part of the address, so that it outlives an action on a row.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct View {
    sort: Order,
    /// Counted from 1.
    page: usize,
}

#[derive(Template)]
#[template(path = "console/plan.html")]
struct PlanPage<'a> {
    ui: Ui,
    plan: &'a Plan,
    /// The page's own.
    path: String,
    view: View,
}

impl PlanPage<'_> {
    fn pages(&self) -> usize {
        self.plan.rows.len().div_ceil(SHOWN).max(1)
    }

    fn page(&self) -> usize {
        self.view.page.clamp(1, self.pages())
    }

    fn rows(&self) -> Vec<&PlanRow> {
        let mut rows: Vec<_> = self.plan.rows.iter().collect();
        match self.view.sort {
            Order::Urgency => {}
            // Ungradable rows first, since they could be of any level.
            Order::Danger => {
                rows.sort_by_key(|row| self.plan.scale.iter().position(|name| Some(name) == row.level.as_ref()))
            }
            Order::Date => rows.sort_by_key(|row| row.date),
            Order::Row => rows.sort_by_key(|row| (row.table, row.row)),
        }
        rows.into_iter().skip((self.page() - 1) * SHOWN).take(SHOWN).collect()
    }

    fn address(&self, sort: Order, page: usize) -> String {
        link(&self.path, View { sort, page })
    }

    fn briefing(&self, row: &PlanRow) -> String {
        row.job.as_ref().map_or_else(|| JobForm::of_row(&row.request).address(), |id| self.ui.job(id))
    }
}

#[derive(Template)]
#[template(path = "console/plans.html")]
struct StartPage {
    ui: Ui,
    stored: Vec<PlanEntry>,
    revises: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Revises {
    revises: Option<u64>,
}

pub(super) async fn start_page(caller: Caller, web::Query(Revises { revises }): web::Query<Revises>) -> Reply {
    page(&StartPage { ui: Ui::new(&caller, "/plan"), stored: caller.read(plans::stored_plans).await?, revises })
}

#[derive(MultipartForm)]
pub(super) struct Upload {
    file: Vec<Bytes>,
    columns: Option<Text<String>>,
    sheet: Option<Text<String>>,
    dates: Option<Text<String>>,
    /// The id of the plan that it revises, any other word to store it, or nothing only to grade it.
    keep: Option<Text<String>>,
}

pub(super) async fn start(caller: Caller, MultipartForm(form): MultipartForm<Upload>) -> Reply {
    let (mapping, language) = (upload::mapping(&form.columns, &form.sheet, &form.dates)?, caller.language);
    let keep = upload::text(&form.keep).to_owned();
    caller.actor.require(if keep.is_empty() { Role::Reader } else { Role::Editor })?;
    let source = upload::sources(form.file)?.pop();
    let source = source.ok_or_else(|| ApiError::invalid(message!("请选择计划表", "choose the plan's file")))?;
    let task = caller.start("grade a plan", move |workspace, actor, progress| {
        let read = || workspace.read(actor).map(|reading| reading.in_language(language));
        if keep.is_empty() {
            return Ok(Graded::Unstored(Box::new(plans::grade_plan(&read()?, &source, &mapping, progress)?)));
        }
        let id = plans::keep_plan(workspace, actor, &source, &mapping, keep.parse().ok())?.id;
        plans::planned(&read()?, Some(id), progress).map(|_| Graded::Stored(id))
    })?;
    see_other(&format!("/plan/{}", task.id))
}

pub(super) async fn show(caller: Caller, id: web::Path<String>, web::Query(view): web::Query<View>) -> Reply {
    let (ui, task) = (Ui::new(&caller, "/plan"), caller.task(&id)?);
    when_done(&task, &ui, |graded: &Graded| match graded {
        Graded::Stored(id) => see_other(&link(&format!("/plans/{id}"), view)),
        Graded::Unstored(plan) => page(&PlanPage { ui: ui.clone(), plan, path: format!("/plan/{id}"), view }),
    })
}

pub(super) async fn download(caller: Caller, id: web::Path<String>) -> Reply {
    let (ui, task) = (Ui::new(&caller, "/plan"), caller.task(&id)?);
    when_done(&task, &ui, |graded: &Graded| match graded {
        Graded::Stored(id) => see_other(&format!("/plans/{id}/download")),
        Graded::Unstored(plan) => workbook("plan.xlsx", &plan.sheets(ui.language)),
    })
}

/// After a restart or an import the plan is graded anew, in the background and with its progress shown.
pub(super) async fn show_stored(caller: Caller, id: web::Path<u64>, web::Query(view): web::Query<View>) -> Reply {
    let id = id.into_inner();
    if let Some(plan) = caller.model(move |reading| plans::planned_if_graded(reading, id)).await? {
        return page(&PlanPage { ui: Ui::new(&caller, "/plan"), plan: &plan, path: format!("/plans/{id}"), view });
    }
    let visitor = caller.clone();
    let task = caller.start("grade a plan", move |_, _, progress| {
        plans::planned(&visitor.reading()?, Some(id), progress).map(|_| Graded::Stored(id))
    })?;
    see_other(&link(&format!("/plan/{}", task.id), view))
}

pub(super) async fn download_stored(caller: Caller, id: web::Path<u64>) -> Reply {
    let sheets = caller.model(move |reading| Ok(plans::planned(reading, Some(*id), &Silent)?.sheets(reading.language)));
    workbook("plan.xlsx", &sheets.await?)
}

pub(super) async fn remove(caller: Caller, id: web::Path<u64>) -> Reply {
    caller.write(move |workspace, actor| plans::remove_plan(workspace, actor, *id)).await?;
    see_other("/plan")
}
