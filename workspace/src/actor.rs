use std::fmt;
use std::str::FromStr;

use async_graphql::Enum;
use serde::{Deserialize, Serialize};
use tailboard_text::{Language, message, messages};

use crate::{Error, Result};

/// What an account may do. Each role includes the ones before it.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Reads masked records.
    Reader,
    /// Also imports, reviews and overrules.
    Editor,
    /// Also manages accounts and sees personal details.
    Admin,
}

impl Role {
    pub fn label(self, language: Language) -> &'static str {
        match self {
            Self::Reader => language.pick("只读", "reader"),
            Self::Editor => language.pick("编辑", "editor"),
            Self::Admin => language.pick("管理员", "admin"),
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.label(Language::English))
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = [Self::Reader, Self::Editor, Self::Admin].into_iter().find(|role| role.to_string() == name);
        known.ok_or_else(|| "a role is reader, editor or admin".to_owned())
    }
}

/// Who makes a call.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Actor {
    /// What the commit log calls them: an account, `local:USER`, or `token:PURPOSE`. A token that an account made has
    /// its accounts in front, as in `li/token:permits`, so that whatever it wrote can be traced to them.
    pub name: String,
    pub role: Role,
    /// A token that no account made. Anybody may be behind it, an overruling's own author too.
    is_anonymous: bool,
}

impl Actor {
    pub fn new(name: impl Into<String>, role: Role) -> Self {
        Self { name: name.into(), role, is_anonymous: false }
    }

    pub(crate) fn anonymous(name: String, role: Role) -> Self {
        Self { name, role, is_anonymous: true }
    }

    /// The accounts that answer for this actor. A token's maker comes last.
    pub(crate) fn accounts(&self) -> impl Iterator<Item = &str> {
        accounts_in(&self.name)
    }

    /// Whether one person is behind both this actor and the actor called `name`, as an account is behind its tokens.
    pub fn is_same_person(&self, name: &str) -> bool {
        self.name == name || accounts_in(name).any(|other| self.accounts().any(|own| own == other))
    }

    /// Whether this actor can be the second account for what the actor called `author` decided.
    pub fn may_confirm(&self, author: &str) -> bool {
        !self.is_anonymous && !self.is_same_person(author)
    }

    /// Refuses an actor below `role`.
    pub fn require(&self, role: Role) -> Result<()> {
        if self.role >= role {
            return Ok(());
        }
        let (name, [needed, held]) = (&self.name, [role, self.role].map(|role| role.label(messages::language())));
        Err(Error::Forbidden(message!(
            "这需要{needed}权限，而 {name} 是{held}账号",
            "this needs the {needed} role, and {name} has the {held} role"
        )))
    }
}

/// The accounts in an actor's name. An account's own name holds neither a slash nor a colon.
fn accounts_in(name: &str) -> impl Iterator<Item = &str> {
    name.split('/').take_while(|part| !part.contains(':'))
}
