//! The check of a ticket's safety measures.

use actix_multipart::form::MultipartForm;
use actix_multipart::form::bytes::Bytes;
use actix_multipart::form::text::Text;
use askama::Template;
use tailboard_ingest::read_document;
use tailboard_safety::Reading;
use tailboard_safety::brief::level_in_words;
use tailboard_safety::check::{self, TicketCheck};
use tailboard_safety::grade::JobRequest;
use tailboard_text::Silent;

use super::ui::{Reply, Ui, or_problem, page};
use super::upload;
use crate::Caller;

#[derive(Template)]
#[template(path = "console/check.html")]
struct CheckPage {
    ui: Ui,
    text: String,
    checked: Option<TicketCheck>,
    problem: Option<String>,
}

impl CheckPage {
    fn level(&self, checked: &TicketCheck) -> String {
        level_in_words(&checked.grade, self.ui.language)
    }
}

#[derive(MultipartForm)]
pub(super) struct Ticket {
    text: Option<Text<String>>,
    /// Takes the place of the text.
    file: Vec<Bytes>,
}

pub(super) async fn start_page(caller: Caller) -> Reply {
    page(&CheckPage { ui: Ui::new(&caller, "/check"), text: String::new(), checked: None, problem: None })
}

pub(super) async fn show(caller: Caller, MultipartForm(form): MultipartForm<Ticket>) -> Reply {
    let (pasted, file) = (upload::text(&form.text).replace("\r\n", "\n"), upload::sources(form.file)?.pop());
    let typed = pasted.clone();
    let read_and_check = move |reading: &Reading| {
        let text = file.as_ref().map_or(Ok(pasted), read_document)?;
        check::check(reading, &JobRequest::new(text), &Silent)
    };
    let (checked, problem) = or_problem(caller.model(read_and_check).await)?;
    let text = checked.as_ref().map_or(typed, |checked| checked.text.clone());
    page(&CheckPage { ui: Ui::new(&caller, "/check"), text, checked, problem })
}
