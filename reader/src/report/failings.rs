//! The passages of a report that may state a cause, and the causes that the taxonomy's own wordings find in them.

use std::ops::Range;

use itertools::Itertools;
use regex::Regex;
use tailboard_ontology::{Error, Ontology};
use tailboard_text::{Dictionary, Folded, Span, clauses, fold};

use super::{Section, Sentence};
use crate::Scope;

/// A statement up to this long is one passage. A longer one often lists several failings, and is read clause by clause.
const WHOLE_CHARS: usize = 24;
/// Evidence is the whole statement, which names who failed, unless that is longer than this.
const EVIDENCE_CHARS: usize = 160;
/// How many characters before a safeguard can say that it was missing, and how many after it that it fell short.
const REACH: (usize, usize) = (32, 14);
/// How far into a sentence its subject is looked for.
const SUBJECT_CHARS: usize = 60;
/// A line with fewer letters before its first failing has the subject of the line before.
const SUBJECT_LETTERS: usize = 4;

/// A clause, or a short statement, that may state a cause.
#[derive(Clone, Debug)]
pub struct ReportPassage {
    pub span: Span,
    /// The words to quote for it.
    pub evidence: Span,
    pub section: Section,
    /// Whether it has a word of blame, such as 未, 不到位 or 擅自.
    pub blames: bool,
    /// Whether its subject is a government or a regulator.
    pub is_about_authority: bool,
    text: String,
}

/// An ontology's wordings of causes, compiled.
pub struct Failings {
    /// Every cue and leaf name. Like the two below, each comes with the IRI of its cause.
    phrases: Dictionary<String>,
    patterns: Vec<(Regex, String)>,
    safeguards: Vec<(Regex, String)>,
    lacking: Regex,
    shortfall: Regex,
    blame: Regex,
    consequence: Regex,
    lead_in: Regex,
    formality: Regex,
    /// Its first group is an authority; the rest of it is any other organisation.
    subject: Regex,
    authority_cause: Option<String>,
}

impl Failings {
    pub fn new(ontology: &Ontology) -> Result<Self, Error> {
        let Ontology { taxonomy, phrasebook, .. } = ontology;
        let cues = taxonomy.causes().iter().flat_map(|cause| cause.cues.iter().map(move |cue| (cue.as_str(), cause)));
        let names = taxonomy.leaves().flat_map(|leaf| leaf.label.both().map(|name| (name, leaf)));
        // One English word is too often something else: metal fatigue.
        let names = names.filter(|(name, _)| !name.is_ascii() || name.contains(' '));
        let phrases = Dictionary::new(cues.chain(names).map(|(phrase, cause)| (phrase, cause.iri.clone())));
        let (mut patterns, mut safeguards) = (Vec::new(), Vec::new());
        for cause in taxonomy.causes() {
            for (sources, compiled) in [(&cause.patterns, &mut patterns), (&cause.safeguards, &mut safeguards)] {
                if !sources.is_empty() {
                    compiled.push((phrasebook.regex(&sources.join("|"))?, cause.iri.clone()));
                }
            }
        }
        let authority = phrasebook.cues("report-authority").find_map(|cue| taxonomy.get(cue.means.as_ref()?));
        Ok(Self {
            phrases: phrases.map_err(|error| Error::Resource { iri: "tb:cue".into(), problem: error.to_string() })?,
            patterns,
            safeguards,
            lacking: phrasebook.regex("<<report-lacking>>")?,
            shortfall: phrasebook.regex("<<report-shortfall>>")?,
            blame: phrasebook.regex("<<report-lacking>>|<<report-shortfall>>|<<report-wrongdoing>>")?,
            consequence: phrasebook.regex("<<report-consequence>>")?,
            lead_in: phrasebook.regex("<<report-lead-in>>")?,
            formality: phrasebook.regex("<<report-formality>>")?,
            subject: phrasebook.regex("(<<report-authority>>)|<<report-employer>>")?,
            authority_cause: authority.filter(|cause| !cause.retired).map(|cause| cause.iri.clone()),
        })
    }

    /// The passages of a report's statements, in order.
    pub fn passages(&self, text: &str, outline: &[Sentence]) -> Vec<ReportPassage> {
        let chars: Vec<char> = text.chars().collect();
        let words = |span: Span| String::from_iter(&chars[span.start..span.end]);
        let mut passages = Vec::new();
        let (mut section, mut is_about_authority) = (Section::Other, false);
        for sentence in outline {
            is_about_authority &= sentence.section == section;
            section = sentence.section;
            is_about_authority = self.is_about_authority(&words(sentence.span), sentence).unwrap_or(is_about_authority);
            for &statement in &sentence.statements {
                let is_short = statement.len() <= WHOLE_CHARS;
                let parts =
                    if is_short { vec![Span::new(0, statement.len())] } else { self.clauses(&words(statement)) };
                for span in parts.into_iter().map(|part| part.shifted(statement.start)) {
                    let (text, evidence) =
                        (words(span), if statement.len() > EVIDENCE_CHARS { span } else { statement });
                    let folded = fold(&text);
                    if !self.formality.is_match(&folded) {
                        let blames = self.blame.is_match(&folded);
                        passages.push(ReportPassage { span, evidence, section, blames, is_about_authority, text });
                    }
                }
            }
        }
        passages
    }

    /// None if the sentence has the subject of the one before.
    fn is_about_authority(&self, words: &str, sentence: &Sentence) -> Option<bool> {
        let finds_fault = sentence.section.gives_causes() || sentence.section == Section::Responsibility;
        if self.authority_cause.is_none() || !finds_fault {
            return Some(false);
        }
        let opening = fold(Span::new(0, SUBJECT_CHARS).slice(words));
        let subject = &opening[..self.blame.find(&opening).map_or(opening.len(), |blame| blame.start())];
        let Some(named) = self.subject.captures(subject) else {
            let mut start = subject.chars();
            let is_item = matches!((start.next(), start.next()), (Some('('), Some('0'..='9')) | (Some('①'..='⑳'), _));
            let has_subject = subject.chars().filter(|c| c.is_alphabetic()).count() >= SUBJECT_LETTERS;
            return (sentence.opens_line && has_subject && !is_item).then_some(false);
        };
        // Later in a paragraph, an authority that is not blamed is passing sentence, and a firm is what it oversaw.
        let is_authority = named.get(1).is_some();
        (sentence.opens_line || is_authority && subject.len() < opening.len()).then_some(is_authority)
    }

    /// A text's clauses. One whose negation runs on is joined to the next.
    fn clauses(&self, text: &str) -> Vec<Span> {
        let chars: Vec<char> = text.chars().collect();
        let (mut joined, mut runs_on) = (Vec::<Span>::new(), false);
        for clause in clauses(text) {
            match joined.last_mut() {
                Some(last) if runs_on => last.end = clause.end,
                _ => joined.push(clause),
            }
            runs_on = !runs_on && self.lead_in.is_match(&fold(&String::from_iter(&chars[clause.start..clause.end])));
        }
        joined
    }

    /// The IRIs of the causes that a passage words as the taxonomy does.
    pub fn causes(&self, scope: &Scope, passage: &ReportPassage) -> Vec<&str> {
        if passage.is_about_authority {
            return self.authority_cause.iter().filter(|_| passage.blames).map(String::as_str).collect();
        }
        let mut causes = Vec::new();
        for clause in self.clauses(&passage.text) {
            let folded = Folded::new(clause.slice(&passage.text));
            let words = folded.as_str();
            for hit in self.phrases.find_overlapping(&folded) {
                if !scope.denies(folded.slice(Span::new(0, hit.span.start))) {
                    causes.push(hit.value.as_str());
                }
            }
            for (pattern, cause) in &self.patterns {
                if pattern.find_iter(words).any(|found| !scope.denies(&words[..found.start()])) {
                    causes.push(cause);
                }
            }
            for (safeguard, cause) in self.safeguards.iter().filter(|_| passage.blames) {
                if safeguard.find_iter(words).any(|found| self.is_wanting(words, found.range())) {
                    causes.push(cause);
                }
            }
        }
        causes.into_iter().unique().collect()
    }

    /// Whether a folded clause says that the safeguard at these bytes was missing or fell short.
    fn is_wanting(&self, clause: &str, safeguard: Range<usize>) -> bool {
        let (before, after) = (&clause[..safeguard.start], &clause[safeguard.end..]);
        let reach = before.char_indices().nth_back(REACH.0).map_or(0, |(at, _)| at);
        let start = reach + self.consequence.find_iter(&before[reach..]).last().map_or(0, |found| found.end());
        let after = Span::new(0, REACH.1).slice(after);
        let end = safeguard.end + self.consequence.find(after).map_or(after.len(), |found| found.start());
        self.lacking.is_match(&clause[start..safeguard.end]) || self.shortfall.is_match(&clause[safeguard.start..end])
    }
}
