//! The one reading of any text: tickets, table rows, violations, reports and questions.
//!
//! Its words are the ontology's: terms from the vocabulary, and cues from the phrasebook in `language.ttl`.

mod conditions;
mod matching;
pub mod personal;
mod scope;
mod terms;
mod ticket;

use std::sync::Arc;

pub use conditions::{conditions, exceptions};
pub use matching::{Facet, RuleBook, RuleMatch, Ruling, open_facets};
pub use scope::{Negation, Passage, Polarity, Scope, Status, Target};
use tailboard_ontology::{Error, Ontology};
pub use terms::TermMention;
pub use ticket::{STATION_SUFFIXES, StatedLink, Task, Word, read_links, read_tasks};

/// An ontology's words, compiled for reading.
pub struct Reader {
    ontology: Arc<Ontology>,
    pub scope: Scope,
}

impl Reader {
    pub fn new(ontology: Arc<Ontology>) -> Result<Self, Error> {
        Ok(Self { scope: Scope::new(&ontology.phrasebook)?, ontology })
    }

    pub fn ontology(&self) -> &Ontology {
        &self.ontology
    }

    /// The tasks of a text, in order. There is always at least one, though nothing in it may be known.
    pub fn tasks(&self, text: &str) -> Vec<Task<'_>> {
        read_tasks(&self.ontology.vocabulary, text)
    }

    /// The links between devices that a text states, in its order.
    pub fn links(&self, text: &str) -> Vec<StatedLink<'_>> {
        read_links(&self.ontology.vocabulary, text)
    }
}
