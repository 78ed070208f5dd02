//! Matching a violation's description to the ontology's typical violations, and naming the behaviours that match none.

mod clause;
mod fault;
mod pattern;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;
use tailboard_ontology::{Kind, Term, TypicalViolation};
use tailboard_reader::{Polarity, Reader, TermMention};
use tailboard_text::{Dictionary, Folded, Span, fold, sentences};

use self::clause::Clause;
use self::fault::{Fault, Form};
use self::pattern::{Pattern, duties, object_of};
use super::{BehaviourFinding, Findings, TypicalFinding};
use crate::records::{Review, Row};
use crate::{Reading, Result};

/// Scores say which kind of evidence made a match. They are not probabilities.
mod score {
    pub const CODE: f32 = 1.0;
    pub const WORDING: f32 = 0.95;
    pub const ACTION_AND_OBJECT: f32 = 0.85;
    pub const ONE_OF_THEM: f32 = 0.7;
    pub const SAME_WORDS: f32 = 0.6;
}

/// Longer findings are narratives, which never recur.
const MAX_BEHAVIOUR_CHARS: usize = 80;

/// The typical violations of one ontology, ready for matching.
pub(crate) struct TypicalMatcher {
    reader: Arc<Reader>,
    wordings: Dictionary<usize>,
    patterns: Vec<Pattern>,
}

/// A typical violation that some words could be a case of.
struct Candidate {
    typical: usize,
    anchor: Span,
    /// How many characters of the text it accounts for.
    covered: usize,
    score: f32,
    /// Steps from the text's object up to the typical violation's.
    distance: usize,
    concerns_the_work: bool,
}

impl TypicalMatcher {
    pub fn of(reading: &Reading) -> Result<Arc<Self>> {
        reading.cached_for_ontology("", || Self::new(Arc::clone(&reading.reader)))
    }

    fn new(reader: Arc<Reader>) -> Result<Self> {
        let all = &reader.ontology().typical_violations;
        let wordings = all.iter().enumerate().flat_map(|(at, typical)| wordings(typical).map(move |text| (text, at)));
        let wordings = Dictionary::new(wordings).map_err(tailboard_ontology::Error::from)?;
        let patterns = all.iter().map(|typical| Pattern::learn(&reader, typical)).collect();
        Ok(Self { reader, wordings, patterns })
    }

    /// Fills in a row's typical violations and other behaviours, from the terms of its text and of the job inspected.
    pub fn read(
        &self,
        row: &Row,
        findings: &mut Findings,
        folded: &Folded,
        in_text: &[TermMention<'_>],
        in_work: &[TermMention<'_>],
    ) {
        if row.violated == Some(false) {
            return;
        }
        let work: Vec<&Term> = in_text.iter().chain(in_work).map(|found| found.term).collect();
        let count = |findings: &Findings| findings.typical.len() + findings.behaviours.len();
        let sentences = sentences(&row.text)
            .into_iter()
            .map(|span| Clause::all(&self.reader.scope, &row.text, folded, in_text, span))
            .collect_vec();
        for clauses in &sentences {
            let before = count(findings);
            clauses.iter().for_each(|clause| self.read_clause(clause, &work, findings));
            if count(findings) == before
                && let Some(clause) = clauses.iter().find(|clause| self.names_a_fault(clause))
            {
                self.add_plain(clause, findings);
            }
        }
        if count(findings) == 0
            && let Some(clause) = sentences.iter().flatten().find(|clause| self.may_be_a_fault(clause))
        {
            self.add_plain(clause, findings);
        }
        if let Some(codes) = row.attributes.get("code") {
            self.add_coded(codes, findings);
        }
        findings.typical.sort_by(|a, b| b.score.total_cmp(&a.score));
        findings.typical = findings.typical.drain(..).unique_by(|found| found.typical.clone()).collect();
        findings.typical.sort_by(|a, b| (a.span, &a.typical).cmp(&(b.span, &b.typical)));
        findings.behaviours = findings.behaviours.drain(..).unique_by(|found| found.key.clone()).collect();
    }

    fn read_clause(&self, clause: &Clause<'_>, work: &[&Term], findings: &mut Findings) {
        let faults = clause.faults();
        let mut candidates = self.literal(clause, &faults);
        for (fault, (at, pattern)) in faults.iter().cartesian_product(self.patterns.iter().enumerate()) {
            candidates.extend(pattern.fit(self.reader.ontology(), at, clause, fault, work));
        }
        candidates.sort_by_key(|c| (Reverse(c.covered), c.score < score::WORDING, c.distance, !c.concerns_the_work));
        let mut taken: Vec<Span> = Vec::new();
        for candidate in candidates {
            if !taken.iter().any(|span| span.overlaps(candidate.anchor)) {
                taken.push(candidate.anchor);
                findings.typical.push(self.finding(candidate.typical, Some(clause.span), candidate.score));
            }
        }
        // Not to do a forbidden thing is no fault: 未堵塞通道.
        let complies =
            |fault: &Fault<'_>| fault.polarity() == Some(Polarity::Omitted) && self.is_fault_in_itself(fault);
        if taken.is_empty() && !faults.iter().any(complies) {
            let fits = self
                .patterns
                .iter()
                .enumerate()
                .filter_map(|(at, pattern)| Some((pattern.loose_fit(clause)?, Reverse(at))));
            if let Some((_, Reverse(at))) = fits.max() {
                return findings.typical.push(self.finding(at, Some(clause.span), score::SAME_WORDS));
            }
        }
        let is_taken = |fault: &Fault<'_>| taken.iter().any(|span| span.overlaps(fault.anchor()));
        let spent = faults.iter().filter(|fault| is_taken(fault)).map(|fault| fault.negation).collect_vec();
        for fault in faults.iter().filter(|fault| fault.negation.is_some() && !is_taken(fault) && !complies(fault)) {
            let is_new = !spent.contains(&fault.negation) || clause.is_listed(fault.anchor().start);
            match clause.phrase(fault) {
                Some(phrase) if is_new => self.add_behaviour(clause, clause.phrase_key(fault), phrase, findings),
                None if taken.is_empty() => self.add_behaviour(clause, clause.key(), clause.core(), findings),
                _ => {}
            }
        }
    }

    /// The wordings that stand in a clause as they are, unless a cue ahead of them denies them: 无酒后作业.
    fn literal(&self, clause: &Clause<'_>, faults: &[Fault<'_>]) -> Vec<Candidate> {
        let candidate = |(span, typical): (Span, usize)| {
            let cuts_a_term = clause.terms.iter().any(|found| found.span.start < span.end && span.end < found.span.end);
            let denies = |fault: &Fault<'_>| {
                let from_outside =
                    fault.negation.is_some_and(|n| n.polarity == Polarity::Omitted && n.cue.end <= span.start);
                from_outside && span.contains(fault.anchor()) && self.is_fault_in_itself(fault)
            };
            let lead_in = clause.words(clause.finding.start, span.start);
            let denied =
                ["无", "未", "没有", "不"].iter().any(|cue| lead_in.ends_with(cue)) || faults.iter().any(denies);
            let (covered, score) = (span.len(), score::WORDING);
            (!cuts_a_term && !denied).then_some(Candidate {
                typical,
                anchor: span,
                covered,
                score,
                distance: 0,
                concerns_the_work: true,
            })
        };
        let hits = self.wordings.find(&Folded::new(clause.finding.slice(clause.text)));
        hits.iter().map(|hit| (hit.span.shifted(clause.finding.start), *hit.value)).filter_map(candidate).collect()
    }

    /// Whether a clause in which no cue governs a term has a word of fault all the same: 电线裸露, 划线不明显.
    fn names_a_fault(&self, clause: &Clause<'_>) -> bool {
        static FAULT_WORD: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"[未没不无缺漏错误坏乱堵挡破松]|阻塞|占用|裸露|外露|杂物|掉落|故障|模糊|违规|违章|擅自|私自|随意|过期|\b(?:no|not|without|missing)\b",
            )
        });
        let is_denied = clause.faults().iter().any(|fault| fault.negation.is_some());
        let named: usize = clause.terms.iter().filter(|found| !found.term.is_verb).map(|found| found.span.len()).sum();
        let has_subject = clause.core().len() >= 3 && (clause.core().len() > named || clause.terms.len() > 1);
        !is_denied && has_subject && FAULT_WORD.is_match(clause.folded.slice(clause.finding))
    }

    /// Whether a clause says something of a term that is neither a duty done (佩戴安全帽) nor a heading (消防检查).
    fn may_be_a_fault(&self, clause: &Clause<'_>) -> bool {
        let fulfils = |fault: &Fault<'_>| {
            let Form::Step(verb) = fault.form else { return true };
            let is_met = |duty: &TypicalViolation| {
                duty.objects.is_empty() || object_of(&self.reader.ontology().vocabulary, duty, fault).is_some()
            };
            fault.negation.is_some()
                || verb.span.end == clause.finding.end
                || duties(self.reader.ontology(), verb.term).any(is_met)
        };
        let named: usize = clause.terms.iter().filter(|found| !found.term.is_verb).map(|found| found.span.len()).sum();
        let is_routine = ["已", "定期", "建立"].iter().any(|word| clause.folded.slice(clause.span).starts_with(word));
        let says_something = clause.terms.iter().any(|found| !found.term.general) && clause.finding.len() >= named + 2;
        says_something && clause.finding == clause.span && !is_routine && !clause.faults().iter().any(fulfils)
    }

    fn add_plain(&self, clause: &Clause<'_>, findings: &mut Findings) {
        let faults = clause.faults();
        // In 货物堵塞 the goods are not what is blocked.
        let is_no_means = |thing: &TermMention<'_>| thing.term.kind != Kind::Tool;
        let mut deeds =
            faults.iter().filter(|fault| self.is_fault_in_itself(fault) && fault.object().is_some_and(is_no_means));
        match deeds.find_map(|deed| Some((clause.phrase_key(deed), clause.phrase(deed)?))) {
            Some((key, phrase)) => self.add_behaviour(clause, key, phrase, findings),
            None => self.add_behaviour(clause, clause.key(), clause.core(), findings),
        }
    }

    fn add_behaviour(&self, clause: &Clause<'_>, key: String, words: Span, findings: &mut Findings) {
        match self.wordings.get(&key) {
            Some(&typical) => findings.typical.push(self.finding(typical, Some(clause.span), score::ACTION_AND_OBJECT)),
            None if (2..=MAX_BEHAVIOUR_CHARS).contains(&words.len()) => {
                findings.behaviours.push(BehaviourFinding { key, words, span: clause.span });
            }
            None => {}
        }
    }

    /// The inspector's code outranks a reading of the one finding that it stands beside.
    fn add_coded(&self, codes: &str, findings: &mut Findings) {
        let all = &self.reader.ontology().typical_violations;
        for code in codes.split(|c: char| c.is_whitespace() || ",，;；、/".contains(c)) {
            let by_code = all.iter().position(|typical| fold(&typical.code) == fold(code));
            let Some(at) = by_code.or_else(|| self.wordings.get(code).copied()) else { continue };
            if let Some(found) = findings.typical.iter_mut().find(|found| found.typical == all[at].iri) {
                found.score = score::CODE;
                continue;
            }
            let span = match (&findings.typical[..], &findings.behaviours[..]) {
                ([only], _) if only.score < score::WORDING => findings.typical.pop().and_then(|found| found.span),
                ([], [_]) => findings.behaviours.pop().map(|found| found.span),
                _ => None,
            };
            findings.typical.push(self.finding(at, span, score::CODE));
        }
    }

    fn finding(&self, at: usize, span: Option<Span>, score: f32) -> TypicalFinding {
        TypicalFinding {
            typical: self.reader.ontology().typical_violations[at].iri.clone(),
            span,
            score,
            review: Review::Unreviewed,
        }
    }

    /// Whether the fault's verb is one that no duty calls for and some violation consists in: 堵塞, 吸烟.
    fn is_fault_in_itself(&self, fault: &Fault<'_>) -> bool {
        let Form::Step(verb) = fault.form else { return false };
        let mut deeds = self.reader.ontology().typical_violations.iter().filter(|typical| typical.polarity.is_none());
        duties(self.reader.ontology(), verb.term).next().is_none()
            && deeds.any(|deed| deed.actions.contains(&verb.term.iri))
    }
}

fn wordings(typical: &TypicalViolation) -> impl Iterator<Item = &str> {
    typical.label.both().into_iter().chain(typical.wordings.iter().map(String::as_str))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}
