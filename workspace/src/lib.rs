//! A Tailboard workspace: its settings, its store, the records with their history, and who may see what.
//!
//! A call reads through a [`Reading`], which is one snapshot as one [`Actor`] may see it, and writes through
//! [`Workspace::commit`], the only way into the store.

pub mod accounts;
mod actor;
mod assets;
pub mod backup;
pub mod cache;
pub mod calendar;
pub mod commit;
mod draft;
pub mod encoders;
mod error;
pub mod graphs;
pub mod imports;
mod indexes;
pub mod ontology_folder;
pub mod paging;
pub mod reading;
pub mod records;
pub mod settings;
pub mod starter;
#[doc(hidden)]
pub mod testing;
mod upgrade;
pub mod vectors;
mod workspace;

pub use actor::{Actor, Role};
pub use assets::Assets;
pub use draft::Draft;
pub use error::{Error, Result};
pub use reading::Reading;
pub use settings::Settings;
pub use upgrade::Upgrade;
pub use workspace::{Options, Workspace};
