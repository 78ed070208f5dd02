//! Importing records with a preview, and undoing any import.

use actix_multipart::form::MultipartForm;
use actix_multipart::form::bytes::Bytes;
use actix_multipart::form::text::Text;
use actix_web::web;
use askama::Template;
use serde::Deserialize;
use tailboard_safety::batch::ImportEntry;
use tailboard_safety::import::{ImportOptions, ImportReport, Recipe, import_records};
use tailboard_safety::records::RecordKind;
use tailboard_safety::undo::Undone;
use tailboard_safety::{Reading, Role};

use super::records::field_name;
use super::tasks::{done, waiting, when_done};
use super::ui::{Reply, Ui, filled, page, see_other, workbook};
use super::upload;
use crate::{ApiError, Caller};

/// The rejected and the updated rows that a report shows.
const LISTED: usize = 50;

#[derive(Template)]
#[template(path = "console/imports.html")]
struct ImportsPage {
    ui: Ui,
    /// The latest first.
    imports: Vec<ImportEntry>,
    undone: Option<Undone>,
}

impl ImportsPage {
    fn what<'a>(&self, what: &'a str) -> &'a str {
        let chinese = match what {
            "violations" => "违章台账",
            "jobs" => "已定级作业",
            "accidents" => "事故报告",
            "rules" => "定级规则",
            "procedures" => "控制措施",
            "taxonomy" => "致因体系",
            "terms" => "术语",
            "links" => "设备关联",
            "units" => "单位",
            "roster" => "人员名册",
            "inspections" | "totals" => "检查总数",
            "merge" => "术语合并",
            "refused merge" => "不予合并",
            other => other,
        };
        self.ui.t(chinese, what)
    }
}

async fn present(caller: &Caller, undone: Option<Undone>) -> Reply {
    let imports = caller.read(Reading::imports).await?.into_iter().rev().collect();
    page(&ImportsPage { ui: Ui::new(caller, "/imports"), imports, undone })
}

pub(super) async fn list(caller: Caller) -> Reply {
    present(&caller, None).await
}

#[derive(MultipartForm)]
pub(super) struct Upload {
    kind: Text<RecordKind>,
    file: Vec<Bytes>,
    columns: Option<Text<String>>,
    sheet: Option<Text<String>>,
    scale: Option<Text<String>>,
    factors: Option<Text<String>>,
    personal: Option<Text<String>>,
    dates: Option<Text<String>>,
    no_models: Option<Text<String>>,
    /// Without it, the import is only previewed.
    load: Option<Text<String>>,
}

pub(super) async fn start(caller: Caller, MultipartForm(form): MultipartForm<Upload>) -> Reply {
    caller.actor.require(Role::Editor)?;
    let recipe = Recipe {
        scale: Some(upload::list(&form.scale)).filter(|levels| !levels.is_empty()),
        factors: upload::list(&form.factors),
        personal: upload::list(&form.personal),
        dates: filled(upload::text(&form.dates)).map(|order| order.parse()).transpose().map_err(ApiError::invalid)?,
        mapping: upload::mapping(&form.columns, &form.sheet)?,
    };
    let options =
        ImportOptions { recipe, dry_run: form.load.is_none(), models: form.no_models.is_none(), sample: false };
    let (kind, sources) = (*form.kind, upload::sources(form.file)?);
    if sources.is_empty() {
        return Err(ApiError::invalid("choose a file"));
    }
    let task = caller.start("import", move |workspace, actor, progress| {
        import_records(workspace, actor, kind, &sources, &options, progress)
    })?;
    see_other(&format!("/imports/{}", task.id))
}

#[derive(Template)]
#[template(path = "console/import.html")]
struct ReportPage {
    ui: Ui,
    task: String,
    report: ImportReport,
}

pub(super) async fn outcome(caller: Caller, id: web::Path<String>) -> Reply {
    let (ui, task) = (Ui::new(&caller, "/imports"), caller.task(&id)?);
    let Some(mut report) = done::<ImportReport>(&task)?.cloned() else { return waiting(&task, &ui) };
    let labelled = caller.read(move |reading| {
        for column in report.tables.iter_mut().flat_map(|table| &mut table.columns) {
            column.read_as = match column.read_as.as_str() {
                "kept" => reading.language.pick("原样保留", "kept as it is").to_owned(),
                "personal" => reading.language.pick("个人信息，遮蔽", "personal, masked").to_owned(),
                "factor" => reading.language.pick("统计因素", "a factor").to_owned(),
                "running number" => reading.language.pick("序号，不保留", "running number, left out").to_owned(),
                field => field_name(reading, field),
            };
        }
        for value in report.first_records.iter_mut().flat_map(|record| &mut record.values) {
            value.name = field_name(reading, &value.name);
        }
        Ok(report)
    });
    page(&ReportPage { report: labelled.await?, task: task.id.clone(), ui })
}

pub(super) async fn rejected(caller: Caller, id: web::Path<String>) -> Reply {
    let ui = Ui::new(&caller, "/imports");
    when_done(&*caller.task(&id)?, &ui, |report: &ImportReport| workbook("rejected.xlsx", &report.rejected_sheets()))
}

#[derive(Deserialize)]
pub(super) struct Which {
    id: u64,
}

pub(super) async fn undo(caller: Caller, web::Form(Which { id }): web::Form<Which>) -> Reply {
    let undone = caller.write(move |workspace, actor| tailboard_safety::undo::undo(workspace, actor, id)).await?;
    present(&caller, Some(undone)).await
}
