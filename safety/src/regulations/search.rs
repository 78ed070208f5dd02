//! Searching the clauses: by number, by words, and then by meaning where the machine has the encoder for it.

use std::sync::Arc;

use itertools::Itertools;
use tailboard_inference::token_match::{MEANING_ENCODER, token_match};
use tailboard_inference::{Encoder, hub};
use tailboard_ontology::Cue;
use tailboard_ontology::ns::tb;
use tailboard_text::{Silent, fold, sentences};

use super::index::{Found, Index};
use super::{CitedClause, MAX_FOUND};
use crate::extract::require_text;
use crate::matcher::Phrase;
use crate::{Reading, Result};

/// The weight of the words that a code would use for a question's plain ones.
const FORMAL_WORDS: f32 = 0.8;
/// How many of the best clauses by words are put in order by meaning. More gained nothing.
const REORDERED: usize = 20;
/// How many of a clause's opening sentences the encoder reads beside its best one, which bounds a search's time.
const SENTENCES_READ: usize = 8;

/// The clauses that best answer a question or match some words. Synonyms and narrower terms count.
pub fn search(reading: &Reading, text: &str, limit: usize) -> Result<Vec<CitedClause>> {
    require_text("search text", text)?;
    let (index, wanted) = (Index::of(reading)?, fold(text.trim()));
    let mut by_words = index.relevant(&question(reading, &wanted)?);
    let best = by_words.first().map_or(1.0, |found| found.score);
    by_words.iter_mut().for_each(|found| found.score /= best);
    if by_words.len() > 1
        && let Some(encoder) = meaning_encoder(reading)?
    {
        let reordered = by_words.len().min(REORDERED);
        reorder_by_meaning(reading, &encoder, text, &mut by_words[..reordered])?;
    }
    let found = index.numbered(&wanted).chain(by_words).unique_by(|found| found.clause);
    Ok(found.take(limit.min(MAX_FOUND)).map(|found| found.cite(reading)).collect())
}

/// A folded question without its question words, and with the words that a code would use for its plain ones.
fn question(reading: &Reading, folded: &str) -> Result<Phrase> {
    let (vocabulary, phrasebook) = (&reading.ontology.vocabulary, &reading.ontology.phrasebook);
    let asking = reading.cached_for_ontology("question", || Ok(phrasebook.regex("<<regulation-question>>")?))?;
    let mut phrase = Phrase::of(vocabulary, &asking.replace_all(folded, ","));
    let is_used = |cue: &&Cue| cue.words.iter().any(|words| folded.contains(&fold(words)));
    for formal in phrasebook.cues("regulation-plain-words").filter(is_used).filter_map(|cue| cue.means.as_ref()) {
        phrase.add_text(vocabulary, &formal.replace(' ', ","), FORMAL_WORDS);
    }
    Ok(phrase)
}

/// A search never downloads the encoder. A run that names its own with `--encoder` loads no other.
fn meaning_encoder(reading: &Reading) -> Result<Option<Arc<Encoder>>> {
    if reading.workspace.options().encoder.is_some() || hub::find(MEANING_ENCODER)?.is_none() {
        return Ok(None);
    }
    reading.cached_for_ontology(MEANING_ENCODER, || Ok(Encoder::load(MEANING_ENCODER, usize::MAX, &Silent)?)).map(Some)
}

/// Orders clauses by words and meaning alike. The scores keep their places, so that they still fall down the list.
fn reorder_by_meaning(reading: &Reading, encoder: &Encoder, question: &str, found: &mut [Found]) -> Result<()> {
    let passage = |found: &Found| {
        let text = reading.value(found.clause, tb::QUOTE).unwrap_or_default();
        let read = sentences(text).into_iter().take(SENTENCES_READ).chain([found.sentence]).unique();
        read.map(|sentence| sentence.slice(text)).collect_vec()
    };
    let by_meaning = standardised(&token_match(encoder, question, &found.iter().map(passage).collect_vec())?);
    let scores = found.iter().map(|found| found.score).collect_vec();
    for ((found, words), meaning) in found.iter_mut().zip(standardised(&scores)).zip(by_meaning) {
        found.score = words + meaning;
    }
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found.iter_mut().zip(scores).for_each(|(found, score)| found.score = score);
    Ok(())
}

/// Scores in standard deviations from their mean, so that two kinds can be added.
fn standardised(scores: &[f32]) -> Vec<f32> {
    let mean = scores.iter().sum::<f32>() / scores.len() as f32;
    let variance = scores.iter().map(|score| (score - mean).powi(2)).sum::<f32>() / scores.len() as f32;
    scores.iter().map(|score| (score - mean) / variance.sqrt().max(f32::EPSILON)).collect()
}

#[cfg(test)]
mod tests {
    use oxrdf::vocab::rdf;
    use tailboard_text::{Language, Span};

    use super::*;
    use crate::import::{ImportOptions, KnowledgeKind};
    use crate::testing::TestWorkspace;

    #[test]
    fn meaning_settles_what_words_leave_even() {
        let test = TestWorkspace::empty();
        let code = "第一条 装设接地线。\n第二条 线路巡视。";
        test.load(KnowledgeKind::Regulations, "code.txt", code, &ImportOptions::default()).unwrap();
        let reading = test.read();
        let even = |clause| Found { clause, score: 1.0, sentence: Span::default() };
        let mut found = reading.subjects(rdf::TYPE, tb::CLAUSE).into_iter().map(even).collect_vec();
        let encoder = test.workspace.encoder(Language::Chinese, &Silent).unwrap();
        for (question, number) in [("装设接地线", "第一条"), ("线路巡视", "第二条")] {
            reorder_by_meaning(&reading, &encoder, question, &mut found).unwrap();
            assert_eq!((found[0].cite(&reading).number.as_str(), found[0].score), (number, 1.0));
        }
    }
}
