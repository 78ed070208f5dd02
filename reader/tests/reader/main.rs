//! Reading tickets and the rows of a grading table with the starter ontology.

mod rows;
mod tickets;

use std::sync::LazyLock;

use tailboard_ontology::{Ontology, starter_graph};
use tailboard_reader::Reader;

static READER: LazyLock<Reader> =
    LazyLock::new(|| Reader::new(Ontology::from_graph(&starter_graph()).unwrap().into()).unwrap());
