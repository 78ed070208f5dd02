//! Finding an ontology's faults, each with its file, line, cause and remedy.

mod structure;
#[cfg(test)]
mod tests;

use std::fmt;

use oxrdf::{Graph, NamedNodeRef, Term, TermRef};
use rustc_hash::FxHashMap;
use tailboard_shacl::{Finding, Path, SH, Shapes};

use crate::ns::PREFIXES;
use crate::{Error, Ontology, OntologyFiles, abbreviated};

/// One fault, or one warning.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Diagnostic {
    /// None for what an import or the stored records bring.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<usize>,
    /// False for a shape whose severity is `sh:Warning` or `sh:Info`, which stops nothing.
    pub is_error: bool,
    /// What is wrong.
    pub cause: String,
    /// What to do.
    pub remedy: String,
}

impl Diagnostic {
    /// A fault that has no place yet.
    pub fn error(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { file: None, line: None, is_error: true, cause: cause.into(), remedy: remedy.into() }
    }

    pub(crate) fn at(self, place: Option<Place<'_>>) -> Self {
        Self { file: place.map(|(file, _)| file.into()), line: place.map(|(_, line)| line), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = self.file.as_ref().zip(self.line) {
            write!(f, "{file}:{line}: ")?;
        }
        write!(f, "{}: {}\n  remedy: {}", if self.is_error { "error" } else { "warning" }, self.cause, self.remedy)
    }
}

type Place<'a> = (&'a str, usize);

/// Every fault of the files together with the triples that imports have added, in the order of files and lines.
pub fn check(files: &OntologyFiles, imported: &Graph) -> Vec<Diagnostic> {
    let mut graph = files.stated();
    graph.extend(imported);
    let mut checker =
        Checker { graph: &graph, statements: FxHashMap::default(), dangling: Vec::new(), found: Vec::new() };
    for (triple, file, line) in files.located() {
        checker.statements.entry(triple.subject.as_ref().into()).or_default().push((
            triple.predicate.as_ref(),
            triple.object.as_ref(),
            (file, line),
        ));
    }
    checker.references();
    checker.narrower_links();
    checker.cycles();
    checker.codes();
    checker.synonyms();
    // Shapes count in whichever file they stand.
    let shapes = files.located().map(|(triple, ..)| triple).collect();
    checker.targets(&shapes);
    checker.shapes(&shapes);
    match Ontology::from_graph(&graph) {
        Ok(ontology) => {
            checker.retired_terms(&ontology);
            checker.contradictions(&ontology);
        }
        // What the typed form cannot hold has nearly always been reported in better words already.
        Err(_) if checker.found.iter().any(|found| found.is_error) => {}
        Err(Error::Resource { iri, problem }) => {
            let node = NamedNodeRef::new_unchecked(&iri);
            let fault = Diagnostic::error(shortened(&format!("{node} {problem}")), "correct or add that value");
            checker.found.push(fault.at(checker.place(node.into(), None, None)));
        }
        Err(error) => checker.found.push(Diagnostic::error(error.to_string(), "shorten or remove the longest labels")),
    }
    checker.found.sort();
    checker.found.dedup();
    checker.found
}

struct Checker<'a> {
    graph: &'a Graph,
    /// What the files say of each subject, and where.
    statements: FxHashMap<TermRef<'a>, Vec<(NamedNodeRef<'a>, TermRef<'a>, Place<'a>)>>,
    dangling: Vec<TermRef<'a>>,
    found: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    /// The line that says the most of what is given.
    fn place(
        &self,
        subject: TermRef<'_>,
        property: Option<NamedNodeRef<'_>>,
        value: Option<TermRef<'_>>,
    ) -> Option<Place<'a>> {
        let statements: &FxHashMap<TermRef<'_>, Vec<_>> = &self.statements;
        let fit = |(p, o, _): &&(NamedNodeRef<'_>, TermRef<'_>, Place<'a>)| {
            (property == Some(*p), property == Some(*p) && value == Some(*o))
        };
        let best = statements.get(&subject)?.iter().rev().max_by_key(fit)?;
        Some(best.2)
    }

    fn shapes(&mut self, shapes: &Graph) {
        match Shapes::new(shapes) {
            Ok(shapes) => {
                for finding in shapes.validate(self.graph) {
                    if !finding.value.as_ref().is_some_and(|value| self.dangling.contains(&value.as_ref())) {
                        self.found.push(self.explained(&finding));
                    }
                }
            }
            Err(error) => {
                let name = if error.node.is_blank_node() { "a shape".into() } else { abbreviated(&error.node) };
                let fault = Diagnostic::error(
                    format!("{name} {}", error.problem),
                    "state the constraint in SHACL Core, or remove it",
                );
                self.found.push(fault.at(self.place(
                    error.node.as_ref(),
                    error.property.as_ref().map(Into::into),
                    None,
                )));
            }
        }
    }

    fn explained(&self, finding: &Finding) -> Diagnostic {
        let Finding { focus, path, value, shape, component, expected, .. } = finding;
        let property = match path {
            Some(Path::Predicate(property)) => Some(property.as_ref()),
            _ => None,
        };
        let what = path.as_ref().map_or("it".into(), |path| format!("its {path}"));
        let has = value
            .as_ref()
            .filter(|value| *value != focus)
            .map(|value: &Term| format!(" with the value {}", abbreviated(value)));
        let message = finding.messages.first().map(|message| format!(": {}", message.value()));
        let stated = self.place(shape.as_ref(), None, None).map(|(file, line)| format!(" ({file}:{line})"));
        let [has, message, stated] = [has, message, stated].map(Option::unwrap_or_default);
        let cause = format!("{focus}{has} breaks a SHACL {component} constraint{stated}{message}");
        let is_error = !matches!(finding.severity.as_str().strip_prefix(SH), Some("Warning" | "Info"));
        let place = self.place(focus.as_ref(), property, value.as_ref().map(Term::as_ref));
        Diagnostic {
            is_error,
            ..Diagnostic::error(shortened(&cause), shortened(&format!("{what} must {expected}"))).at(place)
        }
    }
}

/// A message with its IRIs as prefixed names.
fn shortened(message: &str) -> String {
    let mut parts = message.split('<');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| match part.split_once('>') {
        Some((iri, rest)) if PREFIXES.iter().any(|(_, base)| iri.starts_with(base)) => {
            text + &abbreviated(NamedNodeRef::new_unchecked(iri)) + rest
        }
        _ => text + "<" + part,
    })
}
