//! A work plan, graded row by row.

use actix_multipart::form::MultipartForm;
use actix_multipart::form::bytes::Bytes;
use actix_multipart::form::text::Text;
use actix_web::web;
use askama::Template;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use tailboard_safety::Role;
use tailboard_safety::grade::{self, Overruling, OverrulingFilter, OverrulingState, Plan, PlanRow, PlanStatus};

use super::briefing::Job;
use super::tasks::{done, waiting, when_done};
use super::ui::{Reply, Ui, link, page, see_other, workbook};
use super::upload;
use crate::{ApiError, Caller};

/// An overruling is of a job's text, so a row shows only a recent one: an older one is of some other day's job.
const OVERRULING_DAYS: i8 = 7;

/// What the background task gives.
struct Graded {
    file: String,
    plan: Plan,
}

#[derive(Template)]
#[template(path = "console/plan.html")]
struct PlanPage<'a> {
    ui: Ui,
    /// The task's id, and its result.
    graded: Option<(&'a str, &'a Graded)>,
    /// The latest first.
    overrulings: Vec<Overruling>,
    /// The address, file and time of each plan that this account graded lately.
    recent: Vec<(String, String, String)>,
}

impl PlanPage<'_> {
    fn job(&self, row: &PlanRow) -> Job {
        Job::of(row.request())
    }

    fn briefing(&self, row: &PlanRow) -> String {
        link("/", self.job(row))
    }

    fn is_provisional(&self, row: &PlanRow) -> bool {
        row.grade.as_ref().is_some_and(|grade| grade.provisional)
    }

    /// Ungradable rows first, since they could be of any level.
    fn danger(&self, plan: &Plan, row: &PlanRow) -> usize {
        plan.scale.iter().position(|level| Some(level) == row.level.as_ref()).map_or(0, |rank| rank + 1)
    }

    fn overruling(&self, row: &PlanRow) -> Option<&Overruling> {
        overruling_of(&self.overrulings, row)
    }
}

fn overruling_of<'a>(overrulings: &'a [Overruling], row: &PlanRow) -> Option<&'a Overruling> {
    overrulings.iter().find(|held| held.grade.text == row.text && held.grade.at_least == row.at_least)
}

async fn recent_overrulings(caller: &Caller) -> Result<Vec<Overruling>, ApiError> {
    let today = TimeZone::system().to_datetime(Timestamp::now()).date();
    let from = Some(today.saturating_sub(OVERRULING_DAYS.days()).to_string());
    caller.read(|reading| grade::overrulings(reading, &OverrulingFilter { from, ..OverrulingFilter::default() })).await
}

pub(super) async fn start_page(caller: Caller) -> Reply {
    let ui = Ui::new(&caller, "/plan");
    let recent = caller.tasks().into_iter().filter_map(|task| {
        Some((format!("/plan/{}", task.id), task.result::<Graded>()?.file.clone(), ui.time(&task.started.to_string())))
    });
    page(&PlanPage { recent: recent.collect(), ui, graded: None, overrulings: Vec::new() })
}

#[derive(MultipartForm)]
pub(super) struct Upload {
    file: Vec<Bytes>,
    columns: Option<Text<String>>,
    sheet: Option<Text<String>>,
    /// Also keep the file as the workspace's plan.
    keep: Option<Text<String>>,
}

/// Grades the file or, without one, the workspace's plan.
pub(super) async fn start(caller: Caller, MultipartForm(form): MultipartForm<Upload>) -> Reply {
    let (mapping, language) = (upload::mapping(&form.columns, &form.sheet)?, caller.language);
    let (source, keep) = (upload::sources(form.file)?.pop(), form.keep.is_some());
    if keep {
        caller.actor.require(Role::Editor)?;
    }
    let task = caller.start("grade a plan", move |workspace, actor, progress| {
        let reading = workspace.read(actor)?.in_language(language);
        let Some(source) = source else {
            let file = language.pick("当前计划", "The current plan").to_owned();
            return Ok(Graded { file, plan: grade::planned(&reading, progress)? });
        };
        let plan = grade::grade_plan(&reading, &source, &mapping, progress)?;
        if keep {
            grade::keep_plan(workspace, actor, &source, &mapping)?;
        }
        Ok(Graded { file: source.name().to_owned(), plan })
    })?;
    see_other(&format!("/plan/{}", task.id))
}

pub(super) async fn show(caller: Caller, id: web::Path<String>) -> Reply {
    let (ui, task) = (Ui::new(&caller, "/plan"), caller.task(&id)?);
    let Some(graded) = done::<Graded>(&task)? else { return waiting(&task, &ui) };
    let overrulings = recent_overrulings(&caller).await?;
    page(&PlanPage { ui, graded: Some((&task.id, graded)), overrulings, recent: Vec::new() })
}

/// The plan as a workbook, with what people overruled in a last column.
pub(super) async fn download(caller: Caller, id: web::Path<String>) -> Reply {
    let (ui, task) = (Ui::new(&caller, "/plan"), caller.task(&id)?);
    let overrulings = recent_overrulings(&caller).await?;
    when_done(&task, &ui, |Graded { plan, .. }| {
        let mut sheets = plan.sheets(ui.language);
        for (at, sheet) in sheets.iter_mut().enumerate() {
            for (cells, row) in sheet.rows.iter_mut().zip(plan.rows.iter().filter(|row| row.table == at)) {
                let told = overruling_of(&overrulings, row).map(|held| {
                    format!("{} · {} · {} · {}", held.level, held.state.label(ui.language), held.author, held.reason)
                });
                cells.resize(sheet.columns.len(), "".into());
                cells.push(told.into());
            }
            sheet.columns.push(ui.t("同一作业内容近期的改级", "recent overruling of the same text").to_owned());
        }
        workbook("plan.xlsx", &sheets)
    })
}
