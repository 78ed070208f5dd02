//! A briefing's sheet, to download as a Word file.

use actix_web::web;
use tailboard_ingest::WORD_MEDIA_TYPE;
use tailboard_safety::{Reading, brief};

use super::briefing::make;
use super::job_form::JobForm;
use super::ui::{Reply, download};
use crate::Caller;

pub(super) async fn of_job(caller: Caller, web::Form(form): web::Form<JobForm>) -> Reply {
    let sheet = make(&caller, &form).await?;
    download(
        "briefing.docx",
        WORD_MEDIA_TYPE,
        brief::to_docx(&sheet.briefing, None, caller.language, &caller.workspace().time_zone())?,
    )
}

pub(super) async fn of_issued(caller: Caller, id: web::Path<u64>) -> Reply {
    let id = id.into_inner();
    let write = move |reading: &Reading| {
        let issued = brief::issued(reading, id)?;
        brief::to_docx(&issued.briefing, Some(&issued), reading.language, &reading.workspace.time_zone())
    };
    download(&format!("briefing-{id}.docx"), WORD_MEDIA_TYPE, caller.read(write).await?)
}
