use std::io;
use std::path::{Path, PathBuf};

use tailboard_kg::QueryError;
use tailboard_text::message;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed, by what the caller can do about it. Each message is whole, so none has a source to print.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is wrong; the message says how.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Forbidden(String),
    /// The request is sound, but not in the workspace's present state.
    #[error("{0}")]
    Conflict(String),
    /// A query reached its limit on time or memory.
    #[error("{0}")]
    Stopped(String),
    #[error("{}", message!("已取消，没有任何改动", "cancelled; nothing was changed"))]
    Cancelled,
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// Stored data that this version cannot read.
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Store(#[from] tailboard_kg::Error),
    #[error("{}", model_failure(.0))]
    Model(tailboard_inference::Error),
    #[error(transparent)]
    Ontology(#[from] tailboard_ontology::Error),
}

fn model_failure(error: &tailboard_inference::Error) -> String {
    match error {
        tailboard_inference::Error::EncoderMissing { name, .. } => message!(
            "服务器上没有编码器 {name}，也无法下载。请管理员运行 `tailboard model fetch`；导入和试读报告也可以勾选“只用词典”",
            "{error}"
        ),
        _ => message!("模型无法使用：{error}", "{error}"),
    }
}

impl From<tailboard_inference::Error> for Error {
    fn from(error: tailboard_inference::Error) -> Self {
        match error {
            tailboard_inference::Error::Cancelled => Self::Cancelled,
            error => Self::Model(error),
        }
    }
}

impl From<tailboard_ingest::Error> for Error {
    fn from(error: tailboard_ingest::Error) -> Self {
        // A message may list a file's first row as its columns.
        Self::Invalid(tailboard_reader::personal::Masker::default().mask_known(&error.to_string()).into())
    }
}

impl From<QueryError> for Error {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::Refused(reason) => Self::Forbidden(reason),
            QueryError::Timeout(_) | QueryError::Memory(_) => {
                Self::Stopped(message!("查询超过时间或内存上限，已停止（{error}）", "{error}"))
            }
            _ => Self::cannot_run(error),
        }
    }
}

impl Error {
    /// Why a query cannot run, in a parser's or the engine's own words, which are English.
    pub fn cannot_run(cause: impl std::fmt::Display) -> Self {
        Self::Invalid(message!("查询无法运行：{cause}", "{cause}"))
    }

    /// For `map_err`: an I/O error that names its path.
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self + use<> {
        let path = path.to_owned();
        move |cause| Self::Io { path, cause }
    }

    /// A name that programs can rely on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Invalid(_) | Self::Ontology(_) => "INVALID_INPUT",
            Self::NotFound(_) => "NOT_FOUND",
            Self::Forbidden(_) => "FORBIDDEN",
            Self::Conflict(_) => "CONFLICT",
            Self::Stopped(_) => "STOPPED",
            Self::Cancelled => "CANCELLED",
            Self::Io { .. } | Self::Damaged(_) | Self::Store(_) => "STORAGE",
            Self::Model(_) => "MODEL",
        }
    }
}
