//! What makes a tool, and what one call of it works with.

use rmcp::handler::server::common::schema_for_input;
use rmcp::model::{JsonObject, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tailboard_safety::{Error, Reading, Result};

use super::answer::Answer;
use crate::deadline::Deadline;
use crate::{ApiError, Caller, console};

/// A longer link costs a model more than it gives, so it leads to the empty page instead.
const MAX_LINK_BYTES: usize = 800;

/// A tool's arguments. Their comments, and those of its findings, are what the model reads in the schemas.
pub(super) trait Tool: DeserializeOwned + JsonSchema + 'static {
    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    /// Whether it waits in the queue of model requests.
    const RUNS_MODEL: bool;
    type Findings: Serialize + JsonSchema + 'static;

    fn answer(self, call: &Call) -> Result<Answer<Self::Findings>>;
}

/// A [`Tool`] without its types, so that all fit in one list.
pub(super) struct Entry {
    pub name: &'static str,
    pub runs_model: bool,
    pub describe: fn() -> rmcp::model::Tool,
    pub call: fn(JsonObject, &Call) -> Result<Value, ApiError>,
}

impl Entry {
    pub const fn of<T: Tool>() -> Self {
        Self { name: T::NAME, runs_model: T::RUNS_MODEL, describe: describe::<T>, call: run::<T> }
    }
}

fn describe<T: Tool>() -> rmcp::model::Tool {
    let arguments = schema_for_input::<T>().expect("a tool's arguments are a struct");
    rmcp::model::Tool::new(T::NAME, T::DESCRIPTION, arguments)
        .with_output_schema::<Answer<T::Findings>>()
        .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
}

fn run<T: Tool>(mut arguments: JsonObject, call: &Call) -> Result<Value, ApiError> {
    // Models fill the arguments that they do not need with null or with nothing.
    arguments.retain(|_, value| !value.is_null() && value != "");
    let tool: T = serde_json::from_value(arguments.into()).map_err(|error| ApiError::invalid(error.to_string()))?;
    serde_json::to_value(tool.answer(call)?).map_err(ApiError::internal)
}

/// What one call of a tool works with.
pub(super) struct Call {
    pub reading: Reading,
    pub deadline: Deadline,
    console: String,
}

impl Call {
    pub fn new(caller: &Caller, console: String) -> Result<Self> {
        Ok(Self { deadline: Deadline::new(caller), reading: caller.reading()?, console })
    }

    /// The wording in the language of answers.
    pub fn say(&self, chinese: &str, english: &str) -> String {
        self.reading.language.pick(chinese, english).to_owned()
    }

    /// The address of a page of the console, with these fields filled in.
    pub fn link(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let filled = console::link(path, fields);
        format!("{}{}", self.console, if filled.len() > MAX_LINK_BYTES { path } else { &filled })
    }
}

/// Refuses a file's name, which would otherwise be read as if it were the document.
pub(super) fn require_contents(text: &str) -> Result<()> {
    let text = text.trim();
    if !text.contains('\n') && tailboard_ingest::is_document(text) {
        return Err(Error::Invalid("tools open no files; send the document's own text".into()));
    }
    Ok(())
}
