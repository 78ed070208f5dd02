//! What the models proposed and no person has decided yet, least certain first.

mod causes;
mod mentions;
mod merges;
#[cfg(test)]
mod tests;
mod typical;
mod uncovered;

use std::borrow::Cow;

use async_graphql::{Enum, SimpleObject};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
pub use mentions::{MentionDecision, decide_mentions};
pub use merges::find_merges;
use serde::{Deserialize, Serialize};
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::{Silent, Span, message, sentences};
pub use typical::{TypicalDecision, decide_typical};
pub(crate) use uncovered::after_undo;
pub use uncovered::{Adopted, NewTypical, UncoveredBehaviour, adopt, uncovered};

use crate::analyse::{self, CauseDecision};
use crate::paging::{PageInfo, Paging, bad_cursor};
use crate::records::{Attribute, Quote, Verdict, digest};
use crate::{Actor, Error, Reading, Result, Role, Workspace, fuse};

/// The most items on one page of the queue.
pub const MAX_ITEMS: usize = 200;

/// What is proposed.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewKind {
    /// That some words of a record are an entity of a type.
    Entity,
    /// That two spellings are one term.
    Merge,
    /// That an accident had a cause.
    Cause,
}

/// One page of the queue, and how much is waiting in all.
#[derive(Clone, Debug, PartialEq, Serialize, SimpleObject)]
pub struct ReviewQueue {
    /// Least certain first.
    pub items: Vec<ReviewItem>,
    pub page_info: PageInfo,
    /// Of the kind that was asked for, on all pages.
    pub total: usize,
    pub entities: usize,
    /// Null until merges have been looked for.
    pub merges: Option<usize>,
    pub causes: usize,
}

/// One proposal.
#[derive(Clone, Debug, PartialEq, Serialize, SimpleObject)]
pub struct ReviewItem {
    /// What deciding it takes. It is opaque.
    pub id: String,
    pub kind: ReviewKind,
    /// From 0 to 1. It ranks proposals and is not a calibrated probability.
    pub score: f32,
    /// The entity's words, the two spellings or the cause.
    pub subject: String,
    /// The entity's type, how often each spelling occurs, or the cause's path.
    pub detail: String,
    /// The words that it rests on.
    pub quote: Option<Quote>,
    /// The sentence that holds them.
    pub context: Option<Quote>,
    /// For an entity, the other types that it can be accepted as: each one's name, and its label as the value.
    pub other_types: Vec<Attribute>,
}

/// What an item's id stands for. `text` is the digest of the text that was shown.
#[derive(Deserialize, Serialize)]
enum Key {
    Entity { record: String, text: String, span: Span, entity_type: String },
    Merge { variant: String, into: String },
    Cause { record: String, text: String, cause: String },
}

impl Key {
    fn encode(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(postcard::to_stdvec(self).expect("plain data"))
    }

    fn decode(id: &str) -> Result<Self> {
        let key = BASE64_URL_SAFE_NO_PAD.decode(id).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        key.ok_or_else(|| Error::Invalid("that is not the id of an item of the review queue".into()))
    }
}

/// Where an item stands in the queue. It does not move when others are decided or arrive.
#[derive(Clone, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
struct Place<'a> {
    rank: i64,
    kind: ReviewKind,
    /// Tells items of one score and kind apart.
    name: Cow<'a, str>,
}

impl<'a> Place<'a> {
    fn new(score: f32, kind: ReviewKind, name: impl Into<Cow<'a, str>>) -> Self {
        Self { rank: Self::rank(score), kind, name: name.into() }
    }

    fn rank(score: f32) -> i64 {
        (f64::from(score) * 1e12) as i64
    }
}

/// The items that one kind is asked for: the first `count` after a place.
struct Wanted<'a> {
    after: Option<&'a Place<'a>>,
    count: usize,
}

impl Wanted<'_> {
    fn admits(&self, place: &Place<'_>) -> bool {
        self.after.is_none_or(|after| place > after)
    }
}

type Placed<'a> = Vec<(Place<'a>, ReviewItem)>;

/// One page of the waiting proposals, of one kind or of all.
pub fn queue(reading: &Reading, kind: Option<ReviewKind>, paging: &Paging) -> Result<ReviewQueue> {
    if paging.first > MAX_ITEMS {
        return Err(Error::Invalid(format!("a page of the queue has at most {MAX_ITEMS} items")));
    }
    let after: Option<Place<'_>> =
        paging.place()?.map(|place| serde_json::from_str(&place).map_err(|_| bad_cursor())).transpose()?;
    let is_listed = |of| kind.is_none_or(|kind| kind == of);
    let wanted = |of| Wanted { after: after.as_ref(), count: if is_listed(of) { paging.wanted() } else { 0 } };
    let (entities, mut items) = mentions::waiting(reading, &wanted(ReviewKind::Entity))?;
    let (causes, proposed) = causes::waiting(reading, &wanted(ReviewKind::Cause))?;
    let (merges, spellings) = merges::waiting(reading, &wanted(ReviewKind::Merge))?;
    items.extend(proposed.into_iter().chain(spellings));
    items.sort_by(|a, b| a.0.cmp(&b.0));
    let page_info = paging.cut(&mut items, |(place, _)| serde_json::to_string(place).expect("plain data"));
    let counts =
        [(ReviewKind::Entity, entities), (ReviewKind::Merge, merges.unwrap_or(0)), (ReviewKind::Cause, causes)];
    let total = counts.into_iter().filter_map(|(of, count)| is_listed(of).then_some(count)).sum();
    let items = items.into_iter().map(|(_, item)| item).collect();
    Ok(ReviewQueue { items, page_info, total, entities, merges, causes })
}

/// Accepts or rejects one item, whether or not it was decided before. An entity may be accepted as another type.
pub fn decide(workspace: &Workspace, actor: &Actor, id: &str, verdict: Verdict, as_type: Option<&str>) -> Result<()> {
    actor.require(Role::Editor)?;
    let unchanged = |record: &str, shown: &str| match digest(&workspace.read(actor)?.record(record)?.text) == shown {
        true => Ok(()),
        false => Err(Error::Conflict(message!(
            "提出这一项之后，记录的正文已经改变",
            "the record's text has changed since this was proposed"
        ))),
    };
    match Key::decode(id)? {
        Key::Entity { record, text, span, entity_type } => {
            unchanged(&record, &text)?;
            let entity_type = as_type.map_or(entity_type, str::to_owned);
            let decision = MentionDecision { start: span.start, end: span.end, entity_type, term: None, verdict };
            decide_mentions(workspace, actor, &record, &[decision]).map(drop)
        }
        _ if as_type.is_some() => Err(Error::Invalid("only an entity has a type".into())),
        Key::Merge { variant, into } => match verdict {
            Verdict::Accepted => fuse::merge(workspace, actor, &variant, &into, &Silent).map(drop),
            Verdict::Rejected => fuse::keep_apart(workspace, actor, &variant, &into).map(drop),
        },
        Key::Cause { record, text, cause } => {
            unchanged(&record, &text)?;
            analyse::decide(workspace, actor, &record, &[CauseDecision { cause, verdict, evidence: Vec::new() }])
                .map(drop)
        }
    }
}

/// The sentences of a record that `span` touches.
fn context(reading: &Reading, record: TermId, span: Span) -> Quote {
    let text = reading.value(record, tb::TEXT).unwrap_or_default();
    let touched = sentences(text).into_iter().filter(|sentence| sentence.overlaps(span));
    let whole = touched.fold(span, |all, one| Span::new(all.start.min(one.start), all.end.max(one.end)));
    reading.quote(record, Some(whole))
}

/// Refuses offsets that mark no words of a record's text.
fn require_span(text: &str, start: usize, end: usize) -> Result<Span> {
    let span = Span::new(start, end);
    if span.is_empty() || !Span::of(text).contains(span) {
        return Err(Error::Invalid(message!(
            "{start}..{end} 不在记录的正文之内",
            "{start}..{end} is not a span of the record's text"
        )));
    }
    Ok(span)
}
