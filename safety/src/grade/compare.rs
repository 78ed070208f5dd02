//! How a precedent stands to a task.

use itertools::Itertools;
use tailboard_ontology::ns::term;
use tailboard_ontology::{Term, Vocabulary};
use tailboard_reader::{Task, Word};
use tailboard_text::{Language, Voltage};

use super::{Difference, Fact};

/// The highest voltage that a task may have, as far as its text tells.
#[inline(never)]
pub(crate) fn voltage(task: &Task<'_>) -> Option<Voltage> {
    // Not `max.or(min)`: optimising Rust 1.95 makes that a load indexed by the tag of `max`, and hoists it above the
    // test of `station`, where the tag is uninitialised.
    let stated = task.voltages.iter().chain(&task.station);
    stated.fold(None, |highest, stated| highest.max(stated.range.min).max(stated.range.max))
}

fn related(vocabulary: &Vocabulary, a: &Term, b: &Term) -> bool {
    vocabulary.is_a(&a.iri, &b.iri) || vocabulary.is_a(&b.iri, &a.iri)
}

/// Whether any term of one list is, or is a kind of, one of the other.
pub(super) fn share(vocabulary: &Vocabulary, a: &[Word<'_>], b: &[Word<'_>]) -> bool {
    a.iter().cartesian_product(b).any(|(a, b)| related(vocabulary, a.term, b.term))
}

/// Whether `task` is the more dangerous on its face: at a higher voltage, or perhaps live where `other` was dead.
pub(super) fn is_graver(vocabulary: &Vocabulary, task: &Task<'_>, other: &Task<'_>) -> bool {
    let is = |task: &Task<'_>, mode: &str| task.modes.iter().any(|word| vocabulary.is_a(&word.term.iri, mode));
    let exposure = |task: &Task<'_>| match () {
        () if is(task, term::NOT_DE_ENERGISED.as_str()) => 2,
        () if is(task, term::DE_ENERGISED.as_str()) && !is(task, term::NEAR_LIVE.as_str()) => 0,
        () => 1,
    };
    let measures = task.measures.iter().cartesian_product(&other.measures);
    voltage(task).zip(voltage(other)).is_some_and(|(own, other)| own > other)
        || exposure(task) > exposure(other)
        || measures.into_iter().any(|(own, other)| {
            (own.quantity.unit, own.dimension) == (other.quantity.unit, other.dimension)
                && own.quantity.min > other.quantity.max
        })
}

/// The task of a precedent's ticket that is most like `task`.
pub(super) fn counterpart<'t, 'a>(vocabulary: &Vocabulary, task: &Task<'_>, ticket: &'t [Task<'a>]) -> &'t Task<'a> {
    let likeness = |other: &&Task<'_>| {
        let shared =
            [(&task.equipment, &other.equipment), (&task.acts, &other.acts)].map(|(a, b)| share(vocabulary, a, b));
        (shared, voltage(task) == voltage(other))
    };
    ticket.iter().rev().max_by_key(likeness).expect("a ticket has a task")
}

/// What two tasks have in common, and the facts on which they differ.
pub(super) fn contrast(task: &Task<'_>, other: &Task<'_>, language: Language) -> (Vec<String>, Vec<Difference>) {
    let facts = |task: &Task<'_>| {
        let names =
            |words: &[Word<'_>]| words.iter().map(|word| word.term.label.get(language).to_owned()).unique().collect();
        let measures = task.measures.iter().map(|measure| measure.quantity).map(|measure| {
            let bounds = [measure.min, measure.max]
                .into_iter()
                .filter(|bound| bound.is_finite())
                .map(|bound| (bound * 1e3).round() / 1e3)
                .dedup()
                .join("~");
            let sign = if measure.min.is_infinite() {
                "≤"
            } else if measure.max.is_infinite() {
                "≥"
            } else {
                ""
            };
            let unit = if measure.unit == "persons" { language.pick("人", " persons") } else { measure.unit };
            format!("{sign}{bounds}{unit}")
        });
        let facts: [(Fact, Vec<String>); 6] = [
            (Fact::Voltage, voltage(task).iter().map(Voltage::to_string).collect()),
            (Fact::Equipment, names(&task.equipment)),
            (Fact::Act, names(&task.acts)),
            (Fact::Mode, names(&task.modes)),
            (Fact::Position, names(&task.places)),
            (Fact::Detail, measures.collect()),
        ];
        facts
    };
    let (mut matches, mut differences) = (Vec::new(), Vec::new());
    for ((fact, own), (_, theirs)) in facts(task).into_iter().zip(facts(other)) {
        matches.extend(own.iter().filter(|name| theirs.contains(name)).cloned());
        let only = |names: &[String], others: &[String]| {
            Some(names.iter().filter(|name| !others.contains(name)).join(language.pick("、", ", ")))
                .filter(|list| !list.is_empty())
        };
        let (job, precedent) = (only(&own, &theirs), only(&theirs, &own));
        if job.is_some() || precedent.is_some() {
            differences.push(Difference { fact, job, precedent });
        }
    }
    (matches, differences)
}
