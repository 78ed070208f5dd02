//! Whose a token is, when it ends, and what it may confirm.

use serde_json::{Value, json};
use tailboard_safety::Role::{self, Admin, Editor};
use tailboard_safety::accounts::{reset_account, update_account};
use tailboard_safety::testing::{TestWorkspace, admin};

use crate::harness::{Client, FORM, TestServer};

fn signed_in(server: &TestServer, name: &str, role: Role) -> Client {
    let (browser, csrf) = server.browser(name, role);
    browser.with("x-csrf-token", &csrf)
}

/// A client with a token that `maker` makes.
fn token_of(server: &TestServer, maker: &Client, input: Value) -> Client {
    let mutation = "mutation($input: TokenRequest!) { createToken(input: $input) { token } }";
    server.stranger().bearing(maker.data(mutation, json!({ "input": input }))["createToken"]["token"].as_str().unwrap())
}

fn role_of(client: &Client) -> Value {
    client.graphql("{ me { role } }", Value::Null).json()["data"]["me"]["role"].clone()
}

#[test]
fn a_token_has_no_more_rights_than_its_maker_and_ends_with_that_account() {
    let server = TestServer::new(TestWorkspace::empty());
    let (workspace, _other) = (&server.test.workspace, signed_in(&server, "other", Admin));
    let from_command_line = server.client(Admin);
    for name in ["disabled", "reset"] {
        let maker = signed_in(&server, name, Admin);
        let own = token_of(&server, &maker, json!({ "role": "ADMIN" }));
        let second_hand = token_of(&server, &own, json!({ "role": "ADMIN" }));
        let for_other = token_of(&server, &maker, json!({ "role": "ADMIN", "account": "other" }));
        let roles = || json!([&own, &second_hand, &for_other].map(role_of));
        assert_eq!(roles(), json!(["ADMIN", "ADMIN", "ADMIN"]));
        let own_demotion = format!(r#"mutation {{ updateAccount(name: "{name}", role: READER) {{ name }} }}"#);
        assert_eq!(own.graphql(&own_demotion, Value::Null).code(), "CONFLICT");

        update_account(workspace, &admin(), name, Some(Editor), None).unwrap();
        assert_eq!(roles(), json!(["EDITOR", "EDITOR", "EDITOR"]));
        if name == "reset" {
            reset_account(workspace, &admin(), name).unwrap();
        } else {
            update_account(workspace, &admin(), name, None, Some(true)).unwrap();
            update_account(workspace, &admin(), name, None, Some(false)).unwrap();
        }
        assert_eq!(roles(), json!([null, null, null]), "{name}");
    }
    let listed = from_command_line.data("{ tokens { account maker } }", Value::Null);
    assert_eq!(listed, json!({ "tokens": [{ "account": null, "maker": null }] }));
    assert!(from_command_line.get("/accounts").body.contains("无账号"));
}

#[test]
fn the_console_makes_a_token_for_any_purpose() {
    let server = TestServer::new(TestWorkspace::empty());
    let (maker, purpose) = (signed_in(&server, "li", Admin), "两票系统（测试） <b>v2</b>");
    let form = [("action", "create_token"), ("name", purpose), ("role", "reader"), ("days", "")];
    let page = maker.send("POST", "/accounts", &[FORM], serde_urlencoded::to_string(form).unwrap()).body;
    assert!(page.contains("两票系统（测试）") && !page.contains("<b>v2"), "{page}");
    let listed = maker.data("{ tokens { name account maker } }", Value::Null);
    assert_eq!(listed, json!({ "tokens": [{ "name": purpose, "account": "li", "maker": "li" }] }));
}

#[test]
fn a_lowering_needs_two_people_whatever_tokens_they_hold() {
    let server = TestServer::new(TestWorkspace::with_example_rules());
    let (li, wang, zhao) =
        (signed_in(&server, "li", Admin), signed_in(&server, "wang", Editor), signed_in(&server, "zhao", Admin));
    let lis = token_of(&server, &li, json!({ "role": "ADMIN" }));
    let second_hand = token_of(&server, &lis, json!({ "role": "EDITOR" }));
    let lis_for_wang = token_of(&server, &li, json!({ "role": "EDITOR", "account": "wang" }));
    let (zhaos, nobodys) = (token_of(&server, &zhao, json!({ "role": "EDITOR" })), server.client(Editor));

    for (number, (author, second)) in [(&li, &wang), (&lis, &zhaos), (&lis_for_wang, &zhao)].into_iter().enumerate() {
        let lower = r#"mutation($text: String!) {
            overrule(input: { job: { text: $text }, level: "V", reason: "已停电" }) { id state } }"#;
        let made =
            author.data(lower, json!({ "text": format!("220kV {}号母差保护更换", number + 1) }))["overrule"].take();
        assert_eq!(made["state"], "AWAITING_CONFIRMATION");
        let confirm = format!("mutation {{ reviewOverruling(id: {}, verdict: ACCEPTED) {{ state }} }}", made["id"]);
        for (which, same_person) in [&li, &lis, &second_hand, &lis_for_wang, &nobodys].into_iter().enumerate() {
            assert_eq!(same_person.graphql(&confirm, Value::Null).code(), "FORBIDDEN", "{number} by {which}");
            assert!(!same_person.get("/overrulings").body.contains(r#"value="accepted""#), "{number} by {which}");
        }
        assert!(second.get("/overrulings").body.contains(r#"value="accepted""#));
        assert_eq!(second.data(&confirm, Value::Null)["reviewOverruling"]["state"], "IN_FORCE");
    }
}
