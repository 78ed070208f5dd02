//! The whole path: files in, a briefing out, the same numbers on every interface.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::Tailboard;

fn each<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().as_str().unwrap()).collect()
}

#[test]
fn different_jobs_get_different_briefings() {
    let demo = Tailboard::demo();
    let [busbar, live] = ["220kV母差保护更换", "10kV线路带电接火"].map(|job| demo.json(&["brief", job]));
    assert_eq!([&busbar["grade"]["level"], &live["grade"]["level"]], ["II", "III"]);
    for (section, key) in [("precedents", "/record"), ("violations", "/id"), ("causes", "/cause/id")] {
        let [first, second] = [&busbar, &live].map(|briefing| BTreeSet::from_iter(each(&briefing[section], key)));
        assert!(first.difference(&second).count() >= 3 && second.difference(&first).count() >= 3, "{section}");
    }
    assert!(demo.text(&["brief", "220kV母差保护更换"]).contains("【示例】"));

    let small_talk = demo.json(&["brief", "今天天气很好"]);
    assert_eq!(small_talk["grade"]["level"], Value::Null);
    assert_eq!([&small_talk["violations"], &small_talk["causes"]], [&json!([]); 2]);
}

#[test]
fn negation_survives_extraction() {
    let found = Tailboard::initialised().json(&["extract", "工作班人员没有戴安全帽"]);
    let entities = found["entities"].as_array().unwrap().iter();
    let entities: Value =
        entities.map(|entity| json!([entity["start"], entity["end"], entity["type"], entity["negated"]])).collect();
    assert_eq!(entities, json!([[0, 5, "Person", false], [7, 8, "Action", true], [8, 11, "Object", false]]));
}

#[test]
fn every_interface_counts_alike_before_and_after_a_restart() {
    let demo = Tailboard::demo();
    let stats = demo.json(&["stats"]);
    assert_eq!([&stats["violations"], &stats["jobs"], &stats["accidents"]], [1500, 302, 36]);
    let token = demo.json(&["token", "create", "--role", "reader"])["token"].as_str().unwrap().to_owned();
    for _ in 0..2 {
        let server = demo.serve();
        let query = json!({ "query": "{ stats { violations jobs accidents triples } }" }).to_string();
        assert!(matches!(
            server.post("/graphql", "wrong", "application/json", &query),
            Err(ureq::Error::StatusCode(401))
        ));
        let graphql = server.post("/graphql", &token, "application/json", &query).unwrap();
        for (name, pattern) in [
            ("violations", "a tb:ViolationRecord"),
            ("jobs", "a tb:Job"),
            ("accidents", "a tb:Accident"),
            ("triples", "?p ?o"),
        ] {
            let query = format!("SELECT (COUNT(*) AS ?n) {{ ?s {pattern} }}");
            let served = server.post("/sparql", &token, "application/sparql-query", &query).unwrap();
            assert_eq!(served["results"]["bindings"][0]["n"]["value"], stats[name].to_string(), "{name}");
            assert_eq!(graphql["data"]["stats"][name], stats[name], "{name}");
        }
    }
}

#[test]
fn bad_input_gives_one_message_and_changes_nothing() {
    let tailboard = Tailboard::initialised();
    let ledger = tailboard.file("ledger.csv", "违章描述\n未戴安全帽\n");
    let before = tailboard.json(&["stats"]);
    for (args, names) in [
        (&["import", "violations", "missing.csv"][..], "missing.csv"),
        (&["import", "violations", &ledger, "--map", "text=内容"], "内容"),
        (&["brief", " "], "empty"),
        (&["import", "violations", &ledger, "--encoder", "nobody/nothing"], "nobody/nothing"),
    ] {
        let message = tailboard.error(args);
        assert!(message.contains(names) && message.matches("error:").count() == 1, "{message}");
        assert_eq!(tailboard.json(&["stats"]), before);
    }
}

#[test]
fn the_demo_leaves_other_workspaces_alone() {
    let own = Tailboard::initialised();
    assert!(own.error(&["demo", "--no-serve"]).contains("a workspace of its own"));
    assert!(own.error(&["init"]).contains("already a workspace"));
    assert_eq!(own.json(&["grade", "220kV母差保护更换"])["level"], Value::Null, "example rules need adopting");

    let demo = Tailboard::demo();
    let before = demo.json(&["stats"]);
    demo.json(&["demo", "--no-serve"]);
    assert_eq!(demo.json(&["stats"]), before);
}

#[test]
fn a_ticket_is_checked_from_its_file_and_cites_the_code() {
    let tailboard = Tailboard::initialised();
    let code = tailboard.file(
        "安规.txt",
        "第一条 新工人应经考试合格。\n第二条 进入有限空间前，应先通风，再检测含氧量和有毒气体，合格后方可进入。\n",
    );
    assert_eq!(tailboard.json(&["import", "regulations", &code])["added"], 2);
    assert_eq!(tailboard.json(&["clauses", "下井前要不要测气体"])[0]["number"], "第二条");

    let ticket = tailboard.file("票.txt", "工作任务：污水井内清淤\n安全措施：风机持续送风，井口专人监护。\n");
    let missing = tailboard.json(&["check", &ticket])["missing"].take();
    assert_eq!(each(&missing, "/source"), ["《安规》第二条"]);
    assert!(tailboard.text(&["check", &ticket]).contains("不能据此认为工作票合格"));
    assert!(tailboard.error(&["check", "missing.docx"]).contains("missing.docx"));

    let sheet = tailboard.file("交底.docx", "");
    tailboard.json(&["brief", "污水井内清淤", "--out", &sheet]);
    assert!(std::fs::read(&sheet).unwrap().starts_with(b"PK"));
    assert!(tailboard.error(&["brief", "污水井内清淤", "--out", &ticket]).contains(".docx"));
}
