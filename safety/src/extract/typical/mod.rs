//! Matching a violation's description to the ontology's typical violations, and naming the behaviours that match none.
//!
//! A description is cut into parts. Every short run of parts is compared with the catalogue's wordings, and the best
//! matches that do not overlap are kept.

mod behaviour;
mod catalogue;
mod description;
mod lessons;
#[cfg(test)]
mod tests;
mod wording;

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use tailboard_ontology::{Ontology, Term};
use tailboard_reader::Reader;
use tailboard_text::{Folded, Span, clauses, fold};

use self::behaviour::BehaviourCues;
use self::catalogue::{Catalogue, KNOWN, Match, NEARLY_KNOWN};
use self::description::{DescriptionCues, Part, Text};
use self::lessons::{Lesson, lessons};
use self::wording::{Fault, WordingCues};
use super::{Findings, TypicalFinding};
use crate::matcher::Phrase;
use crate::records::{Review, Row};
use crate::{Reading, Result};

/// The least score of a statement's best match, and of each further one, which is more often a mere circumstance.
const FIRST_MATCH: f32 = 0.26;
const FURTHER_MATCH: f32 = 0.42;
/// The most parts that one behaviour is told in.
const MAX_RUN: usize = 3;
/// What a run gains in rank for each further part, since more words dilute its similarity.
const PER_PART: f32 = 0.1;

/// The typical violations of one ontology and people's corrections, ready for matching.
pub(crate) struct TypicalMatcher {
    reader: Arc<Reader>,
    description: DescriptionCues,
    wording: WordingCues,
    behaviour: BehaviourCues,
    catalogue: Catalogue,
}

impl TypicalMatcher {
    pub fn of(reading: &Reading) -> Result<Arc<Self>> {
        let lessons = reading.index(lessons)?;
        let build = || Self::new(Arc::clone(&reading.reader), &lessons);
        reading.workspace.cache().get_stamped("", reading.versions.ontology, &lessons, build)
    }

    /// Of another ontology than the workspace's, and so without people's corrections.
    pub fn of_ontology(ontology: Ontology) -> Result<Self> {
        Self::new(Arc::new(Reader::new(Arc::new(ontology))?), &[])
    }

    pub fn ontology(&self) -> &Ontology {
        self.reader.ontology()
    }

    fn new(reader: Arc<Reader>, lessons: &[Lesson]) -> Result<Self> {
        let phrasebook = &reader.ontology().phrasebook;
        let (wording, behaviour) = (WordingCues::new(phrasebook)?, BehaviourCues::new(phrasebook)?);
        Ok(Self {
            description: DescriptionCues::new(phrasebook)?,
            catalogue: Catalogue::new(&reader, &wording, &behaviour, lessons),
            behaviour,
            wording,
            reader,
        })
    }

    /// A behaviour's words as they are compared, and whether they leave something out.
    pub fn phrase(&self, words: &str) -> (Phrase, bool) {
        let wording = self.wording.read(&self.reader, &Folded::new(words));
        (wording.whole, wording.fault == Fault::Omission)
    }

    /// Fills in a row's typical violations and other behaviours.
    pub fn read(&self, row: &Row, findings: &mut Findings) {
        if row.violated == Some(false) {
            return;
        }
        let text = Text::new(&row.text);
        let whole = text.trimmed(Span::of(&row.text));
        let known = self.catalogue.known(text.folded(whole).as_str());
        if known.is_empty() || clauses(&row.text).len() > 1 {
            let work = [row.text.as_str(), row.heading().unwrap_or_default()].map(Folded::new);
            let work = work.iter().flat_map(|words| self.reader.ontology().vocabulary.find(words));
            self.read_text(&text, &work.map(|(_, term)| term).unique_by(|term| &term.iri).collect_vec(), findings);
        }
        findings.typical.extend(known.iter().map(|&typical| self.finding(typical, Some(whole), KNOWN)));
        findings.behaviours.retain(|_| known.is_empty());
        if let Some(codes) = row.attributes.get("code") {
            self.add_coded(codes, findings);
        }
        findings.typical.sort_by(|a, b| b.score.total_cmp(&a.score));
        findings.typical = findings.typical.drain(..).unique_by(|found| found.typical.clone()).collect();
        findings.typical.sort_by(|a, b| (a.span, &a.typical).cmp(&(b.span, &b.typical)));
        findings.behaviours = findings.behaviours.drain(..).unique_by(|found| found.key.clone()).collect();
    }

    /// `work` holds the terms of the text and of the job inspected.
    fn read_text(&self, text: &Text, work: &[&Term], findings: &mut Findings) {
        let statements = self.description.statements(&self.reader, &self.wording, text);
        for parts in &statements {
            let matches = self.matches(text, parts, work);
            let mut is_matched = vec![false; parts.len()];
            for (run, found) in &matches {
                let span = Span::new(parts[run.start].clause.start, parts[run.end - 1].clause.end);
                findings.typical.push(self.finding(found.typical, Some(span), found.score));
                is_matched[run.clone()].fill(true);
            }
            for (clause, mut own) in &parts.iter().zip(is_matched).chunk_by(|(part, _)| part.clause) {
                if own.all(|(_, is_matched)| !is_matched) && self.is_a_fault(&text.folded(clause), !matches.is_empty())
                {
                    self.add_behaviour(text, clause, findings);
                }
            }
        }
        if findings.typical.is_empty() && findings.behaviours.is_empty() {
            let mut clauses = statements.iter().flatten().map(|part| part.clause);
            if let Some(clause) = clauses.find(|&clause| self.may_be_a_fault(&text.folded(clause))) {
                self.add_behaviour(text, clause, findings);
            }
        }
    }

    /// The best matches of one statement that share no part, each with its run of parts.
    fn matches(&self, text: &Text, parts: &[Part], work: &[&Term]) -> Vec<(Range<usize>, Match)> {
        let runs = (0..parts.len()).cartesian_product(1..=MAX_RUN).map(|(start, length)| start..start + length);
        let candidates = runs.filter_map(|run| Some((run.clone(), self.nearest(text, parts.get(run)?, work)?)));
        let rank = |(run, found): &(Range<usize>, Match)| found.score * (1.0 + PER_PART * (run.len() - 1) as f32);
        let (mut is_taken, mut matches) = (vec![false; parts.len()], Vec::new());
        for (run, found) in candidates.sorted_by(|a, b| rank(b).total_cmp(&rank(a))) {
            let least = if matches.is_empty() { FIRST_MATCH } else { FURTHER_MATCH };
            if found.score >= least && !is_taken[run.clone()].contains(&true) {
                is_taken[run.clone()].fill(true);
                matches.push((run, found));
            }
        }
        matches
    }

    fn nearest(&self, text: &Text, run: &[Part], work: &[&Term]) -> Option<Match> {
        let shared = run[0].omission.map(|cue| text.words(cue)).unwrap_or_default();
        let clauses = run.chunk_by(|a, b| a.clause == b.clause);
        let words = clauses.map(|own| text.words(Span::new(own[0].span.start, own[own.len() - 1].span.end))).join(",");
        let wording = self.wording.read(&self.reader, &Folded::new(&(shared + &words)));
        self.catalogue.nearest(self.reader.ontology(), &wording, work)
    }

    /// Whether an unmatched clause has a sign of a fault. Beside a match, it must also say so of a term.
    fn is_a_fault(&self, clause: &Folded, is_beside_a_match: bool) -> bool {
        let faults_a_term = || self.reader.terms(clause).iter().any(|found| found.negation.is_some());
        self.wording.signs(&self.reader, clause).fault() != Fault::Unmarked && (!is_beside_a_match || faults_a_term())
    }

    /// Whether a clause says something of a thing that is neither a duty done (佩戴安全帽) nor a heading (消防检查).
    fn may_be_a_fault(&self, clause: &Folded) -> bool {
        let terms = self.reader.terms(clause);
        let named: usize = terms.iter().map(|found| clause.slice(found.span).chars().count()).sum();
        let says_more = clause.as_str().chars().count() >= named + 2;
        says_more && terms.iter().any(|found| !found.term.general) && !terms.iter().any(|found| found.term.is_verb)
    }

    fn add_behaviour(&self, text: &Text, clause: Span, findings: &mut Findings) {
        if self
            .catalogue
            .shows_compliance(self.reader.ontology(), &self.wording.read(&self.reader, &text.folded(clause)))
        {
            return;
        }
        let Some(found) = self.behaviour.behaviour(&self.reader, &self.wording, text, clause) else { return };
        match self.catalogue.known(&found.key).first() {
            Some(&typical) => findings.typical.push(self.finding(typical, Some(clause), KNOWN)),
            None => findings.behaviours.push(found),
        }
    }

    /// The inspector's code outranks a reading of the one finding that it stands beside.
    fn add_coded(&self, codes: &str, findings: &mut Findings) {
        let all = &self.reader.ontology().typical_violations;
        for code in codes.split(|c: char| c.is_whitespace() || ",，;；、/".contains(c)).map(fold) {
            let by_code = all.iter().position(|typical| fold(&typical.code) == code);
            let Some(at) = by_code.or_else(|| self.catalogue.known(&code).first().copied()) else { continue };
            if let Some(found) = findings.typical.iter_mut().find(|found| found.typical == all[at].iri) {
                found.score = 1.0;
                continue;
            }
            let span = match (&findings.typical[..], &findings.behaviours[..]) {
                ([only], _) if only.score <= NEARLY_KNOWN => findings.typical.pop().and_then(|found| found.span),
                ([], [_]) => findings.behaviours.pop().map(|found| found.span),
                _ => None,
            };
            findings.typical.push(self.finding(at, span, 1.0));
        }
    }

    fn finding(&self, at: usize, span: Option<Span>, score: f32) -> TypicalFinding {
        let typical = self.reader.ontology().typical_violations[at].iri.clone();
        TypicalFinding { typical, span, score, review: Review::Unreviewed }
    }
}
