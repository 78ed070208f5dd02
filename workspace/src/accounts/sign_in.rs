//! From a password, a link or a token to an actor.

use std::sync::LazyLock;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tailboard_kg::Snapshot;
use tailboard_text::message;

use super::{Account, Invitation, Stored, fingerprint, secret, tokens};
use crate::commit::Edit;
use crate::{Actor, Error, Result, Role, Workspace};

/// The shortest password allowed.
pub const MIN_PASSWORD_CHARS: usize = 10;
const FIRST_ACCOUNT: &str = "admin";

/// Proof of a sign-in. It is checked against the store on every use, so a revocation takes effect at once.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Credential(Proof);

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
enum Proof {
    Account { name: String, epoch: String },
    Token { hash: String },
}

impl Credential {
    /// What a client presents as a token. [`authenticate`] tells whether it is one.
    pub fn token(token: &str) -> Self {
        Self(Proof::Token { hash: fingerprint(token.trim()) })
    }

    pub fn is_token(&self) -> bool {
        matches!(self.0, Proof::Token { .. })
    }
}

impl From<Stored> for Credential {
    fn from(account: Stored) -> Self {
        Self(Proof::Account { name: account.name, epoch: account.epoch })
    }
}

/// Who a credential stands for at the time `now`, if anyone.
pub fn authenticate(workspace: &Workspace, credential: &Credential, now: Timestamp) -> Result<Option<Actor>> {
    let snapshot = workspace.store().snapshot()?;
    match &credential.0 {
        Proof::Token { hash } => tokens::actor(&snapshot, hash, now),
        Proof::Account { name, epoch } => {
            let account = Stored::find(&snapshot, name)?.filter(|held| !held.disabled && held.epoch == *epoch);
            Ok(account.map(|account| Actor::new(account.name, account.role)))
        }
    }
}

/// Checks a name and a password. As with Basic authentication, a token passes as the password of any name.
pub fn sign_in(workspace: &Workspace, name: &str, password: &str, now: Timestamp) -> Result<Option<Credential>> {
    let token = Credential::token(password);
    if authenticate(workspace, &token, now)?.is_some() {
        return Ok(Some(token));
    }
    let account = Stored::find(&workspace.store().snapshot()?, name)?.filter(|account| !account.disabled);
    let right = verify(password, account.as_ref().and_then(|account| account.password.as_deref()));
    Ok(account.filter(|_| right).map(Credential::from))
}

/// The account whose sign-in link holds `code`, while that link works. Looking spends nothing.
pub fn invited_account(workspace: &Workspace, code: &str, now: Timestamp) -> Result<Option<Account>> {
    Ok(invited(&workspace.store().snapshot()?, code, now)?.as_ref().map(Stored::shown))
}

fn invited(snapshot: &Snapshot, code: &str, now: Timestamp) -> Result<Option<Stored>> {
    let hash = fingerprint(code);
    let holds = |account: &Stored| account.link.as_ref().is_some_and(|(held, until)| *held == hash && now < *until);
    Ok(Stored::all(snapshot)?.into_iter().find(holds))
}

/// Spends a sign-in link and sets its account's password in one commit, so that the account is never left with neither.
pub fn redeem_link(workspace: &Workspace, code: &str, password: &str, now: Timestamp) -> Result<Option<Credential>> {
    // Looked up first, as a wrong code must cost neither a hash nor the write lock.
    let Some(account) = invited(&workspace.store().snapshot()?, code, now)? else { return Ok(None) };
    require_length(password)?;
    let password = hash(password);
    workspace.commit(&on_own_account(&account.name), "set a password by a link", |edit| {
        let Some(account) = invited(&edit.before.snapshot, code, now)? else { return Ok(None) };
        Ok(Some(save_password(edit, account, password)))
    })
}

/// Changes the actor's own password, given the present one.
pub fn set_password(workspace: &Workspace, actor: &Actor, present: &str, new: &str) -> Result<Credential> {
    require_length(new)?;
    let seen = Stored::get(&workspace.store().snapshot()?, &actor.name)?;
    if !verify(present, seen.password.as_deref()) {
        return Err(Error::Forbidden("the present password is wrong".into()));
    }
    let password = hash(new);
    workspace.commit(&on_own_account(&actor.name), "set a password", |edit| {
        let account = Stored::get(&edit.before.snapshot, &actor.name)?;
        if account.epoch != seen.epoch {
            return Err(Error::Conflict(message!(
                "账号刚被修改过，请重新登录",
                "the account was changed meanwhile; sign in again"
            )));
        }
        Ok(save_password(edit, account, password))
    })
}

/// Every earlier session of the account ends, and so does its link.
fn save_password(edit: &mut Edit<'_>, account: Stored, hashed: String) -> Credential {
    let account = Stored { password: Some(hashed), link: None, epoch: secret(), ..account };
    account.save(edit);
    account.into()
}

fn require_length(password: &str) -> Result<()> {
    if password.chars().count() >= MIN_PASSWORD_CHARS {
        return Ok(());
    }
    Err(Error::Invalid(message!(
        "密码至少要 {MIN_PASSWORD_CHARS} 个字符",
        "a password needs at least {MIN_PASSWORD_CHARS} characters"
    )))
}

/// A link to the account `admin`, for as long as no admin has a password to sign in with.
pub fn first_link(workspace: &Workspace) -> Result<Option<Invitation>> {
    workspace.commit(&Actor::new("serve", Role::Admin), "invite the first admin", |edit| {
        let usable = |account: &Stored| account.role == Role::Admin && !account.disabled;
        if Stored::all(&edit.before.snapshot)?.iter().any(|account| usable(account) && account.password.is_some()) {
            return Ok(None);
        }
        let first = Stored::find(&edit.before.snapshot, FIRST_ACCOUNT)?;
        let first = first.unwrap_or_else(|| Stored::new(FIRST_ACCOUNT, Role::Admin));
        Ok(usable(&first).then(|| first.invite(edit)))
    })
}

/// Readers write nothing but their own password, for which they count as editors.
fn on_own_account(name: &str) -> Actor {
    Actor::new(name, Role::Editor)
}

fn hash(password: &str) -> String {
    Argon2::default().hash_password(password.as_bytes()).expect("default parameters and a random salt").to_string()
}

/// Takes as long without a stored hash as with one, so that the time does not tell which names exist.
fn verify(password: &str, stored: Option<&str>) -> bool {
    static NOBODY: LazyLock<String> = LazyLock::new(|| hash(&secret()));
    let stored = PasswordHash::new(stored.unwrap_or(&NOBODY));
    stored.is_ok_and(|stored| Argon2::default().verify_password(password.as_bytes(), &stored).is_ok())
}
