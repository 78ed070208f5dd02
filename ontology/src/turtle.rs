use include_dir::{Dir, include_dir};
use oxrdf::{Graph, Triple};
use oxttl::TurtleParser;

use crate::Error;

static STARTER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/starter");

/// The file of SHACL shapes. It constrains the graph and is no part of it.
pub const SHAPES_FILE: &str = "shapes.ttl";

/// The name and text of each file that a new workspace starts with.
pub fn starter_files() -> impl Iterator<Item = (&'static str, &'static str)> {
    STARTER.files().filter_map(|file| file.path().to_str().zip(file.contents_utf8()))
}

/// The triples of the starter files, without the shapes.
pub fn starter_graph() -> Graph {
    starter_files()
        .filter(|(name, _)| *name != SHAPES_FILE)
        .flat_map(|(name, text)| parse_turtle(name, text).expect("the starter files are tested"))
        .collect()
}

/// The triples of one Turtle file.
pub fn parse_turtle(file: &str, text: &str) -> Result<Vec<Triple>, Error> {
    let triples = TurtleParser::new().for_slice(text.trim_start_matches('\u{feff}'));
    triples.collect::<Result<_, _>>().map_err(|source| Error::Syntax { file: file.to_owned(), source })
}
