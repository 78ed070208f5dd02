//! Which violations and causes come first.
//!
//! A record weighs less the wider the key that joined it, and a line weighs more if the ontology ties it to this work
//! and less if it ties it to other work.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tailboard_kg::{Column, Rows, TermId};
use tailboard_ontology::TypicalViolation;
use tailboard_ontology::ns::tb;
use tailboard_reader::report::Section;
use tailboard_text::{Folded, Span};

use super::evidence::Evidence;
use super::join::Joined;
use super::keys::Work;
use crate::analyse::{self, CauseCount};
use crate::profile::{Behaviour, BehaviourCount};
use crate::records::Quote;
use crate::{Reading, Result};

/// The lines of a section, so that a briefing fits one page.
const LINES: usize = 5;
const TIED_TO_THIS_WORK: f32 = 1.6;
const TIED_TO_OTHER_WORK: f32 = 0.4;

pub(super) fn violations(
    reading: &Reading,
    evidence: &Evidence<'_>,
    concerning: &[&TypicalViolation],
) -> Result<Vec<Behaviour>> {
    let joined = &evidence.inspected;
    let closeness = &joined.closeness;
    let weight = |counted: &BehaviourCount<'_>| {
        let tie = match counted.typical {
            Some(_) if concerning.iter().any(|typical| typical.iri == counted.id) => TIED_TO_THIS_WORK,
            Some(typical) if !typical.concerns.is_empty() => TIED_TO_OTHER_WORK,
            _ => 1.0,
        };
        tie * counted.records.iter().map(|record| closeness[record]).sum::<f32>()
    };
    let severity =
        |counted: &BehaviourCount<'_>| counted.typical.map_or(usize::MAX, |typical| severity(reading, typical));
    let counted = evidence.behaviours.iter().map(|counted| (weight(counted), counted));
    let ranked = counted.sorted_by(|a, b| b.0.total_cmp(&a.0).then_with(|| severity(a.1).cmp(&severity(b.1))));
    let describe = |(_, counted): (f32, &BehaviourCount<'_>)| {
        let mut counted = counted.clone();
        let count = counted.records.len();
        counted.records = counted.records.into_iter().max_set_by(|a, b| closeness[a].total_cmp(&closeness[b]));
        let mut behaviour = Behaviour { count, ..counted.describe(reading)? };
        let terms = |quote: &Quote| reading.ontology.vocabulary.find(&Folded::new(&quote.text));
        behaviour.examples.sort_by_cached_key(|quote| Reverse(joined.keys_among(reading, &terms(quote))));
        Ok(behaviour)
    };
    ranked.take(LINES).map(describe).collect()
}

pub(super) fn causes(reading: &Reading, joined: &Joined, concerning: &[&TypicalViolation]) -> Vec<CauseCount> {
    let (closeness, certainties) = (&joined.closeness, certainties(reading, &joined.records));
    let weighed = analyse::unquoted(reading, &joined.records).causes.into_iter().map(|count| {
        let tied = concerning.iter().any(|typical| typical.causes.contains(&count.cause.id));
        let tie = if tied { TIED_TO_THIS_WORK } else { 1.0 };
        let records = count.records.iter().filter_map(|iri| reading.node(iri));
        let certainty = |record| certainties.get(&(record, count.cause.id.as_str())).copied().unwrap_or(0.0);
        let weight: f32 = records.map(|record| closeness[&record] * certainty(record)).sum();
        (tie * weight, count)
    });
    let mut causes = weighed.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(LINES).map(|(_, count)| count).collect_vec();
    causes.iter_mut().for_each(|count| count.quote(reading));
    causes
}

/// For each accident and each cause of it or above those: 1 if a person accepted it, and otherwise its best score
/// squared, so that a model's weak proposals do not add up to outrank a cause that a report states.
fn certainties<'a>(reading: &'a Reading, accidents: &[TermId]) -> FxHashMap<(TermId, &'a str), f32> {
    let mut accepted = Rows::of(&reading.view, accidents.iter().copied());
    let mut proposed = accepted.clone();
    let cause = accepted.join(Column::SUBJECT, tb::ACCEPTED_CAUSE);
    let [accident, cause] = [Column::SUBJECT, cause].map(|column| accepted.values(column).flatten());
    let sure = accident.zip(cause).map(|pair| (pair, 1.0_f32));

    let evidence = proposed.join(Column::SUBJECT, tb::EVIDENCE);
    let columns = [Column::SUBJECT, proposed.join(evidence, tb::SUPPORTS), proposed.join(evidence, tb::SCORE)];
    let [accident, cause, score] = columns.map(|column| proposed.values(column).flatten());
    let scored = accident
        .zip(cause)
        .zip(score.map(|score| reading.text(score).parse().unwrap_or(0.0_f32).clamp(0.0, 1.0).powi(2)));

    let (mut certainties, mut paths) = (FxHashMap::<_, f32>::default(), FxHashMap::default());
    for ((accident, cause), certainty) in sure.chain(scored) {
        for node in paths.entry(cause).or_insert_with(|| reading.ontology.taxonomy.path(reading.text(cause))) {
            let held = certainties.entry((accident, node.iri.as_str())).or_default();
            *held = held.max(certainty);
        }
    }
    certainties
}

/// The closest accidents, each by the first sentence of its story that names the most of what joined it.
///
/// One whose story names none of that is left out: its work is only in a firm's profile or in the advice.
pub(super) fn accidents(reading: &Reading, joined: &Joined) -> Vec<Quote> {
    const READ: usize = 12;
    const COMPARED: usize = 5;
    const SHOWN: usize = 3;
    let closeness = &joined.closeness;
    let best_sentence = |&record: &TermId| {
        let text = reading.value(record, tb::TEXT)?;
        let terms = reading.ontology.vocabulary.find(&Folded::new(text));
        let within = |sentence: Span| {
            let [start, end] =
                [sentence.start, sentence.end].map(|at| terms.partition_point(|(span, _)| span.start < at));
            &terms[start..end]
        };
        let named = story(reading, text).map(|sentence| (joined.keys_among(reading, within(sentence)), sentence));
        let (named, sentence) = named.min_by_key(|&(named, _)| Reverse(named))?;
        let is_joined_by_terms = joined.join.keys.iter().any(|key| !key.terms.is_empty());
        (named > 0 || !is_joined_by_terms).then(|| (named as f32 * closeness[&record], record, sentence))
    };
    let quotes = joined.records.iter().take(READ).filter_map(best_sentence).take(COMPARED);
    quotes
        .sorted_by(|a, b| b.0.total_cmp(&a.0))
        .take(SHOWN)
        .map(|(_, record, sentence)| reading.quote(record, Some(sentence)))
        .collect()
}

/// The sentences of a report that tell how it happened. A short case tells it in its summary.
fn story(reading: &Reading, report: &str) -> impl Iterator<Item = Span> {
    let outline = reading.reader.outline(report);
    let has_course = outline.iter().any(|sentence| sentence.section == Section::Course);
    let tells = move |section| match section {
        Section::Title | Section::Course | Section::Causes | Section::DirectCauses => true,
        Section::Other | Section::Overview => !has_course,
        _ => false,
    };
    outline.into_iter().filter(move |sentence| tells(sentence.section)).map(|sentence| sentence.span)
}

/// The typical violations that the ontology ties to this work: the most closely tied first, then the most severe.
pub(super) fn concerning<'a>(reading: &'a Reading, tasks: &[Work<'_>]) -> Vec<&'a TypicalViolation> {
    let ontology = &reading.ontology;
    let distance = |typical: &TypicalViolation| {
        let terms =
            tasks.iter().flat_map(|task| &task.terms).flat_map(|term| [&term.iri].into_iter().chain(&term.implies));
        terms
            .filter_map(|iri| {
                ontology.vocabulary.ancestors(iri).position(|above| typical.concerns.contains(&above.iri))
            })
            .min()
    };
    let tied = ontology.typical_violations.iter().filter_map(|typical| Some((distance(typical)?, typical)));
    tied.sorted_by_key(|&(distance, typical)| (distance, severity(reading, typical)))
        .map(|(_, typical)| typical)
        .collect()
}

/// Smaller is more severe.
fn severity(reading: &Reading, typical: &TypicalViolation) -> usize {
    let mut codes = reading.ontology.code_list("severity").into_iter().flat_map(|list| &list.codes);
    codes.position(|code| Some(&code.iri) == typical.severity.as_ref()).unwrap_or(usize::MAX)
}
