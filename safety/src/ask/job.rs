//! Which words of a question describe its job.

use std::ops::Range;

use itertools::Itertools;
use tailboard_ontology::Kind;
use tailboard_text::{Span, fold_char, is_han};

use super::names::Slot;
use super::tokens::Token;
use super::words::{FILLER, INDIVISIBLE, JOB_WORD, LINK, MODE, WORK_VERB};

/// An unknown word joins the job only if it is as short as a name or a number.
const LONGEST_UNKNOWN: usize = 6;
/// The most fillers in a row that a job's text may hold.
const LONGEST_BRIDGE: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// Can only be about the job.
    Core,
    /// Belongs to the job if it touches it.
    Edge,
    /// Belongs to the job if the job goes on after it.
    Link,
    Outside,
}

fn part(token: &Token<'_>, text: &str) -> Part {
    let has_other_sense = token.concepts.iter().any(|concept| *concept != WORK_VERB);
    match (token.term, &token.slot) {
        (_, Some(Slot::Kilovolts(_) | Slot::Station(_))) => Part::Edge,
        (Some(term), _) => match term.kind {
            Kind::Equipment | Kind::Tool | Kind::Place | Kind::Gear | Kind::Act if !has_other_sense => Part::Core,
            Kind::Equipment | Kind::Act if !term.general => Part::Edge,
            Kind::Mode => Part::Edge,
            Kind::Action | Kind::AccidentType if !has_other_sense => Part::Edge,
            _ if token.is(WORK_VERB) => Part::Edge,
            _ if term.general || !has_other_sense => Part::Link,
            _ => Part::Outside,
        },
        // The II of II母 is a bus's number.
        (_, Some(Slot::Levels(_))) if token.span.slice(text).chars().all(|c| "ivxⅱⅲⅳ".contains(fold_char(c))) => {
            Part::Link
        }
        (_, Some(_)) => Part::Outside,
        _ if token.is(WORK_VERB) || token.is(JOB_WORD) => Part::Edge,
        _ if token.is(LINK) => Part::Link,
        _ if token.is_unknown() && (token.span.len() <= LONGEST_UNKNOWN || token.span.slice(text).is_ascii()) => {
            Part::Edge
        }
        _ => Part::Outside,
    }
}

/// Each token's part, as its neighbours change it.
fn parts(tokens: &[Token<'_>], text: &str, mode_is_asked: bool) -> Vec<Part> {
    let mut parts: Vec<Part> = tokens.iter().map(|token| part(token, text)).collect();
    let is_work = |part: Option<&Part>| matches!(part, Some(Part::Core | Part::Edge));
    // The plant that stays live is not what is worked on: the 主变 of "…，主变不停电的话".
    for at in (1..tokens.len()).filter(|_| mode_is_asked) {
        let mut after = (at + 1..tokens.len()).take(2).take_while(|&next| next == at + 1 || tokens[at + 1].is(FILLER));
        let mode = after.find(|&next| tokens[next].kind() == Some("Mode") || tokens[next].is(MODE));
        if tokens[at].kind() == Some("Equipment")
            && !is_work(parts.get(at - 1))
            && mode.is_some_and(|mode| parts.get(mode + 1) != Some(&Part::Core))
            && parts[..at].iter().chain(&parts[at + 1..]).any(|part| *part == Part::Core)
        {
            parts[at] = Part::Outside;
        }
    }
    // One word of the question's own does not part a job: the "tie" of "bus tie protection", the 重 of 双重化.
    for at in 1..parts.len().saturating_sub(1) {
        let sides = [at - 1, at + 1];
        let between = sides.iter().all(|&side| is_work(parts.get(side)) && tokens[side].kind() != Some("Mode"));
        if between
            && (sides.iter().any(|&side| parts[side] == Part::Core) || is_character(&tokens[at], text))
            && parts[at] == Part::Outside
            && tokens[at].slot.is_none()
            && !tokens[at].is(INDIVISIBLE)
        {
            parts[at] = Part::Link;
        }
    }
    bridge_fillers(tokens, &mut parts, mode_is_asked);
    // What is worked on may be no plant: the 树枝 of 修剪树枝.
    for at in 1..parts.len() {
        if tokens[at].kind() == Some("Environment") && tokens[at - 1].kind() == Some("Act") && parts[at] == Part::Link {
            parts[at] = Part::Edge;
        }
    }
    parts
}

/// A few fillers between two words of work are the job's own: the 处理 of 带电处理线夹, the 边 of 改造，边开关接入.
fn bridge_fillers(tokens: &[Token<'_>], parts: &mut [Part], mode_is_asked: bool) {
    let is_work = |at: usize| {
        let is_question = mode_is_asked && tokens[at].kind() == Some("Mode");
        parts[at] == Part::Core || parts[at] == Part::Edge && !is_question && !tokens[at].is_lone
    };
    let gaps = (0..tokens.len()).filter(|&at| is_work(at)).tuple_windows().map(|(last, next)| last + 1..next);
    for gap in gaps.collect_vec() {
        let breaks = gap.clone().filter(|&at| parts[at] != Part::Link).collect_vec();
        let is_idle = |&at: &usize| tokens[at].is(FILLER) && tokens[at].term.is_none() && tokens[at].slot.is_none();
        if breaks.len() <= LONGEST_BRIDGE && breaks.iter().all(is_idle) {
            parts[gap].fill(Part::Link);
        }
    }
}

fn is_character(token: &Token<'_>, text: &str) -> bool {
    token.span.len() == 1 && token.span.slice(text).starts_with(is_han)
}

/// The tokens within each pair of quotation marks.
pub(super) fn quoted(tokens: &[Token<'_>], text: &str) -> Vec<Range<usize>> {
    let is_mark = |token: &Token<'_>| {
        token.span.len() == 1 && token.span.slice(text).starts_with(|c| "\"'「」『』《》".contains(fold_char(c)))
    };
    let marks: Vec<usize> = (0..tokens.len()).filter(|&at| is_mark(&tokens[at])).collect();
    marks.chunks_exact(2).map(|pair| pair[0] + 1..pair[1]).filter(|inside| !inside.is_empty()).collect()
}

pub(super) fn span_of(tokens: &[Token<'_>]) -> Span {
    tokens
        .first()
        .zip(tokens.last())
        .map(|(first, last)| Span::new(first.span.start, last.span.end))
        .unwrap_or_default()
}

/// The quotation, or else the stretch with the most words of work. `mode_is_asked` leaves a working mode that only
/// follows the job to the question.
pub(super) fn find(tokens: &[Token<'_>], text: &str, mode_is_asked: bool) -> Option<Range<usize>> {
    let parts = parts(tokens, text, mode_is_asked);
    let cores = |range: &Range<usize>| parts[range.clone()].iter().filter(|part| **part == Part::Core).count();
    let quotes = quoted(tokens, text);
    let is_job =
        |range: &&Range<usize>| cores(range) > 0 || tokens[(*range).clone()].iter().any(|token| token.term.is_some());
    if let Some((first, last)) = quotes.iter().find(is_job).zip(quotes.iter().rfind(is_job)) {
        let outside = |at: &usize| !(first.start..last.end).contains(at);
        if !(0..tokens.len()).filter(outside).any(|at| parts[at] == Part::Core) {
            return Some(first.start..last.end);
        }
    }
    let (mut stretches, mut start) = (Vec::new(), 0);
    for run in parts.split(|part| *part == Part::Outside) {
        stretches.push(start..start + run.len());
        start += run.len() + 1;
    }
    // Work that the vocabulary lacks is still a job if it comes with a voltage.
    let weight = |stretch: &Range<usize>| {
        let has = |is: fn(&Token<'_>) -> bool| tokens[stretch.clone()].iter().any(is);
        let has_voltage = has(|token| matches!(token.slot, Some(Slot::Kilovolts(_))));
        let has_work = has(|token| token.slot.is_none() && token.concepts.is_empty() || token.is(WORK_VERB));
        2 * cores(stretch) + usize::from(has_voltage && has_work)
    };
    let stretch = stretches.into_iter().rev().max_by_key(weight).filter(|stretch| weight(stretch) > 0)?;
    // A voltage, a mode or a kind of work belongs to the job even beyond a link: "at 10 kV", "，不停电".
    let is_mode = |at: usize| tokens[at].term.is_some_and(|term| term.kind == Kind::Mode);
    let anchors = |&at: &usize| match parts[at] {
        Part::Core => true,
        Part::Edge if is_mode(at) => !mode_is_asked,
        Part::Edge => tokens[at].slot.is_some() || tokens[at].term.is_some() && tokens[at].concepts.is_empty(),
        _ => false,
    };
    let (mut first, mut last) = (stretch.clone().find(anchors)?, stretch.clone().rfind(anchors)?);
    // An article may part an English verb from its object: "reconductoring a line".
    let words = |at: usize| tokens[at].span.slice(text);
    let is_verb = |at: usize| tokens[at].is(WORK_VERB) || tokens[at].is_unknown() && words(at).ends_with("ing");
    if first > stretch.start + 1 && ["a", "an", "the", "of"].contains(&words(first - 1)) && is_verb(first - 2) {
        first -= 2;
    }
    while first > stretch.start && parts[first - 1] == Part::Edge && !tokens[first - 1].is_lone {
        first -= 1;
    }
    // A numbered ticket begins with its first number: "1、…；2、…".
    first = (stretch.start..first).rev().take(2).find(|&at| words(at) == "1").unwrap_or(first);
    // A verb such as 换 comes before its object, so after the job it belongs to the question.
    let trails = |at: usize| {
        tokens[at].term.is_some()
            || !tokens[at].is(WORK_VERB)
            || !tokens[at].is(FILLER) && tokens[at].concepts.len() == 1
    };
    let belongs = |at: usize| {
        at < stretch.end
            && parts[at] == Part::Edge
            && !tokens[at].is_lone
            && !(mode_is_asked && is_mode(at))
            && trails(at)
    };
    // A known character may begin a word that is not: the 取 of 取油.
    let begins_word = |at: usize| {
        belongs(at + 1) && tokens[at + 1].is_unknown() && is_character(&tokens[at], text) && !tokens[at].is(LINK)
    };
    while belongs(last + 1) || begins_word(last + 1) {
        last += 1;
    }
    Some(first..last + 1)
}
