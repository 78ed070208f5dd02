//! The style sheets and scripts, compiled into the binary.

use actix_web::http::header;
use actix_web::{HttpRequest, HttpResponse, web};
use tailboard_safety::records::digest;

use crate::ApiError;

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../static/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files![
    "base.css",
    "parts.css",
    "pages.css",
    "briefing.css",
    "print.css",
    "icon.svg",
    "console.js",
    "fragments.js",
    "evidence.js",
    "picture.js",
    "print.js",
    "review.js",
];

pub(super) async fn serve(request: HttpRequest, name: web::Path<String>) -> Result<HttpResponse, ApiError> {
    let file = FILES.iter().find(|(known, _)| *known == name.as_str());
    let &(name, body) = file.ok_or_else(|| ApiError::not_found("there is no such file"))?;
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let tag = format!("\"{}\"", digest(body));
    let held = request.headers().get(header::IF_NONE_MATCH).is_some_and(|held| *held == tag);
    let mut response = if held { HttpResponse::NotModified() } else { HttpResponse::Ok() };
    // Checked on every use, so that an upgrade never mixes new pages with an old script.
    response.insert_header((header::CACHE_CONTROL, "private, no-cache")).insert_header((header::ETAG, tag));
    Ok(if held { response.finish() } else { response.content_type(media_type).body(body) })
}
