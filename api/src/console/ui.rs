//! What every page shares: who is looking and in which language, links, and how a page or a failure is sent.

use actix_web::body::{BoxBody, MessageBody};
use actix_web::cookie::time::Duration;
use actix_web::cookie::{Cookie, SameSite};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::{Method, StatusCode, header};
use actix_web::middleware::Next;
use actix_web::{HttpMessage, HttpResponse, web};
use askama::Template;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use tailboard_ingest::export::{Sheet, to_xlsx};
use tailboard_safety::accounts::secret;
use tailboard_safety::calendar;
use tailboard_safety::records::{Quote, RecordKind};
use tailboard_safety::{Actor, Error, Role};
use tailboard_text::{Language, message};

use crate::{ApiError, Caller, guard, sign_in};

/// What a handler gives back.
pub(super) type Reply = Result<HttpResponse, ApiError>;

/// The colours of severity in the style sheet, from `severity-1`, the most severe.
const SEVERITIES: usize = 5;

/// The field `ui` of every template.
#[derive(Clone)]
pub(super) struct Ui {
    pub language: Language,
    pub csrf: String,
    /// Tells this page's forms from those of any other visit, so that each is acted on once. Empty without a session.
    pub once: String,
    pub actor: Actor,
    /// The path of the page's entry in the menu.
    pub section: &'static str,
    time_zone: TimeZone,
}

impl Ui {
    pub fn new(caller: &Caller, section: &'static str) -> Self {
        Self {
            language: caller.language,
            csrf: caller.csrf.clone(),
            once: if caller.csrf.is_empty() { String::new() } else { secret() },
            actor: caller.actor.clone(),
            section,
            time_zone: caller.workspace().time_zone(),
        }
    }

    /// The wording in the reader's language.
    pub fn t<'a>(&self, chinese: &'a str, english: &'a str) -> &'a str {
        self.language.pick(chinese, english)
    }

    pub fn zh(&self) -> bool {
        self.language == Language::Chinese
    }

    pub fn is_in(&self, section: &str) -> bool {
        self.section == section
    }

    /// Only for hiding controls: the use cases check rights themselves.
    pub fn edits(&self) -> bool {
        self.actor.role >= Role::Editor
    }

    pub fn administers(&self) -> bool {
        self.actor.role == Role::Admin
    }

    pub fn role(&self, role: &Role) -> &'static str {
        role.label(self.language)
    }

    pub fn kind(&self, kind: &RecordKind) -> &'static str {
        match kind {
            RecordKind::Violation => self.t("检查记录", "Inspection"),
            RecordKind::Job => self.t("作业", "Job"),
            RecordKind::Accident => self.t("事故", "Accident"),
        }
    }

    /// An RFC 3339 instant in the workspace's zone.
    pub fn time(&self, instant: &str) -> String {
        calendar::local_time(instant, &self.time_zone)
    }

    /// The class that colours a level: by its place on the scale, never by its name.
    pub fn severity(&self, scale: &[String], level: &str) -> String {
        let rank = scale.iter().position(|name| name == level);
        format!("severity-{}", rank.map_or(0, |rank| 1 + rank * SEVERITIES / scale.len()))
    }

    /// `part` of `whole`, as a percentage.
    pub fn share(&self, part: &usize, whole: &usize) -> String {
        format!("{:.1}%", 100.0 * *part as f64 / (*whole).max(1) as f64)
    }

    /// The page of the record that holds a quote, with the quote marked.
    pub fn source(&self, quote: &Quote) -> String {
        super::records::link_to(quote)
    }

    /// Where knowledge came from. That is stored as `FILE, row N`, in whichever language it is read later.
    pub fn origin(&self, stored: &str) -> String {
        match stored.rsplit_once(", row ") {
            Some((file, row)) if self.zh() && row.parse::<usize>().is_ok() => format!("{file} 第 {row} 行"),
            _ => stored.to_owned(),
        }
    }

    pub fn asset(&self, name: &str) -> String {
        super::assets::address(name)
    }

    pub fn record(&self, iri: &str) -> String {
        link("/record", [("id", iri)])
    }

    pub fn node(&self, iri: &str) -> String {
        link("/explore", [("node", iri)])
    }

    pub fn briefing(&self, text: &str) -> String {
        link("/", [("text", text)])
    }

    /// The briefing of the stored job with this id.
    pub fn job(&self, id: &str) -> String {
        link("/", [("job", id)])
    }
}

pub(crate) fn link(path: &str, query: impl Serialize) -> String {
    match serde_urlencoded::to_string(query).unwrap_or_default().as_str() {
        "" => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

/// The first value of a name in a query whose names repeat or vary.
pub(super) fn field<'a>(fields: &'a [(String, String)], name: &str) -> Option<&'a str> {
    fields.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
}

/// A form's field, unless it was left empty.
pub(super) fn filled(field: &str) -> Option<String> {
    Some(field.trim().to_owned()).filter(|field| !field.is_empty())
}

/// Splits a use case's result into an answer and a refusal of the input, which a page shows beside its form.
pub(super) fn or_problem<T>(result: Result<T, ApiError>) -> Result<(Option<T>, Option<String>), ApiError> {
    match result {
        Ok(answer) => Ok((Some(answer), None)),
        Err(error) if error.status.is_client_error() && error.status != StatusCode::FORBIDDEN => {
            Ok((None, Some(error.message)))
        }
        Err(error) => Err(error),
    }
}

pub(super) fn page(template: &impl Template) -> Reply {
    Ok(HttpResponse::Ok()
        .insert_header(header::ContentType::html())
        .body(template.render().map_err(ApiError::internal)?))
}

pub(super) fn see_other(to: &str) -> Reply {
    Ok(sign_in::redirect(to))
}

/// `name` is ours, never a user's.
pub(super) fn download(name: &str, media_type: &str, bytes: Vec<u8>) -> Reply {
    Ok(HttpResponse::Ok()
        .content_type(media_type)
        .insert_header(header::ContentDisposition::attachment(name))
        .body(bytes))
}

pub(super) fn workbook(name: &str, sheets: &[Sheet]) -> Reply {
    let media_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
    download(name, media_type, to_xlsx(sheets).map_err(Error::from)?)
}

#[derive(Deserialize)]
pub(super) struct Choice {
    language: Language,
    #[serde(default)]
    next: String,
}

pub(crate) fn language_cookie(language: Language) -> Cookie<'static> {
    let cookie = Cookie::build("language", language.tag()).path("/").same_site(SameSite::Lax).http_only(true);
    cookie.max_age(Duration::days(365)).finish()
}

pub(super) async fn choose_language(web::Form(choice): web::Form<Choice>) -> Reply {
    let mut response = sign_in::redirect(sign_in::local(&choice.next));
    response.add_cookie(&language_cookie(choice.language)).map_err(ApiError::internal)?;
    Ok(response)
}

#[derive(Template)]
#[template(path = "console/error.html")]
struct ErrorPage {
    ui: Ui,
    status: u16,
    message: String,
    /// Whether a form led here, so that going back finds what was typed.
    posted: bool,
}

/// Shows a failure as a page to a browser that asked for one. Programs keep the JSON.
pub(crate) async fn error_pages(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let response = next.call(request).await?.map_into_boxed_body();
    let request = response.request();
    let ui =
        request.extensions().get::<Caller>().filter(|_| guard::wants_page(request)).map(|caller| Ui::new(caller, ""));
    let (Some(ui), Some(error)) = (ui, response.response().error()) else { return Ok(response) };
    let (status, posted) = (response.status(), request.method() == Method::POST);
    let message = match error.as_error::<ApiError>() {
        Some(ours) => ours.message.clone(),
        None if status == StatusCode::PAYLOAD_TOO_LARGE => message!("填写的内容太长", "what was entered is too long"),
        None => message!("地址或表单中有无法读取的内容（{error}）", "{error}"),
    };
    let mut shown = page(&ErrorPage { ui, status: status.as_u16(), message, posted })?;
    *shown.status_mut() = status;
    Ok(response.into_response(shown))
}
