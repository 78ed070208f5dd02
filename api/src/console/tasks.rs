//! Waiting for background work.

use std::any::Any;

use actix_web::web;
use askama::Template;
use tailboard_text::message;

use super::ui::{Reply, Ui, page, see_other};
use crate::tasks::Task;
use crate::{ApiError, Caller, sign_in};

#[derive(Template)]
#[template(path = "console/task.html")]
struct Waiting<'a> {
    ui: &'a Ui,
    id: &'a str,
    stage: String,
    done: u64,
    total: u64,
}

/// What a stage is called in Chinese, by the first word of its name. The name is what GraphQL gives, so it stays English.
const STAGES: [(&str, &str); 13] = [
    ("reading", "读取"),
    ("storing", "保存"),
    ("grading", "定级"),
    ("replaying", "回测"),
    ("fetching", "下载编码器"),
    ("encoding", "编码文本"),
    ("sentence", "计算句向量"),
    ("extracting", "抽取实体"),
    ("mining", "发现术语"),
    ("training", "训练模型"),
    ("fitting", "训练模型"),
    ("weighing", "比对先例"),
    ("clustering", "聚类"),
];

impl Waiting<'_> {
    fn stage(&self) -> &str {
        let first = self.stage.split(' ').next().unwrap_or_default();
        let known = STAGES.iter().find(|(word, _)| word.eq_ignore_ascii_case(first));
        self.ui.t(known.map_or("处理中", |(_, chinese)| chinese), &self.stage)
    }
}

/// What `finished` makes of a task's result, or its progress while it runs.
pub(super) fn when_done<T: Any>(task: &Task, ui: &Ui, finished: impl FnOnce(&T) -> Reply) -> Reply {
    match done(task)? {
        Some(result) => finished(result),
        None => waiting(task, ui),
    }
}

/// A task's result; none while it runs.
pub(super) fn done<T: Any>(task: &Task) -> Result<Option<&T>, ApiError> {
    if task.state() == crate::tasks::TaskState::Running {
        return Ok(None);
    }
    task.result().map(Some).ok_or_else(|| no_result(task))
}

/// Why a task has not the result that a page wants.
pub(super) fn no_result(task: &Task) -> ApiError {
    task.error()
        .cloned()
        .unwrap_or_else(|| ApiError::not_found(message!("这项任务没有这种结果", "that task has no such result")))
}

pub(super) fn waiting(task: &Task, ui: &Ui) -> Reply {
    let (stage, done, total) = task.progress();
    page(&Waiting { ui, id: &task.id, stage, done, total })
}

#[derive(serde::Deserialize)]
pub(super) struct Back {
    #[serde(default)]
    next: String,
}

pub(super) async fn cancel(caller: Caller, id: web::Path<String>, web::Form(back): web::Form<Back>) -> Reply {
    caller.task(&id)?.cancel();
    see_other(sign_in::local(&back.next))
}
