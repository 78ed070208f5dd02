//! What an import did, or in a preview would do.

use actix_web::web;
use askama::Template;
use tailboard_safety::Reading;
use tailboard_safety::import::{ChangeKind, ImportReport, ResourceChange, RowChange, RowReading};
use tailboard_safety::records::RecordKind;

use super::records::field_name;
use super::tasks::{no_result, waiting};
use super::ui::{Reply, Ui, page, workbook};
use crate::Caller;
use crate::tasks::TaskState;

/// The rejected and the updated rows that a report shows.
const LISTED: usize = 50;
/// The rows of knowledge that it shows: more, since a rule that is read wrongly grades wrongly.
const CHECKED: usize = 1000;

#[derive(Template)]
#[template(path = "console/import.html")]
struct ReportPage<'a> {
    ui: &'a Ui,
    task: &'a str,
    report: ImportReport,
}

impl ReportPage<'_> {
    /// The rows that it shows: the changed ones first, and the unchanged last.
    fn rows(&self) -> Vec<&RowReading> {
        let mut rows: Vec<_> = self.report.read.iter().collect();
        rows.sort_by_key(|row| (row.change != RowChange::Changed, row.change != RowChange::New));
        rows.truncate(CHECKED);
        rows
    }

    fn change(&self, change: &ResourceChange) -> &'static str {
        match change.change {
            ChangeKind::Added => self.ui.t("新增", "added"),
            ChangeKind::Removed => self.ui.t("删除", "removed"),
            ChangeKind::Retired => self.ui.t("停用", "retired"),
            ChangeKind::Merged => self.ui.t("合并", "merged"),
            ChangeKind::Changed => self.ui.t("修改", "changed"),
        }
    }
}

/// The report with its fields' names in the reader's language.
fn labelled(reading: &Reading, mut report: ImportReport) -> ImportReport {
    let say = |chinese, english| reading.language.pick(chinese, english).to_owned();
    let label = |name: &str| match name {
        "kept" => say("原样保留", "kept as it is"),
        "personal" => say("个人信息，遮蔽", "personal, masked"),
        "by its cells" => say("由单元格内容判断", "judged by its cells"),
        "factor" => say("统计因素", "a factor"),
        "running number" => say("序号，不保留", "running number, left out"),
        "no field" => say("未对应字段", "no field"),
        field => field_name(reading, field),
    };
    for column in report.tables.iter_mut().flat_map(|table| &mut table.columns) {
        column.read_as = column.read_as.split(", ").map(label).collect::<Vec<_>>().join(" · ");
    }
    for value in report.first_records.iter_mut().flat_map(|record| &mut record.values) {
        if value.name == "violated" {
            value.value = if value.value == "true" { say("是", "yes") } else { say("否", "no") };
        }
        value.name = field_name(reading, &value.name);
    }
    report
}

pub(super) async fn show(caller: Caller, id: web::Path<String>) -> Reply {
    let (ui, task) = (&Ui::new(&caller, "/imports"), caller.task(&id)?);
    if task.state() == TaskState::Running {
        return waiting(&task, ui);
    }
    let report = task.result::<ImportReport>().ok_or_else(|| no_result(&task))?.clone();
    let report = caller.read(|reading| Ok(labelled(reading, report))).await?;
    page(&ReportPage { ui, task: &task.id, report })
}

pub(super) async fn rejected(caller: Caller, id: web::Path<String>) -> Reply {
    let task = caller.task(&id)?;
    workbook("rejected.xlsx", &task.result::<ImportReport>().ok_or_else(|| no_result(&task))?.rejected_sheets())
}
