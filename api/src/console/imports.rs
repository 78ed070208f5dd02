//! Importing records and knowledge with a preview, and undoing any import.

use actix_multipart::form::MultipartForm;
use actix_multipart::form::bytes::Bytes;
use actix_multipart::form::text::Text;
use actix_web::web;
use askama::Template;
use serde::Deserialize;
use tailboard_safety::grade::KnowledgeOptions;
use tailboard_safety::import::{ImportOptions, Recipe, import_records};
use tailboard_safety::imports::ImportEntry;
use tailboard_safety::knowledge::{KnowledgeKind, import_knowledge};
use tailboard_safety::records::RecordKind;
use tailboard_safety::undo::Undone;
use tailboard_safety::{Reading, Role};

use super::ui::{Reply, Ui, filled, page, see_other};
use super::upload;
use crate::{ApiError, Caller};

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

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
enum Kind {
    Records(RecordKind),
    Knowledge(KnowledgeKind),
}

#[derive(MultipartForm)]
pub(super) struct Upload {
    kind: Text<Kind>,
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
    let mapping = upload::mapping(&form.columns, &form.sheet)?;
    let scale = Some(upload::list(&form.scale)).filter(|levels| !levels.is_empty());
    let (sources, dry_run) = (upload::sources(form.file)?, form.load.is_none());
    let task = match *form.kind {
        Kind::Records(kind) => {
            let dates = filled(upload::text(&form.dates)).map(|order| order.parse());
            let dates = dates.transpose().map_err(ApiError::invalid)?;
            let (factors, personal) = (upload::list(&form.factors), upload::list(&form.personal));
            let recipe = Recipe { scale, factors, personal, dates, mapping };
            let options = ImportOptions { recipe, dry_run, models: form.no_models.is_none(), sample: false };
            caller.start("import", move |workspace, actor, progress| {
                import_records(workspace, actor, kind, &sources, &options, progress)
            })
        }
        Kind::Knowledge(kind) => {
            let options = KnowledgeOptions { mapping, scale, replace: form.replace.is_some(), dry_run, sample: false };
            caller.start("import", move |workspace, actor, _| {
                import_knowledge(workspace, actor, kind, &sources, &options)
            })
        }
    };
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
