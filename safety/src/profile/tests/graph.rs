use serde_json::{Value, json};

use super::*;
use crate::query::{QueryLanguage, Request, run, to_json};
use crate::undo::undo;

/// Each row's cells, numbers as numbers.
fn rows(reading: &Reading, text: &str) -> Value {
    let answer = to_json(&run(reading, &Request::new(QueryLanguage::guess(text), text)).unwrap());
    let cell = |cell: &Value| match cell["value"].as_str() {
        Some(value) if cell.get("datatype").is_some() => json!(value.parse::<f64>().unwrap()),
        value => json!(value),
    };
    let row = |row: &Value| {
        answer["head"]["vars"]
            .as_array()
            .unwrap()
            .iter()
            .map(|name| cell(&row[name.as_str().unwrap()]))
            .collect::<Value>()
    };
    answer["results"]["bindings"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn sparql_and_cypher_give_every_distribution_of_the_profile() {
    let reading = varied().0.read();
    for (bureau, period, scope) in
        [("company", "all", json!({})), ("甲供电局", "2026", json!({"bureau": "甲局", "from": "2026", "to": "2026"}))]
    {
        let found = profile(&reading, &filter(scope)).unwrap();
        for distribution in found.factors.iter().chain(&found.findings).chain([&found.bureaus]) {
            let shares = distribution.shares.iter().sorted_by_key(|share| &share.value);
            let wanted = shares.map(|share| {
                json!([
                    share.value.as_deref().unwrap_or_default(),
                    share.count as f64,
                    share.share,
                    share.rate.map(|rate| rate.low)
                ])
            });
            let name = &distribution.name;
            let sparql = format!(
                "SELECT ?key ?count ?share ?low {{ [] profile:key '{bureau}' ; profile:period '{period}' ; profile:include ?aspect .
                 ?aspect profile:key '{name}' ; profile:share ?edge . ?edge profile:ofValue/profile:key ?key ; profile:count ?count ; profile:value ?share
                 OPTIONAL {{ ?edge profile:low ?low }} }} ORDER BY ?key"
            );
            let cypher = format!(
                "MATCH (:Profile {{key: '{bureau}', period: '{period}'}})-[:include]->({{key: '{name}'}})-[r:DISTRIBUTION]->(v)
                 RETURN v.key AS key, r.count AS count, r.value AS share, r.low AS low ORDER BY key"
            );
            let wanted: Value = wanted.collect();
            assert_eq!([rows(&reading, &sparql), rows(&reading, &cypher)], [wanted.clone(), wanted]);
        }
    }
}

#[test]
fn the_graph_follows_an_import_and_an_undo_and_is_never_stored() {
    let test = TestWorkspace::empty();
    let counts = || {
        rows(
            &test.read(),
            "MATCH (p:BureauProfile {period: 'all'}) RETURN p.name AS name, p.violations AS n ORDER BY n",
        )
    };
    assert_eq!(counts(), json!([]));
    test.import(inspections("甲供电局", 2, 1, &[]));
    assert_eq!(counts(), json!([["甲供电局", 2.0]]));
    let second = test.import(inspections("乙供电局", 3, 0, &[]));
    assert_eq!(counts(), json!([["甲供电局", 2.0], ["乙供电局", 3.0]]));
    undo(&test.workspace, &admin(), second.id).unwrap();
    assert_eq!(counts(), json!([["甲供电局", 2.0]]));
    let reading = test.read();
    assert_eq!(rows(&reading, "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"), json!([[reading.view.len() as f64]]));
}
