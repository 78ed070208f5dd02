//! Signing in and out, and choosing a password.

use std::time::Instant;

use actix_session::Session;
use actix_web::http::{StatusCode, header};
use actix_web::{HttpRequest, HttpResponse, web};
use askama::Template;
use serde::Deserialize;
use tailboard_safety::accounts::{self, MIN_PASSWORD_CHARS, secret};
use tailboard_text::{Language, message};

use crate::app::{CONTENT_POLICY, State};
use crate::{ApiError, Caller, console, language};

pub(crate) const PATH: &str = "/sign-in";

pub(crate) fn routes(routes: &mut web::ServiceConfig) {
    routes
        .service(web::resource("/sign-in").get(show).post(sign_in))
        .service(web::resource("/sign-out").post(sign_out))
        .service(web::resource("/password").get(show_password).post(set_password));
}

/// The sign-in page or the password page. It carries its own style, as nothing else is served before signing in.
#[derive(Default, Template)]
#[template(path = "sign_in.html")]
struct Page {
    language: Language,
    nonce: String,
    problem: Option<String>,
    next: String,
    /// Set on the password page.
    account: Option<accounts::Account>,
    csrf: String,
    /// The code of the sign-in link that led to the password page.
    code: Option<String>,
}

impl Page {
    fn say<'a>(&self, chinese: &'a str, english: &'a str) -> &'a str {
        self.language.pick(chinese, english)
    }

    fn shortest_password(&self) -> usize {
        MIN_PASSWORD_CHARS
    }

    fn respond(mut self, status: StatusCode) -> Result<HttpResponse, ApiError> {
        self.nonce = secret();
        let policy = CONTENT_POLICY.replace("style-src 'self'", &format!("style-src 'nonce-{}'", self.nonce));
        let mut response = HttpResponse::build(status);
        response.insert_header((header::CONTENT_SECURITY_POLICY, policy)).insert_header(header::ContentType::html());
        Ok(response.body(self.render().map_err(ApiError::internal)?))
    }

    fn refuse(self, status: StatusCode, chinese: &str, english: &str) -> Result<HttpResponse, ApiError> {
        Self { problem: Some(self.say(chinese, english).to_owned()), ..self }.respond(status)
    }

    /// The password page of the account that a link's code invites, if the link works.
    async fn inviting(self, state: &State, code: String) -> Result<Self, ApiError> {
        let (workspace, now, sent) = (state.workspace.clone(), state.options.clock.now(), code.clone());
        let account = state.sign_ins.run(move || Ok(accounts::invited_account(&workspace, &sent, now)?)).await?;
        Ok(Self { code: account.is_some().then_some(code), account, ..self })
    }

    fn refuse_link(self) -> Result<HttpResponse, ApiError> {
        Self { account: None, code: None, ..self }.refuse(
            StatusCode::UNAUTHORIZED,
            "此链接已用过或已过期。请用密码登录，或向管理员索取新链接。",
            "This link has been used or has lapsed. Sign in with your password, or ask an admin for a new link.",
        )
    }

    fn refuse_differing_passwords(self) -> Result<HttpResponse, ApiError> {
        self.refuse(StatusCode::BAD_REQUEST, "两次输入的新密码不一致。", "The two new passwords differ.")
    }

    fn ask_to_wait(self, wait: std::time::Duration) -> Result<HttpResponse, ApiError> {
        let seconds = wait.as_secs() + 1;
        let mut response = self.refuse(
            StatusCode::TOO_MANY_REQUESTS,
            &format!("尝试次数过多，请 {seconds} 秒后再试。"),
            &format!("Too many attempts. Try again in {seconds} seconds."),
        )?;
        response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
        Ok(response)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    code: Option<String>,
    next: String,
    name: String,
    password: String,
    new: String,
    again: String,
}

pub(crate) fn redirect(to: &str) -> HttpResponse {
    HttpResponse::SeeOther().insert_header((header::LOCATION, to)).finish()
}

pub(crate) fn redirect_to_page(next: &str) -> HttpResponse {
    redirect(&format!("{PATH}?{}", serde_urlencoded::to_string([("next", next)]).unwrap_or_default()))
}

/// `next` if it is a path on this server, so that no link can lead on from the sign-in page to another site.
pub(crate) fn local(next: &str) -> &str {
    let plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}

async fn show(
    state: web::Data<State>,
    request: HttpRequest,
    web::Query(fields): web::Query<Fields>,
) -> Result<HttpResponse, ApiError> {
    let page = Page { language: language::chosen(&state, &request), next: fields.next, ..Page::default() };
    let Some(code) = fields.code else { return page.respond(StatusCode::OK) };
    // Chat programs fetch a link to preview it, so only the page's button spends it.
    let page = page.inviting(&state, code).await?;
    if page.account.is_some() { page.respond(StatusCode::OK) } else { page.refuse_link() }
}

/// Sets the password of a link's account, and signs in to it.
async fn redeem_link(
    state: &State,
    session: &Session,
    page: Page,
    Fields { new, again, .. }: Fields,
) -> Result<HttpResponse, ApiError> {
    let Some(code) = page.code.clone() else { return page.refuse_link() };
    if new != again {
        return page.refuse_differing_passwords();
    }
    let (workspace, now) = (state.workspace.clone(), state.options.clock.now());
    match state.sign_ins.run(move || Ok(accounts::redeem_link(&workspace, &code, &new, now)?)).await {
        Ok(Some(credential)) => {
            state.sessions.begin(session, credential)?;
            Ok(redirect("/"))
        }
        Ok(None) => page.refuse_link(),
        Err(error) => Page { problem: Some(error.message), ..page }.respond(error.status),
    }
}

async fn sign_in(
    state: web::Data<State>,
    request: HttpRequest,
    session: Session,
    web::Form(mut fields): web::Form<Fields>,
) -> Result<HttpResponse, ApiError> {
    let page = Page { language: language::chosen(&state, &request), next: fields.next.clone(), ..Page::default() };
    if let Some(code) = fields.code.take() {
        return redeem_link(&state, &session, page.inviting(&state, code).await?, fields).await;
    }
    let Fields { name, password, .. } = fields;
    let address = state.client_address(&request);
    if let Err(wait) = state.throttle.attempt(&name, address, Instant::now()) {
        return page.ask_to_wait(wait);
    }
    let (workspace, claimed, now) = (state.workspace.clone(), name.clone(), state.options.clock.now());
    let Some(credential) =
        state.sign_ins.run(move || Ok(accounts::sign_in(&workspace, &claimed, &password, now)?)).await?
    else {
        return page.refuse(StatusCode::UNAUTHORIZED, "账号或密码不对。", "The name or the password is wrong.");
    };
    // A token passes under any name, and must not clear that name's failures.
    state.throttle.succeeded(if credential.is_token() { "" } else { &name }, address);
    state.sessions.begin(&session, credential)?;
    let mut response = redirect(local(&page.next));
    // The console goes on in the language that was chosen on the sign-in page.
    if page.language != state.workspace.language() || request.cookie("language").is_some() {
        response.add_cookie(&console::language_cookie(page.language)).map_err(ApiError::internal)?;
    }
    Ok(response)
}

async fn sign_out(caller: Caller, session: Session) -> HttpResponse {
    caller.state.sessions.end(&session);
    redirect(PATH)
}

async fn password_page(caller: &Caller, session: &Session) -> Result<Page, ApiError> {
    // Only a browser that signed in as the account may set its password; a token never can.
    let signed_in = caller.state.sessions.current(session);
    let in_person = signed_in.is_some_and(|held| held.csrf == caller.csrf && !held.credential.is_token());
    let account = caller.read(accounts::own_account).await?.filter(|_| in_person);
    let account = account.ok_or_else(|| ApiError::forbidden(message!("令牌没有密码", "a token has no password")))?;
    Ok(Page { language: caller.language, account: Some(account), csrf: caller.csrf.clone(), ..Page::default() })
}

async fn show_password(caller: Caller, session: Session) -> Result<HttpResponse, ApiError> {
    password_page(&caller, &session).await?.respond(StatusCode::OK)
}

async fn set_password(
    caller: Caller,
    request: HttpRequest,
    session: Session,
    web::Form(Fields { password, new, again, .. }): web::Form<Fields>,
) -> Result<HttpResponse, ApiError> {
    let (page, state) = (password_page(&caller, &session).await?, &caller.state);
    if new != again {
        return page.refuse_differing_passwords();
    }
    let address = state.client_address(&request);
    if let Err(wait) = state.throttle.attempt(&caller.actor.name, address, Instant::now()) {
        return page.ask_to_wait(wait);
    }
    let (workspace, actor) = (state.workspace.clone(), caller.actor.clone());
    match state.sign_ins.run(move || Ok(accounts::set_password(&workspace, &actor, &password, &new)?)).await {
        Ok(credential) => {
            state.throttle.succeeded(&caller.actor.name, address);
            state.sessions.begin(&session, credential)?;
            Ok(redirect("/"))
        }
        Err(error) if error.status == StatusCode::FORBIDDEN => {
            page.refuse(error.status, "当前密码不对。", "The present password is wrong.")
        }
        Err(error) => Page { problem: Some(error.message), ..page }.respond(error.status),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_local_paths_are_followed() {
        assert_eq!(super::local("/plan?sort=level"), "/plan?sort=level");
        for next in ["", "//other.example", "/\\other.example", "https://other.example", "/\t/other.example", "/a\r\nb"]
        {
            assert_eq!(super::local(next), "/", "{next:?}");
        }
    }
}
