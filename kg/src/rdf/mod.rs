//! RDF documents in and out, where the libraries' parsers and serialisers need guarding.

mod json_ld;
mod read;
mod write;
mod xml;

pub use self::read::{RdfError, read_rdf};
pub use self::write::RdfWriter;
pub(crate) use self::xml::ValidXml;
