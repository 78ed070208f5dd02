//! Accounts and tokens, for admins.

use actix_web::{HttpRequest, web};
use askama::Template;
use serde::Deserialize;
use tailboard_safety::accounts::{self, Account, Invitation, NewToken, Token, TokenRequest};
use tailboard_safety::{Actor, Error, Result, Role, Workspace};
use tailboard_text::message;

use super::ui::{Reply, Ui, filled, or_problem, page, see_other};
use crate::Caller;

const ROLES: [Role; 3] = [Role::Reader, Role::Editor, Role::Admin];

/// What is shown once, and never again.
enum Secret {
    Link(Invitation),
    Token(NewToken),
}

#[derive(Template)]
#[template(path = "console/accounts.html")]
struct AccountsPage {
    ui: Ui,
    accounts: Vec<Account>,
    tokens: Vec<Token>,
    secret: Option<Secret>,
    /// The server's address, as this browser reached it.
    origin: String,
    problem: Option<String>,
}

async fn present(caller: &Caller, request: &HttpRequest, secret: Option<Secret>, problem: Option<String>) -> Reply {
    let (accounts, tokens) =
        caller.read(|reading| Ok((accounts::accounts(reading)?, accounts::tokens(reading)?))).await?;
    let origin = caller.state.origin(request);
    page(&AccountsPage { ui: Ui::new(caller, "/accounts"), accounts, tokens, secret, origin, problem })
}

pub(super) async fn list(caller: Caller, request: HttpRequest) -> Reply {
    present(&caller, &request, None, None).await
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(super) enum Change {
    Create { name: String, role: Role },
    SetRole { name: String, role: Role },
    Disable { name: String },
    Enable { name: String },
    Reset { name: String },
    CreateToken { name: String, role: Role, days: String },
    RevokeToken { id: String },
}

impl Change {
    fn apply(self, workspace: &Workspace, actor: &Actor) -> Result<Option<Secret>> {
        let update = |name: String, role, disabled| {
            accounts::update_account(workspace, actor, &name, role, disabled).map(|_| None)
        };
        match self {
            Self::Create { name, role } => {
                Ok(Some(Secret::Link(accounts::create_account(workspace, actor, name.trim(), role)?)))
            }
            Self::Reset { name } => Ok(Some(Secret::Link(accounts::reset_account(workspace, actor, &name)?))),
            Self::SetRole { name, role } => update(name, Some(role), None),
            Self::Disable { name } => update(name, None, Some(true)),
            Self::Enable { name } => update(name, None, Some(false)),
            Self::CreateToken { name, role, days } => {
                let days = filled(&days).map(|days| days.parse()).transpose();
                let days = days.map_err(|_| {
                    Error::Invalid(message!("令牌的有效天数须是整数", "a token's days are a whole number"))
                })?;
                let request = TokenRequest { role, name: filled(&name), account: None, days };
                Ok(Some(Secret::Token(accounts::create_token(workspace, actor, request)?)))
            }
            Self::RevokeToken { id } => accounts::revoke_token(workspace, actor, &id).map(|_| None),
        }
    }
}

pub(super) async fn change(caller: Caller, request: HttpRequest, web::Form(change): web::Form<Change>) -> Reply {
    let (secret, problem) = or_problem(caller.write(|workspace, actor| change.apply(workspace, actor)).await)?;
    match (secret.flatten(), problem) {
        (None, None) => see_other("/accounts"),
        (secret, problem) => present(&caller, &request, secret, problem).await,
    }
}
