//! The language of a request's answers, and of its messages.

use std::future::poll_fn;
use std::pin::pin;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use actix_web::{HttpRequest, web};
use serde::Deserialize;
use tailboard_text::{Language, messages};

use crate::app::State;
use crate::guard::wants_page;

/// From the address, or else the cookie, or else the workspace.
pub(crate) fn chosen(state: &State, request: &HttpRequest) -> Language {
    #[derive(Deserialize)]
    struct Choice {
        language: Language,
    }
    let named = |pairs: &str| Some(web::Query::<Choice>::from_query(pairs).ok()?.language);
    let from_cookie = || named(&request.cookie("language")?.stripped().to_string());
    named(request.query_string()).or_else(from_cookie).unwrap_or_else(|| state.workspace.language())
}

/// A person gets messages in their language, and a program in English. Lanes and tasks pass it on to their threads.
pub(crate) async fn of_messages(
    state: web::Data<State>,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let language = if wants_page(request.request()) { chosen(&state, request.request()) } else { Language::English };
    speaking(language, async { next.call(request).await }).await
}

/// Runs a future with its messages in `language`. A worker takes many requests in turns, so it is set for each turn.
pub(crate) async fn speaking<T>(language: Language, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| messages::in_language(language, || work.as_mut().poll(context))).await
}
