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
    /// What the commit log calls them.
    pub name: String,
    pub role: Role,
}

impl Actor {
    pub fn new(name: impl Into<String>, role: Role) -> Self {
        Self { name: name.into(), role }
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
