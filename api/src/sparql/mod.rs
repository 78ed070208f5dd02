//! The SPARQL 1.1 protocol at `/sparql`, the Graph Store protocol at `/graph-store`, and Cypher at `/cypher`.

mod graph_store;
mod message;

use actix_web::http::Method;
use actix_web::{HttpMessage, HttpRequest, HttpResponse, web};
use serde::Deserialize;
use serde_json::{Map, Value};
use spargebra::algebra::QueryDataset;
use tailboard_safety::query::{self, QueryLanguage, Request};

use self::message::{Parameters, Reply, Wanted, body, text, unsupported_type};
use crate::{ApiError, Caller};

pub(crate) fn routes(routes: &mut web::ServiceConfig) {
    routes.service(web::resource("/sparql").get(sparql).head(sparql).post(sparql));
    routes.service(web::resource("/cypher").get(cypher).post(cypher));
    graph_store::routes(routes);
}

/// Adds a POST's body to the parameters of its address: a form, or the value of the parameter that its type names.
async fn parameters(
    request: &HttpRequest,
    payload: web::Payload,
    types: &[(&str, &str)],
) -> Result<Parameters, ApiError> {
    let mut parameters = Parameters::parse(request.query_string().as_bytes())?;
    if request.method() == Method::POST {
        let (body, given) = (body(payload).await?, request.content_type().to_ascii_lowercase());
        match types.iter().find(|(media_type, _)| *media_type == given) {
            Some((_, name)) => parameters.0.push(((*name).to_owned(), text(&body)?)),
            None if given == "application/x-www-form-urlencoded" => parameters.0.extend(Parameters::parse(&body)?.0),
            None => {
                let known = types.iter().map(|(media_type, _)| *media_type).collect::<Vec<_>>().join(", ");
                return Err(unsupported_type(&format!("{known} or a form")));
            }
        }
    }
    Ok(parameters)
}

fn dataset(parameters: &Parameters, default: &str, named: &str) -> Result<Option<QueryDataset>, ApiError> {
    // Some clients send the parameter empty when they mean none, and rdflib sends its own name for the default graph.
    let is_meant = |iri: &&str| !["", "urn:x-rdflib:default"].contains(iri);
    let iris = |name| parameters.all(name).filter(is_meant).map(query::expand).collect::<Result<Vec<_>, _>>();
    let (default, named) = (iris(default)?, iris(named)?);
    Ok((!default.is_empty() || !named.is_empty()).then_some(QueryDataset { default, named: Some(named) }))
}

async fn sparql(caller: Caller, request: HttpRequest, payload: web::Payload) -> Result<HttpResponse, ApiError> {
    let types = [("application/sparql-query", "query"), ("application/sparql-update", "update")];
    let parameters = parameters(&request, payload, &types).await?;
    match (parameters.one("query")?, parameters.one("update")?) {
        (Some(text), None) => {
            let dataset = dataset(&parameters, "default-graph-uri", "named-graph-uri")?;
            answer(&caller, &request, Request { dataset, ..Request::new(QueryLanguage::Sparql, text) }).await
        }
        (None, Some(text)) if request.method() == Method::POST => {
            let (text, dataset) = (text.to_owned(), dataset(&parameters, "using-graph-uri", "using-named-graph-uri")?);
            let written =
                caller.write(move |workspace, actor| query::update(workspace, actor, &text, dataset.as_ref()));
            Ok(HttpResponse::Ok().json(written.await?))
        }
        (None, Some(_)) => Err(ApiError::invalid("an update must be sent by POST")),
        (None, None) if request.method() != Method::POST => {
            answer(&caller, &request, Request::new(QueryLanguage::Sparql, SERVICE_DESCRIPTION)).await
        }
        _ => Err(ApiError::invalid("send either the parameter `query` or the parameter `update`")),
    }
}

const SERVICE_DESCRIPTION: &str = "
    PREFIX sd: <http://www.w3.org/ns/sparql-service-description#>  PREFIX format: <http://www.w3.org/ns/formats/>
    CONSTRUCT {
        [] a sd:Service ; sd:supportedLanguage sd:SPARQL11Query, sd:SPARQL11Update ;
            sd:resultFormat format:SPARQL_Results_JSON, format:SPARQL_Results_XML, format:SPARQL_Results_CSV,
                format:SPARQL_Results_TSV, format:Turtle, format:N-Triples, format:N-Quads, format:TriG,
                format:RDF_XML, format:JSON-LD
    } WHERE {}";

async fn cypher(caller: Caller, request: HttpRequest, payload: web::Payload) -> Result<HttpResponse, ApiError> {
    #[derive(Deserialize)]
    struct Body {
        #[serde(alias = "statement")]
        query: String,
        parameters: Option<Map<String, Value>>,
    }
    let invalid = |error: serde_json::Error| ApiError::invalid(format!("the JSON is not as expected: {error}"));
    let types = [("application/json", "json"), ("application/x-cypher-query", "query"), ("text/plain", "query")];
    let given = parameters(&request, payload, &types).await?;
    let body = match (given.one("json")?, given.one("query")?) {
        (Some(json), _) => serde_json::from_str(json).map_err(invalid)?,
        (_, Some(query)) => {
            let parameters = given.one("parameters")?.map(serde_json::from_str).transpose().map_err(invalid)?;
            Body { query: query.to_owned(), parameters }
        }
        _ => return Err(ApiError::invalid("send the parameter `query`")),
    };
    let parameters = body.parameters.unwrap_or_default();
    answer(&caller, &request, Request { parameters, ..Request::new(QueryLanguage::Cypher, body.query) }).await
}

async fn answer(caller: &Caller, request: &HttpRequest, query: Request) -> Result<HttpResponse, ApiError> {
    let wanted = Wanted::by(request);
    let reply = caller.read(move |reading| {
        let query = query.prepare(reading)?;
        wanted
            .format(query.gives_graph())
            .map(|format| Reply::of(&query::evaluate(reading, query)?, format))
            .transpose()
    });
    Reply::send(reply.await?)
}
