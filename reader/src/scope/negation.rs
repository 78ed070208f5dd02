//! Which words a cue such as 未 or 不规范 governs.

use regex::Regex;
use serde::{Deserialize, Serialize};
use tailboard_ontology::{Error, Phrasebook};
use tailboard_text::{Dictionary, Folded, Span};

use super::{Polarity, Target, blank, choice};

/// A cue and its meaning.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Negation {
    pub cue: Span,
    pub polarity: Polarity,
}

/// How a cue finds its word.
#[derive(Clone, Copy)]
pub(super) enum Grammar {
    /// It governs the next verb or, failing one, the nearest thing.
    Adverb,
    /// It governs the next word of any sort: 无工作票.
    Absence,
    /// It governs the word that it touches: 漏拆, 接错.
    Affix,
    /// It governs the word before it, or else the one after: 佩戴不规范, 破损的绝缘手套.
    State,
}

const ROLES: [(&str, Grammar); 4] = [
    ("scope-adverb", Grammar::Adverb),
    ("scope-absence", Grammar::Absence),
    ("scope-affix", Grammar::Affix),
    ("scope-state", Grammar::State),
];
const POLARITIES: [(&str, Polarity); 3] =
    [("omitted", Polarity::Omitted), ("wrong", Polarity::Wrong), ("forbidden", Polarity::Forbidden)];

pub(super) struct NegationCues {
    /// `None` for an ordinary word that merely holds a cue: 漏电.
    cues: Dictionary<Option<(Grammar, Polarity)>>,
    barrier: Regex,
    false_barrier: Regex,
    preposition: Regex,
    list_joint: Regex,
}

impl NegationCues {
    pub fn new(phrasebook: &Phrasebook) -> Result<Self, Error> {
        let mut cues: Vec<_> = phrasebook.words("scope-no-negation").map(|word| (word, None)).collect();
        for (role, grammar) in ROLES {
            for cue in phrasebook.cues(role) {
                let polarity = choice(cue, "tb:means", cue.means.as_deref(), &POLARITIES)?;
                cues.extend(cue.words.iter().map(|word| (word.as_str(), Some((grammar, polarity)))));
            }
        }
        Ok(Self {
            cues: Dictionary::new(cues)?,
            barrier: phrasebook.regex("<<scope-barrier>>")?,
            false_barrier: phrasebook.regex("<<scope-no-barrier>>")?,
            preposition: phrasebook.regex("<<scope-preposition>>")?,
            list_joint: phrasebook.regex("^<<scope-list-joint>>$")?,
        })
    }

    pub fn cues(&self, text: &Folded) -> impl Iterator<Item = (Grammar, Negation)> {
        let hits = self.cues.find(text).into_iter();
        hits.filter_map(|hit| hit.value.map(|(grammar, polarity)| (grammar, Negation { cue: hit.span, polarity })))
    }

    pub fn negations(&self, text: &Folded, targets: &[Target]) -> Vec<Option<Negation>> {
        let mut found = vec![None; targets.len()];
        for (grammar, negation) in self.cues(text) {
            let next = targets.partition_point(|target| target.span.start < negation.cue.end);
            // A cue inside a term belongs to the term: 不停电.
            if targets[..next].iter().rev().take(4).any(|target| target.span.overlaps(negation.cue)) {
                continue;
            }
            let around = Surroundings { cues: self, text, targets, cue: negation.cue, next };
            let mut governed = around.governed(grammar);
            while let Some(at) = governed {
                found[at].get_or_insert(negation);
                governed = around.listed_after(at).filter(|_| at >= next);
            }
        }
        found
    }

    fn is_barrier(&self, gap: &str) -> bool {
        self.barrier.is_match(&blank(&self.false_barrier, gap))
    }
}

/// The targets around one cue.
struct Surroundings<'a> {
    cues: &'a NegationCues,
    text: &'a Folded,
    targets: &'a [Target],
    cue: Span,
    /// The first target after the cue.
    next: usize,
}

impl Surroundings<'_> {
    /// In bytes: twelve Chinese characters, or about six English words.
    const REACH: usize = 36;

    fn governed(&self, grammar: Grammar) -> Option<usize> {
        let first = self.following().next();
        let is_thing = |at: &usize| !self.targets[*at].is_verb;
        match grammar {
            Grammar::Adverb => {
                let verb = self.following().find(|at| !is_thing(at) && !self.is_main_verb(*at));
                verb.or_else(|| self.following().find(is_thing)).or_else(|| self.preceding(2).filter(is_thing))
            }
            Grammar::Absence => first.filter(|&at| self.gap(at).chars().count() <= 4),
            Grammar::Affix => first.filter(|&at| self.gap(at).is_empty()).or_else(|| self.preceding(0)),
            Grammar::State => {
                let qualified = first.filter(|&at| matches!(self.gap(at), "的" | " "));
                qualified.or_else(|| self.preceding(6)).or(first)
            }
        }
    }

    fn between(&self, start: usize, end: usize) -> &str {
        self.text.slice(Span::new(start, end))
    }

    fn gap(&self, at: usize) -> &str {
        self.between(self.cue.end, self.targets[at].span.start)
    }

    /// The words just ahead of a target, back to the cue or the target before it.
    fn lead_in(&self, at: usize) -> &str {
        let start = if at == self.next { self.cue.end } else { self.targets[at - 1].span.end };
        self.between(start, self.targets[at].span.start)
    }

    fn following(&self) -> impl Iterator<Item = usize> {
        (self.next..self.targets.len())
            .take_while(|&at| self.gap(at).len() <= Self::REACH && !self.cues.is_barrier(self.lead_in(at)))
    }

    /// In 未穿戴绝缘手套验电 with 穿戴 unknown, the cue is spent before 验电; in 未对设备验电 it is not.
    fn is_main_verb(&self, at: usize) -> bool {
        at > self.next && !self.cues.preposition.is_match(self.between(self.cue.start, self.targets[at].span.start))
    }

    /// The target before the cue, if at most `slack` characters lie between.
    fn preceding(&self, slack: usize) -> Option<usize> {
        self.next.checked_sub(1).filter(|&at| {
            let gap = self.between(self.targets[at].span.end, self.cue.start);
            gap.chars().nth(slack).is_none() && !self.cues.is_barrier(gap)
        })
    }

    /// The next item of a list, which shares the cue: 未验电、接地.
    fn listed_after(&self, at: usize) -> Option<usize> {
        let (this, next) = (self.targets[at], self.targets.get(at + 1)?);
        let joint = self.between(this.span.end, next.span.start).trim();
        (this.is_verb == next.is_verb && self.cues.list_joint.is_match(joint)).then_some(at + 1)
    }
}
