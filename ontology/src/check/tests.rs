use std::collections::BTreeMap;

use super::*;
use crate::starter_files;

/// The faults of the starter files with one more, whose first line holds the prefixes.
fn faults(added: &str) -> Vec<Diagnostic> {
    let prefixes = PREFIXES.iter().chain(&[("sh", SH)]).map(|(name, base)| format!("@prefix {name}: <{base}> . "));
    let mut files: BTreeMap<_, _> = starter_files().map(|(name, text)| (name.to_owned(), text.to_owned())).collect();
    files.insert("zz.ttl".into(), format!("{}\n{added}", prefixes.collect::<String>()));
    OntologyFiles::parse(&files).map_or_else(|errors| errors, |files| check(&files, &Graph::new()))
}

#[test]
fn the_starter_ontology_has_no_fault() {
    assert_eq!(faults(""), []);
}

#[test]
fn each_fault_has_its_line_cause_and_remedy() {
    let rule = "a tb:GradingRule ; skos:prefLabel 'r' ; tb:act term:replace ; skos:notation";
    let cases = [
        ("hfacs:x a tb:Cause ; skos:prefLabel 'x' ; skos:notation 'a101' .", "duplicate code", "another code"),
        ("hfacs:A skos:broader hfacs:A101 .", "hfacs:A101 (hfacs.ttl:", "remove"),
        ("term:live tb:implies term:replcae .", "term:replcae, which is not defined", "write term:replace"),
        ("term:live skos:altLabel 'ｃｔ' .", "term:current-transformer (vocabulary.ttl:", "one term"),
        ("rule:R001 tb:equipmnt term:live .", "tb:equipmnt is not defined", "write tb:equipment"),
        ("term:lvie skos:altLabel '带着电' .", "has no class", "correct its name"),
        (
            "term:live tb:general 'yes' .",
            "SHACL Datatype constraint (shapes.ttl:",
            "its tb:general must be a well-formed xsd:boolean",
        ),
        (
            &format!("rule:x {rule} 'x' ; tb:level code:job-risk-I . rule:y {rule} 'y' ; tb:level code:job-risk-V ."),
            "conflicting rules",
            "one level",
        ),
    ];
    let found = faults(&cases.map(|(turtle, ..)| turtle).join("\n"));
    // The cycle keeps the rules from being read, so they are checked alone.
    let found = [found, faults(&("\n".repeat(7) + cases[7].0))].concat();
    assert_eq!(found.len(), cases.len(), "{found:#?}");
    for (line, (fault, (_, cause, remedy))) in (2..).zip(found.iter().zip(cases)) {
        assert_eq!((fault.file.as_deref(), fault.line), (Some("zz.ttl"), Some(line)), "{fault}");
        assert!(fault.is_error && fault.cause.contains(cause) && fault.remedy.contains(remedy), "{fault}");
    }
}

#[test]
fn bad_syntax_is_placed() {
    for (turtle, line) in
        [("term:a a tb:Term .\nterm:b a nope:Term .", 3), ("term:a a tb:Term", 2), ("term:a skos:note 'open .", 2)]
    {
        assert_eq!(faults(turtle).iter().map(|fault| fault.line).collect::<Vec<_>>(), [Some(line)], "{turtle}");
    }
}

#[test]
fn a_constraint_outside_shacl_core_is_an_error() {
    let found = faults("tb:TermShape a sh:NodeShape ; sh:targetClass tb:Term ;\n sh:sparql 'ASK {}' .");
    assert!(matches!(&found[..], [only] if only.line == Some(3) && only.cause.contains("sh:sparql")), "{found:?}");
}

#[test]
fn a_misspelt_target_class_and_a_lone_narrower_link_are_reported() {
    let found = faults(
        "<own:Team> a owl:Class . <own:S> a sh:NodeShape ; sh:targetClass <own:Taem>, <own:Team> .
        term:live skos:narrower term:replace .",
    );
    let remedies: Vec<_> = found.iter().map(|fault| (fault.is_error, fault.remedy.as_str())).collect();
    assert_eq!(
        remedies,
        [
            (true, "write <own:Team> if that is meant, or define <own:Taem>"),
            (false, "write term:replace skos:broader term:live")
        ]
    );
}
