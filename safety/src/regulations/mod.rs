//! The utility's codes and circulars, as clauses that can be searched and cited.

mod index;
mod search;
mod split;

use async_graphql::SimpleObject;
use serde::{Deserialize, Serialize};

use self::index::Index;
pub use self::search::search;
pub(crate) use self::split::{FoundClause, Splitter};
use crate::matcher::Phrase;
use crate::{Reading, Result};

/// The most clauses that one search returns.
pub const MAX_FOUND: usize = 50;

/// A clause, with the sentence of it that bears on what was asked.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct CitedClause {
    /// Its IRI.
    pub id: String,
    pub document: String,
    /// As written, or empty if it has none.
    pub number: String,
    /// The headings above it, the widest first.
    pub headings: String,
    /// The document and the number.
    pub citation: String,
    /// The whole clause, exactly as its file has it once personal details are masked.
    pub text: String,
    /// An exact part of `text`.
    pub quote: String,
    /// From 0 to 1. Only the order of scores means anything.
    pub score: f32,
}

impl CitedClause {
    pub(crate) fn nearest_heading(&self) -> &str {
        self.headings.rsplit(HEADING_SEPARATOR).next().unwrap_or_default()
    }
}

/// Between the headings of a clause.
pub(crate) const HEADING_SEPARATOR: &str = " › ";

/// The clauses that agree with `wanted` at least this well, the best first.
pub(crate) fn close_to(reading: &Reading, wanted: &Phrase, least: f32) -> Result<Vec<CitedClause>> {
    let close = Index::of(reading)?.agreeing(wanted).into_iter().take_while(|found| found.score >= least);
    Ok(close.take(MAX_FOUND).map(|found| found.cite(reading)).collect())
}
