//! The one reading of any text: tickets, table rows, violations, reports and questions.
//!
//! Its words are the ontology's: terms from the vocabulary, and cues from the phrasebook in `language.ttl`.

pub mod personal;
pub mod report;
mod row;
mod scope;
mod terms;
mod ticket;

use std::sync::Arc;

pub use row::{KindOfWork, RowWording};
pub use scope::{Negation, Passage, Polarity, Scope, Status, Target};
use tailboard_ontology::{Error, Ontology};
pub use terms::TermMention;
use ticket::cues::TicketCues;
pub use ticket::{Field, FieldRole, Form, Guess, Measure, STATION_SUFFIXES, StatedLink, Task, Word};

/// An ontology's words, compiled for reading.
pub struct Reader {
    ontology: Arc<Ontology>,
    pub scope: Scope,
    ticket_cues: TicketCues,
    headings: report::Headings,
}

impl Reader {
    pub fn new(ontology: Arc<Ontology>) -> Result<Self, Error> {
        Ok(Self {
            scope: Scope::new(&ontology.phrasebook)?,
            ticket_cues: TicketCues::new(&ontology.phrasebook)?,
            headings: report::Headings::new(&ontology.phrasebook)?,
            ontology,
        })
    }

    pub fn ontology(&self) -> &Ontology {
        &self.ontology
    }
}
