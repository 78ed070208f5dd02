//! The chance that an inspection finds a violation, learnt from the logs that list clean inspections too.
//!
//! The constants were chosen within the earlier four fifths of a public log; docs/scores.md has the measurements.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tailboard_ontology::ns::tb;

use super::logistic::{self, Example};
use super::past::{Feature, Past};
use crate::profile::{Field, Ledger};
use crate::{Reading, Result};

/// An inspection weighs half as much as one made this many days later, since crews and inspectors change.
const HALF_LIFE_DAYS: f64 = 240.0;
/// The ridge penalties of the overall rate, of one feature, of one among many values, and of a pair of features.
const OVERALL_PENALTY: f64 = 0.001;
const FEATURE_PENALTY: f64 = 1.0;
const RARE_FEATURE_PENALTY: f64 = 10.0;
const PAIR_PENALTY: f64 = 30.0;
/// A factor with more values than this has few inspections of each, so they weigh less and are in no pair.
const MANY_VALUES: usize = 40;

/// A model for the jobs of which the same factors are known.
pub(super) struct Chances {
    layout: Layout,
    weights: Vec<f64>,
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
        let mut alike = BTreeMap::<Vec<usize>, (f64, f64)>::new();
        for inspection in &past.inspections {
            let used = inspection.features.iter().copied().filter(|&at| layout.is_used[at]).sorted().collect();
            let (weight, (all, violated)) =
                (0.5_f64.powf(f64::from(inspection.days_old) / HALF_LIFE_DAYS), alike.entry(used).or_default());
            *all += weight;
            *violated += if inspection.violated { weight } else { 0.0 };
        }
        let first_pair = past.features.len() + 1;
        let pairs = alike.keys().flat_map(|features| layout.pairs_among(features)).unique();
        layout.pairs = pairs.zip(first_pair..).collect();
        let example = |(features, (weight, positive)): (Vec<usize>, _)| Example {
            features: layout.weights_of(&features),
            weight,
            positive,
        };
        let examples = alike.into_iter().map(example).collect_vec();
        let penalty = |field| if values[field] > MANY_VALUES { RARE_FEATURE_PENALTY } else { FEATURE_PENALTY };
        let penalties =
            [of_features().map(penalty).collect(), vec![OVERALL_PENALTY], vec![PAIR_PENALTY; layout.pairs.len()]];
        Self { weights: logistic::fit(&examples, &penalties.concat()), layout }
    }

    /// For work with these of [`Past::features`].
    pub fn of(&self, features: &[usize]) -> f64 {
        let used = features.iter().copied().filter(|&at| self.layout.is_used[at]).sorted().collect_vec();
        logistic::chance(&self.weights, &self.layout.weights_of(&used))
    }

    /// What one feature adds to the log odds by itself.
    pub fn weight(&self, feature: usize) -> f64 {
        self.weights[feature]
    }
}

impl Layout {
    fn pairs_among(&self, features: &[usize]) -> Vec<(usize, usize)> {
        features.iter().copied().filter(|&at| self.is_paired[at]).tuple_combinations().collect()
    }

    /// The weights that add up to the log odds of some sorted features.
    fn weights_of(&self, features: &[usize]) -> Vec<usize> {
        let pairs = self.pairs_among(features).into_iter().filter_map(|pair| self.pairs.get(&pair).copied());
        features.iter().copied().chain([self.is_used.len()]).chain(pairs).collect()
    }
}
