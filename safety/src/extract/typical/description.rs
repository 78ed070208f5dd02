//! A description cut into the clauses that report something found, without those that advise, ask or say all is well.

use itertools::Itertools;
use regex::Regex;
use tailboard_ontology::{Error, Phrasebook};
use tailboard_reader::{Reader, Status};
use tailboard_text::{Folded, Span, clauses};

use super::wording::{Fault, WordingCues};

/// Longer clauses are narratives. Only their opening is read, which keeps unpunctuated text quick.
const MAX_CLAUSE_CHARS: usize = 200;

/// A stretch of a clause that could be a behaviour by itself: the 标示牌 of 未装设遮栏和标示牌.
pub(super) struct Part {
    pub span: Span,
    /// Without list mark, remedy and closing punctuation.
    pub clause: Span,
    /// The cue of an earlier part, which this one shares as it has no sign of its own.
    pub omission: Option<Span>,
}

pub(super) struct DescriptionCues {
    list_mark: Regex,
    list_number: Regex,
    /// Its first group is a joint; the rest only holds one.
    joint: Regex,
    remedy: Regex,
    no_fault: Regex,
    praise: Regex,
}

impl DescriptionCues {
    pub fn new(phrasebook: &Phrasebook) -> Result<Self, Error> {
        Ok(Self {
            list_mark: phrasebook.regex("<<violation-list-mark>>")?,
            list_number: phrasebook.regex("<<violation-list-number>>")?,
            joint: phrasebook.regex("<<violation-no-joint>>|(<<violation-joint>>)")?,
            remedy: phrasebook.regex("<<violation-remedy>>")?,
            no_fault: phrasebook.regex("<<violation-no-fault>>")?,
            praise: phrasebook.regex("<<violation-praise>>")?,
        })
    }

    /// The parts of each statement of a text: an asserted stretch of a sentence, or one item of a list in it.
    pub fn statements(&self, reader: &Reader, wording: &WordingCues, text: &Text) -> Vec<Vec<Part>> {
        let items = reader.scope.asserted(text.original).into_iter().flat_map(|stretch| self.items(text, stretch));
        let parts = |item: Span| {
            let clauses = clauses(&text.words(item)).into_iter().map(|clause| clause.shifted(item.start));
            let findings = clauses.filter_map(|clause| self.finding(reader, wording, text, clause));
            findings.flat_map(|clause| self.parts(reader, wording, text, clause)).collect()
        };
        items.map(parts).collect()
    }

    /// A stretch cut at its list marks, without them.
    fn items(&self, text: &Text, stretch: Span) -> Vec<Span> {
        let words = text.folded(stretch);
        let number = words.as_str().find('.').filter(|_| self.list_number.is_match(words.as_str()));
        let marks = self.list_mark.find_iter(words.as_str()).map(|found| found.range());
        let marks = number.map(|dot| 0..dot + 1).into_iter().chain(marks).filter(|bytes| !bytes.is_empty());
        between(stretch, marks.map(|bytes| words.span(bytes).shifted(stretch.start)))
    }

    /// The words of a clause that report a finding, if any do.
    fn finding(&self, reader: &Reader, wording: &WordingCues, text: &Text, clause: Span) -> Option<Span> {
        let clause = text.trimmed(Span::new(clause.start, clause.end.min(clause.start + MAX_CLAUSE_CHARS)));
        let whole = text.folded(clause);
        let remedy = self.remedy.find(whole.as_str()).filter(|found| !found.is_empty());
        let end = remedy.map_or(clause.end, |found| clause.start + whole.span(found.range()).start);
        let clause = text.trimmed(Span::new(clause.start, end));
        let words = text.folded(clause);
        let is_praise =
            || self.praise.is_match(words.as_str()) && wording.signs(reader, &words).fault() == Fault::Unmarked;
        let is_clear = || reader.scope.is_all_clear(words.as_str()) || self.no_fault.is_match(words.as_str());
        (!clause.is_empty() && !is_clear() && !is_praise() && !is_of_another_time(reader, &words)).then_some(clause)
    }

    fn parts(&self, reader: &Reader, wording: &WordingCues, text: &Text, clause: Span) -> Vec<Part> {
        let words = text.folded(clause);
        let joints = self.joint.captures_iter(words.as_str()).filter_map(|found| found.get(1));
        let joints =
            joints.filter(|joint| !joint.is_empty()).map(|joint| words.span(joint.range()).shifted(clause.start));
        let (mut parts, mut last_omission) = (Vec::new(), None);
        for span in between(clause, joints) {
            let signs = wording.signs(reader, &text.folded(span));
            parts.push(Part { span, clause, omission: last_omission.filter(|_| signs.fault() == Fault::Unmarked) });
            last_omission = signs.omissions.last().map(|cue| cue.shifted(span.start)).or(last_omission);
        }
        parts
    }
}

/// Whether all that a clause names is past: 上次未戴安全帽.
fn is_of_another_time(reader: &Reader, words: &Folded) -> bool {
    let statuses = reader.statuses(words, &reader.terms(words));
    !statuses.is_empty() && statuses.iter().all(|status| *status == Status::Past)
}

/// The stretches of `whole` that lie between some ordered `gaps`.
fn between(whole: Span, gaps: impl Iterator<Item = Span>) -> Vec<Span> {
    let edges = gaps.flat_map(|gap| [gap.start, gap.end]);
    let bounds = [whole.start].into_iter().chain(edges).chain([whole.end]).tuples();
    bounds.map(|(start, end)| Span::new(start, end)).filter(|span| !span.is_empty()).collect()
}

/// A description, with its characters at hand so that cutting it up takes linear time.
pub(super) struct Text<'a> {
    original: &'a str,
    chars: Vec<char>,
}

impl<'a> Text<'a> {
    pub fn new(original: &'a str) -> Self {
        Self { original, chars: original.chars().collect() }
    }

    pub fn words(&self, span: Span) -> String {
        String::from_iter(&self.chars[span.start..span.end])
    }

    /// Some of its words by themselves, so that offsets count from their start.
    pub fn folded(&self, span: Span) -> Folded {
        Folded::new(&self.words(span))
    }

    /// A span without the blanks and stops at its ends.
    pub fn trimmed(&self, span: Span) -> Span {
        let is_slight = |c: &&char| c.is_whitespace() || "，,。.；;：:！!、".contains(**c);
        let start = span.start + self.chars[span.start..span.end].iter().take_while(is_slight).count();
        Span::new(start, span.end - self.chars[start..span.end].iter().rev().take_while(is_slight).count())
    }
}
