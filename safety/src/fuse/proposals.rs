//! Spellings that the models found and the vocabulary lacks, and the known ones that they may stand for.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use async_graphql::SimpleObject;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tailboard_inference::align::{Aligner, Example, Form};
use tailboard_inference::lexicon::Homophones;
use tailboard_ontology::Term;
use tailboard_ontology::ns::tb;
use tailboard_text::{Language, Progress, fold};

use super::guard::Meaning;
use super::merge::kept_apart;
use crate::records::RecordKind;
use crate::{Reading, Result};

/// The unlisted spellings that one call considers, commonest first.
const MOST_SPELLINGS: usize = 5000;

/// A merge for a person to accept or refuse.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct MergeProposal {
    /// A spelling that the vocabulary lacks, with case and width folded.
    pub variant: String,
    /// A vocabulary term's spelling, or a commoner unlisted one.
    pub into: String,
    pub variant_mentions: usize,
    pub into_mentions: usize,
    /// The aligner's score, between 0 and 1.
    pub score: f32,
}

/// A spelling of the vocabulary or of the records.
pub(super) struct Spelling<'a> {
    pub text: String,
    pub term: Option<&'a Term>,
    pub mentions: usize,
    /// Commonest first.
    pub entity_types: Vec<String>,
}

impl Spelling<'_> {
    pub fn meaning(&self) -> Meaning {
        Meaning::of(&self.text, self.entity_types.clone())
    }
}

/// Every spelling: the vocabulary's, then the others from the commonest down.
pub(super) fn spellings(reading: &Reading) -> Vec<Spelling<'_>> {
    let mut counts: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for (mention, entity_type) in reading.pairs(tb::ENTITY_TYPE) {
        *counts
            .entry((reading.value(mention, tb::QUOTE).unwrap_or_default(), reading.text(entity_type)))
            .or_default() += 1;
    }
    let mut found: BTreeMap<String, Vec<(Reverse<usize>, &str)>> = BTreeMap::new();
    for ((quote, entity_type), count) in counts {
        found.entry(fold(quote)).or_default().push((Reverse(count), entity_type));
    }
    let ontology = &*reading.ontology;
    for spelling in ontology.vocabulary.terms().iter().flat_map(Term::spellings) {
        found.entry(fold(spelling)).or_default();
    }
    let spelling = |(text, mut types): (String, Vec<(Reverse<usize>, &str)>)| {
        types.sort_unstable();
        let term = ontology.vocabulary.named(&text);
        let of_term = |term| {
            RecordKind::ALL.into_iter().filter_map(move |kind| ontology.entity_type(term, kind.class().as_str()))
        };
        let entity_types = match term {
            Some(term) => of_term(term).map(|entity_type| entity_type.name.clone()).collect(),
            None => types.iter().map(|(_, name)| (*name).to_owned()).collect(),
        };
        Spelling { mentions: types.iter().map(|(Reverse(count), _)| count).sum(), text, term, entity_types }
    };
    let mut spellings: Vec<_> = found.into_iter().map(spelling).collect();
    spellings.sort_by_key(|spelling| (spelling.term.is_none(), Reverse(spelling.mentions)));
    spellings
}

/// Merges to review, likeliest first. Nothing is merged here.
///
/// The aligner learns from the workspace's own vocabulary: its synonyms, accepted merges among them, and mistypings
/// of its terms are the same thing, and its look-alike terms are not.
pub fn propose_merges(reading: &Reading, progress: &dyn Progress) -> Result<Vec<MergeProposal>> {
    let mut all = spellings(reading);
    let language =
        Language::of(all.iter().filter(|spelling| spelling.term.is_none()).map(|spelling| spelling.text.as_str()));
    all.retain(|spelling| Language::of([spelling.text.as_str()]) == language);
    let listed = all.partition_point(|spelling| spelling.term.is_some());
    all.truncate(listed + MOST_SPELLINGS);
    if listed == all.len() {
        return Ok(Vec::new());
    }

    let mut homophones = Homophones::among(all.iter().map(|spelling| spelling.text.as_str()));
    let mistype = |(at, spelling): (usize, &Spelling<'_>)| {
        let mut characters: Vec<char> = spelling.text.chars().collect();
        let place = at % characters.len().max(1);
        characters[place] = homophones.other(*characters.get(place).filter(|_| characters.len() > 1)?)?;
        Some((at, String::from_iter(characters))).filter(|(_, text)| reading.ontology.vocabulary.named(text).is_none())
    };
    let mistyped: Vec<_> = all[..listed].iter().enumerate().step_by(3).filter_map(mistype).collect();
    let texts: Vec<_> = all
        .iter()
        .map(|spelling| &spelling.text)
        .chain(mistyped.iter().map(|(_, text)| text))
        .map(String::as_str)
        .collect();
    let vectors = reading.workspace.encoder(language, progress)?.sentence_vectors(&texts, progress)?;
    // Each text's place in `all`: its own, or that of the spelling that it mistypes.
    let origins: Vec<usize> = (0..all.len()).chain(mistyped.iter().map(|&(at, _)| at)).collect();
    let class = |at: usize| all[at].entity_types.first().map_or("", String::as_str);
    let forms: Vec<_> = texts
        .iter()
        .zip(vectors)
        .zip(&origins)
        .map(|((text, vector), &at)| Form::new(text, vector, class(at), all[at].mentions))
        .collect();

    let meanings: Vec<_> = all.iter().map(Spelling::meaning).collect();
    let allowed = |from: usize, into: usize| meanings[from].conflict(&meanings[into]).is_none();
    let iri = |at: usize| all[at].term.map(|term| &term.iri);
    let lessons: Vec<usize> = (0..listed).chain(all.len()..texts.len()).collect();
    let example = |&text: &usize| Example {
        form: forms[text].clone(),
        same: (0..listed).filter(|&at| iri(at) == iri(origins[text])).collect(),
    };
    let examples: Vec<_> = lessons.par_iter().map(example).collect();
    let aligner =
        Aligner::learn(&examples, &forms[..listed], |lesson, target| allowed(origins[lessons[lesson]], target))?;

    let apart = kept_apart(reading);
    let propose = |from: usize| {
        let variant = &all[from];
        // Refusing one spelling of a term refuses them all.
        let refused: Vec<&String> =
            apart.iter().filter(|(own, _)| *own == variant.text).map(|(_, other)| other).collect();
        let is_refused = |into: usize| {
            let term_of = |text: &str| reading.ontology.vocabulary.named(text).map(|term| &term.iri);
            refused
                .iter()
                .any(|&other| *other == all[into].text || term_of(other).is_some_and(|term| iri(into) == Some(term)))
        };
        let open = |into: usize| allowed(from, into) && !is_refused(into);
        // Whatever comes earlier is listed or commoner.
        let (into, score) =
            aligner.best(&forms[from], &forms[..from], open).filter(|&(_, score)| score >= Aligner::THRESHOLD)?;
        let (variant_mentions, into_mentions) = (variant.mentions, all[into].mentions);
        Some(MergeProposal {
            variant: variant.text.clone(),
            into: all[into].text.clone(),
            variant_mentions,
            into_mentions,
            score,
        })
    };
    let mut proposals: Vec<_> = (listed..all.len()).into_par_iter().filter_map(propose).collect();
    proposals.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(proposals)
}
