//! The console: pages rendered on the server from `templates/console/`, with the style and script of `static/`.
//!
//! A page calls use cases and lays out what they return. It decides nothing about safety itself.

mod accidents;
mod accounts;
mod ask;
mod assets;
mod briefing;
mod charts;
mod check;
mod clauses;
mod explore;
mod import_report;
mod imports;
mod inspect;
mod job_form;
mod marks;
mod overrulings;
mod picture;
mod plan;
mod profile;
mod query;
mod records;
mod review;
mod sheet_file;
mod table;
mod tasks;
mod taxonomy;
mod ui;
mod upload;
mod violations;

use actix_web::web;
pub(crate) use ask::PARAMETER;
pub(crate) use ui::{error_pages, language_cookie, link};
pub(crate) use upload::{MAX_FORM_BYTES, MAX_UPLOAD_MIB};

pub(crate) fn routes(routes: &mut web::ServiceConfig) {
    routes
        .service(web::resource("/static/{version}/{name}").get(assets::serve))
        .service(web::resource("/language").post(ui::choose_language))
        .service(web::resource("/").app_data(upload::long_form()).get(briefing::show).post(briefing::show_posted))
        .service(web::resource("/briefings").app_data(upload::long_form()).get(briefing::list).post(briefing::issue))
        .service(web::resource("/briefings/{id}").get(briefing::issued).post(briefing::void))
        .service(web::resource("/jobs/{id}/precedent").post(briefing::make_precedent))
        .service(web::resource("/plan").app_data(upload::files()).get(plan::start_page).post(plan::start))
        .service(web::resource("/plan/{task}").get(plan::show))
        .service(web::resource("/plan/{task}/download").get(plan::download))
        .service(web::resource("/plans/{id}").get(plan::show_stored))
        .service(web::resource("/plans/{id}/download").get(plan::download_stored))
        .service(web::resource("/plans/{id}/remove").post(plan::remove))
        .service(
            web::resource("/overrulings")
                .app_data(upload::long_form())
                .get(overrulings::list)
                .post(overrulings::overrule),
        )
        .service(web::resource("/overrulings/{id}").post(overrulings::review))
        .service(web::resource("/sheet").app_data(upload::long_form()).post(sheet_file::of_job))
        .service(web::resource("/briefings/{id}/sheet").get(sheet_file::of_issued))
        .service(web::resource("/check").app_data(upload::files()).get(check::start_page).post(check::show))
        .service(web::resource("/clauses").get(clauses::show))
        .service(web::resource("/profile").get(profile::show))
        .service(web::resource("/profile/records").get(profile::records))
        .service(web::resource("/profile/export").get(profile::export))
        .service(web::resource("/bulletin").get(profile::bulletin))
        .service(web::resource("/bulletin/word").get(profile::bulletin_for_word))
        .service(web::resource("/inspect").get(inspect::show))
        .service(web::resource("/query").app_data(upload::long_form()).get(query::show).post(query::run))
        .service(web::resource("/query/schema").get(query::schema))
        .service(web::resource("/ask").get(ask::show))
        .service(web::resource("/record").get(records::show))
        .service(web::resource("/accidents").app_data(upload::files()).get(accidents::list).post(accidents::analyse))
        .service(web::resource("/analyses/{task}").get(accidents::analysed))
        .service(web::resource("/accident").get(accidents::show).post(accidents::decide))
        .service(web::resource("/review").get(review::show).post(review::decide))
        .service(web::resource("/review/uncovered").get(violations::uncovered).post(violations::adopt))
        .service(web::resource("/violation").get(violations::show).post(violations::decide))
        .service(web::resource("/review/merges").post(review::find_merges))
        .service(web::resource("/review/merges/{task}").get(review::found_merges))
        .service(web::resource("/imports").app_data(upload::files()).get(imports::list).post(imports::start))
        .service(web::resource("/imports/{task}").get(import_report::show))
        .service(web::resource("/imports/{task}/rejected").get(import_report::rejected))
        .service(web::resource("/undo").get(imports::list).post(imports::undo))
        .service(web::resource("/taxonomy").get(taxonomy::show))
        .service(web::resource("/taxonomy/export").get(taxonomy::export))
        .service(web::resource("/explore").get(explore::show))
        .service(web::resource("/accounts").get(accounts::list).post(accounts::change))
        .service(web::resource("/tasks/{task}/cancel").post(tasks::cancel));
}
