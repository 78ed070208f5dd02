use std::fmt::Display;

use tailboard_text::date::AmbiguousDates;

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
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("it is past the limit of {0}; split it into smaller files")]
    TooLarge(String),
    #[error("it is empty")]
    Empty,
    #[error("{0}")]
    Unreadable(String),
    #[error("no column is recognised as {field}; name it with --map {field}=COLUMN. The columns are: {columns}")]
    MissingField { field: String, columns: String },
    #[error("there is no column “{column}”. The columns are: {columns}")]
    NoSuchColumn { column: String, columns: String },
    #[error("--map names the field “{field}”, which does not exist here. The fields are: {fields}")]
    NoSuchField { field: String, fields: String },
    #[error("there is no sheet “{sheet}”. The sheets are: {sheets}")]
    NoSuchSheet { sheet: String, sheets: String },
    #[error("“{first}” and “{second}” could both be {field}; choose one, as in --map \"{field}={first}\"")]
    AmbiguousColumn { field: String, first: String, second: String },
    #[error("column “{column}”: {cause}; state the order with --dates day-first, month-first or year-first")]
    AmbiguousDates { column: String, cause: AmbiguousDates },
}

impl Problem {
    pub(crate) fn of(self, file: impl Display) -> Error {
        Error { file: file.to_string(), problem: self }
    }

    /// A library's complaint about a file's insides.
    pub(crate) fn damaged(cause: impl Display) -> Self {
        Self::Unreadable(format!("it is damaged or has a password ({cause}); open it and save a copy without one"))
    }
}
