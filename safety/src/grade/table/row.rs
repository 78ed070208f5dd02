//! A rule as the matcher holds it: its whole wording, with what the reader could add.

use std::ops::Range;

use itertools::Itertools;
use tailboard_ontology::{GradingRule, Kind, Term, Vocabulary};
use tailboard_reader::{KindOfWork, Reader};
use tailboard_text::{Folded, Quantity, VoltageRange};

use crate::matcher::Phrase;

// The weight of each part of a row, beside that of one kind of work in its wording. Chosen on development tables.
/// The nearest heading first. Further ones weigh as the last.
const HEADINGS: [f32; 3] = [0.9, 0.45, 0.3];
const OTHER_KINDS: f32 = 0.4;
const ENGLISH: f32 = 0.3;
/// A term that is denied, on either side.
pub(super) const DENIED: f32 = 1.5;

#[derive(Debug)]
pub struct Row {
    pub rule: GradingRule,
    /// Its level's position on the scale, 0 being the most severe.
    pub rank: usize,
    /// The folded words of each piece of work that it leaves to other rows.
    pub(super) exceptions: Vec<String>,
    /// The IRIs of what its work is done without.
    pub(super) denied: Vec<String>,
    /// The positions of its kinds of work among the table's wordings.
    pub(super) wordings: Range<usize>,
}

/// One kind of work that a row lists, with its conditions. Terms are IRIs.
#[derive(Clone, Debug, Default)]
pub(super) struct Wording {
    pub row: usize,
    pub voltages: Vec<VoltageRange>,
    /// Each with its dimension. Any one of them will do.
    pub measures: Vec<(Quantity, Option<String>)>,
    pub modes: Vec<String>,
    pub acts: Vec<String>,
    /// Without plant that only says whose part is meant: the 主变 of 主变套管.
    pub equipment: Vec<String>,
}

impl Row {
    /// The row at position `at`, and each kind of work that it lists with the phrase that finds it. Those will
    /// follow `earlier` others.
    pub(super) fn read(
        reader: &Reader,
        at: usize,
        earlier: usize,
        rule: &GradingRule,
        rank: usize,
    ) -> (Self, Vec<(Wording, Phrase)>) {
        let vocabulary = &reader.ontology().vocabulary;
        let own = reader.row(&rule.label.zh);
        let headings = rule.headings.iter().rev().map(|heading| reader.row(heading)).collect_vec();
        let notes = rule.notes.iter().map(|note| reader.row(note)).collect_vec();
        let nearest_heading = headings.first().map(|heading| &heading.kinds[0]);

        let mut context = Phrase::default();
        let weights = HEADINGS.into_iter().chain(std::iter::repeat(HEADINGS[2]));
        for (heading, weight) in headings.iter().zip(weights) {
            heading.kinds.iter().for_each(|kind| context.add_text(vocabulary, &kind.words, weight));
        }
        own.kinds.iter().for_each(|kind| context.add_text(vocabulary, &kind.words, OTHER_KINDS));
        own.denied.iter().for_each(|term| context.add_tag(&["not", &term.iri], DENIED));
        if rule.label.en != rule.label.zh {
            context.add_text(vocabulary, &rule.label.en, ENGLISH);
        }
        let wordings = own.kinds.iter().map(|kind| {
            let mut phrase = context.clone();
            phrase.add_text(vocabulary, &kind.words, 1.0);
            (Wording::new(vocabulary, at, rule, kind, nearest_heading), phrase)
        });
        let wordings = wordings.collect();

        let read_exceptions = [&own].into_iter().chain(&notes).chain(&headings).flat_map(|read| &read.exceptions);
        let listed_exceptions = rule.exceptions.iter().filter_map(|iri| vocabulary.get(iri)).map(|term| &term.label.zh);
        let row = Self {
            rule: rule.clone(),
            rank,
            wordings: earlier..earlier + own.kinds.len(),
            exceptions: read_exceptions.chain(listed_exceptions).chain(&rule.unless).cloned().collect(),
            denied: own.denied.iter().map(|term| term.iri.clone()).collect(),
        };
        (row, wordings)
    }

    /// Whether the rule states its work as terms of the vocabulary, and not only in words.
    pub fn lists_terms(&self) -> bool {
        // A table's mode or position column only narrows its row's wording.
        self.lists_work() || self.rule.row.is_none() && !(self.rule.modes.is_empty() && self.rule.positions.is_empty())
    }

    /// Whether it lists plant or an act, and not only a working mode or a position.
    pub(super) fn lists_work(&self) -> bool {
        !(self.rule.equipment.is_empty() && self.rule.acts.is_empty() && self.rule.wording.is_empty())
    }

    /// The texts that name this row outright: its wording, alone or after its nearest headings.
    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        let headings = &self.rule.headings;
        let starts = if self.lists_terms() { 0..0 } else { 0..headings.len() + 1 };
        starts.map(move |start| headings[start..].concat() + &self.rule.label.zh)
    }
}

impl Wording {
    /// A column outranks the wording, and the wording its heading.
    fn new(
        vocabulary: &Vocabulary,
        row: usize,
        rule: &GradingRule,
        kind: &KindOfWork<'_>,
        heading: Option<&KindOfWork<'_>>,
    ) -> Self {
        let sources = || [kind].into_iter().chain(heading);
        let terms = sources().flat_map(|source| head_terms(vocabulary, &source.words)).collect_vec();
        let implied = terms.iter().flat_map(|term| &term.implies).filter_map(|iri| vocabulary.get(iri));
        let terms = terms.iter().copied().chain(implied).collect_vec();
        let of_kind = |wanted| {
            terms
                .iter()
                .filter(|term| term.kind == wanted && !term.is_work_as_such())
                .map(|term| term.iri.clone())
                .collect()
        };
        let modes = sources().map(|source| source.modes.iter().map(|mode| mode.iri.clone()).collect());
        let measures = sources().map(|source| {
            source.measures.iter().map(|measure| (measure.quantity, measure.dimension.map(str::to_owned))).collect()
        });
        Self {
            row,
            voltages: first_stated(
                [rule.voltages.clone()].into_iter().chain(sources().map(|source| source.voltages.clone())),
            ),
            measures: first_stated(measures),
            modes: first_stated([rule.modes.clone()].into_iter().chain(modes)),
            acts: of_kind(Kind::Act),
            equipment: of_kind(Kind::Equipment),
        }
    }
}

/// The terms of some words, less each piece of plant that another follows directly.
fn head_terms<'a>(vocabulary: &'a Vocabulary, words: &str) -> Vec<&'a Term> {
    let found = vocabulary.find(&Folded::new(words));
    let is_plant = |term: &Term| term.kind == Kind::Equipment && !term.general;
    let only_modifies = |at: usize| {
        let (span, term) = found[at];
        is_plant(term) && found.get(at + 1).is_some_and(|(next, part)| next.start == span.end && is_plant(part))
    };
    (0..found.len()).filter(|&at| !only_modifies(at)).map(|at| found[at].1).collect()
}

fn first_stated<T>(mut lists: impl Iterator<Item = Vec<T>>) -> Vec<T> {
    lists.find(|list| !list.is_empty()).unwrap_or_default()
}
