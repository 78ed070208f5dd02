//! Records and their triples: the only module that maps one to the other.
//!
//! A record's [`History`] is what imports supplied, models proposed and people decided. Its current triples are derived
//! from that alone, in the commit that changes it.

mod about;
mod decision;
mod derive;
mod device;
mod findings;
mod history;
mod identity;
mod listing;
mod read;
mod row;

pub use decision::{Decision, Review, Subject, Verdict};
pub use derive::cell_value;
pub use device::{Device, DeviceKey, station_name};
pub use findings::{BehaviourFinding, CauseFinding, EvidenceFinding, Findings, Mention, Relation, TypicalFinding};
pub use history::{History, from_json, json_literal};
pub use identity::{Identities, digest};
pub use listing::page;
pub use read::{Attribute, Quote, Record};
pub use row::{RecordKind, Row};
