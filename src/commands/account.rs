use anyhow::Result;
use clap::Subcommand;
use tailboard_safety::accounts::{Account, Invitation, accounts, create_account, reset_account, update_account};
use tailboard_safety::{Role, Workspace};

use crate::context::Context;
use crate::output::{local, table};

#[derive(Subcommand)]
pub enum Command {
    /// Make an account, and print the one-time link by which its owner chooses a password
    Create {
        name: String,
        /// reader, editor or admin
        #[arg(long)]
        role: Role,
    },
    /// List the accounts
    List,
    /// Give an account another role
    Role { name: String, role: Role },
    /// End an account's sessions and tokens, and stop its signing in
    Disable { name: String },
    /// Let a disabled account sign in again
    Enable { name: String },
    /// Drop an account's password, sessions and tokens, and print a new one-time link
    Reset { name: String },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let (workspace, actor) = (context.open()?, context.actor());
    let update = |name: &str, role, disabled| {
        let account = update_account(&workspace, &actor, name, role, disabled)?;
        context.print(&account, |account| list(&workspace, std::slice::from_ref(account)))
    };
    match command {
        Command::Create { name, role } => context.print(&create_account(&workspace, &actor, &name, role)?, invite),
        Command::List => context.print(&accounts(&workspace.read(&actor)?)?, |accounts| list(&workspace, accounts)),
        Command::Role { name, role } => update(&name, Some(role), None),
        Command::Disable { name } => update(&name, None, Some(true)),
        Command::Enable { name } => update(&name, None, Some(false)),
        Command::Reset { name } => context.print(&reset_account(&workspace, &actor, &name)?, invite),
    }
}

fn invite(Invitation { account, link }: &Invitation) -> String {
    format!("{} chooses a password, within 24 hours, at the server's address followed by\n{link}", account.name)
}

fn list(workspace: &Workspace, accounts: &[Account]) -> String {
    let rows = accounts.iter().map(|account| {
        let state = match account {
            Account { disabled: true, .. } => "disabled",
            Account { has_password: false, .. } => "no password yet",
            _ => "active",
        };
        [account.name.clone(), account.role.to_string(), state.to_owned(), local(workspace, &account.created)]
    });
    table(&["name", "role", "state", "created"], rows)
}
