//! An embedded, durable RDF store.
//!
//! A [`Store`] takes atomic commits and gives immutable [`Snapshot`]s. A reader sees a snapshot through a [`View`],
//! which shows only the graphs that the reader may read.
//!
//! ```
//! use oxrdf::{GraphNameRef, LiteralRef, NamedNodeRef, QuadRef};
//! use tailboard_kg::{Access, Error, Store};
//!
//! let folder = tempfile::tempdir()?;
//! let store = Store::create(&folder.path().join("store.redb"))?;
//! let iri = NamedNodeRef::new("http://example.org/a")?;
//! store.commit("me", "Add one triple", |_, changes| {
//!     changes.insert(QuadRef::new(iri, iri, LiteralRef::from("值"), GraphNameRef::DefaultGraph));
//!     Ok::<_, Error>(())
//! })?;
//! assert_eq!(store.snapshot()?.view(Access::plain).len(), 1);
//! # Ok::<_, Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod changes;
mod count;
mod dictionary;
mod error;
mod index;
mod pages;
mod rdf;
mod reads;
mod sparql;
mod spool;
mod state;
mod store;
mod view;

pub use changes::{Changes, Staged};
pub use count::{Column, Group, Rows};
pub use dictionary::{TermId, lexical_form};
pub use error::Error;
pub use rdf::{RdfError, RdfWriter, read_rdf};
pub use reads::Reads;
pub use sparql::{Answer, Format, Interrupt, Limits, Query, QueryError, Rights, Solutions, Unrestricted, Update};
pub use spool::{Piece, Spool};
pub use store::{Commit, Entry, FORMAT, Snapshot, Store};
pub use view::{Access, View};
