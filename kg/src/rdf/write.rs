//! Writes RDF that other programs can read back.

use std::io::{self, Write};

use oxrdf::vocab::rdf;
use oxrdf::{BlankNode, NamedOrBlankNode, QuadRef, Term, TermRef};
use oxrdfio::{RdfFormat, RdfSerializer, WriterQuadSerializer};

use super::xml::{ValidXml, ends_in_name};

/// A serialiser whose RDF/XML is valid, whatever the quads hold.
pub struct RdfWriter<W: Write>(Syntax<W>);

enum Syntax<W: Write> {
    Xml { writer: WriterQuadSerializer<ValidXml<W>>, subject: Option<NamedOrBlankNode> },
    Other(WriterQuadSerializer<W>),
}

/// `rdf:nodeID` takes a name, which cannot begin with a digit as a blank node's label can.
fn named(node: &BlankNode) -> BlankNode {
    BlankNode::new_unchecked(format!("b{}", node.as_str()))
}

impl<W: Write> RdfWriter<W> {
    /// Begins a document.
    pub fn new(serializer: RdfSerializer, output: W) -> Self {
        Self(match serializer.format() {
            RdfFormat::RdfXml => Syntax::Xml { writer: serializer.for_writer(ValidXml(output)), subject: None },
            _ => Syntax::Other(serializer.for_writer(output)),
        })
    }

    /// Adds a quad. It fails with [`io::ErrorKind::InvalidInput`] if the format cannot hold it.
    pub fn write(&mut self, quad: QuadRef<'_>) -> io::Result<()> {
        let (writer, subject) = match &mut self.0 {
            Syntax::Other(writer) => return writer.serialize_quad(quad),
            Syntax::Xml { writer, subject } => (writer, subject),
        };
        // The class in a subject's first triple names its element, as each property names one.
        let is_first = subject.replace(quad.subject.into_owned()) != *subject;
        let element = match quad.object {
            TermRef::NamedNode(class) if is_first && quad.predicate == rdf::TYPE => class,
            _ => quad.predicate,
        };
        if !ends_in_name(element.as_str()) {
            let message = format!("RDF/XML cannot write {element}, which does not end in a name; choose Turtle");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let mut quad = quad.into_owned();
        if let NamedOrBlankNode::BlankNode(node) = &mut quad.subject {
            *node = named(node);
        }
        if let Term::BlankNode(node) = &mut quad.object {
            *node = named(node);
        }
        writer.serialize_quad(&quad)
    }

    /// Ends the document, and gives the output back.
    pub fn finish(self) -> io::Result<W> {
        match self.0 {
            Syntax::Xml { writer, .. } => Ok(writer.finish()?.0),
            Syntax::Other(writer) => writer.finish(),
        }
    }
}
