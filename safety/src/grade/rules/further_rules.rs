//! The further rules of a row whose wording or notes give part of its work another level.

use itertools::Itertools;
use tailboard_ontology::{GradingRule, Kind, Label, Level, Scale};
use tailboard_text::{Folded, Span, VoltageRange, voltages};

use super::level_clauses::LevelClauses;
use super::rule_rows::modes_named;
use super::voltage_cell::shared;
use crate::{Reading, Result};

/// A rule for each such part, with the code of `rule` and .2, .3 and so on after it.
pub(super) fn further_rules(
    reading: &Reading,
    scale: &Scale,
    rule: &GradingRule,
    own: &Level,
) -> Result<Vec<GradingRule>> {
    let clauses = LevelClauses::of(reading)?;
    let wording = &rule.label.zh;
    let plain = without_spans(wording, &clauses.find(wording).iter().map(|clause| clause.span).collect_vec());
    let mut further = Vec::new();
    for cell in [wording].into_iter().chain(&rule.notes) {
        for clause in clauses.find(cell) {
            let Some(level) = clause.level(scale, own).filter(|level| level.iri != own.iri) else { continue };
            let Some(part) = narrowed(reading, rule, &plain, clause.condition.slice(cell)) else { continue };
            let number = further.len() + 2;
            further.push(GradingRule {
                iri: format!("{}-{number}", rule.iri),
                code: format!("{}.{number}", rule.code),
                level: level.iri.clone(),
                refines: Some(rule.iri.clone()),
                other_cells: Vec::new(),
                ..part
            });
        }
    }
    Ok(further)
}

/// `rule` for only the work that meets `condition`; none if that is all of its work, or none of it.
fn narrowed(reading: &Reading, rule: &GradingRule, wording: &str, condition: &str) -> Option<GradingRule> {
    let stated = voltages(&Folded::new(condition));
    let rest = without_spans(condition, &stated.iter().map(|mention| mention.span).collect_vec());
    if stated.is_empty() && rest.is_empty() {
        return None;
    }
    let mut part = GradingRule { label: Label::same(wording), ..rule.clone() };
    if !stated.is_empty() {
        let own = if rule.voltages.is_empty() { vec![VoltageRange::default()] } else { rule.voltages.clone() };
        let pairs = own.into_iter().cartesian_product(&stated);
        part.voltages = pairs.filter_map(|(band, mention)| shared(band, mention.range)).collect();
        if part.voltages.is_empty() {
            return None;
        }
    }
    match modes_named(reading, &rest) {
        Some(modes) => part.modes = modes,
        None if rest.is_empty() => {}
        None => part.label = Label::same(&reworded(reading, wording, &rest)),
    }
    Some(part)
}

/// The wording for one condition. Narrower equipment takes the place of the broader: 保护装置定检 becomes 母差保护定检.
pub(super) fn reworded(reading: &Reading, wording: &str, condition: &str) -> String {
    let vocabulary = &reading.ontology.vocabulary;
    let narrow = vocabulary.named(condition).filter(|term| term.kind == Kind::Equipment);
    let terms = vocabulary.find(&Folded::new(wording));
    match narrow.and_then(|narrow| terms.iter().find(|(_, broad)| vocabulary.is_a(&narrow.iri, &broad.iri))) {
        Some((broad, _)) => {
            let [before, after] = [Span::new(0, broad.start), Span::new(broad.end, Span::of(wording).end)];
            format!("{}{condition}{}", before.slice(wording), after.slice(wording))
        }
        None => format!("{wording}（{condition}）"),
    }
}

/// The text without those stretches, and without the punctuation that they leave at its ends.
fn without_spans(text: &str, spans: &[Span]) -> String {
    let is_kept = |at: usize| !spans.iter().any(|span| span.contains(Span::new(at, at + 1)));
    let kept: String = text.chars().enumerate().filter(|(at, _)| is_kept(*at)).map(|(_, c)| c).collect();
    kept.replace("（）", "").replace("()", "").trim_matches(|c| "，,；;。、（( \n".contains(c)).to_owned()
}
