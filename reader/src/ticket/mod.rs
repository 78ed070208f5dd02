//! Reading a plan line or a work ticket as tasks.
//!
//! A form keeps only its work (`form`). The text is marked (`names`, `marks`) and cut into pieces at punctuation and conjunctions (`pieces`), each of which is work,
//! a heading or a remark (`roles`). The pieces then share what was written once for several: their words (`sharing`),
//! and for the same plant (`plant`) their voltage and mode (`context`). Where a reading is in doubt the fact is left
//! out, because rules take the worst case of a missing fact.

mod context;
pub(crate) mod cues;
mod faults;
mod form;
mod links;
mod marks;
mod measures;
mod names;
mod pieces;
mod plant;
mod roles;
mod sharing;

use tailboard_text::{Folded, Span, Voltage, VoltageMention, voltages};

pub use self::form::{Field, FieldRole, Form};
pub use self::links::StatedLink;
pub(crate) use self::marks::without_list_numbers;
pub use self::measures::Measure;
use crate::{Reader, Status};
use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Term, Vocabulary};

/// The endings of a station's name, as alternatives of a pattern. A bare 站 or 变 is one only where its reader says so.
pub const STATION_SUFFIXES: &str = "变电站|变电所|开关站|换流站|升压站";

/// A vocabulary term and the words that name it. The span is empty if no words do.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub span: Span,
    pub term: &'a Term,
}

/// Words that the vocabulary lacks, with the term that they are taken for.
#[derive(Clone, Copy, Debug)]
pub struct Guess<'a> {
    pub word: Word<'a>,
    /// How near the two are, from 0 to 1.
    pub score: f32,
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
    /// The station's kind, with the folded words such as 新建 that its name adds.
    pub station_sort: Option<(String, &'a Term)>,
    pub measures: Vec<Measure<'a>>,
    /// What the text rules out: the 母差保护 of 不含母差保护.
    pub excluded: Vec<Span>,
    /// The acts and steps that it is done without: the 吊罩 of 不吊罩检查.
    pub denied: Vec<&'a Term>,
    /// Folded words that are neither terms nor filler.
    pub unread: Vec<String>,
    /// Those of its terms that are only guessed.
    pub guesses: Vec<Guess<'a>>,
    /// Some of the unread words stand where a further act would.
    pub ends_unknown: bool,
    /// The folded text of the task and its remarks.
    pub wording: String,
    /// Its folded words without names, figures and grammar, parted by `|` where those stood.
    pub own_words: String,
    /// The same of its headings and remarks.
    pub remark_words: String,
    /// It goes on with the plant of an earlier task, as 更换套管 does after 主变大修.
    pub is_on_earlier_plant: bool,
    /// The trade that does it, if a plan's column says so.
    pub trade: Option<String>,
}

impl Reader {
    /// The tasks of a text, in order. There is always at least one, though nothing in it may be known.
    pub fn tasks(&self, text: &str) -> Vec<Task<'_>> {
        self.tasks_with(text, &[])
    }

    /// [`Self::tasks`], with `guesses` for words that the vocabulary lacks.
    pub fn tasks_with<'a>(&'a self, text: &str, guesses: &[Guess<'a>]) -> Vec<Task<'a>> {
        let form = self.form(text).unwrap_or_default();
        let marked = marks::Marked::new(self, text, &form, guesses);
        let mut tasks = sharing::tasks(&marked, pieces::cut(&marked));
        for task in &mut tasks {
            task.guesses =
                guesses.iter().copied().filter(|guess| task.words().any(|word| word.span == guess.word.span)).collect();
        }
        if let Some(near_live) = self.live_parts_nearby(text, &form) {
            tasks.iter_mut().for_each(|task| task.modes.push(near_live));
        }
        tasks
    }

    /// The working mode that a form's field for live parts gives, if it names any.
    fn live_parts_nearby(&self, text: &str, form: &Form) -> Option<Word<'_>> {
        let names_plant = |value: &Span| {
            let value = Folded::new(value.slice(text));
            let terms = self.terms(&value);
            let mut mentions = terms.iter().zip(self.statuses(&value, &terms));
            !voltages(&value).is_empty()
                || mentions.any(|(found, status)| found.term.kind == Kind::Equipment && status != Status::Negated)
        };
        let span = form.values(FieldRole::LiveParts).find(names_plant)?;
        Some(Word { span, term: self.ontology.vocabulary.get(term::NEAR_LIVE.as_str())? })
    }
}

impl<'a> Task<'a> {
    /// The tasks of a text as one, for a text that is taken whole.
    pub fn merged(text: &str, tasks: &[Self]) -> Self {
        let mut whole = Self { span: Span::of(text), sentence: Span::of(text), ..Self::default() };
        for task in tasks {
            whole.equipment.extend(&task.equipment);
            whole.acts.extend(&task.acts);
            whole.modes.extend(&task.modes);
            whole.places.extend(&task.places);
            whole.voltages.extend(&task.voltages);
            whole.station = whole.station.or(task.station);
            whole.wording += &task.wording;
            whole.own_words = format!("{}|{}", whole.own_words, task.own_words);
        }
        whole
    }

    /// The equipment, with what the words imply: 立杆 is work on a pole.
    pub fn worked_on(&self, vocabulary: &'a Vocabulary) -> Vec<&'a Term> {
        let words = self.equipment.iter().chain(&self.acts).chain(&self.places);
        let implied = words.flat_map(|word| &word.term.implies).filter_map(|iri| vocabulary.get(iri));
        let named = self.equipment.iter().map(|word| word.term);
        named.chain(implied.filter(|term| term.kind == Kind::Equipment)).collect()
    }

    /// The highest voltage that the task's words allow, as 电杆 and 台区 do, whatever it states.
    pub fn ceiling(&self, vocabulary: &Vocabulary) -> Option<Voltage> {
        let poles = self.context.iter().filter(|word| vocabulary.is_a(&word.term.iri, term::LINE.as_str()));
        let own = [&self.equipment, &self.acts, &self.modes].into_iter().flatten().chain(poles);
        own.filter_map(|word| vocabulary.ancestors(&word.term.iri).find_map(|term| term.max_voltage)).min()
    }

    /// Those of its unread words that are no term of any kind.
    pub fn unknown_words(&self, vocabulary: &Vocabulary) -> impl Iterator<Item = &String> {
        self.unread.iter().filter(|word| vocabulary.named(word).is_none())
    }

    /// Whether a person gave it its equipment or its act, which then has no words in the text.
    pub fn is_corrected(&self) -> bool {
        self.equipment.iter().chain(&self.acts).any(|word| word.span.is_empty())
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
