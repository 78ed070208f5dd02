//! What the three protocols share: parameters, bodies, and answers in the format that a client accepts.

use actix_web::http::StatusCode;
use actix_web::http::header::{self, Accept, Quality};
use actix_web::{HttpMessage, HttpRequest, HttpResponse, web};
use oxrdfio::RdfFormat;
use sparesults::QueryResultsFormat;
use tailboard_kg::{Answer, Format};
use tailboard_safety::Error;
use tailboard_safety::query::json_format;

use crate::ApiError;

const MAX_BODY_BYTES: usize = 32 << 20;

/// Present on a result that a limit cut.
const TRUNCATED: &str = "tailboard-truncated";

pub(super) fn unsupported_type(known: &str) -> ApiError {
    ApiError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "UNSUPPORTED_TYPE", format!("the Content-Type must be {known}"))
}

pub(super) async fn body(payload: web::Payload) -> Result<web::Bytes, ApiError> {
    let too_large = format!("a body holds at most {} MiB; load more with `tailboard import rdf`", MAX_BODY_BYTES >> 20);
    let bytes = payload.to_bytes_limited(MAX_BODY_BYTES).await.map_err(|_| ApiError::too_large(too_large))?;
    bytes.map_err(|error| ApiError::invalid(error.to_string()))
}

fn not_utf8() -> ApiError {
    ApiError::invalid("the request is not in UTF-8")
}

pub(super) fn text(bytes: &[u8]) -> Result<String, ApiError> {
    str::from_utf8(bytes).map(String::from).map_err(|_| not_utf8())
}

/// Names and values. Those that a protocol does not know are ignored, as stock clients add their own.
pub(super) struct Parameters(pub Vec<(String, String)>);

impl Parameters {
    pub fn parse(form: &[u8]) -> Result<Self, ApiError> {
        let pairs: Vec<(String, String)> =
            serde_urlencoded::from_bytes(form).map_err(|error| ApiError::invalid(error.to_string()))?;
        // The decoder puts this mark in place of bad bytes, and an update would store it.
        if pairs.iter().any(|(_, value)| value.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(not_utf8());
        }
        Ok(Self(pairs))
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    pub fn one(&self, name: &str) -> Result<Option<&str>, ApiError> {
        match self.all(name).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [value] => Ok(Some(value)),
            _ => Err(ApiError::invalid(format!("the parameter `{name}` is given more than once"))),
        }
    }
}

/// The media types that a client accepts, best first.
pub(super) struct Wanted(Vec<String>);

impl Wanted {
    pub fn by(request: &HttpRequest) -> Self {
        let mut accept =
            request.get_header::<Accept>().filter(|accept| !accept.is_empty()).unwrap_or_else(Accept::star);
        accept.retain(|item| item.quality > Quality::ZERO);
        Self(accept.ranked().iter().map(|media_type| media_type.essence_str().to_owned()).collect())
    }

    /// The best format for a graph, or for solutions and booleans.
    pub fn format(&self, graph: bool) -> Option<Format> {
        self.0.iter().find_map(|media_type| match (media_type.as_str(), graph) {
            ("*/*" | "text/*", true) => Some(Format::Rdf(RdfFormat::Turtle)),
            ("*/*" | "application/*", _) => Some(json_format(graph)),
            ("text/*", false) => Some(Format::Results(QueryResultsFormat::Csv)),
            (_, true) => RdfFormat::from_media_type(media_type).map(Format::Rdf),
            (_, false) => QueryResultsFormat::from_media_type(media_type).map(Format::Results),
        })
    }
}

/// An answer written out, which is done off the worker threads.
pub(super) struct Reply {
    format: Format,
    bytes: Vec<u8>,
    truncated: bool,
}

impl Reply {
    pub fn of(answer: &Answer, format: Format) -> Result<Self, Error> {
        let bytes = answer.serialize(format).map_err(|error| Error::Invalid(error.to_string()))?;
        Ok(Self { format, bytes, truncated: answer.is_truncated() })
    }

    /// There is no reply when no format was acceptable.
    pub fn send(reply: Option<Self>) -> Result<HttpResponse, ApiError> {
        let message =
            "rows come as SPARQL results JSON or XML, CSV or TSV, and graphs in an RDF format; Accept allows none";
        let reply = reply.ok_or_else(|| ApiError::new(StatusCode::NOT_ACCEPTABLE, "NOT_ACCEPTABLE", message))?;
        let media_type = reply.format.media_type();
        // Some clients take text without a stated character set for Latin-1.
        let charset =
            if media_type.starts_with("text/") && !media_type.contains("charset") { "; charset=utf-8" } else { "" };
        let mut response = HttpResponse::Ok();
        response.content_type(format!("{media_type}{charset}")).insert_header((header::VARY, "Accept"));
        if reply.truncated {
            response.insert_header((TRUNCATED, "true"));
        }
        Ok(response.body(reply.bytes))
    }
}
