//! The one way in. Every file is read, has its columns mapped, is masked, validated, previewed or committed, and reported.
//!
//! A kind of import is an [`Importer`], which supplies its fields and its validation. [`run`] takes it through the steps.

pub mod batch;
mod cells;
mod document;
mod facts;
pub mod gate;
mod headers;
mod names;
mod pipeline;
mod recipe;
pub mod records;
mod report;
mod tables;

pub use self::cells::{is_placeholder, yes_or_no};
pub use self::document::{Document, DocumentPart};
pub use self::facts::Fact;
pub use self::gate::{Masked, Wording};
pub use self::headers::Headers;
pub use self::names::NameFinder;
pub use self::pipeline::{Failure, Files, Import, ImportOptions, Importer, run};
pub use self::recipe::Recipe;
pub use self::report::*;
pub use self::tables::TableFile;
