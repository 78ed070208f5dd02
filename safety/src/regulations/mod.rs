//! The utility's codes and circulars, as clauses that can be searched and cited.

mod split;

use std::sync::Arc;

use async_graphql::SimpleObject;
use itertools::Itertools;
use oxrdf::vocab::rdf;
use regex::Regex;
use serde::{Deserialize, Serialize};
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_ontology::{Cue, Hazard, HazardControl, Kind, Term, Vocabulary};
use tailboard_text::{Folded, Span, fold, sentences};

pub(crate) use self::split::{FoundClause, Splitter};
use crate::brief::{JobHazard, unusable_pattern};
use crate::extract::require_text;
use crate::matcher::{Fit, Matcher, Phrase};
use crate::{Reading, Result};

/// The most clauses that one search returns.
pub const MAX_FOUND: usize = 50;
/// The most clauses that a briefing cites.
const CITED: usize = 3;
/// The weight of a clause's headings beside its own words, and of a job's words beside a control's.
const CONTEXT: f32 = 0.5;
/// The weight of the words that a code would use for a question's plain ones.
const FORMAL_WORDS: f32 = 0.8;
/// How much of a job's text helps to choose among clauses.
const JOB_CHARS: usize = 60;
/// A clause is cited only if it agrees with the control at least this well.
const LEAST_TO_CITE: f32 = 0.2;

/// A clause, with the sentence of it that bears on what was asked.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct CitedClause {
    /// Its IRI.
    pub id: String,
    pub document: String,
    /// As written, or empty if it has none.
    pub number: String,
    /// The headings above it, the widest first.
    pub headings: String,
    /// The document and the number.
    pub citation: String,
    /// The whole clause, exactly as its file has it once personal details are masked.
    pub text: String,
    /// An exact part of `text`.
    pub quote: String,
    /// From 0 to 1. Only the order of scores means anything.
    pub score: f32,
}

/// The imported clauses, to be matched whole and sentence by sentence.
struct Index {
    clauses: Vec<TermId>,
    whole: Matcher,
    /// Each sentence's clause, and its place there.
    sentences: Vec<(usize, Span)>,
    by_sentence: Matcher,
}

/// The phrasebook's `regulation-…` cues that searching and citing use.
struct Cues {
    question: Regex,
    design: Regex,
}

impl Cues {
    fn of(reading: &Reading) -> Result<Arc<Self>> {
        let compile = |template| reading.ontology.phrasebook.regex(template);
        reading.cached_for_ontology("", || {
            Ok(Self { question: compile("<<regulation-question>>")?, design: compile("<<regulation-design>>")? })
        })
    }
}

/// How well one clause fits a text, and its best sentence.
struct Found {
    clause: TermId,
    score: f32,
    sentence: Span,
}

impl Index {
    fn of(reading: &Reading) -> Result<Arc<Self>> {
        reading.index(|reading| Ok(Self::read(reading)))
    }

    fn read(reading: &Reading) -> Self {
        let (vocabulary, value) =
            (&reading.ontology.vocabulary, |node, property| reading.value(node, property).unwrap_or_default());
        let mut clauses = reading.subjects(rdf::TYPE, tb::CLAUSE);
        clauses.sort_by_cached_key(|&node| (value(node, tb::RANK).parse::<usize>().ok(), reading.text(node)));
        let (mut wholes, mut parts, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (at, &node) in clauses.iter().enumerate() {
            let (text, mut whole) = (value(node, tb::QUOTE), Phrase::default());
            whole.add_text(vocabulary, value(node, tb::SECTION), CONTEXT);
            for sentence in sentences(text) {
                let part = Phrase::of(vocabulary, sentence.slice(text));
                whole.add_phrase(&part, 1.0);
                parts.push(part);
                places.push((at, sentence));
            }
            wholes.push(whole);
        }
        Self { clauses, whole: Matcher::new(&wholes), sentences: places, by_sentence: Matcher::new(&parts) }
    }

    /// The clauses that share anything with `text`, the best first.
    ///
    /// The cosine alone favours short clauses and coverage alone long ones, so each fit is the mean of the two. The best
    /// sentence counts beside the whole, because a long clause often answers in one.
    fn find(&self, text: &Phrase) -> Vec<Found> {
        let agreement = |fit: &Fit| (fit.similarity + fit.of_text) / 2.0;
        let mut best = vec![(0.0, Span::default()); self.clauses.len()];
        for fit in self.by_sentence.fits(text) {
            let (clause, sentence) = self.sentences[fit.wording];
            if agreement(&fit) > best[clause].0 {
                best[clause] = (agreement(&fit), sentence);
            }
        }
        let found = self.whole.fits(text).into_iter().map(|fit| {
            let (of_sentence, sentence) = best[fit.wording];
            Found { clause: self.clauses[fit.wording], score: (2.0 * agreement(&fit) + of_sentence) / 3.0, sentence }
        });
        found.sorted_by(|a, b| b.score.total_cmp(&a.score)).collect()
    }
}

impl Found {
    fn cite(&self, reading: &Reading) -> CitedClause {
        let value = |property| reading.value(self.clause, property).unwrap_or_default().to_owned();
        let [document, number, headings, text] = [tb::TITLE, tb::CLAUSE_NUMBER, tb::SECTION, tb::QUOTE].map(value);
        // A list number such as 3 recurs under every heading.
        let is_unique = number.chars().count() > 2 && !number.starts_with(['(', '（']);
        let heading = headings.rsplit(HEADING_SEPARATOR).next().filter(|_| !is_unique).unwrap_or_default();
        let sentence = if self.sentence.is_empty() {
            sentences(&text).first().copied().unwrap_or_default()
        } else {
            self.sentence
        };
        let quote = sentence.slice(&text);
        CitedClause {
            id: reading.text(self.clause).to_owned(),
            citation: format!("《{document}》{}", format!("{heading} {number}").trim()),
            quote: quote.strip_prefix(&number).filter(|_| is_unique).unwrap_or(quote).trim_start().to_owned(),
            score: self.score,
            document,
            number,
            headings,
            text,
        }
    }
}

/// Between the headings of a clause.
pub(crate) const HEADING_SEPARATOR: &str = " › ";

/// The clauses that best answer a question or match some words. Synonyms and narrower terms count.
pub fn search(reading: &Reading, text: &str, limit: usize) -> Result<Vec<CitedClause>> {
    require_text("search text", text)?;
    let ontology = &reading.ontology;
    let cues = Cues::of(reading)?;
    let index = Index::of(reading)?;
    let wanted = fold(text);
    let has_number =
        |node: &&TermId| reading.value(**node, tb::CLAUSE_NUMBER).is_some_and(|number| fold(number) == wanted);
    let by_number =
        index.clauses.iter().filter(has_number).map(|&clause| Found { clause, score: 1.0, sentence: Span::default() });
    let mut phrase = Phrase::of(&ontology.vocabulary, &cues.question.replace_all(&wanted, ","));
    let is_used = |cue: &&Cue| cue.words.iter().any(|words| wanted.contains(&fold(words)));
    for formal in
        ontology.phrasebook.cues("regulation-plain-words").filter(is_used).filter_map(|cue| cue.means.as_ref())
    {
        phrase.add_text(&ontology.vocabulary, &formal.replace(' ', ","), FORMAL_WORDS);
    }
    let by_words = index.find(&phrase);
    let found = by_number.chain(by_words).unique_by(|found| found.clause);
    Ok(found.take(limit.min(MAX_FOUND)).map(|found| found.cite(reading)).collect())
}

/// For each of a job's first hazards, the clause behind the thing to do about it.
pub(crate) fn bearing_on(reading: &Reading, job: &str, hazards: &[JobHazard<'_>]) -> Result<Vec<CitedClause>> {
    let mut cited: Vec<CitedClause> = Vec::new();
    for found in hazards {
        let Some(control) = found.controls.first().filter(|_| cited.len() < CITED) else { continue };
        let clause = behind(reading, found.hazard, control, job)?;
        cited.extend(clause.filter(|clause| !cited.iter().any(|earlier| earlier.id == clause.id)));
    }
    Ok(cited)
}

/// The clause that speaks of the hazard and asks most nearly for this control, if any asks nearly enough.
///
/// A clause under a heading for other plant, or for designers, is not for this crew.
pub(crate) fn behind(
    reading: &Reading,
    hazard: &Hazard,
    control: &HazardControl,
    job: &str,
) -> Result<Option<CitedClause>> {
    let (index, vocabulary) = (Index::of(reading)?, &reading.ontology.vocabulary);
    let mut wanted = Phrase::of(vocabulary, &control.label.zh);
    wanted.add_text(vocabulary, &hazard.label.zh, CONTEXT);
    wanted.add_text(vocabulary, &String::from_iter(job.chars().take(JOB_CHARS)), CONTEXT);
    let close = index.find(&wanted).into_iter().take_while(|found| found.score >= LEAST_TO_CITE).collect_vec();
    if close.is_empty() {
        return Ok(None);
    }
    let wording = Regex::new(&control.wording.alternatives()).map_err(unusable_pattern)?;
    let (design, own_plant) = (&Cues::of(reading)?.design, plant_in(vocabulary, job));
    let bears_on_job = |found: &&Found| {
        let [text, headings] =
            [tb::QUOTE, tb::SECTION].map(|part| reading.value(found.clause, part).unwrap_or_default());
        let plant = plant_in(vocabulary, headings.rsplit(HEADING_SEPARATOR).next().unwrap_or_default());
        let is_about_own = |theirs: &&Term| own_plant.iter().any(|own| is_kin(vocabulary, own, theirs));
        hazard.is_named_in(&fold(text))
            && (control.wording.is_empty() || wording.is_match(&fold(found.sentence.slice(text))))
            && (plant.is_empty() || plant.iter().any(is_about_own))
            && !design.is_match(&fold(headings))
    };
    Ok(close.iter().find(bears_on_job).map(|found| found.cite(reading)))
}

/// The equipment that a heading or a job names.
fn plant_in<'a>(vocabulary: &'a Vocabulary, text: &str) -> Vec<&'a Term> {
    let terms = vocabulary.find(&Folded::new(text)).into_iter().map(|(_, term)| term);
    terms.filter(|term| term.kind == Kind::Equipment && !vocabulary.stands_for_anything(term)).collect()
}

/// Whether two kinds of plant are of one field, as a relay and a trip circuit are and a cable and a motor are not.
fn is_kin(vocabulary: &Vocabulary, one: &Term, other: &Term) -> bool {
    vocabulary.ancestors(&one.iri).any(|field| vocabulary.is_a(&other.iri, &field.iri))
}
