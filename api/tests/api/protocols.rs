//! The corners of the protocols, and of the pages that speak them.

use serde_json::json;
use tailboard_safety::Role;
use tailboard_safety::testing::TestWorkspace;

use crate::harness::{Client, FORM, Reply, TestServer};

const TURTLE: (&str, &str) = ("content-type", "text/turtle");
const MULTIPART: (&str, &str) = ("content-type", "multipart/form-data; boundary=edge");
const JSON: (&str, &str) = ("content-type", "application/json");
const GRAPH: &str = "/graph-store?graph=urn:g";

fn form(pairs: &[(&str, &str)]) -> String {
    serde_urlencoded::to_string(pairs).unwrap()
}

fn triples(client: &Client, path: &str) -> usize {
    client.send("GET", path, &[("accept", "application/n-triples")], "").body.lines().count()
}

#[test]
fn deep_nesting_is_refused_on_every_route_and_the_server_lives() {
    let server = TestServer::new(TestWorkspace::empty());
    let client = server.client(Role::Editor);
    let deep = |open: &str, close: &str| format!("{}1{}", open.repeat(5000), close.repeat(5000));
    let rdf = r#"<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="urn:a#">"#;
    for (path, media_type, body) in [
        (GRAPH, "application/ld+json", deep(r#"{"urn:p":"#, "}")),
        (GRAPH, "application/rdf+xml", format!("{rdf}{}</rdf:RDF>", deep("<C><p>", "</p></C>"))),
        ("/sparql", "application/sparql-query", format!("ASK {{ FILTER {} }}", deep("(", ")"))),
        ("/sparql", "application/sparql-update", format!("INSERT DATA {{ {} }}", deep("[ <urn:p> ", "]"))),
        ("/cypher", "text/plain", format!("RETURN {}", deep("(", ")"))),
        ("/cypher", JSON.1, format!(r#"{{"query": "RETURN 1", "parameters": {{"a": {}}}}}"#, deep("[", "]"))),
        ("/graphql", JSON.1, json!({ "query": deep("{a", "}") }).to_string()),
        ("/graphql", JSON.1, format!(r#"{{"query": "{{me{{name}}}}", "variables": {{"a": {}}}}}"#, deep("[", "]"))),
    ] {
        let reply = client.send("POST", path, &[("content-type", media_type)], body);
        assert_eq!(reply.status, 400, "{path} {media_type}: {}", reply.body);
    }
    assert_eq!(client.send("PUT", GRAPH, &[TURTLE], format!("{} .", deep("[ <urn:p> ", "]"))).status, 201);
}

#[test]
fn only_a_triple_creates_a_graph() {
    let server = TestServer::new(TestWorkspace::empty());
    let client = server.client(Role::Editor);
    for (method, path, media_type) in [("PUT", GRAPH, TURTLE), ("PUT", GRAPH, JSON), ("POST", "/graph-store", TURTLE)] {
        let reply = client.send(method, path, &[media_type], "");
        assert_eq!((reply.status, reply.header("location"), client.get(GRAPH).status), (204, "", 404));
    }
    let made = client.send("POST", "/graph-store", &[TURTLE], "<> <urn:p> 1 .");
    let iri = made.header("location");
    assert!(client.get(&format!("/graph-store?{}", form(&[("graph", iri)]))).body.starts_with(&format!("<{iri}>")));
    assert_eq!(triples(&client, iri.strip_prefix(&server.url).unwrap()), 1);
}

#[test]
fn the_parts_of_a_form_go_into_a_graph_all_or_none() {
    let server = TestServer::new(TestWorkspace::empty());
    let client = server.client(Role::Editor);
    let post = |parts: &[(&str, &str, &str)]| {
        let part = |(file, media_type, text): &(&str, &str, &str)| {
            let disposition = format!("Content-Disposition: form-data; name=\"file\"; filename=\"{file}\"");
            format!("--edge\r\n{disposition}\r\nContent-Type: {media_type}\r\n\r\n{text}\r\n")
        };
        client.send("POST", GRAPH, &[MULTIPART], parts.iter().map(part).collect::<String>() + "--edge--\r\n").status
    };
    let turtle = ("a", "text/turtle", "_:same <urn:p> 1 .");
    assert_eq!(
        [post(&[turtle, ("b.ttl", "text/plain", "<urn:cut")]), post(&[turtle, ("b", "image/png", "")])],
        [400, 415]
    );
    assert_eq!(client.send("POST", GRAPH, &[MULTIPART], "--edge\r\nContent-Disp").status, 400);
    assert_eq!(client.get(GRAPH).status, 404);
    assert_eq!(post(&[turtle, turtle, ("c.jsonld", "application/octet-stream", r#"{"urn:p": 2}"#)]), 201);
    assert_eq!(triples(&client, GRAPH), 3);
}

#[test]
fn graphql_over_http() {
    let server = TestServer::new(TestWorkspace::empty());
    let client = server.client(Role::Editor);
    let get = |query| client.get(&format!("/graphql?{}&operationName=&variables=", form(&[("query", query)])));
    assert_eq!(get("{ __typename }").json(), json!({ "data": { "__typename": "Query" } }));
    let mutation = get("mutation { undo(id: 1) { id } }");
    assert_eq!((mutation.status, mutation.header("allow")), (405, "POST"));
    let put = client.send("PUT", "/graphql", &[JSON], "{}");
    assert_eq!((put.status, put.header("allow")), (405, "GET, POST"));
}

fn run(client: &Client, fields: &[(&str, &str)]) -> Reply {
    client.send("POST", "/query", &[FORM], form(fields))
}

#[test]
fn the_query_page_places_errors_and_runs_updates() {
    let server = TestServer::new(TestWorkspace::empty());
    let (reader, editor) = (server.client(Role::Reader), server.client(Role::Editor));
    assert!(run(&reader, &[("text", "ASK {\n  ?s ?p }")]).body.contains("line 2, column 9"));
    assert!(run(&reader, &[("lang", "graphql"), ("text", "{\n  me { nome } }")]).body.contains("line 2, column 8"));

    let update = ("text", "INSERT DATA { GRAPH <urn:g> { <urn:s> <urn:p> 1 } }");
    for (client, other) in
        [(&reader, ("view", "run")), (&editor, ("view", "csv")), (&editor, ("parameters", r#"{"a":1}"#))]
    {
        let page = run(client, &[update, other]).body;
        assert!(page.contains("role=\"alert\"") && page.contains("INSERT DATA") && !page.contains("syntax"), "{page}");
    }
    let as_query = editor.get(&format!("/sparql?{}&language=en", form(&[("query", update.1)])));
    assert!(as_query.status == 400 && as_query.body.contains("update") && !as_query.body.contains("syntax"));
    assert_eq!(editor.get(GRAPH).status, 404);
    assert!(run(&editor, &[update]).body.contains("added"));
    assert_eq!(triples(&editor, GRAPH), 1);
}

#[test]
fn the_taxonomy_is_searched_in_both_languages_and_marks_idle_rules() {
    let server = TestServer::new(TestWorkspace::empty());
    let page = |part, words, language| {
        let address = format!("/taxonomy?{}", form(&[("part", part), ("q", words), ("language", language)]));
        server.client(Role::Reader).get(&address).body
    };
    let ontology = server.test.read().ontology.clone();
    let mut cues = ontology.taxonomy.causes().iter().flat_map(|cause| cause.cues.iter().map(move |cue| (cause, cue)));
    let (cause, english_cue) = cues.find(|(_, cue)| cue.is_ascii()).unwrap();
    assert!(page("causes", english_cue, "zh").contains(&cause.label.zh));
    assert!(page("terms", "current transformer", "zh").contains("电流互感器"));
    assert!(page("terms", "电流互感器", "en").contains("current transformer"));
    assert!(page("rules", "", "en").contains("not in force") && !page("terms", "", "en").contains("not in force"));
}
