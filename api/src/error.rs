//! Failures as clients see them. Use cases' errors become statuses here and nowhere else.

use actix_web::http::{StatusCode, header};
use actix_web::{HttpResponse, ResponseError};
use serde_json::json;
use tailboard_safety::Error;
use tailboard_text::message;

/// A refusal or failure, with a code that programs can rely on.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    pub status: StatusCode,
    pub code: &'static str,
    pub message: String,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Error::Invalid(message.into()).into()
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Error::Forbidden(message.into()).into()
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Error::NotFound(message.into()).into()
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "TOO_LARGE", message)
    }

    /// A bounded queue is full.
    pub fn busy(what: &str) -> Self {
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "BUSY",
            message!("服务器正忙，请稍后重试", "too many {what} are waiting; try again shortly"),
        )
    }

    /// The cause goes to the log alone, as it may name paths or stored text.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "internal failure");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "INTERNAL",
            message!("服务器出错，原因已记入日志", "the server failed; its log has the cause"),
        )
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self::from(&error)
    }
}

impl From<&Error> for ApiError {
    fn from(error: &Error) -> Self {
        let status = match error {
            Error::Store(tailboard_kg::Error::DiskFull(_)) => {
                let message = message!("服务器的磁盘已满，没有任何改动", "{error}");
                return Self::new(StatusCode::INSUFFICIENT_STORAGE, error.code(), message);
            }
            Error::Io { .. } | Error::Damaged(_) | Error::Store(_) => {
                return Self { code: error.code(), ..Self::internal(error) };
            }
            Error::Model(_) => StatusCode::INTERNAL_SERVER_ERROR,
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Forbidden(_) => StatusCode::FORBIDDEN,
            Error::Conflict(_) | Error::Cancelled => StatusCode::CONFLICT,
            _ => StatusCode::BAD_REQUEST,
        };
        Self::new(status, error.code(), error.to_string())
    }
}

impl ResponseError for ApiError {
    fn status_code(&self) -> StatusCode {
        self.status
    }

    /// In GraphQL's form on every route, so that a client needs one way to read errors.
    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status);
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            response.insert_header((header::RETRY_AFTER, "1"));
        }
        // The only method that a handler itself refuses is a GET that would change something.
        if self.status == StatusCode::METHOD_NOT_ALLOWED {
            response.insert_header((header::ALLOW, "POST"));
        }
        response.json(json!({ "errors": [{ "message": self.message, "extensions": { "code": self.code } }] }))
    }
}
