//! Key terms by TF-IDF, and the terms that set a bureau apart.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_inference::tfidf::rarity;
use tailboard_kg::{Column, TermId};
use tailboard_ontology::ns::tb;

use super::field::Field;
use super::selection::Selection;
use super::statistics::{newcombe, ratio};
use super::{KeyTerm, TOP};

/// A term in fewer violations than this sets nothing apart.
const FEWEST_DISTINCTIVE: usize = 5;

/// The company's violations as one document for each bureau.
pub(super) struct Documents<'a> {
    count: usize,
    /// For each term, the documents that name it.
    frequencies: FxHashMap<&'a str, usize>,
}

impl<'a> Documents<'a> {
    pub fn new(company: &'a Selection<'_>) -> Self {
        let value = |field: &Field, id: TermId| company.value(field, company.reading.text(id));
        let mut rows = company.rows(&company.violations);
        let bureau = rows.join_optional(Column::SUBJECT, tb::BUREAU);
        let bureaus = rows.count_by(&[bureau]).into_iter().map(|group| group.key[0]);
        let documents: FxHashMap<_, _> = bureaus.map(|id| (id, id.map(|id| value(&Field::Bureau, id)))).collect();
        let term = rows.join(Column::SUBJECT, tb::MENTIONS);
        let pairs = rows.count_by(&[bureau, term]).into_iter();
        let pairs: FxHashSet<_> =
            pairs.filter_map(|group| Some((documents[&group.key[0]], value(&Field::Term, group.key[1]?)))).collect();
        let mut frequencies = FxHashMap::default();
        pairs.into_iter().for_each(|(_, term)| *frequencies.entry(term).or_default() += 1);
        Self { count: documents.values().unique().count(), frequencies }
    }

    pub fn key_terms(&self, own: &Selection<'_>) -> Vec<KeyTerm> {
        let counts = own.term_counts();
        let all = counts.values().sum();
        own.best_terms(&counts, |term, count| {
            let frequency = self.frequencies.get(term).copied().unwrap_or(0);
            Some(ratio(count, all) * rarity(self.count, frequency))
        })
    }
}

impl<'a> Selection<'a> {
    /// The terms that are clearly commoner here than in the rest of `company`.
    pub fn distinctive_terms(&self, company: &Selection<'_>) -> Vec<KeyTerm> {
        let (everywhere, elsewhere) = (company.term_counts(), company.violations.len() - self.violations.len());
        self.best_terms(&self.term_counts(), |term, count| {
            let lead = newcombe((count, self.violations.len()), (everywhere.get(term)? - count, elsewhere)).low;
            (count >= FEWEST_DISTINCTIVE && lead > 0.0).then_some(lead)
        })
    }

    fn best_terms(&self, counts: &BTreeMap<&str, usize>, weigh: impl Fn(&str, usize) -> Option<f64>) -> Vec<KeyTerm> {
        let weighed = counts.iter().filter_map(|(&term, &count)| Some((weigh(term, count)?, term, count)));
        let key_term = |(weight, term, count): (f64, &str, usize)| KeyTerm {
            term: term.to_owned(),
            label: Field::Term.value_label(self.reading, Some(term)),
            count,
            weight,
            filter: self.narrowed(&Field::Term, Some(term)),
        };
        weighed.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(TOP).map(key_term).collect()
    }

    /// For each thing, the violations that name it or a term merged into it. A verb would show without its negation.
    fn term_counts(&self) -> BTreeMap<&'a str, usize> {
        let reading = self.reading;
        let mut rows = self.rows(&self.violations);
        let column = rows.join(Column::SUBJECT, tb::MENTIONS);
        let mut counts = BTreeMap::new();
        for group in rows.count_by(&[column]) {
            let term = group.key[0].and_then(|id| reading.ontology.vocabulary.get(reading.text(id)));
            let Some(term) = term.filter(|term| !term.general && !term.is_verb).map(|term| term.iri.as_str()) else {
                continue;
            };
            // A record that names two merged terms counts once.
            let fused =
                || self.keep(&self.violations, tb::MENTIONS, |stored| self.value(&Field::Term, stored) == term).len();
            counts.entry(term).and_modify(|count| *count = fused()).or_insert(group.count as usize);
        }
        counts
    }
}
