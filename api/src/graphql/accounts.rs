//! Accounts and tokens.

use async_graphql::{Context, Object, Result, SimpleObject};
use tailboard_safety::Role;
use tailboard_safety::accounts::{self, Account, Invitation, NewToken, Token, TokenRequest};

use super::call::Resolving;

/// Who the server takes a request to be from.
#[derive(SimpleObject)]
struct Me {
    name: String,
    role: Role,
}

#[derive(Default)]
pub(super) struct AccountQueries;

#[Object]
impl AccountQueries {
    /// The caller.
    async fn me(&self, ctx: &Context<'_>) -> Me {
        let actor = &ctx.caller().actor;
        Me { name: actor.name.clone(), role: actor.role }
    }

    /// Every account. For admins.
    async fn accounts(&self, ctx: &Context<'_>) -> Result<Vec<Account>> {
        Ok(accounts::accounts(ctx.reading()?)?)
    }

    /// Every token, without its secret. For admins.
    async fn tokens(&self, ctx: &Context<'_>) -> Result<Vec<Token>> {
        Ok(accounts::tokens(ctx.reading()?)?)
    }
}

#[derive(Default)]
pub(super) struct AccountMutations;

#[Object]
impl AccountMutations {
    /// Makes an account, with the link by which its owner chooses a password. For admins.
    async fn create_account(&self, ctx: &Context<'_>, name: String, role: Role) -> Result<Invitation> {
        ctx.change(|workspace, actor| accounts::create_account(workspace, actor, &name, role))
    }

    /// Changes an account's role, or disables or enables it. For admins.
    async fn update_account(
        &self,
        ctx: &Context<'_>,
        name: String,
        role: Option<Role>,
        disabled: Option<bool>,
    ) -> Result<Account> {
        ctx.change(|workspace, actor| accounts::update_account(workspace, actor, &name, role, disabled))
    }

    /// Drops an account's password, sessions and tokens, and gives a new link. For admins.
    async fn reset_account(&self, ctx: &Context<'_>, name: String) -> Result<Invitation> {
        ctx.change(|workspace, actor| accounts::reset_account(workspace, actor, &name))
    }

    /// Makes a token. For admins.
    async fn create_token(&self, ctx: &Context<'_>, input: TokenRequest) -> Result<NewToken> {
        ctx.change(|workspace, actor| accounts::create_token(workspace, actor, input))
    }

    /// Ends a token at once. For admins.
    async fn revoke_token(&self, ctx: &Context<'_>, id: String) -> Result<Token> {
        ctx.change(|workspace, actor| accounts::revoke_token(workspace, actor, &id))
    }
}
