//! Which rows a task's stated facts rule out. A fact that is not stated rules out nothing.

use oxrdf::NamedNodeRef;
use tailboard_ontology::ns::term;
use tailboard_ontology::{Term, Vocabulary};
use tailboard_reader::{Measure, Reader, Task};
use tailboard_text::{Folded, Quantity, Voltage, VoltageRange, voltages};

use super::row::{Row, Wording};
use crate::grade::Fact;

/// Whether a task meets one condition of a row.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Meets {
    No,
    /// The task does not say.
    Open,
    Yes,
}

/// The facts that are open, or none if any is not met.
pub(super) fn open_facts(checks: impl IntoIterator<Item = (Fact, Meets)>) -> Option<Vec<Fact>> {
    let mut open = Vec::new();
    for (fact, meets) in checks {
        match meets {
            Meets::No => return None,
            Meets::Open => open.push(fact),
            Meets::Yes => {}
        }
    }
    Some(open)
}

/// A task as rows see it.
pub(super) struct Facts<'t, 'a> {
    pub reader: &'t Reader,
    pub vocabulary: &'t Vocabulary,
    pub task: &'t Task<'a>,
    pub worked_on: Vec<&'t Term>,
    measures: Vec<Measure<'a>>,
    ceiling: Option<Voltage>,
}

impl<'t, 'a: 't> Facts<'t, 'a> {
    pub fn new(reader: &'t Reader, task: &'t Task<'a>) -> Self {
        let vocabulary = &reader.ontology().vocabulary;
        let (worked_on, ceiling) = (task.worked_on(vocabulary), task.ceiling(vocabulary));
        Self { reader, vocabulary, task, worked_on, measures: task.measures.clone(), ceiling }
    }

    /// With the measures of the clauses that describe the task too.
    pub fn with_measures(self, measures: Vec<Measure<'a>>) -> Self {
        Self { measures, ..self }
    }

    /// The open facts of one kind of work of a row, or none if the task is ruled out of it.
    pub fn against(&self, row: &Row, wording: &Wording) -> Option<Vec<Fact>> {
        let checks = [
            (Fact::Voltage, self.voltage(&wording.voltages)),
            (Fact::Detail, self.measures(&wording.measures)),
            (Fact::Mode, self.modes(&wording.modes)),
        ];
        open_facts(checks).filter(|_| !self.is_excepted(row))
    }

    /// The same for a text that is the row's own wording: only its columns and a person's corrections can disagree.
    pub fn beyond_the_wording(&self, row: &Row) -> Option<Vec<Fact>> {
        let worded = voltages(&Folded::new(&row.rule.label.zh));
        let is_corrected = self.task.voltages.iter().any(|voltage| voltage.span.is_empty());
        let bands = if row.rule.voltages.is_empty() && is_corrected {
            worded.iter().map(|voltage| voltage.range).collect()
        } else {
            row.rule.voltages.clone()
        };
        open_facts([(Fact::Voltage, self.voltage(&bands)), (Fact::Mode, self.modes(&row.rule.modes))])
    }

    pub fn is_a(&self, held: &Term, kind: NamedNodeRef<'_>) -> bool {
        self.vocabulary.is_a(&held.iri, kind.as_str())
    }

    /// Any of the bands will do. A station's voltage means that voltage or a lower one.
    pub fn voltage(&self, bands: &[VoltageRange]) -> Meets {
        let (stated, station) = (&self.task.voltages, self.task.station.map(|station| station.range));
        let overlaps = |range: VoltageRange| {
            bands.iter().any(|&band| below_a_kilovolt_as_one(band).overlaps(below_a_kilovolt_as_one(range)))
        };
        if bands.is_empty() || stated.iter().any(|voltage| overlaps(voltage.range)) {
            return Meets::Yes;
        }
        let highest = station.and_then(|station| station.max).into_iter().chain(self.ceiling).min();
        match station {
            Some(station) if stated.is_empty() && station.max == highest && overlaps(station) => Meets::Yes,
            _ if (station.is_some() || stated.is_empty()) && overlaps(VoltageRange { min: None, max: highest }) => {
                Meets::Open
            }
            _ => Meets::No,
        }
    }

    /// One measure that fits is enough, and one that does not rules the row out unless another fits.
    pub fn measures(&self, wanted: &[(Quantity, Option<String>)]) -> Meets {
        let fits = self
            .comparable(wanted)
            .map(|(stated, wanted)| if stated.overlaps(wanted) { Meets::Yes } else { Meets::No });
        fits.max().unwrap_or(if wanted.is_empty() { Meets::Yes } else { Meets::Open })
    }

    /// Whether the task states a measure of the sort that a row has a band for.
    pub fn speaks_of(&self, wanted: &[(Quantity, Option<String>)]) -> bool {
        self.comparable(wanted).next().is_some()
    }

    /// Whether the task's measure lies above the whole band, as a depth of 18 m does above 5 to 15 m.
    pub fn exceeds(&self, wanted: &[(Quantity, Option<String>)]) -> bool {
        self.measures(wanted) == Meets::No && self.comparable(wanted).all(|(stated, wanted)| stated.min > wanted.max)
    }

    /// Each stated measure with each wanted one of its unit and dimension. A row that names no dimension means any.
    fn comparable<'w>(
        &'w self,
        wanted: &'w [(Quantity, Option<String>)],
    ) -> impl Iterator<Item = (&'w Quantity, &'w Quantity)> {
        self.measures.iter().flat_map(move |stated| {
            let is_comparable = |(wanted, dimension): &&(Quantity, Option<String>)| {
                wanted.unit == stated.quantity.unit && (dimension.is_none() || dimension.as_deref() == stated.dimension)
            };
            wanted.iter().filter(is_comparable).map(|(wanted, _)| (&stated.quantity, wanted))
        })
    }

    /// Any of the modes will do.
    pub fn modes(&self, wanted: &[String]) -> Meets {
        wanted.iter().map(|mode| self.mode(mode)).max().unwrap_or(Meets::Yes)
    }

    /// Whether the task is beside live plant, and these modes say so too, as 一回停电、一回带电 does by naming both.
    pub fn are_both_near_live(&self, modes: &[String]) -> bool {
        let names = |kind: NamedNodeRef<'_>| modes.iter().any(|mode| self.vocabulary.is_a(mode, kind.as_str()));
        self.task.modes.iter().any(|word| self.is_a(word.term, term::NEAR_LIVE))
            && (names(term::NEAR_LIVE) || names(term::DE_ENERGISED) && names(term::NOT_DE_ENERGISED))
    }

    fn mode(&self, wanted: &str) -> Meets {
        let has = |mode: &str| self.task.modes.iter().any(|word| self.vocabulary.is_a(&word.term.iri, mode));
        let wants_dead = self.vocabulary.is_a(wanted, term::DE_ENERGISED.as_str());
        let (dead, in_service) = (has(term::DE_ENERGISED.as_str()), has(term::NOT_DE_ENERGISED.as_str()));
        match () {
            () if has(wanted) => Meets::Yes,
            // Work on plant in service is near live parts, and may be on them.
            () if in_service && !wants_dead || dead && wants_dead => Meets::Open,
            () if dead || in_service => Meets::No,
            () => Meets::Open,
        }
    }

    pub fn has_term(&self, iri: &str) -> bool {
        let mut terms = self.task.words().map(|word| word.term).chain(self.worked_on.iter().copied());
        terms.any(|term| self.vocabulary.is_a(&term.iri, iri))
    }

    /// An exception lifts a row only from a task that surely falls under it.
    pub fn is_excepted(&self, row: &Row) -> bool {
        row.exceptions.iter().any(|words| self.surely_is(words))
    }

    /// Whether the task has all that some words name: their voltage, their terms, and each word that is neither.
    pub fn surely_is(&self, words: &str) -> bool {
        let (stated, bands) = (&self.task.voltages, voltages(&Folded::new(words)));
        let within =
            |bound: Option<Voltage>| bound.is_some_and(|bound| bands.iter().any(|band| band.range.contains(bound)));
        let at_its_voltage =
            !stated.is_empty() && stated.iter().all(|one| within(one.range.min) && within(one.range.max));
        let (terms, others) = self.reader.terms_and_other_words(words);
        let own_terms = self.vocabulary.find(&Folded::new(&self.task.wording));
        let has_term = |wanted: &&Term| {
            self.has_term(&wanted.iri) || own_terms.iter().any(|(_, own)| self.vocabulary.is_a(&own.iri, &wanted.iri))
        };
        (bands.is_empty() || at_its_voltage)
            && !(bands.is_empty() && terms.is_empty() && others.is_empty())
            && terms.iter().all(has_term)
            && others.iter().all(|word| self.task.wording.contains(word))
    }
}

/// 220 V and 380 V are one network, which a table calls 0.4 kV.
fn below_a_kilovolt_as_one(range: VoltageRange) -> VoltageRange {
    let lowest = Voltage::from_kilovolts(0.4);
    VoltageRange { min: range.min.map(|bound| bound.max(lowest)), max: range.max.map(|bound| bound.max(lowest)) }
}
