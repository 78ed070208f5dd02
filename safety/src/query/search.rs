//! Records by their words, and by their meaning.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tailboard_inference::kernels::dot;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::{Language, Silent, fold, message};

use crate::analyse::{self, AccidentFilter};
use crate::profile::{self, ProfileFilter};
use crate::records::{RecordKind, station_name};
use crate::vectors::{self, Packed};
use crate::{Error, Reading, Result};

const MAX_WORDS: usize = 16;

/// Each record with its text, title and work, folded.
struct FoldedTexts(Vec<(TermId, String)>);

fn folded_texts(reading: &Reading, (): &(), records: &[TermId]) -> Result<FoldedTexts> {
    let parts =
        |record| [tb::TEXT, tb::TITLE, tb::WORK].into_iter().filter_map(move |part| reading.value(record, part));
    Ok(FoldedTexts(records.iter().map(|&record| (record, parts(record).map(fold).join("\n"))).collect()))
}

/// Whether `word` occurs other than inside a longer number or Latin word, and other than after `shield`.
pub(crate) fn occurs(text: &str, word: &str, shield: Option<char>) -> bool {
    let is_numeric = |c: char| c.is_ascii_digit();
    let continues =
        |edge: Option<char>, mut beyond: &mut dyn Iterator<Item = char>| match (edge, Iterator::next(&mut beyond)) {
            (Some(edge), Some('.')) => is_numeric(edge) && beyond.next().is_some_and(is_numeric),
            (Some(edge), Some(next)) => {
                is_numeric(edge) && is_numeric(next) || edge.is_ascii_alphabetic() && next.is_ascii_alphabetic()
            }
            _ => false,
        };
    text.match_indices(word).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        !continues(word.chars().next(), &mut before.chars().rev())
            && !continues(word.chars().next_back(), &mut after.chars())
            && !shield.is_some_and(|shield| before.ends_with(shield))
    })
}

/// The records that hold every word of `words`. A term of the vocabulary also finds its synonyms and narrower terms.
pub(crate) fn matching(reading: &Reading, words: &str) -> Result<Vec<TermId>> {
    let mut texts = Vec::new();
    for kind in RecordKind::ALL {
        texts.extend(reading.index_in_parts(kind, ("", &()), folded_texts)?);
    }
    let vocabulary = &reading.ontology.vocabulary;
    let words = if vocabulary.named(words).is_some() { vec![words] } else { words.split_whitespace().collect() };
    if words.len() > MAX_WORDS {
        return Err(Error::Invalid(message!(
            "一次最多搜索 {MAX_WORDS} 个词",
            "a search takes at most {MAX_WORDS} words"
        )));
    }
    let wanted = words.into_iter().map(|word| Wanted::new(reading, word)).collect_vec();
    let found = texts.par_iter().flat_map_iter(|part| &part.0);
    let found = found.filter(|(record, text)| wanted.iter().all(|word| word.is_in(*record, text)));
    Ok(found.map(|&(record, _)| record).collect())
}

/// The records that a profile or a count of causes would choose for a term. Any other name is a station's.
pub(super) fn concerning(reading: &Reading, kind: RecordKind, name: &str) -> Result<Vec<TermId>> {
    let Some(term) = reading.ontology.vocabulary.named(name) else {
        let (station, parts) = (station_name(name), [tb::STATION, tb::TITLE, tb::TEXT]);
        let names_it =
            |&at: &TermId| parts.iter().any(|&of| reading.value(at, of).is_some_and(|it| it.contains(&station)));
        return Ok(reading.records(kind).into_iter().filter(names_it).collect());
    };
    let terms = vec![term.iri.clone()];
    match kind {
        RecordKind::Violation => profile::violations(reading, &ProfileFilter { terms, ..ProfileFilter::default() }),
        RecordKind::Accident => analyse::select(reading, &AccidentFilter { terms, ..AccidentFilter::default() }),
        _ => Ok(reading.mentioning(kind, &term.iri).into_iter().sorted().collect()),
    }
}

/// One word of a search.
struct Wanted {
    folded: String,
    /// The records that name it as a term, in any spelling.
    by_term: FxHashSet<TermId>,
    shield: Option<char>,
}

impl Wanted {
    fn new(reading: &Reading, word: &str) -> Self {
        let (vocabulary, folded) = (&reading.ontology.vocabulary, fold(word));
        let by_term = vocabulary.named(&folded).map(|term| reading.all_mentioning(&term.iri)).unwrap_or_default();
        // 不停电 is a term of its own, and no case of 停电.
        let shield = vocabulary.named(&format!("不{folded}")).map(|_| '不');
        Self { folded, by_term, shield }
    }

    /// Most texts lack the word altogether, which `contains` finds out several times faster than [`occurs`].
    fn is_in(&self, record: TermId, text: &str) -> bool {
        self.by_term.contains(&record) || text.contains(&self.folded) && occurs(text, &self.folded, self.shield)
    }
}

/// The `count` records whose texts' vectors are nearest to that of `text`, with the cosine, nearest first.
pub(crate) fn nearest(
    reading: &Reading,
    text: &str,
    kind: Option<RecordKind>,
    count: usize,
) -> Result<Vec<(TermId, f32)>> {
    let language = Language::of([text]);
    let encoder = reading.record_encoder(language, &Silent)?;
    let (model, wanted) = (vectors::model_name(&encoder), encoder.sentence_vectors(&[text], &Silent)?.concat());
    let (key, argument, mut held) = (language.tag(), (model, language), Vec::new());
    for kind in RecordKind::ALL.into_iter().filter(|known| kind.is_none_or(|kind| kind == *known)) {
        held.extend(reading.index_in_parts(kind, (key, &argument), Vectors::read)?);
    }
    require_comparable(&held)?;
    let cosine = |values: &mut Vec<f32>, (record, vector): &(TermId, Packed)| {
        values.clear();
        values.extend(vector.values());
        (*record, dot(values, &wanted))
    };
    let scored: Vec<_> = held.par_iter().flat_map(|part| &part.vectors).map_init(Vec::new, cosine).collect();
    let nearer = |a: &(TermId, f32), b: &(TermId, f32)| {
        b.1.total_cmp(&a.1).then_with(|| reading.text(a.0).cmp(reading.text(b.0)))
    };
    Ok(scored.into_iter().k_smallest_by(count, nearer).collect())
}

/// The vectors of some of the records that a search compares.
#[derive(Default)]
struct Vectors {
    vectors: Vec<(TermId, Packed)>,
    /// The records without one: in the language of the search, and in the other.
    unread: usize,
    foreign: usize,
}

impl Vectors {
    fn read(reading: &Reading, (model, language): &(String, Language), records: &[TermId]) -> Result<Self> {
        let mut found = Self::default();
        for &record in records {
            let Some(text) = reading.value(record, tb::TEXT).filter(|text| !text.trim().is_empty()) else { continue };
            match reading.packed_vector(text, model)? {
                Some(vector) => found.vectors.push((record, vector)),
                None if Language::of([text]) == *language => found.unread += 1,
                None => found.foreign += 1,
            }
        }
        Ok(found)
    }
}

fn require_comparable(parts: &[Arc<Vectors>]) -> Result<()> {
    let unread: usize = parts.iter().map(|part| part.unread).sum();
    if unread > 0 {
        return Err(Error::Conflict(message!(
            "有 {unread} 条记录还没有句向量，无法找出最相近的。请重新导入它们的文件，不要勾选“只用词典”",
            "{unread} records have no sentence vector from this encoder, so the nearest cannot be known; \
             import their files again without --no-models"
        )));
    }
    if parts.iter().all(|part| part.vectors.is_empty()) && parts.iter().any(|part| part.foreign > 0) {
        return Err(Error::Invalid(message!(
            "记录与所填文字的语言不同，请用记录的语言搜索",
            "the records are in another language than the text; search in theirs"
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::occurs;

    #[test]
    fn a_word_is_not_found_inside_a_longer_number_or_word() {
        assert!(occurs("更换10kv开关", "10kv", None) && occurs("1.10 ct", "ct", None) && occurs("见第10.", "10", None));
        assert!(!occurs("更换110kv开关", "10kv", None) && !occurs("0.4kv", "4kv", None) && !occurs("act", "ct", None));
        assert!(!occurs("不停电作业", "停电", Some('不')) && occurs("不停电改为停电", "停电", Some('不')));
    }
}
