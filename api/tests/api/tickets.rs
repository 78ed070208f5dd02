//! The check of a ticket, in the console and over GraphQL.

use serde_json::json;
use tailboard_safety::Role;
use tailboard_safety::testing::TestWorkspace;

use crate::harness::TestServer;

const TICKET: &str = "工作任务：污水井内清淤\n通风措施：无\n其他安全措施：<script>井口专人监护，先测气体。";

#[test]
fn a_reader_checks_a_ticket_on_either_face() {
    let server = TestServer::new(TestWorkspace::empty());
    let client = server.client(Role::Reader);
    let query = "query($text: String!) { check(job: {text: $text}) { missing { written } } }";
    assert_eq!(
        client.data(query, json!({ "text": TICKET }))["check"]["missing"],
        json!([{ "written": "通风措施：无" }])
    );

    let page = client.upload("/check", TICKET, &[]).body;
    assert!(page.contains("<q>通风措施：无</q>") && !page.contains("<script>井口"), "{page}");
    assert!(client.upload("/check", " ", &[]).body.contains("role=\"alert\""));
}
