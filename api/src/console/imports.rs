//! Importing records and knowledge with a preview, and undoing any import.

use actix_multipart::form::MultipartForm;
use actix_multipart::form::bytes::Bytes;
use actix_multipart::form::text::Text;
use actix_web::web;
use askama::Template;
use serde::Deserialize;
use tailboard_safety::import::{Files, ImportKind, ImportOptions, Recipe, import_files};
use tailboard_safety::imports::ImportEntry;
use tailboard_safety::undo::Undone;
use tailboard_safety::{Reading, Role};

use super::ui::{Reply, Ui, page, see_other};
use super::upload;
use crate::Caller;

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
            "regulations" => "规程",
            "distances" => "安全距离",
            "duties" => "等级管控要求",
            "catalogue" => "违章目录",
            "links" => "设备关联",
            "units" => "单位",
            "roster" => "人员名册",
            "inspections" | "totals" => "检查总数",
            "ontology" => "本体文件",
            "typical violation" => "新增典型违章",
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
    kind: Text<ImportKind>,
    file: Vec<Bytes>,
    columns: Option<Text<String>>,
    sheet: Option<Text<String>>,
    scale: Option<Text<String>>,
    factors: Option<Text<String>>,
    personal: Option<Text<String>>,
    dates: Option<Text<String>>,
    no_models: Option<Text<String>>,
    replace: Option<Text<String>>,
    /// Without it, the import is only previewed.
    load: Option<Text<String>>,
}

pub(super) async fn start(caller: Caller, MultipartForm(form): MultipartForm<Upload>) -> Reply {
    caller.actor.require(Role::Editor)?;
    let recipe = Recipe {
        scale: Some(upload::list(&form.scale)).filter(|levels| !levels.is_empty()),
        factors: upload::list(&form.factors),
        personal: upload::list(&form.personal),
        mapping: upload::mapping(&form.columns, &form.sheet, &form.dates)?,
    };
    let (kind, sources) = (*form.kind, upload::sources(form.file)?);
    let models = matches!(kind, ImportKind::Records(_)) && form.no_models.is_none();
    let options =
        ImportOptions { recipe, dry_run: form.load.is_none(), replace: form.replace.is_some(), models, sample: false };
    let task = caller.start("import", move |workspace, actor, progress| {
        import_files(workspace, actor, kind, Files::Given(&sources), &options, progress)
    });
    see_other(&format!("/imports/{}", task?.id))
}

#[derive(Deserialize)]
pub(super) struct Which {
    id: u64,
}

pub(super) async fn undo(caller: Caller, web::Form(Which { id }): web::Form<Which>) -> Reply {
    let undone = caller.write(move |workspace, actor| tailboard_safety::undo::undo(workspace, actor, id)).await?;
    present(&caller, Some(undone)).await
}
