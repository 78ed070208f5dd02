use serde::{Deserialize, Serialize};

use crate::Span;

/// A typed stretch of a text.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Entity {
    #[serde(flatten)]
    pub span: Span,
    #[serde(rename = "type")]
    pub kind: String,
    /// A model's score between 0 and 1. A label has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
}

/// A typed link between two entities, which `head` and `tail` index.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Relation {
    pub head: usize,
    pub tail: usize,
    #[serde(rename = "type")]
    pub kind: String,
    /// A model's score between 0 and 1. A label has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
}

/// The entities and relations of one text, as labelled or as predicted.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Annotation {
    pub entities: Vec<Entity>,
    #[serde(default)]
    pub relations: Vec<Relation>,
}

/// A text with its labels.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Annotated {
    pub text: String,
    #[serde(flatten)]
    pub annotation: Annotation,
}

impl Annotated {
    /// Says why the labels do not fit the text, if they do not.
    pub fn check(&self) -> Result<(), String> {
        let (whole, Annotation { entities, relations }) = (Span::of(&self.text), &self.annotation);
        for Entity { span: span @ Span { start, end }, kind, .. } in entities {
            if !whole.contains(*span) {
                return Err(format!("the span {start}..{end} lies outside the text's {} characters", whole.end));
            }
            if span.slice(&self.text).trim().is_empty() || kind.trim().is_empty() {
                return Err(format!("the span {start}..{end} has no text or no type"));
            }
        }
        match relations.iter().find(|r| r.head.max(r.tail) >= entities.len() || r.head == r.tail) {
            Some(Relation { head, tail, .. }) => {
                Err(format!("the relation {head} to {tail} does not join two entities"))
            }
            None => Ok(()),
        }
    }
}
