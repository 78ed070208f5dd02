//! GraphQL over HTTP.

use std::path::Path;
use std::time::Duration;
use std::{env, fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tailboard_safety::Role;
use tailboard_safety::records::{RecordKind, Row};
use tailboard_safety::testing::{TestWorkspace, row};

use crate::harness::{Client, TestServer};

const NONE: Value = Value::Null;

/// Runs a mutation that starts a task, and gives these fields of the task when it has ended.
pub fn finished(client: &Client, mutation: &str, variables: Value, fields: &str) -> Value {
    let id = client.data(mutation, variables)["task"]["id"].take();
    loop {
        let query = format!("query($id: String!) {{ task(id: $id) {{ state error {{ code message }} {fields} }} }}");
        let task = client.data(&query, json!({ "id": id }))["task"].take();
        if task["state"] != "RUNNING" {
            return task;
        }
        thread::sleep(Duration::from_millis(20));
    }
}

pub fn import(client: &Client, kind: &str, csv: &str) -> Value {
    let files = [json!({ "name": "rows.csv", "base64": BASE64_STANDARD.encode(csv) })];
    let variables = json!({ "input": { "kind": kind, "files": files, "models": false } });
    let mutation = "mutation($input: ImportInput!) { task: importRecords(input: $input) { id } }";
    finished(client, mutation, variables, "importReport { id added rejected { row } }")
}

#[test]
fn the_committed_schema_is_current() {
    let (path, sdl) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("schema.graphql"), tailboard_api::graphql::sdl());
    if env::var_os("TAILBOARD_WRITE_SCHEMA").is_some() {
        fs::write(&path, &sdl).unwrap();
    }
    let committed = fs::read_to_string(&path).unwrap();
    assert!(committed.lines().eq(sdl.lines()), "run this test with TAILBOARD_WRITE_SCHEMA=1, and commit the file");
}

#[test]
fn standard_introspection_passes_the_limits() {
    let of_type = (0..9).fold("kind name".to_owned(), |inner, _| format!("kind name ofType {{ {inner} }}"));
    let query = format!(
        "query IntrospectionQuery {{ __schema {{ queryType {{ name }} mutationType {{ name }} types {{ ...FullType }}
           directives {{ name description locations args {{ ...InputValue }} }} }} }}
         fragment FullType on __Type {{ kind name description
           fields(includeDeprecated: true) {{ name description args {{ ...InputValue }} type {{ ...TypeRef }} }}
           inputFields {{ ...InputValue }} interfaces {{ ...TypeRef }} enumValues {{ name }} possibleTypes {{ ...TypeRef }} }}
         fragment InputValue on __InputValue {{ name description type {{ ...TypeRef }} defaultValue }}
         fragment TypeRef on __Type {{ {of_type} }}"
    );
    let server = TestServer::new(TestWorkspace::empty());
    let schema = server.client(Role::Reader).data(&query, NONE)["__schema"].take();
    let types = schema["types"].as_array().unwrap();
    for name in ["Abstention", "CauseEvidence", "Quote", "Briefing"] {
        assert!(types.iter().any(|found| found["name"] == name && found["description"].is_string()), "{name}");
    }
    let roots = types.iter().filter(|found| found["name"] == "Query" || found["name"] == "Mutation");
    for field in roots.flat_map(|root| root["fields"].as_array().unwrap()) {
        assert!(field["description"].is_string(), "{} is not documented", field["name"]);
    }
}

#[test]
fn a_cursor_holds_while_records_arrive() {
    let dated = |day: i8| Row {
        date: Some(jiff::civil::date(2026, 3, day)),
        ..row(RecordKind::Job, &format!("主变检修{day}"))
    };
    let server = TestServer::new(TestWorkspace::empty());
    server.test.import([dated(2), dated(4), dated(6), row(RecordKind::Job, "电缆敷设")]);
    let reader = server.client(Role::Reader);
    let page = |after: &Value| {
        let query = "query($after: String) { jobs(first: 2, after: $after) { totalCount nodes { text } pageInfo { hasNextPage endCursor } } }";
        reader.data(query, json!({ "after": after }))["jobs"].take()
    };
    let first = page(&NONE);
    assert_eq!(first["nodes"], json!([{ "text": "主变检修6" }, { "text": "主变检修4" }]));
    server.test.import([dated(9)]);
    let second = page(&first["pageInfo"]["endCursor"]);
    assert_eq!(second["nodes"], json!([{ "text": "主变检修2" }, { "text": "电缆敷设" }]));
    assert_eq!((&second["totalCount"], &second["pageInfo"]["hasNextPage"]), (&json!(5), &json!(false)));

    let filtered = r#"{ jobs(filter: { terms: ["主变压器"], from: "2026-03-04", to: "2026-03-06" }) { totalCount } }"#;
    assert_eq!(reader.data(filtered, NONE)["jobs"]["totalCount"], 2);
}

#[test]
fn the_records_behind_a_figure_come_by_cursor_or_by_skip() {
    let dated = |day: i8| Row {
        date: Some(jiff::civil::date(2026, 3, day)),
        violated: Some(true),
        ..row(RecordKind::Violation, &format!("未验电{day}"))
    };
    let server = TestServer::new(TestWorkspace::empty());
    server.test.import([dated(2), dated(4), dated(6)]);
    let reader = server.client(Role::Reader);
    let page = |from: &str| {
        let fields = "total records { text } pageInfo { hasNextPage endCursor }";
        reader.data(&format!("{{ profileRecords(first: 2, {from}) {{ {fields} }} }}"), NONE)["profileRecords"].take()
    };
    let first = page("after: null");
    assert_eq!(page("skip: 2")["records"], json!([{ "text": "未验电2" }]));
    server.test.import([dated(9)]);
    let second = page(&format!("after: {}", first["pageInfo"]["endCursor"]));
    assert_eq!((&second["records"], &second["total"]), (&json!([{ "text": "未验电2" }]), &json!(4)));
    assert_eq!([&first, &second].map(|page| page["pageInfo"]["hasNextPage"] == true), [true, false]);
}

#[test]
fn an_import_is_briefed_on_issued_and_undone() {
    let server = TestServer::new(TestWorkspace::with_example_rules());
    let editor = server.client(Role::Editor);
    let task = import(&editor, "VIOLATION", "作业内容,违章描述\n10kV线路带电接火,工作班人员没有戴安全帽\n");
    assert_eq!((&task["state"], &task["importReport"]["added"]), (&json!("DONE"), &json!(1)), "{task}");
    assert_eq!(import(&editor, "JOB", "甲,乙\n1,2\n")["error"]["code"], "INVALID_INPUT");

    let parts = "grade { level abstention { kind } } violations { examples { text } }";
    let brief =
        |text| editor.data(&format!(r#"{{ brief(job: {{ text: "{text}" }}) {{ {parts} }} }}"#), NONE)["brief"].take();
    let briefing = brief("10kV线路带电接火");
    assert_eq!(briefing["grade"], json!({ "level": "III", "abstention": null }));
    assert!(briefing["violations"][0]["examples"][0]["text"].as_str().unwrap().contains("没有戴安全帽"));
    assert_eq!(brief("今天天气很好")["grade"], json!({ "level": null, "abstention": { "kind": "NO_KNOWN_WORK" } }));

    let issued = editor.data(r#"mutation { issueBriefing(job: { text: "10kV线路带电接火" }) { id } }"#, NONE);
    editor.data(&format!("mutation {{ undo(id: {}) {{ removed }} }}", task["importReport"]["id"]), NONE);
    let query = format!(
        "{{ stats {{ violations }} issuedBriefing(id: {}) {{ briefing {{ {parts} }} }} }}",
        issued["issueBriefing"]["id"]
    );
    assert_eq!(
        editor.data(&query, NONE),
        json!({ "stats": { "violations": 0 }, "issuedBriefing": { "briefing": briefing } })
    );
}

#[test]
fn knowledge_is_imported_with_the_report_of_its_kind() {
    let server = TestServer::new(TestWorkspace::empty());
    let editor = server.client(Role::Editor);
    let import = |mut input: Value, csv: &[&str]| {
        input["files"] =
            csv.iter().map(|csv| json!({ "name": "a.csv", "base64": BASE64_STANDARD.encode(csv) })).collect();
        let mutation = "mutation($input: KnowledgeInput!) { task: importKnowledge(input: $input) { id } }";
        let reports = "knowledgeReport { id added } conceptReport { id added } importReport { id added }";
        finished(&editor, mutation, json!({ "input": input }), reports)
    };
    let (rules, units) = (["作业内容,风险等级\n母差保护更换,甲\n"], ["单位,别名\n北岭供电局,北岭局\n"]);
    let previewed = import(json!({ "kind": "RULES", "scale": ["甲", "乙"], "dryRun": true }), &rules);
    assert_eq!(previewed["knowledgeReport"], json!({ "id": null, "added": 1 }), "{previewed}");
    let terms = import(json!({ "kind": "TERMS" }), &["名称,类别\n彩虹柜,设备\n"]);
    assert_eq!(terms["conceptReport"], json!({ "id": 1, "added": 1 }), "{terms}");
    assert_eq!(import(json!({ "kind": "UNITS" }), &units)["importReport"], json!({ "id": 2, "added": 1 }));

    for (input, files) in [
        (json!({ "kind": "RULES" }), &rules[..]),
        (json!({ "kind": "UNITS", "replace": true }), &units[..]),
        (json!({ "kind": "UNITS", "scale": ["甲", "乙"] }), &units[..]),
        (json!({ "kind": "TERMS", "replace": true }), &[][..]),
    ] {
        assert_eq!(import(input.clone(), files)["error"]["code"], "INVALID_INPUT", "{input}");
    }
}

#[test]
fn every_failure_has_a_stable_code() {
    let server = TestServer::new(TestWorkspace::empty());
    let reader = server.client(Role::Reader);
    let deep = (0..6).fold("id".to_owned(), |inner, _| format!("path {{ children {{ {inner} }} }}"));
    for (query, code) in [
        ("{ stats", "INVALID_QUERY"),
        ("{ nothing }", "INVALID_QUERY"),
        ("{ jobs(first: -1) { totalCount } }", "INVALID_QUERY"),
        ("{ jobs(first: 1001) { totalCount } }", "TOO_COSTLY"),
        (&format!("{{ taxonomy {{ children {{ {deep} }} }} }}"), "TOO_COSTLY"),
        (r#"{ jobs(after: "?") { totalCount } }"#, "INVALID_INPUT"),
        (r#"{ reviewQueue(after: "eA") { total } }"#, "INVALID_INPUT"),
        (r#"{ jobs(filter: { from: "昨天" }) { totalCount } }"#, "INVALID_INPUT"),
        (r#"{ grade(job: { text: " " }) { level } }"#, "INVALID_INPUT"),
        (r#"{ record(id: "no IRI") { text } }"#, "NOT_FOUND"),
        ("{ accounts { name } }", "FORBIDDEN"),
    ] {
        assert_eq!(reader.graphql(query, NONE).code(), code, "{query}");
    }
    assert_eq!(reader.send("POST", "/graphql", &[], "query").code(), "INVALID_INPUT");
    assert_eq!(reader.get("/graphql?query=%7Bme%7Brole%7D%7D").json()["data"]["me"]["role"], "READER");
    assert_eq!(server.client(Role::Admin).get("/graphql?query=mutation%7Bundo(id:1)%7Bid%7D%7D").status, 405);
}
