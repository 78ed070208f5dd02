//! Briefings kept as they were issued, whatever happens to the rules, models and records afterwards.

use async_graphql::SimpleObject;
use serde::{Deserialize, Serialize};
use tailboard_reader::personal::mask;
use tailboard_text::message;

use super::Briefing;
use crate::commit::Edit;
use crate::extract::require_text;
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
    /// The id of the stored job that it was issued for. Null if it was issued for a typed text.
    pub job: Option<String>,
    /// Set once it must no longer be used.
    pub voided: Option<Voiding>,
}

/// Who voided an issued briefing, when and why.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Voiding {
    pub author: String,
    /// As an RFC 3339 instant.
    pub at: String,
    pub reason: String,
}

impl Voiding {
    pub(crate) fn now(actor: &Actor, reason: &str) -> Result<Self> {
        require_text("reason", reason)?;
        Ok(Self { author: actor.name.clone(), at: calendar::now(), reason: mask(reason.trim()).into_owned() })
    }
}

impl IssuedBriefing {
    /// As this commit would issue it.
    pub(crate) fn new(edit: &Edit<'_>, actor: &Actor, briefing: Briefing) -> Self {
        Self {
            id: edit.before.commit_id() + 1,
            author: actor.name.clone(),
            at: calendar::now(),
            release: env!("CARGO_PKG_VERSION").to_owned(),
            briefing,
            job: None,
            voided: None,
        }
    }

    pub(crate) fn save(&self, edit: &mut Edit<'_>) {
        edit.put(TABLE, &self.id.to_be_bytes(), &serde_json::to_vec(self).expect("plain data with string keys"));
    }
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
        let issued = IssuedBriefing { at: calendar::instant(at), ..IssuedBriefing::new(edit, actor, briefing) };
        issued.save(edit);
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
    reading.snapshot.last(TABLE, &end, limit)?.iter().map(|(_, json)| decode(json)).collect()
}

fn decode(json: &[u8]) -> Result<IssuedBriefing> {
    serde_json::from_slice(json).map_err(|error| Error::Damaged(format!("an issued briefing cannot be read ({error})")))
}
