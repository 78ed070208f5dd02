//! A cause that a question names in words of its own, such as "a missing safety watcher".

use std::collections::BTreeSet;

use itertools::Itertools;

use super::tokens::{Token, Tokeniser};
use super::words::{FILLER, LINK, NOT};
use crate::{Reading, Result};

/// The least likeness (Dice) to a label or cue, and the least lead over any other cause.
const LEAST_LIKENESS: f64 = 0.66;
const LEAST_LEAD: f64 = 0.05;
/// Words such as 不到位, which deny what they follow.
pub(super) const LACK: &str = "lack";
/// Those of them that say a thing was done badly. 监护不到位 is another cause than 没人监护.
const POORLY: &str = "poorly";

/// What a phrase is made of, whatever its synonyms and its way of denying.
fn pieces(tokens: &[Token<'_>], text: &str) -> BTreeSet<String> {
    let mut pieces = BTreeSet::new();
    for token in tokens {
        let words = token.span.slice(text).to_lowercase();
        match token.term {
            _ if token.is(POORLY) => pieces.extend([NOT, POORLY].map(str::to_owned)),
            _ if token.is(NOT) || token.is(LACK) => pieces.extend([NOT.to_owned()]),
            Some(term) if !term.general => pieces.extend([term.iri.clone(), format!("{} again", term.iri)]),
            _ if token.is(FILLER) || token.is(LINK) || token.term.is_some() => {}
            _ if words.is_ascii() => pieces.extend([words.chars().take(5).collect()]),
            _ => pieces.extend(words.chars().map(String::from)),
        }
    }
    pieces
}

/// Each label and cue of the taxonomy, with its cause and whether it is the label.
struct Phrases(Vec<(BTreeSet<String>, String, bool)>);

pub(super) struct Meant {
    /// Its IRI.
    pub cause: String,
    pub likeness: f64,
}

/// The one cause that some words clearly mean. A denial must be on both sides or on neither.
pub(super) fn meant(reading: &Reading, tokeniser: &Tokeniser<'_>, text: &str) -> Result<Option<Meant>> {
    let phrases = reading.cached_for_ontology("", || {
        let phrases = reading.ontology.taxonomy.leaves().flat_map(|cause| {
            let labels = cause.label.both().map(|label| (label, true));
            let phrases = labels.into_iter().chain(cause.cues.iter().map(|cue| (cue.as_str(), false)));
            phrases
                .map(|(phrase, is_label)| (pieces(&tokeniser.cut(phrase, false), phrase), cause.iri.clone(), is_label))
        });
        Ok(Phrases(phrases.collect()))
    })?;
    let asked = pieces(&tokeniser.cut(text, false), text);
    let alike = phrases.0.iter().filter(|(known, ..)| known.contains(NOT) == asked.contains(NOT)).map(
        |(known, cause, is_label)| {
            let dice = 2.0 * known.intersection(&asked).count() as f64 / (known.len() + asked.len()).max(1) as f64;
            (dice, dice + if *is_label { 2.0 * LEAST_LEAD } else { 0.0 }, cause)
        },
    );
    let mut ranked = alike.sorted_by(|a, b| b.1.total_cmp(&a.1)).unique_by(|(.., cause)| *cause);
    let (best, next) = (ranked.next(), ranked.next().map_or(0.0, |(_, score, _)| score));
    let clear = |(dice, score, _): &(f64, f64, &String)| {
        asked.len() > 1 && *dice >= LEAST_LIKENESS && score - next >= LEAST_LEAD
    };
    Ok(best.filter(clear).map(|(likeness, _, cause)| Meant { cause: cause.clone(), likeness }))
}
