//! A question cut into words, each with everything that it could mean.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::civil::Date;
use tailboard_ontology::Term;
use tailboard_text::{Folded, Span, fold, fold_char};

use super::cut::{self, Candidates, asking_particles, english_spellings, in_any_spelling};
use super::names::{Names, Slot};
use super::periods::periods;
use super::words::{BYGONE, DIVISIBLE, FILLER, INDIVISIBLE};
use crate::{Reading, Result};

/// One word or phrase. With no meaning at all, it is unknown.
#[derive(Clone, Debug, Default)]
pub(super) struct Token<'a> {
    pub span: Span,
    pub concepts: Vec<&'a str>,
    pub term: Option<&'a Term>,
    pub slot: Option<Slot>,
    /// Unknown, but a character that says nothing alone, such as the 撑 of 撑起来.
    pub is_lone: bool,
    /// The shorter wordings within it, if it is a phrase that may be read word by word.
    inner: Vec<Token<'a>>,
}

impl<'a> Token<'a> {
    pub fn is_unknown(&self) -> bool {
        self.concepts.is_empty() && self.term.is_none() && self.slot.is_none()
    }

    pub fn is(&self, concept: &str) -> bool {
        self.concepts.contains(&concept)
    }

    /// The name of its term's kind, such as `Mode`.
    pub fn kind(&self) -> Option<&'a str> {
        self.term.map(|term| term.kind_iri.rsplit(['#', '/']).next().unwrap_or_default())
    }

    /// The concepts of the words within it, which a pattern may also use: 什么原因 asks why, and of a cause.
    pub fn inner_concepts(&self) -> impl Iterator<Item = &'a str> {
        let words = self.inner.iter().filter(|word| word.span.len() > 1 && !word.is(FILLER));
        words.flat_map(|word| word.concepts.iter().copied())
    }

    /// A phrase that a question does not know, as words that it does: 哪几项 is 哪 and 几项. Otherwise, itself.
    pub fn divide(&self, chars: &[char], known: &BTreeSet<&str>) -> Vec<Self> {
        let is_known = |token: &Self| token.concepts.iter().any(|concept| known.contains(concept));
        if !self.inner.is_empty() && !is_known(self) {
            let words = self.inner.iter().filter(|word| is_known(word));
            let words = words.map(|word| ((word.span.start, word.span.end), word.clone())).collect();
            let words = cheapest(&chars[..self.span.end], self.span.start, words);
            if words.iter().all(is_known) {
                return words;
            }
        }
        vec![self.clone()]
    }

    /// Everything that a question's file may call it.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.concepts.iter().copied().chain(self.kind()).chain(self.slot.as_ref().map(Slot::name))
    }
}

/// Cuts texts into tokens.
pub(super) struct Tokeniser<'a> {
    reading: &'a Reading,
    names: Names,
    today: Date,
}

impl<'a> Tokeniser<'a> {
    pub fn new(reading: &'a Reading, today: Date) -> Result<Self> {
        Ok(Self { reading, names: Names::of(reading)?, today })
    }

    pub fn cut(&self, text: &str, with_causes: bool) -> Vec<Token<'_>> {
        let chars = text.chars().map(fold_char).collect_vec();
        let candidates = self.candidates(text, &chars, with_causes);
        let mut tokens = cheapest(&chars, 0, candidates.clone());
        for token in tokens.iter_mut().filter(|token| token.is_unknown()) {
            token.is_lone = self.names.words.lone.contains(&fold(token.span.slice(text)));
        }
        // Two characters are mostly one word: 严重 is not 严 and 重, but 定的 is 定 and 的.
        let is_phrase = |token: &&mut Token<'_>| {
            let has_parts =
                token.span.len() > 2 || token.is(DIVISIBLE) || "的了过得".contains(chars[token.span.end - 1]);
            has_parts && token.term.is_none() && token.slot.is_none() && !token.is(INDIVISIBLE)
        };
        for phrase in tokens.iter_mut().filter(is_phrase).filter(|token| !token.is_unknown() && !token.is(FILLER)) {
            let Span { start, end } = phrase.span;
            let within = candidates.range((start, 0)..(end, 0)).map(|(_, word)| word);
            phrase.inner = within.filter(|word| word.span.end <= end && word.span != phrase.span).cloned().collect();
        }
        tokens
    }

    fn candidates(&self, text: &str, chars: &[char], with_causes: bool) -> BTreeMap<(usize, usize), Token<'_>> {
        fn at<'t, 'a>(all: &'t mut BTreeMap<(usize, usize), Token<'a>>, span: Span) -> &'t mut Token<'a> {
            all.entry((span.start, span.end)).or_insert_with(|| Token { span, ..Token::default() })
        }
        let (folded, mut all) = (Folded::new(text), BTreeMap::new());
        for span in asking_particles(chars) {
            at(&mut all, span).concepts.push(FILLER);
        }
        for (span, term) in in_any_spelling(chars, |text| self.reading.ontology.vocabulary.find_overlapping(text)) {
            at(&mut all, span).term.get_or_insert(term);
        }
        for spelling in english_spellings(chars)[..2].iter().dedup().map(|spelling| Folded::new(spelling)) {
            for hit in self.names.words.concepts.find_overlapping(&spelling) {
                let concepts = &mut at(&mut all, hit.span).concepts;
                *concepts = concepts.iter().copied().chain(hit.value.iter().map(String::as_str)).unique().collect();
            }
        }
        let dates = periods(&folded, self.today).into_iter().map(|(span, period)| (span, Slot::Period(period)));
        for (span, slot) in dates.chain(self.names.find(&folded, with_causes)) {
            let token = at(&mut all, span);
            if matches!(slot, Slot::Period(period) if period.looking_ahead(self.today).to < self.today) {
                token.concepts.push(BYGONE);
            }
            // The short form of a name gives way to a word.
            if !matches!(slot, Slot::Unit(_) | Slot::Station(_)) || token.is_unknown() {
                token.slot.get_or_insert(slot);
            }
        }
        all
    }
}

/// The cut of `chars[from..]` with the fewest tokens, and of those the one with the most terms and values.
fn cheapest<'a>(chars: &[char], from: usize, candidates: Candidates<Token<'a>>) -> Vec<Token<'a>> {
    let cost = |token: &Token<'_>| if token.term.is_some() || token.slot.is_some() { 980 } else { 1000 };
    let words = cut::cheapest(chars, from, candidates, cost).into_iter();
    words.map(|(span, token)| token.unwrap_or(Token { span, ..Token::default() })).collect()
}
