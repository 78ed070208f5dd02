//! Parameters: from what a caller sent to the RDF terms that a query is bound to.

use std::collections::BTreeMap;

use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use spargebra::term::GroundTerm;
pub use tailboard_cypher::Parameter as Argument;
use tailboard_text::{fold, message};

use super::{Bilingual, expand};
use crate::{Error, Reading, Result};

/// The value of each parameter.
pub type Arguments = BTreeMap<String, Argument>;

/// What a parameter of a saved question takes.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, async_graphql::Enum)]
#[serde(rename_all = "snake_case")]
pub enum ParameterType {
    Text,
    Integer,
    Number,
    Boolean,
    /// As YYYY-MM-DD.
    Date,
    /// In full, or with one of the project's prefixes.
    Iri,
    /// Any spelling of a term of the vocabulary. The query gets its IRI.
    Term,
    /// The code or name of an accident cause. The query gets its IRI.
    Cause,
    /// Any spelling of a level of the workspace's scale. The query gets its IRI.
    Level,
}

/// One parameter of a saved question.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    #[serde(rename = "type")]
    pub kind: ParameterType,
    #[serde(default)]
    pub label: Bilingual<String>,
    /// Used when no value is given.
    pub default: Option<Value>,
    /// Without a value it stays unbound in SPARQL, and is `null` in Cypher.
    #[serde(default)]
    pub optional: bool,
    /// It takes a list, or text with commas.
    #[serde(default)]
    pub list: bool,
    /// A value that finds something in the demo.
    pub example: Option<Value>,
}

fn invalid<T>(text: &str, what: &str) -> Result<T> {
    Err(Error::Invalid(message!("不能使用 {text:?}（应为 {what}）", "{text:?} is not {what}")))
}

impl ParameterType {
    fn read(self, reading: &Reading, text: &str) -> Result<GroundTerm> {
        let (ontology, plain) = (&reading.ontology, fold(text.trim()));
        let node = |iri: &String| GroundTerm::from(NamedNode::new_unchecked(iri));
        let iri = expand(text.trim()).map(NamedNode::into_string).unwrap_or_default();
        let (value, what) = match self {
            Self::Text => return Ok(Literal::from(text).into()),
            Self::Iri => return Ok(expand(text.trim())?.into()),
            Self::Date => return date(&plain),
            Self::Integer => (plain.parse::<i64>().ok().map(|number| Literal::from(number).into()), "a whole number"),
            Self::Number => {
                let number = plain.parse::<f64>().ok().filter(|number| number.is_finite());
                (number.map(|number| Literal::new_typed_literal(number.to_string(), xsd::DECIMAL).into()), "a number")
            }
            Self::Boolean => (plain.parse::<bool>().ok().map(|value| Literal::from(value).into()), "true or false"),
            Self::Term => {
                let term = ontology.vocabulary.named(text.trim()).or_else(|| ontology.vocabulary.get(&iri));
                (term.map(|term| node(&term.iri)), "a term of the vocabulary")
            }
            Self::Cause => {
                let named = || ontology.taxonomy.causes().iter().find(|it| it.label.both().map(fold).contains(&plain));
                let cause = ontology.taxonomy.with_code(&plain.to_uppercase()).or_else(|| ontology.taxonomy.get(&iri));
                (cause.or_else(named).map(|cause| node(&cause.iri)), "the code or name of a cause")
            }
            Self::Level => {
                let level = reading.scale()?.and_then(|scale| scale.read_cell(text));
                let level = level.or_else(|| ontology.level(&iri).map(|(_, level)| level));
                (level.map(|level| node(&level.iri)), "a level of the workspace's scale")
            }
        };
        value.map_or_else(|| invalid(text, what), Ok)
    }
}

fn date(text: &str) -> Result<GroundTerm> {
    match text.parse::<jiff::civil::Date>() {
        Ok(date) => Ok(Literal::new_typed_literal(date.to_string(), xsd::DATE).into()),
        Err(_) => invalid(text, "a date, written YYYY-MM-DD"),
    }
}

impl Parameter {
    /// The argument for a value that was given, or for none. An empty text, as a form sends it, is none.
    pub(super) fn argument(&self, reading: &Reading, given: Option<&Value>) -> Result<Argument> {
        let given = given.filter(|value| !value.is_null() && value.as_str() != Some(""));
        let read = |value: &Value| match value {
            Value::String(text) => self.kind.read(reading, text),
            Value::Number(_) | Value::Bool(_) => self.kind.read(reading, &value.to_string()),
            _ => invalid(&value.to_string(), "a single value"),
        };
        match given.or(self.default.as_ref()) {
            None if self.optional => Ok(Argument::Null),
            None => Err(Error::Invalid(message!("没有给出取值", "it needs a value"))),
            Some(Value::Array(values)) if self.list => {
                values.iter().map(read).collect::<Result<_>>().map(Argument::List)
            }
            Some(Value::String(text)) if self.list => {
                let items = text.split([',', '，', '、']).map(|item| self.kind.read(reading, item.trim()));
                items.collect::<Result<_>>().map(Argument::List)
            }
            Some(value) if self.list => Ok(Argument::List(vec![read(value)?])),
            Some(value) => read(value).map(Argument::Value),
        }
    }
}

/// Arguments whose types come from their JSON.
pub(super) fn untyped(parameters: &Map<String, Value>) -> Result<Arguments> {
    fn term(value: &Value) -> Result<GroundTerm> {
        match (value, value["iri"].as_str(), value["date"].as_str()) {
            (Value::String(text), ..) => Ok(Literal::from(text.as_str()).into()),
            (Value::Bool(value), ..) => Ok(Literal::from(*value).into()),
            (Value::Number(number), ..) => Ok(number
                .as_i64()
                .map_or_else(|| Literal::from(number.as_f64().unwrap_or(f64::NAN)), Literal::from)
                .into()),
            (_, Some(iri), _) => Ok(expand(iri)?.into()),
            (.., Some(text)) => date(text),
            _ => invalid(&value.to_string(), r#"a string, a number, a boolean, {"iri": …} or {"date": …}"#),
        }
    }
    let argument = |value: &Value| match value {
        Value::Null => Ok(Argument::Null),
        Value::Array(values) => values.iter().map(term).collect::<Result<_>>().map(Argument::List),
        _ => term(value).map(Argument::Value),
    };
    parameters.iter().map(|(name, value)| Ok((name.clone(), argument(value).map_err(naming(name))?))).collect()
}

/// The inverse of [`untyped`].
pub(super) fn to_untyped(arguments: Arguments) -> Map<String, Value> {
    let term = |term: GroundTerm| match term {
        GroundTerm::NamedNode(node) => serde_json::json!({ "iri": super::abbreviate(node.as_str()) }),
        GroundTerm::Literal(literal) if literal.datatype() == xsd::DATE => {
            serde_json::json!({ "date": literal.value() })
        }
        GroundTerm::Literal(literal) => {
            let typed = serde_json::from_str(literal.value()).ok().filter(|_| literal.datatype() != xsd::STRING);
            typed.unwrap_or_else(|| literal.value().into())
        }
    };
    let value = |argument| match argument {
        Argument::Null => Value::Null,
        Argument::Value(value) => term(value),
        Argument::List(values) => values.into_iter().map(term).collect(),
    };
    arguments.into_iter().map(|(name, argument)| (name, value(argument))).collect()
}

/// For `map_err`: says which parameter was at fault.
pub(super) fn naming(name: &str) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Invalid(reason) => Error::Invalid(message!("参数 {name}：{reason}", "the parameter {name}: {reason}")),
        other => other,
    }
}
