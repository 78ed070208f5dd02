//! A day's planned jobs, in the order in which to visit them.

use actix_web::web;
use askama::Template;
use tailboard_safety::inspect::{self, VisitFilter, VisitPlan};
use tailboard_text::Silent;

use super::ui::{Reply, Ui, field, filled, or_problem, page};
use crate::Caller;

#[derive(Template)]
#[template(path = "console/inspect.html")]
struct InspectPage {
    ui: Ui,
    day: String,
    bureau: String,
    found: Option<VisitPlan>,
    problem: Option<String>,
}

impl InspectPage {
    fn percent(&self, chance: &f64) -> String {
        format!("{:.0}%", 100.0 * chance)
    }
}

pub(super) async fn show(caller: Caller, web::Query(fields): web::Query<Vec<(String, String)>>) -> Reply {
    let [day, bureau] = ["day", "bureau"].map(|name| field(&fields, name).unwrap_or_default().to_owned());
    let filter = VisitFilter { day: filled(&day), until: None, bureau: filled(&bureau) };
    let (found, problem) = or_problem(caller.model(move |reading| inspect::inspect(reading, &filter, &Silent)).await)?;
    let day = found.as_ref().map_or(day, |found| found.day.to_string());
    page(&InspectPage { ui: Ui::new(&caller, "/inspect"), day, bureau, found, problem })
}
