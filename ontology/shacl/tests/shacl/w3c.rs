//! The W3C's SHACL Core suite, compared result by result.

use std::fs;
use std::path::Path as FilePath;

use oxrdf::{Graph, NamedNode, Term};
use tailboard_shacl::{Path, SH, Shapes, Triples};

const MANIFEST: &str = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#";
const TEST: &str = "http://www.w3.org/ns/shacl-test#";
const BASE: &str = "http://suite.example/";

fn values(graph: &Graph, node: &Term, namespace: &str, name: &str) -> Vec<Term> {
    graph.objects(node, NamedNode::new_unchecked(format!("{namespace}{name}")).as_ref())
}

fn load(suite: &FilePath, file: &Term) -> Graph {
    let Term::NamedNode(file) = file else { panic!("{file} is not a file") };
    let turtle = fs::read(suite.join(file.as_str().strip_prefix(BASE).unwrap())).unwrap();
    oxttl::TurtleParser::new()
        .with_base_iri(file.as_str())
        .unwrap()
        .for_slice(&turtle)
        .collect::<Result<_, _>>()
        .unwrap()
}

/// A result as text. Blank nodes are alike, as their labels differ between readings of a file.
fn line(parts: [Option<Term>; 5], path: Option<Path>) -> String {
    let parts = parts.map(|part| part.map(|term| if term.is_blank_node() { "[]".into() } else { term.to_string() }));
    format!("{parts:?} {:?}", path.map(|path| path.to_string()))
}

/// Runs a manifest and those that it includes, and gives each test's name and whether it passed.
fn run(suite: &FilePath, file: &Term, outcomes: &mut Vec<(String, bool)>) {
    let graph = load(suite, file);
    values(&graph, file, MANIFEST, "include").iter().for_each(|included| run(suite, included, outcomes));
    for (test, action) in graph.pairs(NamedNode::new_unchecked(format!("{MANIFEST}action")).as_ref()) {
        let [data, shapes] = ["dataGraph", "shapesGraph"].map(|name| values(&graph, &action, TEST, name).remove(0));
        let data_graph = load(suite, &data);
        let shapes = if shapes == data { Shapes::new(&data_graph) } else { Shapes::new(&load(suite, &shapes)) };
        let findings = shapes.unwrap_or_else(|error| panic!("{test}: {error}")).validate(&data_graph);

        let results = values(&graph, &values(&graph, &test, MANIFEST, "result")[0], SH, "result");
        let mut messages = results.iter().flat_map(|result| values(&graph, result, SH, "resultMessage"));
        let has_messages = messages
            .all(|message| findings.iter().flat_map(|found| &found.messages).any(|own| message == own.clone().into()));
        let expected = results.iter().map(|result| {
            let part = |name| values(&graph, result, SH, name).pop();
            let path = part("resultPath").and_then(|path| Path::read(&graph, &path));
            line(["focusNode", "value", "sourceShape", "sourceConstraintComponent", "resultSeverity"].map(part), path)
        });
        let found = findings.into_iter().map(|found| {
            let component = NamedNode::new_unchecked(format!("{SH}{}ConstraintComponent", found.component));
            line(
                [
                    Some(found.focus),
                    found.value,
                    Some(found.shape),
                    Some(component.into()),
                    Some(found.severity.into()),
                ],
                found.path,
            )
        });
        let (mut expected, mut found): (Vec<_>, Vec<_>) = (expected.collect(), found.collect());
        expected.sort();
        found.sort();
        if expected != found {
            eprintln!("{test}\nexpected {expected:#?}\nfound {found:#?}");
        }
        outcomes.push((test.to_string(), expected == found && has_messages));
    }
}

#[test]
#[ignore = "needs the W3C suite's core folder in SHACL_SUITE"]
fn the_core_suite_passes() {
    let suite = std::env::var_os("SHACL_SUITE").expect("SHACL_SUITE names the suite's core folder");
    let mut outcomes = Vec::new();
    run(suite.as_ref(), &NamedNode::new_unchecked(format!("{BASE}manifest.ttl")).into(), &mut outcomes);
    let failed: Vec<_> = outcomes.iter().filter(|(_, passed)| !passed).collect();
    println!("{} of {} tests pass", outcomes.len() - failed.len(), outcomes.len());
    assert!(failed.is_empty() && outcomes.len() > 90, "{failed:#?}");
}
