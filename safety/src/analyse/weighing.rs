//! Weighing what speaks for each cause: the taxonomy's wordings, the cold-start model, and where in the report they stand.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_inference::causes::MAX_EVIDENCE;
use tailboard_reader::report::{ReportPassage, Section};

use super::models::Modelled;
use crate::extract::{CauseFinding, EvidenceFinding};
use crate::records::Review;

/// The producer of causes that a report states in the words of a cue.
pub const CUES: &str = "cues";

/// The best few causes are proposed from a low score, since a reviewer can easily judge so many. So is a direct cause,
/// which a long list of management's failings must not crowd out. The rest need a high score.
const FEW: usize = 6;
const AMONG_FEW: f32 = 0.35;
const AMONG_MANY: f32 = 0.7;
/// The terms of a logistic regression, in log odds. `docs/scores.md` says what they were fitted to.
const BASE: f32 = -4.1;
const FOR_WORDING: f32 = 3.5;
const FOR_MODEL_SCORE: f32 = 9.8;
/// For the model's best guess at a statement in which no wording was found.
const FOR_BEST_GUESS: f32 = 0.4;
/// For each doubling of the passages that find that fault.
const FOR_REPETITION: f32 = 0.6;
/// What stands in for the model's score beside a wording that it was not asked about.
const USUAL_MODEL_SCORE: f32 = 0.3;

/// How far a passage is believed for where it stands, in log odds.
fn standing(section: Section, has_cause_sections: bool) -> f32 {
    match section {
        _ if section.gives_causes() => 0.0,
        Section::Responsibility | Section::Lessons | Section::Nature => -0.8,
        Section::Rescue | Section::Losses => -3.2,
        Section::Overview if has_cause_sections => -3.2,
        _ if has_cause_sections => -1.5,
        _ => 0.0,
    }
}

/// The passages that the cold-start model reads.
pub(super) fn worth_encoding(passages: &[ReportPassage]) -> impl Iterator<Item = &ReportPassage> {
    let has_cause_sections = has_cause_sections(passages);
    passages.iter().filter(move |passage| is_worth_encoding(passage, has_cause_sections))
}

/// Where a report gives its causes, little else need be encoded.
fn is_worth_encoding(passage: &ReportPassage, has_cause_sections: bool) -> bool {
    match passage.section {
        _ if passage.is_about_authority => false,
        Section::Rescue | Section::Losses => false,
        Section::Responsibility | Section::Nature => passage.blames,
        section => section.gives_causes() || passage.blames || !has_cause_sections,
    }
}

fn has_cause_sections(passages: &[ReportPassage]) -> bool {
    passages.iter().any(|passage| passage.section.gives_causes())
}

/// What speaks for one cause in one passage.
struct Signal<'a> {
    cause: &'a str,
    passage: usize,
    producer: &'a str,
    /// In log odds.
    weight: f32,
}

/// The likely causes. `worded` has the IRIs of those that each passage words as the taxonomy does.
pub(super) fn weigh(passages: &[ReportPassage], worded: &[Vec<&str>], modelled: Modelled) -> Vec<CauseFinding> {
    let has_cause_sections = has_cause_sections(passages);
    let mut signals = guesses(passages, worded, modelled.cold_start.as_deref().unwrap_or_default());
    for (passage, causes) in worded.iter().enumerate() {
        let was_asked = modelled.cold_start.is_some()
            && modelled.own.is_none()
            && is_worth_encoding(&passages[passage], has_cause_sections);
        let weight = FOR_WORDING + if was_asked { 0.0 } else { FOR_MODEL_SCORE * USUAL_MODEL_SCORE };
        signals.extend(causes.iter().map(|cause| Signal { cause, passage, producer: CUES, weight }));
    }
    signals.sort_by_key(|signal| (signal.cause, signal.passage));
    let causes = signals.chunk_by(|a, b| a.cause == b.cause).map(|own| finding(own, passages, has_cause_sections));
    let ranked = causes.sorted_by(|a, b| b.score.total_cmp(&a.score)).enumerate();
    let direct = passages.iter().filter(|passage| passage.section == Section::DirectCauses);
    let direct: FxHashSet<_> = direct.map(|passage| passage.evidence).collect();
    let is_direct = |found: &CauseFinding| found.evidence.iter().any(|evidence| direct.contains(&evidence.span));
    let likely = ranked
        .filter(|(rank, found)| found.score >= if *rank < FEW || is_direct(found) { AMONG_FEW } else { AMONG_MANY });
    let likely = likely.map(|(_, found)| found).collect();
    with_own(modelled.own.unwrap_or_default(), likely)
}

/// The cold-start model's signals. Each piece of its evidence is one of the passages.
fn guesses<'a>(passages: &[ReportPassage], worded: &[Vec<&str>], modelled: &'a [CauseFinding]) -> Vec<Signal<'a>> {
    let scored = modelled.iter().flat_map(|found| found.evidence.iter().map(move |evidence| (found, evidence)));
    let passage_of = |evidence: &EvidenceFinding| passages.partition_point(|passage| passage.span < evidence.span);
    // The highest score within each statement. A wording outdoes any.
    let mut best = FxHashMap::default();
    for (passage, _) in passages.iter().zip(worded).filter(|(_, causes)| !causes.is_empty()) {
        best.insert(passage.evidence, f32::INFINITY);
    }
    for (_, evidence) in scored.clone() {
        let highest = best.entry(passages[passage_of(evidence)].evidence).or_insert(0.0);
        *highest = evidence.relevance.max(*highest);
    }
    let mut signals = Vec::new();
    for (found, evidence) in scored {
        let passage = passage_of(evidence);
        let is_best = evidence.relevance >= best[&passages[passage].evidence];
        let weight = FOR_MODEL_SCORE * evidence.relevance + FOR_BEST_GUESS * f32::from(is_best);
        signals.push(Signal { cause: &found.cause, passage, producer: &found.producer, weight });
    }
    signals
}

/// One cause, from its signals in the order of their passages.
fn finding(signals: &[Signal<'_>], passages: &[ReportPassage], has_cause_sections: bool) -> CauseFinding {
    let (mut weighed, mut findings) = (Vec::new(), 0.0_f32);
    for together in signals.chunk_by(|a, b| a.passage == b.passage) {
        let passage = &passages[together[0].passage];
        // A long story names the same plant again and again, which says nothing against it.
        findings += f32::from(passage.blames || passage.section.gives_causes());
        let weight: f32 = together.iter().map(|signal| signal.weight).sum();
        weighed.push((passage.evidence, BASE + standing(passage.section, has_cause_sections) + weight));
    }
    weighed.sort_by(|a, b| b.1.total_cmp(&a.1));
    let best = weighed[0].1;
    let quoted = weighed.iter().filter(|(_, odds)| *odds >= best.min(0.0)).unique_by(|(span, _)| *span);
    let evidence = quoted.map(|&(span, odds)| EvidenceFinding { span, relevance: probability(odds) });
    let first = signals.iter().find(|signal| signal.producer == CUES).unwrap_or(&signals[0]);
    CauseFinding {
        cause: first.cause.to_owned(),
        evidence: evidence.take(MAX_EVIDENCE).collect(),
        producer: first.producer.to_owned(),
        score: probability(best + FOR_REPETITION * findings.max(1.0).log2()),
        review: Review::Unreviewed,
    }
}

fn probability(log_odds: f32) -> f32 {
    (1.0 + (-log_odds).exp()).recip()
}

/// Adds what the workspace's own model proposes, whose threshold its dev rows have set.
fn with_own(own: Vec<CauseFinding>, mut causes: Vec<CauseFinding>) -> Vec<CauseFinding> {
    for found in own {
        match causes.iter_mut().find(|worded| worded.cause == found.cause) {
            Some(worded) => {
                let all = worded.evidence.iter().chain(&found.evidence).unique_by(|evidence| evidence.span);
                worded.evidence = all.take(MAX_EVIDENCE).copied().collect();
                worded.score = worded.score.max(found.score);
            }
            None => causes.push(found),
        }
    }
    causes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analyse::outlines::failings;
    use crate::testing::TestWorkspace;

    #[test]
    fn many_likelier_causes_crowd_out_an_indirect_cause_but_not_a_direct_one() {
        let reading = TestWorkspace::empty().read();
        let text = "一、直接原因\n他抓了导线。\n二、间接原因\n排班很紧。\n班长有多项过失。";
        let passages = failings(&reading).unwrap().passages(text, &reading.reader.outline(text));
        let guess = |cause: &str, passage: usize| CauseFinding {
            cause: cause.to_owned(),
            evidence: vec![EvidenceFinding { span: passages[passage].span, relevance: 0.4 }],
            producer: "model".to_owned(),
            score: 0.4,
            review: Review::Unreviewed,
        };
        let mut guesses = vec![guess("direct", 0), guess("indirect", 1)];
        let worded = [vec![], vec![], vec!["a", "b", "c", "d", "e", "f"]];
        guesses.extend(worded[2].iter().map(|cause| guess(cause, 2)));
        let modelled = Modelled { own: None, cold_start: Some(guesses) };
        let causes = weigh(&passages, &worded, modelled).into_iter().map(|found| found.cause).collect_vec();
        assert_eq!(causes[FEW..], ["direct"]);
    }
}
