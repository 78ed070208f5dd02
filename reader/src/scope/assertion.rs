//! Which parts of a sentence say what happened, and which only advise, quote a rule or rule something out.

use std::ops::Range;

use regex::Regex;
use tailboard_ontology::{Error, Phrasebook};
use tailboard_text::{Span, clauses, fold_char, sentences};

use super::{Scope, blank};

/// How many characters before a phrase can deny it. The bound keeps unpunctuated text linear.
const DENIAL_REACH: usize = 80;
/// A stretch with fewer letters, left between muted ones, says nothing.
const MIN_LETTERS: usize = 3;

/// One pattern for each role; the phrasebook's notes say what they are.
pub(super) struct AssertionCues {
    false_cues: Regex,
    advice: Regex,
    purpose: Regex,
    ruled_out: Regex,
    overlooked: Regex,
    nothing_wrong: Regex,
    retracted: Regex,
    failing: Regex,
    rule_condition: Regex,
    contrast: Regex,
    fact: Regex,
    lead_in: Regex,
    quoted_rule: Regex,
    rule_follows: Regex,
    denial: Regex,
}

impl AssertionCues {
    pub fn new(phrasebook: &Phrasebook) -> Result<Self, Error> {
        let role = |name: &str| phrasebook.regex(&format!("<<scope-{name}>>"));
        Ok(Self {
            false_cues: role("no-frame")?,
            advice: role("advice")?,
            purpose: role("purpose")?,
            ruled_out: role("ruled-out")?,
            overlooked: role("overlooked")?,
            nothing_wrong: role("nothing-wrong")?,
            retracted: role("retracted")?,
            failing: role("failing")?,
            rule_condition: role("rule-condition")?,
            contrast: role("contrast")?,
            fact: role("fact")?,
            lead_in: role("lead-in")?,
            quoted_rule: role("quoted-rule")?,
            rule_follows: role("rule-follows")?,
            denial: role("denial")?,
        })
    }

    /// The characters of a sentence that advise, state a purpose or rule something out.
    fn unasserted(&self, sentence: &[char]) -> Vec<Range<usize>> {
        let mut muted = Vec::new();
        let (mut advising, mut lead_in) = (false, None);
        for Span { start, end } in clauses(&String::from_iter(sentence)) {
            let clause = String::from_iter(&sentence[start..end]);
            let announces_rule = self.rule_follows.is_match(&clause) && !self.failing.is_match(&clause);
            let advice_goes_on = advising && !self.contrast.is_match(&clause) && !self.fact.is_match(&clause);
            advising = announces_rule || self.free_cue(&self.advice, &clause).is_some() || advice_goes_on;
            if advising || self.rules_out(&clause) {
                muted.push(lead_in.unwrap_or(start)..end);
            } else if let Some(at) = self.free_cue(&self.purpose, &clause) {
                muted.push(start + clause[..at].chars().count()..end);
            }
            lead_in = self.lead_in.is_match(&clause).then(|| lead_in.unwrap_or(start));
        }
        muted
    }

    /// The byte of a clause's first cue, unless that is part of a fault, as in 未采取防止…的措施 and 应办票而未办.
    fn free_cue(&self, cues: &Regex, clause: &str) -> Option<usize> {
        let found = cues.find(clause)?;
        let follows_failing = self.failing.is_match(&clause[..found.start()]) && !self.rule_condition.is_match(clause);
        (!follows_failing && !self.contrast.is_match(&clause[found.end()..])).then_some(found.start())
    }

    fn rules_out(&self, clause: &str) -> bool {
        self.ruled_out.find(clause).is_some_and(|found| {
            let is_overlooked = self.overlooked.is_match(clause) && !self.nothing_wrong.is_match(clause);
            !is_overlooked && !self.contrast.is_match(&clause[found.end()..])
        })
    }

    /// Whether the last of these cues in `words` still holds at their end.
    fn holds_at_end(&self, cues: &Regex, words: &str) -> bool {
        cues.find_iter(words).last().is_some_and(|found| !self.contrast.is_match(&words[found.end()..]))
    }
}

impl Scope {
    /// The stretches of a text that say what happened. Advice, purposes, quoted rules and what was ruled out lie outside them.
    pub fn asserted(&self, text: &str) -> Vec<Span> {
        let chars: Vec<char> = text.chars().map(fold_char).collect();
        let (mut passage, mut asserted) = (self.passage(), Vec::new());
        for Span { start, end } in sentences(text) {
            let opens_line = chars[..start].iter().rev().take_while(|c| c.is_whitespace()).any(|&c| c == '\n');
            asserted.extend(passage.asserted(&chars[start..end], opens_line).iter().map(|part| part.shifted(start)));
        }
        asserted
    }

    /// [`Self::asserted`] for a caller that cuts the sentences itself.
    pub fn passage(&self) -> Passage<'_> {
        Passage { scope: self, in_quoted_rule: false }
    }

    /// Whether the folded words before a phrase, in its clause, keep it from stating a fact: 未采取防止 before 误入带电间隔.
    pub fn denies(&self, before: &str) -> bool {
        let before = &before[before.char_indices().nth_back(DENIAL_REACH).map_or(0, |(at, _)| at)..];
        let clause = blank(&self.assertion.false_cues, before.rsplit([',', ':']).next().unwrap_or_default());
        let cues = &self.assertion;
        cues.denial.is_match(&clause)
            || [&cues.purpose, &cues.advice, &cues.ruled_out].iter().any(|frame| cues.holds_at_end(frame, &clause))
    }
}

/// Sentences being read in order, since a quoted rule may run on from one into the next.
pub struct Passage<'a> {
    scope: &'a Scope,
    in_quoted_rule: bool,
}

impl Passage<'_> {
    /// The stretches of the next sentence that assert something. Its characters have been through `fold_char`.
    pub fn asserted(&mut self, sentence: &[char], opens_line: bool) -> Vec<Span> {
        let cues = &self.scope.assertion;
        let mut muted = vec![false; sentence.len()];
        self.in_quoted_rule &= !opens_line;
        if self.in_quoted_rule {
            let close = sentence.iter().position(|&c| c == '"');
            self.in_quoted_rule = close.is_none();
            muted[..close.map_or(sentence.len(), |at| at + 1)].fill(true);
        }
        let open = String::from_iter(sentence.iter().zip(&muted).map(|(&c, &muted)| if muted { ' ' } else { c }));
        let text = blank(&cues.false_cues, &open);
        if cues.retracted.is_match(&text) {
            return Vec::new();
        }
        let mut chars: Vec<char> = text.chars().collect();
        let (mut byte, mut end) = (0, 0);
        for rule in cues.quoted_rule.find_iter(&text) {
            let start = end + text[byte..rule.start()].chars().count();
            (byte, end) = (rule.end(), start + rule.as_str().chars().count());
            muted[start..end].fill(true);
            chars[start..end].fill(' ');
            self.in_quoted_rule = rule.as_str().matches('"').count() % 2 == 1;
        }
        for range in cues.unasserted(&chars) {
            muted[range].fill(true);
        }
        unmuted(sentence, &muted)
    }
}

/// The stretches between muted characters, less any that hold no word.
fn unmuted(sentence: &[char], muted: &[bool]) -> Vec<Span> {
    let mut start = 0;
    let mut spans = Vec::new();
    for run in muted.chunk_by(|a, b| a == b) {
        let part = &sentence[start..start + run.len()];
        let letters = part.iter().filter(|c| c.is_alphabetic()).count();
        if !run[0] && (letters >= MIN_LETTERS || run.len() == sentence.len()) {
            let leading = part.iter().take_while(|c| c.is_whitespace() || ",、".contains(**c)).count();
            let trailing = part.iter().rev().take_while(|c| c.is_whitespace()).count();
            spans.push(Span::new(start + leading, start + run.len() - trailing));
        }
        start += run.len();
    }
    spans
}
