use anyhow::Result;
use clap::Subcommand;
use tailboard_safety::Role;
use tailboard_safety::accounts::{TokenRequest, create_token, revoke_token, tokens};

use crate::context::Context;
use crate::output::{local, table};

#[derive(Subcommand)]
pub enum Command {
    /// Print a new token, to send as `Authorization: Bearer` or as the Basic password
    Create {
        /// reader, editor or admin
        #[arg(long)]
        role: Role,
        /// What it is for, in any words; the log of changes shows this
        #[arg(long)]
        name: Option<String>,
        /// The account that it acts as, and ends with [default: none]
        #[arg(long)]
        account: Option<String>,
        /// How long it works [default: until it is revoked]
        #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
        days: Option<u16>,
    },
    /// List the tokens
    List,
    /// End a token at once
    Revoke {
        /// The id that `token list` shows
        id: String,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let (workspace, actor) = (context.open()?, context.actor());
    match command {
        Command::Create { role, name, account, days } => {
            let made = create_token(&workspace, &actor, TokenRequest { role, name, account, days })?;
            context.print(&made, |made| made.token.clone())
        }
        Command::List => context.print(&tokens(&workspace.read(&actor)?)?, |tokens| {
            let rows = tokens.iter().cloned().map(|token| {
                let [name, expires] = [token.name, token.expires].map(Option::unwrap_or_default);
                let [created, expires] = [token.created, expires].map(|instant| local(&workspace, &instant));
                let account = token.account.unwrap_or_else(|| "no account".to_owned());
                [token.id, token.role.to_string(), name, account, token.created_by, created, expires]
            });
            table(&["id", "role", "name", "account", "made by", "created", "expires"], rows)
        }),
        Command::Revoke { id } => {
            let revoked = revoke_token(&workspace, &actor, &id)?;
            context.print(&revoked, |token| format!("Revoked the token {}.", token.id))
        }
    }
}
