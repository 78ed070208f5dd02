//! How a task's plant and acts stand to a row's. Similarity cannot tell: 主变 and 主变套管 are nearly the same words.

use itertools::Itertools;
use tailboard_ontology::{Term, Vocabulary};
use tailboard_text::Folded;

use super::Query;
use super::row::Wording;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Terms {
    /// The row names the task's plant and its act.
    Same,
    /// Nothing that both name sets them apart.
    Compatible,
    /// Both name acts, and none is shared.
    OtherAct,
    /// Both name plant, and none is shared.
    OtherPlant,
    /// The row is for a part of the task's plant or for its sister, as 母线保护 is to 线路保护.
    NeighbouringPlant,
}

/// The terms of a query.
pub(super) struct Sought<'a> {
    vocabulary: &'a Vocabulary,
    acts: Vec<&'a Term>,
    equipment: Vec<&'a Term>,
    /// Every term that it asserts, of any kind.
    asserted: Vec<&'a Term>,
}

impl<'a> Sought<'a> {
    pub fn new(vocabulary: &'a Vocabulary, query: &Query<'_, 'a>) -> Self {
        let speaks_for = || query.tasks().take(if query.leads { usize::MAX } else { 1 });
        let asserted = query.tasks().flat_map(|task| vocabulary.find(&Folded::new(&task.own_words)));
        Self {
            vocabulary,
            acts: speaks_for().flat_map(|task| &task.acts).map(|word| word.term).collect(),
            equipment: speaks_for().flat_map(|task| task.worked_on(vocabulary)).collect(),
            asserted: asserted.map(|(_, term)| term).collect(),
        }
    }

    pub fn asserts(&self, iri: &str) -> bool {
        self.asserted.iter().any(|term| self.vocabulary.is_a(&term.iri, iri))
    }

    pub fn against(&self, wording: &Wording) -> Terms {
        let vocabulary = self.vocabulary;
        let is_part_or_sister = |(own, theirs): (&&Term, &String)| {
            let mut parents = vocabulary.get(theirs).into_iter().flat_map(|theirs| &theirs.broader);
            vocabulary.is_part_of(theirs, &own.iri) || parents.any(|parent| own.broader.contains(parent))
        };
        if self.has_other_plant(wording) {
            let is_neighbour = self.equipment.iter().cartesian_product(&wording.equipment).any(is_part_or_sister);
            if is_neighbour { Terms::NeighbouringPlant } else { Terms::OtherPlant }
        } else if self.has_other_act(wording) {
            Terms::OtherAct
        } else if self.is_named(self.equipment.last(), &wording.equipment)
            && self.is_named(self.acts.first(), &wording.acts)
        {
            Terms::Same
        } else {
            Terms::Compatible
        }
    }

    pub fn has_other_act(&self, wording: &Wording) -> bool {
        self.disagree(&self.acts, &wording.acts)
    }

    pub fn has_other_plant(&self, wording: &Wording) -> bool {
        self.disagree(&self.equipment, &wording.equipment)
    }

    /// Whether a term is among these, other than through a whole field such as 设备.
    fn is_named(&self, own: Option<&&Term>, theirs: &[String]) -> bool {
        let mut specific = theirs.iter().filter(|iri| self.vocabulary.get(iri).is_some_and(|term| !term.general));
        own.is_some_and(|own| specific.any(|iri| self.vocabulary.is_a(&own.iri, iri)))
    }

    /// Whether both sides name terms, and none of the task's is one of the row's, a kind of it, broader, or a part of it.
    fn disagree(&self, own: &[&Term], theirs: &[String]) -> bool {
        let vocabulary = self.vocabulary;
        let are_related = |(own, theirs): (&&Term, &String)| {
            vocabulary.is_a(&own.iri, theirs)
                || vocabulary.is_a(theirs, &own.iri)
                || vocabulary.is_part_of(&own.iri, theirs)
        };
        !own.is_empty() && !theirs.is_empty() && !own.iter().cartesian_product(theirs).any(are_related)
    }
}
