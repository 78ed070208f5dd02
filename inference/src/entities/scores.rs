//! Precision, recall and F1 of exact matches, types included.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tailboard_text::{Annotation, Entity};

/// Counts of one kind of thing, and their percentages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub labelled: usize,
    pub predicted: usize,
    pub right: usize,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

impl Tally {
    /// The percentages of these counts.
    pub fn new(labelled: usize, predicted: usize, right: usize) -> Self {
        let percent = |part: usize, whole: usize| (10_000.0 * part as f64 / whole.max(1) as f64).round() / 100.0;
        let f1 = percent(2 * right, labelled + predicted);
        Self { labelled, predicted, right, precision: percent(right, predicted), recall: percent(right, labelled), f1 }
    }

    fn of<T: Ord>(labelled: &BTreeSet<T>, predicted: &BTreeSet<T>, counts: impl Fn(&&T) -> bool) -> Self {
        let count = |items: &mut dyn Iterator<Item = &T>| items.filter(&counts).count();
        Self::new(
            count(&mut labelled.iter()),
            count(&mut predicted.iter()),
            count(&mut labelled.intersection(predicted)),
        )
    }
}

/// How well predictions match labels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    pub entities: Tally,
    pub by_type: BTreeMap<String, Tally>,
    /// Only if the labels have relations. A relation is right if its type and both its entities are.
    pub relations: Option<Tally>,
}

impl Scores {
    /// Compares each text's labels with its predictions.
    pub fn new<'a>(texts: impl IntoIterator<Item = (&'a Annotation, &'a Annotation)>) -> Self {
        let (mut entities, mut relations) = ([BTreeSet::new(), BTreeSet::new()], [BTreeSet::new(), BTreeSet::new()]);
        for (text, (labelled, predicted)) in texts.into_iter().enumerate() {
            for (side, annotation) in [labelled, predicted].into_iter().enumerate() {
                let name = |entity: &'a Entity| (entity.kind.as_str(), text, entity.span);
                let end = |index: usize| annotation.entities.get(index).map(name);
                entities[side].extend(annotation.entities.iter().map(name));
                relations[side].extend(annotation.relations.iter().map(|r| (&r.kind, end(r.head), end(r.tail))));
            }
        }
        let kinds: BTreeSet<&str> = entities.iter().flatten().map(|entity| entity.0).collect();
        let of_type = |kind: &str| (kind.to_owned(), Tally::of(&entities[0], &entities[1], |entity| entity.0 == kind));
        Self {
            entities: Tally::of(&entities[0], &entities[1], |_| true),
            by_type: kinds.into_iter().map(of_type).collect(),
            relations: (!relations[0].is_empty()).then(|| Tally::of(&relations[0], &relations[1], |_| true)),
        }
    }

    /// The entity F1, or its mean with the relation F1: what training maximises.
    pub fn overall(&self) -> f64 {
        self.relations.map_or(self.entities.f1, |relations| (self.entities.f1 + relations.f1) / 2.0)
    }
}

/// A model's scores beside a plain baseline's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub model: Scores,
    /// The entities whose text was never an entity in the training rows.
    pub unseen: Tally,
    /// Leftmost-longest matching of the training rows' entities.
    pub dictionary: Tally,
}
