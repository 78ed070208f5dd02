//! Credentials, cookies and the guards against other sites.

use base64::prelude::{BASE64_STANDARD, Engine};
use tailboard_api::ServerOptions;
use tailboard_safety::Role;
use tailboard_safety::accounts::update_account;
use tailboard_safety::testing::{TestWorkspace, admin};

use crate::harness::{FORM, TestServer};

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
fn the_first_link_signs_in_once_and_a_password_is_guessed_slowly() {
    let server = TestServer::new(TestWorkspace::empty());
    let stranger = server.stranger();
    let link = server.sign_in_link.as_ref().unwrap().strip_prefix(&server.url).unwrap();
    let cookie = stranger.get(link).header("set-cookie").to_owned();
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax") && !cookie.contains("Secure"), "{cookie}");
    assert_eq!(stranger.get(link).status, 401);

    let (browser, csrf) = server.browser("li", Role::Reader);
    let set = browser.send("POST", "/password", &[FORM], format!("csrf={csrf}&new=long+enough&again=long+enough"));
    assert_eq!((set.status, browser.get("/metrics").status), (303, 401), "a new password ends earlier sessions");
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
fn named_origins_get_cors_and_cookies_are_secure_behind_tls() {
    let origins = vec!["https://Permits.example/".into()];
    let options = ServerOptions { origins, behind_tls_proxy: true, ..ServerOptions::default() };
    let server = TestServer::with(TestWorkspace::empty(), options);
    let preflight = |origin| {
        let headers = [("origin", origin), ("access-control-request-method", "POST")];
        server.stranger().send("OPTIONS", "/graphql", &headers, "")
    };
    let allowed = preflight("https://permits.example");
    assert_eq!(allowed.header("access-control-allow-origin"), "https://permits.example");
    assert_eq!(allowed.header("access-control-allow-credentials"), "");
    assert_eq!(preflight("https://other.example").header("access-control-allow-origin"), "");

    let signed_in =
        server.stranger().send("POST", "/sign-in", &[FORM], format!("password={}", server.token(Role::Reader)));
    assert!(
        signed_in.header("set-cookie").contains("Secure") && !signed_in.header("strict-transport-security").is_empty()
    );
}
