//! Naming a finding that no typical violation covers, so that findings which say the same are counted as one.

use itertools::Itertools;
use regex::Regex;
use tailboard_ontology::{Error, Kind, Phrasebook};
use tailboard_reader::{Reader, TermMention};
use tailboard_text::{Folded, Span};

use super::description::Text;
use super::wording::{OMISSION, WordingCues, replaced};
use crate::extract::BehaviourFinding;

/// Shorter findings say nothing, and longer ones are narratives, which never recur.
const LENGTHS: std::ops::RangeInclusive<usize> = 3..=80;

pub(super) struct BehaviourCues {
    lead_in: Regex,
    /// Words, and the one spelling that stands for them.
    spellings: Vec<(Regex, String)>,
}

impl BehaviourCues {
    pub fn new(phrasebook: &Phrasebook) -> Result<Self, Error> {
        let mut spellings = Vec::new();
        for cue in phrasebook.cues("violation-same") {
            spellings.push((phrasebook.regex(&cue.alternatives())?, cue.means.clone().unwrap_or_default()));
        }
        Ok(Self { lead_in: phrasebook.regex("^<<violation-lead-in>>+")?, spellings })
    }

    pub fn behaviour(
        &self,
        reader: &Reader,
        cues: &WordingCues,
        text: &Text,
        clause: Span,
    ) -> Option<BehaviourFinding> {
        let words = Span::new(clause.start + self.start(reader, cues, &text.folded(clause)), clause.end);
        let key = || self.key(reader, cues, &text.folded(words));
        LENGTHS.contains(&words.len()).then(|| BehaviourFinding { key: key(), words, span: clause })
    }

    /// Where a clause has done with who, where and how many: at the 应急灯 of 二楼有个别应急灯不亮.
    fn start(&self, reader: &Reader, cues: &WordingCues, clause: &Folded) -> usize {
        let terms = reader.terms(clause);
        let first = terms.iter().find(|found| !matches!(found.term.kind, Kind::Place | Kind::Role));
        let sign = cues.signs(reader, clause).start();
        let subject = first.filter(|found| !found.term.is_verb && sign.is_some_and(|sign| found.span.end <= sign));
        let lead_in = self.lead_in.find(clause.as_str()).filter(|found| !found.is_empty());
        let after_lead_in = lead_in.map(|found| clause.span(found.range()).end);
        let cuts_a_term = |at: &usize| terms.iter().any(|found| found.span.start < *at && *at < found.span.end);
        subject.map(|found| found.span.start).or(after_lead_in.filter(|at| !cuts_a_term(at))).unwrap_or(0)
    }

    /// The words in preferred terms. A step and its object come in one order: 灭火器没有点检 is 未检查灭火器.
    pub fn key(&self, reader: &Reader, cues: &WordingCues, words: &Folded) -> String {
        let (terms, omissions) = (reader.terms(words), cues.signs(reader, words).omissions);
        let known = terms.iter().map(|found| found.span).chain(omissions.iter().copied());
        let rest = replaced(words, known.map(|span| (span, "")));
        let named = terms.iter().filter(|found| !cues.is_filler(words, found));
        let (steps, things): (Vec<_>, Vec<_>) = named.partition(|found| found.term.is_verb);
        if steps.len() == 1 && omissions.len() <= 1 && cues.filler.replace_all(&rest, "").is_empty() {
            let names = steps.into_iter().chain(things).map(|found| name(words, found));
            return omissions.iter().map(|_| OMISSION).chain(names).join("");
        }
        let key = replaced(words, terms.iter().map(|found| (found.span, name(words, found))));
        self.spellings
            .iter()
            .fold(key, |key, (words, same)| words.replace_all(&key, regex::NoExpand(same)).into_owned())
    }
}

/// A term's preferred Chinese name. A general term's synonyms are too far apart to stand for each other.
fn name<'a>(text: &'a Folded, found: &TermMention<'a>) -> &'a str {
    let words = text.slice(found.span);
    if found.term.general || words.is_ascii() && words.len() > 3 { words } else { &found.term.label.zh }
}
