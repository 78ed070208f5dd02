//! The routes, and the layers that every request and response passes.

use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use actix_cors::Cors;
use actix_web::body::MessageBody;
use actix_web::dev::{ServiceFactory, ServiceRequest, ServiceResponse};
use actix_web::http::{Method, header};
use actix_web::middleware::{Condition, DefaultHeaders, Next, from_fn};
use actix_web::{App, HttpMessage, HttpRequest, HttpResponse, web};
use serde_json::json;
use tailboard_safety::Workspace;
use tailboard_text::message;

use crate::lane::Lane;
use crate::metrics::{self, Metrics};
use crate::once::{self, SentForms};
use crate::session::Sessions;
use crate::tasks::Tasks;
use crate::throttle::Throttle;
use crate::{ApiError, Caller, ServerOptions, console, guard, language, sign_in};

/// No inline script or style, and nothing from another server.
pub(crate) const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

fn routes(routes: &mut web::ServiceConfig) {
    routes.service(web::resource("/health").get(health).head(health));
    routes.service(web::resource("/metrics").get(metrics::show));
    sign_in::routes(routes);
    console::routes(routes);
    crate::sparql::routes(routes);
    crate::graphql::routes(routes);
    crate::mcp::routes(routes);
}

/// What all workers share.
pub(crate) struct State {
    pub workspace: Workspace,
    pub options: ServerOptions,
    pub credentials: Lane,
    pub queries: Lane,
    pub models: Lane,
    pub writes: Lane,
    /// Narrow, as each password hash takes 19 MiB.
    pub sign_ins: Lane,
    /// For `/metrics`, which must answer when every other queue is full.
    pub scrapes: Lane,
    pub tasks: Tasks,
    pub sessions: Sessions,
    pub sent_forms: SentForms,
    pub throttle: Throttle,
    pub metrics: Metrics,
}

impl State {
    pub fn new(workspace: Workspace, options: ServerOptions) -> Self {
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        Self {
            workspace,
            credentials: Lane::new("requests", cores, 4096),
            // More than the cores, so that a few slow queries leave room for quick ones.
            queries: Lane::new("queries", 4 * cores, 512),
            models: Lane::new("model requests", cores.div_ceil(2).max(2), options.model_queue),
            writes: Lane::new("changes", 2, 64),
            sign_ins: Lane::new("sign-ins", 2, 32),
            scrapes: Lane::new("requests for metrics", 1, 32),
            tasks: Tasks::default(),
            sessions: Sessions::new(options.clock.clone()),
            sent_forms: SentForms::default(),
            throttle: Throttle::default(),
            metrics: Metrics::default(),
            options,
        }
    }

    /// Whether clients reach the server by HTTPS.
    fn is_secure(&self) -> bool {
        self.options.tls.is_some() || self.options.behind_tls_proxy
    }

    /// Who sent a request. Behind a proxy that is the last address in `X-Forwarded-For`: the proxy wrote that one, and
    /// the client may have written any before it.
    pub fn client_address(&self, request: &HttpRequest) -> Option<IpAddr> {
        let header = request.headers().get_all("x-forwarded-for").last().filter(|_| self.options.behind_tls_proxy);
        let forwarded = header.and_then(|addresses| addresses.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        forwarded.or_else(|| request.peer_addr().map(|peer| peer.ip()))
    }

    /// The server's address as this request reached it, for links that leave the console.
    pub fn origin(&self, request: &HttpRequest) -> String {
        let connection = request.connection_info();
        format!("{}://{}", if self.is_secure() { "https" } else { connection.scheme() }, connection.host())
    }
}

/// What these locks hold stays sound if a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn app(
    state: web::Data<State>,
    cookie_name: String,
) -> App<
    impl ServiceFactory<
        ServiceRequest,
        Config = (),
        Response = ServiceResponse<impl MessageBody>,
        Error = actix_web::Error,
        InitError = (),
    >,
> {
    let (options, secure) = (&state.options, state.is_secure());
    // A request meets these from the last to the first.
    App::new()
        .app_data(state.clone())
        .configure(routes)
        .default_service(web::to(async || {
            Err::<HttpResponse, _>(ApiError::not_found(message!("没有这个页面", "there is no such page")))
        }))
        .wrap(from_fn(once::once))
        .wrap(from_fn(guard::guard))
        .wrap(from_fn(console::error_pages))
        .wrap(from_fn(language::of_messages))
        .wrap(state.sessions.middleware(cookie_name, secure))
        .wrap(Condition::new(!options.origins.is_empty(), cors(&options.origins)))
        .wrap(headers(secure))
        .wrap(from_fn(observe))
}

/// Other sites' scripts send tokens. Cookies are never allowed across sites.
fn cors(origins: &[String]) -> Cors {
    let cors = Cors::default().allowed_methods(["GET", "HEAD", "POST", "PUT", "DELETE"]).max_age(3600);
    let cors = cors.allowed_headers([header::AUTHORIZATION, header::CONTENT_TYPE, header::ACCEPT]).expose_any_header();
    let cors = cors.allowed_headers(crate::mcp::HEADERS);
    origins.iter().fold(cors, |cors, origin| cors.allowed_origin(origin))
}

/// A handler's own value of any of these stands.
fn headers(secure: bool) -> DefaultHeaders {
    let headers = DefaultHeaders::new()
        .add((header::CONTENT_SECURITY_POLICY, CONTENT_POLICY))
        .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .add((header::X_FRAME_OPTIONS, "DENY"))
        .add((header::REFERRER_POLICY, "same-origin"))
        .add((header::CACHE_CONTROL, "no-store"));
    if secure { headers.add((header::STRICT_TRANSPORT_SECURITY, "max-age=15552000")) } else { headers }
}

/// The status that nginx, too, logs for a request whose client left before the answer.
const CLIENT_LEFT: u16 = 499;

/// One request, which is logged and counted when this is dropped: after its answer, or when its client leaves.
struct Observation {
    state: web::Data<State>,
    start: Instant,
    method: Method,
    /// The route's pattern: a path or a query may hold users' text or a sign-in code.
    route: String,
    address: Option<String>,
    status: u16,
    actor: Option<String>,
}

impl Drop for Observation {
    fn drop(&mut self) {
        let time = self.start.elapsed();
        tracing::info!(
            method = self.method.as_str(),
            route = self.route,
            status = self.status,
            ms = time.as_micros() as f64 / 1000.0,
            actor = self.actor,
            address = self.address,
            "request"
        );
        self.state.metrics.count(std::mem::take(&mut self.route), self.status, time);
    }
}

async fn observe(
    state: web::Data<State>,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let mut seen = Observation {
        address: state.client_address(request.request()).map(|address| address.to_string()),
        state,
        start: Instant::now(),
        method: request.method().clone(),
        route: request.match_pattern().unwrap_or_else(|| "other".to_owned()),
        status: CLIENT_LEFT,
        actor: None,
    };
    let response = next.call(request).await;
    let response = response.inspect_err(|error| seen.status = error.as_response_error().status_code().as_u16())?;
    seen.status = response.status().as_u16();
    seen.actor = response.request().extensions().get::<Caller>().map(|caller| caller.actor.name.clone());
    Ok(response)
}

async fn health() -> HttpResponse {
    HttpResponse::Ok().json(json!({ "status": "ok" }))
}
