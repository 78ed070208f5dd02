//! From a password, a link or a token to an actor.

use std::sync::LazyLock;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tailboard_text::message;

use super::{Invitation, Stored, fingerprint, secret, tokens};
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

/// Who a credential stands for now, if anyone.
pub fn authenticate(workspace: &Workspace, credential: &Credential) -> Result<Option<Actor>> {
    let snapshot = workspace.store().snapshot()?;
    match &credential.0 {
        Proof::Token { hash } => tokens::actor(&snapshot, hash),
        Proof::Account { name, epoch } => {
            let account = Stored::find(&snapshot, name)?.filter(|held| !held.disabled && held.epoch == *epoch);
            Ok(account.map(|account| Actor::new(account.name, account.role)))
        }
    }
}

/// Checks a name and a password. As with Basic authentication, a token passes as the password of any name.
pub fn sign_in(workspace: &Workspace, name: &str, password: &str) -> Result<Option<Credential>> {
    let token = Credential::token(password);
    if authenticate(workspace, &token)?.is_some() {
        return Ok(Some(token));
    }
    let account = Stored::find(&workspace.store().snapshot()?, name)?.filter(|account| !account.disabled);
    let right = verify(password, account.as_ref().and_then(|account| account.password.as_deref()));
    Ok(account.filter(|_| right).map(Credential::from))
}

/// Uses up the code of a sign-in link.
pub fn redeem_link(workspace: &Workspace, code: &str) -> Result<Option<Credential>> {
    let (hash, now) = (fingerprint(code), Timestamp::now());
    let invited = |account: &Stored| account.link.as_ref().is_some_and(|(held, until)| *held == hash && now < *until);
    // Looked up first without the write lock, which a wrong code must not be able to take.
    let Some(account) = Stored::all(&workspace.store().snapshot()?)?.into_iter().find(invited) else { return Ok(None) };
    workspace.commit(&on_own_account(&account.name), "sign in by a link", |edit| {
        let Some(account) = Stored::find(&edit.before.snapshot, &account.name)?.filter(invited) else {
            return Ok(None);
        };
        let account = Stored { link: None, ..account };
        account.save(edit);
        Ok(Some(account.into()))
    })
}

/// Sets the actor's own password, given the present one if there is any. Every earlier session of the account ends.
pub fn set_password(workspace: &Workspace, actor: &Actor, present: &str, new: &str) -> Result<Credential> {
    if new.chars().count() < MIN_PASSWORD_CHARS {
        return Err(Error::Invalid(message!(
            "密码至少要 {MIN_PASSWORD_CHARS} 个字符",
            "a password needs at least {MIN_PASSWORD_CHARS} characters"
        )));
    }
    let seen = Stored::get(&workspace.store().snapshot()?, &actor.name)?;
    // Or a token with few rights could take over the account that it belongs to.
    actor.require(seen.role)?;
    if seen.password.is_some() && !verify(present, seen.password.as_deref()) {
        return Err(Error::Forbidden("the present password is wrong".into()));
    }
    let password = Some(hash(new));
    workspace.commit(&on_own_account(&actor.name), "set a password", |edit| {
        let account = Stored::get(&edit.before.snapshot, &actor.name)?;
        if account.epoch != seen.epoch {
            return Err(Error::Conflict(message!(
                "账号刚被修改过，请重新登录",
                "the account was changed meanwhile; sign in again"
            )));
        }
        let account = Stored { password, link: None, epoch: secret(), ..account };
        account.save(edit);
        Ok(account.into())
    })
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
