//! Every route with every role and with none, and what a role below admin can never see.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tailboard_safety::Role::{self, Admin, Editor, Reader};
use tailboard_safety::testing::TestWorkspace;

use crate::graphql::import;
use crate::harness::{Client, FORM, Reply, TestServer};
use crate::mcp;

const ROLES: [Role; 3] = [Reader, Editor, Admin];
const OPEN: [&str; 2] = ["/health", "/sign-in"];

/// Each route, a well-formed request to it, and the least role that is not refused. `{…}` in a path stands for `1`.
const REQUESTS: &[(&str, &str, &str, Role)] = &[
    ("GET", "/health", "", Reader),
    ("GET", "/sign-in", "", Reader),
    ("GET", "/password", "", Reader),
    ("POST", "/password", "new=a&again=b", Reader),
    ("GET", "/metrics", "", Reader),
    ("GET", "/graphql", "query={me{name}}", Reader),
    ("GET", "/graphql/schema", "", Reader),
    ("POST", "/mcp", "", Reader),
    ("GET", "/sparql", "query=ASK{}", Reader),
    ("POST", "/sparql", "update=INSERT+DATA{<a:a><a:b>1}", Editor),
    ("GET", "/cypher", "query=RETURN+1", Reader),
    ("GET", "/graph-store", "graph=a:g", Reader),
    ("PUT", "/graph-store", "graph=a:g", Editor),
    ("DELETE", "/graph-store", "graph=a:g", Editor),
    ("PUT", "/graph-store/{name:.+}", "", Editor),
    ("GET", "/static/{version}/{name}", "", Reader),
    ("POST", "/language", "language=en", Reader),
    ("GET", "/", "", Reader),
    ("POST", "/", "text=CT", Reader),
    ("GET", "/ask", "", Reader),
    ("GET", "/briefings", "", Reader),
    ("POST", "/briefings", "text=CT", Editor),
    ("GET", "/briefings/{id}", "", Reader),
    ("POST", "/briefings/{id}", "reason=x", Editor),
    ("POST", "/jobs/{id}/precedent", "", Editor),
    ("GET", "/plan", "", Reader),
    ("GET", "/plans/{id}", "", Reader),
    ("GET", "/plans/{id}/download", "", Reader),
    ("POST", "/plans/{id}/remove", "", Editor),
    ("GET", "/plan/{task}", "", Reader),
    ("GET", "/plan/{task}/download", "", Reader),
    ("GET", "/overrulings", "", Reader),
    ("POST", "/overrulings", "text=CT&level=I&reason=x", Editor),
    ("POST", "/overrulings/{id}", "verdict=accepted", Editor),
    ("POST", "/sheet", "text=CT", Reader),
    ("GET", "/briefings/{id}/sheet", "", Reader),
    ("GET", "/check", "", Reader),
    ("GET", "/clauses", "q=CT", Reader),
    ("GET", "/profile", "", Reader),
    ("GET", "/profile/records", "", Reader),
    ("GET", "/profile/export", "", Reader),
    ("GET", "/bulletin", "", Reader),
    ("GET", "/bulletin/word", "", Reader),
    ("GET", "/inspect", "", Reader),
    ("GET", "/query", "", Reader),
    ("POST", "/query", "text=ASK{}", Reader),
    ("GET", "/query/schema", "", Reader),
    ("GET", "/record", "id=a:a", Reader),
    ("GET", "/accidents", "", Reader),
    ("GET", "/analyses/{task}", "", Reader),
    ("GET", "/accident", "id=a:a", Reader),
    ("POST", "/accident", "id=a:a&cause=A201&verdict=accepted", Editor),
    ("GET", "/review", "", Reader),
    ("POST", "/review", "id=x&verdict=accepted", Editor),
    ("GET", "/review/uncovered", "", Reader),
    ("POST", "/review/uncovered", "id=x&name=x&control=x&cause=", Editor),
    ("GET", "/violation", "", Reader),
    ("POST", "/violation", "id=a:a&typical=V001&verdict=accepted", Editor),
    ("POST", "/review/merges", "", Editor),
    ("GET", "/review/merges/{task}", "", Reader),
    ("GET", "/imports", "", Reader),
    ("GET", "/imports/{task}", "", Reader),
    ("GET", "/imports/{task}/rejected", "", Reader),
    ("POST", "/undo", "id=99", Editor),
    ("GET", "/taxonomy", "", Reader),
    ("GET", "/taxonomy/export", "sheet=rules", Reader),
    ("GET", "/explore", "", Reader),
    ("GET", "/accounts", "", Admin),
    ("POST", "/accounts", "action=create&name=new&role=reader", Admin),
    ("POST", "/tasks/{task}/cancel", "", Reader),
    ("POST", "/sign-out", "", Reader),
];

/// Every mutation, and the queries that are not for readers.
const OPERATIONS: &[(&str, Role)] = &[
    ("{ log { id } }", Editor),
    ("{ accounts { name } }", Admin),
    ("{ tokens { id } }", Admin),
    (r#"mutation { cancelTask(id: "x") { id } }"#, Reader),
    (r#"mutation { replayGrades { id } }"#, Reader),
    (r#"mutation { gradePlan(file: { name: "a.csv", base64: "?" }) { id } }"#, Reader),
    (r#"mutation { gradePlan(file: { name: "a.csv", base64: "?" }, keep: true) { id } }"#, Editor),
    (r#"mutation { issueBriefing(job: { text: "CT更换" }) { id } }"#, Editor),
    (r#"mutation { overrule(input: { job: { text: "CT更换" }, level: "I", reason: "x" }) { id } }"#, Editor),
    ("mutation { reviewOverruling(id: 99, verdict: ACCEPTED) { id } }", Editor),
    ("mutation { withdrawOverruling(id: 99) { id } }", Editor),
    (r#"mutation { issueJobBriefing(jobId: "x") { id } }"#, Editor),
    (r#"mutation { voidBriefing(id: 99, reason: "x") { id } }"#, Editor),
    (r#"mutation { makePrecedent(jobId: "x") }"#, Editor),
    ("mutation { removePlan(id: 99) { id } }", Editor),
    (r#"mutation { review(id: "x", verdict: ACCEPTED) }"#, Editor),
    (r#"mutation { reviewEntities(record: "a:a", decisions: []) { text } }"#, Editor),
    (r#"mutation { reviewViolations(record: "a:a", decisions: []) { label } }"#, Editor),
    (r#"mutation { adoptBehaviour(typical: { behaviour: "x", control: "x" }) { id } }"#, Editor),
    (r#"mutation { reviewCauses(record: "a:a", decisions: []) { text } }"#, Editor),
    ("mutation { findMerges { id } }", Editor),
    ("mutation { importRecords(input: { kind: JOB, files: [] }) { id } }", Editor),
    ("mutation { importKnowledge(input: { kind: RULES, files: [] }) { id } }", Editor),
    ("mutation { undo(id: 99) { id } }", Editor),
    (r#"mutation { createAccount(name: "a", role: READER) { link } }"#, Admin),
    (r#"mutation { updateAccount(name: "a", role: EDITOR) { name } }"#, Admin),
    (r#"mutation { resetAccount(name: "a") { link } }"#, Admin),
    ("mutation { createToken(input: { role: READER }) { token } }", Admin),
    (r#"mutation { revokeToken(id: "x") { id } }"#, Admin),
];

/// The routes that the source registers. actix cannot list them, and a new one must not escape this test.
fn registered(folder: &Path, routes: &mut BTreeSet<String>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            registered(&path, routes);
            continue;
        }
        let source = fs::read_to_string(&path).unwrap();
        assert!(!source.contains(".route(") && !source.contains("web::scope"), "{path:?}: use web::resource");
        for call in source.split("web::resource(").skip(1) {
            let literal = if call.starts_with("PATH") { source.split_once("const PATH").unwrap().1 } else { call };
            routes.insert(literal.split('"').nth(1).unwrap().to_owned());
        }
    }
}

fn send(client: &Client, method: &str, route: &str, pairs: &str) -> Reply {
    let path =
        route.split('/').map(|part| if part.starts_with('{') { "1" } else { part }).collect::<Vec<_>>().join("/");
    let pairs = pairs.replace('{', "%7B").replace('}', "%7D");
    match method {
        "POST" if route == "/mcp" => mcp::send(client, "tools/list", json!({})),
        "POST" => client.send(method, &path, &[FORM], pairs),
        _ => client.send(method, &format!("{path}?{pairs}"), &[("content-type", "text/turtle")], "<a:a> <a:b> 1 ."),
    }
}

#[test]
fn every_route_with_every_role_and_with_none() {
    let mut routes = BTreeSet::new();
    registered(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &mut routes);
    assert_eq!(routes, REQUESTS.iter().map(|(_, route, ..)| route.to_string()).collect(), "list each route above");

    let server = TestServer::new(TestWorkspace::with_example_rules());
    let mut faults = Vec::new();
    for route in routes.iter().map(String::as_str).chain(["/nothing", "/health/../metrics", "//metrics"]) {
        for method in ["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"] {
            let status = send(&server.stranger(), method, route, "").status;
            if status != 401 && !OPEN.contains(&route) {
                faults.push(format!("nobody: {method} {route} gave {status}"));
            }
        }
    }
    for role in ROLES {
        let (browser, csrf) = server.browser(&format!("{role}-1"), role);
        let clients = [("token", server.client(role)), ("session", browser.with("x-csrf-token", &csrf))];
        let commit = server.test.read().commit_id();
        for (kind, client) in &clients {
            for &(method, route, pairs, least) in REQUESTS {
                let status = send(client, method, route, pairs).status;
                let refused = role < least || *kind == "token" && route == "/password";
                if (status == 403) != refused || matches!(status, 401 | 405 | 500) || route == "/mcp" && status != 200 {
                    faults.push(format!("{role}'s {kind}: {method} {route} gave {status}"));
                }
            }
        }
        assert!(role > Reader || server.test.read().commit_id() == commit, "a reader wrote");
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn every_upload_with_every_role() {
    let server = TestServer::new(TestWorkspace::with_example_rules());
    for role in ROLES {
        let (client, commit) = (server.client(role), server.test.read().commit_id());
        for (path, fields, least) in [
            ("/imports", [("kind", "job"), ("load", "yes")].as_slice(), Editor),
            ("/imports", &[("kind", "procedures"), ("load", "yes")], Editor),
            ("/plan", &[("keep", "on")], Editor),
            ("/plan", &[], Reader),
            ("/accidents", &[("no_models", "on")], Reader),
        ] {
            let status = client.upload(path, "甲,乙\n1,2\n", fields).status;
            assert!((status == 403) == (role < least) && status < 500, "{role}: {path} {fields:?} gave {status}");
        }
        assert!(role > Reader || server.test.read().commit_id() == commit, "a reader wrote");
    }
}

#[test]
fn every_mutation_with_every_role() {
    let server = TestServer::new(TestWorkspace::with_example_rules());
    let listed = server.client(Reader).data("{ __schema { mutationType { fields { name } } } }", Value::Null);
    for field in listed["__schema"]["mutationType"]["fields"].as_array().unwrap() {
        let name = field["name"].as_str().unwrap();
        assert!(OPERATIONS.iter().any(|(query, _)| query.split([' ', '(']).nth(2) == Some(name)), "list {name} above");
    }
    for role in ROLES {
        let (client, commit) = (server.client(role), server.test.read().commit_id());
        for &(query, least) in OPERATIONS {
            let code = client.graphql(query, Value::Null).code();
            assert!((code == "FORBIDDEN") == (role < least) && code != "INVALID_QUERY", "{role}: {query}: {code}");
        }
        assert!(role > Reader || server.test.read().commit_id() == commit, "a reader wrote");
    }
}

#[test]
fn only_an_admin_reaches_personal_details() {
    const PERSONAL: [&str; 3] = ["欧阳锋", "13912345678", "G90017"];
    let server = TestServer::new(TestWorkspace::empty());
    let csv = "违章描述,违章人员,工号\n欧阳锋未戴安全帽，电话13912345678,欧阳锋,G90017\n";
    assert_eq!(import(&server.client(Editor), "VIOLATION", csv)["state"], "DONE");
    let id = server.client(Reader).data("{ violations { nodes { id } } }", Value::Null)["violations"]["nodes"][0]["id"]
        .take();
    let get = |client: &Client, path: &str, pair: (&str, &str)| {
        client.get(&format!("{path}?{}", serde_urlencoded::to_string([pair]).unwrap()))
    };
    let every_graph =
        r#"SELECT ?o { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } FILTER(isLiteral(?o) && LANG(?o) = "") }"#;
    let seen_by_admin = get(&server.client(Admin), "/sparql", ("query", every_graph)).body;
    assert!(PERSONAL.iter().all(|detail| seen_by_admin.contains(detail)), "the details are stored");

    // A model reads as a reader, whoever's token it holds.
    let graphs = "SELECT ?o { GRAPH ?g { ?s ?p ?o } FILTER (CONTAINS(STR(?g), 'restricted')) }";
    assert!(get(&server.client(Admin), "/sparql", ("query", graphs)).body.contains(PERSONAL[0]));
    assert_eq!(mcp::call(&server.client(Admin), "query", json!({ "text": graphs }))["total_rows"], 0);
    let record = mcp::call(&server.client(Admin), "record", json!({ "iri": id })).to_string();
    assert!(record.contains("未戴安全帽") && !PERSONAL.iter().any(|detail| record.contains(detail)), "{record}");

    for role in [Reader, Editor] {
        let (client, id) = (server.client(role), id.as_str().unwrap());
        let restricted = "https://tailboard.example/graph/restricted/1";
        let record =
            "text attributes { value } extraction { text } neighbours { values { value } links { nodes { label } } }";
        let mut replies = vec![
            client.graphql(&format!("{{ violations {{ nodes {{ {record} }} }} imports {{ source }} }}"), Value::Null),
            client.graphql(
                r#"{ ask(text: "最常见的违章是什么") { rows } profileRecords { records { text } } }"#,
                Value::Null,
            ),
            get(&client, "/sparql", ("query", every_graph)),
            get(&client, "/sparql", ("query", &format!("SELECT * FROM <{restricted}> {{ ?s ?p ?o }}"))),
            get(&client, "/sparql", ("query", &format!("DESCRIBE <{id}>"))),
            get(&client, "/cypher", ("query", "MATCH (v:Violation) RETURN v, v.text")),
            get(&client, "/graph-store", ("graph", restricted)),
            get(&client, "/record", ("id", id)),
        ];
        let pages = REQUESTS.iter().filter(|(method, ..)| *method == "GET");
        replies.extend(pages.map(|(method, route, pairs, _)| send(&client, method, route, pairs)));
        for reply in &replies {
            assert!(!PERSONAL.iter().any(|detail| reply.body.contains(detail)), "{role}: {}", reply.body);
        }
        // Nor may a search confirm a guess.
        let search = "query($w: String!) { search(words: $w) { id } violations(filter: { words: $w }) { totalCount } }";
        for detail in PERSONAL {
            assert_eq!(
                client.data(search, json!({ "w": detail })),
                json!({ "search": [], "violations": { "totalCount": 0 } })
            );
        }
    }
}
