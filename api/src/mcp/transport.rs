//! The two ways in: HTTP, behind the server's guards, and the standard streams of a process.

use std::io;
use std::sync::Arc;

use actix_web::http::StatusCode;
use actix_web::{HttpRequest, HttpResponse, rt, web};
use http_body_util::{BodyExt, Full};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tailboard_safety::{Actor, Workspace};

use super::Handler;
use crate::{ApiError, Caller, serve};

/// What MCP clients send beside the usual headers.
pub(crate) const HEADERS: [&str; 3] = ["mcp-protocol-version", "mcp-method", "mcp-name"];
const MAX_BODY_BYTES: usize = 4 << 20;

pub(crate) fn routes(routes: &mut web::ServiceConfig) {
    routes.service(web::resource("/mcp").post(handle));
}

/// Answers one message. No session is kept, so each message passes the guard and a revoked token stops at once.
async fn handle(caller: Caller, request: HttpRequest, body: web::Payload) -> Result<HttpResponse, ApiError> {
    let body = body.to_bytes_limited(MAX_BODY_BYTES).await;
    let body = body.map_err(|_| ApiError::too_large(format!("the request is over {} MiB", MAX_BODY_BYTES >> 20)))?;
    let body = body.map_err(|error| ApiError::invalid(error.to_string()))?;

    // actix and rmcp use different versions of the `http` crate, so headers cross as bytes.
    let mut message = http::Request::post(request.path());
    for (name, value) in request.headers() {
        message = message.header(name.as_str(), value.as_bytes());
    }
    let message = message.body(Full::new(body)).map_err(|error| ApiError::invalid(error.to_string()))?;

    let console = caller.state.origin(&request);
    let handler = Handler::new(caller, console);
    // rmcp admits only loopback names, to protect servers that ask for no credentials from DNS rebinding.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let config = config.with_legacy_session_mode(false).with_json_response(true);
    let service =
        StreamableHttpService::new(move || Ok(handler.clone()), Arc::new(NeverSessionManager::default()), config);
    let (head, body) = service.handle(message).await.into_parts();

    let mut response = HttpResponse::build(StatusCode::from_u16(head.status.as_u16()).map_err(ApiError::internal)?);
    for (name, value) in &head.headers {
        response.append_header((name.as_str(), value.as_bytes()));
    }
    Ok(response.streaming(body.into_data_stream()))
}

/// Serves one client on standard input and output until it closes them. Links lead to the console at `console`.
pub fn serve_standard_streams(workspace: Workspace, actor: Actor, console: &str) -> io::Result<()> {
    let console = serve::origin(console).map_err(io::Error::other)?;
    let handler = Handler::new(Caller::without_server(workspace, actor), console);
    rt::System::new().block_on(async {
        match handler.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error.to_string())),
        }
    })
}
