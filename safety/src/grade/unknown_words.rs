//! Words of a job that the vocabulary lacks: typing mistakes, and what the trained extractor takes for plant or an act.
//!
//! Each is linked to the nearest term with a score. A guess can give a job a level or raise it, and never lowers it.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tailboard_inference::lexicon::sound;
use tailboard_ontology::{Kind, Term, Vocabulary};
use tailboard_reader::{Guess, Task, Word};
use tailboard_text::{Folded, Language, Silent, Span, is_han};

use super::GradingTable;
use crate::matcher::{Matcher, Phrase};
use crate::records::RecordKind;
use crate::{Reading, Result};

/// The longest term in which a typing mistake is sought, in characters.
const LONGEST: usize = 6;
/// The similarity from which an extracted word is taken for a term.
const LEAST_SIMILARITY: f32 = 0.45;

/// The tasks of a job, with its unknown words guessed at unless that would make it milder.
pub(super) fn read_tasks<'a>(reading: &'a Reading, text: &str) -> Result<Vec<Task<'a>>> {
    let plain = reading.reader.tasks(text);
    let vocabulary = &reading.ontology.vocabulary;
    let has_unknown_words = |task: &&Task<'_>| task.unknown_words(vocabulary).next().is_some();
    let unclear = plain.iter().filter(has_unknown_words).collect_vec();
    if unclear.is_empty() || plain.len() > super::MAX_TASKS {
        return Ok(plain);
    }
    let table = GradingTable::of(reading)?;
    let rulings = table.rule_on_tasks(&plain);
    let known = vocabulary.find(&Folded::new(text)).into_iter().map(|(span, _)| span).collect_vec();
    let mut guesses = mistyped_terms(reading, text, &unclear, &known)?;
    if rulings.iter().any(|ruling| !ruling.covered && !ruling.is_aside) {
        guesses.extend(extracted_terms(reading, text, &known)?);
    }
    if guesses.is_empty() {
        return Ok(plain);
    }
    let guessed = reading.reader.tasks_with(text, &guesses);
    let floor =
        |rulings: &[super::Ruling<'_>]| rulings.iter().filter_map(super::Ruling::rank).min().unwrap_or(usize::MAX);
    Ok(if floor(&table.rule_on_tasks(&guessed)) <= floor(&rulings) { guessed } else { plain })
}

fn is_guessable(term: &Term) -> bool {
    matches!(term.kind, Kind::Equipment | Kind::Act) && !term.general && !term.retired
}

/// The spellings of plant and acts by their sound, each with its term's IRI.
struct BySound(FxHashMap<String, Vec<(Vec<char>, String)>>);

impl BySound {
    fn new(vocabulary: &Vocabulary) -> Self {
        let terms = vocabulary.terms().iter().filter(|term| is_guessable(term));
        let spellings =
            terms.flat_map(|term| term.spellings().map(|spelling| (spelling.chars().collect_vec(), term.iri.clone())));
        Self(spellings.filter_map(|entry| Some((sounds(&entry.0)?, entry))).into_group_map().into_iter().collect())
    }
}

fn sounds(word: &[char]) -> Option<String> {
    Some(word.iter().map(|&c| sound(c)).collect::<Option<Vec<_>>>()?.join(" "))
}

/// Words that sound like a term and differ from it in one character, which is in no term: 避雷气, 更欢.
fn mistyped_terms<'a>(
    reading: &'a Reading,
    text: &str,
    within: &[&Task<'_>],
    known: &[Span],
) -> Result<Vec<Guess<'a>>> {
    let vocabulary = &reading.ontology.vocabulary;
    let (by_sound, chars) =
        (reading.cached_for_ontology("", || Ok(BySound::new(vocabulary)))?, text.chars().collect_vec());
    let guess_at = |span: Span, task: &Task<'_>| {
        let word = &chars[span.start..span.end];
        let (spelling, iri) =
            by_sound.0.get(&sounds(word)?)?.iter().find(|(spelling, _)| differences(word, spelling).count() == 1)?;
        let mistake = span.start + differences(word, spelling).next()?;
        let term = vocabulary.get(iri)?;
        // Too many ordinary words of two characters sound like a term: 进线 is no mistake for 紧线.
        let is_likely = span.len() > 2 || term.kind == Kind::Act && task.acts.is_empty();
        let is_free = known
            .iter()
            .all(|at| !at.overlaps(span) || span.contains(*at) && !at.contains(Span::new(mistake, mistake + 1)));
        (is_likely && is_free).then(|| Guess { word: Word { span, term }, score: 1.0 - 0.5 / span.len() as f32 })
    };
    let starts = within.iter().flat_map(|&task| (task.span.start..task.span.end).map(move |start| (start, task)));
    let longest_at = |(start, task): (usize, &Task<'_>)| {
        (start + 2..=task.span.end.min(start + LONGEST)).rev().find_map(|end| guess_at(Span::new(start, end), task))
    };
    Ok(starts.filter(|&(start, _)| is_han(chars[start])).filter_map(longest_at).collect())
}

fn differences<'w>(word: &'w [char], other: &'w [char]) -> impl Iterator<Item = usize> + 'w {
    word.iter().zip(other).positions(|(own, theirs)| own != theirs)
}

/// Each spelling of plant and acts as a wording, with its term's IRI.
struct Spellings(Matcher, Vec<String>);

impl Spellings {
    fn new(vocabulary: &Vocabulary) -> Self {
        let terms = vocabulary.terms().iter().filter(|term| is_guessable(term));
        let spellings =
            terms.flat_map(|term| term.spellings().map(|spelling| (characters(spelling), term.iri.clone())));
        let (phrases, iris): (Vec<_>, _) = spellings.unzip();
        Self(Matcher::new(&phrases), iris)
    }
}

fn characters(word: &str) -> Phrase {
    let mut phrase = Phrase::default();
    phrase.add_characters(Folded::new(word).as_str(), 1.0);
    phrase
}

/// The extractor's spans that hold no term, each as the nearest term of a kind that its type stands for.
///
/// Only an extractor that the workspace already uses is asked, so that a grade never downloads or trains one.
fn extracted_terms<'a>(reading: &'a Reading, text: &str, known: &[Span]) -> Result<Vec<Guess<'a>>> {
    let (ontology, language) = (&reading.ontology, Language::of([text]));
    if !super::history::uses_models(reading)? && !reading.workspace.extractor_folder(RecordKind::Job, language).is_dir()
    {
        return Ok(Vec::new());
    }
    // Without its encoder the workspace still grades, as it still finds precedents.
    let Ok(Some(extractor)) = crate::extract::extractor(reading, RecordKind::Job, language, &Silent) else {
        return Ok(Vec::new());
    };
    let spellings = reading.cached_for_ontology("", || Ok(Spellings::new(&ontology.vocabulary)))?;
    let nearest = |entity: &tailboard_text::Entity| {
        let fits = spellings.0.fits(&characters(entity.span.slice(text)));
        fits.iter().take_while(|fit| fit.similarity >= LEAST_SIMILARITY).find_map(|fit| {
            let term = ontology.vocabulary.get(&spellings.1[fit.wording])?;
            let is_of_its_type =
                ontology.entity_type(term, tailboard_ontology::ns::tb::JOB.as_str())?.name == entity.kind;
            is_of_its_type.then_some(Guess { word: Word { span: entity.span, term }, score: fit.similarity })
        })
    };
    let entities = extractor.extract(&[text], &Silent)?.into_iter().flat_map(|found| found.entities);
    Ok(entities
        .filter(|entity| known.iter().all(|at| !at.overlaps(entity.span)))
        .filter_map(|entity| nearest(&entity))
        .collect())
}

#[cfg(test)]
mod tests {
    use crate::grade::{JobRequest, grade};
    use crate::testing::TestWorkspace;

    #[test]
    fn a_mistyped_term_is_read_and_makes_the_level_provisional() {
        let reading = TestWorkspace::with_example_rules().read();
        let graded = |text| grade(&reading, &JobRequest::new(text), &tailboard_text::Silent).unwrap();
        let (right, mistyped) = (graded("110kV避雷器停电更换"), graded("110kV避雷汽停电更幻"));
        assert_eq!((&mistyped.level, right.provisional, mistyped.provisional), (&right.level, false, true));
        let guessed = mistyped.tasks[0].understood.iter().filter(|fact| fact.score.is_some());
        assert_eq!(guessed.map(|fact| fact.label.as_str()).collect::<Vec<_>>(), ["避雷器", "更换"]);
    }
}
