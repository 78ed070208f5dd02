//! Reading a work ticket, or a row of a grading table, as tasks.
//!
//! The text is marked (`marks`) and cut into pieces at punctuation and conjunctions (`pieces`), each of which is work,
//! a heading or a remark (`roles`). The pieces then share what was written once for several: their words (`sharing`),
//! and for the same plant (`plant`) their voltage and mode (`context`). Where a reading is in doubt the fact is left
//! out, because rules take the worst case of a missing fact.

mod context;
mod faults;
mod links;
mod marks;
mod pieces;
mod plant;
mod roles;
mod sharing;

use tailboard_text::{Quantity, Span, VoltageMention};

pub use self::links::{StatedLink, read_links};
use tailboard_ontology::{Term, Vocabulary};

/// The endings of a station's name, as alternatives of a pattern. A bare 站 or 变 is one only where its reader says so.
pub const STATION_SUFFIXES: &str = "变电站|变电所|开关站|换流站|升压站";

/// A vocabulary term and the words that name it. The span is empty if no words do.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub span: Span,
    pub term: &'a Term,
}

/// One act, or several, on one piece of equipment.
#[derive(Clone, Debug, Default)]
pub struct Task<'a> {
    pub span: Span,
    /// The sentence or numbered item that it is part of.
    pub sentence: Span,
    /// Clauses that say something about it without being work themselves.
    pub remarks: Vec<Span>,
    /// What is worked on, the whole before its part.
    pub equipment: Vec<Word<'a>>,
    /// Plant that only says where the work is: the transformer of a transformer's terminal box.
    pub context: Vec<Word<'a>>,
    pub acts: Vec<Word<'a>>,
    /// Acts that come with the work, such as the lifting that a crane is there for. Their rules can only raise it.
    pub incidental: Vec<Word<'a>>,
    /// The trips, alarms and defects that the work follows: the 误动 of 误动后检查.
    pub faults: Vec<Span>,
    pub modes: Vec<Word<'a>>,
    pub places: Vec<Word<'a>>,
    /// The voltages of what is worked on.
    pub voltages: Vec<VoltageMention>,
    /// The station's voltage, where the task states none of its own. The work may be at that voltage or below.
    pub station: Option<VoltageMention>,
    pub quantities: Vec<Quantity>,
    /// What the text rules out: the 母差保护 of 不含母差保护.
    pub excluded: Vec<Span>,
    /// Folded words that are neither terms nor filler.
    pub unread: Vec<String>,
    /// Some of those stand where a further act would.
    pub ends_unknown: bool,
    /// The folded text of the task and its remarks.
    pub wording: String,
}

/// The tasks of a text, in order. There is always at least one, though nothing in it may be known.
pub fn read_tasks<'a>(vocabulary: &'a Vocabulary, text: &str) -> Vec<Task<'a>> {
    let marked = marks::Marked::new(vocabulary, text);
    sharing::tasks(vocabulary, &marked, pieces::cut(vocabulary, &marked))
}

impl<'a> Task<'a> {
    /// The equipment, with what the words imply: 立杆 is work on a pole.
    pub fn worked_on(&self, vocabulary: &'a Vocabulary) -> Vec<&'a Term> {
        let words = self.equipment.iter().chain(&self.acts).chain(&self.places);
        let implied = words.flat_map(|word| &word.term.implies).filter_map(|iri| vocabulary.get(iri));
        let named = self.equipment.iter().map(|word| word.term);
        named.chain(implied.filter(|term| term.kind == tailboard_ontology::Kind::Equipment)).collect()
    }

    /// Every term of the task.
    pub fn words(&self) -> impl Iterator<Item = &Word<'a>> {
        [&self.context, &self.equipment, &self.acts, &self.incidental, &self.modes, &self.places].into_iter().flatten()
    }

    /// Whether it names any equipment, act or working mode.
    pub fn names_work(&self) -> bool {
        !(self.equipment.is_empty() && self.acts.is_empty() && self.modes.is_empty())
    }
}
