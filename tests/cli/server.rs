//! Tokens, plain questions and the example GraphQL operations, on the demo.

use std::fs;

use serde_json::json;

use crate::harness::Tailboard;

#[test]
fn questions_and_example_operations_are_answered_on_the_demo() {
    let demo = Tailboard::demo();
    let asked = demo.json(&["ask", "110kV 2号主变保护定检是几级风险？"]);
    assert_eq!(
        (&asked["question"], &asked["parameters"]["job"]),
        (&json!("risk-level"), &json!("110kV 2号主变保护定检"))
    );
    assert!(asked["query"].is_string() && asked["rows"][0]["level"].is_string(), "{asked}");
    let declined = demo.json(&["ask", "明天会下雨吗"]);
    assert_eq!(
        (&declined["question"], &declined["query"], &declined["rows"]),
        (&json!(null), &json!(null), &json!([]))
    );

    let token = demo.json(&["token", "create", "--role", "editor"]);
    let server = demo.serve();
    let post = |query: String| {
        server.post(
            "/graphql",
            token["token"].as_str().unwrap(),
            "application/json",
            &json!({ "query": query }).to_string(),
        )
    };
    let examples: Vec<_> =
        demo.workspace.join("queries/graphql").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!examples.is_empty());
    for path in examples {
        let response = post(fs::read_to_string(&path).unwrap()).unwrap();
        assert!(response["errors"].is_null(), "{path:?}: {response}");
    }
    let stats = "{ stats { violations jobs accidents triples } }";
    assert_eq!(post(stats.into()).unwrap(), demo.json(&["query", "--lang", "graphql", stats]));

    demo.text(&["token", "revoke", token["id"].as_str().unwrap()]);
    assert!(matches!(post(stats.into()), Err(ureq::Error::StatusCode(401))), "a running server sees the revocation");
}
