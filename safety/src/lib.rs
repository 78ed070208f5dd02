//! Tailboard's use cases. The command line, GraphQL and the console are thin faces on these calls.
//!
//! Its modules use one another in one direction only, which `.ci/checks/layers.py` checks.

pub mod analyse;
pub mod ask;
pub mod brief;
pub mod browse;
pub mod bulletin;
pub mod bundle;
mod catalogue;
mod cause_name;
pub mod check;
pub mod demo;
mod devices;
pub mod explore;
pub mod extract;
pub mod fuse;
pub mod grade;
pub mod import;
pub mod inspect;
#[cfg(test)]
mod kept_tests;
pub mod matcher;
pub mod ontology;
pub mod plans;
pub mod profile;
pub mod query;
pub mod reextract;
pub mod regulations;
pub mod review;
pub mod stats;
#[doc(hidden)]
pub mod testing;
pub mod undo;
mod upgrade;
pub mod upkeep;

pub use tailboard_import::batch;
pub use tailboard_workspace::encoders::depth_of;
pub use tailboard_workspace::{
    Actor, Assets, Draft, Error, Options, Reading, Result, Role, Settings, Workspace, accounts, calendar, graphs,
    imports, paging, records, vectors,
};
use tailboard_workspace::{commit, reading, settings};
pub use upgrade::{init, open};
