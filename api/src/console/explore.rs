//! The graph explorer. Its address lists the expanded nodes, so every step can be shared or gone back on.

use actix_web::web;
use askama::Template;
use tailboard_safety::explore::{self, GraphNode, Links, NeighbourFilter, Neighbourhood, NodeKind};
use tailboard_safety::query::{abbreviate, expand};
use tailboard_safety::{Error, Reading, Result};
use tailboard_text::message;

use super::picture::Picture;
use super::ui::{Reply, Ui, field, link, or_problem, page};
use crate::Caller;

const FOUND: usize = 40;
/// The neighbours listed for each property, and for the one property that was asked for.
const LISTED: [usize; 2] = [5, 50];
/// Expanding one more node lets go of the earliest.
const MAX_EXPANDED: usize = 12;

struct Shown {
    /// The node in focus is the last.
    expanded: Vec<String>,
    focus: Neighbourhood,
    skip: usize,
    picture: Picture,
}

/// The address with `iri` expanded and in focus. The order of the others stays, and with it the layout.
fn address(expanded: &[String], iri: &str, more: &[(&str, String)]) -> String {
    let added = (!expanded.iter().any(|known| known == iri)).then_some(iri);
    let nodes: Vec<&str> = expanded.iter().map(String::as_str).chain(added).collect();
    let nodes = nodes[nodes.len().saturating_sub(MAX_EXPANDED)..].iter().map(|node| ("node", abbreviate(node)));
    link("/explore", Vec::from_iter(nodes.chain([("focus", abbreviate(iri))]).chain(more.iter().cloned())))
}

impl Shown {
    fn expanding(&self, iri: &str) -> String {
        address(&self.expanded, iri, &[])
    }

    fn further(&self, links: &Links) -> Option<String> {
        let next = if links.nodes.len() > LISTED[0] { self.skip + links.nodes.len() } else { 0 };
        let more = [("property", abbreviate(&links.property)), ("skip", next.to_string())];
        (self.skip + links.nodes.len() < links.total).then(|| address(&self.expanded, &self.focus.node.id, &more))
    }
}

#[derive(Template)]
#[template(path = "console/explore.html")]
struct ExplorePage {
    ui: Ui,
    words: String,
    found: Option<Vec<GraphNode>>,
    shown: Option<Shown>,
    problem: Option<String>,
}

fn shown(ui: &Ui, reading: &Reading, fields: &[(String, String)]) -> Result<Option<Shown>> {
    let nodes = fields.iter().filter(|(name, _)| name == "node").take(MAX_EXPANDED);
    let mut expanded = nodes.map(|(_, node)| Ok(expand(node)?.into_string())).collect::<Result<Vec<_>>>()?;
    if let Some(code) = field(fields, "code") {
        let typical = reading.ontology.typical_violations.iter().find(|typical| typical.code == code);
        expanded.push(
            typical
                .ok_or_else(|| {
                    Error::NotFound(message!(
                        "没有代码为 {code} 的典型违章",
                        "no typical violation has the code {code}"
                    ))
                })?
                .iri
                .clone(),
        );
    }
    let Some(focus) = field(fields, "focus").or(expanded.last().map(String::as_str)) else { return Ok(None) };
    let property = field(fields, "property").map(str::to_owned);
    let skip = field(fields, "skip").and_then(|skip| skip.parse::<u32>().ok()).unwrap_or(0) as usize;
    let focus = explore::neighbours(
        reading,
        focus,
        &NeighbourFilter { limit: LISTED[usize::from(property.is_some())], property, skip },
    )?;
    let picture = Picture::new(ui, &explore::around(reading, &expanded)?, &expanded, |node| {
        Some(address(&expanded, &node.id, &[]))
    });
    Ok(Some(Shown { expanded, focus, skip, picture }))
}

pub(super) async fn show(caller: Caller, web::Query(fields): web::Query<Vec<(String, String)>>) -> Reply {
    let (ui, words) = (Ui::new(&caller, "/explore"), field(&fields, "q").unwrap_or_default().trim().to_owned());
    let (own, searched) = (ui.clone(), words.clone());
    let read = caller.read(move |reading| {
        let found = (!searched.is_empty()).then(|| explore::search(reading, &searched, FOUND)).transpose()?;
        Ok((found, shown(&own, reading, &fields)?))
    });
    let (read, problem) = or_problem(read.await)?;
    let (found, shown) = read.unwrap_or_default();
    page(&ExplorePage { ui, words, found, shown, problem })
}
