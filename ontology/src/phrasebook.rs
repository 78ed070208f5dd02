//! The words that are no terms but say how to read the terms around them: cues, headings and shorthand.

use oxrdf::NamedNodeRef;
use regex::Regex;
use tailboard_text::fold;

use crate::Error;
use crate::ns::tb;
use crate::resource::Resource;

/// Words and patterns that play one role in a text, as 防止 and 避免 mark what is feared.
#[derive(Clone, Debug, Default)]
pub struct Cue {
    pub iri: String,
    /// The name by which the reader asks for it.
    pub role: String,
    /// As written. They are matched after folding.
    pub words: Vec<String>,
    /// Regular expressions over folded text, which has lower case and ASCII punctuation.
    pub patterns: Vec<String>,
    /// Which way its scope runs, if it has one.
    pub direction: Option<String>,
    /// What its words stand for: a name that its role defines, or a term's IRI.
    pub means: Option<String>,
}

impl Cue {
    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        Ok(Self {
            role: resource.text(tb::ROLE).ok_or_else(|| resource.invalid("has no tb:role"))?,
            direction: resource.text(tb::DIRECTION),
            means: resource.text(tb::MEANS).or_else(|| resource.link(tb::MEANS)),
            ..Self::wording(resource)?
        })
    }

    /// The words and patterns of any resource, such as those by which tickets state a hazard's control.
    pub(crate) fn wording(resource: Resource<'_>) -> Result<Self, Error> {
        let patterns = patterns(resource, tb::PATTERN)?;
        Ok(Self { iri: resource.iri(), words: resource.texts(tb::WORDS), patterns, ..Self::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty() && self.patterns.is_empty()
    }

    /// A group of a regular expression that matches any of its patterns or words.
    pub fn alternatives(&self) -> String {
        alternatives([self])
    }
}

/// A resource's regular expressions, each checked.
pub(crate) fn patterns<'a>(resource: Resource<'a>, property: NamedNodeRef<'a>) -> Result<Vec<String>, Error> {
    let patterns = resource.texts(property);
    for pattern in &patterns {
        regex_syntax::parse(pattern).map_err(|error| resource.invalid(format!("has a bad pattern: {error}")))?;
    }
    Ok(patterns)
}

/// Patterns come first, then the longer words, since the first alternative that fits wins.
fn alternatives<'a>(cues: impl IntoIterator<Item = &'a Cue> + Clone) -> String {
    let mut words: Vec<_> = cues.clone().into_iter().flat_map(|cue| &cue.words).map(|word| fold(word)).collect();
    words.retain(|word| !word.is_empty());
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    let patterns = cues.into_iter().flat_map(|cue| &cue.patterns).map(|pattern| format!("(?:{pattern})"));
    let all: Vec<_> = patterns.chain(words.iter().map(|word| regex::escape(word))).collect();
    if all.is_empty() { r"(?:[^\s\S])".to_owned() } else { format!("(?:{})", all.join("|")) }
}

/// Every cue of an ontology, in the order of their IRIs.
#[derive(Debug, Default)]
pub struct Phrasebook(pub(crate) Vec<Cue>);

impl Phrasebook {
    pub fn cues<'a>(&'a self, role: &str) -> impl Iterator<Item = &'a Cue> + Clone {
        self.0.iter().filter(move |cue| cue.role == role)
    }

    /// The cues of a role, and of every role whose name goes on from it.
    pub fn cues_under<'a>(&'a self, role: &str) -> impl Iterator<Item = &'a Cue> {
        self.0.iter().filter(move |cue| cue.role.starts_with(role))
    }

    /// The words of a role, as written.
    pub fn words<'a>(&'a self, role: &str) -> impl Iterator<Item = &'a str> {
        self.cues(role).flat_map(|cue| &cue.words).map(String::as_str)
    }

    /// A group of a regular expression that matches any cue of a role in folded text. With no cue it matches nothing.
    pub fn alternatives(&self, role: &str) -> String {
        alternatives(self.cues(role))
    }

    /// Compiles `template`, in which `<<role>>` stands for that role's [alternatives](Self::alternatives).
    ///
    /// A cue's own pattern may name other roles in the same way, one level deep.
    pub fn regex(&self, template: &str) -> Result<Regex, Error> {
        let pattern = self.expand(&self.expand(template));
        Regex::new(&pattern).map_err(|error| Error::Resource { iri: template.to_owned(), problem: error.to_string() })
    }

    fn expand(&self, template: &str) -> String {
        let mut parts = template.split("<<");
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (role, rest) = part.split_once(">>").unwrap_or((part, ""));
            expanded += &self.alternatives(role);
            expanded += rest;
        }
        expanded
    }
}

#[cfg(test)]
mod tests {
    use crate::{Ontology, parse_turtle};

    fn read(cues: &str) -> Result<Ontology, crate::Error> {
        let turtle = format!("@prefix tb: <https://tailboard.example/ns#> . {cues}");
        Ontology::from_graph(&parse_turtle("test", &turtle).unwrap().into_iter().collect())
    }

    #[test]
    fn roles_compile_into_patterns() {
        let cues = r#"<c:1> a tb:Cue ; tb:role "site" ; tb:words "站", "站（所）" .
            <c:2> a tb:Cue ; tb:role "name" ; tb:pattern ".{2}<<site>>" ."#;
        let phrasebook = read(cues).unwrap().phrasebook;
        assert_eq!(phrasebook.regex("^<<name>>").unwrap().find("松风站(所)巡视").unwrap().as_str(), "松风站(所)");
        assert!(!phrasebook.regex("<<absent>>").unwrap().is_match("松风站"));
    }

    #[test]
    fn a_bad_pattern_names_its_cue() {
        let error = read(r#"<c:1> a tb:Cue ; tb:role "site" ; tb:pattern "(" ."#).unwrap_err();
        assert!(error.to_string().contains("c:1"), "{error}");
    }
}
