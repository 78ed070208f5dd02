//! A form changes something once, however often a double click, a reload or Back sends it.
//!
//! Each page puts a random `once` into its forms. A session that sends the same form again, with the same `once` and
//! the same values, gets the first answer again and nothing runs.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use actix_web::body::{BoxBody, MessageBody, to_bytes};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::header::{self, HeaderMap};
use actix_web::http::{Method, StatusCode};
use actix_web::middleware::Next;
use actix_web::web::{self, Bytes};
use actix_web::{HttpMessage, HttpResponse, rt};
use tailboard_safety::Error;
use tailboard_text::{message, messages};

use crate::app::{State, lock};
use crate::guard::{FORM_HEAD_BYTES, peek};
use crate::{ApiError, Caller, console, language};

/// How many forms are remembered, of all sessions together.
const REMEMBERED: usize = 10_000;
/// How long a page is kept to be shown again. It may hold a new token, which must not stay in memory.
const PAGE_LIFE: Duration = Duration::from_secs(120);

/// In a response's extensions: the request changed nothing, so it may run again.
pub(crate) struct ChangedNothing;

/// How far a form has got.
#[derive(Default)]
enum Outcome {
    /// It has not run, or it ran and changed nothing.
    #[default]
    Fresh,
    /// It ran, and its answer is lost or no longer kept.
    Spent,
    Answered {
        status: StatusCode,
        headers: HeaderMap,
        body: Bytes,
        at: Instant,
    },
}

/// A repeat waits on this lock for the first to finish.
type Slot = Arc<tokio::sync::Mutex<Outcome>>;

/// The forms that were sent lately, by fingerprint, the oldest first.
#[derive(Default)]
pub(crate) struct SentForms(Mutex<VecDeque<(u64, Slot)>>);

impl SentForms {
    fn slot(&self, fingerprint: u64) -> Slot {
        let mut sent = lock(&self.0);
        for mut outcome in sent.iter().filter_map(|(_, slot)| slot.try_lock().ok()) {
            if matches!(&*outcome, Outcome::Answered { body, at, .. } if !body.is_empty() && at.elapsed() > PAGE_LIFE) {
                *outcome = Outcome::Spent;
            }
        }
        if let Some((_, slot)) = sent.iter().find(|(known, _)| *known == fingerprint) {
            return Arc::clone(slot);
        }
        if sent.len() == REMEMBERED {
            sent.pop_front();
        }
        let slot = Slot::default();
        sent.push_back((fingerprint, Arc::clone(&slot)));
        slot
    }
}

pub(crate) async fn once(
    state: web::Data<State>,
    mut request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let Some(fingerprint) = fingerprint(&mut request).await? else {
        return Ok(next.call(request).await?.map_into_boxed_body());
    };
    // A second click closes the first one's connection. The first must still run to its end, to leave its answer.
    let answer = answer_once(state.sent_forms.slot(fingerprint), request, next);
    rt::spawn(language::speaking(messages::language(), answer)).await.map_err(ApiError::internal)?
}

async fn answer_once(
    slot: Slot,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let mut outcome = slot.lock().await;
    match &*outcome {
        Outcome::Fresh => {}
        Outcome::Spent => {
            let problem =
                message!("这份表单已经提交过，没有再次执行", "this form was sent already, and was not run again");
            return Ok(request.error_response(ApiError::from(Error::Conflict(problem))));
        }
        Outcome::Answered { status, headers, body, .. } => {
            let mut response = HttpResponse::with_body(*status, body.clone());
            *response.headers_mut() = headers.clone();
            return Ok(request.into_response(response.map_into_boxed_body()));
        }
    }
    // Should the handler fail without an answer, the change may have been made.
    *outcome = Outcome::Spent;
    let response = next.call(request).await?.map_into_boxed_body();
    let is_download = response.headers().contains_key(header::CONTENT_DISPOSITION);
    if response.status().as_u16() >= 400 || is_download || response.response().extensions().contains::<ChangedNothing>()
    {
        *outcome = Outcome::Fresh;
        return Ok(response);
    }
    let (request, response) = response.into_parts();
    let (head, body) = response.into_parts();
    let body = to_bytes(body).await.map_err(ApiError::internal)?;
    let (status, headers) = (head.status(), head.headers().clone());
    *outcome = Outcome::Answered { status, headers, body: body.clone(), at: Instant::now() };
    Ok(ServiceResponse::new(request, head.set_body(body).map_into_boxed_body()))
}

/// Identifies a form by its session, address and values. None for any request but a session's form with a `once`.
async fn fingerprint(request: &mut ServiceRequest) -> Result<Option<u64>, ApiError> {
    let session = request.extensions().get::<Caller>().map(|caller| caller.csrf.clone()).unwrap_or_default();
    if request.method() != Method::POST || session.is_empty() {
        return Ok(None);
    }
    // A browser draws a new boundary between the parts each time that it sends files.
    let media_type = request.mime_type().ok().flatten();
    let boundary = media_type.and_then(|media_type| Some(format!("--{}", media_type.get_param("boundary")?)));
    let (field, limit): (&[u8], _) = match boundary {
        Some(_) => (b"name=\"once\"", console::MAX_UPLOAD_MIB << 20),
        None => (b"&once=", console::MAX_FORM_BYTES),
    };
    let head = peek(request, FORM_HEAD_BYTES).await?;
    if !head.windows(field.len()).take(FORM_HEAD_BYTES).any(|window| window == field) {
        return Ok(None);
    }
    let mut hasher = DefaultHasher::new();
    (session, request.path()).hash(&mut hasher);
    for line in peek(request, limit).await?.split(|&byte| byte == b'\n') {
        if boundary.as_ref().is_none_or(|boundary| !line.starts_with(boundary.as_bytes())) {
            line.hash(&mut hasher);
        }
    }
    Ok(Some(hasher.finish()))
}
