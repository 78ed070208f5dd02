//! A running server, and a client for it.

use std::fs;
use std::thread::{self, JoinHandle};

use serde_json::Value;
use tailboard_api::{Server, ServerOptions};
use tailboard_safety::accounts::{create_account, create_token};
use tailboard_safety::testing::{TestWorkspace, admin};
use tailboard_safety::{Actor, Role};

use tokio::sync::oneshot;
use ureq::http::{HeaderMap, Request};
use ureq::tls::TlsConfig;

pub const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");
pub const PASSWORD: &str = "long-enough";

/// It stops when it is dropped.
pub struct TestServer {
    pub test: TestWorkspace,
    pub url: String,
    pub sign_in_link: Option<String>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

/// Sends the same headers with every request, and follows no redirect.
#[derive(Clone)]
pub struct Client {
    url: String,
    headers: Vec<(String, String)>,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl TestServer {
    pub fn new(test: TestWorkspace) -> Self {
        Self::with(test, ServerOptions::default())
    }

    pub fn with(test: TestWorkspace, options: ServerOptions) -> Self {
        let server = Server::bind(test.workspace.clone(), ServerOptions { port: 0, ..options }).unwrap();
        let (url, sign_in_link) = (server.url.clone(), server.sign_in_link.clone());
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(|| server.run_until(async { drop(stopped.await) }).unwrap());
        Self { test, url, sign_in_link, running: Some((stop, thread)) }
    }

    /// On an empty workspace whose time limit is this many seconds.
    pub fn with_time_limit(seconds: u64) -> Self {
        let TestWorkspace { workspace, folder } = TestWorkspace::empty();
        fs::write(workspace.folder().join("tailboard.toml"), format!("[queries]\nseconds = {seconds}\n")).unwrap();
        let workspace = tailboard_safety::open(workspace.folder(), workspace.options().clone()).unwrap();
        Self::new(TestWorkspace { workspace, folder })
    }

    /// A client with no credentials.
    pub fn stranger(&self) -> Client {
        Client { url: self.url.clone(), headers: Vec::new() }
    }

    /// A token as the command line makes it.
    pub fn token(&self, role: Role) -> String {
        create_token(&self.test.workspace, &Actor::new("local:test", Role::Admin), role.into()).unwrap().token
    }

    /// A client with a new token.
    pub fn client(&self, role: Role) -> Client {
        self.stranger().bearing(&self.token(role))
    }

    /// A browser that is signed in to a new account, and its CSRF token.
    pub fn browser(&self, name: &str, role: Role) -> (Client, String) {
        let link = create_account(&self.test.workspace, &admin(), name, role).unwrap().link;
        let browser = self.stranger().with("cookie", self.stranger().redeem(&link, PASSWORD).cookie());
        let csrf = browser.csrf();
        (browser, csrf)
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        let (stop, thread) = self.running.take().unwrap();
        drop(stop);
        thread.join().unwrap();
    }
}

impl Client {
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    pub fn bearing(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    /// Presses the button on the page of a sign-in link.
    pub fn redeem(&self, link: &str, password: &str) -> Reply {
        let code = link.split_once("code=").unwrap().1;
        self.send("POST", "/sign-in", &[FORM], format!("code={code}&new={password}&again={password}"))
    }

    /// The CSRF token of a browser that is signed in to an account.
    pub fn csrf(&self) -> String {
        self.get("/password").body.split_once(r#"name="csrf" value=""#).unwrap().1[..64].to_owned()
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], "")
    }

    pub fn graphql(&self, query: &str, variables: Value) -> Reply {
        let body = serde_json::json!({ "query": query, "variables": variables });
        self.send("POST", "/graphql", &[("content-type", "application/json")], body.to_string())
    }

    /// The `data` of a request that must not fail.
    pub fn data(&self, query: &str, variables: Value) -> Value {
        let mut response = self.graphql(query, variables).json();
        assert!(response["errors"].is_null(), "{query}: {response}");
        response["data"].take()
    }

    /// Posts a form with one CSV file, and gives its refusal or the page at which its task ends.
    pub fn upload(&self, path: &str, csv: &str, fields: &[(&str, &str)]) -> Reply {
        let part =
            |name: &str, value: &str| format!("--edge\r\nContent-Disposition: form-data; {name}\r\n\r\n{value}\r\n");
        let mut body = part(r#"name="file"; filename="表.csv""#, csv);
        body.extend(fields.iter().map(|(name, value)| part(&format!("name={name:?}"), value)));
        let form = ("content-type", "multipart/form-data; boundary=edge");
        let started = self.send("POST", path, &[form], body + "--edge--\r\n");
        if started.status != 303 {
            return started;
        }
        loop {
            let page = self.get(started.header("location"));
            if !page.body.contains("data-running") {
                return page;
            }
            thread::sleep(std::time::Duration::from_millis(20));
        }
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Reply {
        let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        let agent = config.tls_config(TlsConfig::builder().disable_verification(true).build()).build().new_agent();
        let own = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request =
            own.chain(headers.iter().copied()).fold(request, |built, (name, value)| built.header(name, value));
        let response = match method {
            "POST" | "PUT" => agent.run(request.body(body.as_ref()).unwrap()),
            _ => agent.run(request.body(()).unwrap()),
        };
        let (parts, mut body) = response.unwrap().into_parts();
        let body = String::from_utf8_lossy(&body.read_to_vec().unwrap()).into_owned();
        Reply { status: parts.status.as_u16(), headers: parts.headers, body }
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn cookie(&self) -> &str {
        self.header("set-cookie").split(';').next().unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{}: {}", self.status, self.body))
    }

    /// The code of the first error.
    pub fn code(&self) -> String {
        self.json()["errors"][0]["extensions"]["code"].as_str().unwrap_or_default().to_owned()
    }
}
