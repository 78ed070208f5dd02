//! What every request passes before any route: credentials, and proof that no other site sent it.

use std::sync::Arc;

use actix_session::SessionExt;
use actix_web::body::{BoxBody, MessageBody};
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::{Method, StatusCode, Uri, header};
use actix_web::middleware::Next;
use actix_web::web::{self, Bytes, BytesMut};
use actix_web::{HttpMessage, HttpRequest, HttpResponse};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, stream};
use tailboard_safety::accounts::{Credential, authenticate};
use tailboard_text::message;

use crate::app::State;
use crate::deadline::Waiting;
use crate::{ApiError, Caller, language, sign_in};

/// All that is served without credentials.
const OPEN: [&str; 2] = ["/health", sign_in::PATH];
/// A form's CSRF token is looked for in this much of its body, so that an upload is never held in memory for it.
pub(crate) const FORM_HEAD_BYTES: usize = 4096;

pub(crate) fn unauthenticated() -> ApiError {
    let message = "sign in, or send a token from `tailboard token create` as `Authorization: Bearer TOKEN`";
    ApiError::new(StatusCode::UNAUTHORIZED, "UNAUTHENTICATED", message)
}

pub(crate) async fn guard(
    state: web::Data<State>,
    mut request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let waiting = Waiting::default();
    match admit(state.into_inner(), &mut request, &waiting).await {
        Ok(()) => Ok(next.call(request).await?.map_into_boxed_body()),
        Err(error) => {
            let response = refusal(request.request(), &error);
            // `into_response` would drop the error, which the console shows as a page.
            Ok(ServiceResponse::new(request.into_parts().0, response))
        }
    }
}

async fn admit(state: Arc<State>, request: &mut ServiceRequest, waiting: &Waiting) -> Result<(), ApiError> {
    let changes = !request.method().is_safe();
    // Browsers resend Basic credentials by themselves, so this holds for tokens too.
    if changes && is_from_another_site(&state, request.request()) {
        return Err(ApiError::forbidden("requests from other sites are refused, unless `--allow-origin` names them"));
    }
    if OPEN.contains(&request.path()) {
        return Ok(());
    }
    let (credential, csrf) = match text(request.request(), "authorization") {
        Some(value) => (Credential::token(&token(value).ok_or_else(unauthenticated)?), String::new()),
        None => {
            let session = state.sessions.current(&request.get_session()).ok_or_else(unauthenticated)?;
            (session.credential, session.csrf)
        }
    };
    let (workspace, now) = (state.workspace.clone(), state.options.clock.now());
    let actor = state.credentials.run(move || Ok(authenticate(&workspace, &credential, now)?)).await?;
    let actor = actor.ok_or_else(unauthenticated)?;
    let (language, expected) = (language::chosen(&state, request.request()), csrf.clone());
    // Before the last check, so that its refusal can be shown as a page.
    request.extensions_mut().insert(Caller { actor, language, csrf, state, gone: waiting.0.clone() });
    if changes && !expected.is_empty() && !carries(request, &expected).await? {
        return Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "CSRF",
            message!("页面已过期，请刷新后重试", "the page is out of date; reload it and try again"),
        ));
    }
    Ok(())
}

fn text<'a>(request: &'a HttpRequest, name: &str) -> Option<&'a str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

/// The bearer token, or the Basic password.
fn token(authorization: &str) -> Option<String> {
    let (scheme, value) = authorization.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(value.to_owned()),
        "basic" => Some(String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?.split_once(':')?.1.into()),
        _ => None,
    }
}

fn is_from_another_site(state: &State, request: &HttpRequest) -> bool {
    let origin = text(request, "origin");
    if origin.is_some_and(|origin| state.options.origins.iter().any(|allowed| allowed == origin)) {
        return false;
    }
    match (text(request, "sec-fetch-site"), origin) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        // Browsers send no Sec-Fetch-Site over plain HTTP to another machine.
        (None, Some(origin)) => {
            origin.split_once("://").map(|(_, host)| host) != Some(request.connection_info().host())
        }
        (None, None) => false,
    }
}

/// Whether the request holds the session's CSRF token, which no other site can know.
async fn carries(request: &mut ServiceRequest, csrf: &str) -> Result<bool, ApiError> {
    if let Some(sent) = text(request.request(), "x-csrf-token") {
        return Ok(sent == csrf);
    }
    let head = peek(request, FORM_HEAD_BYTES).await?;
    // The token is hexadecimal, so it reads the same in every encoding of a form.
    Ok(head.windows(csrf.len()).take(FORM_HEAD_BYTES).any(|window| window == csrf.as_bytes()))
}

/// At least the first `bytes` of a request's body, or all of it. The route still reads the whole.
pub(crate) async fn peek(request: &mut ServiceRequest, bytes: usize) -> Result<Bytes, ApiError> {
    let (mut rest, mut head) = (request.take_payload().fuse(), BytesMut::new());
    while head.len() < bytes
        && let Some(chunk) = rest.next().await
    {
        head.extend_from_slice(&chunk.map_err(|error| ApiError::invalid(error.to_string()))?);
    }
    let head = head.freeze();
    request.set_payload(Payload::from(stream::iter([Ok(head.clone())]).chain(rest).boxed_local()));
    Ok(head)
}

/// Whether a browser asks, for a person to read, and not a program.
pub(crate) fn wants_page(request: &HttpRequest) -> bool {
    text(request, "accept").is_some_and(|accept| accept.starts_with("text/html,application/xhtml"))
}

/// A person is sent to the sign-in page, and a program is told what to send.
fn refusal(request: &HttpRequest, error: &ApiError) -> HttpResponse {
    let mut response = HttpResponse::from_error(error.clone());
    if error.status != StatusCode::UNAUTHORIZED {
        return response;
    }
    if wants_page(request) && text(request, "authorization").is_none() {
        // A form cannot be sent again after the sign-in, but its page can be opened, and puts back what was typed.
        let page = match *request.method() {
            Method::GET => Some(request.uri().clone()),
            _ => text(request, "referer").and_then(|address| address.parse::<Uri>().ok()),
        };
        return sign_in::redirect_to_page(
            page.as_ref().and_then(Uri::path_and_query).map_or("/", |path| path.as_str()),
        );
    }
    // A Basic challenge makes a browser open its own dialogue over the console, so only other clients get one.
    let from_browser = text(request, "x-csrf-token").is_some() || text(request, "referer").is_some();
    let challenges = ["Basic realm=\"Tailboard\", charset=\"UTF-8\"", "Bearer realm=\"Tailboard\""];
    for challenge in &challenges[usize::from(from_browser)..] {
        response.headers_mut().append(header::WWW_AUTHENTICATE, header::HeaderValue::from_static(challenge));
    }
    response
}
