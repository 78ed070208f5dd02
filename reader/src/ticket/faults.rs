//! Work that follows a trip, an alarm or a defect. A look at faulty plant is no routine inspection.

use super::marks::{Marked, is_a};
use super::{Task, Word};
use tailboard_ontology::Vocabulary;
use tailboard_ontology::ns::term;

/// Turns an inspection or test after a fault into defect removal, and a patrol into a fault patrol.
pub(super) fn follow_up<'a>(vocabulary: &'a Vocabulary, marked: &Marked<'a>, task: &mut Task<'a>) {
    let Some(&span) = task.faults.first() else { return };
    let looks = [
        (&[term::INSPECT, term::TEST, term::SAMPLING][..], term::DEFECT_REMOVAL),
        (&[term::PATROL], term::FAULT_PATROL),
    ];
    let is_only_a_fault = task.acts.is_empty() && !task.equipment.is_empty();
    for (routine, after_a_fault) in looks {
        let Some(act) = vocabulary.get(after_a_fault.as_str()) else { continue };
        let is_it = |word: &Word<'a>| vocabulary.is_a(&word.term.iri, &act.iri);
        let is_routine =
            |word: &mut Word<'a>| !is_it(word) && routine.iter().any(|&kind| is_a(vocabulary, word.term, kind));
        let routine: Vec<_> = task.acts.extract_if(.., is_routine).collect();
        let is_needed = !routine.is_empty() || is_only_a_fault && after_a_fault == term::DEFECT_REMOVAL;
        if is_needed && !task.acts.iter().any(is_it) {
            task.acts.push(Word { span, term: act });
        }
        task.incidental.extend(routine);
    }
    task.unread.retain(|words| task.faults.iter().all(|&fault| marked.text.slice(fault) != words));
}
