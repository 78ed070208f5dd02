use serde_json::{Value, json};

use crate::harness::Tailboard;

/// The rows of a saved question, as texts.
fn saved(demo: &Tailboard, name: &str, bureau: &str) -> Vec<Value> {
    let answer = demo.json(&["query", name, "--param", &format!("bureau={bureau}")]);
    let values = |row: &Value| {
        row.as_object().unwrap().iter().map(|(name, cell)| (name.clone(), cell["value"].clone())).collect()
    };
    answer["results"]["bindings"].as_array().unwrap().iter().map(values).collect()
}

#[test]
fn the_demo_shows_its_planted_patterns() {
    let demo = Tailboard::demo();
    let profile = demo.json(&["profile"]);
    assert_eq!([&profile["records"], &profile["violations"]], [1500, 955]);
    assert_eq!(profile["bureaus"]["shares"].as_array().unwrap().len(), 5);
    assert_eq!(profile["contributions"]["factors"].as_array().unwrap().len(), 7);

    let counties = demo.json(&["profile", "--bureau", "望舒局"]);
    let county = &counties["bureaus"]["shares"][1];
    assert_eq!(
        [&county["value"], &county["rate"]["small"], &county["rank"]],
        [&json!("桂影县供电局"), &json!(true), &Value::Null]
    );
    assert_eq!(demo.json(&["profile", "compare", "作业主体", "外单位", "本单位"])["verdict"], "higher");
    assert_eq!(demo.json(&["profile", "since", "2026-04-01", "--mentions", "地线"])["verdict"], "lower");

    let live = demo.json(&["profile", "records", "--term", "带电", "--kilovolts", "10", "--limit", "999"]);
    assert!(
        live["total"].as_u64() > Some(50)
            && live["records"].as_array().unwrap().iter().all(|record| record["kilovolts"] == 10.0)
    );

    let workbook = demo.file("画像.xlsx", "");
    let page = demo.text(&["profile", "--xlsx", &workbook]);
    assert!(page.contains("示例数据") && page.contains('█') && std::fs::read(&workbook).unwrap().starts_with(b"PK"));
    assert!(demo.error(&["profile", "--bureau", "没有局"]).contains("青岚供电局"));
}

#[test]
fn the_papers_questions_agree_in_every_query_language_and_with_the_profile() {
    let demo = Tailboard::demo();
    assert!(demo.text(&["export", "--profiles", "--format", "nt"]).contains("profile/toProfile"));
    let number = |value: &Value| value.as_str().map(|text| text.parse::<f64>().unwrap());
    for (bureau, args) in [("company", &["profile"][..]), ("青岚供电局", &["profile", "--bureau", "青岚局"])] {
        let profile = demo.json(args);
        let filter = if bureau == "company" { String::new() } else { format!("(filter: {{bureau: \"{bureau}\"}})") };
        let fields = "rate { count inspections value low high small } contributions { factors { normalised } }";
        let graphql = demo.json(&["query", "--lang", "graphql", &format!("{{ profile{filter} {{ {fields} }} }}")]);
        let first =
            |profile: &Value| [profile["rate"].clone(), profile["contributions"]["factors"][0]["normalised"].clone()];
        assert_eq!(first(&graphql["data"]["profile"]), first(&profile));
        for (name, listed, key, column) in [
            (
                "factor-contributions",
                &profile["contributions"]["factors"],
                ["label", "normalised"],
                ["Factor", "Contribution"],
            ),
            (
                "habitual-violator-ages",
                &profile["violators"]["habitual"]["by_age"],
                ["value", "share"],
                ["AgeGroup", "Proportion"],
            ),
        ] {
            let rows = saved(&demo, name, bureau);
            assert_eq!(rows, saved(&demo, &format!("{name}-cypher"), bureau));
            assert_eq!(rows.len(), listed.as_array().unwrap().len());
            for row in rows {
                let own = listed.as_array().unwrap().iter().find(|item| item[key[0]] == row[column[0]]).unwrap();
                let (stated, found) = (own[key[1]].as_f64(), number(&row[column[1]]));
                assert!(stated == found || (stated.unwrap() - found.unwrap()).abs() < 1e-15, "{row}");
            }
        }
    }
}
