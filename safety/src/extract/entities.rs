//! The `extract` use case.

use async_graphql::SimpleObject;
use serde::{Deserialize, Serialize};
use tailboard_text::{Progress, Span};

use super::{Findings, Mention, findings, require_text};
use crate::records::Device;
use crate::records::{RecordKind, Review, Row};
use crate::{Reading, Result};

/// The entities and relations of one text.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Extraction {
    pub text: String,
    pub entities: Vec<Entity>,
    pub relations: Vec<EntityRelation>,
}

/// An entity in a text. Offsets are Unicode code points, end exclusive.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Entity {
    pub start: usize,
    pub end: usize,
    pub text: String,
    #[serde(rename = "type")]
    #[graphql(name = "type")]
    pub entity_type: String,
    pub negated: bool,
    /// The words that negate it, such as 没有 or 不规范.
    pub cue: Option<String>,
    /// The IRI of the vocabulary term that it names.
    pub term: Option<String>,
    /// That term's preferred name.
    pub label: Option<String>,
    /// The numbered piece of plant that it names.
    pub device: Option<Device>,
    /// `dictionary`, `person` or a model's version.
    pub producer: String,
    pub score: f32,
    pub review: Review,
}

/// A relation between two entities, by their positions in the list.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct EntityRelation {
    pub head: usize,
    pub tail: usize,
    #[serde(rename = "type")]
    #[graphql(name = "type")]
    pub relation_type: String,
}

/// Reads `text` as an import would read a record of this kind.
pub fn extract(
    reading: &Reading,
    kind: RecordKind,
    text: &str,
    models: bool,
    progress: &dyn Progress,
) -> Result<Extraction> {
    require_text("text", text)?;
    let row = Row { kind, text: text.to_owned(), ..Row::default() };
    Ok(Extraction::new(reading, text, &findings(reading, &[&row], models, progress)?[0]))
}

/// The entities and relations of a stored record, after review.
pub fn extraction_of(reading: &Reading, record: &str) -> Result<Extraction> {
    let text = reading.record(record)?.text;
    Ok(Extraction::new(reading, &text, &crate::records::History::load(reading, record)?.reviewed()))
}

impl Extraction {
    pub fn new(reading: &Reading, text: &str, findings: &Findings) -> Self {
        // Cutting each mention from the string would take quadratic time in a long report.
        let chars: Vec<char> = text.chars().collect();
        let words = |span: Span| String::from_iter(chars.get(span.start..span.end).unwrap_or_default());
        let entity = |mention: &Mention| {
            let term = mention.term.as_deref().and_then(|iri| reading.ontology.vocabulary.get(iri));
            Entity {
                start: mention.span.start,
                end: mention.span.end,
                text: words(mention.span),
                entity_type: mention.entity_type.clone(),
                negated: mention.negation.is_some(),
                cue: mention.negation.map(|negation| words(negation.cue)),
                term: term.map(|term| term.iri.clone()),
                label: term.map(|term| term.label.get(reading.language).to_owned()),
                device: mention.device.clone(),
                producer: mention.producer.clone(),
                score: mention.score,
                review: mention.review,
            }
        };
        let relations = findings.annotation().relations.into_iter();
        let relations =
            relations.map(|found| EntityRelation { head: found.head, tail: found.tail, relation_type: found.kind });
        Self {
            text: text.to_owned(),
            entities: findings.mentions.iter().map(entity).collect(),
            relations: relations.collect(),
        }
    }
}
