//! The SPARQL, Graph Store and Cypher routes.

use serde_json::json;
use tailboard_safety::Role;
use tailboard_safety::records::RecordKind;
use tailboard_safety::testing::{TestWorkspace, row};

use crate::harness::{FORM, TestServer};

const QUERY: (&str, &str) = ("content-type", "application/sparql-query");
const UPDATE: (&str, &str) = ("content-type", "application/sparql-update");
const TURTLE: (&str, &str) = ("content-type", "text/turtle; charset=utf-8");
const CSV: (&str, &str) = ("accept", "text/csv");

fn encoded(pairs: &[(&str, &str)]) -> String {
    serde_urlencoded::to_string(pairs).unwrap()
}

fn server() -> TestServer {
    let test = TestWorkspace::empty();
    test.import([row(RecordKind::Violation, "未戴安全帽")]);
    TestServer::new(test)
}

#[test]
fn a_query_comes_three_ways_and_goes_back_as_accepted() {
    let server = server();
    let (client, query) = (server.client(Role::Reader), "SELECT ?text { [] a tb:ViolationRecord ; tb:text ?text }");
    let form = encoded(&[("query", query), ("format", "xml"), ("default-graph-uri", "")]);
    for reply in [
        client.get(&format!("/sparql?{form}")),
        client.send("POST", "/sparql", &[FORM], &form),
        client.send("POST", "/sparql", &[QUERY], query),
    ] {
        assert_eq!(
            reply.json()["results"]["bindings"],
            json!([{ "text": { "type": "literal", "value": "未戴安全帽" } }])
        );
    }
    let graph = "CONSTRUCT WHERE { ?record a tb:ViolationRecord ; tb:text ?text }";
    for (query, accept, sent) in [
        (query, "text/csv;q=0.5, application/sparql-results+xml", "application/sparql-results+xml"),
        (query, "text/html, text/tab-separated-values", "text/tab-separated-values; charset=utf-8"),
        (graph, "*/*", "text/turtle; charset=utf-8"),
        (graph, "application/sparql-results+xml, application/rdf+xml", "application/rdf+xml"),
        (graph, "application/ld+json", "application/ld+json"),
    ] {
        let reply = client.send("POST", "/sparql", &[QUERY, ("accept", accept)], query);
        assert!(reply.header("content-type") == sent && reply.body.contains("未戴安全帽"), "{accept}: {}", reply.body);
    }
    assert!(client.get("/sparql").body.contains("SPARQL11Update"));

    let refused = [
        (client.send("POST", "/sparql", &[QUERY, ("accept", "image/png")], query), 406),
        (client.send("POST", "/sparql", &[("content-type", "text/plain")], query), 415),
        (client.send("POST", "/sparql", &[QUERY], "SELECT nothing"), 400),
        (client.send("POST", &format!("/sparql?{form}"), &[FORM], &form), 400),
        (client.send("POST", "/sparql", &[FORM], "query=ASK+{+?s+?p+'%B0%B2'+}"), 400),
        (client.get("/sparql?update=CLEAR+ALL"), 400),
        (client.send("POST", "/sparql", &[UPDATE], "CLEAR ALL"), 403),
        (server.stranger().get(&format!("/sparql?{form}")), 401),
    ];
    for (reply, status) in refused {
        assert_eq!(reply.status, status, "{}", reply.body);
    }
}

#[test]
fn updates_and_whole_graphs() {
    let server = server();
    let client = server.client(Role::Editor);
    let values = |parameters: &str| {
        client
            .send("POST", &format!("/sparql?{parameters}"), &[QUERY, CSV], "SELECT ?o { <urn:s> ?p ?o } ORDER BY ?o")
            .body
    };
    let path = "/graph-store?graph=urn:g";
    assert_eq!(client.get(path).status, 404);
    assert_eq!(client.send("PUT", path, &[TURTLE], "<urn:s> <urn:p> '旧' .").status, 201);
    assert_eq!(client.send("PUT", path, &[TURTLE], "<urn:s> <urn:p> '一' .").status, 204);
    assert_eq!(client.send("POST", path, &[TURTLE], "<urn:s> <urn:p> '二' .").status, 204);
    assert_eq!(client.send("PUT", path, &[TURTLE], "<urn:s> <urn:p> 'cut").status, 400);
    assert_eq!(
        client.send("POST", "/sparql", &[UPDATE], "INSERT DATA { <urn:s> <urn:p> '三' }").json(),
        json!({ "added": 1, "removed": 0 })
    );
    assert_eq!(values(""), "o\r\n一\r\n三\r\n二\r\n");
    assert_eq!(values("default-graph-uri=urn:g"), "o\r\n一\r\n二\r\n");

    let copy = encoded(&[
        ("update", "INSERT { GRAPH <urn:h> { ?s ?p ?o } } WHERE { ?s ?p ?o }"),
        ("using-graph-uri", "urn:g"),
    ]);
    assert_eq!(client.send("POST", "/sparql", &[FORM], copy).json()["added"], 2);
    let made = client.send("POST", "/graph-store", &[TURTLE], "[] <urn:p> '新' .");
    assert!(
        made.status == 201
            && client.get(made.header("location").strip_prefix(&server.url).unwrap()).body.contains("新")
    );
    assert_eq!([(); 2].map(|()| client.send("DELETE", path, &[], "").status), [204, 404]);

    assert_eq!(client.send("PUT", "/graph-store?default", &[TURTLE], "").status, 204);
    assert!(client.get("/graph-store?default").body.contains("未戴安全帽"), "records are not users' to replace");
    assert_eq!(client.send("DELETE", "/graph-store?graph=graph:ontology", &[], "").status, 403);
}

#[test]
fn cypher_takes_parameters() {
    let server = server();
    let client = server.client(Role::Reader);
    let body = json!({ "query": "MATCH (v:违章) WHERE v.text CONTAINS $word RETURN count(v)", "parameters": { "word": "安全帽" } });
    let reply = client.send("POST", "/cypher", &[("content-type", "application/json"), CSV], body.to_string());
    assert_eq!(reply.body, "count(v)\r\n1\r\n");
    let reply = client.get(&format!("/cypher?{}", encoded(&[("query", "MATCH (v:违章) DELETE v")])));
    assert!(reply.status == 400 && reply.body.contains("column 14: DELETE is not supported"), "{}", reply.body);
}
