//! Briefings kept as they were issued, whatever happens to the rules, models and records afterwards.

use async_graphql::SimpleObject;
use serde::{Deserialize, Serialize};
use tailboard_text::message;

use super::Briefing;
use crate::{Actor, Error, Reading, Result, Workspace, calendar};

/// The side table of issued briefings, as JSON by big-endian id.
pub(crate) const TABLE: &str = "briefings";

/// A briefing that was handed to a crew.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct IssuedBriefing {
    /// The commit that stored it.
    pub id: u64,
    pub author: String,
    /// As an RFC 3339 instant.
    pub at: String,
    /// The release of Tailboard that made it.
    pub release: String,
    pub briefing: Briefing,
}

/// Keeps a briefing for good.
pub fn issue(workspace: &Workspace, actor: &Actor, briefing: Briefing) -> Result<IssuedBriefing> {
    issue_at(workspace, actor, briefing, jiff::Timestamp::now())
}

/// The demo's briefing has a time of its own.
pub(crate) fn issue_at(
    workspace: &Workspace,
    actor: &Actor,
    briefing: Briefing,
    at: jiff::Timestamp,
) -> Result<IssuedBriefing> {
    workspace.commit(actor, "issue a briefing", |edit| {
        let issued = IssuedBriefing {
            id: edit.before.commit_id() + 1,
            author: actor.name.clone(),
            at: calendar::instant(at),
            release: env!("CARGO_PKG_VERSION").to_owned(),
            briefing,
        };
        edit.put(TABLE, &issued.id.to_be_bytes(), &serde_json::to_vec(&issued).expect("plain data with string keys"));
        Ok(issued)
    })
}

/// One briefing, exactly as issued.
pub fn issued(reading: &Reading, id: u64) -> Result<IssuedBriefing> {
    let json = reading.snapshot.get(TABLE, &id.to_be_bytes())?;
    decode(
        &json.ok_or_else(|| {
            Error::NotFound(message!("没有编号为 {id} 的已签发交底", "there is no issued briefing {id}"))
        })?,
    )
}

/// Up to `limit` issued briefings, the latest first, starting below the id `before`.
pub fn issued_briefings(reading: &Reading, before: Option<u64>, limit: usize) -> Result<Vec<IssuedBriefing>> {
    let end = before.unwrap_or(u64::MAX).to_be_bytes();
    let stored = reading.snapshot.scan(TABLE, &[])?;
    stored.iter().rev().filter(|(id, _)| id[..] < end[..]).take(limit).map(|(_, json)| decode(json)).collect()
}

fn decode(json: &[u8]) -> Result<IssuedBriefing> {
    serde_json::from_slice(json).map_err(|error| Error::Damaged(format!("an issued briefing cannot be read ({error})")))
}
