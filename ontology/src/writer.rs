//! Stable Turtle: everything sorted and one triple on each line, so that one edit changes one line.

use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Graph, NamedOrBlankNodeRef, TermRef};

use crate::ns::PREFIXES;

/// Prefix names and their namespaces.
#[derive(Debug)]
pub(crate) struct Prefixes(Vec<(String, String)>);

impl Prefixes {
    pub fn new<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut pairs: Vec<_> = pairs.into_iter().map(|(name, base)| (name.to_owned(), base.to_owned())).collect();
        pairs.sort();
        Self(pairs)
    }

    fn term(&self, term: TermRef<'_>) -> String {
        match term {
            TermRef::NamedNode(node) => {
                let is_plain = |local: &&str| {
                    let is_letter = |c: char| c.is_ascii_alphanumeric() || tailboard_text::is_han(c);
                    local.starts_with(is_letter) && local.chars().all(|c| is_letter(c) || "-_%".contains(c))
                };
                let short = |(name, base): &(String, String)| {
                    Some(format!("{name}:{}", node.as_str().strip_prefix(base).filter(is_plain)?))
                };
                self.0.iter().find_map(short).unwrap_or_else(|| node.to_string())
            }
            TermRef::Literal(literal) => {
                let text = literal.value();
                let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
                let is_bare = match literal.datatype() {
                    xsd::BOOLEAN => ["true", "false"].contains(&text),
                    xsd::INTEGER => is_digits(text),
                    xsd::DECIMAL => {
                        text.split_once('.').is_some_and(|(whole, part)| is_digits(whole) && is_digits(part))
                    }
                    _ => false,
                };
                if is_bare { text.into() } else { literal.to_string() }
            }
            TermRef::BlankNode(node) => node.to_string(),
        }
    }
}

/// A term as the starter files would write it, such as `term:live`.
pub fn abbreviated<'a>(term: impl Into<TermRef<'a>>) -> String {
    static STANDARD: std::sync::LazyLock<Prefixes> =
        std::sync::LazyLock::new(|| Prefixes::new(PREFIXES.iter().copied()));
    STANDARD.term(term.into())
}

/// The graph as Turtle. Equal graphs give equal text.
pub fn write_turtle(graph: &Graph) -> String {
    let prefixes = Prefixes::new(PREFIXES.iter().copied());
    let mut subjects: Vec<_> = graph.iter().map(|triple| triple.subject).collect();
    subjects.dedup();
    subjects.sort_by_cached_key(ToString::to_string);
    subjects.dedup();
    let declarations = prefixes.0.iter().map(|(name, base)| format!("@prefix {name}: <{base}> .\n"));
    let blocks = subjects.into_iter().map(|subject| format!("\n{}\n", describe(graph, subject, &prefixes)));
    declarations.chain(blocks).collect()
}

/// The statement of one subject.
pub(crate) fn describe(graph: &Graph, subject: NamedOrBlankNodeRef<'_>, prefixes: &Prefixes) -> String {
    let lines = graph.triples_for_subject(subject).map(|triple| {
        let is_type = triple.predicate == rdf::TYPE;
        let property = if is_type { "a".into() } else { prefixes.term(triple.predicate.into()) };
        (!is_type, format!("    {property} {} ;\n", prefixes.term(triple.object)))
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    format!("{}\n{}    .", prefixes.term(subject.into()), lines.into_iter().map(|(_, line)| line).collect::<String>())
}
