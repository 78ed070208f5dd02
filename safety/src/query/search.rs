//! Records by their words, and by their meaning.

use itertools::Itertools;
use oxrdf::vocab::rdf;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tailboard_inference::kernels::dot;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::{Language, Silent, fold, message};

use crate::records::RecordKind;
use crate::vectors::{self, Packed};
use crate::{Error, Reading, Result};

const MAX_WORDS: usize = 16;

/// Each record with its text, title and work, folded.
struct FoldedTexts(Vec<(TermId, String)>);

fn records(reading: &Reading, kind: Option<RecordKind>) -> impl Iterator<Item = TermId> {
    let kinds = RecordKind::ALL.into_iter().filter(move |known| kind.is_none_or(|kind| kind == *known));
    kinds.flat_map(|kind| reading.subjects(rdf::TYPE, kind.class()))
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
    let texts = reading.cached("", || {
        let parts =
            |record| [tb::TEXT, tb::TITLE, tb::WORK].into_iter().filter_map(move |part| reading.value(record, part));
        Ok(FoldedTexts(records(reading, None).map(|record| (record, parts(record).map(fold).join("\n"))).collect()))
    })?;
    let vocabulary = &reading.ontology.vocabulary;
    let words = if vocabulary.named(words).is_some() { vec![words] } else { words.split_whitespace().collect() };
    if words.len() > MAX_WORDS {
        return Err(Error::Invalid(message!(
            "一次最多搜索 {MAX_WORDS} 个词",
            "a search takes at most {MAX_WORDS} words"
        )));
    }
    let mut found: Vec<_> = texts.0.iter().collect();
    for word in words.into_iter().map(fold) {
        let kinds = vocabulary.named(&word).into_iter().cartesian_product(RecordKind::ALL);
        let by_term: FxHashSet<TermId> = kinds.flat_map(|(term, kind)| reading.mentioning(kind, &term.iri)).collect();
        // 不停电 is a term of its own, and no case of 停电.
        let shield = vocabulary.named(&format!("不{word}")).map(|_| '不');
        found.retain(|(record, text)| by_term.contains(record) || occurs(text, &word, shield));
    }
    Ok(found.into_iter().map(|&(record, _)| record).collect())
}

/// The `count` records whose texts' vectors are nearest to that of `text`, with the cosine, nearest first.
pub(crate) fn nearest(
    reading: &Reading,
    text: &str,
    kind: Option<RecordKind>,
    count: usize,
) -> Result<Vec<(TermId, f32)>> {
    let language = Language::of([text]);
    let encoder = reading.workspace.encoder(language, &Silent)?;
    let (model, wanted) = (vectors::model_name(&encoder), encoder.sentence_vectors(&[text], &Silent)?.concat());
    let held = reading
        .cached(&format!("{kind:?} {model} {}", language.tag()), || Vectors::read(reading, kind, &model, language))?;
    let cosine = |values: &mut Vec<f32>, (record, vector): &(TermId, Packed)| {
        values.clear();
        values.extend(vector.values());
        (*record, dot(values, &wanted))
    };
    let scored: Vec<_> = held.0.par_iter().map_init(Vec::new, cosine).collect();
    let nearer = |a: &(TermId, f32), b: &(TermId, f32)| {
        b.1.total_cmp(&a.1).then_with(|| reading.text(a.0).cmp(reading.text(b.0)))
    };
    Ok(scored.into_iter().k_smallest_by(count, nearer).collect())
}

/// The vectors of the records that a search compares.
struct Vectors(Vec<(TermId, Packed)>);

impl Vectors {
    fn read(reading: &Reading, kind: Option<RecordKind>, model: &str, language: Language) -> Result<Self> {
        let (mut vectors, mut unread, mut foreign) = (Vec::new(), 0, 0);
        for record in records(reading, kind) {
            let Some(text) = reading.value(record, tb::TEXT).filter(|text| !text.trim().is_empty()) else { continue };
            match reading.packed_vector(text, model)? {
                Some(vector) => vectors.push((record, vector)),
                None if Language::of([text]) == language => unread += 1,
                None => foreign += 1,
            }
        }
        if unread > 0 {
            return Err(Error::Conflict(message!(
                "有 {unread} 条记录还没有句向量，无法找出最相近的。请重新导入它们的文件，不要勾选“只用词典”",
                "{unread} records have no sentence vector from this encoder, so the nearest cannot be known; \
             import their files again without --no-models"
            )));
        }
        if vectors.is_empty() && foreign > 0 {
            return Err(Error::Invalid(message!(
                "记录与所填文字的语言不同，请用记录的语言搜索",
                "the records are in another language than the text; search in theirs"
            )));
        }
        Ok(Self(vectors))
    }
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
