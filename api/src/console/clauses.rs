//! The search of the imported regulations.

use actix_web::web;
use askama::Template;
use tailboard_safety::regulations::{self, CitedClause};

use super::ui::{Reply, Ui, field, or_problem, page};
use crate::Caller;

const LISTED: usize = 10;

#[derive(Template)]
#[template(path = "console/clauses.html")]
struct ClausesPage {
    ui: Ui,
    text: String,
    found: Option<Vec<CitedClause>>,
    problem: Option<String>,
}

pub(super) async fn show(caller: Caller, web::Query(fields): web::Query<Vec<(String, String)>>) -> Reply {
    let text = field(&fields, "q").unwrap_or_default().to_owned();
    let wanted = text.clone();
    let (found, problem) = if text.is_empty() {
        (None, None)
    } else {
        or_problem(caller.read(move |reading| regulations::search(reading, &wanted, LISTED)).await)?
    };
    page(&ClausesPage { ui: Ui::new(&caller, "/clauses"), text, found, problem })
}
