//! The one matcher of a text against stored wordings: a table's rows, typical violations, measures and clauses.
//!
//! Both sides become weighted features: characters, pairs of characters, and the vocabulary's terms with their
//! relatives, so that 令克 meets 跌落式熔断器 and 母差 meets 保护装置. Features weigh by their rarity among the wordings.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tailboard_inference::grades::key;
use tailboard_inference::tfidf::{Frequencies, Postings, mass};
use tailboard_ontology::{Term, Vocabulary};
use tailboard_text::{Folded, fold, is_han};

// The weight of each kind of feature, beside that of a character or a pair of them.
const TERM: f32 = 1.6;
/// What is left of a term's weight with each step to a broader term.
const BROADER: f32 = 0.6;
/// What is left of it for a term that it implies, as 支模 does 模板.
const IMPLIED: f32 = 0.9;
/// What is left of it for the plant that it is a part of.
const WHOLE: f32 = 0.4;
/// The characters of a term's preferred name, where the text has a synonym.
const PREFERRED_NAME: f32 = 0.7;

/// A text as weighted features. A feature that is added twice keeps the greater weight.
#[derive(Clone, Debug, Default)]
pub struct Phrase(FxHashMap<u64, f32>);

impl Phrase {
    pub fn of(vocabulary: &Vocabulary, text: &str) -> Self {
        let mut phrase = Self::default();
        phrase.add_text(vocabulary, text, 1.0);
        phrase
    }

    /// Adds the characters of `text` and the terms that it names. A lesser `weight` suits context, such as a heading.
    pub fn add_text(&mut self, vocabulary: &Vocabulary, text: &str, weight: f32) {
        let folded = Folded::new(text);
        self.add_characters(folded.as_str(), weight);
        for (_, term) in vocabulary.find(&folded) {
            self.add_term(vocabulary, term, weight);
        }
    }

    /// Adds a term, its preferred name and its relatives.
    pub fn add_term(&mut self, vocabulary: &Vocabulary, term: &Term, weight: f32) {
        self.add_characters(&fold(&term.label.zh), weight * PREFERRED_NAME);
        self.add_relatives(vocabulary, term, weight * TERM);
    }

    fn add_relatives(&mut self, vocabulary: &Vocabulary, term: &Term, weight: f32) {
        const NEGLIGIBLE: f32 = 0.1;
        // A term that already weighs as much has brought its relatives, which also ends any cycle.
        if weight < NEGLIGIBLE || !self.add(key(&["term", &term.iri]), weight) {
            return;
        }
        for (iris, share) in [(&term.broader, BROADER), (&term.implies, IMPLIED), (&term.part_of, WHOLE)] {
            for relative in iris.iter().filter_map(|iri| vocabulary.get(iri)) {
                self.add_relatives(vocabulary, relative, weight * share);
            }
        }
    }

    /// Adds the Chinese characters of a folded text with their pairs, and its Latin words. Numbers say nothing.
    pub fn add_characters(&mut self, folded: &str, weight: f32) {
        for run in folded.split(|c| !is_han(c)) {
            let starts = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect_vec();
            for length in [1, 2] {
                for bounds in starts.windows(length + 1) {
                    self.add(key(&[&run[bounds[0]..bounds[length]]]), weight);
                }
            }
        }
        for word in folded.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| word.len() > 1) {
            self.add(key(&[word]), weight);
        }
    }

    /// Adds a feature of the caller's own, such as "not" with a negated term's IRI.
    pub fn add_tag(&mut self, parts: &[&str], weight: f32) {
        self.add(key(parts), weight);
    }

    pub fn add_phrase(&mut self, other: &Self, weight: f32) {
        for (&feature, own) in &other.0 {
            self.add(feature, own * weight);
        }
    }

    /// What some phrases have in common. A feature weighs the root of its mean, so one that few have still counts.
    pub fn pooled(phrases: &[&Self]) -> Self {
        let mut pool = Self::default();
        for (&feature, weight) in phrases.iter().flat_map(|phrase| &phrase.0) {
            *pool.0.entry(feature).or_default() += weight / phrases.len() as f32;
        }
        pool.0.values_mut().for_each(|weight| *weight = weight.sqrt());
        pool
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The features times their rarity, in a fixed order, so that sums do not depend on how the phrase was built.
    fn weighed(&self, frequencies: &Frequencies) -> Vec<(u64, f32)> {
        let mut weighed = frequencies.weigh(self.0.iter().map(|(&feature, &weight)| (feature, weight)));
        weighed.sort_unstable_by_key(|(feature, _)| *feature);
        weighed
    }

    /// Tells whether the feature now weighs more than it did.
    fn add(&mut self, feature: u64, weight: f32) -> bool {
        let held = self.0.entry(feature).or_default();
        let is_greater = weight > *held;
        *held = held.max(weight);
        is_greater
    }
}

/// How well a text and one wording agree. Each figure is from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    /// The wording's position among those that the matcher was made from.
    pub wording: usize,
    /// The cosine of the two.
    pub similarity: f32,
    /// The share of the text that the wording holds.
    pub of_text: f32,
    /// The share of the wording that the text holds.
    pub of_wording: f32,
}

/// Stored wordings, indexed by their features.
pub struct Matcher {
    frequencies: Frequencies,
    postings: Postings,
    /// Each wording's sum of squared weights.
    masses: Vec<f32>,
    /// Each wording's number of features.
    sizes: Vec<usize>,
}

impl Matcher {
    pub fn new(wordings: &[Phrase]) -> Self {
        Self::grouped(wordings, |at| at)
    }

    /// For wordings of which several in a row are of one text, so that they make its words no commoner.
    pub fn grouped(wordings: &[Phrase], text_of: impl Fn(usize) -> usize) -> Self {
        let texts = (0..wordings.len()).chunk_by(|&at| text_of(at));
        let features = texts.into_iter().map(|(_, own)| own.flat_map(|at| wordings[at].0.keys().copied()).unique());
        let frequencies = Frequencies::count(features);
        let weighed = wordings.iter().map(|wording| wording.weighed(&frequencies)).collect_vec();
        let masses = weighed.iter().map(|wording| mass(wording)).collect();
        let sizes = weighed.iter().map(Vec::len).collect();
        Self { frequencies, postings: Postings::new(weighed), masses, sizes }
    }

    /// `text` with only a `share` of the weight of what no wording has, for texts that are full of names and asides.
    pub fn discounting_unknown(&self, text: &Phrase, share: f32) -> Phrase {
        let kept = |feature: &u64| if self.frequencies.holders(*feature) > 0 { 1.0 } else { share };
        Phrase(text.0.iter().map(|(feature, weight)| (*feature, weight * kept(feature))).collect())
    }

    /// The share of a text that some wording holds.
    pub fn known_share(&self, text: &Phrase) -> f32 {
        let mut weighed = text.weighed(&self.frequencies);
        let whole = mass(&weighed);
        weighed.retain(|(feature, _)| self.frequencies.holders(*feature) > 0);
        mass(&weighed) / whole.max(f32::MIN_POSITIVE)
    }

    /// Each wording's BM25 score for a question (Robertson and Zaragoza, 2009), a feature's weight standing for its count.
    ///
    /// Unlike the cosine it hardly holds a wording's other words against it, which suits a long clause that answers in few.
    pub fn relevance(&self, question: &Phrase) -> Vec<f32> {
        const SATURATION: f32 = 1.2;
        const LENGTH_SHARE: f32 = 0.6;
        let mean_size = self.sizes.iter().sum::<usize>() as f32 / self.sizes.len() as f32;
        let mut scores = vec![0.0; self.sizes.len()];
        for (feature, own) in question.weighed(&self.frequencies) {
            // A rarity is 1 for a feature that every text has, and such a feature tells none from another.
            let rarity = self.frequencies.rarity(feature);
            let telling = own / rarity * (rarity - 1.0).max(f32::EPSILON);
            for (at, _, weighed) in self.postings.shared(&[(feature, own)]) {
                let (weight, length) = (weighed / rarity, self.sizes[at] as f32 / mean_size);
                let damping = SATURATION * (1.0 - LENGTH_SHARE + LENGTH_SHARE * length);
                scores[at] += telling * weight * (SATURATION + 1.0) / (weight + damping);
            }
        }
        scores
    }

    /// Every wording that shares anything with `text`, the most similar first.
    ///
    /// Words that no wording has lower every `similarity` and `of_text` alike, and so never change the order.
    pub fn fits(&self, text: &Phrase) -> Vec<Fit> {
        self.fits_above(text, 0.0)
    }

    /// Those [fits](Self::fits) whose similarity is over `floor`, which spares sorting the rest.
    pub fn fits_above(&self, text: &Phrase, floor: f32) -> Vec<Fit> {
        let weighed = text.weighed(&self.frequencies);
        let (mut products, mut shared) = (vec![0.0; self.masses.len()], vec![0.0; self.masses.len()]);
        self.postings.shared(&weighed).for_each(|(at, own, theirs)| {
            products[at] += own * theirs;
            shared[at] += own.min(theirs).powi(2);
        });
        let own_mass = mass(&weighed);
        let fit = |wording: usize| Fit {
            wording,
            similarity: products[wording] / (own_mass * self.masses[wording]).sqrt(),
            of_text: shared[wording] / own_mass,
            of_wording: shared[wording] / self.masses[wording],
        };
        let fits = products.iter().positions(|&product| product > 0.0).map(fit).filter(|fit| fit.similarity > floor);
        fits.sorted_by(|a, b| b.similarity.total_cmp(&a.similarity)).collect()
    }
}

#[cfg(test)]
mod tests {
    use tailboard_ontology::{Ontology, starter_graph};

    use super::*;

    const WORDINGS: [&str; 4] = ["电流互感器更换", "电压互感器更换", "保护装置定期检验", "杆塔基础加固"];

    #[test]
    fn synonyms_and_narrower_terms_find_their_wording() {
        let vocabulary = Ontology::from_graph(&starter_graph()).unwrap().vocabulary;
        let matcher = Matcher::new(&WORDINGS.map(|text| Phrase::of(&vocabulary, text)));
        let best = |text| matcher.fits(&Phrase::of(&vocabulary, text)).first().map(|fit| fit.wording);
        assert_eq!(["更换CT", "更换压变", "母差定检", "魑魅魍魉"].map(best), [Some(0), Some(1), Some(2), None]);
    }

    #[test]
    fn relevance_prefers_the_rare_word_and_then_the_shorter_wording() {
        let characters = |text: &str| {
            let mut phrase = Phrase::default();
            phrase.add_characters(text, 1.0);
            phrase
        };
        let matcher = Matcher::new(&["甲,乙", "甲,丙", "甲,丙,丁,戊", "己"].map(characters));
        let [rare, short, long, none] = matcher.relevance(&characters("乙,丙"))[..] else { unreachable!() };
        let by_formula = (5.0_f32 / 2.0).ln() * 2.2 / (1.0 + 1.2 * (0.4 + 0.6 * 2.0 / 2.25));
        assert!((rare - by_formula).abs() < 1e-5 && rare > short && short > long && none == 0.0);
    }

    #[test]
    fn the_index_gives_the_plain_cosine() {
        let vocabulary = Ontology::from_graph(&starter_graph()).unwrap().vocabulary;
        let wordings = WORDINGS.map(|text| Phrase::of(&vocabulary, text));
        let (matcher, text) = (Matcher::new(&wordings), Phrase::of(&vocabulary, "互感器检验及基础魑魅"));
        let dot = |a: &Phrase, b: &Phrase| -> f32 {
            let product = |(key, own): (&u64, &f32)| {
                own * b.0.get(key).unwrap_or(&0.0) * matcher.frequencies.rarity(*key).powi(2)
            };
            a.0.iter().map(product).sum()
        };
        let fits = matcher.fits(&text);
        assert_eq!(fits.len(), WORDINGS.len());
        for fit in fits {
            let wording = &wordings[fit.wording];
            let plain = dot(&text, wording) / (dot(&text, &text) * dot(wording, wording)).sqrt();
            assert!((fit.similarity - plain).abs() < 1e-5, "{fit:?} against {plain}");
        }
    }
}
