//! Tailboard's use cases. The command line, GraphQL and the console are thin faces on these calls.
//!
//! A call reads through a [`Reading`], which is one snapshot as one [`Actor`] may see it, and writes through
//! `Workspace::commit`, the only way into the store.

mod about;
pub mod accounts;
mod actor;
pub mod analyse;
pub mod ask;
mod assets;
pub mod batch;
pub mod brief;
pub mod browse;
pub mod bulletin;
pub mod bundle;
mod cache;
pub mod calendar;
pub mod check;
mod commit;
pub mod demo;
mod encoders;
mod error;
pub mod explore;
pub mod extract;
pub mod fuse;
pub mod grade;
pub mod graphs;
pub mod import;
pub mod knowledge;
pub mod matcher;
pub mod ontology;
pub mod paging;
pub mod plans;
pub mod profile;
pub mod query;
mod reading;
pub mod records;
pub mod regulations;
pub mod review;
mod settings;
pub mod stats;
#[doc(hidden)]
pub mod testing;
pub mod undo;
mod upgrade;
pub mod upkeep;
pub mod vectors;
mod workspace;

pub use actor::{Actor, Role};
pub use assets::Assets;
pub use encoders::depth_of;
pub use error::{Error, Result};
pub use reading::Reading;
pub use settings::Settings;
pub use workspace::{Options, Workspace};
