//! SPARQL and Cypher under an actor's rights: queries, saved questions, users' own graphs and exports.

mod export;
mod import;
mod parameter;
pub(crate) mod property_graph;
mod reserved;
mod saved;
pub(crate) mod search;
#[cfg(test)]
pub(crate) mod tests;
mod write;

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sparesults::QueryResultsFormat;
use spargebra::SparqlParser;
use spargebra::algebra::QueryDataset;
use tailboard_kg::{Format, Query, QueryError};
use tailboard_ontology::ns::PREFIXES;
use tailboard_text::message;

pub use self::export::{Exported, Scope, export_neo4j, export_rdf};
pub use self::import::{RdfImport, format_by_name, import_rdf};
pub(crate) use self::import::{forget_rdf, undo_rdf};
pub use self::parameter::{Argument, Arguments, Parameter, ParameterType};
pub use self::saved::{Bilingual, Body, Question, Questions, Wording};
pub(crate) use self::search::{matching, occurs};
pub use self::write::{GraphWrite, RdfDocument, USERS_BASE, Written, read_graph, update, write_graph};
pub use tailboard_kg::{Answer, Limits};

use crate::{Error, Reading, Result, plans, profile};

/// The languages that [`run`] answers.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize, async_graphql::Enum)]
#[serde(rename_all = "snake_case")]
pub enum QueryLanguage {
    #[default]
    Sparql,
    Cypher,
}

/// The first keyword of a text, in upper case, after any comments and SPARQL prologue.
fn first_keyword(text: &str) -> String {
    static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
        let skipped = r"[\s\x{feff}]|#.*|//.*|/\*(?s:.*?)\*/|(?:PREFIX\s*[^\s:]*:|BASE)\s*<[^>]*>";
        Regex::new(&format!("(?i)^(?:{skipped})*([a-z]*)")).expect("a valid pattern")
    });
    KEYWORD.captures(text).map(|found| found[1].to_uppercase()).unwrap_or_default()
}

impl QueryLanguage {
    /// Cypher if the text begins as only Cypher can.
    pub fn guess(text: &str) -> Self {
        let keyword = first_keyword(text);
        let is_shared = ["WITH", "CREATE"].contains(&keyword.as_str()) && !is_update(text);
        let is_own = ["MATCH", "OPTIONAL", "UNWIND", "RETURN", "CALL", "MERGE"].contains(&keyword.as_str());
        if is_own || is_shared { Self::Cypher } else { Self::Sparql }
    }
}

/// Whether a SPARQL text is an update and not a query.
pub fn is_update(text: &str) -> bool {
    match first_keyword(text).as_str() {
        "WITH" | "CREATE" => tailboard_kg::Update::parse(text, parser()).is_ok(),
        keyword => ["INSERT", "DELETE", "CLEAR", "DROP", "LOAD", "ADD", "MOVE", "COPY"].contains(&keyword),
    }
}

/// A query as a user wrote it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub text: String,
    pub language: QueryLanguage,
    /// The value of each `$name`: a string, number, boolean, null, `{"iri": …}`, `{"date": …}` or a list of those.
    pub parameters: Map<String, Value>,
    /// Takes the place of `FROM` and `FROM NAMED`.
    pub dataset: Option<QueryDataset>,
}

impl Request {
    pub fn new(language: QueryLanguage, text: impl Into<String>) -> Self {
        Self { text: text.into(), language, ..Self::default() }
    }

    /// The query with its parameters bound, ready for [`evaluate`].
    pub fn prepare(&self, reading: &Reading) -> Result<Query> {
        let mut query = prepare(reading, self.language, &self.text, &parameter::untyped(&self.parameters)?)?;
        self.dataset.iter().for_each(|dataset| query.set_dataset(dataset.clone()));
        Ok(query)
    }
}

/// A parser that knows the project's prefixes, and reads a relative IRI as one of users' own.
fn parser() -> SparqlParser {
    let declare = |parser: SparqlParser, &(prefix, iri): &(&str, &str)| parser.with_prefix(prefix, iri);
    let parser = SparqlParser::new().with_base_iri(USERS_BASE);
    parser.and_then(|parser| PREFIXES.iter().try_fold(parser, declare)).expect("the project's namespaces are IRIs")
}

fn prepare(reading: &Reading, language: QueryLanguage, text: &str, arguments: &Arguments) -> Result<Query> {
    // Editors on Windows put a byte order mark first.
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err(Error::Invalid(message!("查询是空的", "the query is empty")));
    }
    if language == QueryLanguage::Cypher {
        let with_profiles =
            profile::is_named_in_cypher(text).then(|| profile::with_profile_graph(reading)).transpose()?;
        let reading = with_profiles.as_ref().unwrap_or(reading);
        let schema = property_graph::schema(plans::with_graph_if_named(reading, text)?.as_ref().unwrap_or(reading))?;
        let translated = tailboard_cypher::translate(text, &schema, arguments, &reading.workspace.now());
        return Ok(Query::from_algebra(translated.map_err(Error::cannot_run)?)?);
    }
    let mut query = Query::parse(text, parser()).map_err(|error| match error {
        QueryError::Syntax(_) if is_update(text) => Error::Invalid(message!(
            "这是 SPARQL 更新而不是查询。请在查询页运行，或作为 update 发送到 /sparql",
            "this is an update, not a query; run it on the query page, or send it to /sparql as `update`"
        )),
        other => other.into(),
    })?;
    for (name, argument) in arguments {
        let variable =
            oxrdf::Variable::new(name).map_err(|_| Error::Invalid(format!("{name} cannot name a parameter")))?;
        match argument {
            Argument::Null => {}
            Argument::Value(value) => query.bind(&variable, std::slice::from_ref(value))?,
            Argument::List(values) => query.bind(&variable, values)?,
        }
    }
    Ok(query)
}

/// Resolves a query's reserved patterns and answers it within the workspace's limits.
pub fn evaluate(reading: &Reading, mut query: Query) -> Result<Answer> {
    let with_profiles = profile::is_named_in(&query).then(|| profile::with_profile_graph(reading)).transpose()?;
    let extended = with_profiles.as_ref().unwrap_or(reading);
    let with_plans = plans::with_graph_if_named(extended, &query.to_string())?;
    query.rewrite(reserved::resolver(reading))?;
    query.set_now(&reading.workspace.now());
    Ok(query.evaluate(&with_plans.as_ref().unwrap_or(extended).view, &reading.workspace.settings().queries.limits())?)
}

/// Answers a query with what the reading's actor may see.
pub fn run(reading: &Reading, request: &Request) -> Result<Answer> {
    evaluate(reading, request.prepare(reading)?)
}

/// An answer as SPARQL results JSON, or as JSON-LD if it is a graph.
pub fn to_json(answer: &Answer) -> Value {
    let bytes = answer.serialize(json_format(matches!(answer, Answer::Graph { .. })));
    serde_json::from_slice(&bytes.expect("the format suits the answer")).expect("the serialiser writes JSON")
}

/// The JSON form of a graph, or of solutions and booleans.
pub fn json_format(graph: bool) -> Format {
    if graph {
        Format::Rdf(oxrdfio::RdfFormat::JsonLd { profile: oxrdfio::JsonLdProfileSet::empty() })
    } else {
        Format::Results(QueryResultsFormat::Json)
    }
}

/// An IRI with one of the project's prefixes in place of its namespace, if one fits.
pub fn abbreviate(iri: &str) -> String {
    let short = PREFIXES.iter().find_map(|(prefix, base)| Some(format!("{prefix}:{}", iri.strip_prefix(base)?)));
    short.unwrap_or_else(|| iri.to_owned())
}

/// The inverse of [`abbreviate`].
pub fn expand(name: &str) -> Result<oxrdf::NamedNode> {
    let known = |(prefix, local)| Some(format!("{}{local}", PREFIXES.iter().find(|known| known.0 == prefix)?.1));
    let iri = name.split_once(':').and_then(known).unwrap_or_else(|| name.to_owned());
    oxrdf::NamedNode::new(iri).map_err(|error| Error::Invalid(format!("{name} is not an IRI: {error}")))
}
