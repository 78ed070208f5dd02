//! The join of last resort, for work that the vocabulary has no terms for.

use itertools::Itertools;
use rayon::prelude::*;
use tailboard_inference::tfidf::rarity;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::{Dictionary, Folded, fold, is_han};

use crate::Reading;
use crate::records::RecordKind;

/// The share of the job's wording, weighted by rarity, that a record must have.
const LEAST_SHARED: f64 = 0.5;
const MOST_RECORDS: usize = 200;

/// The records that have most of the job's words, closest first.
pub(super) fn alike(reading: &Reading, kind: RecordKind, text: &str) -> Vec<TermId> {
    let words = words(text);
    let Ok(dictionary) = Dictionary::new(words.iter().zip(0..)) else { return Vec::new() };
    let shared = |record: TermId| {
        let texts = [tb::WORK, tb::TITLE, tb::TEXT].into_iter().filter_map(|property| reading.value(record, property));
        let held =
            |text| dictionary.find_overlapping(&Folded::new(text)).iter().fold(0, |set, hit| set | 1 << hit.value);
        (record, texts.map(held).fold(0u64, |all, set| all | set))
    };
    let records: Vec<(TermId, u64)> = reading.records(kind).into_par_iter().map(shared).collect();
    let holders = |word: usize| records.iter().filter(|(_, set)| set >> word & 1 == 1).count();
    let weights: Vec<f64> = (0..words.len()).map(|word| rarity(records.len(), holders(word))).collect();
    let weigh = |set: u64| {
        weights.iter().enumerate().filter(|(word, _)| set >> word & 1 == 1).map(|(_, weight)| weight).sum::<f64>()
    };
    let least = LEAST_SHARED * weigh(u64::MAX);
    let close = records
        .iter()
        .filter(|(_, set)| *set != 0)
        .map(|&(record, set)| (record, weigh(set)))
        .filter(|(_, weight)| *weight >= least);
    close.sorted_by(|a, b| b.1.total_cmp(&a.1)).take(MOST_RECORDS).map(|(record, _)| record).collect()
}

/// Pairs of Chinese characters and Latin words, as many as a set of bits holds.
fn words(text: &str) -> Vec<String> {
    let text = fold(text);
    let pairs = text.chars().tuple_windows().filter(|&(a, b)| is_han(a) && is_han(b)).map(|(a, b)| format!("{a}{b}"));
    let latin = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| word.len() > 3).map(str::to_owned);
    pairs.chain(latin).unique().take(u64::BITS as usize).collect()
}
