//! Named accounts, their passwords and one-time sign-in links, and tokens for programs.
//!
//! All of it lives in side tables, out of every query's reach, and no secret is stored but as a hash.

mod sign_in;
mod tokens;

use async_graphql::SimpleObject;
use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use sign_in::{
    Credential, MIN_PASSWORD_CHARS, authenticate, first_link, invited_account, redeem_link, set_password, sign_in,
};
use tailboard_kg::Snapshot;
use tailboard_text::{fold, message};
pub use tokens::{NewToken, Token, TokenRequest, create_token, revoke_token, tokens};

use crate::calendar::instant;
use crate::commit::Edit;
use crate::{Actor, Error, Reading, Result, Role, Workspace};

const TABLE: &str = "accounts";
const LINK_LIFE: SignedDuration = SignedDuration::from_hours(24);
const MAX_NAME_CHARS: usize = 64;

/// A person who may sign in.
#[derive(Clone, Debug, PartialEq, Serialize, SimpleObject)]
pub struct Account {
    pub name: String,
    pub role: Role,
    pub disabled: bool,
    /// False until its owner has followed the sign-in link and chosen one.
    pub has_password: bool,
    /// As an RFC 3339 instant.
    pub created: String,
}

/// An account with the link by which its owner chooses a password.
#[derive(Clone, Debug, Serialize, SimpleObject)]
pub struct Invitation {
    pub account: Account,
    /// The link's path on this server. It is shown only now, and works for 24 hours.
    pub link: String,
}

#[derive(Clone, Deserialize, Serialize)]
struct Stored {
    name: String,
    role: Role,
    disabled: bool,
    created: Timestamp,
    /// Argon2id, as a PHC string.
    password: Option<String>,
    /// The hash of a one-time code, and when it lapses.
    link: Option<(String, Timestamp)>,
    /// Sessions carry this, so changing it ends them all.
    epoch: String,
}

impl Stored {
    fn new(name: &str, role: Role) -> Self {
        let (name, created) = (name.to_owned(), Timestamp::now());
        Self { name, role, disabled: false, created, password: None, link: None, epoch: secret() }
    }

    fn find(snapshot: &Snapshot, name: &str) -> Result<Option<Self>> {
        snapshot.get(TABLE, fold(name.trim()).as_bytes())?.map(|bytes| decode(&bytes)).transpose()
    }

    fn get(snapshot: &Snapshot, name: &str) -> Result<Self> {
        Self::find(snapshot, name)?
            .ok_or_else(|| Error::NotFound(message!("没有账号 {name}", "there is no account {name}")))
    }

    fn all(snapshot: &Snapshot) -> Result<Vec<Self>> {
        snapshot.scan(TABLE, b"")?.iter().map(|(_, bytes)| decode(bytes)).collect()
    }

    fn save(&self, edit: &mut Edit<'_>) {
        edit.put(TABLE, fold(&self.name).as_bytes(), &encode(self));
    }

    /// Saves the account with a new link in place of any earlier one.
    fn invite(mut self, edit: &mut Edit<'_>) -> Invitation {
        let code = secret();
        self.link = Some((fingerprint(&code), Timestamp::now() + LINK_LIFE));
        self.save(edit);
        Invitation { account: self.shown(), link: format!("/sign-in?code={code}") }
    }

    fn shown(&self) -> Account {
        Account {
            name: self.name.clone(),
            role: self.role,
            disabled: self.disabled,
            has_password: self.password.is_some(),
            created: instant(self.created),
        }
    }
}

/// Every account, by name.
pub fn accounts(reading: &Reading) -> Result<Vec<Account>> {
    reading.actor.require(Role::Admin)?;
    Ok(Stored::all(&reading.snapshot)?.iter().map(Stored::shown).collect())
}

/// The actor's own account. A token or the command line may have none.
pub fn own_account(reading: &Reading) -> Result<Option<Account>> {
    Ok(Stored::find(&reading.snapshot, &reading.actor.name)?.as_ref().map(Stored::shown))
}

/// Eight digits that tell this workspace's accounts from another's. They come from the nanosecond at which the first
/// account was made, which never changes, as no account is ever deleted.
pub fn realm(workspace: &Workspace) -> Result<String> {
    let first = Stored::all(&workspace.store().snapshot()?)?.iter().map(|account| account.created).min();
    Ok(fingerprint(&first.map(|at| at.to_string()).unwrap_or_default())[..8].to_owned())
}

/// Makes an account. Its owner chooses the password, so no admin ever knows it.
pub fn create_account(workspace: &Workspace, actor: &Actor, name: &str, role: Role) -> Result<Invitation> {
    actor.require(Role::Admin)?;
    let name = checked_name(name)?;
    workspace.commit(actor, &format!("create the account {name}"), |edit| {
        if let Some(held) = Stored::find(&edit.before.snapshot, name)? {
            return Err(Error::Conflict(message!("账号 {} 已经存在", "the account {} already exists", held.name)));
        }
        Ok(Stored::new(name, role).invite(edit))
    })
}

/// Changes an account's role, or disables or enables it. Disabling ends its sessions, link and tokens for good.
pub fn update_account(
    workspace: &Workspace,
    actor: &Actor,
    name: &str,
    role: Option<Role>,
    disabled: Option<bool>,
) -> Result<Account> {
    actor.require(Role::Admin)?;
    workspace.commit(actor, &format!("change the account {name}"), |edit| {
        let mut account = Stored::get(&edit.before.snapshot, name)?;
        account.role = role.unwrap_or(account.role);
        account.disabled = disabled.unwrap_or(account.disabled);
        if actor.is_same_person(&account.name) && (account.disabled || account.role < Role::Admin) {
            return Err(Error::Conflict(message!(
                "不能停用自己的账号或降低自己的权限，请另一位管理员操作",
                "you cannot disable or demote your own account; ask another admin"
            )));
        }
        if account.disabled {
            (account.epoch, account.link) = (secret(), None);
            tokens::revoke_all_of(edit, &account.name)?;
        }
        account.save(edit);
        Ok(account.shown())
    })
}

/// Drops an account's password, sessions and tokens, and gives a new sign-in link.
pub fn reset_account(workspace: &Workspace, actor: &Actor, name: &str) -> Result<Invitation> {
    actor.require(Role::Admin)?;
    workspace.commit(actor, &format!("reset the account {name}"), |edit| {
        let account = Stored::get(&edit.before.snapshot, name)?;
        if account.disabled {
            return Err(Error::Conflict(message!(
                "账号 {} 已停用，请先启用",
                "the account {} is disabled; enable it first",
                account.name
            )));
        }
        tokens::revoke_all_of(edit, &account.name)?;
        Ok(Stored { password: None, epoch: secret(), ..account }.invite(edit))
    })
}

/// Names have no colon or slash, so none can pass for a token's (`li/token:…`) or the command line's (`local:…`).
fn checked_name(name: &str) -> Result<&str> {
    let name = name.trim();
    let allowed = |c: char| c.is_alphanumeric() || "._-@".contains(c);
    if (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && name.chars().all(allowed) {
        return Ok(name);
    }
    Err(Error::Invalid(message!(
        "账号名是 1 到 {MAX_NAME_CHARS} 个汉字、字母或数字，可以含 . _ - @",
        "a name is 1 to {MAX_NAME_CHARS} letters or digits, and may hold . _ - @"
    )))
}

/// 256 random bits in hexadecimal.
pub fn secret() -> String {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    blake3::Hash::from(bytes).to_hex().to_string()
}

/// What is stored for a secret of ours. It is too long to guess, so a fast hash is enough.
fn fingerprint(secret: &str) -> String {
    blake3::hash(secret.as_bytes()).to_hex().to_string()
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("plain fields")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|_| Error::Damaged("an account or token cannot be read".into()))
}

#[cfg(test)]
mod tests;
