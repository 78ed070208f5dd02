//! A job as addresses and forms carry it: the id of a stored one, or a typed text with its corrections.

use serde::{Deserialize, Serialize};
use tailboard_safety::grade::{Correction, JobRequest};
use tailboard_text::message;

use super::ui::{filled, link};
use crate::ApiError;

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct JobForm {
    /// The id of a stored job, in place of a text.
    pub job: String,
    pub text: String,
    /// The corrections that were made before this one, as JSON.
    pub corrections: String,
    pub task: String,
    pub voltage: String,
    pub equipment: String,
    pub act: String,
    pub mode: String,
    pub trade: String,
    pub listed_voltage: String,
    pub listed_mode: String,
}

impl JobForm {
    /// For the row of a plan that is not stored, which has no corrections.
    pub fn of_row(request: &JobRequest) -> Self {
        let [trade, listed_voltage, listed_mode] = [&request.trade, &request.listed_voltage, &request.listed_mode]
            .map(|cell| cell.clone().unwrap_or_default());
        Self { text: request.text.clone(), trade, listed_voltage, listed_mode, ..Self::default() }
    }

    pub fn request(&self) -> Result<JobRequest, ApiError> {
        let mut corrections: Vec<Correction> = match filled(&self.corrections) {
            None => Vec::new(),
            Some(json) => serde_json::from_str(&json).map_err(|error| {
                ApiError::invalid(message!("地址中的更正无法读取", "the corrections cannot be read: {error}"))
            })?,
        };
        let Correction { voltage, equipment, act, mode, .. } = self.correction();
        let task = self.task.parse().ok();
        // A task's form shows all of its corrections, so a field that was emptied takes one back.
        corrections.retain(|earlier| Some(earlier.task) != task);
        Ok(JobRequest {
            text: self.text.replace("\r\n", "\n"),
            voltage,
            equipment,
            act,
            mode,
            task,
            corrections,
            trade: filled(&self.trade),
            listed_voltage: filled(&self.listed_voltage),
            listed_mode: filled(&self.listed_mode),
        })
    }

    /// What this form itself corrects.
    pub fn correction(&self) -> Correction {
        let [voltage, equipment, act, mode] =
            [&self.voltage, &self.equipment, &self.act, &self.mode].map(|it| filled(it));
        Correction { task: self.task.parse().unwrap_or(1), voltage, equipment, act, mode }
    }

    /// The job as it was before this form's correction.
    pub fn uncorrected(&self) -> Self {
        let Self { job, text, corrections, trade, listed_voltage, listed_mode, .. } = self.clone();
        Self { job, text, corrections, trade, listed_voltage, listed_mode, ..Self::default() }
    }

    /// The fields that have a value.
    pub fn fields(&self) -> Vec<(String, String)> {
        let serde_json::Value::Object(fields) = serde_json::json!(self) else { return Vec::new() };
        let fields = fields.into_iter().filter_map(|(name, value)| Some((name, value.as_str()?.to_owned())));
        fields.filter(|(_, value)| !value.is_empty()).collect()
    }

    pub fn address(&self) -> String {
        link("/", self.fields())
    }
}
