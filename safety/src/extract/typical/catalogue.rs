//! The typical violations' wordings, and the one that some words come nearest to.
//!
//! The constants were tuned on development descriptions; docs/scores.md has the measurements.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_ontology::{Ontology, Term, TypicalViolation};
use tailboard_reader::{Reader, Status};
use tailboard_text::{Folded, fold};

use super::behaviour::BehaviourCues;
use super::lessons::Lesson;
use super::wording::{Fault, Wording, WordingCues};
use crate::matcher::{Fit, Matcher, Phrase};
use crate::records::Verdict;

/// The score of a known wording, and the most that any reading gets. Only a code or a person gives 1.
pub(super) const KNOWN: f32 = 0.95;
/// A wording that is less similar than this says nothing.
const UNRELATED: f32 = 0.1;
/// A wording that is no case of a typical violation keeps it away only from texts at least this similar.
const COUNTER_EXAMPLE: f32 = 0.35;
/// A wording that is more similar than this decides alone.
const SAME: f32 = 0.9;
/// The most that a match gets without such a wording.
pub(super) const NEARLY_KNOWN: f32 = SAME * KNOWN;
/// The share of a score that comes from all of a typical violation's wordings pooled; the rest is from its nearest.
const POOLED: f32 = 0.65;
/// The share of a wording's fit that comes from how much of it the text holds; the rest is their cosine.
const COVERAGE: f32 = 0.3;
/// What is left of a wording's fit if it shows its fault in another way than the text does.
const OTHER_FAULT: f32 = 0.8;
/// What is left of a score if neither the description nor the job names the work that the violation concerns.
const OTHER_WORK: f32 = 0.9;
/// What is left of the weight of words that no wording has, which are mostly names and circumstances.
const UNKNOWN_WORDS: f32 = 0.6;
/// Predicates that are less similar than this lower a score, down to half: 灭火器被挡住 is no case of 灭火器缺失.
const SAME_PREDICATE: f32 = 0.1;

/// What a stored wording stands for. Typical violations go by their position in the ontology.
#[derive(Clone, Copy, PartialEq)]
enum Stands {
    For(usize),
    /// A person said that it is no case of this one.
    Against(usize),
    /// A common finding that none covers.
    Other,
}

/// A typical violation that some words are a case of.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub typical: usize,
    pub score: f32,
}

pub(super) struct Catalogue {
    entries: Vec<(Stands, Fault)>,
    wordings: Matcher,
    /// Each typical violation's wordings as one.
    pools: Matcher,
    predicates: Matcher,
    /// The typical violations of each folded wording.
    known: FxHashMap<String, Vec<usize>>,
}

impl Catalogue {
    pub fn new(reader: &Reader, cues: &WordingCues, behaviours: &BehaviourCues, lessons: &[Lesson]) -> Self {
        let all = &reader.ontology().typical_violations;
        let mut texts = Vec::new();
        for (at, typical) in all.iter().enumerate() {
            let own = typical.label.both().into_iter().chain(typical.wordings.iter().map(String::as_str));
            texts.extend(own.unique().map(|text| (text, Stands::For(at))));
        }
        for lesson in lessons {
            let stands = if lesson.verdict == Verdict::Accepted { Stands::For } else { Stands::Against };
            let at = all.iter().position(|typical| typical.iri == lesson.typical);
            texts.extend(at.map(|at| (lesson.words.as_str(), stands(at))));
        }
        // A common finding stops being one of the others once a workspace adopts it.
        let covered: FxHashSet<_> =
            texts.iter().filter(|(_, stands)| matches!(stands, Stands::For(_))).map(|&(text, _)| text).collect();
        let is_covered =
            |text: &str| covered.contains(text) || covered.contains(&*behaviours.key(reader, cues, &Folded::new(text)));
        // The others include the starter's typical violations that no entry of the utility's catalogue stands for.
        let is_unlisted = |old: &&TypicalViolation| all.iter().all(|entry| !entry.stands_for.contains(&old.iri));
        let unlisted = reader.ontology().replaced_violations.iter().filter(is_unlisted);
        let unlisted = unlisted.flat_map(|old| old.wordings.iter().chain([&old.label.zh])).map(String::as_str);
        let others = reader.ontology().phrasebook.words("violation-other").chain(unlisted);
        let others = others.filter(|text| !is_covered(text));
        texts.extend(others.map(|text| (text, Stands::Other)));

        let read = texts.iter().map(|(text, _)| cues.read(reader, &Folded::new(text))).collect_vec();
        let outlines = all.iter().map(|typical| outline(reader.ontology(), typical)).collect_vec();
        let mut groups = outlines.iter().map(|outline| vec![outline]).collect_vec();
        let mut known = FxHashMap::<_, Vec<_>>::default();
        for (&(text, stands), wording) in texts.iter().zip(&read) {
            if let Stands::For(at) = stands {
                known.entry(fold(text)).or_default().push(at);
                groups[at].push(wording);
            }
        }
        let pooled = |part: for<'a> fn(&'a Wording<'_>) -> &'a Phrase| {
            let pool = |group: &Vec<&Wording<'_>>| Phrase::pooled(&group.iter().map(|one| part(one)).collect_vec());
            Matcher::new(&groups.iter().map(pool).collect_vec())
        };
        Self {
            entries: texts.iter().zip(&read).map(|(&(_, stands), wording)| (stands, wording.fault)).collect(),
            pools: pooled(|wording| &wording.whole),
            predicates: pooled(|wording| &wording.predicate),
            wordings: Matcher::new(&read.into_iter().map(|wording| wording.whole).collect_vec()),
            known,
        }
    }

    /// The typical violations that have exactly this folded wording.
    pub fn known(&self, words: &str) -> &[usize] {
        self.known.get(words).map_or(&[], Vec::as_slice)
    }

    /// The nearest typical violation. `work` holds the terms of the whole description and of the job inspected.
    pub fn nearest(&self, ontology: &Ontology, text: &Wording<'_>, work: &[&Term]) -> Option<Match> {
        let fits = self.wordings.fits_above(&self.wordings.discounting_unknown(&text.whole, UNKNOWN_WORDS), UNRELATED);
        if self.is_complied_with(ontology, text, fits.first()?) {
            return None;
        }
        let count = ontology.typical_violations.len();
        let pools = similarities(&self.pools, &text.whole, count);
        let predicates = similarities(&self.predicates, &text.predicate, count);
        let scored = self.nearest_wordings(&fits, text.fault, count).into_iter().enumerate().filter_map(|(at, fit)| {
            let typical = &ontology.typical_violations[at];
            if fit == 0.0 || deed_status(ontology, typical, text).is_some_and(|status| status != Status::Asserted) {
                return None;
            }
            let is_of_other_work =
                !typical.concerns.is_empty() && !work.iter().any(|term| is_any(ontology, term, &typical.concerns));
            let blend = POOLED * pools[at] + (1.0 - POOLED) * fit;
            let agreement = f32::midpoint(1.0, (predicates[at] / SAME_PREDICATE).min(1.0));
            let score = blend * agreement * if is_of_other_work { OTHER_WORK } else { 1.0 };
            Some(Match { typical: at, score: if fit > SAME { fit * KNOWN } else { score.min(NEARLY_KNOWN) } })
        });
        scored.min_by(|a, b| b.score.total_cmp(&a.score))
    }

    /// Whether some words say that a typical violation was avoided, and so are no behaviour of their own either.
    pub fn shows_compliance(&self, ontology: &Ontology, text: &Wording<'_>) -> bool {
        let fits = self.wordings.fits_above(&text.whole, COUNTER_EXAMPLE);
        fits.first().is_some_and(|nearest| self.is_complied_with(ontology, text, nearest))
    }

    /// Whether a text says the opposite of the wording nearest to it: 佩戴安全帽 of 未佩戴安全帽, 未跨越遮栏 of 跨越遮栏.
    fn is_complied_with(&self, ontology: &Ontology, text: &Wording<'_>, nearest: &Fit) -> bool {
        match self.entries[nearest.wording] {
            (_, Fault::Omission) => text.fault == Fault::Unmarked,
            (Stands::For(at), _) => {
                deed_status(ontology, &ontology.typical_violations[at], text) == Some(Status::Negated)
            }
            _ => false,
        }
    }

    /// How well each typical violation's best wording fits; 0 if a wording that is no case of it comes nearer.
    fn nearest_wordings(&self, fits: &[Fit], fault: Fault, count: usize) -> Vec<f32> {
        let mut best = vec![0.0_f32; count];
        let (mut other, mut against) = (0.0_f32, vec![0.0_f32; count]);
        for fit in fits {
            let (stands, own_fault) = self.entries[fit.wording];
            match stands {
                Stands::Other | Stands::Against(_) if fit.similarity < COUNTER_EXAMPLE => {}
                Stands::Other => other = other.max(fit.similarity),
                Stands::Against(at) => against[at] = against[at].max(fit.similarity),
                Stands::For(at) if best[at] == 0.0 && fit.similarity < other.max(against[at]) => {}
                Stands::For(_) if fault == Fault::Unmarked && own_fault == Fault::Omission => {}
                Stands::For(at) => {
                    let kept = if own_fault == fault { 1.0 } else { OTHER_FAULT };
                    best[at] = best[at].max(kept * (COVERAGE * fit.of_wording + (1.0 - COVERAGE) * fit.similarity));
                }
            }
        }
        best
    }
}

/// A typical violation's actions and objects as one more wording, which brings in their synonyms and narrower terms.
fn outline<'a>(ontology: &Ontology, typical: &TypicalViolation) -> Wording<'a> {
    let phrase = |iris: &[String]| {
        let mut phrase = Phrase::default();
        let terms = iris.iter().filter_map(|iri| ontology.vocabulary.get(iri));
        terms.for_each(|term| phrase.add_term(&ontology.vocabulary, term, 1.0));
        phrase
    };
    let whole = phrase(&[&typical.actions[..], &typical.objects].concat());
    Wording { whole, predicate: phrase(&typical.actions), fault: Fault::Unmarked, terms: Vec::new() }
}

/// The similarity of a text to each of a matcher's `count` wordings.
fn similarities(matcher: &Matcher, text: &Phrase, count: usize) -> Vec<f32> {
    let mut similarities = vec![0.0; count];
    matcher
        .fits(&matcher.discounting_unknown(text, UNKNOWN_WORDS))
        .iter()
        .for_each(|fit| similarities[fit.wording] = fit.similarity);
    similarities
}

fn is_any(ontology: &Ontology, term: &Term, wanted: &[String]) -> bool {
    ontology.vocabulary.ancestors(&term.iri).any(|broader| wanted.contains(&broader.iri))
}

/// What a text says of the deed in which a violation consists, such as the 跨越 of 跨越遮栏. An assertion outweighs the rest.
fn deed_status(ontology: &Ontology, typical: &TypicalViolation, text: &Wording<'_>) -> Option<Status> {
    let deeds =
        text.terms.iter().filter(|(term, _)| typical.polarity.is_none() && is_any(ontology, term, &typical.actions));
    deeds.map(|&(_, status)| status).min_by_key(|&status| status != Status::Asserted)
}
