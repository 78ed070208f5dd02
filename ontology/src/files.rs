//! A workspace's Turtle files: their triples, the line of each, and edits that leave the rest of the text alone.

use std::collections::BTreeMap;
use std::ops::Range;

use oxrdf::graph::{CanonicalizationAlgorithm, CanonicalizationHashAlgorithm};
use oxrdf::vocab::rdf;
use oxrdf::{BlankNode, Graph, NamedNode, NamedOrBlankNode, NamedOrBlankNodeRef, Term, TermRef, Triple};
use oxttl::TurtleParser;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::SHAPES_FILE;
use crate::check::Diagnostic;
use crate::ns::PREFIXES;
use crate::writer::{Prefixes, describe, write_turtle};

const W3C: &str = "http://www.w3.org/";

/// How many blank nodes may hang together, by nesting or as a list. Comparing graphs recurses through them all.
const MAX_JOINED_BLANK_NODES: usize = 256;

/// The parsed files of an ontology, in the order of their names.
#[derive(Debug)]
pub struct OntologyFiles(Vec<File>);

#[derive(Debug)]
struct File {
    name: String,
    text: String,
    prefixes: Prefixes,
    statements: Vec<Statement>,
}

/// The text up to one closing full stop.
#[derive(Debug)]
struct Statement {
    bytes: Range<usize>,
    /// Each with its line.
    triples: Vec<(Triple, usize)>,
}

impl OntologyFiles {
    /// Parses files given by name and text. It fails with the first syntax error of each bad file.
    pub fn parse(files: &BTreeMap<String, String>) -> Result<Self, Vec<Diagnostic>> {
        let (mut parsed, mut errors) = (Vec::new(), Vec::new());
        for (index, (name, text)) in files.iter().enumerate() {
            match File::parse(name, text, index) {
                Ok(file) => parsed.push(file),
                Err(error) => errors.push(error),
            }
        }
        if errors.is_empty() { Ok(Self(parsed)) } else { Err(errors) }
    }

    /// Every triple with its file and line, those of the shapes included.
    pub(crate) fn located(&self) -> impl Iterator<Item = (&Triple, &str, usize)> {
        self.0.iter().flat_map(|file| {
            file.statements
                .iter()
                .flat_map(|statement| &statement.triples)
                .map(|(triple, line)| (triple, file.name.as_str(), *line))
        })
    }

    /// The triples outside the shapes file, under the labels that the files' blank nodes got when parsed.
    pub(crate) fn stated(&self) -> Graph {
        self.located().filter(|(_, file, _)| !is_shapes(file)).map(|(triple, ..)| triple).collect()
    }

    /// The ontology's triples. They are the same however the files order, divide or abbreviate them.
    pub fn graph(&self) -> Graph {
        let mut graph = self.stated();
        if graph.iter().any(|triple| triple.subject.is_blank_node() || triple.object.is_blank_node()) {
            graph.canonicalize(CanonicalizationAlgorithm::Rdfc10 {
                hash_algorithm: CanonicalizationHashAlgorithm::Sha256,
            });
        }
        graph
    }

    pub(crate) fn has_file(&self, name: &str) -> bool {
        self.0.iter().any(|file| file.name == name)
    }

    /// The new text of each file that must change for `resources` to be as `wanted` describes them.
    ///
    /// A resource is rewritten where it stands. One that no file has yet goes at the end of its `new_file`.
    pub fn rewritten(
        &self,
        wanted: &Graph,
        resources: &[NamedNode],
        new_file: impl Fn(&NamedNode) -> String,
    ) -> BTreeMap<String, String> {
        let changing: FxHashSet<_> = resources.iter().collect();
        let mut unwritten = changing.clone();
        let mut texts = BTreeMap::new();
        for file in self.0.iter().filter(|file| !is_shapes(&file.name)) {
            let (mut text, mut copied) = (String::new(), 0);
            for statement in &file.statements {
                // The subject of a statement is that of its last triple: nested blank nodes come first.
                let subject = statement.triples.last().map(|(triple, _)| &triple.subject);
                let Some(NamedOrBlankNode::NamedNode(subject)) = subject else { continue };
                if changing.contains(subject) {
                    text += &file.text[copied..statement.bytes.start];
                    copied = statement.bytes.end;
                    if unwritten.remove(subject) {
                        text += &statements(wanted, subject, &file.prefixes);
                    }
                }
            }
            if copied > 0 {
                texts.insert(file.name.clone(), text + &file.text[copied..]);
            }
        }
        let standard = Prefixes::new(PREFIXES.iter().copied());
        for resource in resources.iter().filter(|resource| unwritten.contains(resource)) {
            let name = new_file(resource);
            let file = self.0.iter().find(|file| file.name == name);
            let start = || file.map_or_else(|| write_turtle(&Graph::new()), |file| file.text.clone());
            let block = statements(wanted, resource, file.map_or(&standard, |file| &file.prefixes));
            *texts.entry(name).or_insert_with(start) += &format!("\n{block}\n");
        }
        texts
    }
}

/// What `graph` says of a resource and of the blank nodes below it; nothing if the resource is gone.
fn statements(graph: &Graph, resource: &NamedNode, prefixes: &Prefixes) -> String {
    let (mut subjects, mut blocks) = (vec![NamedOrBlankNodeRef::from(resource)], Vec::new());
    let mut next = 0;
    while let Some(&subject) = subjects.get(next) {
        for triple in graph.triples_for_subject(subject) {
            if let TermRef::BlankNode(node) = triple.object
                && !subjects.contains(&node.into())
            {
                subjects.push(node.into());
            }
        }
        blocks.extend(graph.triples_for_subject(subject).next().map(|_| describe(graph, subject, prefixes)));
        next += 1;
    }
    blocks.join("\n")
}

impl File {
    fn parse(name: &str, text: &str, index: usize) -> Result<Self, Diagnostic> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut parser = TurtleParser::new().low_level();
        let (mut statements, mut line, mut fed) = (Vec::new(), 1, 0);
        // The last, empty statement makes the parser finish whatever was left open.
        for bytes in statement_ranges(&text).into_iter().chain(std::iter::once(text.len()..text.len())) {
            let mut triples = Vec::new();
            for piece in text[fed..bytes.end].split_inclusive('\n').chain([" "]) {
                parser.extend_from_slice(piece.as_bytes());
                if bytes.is_empty() && piece == " " {
                    parser.end();
                }
                while let Some(parsed) = parser.parse_next() {
                    let triple = parsed.map_err(|error| {
                        let remedy =
                            "correct the Turtle here; a missing . ; or quotation mark shows on the line after it";
                        Diagnostic::error(error.message(), remedy)
                            .at(Some((name, error.location().start.line as usize + 1)))
                    })?;
                    triples.extend(tidied(triple, index).map(|triple| (triple, line)));
                }
                line += usize::from(piece.ends_with('\n'));
            }
            fed = bytes.end;
            statements.push(Statement { bytes, triples });
        }
        if let Some(line) = line_of_too_many_blank_nodes(&statements) {
            let problem = format!("more than {MAX_JOINED_BLANK_NODES} blank nodes are nested or listed together");
            return Err(Diagnostic::error(problem, "give some of them IRIs, or split the list").at(Some((name, line))));
        }
        let prefixes = Prefixes::new(parser.prefixes());
        Ok(Self { name: name.into(), text, prefixes, statements })
    }
}

/// Where a group of blank nodes passes [`MAX_JOINED_BLANK_NODES`], if one does.
fn line_of_too_many_blank_nodes(statements: &[Statement]) -> Option<usize> {
    let (mut neighbours, mut starts) = (FxHashMap::<&BlankNode, Vec<&BlankNode>>::default(), Vec::new());
    for (triple, line) in statements.iter().flat_map(|statement| &statement.triples) {
        if let (NamedOrBlankNode::BlankNode(outer), Term::BlankNode(inner)) = (&triple.subject, &triple.object) {
            neighbours.entry(outer).or_default().push(inner);
            neighbours.entry(inner).or_default().push(outer);
            starts.push((outer, *line));
        }
    }
    for (start, line) in starts {
        let (mut pending, mut joined) = (vec![start], 0);
        while let Some(node) = pending.pop() {
            let unvisited = neighbours.remove(node);
            joined += usize::from(unvisited.is_some());
            pending.extend(unvisited.into_iter().flatten());
        }
        if joined > MAX_JOINED_BLANK_NODES {
            return Some(line);
        }
    }
    None
}

fn is_shapes(path: &str) -> bool {
    path.rsplit('/').next() == Some(SHAPES_FILE)
}

/// Keeps one file's blank nodes apart from another's, and drops the declarations that Protégé adds on saving.
fn tidied(mut triple: Triple, file: usize) -> Option<Triple> {
    let own = |node: &BlankNode| BlankNode::new_unchecked(format!("f{file}x{}", node.as_str()));
    if let NamedOrBlankNode::BlankNode(node) = &mut triple.subject {
        *node = own(node);
    }
    if let Term::BlankNode(node) = &mut triple.object {
        *node = own(node);
    }
    let declares_w3c = matches!(&triple.subject, NamedOrBlankNode::NamedNode(node) if node.as_str().starts_with(W3C));
    let is_individual =
        matches!(&triple.object, Term::NamedNode(node) if node.as_str().ends_with("/owl#NamedIndividual"));
    (triple.predicate != rdf::TYPE || !declares_w3c && !is_individual).then_some(triple)
}

/// From each statement's first character to its closing full stop, passing over strings, IRIs and comments.
fn statement_ranges(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let (mut ranges, mut start, mut at) = (Vec::new(), None, 0);
    let past = |from: usize, end: &[u8]| {
        let mut at = from;
        while at < bytes.len() && !bytes[at..].starts_with(end) {
            at += if bytes[at] == b'\\' && end != b"\n" { 2 } else { 1 };
        }
        bytes.len().min(at + end.len())
    };
    while at < bytes.len() {
        let rest = &bytes[at..];
        let opens = |word: &[u8]| rest.get(..word.len()).is_some_and(|head| head.eq_ignore_ascii_case(word));
        // SPARQL-style directives have no full stop.
        if start.is_none() && (opens(b"prefix ") || opens(b"base ")) {
            at = past(at, b">");
            continue;
        }
        if !rest[0].is_ascii_whitespace() && rest[0] != b'#' {
            start.get_or_insert(at);
        }
        at = match rest {
            [b'#', ..] => past(at, b"\n"),
            [b'<', ..] => past(at, b">"),
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => past(at + 3, &rest[..3]),
            [b'"' | b'\'', ..] => past(at + 1, &rest[..1]),
            [b'\\', ..] => at + 2,
            [b'.'] | [b'.', b' ' | b'\t' | b'\n' | b'#' | b'<', ..] => {
                ranges.extend(start.take().map(|start| start..at + 1));
                at + 1
            }
            _ => at + 1,
        };
    }
    ranges
}

#[cfg(test)]
mod tests {
    use oxrdf::Literal;

    use super::*;
    use crate::ns::skos;
    use crate::starter_graph;

    fn parse(text: &str) -> OntologyFiles {
        OntologyFiles::parse(&[("a.ttl".to_owned(), text.to_owned())].into()).unwrap()
    }

    #[test]
    fn the_export_reads_back_in_any_order_and_line_ending() {
        let exported = write_turtle(&starter_graph());
        assert_eq!(parse(&exported).graph(), starter_graph());
        let (prefixes, blocks) = exported.split_once("\n\n").unwrap();
        let resaved = format!("\u{feff}{prefixes}\n{}", blocks.rsplit("\n\n").collect::<Vec<_>>().join("\n"))
            .replace('\n', "\r\n");
        assert_eq!(write_turtle(&parse(&resaved).graph()), exported);
    }

    #[test]
    fn blank_nodes_and_protege_s_declarations_are_no_change() {
        let plain = parse("<t:a> <t:p> [ <t:q> 1 ], ( 1 2 ) .").graph();
        let resaved = "_:x <t:q> 1 . <t:a> <t:p> ( 1 2 ), _:x ; a <http://www.w3.org/2002/07/owl#NamedIndividual> .";
        assert_eq!(parse(resaved).graph(), plain);
        assert_eq!(parse(&write_turtle(&plain)).graph(), plain);
    }

    #[test]
    fn blank_nodes_nest_only_so_far() {
        let nested =
            |open: &str, close: &str, depth| format!("<t:a> <t:p> {}1{} .", open.repeat(depth), close.repeat(depth));
        assert_eq!(parse(&nested("[ <t:p> ", " ]", 40)).graph().len(), 41);
        for (open, close) in [("[ <t:p> ", " ]"), ("( ", " )")] {
            let files = [("a.ttl".to_owned(), nested(open, close, MAX_JOINED_BLANK_NODES + 1))];
            assert!(
                format!("{:?}", OntologyFiles::parse(&files.into()).unwrap_err()).contains("blank nodes are nested")
            );
        }
    }

    #[test]
    fn a_rewrite_touches_only_its_resource() {
        let files = parse("PREFIX t: <t:>\n# Kept.\nt:a t:p \"x. # y\" ;\n  t:q 0.4 . # Also kept.\nt:b t:p 1 .\n");
        let [a, c] = ["t:a", "t:c"].map(NamedNode::new_unchecked);
        let wanted =
            [&a, &c].map(|node| Triple::new(node.clone(), skos::NOTATION, Literal::from(2))).into_iter().collect();
        let notation = skos::NOTATION;
        assert_eq!(
            files.rewritten(&wanted, &[a, c], |_| "a.ttl".into())["a.ttl"],
            format!(
                "PREFIX t: <t:>\n# Kept.\nt:a\n    {notation} 2 ;\n    . # Also kept.\nt:b t:p 1 .\n\nt:c\n    {notation} 2 ;\n    .\n"
            )
        );
    }
}
