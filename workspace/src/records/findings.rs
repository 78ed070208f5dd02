use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use tailboard_reader::Negation;
use tailboard_text::{Annotation, Entity, Span, Voltage};

use super::{Decision, Device, Review, Subject, Verdict};

/// The producer of whatever a person added.
const PERSON: &str = "person";

/// What the dictionary and the models read from one version of a record. Spans refer to its text.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Findings {
    /// By start.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<Mention>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub relations: Vec<Relation>,
    /// The terms that say what work the record is about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub about: Vec<String>,
    /// Terms that the text names only inside a longer mention.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub named: Vec<String>,
    /// The voltage of that work; a column of the row outranks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub voltage: Option<Voltage>,
    /// The date that the text gives; a column of the row outranks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<Date>,
    /// The unit that a report names; a column of the row outranks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The term for an accident's type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accident_type: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub typical: Vec<TypicalFinding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub behaviours: Vec<BehaviourFinding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<CauseFinding>,
    /// The causes that a person rejected, as they stood. They follow from the decisions, so they are not stored.
    #[serde(skip)]
    pub rejected_causes: Vec<CauseFinding>,
}

/// An entity in a text.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Mention {
    pub span: Span,
    pub entity_type: String,
    /// The vocabulary term that it names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub term: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub negation: Option<Negation>,
    /// The numbered piece of plant that it names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    pub producer: String,
    pub score: f32,
    #[serde(default, skip_serializing_if = "Review::is_unreviewed")]
    pub review: Review,
}

/// A link from one mention to another, such as `behavior`.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Relation {
    pub head: Span,
    pub tail: Span,
    pub name: String,
    pub score: f32,
}

/// A typical violation of the ontology that a description is a case of.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct TypicalFinding {
    pub typical: String,
    /// The words that say so; none when only the row's code does.
    pub span: Option<Span>,
    pub score: f32,
    #[serde(default, skip_serializing_if = "Review::is_unreviewed")]
    pub review: Review,
}

/// A whole behaviour that is no typical violation of the ontology.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct BehaviourFinding {
    /// The same for all findings that say the same: the negation, then action and object by their preferred names.
    pub key: String,
    /// The words that name it.
    pub words: Span,
    /// Their clause.
    pub span: Span,
}

/// A cause of an accident, with its evidence, best first.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct CauseFinding {
    pub cause: String,
    pub evidence: Vec<EvidenceFinding>,
    pub producer: String,
    pub score: f32,
    #[serde(default, skip_serializing_if = "Review::is_unreviewed")]
    pub review: Review,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct EvidenceFinding {
    pub span: Span,
    pub relevance: f32,
}

impl Findings {
    /// The mentions and their relations, in the form of labels.
    pub fn annotation(&self) -> Annotation {
        let entities = self.mentions.iter().map(|m| Entity { span: m.span, kind: m.entity_type.clone(), score: None });
        let place = |span| self.mentions.iter().position(|mention| mention.span == span);
        let relations = self.relations.iter().filter_map(|found| {
            let (head, tail) = (place(found.head)?, place(found.tail)?);
            Some(tailboard_text::Relation { head, tail, kind: found.name.clone(), score: None })
        });
        Annotation { entities: entities.collect(), relations: relations.collect() }
    }

    /// Puts a person's word in place of the models'.
    pub fn apply(&mut self, decision: &Decision) {
        let accepted = decision.verdict == Verdict::Accepted;
        let review = Review::Accepted;
        match &decision.subject {
            Subject::Mention { span, entity_type, term } => {
                let proposed = take(&mut self.mentions, |mention| {
                    mention.span == *span && (accepted || mention.entity_type == *entity_type)
                });
                if accepted {
                    let device = proposed.as_ref().and_then(|mention| mention.device.clone());
                    let (negation, proposed_term, producer, score) = proposed
                        .map_or((None, None, PERSON.to_owned(), 1.0), |m| (m.negation, m.term, m.producer, m.score));
                    let (entity_type, term) = (entity_type.clone(), term.clone().or(proposed_term));
                    self.mentions.push(Mention {
                        span: *span,
                        entity_type,
                        term,
                        negation,
                        device,
                        producer,
                        score,
                        review,
                    });
                    self.mentions.sort_by_key(|mention| mention.span);
                } else if let Some(rejected) = proposed {
                    self.relations.retain(|relation| relation.head != *span && relation.tail != *span);
                    let still_named = self.mentions.iter().any(|mention| mention.term == rejected.term);
                    self.about.retain(|term| still_named || Some(term) != rejected.term.as_ref());
                }
            }
            Subject::Cause { cause, evidence } => {
                let is_it = |found: &CauseFinding| found.cause == *cause;
                let earlier = take(&mut self.causes, is_it).or(take(&mut self.rejected_causes, is_it));
                let added = || CauseFinding {
                    cause: cause.clone(),
                    evidence: Vec::new(),
                    producer: PERSON.into(),
                    score: 1.0,
                    review,
                };
                let mut found = earlier.unwrap_or_else(added);
                if accepted && !evidence.is_empty() || found.evidence.is_empty() {
                    found.evidence = evidence.iter().map(|&span| EvidenceFinding { span, relevance: 1.0 }).collect();
                }
                if accepted {
                    self.causes.push(CauseFinding { review, ..found });
                } else {
                    self.rejected_causes.push(CauseFinding { review: Review::Unreviewed, ..found });
                }
            }
            Subject::Typical { typical, span } => {
                let proposed = take(&mut self.typical, |found| found.typical == *typical);
                if accepted {
                    let span = span.or(proposed.and_then(|found| found.span));
                    self.behaviours.retain(|other| span.is_none_or(|span| !span.overlaps(other.span)));
                    self.typical.push(TypicalFinding { typical: typical.clone(), span, score: 1.0, review });
                }
            }
        }
    }
}

/// Removes every item that `is_it` and gives the first.
fn take<T>(items: &mut Vec<T>, is_it: impl Fn(&T) -> bool) -> Option<T> {
    items.extract_if(.., |item| is_it(item)).reduce(|first, _| first)
}
