//! Correcting a violation's typical violations, and adopting the behaviours that none covers.

use actix_web::web;
use askama::Template;
use serde::Deserialize;
use tailboard_safety::Reading;
use tailboard_safety::profile::{BehaviourMatch, behaviours_of};
use tailboard_safety::records::{Record, Verdict};
use tailboard_safety::review::{self, NewTypical, TypicalDecision, UncoveredBehaviour};
use tailboard_text::Span;

use super::ui::{Reply, Ui, filled, link, page, see_other};
use crate::Caller;

const LISTED: usize = 30;

#[derive(Template)]
#[template(path = "console/violation.html")]
struct ViolationPage {
    ui: Ui,
    record: Record,
    behaviours: Vec<BehaviourMatch>,
    /// The code and name of every typical violation.
    choices: Vec<(String, String)>,
}

impl ViolationPage {
    fn words(&self, found: &BehaviourMatch) -> &str {
        found.start.zip(found.end).map_or("", |(start, end)| Span::new(start, end).slice(&self.record.text))
    }
}

#[derive(Deserialize)]
pub(super) struct Which {
    id: String,
}

pub(super) async fn show(caller: Caller, web::Query(Which { id }): web::Query<Which>) -> Reply {
    let ui = Ui::new(&caller, "/review");
    let read = move |reading: &Reading| {
        let all = reading.ontology.typical_violations.iter();
        let choices =
            all.map(|typical| (typical.code.clone(), typical.label.get(reading.language).to_owned())).collect();
        Ok(ViolationPage { ui, record: reading.record(&id)?, behaviours: behaviours_of(reading, &id)?, choices })
    };
    page(&caller.read(read).await?)
}

#[derive(Deserialize)]
pub(super) struct Decided {
    id: String,
    typical: String,
    verdict: Verdict,
    start: Option<usize>,
    end: Option<usize>,
}

pub(super) async fn decide(caller: Caller, web::Form(form): web::Form<Decided>) -> Reply {
    let Decided { id, typical, verdict, start, end } = form;
    let (back, decision) = (link("/violation", [("id", &id)]), TypicalDecision { typical, verdict, start, end });
    caller.write(move |workspace, actor| review::decide_typical(workspace, actor, &id, &[decision])).await?;
    see_other(&back)
}

#[derive(Template)]
#[template(path = "console/uncovered.html")]
struct UncoveredPage {
    ui: Ui,
    offers: Vec<UncoveredBehaviour>,
    /// The code and name of every cause.
    causes: Vec<(String, String)>,
}

pub(super) async fn uncovered(caller: Caller) -> Reply {
    let ui = Ui::new(&caller, "/review");
    let read = move |reading: &Reading| {
        let leaves = reading.ontology.taxonomy.leaves();
        let causes = leaves.map(|leaf| (leaf.code.clone(), leaf.label.get(reading.language).to_owned())).collect();
        Ok(UncoveredPage { ui, offers: review::uncovered(reading, LISTED)?, causes })
    };
    page(&caller.read(read).await?)
}

#[derive(Deserialize)]
pub(super) struct Adoption {
    id: String,
    name: String,
    control: String,
    cause: String,
}

pub(super) async fn adopt(
    caller: Caller,
    web::Form(Adoption { id, name, control, cause }): web::Form<Adoption>,
) -> Reply {
    let new = NewTypical { behaviour: id, name: filled(&name), control, causes: Vec::from_iter(filled(&cause)) };
    caller.write(move |workspace, actor| review::adopt(workspace, actor, &new)).await?;
    see_other("/review/uncovered")
}
