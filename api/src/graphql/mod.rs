//! GraphQL: the schema, and a request's way from HTTP to a lane.
//!
//! A whole request runs on one thread of one lane, on one snapshot, so resolvers call use cases directly.

mod accidents;
mod accounts;
mod briefings;
mod call;
mod grading;
mod imports;
mod knowledge;
mod limits;
mod profiles;
mod questions;
mod records;
mod review;
mod tasks;

use std::sync::LazyLock;

use actix_web::http::{Method, StatusCode};
use actix_web::{HttpRequest, HttpResponse, web};
use async_graphql::{EmptySubscription, MergedObject, Request, Response, Schema, ServerError, Variables};
use serde::Deserialize;
use tailboard_safety::{Actor, Error, Role, Workspace};

use self::call::Call;
use self::limits::{Admitted, Work};
use crate::{ApiError, Caller};

const READERS_BODY_BYTES: usize = 4 << 20;
/// Editors send files, in Base64.
const EDITORS_BODY_BYTES: usize = 64 << 20;

/// Everything in one request is read from one snapshot. Offsets are Unicode code points, end exclusive.
#[derive(Default, MergedObject)]
struct Query(
    briefings::BriefingQueries,
    grading::GradingQueries,
    questions::QuestionQueries,
    records::RecordQueries,
    profiles::ProfileQueries,
    accidents::AccidentQueries,
    knowledge::KnowledgeQueries,
    review::ReviewQueries,
    imports::ImportQueries,
    tasks::TaskQueries,
    accounts::AccountQueries,
);

/// Each change is one commit, and happens whole or not at all.
#[derive(Default, MergedObject)]
struct Mutation(
    briefings::BriefingMutations,
    grading::GradingMutations,
    review::ReviewMutations,
    imports::ImportMutations,
    tasks::TaskMutations,
    accounts::AccountMutations,
);

static SCHEMA: LazyLock<Schema<Query, Mutation, EmptySubscription>> = LazyLock::new(|| {
    Schema::build(Query::default(), Mutation::default(), EmptySubscription).limit_directives(8).finish()
});

/// The schema in GraphQL's own language.
pub fn sdl() -> String {
    SCHEMA.sdl()
}

/// Whether running this document would run a mutation.
pub(crate) fn has_mutation(document: &str) -> bool {
    limits::admit(Request::new(document)).is_ok_and(|admitted| admitted.work == Work::Change)
}

pub(crate) fn routes(routes: &mut web::ServiceConfig) {
    routes.service(web::resource("/graphql").get(handle).post(handle));
    routes.service(web::resource("/graphql/schema").get(async || sdl()));
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InUrl {
    query: String,
    operation_name: Option<String>,
    variables: Option<String>,
}

fn from_url(pairs: &str) -> Result<Request, ApiError> {
    let sent: InUrl = serde_urlencoded::from_str(pairs).map_err(malformed)?;
    // Some clients send a parameter empty when they mean none.
    let variables = sent.variables.as_deref().filter(|json| !json.is_empty());
    let variables: Option<Variables> = variables.map(serde_json::from_str).transpose().map_err(malformed)?;
    let mut request = Request::new(sent.query).variables(variables.unwrap_or_default());
    request.operation_name = sent.operation_name;
    Ok(request)
}

fn malformed(cause: impl std::fmt::Display) -> ApiError {
    ApiError::invalid(format!(r#"send one request as {{"query": "…", "variables": {{…}}}}: {cause}"#))
}

async fn handle(caller: Caller, http: HttpRequest, body: web::Payload) -> Result<HttpResponse, ApiError> {
    let limit = if caller.actor.role >= Role::Editor { EDITORS_BODY_BYTES } else { READERS_BODY_BYTES };
    let body = body.to_bytes_limited(limit).await;
    let body = body.map_err(|_| ApiError::too_large(format!("the request is over {} MiB", limit >> 20)))?;
    let body = body.map_err(malformed)?;
    let in_url = (http.method() == Method::GET).then(|| http.query_string().to_owned());
    let read = move || match in_url {
        None => limits::admit(serde_json::from_slice(&body).map_err(malformed)?),
        Some(pairs) => match limits::admit(from_url(&pairs)?)? {
            Admitted { work: Work::Change, .. } => {
                Err(ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "INVALID_INPUT", "send a mutation by POST"))
            }
            admitted => Ok(admitted),
        },
    };
    let admitted = caller.state.queries.run(read).await?;
    let json = in_its_lane(&caller, admitted, |response| serde_json::to_vec(&response)).await?;
    Ok(HttpResponse::Ok().content_type("application/json").body(json.map_err(ApiError::internal)?))
}

/// Answers a request for a page of the console, as `/graphql` would.
pub async fn execute(caller: &Caller, request: Request) -> Result<Response, ApiError> {
    let admitted = caller.state.queries.run(|| limits::admit(request)).await?;
    in_its_lane(caller, admitted, |response| response).await
}

/// Answers a request without a server, and waits for any task that it starts.
pub fn execute_locally(workspace: Workspace, actor: Actor, query: &str, variables: serde_json::Value) -> Response {
    let caller = Caller::without_server(workspace, actor);
    let admitted = limits::admit(Request::new(query).variables(Variables::from_json(variables)));
    let response = admitted.and_then(|admitted| answer(caller.clone(), admitted));
    caller.state.tasks.wait();
    response.unwrap_or_else(|error| Response::from_errors(vec![coded(ServerError::new("", None), error)]))
}

async fn in_its_lane<T: Send + 'static>(
    caller: &Caller,
    admitted: Admitted,
    finish: impl FnOnce(Response) -> T + Send + 'static,
) -> Result<T, ApiError> {
    let (state, answering) = (&caller.state, caller.clone());
    let (work, respond) = (admitted.work, move || answer(answering, admitted).map(finish));
    match work {
        Work::Query => caller.while_waiting(&state.queries, respond).await,
        Work::Model => caller.while_waiting(&state.models, respond).await,
        Work::Change => state.writes.run(respond).await,
    }
}

fn answer(caller: Caller, admitted: Admitted) -> Result<Response, ApiError> {
    let request = admitted.request.data(Call::new(caller)?);
    let runtime = tokio::runtime::Builder::new_current_thread().build().map_err(ApiError::internal)?;
    let mut response = limits::with_stack(admitted.brackets, || runtime.block_on(SCHEMA.execute(request)));
    // One cause, such as a spent budget, can fail a field of every node.
    response.errors.truncate(20);
    response.errors = response.errors.into_iter().map(with_code).collect();
    Ok(response)
}

/// An error that no use case raised is the request's own: it failed validation.
fn with_code(error: ServerError) -> ServerError {
    let ours = error.source::<Error>().map(ApiError::from).or_else(|| error.source::<ApiError>().cloned());
    let cause = ours.unwrap_or_else(|| limits::invalid_query(&error.message));
    coded(error, cause)
}

fn coded(mut error: ServerError, cause: ApiError) -> ServerError {
    error.extensions.get_or_insert_default().set("code", cause.code);
    ServerError { message: cause.message, ..error }
}
