//! Tokens: what programs send in place of a password.

use async_graphql::{InputObject, SimpleObject};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tailboard_kg::Snapshot;
use tailboard_text::{message, messages};

use super::{Stored, decode, encode, fingerprint, secret};
use crate::calendar::instant;
use crate::commit::Edit;
use crate::{Actor, Error, Reading, Result, Role, Workspace};

/// Keyed by the token's hash.
const TABLE: &str = "tokens";
const ID_DIGITS: usize = 12;
const MAX_PURPOSE_CHARS: usize = 200;

/// What a token is made from.
#[derive(Clone, Debug, InputObject)]
pub struct TokenRequest {
    pub role: Role,
    /// What it is for, in any words up to 200 characters.
    pub name: Option<String>,
    /// The account that it acts for, and never has more rights than. By default, the maker's.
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
    /// The account that it acts for, and ends with. Null if it has none.
    pub account: Option<String>,
    /// The account that made it, with which it ends too. Null for a token from the command line or from the first
    /// release, which confirms no overruling.
    #[serde(default)]
    pub maker: Option<String>,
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

impl Token {
    /// The account that it acts for, then its maker if that is another.
    fn accounts(&self) -> impl Iterator<Item = &str> {
        let other_maker = self.maker.as_ref().filter(|_| self.maker != self.account);
        self.account.iter().chain(other_maker).map(String::as_str)
    }

    fn actor(&self, role: Role) -> Actor {
        let label = format!("token:{}", self.name.as_ref().unwrap_or(&self.id));
        match self.maker {
            Some(_) => Actor::new(self.accounts().chain([label.as_str()]).collect::<Vec<_>>().join("/"), role),
            None => Actor::anonymous(self.account.clone().unwrap_or(label), role),
        }
    }
}

/// Makes a token, which belongs to the admin who makes it. One that a token makes belongs to that token's maker.
pub fn create_token(workspace: &Workspace, actor: &Actor, request: TokenRequest) -> Result<NewToken> {
    actor.require(Role::Admin)?;
    let name = purpose(request.name.as_deref().unwrap_or_default())?;
    let token = format!("tb_{}", secret());
    let hash = fingerprint(&token);
    let id = hash[..ID_DIGITS].to_owned();
    workspace.commit(actor, &format!("create the token {id}"), |edit| {
        let account = request.account.map(|name| Stored::get(&edit.before.snapshot, &name)).transpose()?;
        let maker =
            actor.accounts().last().map(|name| Stored::find(&edit.before.snapshot, name)).transpose()?.flatten();
        let account = account.or_else(|| maker.clone());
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
            maker: maker.map(|maker| maker.name),
            created_by: actor.name.clone(),
            created: instant(now),
            expires: request.days.map(|days| instant(now + SignedDuration::from_hours(24 * i64::from(days)))),
        };
        edit.put(TABLE, hash.as_bytes(), &encode(&details));
        Ok(NewToken { token, details })
    })
}

/// A purpose on one line, since it becomes part of the token's name in logs and on sheets.
fn purpose(text: &str) -> Result<Option<String>> {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    if line.chars().count() > MAX_PURPOSE_CHARS {
        return Err(Error::Invalid(message!(
            "用途最多 {MAX_PURPOSE_CHARS} 个字",
            "a token's purpose has at most {MAX_PURPOSE_CHARS} characters"
        )));
    }
    Ok(Some(line).filter(|line| !line.is_empty()))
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
    revoke_where(edit, |token| token.accounts().any(|own| own == account)).map(drop)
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
pub(super) fn actor(snapshot: &Snapshot, hash: &str, now: Timestamp) -> Result<Option<Actor>> {
    let Some(bytes) = snapshot.get(TABLE, hash.as_bytes())? else { return Ok(None) };
    let token: Token = decode(&bytes)?;
    if token.expires.as_ref().is_some_and(|at| !at.parse().is_ok_and(|at: Timestamp| at > now)) {
        return Ok(None);
    }
    let mut role = token.role;
    for name in token.accounts() {
        let Some(account) = Stored::find(snapshot, name)?.filter(|account| !account.disabled) else { return Ok(None) };
        role = role.min(account.role);
    }
    Ok(Some(token.actor(role)))
}
