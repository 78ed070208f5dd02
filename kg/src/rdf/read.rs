//! Reads RDF that anyone may have written.

use std::io::{self, BufRead};

use oxrdf::Quad;
use oxrdfio::{RdfFormat, RdfParser};

use super::{json_ld, xml};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The JSON-LD parser recurses, and this holds the deepest document that [`json_ld::check`] lets through.
const STACK_BYTES: usize = 64 << 20;

/// Why a document cannot be read: its syntax, or a limit that it passes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RdfError(String);

/// Passes each quad of a document to `sink`, until either fails. `invalid` words the document's faults for the caller.
///
/// JSON-LD and RDF/XML are refused if they nest too deeply. The parsers of the Turtle family do not recurse, and
/// read any depth in linear time.
pub fn read_rdf<E>(
    parser: RdfParser,
    mut document: impl BufRead,
    invalid: impl Fn(RdfError) -> E,
    mut sink: impl FnMut(Quad) -> Result<(), E>,
) -> Result<(), E> {
    let unreadable = |error: io::Error| invalid(RdfError(error.to_string()));
    if document.fill_buf().map_err(unreadable)?.starts_with(BYTE_ORDER_MARK) {
        document.consume(BYTE_ORDER_MARK.len());
    }
    let mut pass_on = |quad: Result<Quad, String>| sink(quad.map_err(|reason| invalid(RdfError(reason)))?);
    let check = match parser.format() {
        RdfFormat::JsonLd { .. } => json_ld::check,
        RdfFormat::RdfXml => xml::check,
        _ => return parser.for_reader(document).try_for_each(|quad| pass_on(quad.map_err(|it| it.to_string()))),
    };
    let mut bytes = Vec::new();
    document.read_to_end(&mut bytes).map_err(unreadable)?;
    stacker::grow(STACK_BYTES, || {
        check(&bytes).map_err(|reason| invalid(RdfError(reason)))?;
        parser.for_slice(&bytes).try_for_each(|quad| pass_on(quad.map_err(|error| error.to_string())))
    })
}
