//! Whole graphs, named by `?graph=IRI`, by `?default`, or by their own address below the store's.

use std::path::Path;

use actix_multipart::{Field, Multipart, MultipartError};
use actix_web::http::{Method, header};
use actix_web::{HttpMessage, HttpRequest, HttpResponse, web};
use futures_util::{TryStreamExt, stream};
use oxrdf::{BlankNode, GraphName, NamedNode};
use oxrdfio::RdfFormat;
use tailboard_safety::query::{self, GraphWrite, RdfDocument};

use super::message::{Parameters, Reply, Wanted, body, unsupported_type};
use crate::{ApiError, Caller};

const PATH: &str = "/graph-store";
const RDF_TYPES: &str = "that of Turtle, N-Triples, N-Quads, TriG, RDF/XML or JSON-LD";

pub(super) fn routes(routes: &mut web::ServiceConfig) {
    for resource in [web::resource(PATH), web::resource("/graph-store/{name:.+}")] {
        routes.service(resource.get(read).head(read).put(write).post(write).delete(write));
    }
}

/// The IRI of a path on this server, as the client addressed it.
fn own_address(request: &HttpRequest, path: &str) -> Result<NamedNode, ApiError> {
    let connection = request.connection_info();
    Ok(query::expand(&format!("{}://{}{path}", connection.scheme(), connection.host()))?)
}

/// None for a POST to the store itself.
fn named_graph(request: &HttpRequest) -> Result<Option<GraphName>, ApiError> {
    let parameters = Parameters::parse(request.query_string().as_bytes())?;
    match (request.match_info().get("name"), parameters.one("graph")?, parameters.one("default")?) {
        (Some(_), None, None) => Ok(Some(own_address(request, request.path())?.into())),
        (None, Some(iri), None) => Ok(Some(query::expand(iri)?.into())),
        (None, None, Some(_)) => Ok(Some(GraphName::DefaultGraph)),
        (None, None, None) if request.method() == Method::POST => Ok(None),
        _ => Err(ApiError::invalid("name the graph with one of ?graph=IRI, ?default and a path below /graph-store/")),
    }
}

async fn read(caller: Caller, request: HttpRequest) -> Result<HttpResponse, ApiError> {
    let (graph, format) = (named_graph(&request)?.unwrap_or_default(), Wanted::by(&request).format(true));
    let reply = caller.read(move |reading| {
        format.map(|format| Reply::of(&query::read_graph(reading, graph.as_ref())?, format)).transpose()
    });
    Reply::send(reply.await?)
}

/// By the part's type, or else by its file's extension: browsers and curl know no RDF types, and send a vague one.
fn format_of(part: &Field) -> Option<RdfFormat> {
    let media_type = part.content_type().map_or("", |media_type| media_type.essence_str());
    let file = part.content_disposition().and_then(|disposition| disposition.get_filename());
    let (by_type, by_name) =
        (RdfFormat::from_media_type(media_type), query::format_by_name(Path::new(file.unwrap_or(""))));
    if media_type == "text/plain" { by_name.or(by_type) } else { by_type.or(by_name) }
}

/// The body, or each part of a form.
async fn documents(request: &HttpRequest, payload: web::Payload) -> Result<Vec<RdfDocument>, ApiError> {
    let body = body(payload).await?;
    if !request.content_type().eq_ignore_ascii_case("multipart/form-data") {
        let format = RdfFormat::from_media_type(request.content_type()).ok_or_else(|| unsupported_type(RDF_TYPES))?;
        return Ok(vec![RdfDocument { format, bytes: body.into() }]);
    }
    let invalid = |error: MultipartError| ApiError::invalid(format!("the form cannot be read: {error}"));
    let (mut form, mut documents) = (Multipart::new(request.headers(), stream::iter([Ok(body)])), Vec::new());
    while let Some(mut part) = form.try_next().await.map_err(invalid)? {
        let mut bytes = Vec::new();
        while let Some(chunk) = part.try_next().await.map_err(invalid)? {
            bytes.extend_from_slice(&chunk);
        }
        if part.name() != Some("csrf") {
            documents.push(RdfDocument { format: format_of(&part).ok_or_else(|| unsupported_type(RDF_TYPES))?, bytes });
        }
    }
    Ok(documents)
}

async fn write(caller: Caller, request: HttpRequest, payload: web::Payload) -> Result<HttpResponse, ApiError> {
    let named = named_graph(&request)?;
    // A POST to the store itself makes a new graph, whose IRI is its address.
    let fresh = named.is_none().then(|| own_address(&request, &format!("{PATH}/{}", BlankNode::default().as_str())));
    let fresh = fresh.transpose()?;
    let graph = named.or_else(|| fresh.clone().map(GraphName::from)).unwrap_or_default();
    let write = match *request.method() {
        Method::PUT => GraphWrite::Replace(documents(&request, payload).await?),
        Method::POST => GraphWrite::Add(documents(&request, payload).await?),
        _ => GraphWrite::Delete,
    };
    if !caller.write(move |workspace, actor| query::write_graph(workspace, actor, &graph, &write)).await? {
        return Ok(HttpResponse::NoContent().finish());
    }
    let location = fresh.map_or_else(|| request.uri().to_string(), NamedNode::into_string);
    Ok(HttpResponse::Created().insert_header((header::LOCATION, location)).finish())
}
