//! TF-IDF: a text's features, each weighed by how few texts of a collection have it.
//!
//! The caller says what a feature is (an n-gram, a term) and hashes it to a number.

use rustc_hash::FxHashMap;

/// The inverse document frequency of a feature that `holders` of `texts` texts have: 1 if all do, and most if none does.
pub fn rarity(texts: usize, holders: usize) -> f64 {
    ((1 + texts) as f64 / (1 + holders) as f64).ln() + 1.0
}

/// How many texts of a collection have each feature.
#[derive(Clone, Debug, Default)]
pub struct Frequencies {
    pub(crate) texts: usize,
    pub(crate) holders: FxHashMap<u64, u32>,
    /// The holders that a feature is taken to have when no text has it.
    pub(crate) unseen: u32,
}

impl Frequencies {
    /// Counts texts, each given as its distinct features.
    pub fn count(texts: impl IntoIterator<Item = impl IntoIterator<Item = u64>>) -> Self {
        let mut counted = Self::default();
        for features in texts {
            counted.texts += 1;
            features.into_iter().for_each(|feature| *counted.holders.entry(feature).or_default() += 1);
        }
        counted
    }

    pub fn holders(&self, feature: u64) -> usize {
        self.holders.get(&feature).copied().unwrap_or(self.unseen) as usize
    }

    pub fn rarity(&self, feature: u64) -> f32 {
        rarity(self.texts, self.holders(feature)) as f32
    }

    /// Each feature with its weight in the text times its rarity.
    pub fn weigh(&self, features: impl IntoIterator<Item = (u64, f32)>) -> Vec<(u64, f32)> {
        features.into_iter().map(|(feature, weight)| (feature, weight * self.rarity(feature))).collect()
    }

    /// The same, scaled to a vector of length 1.
    pub fn unit_vector(&self, features: impl IntoIterator<Item = (u64, f32)>) -> Vec<(u64, f32)> {
        let mut weighed = self.weigh(features);
        let length = mass(&weighed).sqrt();
        weighed.iter_mut().for_each(|(_, weight)| *weight /= length);
        weighed
    }
}

/// The sum of the squared weights.
pub fn mass(weighed: &[(u64, f32)]) -> f32 {
    weighed.iter().map(|(_, weight)| weight * weight).sum()
}

/// Weighed texts by their features, so that a text is compared only with those that share one.
#[derive(Default)]
pub struct Postings(FxHashMap<u64, Vec<(u32, f32)>>);

impl Postings {
    pub fn new(texts: impl IntoIterator<Item = Vec<(u64, f32)>>) -> Self {
        let mut postings = Self::default();
        for (at, weighed) in (0..).zip(texts) {
            weighed.into_iter().for_each(|(feature, weight)| postings.0.entry(feature).or_default().push((at, weight)));
        }
        postings
    }

    /// For each feature that `text` shares with a stored one: that one's position, the text's weight, and its own.
    pub fn shared<'a>(&'a self, text: &'a [(u64, f32)]) -> impl Iterator<Item = (usize, f32, f32)> + 'a {
        text.iter().flat_map(|&(feature, own)| {
            self.0.get(&feature).into_iter().flatten().map(move |&(at, theirs)| (at as usize, own, theirs))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_those_of_scikit_learn() {
        // TfidfVectorizer's row for "a a b", among the texts "a a b", "a c" and "a".
        let frequencies = Frequencies::count([vec![0, 1], vec![0, 2], vec![0]]);
        let vector = frequencies.unit_vector([(0, 2.0), (1, 1.0)]);
        assert!((vector[0].1 - 0.763_228).abs() < 1e-5 && (vector[1].1 - 0.646_129).abs() < 1e-5, "{vector:?}");
    }
}
