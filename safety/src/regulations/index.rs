//! The imported clauses, matched whole and sentence by sentence, because a long clause often answers in one sentence.

use std::sync::Arc;

use itertools::Itertools;
use oxrdf::vocab::rdf;
use tailboard_kg::TermId;
use tailboard_ontology::Vocabulary;
use tailboard_ontology::ns::tb;
use tailboard_text::{Span, fold, sentences};

use super::{CitedClause, HEADING_SEPARATOR};
use crate::matcher::{Fit, Matcher, Phrase};
use crate::{Reading, Result};

/// The weight of a clause's headings and opening sentence beside a sentence's own words.
const CONTEXT: f32 = 0.5;

pub(super) struct Index {
    clauses: Vec<TermId>,
    /// Each clause's number, folded.
    numbers: Vec<String>,
    whole: Matcher,
    /// Each sentence's clause, and its place there.
    sentences: Vec<(usize, Span)>,
    by_sentence: Matcher,
}

/// How well one clause fits a text, and its best sentence.
pub(super) struct Found {
    pub clause: TermId,
    pub score: f32,
    pub sentence: Span,
}

impl Index {
    pub fn of(reading: &Reading) -> Result<Arc<Self>> {
        reading.index(|reading| Ok(Self::read(reading)))
    }

    fn read(reading: &Reading) -> Self {
        let value = |node, property| reading.value(node, property).unwrap_or_default();
        let mut clauses = reading.subjects(rdf::TYPE, tb::CLAUSE);
        clauses.sort_by_cached_key(|&node| (value(node, tb::RANK).parse::<usize>().ok(), reading.text(node)));
        let read =
            |&node: &TermId| phrases(&reading.ontology.vocabulary, value(node, tb::SECTION), value(node, tb::QUOTE));
        let (wholes, parts): (Vec<_>, Vec<_>) = clauses.iter().map(read).unzip();
        let (mut places, mut sentences) = (Vec::new(), Vec::new());
        for (at, own) in parts.into_iter().enumerate() {
            for (span, phrase) in own {
                places.push((at, span));
                sentences.push(phrase);
            }
        }
        Self {
            numbers: clauses.iter().map(|&node| fold(value(node, tb::CLAUSE_NUMBER))).collect(),
            whole: Matcher::new(&wholes),
            by_sentence: Matcher::grouped(&sentences, |at| places[at].0),
            sentences: places,
            clauses,
        }
    }

    /// The clauses whose number is this folded text.
    pub fn numbered(&self, number: &str) -> impl Iterator<Item = Found> {
        let places = self.numbers.iter().positions(move |own| own == number);
        places.map(|at| Found { clause: self.clauses[at], score: 1.0, sentence: Span::default() })
    }

    /// The clauses that share anything with a question, the most relevant first.
    pub fn relevant(&self, question: &Phrase) -> Vec<Found> {
        let [wholes, sentences] = [&self.whole, &self.by_sentence].map(|matcher| matcher.relevance(question));
        self.ranked(wholes.into_iter().enumerate(), sentences.into_iter().enumerate())
    }

    /// The clauses that share anything with a statement, those that say most nearly the same first. Scores are from 0 to 1.
    ///
    /// The cosine alone favours short clauses and coverage alone long ones, so each fit is the mean of the two.
    pub fn agreeing(&self, statement: &Phrase) -> Vec<Found> {
        let agreement = |fit: Fit| (fit.wording, (fit.similarity + fit.of_text) / 2.0);
        let [wholes, sentences] = [&self.whole, &self.by_sentence].map(|matcher| matcher.fits(statement));
        self.ranked(wholes.into_iter().map(agreement), sentences.into_iter().map(agreement))
    }

    /// A clause scores the mean of its whole text's score and its best sentence's.
    fn ranked(
        &self,
        wholes: impl Iterator<Item = (usize, f32)>,
        sentences: impl Iterator<Item = (usize, f32)>,
    ) -> Vec<Found> {
        let mut best = vec![(0.0, Span::default()); self.clauses.len()];
        for (at, score) in sentences {
            let (clause, sentence) = self.sentences[at];
            if score > best[clause].0 {
                best[clause] = (score, sentence);
            }
        }
        let found = wholes.filter(|&(_, score)| score > 0.0).map(|(at, score)| {
            let (of_sentence, sentence) = best[at];
            Found { clause: self.clauses[at], score: (score + of_sentence) / 2.0, sentence }
        });
        found.sorted_by(|a, b| b.score.total_cmp(&a.score)).collect()
    }
}

/// A clause's whole text, and each of its sentences. An item of a list leaves its subject to the sentence that opens
/// the clause and to the heading, so each sentence has those as its context.
fn phrases(vocabulary: &Vocabulary, headings: &str, text: &str) -> (Phrase, Vec<(Span, Phrase)>) {
    let mut parts =
        sentences(text).into_iter().map(|span| (span, Phrase::of(vocabulary, span.slice(text)))).collect_vec();
    let mut whole = Phrase::default();
    whole.add_text(vocabulary, headings, CONTEXT);
    let mut context = parts.first().map(|(_, opening)| opening.clone()).unwrap_or_default();
    context.add_text(vocabulary, headings.rsplit(HEADING_SEPARATOR).next().unwrap_or_default(), 1.0);
    for (_, part) in &mut parts {
        whole.add_phrase(part, 1.0);
        part.add_phrase(&context, CONTEXT);
    }
    (whole, parts)
}

impl Found {
    pub fn cite(&self, reading: &Reading) -> CitedClause {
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
