//! The style sheets and scripts, compiled into the binary.

use std::sync::LazyLock;

use actix_web::http::header;
use actix_web::{HttpResponse, web};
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
    "drafts.js",
    "fragments.js",
    "evidence.js",
    "picture.js",
    "print.js",
    "review.js",
];

/// Changes with any file. It is part of their addresses, so a browser fetches them once and never runs an old script.
static VERSION: LazyLock<String> = LazyLock::new(|| digest(&FILES.iter().map(|(_, body)| *body).collect::<String>()));

pub(super) fn address(name: &str) -> String {
    format!("/static/{}/{name}", *VERSION)
}

pub(super) async fn serve(path: web::Path<(String, String)>) -> Result<HttpResponse, ApiError> {
    let (version, name) = path.into_inner();
    let file = FILES.iter().find(|(known, _)| *known == name && version == *VERSION);
    let &(name, body) = file.ok_or_else(|| ApiError::not_found("there is no such file"))?;
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let kept = (header::CACHE_CONTROL, "private, max-age=31536000, immutable");
    Ok(HttpResponse::Ok().insert_header(kept).content_type(media_type).body(body))
}
