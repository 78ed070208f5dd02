//! Tokens: what programs send in place of a password.

use async_graphql::{InputObject, SimpleObject};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tailboard_kg::Snapshot;
use tailboard_text::{message, messages};

use super::{Stored, checked_name, decode, encode, fingerprint, secret};
use crate::calendar::instant;
use crate::commit::Edit;
use crate::{Actor, Error, Reading, Result, Role, Workspace};

/// Keyed by the token's hash.
const TABLE: &str = "tokens";
const ID_DIGITS: usize = 12;

/// What a token is made from.
#[derive(Clone, Debug, InputObject)]
pub struct TokenRequest {
    pub role: Role,
    /// What it is for, such as the program that will hold it.
    pub name: Option<String>,
    /// The account that it acts as, and never has more rights than.
    pub account: Option<String>,
    /// How long it works. Without this, until it is revoked.
    pub days: Option<u16>,
}

/// A token as the list shows it, without its secret.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Token {
    /// What revokes it.
    pub id: String,
    pub role: Role,
    pub name: Option<String>,
    pub account: Option<String>,
    pub created_by: String,
    /// As an RFC 3339 instant.
    pub created: String,
    /// As an RFC 3339 instant.
    pub expires: Option<String>,
}

/// A token with its secret, which is shown only now.
#[derive(Clone, Debug, Serialize, SimpleObject)]
pub struct NewToken {
    /// Send it as `Authorization: Bearer`, or as the Basic password.
    pub token: String,
    #[serde(flatten)]
    pub details: Token,
}

impl From<Role> for TokenRequest {
    fn from(role: Role) -> Self {
        Self { role, name: None, account: None, days: None }
    }
}

/// Makes a token. Only admins may: a token is an identity, and could confirm its maker's own overruling.
pub fn create_token(workspace: &Workspace, actor: &Actor, request: TokenRequest) -> Result<NewToken> {
    actor.require(Role::Admin)?;
    let name = request.name.as_deref().map(checked_name).transpose()?.map(str::to_owned);
    let token = format!("tb_{}", secret());
    let hash = fingerprint(&token);
    let id = hash[..ID_DIGITS].to_owned();
    workspace.commit(actor, &format!("create the token {id}"), |edit| {
        let account = request.account.map(|name| Stored::get(&edit.before.snapshot, &name)).transpose()?;
        if let Some(account) = account.as_ref().filter(|account| account.role < request.role) {
            return Err(Error::Invalid(message!(
                "账号 {} 只有{}权限",
                "the account {} has only the {} role",
                account.name,
                account.role.label(messages::language())
            )));
        }
        let now = Timestamp::now();
        let details = Token {
            id,
            role: request.role,
            name,
            account: account.map(|account| account.name),
            created_by: actor.name.clone(),
            created: instant(now),
            expires: request.days.map(|days| instant(now + SignedDuration::from_hours(24 * i64::from(days)))),
        };
        edit.put(TABLE, hash.as_bytes(), &encode(&details));
        Ok(NewToken { token, details })
    })
}

/// Every token that has not been revoked, oldest first.
pub fn tokens(reading: &Reading) -> Result<Vec<Token>> {
    reading.actor.require(Role::Admin)?;
    let held = reading.snapshot.scan(TABLE, b"")?;
    let mut tokens = held.iter().map(|(_, bytes)| decode(bytes)).collect::<Result<Vec<Token>>>()?;
    tokens.sort_by(|a, b| a.created.cmp(&b.created));
    Ok(tokens)
}

/// Ends a token, and any session that was opened with it, from the next request on.
pub fn revoke_token(workspace: &Workspace, actor: &Actor, id: &str) -> Result<Token> {
    actor.require(Role::Admin)?;
    workspace.commit(actor, "revoke a token", |edit| {
        let revoked = revoke_where(edit, |token| token.id == id)?.pop();
        revoked.ok_or_else(|| {
            Error::NotFound(message!("没有这个编号的令牌", "no token has that id; `tailboard token list` shows them"))
        })
    })
}

pub(super) fn revoke_all_of(edit: &mut Edit<'_>, account: &str) -> Result<()> {
    revoke_where(edit, |token| token.account.as_deref() == Some(account)).map(drop)
}

fn revoke_where(edit: &mut Edit<'_>, chosen: impl Fn(&Token) -> bool) -> Result<Vec<Token>> {
    let mut revoked = Vec::new();
    for (hash, bytes) in edit.before.snapshot.scan(TABLE, b"")? {
        let token = decode(&bytes)?;
        if chosen(&token) {
            edit.delete(TABLE, &hash);
            revoked.push(token);
        }
    }
    Ok(revoked)
}

/// Who the token with this hash stands for, if it still works.
pub(super) fn actor(snapshot: &Snapshot, hash: &str) -> Result<Option<Actor>> {
    let Some(bytes) = snapshot.get(TABLE, hash.as_bytes())? else { return Ok(None) };
    let token: Token = decode(&bytes)?;
    if token.expires.is_some_and(|at| !at.parse().is_ok_and(|at: Timestamp| at > Timestamp::now())) {
        return Ok(None);
    }
    let Some(account) = token.account else {
        return Ok(Some(Actor::new(format!("token:{}", token.name.unwrap_or(token.id)), token.role)));
    };
    let account = Stored::find(snapshot, &account)?.filter(|account| !account.disabled);
    Ok(account.map(|account| Actor::new(account.name, account.role.min(token.role))))
}
