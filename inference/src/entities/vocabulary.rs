//! The tokens, bigrams and terms that a model has vectors for, and where those vectors start.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::document::{Document, Key, key};
use super::mentions::{leftmost_longest, stretches};
use super::{Settings, Source, Term};
use crate::lexicon::{self, MINED_TERMS};
use crate::{Encoder, Result};

/// The most tokens of a term.
pub(super) const LONGEST_TERM: usize = 16;

/// The root mean square of a vector's first values.
const SCALE: f32 = 0.5;

/// Rows of an embedding table by key. Row 0 stands for every other key.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Rows(Vec<Key>);

impl Rows {
    /// The keys that occur twice or more. The others train the row that unknown keys get.
    fn repeated(keys: impl Iterator<Item = Key>) -> Self {
        let mut keys: Vec<_> = keys.collect();
        keys.sort_unstable();
        Self(keys.chunk_by(|a, b| a == b).filter(|run| run.len() > 1).map(|run| run[0]).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len() + 1
    }

    pub fn row(&self, key: Key) -> u32 {
        self.0.binary_search(&key).map_or(0, |index| index as u32 + 1)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Vocabulary {
    pub tokens: Rows,
    pub bigrams: Rows,
    /// The mined and the given terms that occur in the training text.
    pub terms: Rows,
    /// How often each row of `terms` occurs.
    pub term_counts: Vec<u32>,
    /// The key of each given term's class.
    pub classes: FxHashMap<Key, Key>,
}

/// The first values of the tables that do not start at random. Empty for a stored model.
#[derive(Default)]
pub(super) struct Vectors {
    /// The encoder's own embeddings of the tokens, on their principal axes.
    pub tokens: Vec<f32>,
    /// Skip-gram vectors of the terms.
    pub terms: Vec<f32>,
}

impl Vocabulary {
    /// From the labelled `rows`, the unlabelled `corpus` and the `given` terms.
    pub fn learn(
        rows: &[&Document],
        corpus: &[Document],
        given: &[Term],
        encoder: &Encoder,
        settings: &Settings,
    ) -> Result<(Self, Vectors)> {
        let mut this = Self {
            tokens: Rows::repeated(rows.iter().flat_map(|row| row.keys.iter().copied())),
            bigrams: Rows::repeated(rows.iter().flat_map(|row| (0..row.len()).map(|at| bigram(row, at)))),
            ..Self::default()
        };
        let id_of: FxHashMap<_, _> = rows.iter().flat_map(|row| row.keys.iter().zip(&row.ids)).collect();
        let embeddings = encoder.word_embeddings(&this.tokens.0.iter().map(|key| *id_of[key]).collect::<Vec<_>>())?;
        let width = settings.embedding;
        let mut vectors = Vectors {
            tokens: [vec![0.0; width], lexicon::principal_components(&embeddings, encoder.width(), width)].concat(),
            terms: Vec::new(),
        };
        if settings.has(Source::DomainLexicon) {
            let documents: Vec<_> = rows.iter().copied().chain(corpus).collect();
            vectors.terms = this.learn_terms(&documents, given, encoder, settings)?;
        }
        vectors.tokens.iter_mut().chain(&mut vectors.terms).for_each(|value| *value *= SCALE);
        Ok((this, vectors))
    }

    /// Sets the given terms.
    pub fn list(&mut self, given: &[Term], encoder: &Encoder) -> Result<()> {
        let entry = |Term { text, class }: &Term| Ok((key_of(text, encoder)?, key(class.bytes().map(u64::from))));
        self.classes = given.par_iter().map(entry).collect::<Result<Vec<_>>>()?.into_iter().collect();
        Ok(())
    }

    fn learn_terms(
        &mut self,
        documents: &[&Document],
        given: &[Term],
        encoder: &Encoder,
        settings: &Settings,
    ) -> Result<Vec<f32>> {
        self.list(given, encoder)?;
        let texts: Vec<String> = documents.iter().map(|document| document.characters.iter().collect()).collect();
        let mut candidates = self.classes.clone();
        for mined in lexicon::mine(texts.iter().map(String::as_str), MINED_TERMS) {
            candidates.insert(key_of(&mined.term, encoder)?, 0);
        }
        let matches = |document: &&Document| {
            let all = stretches(document, 0..document.len(), LONGEST_TERM);
            all.filter(|stretch| candidates.contains_key(&stretch.key)).collect::<Vec<_>>()
        };
        let matches: Vec<_> = documents.iter().map(matches).collect();
        self.terms = Rows::repeated(matches.iter().flatten().map(|stretch| stretch.key));
        self.term_counts = vec![0; self.terms.len()];
        matches.iter().flatten().for_each(|stretch| self.term_counts[self.terms.row(stretch.key) as usize] += 1);

        // A sentence is its terms, nested ones too, and the tokens between them.
        let sentence = |(document, matches): (&&Document, &Vec<super::mentions::Stretch>)| {
            let terms = matches.iter().map(|term| (term.tokens.start, self.terms.row(term.key) as usize));
            let mut free = vec![true; document.len()];
            leftmost_longest(matches.iter().map(|term| &term.tokens)).into_iter().for_each(|at| free[at].fill(false));
            let tokens = (0..document.len()).filter(|&at| free[at]);
            let tokens = tokens.map(|at| (at, self.terms.len() + self.tokens.row(document.keys[at]) as usize));
            let mut words: Vec<_> = terms.chain(tokens).collect();
            words.sort_unstable();
            words.into_iter().map(|(_, word)| word).collect()
        };
        let sentences: Vec<_> = documents.iter().zip(&matches).map(sentence).collect();
        let words = self.terms.len() + self.tokens.len();
        let mut vectors = lexicon::skip_gram(&sentences, words, settings.embedding, settings.schedule.seed);
        vectors.truncate(self.terms.len() * settings.embedding);
        Ok(vectors)
    }
}

fn key_of(term: &str, encoder: &Encoder) -> Result<Key> {
    Document::new(term, encoder).map(|term| term.key(0..term.len()))
}

/// The key of a token with the next.
pub(super) fn bigram(document: &Document, at: usize) -> Key {
    document.key(at..document.len().min(at + 2))
}
