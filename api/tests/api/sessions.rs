//! Credentials, cookies and the guards against other sites.

use std::collections::BTreeMap;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::SignedDuration;
use tailboard_api::{Clock, ServerOptions, Tls};
use tailboard_safety::Role;
use tailboard_safety::accounts::{TokenRequest, create_account, create_token, realm, update_account};
use tailboard_safety::testing::{TestWorkspace, admin};

use crate::harness::{FORM, PASSWORD, TestServer};

const PAGE: &str = "text/html,application/xhtml+xml,*/*;q=0.8";

#[test]
fn a_token_passes_as_bearer_or_as_the_basic_password() {
    let server = TestServer::new(TestWorkspace::empty());
    let (stranger, token) = (server.stranger(), server.token(Role::Reader));
    let status = |value: String| stranger.with("authorization", &value).get("/metrics").status;
    assert_eq!(status(format!("bearer {token}")), 200);
    assert_eq!(status(format!("Basic {}", BASE64_STANDARD.encode(format!("anyone:{token}")))), 200);
    for wrong in [format!("Bearer {token}0"), "Bearer ".into(), "Basic !".into(), token] {
        assert_eq!(status(wrong), 401);
    }
    let refused = stranger.get("/metrics");
    assert!(refused.code() == "UNAUTHENTICATED" && refused.header("www-authenticate").starts_with("Basic"));
    assert!(refused.header("content-security-policy").starts_with("default-src 'none'"));
    assert_eq!(
        stranger.with("accept", PAGE).get("/metrics?a=b").header("location"),
        "/sign-in?next=%2Fmetrics%3Fa%3Db"
    );
    let counted = server.client(Role::Reader).get("/metrics").body;
    assert!(counted.contains(r#"tailboard_requests_total{route="/metrics",status="401"} 5"#), "{counted}");
}

#[test]
fn a_link_is_spent_only_by_setting_the_password() {
    let server = TestServer::new(TestWorkspace::empty());
    let (stranger, commit) = (server.stranger(), server.test.read().commit_id());
    let link = server.sign_in_link.as_ref().unwrap().strip_prefix(&server.url).unwrap();
    let code = link.split_once("code=").unwrap().1;
    let differing = stranger.send("POST", "/sign-in", &[FORM], format!("code={code}&new={PASSWORD}&again=another"));
    for (reply, status) in [(stranger.get(link), 200), (stranger.redeem(link, "short"), 400), (differing, 400)] {
        assert_eq!((reply.status, reply.cookie()), (status, ""));
        assert!(reply.body.contains(&format!(r#"name="code" value="{code}""#)), "the form can be sent again");
    }
    assert_eq!(server.test.read().commit_id(), commit);

    let redeemed = stranger.redeem(link, PASSWORD);
    let cookie = redeemed.header("set-cookie");
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax") && !cookie.contains("Secure"), "{cookie}");
    assert_eq!(stranger.with("cookie", redeemed.cookie()).get("/accounts").status, 200);
    assert_eq!([stranger.get(link).status, stranger.redeem(link, "another-password").status], [401; 2]);
    assert_eq!(stranger.send("POST", "/sign-in", &[FORM], format!("name=admin&password={PASSWORD}")).status, 303);
}

#[test]
fn a_session_a_link_and_a_token_end_by_the_clock() {
    let clock = Clock::default();
    let options = ServerOptions { clock: clock.clone(), ..ServerOptions::default() };
    let server = TestServer::with(TestWorkspace::empty(), options);
    let (stranger, workspace) = (server.stranger(), &server.test.workspace);
    let (session, _) = server.browser("li", Role::Reader);
    let link = create_account(workspace, &admin(), "wang", Role::Reader).unwrap().link;
    let token = create_token(workspace, &admin(), TokenRequest { days: Some(2), ..Role::Reader.into() }).unwrap().token;
    let sign_in_by_token = || stranger.send("POST", "/sign-in", &[FORM], format!("password={token}"));
    let after = |minutes| {
        clock.advance(SignedDuration::from_mins(minutes));
        [session.get("/metrics"), stranger.get(&link), stranger.bearing(&token).get("/metrics")].map(|it| it.status)
    };
    assert_eq!(after(14 * 60 - 10), [200, 200, 200]);
    assert_eq!(after(10), [401, 200, 200]);
    assert_eq!(after(10 * 60 - 10), [401, 200, 200]);
    assert_eq!(after(10), [401, 401, 200]);
    assert_eq!(stranger.redeem(&link, PASSWORD).status, 401);
    assert_eq!(after(24 * 60 - 10), [401, 401, 200]);
    let opened_by_token = stranger.with("cookie", sign_in_by_token().cookie());
    assert_eq!(opened_by_token.get("/metrics").status, 200);
    assert_eq!(after(10), [401, 401, 401]);
    assert_eq!([opened_by_token.get("/metrics").status, sign_in_by_token().status], [401; 2]);
}

#[test]
fn two_servers_on_one_host_keep_their_own_sessions() {
    let first = TestServer::new(TestWorkspace::empty());
    let same_workspace = TestWorkspace { workspace: first.test.workspace.clone(), ..TestWorkspace::empty() };
    let servers = [first, TestServer::new(same_workspace), TestServer::new(TestWorkspace::empty())];
    // A browser keeps one cookie of each name for a host, whatever the port.
    let mut jar = BTreeMap::new();
    for server in &servers {
        let reply =
            server.stranger().send("POST", "/sign-in", &[FORM], format!("password={}", server.token(Role::Reader)));
        jar.insert(reply.cookie().split_once('=').unwrap().0.to_owned(), reply.cookie().to_owned());
    }
    let cookies = jar.into_values().collect::<Vec<_>>().join("; ");
    for server in &servers {
        let reply = server.stranger().with("cookie", &cookies).get("/metrics");
        assert_eq!((reply.status, reply.cookie()), (200, ""));
    }
    let [one, same, other] = servers.each_ref().map(|server| realm(&server.test.workspace).unwrap());
    assert!(one == same && one != other, "workspaces differ even on the same port, as in containers");
}

#[test]
fn cookies_are_secure_under_tls_and_behind_a_proxy_that_ends_it() {
    let pem = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/api/loopback.pem");
    let own = ServerOptions { tls: Some(Tls { certificate: pem.clone(), key: pem }), ..ServerOptions::default() };
    for options in [own, ServerOptions { behind_tls_proxy: true, ..ServerOptions::default() }] {
        let is_proxied = options.behind_tls_proxy;
        let server = TestServer::with(TestWorkspace::empty(), options);
        let (stranger, origin) = match is_proxied {
            true => (server.stranger().with("x-forwarded-host", "safety.example"), "https://safety.example"),
            false => (server.stranger(), server.url.as_str()),
        };
        let stranger = stranger.with("origin", origin);
        let signed_in = stranger.redeem(server.sign_in_link.as_ref().unwrap(), PASSWORD);
        let mut attributes: Vec<_> = signed_in.header("set-cookie").split("; ").skip(1).collect();
        attributes.sort_unstable();
        assert_eq!(attributes, ["HttpOnly", "Path=/", "SameSite=Lax", "Secure"]);
        assert!(signed_in.cookie().starts_with("__Host-") && !signed_in.header("strict-transport-security").is_empty());

        let browser = stranger.with("cookie", signed_in.cookie());
        let csrf = browser.csrf();
        let invited =
            browser.send("POST", "/accounts", &[FORM], format!("csrf={csrf}&action=create&name=li&role=reader"));
        assert!(origin.starts_with("https://") && invited.body.contains(&format!("{origin}/sign-in?code=")));
        let removal =
            browser.send("POST", "/sign-out", &[FORM], format!("csrf={csrf}")).header("set-cookie").to_owned();
        assert!(removal.contains("Max-Age=0") && removal.contains("Secure"), "a browser ignores any other: {removal}");
        assert_eq!(browser.get("/metrics").status, 401);
    }
}

#[test]
fn a_new_password_ends_sessions_and_is_guessed_slowly() {
    let server = TestServer::new(TestWorkspace::empty());
    let (stranger, (browser, csrf)) = (server.stranger(), server.browser("li", Role::Reader));
    let form = format!("csrf={csrf}&password={PASSWORD}&new=long+enough&again=long+enough");
    assert_eq!((browser.send("POST", "/password", &[FORM], form).status, browser.get("/metrics").status), (303, 401));
    let sign_in = |form: &str| stranger.send("POST", "/sign-in", &[FORM], form);
    let signed_in = sign_in("name=li&password=long+enough&next=/metrics");
    assert_eq!(signed_in.header("location"), "/metrics");
    assert_eq!(stranger.with("cookie", signed_in.cookie()).get("/metrics").status, 200);

    assert_eq!([(); 5].map(|()| sign_in("name=li&password=guess").status), [401; 5]);
    assert_eq!(sign_in("name=li&password=long+enough").status, 429);
    assert!(!sign_in("name=x&next=%22%3E%3Cscript%3E").body.contains("<script>"));
}

#[test]
fn a_session_needs_its_csrf_token_and_ends_for_good() {
    let server = TestServer::new(TestWorkspace::empty());
    let ((browser, csrf), (other, others_csrf)) =
        (server.browser("a", Role::Editor), server.browser("b", Role::Editor));
    for form in [String::new(), format!("csrf={others_csrf}")] {
        assert_eq!(browser.send("POST", "/sign-out", &[FORM], form).code(), "CSRF");
    }
    for elsewhere in [("origin", "https://other.example"), ("origin", "null"), ("sec-fetch-site", "same-site")] {
        assert_eq!(browser.send("POST", "/sign-out", &[("x-csrf-token", &csrf), elsewhere], "").status, 403);
    }
    assert_eq!(browser.send("POST", "/sign-out", &[("x-csrf-token", &csrf), ("origin", &server.url)], "").status, 303);
    assert_eq!([browser.get("/metrics").status, other.get("/metrics").status], [401, 200]);
    update_account(&server.test.workspace, &admin(), "b", None, Some(true)).unwrap();
    assert_eq!(other.get("/metrics").status, 401);
}

#[test]
fn named_origins_get_cors() {
    let origins = vec!["https://Permits.example/".into()];
    let options = ServerOptions { origins, ..ServerOptions::default() };
    let server = TestServer::with(TestWorkspace::empty(), options);
    let preflight = |origin| {
        let headers = [
            ("origin", origin),
            ("access-control-request-method", "POST"),
            ("access-control-request-headers", "authorization, mcp-protocol-version"),
        ];
        server.stranger().send("OPTIONS", "/graphql", &headers, "")
    };
    let allowed = preflight("https://permits.example");
    assert_eq!(allowed.header("access-control-allow-origin"), "https://permits.example");
    assert_eq!(allowed.header("access-control-allow-credentials"), "");
    assert_eq!(preflight("https://other.example").header("access-control-allow-origin"), "");
}

#[test]
fn behind_a_proxy_one_clients_guesses_slow_nobody_else() {
    for (behind_tls_proxy, others_status) in [(true, 401), (false, 429)] {
        let options = ServerOptions { behind_tls_proxy, ..ServerOptions::default() };
        let server = TestServer::with(TestWorkspace::empty(), options);
        // The first address is the client's own claim, and differs each time.
        let guess = |number: u8, address: &str| {
            let client = server.stranger().with("x-forwarded-for", &format!("198.51.100.{number}, {address}"));
            client.send("POST", "/sign-in", &[FORM], format!("name={number}&password=guess")).status
        };
        // On a slow machine a short wait may pass between two requests, but each further guess doubles it.
        let is_slowed =
            |number: u8| guess(2 * number, "192.0.2.1") == 429 && guess(2 * number + 1, "192.0.2.2") == others_status;
        assert!((0..40).any(is_slowed), "behind a proxy: {behind_tls_proxy}");
    }
}
