//! The validator on small graphs of our own, and on the W3C's suite.

mod w3c;

use oxrdf::Graph;
use tailboard_shacl::Shapes;

fn graph(turtle: &str) -> Graph {
    let prefixes = "@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix : <http://example.org/> .
        @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .";
    oxttl::TurtleParser::new().for_slice(&format!("{prefixes}{turtle}")).collect::<Result<_, _>>().unwrap()
}

#[test]
fn each_constraint_passes_one_value_and_fails_another() {
    for (constraint, good, bad, component) in [
        ("sh:class :C", ":c", ":d", "Class"),
        ("sh:datatype xsd:byte", "'7'^^xsd:byte", "'300'^^xsd:byte", "Datatype"),
        ("sh:nodeKind sh:IRIOrLiteral", "1", "[]", "NodeKind"),
        ("sh:maxCount 1", "1", "1, 2", "MaxCount"),
        ("sh:minExclusive 1", "1.5e0", "1.0", "MinExclusive"),
        ("sh:maxLength 2", "'母线'", "'断路器'", "MaxLength"),
        ("sh:pattern '^r' ; sh:flags 'i'", "'R1'", "'1R'", "Pattern"),
        ("sh:languageIn ('zh')", "'a'@zh-Hans", "'a'@zha", "LanguageIn"),
        ("sh:uniqueLang true", "'a'@zh, 'a'@en", "'a'@zh, 'b'@zh", "UniqueLang"),
        ("sh:lessThanOrEquals :five", "5", "6", "LessThanOrEquals"),
        ("sh:xone ([sh:minInclusive 1] [sh:minInclusive 2])", "1", "2", "Xone"),
        ("sh:not [sh:in (1 2)]", "3", "2", "Not"),
        ("sh:closed true", ":d", ":c", "Closed"),
        ("sh:qualifiedValueShape [sh:class :C] ; sh:qualifiedMinCount 1", ":c, :d", ":d", "QualifiedMinCount"),
    ] {
        let graph = graph(&format!(
            ":S sh:targetSubjectsOf :p ; sh:path :p ; {constraint} . :c a :C . :good :p {good} ; :five 5 . :bad :p {bad} ; :five 5 ."
        ));
        let findings = Shapes::new(&graph).unwrap().validate(&graph);
        let found: Vec<_> = findings.iter().map(|finding| (finding.focus.to_string(), finding.component)).collect();
        assert_eq!(found, [("<http://example.org/bad>".to_owned(), component)]);
    }
}

#[test]
fn cycles_in_data_and_shapes_end() {
    let graph = graph(
        ":S sh:targetNode :a ; sh:path [sh:oneOrMorePath :p] ; sh:node :S ; sh:maxCount 1 . :a :p :b . :b :p :a .",
    );
    assert!(Shapes::new(&graph).unwrap().validate(&graph).iter().any(|finding| finding.component == "MaxCount"));
}

#[test]
fn what_cannot_be_checked_is_refused() {
    for (shape, named) in [
        ("sh:sparql [ :select 'ASK {}' ]", "sh:sparql"),
        ("sh:path :p ; sh:mincount 1", "sh:mincount"),
        ("sh:path :p ; sh:minCount 'one'", "sh:minCount"),
        ("sh:minCount 1", "sh:path"),
        ("sh:pattern '('", "sh:pattern"),
        ("sh:node :Misspelt", "sh:node"),
        ("sh:closed 'true'", "sh:closed"),
        ("sh:path _:p . _:p sh:inversePath _:p", "sh:path"),
    ] {
        let message = Shapes::new(&graph(&format!(":S sh:targetNode :a ; {shape} ."))).unwrap_err().to_string();
        assert!(message.contains(named), "{message}");
    }
}
