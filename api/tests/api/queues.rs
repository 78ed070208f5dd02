//! Work that is too long, or that nobody waits for any more.

use std::io::Write;
use std::net::TcpStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::json;
use tailboard_safety::analyse::analyse;
use tailboard_safety::testing::TestWorkspace;
use tailboard_safety::{Error, Role};
use tailboard_text::{Progress, Silent};

use crate::harness::{Client, FORM, TestServer};
use crate::mcp;

/// It needs no memory, and would not end in a day.
const ENDLESS: &str = "ASK { ?a ?b ?c FILTER EXISTS { ?d ?e ?f FILTER EXISTS { ?g ?h ?i \
    FILTER (STRLEN(CONCAT(STR(?c), STR(?f), STR(?i))) < 0) } } }";

/// Sends a POST and reads no answer. Dropping the connection is the client's leaving.
fn post_and_wait(server: &TestServer, path: &str, headers: &[(&str, &str)], body: &str) -> TcpStream {
    let address = server.url.strip_prefix("http://").unwrap();
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let mut connection = TcpStream::connect(address).unwrap();
    let head = format!("POST {path} HTTP/1.1\r\nhost: {address}\r\ncontent-length: {}\r\n{headers}", body.len());
    connection.write_all(format!("{head}\r\n{body}").as_bytes()).unwrap();
    connection
}

/// Waits until `/metrics` shows this many queries, running or waiting.
fn await_queries(watcher: &Client, count: usize) {
    let line = format!("tailboard_queue{{of=\"queries\"}} {count}\n");
    let is_reached = |_| {
        thread::sleep(Duration::from_millis(20));
        watcher.get("/metrics").body.contains(&line)
    };
    if !(0..5000).any(is_reached) {
        // A panic would hang, as a server that is stopped waits for its queries.
        eprintln!("/metrics never showed {line}");
        std::process::abort();
    }
}

#[test]
fn metrics_answer_while_every_query_waits_and_queries_stop_when_their_clients_go() {
    let server = TestServer::with_time_limit(86_400);
    let (watcher, bearer) = (server.client(Role::Reader), format!("Bearer {}", server.token(Role::Reader)));
    let headers = [("authorization", bearer.as_str()), ("content-type", "application/sparql-query")];
    let more_than_run_at_once = 4 * thread::available_parallelism().unwrap().get() + 2;
    let clients: Vec<_> =
        (0..more_than_run_at_once).map(|_| post_and_wait(&server, "/sparql", &headers, ENDLESS)).collect();
    await_queries(&watcher, clients.len());
    drop(clients);
    await_queries(&watcher, 0);
    let counted = format!(r#"{{route="/sparql",status="499"}} {more_than_run_at_once}"#);
    assert!(watcher.get("/metrics").body.contains(&counted));
}

#[test]
fn the_query_of_a_tool_or_of_the_console_stops_when_its_client_goes() {
    let server = TestServer::with_time_limit(86_400);
    let (watcher, token) = (server.client(Role::Reader), server.token(Role::Reader));
    let bearer = format!("Bearer {token}");
    let call = mcp::message("tools/call", json!({ "name": "query", "arguments": { "text": ENDLESS } }));

    let signed_in = server.stranger().send("POST", "/sign-in", &[FORM], format!("password={token}"));
    let page = server.stranger().with("cookie", signed_in.cookie()).get("/query").body;
    let csrf = &page.split_once(r#"name="csrf" value=""#).unwrap().1[..64];
    let form = serde_urlencoded::to_string([("csrf", csrf), ("once", "1"), ("text", ENDLESS)]).unwrap();
    for (path, headers, body) in [
        ("/mcp", vec![("authorization", bearer.as_str()), mcp::JSON, mcp::ACCEPT], call),
        ("/query", vec![("cookie", signed_in.cookie()), FORM], form),
    ] {
        let client = post_and_wait(&server, path, &headers, &body);
        await_queries(&watcher, 1);
        drop(client);
        await_queries(&watcher, 0);
    }
}

#[test]
fn a_form_whose_first_connection_is_dropped_runs_once_and_answers_the_second() {
    let server = TestServer::with_time_limit(86_400);
    let signed_in = server.stranger().redeem(server.sign_in_link.as_ref().unwrap(), "long-enough");
    let browser = server.stranger().with("cookie", signed_in.cookie());
    for once in 0..8 {
        let form = format!("csrf={}&once={once}&action=create_token&name=&role=reader&days=", browser.csrf());
        let first = post_and_wait(&server, "/accounts", &[("cookie", signed_in.cookie()), FORM], &form);
        // So that it is dropped at a different step each time.
        thread::sleep(Duration::from_millis(once));
        drop(first);
        assert!(browser.send("POST", "/accounts", &[FORM], &form).body.contains("tb_"));
    }
    let listed = server.client(Role::Admin).data("{ tokens { maker } }", json!(null));
    assert_eq!(listed["tokens"].as_array().unwrap().iter().filter(|token| token["maker"] == "admin").count(), 8);
}

#[test]
fn tools_and_graphql_stop_at_the_time_limit() {
    let server = TestServer::with_time_limit(0);
    for (tool, text) in [("query", ENDLESS), ("analyze", "作业人员未验电即开始工作。")] {
        let error = mcp::failure(&server.client(Role::Reader), tool, json!({ "text": text }));
        assert!(error.starts_with("STOPPED"), "{error}");
    }
    let analyze = r#"{ analyze(text: "作业人员未验电即开始工作。") { labels } }"#;
    assert_eq!(server.client(Role::Reader).graphql(analyze, json!(null)).code(), "STOPPED");
}

/// A time limit that passes as soon as any work has been done. It counts the steps, which the encoder gives in tokens.
#[derive(Default)]
struct SpentAtOnce(AtomicU64);

impl Progress for SpentAtOnce {
    fn stage(&self, _: &str, _: u64) {}

    fn advance(&self, steps: u64) {
        self.0.fetch_add(steps, Ordering::Relaxed);
    }

    fn cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) > 0
    }
}

#[test]
fn one_long_report_is_given_up_in_the_middle_of_its_encoding() {
    let (test, limit) = (TestWorkspace::empty(), SpentAtOnce::default());
    // The models load first, so that the limit passes while the report is read.
    analyse(&test.read(), "作业人员未验电。", true, &Silent).unwrap();
    let report: String = (0..2000).map(|number| format!("第{number}组人员未验电即开始工作。")).collect();
    assert!(matches!(analyse(&test.read(), &report, true, &limit), Err(Error::Cancelled)));
    let each_threads_batch = 1024 * rayon::current_num_threads() as u64;
    assert!((1..=each_threads_batch).contains(&limit.0.into_inner()));
}
