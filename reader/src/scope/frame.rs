//! Cues that give a status to a stretch of their clause: 防止…, 存在…风险, …待定.

use std::ops::Range;

use itertools::Itertools;
use regex::Regex;
use tailboard_ontology::{Error, Phrasebook};
use tailboard_text::{Folded, Span, clauses};

use super::{Status, Target, choice};

/// Each role of frames, its status, and that status's name in a `scope-end` cue. Where frames overlap, the first holds.
const ROLES: [(&str, Status, &str); 7] = [
    ("scope-ruled-out", Status::Negated, "negated"),
    ("scope-called-off", Status::Negated, "negated"),
    ("scope-purpose", Status::Feared, "feared"),
    ("scope-risk", Status::Feared, "feared"),
    ("scope-doubt", Status::Doubtful, "doubtful"),
    ("scope-advice", Status::Advised, "advised"),
    ("scope-past", Status::Past, "past"),
];

/// How many characters a forward frame covers at most. The bound keeps unpunctuated text linear.
const FORWARD_REACH: usize = 50;
/// How many characters may stand between a backward cue and its word: 停电(待定).
const BACKWARD_GAP: usize = 2;

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
    Within,
}

const DIRECTIONS: [(&str, Direction); 3] =
    [("forward", Direction::Forward), ("backward", Direction::Backward), ("within", Direction::Within)];

struct FrameCue {
    words: Regex,
    status: Status,
    direction: Direction,
    /// What ends its frame before the clause does.
    end: Regex,
}

pub(super) struct FrameCues {
    cues: Vec<FrameCue>,
    /// Words that only look like a cue: the 应 of 感应电.
    false_cues: Regex,
    answered_no: Regex,
    answered_yes: Regex,
}

impl FrameCues {
    pub fn new(phrasebook: &Phrasebook) -> Result<Self, Error> {
        let mut cues = Vec::new();
        for (role, status, name) in ROLES {
            let ends =
                phrasebook.cues("scope-end").filter(|end| end.means.as_deref().is_none_or(|means| means == name));
            let ends: String = ends.map(|end| end.alternatives() + "|").collect();
            let end = phrasebook.regex(&(ends + "<<scope-contrast>>"))?;
            for cue in phrasebook.cues(role) {
                let direction = choice(cue, "tb:direction", cue.direction.as_deref().or(Some("forward")), &DIRECTIONS)?;
                cues.push(FrameCue {
                    words: phrasebook.regex(&cue.alternatives())?,
                    status,
                    direction,
                    end: end.clone(),
                });
            }
        }
        Ok(Self {
            cues,
            false_cues: phrasebook.regex("<<scope-no-frame>>")?,
            answered_no: phrasebook.regex(r"^<<scope-answered-no>>\W*$")?,
            answered_yes: phrasebook.regex(r"^<<scope-answered-yes>>\W*$")?,
        })
    }

    /// The status that frames give each target.
    pub fn statuses(&self, text: &Folded, targets: &[Target]) -> Vec<Status> {
        let words = text.as_str();
        let false_cues = self.false_cues.find_iter(words).map(|found| found.range()).collect_vec();
        let mut statuses = vec![Status::Asserted; targets.len()];
        let mut mark = |covered: Range<usize>, status| {
            statuses[covered].iter_mut().filter(|found| **found == Status::Asserted).for_each(|found| *found = status);
        };
        let clauses = clause_bytes(words);
        for (at, clause) in clauses.iter().enumerate() {
            let next = clauses.get(at + 1).filter(|_| words[clause.clone()].ends_with([',', ':']));
            // A form's field: 是否停电：否.
            let answer = next.filter(|_| words[clause.clone()].ends_with(':')).map_or("", |next| &words[next.clone()]);
            if self.answered_no.is_match(answer) {
                mark(overlapping(targets, text.span(clause.clone())), Status::Negated);
            } else if !self.answered_yes.is_match(answer) {
                let clause = Clause {
                    text,
                    words,
                    targets,
                    false_cues: &false_cues,
                    bytes: clause.clone(),
                    next: next.cloned(),
                };
                for cue in &self.cues {
                    clause.governed_by(cue).for_each(|covered| mark(covered, cue.status));
                }
            }
        }
        statuses
    }
}

/// One clause of a text, in bytes of its folded words.
struct Clause<'a> {
    text: &'a Folded,
    words: &'a str,
    targets: &'a [Target],
    false_cues: &'a [Range<usize>],
    bytes: Range<usize>,
    /// The next clause of the same sentence.
    next: Option<Range<usize>>,
}

impl Clause<'_> {
    /// The targets that each occurrence of a cue governs.
    fn governed_by(&self, cue: &FrameCue) -> impl Iterator<Item = Range<usize>> {
        let hits = cue.words.find_iter(&self.words[self.bytes.clone()]).filter(|hit| !hit.is_empty());
        hits.filter_map(move |hit| {
            let bytes = self.bytes.start + hit.start()..self.bytes.start + hit.end();
            if self.is_false(&bytes) {
                return None;
            }
            let span = self.text.span(bytes.clone());
            let touched = overlapping(self.targets, span);
            // A cue inside a term belongs to the term: 应力锥.
            if self.targets[touched.clone()].iter().any(|target| target.span.contains(span) && target.span != span) {
                return None;
            }
            match cue.direction {
                Direction::Forward => Some(overlapping(self.targets, self.forward_from(bytes.end, &cue.end)?)),
                Direction::Backward => self.word_before(touched.start, span).map(|at| at..at + 1),
                Direction::Within => Some(touched),
            }
        })
    }

    /// Whether a false cue runs past an end of this one. 感应 undoes 应, but 必要 does not undo 必要时.
    fn is_false(&self, cue: &Range<usize>) -> bool {
        let from = self.false_cues.partition_point(|other| other.end <= cue.start);
        let mut touching = self.false_cues[from..].iter().take_while(|other| other.start < cue.end);
        touching.any(|other| other.start < cue.start || cue.end < other.end)
    }

    /// The stretch after a cue. A cue that closes its clause speaks of the next one: 必要时，停电处理.
    fn forward_from(&self, start: usize, end: &Regex) -> Option<Span> {
        let has_words = self.words[start..self.bytes.end].contains(char::is_alphanumeric);
        let bytes = if has_words { start..self.bytes.end } else { self.next.clone()? };
        let rest = &self.words[bytes.clone()];
        let rest = &rest[..rest.char_indices().nth(FORWARD_REACH).map_or(rest.len(), |(at, _)| at)];
        let length = end.find_iter(rest).map(|found| found.start()).find(|&at| at > 0).unwrap_or(rest.len());
        Some(self.text.span(bytes.start..bytes.start + length))
    }

    /// The target before position `next`, if it is in this clause and close to the cue.
    fn word_before(&self, next: usize, cue: Span) -> Option<usize> {
        let clause = self.text.span(self.bytes.clone());
        next.checked_sub(1).filter(|&at| {
            let word = self.targets[at].span;
            clause.contains(word) && self.text.slice(Span::new(word.end, cue.start)).chars().nth(BACKWARD_GAP).is_none()
        })
    }
}

/// The positions of the targets that overlap a span.
fn overlapping(targets: &[Target], span: Span) -> Range<usize> {
    let end = targets.partition_point(|target| target.span.start < span.end);
    targets[..end].partition_point(|target| target.span.end <= span.start)..end
}

fn clause_bytes(words: &str) -> Vec<Range<usize>> {
    let bytes = words.char_indices().map(|(at, _)| at).chain([words.len()]).collect_vec();
    clauses(words).into_iter().map(|clause| bytes[clause.start]..bytes[clause.end]).collect()
}
