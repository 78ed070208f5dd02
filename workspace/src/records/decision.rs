use async_graphql::Enum;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tailboard_text::Span;

use super::digest;
use crate::Actor;

/// What a person decided about a record. It outranks every model, for as long as the record keeps the same text.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Decision {
    /// The digest of the text that it was made on.
    pub text: String,
    pub subject: Subject,
    pub verdict: Verdict,
    pub author: String,
    pub at: Timestamp,
}

impl Decision {
    pub fn now(actor: &Actor, text: &str, subject: Subject, verdict: Verdict) -> Self {
        Self { text: digest(text), subject, verdict, author: actor.name.clone(), at: Timestamp::now() }
    }
}

/// What a decision is about. Accepting something that no model proposed adds it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Mention {
        span: Span,
        entity_type: String,
        term: Option<String>,
    },
    Cause {
        cause: String,
        evidence: Vec<Span>,
    },
    Typical {
        typical: String,
        /// The words that it was decided on; none stands for the whole text.
        #[serde(default)]
        span: Option<Span>,
    },
}

#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Accepted,
    Rejected,
}

/// Whether a person has confirmed something read from a text. What they rejected is no finding at all.
#[derive(Clone, Copy, Debug, Default, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Review {
    #[default]
    Unreviewed,
    Accepted,
}

impl Review {
    pub fn is_unreviewed(&self) -> bool {
        *self == Self::Unreviewed
    }
}
