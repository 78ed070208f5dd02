//! RDF documents in, and XML out.

use oxrdf::{Quad, Term};
use oxrdfio::{RdfFormat, RdfParser};
use sparesults::QueryResultsFormat;
use tailboard_kg::{Format, Limits, Query, read_rdf};

use crate::support::{Scratch, parser};

const RDF: &str = r#"<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:a="urn:a#">"#;

/// Reads on a stack far smaller than a server thread's.
fn read(extension: &'static str, document: String) -> Result<Vec<Quad>, String> {
    let reading = std::thread::Builder::new().stack_size(256 << 10).spawn(move || {
        let (parser, mut quads) = (RdfParser::from_format(RdfFormat::from_extension(extension).unwrap()), Vec::new());
        let keep = |quad| {
            quads.push(quad);
            Ok(())
        };
        read_rdf(parser, document.as_bytes(), |error| error.to_string(), keep).map(|()| quads)
    });
    reading.unwrap().join().unwrap()
}

fn nested(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

/// A context in which each term is defined by the next.
fn chain(length: usize, define: impl Fn(usize) -> String) -> String {
    let terms: String = (0..length).map(|at| format!(r#""t{at}": {},"#, define(at + 1))).collect();
    format!(r#"{{ {terms} "t{length}": "urn:a/" }}"#)
}

#[test]
fn json_ld_is_read_up_to_its_limits_and_refused_past_them() {
    let objects = |depth| read("jsonld", nested(r#"{"urn:p":"#, "1", "}", depth));
    assert_eq!(objects(127).unwrap().len(), 127);
    assert!(objects(5000).unwrap_err().contains("nests 128 deep"));
    assert!(read("jsonld", nested("[", "", "]", 5000)).unwrap_err().contains("nests 128 deep"));

    let definitions: [fn(usize) -> String; 3] = [
        |next| format!(r#""t{next}""#),
        |next| format!(r#""t{next}:x/""#),
        |next| format!(r#"{{"@id": "urn:p", "@type": "t{next}"}}"#),
    ];
    for define in definitions {
        assert_eq!(read("jsonld", format!(r#"{{"@context": {}, "t0": 1}}"#, chain(31, define))).unwrap().len(), 1);
        let long = chain(2000, define);
        for document in [
            format!(r#"{{"@context": {long}, "@context": {{}}}}"#),
            format!(r#"[{{"urn:p": {{"\u0040context": [null, {long}]}}}}]"#),
            format!(r#"{{"@context": {{"a": {{"@id": "urn:a", "@context": {long}}}}}}}"#),
        ] {
            assert!(read("jsonld", document).unwrap_err().contains("more than 32 deep"));
        }
    }
    let scoped = nested(r#"{"a": {"@id": "urn:a", "@context":"#, &chain(31, definitions[0]), "}}", 62);
    assert_eq!(read("jsonld", format!("\u{feff}{{\"@context\": {scoped}, \"a\": 1}}")).unwrap().len(), 1);
}

#[test]
fn rdf_xml_is_read_up_to_its_limits_and_refused_past_them() {
    let body = |core: &str, depth| nested("<rdf:Description><a:p>", core, "</a:p></rdf:Description>", depth);
    let elements = |depth| read("rdf", format!("{RDF}{}</rdf:RDF>", body("x", depth)));
    assert_eq!(elements(499).unwrap().len(), 499);
    assert!(elements(500).unwrap_err().contains("nests more than 1000 deep"));

    let entities = |levels: usize| {
        let tenfold = |level| format!(r#"<!ENTITY e{} "{}">"#, level + 1, format!("&e{level};").repeat(10));
        let (declared, used) = ((0..levels).map(tenfold).collect::<String>(), body(&format!("&e{levels};"), 1));
        read("rdf", format!(r#"<!DOCTYPE rdf:RDF [<!ENTITY e0 "ha">{declared}]>{RDF}{used}</rdf:RDF>"#))
    };
    assert_eq!(entities(1).unwrap()[0].object, Term::Literal("ha".repeat(10).into()));
    assert!(entities(7).unwrap_err().contains("entities could expand"));
}

#[test]
fn the_turtle_family_is_read_at_any_depth() {
    let triple = |object: String| format!("<urn:s> <urn:p> {object} .");
    for extension in ["ttl", "trig", "n3"] {
        assert_eq!(read(extension, triple(nested("[ <urn:p> ", "1", " ]", 20_000))).unwrap().len(), 20_001);
        assert_eq!(read(extension, triple(nested("( ", "1", " )", 20_000))).unwrap().len(), 40_001);
    }
    assert_eq!(read("n3", triple(nested("{ <urn:s> <urn:p> ", "1", " }", 20_000))).unwrap().len(), 20_001);
    for extension in ["ttl", "nt", "nq"] {
        assert!(read(extension, triple(nested("<<( <urn:s> <urn:p> ", "<urn:o>", " )>>", 20_000))).is_err());
    }
}

#[test]
fn xml_answers_hold_only_what_xml_can() {
    let scratch = Scratch::with(r#"[] :p "甲\u000B乙\u0000\uFFFF\r\n\t丙" . :s <urn:p/1> 1 . :t a <urn:c/2>"#);
    let written = |query: &str, format| {
        let answer = Query::parse(query, parser()).unwrap().evaluate(&scratch.view(), &Limits::default()).unwrap();
        answer.serialize(format).map(|bytes| String::from_utf8(bytes).unwrap())
    };
    let (rows, graph) = (Format::Results(QueryResultsFormat::Xml), Format::Rdf(RdfFormat::RdfXml));
    let text = "甲\u{fffd}乙\u{fffd}\u{fffd}&#13;\n\t丙";
    assert!(written("SELECT ?o { ?s :p ?o }", rows).unwrap().contains(text));
    let document = written("CONSTRUCT { ?s :p ?o } { ?any :p ?o BIND(BNODE('1') AS ?s) }", graph).unwrap();
    assert!(document.contains(text) && document.contains(r#"rdf:nodeID="b"#), "{document}");
    assert_eq!(read("rdf", document).unwrap().len(), 1);
    for query in ["DESCRIBE :s", "DESCRIBE :t"] {
        assert!(written(query, graph).unwrap_err().to_string().contains("choose Turtle"));
    }
    assert!(written("SELECT ?o { ?s :p ?o }", Format::Results(QueryResultsFormat::Json)).unwrap().contains(r"\u000b"));
}
