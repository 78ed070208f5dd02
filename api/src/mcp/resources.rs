//! What a model can read before it asks: the graph's names, and the saved questions.

use rmcp::model::Resource;
use tailboard_safety::ask::{self, SavedQuestion};
use tailboard_safety::explore::{SchemaRole, schema_names};
use tailboard_safety::{Reading, Result};

pub(super) struct Entry {
    pub uri: &'static str,
    name: &'static str,
    description: &'static str,
    pub read: fn(&Reading) -> Result<String>,
}

pub(super) static RESOURCES: [Entry; 2] = [
    Entry {
        uri: "tailboard://schema",
        name: "schema",
        description: "The classes and properties that the tool `query` can use",
        read: schema,
    },
    Entry {
        uri: "tailboard://questions",
        name: "questions",
        description: "The saved questions that the tool `ask` answers, each with an example",
        read: questions,
    },
];

impl Entry {
    pub fn describe(&self) -> Resource {
        Resource::new(self.uri, self.name).with_description(self.description).with_mime_type("text/plain")
    }
}

fn schema(reading: &Reading) -> Result<String> {
    let names = schema_names(reading)?;
    let mut lines = vec![
        "SPARQL names, each with its label. No prefix below needs a declaration.".to_owned(),
        "?r tb:matchesText \"words\" finds the records that hold the words or their synonyms.".to_owned(),
        "A term or cause has skos:prefLabel in zh and en. Compare dates as \"2026-01-31\"^^xsd:date.".to_owned(),
    ];
    let groups = [
        (SchemaRole::Class, "Classes"),
        (SchemaRole::Relationship, "Properties that link nodes"),
        (SchemaRole::Property, "Properties with values"),
    ];
    for (role, heading) in groups {
        lines.push(format!("\n{heading}:"));
        lines.extend(
            names.iter().filter(|name| name.role == role).map(|name| format!("{} {}", name.sparql, name.label)),
        );
    }
    // Cypher has a name for each language of a property, where SPARQL has one.
    lines.dedup();
    Ok(lines.join("\n"))
}

fn questions(reading: &Reading) -> Result<String> {
    let mut lines = vec!["name(parameters): title. Example".to_owned()];
    lines.extend(ask::saved_questions(reading)?.iter().map(question_line));
    Ok(lines.join("\n"))
}

fn question_line(question: &SavedQuestion) -> String {
    let parameters: Vec<_> = question.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    format!("{}({}): {}. {}", question.name, parameters.join(", "), question.title, question.example)
}
