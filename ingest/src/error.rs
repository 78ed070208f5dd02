use std::fmt::{self, Display};

use tailboard_text::date::AmbiguousDates;
use tailboard_text::message;

/// Why a file cannot be read or written, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {problem}")]
pub struct Error {
    /// The file, with its sheet where it has several.
    pub file: String,
    /// What is wrong with it.
    pub problem: Problem,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum Problem {
    Io(#[from] std::io::Error),
    TooLarge(String),
    Empty,
    Unreadable(String),
    MissingField { field: String, usual_headers: String, columns: String },
    NoSuchColumn { column: String, columns: String },
    NoSuchField { field: String, fields: String },
    NoSuchSheet { sheet: String, sheets: String },
    AmbiguousColumn { field: String, first: String, second: String },
    AmbiguousDates { column: String, cause: AmbiguousDates },
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::Io(error) => error.to_string(),
            Self::TooLarge(limit) => message!(
                "超过上限（{limit}），请拆成几个较小的文件",
                "it is past the limit of {limit}; split it into smaller files"
            ),
            Self::Empty => message!("文件是空的", "it is empty"),
            Self::Unreadable(reason) => reason.clone(),
            Self::MissingField { field, usual_headers, columns } => message!(
                "没有找到{usual_headers}这样的列。如果它另有名称，请在“指定列”中填 {field}=列名。现有的列：{columns}",
                "no column is recognised as {field}; name it with --map {field}=COLUMN. The columns are: {columns}"
            ),
            Self::NoSuchColumn { column, columns } => message!(
                "没有“{column}”这一列。现有的列：{columns}",
                "there is no column “{column}”. The columns are: {columns}"
            ),
            Self::NoSuchField { field, fields } => message!(
                "“指定列”中的字段“{field}”不存在。可用的字段：{fields}",
                "--map names the field “{field}”, which does not exist here. The fields are: {fields}"
            ),
            Self::NoSuchSheet { sheet, sheets } => message!(
                "没有工作表“{sheet}”。现有的工作表：{sheets}",
                "there is no sheet “{sheet}”. The sheets are: {sheets}"
            ),
            Self::AmbiguousColumn { field, first, second } => message!(
                "“{first}”和“{second}”都可能是 {field}。请在“指定列”中选定一列，例如 {field}={first}",
                "“{first}” and “{second}” could both be {field}; choose one, as in --map \"{field}={first}\""
            ),
            Self::AmbiguousDates { column, cause } => message!(
                "“{column}”列：{cause}。请选择“日期顺序”",
                "column “{column}”: {cause}; state the order with --dates day-first, month-first or year-first"
            ),
        })
    }
}

impl Problem {
    pub(crate) fn of(self, file: impl Display) -> Error {
        Error { file: file.to_string(), problem: self }
    }

    /// A library's complaint about a file's insides.
    pub(crate) fn damaged(cause: impl Display) -> Self {
        Self::Unreadable(message!(
            "文件已损坏或设有密码（{cause}），请打开后另存一份不带密码的副本",
            "it is damaged or has a password ({cause}); open it and save a copy without one"
        ))
    }
}
