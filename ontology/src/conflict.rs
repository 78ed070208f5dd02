//! Which grading rules contradict each other.

use crate::{GradingRule, Scale, Vocabulary};

/// Two rules that give the very same work different levels, by their positions in the list that was checked.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Conflict {
    pub first: usize,
    pub second: usize,
}

/// The contradictions among `rules`: same scale, voltages, equipment, act, mode and other conditions, yet two levels.
///
/// Rules that only overlap do not contradict, as the more severe wins; nor does an example contradict a user's rule.
pub fn conflicts(vocabulary: &Vocabulary, scales: &[Scale], rules: &[GradingRule]) -> Vec<Conflict> {
    let scale =
        |rule: &GradingRule| scales.iter().position(|scale| scale.levels.iter().any(|level| level.iri == rule.level));
    let current = |iri: &String| vocabulary.get(iri).map_or(iri.clone(), |term| term.iri.clone());
    let share = |a: &[String], b: &[String]| {
        a.is_empty() && b.is_empty() || a.iter().any(|iri| b.iter().any(|other| current(iri) == current(other)))
    };
    let same = |a: &[String], b: &[String]| a.iter().all(|one| b.contains(one)) && b.iter().all(|one| a.contains(one));
    let contradict = |a: &GradingRule, b: &GradingRule| {
        (a.level != b.level && a.voltage == b.voltage && a.example == b.example)
            && [(&a.equipment, &b.equipment), (&a.acts, &b.acts), (&a.modes, &b.modes), (&a.positions, &b.positions)]
                .iter()
                .all(|(a, b)| share(a, b))
            && [
                (&a.exceptions, &b.exceptions),
                (&a.wording, &b.wording),
                (&a.qualifiers, &b.qualifiers),
                (&a.unless, &b.unless),
            ]
            .iter()
            .all(|(a, b)| same(a, b))
            && scale(a) == scale(b)
    };
    let pairs = (0..rules.len()).flat_map(|second| (0..second).map(move |first| Conflict { first, second }));
    pairs.filter(|pair| contradict(&rules[pair.first], &rules[pair.second])).collect()
}
