//! Queries, exports and upkeep.

use std::fs;

use serde_json::Value;

use crate::harness::Tailboard;

fn rows(results: &Value) -> &[Value] {
    results["results"]["bindings"].as_array().unwrap()
}

#[test]
fn every_saved_query_finds_something_in_the_demo() {
    let tailboard = Tailboard::demo();
    let questions = tailboard.json(&["query"]);
    let files = fs::read_dir(tailboard.workspace.join("queries")).unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(
        questions.as_array().unwrap().len(),
        files.filter(|path| path.extension() == Some("toml".as_ref())).count()
    );
    for question in questions.as_array().unwrap().iter().filter(|question| question["use_case"].is_null()) {
        let examples = question["parameters"].as_object().unwrap().iter().filter(|(_, it)| !it["example"].is_null());
        let text = |example: &Value| example.as_str().map_or_else(|| example.to_string(), String::from);
        let parameters: Vec<_> =
            examples.map(|(name, it)| format!("--param={name}={}", text(&it["example"]))).collect();
        let name = question["name"].as_str().unwrap();
        let args: Vec<_> = ["query", name].into_iter().chain(parameters.iter().map(String::as_str)).collect();
        assert!(!rows(&tailboard.json(&args)).is_empty(), "{name}");
    }
}

#[test]
fn csv_holds_no_formula() {
    let query = r#"SELECT ?v { VALUES ?v { "=1+1" "@甲"@zh "-5" -5 1.5 "+x"^^xsd:integer "a,b" <urn:a> } }"#;
    let csv = Tailboard::initialised().text(&["query", query, "--format", "csv"]);
    let mut lines: Vec<_> = csv.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["\"a,b\"", "'+x", "'-5", "'=1+1", "'@甲", "-5", "1.5", "urn:a", "v"]);
}

#[test]
fn each_rdf_format_goes_in_and_comes_out() {
    let tailboard = Tailboard::initialised();
    tailboard.json(&["query", r#"INSERT DATA { <urn:变电站> <http://example.org/名称> "青岚\n\"站\""@zh, 1.50, [] }"#]);
    let own = "CONSTRUCT WHERE { <urn:变电站> ?p ?o }";
    for format in ["ttl", "nt", "nq", "trig", "rdf", "jsonld"] {
        let file = tailboard.file(&format!("图.{format}"), tailboard.text(&["query", own, "--format", format]));
        let import = tailboard.json(&["import", "rdf", &file]);
        let graph = import["graph"].as_str().unwrap();
        let same = format!(
            "SELECT ?o {{ GRAPH <{graph}> {{ ?s ?p ?o }} GRAPH <https://tailboard.example/user/default> {{ ?s ?p ?o }} }}"
        );
        assert_eq!(
            (import["added"].as_u64(), rows(&tailboard.json(&["query", &same])).len()),
            (Some(3), 2),
            "{format}"
        );
        tailboard.json(&["undo", &import["id"].to_string()]);
        let exported = tailboard.json(&["export", &format!("all.{format}")]);
        assert_eq!(exported["triples"], tailboard.json(&["stats"])["triples"], "{format}");
    }
}

#[test]
fn a_cut_or_stopped_query_says_so() {
    let tailboard = Tailboard::initialised();
    let settings = tailboard.workspace.join("tailboard.toml");
    let text = fs::read_to_string(&settings).unwrap();
    fs::write(&settings, text.replace("# rows = 1000000", "rows = 2").replace("# memory_mib = 1024", "memory_mib = 1"))
        .unwrap();
    let cut = tailboard.json(&["query", "MATCH (t:Term) RETURN t.name"]);
    assert_eq!((rows(&cut).len(), &cut["truncated"]), (2, &Value::Bool(true)));
    assert!(tailboard.error(&["query", "SELECT * { ?a ?b ?c . ?d ?e ?f } ORDER BY ?a"]).contains("was stopped"));
    assert!(tailboard.error(&["query", "missing.rq"]).contains("neither a file nor a saved question"));
}

#[test]
fn the_workspace_s_time_zone_decides_what_day_it_is() {
    let tailboard = Tailboard::initialised();
    let set_zone =
        |zone: &str| fs::write(tailboard.workspace.join("tailboard.toml"), format!("time_zone = {zone:?}")).unwrap();
    let value = |query| rows(&tailboard.json(&["query", query]))[0]["it"]["value"].as_str().unwrap().to_owned();
    // These two are 26 hours apart, so they never have the same day.
    let [west, east] = [("-12:00", "-12:00"), ("Pacific/Kiritimati", "+14:00")].map(|(zone, offset)| {
        set_zone(zone);
        assert_eq!(value("SELECT (TZ(NOW()) AS ?it) {}"), offset);
        value("RETURN date() AS it")
    });
    assert!(west < east, "{west} {east}");
    tailboard.text(&["import", "units", &tailboard.file("units.csv", "单位,别名\n松风供电局,松风局\n")]);
    tailboard.text(&["account", "create", "li", "--role", "reader"]);
    tailboard.text(&["token", "create", "--role", "reader"]);
    for listing in [&["log"][..], &["undo"], &["account", "list"], &["token", "list"]].map(|it| tailboard.text(it)) {
        assert!(listing.contains(" +14") && !listing.contains("Z "), "{listing}");
    }
    set_zone("Asia/Nowhere");
    assert!(tailboard.error(&["stats"]).contains("Asia/Nowhere"));
}

#[test]
fn a_server_follows_an_erasure_and_a_restore() {
    let tailboard = Tailboard::demo();
    let token = tailboard.json(&["token", "create", "--role", "admin"])["token"].as_str().unwrap().to_owned();
    let server = tailboard.serve();
    let ask = |query: &str| server.post("/sparql", &token, "application/sparql-query", query).unwrap();
    let stored = || String::from_utf8_lossy(&fs::read(tailboard.workspace.join("store.redb")).unwrap()).into_owned();
    let pseudonyms = "SELECT (COUNT(*) AS ?n) { GRAPH ?graph { ?record tb:worker ?worker } }";
    let before = ask(pseudonyms);
    tailboard.json(&["backup", "备份"]);

    let ledger = include_str!("../../data/demo/violations.csv");
    let staff_number =
        ledger.lines().skip(1).find_map(|line| line.rsplit(',').next().filter(|cell| !cell.is_empty())).unwrap();
    assert!(stored().contains(staff_number));
    assert!(!tailboard.json(&["erase", "person", staff_number, "--yes"])["records"].as_array().unwrap().is_empty());
    assert!(!stored().contains(staff_number));
    assert_ne!(ask(pseudonyms), before);

    tailboard.json(&["restore", "备份", "--replace"]);
    assert_eq!(ask(pseudonyms), before);
    assert_eq!(tailboard.json(&["log", "-n", "1"])[0]["summary"], "restore");
}
