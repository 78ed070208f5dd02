//! Whole graphs, named by `?graph=IRI` or `?default`.

use actix_web::http::{Method, header};
use actix_web::{HttpMessage, HttpRequest, HttpResponse, web};
use oxrdf::{BlankNode, GraphName, NamedNode};
use oxrdfio::RdfFormat;
use tailboard_safety::query::{self, GraphWrite};

use super::message::{Parameters, Reply, Wanted, body, unsupported_type};
use crate::{ApiError, Caller};

const PATH: &str = "/graph-store";

pub(super) fn routes(routes: &mut web::ServiceConfig) {
    routes.service(web::resource(PATH).get(read).head(read).put(write).post(write).delete(write));
}

fn named_graph(request: &HttpRequest) -> Result<Option<GraphName>, ApiError> {
    let parameters = Parameters::parse(request.query_string().as_bytes())?;
    match (parameters.one("graph")?, parameters.one("default")?) {
        (Some(iri), None) => Ok(Some(query::expand(iri)?.into())),
        (None, Some(_)) => Ok(Some(GraphName::DefaultGraph)),
        (None, None) if request.method() == Method::POST => Ok(None),
        _ => Err(ApiError::invalid("name the graph with either ?graph=IRI or ?default")),
    }
}

async fn read(caller: Caller, request: HttpRequest) -> Result<HttpResponse, ApiError> {
    let (graph, format) = (named_graph(&request)?.unwrap_or_default(), Wanted::by(&request).format(true));
    let reply = caller.read(move |reading| {
        format.map(|format| Reply::of(&query::read_graph(reading, graph.as_ref())?, format)).transpose()
    });
    Reply::send(reply.await?)
}

async fn write(caller: Caller, request: HttpRequest, payload: web::Payload) -> Result<HttpResponse, ApiError> {
    // A POST to the store itself makes a new graph.
    let fresh =
        || NamedNode::new_unchecked(format!("{}graph/{}", query::USERS_BASE, BlankNode::default().as_str())).into();
    let (graph, method) = (named_graph(&request)?.unwrap_or_else(fresh), request.method().clone());
    let format = RdfFormat::from_media_type(request.content_type());
    if format.is_none() && method != Method::DELETE {
        return Err(unsupported_type("that of Turtle, N-Triples, N-Quads, TriG, RDF/XML or JSON-LD"));
    }
    let (body, target) = (body(payload).await?, graph.clone());
    let existed = caller.write(move |workspace, actor| {
        let write = match (method, format) {
            (Method::PUT, Some(format)) => GraphWrite::Replace(format, &body),
            (Method::POST, Some(format)) => GraphWrite::Add(format, &body),
            _ => GraphWrite::Delete,
        };
        query::write_graph(workspace, actor, &target, write)
    });
    Ok(match (existed.await?, graph) {
        (false, GraphName::NamedNode(name)) => {
            let address = serde_urlencoded::to_string([("graph", name.as_str())]).map_err(ApiError::internal)?;
            HttpResponse::Created().insert_header((header::LOCATION, format!("{PATH}?{address}"))).finish()
        }
        _ => HttpResponse::NoContent().finish(),
    })
}
