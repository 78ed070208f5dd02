//! Reading tickets and matching them with the example rules.

mod properties;
mod tickets;

use std::sync::LazyLock;

use tailboard_ontology::{Ontology, starter_graph};
use tailboard_reader::RuleBook;

static ONTOLOGY: LazyLock<Ontology> = LazyLock::new(|| Ontology::from_graph(&starter_graph()).unwrap());

fn examples() -> RuleBook<'static> {
    RuleBook::new(&ONTOLOGY, &ONTOLOGY.scales[0], true)
}
