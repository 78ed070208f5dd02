//! Saved questions: one TOML file each in the workspace's `queries/` folder.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tailboard_ingest::Source;
use tailboard_kg::{Answer, Query};
use tailboard_text::{Language, message};

use super::parameter::naming;
use super::{Arguments, Parameter, QueryLanguage};
use crate::{Error, Reading, Result, Workspace};

/// Something in Chinese and in English. A user's file may leave either out.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bilingual<T: Default> {
    pub zh: T,
    pub en: T,
}

impl Bilingual<String> {
    /// The text in this language, or else in the other.
    pub fn get(&self, language: Language) -> &str {
        let (wanted, other) = if language == Language::Chinese { (&self.zh, &self.en) } else { (&self.en, &self.zh) };
        if wanted.is_empty() { other } else { wanted }
    }
}

/// What answers a question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Body<'a> {
    Query(QueryLanguage, &'a str),
    /// The name of a use case, such as `brief`.
    UseCase(&'a str),
}

/// How `ask` recognises a question. Lists are names with spaces between, from `queries/words/concepts.toml`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wording {
    /// One must be present whole. Without any, each phrasing is one.
    pub patterns: Vec<String>,
    /// What else a text may hold.
    pub allows: String,
    /// The kinds of term that its term parameter takes.
    pub kinds: String,
    /// It is about plans, so a date without a year may lie ahead.
    pub looks_ahead: bool,
    /// The role of some cues in `language.ttl`. A text that holds one, and that no other question reads, is searched for
    /// whole as the parameter `text`.
    pub search_cue: Option<String>,
}

/// One saved question.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// Its file's name, without the extension.
    #[serde(skip_deserializing)]
    pub name: String,
    #[serde(default)]
    pub title: Bilingual<String>,
    /// Ways in which people ask it.
    #[serde(default)]
    pub phrasings: Bilingual<Vec<String>>,
    /// How `ask` knows it in other words than those.
    #[serde(default)]
    pub wording: Wording,
    /// What to keep in mind when reading the answer.
    #[serde(default)]
    pub note: Bilingual<String>,
    /// The heading of each of its query's variables.
    #[serde(default)]
    pub columns: BTreeMap<String, Bilingual<String>>,
    #[serde(default)]
    pub parameters: BTreeMap<String, Parameter>,
    sparql: Option<String>,
    cypher: Option<String>,
    use_case: Option<String>,
}

impl Question {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let invalid = |reason: &dyn std::fmt::Display| Error::Invalid(format!("queries/{name}.toml: {reason}"));
        let question: Self = toml::from_str(text).map_err(|error| invalid(&error))?;
        if [&question.sparql, &question.cypher, &question.use_case].into_iter().flatten().count() != 1 {
            return Err(invalid(&"give exactly one of sparql, cypher and use_case"));
        }
        Ok(Self { name: name.to_owned(), ..question })
    }

    pub fn body(&self) -> Body<'_> {
        match (&self.sparql, &self.cypher) {
            (Some(text), _) => Body::Query(QueryLanguage::Sparql, text),
            (_, Some(text)) => Body::Query(QueryLanguage::Cypher, text),
            _ => Body::UseCase(self.use_case.as_deref().unwrap_or_default()),
        }
    }

    /// The values checked against their types, with defaults for those not given.
    pub fn arguments(&self, reading: &Reading, values: &Map<String, Value>) -> Result<Arguments> {
        if let Some(unknown) = values.keys().find(|name| !self.parameters.contains_key(*name)) {
            let known = if self.parameters.is_empty() { "none".into() } else { self.parameters.keys().join(", ") };
            return Err(Error::Invalid(format!("{} has no parameter {unknown}; it has {known}", self.name)));
        }
        let argument = |name: &String, parameter: &Parameter| parameter.argument(reading, values.get(name));
        self.parameters.iter().map(|(name, it)| Ok((name.clone(), argument(name, it).map_err(naming(name))?))).collect()
    }

    /// The parameters that need a value and have none among these.
    pub fn missing(&self, values: &Map<String, Value>) -> Vec<String> {
        let needed = self.parameters.iter().filter(|(_, it)| !it.optional && it.default.is_none());
        needed.map(|(name, _)| name.clone()).filter(|name| !values.contains_key(name)).collect()
    }

    /// Each parameter's example.
    pub fn examples(&self) -> Map<String, Value> {
        self.parameters
            .iter()
            .filter_map(|(name, parameter)| Some((name.clone(), parameter.example.clone()?)))
            .collect()
    }

    /// The examples as the parameters of a plain [`super::Request`], so that the query can be edited and run.
    pub fn example_parameters(&self, reading: &Reading) -> Result<Map<String, Value>> {
        self.arguments(reading, &self.examples()).map(super::parameter::to_untyped)
    }

    /// The question's query with these values bound.
    pub fn prepare(&self, reading: &Reading, values: &Map<String, Value>) -> Result<Query> {
        match self.body() {
            Body::Query(language, text) => super::prepare(reading, language, text, &self.arguments(reading, values)?),
            Body::UseCase(name) => {
                Err(Error::Invalid(format!("{} is answered by `{name}`, not by a query", self.name)))
            }
        }
    }

    pub fn run(&self, reading: &Reading, values: &Map<String, Value>) -> Result<Answer> {
        super::evaluate(reading, self.prepare(reading, values)?)
    }
}

/// A workspace's saved questions, by name. A file that cannot be read spoils only its own question.
#[derive(Clone, Debug, Default)]
pub struct Questions(BTreeMap<String, Result<Question, String>>);

impl Questions {
    /// Reads the files afresh, so that an edit shows at once.
    pub fn load(workspace: &Workspace) -> Result<Self> {
        let folder = workspace.folder().join("queries");
        let mut questions = BTreeMap::new();
        if folder.is_dir() {
            for entry in folder.read_dir().map_err(Error::io(&folder))? {
                let path = entry.map_err(Error::io(&folder))?.path();
                let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")) && !name.starts_with('.') {
                    questions.insert(name.clone(), read(&name, &path).map_err(|error| error.to_string()));
                }
            }
        }
        Ok(Self(questions))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Result<&Question> {
        let question = self.0.get(name).ok_or_else(|| {
            Error::NotFound(message!("没有名为 {name} 的常用问题", "there is no saved question {name}"))
        })?;
        question.as_ref().map_err(|reason| Error::Invalid(reason.clone()))
    }

    /// Those that could be read.
    pub fn iter(&self) -> impl Iterator<Item = &Question> {
        self.0.values().flatten()
    }

    /// Why each of the others could not.
    pub fn problems(&self) -> impl Iterator<Item = &str> {
        self.0.values().filter_map(|question| question.as_ref().err().map(String::as_str))
    }
}

fn read(name: &str, path: &Path) -> Result<Question> {
    Question::parse(name, &Source::open(path)?.text()?)
}
