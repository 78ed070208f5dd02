//! What an entry of a catalogue takes over from the starter's typical violations, and its causes.

use itertools::Itertools;
use tailboard_ontology::{Ontology, TypicalViolation};
use tailboard_reader::report::Failings;

use super::{Entry, WHAT};
use crate::extract::{Findings, TypicalMatcher};
use crate::matcher::{Matcher, Phrase};
use crate::reading::ontology_graph_without;
use crate::records::Row;
use crate::{Reading, Result, graphs};

/// The least score at which an entry stands for a starter's typical violation.
const SAME_VIOLATION: f32 = 0.35;
/// The least at which that is sure. The entry then takes its wordings, which give records the entry's class and points.
const SURE_VIOLATION: f32 = 0.5;
/// An entry takes a single wording that is this similar to it, if it stands for that wording's typical violation.
const OWN_WORDING: f32 = 0.5;
/// The same for any other wording. Neighbours share most of their words: 监护人兼做他事 is no case of 监护人不在现场.
const FOREIGN_WORDING: f32 = 0.7;
/// The least similarity to a cause's name or cue, for an entry that has no cause in any other way.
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
    let (causes, failings) = (Causes::of(ontology), Failings::new(ontology)?);
    let (mut links, mut scores) = (Vec::new(), Vec::new());
    for entry in entries {
        let stated = stated_causes(reading, &failings, &entry.text);
        let nearest = nearest_starters(&matcher, entry, &stated);
        let is_sure = nearest.iter().any(|(score, _)| *score >= SURE_VIOLATION);
        let inherited = nearest.iter().flat_map(|(_, starter)| starter.causes.iter().cloned()).unique().collect_vec();
        let found = if is_sure || stated.is_empty() { inherited } else { stated };
        links.push(Links {
            starters: nearest.iter().map(|&(_, starter)| starter.clone()).collect(),
            causes: if found.is_empty() { Vec::from_iter(causes.nearest(&entry.text)) } else { found },
            wordings: Vec::new(),
        });
        scores.push(nearest);
    }

    let own_words = Matcher::new(&entries.iter().map(|entry| matcher.phrase(&entry.text).0).collect_vec());
    let mut hand_over = |wording: &str, standing: &[(usize, f32)]| {
        if let Some(at) = heir(&own_words, &matcher.phrase(wording).0, standing) {
            links[at].wordings.push(wording.to_owned());
        }
    };
    for starter in ontology.typical_violations.iter().filter(|typical| typical.is_of_the_starter()) {
        let score = |at: usize| scores[at].iter().find(|(_, it)| it.iri == starter.iri).map(|it| (at, it.0));
        let standing = (0..entries.len()).filter_map(score).sorted_by(|a, b| b.1.total_cmp(&a.1)).collect_vec();
        starter.wordings.iter().chain([&starter.label.zh]).for_each(|wording| hand_over(wording, &standing));
    }
    ontology.phrasebook.words("violation-other").for_each(|wording| hand_over(wording, &[]));
    Ok(links)
}

/// The causes that an entry's words would state in an accident report.
fn stated_causes(reading: &Reading, failings: &Failings, text: &str) -> Vec<String> {
    let passages = failings.passages(text, &reading.reader.outline(text));
    let stated = passages.iter().flat_map(|passage| failings.causes(&reading.reader.scope, passage));
    stated.unique().map(str::to_owned).collect()
}

/// The ontology as it is without any earlier catalogue, whose entries have replaced the starter's.
fn without_catalogue(reading: &Reading) -> Result<Ontology> {
    let earlier = reading.imports()?.into_iter().filter(|entry| entry.what == WHAT);
    let left_out = earlier.map(|entry| graphs::knowledge(entry.id)).collect_vec();
    Ok(Ontology::from_graph(&ontology_graph_without(&reading.snapshot, &left_out))?)
}

/// The entry's words are read as an inspector's would be. One that lists several faults stands for each. A match that
/// is not sure is dropped if the entry states causes and the match has none of them.
fn nearest_starters<'m>(
    matcher: &'m TypicalMatcher,
    entry: &Entry,
    stated: &[String],
) -> Vec<(f32, &'m TypicalViolation)> {
    let mut findings = Findings::default();
    matcher.read(&Row { text: entry.text.clone(), ..Row::default() }, &mut findings);
    let close = findings.typical.iter().filter(|found| found.score >= SAME_VIOLATION);
    let found = close.filter_map(|found| Some((found.score, matcher.ontology().typical_violation(&found.typical)?)));
    let agrees = |starter: &TypicalViolation| stated.is_empty() || starter.causes.iter().any(|it| stated.contains(it));
    let kept = found.filter(|(score, it)| it.is_of_the_starter() && (*score >= SURE_VIOLATION || agrees(it)));
    kept.sorted_by(|a, b| b.0.total_cmp(&a.0)).collect()
}

/// The entry that takes a wording: one that is very like it, or else the most like it of those that surely stand for its
/// typical violation. `standing` has every entry that stands for that one with its score, the highest first.
fn heir(entries: &Matcher, wording: &Phrase, standing: &[(usize, f32)]) -> Option<usize> {
    let least = |entry| if standing.iter().any(|(at, _)| *at == entry) { OWN_WORDING } else { FOREIGN_WORDING };
    let sure = standing.iter().filter(|(_, score)| *score >= SURE_VIOLATION).map(|(at, _)| *at).collect_vec();
    let fits = entries.fits(wording);
    let own = fits.first().filter(|fit| fit.similarity >= least(fit.wording));
    let nearest = own.or_else(|| fits.iter().find(|fit| sure.contains(&fit.wording)));
    nearest.map(|fit| fit.wording).or(sure.first().copied())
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
