//! The chance that an inspection finds a violation, learnt from the logs that list clean inspections too.
//!
//! The constants were chosen on seven rolling folds within the earlier four fifths of a public log; docs/scores.md has the measurements.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tailboard_ontology::ns::tb;

use super::logistic::{self, Example};
use super::past::{Feature, Inspection, Past};
use crate::profile::{Field, Ledger};
use crate::{Reading, Result};

/// Crews and inspectors change, at a pace that no log tells ahead. So one model is fitted for each of these half-lives
/// of an inspection's weight, and their chances are averaged, as Pesaran and Timmermann (2007) average over windows.
const HALF_LIVES_IN_DAYS: [f64; 3] = [60.0, 240.0, 960.0];
/// The ridge penalties of the overall rate, of one feature, and of a pair of features.
const OVERALL_PENALTY: f64 = 0.001;
const FEATURE_PENALTY: f64 = 3.0;
const PAIR_PENALTY: f64 = 10.0;
/// A factor with more values than this has few inspections of each, so it is in no pair.
const MANY_VALUES: usize = 40;

/// A model for the jobs of which the same factors are known.
pub(super) struct Chances {
    layout: Layout,
    /// For each half-life.
    weights: [Vec<f64>; HALF_LIVES_IN_DAYS.len()],
}

/// Where each weight is: those of [`Past::features`] in their order, then the overall rate's, then the pairs'.
struct Layout {
    /// By feature: whether the model has it, and whether it is also paired with others.
    is_used: Vec<bool>,
    is_paired: Vec<bool>,
    pairs: FxHashMap<(usize, usize), usize>,
}

impl Chances {
    /// None unless the past [can teach](Past::can_teach) them.
    ///
    /// A factor that the plan lacks is left out of the learning too, so that the others stand in for it.
    pub fn for_job(reading: &Reading, past: &Past, job: &[Feature]) -> Result<Option<Arc<Self>>> {
        if !past.can_teach(reading) {
            return Ok(None);
        }
        let (ledger, mut known) = (Ledger::of(reading)?, past.factors.clone());
        // What clean inspections lack would tell a violation by being filled in.
        let is_on_clean = |field: &Field| ledger.on_clean.contains(&field.property());
        known.retain(|field| is_on_clean(field) && job.iter().any(|feature| feature.field == *field));
        known.extend(ledger.on_clean.contains(&tb::WORK.into()).then_some(Field::Term));
        reading.cached(&format!("{known:?}"), || Ok(Self::learn(past, &known))).map(Some)
    }

    fn learn(past: &Past, fields: &[Field]) -> Self {
        let of_features = || past.features.iter().map(|(feature, _)| &feature.field);
        let values = of_features().counts();
        let is_paired = |field: &Field| *field != Field::Term && values[field] <= MANY_VALUES;
        let mut layout = Layout {
            is_used: of_features().map(|field| fields.contains(field)).collect(),
            is_paired: of_features().map(|field| fields.contains(field) && is_paired(field)).collect(),
            pairs: FxHashMap::default(),
        };
        let mut alike = BTreeMap::<Vec<usize>, Vec<&Inspection>>::new();
        for inspection in &past.inspections {
            alike.entry(layout.used_among(&inspection.features)).or_default().push(inspection);
        }
        let first_pair = past.features.len() + 1;
        let pairs = alike.keys().flat_map(|features| layout.pairs_among(features)).unique();
        layout.pairs = pairs.zip(first_pair..).collect();
        let penalties =
            [vec![FEATURE_PENALTY; past.features.len()], vec![OVERALL_PENALTY], vec![PAIR_PENALTY; layout.pairs.len()]]
                .concat();
        let weights = HALF_LIVES_IN_DAYS.map(|half_life| {
            let examples = alike.iter().map(|(features, rows)| example(layout.weights_of(features), rows, half_life));
            logistic::fit(&examples.collect_vec(), &penalties)
        });
        Self { layout, weights }
    }

    /// For work with these of [`Past::features`].
    pub fn of(&self, features: &[usize]) -> f64 {
        let positions = self.layout.weights_of(&self.layout.used_among(features));
        self.mean(|weights| logistic::chance(weights, &positions))
    }

    /// What one feature adds to the log odds by itself.
    pub fn weight(&self, feature: usize) -> f64 {
        self.mean(|weights| weights[feature])
    }

    fn mean(&self, of_model: impl Fn(&[f64]) -> f64) -> f64 {
        self.weights.iter().map(|weights| of_model(weights)).sum::<f64>() / self.weights.len() as f64
    }
}

/// Some inspections of like work, each weighed by its age.
fn example(features: Vec<usize>, inspections: &[&Inspection], half_life: f64) -> Example {
    let mut example = Example { features, weight: 0.0, positive: 0.0 };
    for inspection in inspections {
        let weight = 0.5_f64.powf(f64::from(inspection.days_old) / half_life);
        example.weight += weight;
        example.positive += if inspection.violated { weight } else { 0.0 };
    }
    example
}

impl Layout {
    /// Sorted.
    fn used_among(&self, features: &[usize]) -> Vec<usize> {
        features.iter().copied().filter(|&at| self.is_used[at]).sorted().collect()
    }

    fn pairs_among(&self, features: &[usize]) -> Vec<(usize, usize)> {
        features.iter().copied().filter(|&at| self.is_paired[at]).tuple_combinations().collect()
    }

    /// The weights that add up to the log odds of some sorted features.
    fn weights_of(&self, features: &[usize]) -> Vec<usize> {
        let pairs = self.pairs_among(features).into_iter().filter_map(|pair| self.pairs.get(&pair).copied());
        features.iter().copied().chain([self.is_used.len()]).chain(pairs).collect()
    }
}
