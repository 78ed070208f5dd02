//! What an import did, or in a preview would do.

use actix_web::web;
use askama::Template;
use tailboard_safety::Reading;
use tailboard_safety::grade::{KnowledgeImport, RowChange, RowReading};
use tailboard_safety::import::{ImportReport, Rejection};
use tailboard_safety::knowledge::Imported;
use tailboard_safety::ontology::{ChangeKind, ConceptImport, ResourceChange};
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

/// The head of every report.
#[derive(Template)]
#[template(path = "console/import_summary.html")]
struct Summary<'a> {
    ui: &'a Ui,
    id: Option<u64>,
    dry_run: bool,
    added: usize,
    /// None for a kind that is never updated in place.
    updated: Option<usize>,
    unchanged: usize,
    rejected: &'a [Rejection],
    /// Where the rejected rows can be downloaded.
    download: Option<String>,
    warnings: &'a [String],
    scale: &'a [String],
}

impl askama::filters::HtmlSafe for Summary<'_> {}

impl Summary<'_> {
    fn has_rows(&self) -> bool {
        self.added + self.updated.unwrap_or(0) + self.unchanged > 0
    }
}

#[derive(Template)]
#[template(path = "console/import.html")]
struct RecordsPage<'a> {
    ui: &'a Ui,
    task: &'a str,
    report: ImportReport,
}

impl RecordsPage<'_> {
    fn summary(&self) -> Summary<'_> {
        let ImportReport { id, dry_run, added, updated, unchanged, ref rejected, ref warnings, ref scale, .. } =
            self.report;
        let download = (!rejected.is_empty()).then(|| format!("/imports/{}/rejected", self.task));
        let (ui, updated) = (self.ui, Some(updated));
        Summary { ui, id, dry_run, added, updated, unchanged, rejected, download, warnings, scale }
    }
}

#[derive(Template)]
#[template(path = "console/import_rows.html")]
struct RowsPage<'a> {
    ui: &'a Ui,
    report: &'a KnowledgeImport,
}

impl RowsPage<'_> {
    /// The rows that it shows: the changed ones first, and the unchanged last.
    fn rows(&self) -> Vec<&RowReading> {
        let mut rows: Vec<_> = self.report.read.iter().collect();
        rows.sort_by_key(|row| (row.change != RowChange::Changed, row.change != RowChange::New));
        rows.truncate(CHECKED);
        rows
    }

    fn summary(&self) -> Summary<'_> {
        let KnowledgeImport { id, dry_run, added, unchanged, ref rejected, ref warnings, ref scale, .. } = *self.report;
        let updated = Some(self.report.changed).filter(|&changed| changed > 0);
        Summary { ui: self.ui, id, dry_run, added, updated, unchanged, rejected, download: None, warnings, scale }
    }
}

#[derive(Template)]
#[template(path = "console/import_concepts.html")]
struct ConceptsPage<'a> {
    ui: &'a Ui,
    report: &'a ConceptImport,
}

impl ConceptsPage<'_> {
    fn summary(&self) -> Summary<'_> {
        let ConceptImport { id, added, updated, unchanged, ref rejected, ref warnings, ref diff } = *self.report;
        // Changes are left unstored only by a preview.
        let (ui, dry_run, updated) = (self.ui, id.is_none() && !diff.changes.is_empty(), Some(updated));
        Summary { ui, id, dry_run, added, updated, unchanged, rejected, download: None, warnings, scale: &[] }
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
        "not stored" => say("不保留", "not stored"),
        field => field_name(reading, field),
    };
    for column in report.tables.iter_mut().flat_map(|table| &mut table.columns) {
        column.read_as = column.read_as.split(", ").map(label).collect::<Vec<_>>().join(" · ");
    }
    for value in report.first_records.iter_mut().flat_map(|record| &mut record.values) {
        value.name = field_name(reading, &value.name);
    }
    report
}

pub(super) async fn show(caller: Caller, id: web::Path<String>) -> Reply {
    let (ui, task) = (&Ui::new(&caller, "/imports"), caller.task(&id)?);
    if task.state() == TaskState::Running {
        return waiting(&task, ui);
    }
    let report = match task.result::<Imported>() {
        Some(Imported::Rows(report)) => return page(&RowsPage { ui, report }),
        Some(Imported::Concepts(report)) => return page(&ConceptsPage { ui, report }),
        _ => task.import_report().ok_or_else(|| no_result(&task))?.clone(),
    };
    let report = caller.read(|reading| Ok(labelled(reading, report))).await?;
    page(&RecordsPage { ui, task: &task.id, report })
}

pub(super) async fn rejected(caller: Caller, id: web::Path<String>) -> Reply {
    let task = caller.task(&id)?;
    workbook("rejected.xlsx", &task.import_report().ok_or_else(|| no_result(&task))?.rejected_sheets())
}
