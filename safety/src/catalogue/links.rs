//! What an entry of a catalogue takes over from the starter's typical violations, and its causes.

use itertools::Itertools;
use tailboard_ontology::{Ontology, TypicalViolation};

use super::{Entry, WHAT};
use crate::extract::{Findings, TypicalMatcher};
use crate::matcher::{Matcher, Phrase};
use crate::reading::ontology_graph_without;
use crate::records::Row;
use crate::{Reading, Result, graphs};

/// The least score at which an entry stands for a starter's typical violation.
const SAME_VIOLATION: f32 = 0.35;
/// The least at which it also takes that one's wordings, which then give records its class and points.
const SAME_WORDINGS: f32 = 0.5;
/// An entry that is this similar to a wording takes it, whichever typical violation it was of.
const OWN_WORDING: f32 = 0.5;
/// The least similarity to a cause's name or cue, for an entry that stands for no typical violation.
const SAME_CAUSE: f32 = 0.35;

#[derive(Default)]
pub(super) struct Links {
    /// The nearest first.
    pub starters: Vec<TypicalViolation>,
    pub wordings: Vec<String>,
    pub causes: Vec<String>,
}

/// The links of each entry.
pub(super) fn of(reading: &Reading, entries: &[Entry]) -> Result<Vec<Links>> {
    let matcher = TypicalMatcher::of_ontology(without_catalogue(reading)?)?;
    let ontology = matcher.ontology();
    let nearest = entries.iter().map(|entry| nearest_starters(&matcher, entry)).collect_vec();
    let causes = Causes::of(ontology);
    let link = |(entry, nearest): (&Entry, &Vec<(f32, &TypicalViolation)>)| {
        let inherited = nearest.iter().flat_map(|(_, starter)| starter.causes.iter().cloned()).unique().collect_vec();
        Links {
            starters: nearest.iter().map(|&(_, starter)| starter.clone()).collect(),
            causes: if inherited.is_empty() { Vec::from_iter(causes.nearest(&entry.text)) } else { inherited },
            wordings: Vec::new(),
        }
    };
    let mut links = entries.iter().zip(&nearest).map(link).collect_vec();

    let own_words = Matcher::new(&entries.iter().map(|entry| matcher.phrase(&entry.text).0).collect_vec());
    let mut hand_over = |wording: &str, heirs: &[usize]| {
        if let Some(at) = heir(&own_words, &matcher.phrase(wording).0, heirs) {
            links[at].wordings.push(wording.to_owned());
        }
    };
    for starter in ontology.typical_violations.iter().filter(|typical| typical.is_of_the_starter()) {
        let score = |at: usize| nearest[at].iter().find(|(_, it)| it.iri == starter.iri).map_or(0.0, |it| it.0);
        let heirs = (0..entries.len()).filter(|&at| score(at) >= SAME_WORDINGS);
        let heirs = heirs.sorted_by(|&a, &b| score(b).total_cmp(&score(a))).collect_vec();
        starter.wordings.iter().chain([&starter.label.zh]).for_each(|wording| hand_over(wording, &heirs));
    }
    ontology.phrasebook.words("violation-other").for_each(|wording| hand_over(wording, &[]));
    Ok(links)
}

/// The ontology as it is without any earlier catalogue, whose entries have replaced the starter's.
fn without_catalogue(reading: &Reading) -> Result<Ontology> {
    let earlier = reading.imports()?.into_iter().filter(|entry| entry.what == WHAT);
    let left_out = earlier.map(|entry| graphs::knowledge(entry.id)).collect_vec();
    Ok(Ontology::from_graph(&ontology_graph_without(&reading.snapshot, &left_out))?)
}

/// The entry's words are read as an inspector's would be. One that lists several faults stands for each.
fn nearest_starters<'m>(matcher: &'m TypicalMatcher, entry: &Entry) -> Vec<(f32, &'m TypicalViolation)> {
    let mut findings = Findings::default();
    matcher.read(&Row { text: entry.text.clone(), ..Row::default() }, &mut findings);
    let close = findings.typical.iter().filter(|found| found.score >= SAME_VIOLATION);
    let found = close.filter_map(|found| Some((found.score, matcher.ontology().typical_violation(&found.typical)?)));
    found.filter(|(_, typical)| typical.is_of_the_starter()).sorted_by(|a, b| b.0.total_cmp(&a.0)).collect()
}

/// The entry that takes a wording: one that is very like it, or else the most like it of those that stand for its
/// typical violation.
fn heir(entries: &Matcher, wording: &Phrase, heirs: &[usize]) -> Option<usize> {
    let fits = entries.fits(wording);
    let own = fits.first().filter(|fit| fit.similarity >= OWN_WORDING);
    let nearest = own.or_else(|| fits.iter().find(|fit| heirs.contains(&fit.wording)));
    nearest.map(|fit| fit.wording).or(heirs.first().copied())
}

/// The names and cues of the taxonomy's leaves.
struct Causes<'o> {
    ontology: &'o Ontology,
    iris: Vec<&'o str>,
    matcher: Matcher,
}

impl<'o> Causes<'o> {
    fn of(ontology: &'o Ontology) -> Self {
        let (mut iris, mut phrases) = (Vec::new(), Vec::new());
        for cause in ontology.taxonomy.leaves() {
            for words in cause.cues.iter().chain([&cause.label.zh]) {
                iris.push(cause.iri.as_str());
                phrases.push(Phrase::of(&ontology.vocabulary, words));
            }
        }
        Self { ontology, iris, matcher: Matcher::new(&phrases) }
    }

    fn nearest(&self, text: &str) -> Option<String> {
        let fits = self.matcher.fits_above(&Phrase::of(&self.ontology.vocabulary, text), SAME_CAUSE);
        fits.first().map(|fit| self.iris[fit.wording].to_owned())
    }
}
