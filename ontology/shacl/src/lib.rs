//! A validator for all of [SHACL Core](https://www.w3.org/TR/shacl/), over any source of triples.
//!
//! Whatever lies outside Core, such as `sh:sparql` or a misspelt parameter, is refused when the shapes are read, so
//! that a constraint is never passed for want of being understood.
//!
//! ```
//! # use oxrdf::Graph;
//! let turtle = "@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix : <http://example.org/> .
//!     :Named sh:targetClass :Term ; sh:property [ sh:path :label ; sh:minCount 1 ] .
//!     :ct a :Term .";
//! let graph: Graph = oxttl::TurtleParser::new().for_slice(turtle).collect::<Result<_, _>>()?;
//! let findings = tailboard_shacl::Shapes::new(&graph)?.validate(&graph);
//! assert_eq!(findings[0].component, "MinCount");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod literal;
mod path;
mod shape;
mod triples;
mod validate;

use oxrdf::{Literal, NamedNode, Term};
pub use path::Path;
pub use shape::Shapes;
pub use triples::Triples;

/// The SHACL namespace.
pub const SH: &str = "http://www.w3.org/ns/shacl#";

/// Shapes that cannot be used.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{node} {problem}")]
pub struct ShapeError {
    /// The shape or path at fault.
    pub node: Term,
    /// The property at fault, if it is one.
    pub property: Option<NamedNode>,
    /// What is wrong, to follow the node's name.
    pub problem: String,
}

/// One way in which the data fails a shape: a validation result.
#[derive(Debug, Clone)]
pub struct Finding {
    /// The node that was validated.
    pub focus: Term,
    /// The path from it, for a property shape.
    pub path: Option<Path>,
    /// The value at fault, for the constraints that have one.
    pub value: Option<Term>,
    /// The shape that holds the constraint.
    pub shape: Term,
    /// The constraint component's name without `ConstraintComponent`, such as `MinCount`.
    pub component: &'static str,
    /// `sh:Violation` unless the shape says otherwise.
    pub severity: NamedNode,
    /// The shape's own `sh:message`s.
    pub messages: Vec<Literal>,
    /// What the constraint asks for, in English, to follow "must".
    pub expected: String,
}

fn sh(name: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("{SH}{name}"))
}
