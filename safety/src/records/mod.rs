//! Records and their triples: the only module that maps one to the other.
//!
//! A record's [`History`] is what imports supplied, models proposed and people decided. Its current triples are derived
//! from that alone, in the commit that changes it.

mod decision;
mod derive;
mod history;
mod identity;
mod read;
mod row;
#[cfg(test)]
mod tests;

pub use decision::{Decision, Review, Subject, Verdict};
pub(crate) use derive::cell_value;
pub use history::History;
pub(crate) use history::{from_json, json_literal};
pub use identity::{Identities, digest};
pub use read::{Attribute, Quote, Record};
pub use row::{RecordKind, Row};
