//! A task with the words around it, as the phrase that finds its row.

use tailboard_ontology::Vocabulary;
use tailboard_reader::{Measure, Task};

use super::row::DENIED;
use crate::matcher::Phrase;

// The weight of each part of a query, beside that of the task's own plant and acts. Chosen on development tables.
const OWN_WORDS: f32 = 0.8;
/// Own words that a person has corrected.
const CORRECTED_WORDS: f32 = 0.3;
const MODES: f32 = 0.8;
/// Plant whose part is worked on. Chinese puts the thing itself last: work on GIS基础 is work on a foundation.
const WHOLES: f32 = 0.7;
/// Remarks, headings, named lines, and the other clauses of the same piece of work.
const CONTEXT: f32 = 0.6;
const OTHER_WORK: f32 = 0.4;
/// A station of a particular sort, such as a converter station, and any other.
const SORT_OF_STATION: f32 = 0.9;
const STATION: f32 = 0.3;

#[derive(Clone)]
pub(in crate::grade) struct Query<'t, 'a> {
    pub task: &'t Task<'a>,
    /// The other clauses of the same piece of work.
    pub related: Vec<&'t Task<'a>>,
    /// The other work of its sentence.
    pub around: Vec<&'t Task<'a>>,
    /// It is the first clause of its piece of work, and so speaks for all of it.
    pub leads: bool,
}

impl<'t, 'a> Query<'t, 'a> {
    pub fn alone(task: &'t Task<'a>) -> Self {
        Self { task, related: Vec::new(), around: Vec::new(), leads: true }
    }

    /// The task, then the other clauses of its piece of work.
    pub(super) fn tasks(&self) -> impl Iterator<Item = &'t Task<'a>> {
        [self.task].into_iter().chain(self.related.iter().copied())
    }

    pub(super) fn measures(&self) -> Vec<Measure<'a>> {
        self.tasks().flat_map(|task| task.measures.iter().copied()).collect()
    }

    pub(super) fn phrase(&self, vocabulary: &Vocabulary) -> Phrase {
        let mut phrase = phrase_of(vocabulary, self.task);
        for (tasks, weight) in [(&self.related, CONTEXT), (&self.around, OTHER_WORK)] {
            tasks.iter().for_each(|task| phrase.add_phrase(&phrase_of(vocabulary, task), weight));
        }
        phrase
    }
}

fn phrase_of(vocabulary: &Vocabulary, task: &Task<'_>) -> Phrase {
    let mut phrase = Phrase::default();
    phrase.add_text(vocabulary, &task.own_words, if task.is_corrected() { CORRECTED_WORDS } else { OWN_WORDS });
    phrase.add_text(vocabulary, &task.remark_words, CONTEXT);
    let (wholes, part) = task.equipment.split_at(task.equipment.len().saturating_sub(1));
    for (words, weight) in
        [(part, 1.0), (&task.acts, 1.0), (&task.modes, MODES), (wholes, WHOLES), (&task.context, CONTEXT)]
    {
        words.iter().for_each(|word| phrase.add_term(vocabulary, word.term, weight));
    }
    if let Some((sort, kind)) = &task.station_sort {
        phrase.add_text(vocabulary, sort, SORT_OF_STATION);
        phrase.add_term(vocabulary, kind, if kind.broader.is_empty() { STATION } else { SORT_OF_STATION });
    }
    task.denied.iter().for_each(|term| phrase.add_tag(&["not", &term.iri], DENIED));
    phrase
}
