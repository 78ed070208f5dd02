//! What the network reads of one window besides the encoder's states.

use std::ops::Range;

use tailboard_text::Span;

use super::document::{Break, Document, key};
use super::mentions::{Seen, Stretch, leftmost_longest, stretches};
use super::vocabulary::{LONGEST_TERM, Vocabulary, bigram};
use super::{Decoder, Settings, Source};
use crate::lexicon::JIEBA;
use crate::nn::{Bags, TokenSpan};

/// The rows of a table of hashed cues.
pub(super) const CUES: usize = 1 << 13;

/// A cue's row: the hash of its template's number and its values.
pub(super) fn cue<const N: usize>(template: u64, values: [usize; N]) -> (u32, f32) {
    ((key(std::iter::once(template).chain(values.map(|value| value as u64))) % CUES as u64) as u32, 1.0)
}

/// A length or a distance in steps that widen.
pub(super) fn coarse(tokens: usize) -> usize {
    [1, 2, 3, 4, 5, 6, 8, 11, 16, 24, 40].partition_point(|&bound| bound <= tokens)
}

/// Rows of the embedding tables. The lists of sources that are off hold empty bags.
pub(super) struct Features {
    pub characters: Bags,
    pub bigrams: Bags,
    /// SoftLexicon (Ma et al., 2020): for each token four bags, of the words that it begins, is inside, ends and is.
    /// A general word's vector is the mean of its tokens', so that every word of the lexicon has one.
    pub general: Bags,
    /// Likewise for terms, weighted by their frequency.
    pub domain: Bags,
    /// For each token, its place in jieba's cut, in given terms and in known mentions.
    pub token_cues: Bags,
    /// The same for each span that the pointer scores.
    pub span_cues: Bags,
}

/// Collects one window's features.
pub(super) struct Reader<'a> {
    pub settings: &'a Settings,
    pub vocabulary: &'a Vocabulary,
    /// The most tokens of an entity.
    pub longest: usize,
}

type Bag = Vec<(u32, f32)>;

/// The features while they are collected, by token of the window.
struct Draft {
    first: usize,
    general: Vec<[Bag; 4]>,
    domain: Vec<[Bag; 4]>,
    cues: Vec<Bag>,
    /// Whether jieba cuts before each token, and after the last.
    cuts: Vec<bool>,
    /// The general lexicon's words, sorted.
    words: Vec<(usize, usize)>,
}

impl Draft {
    /// Each of these tokens as an index of the window, with its place among them.
    fn places(&self, tokens: &Range<usize>) -> impl Iterator<Item = (usize, usize)> + use<> {
        let (span, first) = (TokenSpan { start: tokens.start, end: tokens.end, kind: 0 }, self.first);
        tokens.clone().map(move |token| (token - first, span.place_of(token)))
    }
}

impl Reader<'_> {
    /// `seen` says what the training rows know of a stretch.
    pub fn read(&self, document: &Document, window: Range<usize>, seen: &dyn Fn(&Stretch) -> Seen) -> Features {
        let Self { settings, vocabulary, .. } = self;
        let mut draft = Draft {
            first: window.start,
            general: vec![Default::default(); window.len()],
            domain: vec![Default::default(); window.len()],
            cues: vec![Bag::new(); window.len()],
            cuts: vec![false; window.len() + 1],
            words: Vec::new(),
        };
        if settings.has(Source::GeneralLexicon) {
            self.general_words(document, &window, &mut draft);
        }
        let terms = self.terms(document, &window, &mut draft);
        let look_up =
            |stretch: Stretch| (if settings.has(Source::Mentions) { seen(&stretch) } else { Seen::default() }, stretch);
        let spans: Vec<_> = stretches(document, window.clone(), self.longest).map(look_up).collect();
        let mentions =
            leftmost_longest(spans.iter().filter(|(seen, _)| seen.is_reliable()).map(|(_, span)| &span.tokens));

        // Most new terms are compounds of known ones, and the last part tends to give their type.
        let (mut starting, mut ending) = (vec![Vec::new(); window.len()], vec![Vec::new(); window.len()]);
        for (kind, tokens) in spans.iter().filter_map(|(seen, span)| Some((seen.kind?, &span.tokens))) {
            starting[tokens.start - window.start].push(tokens.end);
            ending[tokens.end - 1 - window.start].push((tokens.start, kind));
        }

        let mut span_cues = Bags::default();
        for (seen, Stretch { tokens, key, short }) in &spans {
            let [labelled, plain, covered] = [seen.labelled, seen.plain, seen.covered].map(usize::from);
            let (width, cut) = (coarse(tokens.len()), |token: usize| usize::from(draft.cuts[token - window.start]));
            let broken = usize::from(document.breaks[tokens.clone()].iter().any(|&strength| strength > Break::None));
            let word = usize::from(*short && draft.words.binary_search(&(tokens.start, tokens.end)).is_ok());
            let mut cues = vec![cue(0, [width, broken, cut(tokens.start), cut(tokens.end), word])];
            if let Some(kind) = seen.kind {
                let chosen = usize::from(mentions.contains(tokens));
                cues.extend([
                    cue(1, [kind, labelled, plain]),
                    cue(2, [chosen, plain, covered]),
                    cue(3, [kind, chosen]),
                ]);
                for (at, place) in draft.places(tokens) {
                    draft.cues[at].extend([cue(4, [place, kind, chosen]), cue(5, [place, labelled, plain, chosen])]);
                }
            } else if plain + covered > 0 {
                cues.push(cue(6, [width, plain, covered]));
                for (at, place) in draft.places(tokens).filter(|&(_, place)| place != 1) {
                    draft.cues[at].push(cue(7, [place, width, plain, covered.min(1)]));
                }
            }
            if seen.kind.is_none() && broken == 0 {
                let opening = &starting[tokens.start - window.start];
                let opens = usize::from(opening.first().is_some_and(|&end| end < tokens.end));
                if let Some(&(start, kind)) =
                    ending[tokens.end - 1 - window.start].iter().find(|head| head.0 > tokens.start)
                {
                    let parts = opens + usize::from(opening.contains(&start));
                    cues.extend([
                        cue(13, [kind]),
                        cue(14, [parts, coarse(start - tokens.start), (plain + covered).min(1)]),
                    ]);
                }
            }
            if let Some(&class) = vocabulary.classes.get(key) {
                cues.push(cue(8, [class as u32 as usize, usize::from(terms.contains(tokens))]));
            }
            if settings.decoder != Decoder::Crf {
                span_cues.push(cues);
            }
        }
        let mut token_cues = Bags::default();
        draft.cues.into_iter().for_each(|cues| token_cues.push(cues));
        Features {
            characters: Bags::single(window.clone().map(|at| vocabulary.tokens.row(document.keys[at]) as usize)),
            bigrams: Bags::single(window.map(|at| vocabulary.bigrams.row(bigram(document, at)) as usize)),
            general: soft_lexicon(draft.general),
            domain: soft_lexicon(draft.domain),
            token_cues,
            span_cues,
        }
    }

    fn general_words(&self, document: &Document, window: &Range<usize>, draft: &mut Draft) {
        let extent = document.span_of(window.clone());
        let text: String = document.characters[extent.start..extent.end].iter().collect();
        let tokens_of = |start: usize, end: usize| {
            let tokens = document.tokens_of(Span::new(start, end).shifted(extent.start))?;
            Some(tokens.start.max(window.start)..tokens.end.min(window.end)).filter(|tokens| !tokens.is_empty())
        };
        let mut words: Vec<_> =
            JIEBA.cut_all(&text).iter().filter_map(|word| tokens_of(word.start, word.end)).collect();
        for word in JIEBA.tag(&text, false) {
            let Some(tokens) = tokens_of(word.start, word.end) else { continue };
            let tag = key(word.tag.bytes().map(u64::from)) as u32 as usize;
            draft
                .places(&tokens)
                .for_each(|(at, place)| draft.cues[at].extend([cue(9, [place]), cue(10, [place, tag])]));
            draft.cuts[tokens.start - window.start] = true;
            draft.cuts[tokens.end - window.start] = true;
            words.push(tokens);
        }
        draft.words = words.iter().map(|tokens| (tokens.start, tokens.end)).collect();
        draft.words.sort_unstable();
        draft.words.dedup();
        for tokens in draft.words.iter().map(|&(start, end)| start..end).filter(|tokens| tokens.len() <= LONGEST_TERM) {
            let weight = (tokens.len() as f32).recip();
            let vector: Bag =
                tokens.clone().map(|at| (self.vocabulary.tokens.row(document.keys[at]), weight)).collect();
            draft.places(&tokens).for_each(|(at, place)| draft.general[at][place].extend(&vector));
        }
    }

    /// Notes every term, and returns the leftmost-longest of the given ones.
    fn terms(&self, document: &Document, window: &Range<usize>, draft: &mut Draft) -> Vec<Range<usize>> {
        let Vocabulary { terms, term_counts, classes, .. } = self.vocabulary;
        let mut given = Vec::new();
        for Stretch { tokens, key, .. } in stretches(document, window.clone(), LONGEST_TERM) {
            if let row @ 1.. = terms.row(key) {
                // The root keeps a common term from drowning a longer, rarer one.
                let weight = (term_counts[row as usize] as f32).sqrt();
                draft.places(&tokens).for_each(|(at, place)| draft.domain[at][place].push((row, weight)));
            }
            given.extend(classes.get(&key).map(|&class| (tokens, class as u32 as usize)));
        }
        let chosen = leftmost_longest(given.iter().map(|(tokens, _)| tokens));
        for (tokens, class) in &given {
            let chosen = usize::from(chosen.contains(tokens));
            draft.places(tokens).for_each(|(at, place)| {
                draft.cues[at].extend([cue(11, [place, *class, chosen]), cue(12, [place, chosen])])
            });
        }
        chosen
    }
}

/// Each token's four bags, with weights that sum to 1 over the four.
fn soft_lexicon(tokens: Vec<[Bag; 4]>) -> Bags {
    let mut bags = Bags::default();
    for sets in tokens {
        let total: f32 = sets.iter().flatten().map(|&(_, weight)| weight).sum();
        sets.into_iter().for_each(|set| bags.push(set.into_iter().map(|(row, weight)| (row, weight / total))));
    }
    bags
}
